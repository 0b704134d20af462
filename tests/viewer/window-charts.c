/* The timeline, the flame graph, the tables and the search, under a real pointer and keyboard. */
#include "chart-traces.h"
#include "window-state.h"

#include "cprof.h"
#include "timeline/timeline.h"

static void
test_zoom_and_pan (void)
{
  double from_ns;

  cprof_ui_open (cprof_story_write ());
  g_assert_cmpfloat (span_ms (), ==, 5040);
  cprof_ui_point ("ruler:4000000000");
  cprof_ui_xdotool ("keydown", "ctrl", "click", "--repeat", "4", "--delay", "10", "4", "keyup",
                    "ctrl");
  cprof_ui_wait (span_ms () < 2000);
  /* The time under the pointer is still four fifths of the way across. */
  g_assert_cmpfloat_with_epsilon ((4000 - number ("timeline.from_ns") / CPROF_MS) / span_ms (),
                                  0.79, 0.03);

  cprof_ui_double_click ("bar:crunch");
  cprof_ui_wait (span_ms () < 1200 && number ("timeline.from_ns") < 2000 * CPROF_MS);
  from_ns = number ("timeline.from_ns");
  cprof_ui_drag ("bar:malloc", "bar:hot");
  cprof_ui_wait (number ("timeline.from_ns") > from_ns + 450 * CPROF_MS);
  from_ns = number ("timeline.from_ns");
  cprof_ui_key ("a");
  cprof_ui_wait (number ("timeline.from_ns") < from_ns);
  cprof_ui_key ("w");
  cprof_ui_wait (span_ms () < 800);
  cprof_ui_click ("overview:4500000000");
  cprof_ui_wait (number ("timeline.from_ns") > 4000 * CPROF_MS);
  cprof_ui_key ("Home");
  cprof_ui_wait (span_ms () == 5040);
}

static void
test_range_and_threads (void)
{
  double n_bands;

  cprof_ui_open (cprof_story_write ());
  cprof_ui_drag ("ruler:1500000000", "ruler:2500000000");
  cprof_ui_wait (number ("range.to_ns") > 0);
  g_assert_cmpfloat_with_epsilon (number ("range.from_ns") / CPROF_MS, 1500, 15);
  g_assert_cmpfloat_with_epsilon (number ("range.to_ns") / CPROF_MS, 2500, 15);
  cprof_ui_click ("thread:worker");
  cprof_ui_click ("text:Flame Graph");
  cprof_ui_wait (number ("flame-graph.total") > 0 && number ("flame-graph.total") < 520 * CPROF_MS);
  cprof_ui_key ("ctrl+3");
  cprof_ui_wait (number ("sections.n_rows") == 1 && says ("sections.names", "crunch"));

  cprof_ui_click ("widget:clear-range");
  cprof_ui_wait (number ("sections.n_rows") == 2);
  cprof_ui_click ("widget:thread-menu");
  cprof_ui_click ("text:main (7)");
  cprof_ui_wait (number ("sections.n_rows") == 5);
  cprof_ui_key ("Escape");

  cprof_ui_click ("text:Timeline");
  n_bands = number ("timeline.n_bands");
  cprof_ui_click ("fold:main");
  cprof_ui_wait (number ("timeline.n_bands") == n_bands - 3);
}

static void
test_many_threads (void)
{
  g_autoptr (GString) events = g_string_new ("[");
  graphene_rect_t bounds;

  for (int tid = 1; tid <= 300; tid++)
    g_string_append_printf (
        events, "{\"ph\":\"X\",\"name\":\"job\",\"ts\":%d,\"dur\":1,\"pid\":1,\"tid\":%d},", tid,
        tid);
  cprof_ui_open (cprof_test_write ("threads.json", events->str, -1));
  cprof_ui_click ("widget:thread-menu");
  cprof_ui_type ("277");
  cprof_ui_click ("text:Thread 277");
  cprof_ui_wait (cprof_page_locate (cprof_ui_page (), "thread:Thread 277", &bounds));

  /* It stays in the list, which is too short for all. */
  cprof_ui_click ("widget:thread-search");
  cprof_ui_key ("ctrl+a");
  cprof_ui_key ("BackSpace");
  cprof_ui_wait (cprof_ui_find ("text:Thread 2") != NULL);
  g_assert_nonnull (cprof_ui_find ("text:Thread 277"));
  cprof_ui_click ("text:Untick All");
  cprof_ui_wait (number ("threads") == 0);
}

