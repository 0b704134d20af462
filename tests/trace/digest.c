/* Summaries that are put together from digests, against one pass over every edge. */
#include "analysis/summary.h"
#include "model.h"

static CprofSummary *
sum_up_in_one_pass (const CprofTrace *trace, const CprofFilter *filter)
{
  g_autoptr (CprofSummarizer) summarizer =
      cprof_summarizer_new (cprof_trace_catalog (trace), CPROF_SUMMARY_PATHS);

  g_assert_true (
      cprof_trace_replay (trace, filter, cprof_summarizer_input (summarizer), NULL, NULL));
  return cprof_summarizer_snapshot (summarizer);
}

/* The same from the model's own lists, so that no lane has a part in it. */
static CprofSummary *
sum_up_model (const Model *model, const CprofFilter *filter)
{
  g_autoptr (CprofSummarizer) summarizer =
      cprof_summarizer_new (model->catalog, CPROF_SUMMARY_PATHS);
  g_autoptr (CprofFilterSink) cutter =
      cprof_filter_sink_new (model->catalog, filter, cprof_summarizer_input (summarizer));
  const ModelSection *all = (const ModelSection *) (void *) model->sections->data;
  CprofSink *sink = cprof_filter_sink_input (cutter);
  int n_sections = (int) model->sections->len, open = -1;

  for (guint i = 0; i < model->waits->len; i++)
    cprof_sink_push (sink, &g_array_index (model->waits, CprofEvent, i));
  for (int i = 0; i <= n_sections; open = i++)
    {
      for (; open != (i < n_sections ? all[i].parent : -1); open = all[open].parent)
        {
          CprofEdge end = { all[open].end_ns, 0,
                            all[open].is_finished ? CPROF_EDGE_END : CPROF_EDGE_END_UNFINISHED };

          cprof_sink_push_edges (sink, all[open].thread, &end, 1);
        }
      if (i < n_sections)
        cprof_sink_push_edges (sink, all[i].thread,
                               &(CprofEdge){ all[i].start_ns, all[i].site, CPROF_EDGE_BEGIN }, 1);
    }
  return cprof_summarizer_snapshot (summarizer);
}

static void
assert_same_sections (const CprofSummary *found, const CprofSummary *want)
{
  g_assert_cmpuint (found->sections->len, ==, want->sections->len);
  for (guint i = 0; i < want->sections->len; i++)
    {
      const CprofSectionStats *x = &g_array_index (found->sections, CprofSectionStats, i);
      const CprofSectionStats *y = &g_array_index (want->sections, CprofSectionStats, i);
      /* Every count and time lies between these two. */
      size_t size =
          offsetof (CprofSectionStats, slowest_thread) - offsetof (CprofSectionStats, n_calls);

      g_assert_cmpuint (x->site, ==, y->site);
      g_assert_cmpmem (&x->n_calls, size, &y->n_calls, size);
      g_assert_cmpuint (x->slowest_thread, ==, y->slowest_thread);
      g_assert_cmpint (x->slowest_start_ns, ==, y->slowest_start_ns);
    }
}

static void
assert_same_as_one_pass (const Model *model, const CprofFilter *filter)
{
  g_autoptr (CprofSummary) found =
      cprof_summarize (model->trace, filter, CPROF_SUMMARY_PATHS, NULL, NULL);
  g_autoptr (CprofSummary) want = model->sections->len > 0
                                      ? sum_up_model (model, filter)
                                      : sum_up_in_one_pass (model->trace, filter);

  g_assert_cmpint (found->start_ns, ==, want->start_ns);
  g_assert_cmpint (found->end_ns, ==, want->end_ns);
  assert_same_sections (found, want);
  g_assert_cmpmem (found->paths->data, found->paths->len * sizeof (CprofPath), want->paths->data,
                   want->paths->len * sizeof (CprofPath));
}

static gboolean
skips_thread_0 (CprofCatalog *catalog, uint32_t thread, gpointer data)
{
  return thread != 0;
}

static int64_t
random_edge_ns (Model *model)
{
  const ModelSection *section = &g_array_index (
      model->sections, ModelSection, g_rand_int_range (model->rand, 0, (int) model->sections->len));

  return (g_rand_boolean (model->rand) ? section->start_ns : section->end_ns)
         + g_rand_int_range (model->rand, 0, 2);
}

