/* `cprof report`, `merge` and `stream` as a user runs them, and the input options that they share.
 */
#include "support/support.h"

#include <pty.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define CPROF cprof_test_built ("cli/cprof")
/* tests/native/format-1.txt lists what is in it. */
#define TRACE cprof_test_source ("tests/native/format-1.cprof")

/* Runs a shell script in which `cprof` is the built one and $trace is TRACE. */
static CprofTestRun *
shell (const char *script)
{
  g_autofree char *whole = g_strconcat ("PATH=${0%/*}:$PATH trace=$1; ", script, NULL);

  return cprof_test_run ("bash", "-c", whole, CPROF, TRACE);
}

/* Fails the test unless @row has all the members of the JSON object @expected. */
static void
assert_members (JsonObject *row, const char *expected)
{
  g_autofree char *text = g_strdelimit (g_strdup (expected), "'", '"');
  g_autoptr (JsonObject) wanted = cprof_test_parse_json (text);
  g_autoptr (GList) keys = json_object_get_members (wanted);

  g_assert_nonnull (row);
  for (GList *key = keys; key != NULL; key = key->next)
    {
      g_autofree char *want = json_to_string (json_object_get_member (wanted, key->data), FALSE);
      g_autofree char *have = json_object_has_member (row, key->data)
                                  ? json_to_string (json_object_get_member (row, key->data), FALSE)
                                  : g_strdup ("absent");

      if (!g_str_equal (have, want))
        g_error ("%s is %s, not %s", (char *) key->data, have, want);
    }
}

static JsonObject *
report_of (const char *script)
{
  g_autoptr (CprofTestRun) run = shell (script);

  g_assert_cmpstr (run->err, ==, "");
  return cprof_test_parse_json (run->out);
}

static void
test_json (void)
{
  g_autoptr (JsonObject) report = report_of ("cprof report --json \"$trace\"");
  JsonObject *clock = cprof_test_find (report, "samples", "event", "cpu-clock");

  assert_members (report, "{'version':1,'format':'cprof','title':'game --level 1','complete':true,"
                          "'live':false,'start_ns':5,'duration_ns':5005005195,'dropped':7,"
                          "'calibration':null}");
  assert_members (cprof_test_find (report, "threads", "name", "main"),
                  "{'pid':100,'tid':100,'process':'game','wait_ns':750,'blocked_ns':700,"
                  "'preempted_ns':50}");
  assert_members (cprof_test_find (report, "threads", "name", "größe \uFFFD"), "{'tid':101}");
  assert_members (cprof_test_find (report, "sections", "name", "frame"),
                  "{'subsystem':null,'file':'/src/game.c','line':10,'calls':1,'unfinished':0,"
                  "'total_ns':5005005190,'self_ns':185,'p50_ns':5005005190,'slowest_start_ns':10,"
                  "'wait_ns':750,'self_wait_ns':0,'preempted_ns':50,'blocked_ns':700}");
  assert_members (cprof_test_find (report, "sections", "name", "mark"),
                  "{'subsystem':'gc','calls':2,'total_ns':6,'avg_ns':3,'min_ns':1,'max_ns':5}");
  assert_members (cprof_test_find (report, "sections", "name", "fallback"),
                  "{'file':null,'line':null,'calls':1,'cut':1,'unfinished':2,'total_ns':10,"
                  "'avg_ns':null,'p99_ns':null}");
  assert_members (cprof_test_find (report, "memory", "kind", "resident"),
                  "{'label':'label','bytes':1099511627776,'time_ns':12,'pid':100,'tid':100}");
  assert_members (cprof_test_find (report, "plots", "unit", "bytes"), "{'count':1,'last':8192}");
  assert_members (cprof_test_find (report, "marks", "name", "label"), "{'count':1,'pid':100}");
  assert_members (cprof_test_find (report, "frames", "name", "frame"), "{'count':0,'max_ns':null}");
  assert_members (clock, "{'unit':'nanoseconds','count':3,'weight':2900,'lost':2,'truncated':1,"
                         "'unnamed':2,'unsampled_ns':500}");
  assert_members (cprof_test_find (clock, "functions", "name", "step"),
                  "{'module':'/nonexistent/game','line':4,'self':1000,'total':1900}");
  assert_members (cprof_test_find (report, "samples", "event", "samples"),
                  "{'weight':0.5,'lost':null,'unsampled_ns':null}");
}

