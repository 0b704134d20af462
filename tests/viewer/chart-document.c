/* The document: loading, following, filtering and searching, and the jobs behind them. */
#include "chart-traces.h"

#include "common/job.h"
#include "cprof.h"
#include "document/search.h"
#include "support/support.h"
#include "timeline/scene.h"

#define ITERATE_UNTIL(condition)                                                                   \
  while (!(condition))                                                                             \
  g_main_context_iteration (NULL, TRUE)

static const CprofSectionStats *
find_stats (CprofDocument *document, const char *name)
{
  return cprof_summary_find_section (cprof_document_get_summary (document),
                                     cprof_site_called (document, name));
}

static void
test_loads_a_part (void)
{
  CprofFilter filter = { .from_ns = 0, .to_ns = 100 * CPROF_MS };
  g_autoptr (CprofDocument) document = cprof_document_new (cprof_story_write (), &filter);

  ITERATE_UNTIL (cprof_document_get_state (document) != CPROF_DOCUMENT_LOADING);
  g_assert_cmpint (cprof_document_get_state (document), ==, CPROF_DOCUMENT_READY);
  g_assert_cmpuint (find_stats (document, "draw")->n_calls, ==, 10);
}

static void
test_fails_and_cancels (void)
{
  g_autoptr (CprofDocument) missing = cprof_document_new (cprof_test_scratch ("none.cprof"), NULL);
  g_autoptr (CprofDocument) cancelled = cprof_document_new (cprof_story_write (), NULL);

  cprof_document_cancel (cancelled);
  ITERATE_UNTIL (cprof_document_get_state (missing) != CPROF_DOCUMENT_LOADING);
  g_assert_cmpint (cprof_document_get_state (missing), ==, CPROF_DOCUMENT_FAILED);
  cprof_assert_contains (cprof_document_get_error (missing)->message, "none.cprof");
  g_assert_cmpint (cprof_document_get_state (cancelled), ==, CPROF_DOCUMENT_CANCELLED);
  g_assert_null (cprof_document_get_trace (cancelled));
}

static void
test_filters (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());

  cprof_document_set_range (document, 0, 4000 * CPROF_MS);
  cprof_document_set_range (document, 100 * CPROF_MS, 300 * CPROF_MS);
  g_assert_true (cprof_document_is_summarizing (document));
  cprof_finish_jobs ();
  g_assert_cmpint (find_stats (document, "draw")->total_ns, ==, 100 * CPROF_MS);
  g_assert_cmpint (find_stats (document, "take lock")->wait_ns, ==, 100 * CPROF_MS);

  cprof_document_toggle_thread (document, 1);
  cprof_finish_jobs ();
  g_assert_null (find_stats (document, "draw"));
  g_assert_cmpint (find_stats (document, "take lock")->total_ns, ==, 200 * CPROF_MS);

  /* A summary that is still being made must not replace the whole one. */
  cprof_document_toggle_thread (document, 1);
  cprof_document_clear_range (document);
  cprof_finish_jobs ();
  g_assert_cmpint (find_stats (document, "draw")->total_ns, ==, 2500 * CPROF_MS);
}

static CprofTrace *
new_busy_threads (void)
{
  static const char *const names[] = { "a", "b", "c", "d", "e" };
  CprofMaker maker;

  cprof_maker_init (&maker);
  cprof_catalog_info (maker.catalog)->has_waits = TRUE;
  for (int thread = 0; thread < 5; thread++)
    {
      int64_t time_ns = 0;
      int depth = 0;

      if (thread > 0)
        cprof_maker_add_thread (&maker, "busy");
      cprof_sink_push (maker.sink, &(CprofEvent){ CPROF_EVENT_WAIT, maker.thread, 5000 * thread,
                                                  900000 - 5000 * thread,
                                                  .flags = thread % 2 ? CPROF_WAS_PREEMPTED : 0 });
      for (int i = 0; i < 160000; i++)
        {
          gboolean begins = depth == 0 || (depth < 5 && g_test_rand_bit ());

          time_ns += g_test_rand_int_range (0, 100);
          cprof_maker_edge (&maker, begins ? names[g_test_rand_int_range (0, 5)] : NULL, time_ns);
          depth += begins ? 1 : -1;
        }
    }
  return cprof_maker_finish (&maker);
}

