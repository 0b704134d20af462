/* The document's time range and choice of threads, and the summary of them. */
#include "document/document-private.h"

/* A live thread's events can reach the reader this much later than another's. */
#define LATENESS_NS 2000000000

typedef struct
{
  CprofTrace *trace;
  CprofFilter *filter; /* NULL for the whole trace */
  CprofSummary *summary;
} Request;

/* The snapshots of one kind in one process. */
typedef struct
{
  const CprofTrack *track;
  int64_t latest_ns;
} History;

gboolean
cprof_document_is_filtered (CprofDocument *self)
{
  return self->has_range || g_hash_table_size (self->threads) > 0;
}

static void
set_summary (CprofDocument *self, CprofSummary *summary)
{
  G_GNUC_UNUSED g_autoptr (CprofSummary) old = self->summary;

  self->summary = summary != NULL ? cprof_summary_ref (summary) : NULL;
  g_signal_emit_by_name (self, "summary-changed");
}

/* A snapshot's growth is measured from the one before, which the filter may hide, so look in the
 * whole trace. */
static void
restore_growth (CprofSummary *summary, const CprofTrace *trace)
{
  enum
  {
    N_KINDS = CPROF_EVENT_SNAPSHOT_HEAP + 1
  };
  g_autofree History *histories =
      g_new0 (History, (size_t) cprof_catalog_n_processes (summary->catalog) * N_KINDS + 1);

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (track->kind == CPROF_TRACK_MEMORY)
        histories[(size_t) track->process * N_KINDS + track->point_kind] =
            (History){ track, CPROF_UNKNOWN };
    }
  for (guint i = 0; i < summary->snapshots->len; i++)
    {
      CprofSnapshotStats *stats = &g_array_index (summary->snapshots, CprofSnapshotStats, i);
      size_t process = cprof_catalog_thread (summary->catalog, stats->point.thread)->process;
      History *history = &histories[process * N_KINDS + stats->point.kind];
      const CprofPoint *before = cprof_track_point_before (history->track, stats->point.time_ns);

      /* Of two at one time, the second has grown from the first. */
      if (before != NULL && stats->point.time_ns != history->latest_ns)
        stats->growth_bytes = (int64_t) (stats->point.bytes - before->bytes);
      history->latest_ns = stats->point.time_ns;
    }
}

static void
summarize (gpointer data, const CprofProgress *progress)
{
  Request *request = data;
  g_autoptr (GError) error = NULL;

  request->summary =
      cprof_summarize (request->trace, request->filter, CPROF_SUMMARY_PATHS, progress, &error);
  if (request->summary != NULL && request->filter != NULL)
    restore_growth (request->summary, request->trace);
}

static void
on_summarized (gpointer data, gpointer owner)
{
  set_summary (owner, ((Request *) data)->summary);
}

static void
on_whole_summarized (gpointer data, gpointer owner)
{
  CprofDocument *self = owner;

  /* A chain brings a summary of its own, so this one is of the loaded trace. */
  self->whole_summary = g_steal_pointer (&((Request *) data)->summary);
  self->loaded_summary = cprof_summary_ref (self->whole_summary);
  set_summary (self, cprof_document_is_filtered (self) ? self->summary : self->whole_summary);
}

static void
free_request (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->summary, cprof_summary_unref);
  g_clear_pointer (&request->filter, cprof_document_filter_free);
  cprof_trace_unref (request->trace);
  g_free (request);
}

/* Takes @filter. */
static Request *
new_request (CprofDocument *self, CprofFilter *filter)
{
  Request *request = g_new0 (Request, 1);

  request->trace = cprof_trace_ref (self->trace);
  request->filter = filter;
  return request;
}

static void
request_summary (CprofDocument *self, void (*submit) (CprofJob *job, gpointer request))
{
  gboolean was_busy = cprof_job_is_busy (&self->summary_job);

  if (self->trace == NULL)
    return;
  if (cprof_document_is_filtered (self))
    {
      submit (&self->summary_job, new_request (self, cprof_document_dup_filter (self)));
      return;
    }
  cprof_job_cancel (&self->summary_job);
  if (was_busy || self->summary != self->whole_summary)
    set_summary (self, self->whole_summary);
}

void
cprof_document_refresh_summary (CprofDocument *self, int64_t old_end_ns)
{
  /* The loader sums up the whole trace as it reads, unless it was stopped. */
  if (self->trace != NULL && self->loader == NULL && self->whole_summary == NULL)
    cprof_job_start (&self->whole_job, new_request (self, NULL));
  if (self->state != CPROF_DOCUMENT_FOLLOWING || !self->has_range
      || self->to_ns > old_end_ns - LATENESS_NS)
    request_summary (self, cprof_job_queue);
}

