/* The formats that are written from a summary, read back by other programs. */
#include "fixtures.h"

static char *
dup_export (const CprofTrace *trace, const char *format, CprofExportOptions options)
{
  return cprof_fixture_dup_file (cprof_fixture_export (trace, format, &options, NULL));
}

static const CprofExportOptions of_sections = { .source = CPROF_TRACE_SOURCE_SECTIONS };

static void
test_folded_has_self_weights (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autofree char *sections = dup_export (trace, "folded", of_sections);
  g_autofree char *warnings = NULL;
  g_autofree char *samples =
      cprof_fixture_dup_file (cprof_fixture_export (trace, "folded", NULL, &warnings));

  cprof_assert_contains (sections, "\nouter 2000\nouter;mark 1001\nouter;next 999\n");
  g_assert_cmpstr (samples, ==, "main;malloc 2000\nmain;work 1000\nmain;work;step 1000\n");
  cprof_assert_contains (warnings,
                         "here cpu-clock; for another, use --source sections or --event off-cpu");
}

static void
test_folded_imports_again (void)
{
  static const char *const names[] = { CPROF_HOSTILE_NAME, "# note", "// note", " ", "ends 12" };
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *first = NULL;
  g_autofree char *second = NULL;

  for (int i = 0; i < (int) G_N_ELEMENTS (names); i++)
    {
      cprof_draft_edge (&draft, thread, 10 * i, names[i]);
      cprof_draft_edge (&draft, thread, 11 * i + 1, NULL);
    }
  trace = cprof_draft_finish (&draft);
  first = dup_export (trace, "folded", of_sections);
  g_assert_cmpstr (first, ==,
                   "[unnamed] 4\n\\# note 2\n\\// note 3\n"
                   "a:b <i>&\"q\" </script> ]]>\\n\\x1b[31m'{{title}}%s 1\nends 12 5\n");
  second = cprof_fixture_dup_output (cprof_test_cprof ("export", "-f", "folded", "export.folded"));
  g_assert_cmpstr (second, ==, first);
}

/* Runs Python's @program with the file's name in `path`. */
static char *
dup_python (const char *program, const char *path)
{
  g_autofree char *whole = g_strconcat ("import csv, sys, xml.etree.ElementTree as xml\n"
                                        "path = sys.argv[1]\n",
                                        program, NULL);

  return cprof_fixture_dup_output (cprof_test_run ("python3", "-c", whole, path));
}

static char *
dup_csv_cells (const CprofTrace *trace, const CprofExportOptions *options)
{
  return dup_python ("for row in csv.DictReader(open(path, newline=''), strict=True):\n"
                     "  assert None not in row and None not in row.values()\n"
                     "  print(*(f'{k}={v}' for k, v in row.items() if v))",
                     cprof_fixture_export (trace, "csv", options, NULL));
}

static void
test_csv_holds_every_table (void)
{
  static const char *const rows[] = {
    "table=sections name=mark subsystem=gc calls=1 unfinished=0 total_ns=1001 self_ns=1001 ",
    "table=sections name=stuck calls=0 unfinished=1",
    "table=functions name=work file=app.c line=21 event=cpu-clock unit=nanoseconds self=1000 ",
    "self_percent=25 total=2000 total_percent=50 module=/bin/app\n",
    "table=memory name=loaded kind=snapshot time_ns=1500 bytes=4096 pid=10 tid=10\n",
    "table=series name=queue kind=plot pid=10 count=1 min=-2.5 mean=-2.5 max=-2.5 last=-2.5\n",
    "table=title name=app --fast\n",
  };
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autofree char *all = NULL;
  g_autofree char *one = NULL;

  if (!cprof_test_needs ("python3"))
    return;
  all = dup_csv_cells (trace, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (rows); i++)
    cprof_assert_contains (all, rows[i]);
  one = dup_csv_cells (trace, &(CprofExportOptions){ .table = "memory" });
  g_assert_true (g_str_has_prefix (one, "name=loaded kind=snapshot"));
  g_assert_null (strstr (one, "mark"));
}

