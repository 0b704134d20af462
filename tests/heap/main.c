/* Runs the tests of the heap profile. */
#include "recording.h"

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_test_add_heap_recording ();
  return g_test_run ();
}
