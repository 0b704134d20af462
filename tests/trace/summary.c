/* Statistics, whole and filtered, against brute force. */
#include "analysis/summary.h"
#include "model.h"

#include <math.h>

static const ModelSection *
section_at (const Model *model, int index)
{
  return &g_array_index (model->sections, ModelSection, index);
}

static int64_t
shared_ns (int64_t start_ns, int64_t end_ns, const CprofFilter *filter)
{
  return MAX (0, MIN (end_ns, filter->to_ns) - MAX (start_ns, filter->from_ns));
}

static int64_t
waited_ns (const Model *model, const ModelSection *section, const CprofFilter *filter)
{
  int64_t sum_ns = 0;

  for (guint i = 0; i < model->waits->len; i++)
    {
      const CprofEvent *wait = &g_array_index (model->waits, CprofEvent, i);

      if (wait->thread == section->thread)
        sum_ns += shared_ns (MAX (wait->time_ns, section->start_ns),
                             MIN (cprof_event_end_ns (wait), section->end_ns), filter);
    }
  return sum_ns;
}

static gboolean
is_inside_finished_twin (const Model *model, const ModelSection *section)
{
  for (int i = section->parent; i >= 0; i = section_at (model, i)->parent)
    if (section_at (model, i)->site == section->site && section_at (model, i)->is_finished)
      return TRUE;
  return FALSE;
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (*(const int64_t *) a, *(const int64_t *) b);
}

static void
check_percentile (int64_t found_ns, GArray *sorted, unsigned percent)
{
  int64_t want_ns = g_array_index (sorted, int64_t, (sorted->len * percent + 99) / 100 - 1);

  g_assert_cmpint (ABS (found_ns - want_ns), <=, want_ns / 100);
}

static gboolean
skips_thread_1 (CprofCatalog *catalog, uint32_t thread, gpointer data)
{
  return thread != 1;
}

static void
check_site (const Model *model, const CprofSummary *summary, const CprofFilter *filter,
            uint32_t site)
{
  g_autoptr (GArray) lengths = g_array_new (FALSE, FALSE, sizeof (int64_t));
  const CprofSectionStats *stats = cprof_summary_find_section (summary, site);
  int64_t total_ns = 0, self_ns = 0, wait_ns = 0, self_wait_ns = 0, sum_ns = 0;

  for (guint i = 0; i < model->sections->len; i++)
    {
      const ModelSection *section = section_at (model, (int) i);
      const ModelSection *parent =
          section->parent >= 0 ? section_at (model, section->parent) : NULL;
      int64_t length_ns = shared_ns (section->start_ns, section->end_ns, filter);

      if (filter->keeps_thread != NULL && section->thread == 1)
        continue;
      if (parent != NULL && parent->site == site && parent->is_finished)
        {
          self_ns -= length_ns;
          self_wait_ns -= waited_ns (model, section, filter);
        }
      if (section->site != site || !section->is_finished)
        continue;
      self_ns += length_ns;
      self_wait_ns += waited_ns (model, section, filter);
      if (!is_inside_finished_twin (model, section))
        {
          total_ns += length_ns;
          wait_ns += waited_ns (model, section, filter);
        }
      if (section->start_ns >= filter->from_ns && section->start_ns < filter->to_ns
          && section->end_ns <= filter->to_ns)
        {
          g_array_append_val (lengths, length_ns);
          sum_ns += length_ns;
        }
    }

  if (stats == NULL || stats->n_calls == 0)
    {
      g_assert_cmpint (total_ns + lengths->len, ==, 0);
      return;
    }
  g_assert_cmpint (stats->total_ns, ==, total_ns);
  g_assert_cmpint (stats->self_ns, ==, self_ns);
  g_assert_cmpint (stats->wait_ns, ==, wait_ns);
  g_assert_cmpint (stats->self_wait_ns, ==, self_wait_ns);
  g_assert_cmpuint (stats->n_calls - stats->n_cut, ==, lengths->len);
  if (lengths->len == 0)
    return;
  g_array_sort (lengths, compare_lengths);
  g_assert_cmpint (stats->min_ns, ==, g_array_index (lengths, int64_t, 0));
  g_assert_cmpint (stats->max_ns, ==, g_array_index (lengths, int64_t, lengths->len - 1));
  g_assert_cmpint (stats->avg_ns, ==, sum_ns / lengths->len);
  check_percentile (stats->p50_ns, lengths, 50);
  check_percentile (stats->p99_ns, lengths, 99);
}

