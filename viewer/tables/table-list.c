/* Keeps a column view in step with a table that a worker makes and sorts. */
#include "tables/table-list-private.h"

#include "chart/chart.h"
#include "common/dialogs.h"
#include "common/parts.h"
#include "tables/rows.h"

#include <glib/gi18n.h>
#include <math.h>

G_DEFINE_FINAL_TYPE (CprofTableList, cprof_table_list, ADW_TYPE_BIN)

static void
clear_search (CprofListContent *listing)
{
  g_clear_pointer (&listing->search, g_regex_unref);
  g_clear_pointer (&listing->match, cprof_match_unref);
}

static void
clear_source (CprofListContent *listing)
{
  cprof_table_scope_clear (&listing->scope);
  g_clear_pointer (&listing->rows, g_array_unref);
  g_clear_pointer (&listing->texts, g_bytes_unref);
}

static void
free_listing (gpointer data)
{
  CprofListContent *listing = data;

  g_clear_pointer (&listing->table, cprof_table_free);
  g_clear_pointer (&listing->columns, g_array_unref);
  clear_source (listing);
  clear_search (listing);
  g_free (listing);
}

static gboolean
is_found (const CprofTable *table, guint row, gpointer data)
{
  const CprofListContent *listing = data;

  for (guint i = 0; i < listing->columns->len; i++)
    {
      const CprofTableColumn *column = g_array_index (listing->columns, CprofListColumn, i).column;
      CprofCell cell;

      if (column->type != CPROF_COLUMN_NAME && column->type != CPROF_COLUMN_TEXT)
        continue;
      cell = cprof_table_cell (table, row, column);
      if (column->type == CPROF_COLUMN_NAME && listing->match != NULL && cell.whole != CPROF_NONE
              ? cprof_match_has (listing->match, (uint32_t) cell.whole)
              : cell.has_value && g_regex_match (listing->search, cell.label ?: cell.text, 0, NULL))
        return TRUE;
    }
  return FALSE;
}

static void
make_table (gpointer data, const CprofProgress *progress)
{
  CprofListContent *listing = data;
  CprofTable *table = listing->table =
      listing->rows != NULL
          ? cprof_table_new_with_rows (listing->klass, &listing->scope, listing->rows)
          : cprof_table_new (listing->klass, &listing->scope);
  g_autofree const CprofTableColumn **columns =
      cprof_table_class_list (listing->klass, CPROF_IN_VIEWER);
  guint n_rows = cprof_table_n_rows (table);

  if (listing->rows != NULL)
    {
      table->unit = listing->unit;
      table->whole = listing->whole;
    }
  listing->columns = g_array_new (FALSE, FALSE, sizeof (CprofListColumn));
  for (const CprofTableColumn **column = columns; *column != NULL; column++)
    {
      CprofListColumn entry = { *column, cprof_table_has_values (table, *column, n_rows) };

      for (guint row = 0; ((*column)->flags & CPROF_COLUMN_BAR) && entry.has_values && row < n_rows;
           row++)
        entry.whole =
            fmax (fmax (entry.whole, table->whole), cprof_table_cell (table, row, *column).number);
      g_array_append_val (listing->columns, entry);
    }
  if (listing->sort_column != NULL)
    cprof_table_sort (table, listing->sort_column, listing->descending);
  if (listing->search != NULL)
    cprof_table_keep (table, is_found, listing);
}

const CprofTable *
cprof_table_list_get_table (CprofTableList *self)
{
  return self->shown != NULL ? self->shown->table : NULL;
}

void
cprof_table_list_mark (CprofTableList *self, guint row, gboolean scrolls)
{
  self->is_quiet = TRUE;
  gtk_single_selection_set_selected (self->selection, row);
  self->is_quiet = FALSE;
  if (scrolls && row != G_MAXUINT)
    cprof_scroll_to_row (self->view, row);
}

/* Returns where the selected row is in @table, if that has the same rows in another order. */
static guint
follow_selection (CprofTableList *self, const CprofTable *table)
{
  const CprofTable *old = cprof_table_list_get_table (self);
  guint selected = gtk_single_selection_get_selected (self->selection);

  for (guint row = 0; old != NULL && table != NULL && old->rows == table->rows
                      && selected != G_MAXUINT && row < cprof_table_n_rows (table);
       row++)
    if (cprof_table_row (table, row) == cprof_table_row (old, selected))
      return row;
  return G_MAXUINT;
}

