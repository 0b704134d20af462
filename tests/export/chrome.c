/* Trace-event JSON, parsed by json-glib and imported again. */
#include "fixtures.h"

#include <math.h>

static JsonObject *
export_json (const CprofTrace *trace, const CprofExportOptions *options)
{
  g_autofree char *text =
      cprof_fixture_dup_file (cprof_fixture_export (trace, "chrome", options, NULL));

  return cprof_test_parse_json (text);
}

/* The X events in the order of the file, as "name start-end" in nanoseconds. */
static char *
dup_slices (const CprofTrace *trace, const CprofExportOptions *options)
{
  g_autoptr (JsonObject) root = export_json (trace, options);
  JsonArray *events = json_object_get_array_member (root, "traceEvents");
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < json_array_get_length (events); i++)
    {
      JsonObject *event = json_array_get_object_element (events, i);
      const char *phase = json_object_get_string_member (event, "ph");
      long start_ns;

      g_assert_nonnull (strstr ("X b e i C M", phase));
      if (!g_str_equal (phase, "X"))
        continue;
      start_ns = lround (json_object_get_double_member (event, "ts") * 1000);
      g_string_append_printf (
          text, "%s %ld-%ld, ", json_object_get_string_member (event, "name"), start_ns,
          start_ns + lround (json_object_get_double_member (event, "dur") * 1000));
    }
  return g_string_free (text, FALSE);
}

static void
test_imports_again (void)
{
  static const char *const keys[] = { "subsystem", "file",    "line",   "calls", "unfinished",
                                      "total_ns",  "self_ns", "min_ns", "max_ns" };
  const char *path = cprof_fixture_save (cprof_fixture_everything (), "all.cprof");
  g_autoptr (JsonObject) before = cprof_test_report (path);
  g_autoptr (JsonObject) after = NULL;
  JsonArray *sections = json_object_get_array_member (before, "sections");

  g_free (cprof_fixture_dup_output (
      cprof_test_cprof ("export", "--source", "sections", "-o", "all.json", path)));
  after = cprof_test_report ("all.json");
  g_assert_cmpuint (json_array_get_length (json_object_get_array_member (after, "warnings")), ==,
                    0);
  g_assert_cmpuint (json_array_get_length (sections), ==, 9);
  g_assert_cmpuint (json_array_get_length (json_object_get_array_member (after, "sections")), ==,
                    9);
  for (guint i = 0; i < json_array_get_length (sections); i++)
    {
      JsonObject *was = json_array_get_object_element (sections, i);
      JsonObject *is =
          cprof_test_find (after, "sections", "name", json_object_get_string_member (was, "name"));

      for (size_t k = 0; k < G_N_ELEMENTS (keys); k++)
        g_assert_true (json_node_equal (json_object_get_member (was, keys[k]),
                                        json_object_get_member (is, keys[k])));
    }
  g_assert_nonnull (cprof_test_find (after, "threads", "name", "worker"));
}

static void
test_holds_every_kind (void)
{
  static const char *const parts[] = {
    "\"name\":\"outer\",\"ts\":1.000,\"dur\":4.000,",
    "\"args\":{\"annotation\":\"one\\ntwo\",\"color\":\"#ff8800\"}",
    "\"name\":\"step\",\"ts\":1.000,\"dur\":1.000,\"args\":{\"file\":\"app.c\",\"line\":7}",
    "\"name\":\"Memory\",\"ts\":1.500,\"args\":{\"bytes\":4096}",
    "\"name\":\"queue\",\"ts\":1.700,\"args\":{\"value\":-2.5}",
    "\"name\":\"vsync\",\"s\":\"t\",\"ts\":2.200",
    "\"name\":\"blocked\",\"ts\":2.500,\"dur\":0.100",
    "\"name\":\"app 10: cpu-clock samples\"",
    "\"title\":\"app --fast\"",
  };
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autofree char *text =
      cprof_fixture_dup_file (cprof_fixture_export (trace, "chrome", NULL, NULL));

  json_object_unref (cprof_test_parse_json (text));
  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    cprof_assert_contains (text, parts[i]);
  g_assert_null (strstr (text, "nan"));
}

