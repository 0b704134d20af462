/* The details of one bar, and finding bars. */
#include "analysis/inspect.h"
#include "analysis/summary.h"
#include "model.h"

static void
test_details_split_a_section (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofBarDetails) details = NULL;
  g_autoptr (CprofSummary) summary = NULL;
  const CprofSectionStats *stats;
  CprofBar bar;

  cprof_catalog_info (model->catalog)->has_waits = TRUE;
  cprof_catalog_process (model->catalog, 0)->section_cost_ns = 2;
  cprof_sink_push (cprof_store_input (model->store),
                   &(CprofEvent){ CPROF_EVENT_WAIT, 0, 5, 9, .flags = CPROF_WAS_PREEMPTED });
  cprof_sink_push (cprof_store_input (model->store), &(CprofEvent){ CPROF_EVENT_WAIT, 0, 50, 10 });
  cprof_model_push_edges (
      model, 0,
      "x+0 b+1 -10 -10 a+10 b+10 c+11 -12 -20 b+30 -35 d+70 -100 -100 x+100 b+100 -101 -102");
  summary = cprof_summarize (cprof_model_snapshot (model), NULL, 0, NULL, NULL);
  stats = cprof_summary_find_section (summary, cprof_model_site (model, "a"));
  g_assert_true (cprof_find_section (model->trace, stats->site, stats->slowest_thread,
                                     stats->slowest_start_ns, &bar));
  details = cprof_bar_details_new (model->trace, &bar);

  g_assert_cmpint (details->self_ns, ==, 45);
  g_assert_cmpint (details->wait_ns, ==, 14);
  g_assert_cmpint (details->preempted_ns, ==, 4);
  g_assert_cmpint (details->overhead_ns, ==, 9);
  g_assert_cmpint (stats->overhead_ns, ==, 9);
  g_assert_cmpuint (details->children->len, ==, 2);
  g_assert_cmpuint (g_array_index (details->children, CprofChild, 1).n_calls, ==, 2);
  g_assert_cmpint (g_array_index (details->children, CprofChild, 1).total_ns, ==, 15);
}

static void
test_a_frame_looks_through_its_wrappers (void)
{
  static const int64_t times_ns[] = { 0, 10, 110, 121 };
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofBarDetails) details = NULL;
  const CprofTrack *frames;
  CprofBar bar;

  cprof_model_push_edges (model, 0, "loop+0 tick+10 ai+10 -105 draw+105 -109 -110 -121");
  for (size_t i = 0; i < G_N_ELEMENTS (times_ns); i++)
    cprof_sink_push_point (cprof_store_input (model->store),
                           &(CprofPoint){ times_ns[i], .kind = CPROF_EVENT_FRAME });
  frames = cprof_trace_thread_track (cprof_model_snapshot (model), 0, CPROF_TRACK_FRAMES);
  cprof_track_get_bar (frames, 0, 1, &bar);
  details = cprof_bar_details_new (model->trace, &bar);
  g_assert_cmpuint (g_array_index (details->children, CprofChild, 0).site, ==,
                    cprof_model_site (model, "ai"));
  g_assert_true (cprof_find_typical_frame (frames, &bar));
  g_assert_cmpint (bar.start_ns, ==, 110);
}

static void
test_finds_the_nearest_length (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  CprofBar bar;

  cprof_model_push_edges (model, 0, "s0+0 -10 s1+10 -60 s0+100 ?150 s0+200 -245 s0+300 -400");
  g_assert_true (cprof_find_by_length (cprof_model_snapshot (model), 0, 50, &bar, NULL, NULL));
  g_assert_cmpint (bar.start_ns, ==, 200);
  g_assert_false (cprof_find_by_length (model->trace, 2, 50, &bar, NULL, NULL));
}

static void
test_search_visits_each_match_once (void)
{
  g_autoptr (Model) model = cprof_model_new_random (11, 300);
  g_autoptr (CprofMatch) match = NULL;
  guint n_wanted = 2;

  cprof_model_push_sample (model, 10, 10, "main;s1");
  cprof_model_push_sample (model, 20, 10, "main;s1;s3");
  match = cprof_match_new (model->catalog, "s1 | S3");
  cprof_model_snapshot (model);
  for (guint i = 0; i < model->sections->len; i++)
    n_wanted += g_array_index (model->sections, ModelSection, i).site % 2;

  for (gboolean backwards = FALSE; backwards <= TRUE; backwards++)
    {
      CprofBar bar, last;
      guint n_found = 0;

      while (cprof_find_match (model->trace, NULL, match, n_found > 0 ? &last : NULL, backwards,
                               &bar, NULL, NULL))
        {
          g_assert_true (cprof_match_has (match, bar.site));
          if (n_found++ > 0)
            g_assert_cmpint (
                backwards ? last.start_ns - bar.start_ns : bar.start_ns - last.start_ns, >=, 0);
          g_assert_cmpuint (n_found, <=, n_wanted);
          last = bar;
        }
      g_assert_cmpuint (n_found, ==, n_wanted);
    }
}

void
cprof_test_add_inspect (void)
{
  g_test_add_func ("/trace/inspect/details-split-a-section", test_details_split_a_section);
  g_test_add_func ("/trace/inspect/a-frame-looks-through-its-wrappers",
                   test_a_frame_looks_through_its_wrappers);
  g_test_add_func ("/trace/inspect/finds-the-nearest-length", test_finds_the_nearest_length);
  g_test_add_func ("/trace/inspect/search-visits-each-match-once",
                   test_search_visits_each_match_once);
}
