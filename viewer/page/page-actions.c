/* The page's actions and their keys. */
#include "page/page-private.h"

#include "common/parts.h"
#include "tables/instance-view.h"
#include "waits/causes.h"

#define N_NUMBERED_VIEWS 9

static const char *
selected_name (CprofPage *self)
{
  uint32_t site = cprof_document_get_selection (self->document)->site;

  if (site == CPROF_NONE)
    return NULL;
  return cprof_catalog_site (cprof_document_get_catalog (self->document), site)->name;
}

static gboolean
get_selection_range (CprofPage *self, int64_t *from_ns, int64_t *to_ns)
{
  return cprof_selection_range (cprof_document_get_trace (self->document),
                                cprof_document_get_selection (self->document), from_ns, to_ns)
         && *to_ns > *from_ns;
}

static gboolean
has_name (GSimpleAction *action, const char *name)
{
  return g_str_equal (g_action_get_name (G_ACTION (action)), name);
}

static void
show_view (GSimpleAction *action, GVariant *name, gpointer self)
{
  cprof_page_show_view (self, g_variant_get_string (name, NULL));
}

static void
show_nth_view (GSimpleAction *action, GVariant *number, gpointer data)
{
  CprofPage *self = data;
  int n_to_go = g_variant_get_int32 (number);

  for (GtkWidget *view = gtk_widget_get_first_child (GTK_WIDGET (self->views)); view != NULL;
       view = gtk_widget_get_next_sibling (view))
    if (gtk_widget_get_visible (view) && --n_to_go == 0)
      cprof_page_show_view (self, gtk_stack_page_get_name (gtk_stack_get_page (self->views, view)));
}

static void
search (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;

  cprof_search_bar_open (self->search_bar,
                         has_name (action, "search") ? NULL : selected_name (self));
}

static void
on_search_toggled (CprofPage *self)
{
  if (!gtk_revealer_get_reveal_child (cprof_search_bar_get_revealer (self->search_bar)))
    gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
step_search (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;
  GtkWidget *view = gtk_stack_get_visible_child (self->views);
  CprofTableList *list = cprof_table_list_find (view);
  gboolean backwards = has_name (action, "search-previous");

  if (CPROF_IS_FLAME_VIEW (view))
    cprof_flame_graph_step_match (cprof_flame_view_get_graph (self->flame_view), backwards);
  else if (list != NULL)
    cprof_table_list_step_match (list, backwards);
  else
    cprof_document_step_search (self->document, backwards);
}

static void
zoom (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;
  CprofFlameGraph *graph = cprof_flame_view_get_graph (self->flame_view);
  CprofScene *scene = cprof_timeline_get_scene (self->timeline);
  gboolean is_flame = cprof_page_shows (self, "flame-graph");
  gboolean inwards = has_name (action, "zoom-in");

  if (is_flame && has_name (action, "zoom-fit"))
    cprof_flame_graph_zoom_to (graph, 0);
  else if (is_flame)
    cprof_flame_graph_zoom_step (graph, inwards);
  else if (has_name (action, "zoom-fit"))
    cprof_scene_set_anchor (scene, CPROF_ANCHOR_WHOLE);
  else
    cprof_scene_zoom_in_place (scene, inwards ? CPROF_ZOOM_STEP : 1 / CPROF_ZOOM_STEP);
  cprof_timeline_moved (self->timeline);
}

static void
zoom_selection (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;

  cprof_page_show_view (self, "timeline");
  cprof_timeline_zoom_to_selection (self->timeline);
}

/* A phase includes the snapshot that ends it. One call records several sizes a moment apart, so
 * that is the nearest point of each memory track, if it has the same label. */
static int64_t
find_phase_end (const CprofTrace *trace, const CprofPoint *point)
{
  int64_t end_ns = point->time_ns;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);
      const CprofPoint *before, *after;

      if (track->kind != CPROF_TRACK_MEMORY)
        continue;
      before = cprof_track_point_before (track, point->time_ns);
      after = cprof_track_point_from (track, point->time_ns);
      if (after != NULL && after->site == point->site && after->thread == point->thread
          && (before == NULL || after->time_ns - point->time_ns < point->time_ns - before->time_ns))
        end_ns = MAX (end_ns, after->time_ns);
    }
  return end_ns + 1;
}

