/* Interning, the kinds of frames, patterns and colours. */
#include "analysis/palette-file.h"
#include "events/frame-kind.h"
#include "events/match.h"
#include "model.h"
#include "support/support.h"

static void
test_mends_text (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  const char *mended = cprof_catalog_intern (catalog,
                                             "a\xff"
                                             "b",
                                             -1);

  g_assert_cmpstr (mended, ==, "a\uFFFDb");
  g_assert_true (cprof_catalog_intern (catalog, "a\0bc", 3) == mended);
}

static void
test_replaces_a_warning_in_place (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_auto (GStrv) warnings = NULL;

  cprof_catalog_warn (catalog, "lost", "%d lost", 1);
  cprof_catalog_warn (catalog, "cut", "cut");
  cprof_catalog_warn (catalog, "live", "live");
  cprof_catalog_warn (catalog, "lost", "%d lost", 2);
  cprof_catalog_warn (catalog, "live", NULL);
  warnings = cprof_catalog_dup_warnings (catalog);
  g_assert_cmpstrv (warnings, ((const char *[]){ "2 lost", "cut", NULL }));
}

static void
test_knows_allocators_and_locks (void)
{
  g_assert_cmpuint (cprof_frame_kind ("__GI___libc_malloc"), ==, CPROF_SITE_ALLOCATOR);
  g_assert_cmpuint (cprof_frame_kind ("free@plt"), ==, CPROF_SITE_ALLOCATOR);
  g_assert_cmpuint (cprof_frame_kind ("operator new[](unsigned long)"), ==, CPROF_SITE_ALLOCATOR);
  g_assert_cmpuint (cprof_frame_kind ("___pthread_mutex_lock"), ==, CPROF_SITE_LOCK);
  g_assert_cmpuint (cprof_frame_kind ("freeze"), ==, 0);
  g_assert_cmpuint (cprof_frame_kind (""), ==, 0);
}

static void
test_patterns_are_plain_text (void)
{
  static const struct
  {
    const char *pattern;
    const char *name;
    gboolean matches;
  } cases[] = {
    { "PARSE", "do_parse_all", TRUE },
    { "a*c", "xabcx", TRUE },
    { "c*a", "abc", FALSE },
    { "x|b", "abc", TRUE },
    { "x|", "abc", FALSE },
    { "a.c", "abc", FALSE },
    { "f(int)", "f(int)", TRUE },
    { "ÄR", "bär", TRUE },
    { "operator||", "operator||", TRUE },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GRegex) regex = cprof_pattern_compile (cases[i].pattern);

      g_assert_cmpint (g_regex_match (regex, cases[i].name, 0, NULL), ==, cases[i].matches);
    }
}

static void
test_saved_rules_color_sites (void)
{
  static const CprofColorRule rules[] = { { "\"gc\"", 0x112233 }, { "src/*.c", 0xffee00 } };
  g_autoptr (CprofPalette) saved = cprof_palette_new (CPROF_COLOR_BY_RULES, rules, 2);
  g_autoptr (CprofPalette) palette = NULL;

  g_assert_true (cprof_palette_save (saved, NULL, NULL));
  palette = cprof_palette_load (NULL, NULL);
  g_assert_cmphex (
      cprof_palette_color (palette, &(CprofSite){ "a \"gc\"", .file = "src/a.c" }, FALSE), ==,
      0x112233);
  g_assert_cmphex (cprof_palette_color (palette, &(CprofSite){ "b", .file = "/src/a.c" }, TRUE), ==,
                   0xffee00);
  g_assert_cmphex (cprof_palette_color (palette, &(CprofSite){ "b" }, TRUE), ==,
                   cprof_palette_color (palette, NULL, TRUE));
}

static void
test_rules_take_any_case (void)
{
  g_autoptr (CprofPalette) palette = cprof_palette_load (
      cprof_test_write (
          "c.json", "{\"Mode\":\"RULES\",\"Rules\":[{\"PATTERN\":\"a\",\"Color\":\"#FFee00\"}]}",
          -1),
      NULL);

  g_assert_cmphex (cprof_palette_color (palette, &(CprofSite){ "a" }, FALSE), ==, 0xffee00);
}

static void
test_bad_rules_name_the_place (void)
{
  static const char *const cases[][2] = {
    { "\xef\xbb\xbf{\"rules\":[{\"pattern\":\"a\",\"color\":\"red\"}]}", "c.json: rule 1 needs" },
    { "{\"mode\":7}", "c.json: \"mode\" is not" },
    { "{\n\"mode\" x}", "c.json:2:" },
    { "", "c.json: expected an object" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (cprof_palette_load (cprof_test_write ("c.json", cases[i][0], -1), &error));
      cprof_assert_contains (error->message, cases[i][1]);
    }
}

static void
test_labels_keep_one_color_a_theme (void)
{
  g_autoptr (CprofPalette) palette = cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0);

  for (int i = 0; i < 500; i++)
    {
      g_autofree char *name = g_strdup_printf ("f%d", i);
      CprofSite site = { name };

      g_assert_cmphex (cprof_color_for_label (cprof_palette_color (palette, &site, FALSE)), ==, 0);
      g_assert_cmphex (cprof_color_for_label (cprof_palette_color (palette, &site, TRUE)), ==,
                       0xffffff);
    }
}

void
cprof_test_add_catalog (void)
{
  g_test_add_func ("/trace/catalog/mends-text", test_mends_text);
  g_test_add_func ("/trace/catalog/replaces-a-warning-in-place", test_replaces_a_warning_in_place);
  g_test_add_func ("/trace/catalog/knows-allocators-and-locks", test_knows_allocators_and_locks);
  g_test_add_func ("/trace/match/patterns-are-plain-text", test_patterns_are_plain_text);
  g_test_add_func ("/trace/palette/saved-rules-color-sites", test_saved_rules_color_sites);
  g_test_add_func ("/trace/palette/takes-any-letter-case", test_rules_take_any_case);
  g_test_add_func ("/trace/palette/bad-rules-name-the-place", test_bad_rules_name_the_place);
  g_test_add_func ("/trace/palette/labels-keep-one-color-a-theme",
                   test_labels_keep_one_color_a_theme);
}