static void
test_text (void)
{
  g_autoptr (CprofTestRun) run = shell ("cprof report \"$trace\"");
  g_autoptr (CprofTestRun) cut = shell ("cprof report -n 1 --sort calls \"$trace\"");

  g_assert_cmpint (run->status, ==, 0);
  g_assert_true (g_str_has_prefix (
      run->out, "game --level 1\n5.01 s wall, 3.40 µs CPU, 700 ns blocked, 50 ns preempted\n"
                "2 processes, 3 threads, 7 events dropped\n"));
  cprof_assert_contains (run->out, "Hottest places (cpu-clock)\n  3 samples that weigh 2.90 µs, "
                                   "1 with a cut stack, 2 lost");
  cprof_assert_contains (run->out, "  29.4%  1.00 µs    55.9%  1.90 µs  step (inlined)  game.c:4 ");
  cprof_assert_contains (run->out, "  14.7%   500 ns    14.7%   500 ns  [no samples]\n");
  cprof_assert_contains (run->out, "Source\n   700 ns  100.0%      1  step  game.c:4\n");
  cprof_assert_contains (run->out, "1.00 TiB");
  cprof_assert_contains (run->out, "gc/mark");
  cprof_assert_contains (run->err, "format-1.cprof: A stored warning.\n");
  cprof_assert_contains (cut->out, "Snapshot\n  12 ns  1.00 TiB");
  g_assert_null (strstr (run->out, " \n"));
  g_assert_true (g_regex_match_simple ("Section\n.* 2 .*\n  … and 6 more", cut->out, 0, 0));
}

static void
test_threads_go_by_id (void)
{
  g_autoptr (CprofTestRun) text = NULL;
  g_autoptr (CprofTestRun) json = NULL;

  cprof_test_write ("late.json",
                    "[{\"ph\":\"X\",\"ts\":0,\"dur\":1,\"name\":\"a\",\"pid\":20,\"tid\":21},"
                    "{\"ph\":\"X\",\"ts\":1,\"dur\":1,\"name\":\"a\",\"pid\":9,\"tid\":100},"
                    "{\"ph\":\"X\",\"ts\":2,\"dur\":1,\"name\":\"a\",\"pid\":9,\"tid\":30}]",
                    -1);
  text = shell ("cprof report late.json | awk 'rows { print $1 } /^Threads/ { rows = 1 }'");
  json = shell ("cprof report --json late.json | grep -oP '\"tid\": \\K\\d+'");
  g_assert_cmpstr (text->out, ==, "Id\n30\n100\n21\n");
  g_assert_cmpstr (json->out, ==, "30\n100\n21\n");
}

static void
test_gaps_are_of_the_whole (void)
{
  g_autoptr (CprofTestRun) whole = shell ("cprof report \"$trace\"");
  g_autoptr (CprofTestRun) part = shell ("cprof report --thread main \"$trace\"");
  g_autoptr (CprofTestRun) copy =
      shell ("cprof merge --to 1s -o part \"$trace\"; cprof merge -o - part part | cprof report -");

  cprof_assert_contains (whole->out, "cut stack, 2 lost, 500 ns of CPU time unsampled\n");
  cprof_assert_contains (part->out, "; in the whole trace, 2 lost, 500 ns of CPU time unsampled\n");
  cprof_assert_contains (copy->out, "; in the whole trace, 4 lost");
  cprof_assert_contains (part->out, " CPU or more");
  g_assert_null (strstr (whole->out, " CPU or more"));
  g_assert_null (strstr (part->out, "[no samples]"));
  g_assert_null (strstr (copy->out, "[no samples]"));
}

