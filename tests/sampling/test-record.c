/* `cprof record`: its options, its exit statuses, and what it says that samples leave out. */
#include "perf/event.h"
#include "tests.h"

#include <sys/stat.h>

static void
test_statuses (void)
{
  static const struct
  {
    const char *words[6];
    int status;
    const char *message;
  } cases[] = {
    { { "sh", "-c", "exit 3" }, 3, "wrote trace.cprof" },
    { { "sh", "-c", "kill -KILL $$" }, 137, "wrote trace.cprof" },
    { { "no-such-program" }, 127, "no-such-program: it is not on the PATH" },
    { { "./absent" }, 127, "No such file" },
    { { "/" }, 126, "Is a directory" },
    { { "-o", "absent/x", "true" }, 125, "cannot write absent/x" },
    { { "-o", "/dev/null", "true" }, 125, "regular file" },
    { { "--stdin", "absent", "true" }, 125, "cannot read absent" },
    { { "--stdin", ".", "true" }, 125, "cannot read .: Is a directory" },
    { { "-p", "2000000000" }, 125, "no process 2000000000" },
    { { NULL }, 2, "name a command" },
    { { "-p", "2000000000", "true" }, 2, "not both" },
    { { "-F", "0", "true" }, 2, "--frequency must be" },
    { { "-F", "nan", "true" }, 2, "--frequency must be" },
    { { "-e", "nonsense", "true" }, 2, "no event \"nonsense\"" },
    { { "--stack-size", "1M", "true" }, 2, "--stack-size" },
    { { "--keep-latest", "lots", "true" }, 2, "--keep-latest" },
    { { "--status-fd", "987", "true" }, 2, "--status-fd" },
    { { "--max-rounds", "2", "true" }, 2, "--max-rounds needs --calibrate" },
    { { "--calibrate", "-F", "99", "true" }, 2, "(-F)" },
    { { "--calibrate", "-p", "2000000000" }, 2, "(-p)" },
    { { "--calibrate", "-e", "page-faults", "true" }, 2, "clock" },
    { { "--calibrate", "--initial-delay=-1ms", "true" }, 2, "--initial-delay" },
    { { "--calibrate", "--min-delay=0", "true" }, 2, "--min-delay" },
    { { "--calibrate", "--min-delay=1s", "true" }, 2, "--min-delay must not be longer" },
    { { "--calibrate", "--buffer-slots=1.5", "true" }, 2, "--buffer-slots" },
    { { "--calibrate", "--max-rounds=0", "true" }, 2, "--max-rounds" },
    { { "--calibrate", "--max-rounds=65", "true" }, 2, "--max-rounds" },
    { { "--calibrate", "--max-inflation=1", "true" }, 2, "--max-inflation" },
    { { "--calibrate", "--max-step=inf", "true" }, 2, "--max-step" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const char *const *w = cases[i].words;
      g_autoptr (CprofTestRun) run = cprof_test_cprof ("record", w[0], w[1], w[2], w[3], w[4]);

      cprof_assert_contains (run->err, cases[i].message);
      g_assert_cmpint (run->status, ==, cases[i].status);
      g_assert_cmpstr (run->out, ==, "");
    }
}

static void
test_keeps_earlier_traces (void)
{
  g_autoptr (Profile) first = cprof_test_profile (CPROF, "record", "sh", "-c", "true", "it's");
  g_autoptr (CprofTestRun) absent = cprof_test_cprof ("record", "./absent");
  g_autoptr (CprofTestRun) nested = cprof_test_cprof ("record", CPROF, "record", "true");
  g_autoptr (Profile) old = cprof_test_load (cprof_test_scratch ("trace.cprof.old"));

  g_assert_cmpstr (cprof_catalog_find_property (old->catalog, "record.argv"), ==,
                   "sh -c true 'it'\\''s'");
  g_assert_cmpint (cprof_catalog_info (old->catalog)->state, ==, CPROF_STATE_COMPLETE);
  g_assert_cmpint (cprof_catalog_info (old->catalog)->origin_monotonic_ns, ==,
                   cprof_catalog_info (first->catalog)->origin_monotonic_ns);
  g_assert_cmpint (absent->status, ==, 127);
  g_assert_cmpint (nested->status, ==, 125);
  cprof_assert_contains (nested->err, "still writing");
}

/* The first slip would move the file to NAME.old, and the second would destroy it. */
static void
test_spares_its_inputs (void)
{
  const char *program = cprof_test_copy_workload ();
  const char *input = cprof_test_write ("input", "words", -1);
  g_autoptr (CprofTestRun) command = cprof_test_cprof ("record", "-o", "program", program);
  g_autoptr (CprofTestRun) fed =
      cprof_test_cprof ("record", "--calibrate", "-o", "input", "--stdin", input, "cat");

  g_assert_cmpint (command->status, ==, 125);
  cprof_assert_contains (command->err, "cannot write program: it is the command or its input");
  g_assert_cmpint (fed->status, ==, 125);
  g_assert_cmpstr (cprof_test_shell ("cmp program '%s'; ls -A; cat input", WORKLOAD), ==,
                   "input\nprogram\nwords");
}

static void
test_status_lines (void)
{
  g_autoptr (CprofTestRun) run = cprof_test_run (
      "sh", "-c", "\"$0\" record --status-fd 7 -o 'a\"b' sh -c 'ls /proc/$$/fd >&2; exit 4' 7>&1",
      CPROF);
  g_autofree char *path = realpath (cprof_test_scratch ("a\"b"), NULL);
  g_autoptr (JsonObject) end = cprof_test_parse_json (strrchr (run->out, '{'));

  g_assert_cmpstr (json_object_get_string_member (end, "type"), ==, "end");
  g_assert_cmpstr (json_object_get_string_member (end, "output"), ==, path);
  g_assert_cmpint (json_object_get_int_member (end, "status"), ==, 4);
  g_assert_true (json_object_get_null_member (end, "error"));
  cprof_assert_contains (run->err, "\n2\n");
  g_assert_null (strstr (run->err, "\n7\n"));
}

static void
test_events_are_weighed_apart (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_ordinary_perf ())
    return;
  profile = cprof_test_profile (ORDINARY, CPROF, "record", "-e", "faults,cpu-clock", WORKLOAD,
                                "touch", "20000");
  g_assert_cmpstr (cprof_test_event (profile, "page-faults")->unit, ==, CPROF_UNIT_COUNT);
  g_assert_cmpfloat_with_epsilon (cprof_test_weigh (profile, "page-faults", "*;touch_pages;"),
                                  20000, 2000);
  cprof_assert_cpu_ms (profile, "*;run_touch;spin;*", 100);
}

