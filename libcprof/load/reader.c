/* Picks the reader for an input, puts a filter behind it, and follows an input that grows. */
#include "load/reader.h"

#include "events/site-cache.h"
#include "events/transform-sink.h"
#include "io/import/importers.h"
#include "io/native/reader.h"
#include "load/memory.h"
#include "util/text.h"

#define POLL_US 50000
#define MAX_THREADS_LISTED 8
#define MEMORY_CHECK_US 10000
#define MEMORY_CHECK_BYTES (8 << 20)
#define RESERVE_BYTES (32 << 20)

/* A sink that only notes whether anything came. */
typedef struct
{
  CprofSink sink;
  gboolean has_seen;
  gboolean has_untimed;
} Witness;

static void
witness_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  ((Witness *) sink)->has_seen = TRUE;
}

static void
witness_event (CprofSink *sink, const CprofEvent *event)
{
  Witness *self = (Witness *) sink;

  self->has_seen |= !(cprof_event_traits (event->kind) & CPROF_FOR_ALL_THREADS);
  self->has_untimed |= event->time_ns == CPROF_UNKNOWN;
}

static gboolean
read_native (CprofInputFile *source, const CprofReadOptions *options, CprofCatalog *catalog,
             CprofSink *sink, GError **error)
{
  g_autoptr (CprofNativeReader) reader =
      cprof_native_reader_new (source->fd, options->filter, catalog, sink);

  for (;;)
    {
      gint64 next_poll_us = g_get_monotonic_time () + POLL_US;
      CprofScan scan = CPROF_SCAN_AT_REST;
      gboolean has_news;

      if (cprof_input_file_is_growing (source))
        scan = options->caught_up != NULL ? CPROF_SCAN_GROWING : CPROF_SCAN_GLIMPSE;
      if (!cprof_native_reader_read (reader, scan, &has_news, options->progress, error))
        return FALSE;
      if (scan != CPROF_SCAN_GROWING)
        return TRUE;

      if ((has_news && !options->caught_up (options->data, error))
          || !cprof_input_file_wait (source, next_poll_us, error)
          || !cprof_progress_update (options->progress, -1, error))
        return FALSE;
    }
}

/* An importer holds names, stacks and often every event, and a small compressed file can have more
 * of those than any machine. */
typedef struct
{
  const char *name;
  const CprofProgress *progress;
  uint64_t first_held_bytes;
  uint64_t checked_bytes; /* what it had taken when the headroom was last read */
  gint64 next_check_us;
} Import;

static gboolean
check_memory (Import *self, GError **error)
{
  uint64_t held = cprof_memory_held ("/");
  uint64_t taken = held - MIN (held, self->first_held_bytes);
  g_autofree char *amount = NULL;

  /* An import that does not grow is not to blame for a machine that is full. */
  if (taken < self->checked_bytes + MEMORY_CHECK_BYTES)
    return TRUE;
  self->checked_bytes = taken;
  /* Tables grow by doubling, and a limit on addresses counts the new block at once. */
  if (cprof_memory_headroom ("/") >= RESERVE_BYTES + taken / 10
      && cprof_memory_address_headroom ("/") >= RESERVE_BYTES + taken)
    return TRUE;
  amount = cprof_text_bytes ((double) taken);
  g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE,
               "%s: the file is too large to import in the memory that is free, which ran short "
               "with %s taken. Record a shorter run, or turn the file into a .cprof trace with "
               "`cprof merge` on a larger machine.",
               self->name, amount);
  return FALSE;
}

static gboolean
watch_import (double fraction, gpointer data, GError **error)
{
  Import *self = data;

  if (!cprof_progress_update (self->progress, fraction, error))
    return FALSE;
  if (g_get_monotonic_time () < self->next_check_us)
    return TRUE;
  self->next_check_us = g_get_monotonic_time () + MEMORY_CHECK_US;
  return check_memory (self, error);
}

static gboolean
read_foreign (CprofInputFile *source, const CprofReadOptions *options, CprofCatalog *catalog,
              CprofSink *sink, GError **error)
{
  Import import = { source->name, options->progress, cprof_memory_held ("/") };

  return cprof_import (source->fd, source->name, catalog, sink,
                       &(CprofProgress){ watch_import, &import }, error);
}

static gboolean
read_any (CprofInputFile *source, const CprofReadOptions *options, CprofCatalog *catalog,
          CprofSink *sink, GError **error)
{
  if (source->is_native)
    return read_native (source, options, catalog, sink, error);
  return read_foreign (source, options, catalog, sink, error);
}

static gboolean
keeps_any_thread (const CprofFilter *filter, CprofCatalog *catalog)
{
  for (uint32_t i = 0; filter->keeps_thread != NULL && i < cprof_catalog_n_threads (catalog); i++)
    if (filter->keeps_thread (catalog, i, filter->data))
      return TRUE;
  return filter->keeps_thread == NULL;
}