static void
test_deep_flame_graph (void)
{
  g_autoptr (GString) stacks = g_string_new (NULL);
  graphene_rect_t bounds;

  for (int depth = 0; depth < 200; depth++)
    g_string_append (stacks, "outer;");
  g_string_append (stacks, "leaf 1\n");
  cprof_ui_open (cprof_test_write ("deep.folded", stacks->str, -1));
  cprof_ui_wait (number ("flame-graph.total") == 1);
  cprof_document_set_search (cprof_ui_document (), "leaf");
  cprof_ui_settle ();
  cprof_ui_key ("ctrl+g");
  cprof_ui_wait (says ("selection", "leaf"));
  cprof_ui_click ("text:Bottom-Up");
  cprof_ui_settle ();
  g_assert_true (cprof_page_locate (cprof_ui_page (), "bar:leaf", &bounds));
}

static void
test_typing_at_once (void)
{
  GtkSettings *settings = gtk_settings_get_default ();
  gboolean did_animate;

  cprof_ui_open (cprof_story_write ());
  g_object_get (settings, "gtk-enable-animations", &did_animate, NULL);
  g_object_set (settings, "gtk-enable-animations", TRUE, NULL);
  /* GTK drops the keys for a widget that is not mapped, and they may come before any frame. */
  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_page ()), "page.search", NULL);
  g_assert_nonnull (cprof_ui_find ("widget:search-entry"));
  g_object_set (settings, "gtk-enable-animations", did_animate, NULL);
}

static void
test_keys_after_closing_a_tab (void)
{
  /* The first loads out of sight, and has never had the focus. */
  cprof_window_open (cprof_ui_window (), cprof_story_write (), NULL);
  cprof_ui_open (cprof_sample_trace_write ("other.cprof", NULL));
  cprof_ui_key ("ctrl+w");
  cprof_ui_wait (span_ms () == 5040);
  cprof_ui_settle ();
  cprof_ui_key ("w");
  cprof_ui_wait (span_ms () < 5040);

  cprof_ui_click ("text:Sections");
  cprof_ui_key ("ctrl+1");
  cprof_ui_key ("Home");
  cprof_ui_wait (span_ms () == 5040);
}

static void
test_tables (void)
{
  cprof_ui_open (cprof_story_write ());
  cprof_ui_key ("ctrl+3");
  cprof_ui_wait (says ("sections.names", "draw, physics, request"));
  cprof_ui_click ("text:Blocked");
  cprof_ui_wait (says ("sections.names", "take lock, draw"));
  cprof_ui_click ("text:Section");
  cprof_ui_wait (says ("sections.names", "crunch, draw, physics"));
  cprof_ui_click ("text:Section");
  cprof_ui_wait (says ("sections.names", "physics, draw, crunch"));

  cprof_ui_click ("text:44.0 ms");
  cprof_ui_wait (says ("view", "timeline") && selected_ms () == 3320 && span_ms () < 100);

  cprof_ui_key ("ctrl+4");
  cprof_ui_click ("text:By Function");
  cprof_ui_click ("text:malloc");
  cprof_ui_wait (says ("details", "Callers\nrun: 250 ms"));
  cprof_ui_key ("Up");
  cprof_ui_wait (says ("selection", "hot"));
}

static void
test_flame_graph (void)
{
  GtkToggleButton *button;
  graphene_rect_t bounds;

  cprof_ui_open (cprof_story_write ());
  cprof_ui_click ("text:Flame Graph");
  cprof_ui_click ("bar:malloc");
  cprof_ui_wait (says ("flame-graph.zoom", "malloc") && says ("selection", "malloc"));
  cprof_ui_key ("Left");
  cprof_ui_wait (says ("selection", "hot") && !says ("flame-graph.zoom", "malloc"));

  cprof_ui_click ("widget:hide-entry");
  cprof_ui_type ("hot");
  cprof_ui_key ("Return");
  cprof_ui_wait (!cprof_page_locate (cprof_ui_page (), "bar:hot", &bounds));
  g_assert_cmpfloat (number ("flame-graph.total"), ==, 1000 * CPROF_MS);
  cprof_ui_click ("text:Bottom-Up");
  cprof_ui_wait (cprof_page_get_flame_options (cprof_ui_page ())->bottom_up);

  /* An open list takes the keys, and would take the next click too. */
  button = GTK_TOGGLE_BUTTON (gtk_widget_get_first_child (cprof_ui_find ("widget:source-chooser")));
  cprof_ui_click ("widget:source-chooser");
  cprof_ui_wait (gtk_toggle_button_get_active (button));
  cprof_ui_key ("Down");
  cprof_ui_key ("Return");
  cprof_ui_wait (!gtk_toggle_button_get_active (button));
  cprof_ui_click ("bar:physics");
  cprof_ui_wait (says ("details", "Calls: 500") && says ("legend", "physics"));
}

