/* The per-pixel queries against brute force. */
#include "model.h"
#include "store/run-cache.h"

#include <math.h>

static GPtrArray *
list_row (Model *model, uint32_t thread, uint32_t depth)
{
  GPtrArray *row = g_ptr_array_new ();

  for (guint i = 0; i < model->sections->len; i++)
    {
      ModelSection *section = &g_array_index (model->sections, ModelSection, i);

      if (section->thread == thread && section->depth == depth)
        g_ptr_array_add (row, section);
    }
  return row;
}

/* Checks that @runs, of the whole row, share out its sections and each show their longest. */
static void
check_whole_row (GPtrArray *row, GArray *runs, const CprofQuery *query, int64_t end_ns)
{
  int64_t bucket_ns = query->bucket_ns;
  guint next = 0;

  g_assert_cmpint (runs->len, <=, 2 * (end_ns / bucket_ns + 1));
  for (guint i = 0; i < runs->len; i++)
    {
      const CprofRun *run = &g_array_index (runs, CprofRun, i);
      ModelSection **members = (ModelSection **) row->pdata + next;
      guint longest = 0;

      g_assert_cmpuint (next + run->n_members, <=, row->len);
      for (guint k = 1; k < run->n_members; k++)
        if (members[k]->end_ns - members[k]->start_ns
            > members[longest]->end_ns - members[longest]->start_ns)
          longest = k;
      g_assert_cmpint (run->start_ns, ==, members[0]->start_ns);
      g_assert_cmpint (run->end_ns, ==, members[run->n_members - 1]->end_ns);
      g_assert_cmpuint (run->index, ==, next + longest);
      g_assert_cmpint (run->longest_ns, ==, members[longest]->end_ns - members[longest]->start_ns);
      g_assert_cmpuint (run->site, ==, members[longest]->site);
      g_assert_cmpuint (run->rgb, ==, members[longest]->rgb);
      g_assert_cmpint (run->ending == CPROF_EDGE_END, ==, members[longest]->is_finished);
      if (run->n_members > 1)
        {
          g_assert_cmpint (run->longest_ns, <, bucket_ns);
          g_assert_cmpint (run->end_ns - run->start_ns, <,
                           bucket_ns + MAX (bucket_ns, query->crowd_ns));
          for (guint k = 1; k < run->n_members; k++)
            g_assert_cmpint (members[k]->start_ns - members[k - 1]->end_ns, <, bucket_ns);
        }
      next += run->n_members;
    }
  g_assert_cmpuint (next, ==, row->len);
}

/* Checks that a range gives just the whole row's runs that touch it. */
static void
check_range (const CprofTrack *track, const CprofQuery *query, GArray *whole)
{
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  guint n_seen = 0;

  cprof_track_query (track, query, runs);
  for (guint i = 0; i < whole->len; i++)
    {
      const CprofRun *want = &g_array_index (whole, CprofRun, i);

      if (want->end_ns < query->from_ns || want->start_ns > query->to_ns)
        continue;
      g_assert_cmpuint (n_seen, <, runs->len);
      g_assert_cmpint (g_array_index (runs, CprofRun, n_seen).start_ns, ==, want->start_ns);
      g_assert_cmpint (g_array_index (runs, CprofRun, n_seen).end_ns, ==, want->end_ns);
      g_assert_cmpuint (g_array_index (runs, CprofRun, n_seen).index, ==, want->index);
      n_seen++;
    }
  g_assert_cmpuint (n_seen, ==, runs->len);
}

