/* The back ends, against Tracy's real client and ITT's real static library.
 *
 * CPROF_TEST_BACKENDS_BUILD may name another build folder, one that has them, for the programs. */
#include "support/support.h"

static const char *
built (const char *name)
{
  const char *other = g_getenv ("CPROF_TEST_BACKENDS_BUILD");
  g_autofree char *path =
      g_build_filename (other != NULL ? other : ".", "tests/backends", name, NULL);

  return cprof_test_built (path);
}

static gboolean
is_built (const char *name)
{
  return g_file_test (built (name), G_FILE_TEST_EXISTS);
}

static const char *
setting (const char *variable, const char *name)
{
  g_autofree char *text = g_strconcat (variable, "=", built (name), NULL);

  return g_intern_string (text);
}

static void
assert_recorded (const char *section)
{
  g_autoptr (JsonObject) report = cprof_test_report (cprof_test_scratch ("t.cprof"));

  g_assert_nonnull (cprof_test_find (report, "sections", "name", section));
}

static void
test_unknown (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_run ("CPROF_BACKEND=optick, FILE", "CPROF_OUTPUT=t.cprof", built ("program"));

  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpstr (run->err, ==,
                   "cprof: CPROF_BACKEND: there is no back end \"optick\"; choose file, tracy or "
                   "itt\n");
  assert_recorded ("outer");
}

static void
test_not_built (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (is_built ("has-tracy"))
    {
      g_test_skip ("this build has the Tracy back end");
      return;
    }
  run = cprof_test_run ("CPROF_BACKEND=tracy", "CPROF_OUTPUT=t.cprof", built ("program"));
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (run->err, "\"tracy\" was not built; configure cprof with -Dtracy=enabled");
  assert_recorded ("outer");
}

static gboolean
needs_itt (void)
{
  if (!is_built ("libitt-collector.so"))
    g_test_skip ("this build has no ITT back end");
  return !g_test_failed ();
}

static void
test_itt (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!needs_itt ())
    return;
  run = cprof_test_run ("CPROF_BACKEND=itt", "CPROF_SUBSYSTEMS=-off",
                        setting ("INTEL_LIBITTNOTIFY64", "libitt-collector.so"), built ("program"));
  g_assert_cmpstr (run->err, ==, "");
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpstr (run->out, ==,
                   "thread main thread\n"
                   "task cprof outer\n"
                   "task gc mark\n"
                   "color ff8800\n"
                   "task end gc\n"
                   "annotation Qz7!jX\n"
                   "task end cprof\n"
                   "counter queue 1.5\n"
                   "counter memory 4096\n"
                   "marker loaded\n"
                   "marker vsync\n"
                   "frame\n"
                   "frame end\n"
                   "frame\n"
                   "overlapped 0 request\n"
                   "overlapped 1 request\n"
                   "overlapped 0 end\n"
                   "task cprof pushed\n"
                   "overlapped 2 begun\n"
                   "task end cprof\n"
                   "overlapped 2 end\n");
}

static void
test_itt_alone (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!needs_itt ())
    return;
  run = cprof_test_run ("CPROF_BACKEND=itt", "INTEL_LIBITTNOTIFY64=/absent.so", built ("program"));
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (run->err, "no ITT collector is loaded");
}

/* Tracy's client listens and broadcasts, so it runs with no network but a loopback of its own. */
static gboolean
needs_tracy (void)
{
  g_autoptr (CprofTestRun) trial = NULL;

  if (!is_built ("libtracy-spy.so"))
    {
      g_test_skip ("this build has no Tracy back end, or one that cannot be tested");
      return FALSE;
    }
  trial = cprof_test_run ("unshare", "-rn", "true");
  if (trial->status != 0)
    g_test_skip ("network namespaces are not allowed here");
  return trial->status == 0;
}

#define RUN_UNDER_TRACY(...)                                                                       \
  cprof_test_run ("timeout", "20", "unshare", "-rn", built ("tracy-viewer"), "9123", "env",        \
                  "TRACY_PORT=9123", "TRACY_ONLY_LOCALHOST=1", "TRACY_NO_SYS_TRACE=1",             \
                  "TRACY_NO_INVARIANT_CHECK=1", "TRACY_NO_EXIT=1", __VA_ARGS__)

/* Returns NULL if the test is skipped. */
static CprofTestRun *
run_tracy (const char *first_setting, const char *second_setting, const char *third_setting)
{
  if (!needs_tracy ())
    return NULL;
  return RUN_UNDER_TRACY ("CPROF_SUBSYSTEMS=-off", setting ("LD_PRELOAD", "libtracy-spy.so"),
                          setting ("INTEL_LIBITTNOTIFY64", "libitt-collector.so"), first_setting,
                          second_setting, third_setting, built ("program"));
}

