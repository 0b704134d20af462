/* cprof-trace.h, as a front end uses it. */
#include "fixtures.h"
#include "io/export/handoff.h"

#include <locale.h>

static CprofTraceWalkStep
list_node (const CprofTraceNode *node, gpointer text)
{
  g_string_append_printf (text, "%u %s %g-%g %g/%g %s:%u %u\n", node->depth, node->name,
                          node->start, node->end, node->self, node->total,
                          node->file != NULL ? node->file : "", node->line, node->status);
  if (g_str_equal (node->name, "skip"))
    return CPROF_TRACE_WALK_SKIP_CHILDREN;
  return g_str_equal (node->name, "stop") ? CPROF_TRACE_WALK_STOP : CPROF_TRACE_WALK_CONTINUE;
}

static char *
dup_walk (const CprofTrace *trace, const CprofTraceOptions *options)
{
  GString *text = g_string_new (NULL);

  g_assert_true (cprof_trace_walk (trace, options, list_node, text, NULL));
  return g_string_free (text, FALSE);
}

static void
test_walk_gives_spans_and_status (void)
{
  static const char *const stacks[] = {
    "[truncated];malloc", "a:1;+b:2", "pthread_mutex_lock;sys_futex", "skip;x", "stop;y",
  };
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *nodes = NULL;

  for (int i = 0; i < (int) G_N_ELEMENTS (stacks); i++)
    cprof_draft_sample (&draft, thread, "page-faults", i, 2, stacks[i]);
  trace = cprof_draft_finish (&draft);
  nodes = dup_walk (trace, NULL);
  g_assert_cmpstr (nodes, ==,
                   "0 all 0-1 0/10 :0 0\n"
                   "1 [truncated] 0-0.2 0/2 :0 16\n"
                   "2 malloc 0-0.2 2/2 :0 2\n"
                   "1 a 0.2-0.4 0/2 app.c:1 0\n"
                   "2 b 0.2-0.4 2/2 app.c:2 1\n"
                   "1 pthread_mutex_lock 0.4-0.6 0/2 :0 4\n"
                   "2 sys_futex 0.4-0.6 2/2 :0 8\n"
                   "1 skip 0.6-0.8 0/2 :0 0\n"
                   "1 stop 0.8-1 0/2 :0 0\n");
}

static void
test_loads_a_part (void)
{
  const char *path = cprof_fixture_save (cprof_fixture_everything (), "all.cprof");
  CprofTraceOptions options = { .from_ns = 3500, .threads = (const char *[]){ "app", NULL } };
  g_autoptr (CprofTrace) trace = cprof_trace_load (path, &options, NULL);
  g_auto (GStrv) events = cprof_trace_dup_events (trace);
  g_autofree char *nodes = dup_walk (trace, NULL);

  g_assert_cmpstr (cprof_trace_title (trace), ==, "app --fast");
  g_assert_true (g_strv_contains ((const char **) events, "cpu-clock"));
  g_assert_cmpstr (
      nodes, ==,
      "0 all 0-1 0/2000 :0 0\n1 main 0-1 0/2000 app.c:4 0\n2 malloc 0-1 2000/2000 :0 2\n");
}

static void
test_exports_as_the_command_does (void)
{
  const char *path = cprof_fixture_save (cprof_fixture_everything (), "all.cprof");
  const char *out = cprof_test_scratch ("out.svg");
  CprofTraceOptions options = {
    .to_ns = 3500, .flags = CPROF_TRACE_BOTTOM_UP, .title = "T", .color_by = "module"
  };
  g_autofree char *expected = cprof_fixture_dup_output (cprof_test_cprof (
      "export", "-f", "svg", "--to=3500ns", "--bottom-up", "--title=T", "--color-by=module", path));
  g_autoptr (CprofTrace) trace = cprof_trace_load (path, NULL, NULL);

  for (int streams = 0; streams < 2; streams++)
    {
      g_autofree char *text = NULL;

      g_assert_true (streams ? cprof_trace_convert (path, "svg", out, &options, NULL, NULL)
                             : cprof_trace_export (trace, NULL, out, &options, NULL, NULL));
      text = cprof_fixture_dup_file (out);
      g_assert_cmpstr (text, ==, expected);
      cprof_test_write ("out.svg", "", 0);
    }
}

