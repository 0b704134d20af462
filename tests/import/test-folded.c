/* Tests the importer of folded stacks. */
#include "import/imported.h"

static void
test_names_stay_whole (void)
{
  g_autoptr (CprofImported) got = cprof_imported_from_bytes (
      "[unknown];f(int, char) const;io worker 3 12\n{lambda};read_[k];g_[i]\t0.5\n a ;; b  1e3 \n",
      -1);

  g_assert_cmpstr (got->text, ==,
                   "[unknown];f(int, char) const;io worker 3 12\n{lambda};read;g 0.5\na;b 1000\n");
  g_assert_cmpstr (got->warnings, ==, "");
  g_assert_true (cprof_imported_site (got, "read")->flags & CPROF_SITE_KERNEL);
  g_assert_true (cprof_imported_site (got, "g")->flags & CPROF_SITE_INLINED);
}

static void
test_lookalikes (void)
{
  static const char *const lines[] = { "phase one: 123456\n", "step 1.5: mix 7\n", "<svg>;a 5\n",
                                       "GIF89a_read;a 4\n" };

  for (size_t i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      g_autoptr (CprofImported) got = cprof_imported_from_bytes (lines[i], -1);

      g_assert_no_error (got->error);
      g_assert_cmpstr (got->text, ==, lines[i]);
    }
}

static void
test_bad_lines (void)
{
  g_autoptr (CprofImported) got =
      cprof_imported_from_bytes ("a;b 1\na -1\na 1,234\na nan\n7\na 0x10\n", -1);

  g_assert_cmpstr (got->text, ==, "a;b 1\n");
  g_assert_cmpstr (got->warnings, ==,
                   "line 2: the line does not end in a weight such as 12 or 0.5; skipped 4 lines "
                   "(lines 2, 3, 4, 6)\n"
                   "line 5: the line has a weight but no stack; skipped 1 line");
}

static void
test_two_columns (void)
{
  g_autoptr (CprofImported) got = cprof_imported_from_bytes ("a;b 1 2\na;c 3 4\n", -1);

  cprof_assert_contains (got->warnings, "every line ends in two numbers");
}

static CprofImported *
import_deep (guint depth)
{
  g_autoptr (GString) text = g_string_new ("top 1\n");

  for (guint i = 1; i < depth; i++)
    g_string_append (text, i % 2 ? "ping;" : "pong;");
  return cprof_imported_from_bytes (g_string_append (text, "leaf 7\n")->str, -1);
}

static void
test_deep_stack (void)
{
  g_autoptr (CprofImported) got = import_deep (100000);

  g_assert_cmpfloat (cprof_imported_function (got, "ping")->total, ==, 7);
  g_assert_cmpuint (cprof_catalog_n_stacks (got->catalog), ==, 100001);
}

static void
test_too_deep (void)
{
  g_autoptr (CprofImported) got = import_deep (1000001);

  g_assert_error (got->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE);
  g_assert_cmpstr (got->error->message, ==, "in:2: a stack is deeper than the limit of 1000000");
}

static void
test_public (void)
{
  static const struct
  {
    const char *file;
    double weight;
    const char *warning;
  } files[] = {
    { "folded/simple.txt", 14 },          { "folded/simple-crlf.txt", 14 },
    { "folded/simple-utf16-le.txt", 14 }, { "folded/simple-with-invalids.txt", 14, "line 8" },
    { "folded/fractional.txt", 334.618 }, { "folded/bad-lines.txt", 607, "lines 3, 6" },
    { "folded/recursion.txt", 10 },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      const char *path = cprof_test_public (files[i].file);
      g_autoptr (CprofImported) got = NULL;

      if (path == NULL)
        return;
      got = cprof_imported_from_file (path);
      g_assert_cmpfloat_with_epsilon (cprof_imported_event (got, "samples")->weight,
                                      files[i].weight, 1e-9);
      if (files[i].warning != NULL)
        cprof_assert_contains (got->warnings, files[i].warning);
      else
        g_assert_cmpstr (got->warnings, ==, "");
      if (g_str_has_suffix (path, "recursion.txt"))
        g_assert_cmpfloat (cprof_imported_function (got, "a")->total, ==, 9);
    }
}

static void
test_tiers_are_one_function (void)
{
  g_autoptr (CprofImported) got =
      cprof_imported_from_bytes ("run_[0];sum_[0] 10\nrun_[1];sum_[1] 20\nrun;sum_[j] 30\n", -1);

  g_assert_cmpfloat (cprof_imported_function (got, "sum")->self, ==, 60);
}

void
cprof_add_folded_tests (void)
{
  g_test_add_func ("/import/folded/tiers-are-one-function", test_tiers_are_one_function);
  g_test_add_func ("/import/folded/names-stay-whole", test_names_stay_whole);
  g_test_add_func ("/import/folded/names-like-other-formats", test_lookalikes);
  g_test_add_func ("/import/folded/bad-lines-are-counted", test_bad_lines);
  g_test_add_func ("/import/folded/two-columns-warn", test_two_columns);
  g_test_add_func ("/import/folded/deep-stack", test_deep_stack);
  g_test_add_func ("/import/folded/too-deep-is-refused", test_too_deep);
  g_test_add_func ("/import/folded/public-files", test_public);
}
