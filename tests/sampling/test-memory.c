/* The collector feeds a sink, with no file, through a trace in memory. */
#include "analysis/summary.h"
#include "load/reader.h"
#include "sampling/session.h"
#include "tests.h"

#include <unistd.h>

typedef struct
{
  CprofWriter *writer;
  CprofSession *session;
  CprofSummarizer *summarizer;
  CprofSampleTotals totals;
  gint64 deadline_us;
  int is_done;
} Feed;

static gpointer
spin_for_sink (gpointer data)
{
  Feed *feed = data;

  while (!g_atomic_int_get (&feed->is_done))
    continue;
  return NULL;
}

static uint64_t
count_samples (CprofSummarizer *summarizer, gboolean *has_spinner)
{
  g_autoptr (CprofSummary) summary = cprof_summarizer_snapshot (summarizer);
  const CprofEventStats *stats;

  if (summary->events->len == 0)
    return 0;
  stats = &g_array_index (summary->events, CprofEventStats, 0);
  for (guint i = 0; i < stats->functions->len; i++)
    {
      uint32_t site = g_array_index (stats->functions, CprofFunctionStats, i).site;

      *has_spinner |=
          g_str_equal (cprof_catalog_site (summary->catalog, site)->name, "spin_for_sink");
    }
  return stats->n_samples;
}

/* Collects while the reader waits, and stops once the sink has the spinning thread. */
static gboolean
collect (double fraction, gpointer data, GError **error)
{
  Feed *feed = data;
  gboolean has_spinner = FALSE;

  if (feed->session == NULL || fraction >= 0)
    return TRUE;
  g_assert_cmpint (g_get_monotonic_time (), <, feed->deadline_us);
  cprof_session_run (feed->session, -1);
  count_samples (feed->summarizer, &has_spinner);
  if (has_spinner)
    {
      feed->totals =
          cprof_session_finish (g_steal_pointer (&feed->session), CPROF_FORMAT_UNKNOWN, -1);
      cprof_writer_finish (feed->writer);
    }
  return TRUE;
}

static gboolean
go_on (gpointer data, GError **error)
{
  return TRUE;
}

static void
test_feeds_sink (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (CprofInputFile) input = NULL;
  g_autoptr (GError) error = NULL;
  Feed feed = { .summarizer = summarizer,
                .deadline_us = g_get_monotonic_time () + 60 * G_TIME_SPAN_SECOND };
  CprofSessionOptions sampling = { .source = { .pid = getpid (), .no_waits = true } };
  CprofReadOptions reading = { .progress = &(CprofProgress){ collect, &feed }, .caught_up = go_on };
  char message[CPROF_MESSAGE_SIZE];
  gboolean has_spinner = FALSE;
  GThread *thread;

  if (!cprof_test_needs_perf ())
    return;
  g_assert_cmpint (cprof_writer_create (NULL, NULL, &feed.writer), ==, 0);
  input = cprof_input_file_open (cprof_writer_path (feed.writer), TRUE, NULL, &error);
  g_assert_no_error (error);
  thread = g_thread_new ("spinner", spin_for_sink, &feed);
  g_assert_cmpint (cprof_session_open (feed.writer, &sampling, &feed.session, message), ==, 0);

  cprof_read_input_file (input, &reading, catalog, cprof_summarizer_input (summarizer), &error);
  g_atomic_int_set (&feed.is_done, TRUE);
  g_thread_join (thread);
  g_assert_no_error (error);
  g_assert_null (feed.session);
  g_assert_cmpuint (count_samples (summarizer, &has_spinner), ==, feed.totals.n_samples);
  g_assert_cmpint (cprof_catalog_info (catalog)->state, ==, CPROF_STATE_COMPLETE);
}

void
cprof_test_add_memory (void)
{
  g_test_add_func ("/sampling/memory/the-collector-feeds-a-sink", test_feeds_sink);
}
