/* --save-slow and SIGUSR1. */
#include "analysis/cause.h"
#include "load/load.h"
#include "tests.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS 1000000

/* `cprof record` on a program whose frames the test dictates. */
typedef struct
{
  GPid pid;
  int input;
  FILE *status;
} Recording;

static Recording
start (const char *rule, const char *interval, const char *limit)
{
  g_autofree char *folder = g_path_get_dirname (TRACE);
  const char *argv[] = { CPROF, "record",          "--status-fd=1", "--save-slow",
                         rule,  "--save-interval", interval,        "--save-limit",
                         limit, PROGRAM,           "frames",        NULL };
  GError *error = NULL;
  Recording self;
  int output;

  g_spawn_async_with_pipes (folder, (char **) argv, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                            &self.pid, &self.input, &output, NULL, &error);
  g_assert_no_error (error);
  self.status = fdopen (output, "r");
  return self;
}

static void
send_frames (Recording *self, const char *lines)
{
  g_assert_cmpint (write (self->input, lines, strlen (lines)), ==, strlen (lines));
}

/* Returns the next status line about a copy, or NULL after the last. */
static JsonObject *
next_saved (Recording *self)
{
  char line[8192];

  while (fgets (line, sizeof line, self->status) != NULL)
    if (strstr (line, "\"type\":\"saved\"") != NULL)
      return cprof_test_parse_json (line);
  return NULL;
}

static void
await_copy (Recording *self, const char *name, const char *reason)
{
  g_autoptr (JsonObject) line = next_saved (self);

  g_assert_nonnull (line);
  g_assert_true (g_str_has_suffix (json_object_get_string_member (line, "output"), name));
  cprof_assert_contains (json_object_get_string_member (line, "reason"), reason);
}

/* Checks that no other copy comes. */
static void
finish (Recording *self, int expected_status)
{
  int status = 0;

  close (self->input);
  g_assert_null (next_saved (self));
  g_assert_cmpint (waitpid (self->pid, &status, 0), ==, self->pid);
  g_assert_true (WIFEXITED (status));
  g_assert_cmpint (WEXITSTATUS (status), ==, expected_status);
  fclose (self->status);
}

static gboolean
find_cause (const char *name, CprofBar *bar)
{
  GError *error = NULL;
  g_autoptr (CprofTrace) trace = cprof_load (cprof_test_scratch (name), NULL, &error);

  g_assert_no_error (error);
  g_assert_cmpint (cprof_catalog_info (cprof_trace_catalog (trace))->state, ==,
                   CPROF_STATE_COMPLETE);
  return cprof_find_cause (trace, bar);
}

static void
test_limit_and_signal (void)
{
  const char *earlier = cprof_test_write ("trace-1.cprof", "earlier", -1);
  Recording recording = start ("frame=200ms", "1ns", "2");
  CprofBar first, second;

  send_frames (&recording, "0\n0\n201\n0\n");
  await_copy (&recording, "/trace-2.cprof", "frame took");
  send_frames (&recording, "0\n210\n");
  await_copy (&recording, "/trace-3.cprof", "over its limit of 200");
  send_frames (&recording, "201\n");
  kill (recording.pid, SIGUSR1);
  await_copy (&recording, "/trace-4.cprof", "SIGUSR1");
  finish (&recording, 0);

  g_assert_cmpint (cprof_test_file_size (earlier), ==, strlen ("earlier"));
  g_assert_true (find_cause ("trace-2.cprof", &first));
  g_assert_true (find_cause ("trace-3.cprof", &second));
  g_assert_cmpint (first.end_ns - first.start_ns, >, 200 * MS);
  g_assert_cmpint (second.end_ns - second.start_ns, >, 200 * MS);
  g_assert_cmpint (second.start_ns, >=, first.end_ns);
  g_assert_false (find_cause ("trace-4.cprof", &first));
}

/* The program ends before the copy is due. */
static void
test_interval_and_end (void)
{
  const char *frames = cprof_test_write ("frames", "20\n20\n20\n", -1);
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("record", "--save-slow=frame=10ms", "--save-slow=farme=1s",
                        "--save-interval=1000s", "--stdin", frames, PROGRAM, "frames");
  g_autoptr (CprofTestRun) report = cprof_test_cprof ("report", "trace-1.cprof");

  cprof_assert_contains (run->err, "saved trace-1.cprof: frame took");
  cprof_assert_contains (run->err, "2 more slow sections came too soon");
  cprof_assert_contains (run->err, "no section called \"farme\"");
  g_assert_null (strstr (run->err, "trace-2"));
  cprof_assert_contains (report->out, "Saved because frame took");
}

static void
test_hang (void)
{
  Recording recording = start ("frame=1ms", "1ns", "5");
  CprofBar bar;

  send_frames (&recording, "1000000\n");
  await_copy (&recording, "/trace-1.cprof", "frame had not ended after");
  kill (recording.pid, SIGTERM);
  finish (&recording, 128 + SIGTERM);
  g_assert_true (find_cause ("trace-1.cprof", &bar));
  g_assert_cmpint (bar.ending, ==, CPROF_EDGE_END_UNFINISHED);
  g_assert_cmpint (bar.end_ns - bar.start_ns, >, 2000 * MS);
}

static void
test_refusals (void)
{
  static const char *const cases[][3] = {
    { "--save-slow=frame", "true", "such as frame=50ms, not \"frame\"" },
    { "--save-slow==5ms", "true", "--save-slow must be" },
    { "--save-slow=frame=0", "true", "--save-slow must be" },
    { "--save-slow=frame=soon", "true", "--save-slow must be" },
    { "--save-slow=frame=1s", "--calibrate", "--calibrate cannot be combined with --save-slow" },
    { "--save-slow=frame=1s", "--pid=2000000000", "--pid cannot be combined with --save-slow" },
    { "--save-limit=3", "true", "--save-limit needs --save-slow" },
    { "--save-interval=0", "true", "--save-interval must be" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofTestRun) run = cprof_test_cprof ("record", cases[i][0], cases[i][1]);

      cprof_assert_contains (run->err, cases[i][2]);
      g_assert_cmpint (run->status, ==, 2);
    }
}

void
cprof_test_add_save (void)
{
  g_test_add_func ("/flight/save/limit-and-signal", test_limit_and_signal);
  g_test_add_func ("/flight/save/interval-and-end", test_interval_and_end);
  g_test_add_func ("/flight/save/hang", test_hang);
  g_test_add_func ("/flight/save/refusals", test_refusals);
}