/* Takes @listing, which may be NULL. */
static void
show_listing (CprofTableList *self, CprofListContent *listing)
{
  CprofListContent *old = self->shown;
  guint n_rows = listing != NULL ? cprof_table_n_rows (listing->table) : 0;
  guint selected = follow_selection (self, listing != NULL ? listing->table : NULL);

  /* With a row selected, the selection model would look at every row that is added. */
  cprof_table_list_mark (self, G_MAXUINT, FALSE);
  self->shown = listing;
  cprof_row_list_set_length (self->rows, n_rows);
  cprof_table_list_mark (self, selected, FALSE);
  cprof_table_list_show_columns (self);
  cprof_table_list_refill (self);
  if (old != NULL && n_rows > 0
      && (old->sort_column != listing->sort_column || old->descending != listing->descending))
    cprof_scroll_to_row (self->view, 0);
  g_clear_pointer (&old, free_listing);
  if (self->hooks->changed != NULL)
    self->hooks->changed (self->owner);
}

static void
on_table_made (gpointer listing, gpointer self)
{
  show_listing (self, g_memdup2 (listing, sizeof (CprofListContent)));
  *(CprofListContent *) listing = (CprofListContent){ 0 };
}

static void
request_table (CprofTableList *self, gboolean is_growing)
{
  CprofListContent *request;

  self->is_stale = FALSE;
  if (self->wanted.scope.summary == NULL && self->wanted.scope.diff == NULL)
    {
      cprof_job_cancel (&self->job);
      show_listing (self, NULL);
      return;
    }
  request = g_memdup2 (&self->wanted, sizeof *request);
  request->scope = cprof_table_scope_copy (&self->wanted.scope);
  if (self->hooks->sorted != NULL)
    request->sort_column = NULL;
  if (request->rows != NULL)
    g_array_ref (request->rows);
  if (request->texts != NULL)
    g_bytes_ref (request->texts);
  if (request->search != NULL)
    g_regex_ref (request->search);
  if (request->match != NULL)
    cprof_match_ref (request->match);
  (is_growing ? cprof_job_queue : cprof_job_start) (&self->job, request);
}

void
cprof_table_list_show (CprofTableList *self, const CprofTableScope *scope, gboolean is_growing)
{
  clear_source (&self->wanted);
  if (scope != NULL)
    self->wanted.scope = cprof_table_scope_copy (scope);
  request_table (self, is_growing);
}

void
cprof_table_list_show_rows (CprofTableList *self, const CprofTable *table, GBytes *texts)
{
  clear_source (&self->wanted);
  self->wanted.scope = cprof_table_scope_copy (&table->scope);
  self->wanted.rows = g_array_ref (table->rows);
  self->wanted.texts = texts != NULL ? g_bytes_ref (texts) : NULL;
  self->wanted.unit = table->unit;
  self->wanted.whole = table->whole;
  request_table (self, FALSE);
}

/* A column's sorter sorts nothing. It notes that it was asked first, and the column view's own
 * sorter then gives the direction: GTK 4.8 has no other way to tell either. */
static int
note_column (gconstpointer self, gconstpointer other, gpointer column)
{
  ((CprofTableList *) self)->wanted.sort_column = column;
  return -1;
}

/* A column first sorts with the greatest on top, which is what a profile is read for. */
static void
start_sorting (CprofTableList *self, const CprofTableColumn *key)
{
  GListModel *columns = gtk_column_view_get_columns (self->view);

  self->wanted.sort_column = key;
  self->wanted.descending = key->type == CPROF_COLUMN_WORD
                            || (!cprof_column_is_text (key) && key->type != CPROF_COLUMN_MOMENT);
  self->is_quiet = TRUE;
  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);

      if (g_object_get_data (G_OBJECT (column), "column") == key)
        gtk_column_view_sort_by_column (
            self->view, column, self->wanted.descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
    }
  self->is_quiet = FALSE;
}

static void
on_sorter_changed (CprofTableList *self, GtkSorterChange change, GtkSorter *sorter)
{
  const CprofTableColumn *old_column = self->wanted.sort_column;

  if (self->is_quiet)
    return;
  self->wanted.descending = gtk_sorter_compare (sorter, self, sorter) == GTK_ORDERING_LARGER;
  if (self->wanted.sort_column != old_column)
    start_sorting (self, self->wanted.sort_column);
  if (self->hooks->sorted != NULL)
    self->hooks->sorted (self->owner, self->wanted.sort_column, self->wanted.descending);
  else
    request_table (self, FALSE);
}

