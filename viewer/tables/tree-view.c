/* Has a worker build the call tree, and keeps track of which of its nodes are open. */
#include "tables/tree-view.h"

#include "chart/shares.h"
#include "common/job.h"
#include "common/parts.h"
#include "tables/tree-rows.h"

#include <glib/gi18n.h>

#define INDENT_PX 12

typedef struct
{
  CprofSummary *summary;
  CprofCallTreeOptions options;
  CprofTransforms *transforms; /* or NULL */
  CprofMatch *match;           /* or NULL */
  CprofCallTree *tree;
  guint8 *found;
} Request;

struct _CprofTreeView
{
  CprofListView parent;

  CprofJob job;
  Request shown;
  CprofTreeRowsOptions rows;
  uint64_t selected_path;

  GtkWidget *chooser;
  GtkToggleButton *bottom_up;
  GtkCheckButton *by_line;
};

G_DEFINE_FINAL_TYPE (CprofTreeView, cprof_tree_view, CPROF_TYPE_LIST_VIEW)

static void
build_tree (gpointer data, const CprofProgress *progress)
{
  Request *request = data;
  g_autoptr (GError) error = NULL;

  request->tree = cprof_call_tree_new (request->summary, &request->options, progress, &error);
  if (request->tree != NULL && request->match != NULL)
    request->found = cprof_tree_rows_find (request->tree, request->match);
}

static void
clear_request (Request *request)
{
  g_clear_pointer (&request->found, g_free);
  g_clear_pointer (&request->tree, cprof_call_tree_unref);
  g_clear_pointer (&request->match, cprof_match_unref);
  g_clear_pointer (&request->transforms, cprof_transforms_unref);
  g_clear_pointer (&request->summary, cprof_summary_unref);
}

static void
free_request (gpointer request)
{
  clear_request (request);
  g_free (request);
}

static void
list_rows (CprofTreeView *self)
{
  const CprofCallTree *tree = self->rows.tree = self->shown.tree;
  CprofTable table = { .scope = { self->shown.summary, .event = self->shown.options.source } };

  if (tree == NULL)
    {
      cprof_table_list_show (self->parent.list, NULL, FALSE);
      return;
    }
  self->rows.found = self->shown.found;
  self->rows.is_top_down = !self->shown.options.bottom_up;
  table.rows = cprof_tree_rows_new (&self->rows);
  table.unit = tree->unit;
  table.whole = tree->nodes[0].total
                + cprof_unsampled_weight (tree->catalog, table.scope.event,
                                          cprof_document_shows_all (self->parent.document));
  cprof_table_list_show_rows (self->parent.list, &table, NULL);
  g_array_unref (table.rows);
}

static void
on_tree_built (gpointer data, gpointer owner)
{
  CprofTreeView *self = owner;
  Request *request = data, old = self->shown;

  if (request->options.bottom_up != old.options.bottom_up
      || (request->match == NULL) != (old.match == NULL))
    g_hash_table_remove_all (self->rows.choices);
  self->shown = *request;
  *request = old;
  list_rows (self);
}

static void
cprof_tree_view_update (CprofListView *view, gboolean is_growing)
{
  CprofTreeView *self = CPROF_TREE_VIEW (view);
  CprofSummary *summary = cprof_document_get_summary (view->document);
  CprofMatch *match = cprof_document_get_match (view->document);
  uint32_t source = cprof_source_chooser_get (self->chooser);
  Request *request;

  if (summary == NULL || (source != CPROF_SOURCE_SECTIONS && source >= summary->events->len))
    return;
  request = g_new0 (Request, 1);
  request->summary = cprof_summary_ref (summary);
  request->match = match != NULL ? cprof_match_ref (match) : NULL;
  if (source == CPROF_SOURCE_SECTIONS)
    request->transforms = cprof_document_dup_section_transforms (view->document);
  request->options =
      (CprofCallTreeOptions){ .source = source,
                              .bottom_up = gtk_toggle_button_get_active (self->bottom_up),
                              .by_function = !gtk_check_button_get_active (self->by_line),
                              .transforms = request->transforms };
  (is_growing ? cprof_job_queue : cprof_job_start) (&self->job, request);
}

static void
set_open (CprofTreeView *self, const CprofTreeRow *row, gboolean is_open)
{
  g_hash_table_insert (self->rows.choices, g_memdup2 (&row->path, sizeof row->path),
                       GINT_TO_POINTER (is_open));
  list_rows (self);
}

static void
on_row_selected (gpointer owner, const CprofTable *table, guint position)
{
  CprofTreeView *self = owner;
  const CprofTreeRow *row = cprof_table_row (table, position);

  self->selected_path = row->path;
  cprof_document_select_site (self->parent.document, row->site, table->scope.event);
}

static void
on_row_activated (gpointer self, const CprofTable *table, guint position)
{
  const CprofTreeRow *row = cprof_table_row (table, position);

  set_open (self, row, !row->is_open);
}

/* Returns G_MAXUINT if it is not listed, or the selection has moved on. */
static guint
find_selected (CprofTreeView *self)
{
  const CprofTable *table = cprof_table_list_get_table (self->parent.list);

  for (guint i = 0; table != NULL && i < cprof_table_n_rows (table); i++)
    {
      const CprofTreeRow *row = cprof_table_row (table, i);

      if (row->path == self->selected_path
          && row->site == cprof_document_get_selection (self->parent.document)->site)
        return i;
    }
  return G_MAXUINT;
}

