/* Runs the tests that a recorded program behaves as it does bare. */
#include "tests.h"

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_test_add_hosts ();
  cprof_test_add_terminal ();
  return g_test_run ();
}