static void
test_help_takes_a_command (void)
{
  g_autoptr (CprofTestRun) run = shell ("diff <(cprof help merge) <(cprof merge --help)");

  g_assert_cmpstr (run->out, ==, "");
  g_assert_cmpint (run->status, ==, 0);
}

/* Makes a checkout that has nothing to install and nothing to build. */
static void
make_checkout (void)
{
  cprof_test_shell ("mkdir -p packages build/cli; cp '%s' .; ln -sf '%s' build/cli;"
                    "ln -sf /bin/true packages/install; : > build/build.ninja",
                    cprof_test_source ("run"), CPROF);
}

/* The command signals the script, whose id the shell that becomes it passes on. */
static void
test_run_forwards_signals (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  make_checkout ();
  run = cprof_test_run ("DISPLAY=", "WAYLAND_DISPLAY=", "sh", "-c",
                        "exec ./run -- sh -c 'kill $0; exec sleep 60' $$");
  g_assert_cmpint (run->status, ==, 128 + SIGTERM);
  cprof_assert_contains (run->err, "the trace is in trace.pftrace");
}

static void
test_run_without_display (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (CprofTestRun) absent = NULL;
  g_auto (GStrv) parts = NULL;

  make_checkout ();
  run = cprof_test_run ("DISPLAY=", "WAYLAND_DISPLAY=", "./run", TRACE);
  parts = g_strsplit (run->err, "A stored warning.", -1);
  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpuint (g_strv_length (parts), ==, 2);
  cprof_assert_contains (parts[1], "the trace is in format-1.pftrace");
  cprof_assert_contains (run->out, "Hottest functions");
  cprof_test_shell ("test -s format-1.pftrace");

  absent = cprof_test_run ("DISPLAY=", "WAYLAND_DISPLAY=", "./run", "absent");
  g_assert_cmpint (absent->status, ==, 1);
  g_assert_cmpstr (absent->err, ==, "cprof: absent: No such file or directory\n");
}

static void
test_odd_names (void)
{
  g_autoptr (CprofTestRun) text = NULL;
  g_autoptr (JsonObject) report = NULL;

  cprof_test_write ("odd.json",
                    "[{\"ph\":\"X\",\"ts\":0,\"dur\":1,"
                    "\"name\":\"\\u001b[2J\\\"\\\\\\n\\u009b\\ud83d\\ude00\"}]",
                    -1);
  text = shell ("cprof report odd.json");
  cprof_assert_contains (text->out, "\\x1b[2J\"\\\\n");
  g_assert_null (strchr (text->out, '\033'));
  g_assert_null (strstr (text->out, "\xc2\x9b"));
  report = report_of ("cprof report --json odd.json");
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "\033[2J\"\\\n\xc2\x9b😀"));
}

static void
test_ways_in (void)
{
  static const char *const scripts[] = {
    "cprof report --json - < \"$trace\"",
    "cat \"$trace\" | cprof report --json -",
    "cprof report --json <(cat \"$trace\")",
    "mkfifo fifo; cat \"$trace\" > fifo & cprof report --json fifo",
    "gzip -c \"$trace\" > packed; cprof report --json packed",
    "gzip -c \"$trace\" | cprof report --json -",
    "(echo; cat \"$trace\") > later; (read -r; cprof report --json -) < later",
    "cp -- \"$trace\" $'-\\xff'; cprof report --json -- $'-\\xff'",
    "cprof stream \"$trace\" 2> /dev/null | cprof report --json -",
    "cprof merge -o - - < \"$trace\" 2> /dev/null | cprof report --json -",
    "cp \"$trace\" own; cprof merge -o own own 2> /dev/null; cprof report --json own",
  };
  g_autoptr (CprofTestRun) plain = shell ("cprof report --json \"$trace\"");

  for (size_t i = 0; i < G_N_ELEMENTS (scripts); i++)
    {
      g_autoptr (CprofTestRun) run = shell (scripts[i]);

      g_test_message ("%s", scripts[i]);
      g_assert_cmpstr (run->err, ==, "");
      g_assert_cmpstr (run->out, ==, plain->out);
    }
}