static void
test_matches_brute_force (void)
{
  for (guint32 seed = 1; seed <= 6; seed++)
    {
      g_autoptr (Model) model = cprof_model_new_random (seed, seed % 2 ? 20000 : 150);
      const CprofTrack *track = cprof_trace_thread_track (model->trace, 1, CPROF_TRACK_SECTIONS);
      g_autoptr (GArray) whole = g_array_new (FALSE, FALSE, sizeof (CprofRun));

      for (uint32_t depth = 0; depth < track->n_rows; depth++)
        {
          g_autoptr (GPtrArray) row = list_row (model, 1, depth);

          for (int64_t bucket_ns = 1; bucket_ns < 4 * model->end_ns; bucket_ns = bucket_ns * 3 + 1)
            {
              CprofQuery query = { -5, INT64_MAX, bucket_ns, depth, 1, seed % 3 * 4 * bucket_ns };

              cprof_track_query (track, &query, whole);
              check_whole_row (row, whole, &query, model->end_ns);
              for (int i = 0; i < 5; i++)
                {
                  query.from_ns = g_rand_int_range (model->rand, 0, (int) model->end_ns);
                  query.to_ns = query.from_ns + g_rand_int_range (model->rand, 0, 50) * bucket_ns;
                  check_range (track, &query, whole);
                }
            }
        }
    }
}

static void
test_cache_changes_no_answer (void)
{
  g_autoptr (Model) model = cprof_model_new_random (9, 20000);
  g_autoptr (CprofRunCache) cache = cprof_run_cache_new (model->trace);
  g_autoptr (GArray) cached = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  g_autoptr (GArray) direct = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  const CprofTrack *track = cprof_trace_thread_track (model->trace, 0, CPROF_TRACK_SECTIONS);

  for (int i = 0; i < 3000; i++)
    {
      int64_t bucket_ns = INT64_C (1) << (i / 250);
      int64_t from_ns =
          model->end_ns / 4 + g_rand_int_range (model->rand, 0, 100 * (int) bucket_ns);
      CprofQuery query = {
        from_ns,   from_ns + g_rand_int_range (model->rand, 0, 150 * (int) bucket_ns),
        bucket_ns, (uint32_t) g_rand_int_range (model->rand, 0, 3),
        1,         6 * bucket_ns,
      };

      cprof_run_cache_query (cache, track, &query, cached);
      cprof_track_query (track, &query, direct);
      g_assert_cmpuint (cached->len, ==, direct->len);
      for (guint k = 0; k < direct->len; k++)
        g_assert_cmpmem (&g_array_index (cached, CprofRun, k), offsetof (CprofRun, ending),
                         &g_array_index (direct, CprofRun, k), offsetof (CprofRun, ending));
    }
}

static char *
describe_runs (Model *model, const CprofTrack *track, const CprofQuery *query)
{
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  GString *text = g_string_new (NULL);

  cprof_track_query (track, query, runs);
  for (uint32_t row = 0; row < track->n_rows; row++)
    for (guint i = 0; i < runs->len; i++)
      {
        const CprofRun *run = &g_array_index (runs, CprofRun, i);

        if (run->row == row)
          g_string_append_printf (text, "%u:%s %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "%s ", row,
                                  cprof_catalog_site (model->catalog, run->site)->name,
                                  run->start_ns, run->end_ns,
                                  run->ending == CPROF_EDGE_END_UNFINISHED ? "?" : "");
      }
  return g_strchomp (g_string_free (text, FALSE));
}

static void
assert_runs (Model *model, const CprofTrace *trace, CprofTrackKind kind, CprofQuery query,
             const char *expected)
{
  g_autofree char *text = describe_runs (model, cprof_trace_thread_track (trace, 0, kind), &query);

  g_assert_cmpstr (text, ==, expected);
}

static const CprofQuery everything = { 0, INT64_MAX, 1, 0, UINT32_MAX };

static void
test_a_week_keeps_nanoseconds (void)
{
  g_autoptr (Model) model = cprof_model_new (1);

  cprof_model_push_edges (model, 0, "week+0 a+604799999999997 -604799999999998 -604800000000000");
  assert_runs (model, cprof_model_snapshot (model), CPROF_TRACK_SECTIONS,
               (CprofQuery){ 604799999999990, 604799999999999, 1, 0, 2 },
               "0:week 0-604800000000000 1:a 604799999999997-604799999999998");
}

