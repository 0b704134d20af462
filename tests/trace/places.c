/* Own code, patterns, typed names and places, against answers worked out by hand. */
#include "analysis/places.h"

#include "events/resolve.h"
#include "events/site-cache.h"
#include "model.h"
#include "support/support.h"

#define LIBC "/usr/lib/x86_64-linux-gnu/libc.so.6"

static uint32_t
add_frame (CprofCatalog *catalog, const char *name, const char *module, const char *file)
{
  CprofSite site = { .name = name, .module = module, .file = file, .flags = CPROF_SITE_FRAME };

  return cprof_catalog_intern_site (catalog, &site);
}

static void
test_tells_own_code (void)
{
  static const struct
  {
    const char *name, *module, *file;
    gboolean is_own, is_chosen;
  } cases[] = {
    { "main", "/usr/bin/redis", NULL, TRUE },
    { "parse", "/usr/lib/gcc/x86_64-linux-gnu/12/cc1plus", NULL, TRUE },
    { "read", "/opt/app/libio.so", NULL, TRUE },
    { "cprof_scope_begin_", "/app" },
    { "cprof_scope_leave_", "/app", "/opt/cprof/include/cprof.h" },
    { "reserve", "/app", "/src/cprof/libcprof/record/ring.c" },
    { "_start", "/usr/bin/redis" },
    { "free@plt", "/usr/bin/redis" },
    { "memcpy", LIBC, "string/memcpy.c" },
    { "sin", "/opt/conda/lib/libm.so.6" },
    { "clock_gettime", "[vdso]" },
    { "void std::sort<app::T>(app::T)", "/app" },
    { "std::hash<T>::operator()(T)", "/app", "/src/t.h", TRUE },
    { "json::parse()", "/app", "/usr/include/json.h" },
    { "push", "/app", "/opt/gcc/include/c++/14/vector" },
    { "app::run(std::vector<int>)", NULL, NULL, TRUE, TRUE },
    { "std::vector<int> load<int>()", NULL, NULL, TRUE },
    { "std::vector<int>::push_back" },
    { "__libc_start_main" },
    { "malloc" },
    { "[libc.so.6]" },
    { "deflate", "/usr/lib/libz.so.1", NULL, FALSE, TRUE },
    { "std::swap<int>()", "/usr/lib/libz.so.1" },
    { "crc", "/usr/lib/libzip.so.4" },
    { "mix", "/app", "/usr/include/audio/mix.h", FALSE, TRUE },
  };
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofCatalog) view = cprof_catalog_new_view (catalog);

  cprof_catalog_set_naming (view, "app::*|libz|/audio/", TRUE);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      uint32_t site = add_frame (catalog, cases[i].name, cases[i].module, cases[i].file);

      if (cprof_site_is_own (catalog, site) != cases[i].is_own
          || cprof_site_is_own (view, site) != cases[i].is_chosen)
        g_test_fail_printf ("%s is misjudged", cases[i].name);
      g_assert_cmpstr (cprof_site_label (view, site), ==, cases[i].name);
      g_assert_true (cprof_site_label (catalog, site) == cprof_site_short_name (view, site));
    }
}

static void
test_patterns_skip_parameters (void)
{
  static const char *const hits[] = { "app::*", "RUN",  "main.cc",    "*.cc",
                                      "/src/",  "libc", "x|libc.so.6" };
  static const char *const misses[] = { "std::*", "main", "src", "lib", "*.c", "" };
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  uint32_t site = add_frame (catalog, "app::run(std::string)", LIBC, "/src/main.cc");

  for (size_t i = 0; i < G_N_ELEMENTS (hits) + G_N_ELEMENTS (misses); i++)
    {
      gboolean is_hit = i < G_N_ELEMENTS (hits);
      const char *pattern = is_hit ? hits[i] : misses[i - G_N_ELEMENTS (hits)];
      g_autoptr (CprofMatch) match = cprof_match_new (catalog, pattern);

      if (cprof_match_has (match, site) != is_hit)
        g_test_fail_printf ("\"%s\" is misjudged", pattern);
    }
}

static void
test_resolves_names (void)
{
  static const char *const names[] = {
    "parse", "a::parse(int)", "a::parse(char)", "a::load()", "b::load()", "V<int>::add(int)",
  };
  /* The numbers of the sites, or a part of the message. */
  static const char *const cases[][2] = {
    { "parse", "0" },
    { "a::parse", "12" },
    { "a::parse(char)", "2" },
    { "add", "5" },
    { "V::add", "5" },
    { "V<…>::add", "5" },
    { "V<int>::add", "5" },
    { "load", "give more of it: \"a::load\", \"b::load\"" },
    { "oad", "no function \"oad\"; the nearest: \"a::load\", \"b::load\"" },
    { "prase", "the nearest: \"parse\"" },
  };
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();

  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    add_frame (catalog, names[i], NULL, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (CprofMatch) match =
          cprof_resolve (catalog, CPROF_RESOLVE_FUNCTION, cases[i][0], &error);

      if (match == NULL)
        cprof_assert_contains (error->message, cases[i][1]);
      g_assert_cmpint (match != NULL, ==, g_ascii_isdigit (*cases[i][1]));
      for (uint32_t site = 0; match != NULL && site < G_N_ELEMENTS (names); site++)
        g_assert_cmpint (cprof_match_has (match, site), ==,
                         strchr (cases[i][1], '0' + (int) site) != NULL);
    }
}

static void
test_charges_places (void)
{
  g_autoptr (Model) model = cprof_model_new (1);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (CprofSummary) summary = NULL;
  const GArray *places;
  CprofPlace first;

  cprof_model_push_sample (model, 10, 3, "m:1;f<int>():5;__sort<int>():1;malloc:1");
  cprof_model_push_sample (model, 20, 3, "m:2;f<long>():5;__sort<long>():1");
  cprof_model_push_sample (model, 30, 4, "m:2;f<int>():5;free:1");
  cprof_model_push_sample (model, 40, 5, "m:2;qsort:1;f<int>():6");
  cprof_model_push_sample (model, 50, 1, "clone:1;__idle:7");
  summary = cprof_summarize (cprof_model_snapshot (model), NULL, 0, NULL, NULL);
  places = cprof_summary_places (summary, 0);
  for (guint i = 0; i < places->len; i++)
    {
      const CprofPlaceStats *place = &g_array_index (places, CprofPlaceStats, i);

      g_string_append_printf (
          text, "%s:%u %g ", cprof_site_short_name (model->catalog, place->site),
          cprof_catalog_site (model->catalog, place->site)->line, place->weight);
      if (place->call != CPROF_NONE)
        g_string_append_printf (text, "in %s %g ",
                                cprof_site_short_name (model->catalog, place->call),
                                place->call_weight);
    }
  g_assert_cmpstr (text->str, ==, "f<…>:5 10 in __sort<…> 6 f<…>:6 5 __idle:7 1 ");
  g_assert_true (cprof_summary_places (summary, 0) == places);

  first = cprof_stack_place (model->catalog, 3);
  g_assert_cmpuint (first.site, ==, cprof_model_site (model, "f<int>()"));
  g_assert_cmpuint (first.call, ==, cprof_model_site (model, "__sort<int>()"));
}

void
cprof_test_add_places (void)
{
  g_test_add_func ("/trace/places/tells-own-code", test_tells_own_code);
  g_test_add_func ("/trace/places/patterns-skip-parameters", test_patterns_skip_parameters);
  g_test_add_func ("/trace/places/resolves-names", test_resolves_names);
  g_test_add_func ("/trace/places/charges-places", test_charges_places);
}