static void
test_matches_brute_force (void)
{
  for (guint32 seed = 1; seed <= 8; seed++)
    {
      g_autoptr (Model) model = cprof_model_new_random (seed, 500);

      for (int i = 0; i < 20; i++)
        {
          g_autoptr (CprofSummary) summary = NULL;
          CprofFilter filter = CPROF_FILTER_ALL;

          /* Ranges that start and end on edges, where the ties are. */
          if (i > 0)
            {
              int64_t a = section_at (model, g_rand_int_range (model->rand, 0, 1500))->end_ns;
              int64_t b = section_at (model, g_rand_int_range (model->rand, 0, 1500))->start_ns;

              filter = (CprofFilter){ MIN (a, b), MAX (a, b) + 1, i % 2 ? skips_thread_1 : NULL };
            }
          summary = cprof_summarize (model->trace, &filter, 0, NULL, NULL);
          for (uint32_t site = 0; site < MODEL_N_SITES; site++)
            check_site (model, summary, &filter, site);
        }
    }
}

typedef struct
{
  CprofSink sink;
  const Model *model;
  int next;
  int open;
} Checker;

static void
check_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  Checker *checker = (Checker *) sink;

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind == CPROF_EDGE_BEGIN)
      {
        const ModelSection *want = section_at (checker->model, checker->next);

        g_assert_cmpint (want->parent, ==, checker->open);
        g_assert_cmpint (want->start_ns, ==, edge->time_ns);
        g_assert_cmpuint (want->site, ==, edge->site);
        checker->open = checker->next++;
      }
    else
      {
        g_assert_cmpint (section_at (checker->model, checker->open)->end_ns, ==, edge->time_ns);
        checker->open = section_at (checker->model, checker->open)->parent;
      }
}

static void
check_note (CprofSink *sink, const CprofEvent *event)
{
  Checker *checker = (Checker *) sink;

  g_assert_cmpuint (event->note.rgb, ==, section_at (checker->model, checker->open)->rgb);
}

static void
test_replay_keeps_every_parent (void)
{
  g_autoptr (Model) model = cprof_model_new_random (3, 5000);
  Checker checker = { { check_edges, check_note, ~CPROF_KIND (CPROF_EVENT_NOTE) }, model, 0, -1 };

  g_assert_true (cprof_trace_replay (model->trace, NULL, &checker.sink, NULL, NULL));
  g_assert_cmpint (checker.next, ==, model->sections->len);
}

static gboolean
stop (double fraction, gpointer data, GError **error)
{
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "stopped");
  return FALSE;
}

static void
test_can_be_stopped (void)
{
  g_autoptr (Model) model = cprof_model_new_random (3, 5000);
  g_autoptr (GError) error = NULL;

  g_assert_null (cprof_summarize (model->trace, NULL, 0, &(CprofProgress){ stop }, &error));
  g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED);
}

/* Each call has a path of its own, so the later ones find no room. */
static void
test_full_path_table_loses_no_time (void)
{
  enum
  {
    N_CALLS = 200000,
    DEPTH = 24
  };
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummarizer) summarizer =
      cprof_summarizer_new (model->catalog, CPROF_SUMMARY_PATHS);
  g_autoptr (CprofSummary) summary = NULL;
  int64_t sum_ns = 0, rest_ns = 0;

  for (int64_t call = 0; call < N_CALLS; call++)
    {
      CprofEdge edges[2 * DEPTH];

      for (int i = 0; i < 2 * DEPTH; i++)
        edges[i] = (CprofEdge){ call * 100 + i, g_rand_int (model->rand) % MODEL_N_SITES,
                                i < DEPTH ? CPROF_EDGE_BEGIN : CPROF_EDGE_END };
      cprof_sink_push_edges (cprof_summarizer_input (summarizer), 0, edges, G_N_ELEMENTS (edges));
    }
  summary = cprof_summarizer_snapshot (summarizer);
  for (guint i = 0; i < summary->paths->len; i++)
    {
      const CprofPath *path = &g_array_index (summary->paths, CprofPath, i);

      g_assert_true (path->parent == CPROF_NONE || path->parent < i);
      sum_ns += path->self_ns;
      rest_ns += path->site == CPROF_NONE ? path->self_ns : 0;
    }
  g_assert_cmpint (sum_ns, ==, N_CALLS * (2 * DEPTH - 1));
  g_assert_cmpint (rest_ns, >, 0);
  g_assert_cmpuint (summary->paths->len, <, 2200000);
}