/* Enough sections to be shared among workers, against one plain pass over them. */
static void
test_large_range (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (new_busy_threads ());
  g_autoptr (CprofSummarizer) summarizer =
      cprof_summarizer_new (cprof_document_get_catalog (document), CPROF_SUMMARY_PATHS);
  CprofFilter filter = { 100000, 7500000 };
  CprofCallTreeOptions options = { .source = CPROF_SOURCE_SECTIONS };
  g_autoptr (CprofSummary) plain = NULL;
  g_autoptr (CprofCallTree) plain_tree = NULL;
  g_autoptr (CprofCallTree) tree = NULL;
  CprofSummary *summary;

  cprof_document_set_range (document, filter.from_ns, filter.to_ns);
  cprof_trace_replay (cprof_document_get_trace (document), &filter,
                      cprof_summarizer_input (summarizer), NULL, NULL);
  plain = cprof_summarizer_snapshot (summarizer);
  cprof_finish_jobs ();
  summary = cprof_document_get_summary (document);
  g_assert_cmpint (summary->start_ns, ==, plain->start_ns);
  g_assert_cmpint (summary->end_ns, ==, plain->end_ns);
  g_assert_cmpuint (summary->sections->len, ==, 5);
  for (guint i = 0; i < 5; i++)
    {
      const CprofSectionStats *a = &g_array_index (summary->sections, CprofSectionStats, i);
      const CprofSectionStats *b = &g_array_index (plain->sections, CprofSectionStats, i);
      size_t size =
          offsetof (CprofSectionStats, slowest_thread) - offsetof (CprofSectionStats, n_calls);

      g_assert_cmpmem (&a->n_calls, size, &b->n_calls, size);
      g_assert_cmpint (a->slowest_start_ns, ==, b->slowest_start_ns);
      g_assert_cmpint (g_array_index (summary->threads, CprofThreadStats, i).wait_ns, ==, 800000);
    }
  tree = cprof_call_tree_new (summary, &options, NULL, NULL);
  plain_tree = cprof_call_tree_new (plain, &options, NULL, NULL);
  g_assert_cmpmem (tree->nodes, tree->n_nodes * sizeof (CprofNode), plain_tree->nodes,
                   plain_tree->n_nodes * sizeof (CprofNode));
}

static void
work_until_cancelled (gpointer request, const CprofProgress *progress)
{
  g_autoptr (GError) error = NULL;

  while (g_str_equal (request, "endless") && cprof_progress_update (progress, 0, &error))
    g_thread_yield ();
}

static void
note_done (gpointer request, gpointer log)
{
  g_string_append (log, request);
}

static void
test_jobs (void)
{
  static const CprofJobClass klass = { work_until_cancelled, note_done, g_free };
  g_autoptr (GString) log = g_string_new (NULL);
  CprofJob job;

  cprof_job_init (&job, &klass, log);
  cprof_job_start (&job, g_strdup ("endless"));
  cprof_job_start (&job, g_strdup ("a"));
  cprof_job_queue (&job, g_strdup ("b"));
  cprof_job_queue (&job, g_strdup ("c"));
  cprof_finish_jobs ();
  cprof_job_start (&job, g_strdup ("d"));
  cprof_job_follow (&job, g_strdup ("e"));
  cprof_job_follow (&job, g_strdup ("f"));
  cprof_finish_jobs ();
  g_assert_cmpstr (log->str, ==, "acdf");
}

static int64_t
step_to_ms (CprofDocument *document, gboolean backwards)
{
  cprof_document_step_search (document, backwards);
  cprof_finish_jobs ();
  return cprof_document_get_selection (document)->bar.start_ns / CPROF_MS;
}

static void
test_search (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());
  g_autofree char *share = NULL;

  cprof_document_set_search (document, "TAKE*k|malloc");
  g_assert_cmpint (step_to_ms (document, FALSE), ==, 100);
  g_assert_cmpint (step_to_ms (document, FALSE), ==, 2750);
  g_assert_cmpint (step_to_ms (document, FALSE), ==, 100);
  g_assert_cmpint (step_to_ms (document, TRUE), ==, 2750);
  share = cprof_search_describe (cprof_document_get_summary (document),
                                 cprof_document_get_match (document), NULL);
  cprof_assert_contains (share, "2 names · Sections: 1.00 s (");
  cprof_assert_contains (share, "CPU samples: 250 ms (25.0%)");

  cprof_document_set_search (document, "draw");
  cprof_document_set_range (document, 1000 * CPROF_MS, 1020 * CPROF_MS);
  g_assert_cmpint (step_to_ms (document, FALSE), ==, 1004);
}

static void
test_slowest (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());

  cprof_document_select_slowest (document, cprof_site_called (document, "physics"));
  cprof_finish_jobs ();
  g_assert_cmpint (cprof_document_get_selection (document)->bar.start_ns, ==, 3320 * CPROF_MS);
}

/* Records one more section, and waits until the scene has it. */
static int64_t
grow (CprofScene *scene)
{
  CprofDocument *document = scene->document;
  int64_t old_ns = cprof_trace_end_ns (cprof_document_get_trace (document));

  CPROF_BEGIN ("tick");
  CPROF_END ();
  ITERATE_UNTIL (cprof_trace_end_ns (cprof_document_get_trace (document)) > old_ns);
  cprof_scene_refresh (scene);
  return cprof_trace_end_ns (scene->bands->trace);
}

