/* Runs the tests of the application that need no display. */
#include "app-tests.h"

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_add_source_model_tests ();
  cprof_add_record_model_tests ();
  cprof_add_desktop_tests ();
  cprof_add_translation_tests ();
  return g_test_run ();
}
