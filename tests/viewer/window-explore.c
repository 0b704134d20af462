/* The follow-up questions: transforms, the call tree, instances, history and bookmarks. */
#include "chart-traces.h"
#include "document/bookmarks.h"
#include "tables/table-list.h"
#include "window-state.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

static const char *
write_calls (const char *name)
{
  return cprof_test_write (name,
                           "main;parse;parse;scan 50\nmain;parse_all;scan 30\n"
                           "main;void app::draw<int>(float);blit 15\nmain;quit 5\n",
                           -1);
}

/* The hidden views have labels of the same texts, and are not found. */
static void
choose_from_menu (const char *row, const char *item)
{
  cprof_ui_right_click (row);
  cprof_ui_click (item);
}

static void
test_call_tree (void)
{
  cprof_ui_open (write_calls ("calls.folded"));
  cprof_ui_click ("text:Call Tree");
  cprof_ui_wait (
      says ("call-tree.names", "main, parse, parse, scan, parse_all, app::draw<…>, quit"));
  g_assert_true (
      g_str_has_prefix (gtk_widget_get_tooltip_text (cprof_ui_find ("text:app::draw<…>")),
                        "void app::draw<int>(float)"));
  cprof_ui_click ("text:parse_all");
  cprof_ui_key ("Right");
  cprof_ui_wait (says ("call-tree.names", "parse_all, scan, app::draw"));
  cprof_ui_key ("Left");
  cprof_ui_wait (says ("call-tree.names", "parse_all, app::draw"));
  /* Siblings are sorted, and stay under their caller. */
  cprof_ui_click ("text:Total");
  cprof_ui_wait (says ("call-tree.names", "main, quit, app::draw<…>, parse_all, parse, parse"));

  cprof_document_set_search (cprof_ui_document (), "blit");
  cprof_ui_wait (says ("call-tree.names", "main, app::draw<…>, blit")
                 && number ("call-tree.n_rows") == 3);
  cprof_document_set_search (cprof_ui_document (), "");
  cprof_ui_click ("text:Bottom-Up");
  cprof_ui_wait (says ("call-tree.names", "quit, blit, scan"));
  cprof_ui_double_click ("text:scan");
  cprof_ui_wait (says ("call-tree.names", "scan, parse_all, parse"));
}

static void
test_chips (void)
{
  cprof_ui_open (write_calls ("calls.folded"));
  cprof_ui_click ("text:Call Tree");
  choose_from_menu ("text:quit", "text:Fold Recursion");
  cprof_ui_wait (says ("call-tree.names", "main, parse, scan, parse_all"));
  /* The function goes, and not every name that has its name in it. */
  choose_from_menu ("text:parse", "text:Hide Function");
  cprof_ui_wait (says ("call-tree.names", "main, scan, parse_all"));
  choose_from_menu ("text:parse_all", "text:Focus on Function");
  cprof_ui_wait (says ("call-tree.names", "parse_all, scan") && number ("call-tree.n_rows") == 2);
  cprof_ui_click ("text:Flame Graph");
  cprof_ui_wait (number ("flame-graph.total") == 30);

  cprof_ui_click ("text:Focus on parse_all");
  cprof_ui_wait (number ("flame-graph.total") == 100);
  g_assert_nonnull (cprof_ui_find ("text:Without parse"));
  cprof_document_set_transform (cprof_ui_document (), CPROF_TRANSFORM_FOCUS, "absent", TRUE);
  cprof_ui_wait (cprof_ui_sees ("Not applied"));
  cprof_ui_click ("text:Focus on absent");
  cprof_ui_wait (!cprof_ui_sees ("Not applied"));
}

static void
test_own_code_everywhere (void)
{
  const char *stacks =
      "app 1 1.0: 1000 cycles:\n\t10 memcpy (/usr/lib/libc.so.6)\n\t20 fill (/home/a/app)\n"
      "\t30 main (/home/a/app)\n\n"
      "app 1 2.0: 1000 cycles:\n\t40 main (/home/a/app)\n\n";
  const char *before = cprof_test_write ("before.txt", stacks, -1);

  cprof_ui_open (cprof_test_write ("after.txt", stacks, -1));
  cprof_ui_click ("text:Functions");
  cprof_ui_wait (says ("functions.names", "fill") && !says ("functions.names", "memcpy"));
  cprof_ui_click ("text:By Function");
  cprof_ui_wait (says ("functions.names", "memcpy"));
  cprof_ui_click ("widget:own-code");
  cprof_ui_wait (number ("functions.n_rows") == 2 && !says ("functions.names", "memcpy"));

  cprof_ui_key ("ctrl+d");
  cprof_ui_choose_file (before);
  cprof_ui_click ("widget:compare-by-function");
  cprof_ui_wait (cprof_ui_sees ("Self Before") && cprof_ui_find ("text:fill") != NULL);
  g_assert_null (cprof_ui_find ("text:memcpy"));
  cprof_ui_key ("ctrl+u");
  cprof_ui_wait (cprof_ui_find ("text:memcpy") != NULL);
  g_assert_false (cprof_ui_sees ("Vanished") || cprof_ui_find ("text:New") != NULL);
}

