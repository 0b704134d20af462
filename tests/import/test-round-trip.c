/* Exports and imports again, and runs the fuzz target on its corpus. */
#include "import/fuzz.h"
#include "import/imported.h"
#include "load/convert.h"

static CprofImported *
export_and_import (const char *format)
{
  g_autoptr (GError) error = NULL;
  const char *path = cprof_test_scratch ("out");

  cprof_export_file (cprof_test_scratch ("in"), cprof_export_format_find (format), NULL, path, NULL,
                     &error);
  g_assert_no_error (error);
  return cprof_imported_from_file (path);
}

static void
test_chrome (void)
{
  g_autoptr (CprofImported) first = cprof_imported_from_json (
      "[{'ph':'B','name':'open','ts':0},{'ph':'X','name':'outer','ts':1,'dur':9},"
      "{'ph':'X','name':'tied','ts':2,'dur':3,'cat':'gc','args':{'file':'a.c','line':2}},"
      "{'ph':'X','name':'child','ts':2,'dur':3,'args':{'annotation':'a\\n<b>','color':'#010203'}},"
      "{'ph':'b','name':'get','id':1,'ts':3},{'ph':'C','name':'q','ts':4,'args':{'bytes':5}}]");
  g_autoptr (CprofImported) second = export_and_import ("chrome");

  cprof_assert_contains (first->text, "open@0-10000?(outer@1000-10000(tied@2000-5000(child@");
  g_assert_cmpstr (second->warnings, ==, "");
  g_assert_true (g_str_has_prefix (second->text,
                                   "open@0-10000?(outer@1000-10000(tied@2000-5000(child@2000-5000{"
                                   "a\n<b>#010203})))\nbytes q@4000 5\nasync get@3000-10000?"));
  g_assert_cmpstr (cprof_imported_site (second, "tied")->subsystem, ==, "gc");
  g_assert_cmpuint (cprof_imported_site (second, "tied")->line, ==, 2);
}

static void
test_folded (void)
{
  g_autoptr (CprofImported) first =
      cprof_imported_from_bytes ("z 1\n<svg onload=x>;\"&</script> 2.5\n", -1);
  g_autoptr (CprofImported) second = export_and_import ("folded");

  g_assert_no_error (first->error);
  g_assert_cmpstr (second->text, ==, "<svg onload=x>;\"&</script> 2.5\nz 1\n");
}

/* Whatever a fuzzer finds is added to the corpus. */
static void
test_corpus (gconstpointer reader)
{
  g_autofree char *folder =
      g_build_filename (cprof_test_source ("tests/import/corpus"), reader, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  int n_files = 0;

  for (const char *name; (name = g_dir_read_name (dir)) != NULL; n_files++)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autofree char *bytes = NULL;
      gsize length;

      g_test_message ("%s", name);
      g_assert_true (g_file_get_contents (path, &bytes, &length, NULL));
      LLVMFuzzerTestOneInput ((const uint8_t *) bytes, length);
    }
  g_assert_cmpint (n_files, >, 0);
}

void
cprof_add_round_trip_tests (void)
{
  g_test_add_func ("/import/round-trip/chrome", test_chrome);
  g_test_add_func ("/import/round-trip/folded", test_folded);
  g_test_add_data_func ("/import/corpus/chrome", "chrome", test_corpus);
  g_test_add_data_func ("/import/corpus/folded", "folded", test_corpus);
  g_test_add_data_func ("/import/corpus/perf-script", "perf-script", test_corpus);
  g_test_add_data_func ("/import/corpus/pprof", "pprof", test_corpus);
  g_test_add_data_func ("/import/corpus/perfetto", "perfetto", test_corpus);
  g_test_add_data_func ("/import/corpus/cprof", "cprof", test_corpus);
}