static void
test_snapshot_never_changes (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (CprofTrace) early = NULL;

  cprof_model_push_edges (model, 0, "a+0 b+1 -2 c+3");
  early = cprof_store_snapshot (model->store);
  cprof_model_push_edges (model, 0, "-8 -9");
  assert_runs (model, early, CPROF_TRACK_SECTIONS, everything, "0:a 0-3? 1:b 1-2 1:c 3-3?");
  assert_runs (model, cprof_model_snapshot (model), CPROF_TRACK_SECTIONS, everything,
               "0:a 0-9 1:b 1-2 1:c 3-8");
}

/* Each 16 bars span just under or over what a narrower pack holds, and some are viewed half way. */
static void
test_packing_keeps_every_time (void)
{
  static const int64_t spans_ns[] = { 31, 0xffff, 0x10000, 0xffffffff, 0x100000000, 1LL << 55 };
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (GPtrArray) traces =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_trace_unref);
  g_autoptr (GArray) edges = g_array_new (FALSE, FALSE, sizeof (CprofEdge));
  int64_t base_ns = 0;

  for (size_t pack = 0; pack < 2 * G_N_ELEMENTS (spans_ns); base_ns += spans_ns[pack++ / 2])
    for (uint32_t i = 0; i < 32; i++)
      {
        CprofEdge edge = { base_ns + spans_ns[pack / 2] * i / 31, i % MODEL_N_SITES,
                           i % 2 == 0 ? CPROF_EDGE_BEGIN : CPROF_EDGE_END };

        g_array_append_val (edges, edge);
        cprof_sink_push_edges (cprof_store_input (model->store), 0, &edge, 1);
        if (pack % 2 == 1 && (i == 9 || i == 31))
          g_ptr_array_add (traces, cprof_store_snapshot (model->store));
      }

  for (guint i = 0; i < traces->len; i++)
    {
      const CprofTrack *track = cprof_trace_track (traces->pdata[i], 0);

      g_assert_cmpuint (cprof_track_n_bars (track, 0), ==, i / 2 * 32 + (i % 2 == 0 ? 21 : 32));
      for (uint64_t index = 0; index < cprof_track_n_bars (track, 0); index++)
        {
          const CprofEdge *want = &g_array_index (edges, CprofEdge, 2 * index);
          CprofBar bar;

          cprof_track_get_bar (track, 0, index, &bar);
          g_assert_cmpint (bar.start_ns, ==, want[0].time_ns);
          g_assert_cmpint (bar.end_ns, ==, want[1].time_ns);
          g_assert_cmpuint (bar.site, ==, want[0].site);
          g_assert_cmpuint (cprof_track_seek (track, 0, bar.end_ns), ==, index);
        }
    }
}

static void
test_samples_merge_by_function (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  CprofBar bar;

  cprof_model_push_sample (model, 10, 10, "main:1;work:5");
  cprof_model_push_sample (model, 21, 10, "main:2;work:6;leaf:9");
  cprof_model_push_sample (model, 30, 10, "main:2;work:6");
  cprof_model_push_sample (model, 40, 10, "main:3;rest:7;leaf:9");
  cprof_model_push_sample (model, 90, 10, "main:3;rest:7");
  cprof_model_snapshot (model);
  assert_runs (model, model->trace, CPROF_TRACK_SAMPLES, everything,
               "0:main 0-40 0:main 80-90 1:work 0-30 1:rest 30-40 1:rest 80-90 "
               "2:leaf 10-21 2:leaf 30-40");
  assert_runs (model, model->trace, CPROF_TRACK_SAMPLES, (CprofQuery){ 0, 50, 1, 2, 1 },
               "2:leaf 10-21 2:leaf 30-40");

  cprof_track_get_bar (cprof_trace_thread_track (model->trace, 0, CPROF_TRACK_SAMPLES), 1, 2, &bar);
  g_assert_cmpint (bar.start_ns, ==, 0);
  g_assert_cmpint (bar.end_ns, ==, 30);
  g_assert_cmpuint (bar.n_samples, ==, 3);
  g_assert_cmpuint (cprof_catalog_site (model->catalog, bar.site)->line, ==, 6);

  /* Zoomed out, the gap before the last sample is not drawn, so a click takes all five. */
  assert_runs (model, model->trace, CPROF_TRACK_SAMPLES, (CprofQuery){ 0, 99, 41, 0, 1 },
               "0:main 0-90");
  cprof_track_get_drawn_bar (cprof_trace_thread_track (model->trace, 0, CPROF_TRACK_SAMPLES), 0, 4,
                             41, &bar);
  g_assert_cmpint (bar.start_ns, ==, 0);
  g_assert_cmpint (bar.end_ns, ==, 90);
  g_assert_cmpfloat (bar.weight, ==, 50);
}

