/* The critical path of simulated pipelines, by experiment: shorten a job, and run it again. */
#include "analysis/critical-path.h"
#include "load/load.h"
#include "store/store.h"
#include "tests.h"

#define N_STAGES 4
#define N_JOBS 12
/* A stage may be this many jobs ahead of the next. */
#define QUEUE_LENGTH 2
#define N_SEEDS 40

typedef struct
{
  int64_t work_ns[N_STAGES][N_JOBS];
  int64_t start_ns[N_STAGES][N_JOBS];
  int64_t end_ns[N_STAGES][N_JOBS];
} Pipeline;

static Pipeline
make_pipeline (guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  Pipeline pipeline = { 0 };

  for (int stage = 0; stage < N_STAGES; stage++)
    for (int job = 0; job < N_JOBS; job++)
      pipeline.work_ns[stage][job] = 1000 * (int64_t) g_rand_int_range (random, 1000000, 100000000);
  return pipeline;
}

/* Returns the length of the run. */
static int64_t
simulate (Pipeline *p)
{
  for (int job = 0; job < N_JOBS; job++)
    for (int stage = 0; stage < N_STAGES; stage++)
      {
        int64_t start_ns = job > 0 ? p->end_ns[stage][job - 1] : 0;

        if (stage > 0)
          start_ns = MAX (start_ns, p->end_ns[stage - 1][job]);
        if (stage + 1 < N_STAGES && job >= QUEUE_LENGTH)
          start_ns = MAX (start_ns, p->end_ns[stage + 1][job - QUEUE_LENGTH]);
        p->start_ns[stage][job] = start_ns;
        p->end_ns[stage][job] = start_ns + p->work_ns[stage][job];
      }
  return p->end_ns[N_STAGES - 1][N_JOBS - 1];
}

static int64_t
gain_ns (Pipeline pipeline, int stage, int job, int64_t cut_ns)
{
  int64_t before_ns = simulate (&pipeline);

  pipeline.work_ns[stage][job] -= cut_ns;
  return before_ns - simulate (&pipeline);
}

/* Each job is a section, and each gap a wait. */
static CprofTrace *
trace_pipeline (const Pipeline *p, gboolean has_wakes)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  CprofSink *sink = cprof_store_input (store);
  uint32_t process = cprof_catalog_add_process (catalog, 1);

  cprof_catalog_info (catalog)->has_waits = TRUE;
  for (int stage = 0; stage < N_STAGES; stage++)
    cprof_catalog_add_thread (catalog, process, 1 + stage);
  for (int stage = 0; stage < N_STAGES; stage++)
    for (int job = 0; job < N_JOBS; job++)
      {
        int64_t free_ns = job > 0 ? p->end_ns[stage][job - 1] : 0,
                start_ns = p->start_ns[stage][job];
        CprofEvent wait = cprof_wait_event (free_ns, start_ns, stage, FALSE);
        CprofEvent wake = { CPROF_EVENT_WAKE, stage, start_ns, .other_stack = CPROF_NONE };

        if (start_ns == free_ns)
          continue;
        wake.other_thread =
            stage > 0 && p->end_ns[stage - 1][job] == start_ns ? stage - 1 : stage + 1;
        cprof_sink_push (sink, &wait);
        if (has_wakes)
          cprof_sink_push (sink, &wake);
      }
  for (int stage = 0; stage < N_STAGES; stage++)
    for (int job = 0; job < N_JOBS; job++)
      {
        g_autofree char *name = g_strdup_printf ("%d.%d", stage, job);
        CprofEdge edges[] = {
          { p->start_ns[stage][job], cprof_catalog_intern_site (catalog, &(CprofSite){ name }),
            CPROF_EDGE_BEGIN },
          { p->end_ns[stage][job], 0, CPROF_EDGE_END },
        };

        cprof_sink_push_edges (sink, stage, edges, 2);
      }
  return cprof_store_snapshot (store);
}

static void
append_flow (GString *json, char phase, int stage, int id, int64_t time_ns)
{
  g_string_append_printf (
      json,
      "{\"ph\":\"%c\",\"name\":\"q\",\"id\":%d,\"pid\":1,\"tid\":%d,\"ts\":%" G_GINT64_FORMAT
      "},\n",
      phase, id, stage + 1, time_ns / 1000);
}

