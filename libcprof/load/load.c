/* Reads an input into a store, hands out snapshots on the way, and watches the memory. */
#include "load/load.h"

#include "analysis/digester.h"
#include "events/heap-events.h"
#include "load/memory.h"
#include "load/reader.h"
#include "store/store.h"
#include "store/transform.h"
#include "util/text.h"

#define FIRST_PICTURE_US 100000
#define PICTURE_US 250000
/* Snapshots take at most one part in this many of the time of a long load. */
#define WORK_PER_PICTURE 10
/* The same for summaries of a live trace, whose cost grows with all its names and stacks. */
#define WORK_PER_SUMMARY 5
#define MEMORY_CHECK_US 100000
#define MEMORY_CHECK_BYTES (8 << 20)
/* The memory to leave for drawing, queries and other programs: this, and a tenth of the trace. */
#define RESERVE_BYTES (48 << 20)

typedef struct
{
  const CprofLoadOptions *options;
  CprofInputFile *source;
  CprofStore *store;
  /* A source that grows is stored as it is, and each snapshot is transformed into this view: a
   * reader would hold the samples back until its end. Both are NULL otherwise. */
  const CprofTransforms *transforms;
  CprofCatalog *view;
  /* With an update function, an input that may grow gets the summarizer, and any other the
   * digester. */
  CprofSummarizer *summarizer;
  CprofDigester *digester;
  gboolean has_caught_up;
  gboolean owes_summary;
  gint64 next_picture_us;
  gint64 next_summary_us;
  gint64 next_memory_check_us;
  uint64_t checked_bytes;
  uint64_t most_headroom;
} Loader;

static gboolean
check_memory (Loader *self, double fraction, GError **error)
{
  uint64_t size = cprof_store_size_bytes (self->store), headroom, addresses;
  g_autofree char *taken = NULL;
  g_autofree char *extent = NULL;

  if (size < self->checked_bytes + MEMORY_CHECK_BYTES
      && g_get_monotonic_time () < self->next_memory_check_us)
    return TRUE;
  self->checked_bytes = size;
  self->next_memory_check_us = g_get_monotonic_time () + MEMORY_CHECK_US;
  headroom = cprof_memory_headroom ("/");
  self->most_headroom = MAX (self->most_headroom, headroom);
  /* An importer may hold the events itself until it has them all. */
  if (!self->source->is_native)
    size = MAX (size, self->most_headroom - headroom);
  /* The store's arrays double, and a limit on addresses counts a new block at once. */
  addresses = cprof_memory_address_headroom ("/");
  headroom = MIN (headroom, addresses - MIN (addresses, cprof_store_size_bytes (self->store)));
  /* A small trace is not to blame for a machine that is full. */
  if (headroom >= RESERVE_BYTES + size / 10 || size < headroom / 4)
    return TRUE;

  taken = cprof_text_bytes (size);
  if (fraction > 0 && !self->has_caught_up)
    extent = g_strdup_printf ("the first %d%% of it", MAX ((int) (fraction * 100), 1));
  g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE,
               "%s: the trace is too large for the memory that is free, which ran short with %s "
               "loaded for %s. Open a part of it with --from, --to or --thread, or run `cprof "
               "report`, which reads a trace of any size.",
               self->source->name, taken, extent != NULL ? extent : "what has come so far");
  return FALSE;
}

static CprofTrace *
take_snapshot (Loader *self, GError **error)
{
  g_autoptr (CprofTrace) trace = cprof_store_snapshot (self->store);

  if (self->transforms == NULL)
    return g_steal_pointer (&trace);
  return cprof_trace_transform (trace, self->transforms, self->view, NULL, error);
}

static void
show (Loader *self, gboolean with_summary)
{
  gint64 start_us = g_get_monotonic_time (), now_us;
  /* NULL while the function or the section that the chain names has not come. */
  g_autoptr (CprofTrace) trace = take_snapshot (self, NULL);
  g_autoptr (CprofSummary) summary = NULL;

  if (trace != NULL && with_summary)
    summary = self->transforms != NULL
                  ? cprof_summarize (trace, NULL, CPROF_SUMMARY_PATHS, NULL, NULL)
                  : cprof_summarizer_snapshot (self->summarizer);
  if (self->digester != NULL)
    cprof_digester_offer (self->digester, trace);
  if (trace != NULL)
    self->options->update (trace, summary, self->options->data);
  now_us = g_get_monotonic_time ();
  self->next_picture_us = now_us + MAX (PICTURE_US, WORK_PER_PICTURE * (now_us - start_us));
  if (with_summary)
    self->next_summary_us = now_us + WORK_PER_SUMMARY * (now_us - start_us);
  self->owes_summary = !with_summary;
}

