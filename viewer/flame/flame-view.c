/* Builds the call tree that the controls ask for, on a worker, and hands it to the flame graph. */
#include "flame/flame-view.h"

#include "chart/colors.h"
#include "chart/shares.h"
#include "common/job.h"
#include "common/parts.h"
#include "flame/roots.h"

#include <glib/gi18n.h>

struct _CprofFlameView
{
  GtkBox parent;

  CprofDocument *document;
  CprofJob job;
  CprofCallTreeOptions shown; /* its source and direction are those of the graph's tree */
  gboolean is_stale;          /* it changed while out of sight */
  GSimpleActionGroup *actions;
  CprofCallTreeOptions options;

  CprofFlameGraph *graph;
  GtkWidget *chooser;
  GtkWidget *hide_entry;
  GtkWidget *empty;
  GtkWidget *reset_button;
};

typedef struct
{
  CprofSummary *summary;
  CprofCallTreeOptions options;
  CprofTransforms *transforms; /* or NULL */
  CprofTrace *trace;
  CprofFilter *filter;
  CprofRoots roots;
  double unsampled;
  CprofCallTree *tree;
} Request;

G_DEFINE_FINAL_TYPE (CprofFlameView, cprof_flame_view, GTK_TYPE_BOX)

static void
build_tree (gpointer data, const CprofProgress *progress)
{
  Request *request = data;
  g_autoptr (GError) error = NULL;

  if (request->roots == CPROF_ROOTS_ONE)
    request->tree = cprof_call_tree_new (request->summary, &request->options, progress, &error);
  else
    request->tree = cprof_call_tree_new_with_roots (request->trace, request->filter, request->roots,
                                                    &request->options, progress, &error);
  if (request->tree != NULL)
    request->tree->unsampled = request->unsampled;
}

static void
show_tree (CprofFlameView *self, CprofCallTree *tree)
{
  cprof_flame_graph_set_tree (self->graph, tree);
  cprof_empty_page_update (self->empty, self->document, _ ("Nothing to Draw"));
  gtk_widget_set_visible (self->empty, tree == NULL || tree->nodes[0].total <= 0);
}

static gboolean
is_on (CprofFlameView *self, const char *action)
{
  g_autoptr (GVariant) state =
      g_action_group_get_action_state (G_ACTION_GROUP (self->actions), action);

  return g_variant_get_boolean (state);
}

static void
on_tree_built (gpointer data, gpointer owner)
{
  Request *request = data;
  CprofFlameView *self = owner;

  cprof_flame_graph_set_shows_lines (self->graph, !request->options.by_function);
  cprof_flame_graph_set_skips_shared (self->graph, !request->options.bottom_up
                                                       && !is_on (self, "shared-frames"));
  show_tree (self, request->tree);
  /* Reset the scrolling: another kind of tree may have nothing at the same depth. */
  if (request->options.source != self->shown.source
      || request->options.bottom_up != self->shown.bottom_up)
    cprof_flame_graph_scroll_to_root (self->graph);
  self->shown = (CprofCallTreeOptions){ .source = request->options.source,
                                        .bottom_up = request->options.bottom_up };
}

static void
free_request (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->tree, cprof_call_tree_unref);
  cprof_summary_unref (request->summary);
  g_clear_pointer (&request->transforms, cprof_transforms_unref);
  cprof_trace_unref (request->trace);
  cprof_document_filter_free (request->filter);
  g_free (request);
}

static CprofCallTreeOptions
read_controls (CprofFlameView *self)
{
  return (CprofCallTreeOptions){ .source = cprof_source_chooser_get (self->chooser),
                                 .bottom_up = is_on (self, "bottom-up"),
                                 .by_function = is_on (self, "by-function") };
}

static CprofRoots
read_roots (CprofFlameView *self)
{
  g_autoptr (GVariant) state =
      g_action_group_get_action_state (G_ACTION_GROUP (self->actions), "roots");

  return g_variant_get_int32 (state);
}