static void
list_threads (GString *text, CprofCatalog *catalog)
{
  uint32_t n_threads = cprof_catalog_n_threads (catalog), n_listed = 0, i;

  for (i = 0; i < n_threads && n_listed < MAX_THREADS_LISTED; i++)
    {
      const CprofThread *thread = cprof_catalog_thread (catalog, i);

      if (thread->tid == CPROF_UNKNOWN && thread->name == NULL)
        continue;
      g_string_append (text, n_listed++ == 0 ? " Its threads are" : ",");
      if (thread->tid != CPROF_UNKNOWN)
        g_string_append_printf (text, " %" G_GINT64_FORMAT, thread->tid);
      if (thread->name != NULL)
        g_string_append_printf (text, " \"%s\"", thread->name);
    }
  if (i < n_threads)
    g_string_append_printf (text, " and %u more", n_threads - i);
  g_string_append (text, n_listed > 0 ? "." : " It does not tell its threads apart.");
}

static void
explain_nothing (const CprofInputFile *source, const CprofFilter *filter, CprofCatalog *catalog,
                 GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *from = cprof_text_duration (filter->from_ns);
  g_autofree char *to = cprof_text_duration (filter->to_ns);

  if (!keeps_any_thread (filter, catalog))
    {
      g_string_append (text, "no thread matches --thread.");
      list_threads (text, catalog);
    }
  else
    {
      g_string_append (text, filter->keeps_thread != NULL ? "the chosen threads have no events"
                                                          : "there are no events");
      if (filter->from_ns > 0)
        g_string_append_printf (text, " from %s", from);
      if (filter->to_ns < INT64_MAX)
        g_string_append_printf (text, " up to %s", to);
      else if (filter->from_ns > 0)
        g_string_append (text, " on");
      g_string_append (text, ". `cprof report` shows the trace's length and its threads.");
    }
  g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY, "%s: %s", source->name,
               text->str);
}

static gboolean
read_selection (CprofInputFile *source, const CprofReadOptions *options, CprofCatalog *catalog,
                CprofSink *sink, GError **error)
{
  Witness witness = { { witness_edges, witness_event, CPROF_KIND (CPROF_EVENT_NOTE) } };
  g_autoptr (CprofFilterSink) filter = NULL;
  CprofTee tee;

  if (!cprof_filter_selects (options->filter))
    return read_any (source, options, catalog, sink, error);

  if (cprof_filter_has_range (options->filter))
    cprof_catalog_add_property (catalog, CPROF_PROPERTY_RANGE, "");
  if (cprof_filter_chooses_threads (options->filter))
    cprof_catalog_add_property (catalog, CPROF_PROPERTY_THREADS, "");
  filter =
      cprof_filter_sink_new (catalog, options->filter, cprof_tee_init (&tee, sink, &witness.sink));
  if (!read_any (source, options, catalog, cprof_filter_sink_input (filter), error))
    return FALSE;
  if (witness.has_untimed && cprof_filter_has_range (options->filter))
    cprof_catalog_warn (
        catalog, "filter.untimed",
        "--from and --to do not apply to samples without times, so all of those are kept");
  if (witness.has_seen || options->allows_nothing)
    return TRUE;
  explain_nothing (source, options->filter, catalog, error);
  return FALSE;
}

gboolean
cprof_read_input_file (CprofInputFile *source, const CprofReadOptions *options,
                       CprofCatalog *catalog, CprofSink *sink, GError **error)
{
  const CprofTransforms *transforms = options->filter != NULL ? options->filter->transforms : NULL;
  g_autoptr (CprofTransformSink) chain = NULL;

  if (transforms != NULL)
    cprof_catalog_set_naming (catalog, transforms->own, transforms->shows_full_names);
  if (transforms == NULL || transforms->steps->len == 0)
    return read_selection (source, options, catalog, sink, error);

  chain = cprof_transform_sink_new (transforms, catalog, catalog, sink);
  if (!read_selection (source, options, catalog, cprof_transform_sink_input (chain), error))
    return FALSE;
  if (!cprof_transform_sink_finish (chain, error))
    {
      g_prefix_error (error, "%s: ", source->name);
      return FALSE;
    }
  if (cprof_transform_sink_kept_nothing (chain))
    cprof_catalog_warn (catalog, "filter.no-stacks", "--in or --focus leaves no samples");
  return TRUE;
}

gboolean
cprof_read_filtered (const char *path, const CprofFilter *filter, CprofCatalog *catalog,
                     CprofSink *sink, const CprofProgress *progress, GError **error)
{
  g_autoptr (CprofInputFile) source = cprof_input_file_open (path, FALSE, progress, error);
  CprofReadOptions options = { .filter = filter, .progress = progress };

  return source != NULL && cprof_read_input_file (source, &options, catalog, sink, error);
}

gboolean
cprof_read (const char *path, CprofCatalog *catalog, CprofSink *sink, const CprofProgress *progress,
            GError **error)
{
  return cprof_read_filtered (path, NULL, catalog, sink, progress, error);
}