static void
test_changes_no_number (void)
{
  guint n_nested = 0;

  for (guint32 seed = 1; seed <= 12; seed++)
    {
      g_autoptr (Model) model = cprof_model_new_random (seed, 1500);
      const CprofTrack *track = cprof_trace_thread_track (model->trace, 1, CPROF_TRACK_SECTIONS);
      CprofDigestCache *cache = cprof_trace_digest_cache (model->trace);
      g_autoptr (GArray) segments = NULL;
      gboolean keeps = seed % 4 != 0;

      cprof_catalog_process (model->catalog, 0)->section_cost_ns = 2;
      cprof_digest_cache_set_sizes (cache, UINT64_C (2) << seed % 8, keeps ? G_MAXDOUBLE : 0);
      assert_same_as_one_pass (model, NULL);
      for (int i = 0; i < 50; i++)
        {
          int64_t a = random_edge_ns (model), b = random_edge_ns (model);

          assert_same_as_one_pass (
              model, &(CprofFilter){ MIN (a, b), MAX (a, b), i % 3 ? NULL : skips_thread_0 });
        }

      segments = cprof_trace_segments (model->trace, track);
      g_assert_cmpuint (segments->len, >, 3);
      g_assert_cmpint (cprof_digest_cache_n_digests (cache) > 0, ==, keeps);
      for (guint i = 0; i < segments->len; i++)
        n_nested += g_array_index (segments, CprofSegment, i).row > 0;
    }
  g_assert_cmpuint (n_nested, >, 100);
}

/* Pushes @n_calls of "work", each 10 ns long and 20 ns after the last. */
static void
push_calls (Model *model, int first, int n_calls)
{
  for (int i = first; i < first + n_calls; i++)
    {
      g_autofree char *script = g_strdup_printf ("work+%d -%d", 20 * i + 5, 20 * i + 15);

      cprof_model_push_edges (model, 0, script);
    }
}

static void
test_serves_later_snapshots (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  CprofDigestCache *cache = cprof_trace_digest_cache (cprof_model_snapshot (model));

  cprof_digest_cache_set_sizes (cache, 100, G_MAXDOUBLE);
  cprof_model_push_edges (model, 0, "main+0 loop+0");
  for (int step = 1; step <= 8; step++)
    {
      push_calls (model, 130 * (step - 1), 130);
      g_assert_true (cprof_trace_make_digests (cprof_model_snapshot (model), NULL, NULL));
      assert_same_as_one_pass (model, NULL);
      g_assert_cmpuint (cprof_digest_cache_n_digests (cache), ==, 130 * step / 100);
    }
  cprof_model_push_edges (model, 0, "-30000 -30000");
  cprof_model_snapshot (model);
  assert_same_as_one_pass (model, NULL);
  g_assert_cmpuint (cprof_digest_cache_n_digests (cache), ==, 11);
}

static void
test_takes_in_late_waits (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummary) summary = NULL;

  cprof_catalog_info (model->catalog)->has_waits = TRUE;
  push_calls (model, 0, 1000);
  cprof_digest_cache_set_sizes (cprof_trace_digest_cache (cprof_model_snapshot (model)), 100,
                                G_MAXDOUBLE);
  g_assert_true (cprof_trace_make_digests (model->trace, NULL, NULL));

  cprof_sink_push (cprof_store_input (model->store),
                   &(CprofEvent){ CPROF_EVENT_WAIT, 0, 3000, 40 });
  summary = cprof_summarize (cprof_model_snapshot (model), NULL, 0, NULL, NULL);
  g_assert_cmpint (cprof_summary_find_section (summary, cprof_model_site (model, "work"))->wait_ns,
                   ==, 20);
}

static void
test_keeps_a_child_on_a_border (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummary) summary = NULL;

  cprof_model_push_edges (model, 0, "a+0 b+1 -2 -10 c+10 d+10 -10 -20");
  summary = cprof_summarize (cprof_model_snapshot (model), &(CprofFilter){ 10, 30 },
                             CPROF_SUMMARY_PATHS, NULL, NULL);
  g_assert_null (cprof_summary_find_section (summary, cprof_model_site (model, "a")));
  g_assert_cmpuint (summary->paths->len, ==, 2);
  g_assert_cmpuint (g_array_index (summary->paths, CprofPath, 0).site, ==,
                    cprof_model_site (model, "c"));
  g_assert_cmpuint (g_array_index (summary->paths, CprofPath, 1).parent, ==, 0);
}

static void
test_can_be_stopped (void)
{
  g_autoptr (Model) model = cprof_model_new_random (2, 1000);
  g_autoptr (GError) error = NULL;
  int is_stopped = TRUE;

  cprof_digest_cache_set_sizes (cprof_trace_digest_cache (model->trace), 100, G_MAXDOUBLE);
  g_assert_false (cprof_trace_make_digests (
      model->trace, &(CprofProgress){ cprof_progress_check_flag, &is_stopped }, &error));
  g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED);
  assert_same_as_one_pass (model, NULL);
}

void
cprof_test_add_digest (void)
{
  g_test_add_func ("/trace/digest/changes-no-number", test_changes_no_number);
  g_test_add_func ("/trace/digest/serves-later-snapshots", test_serves_later_snapshots);
  g_test_add_func ("/trace/digest/takes-in-late-waits", test_takes_in_late_waits);
  g_test_add_func ("/trace/digest/keeps-a-child-on-a-border", test_keeps_a_child_on_a_border);
  g_test_add_func ("/trace/digest/can-be-stopped", test_can_be_stopped);
}