static void
test_search (void)
{
  cprof_ui_open (cprof_story_write ());
  cprof_ui_key ("ctrl+f");
  cprof_ui_type ("lock|malloc");
  cprof_ui_wait (says ("search", "CPU samples: 250 ms (25.0%)"));
  cprof_ui_key ("Return");
  cprof_ui_wait (selected_ms () == 100);
  cprof_ui_key ("ctrl+g");
  cprof_ui_wait (selected_ms () == 2750);
  cprof_ui_key ("shift+Return");
  cprof_ui_wait (selected_ms () == 100);
  cprof_ui_key ("Escape");
  cprof_ui_wait (cprof_document_get_match (cprof_ui_document ()) == NULL);

  /* The keys are the timeline's again. */
  cprof_ui_key ("Right");
  cprof_ui_wait (says ("selection", "crunch") && cprof_ui_sees ("<b>big</b>"));
  cprof_ui_key ("m");
  cprof_ui_wait (number ("range.from_ns") == 2000 * CPROF_MS);
}

static void
test_four_finds (void)
{
  static const char *const finds[][2] = {
    { "text:hot", "game.c:42 · Inlined" },
    { "text:Frame 333", "“physics” took 40.0 ms more" },
    { "text:take lock", "Blocked: 800 ms (80.0%)" },
    { "text:after level", "Growth: +48.0 MiB" },
  };

  cprof_ui_open (cprof_story_write ());
  for (size_t i = 0; i < G_N_ELEMENTS (finds); i++)
    {
      cprof_ui_click (finds[i][0]);
      cprof_ui_wait (says ("details", finds[i][1]));
      cprof_ui_click ("widget:clear-selection");
      cprof_ui_wait (says ("details", "Where to Look"));
    }
}

static void
test_keys_after_where_to_look (void)
{
  cprof_ui_open (cprof_story_write ());
  cprof_ui_click ("text:hot");
  cprof_ui_wait (says ("selection", "hot"));
  cprof_ui_key ("w");
  cprof_ui_wait (span_ms () < 5040);
  cprof_ui_key ("Escape");
  cprof_ui_wait (says ("details", "Where to Look"));

  cprof_ui_click ("text:Flame Graph");
  cprof_ui_click ("text:take lock");
  cprof_ui_wait (says ("selection", "take lock"));
  cprof_ui_key ("Escape");
  cprof_ui_wait (says ("details", "Where to Look"));
}

static void
test_flame_graphs_of_a_section (void)
{
  cprof_ui_open (cprof_story_write ());
  cprof_ui_click ("bar:crunch");
  cprof_ui_click ("text:Flame Graph of This One");
  cprof_ui_wait (says ("view", "flame-graph") && number ("flame-graph.total") == 999 * CPROF_MS);
  g_assert_cmpfloat (number ("threads"), ==, 1);
  cprof_ui_click ("text:Flame Graph of All");
  cprof_ui_wait (cprof_transforms_have (cprof_document_get_transforms (cprof_ui_document ()),
                                        CPROF_TRANSFORM_IN_SECTION));
  g_assert_cmpfloat (number ("range.from_ns"), ==, -1);
}

static void
test_measure_pin_and_resize (void)
{
  CprofTimeline *timeline;
  CprofScene *scene;
  double gutter_px;

  cprof_ui_open (cprof_story_write ());
  timeline = CPROF_TIMELINE (cprof_ui_find ("widget:timeline"));
  scene = cprof_timeline_get_scene (timeline);
  cprof_ui_xdotool ("keydown", "ctrl");
  cprof_ui_drag ("ruler:1000000000", "ruler:3000000000");
  cprof_ui_xdotool ("keyup", "ctrl");
  cprof_ui_wait (ABS (cprof_timeline_get_measure (timeline) - 2000 * CPROF_MS) < 20 * CPROF_MS);
  g_assert_false (cprof_document_is_filtered (cprof_ui_document ()));
  cprof_ui_key ("Escape");
  cprof_ui_wait (cprof_timeline_get_measure (timeline) == CPROF_UNKNOWN);

  cprof_ui_right_click ("thread:worker");
  cprof_ui_click ("text:Pin or Unpin Thread");
  cprof_ui_wait (cprof_bands_get (scene->bands, 0)->is_pinned);
  g_assert_cmpuint (cprof_bands_get (scene->bands, 0)->thread, ==, 1);

  /* The edge of the names is a margin before the start of the trace. */
  gutter_px = scene->gutter_px;
  cprof_ui_point ("ruler:0");
  cprof_ui_xdotool ("mousemove_relative", "--", "-11", "0", "mousedown", "1", "mousemove_relative",
                    "90", "0");
  cprof_ui_wait (scene->gutter_px > gutter_px + 80);
  cprof_ui_xdotool ("mouseup", "1");
}