static void
range_from_selection (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;
  CprofSelection selection = *cprof_document_get_selection (self->document);
  CprofTrace *trace = cprof_document_get_trace (self->document);
  int64_t from_ns, to_ns;

  if (!get_selection_range (self, &from_ns, &to_ns))
    return;
  if (selection.kind == CPROF_SELECTION_POINT)
    to_ns = find_phase_end (trace, &selection.point);
  else
    {
      const CprofTrack *track = cprof_trace_track_by_id (trace, selection.bar.track_id);

      /* The work of a frame, or of an async section, is spread over threads. */
      if (track->thread != CPROF_NONE && track->kind != CPROF_TRACK_FRAMES)
        cprof_document_choose_threads (self->document, &track->thread, 1);
    }
  cprof_document_set_range (self->document, from_ns, to_ns);
}

static void
clear_range (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cprof_document_clear_range (CPROF_PAGE (self)->document);
}

static void
clear_threads (GSimpleAction *action, GVariant *unused, gpointer self)
{
  cprof_document_choose_threads (CPROF_PAGE (self)->document, NULL, 0);
}

static void
show_critical_path (GSimpleAction *action, GVariant *choice, gpointer self)
{
  cprof_causes_show_path (cprof_causes_of (CPROF_PAGE (self)->document),
                          g_variant_get_uint32 (choice));
}

static void
show_thread (GSimpleAction *action, GVariant *thread, gpointer self)
{
  cprof_timeline_show_thread (CPROF_PAGE (self)->timeline, g_variant_get_uint32 (thread));
}

static void
show_slowest (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;

  cprof_document_select_slowest (self->document,
                                 cprof_document_get_selection (self->document)->site);
}

/* @stretch is a part of the histogram of lengths, or NULL for all. */
static void
show_instances (GSimpleAction *action, GVariant *stretch, gpointer data)
{
  CprofPage *self = data;
  double from = 0, to = 1;

  if (stretch != NULL)
    g_variant_get (stretch, "(dd)", &from, &to);
  cprof_instance_view_pick (
      CPROF_INSTANCE_VIEW (gtk_stack_get_child_by_name (self->views, "instances")), from, to);
  cprof_page_show_view (self, "instances");
}

static void
open_bookmarks (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;

  gtk_menu_button_popup (self->bookmark_button);
  gtk_widget_grab_focus (self->bookmark_entry);
}

static void
copy_name (GSimpleAction *action, GVariant *unused, gpointer self)
{
  gdk_clipboard_set_text (gtk_widget_get_clipboard (self), selected_name (self));
}

static void
fold (GSimpleAction *action, GVariant *unused, gpointer data)
{
  CprofPage *self = data;
  CprofScene *scene = cprof_timeline_get_scene (self->timeline);

  cprof_bands_fold_threads (scene->bands, has_name (action, "fold-all"));
  cprof_scene_pan (scene, 0, 0);
  cprof_timeline_moved (self->timeline);
}

static void
change_follow (GSimpleAction *action, GVariant *state, gpointer data)
{
  CprofPage *self = data;

  cprof_scene_set_anchor (cprof_timeline_get_scene (self->timeline),
                          g_variant_get_boolean (state) ? CPROF_ANCHOR_NEWEST : CPROF_ANCHOR_NONE);
  cprof_timeline_moved (self->timeline);
}

static void
change_colors (GSimpleAction *action, GVariant *state, gpointer data)
{
  CprofPage *self = data;
  size_t n_rules;
  const CprofColorRule *rules =
      cprof_palette_rules (cprof_document_get_palette (self->document), &n_rules);

  for (int mode = 0; mode < CPROF_N_COLOR_MODES; mode++)
    if (g_str_equal (g_variant_get_string (state, NULL), cprof_color_mode_names[mode]))
      {
        g_autoptr (CprofPalette) palette = cprof_palette_new (mode, rules, n_rules);

        cprof_document_set_palette (self->document, palette);
      }
}

static GSimpleAction *
find_action (CprofPage *self, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self->actions), name));
}

void
cprof_page_enable (CprofPage *self, const char *action, gboolean is_enabled)
{
  g_simple_action_set_enabled (find_action (self, action), is_enabled);
}

static void
update_follow (CprofPage *self)
{
  CprofAnchor anchor = cprof_timeline_get_scene (self->timeline)->anchor;

  g_simple_action_set_state (find_action (self, "follow"),
                             g_variant_new_boolean (anchor != CPROF_ANCHOR_NONE));
}