static void
test_selection (void)
{
  static const char *const threads[] = { "101", "'gr*'", "'größe ?'", "nobody --thread 101" };
  g_autoptr (JsonObject) range = report_of ("cprof report --json --from 1us --to=4e-6 \"$trace\"");

  assert_members (range, "{'start_ns':1000,'duration_ns':3000}");
  assert_members (cprof_test_find (range, "sections", "name", "short"),
                  "{'calls':1,'cut':1,'total_ns':3000,'wait_ns':700}");
  for (size_t i = 0; i < G_N_ELEMENTS (threads); i++)
    {
      g_autofree char *script =
          g_strconcat ("cprof report --json \"$trace\" --thread ", threads[i], NULL);
      g_autoptr (JsonObject) report = report_of (script);
      JsonArray *kept = json_object_get_array_member (report, "threads");

      g_assert_cmpuint (json_array_get_length (kept), ==, 1);
      assert_members (json_array_get_object_element (kept, 0), "{'tid':101}");
    }
}

static void
test_refusals (void)
{
  static const struct
  {
    const char *script;
    int status;
    const char *message;
  } cases[] = {
    { "cprof report absent", 1, "absent: No such file" },
    { ": > blank; cprof report blank", 1, "blank: the file is empty" },
    { "cprof report - < /dev/null", 1, "standard input: the file is empty" },
    { "cprof report .", 1, "folder" },
    { "cprof report /dev/zero", 1, "device" },
    { "cprof report \"$0\"", 1, "cli/cprof: " },
    { "(head -c 8 \"$trace\"; printf '\\2\\0\\0\\0') | cprof report -", 1, "in format 2" },
    { "cat \"$trace\" | TMPDIR=absent cprof report -", 1, "cannot keep a copy in absent" },
    { "cprof report \"$trace\" --thread x", 1,
      "no thread matches --thread. Its threads are 100 \"main\"" },
    { "cprof report \"$trace\" --thread main --from 1min", 1, "no events from 60.0 s on" },
    { "cprof report \"$trace\" > /dev/full", 1, "cannot write" },
    { "cprof report", 2, "name a trace" },
    { "cprof report a b", 2, "name one trace" },
    { "cprof report --from soon a", 2, "--from: \"soon\"" },
    { "cprof report --to -1 a", 2, "--to: \"-1\"" },
    { "cprof report --from 2s --to 1s a", 2, "must be later" },
    { "cprof report --thread '' a", 2, "--thread needs" },
    { "cprof report --limit -1 a", 2, "--limit" },
    { "cprof report --sort name a", 2, "--sort" },
    { "cprof report --json -n 1 a", 2, "--json" },
    { "cprof merge \"$trace\"", 2, "-o" },
    { "cprof merge -o out", 2, "name the traces" },
    { "cprof merge -o out - -", 2, "only once" },
    { "cprof merge -o absent/out \"$trace\"", 1, "cannot write absent/out" },
    { "cprof merge -o /dev/full \"$trace\"", 1, "cannot write /dev/full" },
    { "cprof merge -o out --thread x \"$trace\" \"$trace\"", 1, "keep nothing" },
    { "cprof stream", 2, "name one trace" },
    { "cprof stream absent", 1, "absent: No such file" },
    { "cprof stream \"$trace\" > /dev/full", 1, "cannot write" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofTestRun) run = shell (cases[i].script);

      g_test_message ("%s", cases[i].script);
      cprof_assert_contains (run->err, cases[i].message);
      g_assert_cmpint (run->status, ==, cases[i].status);
      g_assert_cmpstr (run->out, ==, "");
    }
}

static void
test_failed_merge (void)
{
  g_autoptr (CprofTestRun) run =
      shell ("echo old > out; echo '{}' > bad; cprof merge -o out \"$trace\" bad; cat out; ls -A");

  cprof_assert_contains (run->err, "bad");
  g_assert_cmpstr (run->out, ==, "old\nbad\nout\n");
}

