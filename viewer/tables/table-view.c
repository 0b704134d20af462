/* Sorts a table on a worker, and keeps its selected row in step with the document. */
#include "tables/table-view-private.h"

#include "chart/chart.h"
#include "common/parts.h"

#include <glib/gi18n.h>

typedef struct
{
  CprofSummary *summary;
  CprofTableOrder order;
  CprofTable *table;
} Request;

G_DEFINE_FINAL_TYPE (CprofTableView, cprof_table_view, GTK_TYPE_BOX)

static guint
select_document_row (CprofTableView *self)
{
  guint row = self->table != NULL
                  ? cprof_table_row_of (self->table, cprof_document_get_selection (self->document))
                  : GTK_INVALID_LIST_POSITION;

  self->is_syncing = TRUE;
  gtk_single_selection_set_selected (self->selection, row);
  self->is_syncing = FALSE;
  return row;
}

static void
on_selection_changed (CprofTableView *self)
{
  guint row;

  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  row = select_document_row (self);
  if (row != GTK_INVALID_LIST_POSITION)
    cprof_scroll_to_row (self->view, row);
}

static void
on_row_selected (CprofTableView *self)
{
  guint row = gtk_single_selection_get_selected (self->selection);

  if (!self->is_syncing && self->table != NULL && row < cprof_table_n_rows (self->table))
    cprof_document_select (self->document, cprof_table_selection (self->table, row));
}

static void
on_row_activated (CprofTableView *self, guint row)
{
  CprofSelection selection = cprof_table_selection (self->table, row);

  cprof_document_select (self->document, selection);
  if (self->order.kind == CPROF_TABLE_SECTIONS)
    cprof_document_select_slowest (self->document, selection.site);
  else
    cprof_document_reveal (self->document);
}

/* Takes @table, which may be NULL. */
static void
show_table (CprofTableView *self, CprofTable *table)
{
  static const char *const titles[] = { N_ ("No Sections"), N_ ("No Samples"),
                                        N_ ("No Snapshots") };
  G_GNUC_UNUSED g_autoptr (CprofTable) old = self->table;
  guint n_rows = table != NULL ? cprof_table_n_rows (table) : 0;

  self->table = table;
  /* With a row selected, the selection model would look at every row that is added. */
  self->is_syncing = TRUE;
  gtk_single_selection_set_selected (self->selection, GTK_INVALID_LIST_POSITION);
  cprof_row_list_set_length (self->rows, n_rows);
  select_document_row (self);
  cprof_table_view_fill_cells (self);
  cprof_empty_page_update (self->empty, self->document, _ (titles[self->order.kind]));
  gtk_widget_set_visible (self->empty, n_rows == 0);
}

static void
sort (gpointer data, const CprofProgress *progress)
{
  Request *request = data;

  request->table = cprof_table_new (request->summary, &request->order);
}

static void
on_sorted (gpointer data, gpointer owner)
{
  show_table (owner, g_steal_pointer (&((Request *) data)->table));
}

static void
free_request (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->table, cprof_table_free);
  cprof_summary_unref (request->summary);
  g_free (request);
}

static void
request_table (CprofTableView *self, void (*submit) (CprofJob *job, gpointer request))
{
  CprofSummary *summary;
  Request *request;

  self->is_stale = !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (self->is_stale)
    return;
  summary = cprof_document_get_summary (self->document);
  if (summary == NULL)
    {
      cprof_job_cancel (&self->job);
      show_table (self, NULL);
      return;
    }
  if (self->chooser != NULL)
    self->order.event = cprof_source_chooser_get (self->chooser);
  request = g_new0 (Request, 1);
  request->summary = cprof_summary_ref (summary);
  request->order = self->order;
  submit (&self->job, request);
}

static void
refresh (CprofTableView *self)
{
  request_table (self, cprof_job_start);
}

static void
on_summary_changed (CprofTableView *self)
{
  if (cprof_document_get_state (self->document) == CPROF_DOCUMENT_FOLLOWING)
    request_table (self, cprof_job_queue);
  else if (!cprof_document_is_summarizing (self->document))
    refresh (self);
}

static void
on_map (CprofTableView *self)
{
  if (self->is_stale)
    refresh (self);
  on_selection_changed (self);
}

/* A column's sorter sorts nothing. It notes that it was asked first, and the column view's own
 * sorter then gives the direction: GTK 4.8 has no other way to tell either. */