/* The same as trace events, with a flow for every hand-over, whether or not it held anyone up. */
static const char *
write_flows (const Pipeline *p)
{
  g_autoptr (GString) json = g_string_new ("[");
  int id = 0;

  for (int stage = 0; stage < N_STAGES; stage++)
    for (int job = 0; job < N_JOBS; job++)
      {
        g_string_append_printf (
            json,
            "{\"ph\":\"X\",\"name\":\"%d.%d\",\"pid\":1,\"tid\":%d,\"ts\":%" G_GINT64_FORMAT
            ",\"dur\":%" G_GINT64_FORMAT "},\n",
            stage, job, stage + 1, p->start_ns[stage][job] / 1000, p->work_ns[stage][job] / 1000);
        if (stage > 0)
          {
            append_flow (json, 's', stage - 1, ++id, p->end_ns[stage - 1][job]);
            append_flow (json, 'f', stage, id, p->start_ns[stage][job]);
          }
        if (stage + 1 < N_STAGES && job >= QUEUE_LENGTH)
          {
            append_flow (json, 's', stage + 1, ++id, p->end_ns[stage + 1][job - QUEUE_LENGTH]);
            append_flow (json, 'f', stage, id, p->start_ns[stage][job]);
          }
      }
  return cprof_test_write ("flows.json", g_string_append (json, "{}]")->str, -1);
}

static CprofCriticalPath *
find_path (CprofTrace *trace, uint32_t thread, int64_t from_ns, int64_t to_ns)
{
  g_autoptr (CprofDependencies) dependencies = cprof_dependencies_new (trace, NULL, NULL);
  CprofCriticalPath *path = cprof_critical_path_new (dependencies, thread, from_ns, to_ns);
  int64_t time_ns = path->start_ns, sum_ns = 0;

  for (guint i = 0; i < path->spans->len; i++)
    {
      g_assert_cmpint (g_array_index (path->spans, CprofPathSpan, i).start_ns, ==, time_ns);
      time_ns = g_array_index (path->spans, CprofPathSpan, i).end_ns;
    }
  for (guint i = 0; i < path->places->len; i++)
    sum_ns += g_array_index (path->places, CprofPathShare, i).total_ns;
  g_assert_cmpint (time_ns, ==, path->end_ns);
  g_assert_cmpint (sum_ns, ==, path->end_ns - path->start_ns);
  return path;
}

static int64_t
time_on_path_ns (const CprofCriticalPath *path, CprofCatalog *catalog, int stage, int job)
{
  g_autofree char *name = g_strdup_printf ("%d.%d", stage, job);

  for (guint i = 0; i < path->places->len; i++)
    {
      const CprofPathShare *place = &g_array_index (path->places, CprofPathShare, i);

      if (place->site != CPROF_NONE
          && g_str_equal (cprof_catalog_site (catalog, place->site)->name, name))
        return place->state_ns[CPROF_PATH_RUNNING];
    }
  return 0;
}

static void
experiment (Pipeline *pipeline, CprofTrace *trace)
{
  g_autoptr (CprofCriticalPath) path = find_path (trace, CPROF_NONE, 0, INT64_MAX);

  g_assert_cmpint (path->state_ns[CPROF_PATH_RUNNING], ==, simulate (pipeline));
  for (int stage = 0; stage < N_STAGES; stage++)
    for (int job = 0; job < N_JOBS; job++)
      {
        int64_t predicted_ns = time_on_path_ns (path, cprof_trace_catalog (trace), stage, job);

        /* A small cut gains all of itself. A large one may let another path take over. */
        g_assert_cmpint (gain_ns (*pipeline, stage, job, 1), ==, predicted_ns > 0);
        g_assert_cmpint (gain_ns (*pipeline, stage, job, pipeline->work_ns[stage][job]), <=,
                         predicted_ns);
      }
}

static void
test_wakes (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      Pipeline pipeline = make_pipeline (seed);
      g_autoptr (CprofTrace) trace = NULL;

      simulate (&pipeline);
      trace = trace_pipeline (&pipeline, TRUE);
      experiment (&pipeline, trace);
    }
}

static void
test_flows (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      Pipeline pipeline = make_pipeline (seed);
      g_autoptr (CprofTrace) trace = NULL;

      simulate (&pipeline);
      trace = cprof_load (write_flows (&pipeline), NULL, NULL);
      experiment (&pipeline, trace);
    }
}

static void
test_flows_survive_copies (void)
{
  Pipeline pipeline = make_pipeline (1);
  g_autoptr (CprofTrace) trace = NULL;

  simulate (&pipeline);
  cprof_test_shell (
      "c='%s'; \"$c\" merge -o a.cprof '%s' && \"$c\" export --format chrome -o b.json a.cprof",
      cprof_test_built ("cli/cprof"), write_flows (&pipeline));
  trace = cprof_load (cprof_test_scratch ("b.json"), NULL, NULL);
  experiment (&pipeline, trace);
}