static void
request_tree (CprofFlameView *self, void (*submit) (CprofJob *job, gpointer request))
{
  CprofSummary *summary = cprof_document_get_summary (self->document);
  CprofCallTreeOptions options = read_controls (self);
  Request *request;

  self->is_stale = !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (self->is_stale)
    return;
  if (summary == NULL
      || (options.source != CPROF_SOURCE_SECTIONS && options.source >= summary->events->len))
    {
      cprof_job_cancel (&self->job);
      show_tree (self, NULL);
      return;
    }
  request = g_new0 (Request, 1);
  request->summary = cprof_summary_ref (summary);
  request->options = options;
  /* Samples have been through the document's chain already. */
  if (options.source == CPROF_SOURCE_SECTIONS)
    request->options.transforms = request->transforms =
        cprof_document_dup_section_transforms (self->document);
  request->trace = cprof_trace_ref (cprof_document_get_trace (self->document));
  request->filter = cprof_document_dup_filter (self->document);
  request->roots = read_roots (self);
  request->unsampled = cprof_unsampled_weight (summary->catalog, options.source,
                                               cprof_document_shows_all (self->document));
  submit (&self->job, request);
}

static void
on_control_changed (CprofFlameView *self)
{
  cprof_flame_graph_set_icicle (self->graph, is_on (self, "icicle"));
  request_tree (self, cprof_job_start);
}

static void
on_source_chosen (CprofFlameView *self)
{
  on_control_changed (self);
  g_signal_emit_by_name (self, "source-changed");
}

static void
on_summary_changed (CprofFlameView *self)
{
  gboolean is_live = cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING;

  if (is_live || !cprof_document_is_summarizing (self->document))
    request_tree (self, is_live ? cprof_job_queue : cprof_job_start);
}

static void
on_hide_entered (CprofFlameView *self, GtkEditable *entry)
{
  if (*gtk_editable_get_text (entry) != '\0')
    cprof_document_set_transform (self->document, CPROF_TRANSFORM_HIDE,
                                  gtk_editable_get_text (entry), TRUE);
  gtk_editable_set_text (entry, "");
}

static void
on_map (CprofFlameView *self)
{
  if (self->is_stale)
    on_control_changed (self);
}

static void
on_look_changed (CprofFlameView *self)
{
  cprof_flame_graph_set_palette (self->graph, cprof_document_get_colors (self->document));
  cprof_flame_graph_set_match (self->graph, cprof_document_get_match (self->document));
  cprof_flame_graph_set_marked_site (self->graph,
                                     cprof_document_get_selection (self->document)->site);
}

static void
on_node_selected (CprofFlameView *self, guint node)
{
  cprof_document_select_site (self->document,
                              cprof_flame_graph_get_tree (self->graph)->nodes[node].site,
                              cprof_source_chooser_get (self->chooser));
}

static void
on_zoom_changed (CprofFlameView *self)
{
  gtk_widget_set_visible (self->reset_button, cprof_flame_graph_get_zoom (self->graph) != 0);
}

static GtkWidget *
new_direction_button (const char *label, const char *tooltip, gboolean bottom_up)
{
  GtkWidget *button = gtk_toggle_button_new_with_label (label);

  gtk_widget_set_tooltip_text (button, tooltip);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "flame.bottom-up");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "b", bottom_up);
  return button;
}

static GtkWidget *
new_options_button (void)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  g_autoptr (GMenu) roots = g_menu_new ();

  g_menu_append (menu, _ ("_Merge Lines by Function"), "flame.by-function");
  g_menu_append (menu, _ ("Fold _Recursion"), "page.fold-recursion");
  g_menu_append (menu, _ ("Show _Shared Frames"), "flame.shared-frames");
  g_menu_append (menu, _ ("_Icicle: Hang from the Top"), "flame.icicle");
  g_menu_append (roots, _ ("_One Root"), "flame.roots(0)");
  g_menu_append (roots, _ ("A Root for Each _Process"), "flame.roots(1)");
  g_menu_append (roots, _ ("A Root for Each _Thread"), "flame.roots(2)");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (roots));
  return g_object_new (GTK_TYPE_MENU_BUTTON, "label", _ ("Options"), "menu-model", menu, NULL);
}

static GtkWidget *
new_controls (CprofFlameView *self)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *direction = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

  self->chooser = cprof_source_chooser_new (self->document, TRUE);
  self->hide_entry = g_object_new (GTK_TYPE_ENTRY, "placeholder-text", _ ("Hide frames"), "name",
                                   "hide-entry", "primary-icon-name", "view-conceal-symbolic",
                                   "width-chars", 6, "max-width-chars", 22, NULL);
  cprof_widget_set_title (
      self->hide_entry, _ ("Hide frames by name: * stands for any text, and | separates choices"));
  gtk_widget_add_css_class (direction, "linked");
  gtk_box_append (
      GTK_BOX (direction),
      new_direction_button (_ ("Top-Down"), _ ("Start from the outermost callers"), FALSE));
  gtk_box_append (
      GTK_BOX (direction),
      new_direction_button (_ ("Bottom-Up"), _ ("Start from where the time is spent"), TRUE));
  gtk_widget_add_css_class (bar, "view-controls");
  gtk_box_append (GTK_BOX (bar), self->chooser);
  gtk_box_append (GTK_BOX (bar), direction);
  gtk_box_append (GTK_BOX (bar), new_options_button ());
  gtk_box_append (GTK_BOX (bar), self->hide_entry);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", bar, "vscrollbar-policy",
                       GTK_POLICY_NEVER, NULL);
}

