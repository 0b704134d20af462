#include "tests.h"

CprofTestRun *
record (const char *options, const char *command)
{
  g_autofree char *program =
      g_strconcat ("PROGRAM=", cprof_test_built ("tests/locks/program"), NULL);
  g_autofree char *script = options != NULL
                                ? g_strdup_printf ("exec \"$0\" record %s -- %s", options, command)
                                : g_strdup (command);
  CprofTestRun *run = cprof_test_run (program, "sh", "-c", script, cprof_test_built ("cli/cprof"));

  if (run->status != 0)
    g_error ("`%s` ended with %d: %s", script, run->status, run->err);
  return run;
}

JsonObject *
report_path (const char *path)
{
  g_autoptr (CprofTestRun) run = cprof_test_cprof ("report", "--json", "--critical-path", path);
  g_autoptr (JsonObject) report = cprof_test_parse_json (run->out);

  return json_object_ref (json_object_get_object_member (report, "critical_path"));
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  add_hook_tests ();
  add_path_tests ();
  add_wait_tests ();
  add_recorded_path_tests ();
  return g_test_run ();
}
