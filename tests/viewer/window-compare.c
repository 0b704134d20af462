/* Compare With…: the table, the differential flame graph, and the way from both to the source. */
#include "tables/rows.h"
#include "tables/table-list.h"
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
  g_assert_true (cprof_ui_sees ("Wall\u00a0time"));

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
test_search (void)
{
  compare_with (
      cprof_sample_trace_write ("before.cprof", &(CprofSampleTrace){ .is_earlier = TRUE }));
  cprof_ui_wait (cprof_ui_sees ("Vanished") && cprof_ui_find ("text:+100.0%") != NULL);
  cprof_ui_key ("ctrl+f");
  cprof_ui_type ("legacy");
  cprof_ui_wait (cprof_ui_find ("text:legacy") != NULL && cprof_ui_find ("text:+100.0%") == NULL);
  cprof_ui_key ("Return");
  cprof_ui_wait (cprof_shown_line () == 180);
  g_assert_true (cprof_ui_sees ("Vanished"));
}

static gboolean
has_running_spinner (GtkWidget *widget)
{
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (has_running_spinner (child))
      return TRUE;
  return GTK_IS_SPINNER (widget) && gtk_spinner_get_spinning (GTK_SPINNER (widget));
}

static void
test_rests (void)
{
  compare_with (cprof_sample_trace_write ("before.cprof", NULL));
  cprof_ui_wait (cprof_ui_sees ("Verdict"));
  g_assert_false (has_running_spinner (GTK_WIDGET (cprof_ui_page ())));
}

/* Whether the row of a cell's label is selected. */
static gboolean
is_selected (const char *target)
{
  GtkWidget *label = cprof_ui_find (target);

  return label != NULL
         && (gtk_widget_get_state_flags (
                 gtk_widget_get_parent (gtk_widget_get_parent (gtk_widget_get_parent (label))))
             & GTK_STATE_FLAG_SELECTED);
}

static void
test_sorts_and_closes (void)
{
  g_autoptr (GString) stacks = g_string_new (NULL);
  const char *before;

  for (int i = 100; i < 700; i++)
    g_string_append_printf (stacks, "f%d %d\n", i, i);
  before = cprof_test_write ("before.folded", stacks->str, -1);
  cprof_ui_open (cprof_test_write ("after.folded", stacks->str, -1));
  cprof_ui_key ("ctrl+d");
  cprof_ui_choose_file (before);
  cprof_ui_click ("text:Function");
  cprof_ui_click ("text:f102");
  cprof_ui_click ("text:Before");
  cprof_ui_wait (cprof_ui_find ("text:f690") != NULL);
  cprof_ui_click ("text:Function");
  cprof_ui_wait (cprof_ui_find ("text:f110") != NULL && is_selected ("text:f102"));
  cprof_ui_click ("text:Function");
  cprof_ui_wait (cprof_ui_find ("text:f690") != NULL && !is_selected ("text:f697"));
  /* Both halves of a double click count: largest first, then smallest first. */
  cprof_ui_double_click ("text:After");
  cprof_ui_wait (cprof_ui_find ("text:f110") != NULL);
  cprof_ui_click ("widget:compare-close");
  cprof_ui_wait (!cprof_ui_sees ("Comparison"));
}

static const char *
first_name (void)
{
  GtkWidget *view =
      gtk_widget_get_ancestor (cprof_ui_find ("text:Total Before"), CPROF_TYPE_TABLE_LIST);

  return cprof_table_name (cprof_table_list_get_table (CPROF_TABLE_LIST (view)), 0).text;
}

static void
test_totals_of_a_caller (void)
{
  const char *before =
      cprof_test_write ("before.folded", "main;outer;leaf 7770\nmain;rest 9000\nmain 1\n", -1);

  cprof_ui_open (
      cprof_test_write ("after.folded", "main;outer;leaf 1110\nmain;rest 9000\nmain 1\n", -1));
  cprof_ui_key ("ctrl+d");
  cprof_ui_choose_file (before);
  cprof_ui_click ("text:Total Before");
  /* Only main has these totals, and they come almost wholly from its callees. */
  cprof_ui_wait (cprof_ui_find ("text:16771") != NULL && cprof_ui_find ("text:10111") != NULL);
  cprof_ui_wait (g_str_equal (first_name (), "main"));
  cprof_ui_click ("text:Δ Total");
  cprof_ui_wait (g_str_equal (first_name (), "rest"));
  /* With no time of its own it is no place. */
  g_assert_null (cprof_ui_find ("text:outer"));
  cprof_ui_click ("widget:compare-by-function");
  cprof_ui_wait (cprof_ui_find ("text:outer") != NULL);
}

static void
test_part (void)
{
  CprofFilter filter = { .from_ns = 0, .to_ns = 15000000 };
  const char *before = cprof_sample_trace_write ("before.cprof", NULL);

  cprof_window_open (cprof_ui_window (), cprof_sample_trace_write ("after.cprof", NULL), &filter);
  cprof_ui_wait (cprof_ui_is_loaded ());
  cprof_ui_key ("ctrl+d");
  cprof_ui_choose_file (before);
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
  cprof_ui_add ("/compare/search-filters-and-steps", test_search);
  cprof_ui_add ("/compare/nothing-spins-afterwards", test_rests);
  cprof_ui_add ("/compare/sorts-from-the-top-and-closes", test_sorts_and_closes);
  cprof_ui_add ("/compare/a-caller-has-totals-that-sort", test_totals_of_a_caller);
  cprof_ui_add ("/compare/says-when-only-a-part-was-loaded", test_part);
  cprof_ui_add ("/compare/says-when-nothing-is-in-common", test_nothing_in_common);
}