static void
test_is_exact (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 139900000000123, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *warnings = NULL;
  g_autofree char *text = NULL;

  cprof_draft_edge (&draft, thread, 1798201234567000125, "a");
  cprof_draft_edge (&draft, thread, 1798201234567000126, NULL);
  trace = cprof_draft_finish (&draft);
  text = cprof_fixture_dup_file (cprof_fixture_export (trace, "chrome", NULL, &warnings));
  cprof_assert_contains (text, "\"tid\":139900000000123,\"name\":\"a\","
                               "\"ts\":1798201234567000.125,\"dur\":0.001");
  cprof_assert_contains (warnings, "32 bits");
}

/* The marks come before the sections that decide their places. */
static void
test_moves_deep_instants (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "deep");
  g_autoptr (GString) places = g_string_new (NULL);
  g_autoptr (CprofTrace) trace = NULL;
  g_autoptr (JsonObject) root = NULL;
  g_autofree char *warnings = NULL;
  g_autofree char *text = NULL;
  JsonArray *events;

  for (int i = 0; i < 4; i++)
    cprof_sink_push_point (draft.sink, &(CprofPoint){ (int[]){ 510, 511, 688, 689 }[i],
                                                      .site = cprof_draft_site (&draft, "mark"),
                                                      .kind = CPROF_EVENT_MARK });
  for (int i = 0; i < 1200; i++)
    cprof_draft_edge (&draft, thread, i, i < 600 ? "call" : NULL);
  trace = cprof_draft_finish (&draft);
  text = cprof_fixture_dup_file (cprof_fixture_export (trace, "chrome", NULL, &warnings));
  root = cprof_test_parse_json (text);
  events = json_object_get_array_member (root, "traceEvents");
  for (guint i = 0; i < json_array_get_length (events); i++)
    {
      JsonObject *event = json_array_get_object_element (events, i);

      if (g_str_equal (json_object_get_string_member (event, "ph"), "i"))
        g_string_append (places,
                         json_object_get_int_member (event, "tid") == 1 ? "on " : "beside ");
    }
  g_assert_cmpstr (places->str, ==, "on beside beside on ");
  cprof_assert_contains (text, "\"name\":\"deep 1: marks\"");
}

static void
test_merges_samples (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autofree char *slices = dup_slices (trace, &(CprofExportOptions){ .event = "cpu-clock" });

  /* Of two with one extent, the parent comes first. */
  g_assert_cmpstr (slices, ==,
                   "step 1000-2000, work 1000-3000, malloc 3000-4000, main 1000-4000, "
                   "main 7000-8000, malloc 7000-8000, ");
}

static void
test_drops_and_stretches (void)
{
  static const char *const stacks[] = { "_start;main;a;x", "_start;main;b", "[truncated];c",
                                        "clone3;start_thread;d" };
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *slices = NULL;

  for (int i = 0; i < (int) G_N_ELEMENTS (stacks); i++)
    cprof_draft_sample (&draft, thread, "cpu-clock", 10 * (i + 1), 10, stacks[i]);
  trace = cprof_draft_finish (&draft);
  slices =
      dup_slices (trace, &(CprofExportOptions){ .drop_common_frames = TRUE, .stretch_ns = 4000 });
  g_assert_cmpstr (slices, ==,
                   "a 0-1000, x 0-1000, b 1000-2000, [truncated] 2000-3000, c 2000-3000, "
                   "d 3000-4000, ");
}

static void
test_keeps_hostile_names (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_hostile ();
  g_autoptr (JsonObject) root = export_json (trace, NULL);
  g_autofree char *text = cprof_fixture_dup_file (cprof_test_scratch ("export.json"));
  JsonObject *slice = cprof_test_find (root, "traceEvents", "ph", "i");

  g_assert_cmpstr (json_object_get_string_member (slice, "name"), ==, CPROF_HOSTILE_NAME);
  g_assert_cmpstr (json_object_get_string_member (slice, "cat"), ==, CPROF_HOSTILE_NAME);
  g_assert_null (strchr (text, '\033'));
  g_assert_null (strstr (text, "</script>"));
}

void
cprof_add_chrome_tests (void)
{
  g_test_add_func ("/export/chrome/imports-again", test_imports_again);
  g_test_add_func ("/export/chrome/holds-every-kind", test_holds_every_kind);
  g_test_add_func ("/export/chrome/is-exact", test_is_exact);
  g_test_add_func ("/export/chrome/moves-deep-instants", test_moves_deep_instants);
  g_test_add_func ("/export/chrome/merges-samples", test_merges_samples);
  g_test_add_func ("/export/chrome/drops-and-stretches", test_drops_and_stretches);
  g_test_add_func ("/export/chrome/keeps-hostile-names", test_keeps_hostile_names);
}