static void
add_column (CprofTableList *self, const CprofTableColumn *entry, guint index)
{
  g_autoptr (GtkColumnViewColumn) column = gtk_column_view_column_new (
      _ (entry->title), cprof_table_cell_factory_new (self, entry, index));
  g_autoptr (GtkSorter) sorter =
      GTK_SORTER (gtk_custom_sorter_new (note_column, (gpointer) entry, NULL));
  GtkWidget *title, *content;

  g_object_set (column, "sorter", sorter, "expand",
                entry == cprof_table_name_column (self->wanted.klass), "resizable", TRUE, NULL);
  g_object_set_data (G_OBJECT (column), "column", (gpointer) entry);
  gtk_column_view_append_column (self->view, column);

  /* GTK has no call for a title's tooltip, or to put a title over right-aligned numbers. */
  title = gtk_widget_get_last_child (gtk_widget_get_first_child (GTK_WIDGET (self->view)));
  content = title != NULL ? gtk_widget_get_first_child (title) : NULL;
  if (content != NULL && !cprof_column_is_text (entry) && entry->type != CPROF_COLUMN_SPREAD)
    gtk_widget_set_halign (content, GTK_ALIGN_END);
  if (content != NULL && entry->hint != NULL && !(entry->flags & CPROF_COLUMN_LINK))
    gtk_widget_set_tooltip_text (title, _ (entry->hint));
}

void
cprof_table_list_set_class (CprofTableList *self, const CprofTableClass *klass,
                            const char *sort_key)
{
  g_autofree const CprofTableColumn **columns = cprof_table_class_list (klass, CPROF_IN_VIEWER);
  GtkColumnViewColumn *old;

  if (klass == self->wanted.klass)
    return;
  if (self->wanted.klass != NULL)
    cprof_table_list_show (self, NULL, FALSE);
  self->is_quiet = TRUE;
  gtk_column_view_sort_by_column (self->view, NULL, GTK_SORT_ASCENDING);
  while ((old = g_list_model_get_item (gtk_column_view_get_columns (self->view), 0)) != NULL)
    {
      gtk_column_view_remove_column (self->view, old);
      g_object_unref (old);
    }
  self->is_quiet = FALSE;
  self->wanted =
      (CprofListContent){ klass, .search = self->wanted.search, .match = self->wanted.match };
  g_array_set_size (self->needed_px, 0);
  for (guint i = 0; columns[i] != NULL; i++)
    add_column (self, columns[i], i);
  if (sort_key != NULL)
    start_sorting (self, cprof_table_class_find (klass, sort_key));
}

static void
on_row_selected (CprofTableList *self)
{
  guint row = gtk_single_selection_get_selected (self->selection);

  if (!self->is_quiet && row != G_MAXUINT)
    self->hooks->selected (self->owner, self->shown->table, row);
}

static void
on_row_activated (CprofTableList *self, guint row)
{
  if (self->is_pressed)
    self->pending_row = row;
  else if (self->hooks->activated != NULL
           && row < g_list_model_get_n_items (G_LIST_MODEL (self->rows)))
    self->hooks->activated (self->owner, self->shown->table, row);
}

/* GTK activates a row at the second press. If that showed another view at once, GTK would give the
 * release to a widget that had no press. */
static gboolean
on_event (CprofTableList *self, GdkEvent *event)
{
  GdkEventType type = gdk_event_get_event_type (event);
  guint row = self->pending_row;

  if (type != GDK_BUTTON_PRESS && type != GDK_BUTTON_RELEASE && type != GDK_KEY_PRESS)
    return FALSE;
  self->is_pressed = type == GDK_BUTTON_PRESS;
  self->pending_row = GTK_INVALID_LIST_POSITION;
  if (type == GDK_BUTTON_RELEASE && row != GTK_INVALID_LIST_POSITION)
    on_row_activated (self, row);
  return FALSE;
}

