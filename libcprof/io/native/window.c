/* The window: the stretch for which a keep-latest file still has all that its sampler wrote. Waits
 * and lives are cut to it, or a thread that slept for a day would outweigh the rest. */
#include "io/native/context.h"

/* A sampler's first chunk that is left tells when the last that is gone ended. */
static int64_t
find_start (CprofReadContext *self)
{
  g_autoptr (GHashTable) writers = g_hash_table_new (NULL, NULL);
  const GPtrArray *samples = self->chunks->samples;
  int64_t start_ns = CPROF_MAX_TIME_NS;

  for (guint i = 0; i < samples->len; i++)
    {
      const CprofChunkHeader *header = &((CprofFoundChunk *) samples->pdata[i])->header;

      if (header->edition == 0)
        return 0;
      if (g_hash_table_add (writers, GUINT_TO_POINTER (header->thread)))
        start_ns = MIN (start_ns, header->sequence == 0
                                      ? 0
                                      : (int64_t) ((uint64_t) header->horizon_ns - self->zero_ns));
    }
  return start_ns < CPROF_MAX_TIME_NS ? MAX (start_ns, 0) : 0;
}

void
cprof_read_find_window (CprofReadContext *self)
{
  if (!self->is_followed && self->chunks->header.n_reused > 0)
    self->window_ns = find_start (self);
}

bool
cprof_read_cut_to_window (CprofReadContext *self, CprofEvent *event)
{
  int64_t early_ns = MAX (self->window_ns - event->time_ns, 0);

  if (event->kind == CPROF_EVENT_SAMPLE)
    {
      if (early_ns == 0
          || !cprof_catalog_event_is (self->catalog, event->event, CPROF_SAMPLED_WAITS))
        return true;
      event->time_ns += early_ns;
      return (event->weight -= (double) early_ns) > 0;
    }
  if (!(cprof_event_traits (event->kind) & CPROF_HAS_LENGTH) || event->kind == CPROF_EVENT_WAKE
      || (cprof_event_traits (event->kind) & CPROF_HAS_ENDING))
    return true;
  if (early_ns > 0 && event->length_ns <= early_ns)
    return false;
  event->time_ns += early_ns;
  event->length_ns -= early_ns;

  if (event->kind == CPROF_EVENT_WAIT)
    {
      int64_t life_end_ns = cprof_catalog_thread (self->catalog, event->thread)->end_ns;
      int64_t *waited_ns = &cprof_read_thread_times (self, event->thread)->waited_ns;

      if (life_end_ns > event->time_ns)
        *waited_ns += MIN (MIN (event->length_ns, life_end_ns - event->time_ns),
                           CPROF_MAX_TIME_NS - *waited_ns);
    }
  return true;
}

void
cprof_read_cut_lives (CprofReadContext *self)
{
  for (uint32_t i = 0; self->window_ns > 0 && i < cprof_catalog_n_threads (self->catalog); i++)
    {
      const CprofThread *thread = cprof_catalog_thread (self->catalog, i);
      int64_t length_ns;

      if (thread->cpu_ns == CPROF_UNKNOWN || thread->start_ns >= self->window_ns)
        continue;
      length_ns = thread->end_ns - self->window_ns;
      /* Without every wait, only the samples tell the CPU time of a part. */
      if (length_ns <= 0 || !cprof_catalog_info (self->catalog)->has_waits)
        cprof_catalog_set_thread_life (self->catalog, i, CPROF_UNKNOWN, CPROF_UNKNOWN,
                                       CPROF_UNKNOWN, CPROF_UNKNOWN);
      else
        cprof_catalog_set_thread_life (
            self->catalog, i, self->window_ns, thread->end_ns,
            CLAMP (length_ns - cprof_read_thread_times (self, i)->waited_ns, 0, thread->cpu_ns),
            CPROF_UNKNOWN);
    }
}
