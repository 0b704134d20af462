/* Runs the tests of the viewer's model and painter, which need no display. */
#include "chart-traces.h"

#include "support/support.h"

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_add_document_tests ();
  cprof_add_scene_tests ();
  cprof_add_screen_tests ();
  cprof_add_text_tests ();
  cprof_add_paint_tests ();
  cprof_add_wait_tests ();
  return g_test_run ();
}
