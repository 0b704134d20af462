/* Matches samples with waits by their thread and start. */
#include "analysis/preemptions.h"

#include <stdlib.h>

typedef struct
{
  int64_t time_ns;
  uint32_t thread;
} Start;

typedef struct
{
  Start start;
  uint32_t event;
  uint32_t stack;
  double weight;
} Sample;

static gboolean
has_wait_stacks (CprofCatalog *catalog)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (catalog); i++)
    if (cprof_catalog_event (catalog, i)->flags & CPROF_SAMPLED_WAITS)
      return TRUE;
  return FALSE;
}

static void
append (GArray **array, const void *item, guint size)
{
  if (*array == NULL)
    *array = g_array_new (FALSE, FALSE, size);
  g_array_append_vals (*array, item, 1);
}

void
cprof_preemptions_add (CprofPreemptions *self, CprofCatalog *catalog, const CprofEvent *event)
{
  Start start = { event->time_ns, event->thread };

  if (event->kind == CPROF_EVENT_SAMPLE)
    append (&self->samples, &(Sample){ start, event->event, event->stack, event->weight },
            sizeof (Sample));
  else if ((event->flags & CPROF_WAS_PREEMPTED) && has_wait_stacks (catalog))
    append (&self->waits, &start, sizeof start);
}

static int
compare_starts (const void *a, const void *b)
{
  const Start *x = a, *y = b;

  return CPROF_COMPARE (x->time_ns, y->time_ns) ?: CPROF_COMPARE (x->thread, y->thread);
}

void
cprof_preemptions_fill (CprofPreemptions *self, CprofEventStats *stats)
{
  stats->preempted_weights = g_array_new (FALSE, TRUE, sizeof (double));
  g_array_set_size (stats->preempted_weights, stats->stack_weights->len);
  if (self->waits == NULL || self->samples == NULL)
    return;
  g_array_sort (self->waits, compare_starts);
  for (guint i = 0; i < self->samples->len; i++)
    {
      const Sample *sample = &g_array_index (self->samples, Sample, i);

      if (sample->event == stats->event
          && bsearch (&sample->start, self->waits->data, self->waits->len, sizeof (Start),
                      compare_starts))
        g_array_index (stats->preempted_weights, double, sample->stack) += sample->weight;
    }
}

void
cprof_preemptions_clear (CprofPreemptions *self)
{
  g_clear_pointer (&self->waits, g_array_unref);
  g_clear_pointer (&self->samples, g_array_unref);
}