static void
test_missing_hardware_is_explained (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (cprof_event_probe ("cycles") == 0)
    return g_test_skip ("this machine has hardware counters");
  run = cprof_test_cprof ("record", "-e", "cycles", "true");
  g_assert_cmpint (run->status, ==, 125);
  cprof_assert_contains (run->err, "cannot sample cycles: ");
  g_assert_false (g_file_test (TRACE, G_FILE_TEST_EXISTS));
}

static void
test_kernel_time_is_unsampled (void)
{
  g_autoptr (Profile) profile = NULL;
  double unsampled_ms;

  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile (CPROF, "record", "-e", "cpu-clock:u", WORKLOAD, "syscalls");
  g_assert_cmpint (cprof_catalog_find_property (profile->catalog, "record.kernel") != NULL, ==,
                   cprof_event_probe ("cpu-clock:uk") == 0);
  unsampled_ms = cprof_test_event (profile, "cpu-clock:u")->unsampled_ns / MS;
  g_assert_cmpfloat_with_epsilon (unsampled_ms, 100, 70);
  g_assert_cmpfloat (cprof_test_weigh (profile, "cpu-clock:u", "*") / MS, <, unsampled_ms);
}

static void
test_short_threads_take_no_samples_away (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile (CPROF, "record", "-e", "cpu-clock:u", WORKLOAD, "churn");
  g_assert_cmpfloat (cprof_test_weigh (profile, "cpu-clock:u", "*;run_churn;*") / MS, >, 40);
  g_assert_cmpfloat (cprof_catalog_thread (profile->catalog, 0)->cpu_ns / MS, >, 90);
  g_assert_cmpfloat (cprof_test_weigh (profile, "cpu-clock:u", "*")
                         + cprof_test_event (profile, "cpu-clock:u")->unsampled_ns,
                     >, 90 * MS);
  g_assert_cmpuint (cprof_catalog_n_threads (profile->catalog), ==, 401);
}

