/* Runs the tests of reading, following and writing .cprof files. */
#include "tests.h"

const char *
cprof_test_act (const char *setting, const char *script)
{
  g_autoptr (CprofTestRun) run = cprof_test_run (
      "CPROF_OUTPUT=acted.cprof", setting != NULL ? setting : "CPROF_SUBSYSTEMS=", ACTOR, script);

  g_assert_cmpstr (run->err, ==, "");
  g_assert_cmpint (run->status, ==, g_str_has_suffix (script, "kill") ? 128 + SIGKILL : 0);
  return cprof_test_scratch ("acted.cprof");
}

Dump *
cprof_test_expect (Craft *craft, const char *events)
{
  Dump *dump = cprof_dump (cprof_craft_write (craft, "crafted.cprof"));

  g_assert_cmpstr (dump->events, ==, events);
  return dump;
}

GByteArray *
cprof_test_slurp (const char *path)
{
  char *bytes;
  gsize size;

  g_assert_true (g_file_get_contents (path, &bytes, &size, NULL));
  return g_byte_array_new_take ((guint8 *) bytes, size);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_test_add_compatibility ();
  cprof_test_add_additions ();
  cprof_test_add_reader ();
  cprof_test_add_damage ();
  cprof_test_add_writer ();
  cprof_test_add_copies ();
  cprof_test_add_kinds ();
  cprof_test_add_live ();
  cprof_test_add_large ();
  return g_test_run ();
}
