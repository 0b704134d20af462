/* What `cprof report` says of places, calls, processes, instances and stalls. */
#include "io/native/writer.h"
#include "store/store.h"
#include "support/support.h"

#define TRACE "run.cprof"
#define MS INT64_C (1000000)
#define START "_start;__libc_start_main;main:3;"
#define BUILD "std::regex::regex(char const*);std::compile(int);malloc"

#define report(...)                                                                                \
  cprof_test_shell ("COLUMNS=72 '%s' report %s " TRACE " | tr -s ' '",                             \
                    cprof_test_built ("cli/cprof"), __VA_ARGS__)

/* A frame that ends in ":LINE" is the program's, and any other is the C library's. */
static uint32_t
intern_stack (CprofCatalog *catalog, const char *names)
{
  g_auto (GStrv) frames = g_strsplit (names, ";", -1);
  uint32_t stack = CPROF_NONE;

  for (char **frame = frames; *frame != NULL; frame++)
    {
      CprofSite site = { *frame, .module = "/usr/lib/libc.so.6", .flags = CPROF_SITE_FRAME };
      char *colon = strrchr (*frame, ':');

      if (colon != NULL && g_ascii_isdigit (colon[1]))
        {
          site.module = "/home/app";
          site.file = "/home/app.cpp";
          site.line = (uint32_t) g_ascii_digit_value (colon[1]);
          *colon = '\0';
        }
      stack =
          cprof_catalog_intern_stack (catalog, stack, cprof_catalog_intern_site (catalog, &site));
    }
  return stack;
}

static void
add_samples (CprofSink *sink, uint32_t stack, int64_t first_ms, int64_t n)
{
  for (int64_t i = 0; i < n; i++)
    {
      CprofEvent sample = cprof_sample_event ((first_ms + i) * MS, MS, stack, 0, 0);

      cprof_sink_push (sink, &sample);
    }
}

static void
add_request (CprofSink *sink, uint32_t site, int64_t start_ms, int64_t end_ms, const char *note)
{
  cprof_sink_push_edges (sink, 0, &(CprofEdge){ start_ms * MS, site, CPROF_EDGE_BEGIN }, 1);
  cprof_sink_push_note (sink, 0, &(CprofNote){ note, CPROF_NO_COLOR });
  cprof_sink_push_edges (sink, 0, &(CprofEdge){ end_ms * MS, 0, CPROF_EDGE_END }, 1);
}

/* The thread runs for 10 ms, is blocked until 50 ms, and then runs for 90 ms times @scale. */
static void
write_trace_with_gap (gboolean has_waits, int64_t scale, int64_t unsampled_ns)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  g_autoptr (CprofTrace) trace = NULL;
  CprofSink *sink = cprof_store_input (store);
  uint32_t get = cprof_catalog_intern_site (catalog, &(CprofSite){ "get", "db" });
  CprofEvent wait = cprof_wait_event (10 * MS, 50 * MS, 0, FALSE);

  cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 7), 7);
  cprof_catalog_intern_event (catalog, "cpu-clock", CPROF_UNIT_NS);
  cprof_catalog_event (catalog, 0)->unsampled_ns = unsampled_ns;
  cprof_catalog_info (catalog)->has_waits = has_waits;
  if (has_waits)
    cprof_sink_push (sink, &wait);
  add_samples (sink, intern_stack (catalog, START "app::sum(int):7"), 1, 6);
  add_samples (sink, intern_stack (catalog, START "app::sum(long):8"), 7, 4);
  add_samples (sink, intern_stack (catalog, START "app::check(std::string):5;" BUILD), 51,
               90 * scale);
  add_request (sink, get, 0, 2, "a");
  add_request (sink, get, 3, 8, "a");
  add_request (sink, get, 60, 80, "b");
  trace = cprof_store_snapshot (store);
  g_assert_true (cprof_native_save (trace, NULL, cprof_test_scratch (TRACE), NULL, NULL));
}

static void
write_trace (gboolean has_waits, int64_t scale)
{
  write_trace_with_gap (has_waits, scale, CPROF_UNKNOWN);
}