static void
test_kernel_frames (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_kernel ())
    return;
  profile = cprof_test_profile (CPROF, "record", WORKLOAD, "syscalls");
  cprof_assert_cpu_ms (profile, ";_start;*;run_syscalls;*read;*[k];", 100);
}

/* The trace of `self sections`, whose second section sleeps for 100 ms. */
static void
assert_nap_is_a_wait (const Profile *profile)
{
  const CprofEdge *edges = (const CprofEdge *) profile->edges->data;
  double waiting_ns[2] = { 0 };

  g_assert_true (cprof_catalog_info (profile->catalog)->has_waits);
  for (guint i = 0; i < profile->waits->len; i++)
    for (int j = 0; j < 2; j++)
      {
        const CprofEvent *wait = &g_array_index (profile->waits, CprofEvent, i);
        int64_t overlap_ns = MIN (cprof_event_end_ns (wait), edges[2 * j + 1].time_ns)
                             - MAX (wait->time_ns, edges[2 * j].time_ns);

        waiting_ns[j] += MAX (overlap_ns, 0);
      }
  g_assert_cmpfloat_with_epsilon ((edges[1].time_ns - edges[0].time_ns - waiting_ns[0]) / MS, 100,
                                  70);
  g_assert_cmpfloat (waiting_ns[1] / MS, >, 50);
}

static void
test_waits (void)
{
  g_autoptr (Profile) profile = NULL;
  g_autoptr (Profile) without = NULL;

  if (!cprof_test_needs_ordinary_perf ())
    return;
  profile = cprof_test_profile (ORDINARY, CPROF, "record", SELF, "sections");
  assert_nap_is_a_wait (profile);

  without = cprof_test_profile (CPROF, "record", "--no-waits", "sleep", "0.01");
  g_assert_false (cprof_catalog_info (without->catalog)->has_waits);
  g_assert_cmpuint (without->waits->len, ==, 0);
}

static void
test_wait_stacks (void)
{
  g_autoptr (Profile) profile = NULL;

  if (!cprof_test_needs_kernel ())
    return;
  profile = cprof_test_profile (CPROF, "record", SELF, "sections");
  assert_nap_is_a_wait (profile);
  g_assert_cmpfloat (cprof_test_weigh (profile, "off-cpu", ";_start;*;nap;*") / MS, >, 50);
}

static void
test_waits_name_the_programs_line (void)
{
  static const char source[] =
      "#include <mutex>\n#include <thread>\n#include <unistd.h>\n"
      "std::mutex mutex;\n"
      "int main () {\n"
      "  std::unique_lock<std::mutex> held (mutex);\n"
      "  std::thread other ([] { std::lock_guard<std::mutex> l (mutex); });\n"
      "  std::this_thread::sleep_for (std::chrono::milliseconds (200));\n"
      "  held.unlock (); other.join ();\n"
      "}\n";
  const char *report;

  if (!cprof_test_needs_kernel () || !cprof_test_needs ("c++"))
    return;
  cprof_test_write ("locks.cc", source, -1);
  report = cprof_test_shell ("c++ -O2 -g -pthread locks.cc; '%s' record ./a.out;"
                             "'%s' report -n 0 trace.cprof | sed -n '/^Where threads wait/,/^$/p'",
                             CPROF, CPROF);
  g_test_message ("%s", report);
  g_assert_true (g_regex_match_simple ("nanosleep .* main +locks.cc:8\\b", report, 0, 0));
  g_assert_null (strstr (report, "gthr"));
}

static void
test_lost_samples_are_counted (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (Profile) profile = NULL;
  const CprofSampledEvent *event;

  if (!cprof_test_needs_ordinary_perf ())
    return;
  if (cprof_perf_limits ().paranoid < 0 || cprof_perf_limits ().mlock_kb > 2048)
    return g_test_skip ("locked memory is hardly limited here");
  run =
      cprof_test_run (WORKLOAD, "ordinary", "64", CPROF, "record", "-F", "4000", WORKLOAD, "flood");
  if (strstr (run->err, "leaves no room") != NULL)
    return g_test_skip ("other programs hold all of this user's ring memory");
  cprof_assert_contains (run->err, "lowered the ring");

  profile = cprof_test_load (TRACE);
  event = cprof_test_event (profile, "cpu-clock");
  g_assert_cmpint (event->n_lost, >, 200);
  g_assert_cmpfloat_with_epsilon (event->n_lost * 0.25 + cprof_test_cpu_ms (profile, "*"), 150, 75);
  g_assert_cmpfloat (event->unsampled_ns / MS, >=, event->n_lost * 0.2);
}

