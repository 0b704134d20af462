/* Runs this same program, with tests that fail in each way, through the wrapper of tests/run. */
#include "support.h"

#include <signal.h>
#include <unistd.h>

static void
passes (void)
{
  g_test_message ("passing");
}

static void
asserts (void)
{
  g_assert_not_reached ();
}

static void
crashes (void)
{
  raise (SIGKILL);
}

static void
hangs (void)
{
  pause ();
}

static void
fail_at_exit (void)
{
  _exit (3);
}

static void
add_faulty_tests (const char *fault)
{
  g_test_add_func ("/first", passes);
  if (g_str_equal (fault, "abort"))
    {
      g_test_add_func ("/asserts", asserts);
      g_test_add_func ("/crashes", crashes);
      g_test_add_func ("/fails", g_test_fail);
    }
  else if (g_str_equal (fault, "hang"))
    g_test_add_func ("/hangs", hangs);
  else if (g_str_equal (fault, "exit"))
    atexit (fail_at_exit);
  g_test_add_func ("/last", passes);
}

typedef struct
{
  const char *path;
  const char *fault;
  int status;
  const char *results;
} Case;

static void
test_results (gconstpointer data)
{
  const Case *test = data;
  g_autofree char *fault = g_strconcat ("CPROF_TEST_FAULT=", test->fault, NULL);
  g_autoptr (CprofTestRun) run = cprof_test_run (
      fault,
      g_str_equal (test->fault, "hang") ? "CPROF_TEST_PATIENCE=3" : "CPROF_TEST_PATIENCE=100",
      "python3", cprof_test_source ("tests/support/keep-going.py"),
      cprof_test_built ("tests/support/test-keep-going"));
  g_autoptr (GRegex) remarks = g_regex_new ("^#.*\n| \\(.*", G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *results = g_regex_replace_literal (remarks, run->out, -1, 0, "", 0, NULL);

  g_assert_cmpstr (results, ==, test->results);
  g_assert_cmpint (run->status, ==, test->status);
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "/keep-going/passes-results-on", "none", 0, "ok 1 /first\nok 2 /last\n1..2\n" },
    { "/keep-going/after-a-failure", "abort", 1,
      "ok 1 /first\nnot ok 2 /asserts\nnot ok 3 /crashes\nnot ok 4 /fails\nok 5 /last\n1..5\n" },
    { "/keep-going/after-a-hang", "hang", 1, "ok 1 /first\nnot ok 2 /hangs\nok 3 /last\n1..3\n" },
    { "/keep-going/reports-a-failure-at-exit", "exit", 1,
      "ok 1 /first\nok 2 /last\nnot ok 3 test-keep-going\n1..3\n" },
  };
  const char *fault = g_getenv ("CPROF_TEST_FAULT");

  cprof_test_init (&argc, &argv);
  if (fault != NULL)
    add_faulty_tests (fault);
  else
    for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
      g_test_add_data_func (cases[i].path, &cases[i], test_results);
  return g_test_run ();
}
