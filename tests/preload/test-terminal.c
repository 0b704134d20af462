/* The terminal's signals belong to the command. */
#include "tests.h"

#include <pty.h>
#include <signal.h>
#include <sys/wait.h>

/* A way to run a command under cprof. */
typedef struct
{
  const char *name;
  const char *words;
} Runner;

static const Runner runners[] = {
  { "record", "record" },
  { "calibrate", "record --calibrate" },
  { "stat", "stat -e task-clock" },
};

typedef struct
{
  pid_t pid;
  int fd;
} Terminal;

static Terminal
start (const Runner *runner, const char *command)
{
  g_autofree char *script =
      g_strdup_printf ("cd \"$1\" && exec \"$0\" %s -- sh -c \"$2\"", runner->words);
  const char *cprof = cprof_test_built ("cli/cprof"), *folder = cprof_test_scratch (".");
  Terminal terminal;

  terminal.pid = forkpty (&terminal.fd, NULL, NULL, NULL);
  g_assert_cmpint (terminal.pid, >=, 0);
  if (terminal.pid == 0)
    {
      /* The tests may have been started in the background. */
      signal (SIGINT, SIG_DFL);
      signal (SIGQUIT, SIG_DFL);
      _exit (execlp ("sh", "sh", "-c", script, cprof, folder, command, NULL));
    }
  return terminal;
}

static void
expect (const Terminal *terminal, const char *text)
{
  g_autoptr (GString) seen = g_string_new (NULL);
  char byte;

  while (!g_str_has_suffix (seen->str, text) && read (terminal->fd, &byte, 1) == 1)
    g_string_append_c (seen, byte);
  cprof_assert_contains (seen->str, text);
}

static void
type (const Terminal *terminal, const char *keys)
{
  g_assert_cmpint (write (terminal->fd, keys, strlen (keys)), ==, strlen (keys));
}

static int
finish (const Terminal *terminal)
{
  char rest[256];
  int status = 0;

  while (read (terminal->fd, rest, sizeof rest) > 0)
    continue;
  g_assert_cmpint (waitpid (terminal->pid, &status, 0), ==, terminal->pid);
  close (terminal->fd);
  return status;
}

/* It outlasts the two seconds that a command has after a signal to cprof itself. */
static void
test_command_survives (gconstpointer runner)
{
  g_autofree char *command =
      g_strdup_printf ("trap 'echo got-int' INT; trap 'echo got-quit; done=1' QUIT; echo ready; "
                       "until [ $done ]; do sleep 0.02; done; sleep %s; exit 3",
                       runner == runners ? "2.2" : "0");
  Terminal terminal = start (runner, command);

  expect (&terminal, "ready");
  type (&terminal, "\003");
  expect (&terminal, "got-int");
  type (&terminal, "\034");
  expect (&terminal, "got-quit");
  g_assert_cmpint (finish (&terminal), ==, W_EXITCODE (3, 0));
}

static void
test_dies_with_the_command (gconstpointer runner)
{
  Terminal terminal = start (runner, "exec awk 'BEGIN { print \"ready\"; fflush(); while (1); }'");

  expect (&terminal, "ready");
  type (&terminal, "\003");
  g_assert_cmpint (finish (&terminal), ==, W_EXITCODE (0, SIGINT));
}

static void
test_ignored_stay_ignored (gconstpointer data)
{
  static const char ignore[] =
      "env --ignore-signal=INT,QUIT,TERM,HUP,PIPE,CHLD --block-signal=USR1";
  static const char show[] = "grep '^Sig[IB]' /proc/self/status";

  cprof_assert_contains (cprof_test_shell ("%s '%s' %s -- %s", ignore,
                                           cprof_test_built ("cli/cprof"),
                                           ((const Runner *) data)->words, show),
                         cprof_test_shell ("%s %s", ignore, show));
}

void
cprof_test_add_terminal (void)
{
  static const struct
  {
    const char *name;
    GTestDataFunc run;
  } tests[] = {
    { "command-survives-the-keys", test_command_survives },
    { "dies-of-sigint-with-the-command", test_dies_with_the_command },
    { "ignored-signals-stay-ignored", test_ignored_stay_ignored },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (runners); i++)
    for (size_t j = 0; j < G_N_ELEMENTS (tests); j++)
      {
        g_autofree char *path = g_strdup_printf ("/terminal/%s/%s", runners[i].name, tests[j].name);

        g_test_add_data_func (path, &runners[i], tests[j].run);
      }
}