static void
mark_selected (CprofTreeView *self)
{
  cprof_table_list_mark (self->parent.list, find_selected (self), FALSE);
}

static void
on_rows_changed (gpointer self)
{
  mark_selected (self);
  cprof_list_view_show_if_empty (self, _ ("No Calls"));
}

static void
on_sorted (gpointer owner, const CprofTableColumn *column, gboolean descending)
{
  CprofTreeView *self = owner;

  self->rows.sort_column = column;
  self->rows.descending = descending;
  list_rows (self);
}

static gboolean
on_key_pressed (CprofTreeView *self, guint keyval, guint keycode, GdkModifierType state)
{
  guint position = find_selected (self);

  if ((keyval != GDK_KEY_Left && keyval != GDK_KEY_Right) || (state & GDK_ALT_MASK)
      || position == G_MAXUINT)
    return FALSE;
  set_open (self, cprof_table_row (cprof_table_list_get_table (self->parent.list), position),
            keyval == GDK_KEY_Right);
  return TRUE;
}

static void
on_arrow_pressed (GtkGesture *gesture, int n_presses, double x_px, double y_px, CprofTreeView *self)
{
  GtkWidget *arrow = gtk_event_controller_get_widget (GTK_EVENT_CONTROLLER (gesture));

  gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
  on_row_activated (self, cprof_table_list_get_table (self->parent.list),
                    GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (arrow), "row")));
}

static void
add_arrow (gpointer self, const CprofTable *table, guint position, const CprofTableColumn *column,
           GtkWidget *label)
{
  const CprofTreeRow *row = cprof_table_row (table, position);
  GtkWidget *arrow = gtk_widget_get_prev_sibling (label);

  if (column->type != CPROF_COLUMN_NAME)
    return;
  if (arrow == NULL)
    {
      GtkGesture *click = gtk_gesture_click_new ();

      arrow = g_object_new (GTK_TYPE_IMAGE, "width-request", 18, NULL);
      g_signal_connect (click, "pressed", G_CALLBACK (on_arrow_pressed), self);
      gtk_widget_add_controller (arrow, GTK_EVENT_CONTROLLER (click));
      gtk_box_prepend (GTK_BOX (gtk_widget_get_parent (label)), arrow);
    }
  g_object_set (arrow, "icon-name", row->is_open ? "pan-down-symbolic" : "pan-end-symbolic",
                "opacity", row->has_children ? 0.7 : 0.0, "can-target", row->has_children,
                "margin-start", (int) MIN (row->depth * INDENT_PX, G_MAXINT16), NULL);
  g_object_set_data (G_OBJECT (arrow), "row", GUINT_TO_POINTER (position));
}

static void
cprof_tree_view_dispose (GObject *object)
{
  CprofTreeView *self = CPROF_TREE_VIEW (object);

  cprof_job_cancel (&self->job);
  g_signal_handlers_disconnect_by_data (self->parent.document, self);
  clear_request (&self->shown);
  g_clear_pointer (&self->rows.choices, g_hash_table_unref);
  G_OBJECT_CLASS (cprof_tree_view_parent_class)->dispose (object);
}

static void
cprof_tree_view_class_init (CprofTreeViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_tree_view_dispose;
  klass->parent_class.update = cprof_tree_view_update;
}

static void
cprof_tree_view_init (CprofTreeView *self)
{
  static const CprofJobClass job = { build_tree, on_tree_built, free_request };
  GtkEventController *keys = gtk_event_controller_key_new ();

  cprof_job_init (&self->job, &job, self);
  self->rows.choices = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->rows.sort_column = cprof_table_class_find (&cprof_tree_rows_table, "total");
  self->rows.descending = TRUE;
  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  gtk_widget_add_controller (GTK_WIDGET (self->parent.list), keys);
}

GtkWidget *
cprof_tree_view_new (CprofDocument *document)
{
  static const CprofTableListHooks hooks = { on_row_selected, on_row_activated,
                                             on_rows_changed, cprof_list_view_open_menu,
                                             add_arrow,       on_sorted };
  CprofTreeView *self =
      cprof_list_view_new (CPROF_TYPE_TREE_VIEW, document, _ ("Call Tree"), &hooks);
  GtkWidget *direction = cprof_choice_new ();
  GCallback refresh = G_CALLBACK (cprof_list_view_refresh);

  cprof_table_list_set_class (self->parent.list, &cprof_tree_rows_table, "total");
  self->chooser = cprof_source_chooser_new (document, TRUE);
  cprof_choice_add (direction, _ ("Top-Down"));
  self->bottom_up = GTK_TOGGLE_BUTTON (cprof_choice_add (direction, _ ("Bottom-Up")));
  self->by_line = GTK_CHECK_BUTTON (gtk_check_button_new_with_label (_ ("By Line")));
  gtk_box_append (self->parent.controls, self->chooser);
  gtk_box_append (self->parent.controls, direction);
  gtk_box_append (self->parent.controls, GTK_WIDGET (self->by_line));
  g_signal_connect_object (self->chooser, "notify::selected", refresh, self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->bottom_up, "toggled", refresh, self);
  g_signal_connect_swapped (self->by_line, "toggled", refresh, self);
  cprof_document_watch (document, "search-changed", refresh, self);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (mark_selected), self);
  return GTK_WIDGET (self);
}