static void
test_only_views_with_data (void)
{
  cprof_ui_open (cprof_test_write ("stacks.folded", "a;b 3\na;c 1\n", -1));
  cprof_ui_wait (says ("view", "flame-graph") && number ("flame-graph.total") == 4);
  g_assert_nonnull (cprof_ui_find ("text:Functions"));
  g_assert_null (cprof_ui_find ("text:Timeline"));
  g_assert_null (cprof_ui_find ("text:Memory"));
}

/* Records one more mark, and returns the end of the trace once the window has it. */
static double
grow (void)
{
  int64_t old_ns = cprof_trace_end_ns (cprof_document_get_trace (cprof_ui_document ()));

  cprof_mark ("tick");
  cprof_ui_wait (cprof_trace_end_ns (cprof_document_get_trace (cprof_ui_document ())) > old_ns);
  return cprof_trace_end_ns (cprof_document_get_trace (cprof_ui_document ()));
}

static void
test_live (void)
{
  double end_ns;

  g_assert_cmpint (cprof_recording_start (cprof_test_scratch ("live.cprof"), NULL), ==, 0);
  cprof_mark ("start");
  cprof_ui_open (cprof_test_scratch ("live.cprof"));
  grow ();
  cprof_ui_click ("widget:page.zoom-in");
  end_ns = grow ();
  g_assert_cmpfloat (number ("timeline.to_ns"), ==, end_ns);

  cprof_ui_key ("a");
  cprof_ui_wait (number ("timeline.to_ns") < end_ns);
  grow ();
  g_assert_cmpfloat (number ("timeline.to_ns"), <, end_ns);

  cprof_ui_click ("widget:follow");
  cprof_ui_wait (number ("timeline.to_ns") > end_ns);
  end_ns = grow ();
  g_assert_cmpfloat (number ("timeline.to_ns"), ==, end_ns);
  cprof_recording_stop ();
  cprof_ui_wait (cprof_ui_find ("widget:follow") == NULL);
}

void
cprof_add_chart_tests (void)
{
  cprof_ui_add ("/charts/zoom-and-pan", test_zoom_and_pan);
  cprof_ui_add ("/charts/a-range-and-threads-filter-every-view", test_range_and_threads);
  cprof_ui_add ("/charts/one-of-many-threads-is-found-and-unticked", test_many_threads);
  cprof_ui_add ("/charts/another-flame-graph-starts-at-its-root", test_deep_flame_graph);
  cprof_ui_add ("/charts/search-takes-keys-at-once", test_typing_at_once);
  cprof_ui_add ("/charts/keys-reach-the-timeline-from-another-tab-or-view",
                test_keys_after_closing_a_tab);
  cprof_ui_add ("/charts/tables-sort-and-lead-to-the-slowest", test_tables);
  cprof_ui_add ("/charts/flame-graph-zooms-hides-and-changes-source", test_flame_graph);
  cprof_ui_add ("/charts/only-views-with-data-are-offered", test_only_views_with_data);
  cprof_ui_add ("/charts/search-weighs-and-steps", test_search);
  cprof_ui_add ("/charts/each-of-four-faults-is-one-click-away", test_four_finds);
  cprof_ui_add ("/charts/keys-work-after-a-click-in-where-to-look", test_keys_after_where_to_look);
  cprof_ui_add ("/charts/a-section-opens-its-flame-graphs", test_flame_graphs_of_a_section);
  cprof_ui_add ("/charts/the-timeline-measures-pins-and-resizes", test_measure_pin_and_resize);
  cprof_ui_add ("/charts/live-tracks-the-newest-until-scrolled-back", test_live);
}
