/* Compare With…: the table, the differential flame graph, and the way from both to the source. */
#include "window-tests.h"

static void
compare_with (const char *earlier)
{
  cprof_ui_open (cprof_sample_trace_write ("after.cprof", NULL));
  cprof_ui_key ("ctrl+d");
  cprof_ui_choose_file (earlier);
}

static void
test_table_and_graph (void)
{
  compare_with (
      cprof_sample_trace_write ("before.cprof", &(CprofSampleTrace){ .is_earlier = TRUE }));
  cprof_ui_wait (cprof_ui_sees ("+100.0%") && cprof_ui_sees ("Vanished"));

  cprof_ui_click ("text:render");
  cprof_ui_wait (cprof_shown_line () == 150);
  /* Only the earlier run knows where this one was. */
  cprof_ui_click ("text:legacy");
  cprof_ui_wait (cprof_shown_line () == 180);
  cprof_ui_click ("bar:parse");
  cprof_ui_wait (cprof_shown_line () == 120);

  cprof_ui_click ("widget:compare-data");
  cprof_ui_key ("Down");
  cprof_ui_key ("Return");
  cprof_ui_click ("text:hot");
  cprof_ui_wait (cprof_shown_line () == 121);

  g_assert_false (cprof_ui_sees ("Whole traces"));
  cprof_document_set_range (cprof_ui_document (), 0, 1000);
  cprof_ui_wait (cprof_ui_sees ("Whole traces"));

  cprof_ui_click ("widget:compare-close");
  cprof_ui_wait (!cprof_ui_sees ("Comparison"));
}

static void
test_part (void)
{
  CprofFilter filter = { .from_ns = 0, .to_ns = 15000000 };

  cprof_window_open (cprof_ui_window (), cprof_sample_trace_write ("after.cprof", NULL), &filter);
  cprof_ui_wait (cprof_ui_is_loaded ());
  cprof_ui_key ("ctrl+d");
  cprof_ui_choose_file (cprof_sample_trace_write ("before.cprof", NULL));
  cprof_ui_wait (cprof_ui_sees ("Only a part of this trace was loaded"));
}

static void
test_nothing_in_common (void)
{
  compare_with (cprof_test_write ("other.folded", "a;b 1\n", -1));
  cprof_ui_wait (cprof_ui_sees ("Could Not Compare"));
}

void
cprof_add_compare_tests (void)
{
  cprof_ui_add ("/compare/table-and-graph-lead-to-the-source", test_table_and_graph);
  cprof_ui_add ("/compare/says-when-only-a-part-was-loaded", test_part);
  cprof_ui_add ("/compare/says-when-nothing-is-in-common", test_nothing_in_common);
}
