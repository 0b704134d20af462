/* Traces whose exports could be far larger than they are: long names, and deep stacks. */
#include "fixtures.h"

#define LONG_NAME_CHARACTERS 50000
#define N_USES 400
#define N_COMMON 100
#define N_SHOWN 512

static uint32_t
call (CprofDraft *draft, uint32_t stack, const char *name, const char *file)
{
  CprofSite site = { .name = name, .file = file, .flags = CPROF_SITE_FRAME };

  return cprof_catalog_intern_stack (draft->catalog, stack,
                                     cprof_catalog_intern_site (draft->catalog, &site));
}

static void
sample (CprofDraft *draft, uint32_t thread, int64_t time_ns, uint32_t stack)
{
  uint32_t event = cprof_catalog_intern_event (draft->catalog, "cpu-clock", CPROF_UNIT_NS);
  CprofEvent taken = cprof_sample_event (time_ns, 10, stack, thread, event);

  cprof_sink_push (draft->sink, &taken);
}

/* The limit falls inside a character. */
static char *
dup_long_name (const char *ending)
{
  GString *name = g_string_new ("x");

  for (int i = 0; i < LONG_NAME_CHARACTERS; i++)
    g_string_append (name, "é");
  return g_string_free (g_string_append (name, ending), FALSE);
}

/* Each of @n threads calls one of two long names, from a function of its own in a long path. */
static CprofTrace *
new_wordy_trace (int n)
{
  CprofDraft draft = cprof_draft_new ();
  g_autofree char *even = dup_long_name ("even");
  g_autofree char *odd = dup_long_name ("odd");

  for (int i = 0; i < n; i++)
    {
      g_autofree char *caller = g_strdup_printf ("f%03d", i);

      sample (&draft, cprof_draft_thread (&draft, i + 1, i + 1, "t"), 10,
              call (&draft, call (&draft, CPROF_NONE, caller, even), i % 2 ? odd : even, NULL));
    }
  return cprof_draft_finish (&draft);
}

static void
test_long_names_are_cut (void)
{
  static const char *const exact[] = { "perfetto", "chrome", "folded", "csv", NULL };
  g_autoptr (CprofTrace) trace = new_wordy_trace (N_USES);

  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    {
      g_autofree char *warnings = NULL;
      g_autofree char *text = NULL;
      gsize size;

      g_test_message ("%s", format->name);
      g_assert_true (g_file_get_contents (
          cprof_fixture_export (trace, format->name, NULL, &warnings), &text, &size, NULL));
      /* Whole, the path alone would take 40 MB. */
      g_assert_cmpuint (size, <, 20 << 20);
      if (g_strv_contains (exact, format->name))
        cprof_assert_contains (warnings, "names or paths of over 16384 bytes repeat too often");
      if (!(format->traits & CPROF_EXPORT_IS_BINARY))
        g_assert_true (g_utf8_validate_len (text, size, NULL));
    }
}

static void
test_cut_names_stay_apart (void)
{
  g_autoptr (CprofTrace) trace = new_wordy_trace (N_USES);
  g_autofree char *text =
      cprof_fixture_dup_file (cprof_fixture_export (trace, "folded", NULL, NULL));
  g_auto (GStrv) lines = g_strsplit (g_strchomp (text), "\n", -1);

  g_assert_cmpuint (g_strv_length (lines), ==, N_USES);
  g_assert_cmpstr (strchr (lines[0], ';'), !=, strchr (lines[1], ';'));
  for (int i = 2; i < N_USES; i++)
    g_assert_cmpstr (strchr (lines[i], ';'), ==, strchr (lines[i % 2], ';'));
}

static void
test_few_long_names_stay_whole (void)
{
  static const char *const formats[] = { "chrome", "folded", "csv" };
  g_autoptr (CprofTrace) trace = new_wordy_trace (4);
  g_autofree char *name = dup_long_name ("odd");

  for (size_t i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autofree char *warnings = NULL;
      g_autofree char *text =
          cprof_fixture_dup_file (cprof_fixture_export (trace, formats[i], NULL, &warnings));

      g_assert_cmpstr (warnings, ==, "");
      g_assert_nonnull (strstr (text, name));
      g_assert_null (strstr (text, "…"));
    }
}

/* A template over a map of maps of strings has a name of half this length. */
static void
test_template_names_stay_whole (void)
{
  static const char *const formats[] = { "perfetto", "chrome", "folded", "csv" };
  g_autofree char *name = g_strnfill (16384, 'x');
  CprofDraft draft = cprof_draft_new ();
  g_autoptr (CprofTrace) trace = NULL;

  for (int i = 0; i < 1000; i++)
    {
      g_autofree char *caller = g_strdup_printf ("f%03d", i);

      sample (&draft, cprof_draft_thread (&draft, 1, i + 1, "t"), 10,
              call (&draft, call (&draft, CPROF_NONE, caller, name), name, NULL));
    }
  trace = cprof_draft_finish (&draft);
  for (size_t i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autofree char *warnings = NULL;
      g_autofree char *text = NULL;
      gsize size;

      g_assert_true (g_file_get_contents (cprof_fixture_export (trace, formats[i], NULL, &warnings),
                                          &text, &size, NULL));
      g_assert_cmpstr (warnings, ==, "");
      g_assert_cmpuint (size, >, 1000 * strlen (name));
    }
}

/* Exports random stacks that part at any depth past N_COMMON. Of each, the trace holds only the
 * frames from @from up to @to. */
static char *
dup_deep_spans (int from, int to, gboolean drops)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;

  for (int i = 0; i < 40; i++)
    {
      int fork = i == 1 ? N_COMMON : g_rand_int_range (random, N_COMMON, 900);
      int depth = g_rand_int_range (random, fork + 1, 1000);
      uint32_t stack = CPROF_NONE;

      for (int level = from; level < MIN (depth, to); level++)
        {
          g_autofree char *name = g_strdup_printf ("%s%d", level < fork ? "a" : "b", level);

          stack = call (&draft, stack, name, NULL);
        }
      sample (&draft, thread, 10 + 10 * i, stack);
    }
  trace = cprof_draft_finish (&draft);
  return cprof_fixture_dup_file (cprof_fixture_export (
      trace, "chrome", &(CprofExportOptions){ .drop_common_frames = drops }, NULL));
}

static void
test_deep_spans (gconstpointer drops)
{
  int from = drops != NULL ? N_COMMON : 0;
  g_autofree char *whole = dup_deep_spans (0, G_MAXINT, drops != NULL);
  g_autofree char *cut_beforehand = dup_deep_spans (from, from + N_SHOWN, FALSE);

  cprof_assert_contains (whole, drops != NULL ? "\"a611\"" : "\"a511\"");
  g_assert_true (g_str_equal (whole, cut_beforehand));
}

void
cprof_add_growth_tests (void)
{
  g_test_add_func ("/export/long-names/cut-where-they-repeat", test_long_names_are_cut);
  g_test_add_func ("/export/long-names/stay-apart-when-cut", test_cut_names_stay_apart);
  g_test_add_func ("/export/long-names/a-few-stay-whole", test_few_long_names_stay_whole);
  g_test_add_func ("/export/long-names/templates-stay-whole", test_template_names_stay_whole);
  g_test_add_data_func ("/export/spans/keep-the-outer-frames", NULL, test_deep_spans);
  g_test_add_data_func ("/export/spans/keep-those-past-the-common-ones", "", test_deep_spans);
}