static void
test_instances (void)
{
  cprof_ui_open (cprof_story_write ());
  cprof_ui_click ("text:Sections");
  choose_from_menu ("text:physics", "text:List Instances");
  cprof_ui_wait (number ("instances.n_rows") == 500);
  /* Of lengths from 4 ms to 44, only the slowest is in the upper half. */
  cprof_ui_point ("widget:instance-histogram");
  cprof_ui_xdotool ("mousedown", "1", "mousemove_relative", "200", "0", "mousemove_relative", "250",
                    "0", "mouseup", "1");
  cprof_ui_wait (number ("instances.n_rows") == 1);
  cprof_ui_click ("text:All Lengths");
  cprof_ui_click ("text:By Thread");
  cprof_ui_wait (says ("instances.names", "main") && cprof_ui_sees ("500 instances"));
  cprof_ui_double_click ("text:2.04 s");
  cprof_ui_wait (says ("view", "timeline") && selected_ms () == 3320);
}

static void
test_search (void)
{
  cprof_ui_open (cprof_test_write (
      "notes.json",
      "[{\"ph\":\"X\",\"name\":\"get\",\"ts\":0,\"dur\":900,\"pid\":1,\"tid\":1,\"args\":{\"url\":"
      "\"/a\"}},"
      "{\"ph\":\"X\",\"name\":\"get\",\"ts\":2000,\"dur\":900,\"pid\":1,\"tid\":1,\"args\":{"
      "\"url\":\"/cart\"}},"
      "{\"ph\":\"X\",\"name\":\"put\",\"ts\":4000,\"dur\":900,\"pid\":1,\"tid\":1}]",
      -1));
  cprof_ui_key ("ctrl+f");
  cprof_ui_type ("cart");
  cprof_ui_wait (says ("search", "1 annotation"));
  cprof_ui_key ("Return");
  cprof_ui_wait (selected_ms () == 2);
  cprof_ui_click ("text:Instances");
  cprof_ui_wait (number ("instances.n_rows") == 1 && says ("instances.names", "/cart"));

  cprof_ui_click ("text:Sections");
  cprof_document_set_search (cprof_ui_document (), "put");
  cprof_ui_wait (number ("sections.n_rows") == 1 && says ("sections.names", "put"));
  cprof_document_set_search (cprof_ui_document (), "");
  cprof_ui_wait (number ("sections.n_rows") == 2);
}

static void
test_back_and_forward (void)
{
  cprof_ui_open (cprof_story_write ());
  cprof_ui_click ("bar:take lock");
  cprof_ui_click ("bar:crunch");
  cprof_ui_key ("Return");
  cprof_ui_wait (span_ms () < 1500);

  cprof_ui_key ("alt+Left");
  cprof_ui_wait (span_ms () == 5040);
  g_assert_true (says ("selection", "crunch"));
  cprof_ui_click ("widget:forward");
  cprof_ui_wait (span_ms () < 1500);
  g_assert_false (gtk_widget_get_sensitive (cprof_ui_find ("widget:forward")));
  cprof_ui_click ("widget:back");
  cprof_ui_wait (span_ms () == 5040);

  cprof_ui_point ("bar:crunch");
  cprof_ui_xdotool ("click", "8");
  cprof_ui_wait (says ("selection", "take lock"));
  cprof_ui_xdotool ("click", "9");
  cprof_ui_wait (says ("selection", "crunch"));

  /* A new selection ends the way forward. */
  cprof_ui_click ("bar:request");
  cprof_ui_wait (!gtk_widget_get_sensitive (cprof_ui_find ("widget:forward")));
}

static void
test_bookmarks (void)
{
  const char *path = cprof_story_write ();

  cprof_ui_open (path);
  cprof_ui_click ("bar:crunch");
  cprof_ui_key ("ctrl+b");
  cprof_ui_wait (cprof_ui_find ("widget:bookmark-note") != NULL);
  cprof_ui_type ("why <so> slow");
  cprof_ui_key ("Return");
  cprof_ui_wait (cprof_document_get_bookmarks (cprof_ui_document ())->len == 1);
  cprof_ui_key ("ctrl+w");

  g_assert_no_errno (g_rename (path, "moved.cprof"));
  cprof_ui_open ("moved.cprof");
  cprof_ui_click ("widget:bookmarks");
  cprof_ui_click ("text:why <so> slow");
  cprof_ui_wait (says ("selection", "crunch") && span_ms () < 1500);
  cprof_ui_click ("widget:bookmarks");
  cprof_ui_click ("widget:remove-bookmark");
  cprof_ui_key ("Escape");
  cprof_ui_key ("ctrl+w");
  cprof_ui_open ("moved.cprof");
  g_assert_cmpuint (cprof_document_get_bookmarks (cprof_ui_document ())->len, ==, 0);
}