static gboolean
has_fixed_field (const char *bytes, size_t size, unsigned field, uint64_t value)
{
  unsigned tag = field << 3 | 1;
  uint8_t wanted[10] = { (tag & 0x7f) | 0x80, tag >> 7 };

  value = GUINT64_TO_LE (value);
  memcpy (wanted + 2, &value, sizeof value);
  return memmem (bytes, size, wanted, sizeof wanted) != NULL;
}

/* A track event's fields 47 and 48 start and end a flow. */
static void
test_flows_reach_perfetto (void)
{
  const uint64_t n_flows = (uint64_t) (N_STAGES - 1) * (2 * N_JOBS - QUEUE_LENGTH);
  Pipeline pipeline = make_pipeline (1);
  g_autofree char *bytes = NULL;
  gsize size;

  simulate (&pipeline);
  cprof_test_shell ("'%s' export --format perfetto -o a.pftrace '%s'",
                    cprof_test_built ("cli/cprof"), write_flows (&pipeline));
  g_assert_true (g_file_get_contents (cprof_test_scratch ("a.pftrace"), &bytes, &size, NULL));
  for (uint64_t id = 1; id <= n_flows + 1; id++)
    {
      g_assert_cmpint (has_fixed_field (bytes, size, 47, id), ==, id <= n_flows);
      g_assert_cmpint (has_fixed_field (bytes, size, 48, id), ==, id <= n_flows);
    }
}

static void
test_never_guesses (void)
{
  Pipeline pipeline = make_pipeline (2);
  int64_t idle_ns = simulate (&pipeline);
  g_autoptr (CprofTrace) trace = trace_pipeline (&pipeline, FALSE);
  g_autoptr (CprofCriticalPath) path = find_path (trace, CPROF_NONE, 0, INT64_MAX);

  for (int job = 0; job < N_JOBS; job++)
    idle_ns -= pipeline.work_ns[N_STAGES - 1][job];
  g_assert_cmpuint (path->threads->len, ==, 1);
  g_assert_cmpint (path->state_ns[CPROF_PATH_BLOCKED], ==, idle_ns);
}

/* Whatever a range cuts, somebody was running for it all the time. */
static void
test_ranges (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  Pipeline pipeline = make_pipeline (3);
  double length_ns = (double) simulate (&pipeline);
  g_autoptr (CprofTrace) trace = trace_pipeline (&pipeline, TRUE);

  for (int i = 0; i < 100; i++)
    {
      int64_t to_ns = (int64_t) g_rand_double_range (random, 1, length_ns);
      int64_t from_ns = (int64_t) g_rand_double_range (random, 0, (double) to_ns);
      g_autoptr (CprofCriticalPath) path = find_path (trace, N_STAGES - 1, from_ns, to_ns);

      g_assert_cmpint (path->state_ns[CPROF_PATH_RUNNING], ==, to_ns - from_ns);
    }
}

static void
test_circle (void)
{
  const char *path = cprof_test_write (
      "circle.json",
      "[{\"ph\":\"X\",\"name\":\"a\",\"tid\":1,\"ts\":0,\"dur\":5,\"bind_id\":1,\"flow_out\":true},"
      "{\"ph\":\"X\",\"name\":\"b\",\"tid\":2,\"ts\":5,\"dur\":5,\"bind_id\":1,\"flow_in\":true},"
      "{\"ph\":\"t\",\"id\":2,\"tid\":1,\"ts\":5},{\"ph\":\"t\",\"id\":2,\"tid\":2,\"ts\":5}]",
      -1);
  g_autoptr (CprofTrace) trace = cprof_load (path, NULL, NULL);
  g_autoptr (CprofCriticalPath) found = find_path (trace, CPROF_NONE, 0, INT64_MAX);

  g_assert_cmpint (found->end_ns - found->start_ns, ==, 10000);
}

void
add_path_tests (void)
{
  g_test_add_func ("/locks/path/predicts-what-a-cut-gains", test_wakes);
  g_test_add_func ("/locks/path/follows-only-the-flows-that-were-awaited", test_flows);
  g_test_add_func ("/locks/path/flows-survive-a-copy-and-an-export", test_flows_survive_copies);
  g_test_add_func ("/locks/path/flows-reach-perfetto", test_flows_reach_perfetto);
  g_test_add_func ("/locks/path/never-guesses-a-waker", test_never_guesses);
  g_test_add_func ("/locks/path/of-a-range", test_ranges);
  g_test_add_func ("/locks/path/leaves-a-circle-of-wake-ups", test_circle);
}