static void
test_percentiles_count_past_16_bits (void)
{
  static const struct
  {
    int64_t length_ns;
    int n_calls;
  } kinds[] = { { 20, 140000 }, { 3, 70000 }, { 1000000, 1 }, { 30, 200000 } };
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (model->catalog, 0);
  g_autoptr (CprofSummary) summary = NULL;
  const CprofHistogram *lengths;
  int64_t time_ns = 0;

  for (size_t i = 0; i < G_N_ELEMENTS (kinds); i++)
    for (int call = 0; call < kinds[i].n_calls; call++, time_ns += kinds[i].length_ns)
      {
        CprofEdge edges[] = { { time_ns, 0, CPROF_EDGE_BEGIN }, { time_ns + kinds[i].length_ns } };

        cprof_sink_push_edges (cprof_summarizer_input (summarizer), 0, edges, 2);
      }
  summary = cprof_summarizer_snapshot (summarizer);
  lengths = &cprof_summary_find_section (summary, 0)->lengths;
  g_assert_cmpint (cprof_histogram_percentile (lengths, 17), ==, 3);
  g_assert_cmpint (cprof_histogram_percentile (lengths, 18), ==, 20);
  g_assert_cmpint (cprof_histogram_percentile (lengths, 51), ==, 20);
  g_assert_cmpint (cprof_histogram_percentile (lengths, 52), ==, 30);
  g_assert_cmpint (cprof_histogram_percentile (lengths, 100), >, 990000);
}

static void
test_percentiles_are_within_1_percent (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (5);
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (int64_t));
  CprofHistogram histogram = { 0 };
  uint64_t bins[7], n_binned = 0;

  for (int i = 0; i < 20000; i++)
    {
      int64_t value = (int64_t) exp2 (g_rand_double_range (rand, -1, 62.9));

      g_array_append_val (values, value);
      cprof_histogram_add (&histogram, value);
    }
  g_array_sort (values, compare_lengths);
  for (unsigned percent = 1; percent <= 100; percent++)
    check_percentile (cprof_histogram_percentile (&histogram, percent), values, percent);
  cprof_histogram_bin (&histogram, 0, INT64_MAX, bins, G_N_ELEMENTS (bins));
  for (size_t i = 0; i < G_N_ELEMENTS (bins); i++)
    n_binned += bins[i];
  g_assert_cmpuint (n_binned, ==, values->len);
  cprof_histogram_clear (&histogram);
}

static void
assert_weights (Model *model, GArray *list, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < list->len; i++)
    {
      const CprofFunctionStats *stats = &g_array_index (list, CprofFunctionStats, i);
      const CprofSite *site = cprof_catalog_site (model->catalog, stats->hot_site);

      g_string_append_printf (text, "%s:%u %g/%g ", site->name, site->line, stats->self,
                              stats->total);
    }
  g_assert_cmpstr (g_strchomp (text->str), ==, expected);
  g_array_unref (list);
}

static void
test_functions_count_once_a_stack (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummary) summary = NULL;
  uint32_t a;

  cprof_model_push_sample (model, 10, 1, "main:1;a:10;a:10;a:11");
  cprof_model_push_sample (model, 20, 2, "main:1;a:12");
  cprof_model_push_sample (model, 30, 4, "main:1;a:10;b:20");
  cprof_model_push_sample (model, 40, 8, "main:2;b:20");
  summary = cprof_summarize (cprof_model_snapshot (model), NULL, 0, NULL, NULL);
  a = cprof_model_site (model, "a");

  assert_weights (model,
                  g_array_ref (g_array_index (summary->events, CprofEventStats, 0).functions),
                  "b:20 12/12 a:12 3/7 main:2 0/15");
  assert_weights (model, cprof_summary_callers (summary, 0, a), "main:1 2/7 a:10 1/1");
  assert_weights (model, cprof_summary_callees (summary, 0, a), "b:20 4/4 a:10 1/1");
  assert_weights (model,
                  cprof_summary_lines (summary, 0, cprof_catalog_site (model->catalog, a)->file),
                  "main:1 0/7 main:2 0/8 a:10 0/5 a:11 1/1 a:12 2/2 b:20 12/12");
}

static void
test_range_cuts_a_wait_sample (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummary) summary = NULL;
  CprofEvent sample =
      cprof_sample_event (100, 1000, cprof_catalog_intern_truncated (model->catalog), 0, 0);

  sample.event = cprof_catalog_intern_event (model->catalog, "off-cpu", CPROF_UNIT_NS);
  cprof_sink_push (cprof_store_input (model->store), &sample);
  summary =
      cprof_summarize (cprof_model_snapshot (model), &(CprofFilter){ 500, 520 }, 0, NULL, NULL);
  g_assert_cmpfloat (g_array_index (summary->events, CprofEventStats, 0).weight, ==, 20);
  g_assert_cmpuint (g_array_index (summary->events, CprofEventStats, 0).n_truncated, ==, 1);
}

