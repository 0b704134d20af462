/* The template matches the sources, and each translation is whole. */
#include "app-tests.h"

static const char *const languages[] = { "de", "es" };

static void
assert_succeeds (CprofTestRun *run)
{
  if (run->status != 0)
    g_test_fail_printf ("run po/update, and translate what is new");
  g_test_message ("%s", run->err);
  cprof_test_run_free (run);
}

static void
test_template_is_current (void)
{
  const char *template = cprof_test_source ("po/cprof.pot");

  assert_succeeds (cprof_test_run (cprof_test_source ("po/update"), "fresh.pot"));
  assert_succeeds (cprof_test_run ("msgcmp", "--use-untranslated", template, "fresh.pot"));
  assert_succeeds (cprof_test_run ("msgcmp", "--use-untranslated", "fresh.pot", template));
}

static void
test_translations_are_whole (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (languages); i++)
    {
      g_autofree char *name = g_strdup_printf ("po/%s.po", languages[i]);
      g_autofree char *text = NULL;
      const char *path = cprof_test_source (name);

      /* msgcmp takes an empty or a fuzzy message for a missing one. */
      assert_succeeds (cprof_test_run ("msgcmp", path, cprof_test_source ("po/cprof.pot")));
      assert_succeeds (cprof_test_run ("msgfmt", "--check", "--output-file=out.mo", path));
      g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
      cprof_assert_contains (text, "Machine-made");
    }
}

void
cprof_add_translation_tests (void)
{
  g_test_add_func ("/translations/template-is-current", test_template_is_current);
  g_test_add_func ("/translations/are-whole-and-marked", test_translations_are_whole);
}