static void
test_places_lead (void)
{
  const char *text;

  write_trace (TRUE, 1);
  text = report ("");
  cprof_assert_contains (text, "In\n 90.0% 90.0 ms app::check app.cpp:5 std::regex::regex\n");
  cprof_assert_contains (text, " app::sum(long) app.cpp:8");
  g_assert_null (strstr (text, "std::compile(int)"));
  cprof_assert_contains (report ("--full-names"), "std::regex::regex(char const*)");
  cprof_assert_contains (report ("--json"), "\"app::check(std::string)\"");
  cprof_assert_contains (report ("--by module"), " 90.0% 90.0 ms 100.0% 100 ms libc.so.6\n");
  cprof_assert_contains (cprof_test_shell ("'%s' export -f svg --source samples " TRACE,
                                           cprof_test_built ("cli/cprof")),
                         ">app::check</text>");
}

static void
test_outlines (void)
{
  write_trace (TRUE, 1);
  cprof_assert_contains (report ("--tree"), " 100.0% 100 ms main app.cpp:3\n"
                                            " 90.0% 90.0 ms ├ app::check app.cpp:5\n"
                                            " 90.0% 90.0 ms 90.0% │ std::regex::regex libc.so.6\n"
                                            " 10.0% 10.0 ms 10.0% └ app::sum app.cpp:7\n");
  g_assert_null (strstr (report ("--tree --min-percent 20"), "app::sum"));
  g_assert_null (strstr (report ("--tree --own '*'"), "_start"));
  cprof_assert_contains (report ("--tree --own '*'"), "│ malloc");
  cprof_assert_contains (report ("--callers malloc"), " 90.0% 90.0 ms malloc libc.so.6\n"
                                                      " 90.0% 90.0 ms std::regex::regex libc.so.6\n"
                                                      " 90.0% 90.0 ms app::check app.cpp:5\n"
                                                      " 90.0% 90.0 ms main app.cpp:3\n");
  cprof_assert_contains (report ("--callees regex"), " 90.0% 90.0 ms std::compile libc.so.6\n");
  cprof_assert_contains (report ("--callers chek 2>&1"), "the nearest: \"app::check\"");
}

static void
test_instances (void)
{
  write_trace (TRUE, 1);
  cprof_assert_contains (report ("--instances db/get -n 1"), " 20.0 ms 0.060000 s 7 b\n");
  cprof_assert_contains (report ("--instances get"), " 7.00 ms 2 3.50 ms 5.00 ms a\n");
  cprof_assert_contains (report ("--instances got 2>&1"), "the nearest: \"get\"");
}

/* "both" is a section and a plot. */
static void
test_takes_only_sections (void)
{
  static const char *const options[] = { "--in", "--instances" };

  cprof_test_write (TRACE,
                    "[{\"ph\":\"X\",\"name\":\"both\",\"ts\":1,\"dur\":5,\"pid\":1,\"tid\":1},"
                    "{\"ph\":\"C\",\"name\":\"both\",\"ts\":2,\"pid\":1,\"args\":{\"value\":1}},"
                    "{\"ph\":\"C\",\"name\":\"queue\",\"ts\":2,\"pid\":1,\"args\":{\"value\":1}},"
                    "{\"ph\":\"i\",\"name\":\"vsync\",\"ts\":3,\"pid\":1,\"tid\":1}]",
                    -1);
  for (size_t i = 0; i < G_N_ELEMENTS (options); i++)
    {
      g_autoptr (CprofTestRun) plot = cprof_test_cprof ("report", options[i], "queue", TRACE);
      g_autoptr (CprofTestRun) mark = cprof_test_cprof ("report", options[i], "vsync", TRACE);
      g_autoptr (CprofTestRun) both = cprof_test_cprof ("report", options[i], "both", TRACE);

      cprof_assert_contains (plot->err, "no section \"queue\"; the nearest: \"both\"\n");
      cprof_assert_contains (mark->err, "no section \"vsync\"; the nearest: \"both\"\n");
      g_assert_cmpint (plot->status, !=, 0);
      g_assert_cmpint (both->status, ==, 0);
    }
}

static void
test_annotate_counts_unsampled (void)
{
  const char *cprof = cprof_test_built ("cli/cprof");

  write_trace_with_gap (TRUE, 1, 100 * MS);
  cprof_assert_contains (report (""), " 45.0% 90.0 ms app::check");
  cprof_assert_contains (cprof_test_shell ("'%s' annotate check " TRACE, cprof),
                         "90.0 ms of 200 ms (45.0%)");
  cprof_assert_contains (cprof_test_shell ("'%s' annotate --to 1s check " TRACE, cprof),
                         "90.0 ms of 100 ms (90.0%)");
}

