/* How a recording ends, and attaching to a process. */
#include "tests.h"

#include <signal.h>

static pid_t
read_pid (Background *command)
{
  g_autofree char *line = cprof_test_read_line (command);
  pid_t pid = strtol (line, NULL, 10);

  g_assert_cmpint (pid, >, 1);
  return pid;
}

static void
assert_trace (CprofState state)
{
  g_autoptr (Profile) profile = cprof_test_load (TRACE);

  g_assert_cmpint (cprof_catalog_info (profile->catalog)->state, ==, state);
  cprof_assert_cpu_ms (profile, ";_start;*;run_forever;sixty;*", 60);
}

static void
test_signals_end_it_cleanly (void)
{
  static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

  for (size_t i = 0; i < G_N_ELEMENTS (signals); i++)
    {
      Background record = cprof_test_start (CPROF, "record", WORKLOAD, "forever");

      read_pid (&record);
      /* Ctrl-C goes to the whole group. */
      kill (signals[i] == SIGINT ? -record.pid : record.pid, signals[i]);
      g_assert_cmpint (cprof_test_finish (&record), ==, 128 + signals[i]);
      assert_trace (CPROF_STATE_COMPLETE);
    }
}

static void
test_stubborn_command (void)
{
  Background record = cprof_test_start (CPROF, "record", WORKLOAD, "forever", "stubborn");
  g_autofree char *rest = NULL;

  read_pid (&record);
  kill (record.pid, SIGINT);
  /* The pipe ends only once both are gone. */
  g_assert_cmpint (g_io_channel_read_line (record.output, &rest, NULL, NULL, NULL), ==,
                   G_IO_STATUS_EOF);
  g_assert_cmpint (cprof_test_finish (&record), ==, 128 + SIGINT);
  assert_trace (CPROF_STATE_COMPLETE);
}

static gboolean
has_text (const char *path, const char *text)
{
  g_autofree char *content = NULL;
  gsize size = 0;

  return g_file_get_contents (path, &content, &size, NULL)
         && memmem (content, size, text, strlen (text)) != NULL;
}

static void
test_kill_leaves_names (void)
{
  const char *program = cprof_test_copy_workload ();
  Background record = cprof_test_start (CPROF, "record", program, "forever");
  g_autoptr (Profile) profile = NULL;

  read_pid (&record);
  while (!has_text (TRACE, "sixty"))
    g_usleep (10000);
  unlink (program);
  cprof_test_await_samples ("*;run_forever;sixty;*");
  kill (-record.pid, SIGKILL);
  cprof_test_finish (&record);

  profile = cprof_test_load (TRACE);
  g_assert_cmpint (cprof_catalog_info (profile->catalog)->state, ==, CPROF_STATE_CUT);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;run_forever;sixty;*"), >, 0);
}

static void
test_attach_follows_to_the_end (void)
{
  g_autoptr (Profile) profile = NULL;
  g_autofree char *pid = NULL;
  Background server, record;

  if (!cprof_test_needs_ordinary_perf ())
    return;
  server = cprof_test_start (ORDINARY, WORKLOAD, "server");
  pid = cprof_test_read_line (&server);
  record = cprof_test_start (ORDINARY, CPROF, "record", "-p", pid);
  cprof_test_await_samples (NULL);
  g_assert_cmpint (cprof_test_finish (&server), ==, 0);
  g_assert_cmpint (cprof_test_finish (&record), ==, 0);

  profile = cprof_test_load (TRACE);
  cprof_assert_cpu_ms (profile, "*;in_old_thread;*", 60);
  cprof_assert_cpu_ms (profile, "*;in_thread;*", 60);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, ";[truncated];*;spin;*"), ==, 0);
  g_assert_cmpuint (cprof_catalog_n_threads (profile->catalog), ==, 3);
}

static void
test_attach_leaves_it_running (void)
{
  g_autoptr (Profile) profile = NULL;
  g_autofree char *pid = NULL;
  Background server, record;

  if (!cprof_test_needs_perf ())
    return;
  server = cprof_test_start (WORKLOAD, "server");
  pid = cprof_test_read_line (&server);
  record = cprof_test_start (CPROF, "record", "-p", pid);
  cprof_test_await_samples (NULL);
  kill (record.pid, SIGINT);
  g_assert_cmpint (cprof_test_finish (&record), ==, 0);

  /* Its threads were waiting all along. */
  profile = cprof_test_profile (CPROF, "record", "-p", pid, "--duration", "50ms");
  g_assert_cmpuint (profile->waits->len, >=, 2);
  g_assert_cmpint (cprof_test_finish (&server), ==, 0);
}

void
cprof_test_add_signals (void)
{
  g_test_add_func ("/sampling/end/signals-end-it-cleanly", test_signals_end_it_cleanly);
  g_test_add_func ("/sampling/end/does-not-wait-for-a-stubborn-command", test_stubborn_command);
  g_test_add_func ("/sampling/end/a-kill-leaves-named-samples", test_kill_leaves_names);
  g_test_add_func ("/sampling/attach/follows-to-the-end", test_attach_follows_to_the_end);
  g_test_add_func ("/sampling/attach/leaves-it-running", test_attach_leaves_it_running);
}