static void
watch_buttons (CprofTableList *self)
{
  GtkEventController *events = gtk_event_controller_legacy_new ();

  self->pending_row = GTK_INVALID_LIST_POSITION;
  gtk_event_controller_set_propagation_phase (events, GTK_PHASE_CAPTURE);
  g_signal_connect_object (events, "event", G_CALLBACK (on_event), self, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (GTK_WIDGET (self), events);
}

static gboolean
on_key_pressed (CprofTableList *self, guint keyval, guint keycode, GdkModifierType state)
{
  GtkWidget *focus = gtk_root_get_focus (gtk_widget_get_root (GTK_WIDGET (self)));

  if (!cprof_is_menu_key (keyval, state) || focus == NULL || self->hooks->open_menu == NULL)
    return FALSE;
  self->hooks->open_menu (self->owner, focus, 24, gtk_widget_get_height (focus));
  return TRUE;
}

void
cprof_table_list_step_match (CprofTableList *self, gboolean backwards)
{
  guint n_rows = g_list_model_get_n_items (G_LIST_MODEL (self->rows));
  guint row = gtk_single_selection_get_selected (self->selection);

  if (n_rows == 0)
    return;
  if (backwards)
    row = row > 0 && row < n_rows ? row - 1 : n_rows - 1;
  else
    row = row < n_rows - 1 ? row + 1 : 0;
  gtk_single_selection_set_selected (self->selection, row);
  cprof_scroll_to_row (self->view, row);
}

void
cprof_table_list_set_search (CprofTableList *self, const char *pattern, CprofMatch *match)
{
  clear_search (&self->wanted);
  self->wanted.search = cprof_pattern_compile (pattern);
  self->wanted.match = match != NULL ? cprof_match_ref (match) : NULL;
  self->is_stale = !gtk_widget_get_mapped (GTK_WIDGET (self));
  if (!self->is_stale)
    request_table (self, FALSE);
}

static void
on_map (CprofTableList *self)
{
  if (self->is_stale)
    request_table (self, FALSE);
}

CprofTableList *
cprof_table_list_find (GtkWidget *widget)
{
  CprofTableList *list = CPROF_IS_TABLE_LIST (widget) ? CPROF_TABLE_LIST (widget) : NULL;

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && list == NULL;
       child = gtk_widget_get_next_sibling (child))
    list = cprof_table_list_find (child);
  return list;
}

void
cprof_table_list_set_owner (CprofTableList *self, const char *name,
                            const CprofTableListHooks *hooks, gpointer owner)
{
  self->hooks = hooks;
  self->owner = owner;
  cprof_set_accessible_name (GTK_WIDGET (self->view), name);
}

static void
cprof_table_list_dispose (GObject *object)
{
  CprofTableList *self = CPROF_TABLE_LIST (object);

  /* The sorter and the selection change as the view is taken apart. */
  self->is_quiet = TRUE;
  cprof_job_cancel (&self->job);
  g_clear_handle_id (&self->fit_idle, g_source_remove);
  g_clear_pointer (&self->shown, free_listing);
  clear_search (&self->wanted);
  clear_source (&self->wanted);
  G_OBJECT_CLASS (cprof_table_list_parent_class)->dispose (object);
}

static void
cprof_table_list_finalize (GObject *object)
{
  g_array_unref (CPROF_TABLE_LIST (object)->needed_px);
  g_hash_table_unref (CPROF_TABLE_LIST (object)->cells);
  G_OBJECT_CLASS (cprof_table_list_parent_class)->finalize (object);
}

static gboolean
cprof_table_list_grab_focus (GtkWidget *widget)
{
  return gtk_widget_child_focus (GTK_WIDGET (CPROF_TABLE_LIST (widget)->view), GTK_DIR_TAB_FORWARD);
}

static void
cprof_table_list_class_init (CprofTableListClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_table_list_dispose;
  G_OBJECT_CLASS (klass)->finalize = cprof_table_list_finalize;
  GTK_WIDGET_CLASS (klass)->grab_focus = cprof_table_list_grab_focus;
}

static void
cprof_table_list_init (CprofTableList *self)
{
  static const CprofJobClass job = { make_table, on_table_made, free_listing };
  GtkEventController *keys = gtk_event_controller_key_new ();

  cprof_job_init (&self->job, &job, self);
  self->cells = g_hash_table_new_full (NULL, NULL, g_object_unref, NULL);
  self->rows = cprof_row_list_new ();
  self->selection = gtk_single_selection_new (G_LIST_MODEL (self->rows));
  g_object_set (self->selection, "autoselect", FALSE, "can-unselect", TRUE, NULL);
  self->view = GTK_COLUMN_VIEW (gtk_column_view_new (GTK_SELECTION_MODEL (self->selection)));
  cprof_column_view_free_titles (self->view);
  gtk_column_view_set_reorderable (self->view, FALSE);
  gtk_widget_add_css_class (GTK_WIDGET (self->view), "statistics");
  gtk_widget_add_controller (GTK_WIDGET (self->view), keys);
  adw_bin_set_child (ADW_BIN (self),
                     g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, NULL));

  cprof_table_list_init_fitting (self);
  watch_buttons (self);
  g_signal_connect_after (self, "map", G_CALLBACK (on_map), NULL);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key_pressed), self);
  g_signal_connect_swapped (self->view, "activate", G_CALLBACK (on_row_activated), self);
  g_signal_connect_object (self->selection, "notify::selected", G_CALLBACK (on_row_selected), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed",
                           G_CALLBACK (on_sorter_changed), self, G_CONNECT_SWAPPED);
}