static void
test_tracy (void)
{
  g_autoptr (CprofTestRun) run =
      run_tracy ("CPROF_BACKEND=tracy", "CPROF_WAIT=1", "CPROF_TRACY_CALLSTACK=0");

  if (run == NULL)
    return;
  g_assert_cmpstr (run->err, ==,
                   "cprof: waiting for Tracy: run `tracy-profiler -a 127.0.0.1 -p 9123`\n");
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpstr (run->out, ==,
                   "connecting\n"
                   "thread main thread\n"
                   "zone 0 outer (outer) program.c:100\n"
                   "zone 1 mark (gc) program.c:101\n"
                   "zone 1 color ff8800\n"
                   "zone 1 end\n"
                   "zone 0 text Qz7!jX\n"
                   "zone 0 end\n"
                   "plot queue 1.5\n"
                   "plot memory 4096\n"
                   "message loaded: 4096 bytes (memory)\n"
                   "message vsync\n"
                   "frame, after queue\n"
                   "frame, after queue\n"
                   "message begin request #1\n"
                   "message begin request #2\n"
                   "message end request #1\n"
                   "zone 0 pushed (pushed) :0\n"
                   "message begin begun\n"
                   "zone 0 end\n"
                   "message end begun\n");
}

static void
test_callstacks (void)
{
  g_autoptr (CprofTestRun) run =
      run_tracy ("CPROF_BACKEND=tracy", "CPROF_WAIT=1", "CPROF_TRACY_CALLSTACK=12");

  if (run != NULL)
    cprof_assert_contains (run->out, "12 frames for zone 1 mark");
}

static void
test_scopes (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!needs_tracy ())
    return;
  run = RUN_UNDER_TRACY ("CPROF_BACKEND=tracy", "CPROF_WAIT=1", "CPROF_TRACY_CALLSTACK=2",
                         setting ("LD_PRELOAD", "libtracy-spy.so"), built ("program"), "scopes");
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (run->out, "zone 0 use_scopes (use_scopes) program.c:200\n");
  cprof_assert_contains (run->out, "zone 1 queue (queue) program.c:201\nmessage begin request #");
  cprof_assert_contains (run->out, "zone 2 void Parser::run() (");
  cprof_assert_contains (run->out, "zone 2 end\nmessage end request #");
  cprof_assert_contains (cprof_test_shell ("cat capture.txt"), "deepest stack: 2\n");
  g_assert_cmpstr (cprof_test_shell ("sed -n 's/^top //p' capture.txt | addr2line -fip -e '%s'"
                                     " | grep -c 'use_scopes '",
                                     built ("program")),
                   ==, "3\n");
}

static void
test_open_at_exit (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  const char *capture;

  if (!needs_tracy ())
    return;
  run = RUN_UNDER_TRACY ("CPROF_BACKEND=tracy", "CPROF_WAIT=1", "CPROF_TRACY_CALLSTACK=1",
                         built ("program"), "open");
  g_assert_cmpint (run->status, ==, 0);
  capture = cprof_test_shell ("cat capture.txt");
  cprof_assert_contains (capture, "Main thread: 0 open of 1\n");
  cprof_assert_contains (capture, "blocks: 0 open of 1\n");
  cprof_assert_contains (capture, "works: 0 open of ");
  cprof_assert_contains (capture, "returns: 0 open of 1\n");
  cprof_assert_contains (capture, "deepest stack: 1\n");
}

/* Returns NULL if the test is skipped. */
static CprofTestRun *
run_scenario (const char *name)
{
  CprofTestRun *run;

  if (!needs_tracy ())
    return NULL;
  run = RUN_UNDER_TRACY ("CPROF_BACKEND=tracy", "CPROF_WAIT=1", built ("program"), name);
  g_assert_cmpint (run->status, ==, 0);
  return run;
}

static void
test_destructors (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("destructors");

  if (run == NULL)
    return;
  cprof_assert_contains (cprof_test_shell ("cat capture.txt"), "both: 0 open of 1\n");
  cprof_assert_contains (cprof_test_shell ("cat capture.txt"), "late: 0 open of 1\n");
}

static void
test_main_first (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("main-first");

  if (run == NULL)
    return;
  cprof_assert_contains (run->out, "the last thread ends\n");
  cprof_assert_contains (cprof_test_shell ("cat capture.txt"), "Main thread: 0 open of 1\n");
  cprof_assert_contains (cprof_test_shell ("cat capture.txt"), "last: 0 open of 1\n");
}

static void
test_stray_end (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("stray");

  if (run == NULL)
    return;
  cprof_assert_contains (run->out, "thread ");
  cprof_assert_contains (run->err, strstr (run->out, "thread "));
  g_assert_true (strstr (run->err, "was not open") == g_strrstr (run->err, "was not open"));
}

static void
test_many_names (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("names");

  if (run == NULL)
    return;
  cprof_assert_contains (run->err, "Tracy tells only 30000 sections apart");
  cprof_assert_contains (cprof_test_shell ("cat capture.txt"), "Main thread: 0 open of 33001\n");
  cprof_assert_contains (cprof_test_shell ("cat capture.txt"),
                         "locations: 30001\nnamed zones: 3001\nlongest text: 65000\n");
}