static gboolean
on_progress (double fraction, gpointer data, GError **error)
{
  Loader *self = data;

  if (!cprof_progress_update (self->options->progress, self->has_caught_up ? -1 : fraction, error)
      || !check_memory (self, fraction, error))
    return FALSE;
  if (self->options->update == NULL)
    return TRUE;

  /* A negative fraction is a wait for more. */
  if (fraction < 0 && self->has_caught_up)
    {
      if (self->owes_summary && g_get_monotonic_time () >= self->next_summary_us)
        show (self, TRUE);
      self->next_picture_us = g_get_monotonic_time () + PICTURE_US;
    }
  else if (g_get_monotonic_time () >= self->next_picture_us)
    show (self, FALSE);
  return TRUE;
}

static gboolean
on_caught_up (gpointer data, GError **error)
{
  Loader *self = data;

  self->has_caught_up = TRUE;
  if (self->options->update != NULL)
    show (self, g_get_monotonic_time () >= self->next_summary_us);
  return TRUE;
}

/* Reading is done, so progress stays at 1 while the summary is made. */
static gboolean
on_sum_progress (double fraction, gpointer data, GError **error)
{
  Loader *self = data;

  return cprof_progress_update (self->options->progress, 1, error)
         && check_memory (self, -1, error);
}

static CprofSummary *
sum_up (Loader *self, CprofTrace *trace, GError **error)
{
  CprofProgress progress = { on_sum_progress, self };

  if (self->digester != NULL)
    {
      cprof_digester_offer (self->digester, trace);
      if (!cprof_trace_make_digests (trace, &progress, error))
        return NULL;
    }
  /* In a live trace, waits and allocations came after the sections that they fall in, so sum it up
   * again. */
  else if (self->summarizer != NULL
           && (!self->has_caught_up
               || !(cprof_catalog_info (cprof_trace_catalog (trace))->has_waits
                    || cprof_catalog_has_heap (cprof_trace_catalog (trace)))))
    return cprof_summarizer_snapshot (self->summarizer);
  return cprof_summarize (trace, NULL, CPROF_SUMMARY_PATHS, &progress, error);
}

static gboolean
show_last (Loader *self, CprofTrace *trace, GError **error)
{
  g_autoptr (CprofSummary) summary = sum_up (self, trace, error);

  if (summary != NULL)
    self->options->update (trace, summary, self->options->data);
  return summary != NULL;
}

CprofTrace *
cprof_load (const char *path, const CprofLoadOptions *options, GError **error)
{
  static const CprofLoadOptions defaults;
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  g_autoptr (CprofSummarizer) summarizer = NULL;
  g_autoptr (CprofDigester) digester = NULL;
  g_autoptr (CprofInputFile) source = NULL;
  g_autoptr (CprofTrace) trace = NULL;
  Loader self = { .options = options != NULL ? options : &defaults, .store = store };
  CprofReadOptions reading = {
    .filter = self.options->filter,
    .progress = &(CprofProgress){ on_progress, &self },
    .data = &self,
  };
  CprofSink *sink = cprof_store_input (store);
  g_autoptr (CprofCatalog) view = NULL;
  CprofFilter selection;
  CprofTee tee;

  cprof_catalog_keep_frames (catalog);
  self.source = source =
      cprof_input_file_open (path, self.options->follow, self.options->progress, error);
  if (source == NULL)
    return NULL;

  if (self.options->follow && cprof_input_file_is_growing (source))
    reading.caught_up = on_caught_up;
  if (reading.caught_up != NULL && reading.filter != NULL && reading.filter->transforms != NULL)
    {
      selection = *reading.filter;
      self.transforms = selection.transforms;
      selection.transforms = NULL;
      view = cprof_transforms_new_view (self.transforms, catalog);
      self.view = view;
      reading.filter = &selection;
    }
  else if (self.options->update != NULL && reading.caught_up != NULL)
    {
      self.summarizer = summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);
      sink = cprof_tee_init (&tee, sink, cprof_summarizer_input (summarizer));
    }
  else if (self.options->update != NULL)
    digester = cprof_digester_new ();
  self.digester = digester;
  self.next_picture_us = g_get_monotonic_time () + FIRST_PICTURE_US;
  if (!cprof_read_input_file (source, &reading, catalog, sink, error))
    return NULL;

  trace = take_snapshot (&self, error);
  if (trace == NULL || (self.options->update != NULL && !show_last (&self, trace, error)))
    return NULL;
  return g_steal_pointer (&trace);
}