static void
test_live (void)
{
  g_autoptr (CprofDocument) document = NULL;
  g_autoptr (CprofScene) scene = NULL;
  int64_t end_ns, held_ns;
  double ns_per_px;

  g_assert_cmpint (cprof_recording_start (cprof_test_scratch ("live.cprof"), NULL), ==, 0);
  cprof_mark ("start");
  document = cprof_document_new (cprof_test_scratch ("live.cprof"), NULL);
  ITERATE_UNTIL (cprof_document_get_state (document) == CPROF_DOCUMENT_FOLLOWING);
  scene = cprof_scene_new (document);
  grow (scene);

  cprof_scene_zoom_in_place (scene, 8);
  ns_per_px = scene->viewport.ns_per_px;
  end_ns = grow (scene);
  g_assert_cmpint (cprof_scene_time (scene, scene->width_px), ==, end_ns);
  g_assert_cmpfloat (scene->viewport.ns_per_px, ==, ns_per_px);

  cprof_scene_pan (scene, -200, 0);
  held_ns = cprof_scene_time (scene, scene->width_px);
  grow (scene);
  g_assert_cmpint (cprof_scene_time (scene, scene->width_px), ==, held_ns);

  cprof_scene_pan (scene, 1e12, 0);
  end_ns = grow (scene);
  g_assert_cmpint (cprof_scene_time (scene, scene->width_px), ==, end_ns);
  cprof_recording_stop ();
  ITERATE_UNTIL (cprof_document_get_state (document) == CPROF_DOCUMENT_READY);
  g_assert_cmpuint (find_stats (document, "tick")->n_calls, ==, 4);
}

/* A worker that is given the selection holds only the snapshot, so the note must be in that one. */
static void
check_note (CprofDocument *document, unsigned *n_checks)
{
  const CprofBar *selected = &cprof_document_get_selection (document)->bar;
  CprofBar bar;

  cprof_track_get_bar (
      cprof_trace_track_by_id (cprof_document_get_trace (document), selected->track_id), 0, 0,
      &bar);
  g_assert_cmpstr (bar.note.text, ==, "still going");
  g_assert_true (selected->note.text == bar.note.text);
  (*n_checks)++;
}

static void
test_open_note (void)
{
  g_autoptr (CprofDocument) document = NULL;
  unsigned n_checks = 0;

  g_assert_cmpint (cprof_recording_start (cprof_test_scratch ("live.cprof"), NULL), ==, 0);
  CPROF_BEGIN ("request");
  cprof_annotate ("still going");
  cprof_mark ("start");
  document = cprof_document_new (cprof_test_scratch ("live.cprof"), NULL);
  ITERATE_UNTIL (cprof_document_get_state (document) == CPROF_DOCUMENT_FOLLOWING);
  cprof_document_set_search (document, "request");
  step_to_ms (document, FALSE);
  g_assert_cmpint (cprof_document_get_selection (document)->kind, ==, CPROF_SELECTION_BAR);

  g_signal_connect (document, "trace-changed", G_CALLBACK (check_note), &n_checks);
  cprof_mark ("later");
  ITERATE_UNTIL (n_checks > 0);
  CPROF_END ();
  cprof_recording_stop ();
}

/* Stands in for a loader that is stopped between a snapshot and its summary. */
static void
test_part_with_range (void)
{
  g_autoptr (CprofTrace) trace = cprof_story_new ();
  g_autoptr (CprofDocument) document = cprof_document_new_for_trace (trace);

  cprof_document_set_range (document, 100 * CPROF_MS, 300 * CPROF_MS);
  cprof_finish_jobs ();
  g_assert_cmpint (find_stats (document, "draw")->total_ns, ==, 100 * CPROF_MS);
  g_assert_nonnull (cprof_document_get_whole_summary (document));
  cprof_document_clear_range (document);
  g_assert_cmpint (find_stats (document, "draw")->total_ns, ==, 2500 * CPROF_MS);
}

void
cprof_add_document_tests (void)
{
  g_test_add_func ("/document/loads-a-part-of-a-file", test_loads_a_part);
  g_test_add_func ("/document/fails-and-cancels", test_fails_and_cancels);
  g_test_add_func ("/document/sums-up-the-newest-range-and-threads", test_filters);
  g_test_add_func ("/document/workers-sum-up-as-one-pass-does", test_large_range);
  g_test_add_func ("/document/a-newer-job-cancels-the-older", test_jobs);
  g_test_add_func ("/document/search-weighs-steps-and-wraps", test_search);
  g_test_add_func ("/document/finds-the-slowest-instance", test_slowest);
  g_test_add_func ("/document/tracks-the-newest-until-scrolled-back", test_live);
  g_test_add_func ("/document/an-open-note-moves-with-the-snapshot", test_open_note);
  g_test_add_func ("/document/a-range-does-not-stop-the-whole-summary", test_part_with_range);
}