static int
note_column (gconstpointer self, gconstpointer other, gpointer column)
{
  ((CprofTableView *) self)->order.column = GPOINTER_TO_UINT (column);
  return -1;
}

static void
sort_by (CprofTableView *self, unsigned index, gboolean descending)
{
  g_autoptr (GtkColumnViewColumn) column =
      g_list_model_get_item (gtk_column_view_get_columns (self->view), index);

  gtk_column_view_sort_by_column (self->view, column,
                                  descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
}

static void
on_sorter_changed (CprofTableView *self, GtkSorterChange change, GtkSorter *sorter)
{
  unsigned old_column = self->order.column;
  CprofCellKind kind;

  self->order.descending = gtk_sorter_compare (sorter, self, sorter) == GTK_ORDERING_LARGER;
  kind = cprof_table_columns (self->order.kind)[self->order.column].kind;
  /* A first click puts the greatest first, which is what a profile is read for. */
  if (self->order.column != old_column && kind >= CPROF_CELL_COUNT && kind != CPROF_CELL_TIME)
    sort_by (self, self->order.column, TRUE);
  else
    refresh (self);
}

void
cprof_table_view_open_menu (CprofTableView *self, guint row, GtkWidget *widget, double x_px,
                            double y_px)
{
  gtk_single_selection_set_selected (self->selection, row);
  gtk_widget_translate_coordinates (widget, GTK_WIDGET (self), x_px, y_px, &x_px, &y_px);
  cprof_selection_menu_open (self->menu, x_px, y_px);
}

static gboolean
on_key_pressed (CprofTableView *self, guint keyval, guint keycode, GdkModifierType state)
{
  GtkWidget *focus = gtk_root_get_focus (gtk_widget_get_root (GTK_WIDGET (self)));

  if (!cprof_is_menu_key (keyval, state) || focus == NULL)
    return FALSE;
  cprof_table_view_open_menu (self, gtk_single_selection_get_selected (self->selection), focus, 24,
                              gtk_widget_get_height (focus));
  return TRUE;
}

/* A column has no call for its title's tooltip, or to put the title over right-aligned numbers. */
static void
dress_title (GtkWidget *title, const CprofTableColumn *column)
{
  GtkWidget *content = title != NULL ? gtk_widget_get_first_child (title) : NULL;

  if (content == NULL)
    return;
  if (column->kind >= CPROF_CELL_COUNT && column->kind != CPROF_CELL_SPREAD)
    gtk_widget_set_halign (content, GTK_ALIGN_END);
  if (column->hint != NULL)
    gtk_widget_set_tooltip_text (title, _ (column->hint));
}

static void
add_columns (CprofTableView *self)
{
  const CprofTableColumn *columns = cprof_table_columns (self->order.kind);
  GtkWidget *header = gtk_widget_get_first_child (GTK_WIDGET (self->view));

  for (unsigned i = 0; columns[i].title != NULL; i++)
    {
      g_autoptr (GtkColumnViewColumn) column =
          gtk_column_view_column_new (_ (columns[i].title), cprof_table_cell_factory_new (self, i));
      g_autoptr (GtkSorter) sorter =
          GTK_SORTER (gtk_custom_sorter_new (note_column, GUINT_TO_POINTER (i), NULL));

      gtk_column_view_column_set_expand (column, i == 0);
      gtk_column_view_column_set_resizable (column, TRUE);
      if (columns[i].kind != CPROF_CELL_SPREAD)
        gtk_column_view_column_set_sorter (column, sorter);
      gtk_column_view_append_column (self->view, column);
      dress_title (gtk_widget_get_last_child (header), &columns[i]);
    }
  sort_by (self, self->order.column, self->order.descending);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed",
                           G_CALLBACK (on_sorter_changed), self, G_CONNECT_SWAPPED);
}

static void
add_chooser (CprofTableView *self)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);

  self->chooser = cprof_source_chooser_new (self->document, FALSE);
  g_signal_connect_object (self->chooser, "notify::selected", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED);
  gtk_widget_add_css_class (bar, "view-controls");
  gtk_box_append (GTK_BOX (bar), self->chooser);
  gtk_box_append (
      GTK_BOX (bar),
      cprof_label_new (_ ("Select a function to see its callers and callees"), "dim-label"));
  gtk_box_prepend (GTK_BOX (self), bar);
}

