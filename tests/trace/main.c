/* Runs the tests of the trace layer. */
#include "model.h"
#include "support/support.h"

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_test_add_catalog ();
  cprof_test_add_order ();
  cprof_test_add_query ();
  cprof_test_add_summary ();
  cprof_test_add_digest ();
  cprof_test_add_call_tree ();
  cprof_test_add_inspect ();
  cprof_test_add_places ();
  cprof_test_add_heap ();
  cprof_test_add_transforms ();
  cprof_test_add_tables ();
  cprof_test_add_text ();
  return g_test_run ();
}