static void
test_overlaps_take_the_lowest_row (void)
{
  static const int64_t times[][2] = { { 30, 50 }, { 0, 20 }, { 10, 40 }, { 15, 18 }, { 45, 60 } };
  g_autoptr (Model) model = cprof_model_new (1);

  for (uint32_t i = 0; i < G_N_ELEMENTS (times); i++)
    cprof_sink_push (cprof_store_input (model->store),
                     &(CprofEvent){ CPROF_EVENT_OVERLAP, 0, times[i][0], times[i][1] - times[i][0],
                                    i, .note.rgb = CPROF_NO_COLOR });
  assert_runs (model, cprof_model_snapshot (model), CPROF_TRACK_OVERLAPS, everything,
               "0:s1 0-20 0:s0 30-50 1:s2 10-40 1:s4 45-60 2:s3 15-18");
}

static void
test_columns_match_brute_force (void)
{
  enum
  {
    N_POINTS = 6000,
    N_COLUMNS = 9
  };
  g_autoptr (Model) model = cprof_model_new (7);
  double values[N_POINTS];
  int64_t edges_ns[N_COLUMNS + 1] = { 0, 1, 1, 40, 41, 700, 5000, 5990, 7000, 8000 };
  CprofColumn columns[N_COLUMNS];

  /* Each thread's points come after a snapshot of another's later ones. */
  for (uint32_t thread = 0; thread < MODEL_N_THREADS; thread++)
    {
      for (int64_t i = thread; i < N_POINTS; i += MODEL_N_THREADS)
        {
          CprofPoint point = { .time_ns = i, .thread = thread, .kind = CPROF_EVENT_PLOT };

          point.value = values[i] = g_rand_double_range (model->rand, -5, 5);
          cprof_sink_push_point (cprof_store_input (model->store), &point);
        }
      cprof_model_snapshot (model);
    }

  cprof_track_columns (cprof_trace_track (model->trace, 0), edges_ns, N_COLUMNS, columns);
  for (int x = 0; x < N_COLUMNS; x++)
    {
      double min = NAN, max = NAN, last = NAN;

      for (int64_t i = CLAMP (edges_ns[x] - 1, 0, N_POINTS - 1);
           i < MIN (edges_ns[x + 1], N_POINTS); i++)
        {
          min = fmin (min, last = values[i]);
          max = fmax (max, last);
        }
      g_assert_cmpfloat (columns[x].min, ==, min);
      g_assert_cmpfloat (columns[x].max, ==, max);
      g_assert_cmpfloat (columns[x].last, ==, last);
      g_assert_cmpint (columns[x].has_points, ==, edges_ns[x] < MIN (edges_ns[x + 1], N_POINTS));
    }
}

void
cprof_test_add_query (void)
{
  g_test_add_func ("/trace/query/matches-brute-force", test_matches_brute_force);
  g_test_add_func ("/trace/query/cache-changes-no-answer", test_cache_changes_no_answer);
  g_test_add_func ("/trace/query/a-week-keeps-nanoseconds", test_a_week_keeps_nanoseconds);
  g_test_add_func ("/trace/query/snapshot-never-changes", test_snapshot_never_changes);
  g_test_add_func ("/trace/query/packing-keeps-every-time", test_packing_keeps_every_time);
  g_test_add_func ("/trace/query/samples-merge-by-function", test_samples_merge_by_function);
  g_test_add_func ("/trace/query/overlaps-take-the-lowest-row", test_overlaps_take_the_lowest_row);
  g_test_add_func ("/trace/query/columns-match-brute-force", test_columns_match_brute_force);
}