static void
test_taken_port (void)
{
  g_autoptr (CprofTestRun) fixed = NULL;
  g_autoptr (CprofTestRun) next = NULL;

  if (!needs_tracy ())
    return;
  fixed = RUN_UNDER_TRACY ("CPROF_BACKEND=tracy", "CPROF_WAIT=1", built ("program"), "spawn",
                           built ("program"), "child");
  g_assert_cmpint (fixed->status, ==, 0);
  cprof_assert_contains (fixed->err, "not waiting for Tracy, since its port is taken");

  next =
      RUN_UNDER_TRACY ("CPROF_BACKEND=tracy", "CPROF_WAIT=1", built ("program"), "spawn",
                       built ("tracy-viewer"), "8086", "env", "-u", "TRACY_PORT", built ("program"),
                       "spawn", built ("tracy-viewer"), "8087", built ("program"), "child");
  g_assert_cmpint (next->status, ==, 0);
  cprof_assert_contains (
      next->err, "-p 8086`\ncprof: waiting for Tracy: run `tracy-profiler -a 127.0.0.1 -p 8087`\n");
}

static void
test_wait_with_file (void)
{
  const char *script = "\"$0\" child 2>messages & "
                       "until grep -qs 'waiting for a reader' messages; do sleep 0.02; done; "
                       "\"$1\" stream t.cprof >/dev/null && wait $!";
  g_autoptr (CprofTestRun) run = NULL;

  if (!needs_tracy ())
    return;
  run = RUN_UNDER_TRACY ("CPROF_BACKEND=file,tracy", "CPROF_WAIT=1", "CPROF_OUTPUT=t.cprof", "sh",
                         "-c", script, built ("program"), cprof_test_built ("cli/cprof"));
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (cprof_test_shell ("cat messages"), "waiting for Tracy");
  assert_recorded ("joined");
}

static void
test_tracy_0_14 (void)
{
  static const char *const clients[] = { "libtracy-0.14.so", "libtracy-0.14-on-demand.so" };
  static const char *const depths[] = { "CPROF_TRACY_CALLSTACK=0", "CPROF_TRACY_CALLSTACK=1" };

  if (!is_built (clients[0]))
    {
      g_test_skip ("this build is not for Tracy 0.14");
      return;
    }
  for (size_t i = 0; i < G_N_ELEMENTS (clients); i++)
    for (size_t j = 0; j < G_N_ELEMENTS (depths); j++)
      {
        g_autoptr (CprofTestRun) run =
            cprof_test_run ("CPROF_BACKEND=tracy", "CPROF_SUBSYSTEMS=-off", depths[j],
                            setting ("LD_PRELOAD", clients[i]), built ("program"));

        g_assert_cmpstr (run->err, ==, "");
        g_assert_cmpint (run->status, ==, 0);
        cprof_assert_contains (run->out, "1 begins outer\n2 begins mark\n2 color ff8800\n2 ends\n"
                                         "1 text Qz7!jX\n1 ends\n");
        cprof_assert_contains (run->out, "log 2 0 0 vsync\n");
      }
}

static void
test_together (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!needs_itt ())
    return;
  run = run_tracy ("CPROF_BACKEND=itt,tracy,file", "CPROF_WAIT=0", "CPROF_OUTPUT=t.cprof");
  if (run == NULL)
    return;
  g_assert_cmpint (run->status, ==, 0);
  cprof_assert_contains (run->out, "zone 0 text Qz7!jX\nannotation Qz7!jX\n");
  assert_recorded ("outer");
  assert_recorded ("joined");
}

int
main (int argc, char **argv)
{
  /* A collector with no __itt_api_init() gets only the groups of calls that this names. */
  g_setenv ("INTEL_ITTNOTIFY_GROUPS", "all", TRUE);
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/backends/unknown-one-gets-a-message", test_unknown);
  g_test_add_func ("/backends/unbuilt-one-leaves-the-file", test_not_built);
  g_test_add_func ("/backends/itt/gets-every-event", test_itt);
  g_test_add_func ("/backends/itt/says-when-nobody-collects", test_itt_alone);
  g_test_add_func ("/backends/tracy/waits-and-gets-every-event", test_tracy);
  g_test_add_func ("/backends/tracy/takes-call-stacks", test_callstacks);
  g_test_add_func ("/backends/tracy/gets-every-scope-with-the-programs-frames", test_scopes);
  g_test_add_func ("/backends/tracy/ends-what-is-open-at-exit", test_open_at_exit);
  g_test_add_func ("/backends/tracy/leaves-a-freed-queue-alone", test_destructors);
  g_test_add_func ("/backends/tracy/program-ends-with-its-last-thread", test_main_first);
  g_test_add_func ("/backends/tracy/warns-once-of-an-end-on-another-thread", test_stray_end);
  g_test_add_func ("/backends/tracy/keeps-names-within-the-limits", test_many_names);
  g_test_add_func ("/backends/tracy/prints-the-port-that-is-free", test_taken_port);
  g_test_add_func ("/backends/tracy/waits-for-a-reader-of-the-file-too", test_wait_with_file);
  g_test_add_func ("/backends/tracy/calls-0.14-with-either-context", test_tracy_0_14);
  g_test_add_func ("/backends/all-work-together", test_together);
  return g_test_run ();
}