static void
update_actions (CprofPage *self)
{
  CprofSummary *summary = cprof_document_get_summary (self->document);
  uint32_t site = cprof_document_get_selection (self->document)->site;
  const CprofSectionStats *stats =
      summary != NULL && site != CPROF_NONE ? cprof_summary_find_section (summary, site) : NULL;
  CprofColorMode mode = cprof_palette_mode (cprof_document_get_palette (self->document));
  int64_t from_ns, to_ns;
  gboolean has_range = get_selection_range (self, &from_ns, &to_ns);

  cprof_page_enable (self, "zoom-selection", has_range);
  cprof_page_enable (self, "range-from-selection", has_range);
  cprof_page_enable (self, "show-slowest", stats != NULL && stats->max_ns != CPROF_UNKNOWN);
  cprof_page_enable (self, "show-instances", stats != NULL);
  cprof_page_enable (self, "copy-name", selected_name (self) != NULL);
  cprof_page_enable (self, "search-selection", selected_name (self) != NULL);
  g_simple_action_set_state (find_action (self, "color-by"),
                             g_variant_new_string (cprof_color_mode_names[mode]));
}

static GtkShortcut *
new_shortcut (const char *keys, const char *action)
{
  return gtk_shortcut_new (gtk_shortcut_trigger_parse_string (keys), gtk_named_action_new (action));
}

static void
add_shortcuts (CprofPage *self)
{
  static const char *const keys[][2] = {
    { "<Control>f", "page.search" },
    { "<Control>g", "page.search-next" },
    { "<Control><Shift>g", "page.search-previous" },
    { "<Control>plus|<Control>equal", "page.zoom-in" },
    { "<Control>minus", "page.zoom-out" },
    { "<Control>0", "page.zoom-fit" },
    { "<Control>u", "page.own-code" },
    { "<Control>b", "page.bookmarks" },
    { "<Alt>Left|Back", "page.back" },
    { "<Alt>Right|Forward", "page.forward" },
    { "F9", "page.show-details" },
    { "<Control>F9", "page.show-source" },
  };
  GtkShortcutController *controller = GTK_SHORTCUT_CONTROLLER (gtk_shortcut_controller_new ());

  /* They work wherever in the window the focus is, while this page is the one in sight. */
  gtk_shortcut_controller_set_scope (controller, GTK_SHORTCUT_SCOPE_MANAGED);
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++)
    gtk_shortcut_controller_add_shortcut (controller, new_shortcut (keys[i][0], keys[i][1]));
  for (int number = 1; number <= N_NUMBERED_VIEWS; number++)
    {
      g_autofree char *key = g_strdup_printf ("<Control>%d", number);
      GtkShortcut *shortcut = new_shortcut (key, "page.show-nth-view");

      gtk_shortcut_set_arguments (shortcut, g_variant_new_int32 (number));
      gtk_shortcut_controller_add_shortcut (controller, shortcut);
    }
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (controller));
}

static void
add_visibility_action (CprofPage *self, const char *name, gpointer widget)
{
  GPropertyAction *action = g_property_action_new (name, widget, "visible");

  g_action_map_add_action (G_ACTION_MAP (self->actions), G_ACTION (action));
  g_object_unref (action);
}

void
cprof_page_add_actions (CprofPage *self)
{
  static const GActionEntry actions[] = {
    { "show-view", show_view, "s" },
    { "show-nth-view", show_nth_view, "i" },
    { "search", search },
    { "search-selection", search },
    { "search-next", step_search },
    { "search-previous", step_search },
    { "zoom-in", zoom },
    { "zoom-out", zoom },
    { "zoom-fit", zoom },
    { "zoom-selection", zoom_selection },
    { "range-from-selection", range_from_selection },
    { "critical-path", show_critical_path, "u" },
    { "clear-range", clear_range },
    { "clear-threads", clear_threads },
    { "show-thread", show_thread, "u" },
    { "show-slowest", show_slowest },
    { "show-instances", show_instances },
    { "show-lengths", show_instances, "(dd)" },
    { "bookmarks", open_bookmarks },
    { "copy-name", copy_name },
    { "fold-all", fold },
    { "unfold-all", fold },
    { "follow", NULL, NULL, "true", change_follow },
    { "color-by", NULL, "s", "'name'", change_colors },
  };

  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), actions, G_N_ELEMENTS (actions),
                                   self);
  add_visibility_action (self, "show-details", self->details);
  add_visibility_action (self, "show-source", self->source_slot);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "page", G_ACTION_GROUP (self->actions));
  add_shortcuts (self);
  g_signal_connect_swapped (self->timeline, "moved", G_CALLBACK (update_follow), self);
  g_signal_connect_swapped (cprof_search_bar_get_revealer (self->search_bar),
                            "notify::reveal-child", G_CALLBACK (on_search_toggled), self);
  cprof_document_watch (self->document, "selection-changed summary-changed palette-changed",
                        G_CALLBACK (update_actions), self);
  update_actions (self);
}