static void
test_filter_on_section (void)
{
  cprof_ui_open (cprof_story_write ());
  cprof_ui_click ("bar:crunch");
  cprof_ui_wait (says ("details", "All Instances"));
  cprof_ui_click ("text:Filter");
  cprof_ui_wait (says ("details", "Instances Within the Filter"));
  cprof_ui_click ("text:Sections");
  cprof_ui_wait (number ("sections.n_rows") == 1 && says ("sections.names", "crunch"));
  cprof_ui_click ("text:Only 1 thread");
  cprof_ui_wait (says ("sections.names", "physics"));
}

static void
test_filter_on_phase (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_run ("CPROF_OUTPUT=game.cprof", cprof_test_built ("examples/game"), "30");

  cprof_ui_open ("game.cprof");
  cprof_ui_click ("text:after forest");
  cprof_ui_click ("text:Filter");
  cprof_ui_click ("text:Memory");
  cprof_ui_wait (number ("range.to_ns") > 0 && !says ("memory.names", "start"));
  cprof_ui_settle ();
#ifdef __SANITIZE_ADDRESS__
  /* The C library cannot size the sanitizer's heap, so the snapshot has only one size. */
  g_assert_true (says ("memory.names", "after forest"));
#else
  /* Both sizes of that snapshot, and not only the one that was selected. */
  g_assert_true (says ("memory.names", "after forest, after forest"));
#endif
}

static gboolean
fits (GtkWidget *widget)
{
  if (GTK_IS_COLUMN_VIEW (widget) && gtk_widget_get_mapped (widget))
    {
      GtkAdjustment *across = gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (widget));

      return gtk_adjustment_get_upper (across) <= gtk_adjustment_get_page_size (across);
    }
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (!fits (child))
      return FALSE;
  return TRUE;
}

static void
set_language (const char *language)
{
  g_setenv ("LANGUAGE", language, TRUE);
  /* This makes gettext forget what it has looked up. */
  textdomain (textdomain (NULL));
}

static void
check_small_window (void)
{
  GtkWidget *window = GTK_WIDGET (cprof_ui_window ());

  gtk_window_set_default_size (GTK_WINDOW (window), 1024, 640);
  cprof_ui_open (cprof_story_write ());
  cprof_ui_click ("bar:crunch");
  cprof_document_set_range (cprof_ui_document (), 1234567, 4567891234);
  cprof_ui_wait (cprof_ui_find ("widget:source") != NULL);
  for (int view = 1; view <= 7; view++)
    {
      gtk_widget_activate_action (GTK_WIDGET (cprof_ui_page ()), "page.show-nth-view", "i", view);
      cprof_ui_settle ();
      cprof_ui_wait (fits (window));
      g_assert_cmpint (gtk_widget_get_width (window), <=, 1024);
      g_assert_cmpint (gtk_widget_get_height (window), <=, 640);
      /* The tabs give way to a menu unless all of them fit. */
      g_assert_true (cprof_ui_find ("widget:view-menu") != NULL || cprof_ui_sees (_ ("Memory")));
      g_assert_true (!says ("view", "sections") || cprof_ui_sees (_ ("Maximum")));
    }
}

static void
test_small_window_in_german (void)
{
  set_language ("de");
  if (g_str_equal (_ ("Timeline"), "Timeline"))
    g_test_skip ("this C library translates nothing in the C locale");
  else
    check_small_window ();
  set_language ("");
}

void
cprof_add_explore_tests (void)
{
  cprof_ui_add ("/explore/the-call-tree-opens-sorts-and-inverts", test_call_tree);
  cprof_ui_add ("/explore/menus-add-transforms-and-chips-remove-them", test_chips);
  cprof_ui_add ("/explore/own-code-holds-in-tables-and-comparisons", test_own_code_everywhere);
  cprof_ui_add ("/explore/instances-narrow-group-and-jump", test_instances);
  cprof_ui_add ("/explore/search-finds-annotations-and-filters-tables", test_search);
  cprof_ui_add ("/explore/back-and-forward", test_back_and_forward);
  cprof_ui_add ("/explore/bookmarks-follow-a-moved-trace", test_bookmarks);
  cprof_ui_add ("/explore/filtering-on-a-section-takes-its-thread", test_filter_on_section);
  cprof_ui_add ("/explore/filtering-on-a-phase-keeps-its-snapshot", test_filter_on_phase);
  cprof_ui_add ("/explore/nothing-is-clipped-in-german-at-1024-by-640",
                test_small_window_in_german);
}