static void
test_refuses_nonsense (void)
{
  const CprofTraceOptions cases[] = {
    { .from_ns = -1 }, { .from_ns = 2, .to_ns = 1 }, { .source = 9 }, { .color_by = "size" },
    { .table = "x" },  { .flags = 1 << 6 },
  };
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  const char *out = cprof_test_scratch ("out");

  for (size_t i = 0; i <= G_N_ELEMENTS (cases); i++)
    {
      gboolean is_format = i == G_N_ELEMENTS (cases);
      g_autoptr (GError) error = NULL;

      g_assert_false (cprof_trace_export (trace, is_format ? "png" : "svg", out,
                                          is_format ? NULL : &cases[i], NULL, &error));
      g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT);
    }
}

static gboolean
refuse (double fraction, gpointer data)
{
  return FALSE;
}

static void
test_can_be_cancelled (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  const char *out = cprof_test_scratch ("out");
  g_autoptr (CprofTrace) trace = NULL;

  for (int i = 0; i < 200000; i++)
    cprof_draft_edge (&draft, thread, i, i % 2 == 0 ? "work" : NULL);
  trace = cprof_draft_finish (&draft);
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_false (cprof_trace_export (
          trace, format->name, out, &(CprofTraceOptions){ .progress = refuse }, NULL, &error));
      g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED);
      g_assert_false (g_file_test (out, G_FILE_TEST_EXISTS));
    }
}

static gboolean
stop_serving (double fraction, gpointer data, GError **error)
{
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "stopped");
  return FALSE;
}

static void
test_handoff_can_be_stopped (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autoptr (CprofHandoff) first =
      cprof_handoff_new (&(CprofExportInput){ trace }, NULL, NULL, NULL);
  g_autoptr (CprofHandoff) second =
      cprof_handoff_new (&(CprofExportInput){ trace }, NULL, NULL, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_cmpstr (strrchr (cprof_handoff_url (first), '/'), !=,
                   strrchr (cprof_handoff_url (second), '/'));
  g_assert_false (cprof_handoff_serve (first, &(CprofProgress){ stop_serving }, &error));
  g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED);
}

static GBytes *
export_bytes (const CprofTrace *trace, const char *format)
{
  g_autoptr (GMappedFile) file =
      g_mapped_file_new (cprof_fixture_export (trace, format, NULL, NULL), FALSE, NULL);

  return g_mapped_file_get_bytes (file);
}

static void
test_ignores_a_decimal_comma (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();

  if (!cprof_test_needs ("localedef"))
    return;
  /* Latin-1 takes a fraction of the time to compile, and the numbers are the same. */
  cprof_test_run_free (cprof_test_run ("localedef", "-i", "de_DE", "-f", "ISO-8859-1",
                                       cprof_test_scratch ("comma")));
  g_setenv ("LOCPATH", cprof_test_scratch ("."), TRUE);
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    {
      g_autoptr (GBytes) plain = export_bytes (trace, format->name);
      g_autoptr (GBytes) german = NULL;

      if (setlocale (LC_NUMERIC, "comma") == NULL)
        {
          g_test_skip ("the German locale's sources are not installed");
          break;
        }
      g_assert_cmpstr (localeconv ()->decimal_point, ==, ",");
      german = export_bytes (trace, format->name);
      setlocale (LC_NUMERIC, "C");
      g_assert_true (g_bytes_equal (plain, german));
    }
  g_unsetenv ("LOCPATH");
}

static void
test_example_draws_a_flame_graph (void)
{
  const char *path = cprof_test_write ("in.folded", "main;a<b 3\nmain 1\n", -1);
  g_autofree char *source = cprof_fixture_dup_file (cprof_test_source ("examples/flame-graph.c"));
  g_auto (GStrv) lines = g_strsplit (source, "\n", -1);
  g_autofree char *svg =
      cprof_fixture_dup_output (cprof_test_run (cprof_test_built ("examples/flame-graph"), path));

  g_assert_cmpuint (g_strv_length (lines), <, 40);
  cprof_assert_contains (svg, "y='36' width='900.00' height='17'><title>a&lt;b</title>");
}

void
cprof_add_library_tests (void)
{
  g_test_add_func ("/export/library/walk-gives-spans-and-status", test_walk_gives_spans_and_status);
  g_test_add_func ("/export/library/loads-a-part", test_loads_a_part);
  g_test_add_func ("/export/library/exports-as-the-command-does", test_exports_as_the_command_does);
  g_test_add_func ("/export/library/refuses-nonsense", test_refuses_nonsense);
  g_test_add_func ("/export/library/can-be-cancelled", test_can_be_cancelled);
  g_test_add_func ("/export/library/handoff-can-be-stopped", test_handoff_can_be_stopped);
  g_test_add_func ("/export/library/ignores-a-decimal-comma", test_ignores_a_decimal_comma);
  g_test_add_func ("/export/library/example-draws-a-flame-graph", test_example_draws_a_flame_graph);
}
