/* Imports what this machine's perf and uftrace write. */
#include "import/imported.h"

static CprofImported *
import_script (const char *fields)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_run ("perf", "script", "-f", "-i", "perf.data", "-F", fields);

  g_assert_cmpint (run->status, ==, 0);
  return cprof_imported_from_bytes (run->out, -1);
}

/* Counts the samples from a listing too plain to misread: one period on each line. */
static void
count_samples (uint64_t *n_samples, double *weight)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_run ("perf", "script", "-f", "-i", "perf.data", "-F", "period");
  char *end;

  *n_samples = 0;
  *weight = 0;
  for (char *p = run->out; *weight += g_ascii_strtod (p, &end), end != p; p = end)
    ++*n_samples;
}

static void
test_perf (gconstpointer call_graph)
{
  static const char *const field_sets[] = {
    "+pid",
    "+srcline",
    "+misc",
    "comm,tid,ip,sym",
    "comm,pid,tid,period,event,ip,sym,dso",
    "tid,time,ip,sym",
    "ip,sym",
  };
  g_autoptr (CprofTestRun) record = NULL;
  g_autoptr (CprofImported) data = NULL;
  uint64_t n_samples;
  double weight;

  if (!cprof_test_needs ("perf"))
    return;
  record = cprof_test_run ("perf", "record", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u",
                           "-F", "997", call_graph, "-o", "perf.data",
                           cprof_test_built ("tests/import/workload"));
  if (record->status != 0)
    {
      g_test_skip ("perf may not record here");
      return;
    }
  count_samples (&n_samples, &weight);

  data = cprof_imported_from_file (cprof_test_scratch ("perf.data"));
  g_assert_cmpuint (cprof_imported_event (data, "cpu-clock")->n_samples, ==, n_samples);
  g_assert_cmpfloat (cprof_imported_event (data, "cpu-clock")->weight, ==, weight);
  cprof_assert_contains (cprof_imported_site (data, "spin")->file, "workload.c");

  for (size_t i = 0; i < G_N_ELEMENTS (field_sets); i++)
    {
      const char *fields = field_sets[i];
      g_autoptr (CprofImported) got = import_script (fields);
      g_autofree char *threads = cprof_imported_dup_threads (got);
      gboolean has_period = fields[0] == '+' || strstr (fields, "period") != NULL;
      const CprofEventStats *event =
          cprof_imported_event (got, has_period ? "cpu-clock" : "samples");

      g_assert_cmpstr (got->warnings, ==, "");
      g_assert_cmpuint (event->n_samples, ==, n_samples);
      g_assert_cmpfloat (event->weight, ==, has_period ? weight : (double) n_samples);
      g_assert_cmpfloat (cprof_imported_function (got, "spin")->self, >, event->weight / 2);
      if (fields[0] == '+' || strstr (fields, "comm") != NULL)
        {
          cprof_assert_contains (threads, " io worker 3\n");
          cprof_assert_contains (threads, " [net 0]\n");
        }
      if (g_str_equal (fields, "+srcline"))
        cprof_assert_contains (cprof_imported_site (got, "spin")->file, "workload.c");
    }
}

static void
test_uftrace (void)
{
  g_autoptr (CprofTestRun) record = NULL;
  g_autoptr (CprofTestRun) dump = NULL;
  g_autoptr (CprofImported) got = NULL;
  const CprofSectionStats *work;

  if (!cprof_test_needs ("uftrace"))
    return;
  record = cprof_test_run ("uftrace", "record", "--no-libcall", "--no-event",
                           cprof_test_built ("tests/import/workload-traced"));
  g_assert_cmpint (record->status, ==, 0);
  dump = cprof_test_run ("uftrace", "dump", "--chrome");
  got = cprof_imported_from_bytes (dump->out, -1);

  work = cprof_imported_section (got, "work");
  g_assert_cmpuint (cprof_imported_section (got, "spin")->n_calls, ==, 6);
  g_assert_cmpuint (work->n_calls, ==, 2);
  g_assert_cmpint (work->total_ns - work->self_ns, ==,
                   cprof_imported_section (got, "spin")->total_ns);
  g_assert_cmpuint (cprof_catalog_n_processes (got->catalog), ==, 1);
  g_assert_cmpuint (cprof_catalog_n_threads (got->catalog), ==, 3);
}

void
cprof_add_tool_tests (void)
{
  g_test_add_data_func ("/import/tools/perf-with-stacks", "-g", test_perf);
  g_test_add_data_func ("/import/tools/perf-without-stacks", "-q", test_perf);
  g_test_add_func ("/import/tools/uftrace", test_uftrace);
}
