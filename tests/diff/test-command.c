/* Runs `cprof diff` as a user would. */
#include "diff/runs.h"

/* a1 to a3 are before; in b1 to b3, "physics" is 30% slower. */
static void
write_runs (void)
{
  for (int i = 0; i < 6; i++)
    {
      char name[] = { i < 3 ? 'a' : 'b', '1' + i % 3, '\0' };

      cprof_runs_write_game (name, (CprofGame){ 20, (i < 3 ? 1000 : 1300) + i % 3, 9000 + i % 3 });
    }
}

static void
test_text (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  write_runs ();
  run = cprof_test_cprof ("diff", "a1", "a2", "a3", "--against", "b1", "b2", "b3", "-n", "1");
  g_assert_cmpint (run->status, ==, 0);
  g_assert_true (g_regex_match_simple ("20.0 ms +26.0 ms +\\+30.0% +\\+30.0% +0.0% +\\+30.0% "
                                       "+\\+30.0% +±3.0% +slower +physics\n  … and 4 more",
                                       run->out, 0, 0));
  cprof_assert_contains (run->out, "going by the calls of \"frame\"");
  g_assert_cmpstr (run->err, ==, "");
}

static void
test_json (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (JsonObject) root = NULL;
  JsonObject *row;

  write_runs ();
  run = cprof_test_cprof ("diff", "--json", "--fail-above=10%", "a1", "b1");
  root = cprof_test_parse_json (run->out);
  row = cprof_test_find (root, "sections", "name", "physics");
  g_assert_cmpint (run->status, ==, 3);
  g_assert_cmpstr (json_object_get_string_member (row, "verdict"), ==, "maybe-slower");
  g_assert_true (json_object_get_null_member (row, "noise"));
  g_assert_cmpint (
      json_object_get_int_member (json_object_get_object_member (row, "after"), "total_ns"), ==,
      26000000);
  g_assert_cmpfloat_with_epsilon (
      json_object_get_double_member (json_object_get_object_member (row, "change"), "p50"), 0.3,
      1e-9);
  g_assert_cmpstr (
      json_array_get_string_element (json_object_get_array_member (root, "failures"), 0), ==,
      "physics");
}

static void
test_statuses (void)
{
  static const struct
  {
    const char *arguments;
    int status;
    const char *message;
  } cases[] = {
    { "a1 a2 a3 --against b1 b2 b3 --fail-above 10%", 3, "physics: total +30.0% is above" },
    { "a1 a2 --against b1 b2 --fail-above 10% --section physics", 3, "physics" },
    { "a1 b1 --fail-above 10%", 3, "too few runs" },
    { "a1 b1 --fail-above 10%", 3, "an unchanged program can fail" },
    { "a1 b1 --fail-above 2% --section frame", 3, "frame: total +3.0%" },
    { "a1 b1 --fail-above 30%", 0, "nothing is shown to be more than 30% slower" },
    { "b1 a1 --fail-above 10%", 0, "nothing" },
    { "a1 a1 --fail-above 0%", 0, "nothing" },
    { "a1 b1 --fail-above 10% --section draw --section load", 0, "nothing" },
    { "a1 a2 b3 --against b1 b2 a3 --fail-above 5%", 0, "cannot be told from noise" },
    { "a1 long --fail-above 10%", 0, "add --same-work" },
    { "a1 long --fail-above 10% --same-work", 3, "Wall time: +97.6%" },
    { "a1 b1 --fail-above 10% --section fysics", 1, "\"fysics\"" },
    { "a1 ./a1 --against b1", 1, "given twice" },
    { "a1 missing", 1, "missing" },
    { "a1 cycles", 1, "nothing in common: only before has finished sections" },
    { "cycles faults", 1,
      "only before has samples of cycles (count), and only after has samples of page-faults" },
    { "cycles other", 1, "share no name" },
    { "a1 b1 --svg b1", 1, "one of the traces" },
    { "a1 b1 --svg out.svg --source samples", 1, "do not both have" },
    { "a1", 2, "one from after" },
    { "a1 a2 b1", 2, "put --against" },
    { "--against a1 b1", 2, "from before" },
    { "a1 b1 --fail-above 0.1", 2, "percentage" },
    { "a1 b1 --same-work --even-out", 2, "not both" },
    { "a1 b1 --json --markdown", 2, "only one of" },
    { "a1 b1 --section draw", 2, "goes with --fail-above" },
  };

  write_runs ();
  cprof_runs_write_game ("long", (CprofGame){ 40, 1000, 9000 });
  cprof_runs_write_samples ("cycles", "cycles", 1000, "f 5");
  cprof_runs_write_samples ("other", "cycles", 1000, "g 5");
  cprof_runs_write_samples ("faults", "page-faults", 1000, "f 5");
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
      g_auto (GStrv) words = g_strsplit (cases[i].arguments, " ", -1);
      g_auto (GStrv) argv = NULL;
      g_autoptr (CprofTestRun) run = NULL;

      g_strv_builder_add_many (builder, cprof_test_built ("cli/cprof"), "diff", NULL);
      g_strv_builder_addv (builder, (const char **) words);
      argv = g_strv_builder_end (builder);
      run = cprof_test_runv ((const char *const *) argv);
      cprof_assert_contains (run->err, cases[i].message);
      g_assert_cmpint (run->status, ==, cases[i].status);
    }
}

static void
test_names_stay_text (void)
{
  const char *before = cprof_test_write ("a", "m;<b>&\"\033[31m 100\nm;gone 9\n", -1);
  const char *after = cprof_test_write ("b", "m;<b>&\"\033[31m 200\n", -1);
  g_autoptr (CprofTestRun) text = cprof_test_cprof ("diff", before, after, "--fail-above", "1%");
  g_autoptr (CprofTestRun) json = cprof_test_cprof ("diff", before, after, "--json");
  g_autoptr (CprofTestRun) svg = cprof_test_cprof ("diff", before, after, "--svg", "-");
  g_autoptr (JsonObject) root = cprof_test_parse_json (json->out);
  g_autoptr (GMarkupParseContext) parser = NULL;
  g_autofree char *fill =
      g_strdup_printf ("fill=\"#%06x\"/><text x=\"0", cprof_diff_color (1, FALSE));
  static const GMarkupParser ignore = { 0 };

  g_assert_null (strchr (text->out, '\033'));
  g_assert_null (strchr (text->err, '\033'));
  g_assert_nonnull (cprof_test_find (cprof_test_find (root, "samples", "event", "samples"),
                                     "functions", "name", "<b>&\"\033[31m"));

  parser = g_markup_parse_context_new (&ignore, 0, NULL, NULL);
  g_assert_true (g_markup_parse_context_parse (parser, svg->out, -1, NULL));
  g_assert_true (g_markup_parse_context_end_parse (parser, NULL));
  cprof_assert_contains (svg->out, "+100.0%; before, total 100");
  cprof_assert_contains (svg->out, "Vanished, and not drawn: 9");
  cprof_assert_contains (svg->out, fill);
}

void
cprof_add_command_tests (void)
{
  g_test_add_func ("/diff/command/prints-a-table", test_text);
  g_test_add_func ("/diff/command/prints-json", test_json);
  g_test_add_func ("/diff/command/statuses-and-messages", test_statuses);
  g_test_add_func ("/diff/command/names-stay-text", test_names_stay_text);
}