static void
test_csv_keeps_formulas_as_text (void)
{
  static const char *const names[][2] = {
    { "=1+1", "name='=1+1 " },
    { "+x", "name='+x " },
    { "-x", "name='-x " },
    { "@x", "name='@x " },
    { " =x", "name=' =x " },
    { "\t=x", "name=\\t=x " },
    { "\r=x", "name=\\x0d=x " },
    { "a,=x", "name=a,=x " },
    { CPROF_HOSTILE_NAME, "name=" CPROF_HOSTILE_SHOWN " " },
  };
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *cells = NULL;

  for (int i = 0; i < 2 * (int) G_N_ELEMENTS (names); i++)
    cprof_draft_edge (&draft, thread, i, i % 2 == 0 ? names[i / 2][0] : NULL);
  trace = cprof_draft_finish (&draft);
  if (!cprof_test_needs ("python3"))
    return;
  cells = dup_csv_cells (trace, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    cprof_assert_contains (cells, names[i][1]);
}

/* Lists each bar's place, colour and tooltip. */
static char *
dup_svg_bars (const CprofTrace *trace, const CprofExportOptions *options)
{
  return dup_python ("root = xml.parse(path).getroot()\n"
                     "print(root[0].text, len(root.findall('.//{*}script')))\n"
                     "for bar in root.findall('.//{*}g[@class=\"bar\"]'):\n"
                     "  box = bar[1].attrib\n"
                     "  print(float(box['x'][:-1]), float(box['width'][:-1]), box['y'],\n"
                     "        box['fill'], bar[0].text.replace('\\n', '|'))",
                     cprof_fixture_export (trace, "svg", options, NULL));
}

static void
test_svg_has_the_chosen_colors (void)
{
  const CprofColorRule rules[] = { { "malloc", 0x123456 }, { "step", 0xabcdef } };
  g_autoptr (CprofPalette) palette = cprof_palette_new (CPROF_COLOR_BY_RULES, rules, 2);
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autofree char *bars = NULL;
  g_autofree char *lines = NULL;

  if (!cprof_test_needs ("python3"))
    return;
  bars = dup_svg_bars (trace, &(CprofExportOptions){ .palette = palette, .title = "Mine" });
  g_assert_true (g_str_has_prefix (bars, "Mine 1\n"));
  cprof_assert_contains (bars, "\n0.0 50.0 36 #123456 malloc|Total 2.00 µs (50.0%), self 2.00 µs "
                               "(50.0%)|/lib/libc.so.6|allocator\n");
  cprof_assert_contains (bars, "\n50.0 25.0 54 #abcdef step|");
  cprof_assert_contains (bars, "|app.c:7|inlined\n");

  lines = dup_svg_bars (trace, &(CprofExportOptions){ .by_line = TRUE, .bottom_up = TRUE });
  cprof_assert_contains (lines, "work|Total 1.00 µs (25.0%), self 0 ns (0.0%)|app.c:20\n");
  cprof_assert_contains (lines, "\n0.0 50.0 18 ");
}

static void
test_pages_keep_hostile_names (void)
{
  static const char *const formats[] = { "svg", "html", "vega-lite", "csv", "folded" };
  g_autoptr (CprofTrace) trace = cprof_fixture_hostile ();
  g_autofree char *bars = NULL;

  for (size_t i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autofree char *text = dup_export (trace, formats[i], (CprofExportOptions){ 0 });

      cprof_assert_contains (text, "x1b[31m");
      g_assert_null (strchr (text, '\033'));
      g_assert_true (i >= 3 || strstr (text, "<i>") == NULL);
    }
  if (!cprof_test_needs ("python3"))
    return;
  bars = dup_svg_bars (trace, &(CprofExportOptions){ .title = "\xff\xef\xbf\xbf" });
  g_assert_true (g_str_has_prefix (bars, "\ufffd\ufffd 1\n"));
  cprof_assert_contains (bars, " " CPROF_HOSTILE_SHOWN "|Total 1 ");
}

static void
test_graphs_keep_the_widest_bars (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *warnings = NULL;
  g_autofree char *text = NULL;

  for (int i = 1; i <= 3000; i++)
    {
      g_autofree char *stack = g_strdup_printf ("p%d;c%d", i, i);

      cprof_draft_sample (&draft, thread, "page-faults", i, i, stack);
    }
  trace = cprof_draft_finish (&draft);
  text = cprof_fixture_dup_file (cprof_fixture_export (trace, "vega-lite", NULL, &warnings));
  cprof_assert_contains (warnings, "widest 5000 of its 6001 bars");
  cprof_assert_contains (text, "\"p501\"");
  g_assert_null (strstr (text, "\"c501\""));
}

/* Returns NULL after a skip. Runs of spaces become one. */
static char *
dup_pprof (const char *path, const char *view)
{
  g_autoptr (GRegex) spaces = g_regex_new (" +", 0, 0, NULL);
  g_autoptr (CprofTestRun) run = NULL;

  if (!cprof_test_needs ("go"))
    return NULL;
  run = cprof_test_run ("go", "tool", "pprof", view, "-unit=ns", "-nodefraction=0", path);
  g_assert_cmpint (run->status, ==, 0);
  return g_regex_replace_literal (spaces, run->out, -1, 0, " ", 0, NULL);
}

/* Fails unless `go tool pprof -top` has the numbers of each row of @rows, from a report. */
static void
assert_top_agrees (const char *top, JsonArray *rows, const char *self_key, const char *total_key)
{
  g_assert_cmpuint (json_array_get_length (rows), >, 3);
  for (guint i = 0; i < json_array_get_length (rows); i++)
    {
      JsonObject *row = json_array_get_object_element (rows, i);
      gint64 total = json_object_get_int_member_with_default (row, total_key, 0);
      g_autofree char *pattern = g_strdup_printf (
          "^ ?%" G_GINT64_FORMAT "(ns)? \\S+ \\S+ %" G_GINT64_FORMAT "ns \\S+ %s( \\(inline\\))?$",
          json_object_get_int_member_with_default (row, self_key, 0), total,
          json_object_get_string_member (row, "name"));

      /* Async and unfinished sections are the stated exceptions. */
      if (total == 0 || g_str_equal (json_object_get_string_member (row, "name"), "request"))
        continue;
      if (!g_regex_match_simple (pattern, top, G_REGEX_MULTILINE, 0))
        g_error ("%s is not in: %s", pattern, top);
    }
}

static void
test_pprof_agrees_with_the_report (void)
{
  const char *path = cprof_fixture_save (cprof_fixture_everything (), "all.cprof");
  g_autoptr (JsonObject) report = cprof_test_report (path);
  g_autofree char *samples = NULL;
  g_autofree char *sections = NULL;
  g_autoptr (CprofTestRun) run = NULL;

  g_free (cprof_fixture_dup_output (cprof_test_cprof ("export", "-o", "a.pb.gz", path)));
  run = cprof_test_cprof ("export", "--source=sections", "-o", "b.pb.gz", path);
  cprof_assert_contains (run->err, "unfinished sections count for as long as they were seen");
  if ((samples = dup_pprof ("a.pb.gz", "-top")) == NULL)
    return;
  sections = dup_pprof ("b.pb.gz", "-top");
  cprof_assert_contains (samples, "File: app\napp --fast\nType: cpu\n");
  assert_top_agrees (samples,
                     json_object_get_array_member (
                         cprof_test_find (report, "samples", "event", "cpu-clock"), "functions"),
                     "self", "total");
  assert_top_agrees (sections, json_object_get_array_member (report, "sections"), "self_ns",
                     "total_ns");
}

static void
test_pprof_has_lines_and_inline_frames (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autoptr (CprofTrace) hostile = cprof_fixture_hostile ();
  g_autofree char *raw = dup_pprof (cprof_fixture_export (trace, "pprof", NULL, NULL), "-raw");
  g_autofree char *top = dup_pprof (cprof_fixture_export (hostile, "pprof", NULL, NULL), "-top");

  if (raw == NULL)
    return;
  /* One location with two lines. */
  g_assert_true (g_regex_match_simple ("M=1 step app.c:7 [^\n]*\n work app.c:20 ", raw, 0, 0));
  cprof_assert_contains (raw, "M=1 work app.c:21 ");
  cprof_assert_contains (top, "100% " CPROF_HOSTILE_SHOWN "\n");
}

/* Sections nested 3,000 deep, which begin @step_ns apart and all end at 6,000 ns. */
static CprofTrace *
new_deep_trace (int step_ns)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");

  for (int64_t i = 0; i < 3000; i++)
    cprof_draft_edge (&draft, thread, i * step_ns, "frame");
  for (int i = 0; i < 3000; i++)
    cprof_draft_edge (&draft, thread, 6000, NULL);
  return cprof_draft_finish (&draft);
}