static GtkWidget *
new_graph (CprofFlameView *self)
{
  GtkWidget *overlay = gtk_overlay_new ();

  self->graph = CPROF_FLAME_GRAPH (cprof_flame_graph_new ());
  self->empty = cprof_empty_page_new ();
  self->reset_button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Reset Zoom"), "action-name", "page.zoom-fit",
                    "halign", GTK_ALIGN_END, "valign", GTK_ALIGN_START, "margin-top", 9,
                    "margin-end", 15, "focus-on-click", FALSE, NULL);
  gtk_widget_add_css_class (self->reset_button, "osd");
  gtk_widget_set_name (GTK_WIDGET (self->graph), "flame-graph");
  gtk_overlay_set_child (GTK_OVERLAY (overlay),
                         g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->graph,
                                       "hscrollbar-policy", GTK_POLICY_NEVER, NULL));
  gtk_overlay_add_overlay (GTK_OVERLAY (overlay), self->empty);
  gtk_overlay_add_overlay (GTK_OVERLAY (overlay), self->reset_button);
  return overlay;
}

static void
cprof_flame_view_dispose (GObject *object)
{
  CprofFlameView *self = CPROF_FLAME_VIEW (object);

  cprof_job_cancel (&self->job);
  g_clear_object (&self->actions);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (cprof_flame_view_parent_class)->dispose (object);
}

static void
cprof_flame_view_class_init (CprofFlameViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_flame_view_dispose;
  g_signal_new ("source-changed", CPROF_TYPE_FLAME_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
cprof_flame_view_init (CprofFlameView *self)
{
  static const CprofJobClass job = { build_tree, on_tree_built, free_request };
  static const GActionEntry actions[] = {
    { "bottom-up", NULL, "b", "false" },      { "by-function", NULL, NULL, "false" },
    { "shared-frames", NULL, NULL, "false" }, { "roots", NULL, "i", "0" },
    { "icicle", NULL, NULL, "false" },
  };

  cprof_job_init (&self->job, &job, self);
  self->is_stale = TRUE;
  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), actions, G_N_ELEMENTS (actions),
                                   self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "flame", G_ACTION_GROUP (self->actions));
}

GtkWidget *
cprof_flame_view_new (CprofDocument *document)
{
  CprofFlameView *self =
      g_object_new (CPROF_TYPE_FLAME_VIEW, "orientation", GTK_ORIENTATION_VERTICAL, NULL);

  self->document = g_object_ref (document);
  gtk_box_append (GTK_BOX (self), new_controls (self));
  gtk_box_append (GTK_BOX (self), new_graph (self));
  g_signal_connect_after (self, "map", G_CALLBACK (on_map), NULL);
  g_signal_connect_object (self->actions, "action-state-changed", G_CALLBACK (on_control_changed),
                           self, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (self->chooser, "notify::selected", G_CALLBACK (on_source_chosen), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->hide_entry, "activate", G_CALLBACK (on_hide_entered), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->graph, "node-selected", G_CALLBACK (on_node_selected), self);
  g_signal_connect_swapped (self->graph, "zoom-changed", G_CALLBACK (on_zoom_changed), self);
  cprof_document_watch (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  cprof_document_watch (document,
                        "selection-changed search-changed palette-changed summary-changed",
                        G_CALLBACK (on_look_changed), self);
  on_look_changed (self);
  on_zoom_changed (self);
  return GTK_WIDGET (self);
}

CprofFlameGraph *
cprof_flame_view_get_graph (CprofFlameView *self)
{
  return self->graph;
}

const CprofCallTreeOptions *
cprof_flame_view_get_options (CprofFlameView *self)
{
  self->options = read_controls (self);
  return &self->options;
}

uint32_t
cprof_flame_view_get_source (CprofFlameView *self)
{
  return cprof_source_chooser_get (self->chooser);
}

void
cprof_flame_view_set_source (CprofFlameView *self, uint32_t source)
{
  cprof_source_chooser_set (self->chooser, source);
}