static void
filter_changed (CprofDocument *self)
{
  request_summary (self, cprof_job_start);
  g_signal_emit_by_name (self, "filter-changed");
  if (cprof_job_is_busy (&self->summary_job))
    g_signal_emit_by_name (self, "summary-changed");
}

void
cprof_document_init_filter (CprofDocument *self)
{
  static const CprofJobClass job = { summarize, on_summarized, free_request };
  static const CprofJobClass whole_job = { summarize, on_whole_summarized, free_request };

  self->threads = g_hash_table_new (NULL, NULL);
  cprof_job_init (&self->summary_job, &job, self);
  cprof_job_init (&self->whole_job, &whole_job, self);
}

void
cprof_document_set_range (CprofDocument *self, int64_t from_ns, int64_t to_ns)
{
  from_ns = MAX (from_ns, 0);
  to_ns = MAX (to_ns, from_ns + 1);
  if (self->has_range && from_ns == self->from_ns && to_ns == self->to_ns)
    return;
  self->has_range = TRUE;
  self->from_ns = from_ns;
  self->to_ns = to_ns;
  filter_changed (self);
}

void
cprof_document_clear_range (CprofDocument *self)
{
  if (!self->has_range)
    return;
  self->has_range = FALSE;
  filter_changed (self);
}

gboolean
cprof_document_get_range (CprofDocument *self, int64_t *from_ns, int64_t *to_ns)
{
  if (from_ns != NULL)
    *from_ns = self->has_range ? self->from_ns : 0;
  if (to_ns != NULL)
    *to_ns = self->has_range ? self->to_ns : INT64_MAX;
  return self->has_range;
}

static void
take_threads (CprofDocument *self, GHashTable *threads)
{
  gboolean stays_empty = g_hash_table_size (threads) + g_hash_table_size (self->threads) == 0;

  g_hash_table_unref (self->threads);
  self->threads = threads;
  if (!stays_empty)
    filter_changed (self);
}

void
cprof_document_choose_threads (CprofDocument *self, const uint32_t *threads, size_t n_threads)
{
  GHashTable *chosen = g_hash_table_new (NULL, NULL);

  for (size_t i = 0; i < n_threads; i++)
    g_hash_table_add (chosen, GUINT_TO_POINTER (threads[i]));
  take_threads (self, chosen);
}

void
cprof_document_toggle_thread (CprofDocument *self, uint32_t thread)
{
  GHashTable *chosen = g_hash_table_new (NULL, NULL);
  GHashTableIter iter;
  gpointer key;

  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    g_hash_table_add (chosen, key);
  if (!g_hash_table_remove (chosen, GUINT_TO_POINTER (thread)))
    g_hash_table_add (chosen, GUINT_TO_POINTER (thread));
  take_threads (self, chosen);
}

static gboolean
keeps_thread (CprofCatalog *catalog, uint32_t thread, gpointer threads)
{
  return g_hash_table_contains (threads, GUINT_TO_POINTER (thread));
}

gboolean
cprof_document_is_thread_chosen (CprofDocument *self, uint32_t thread)
{
  return keeps_thread (NULL, thread, self->threads);
}

uint32_t
cprof_document_n_chosen_threads (CprofDocument *self)
{
  return g_hash_table_size (self->threads);
}

CprofFilter *
cprof_document_dup_filter (CprofDocument *self)
{
  CprofFilter *filter = g_new0 (CprofFilter, 1);

  cprof_document_get_range (self, &filter->from_ns, &filter->to_ns);
  if (g_hash_table_size (self->threads) > 0)
    {
      filter->keeps_thread = keeps_thread;
      filter->data = g_hash_table_ref (self->threads);
    }
  return filter;
}

void
cprof_document_filter_free (CprofFilter *filter)
{
  if (filter != NULL && filter->data != NULL)
    g_hash_table_unref (filter->data);
  g_free (filter);
}

CprofSummary *
cprof_document_get_summary (CprofDocument *self)
{
  return self->summary;
}

gboolean
cprof_document_is_summarizing (CprofDocument *self)
{
  return cprof_job_is_busy (&self->chain_job)
         || cprof_job_is_busy (cprof_document_is_filtered (self) ? &self->summary_job
                                                                 : &self->whole_job);
}

CprofSummary *
cprof_document_get_whole_summary (CprofDocument *self)
{
  return self->whole_summary;
}