/* The command cannot start, so the kernel takes no sample at that rate. */
static void
test_rate_is_lowered (void)
{
  const char *script = cprof_test_write ("script", "#!/no/such/interpreter\n", -1);
  g_autoptr (CprofTestRun) run = NULL;

  if (!cprof_test_needs_perf ())
    return;
  chmod (script, 0755);
  run = cprof_test_cprof ("record", "-F", "5000000", script);
  cprof_assert_contains (run->err, "lowered the rate to ");
  g_assert_cmpint (run->status, ==, 127);
}

static void
test_setuid_is_explained (void)
{
  const char *program = cprof_test_copy_workload ();
  g_autoptr (CprofTestRun) run = NULL;

  if (chown (program, getuid () + 65534, -1) != 0 || chmod (program, 04755) != 0)
    return g_test_skip ("only root can make another user's program");
  if (!cprof_test_needs_perf ())
    return;
  run = cprof_test_cprof ("record", program, "spin", "1");
  cprof_assert_contains (run->err, "is setuid");
}

static void
test_size_limits (void)
{
  static const char script[] = "for i in $(seq 300); do (exit); done";
  g_autoptr (CprofTestRun) full =
      cprof_test_cprof ("record", "--max-size", "16K", "bash", "-c", script);
  g_autoptr (Profile) latest = NULL;
  struct stat status;

  g_assert_cmpint (full->status, ==, 0);
  cprof_assert_contains (full->err, "size limit");
  g_assert_cmpint (stat (TRACE, &status), ==, 0);
  g_assert_cmpint (status.st_size, <=, 16384);

  latest = cprof_test_profile (CPROF, "record", "--keep-latest", "1M", WORKLOAD, "spin", "60");
  cprof_assert_cpu_ms (latest, "*;run_spin;*", 60);
}

/* The subshell lives until the gate is opened, which is after the recording. */
static void
test_survivor_is_named (void)
{
  static const char script[] =
      "mkfifo gate ready; \"$0\" record sh -c '(echo > ready; read x < gate) & echo $!; "
      "read x < ready' > pid 2> err; echo > gate; grep \"process $(cat pid) outlives\" err";
  g_autoptr (CprofTestRun) daemon = cprof_test_run ("sh", "-c", script, CPROF);
  g_autoptr (CprofTestRun) plain = cprof_test_cprof ("record", "sh", "-c", "true | true");

  g_assert_cmpint (daemon->status, ==, 0);
  g_assert_null (strstr (plain->err, "outlives"));
}

void
cprof_test_add_record (void)
{
  g_test_add_func ("/sampling/record/gives-the-right-status-and-reason", test_statuses);
  g_test_add_func ("/sampling/record/keeps-earlier-traces", test_keeps_earlier_traces);
  g_test_add_func ("/sampling/record/spares-the-command-and-its-input", test_spares_its_inputs);
  g_test_add_func ("/sampling/record/writes-status-lines", test_status_lines);
  g_test_add_func ("/sampling/record/weighs-events-apart", test_events_are_weighed_apart);
  g_test_add_func ("/sampling/record/explains-missing-hardware",
                   test_missing_hardware_is_explained);
  g_test_add_func ("/sampling/record/shows-unsampled-time", test_kernel_time_is_unsampled);
  g_test_add_func ("/sampling/record/short-threads-take-no-samples-away",
                   test_short_threads_take_no_samples_away);
  g_test_add_func ("/sampling/record/has-kernel-frames", test_kernel_frames);
  g_test_add_func ("/sampling/record/splits-running-from-waiting", test_waits);
  g_test_add_func ("/sampling/record/gives-waits-stacks", test_wait_stacks);
  g_test_add_func ("/sampling/record/waits-name-the-programs-line",
                   test_waits_name_the_programs_line);
  g_test_add_func ("/sampling/record/counts-lost-samples", test_lost_samples_are_counted);
  g_test_add_func ("/sampling/record/lowers-the-rate", test_rate_is_lowered);
  g_test_add_func ("/sampling/record/explains-setuid", test_setuid_is_explained);
  g_test_add_func ("/sampling/record/names-a-child-that-lives-on", test_survivor_is_named);
  g_test_add_func ("/sampling/record/keeps-to-size-limits", test_size_limits);
}