static void
cprof_table_view_dispose (GObject *object)
{
  CprofTableView *self = CPROF_TABLE_VIEW (object);

  /* The sorter changes as each column is taken away. */
  if (gtk_widget_get_first_child (GTK_WIDGET (self)) != NULL)
    g_signal_handlers_disconnect_by_data (gtk_column_view_get_sorter (self->view), self);
  cprof_job_cancel (&self->job);
  g_clear_pointer (&self->table, cprof_table_free);
  G_OBJECT_CLASS (cprof_table_view_parent_class)->dispose (object);
}

static void
cprof_table_view_finalize (GObject *object)
{
  CprofTableView *self = CPROF_TABLE_VIEW (object);

  g_hash_table_unref (self->cells);
  g_object_unref (self->document);
  G_OBJECT_CLASS (cprof_table_view_parent_class)->finalize (object);
}

static gboolean
cprof_table_view_grab_focus (GtkWidget *widget)
{
  return gtk_widget_child_focus (GTK_WIDGET (CPROF_TABLE_VIEW (widget)->view), GTK_DIR_TAB_FORWARD);
}

static void
cprof_table_view_class_init (CprofTableViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_table_view_dispose;
  G_OBJECT_CLASS (klass)->finalize = cprof_table_view_finalize;
  GTK_WIDGET_CLASS (klass)->grab_focus = cprof_table_view_grab_focus;
}

static void
cprof_table_view_init (CprofTableView *self)
{
  static const CprofJobClass job = { sort, on_sorted, free_request };
  GtkWidget *overlay = g_object_new (GTK_TYPE_OVERLAY, "vexpand", TRUE, NULL);
  GtkEventController *keys = gtk_event_controller_key_new ();

  cprof_job_init (&self->job, &job, self);
  self->is_stale = TRUE;
  self->cells = g_hash_table_new_full (NULL, NULL, g_object_unref, NULL);
  self->rows = cprof_row_list_new ();
  self->selection = gtk_single_selection_new (G_LIST_MODEL (self->rows));
  g_object_set (self->selection, "autoselect", FALSE, "can-unselect", TRUE, NULL);
  self->view = GTK_COLUMN_VIEW (gtk_column_view_new (GTK_SELECTION_MODEL (self->selection)));
  cprof_column_view_free_titles (self->view);
  gtk_column_view_set_reorderable (self->view, FALSE);
  gtk_widget_add_css_class (GTK_WIDGET (self->view), "statistics");
  self->empty = cprof_empty_page_new ();
  self->menu = cprof_selection_menu_new (NULL);

  gtk_overlay_set_child (GTK_OVERLAY (overlay),
                         g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, NULL));
  gtk_overlay_add_overlay (GTK_OVERLAY (overlay), self->empty);
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_box_append (GTK_BOX (self), overlay);
  gtk_box_append (GTK_BOX (self), self->menu);
  gtk_widget_add_controller (GTK_WIDGET (self->view), keys);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  g_signal_connect_swapped (self->view, "activate", G_CALLBACK (on_row_activated), self);
  g_signal_connect_object (self->selection, "notify::selected", G_CALLBACK (on_row_selected), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_after (self, "map", G_CALLBACK (on_map), NULL);
}

GtkWidget *
cprof_table_view_new (CprofDocument *document, CprofTableKind kind)
{
  static const char *const titles[] = { N_ ("Sections"), N_ ("Functions"), N_ ("Snapshots") };
  CprofTableView *self = g_object_new (CPROF_TYPE_TABLE_VIEW, NULL);

  self->document = g_object_ref (document);
  self->order = cprof_table_default_order (kind);
  add_columns (self);
  if (kind == CPROF_TABLE_FUNCTIONS)
    add_chooser (self);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ (titles[kind]), -1);
  cprof_document_watch (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (on_selection_changed), self);
  cprof_document_watch (document, "search-changed", G_CALLBACK (cprof_table_view_fill_cells), self);
  return GTK_WIDGET (self);
}

const CprofTable *
cprof_table_view_get_table (CprofTableView *self)
{
  return self->table;
}

void
cprof_table_view_step_match (CprofTableView *self, gboolean backwards)
{
  CprofMatch *match = cprof_document_get_match (self->document);
  guint row = gtk_single_selection_get_selected (self->selection);

  if (match != NULL && self->table != NULL
      && (row = cprof_table_next_match (self->table, match, row, backwards)) != G_MAXUINT)
    gtk_single_selection_set_selected (self->selection, row);
}