static void
test_stalls (void)
{
  write_trace (TRUE, 1);
  cprof_assert_contains (report ("--stalls 20ms"), "or more: 1\n");
  cprof_assert_contains (report ("--stalls 20ms"), " 90.0 ms 0.050000 s app::check app::check");
  write_trace (FALSE, 1);
  cprof_assert_contains (report ("--stalls 5ms"), "or more: 2\n");
  cprof_assert_contains (report ("--stalls 5ms"), " 90.0 ms 0.050500 s app::check app::check");
}

/* More samples than a spool keeps in memory, with a folder for the rest and without. */
static void
test_focus_on_many (void)
{
  write_trace (TRUE, 1000);
  for (int has_folder = 0; has_folder <= 1; has_folder++)
    cprof_assert_contains (cprof_test_shell ("TMPDIR=%s '%s' report --focus check " TRACE,
                                             has_folder ? "." : "absent",
                                             cprof_test_built ("cli/cprof")),
                           "90,000 samples that weigh 90.0 s");
}

static void
test_thin_program (void)
{
  cprof_test_write (TRACE,
                    "tool 7 1.000000: 1000 cpu-clock:\n"
                    "\t10 solve+0x1 (/usr/lib/libsolver.so.2)\n"
                    "\t20 main+0x1 (/usr/bin/tool)\n\n",
                    -1);
  cprof_assert_contains (report (""), "`--own libsolver.so.2`");
  g_assert_null (strstr (report ("--own libsolver.so.2"), "--own"));
}

static void
test_folded_weights (void)
{
  cprof_test_write (TRACE, "main;a 700\nmain;b 300\n", -1);
  cprof_assert_contains (report (""), "a weight of 1,000 in 2 stacks");
}

/* The child lives until the trace has its command line. */
static void
test_processes (gconstpointer method)
{
  g_autoptr (JsonObject) json = NULL;
  g_autoptr (CprofTestRun) run = NULL;
  JsonObject *parent, *child;

  cprof_test_write ("wait.sh", "until grep -qa 'two w[o]rds' " TRACE "; do sleep 0.1; done\n", -1);
  cprof_test_write ("run.sh", "bash wait.sh 'two words'; true\n", -1);
  run = cprof_test_cprof ("record", method, "-o", TRACE, "sh", "run.sh");
  g_assert_cmpint (run->status, ==, 0);
  json = cprof_test_report (cprof_test_scratch (TRACE));
  parent = cprof_test_find (json, "processes", "name", "sh");
  child = cprof_test_find (json, "processes", "name", "bash");
  g_assert_cmpint (json_object_get_int_member (child, "parent_pid"), ==,
                   json_object_get_int_member (parent, "pid"));
  g_assert_cmpint (json_object_get_int_member (child, "peak_resident_bytes"), >, 0);
  g_assert_cmpint (json_object_get_int_member (child, "end_ns"), >,
                   json_object_get_int_member (child, "start_ns"));
  cprof_assert_contains (cprof_test_shell ("'%s' merge -o copy.cprof " TRACE
                                           " && '%s' report -n 0 --by process copy.cprof",
                                           cprof_test_built ("cli/cprof"),
                                           cprof_test_built ("cli/cprof")),
                         "bash wait.sh 'two words'");

  cprof_test_shell ("'%s' record %s --no-command-lines -o " TRACE " sh -c 'sleep 0.1' hunter2"
                    " && ! grep -qa hunter2 " TRACE,
                    cprof_test_built ("cli/cprof"), (const char *) method);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/report/leads-with-places", test_places_lead);
  g_test_add_func ("/report/outlines-calls", test_outlines);
  g_test_add_func ("/report/lists-instances", test_instances);
  g_test_add_func ("/report/takes-only-sections", test_takes_only_sections);
  g_test_add_func ("/report/annotate-counts-unsampled", test_annotate_counts_unsampled);
  g_test_add_func ("/report/finds-stalls", test_stalls);
  g_test_add_func ("/report/focuses-on-many-samples", test_focus_on_many);
  g_test_add_func ("/report/points-into-a-library", test_thin_program);
  g_test_add_func ("/report/weighs-folded-stacks", test_folded_weights);
  g_test_add_data_func ("/report/describes-processes/default", "--frequency=1000", test_processes);
  g_test_add_data_func ("/report/describes-processes/timers", "--timers", test_processes);
  return g_test_run ();
}