static void
test_deep_stacks_are_cut (void)
{
  g_autoptr (CprofTrace) ramp = new_deep_trace (1);
  g_autoptr (CprofTrace) single = new_deep_trace (0);
  g_autofree char *warnings = NULL;
  g_autofree char *folded =
      cprof_fixture_dup_file (cprof_fixture_export (ramp, "folded", NULL, &warnings));
  g_autofree char *again = cprof_fixture_dup_output (cprof_test_cprof (
      "export", "-f", "folded", cprof_fixture_export (ramp, "pprof", NULL, NULL)));
  g_autofree char *whole = dup_export (single, "folded", of_sections);

  cprof_assert_contains (warnings, "cut at a depth of 1000, of 3000");
  cprof_assert_contains (warnings, "mostly \"frame\"");
  g_assert_true (g_str_has_suffix (folded, ";frame;[deeper] 5000\n"));
  g_assert_cmpuint (strlen (folded), <, 1002 * 1002 / 2 * strlen ("frame;") + 10000);
  g_assert_true (g_str_equal (again, folded));
  g_assert_cmpuint (strlen (whole), ==, 3000 * strlen ("frame;") + strlen ("6000\n"));
}

void
cprof_add_summary_tests (void)
{
  g_test_add_func ("/export/stacks/cut-where-they-would-repeat", test_deep_stacks_are_cut);
  g_test_add_func ("/export/folded/has-self-weights", test_folded_has_self_weights);
  g_test_add_func ("/export/folded/imports-again", test_folded_imports_again);
  g_test_add_func ("/export/csv/holds-every-table", test_csv_holds_every_table);
  g_test_add_func ("/export/csv/keeps-formulas-as-text", test_csv_keeps_formulas_as_text);
  g_test_add_func ("/export/svg/has-the-chosen-colors", test_svg_has_the_chosen_colors);
  g_test_add_func ("/export/pages/keep-hostile-names", test_pages_keep_hostile_names);
  g_test_add_func ("/export/graphs/keep-the-widest-bars", test_graphs_keep_the_widest_bars);
  g_test_add_func ("/export/pprof/agrees-with-the-report", test_pprof_agrees_with_the_report);
  g_test_add_func ("/export/pprof/has-lines-and-inline-frames",
                   test_pprof_has_lines_and_inline_frames);
}