static void
test_many_inputs (void)
{
  g_autoptr (JsonObject) report =
      report_of ("ulimit -n 32; for i in {1..100}; do cp \"$trace\" $i.in; done;"
                 "cprof merge -o out *.in 2> /dev/null; cprof report --json out");

  g_assert_cmpuint (json_array_get_length (json_object_get_array_member (report, "threads")), ==,
                    300);
  assert_members (cprof_test_find (report, "sections", "name", "frame"), "{'calls':100}");
  assert_members (cprof_test_find (report, "samples", "event", "cpu-clock"),
                  "{'weight':290000,'lost':200}");
}

/* A pipe that never ends keeps it reading for as long as the test needs. */
static void
test_terminal (void)
{
  const char *fifo = cprof_test_scratch ("slow"), *target = cprof_test_write ("out", "old", -1);
  const char *program = CPROF;
  g_autoptr (GString) shown = g_string_new (NULL);
  g_autofree char *left = NULL;
  int terminal, status;
  char bytes[256];
  ssize_t n;
  pid_t pid;

  g_assert_no_errno (mkfifo (fifo, 0600));
  pid = forkpty (&terminal, NULL, NULL, NULL);
  if (pid < 0)
    {
      g_test_skip ("there are no pseudo-terminals");
      return;
    }
  if (pid == 0)
    {
      signal (SIGINT, SIG_DFL);
      execle (program, program, "merge", "-o", target, fifo, NULL,
              (char *[]){ "TERM=xterm", NULL });
      _exit (127);
    }

  while (strstr (shown->str, "Merging into") == NULL)
    {
      g_assert_cmpint (n = read (terminal, bytes, sizeof bytes), >, 0);
      g_string_append_len (shown, bytes, n);
    }
  g_assert_cmpint (write (terminal, "\003", 1), ==, 1);
  g_assert_cmpint (waitpid (pid, &status, 0), ==, pid);
  g_assert_true (WIFSIGNALED (status) && WTERMSIG (status) == SIGINT);
  close (terminal);
  g_assert_true (g_file_get_contents (target, &left, NULL, NULL));
  g_assert_cmpstr (left, ==, "old");
}

/* A user may export the variables that are meant for the program. */
static void
test_does_not_record_itself (void)
{
  g_autoptr (CprofTestRun) run =
      shell ("cp \"$trace\" t.cprof && CPROF_OUTPUT=t.cprof CPROF_BACKEND=file,absent "
             "cprof report t.cprof && cmp \"$trace\" t.cprof");

  g_assert_cmpint (run->status, ==, 0);
  g_assert_null (strstr (run->err, "CPROF_BACKEND"));
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/cli/report/json-has-every-number", test_json);
  g_test_add_func ("/cli/report/text-is-tables", test_text);
  g_test_add_func ("/cli/report/threads-go-by-id", test_threads_go_by_id);
  g_test_add_func ("/cli/report/a-part-says-that-gaps-are-of-the-whole",
                   test_gaps_are_of_the_whole);
  g_test_add_func ("/cli/help/takes-a-command", test_help_takes_a_command);
  g_test_add_func ("/cli/run/without-a-display-warns-once", test_run_without_display);
  g_test_add_func ("/cli/run/forwards-signals", test_run_forwards_signals);
  g_test_add_func ("/cli/report/odd-names-stay-text", test_odd_names);
  g_test_add_func ("/cli/input/pipes-and-gzip-read-alike", test_ways_in);
  g_test_add_func ("/cli/input/selects-times-and-threads", test_selection);
  g_test_add_func ("/cli/input/refusals-say-why", test_refusals);
  g_test_add_func ("/cli/input/a-terminal-shows-progress-and-can-stop-it", test_terminal);
  g_test_add_func ("/cli/merge/a-failure-leaves-the-target", test_failed_merge);
  g_test_add_func ("/cli/merge/takes-more-files-than-descriptors", test_many_inputs);
  g_test_add_func ("/cli/environment/does-not-record-itself", test_does_not_record_itself);
  return g_test_run ();
}
