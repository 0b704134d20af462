/* The tests of the exports that need no browser. */
#include "fixtures.h"

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_add_output_tests ();
  cprof_add_perfetto_tests ();
  cprof_add_chrome_tests ();
  cprof_add_summary_tests ();
  cprof_add_growth_tests ();
  cprof_add_command_tests ();
  cprof_add_library_tests ();
  return g_test_run ();
}