/* Each span is 100 ns long, and overlaps the next. Half of the waits come after their spans. */
static void
test_overlapping_sections_split_into_waits (void)
{
  enum
  {
    N_SPANS = 40000
  };
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummarizer) summarizer = NULL;
  g_autoptr (CprofSummary) summary = NULL;
  uint32_t site = cprof_catalog_intern_site (model->catalog, &(CprofSite){ .name = "a" });
  uint32_t async_site = cprof_catalog_intern_site (model->catalog, &(CprofSite){ .name = "b" });
  const CprofSectionStats *stats;
  CprofSink *sink;

  cprof_catalog_info (model->catalog)->has_waits = TRUE;
  summarizer = cprof_summarizer_new (model->catalog, 0);
  sink = cprof_summarizer_input (summarizer);
  for (int64_t i = 0; i < N_SPANS; i++)
    {
      cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_WAIT, 0, 90 * i + 5, 20 });
      cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_OVERLAP, 0, 90 * i, 100, site });
      cprof_sink_push (
          sink, &(CprofEvent){ CPROF_EVENT_WAIT, 0, 90 * i + 50, 3, .flags = CPROF_WAS_PREEMPTED });
    }
  cprof_sink_push (
      sink, &(CprofEvent){ CPROF_EVENT_OVERLAP, 0, 10, 10, site, .flags = CPROF_SPAN_RECURSIVE });
  cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_ASYNC, 0, 0, 50, async_site });

  summary = cprof_summarizer_snapshot (summarizer);
  stats = &g_array_index (summary->sections, CprofSectionStats, 0);
  g_assert_cmpint (stats[0].wait_ns, ==, N_SPANS * (20 + 3) + (N_SPANS - 1) * 5);
  g_assert_cmpint (stats[0].self_wait_ns, ==, stats[0].wait_ns);
  g_assert_cmpint (stats[0].preempted_ns, ==, N_SPANS * 3);
  g_assert_cmpint (stats[0].self_preempted_ns, ==, N_SPANS * 3);
  g_assert_cmpint (stats[1].wait_ns, ==, CPROF_UNKNOWN);
}

static void
test_snapshots_grow_within_their_kind (void)
{
  static const CprofPoint points[] = {
    { 30, { 150 }, .thread = 1 },
    { 10, { 400 } },
    { 20, { 7 }, .kind = CPROF_EVENT_SNAPSHOT_HEAP },
  };
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofSummary) summary = NULL;

  for (size_t i = 0; i < G_N_ELEMENTS (points); i++)
    cprof_sink_push_point (cprof_store_input (model->store), &points[i]);
  summary = cprof_summarize (cprof_model_snapshot (model), NULL, 0, NULL, NULL);
  g_assert_cmpint (g_array_index (summary->snapshots, CprofSnapshotStats, 1).growth_bytes, ==,
                   CPROF_UNKNOWN);
  g_assert_cmpint (g_array_index (summary->snapshots, CprofSnapshotStats, 2).growth_bytes, ==,
                   -250);
}

void
cprof_test_add_summary (void)
{
  g_test_add_func ("/trace/summary/matches-brute-force", test_matches_brute_force);
  g_test_add_func ("/trace/summary/replay-keeps-every-parent", test_replay_keeps_every_parent);
  g_test_add_func ("/trace/summary/can-be-stopped", test_can_be_stopped);
  g_test_add_func ("/trace/summary/percentiles-are-within-1-percent",
                   test_percentiles_are_within_1_percent);
  g_test_add_func ("/trace/summary/percentiles-count-past-16-bits",
                   test_percentiles_count_past_16_bits);
  g_test_add_func ("/trace/summary/full-path-table-loses-no-time",
                   test_full_path_table_loses_no_time);
  g_test_add_func ("/trace/summary/functions-count-once-a-stack",
                   test_functions_count_once_a_stack);
  g_test_add_func ("/trace/summary/range-cuts-a-wait-sample", test_range_cuts_a_wait_sample);
  g_test_add_func ("/trace/summary/overlapping-sections-split-into-waits",
                   test_overlapping_sections_split_into_waits);
  g_test_add_func ("/trace/summary/snapshots-grow-within-their-kind",
                   test_snapshots_grow_within_their_kind);
}
