/* One table of a comparison, which a worker sorts by any column. */
#include "compare/compare-table.h"

#include "common/dialogs.h"
#include "common/job.h"
#include "common/parts.h"
#include "common/wording.h"
#include "events/match.h"
#include "tables/row-list.h"
#include "tables/table.h"
#include "util/order.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

typedef enum
{
  COLUMN_NAME,
  COLUMN_VERDICT,
  COLUMN_BEFORE,
  COLUMN_AFTER,
  COLUMN_CHANGE,
} ColumnKind;

typedef struct
{
  const char *title;
  ColumnKind kind;
  CprofDiffMetric metric; /* of a change */
} Column;

static const Column columns[] = {
  { N_ ("Name"), COLUMN_NAME },
  { N_ ("Verdict"), COLUMN_VERDICT },
  { N_ ("Before"), COLUMN_BEFORE },
  { N_ ("After"), COLUMN_AFTER },
  { N_ ("Total"), COLUMN_CHANGE, CPROF_DIFF_TOTAL },
  { N_ ("Self"), COLUMN_CHANGE, CPROF_DIFF_SELF },
  { N_ ("Calls"), COLUMN_CHANGE, CPROF_DIFF_CALLS },
  { N_ ("Median"), COLUMN_CHANGE, CPROF_DIFF_P50 },
  { N_ ("99th"), COLUMN_CHANGE, CPROF_DIFF_P99 },
};

static const char *const verdicts[] = {
  [CPROF_DIFF_SAME] = NULL,
  [CPROF_DIFF_SLOWER] = N_ ("Slower"),
  [CPROF_DIFF_FASTER] = N_ ("Faster"),
  [CPROF_DIFF_MAYBE_SLOWER] = N_ ("Slower?"),
  [CPROF_DIFF_MAYBE_FASTER] = N_ ("Faster?"),
};

typedef struct
{
  const CprofDiffTable *table;
  const CprofDiffRow *row;
} Item;

/* A table in one order. */
typedef struct
{
  CprofDiff *diff;
  const CprofDiffTable *table;
  const Column *column; /* NULL for the table's own order */
  gboolean is_reversed;
  guint *rows; /* by position; NULL until sorted */
} Listing;

struct _CprofCompareTable
{
  AdwBin parent;
  Listing shown;
  CprofJob job;
  CprofRowList *positions;
  GtkSingleSelection *selection;
  gboolean is_syncing; /* the selection moves, but not to another row */
  GRegex *search;      /* or NULL; by name, since a row that vanished has no site in the document */
  GHashTable *cells;   /* from each bound GtkListItem to its Column */
  GtkColumnView *view;
  GtkColumnViewColumn *view_columns[G_N_ELEMENTS (columns)];
};

G_DEFINE_FINAL_TYPE (CprofCompareTable, cprof_compare_table, ADW_TYPE_BIN)

static guint selected_signal;

static Item
item_at (const Listing *listing, guint position)
{
  guint row = listing->rows != NULL ? listing->rows[position] : position;

  return (Item){ listing->table, &g_array_index (listing->table->rows, CprofDiffRow, row) };
}

/* Before and After show the measure that the rows are ranked by. */
static double
get_value (const Item *item, const Column *column)
{
  CprofDiffMetric main = item->table->event != NULL ? CPROF_DIFF_SELF : CPROF_DIFF_TOTAL;

  if (column->kind == COLUMN_VERDICT)
    return item->row->verdict == CPROF_DIFF_SAME && item->row->presence == CPROF_DIFF_IN_BOTH
               ? 0
               : item->row->delta;
  if (column->kind == COLUMN_CHANGE)
    return item->row->change[column->metric];
  return (column->kind == COLUMN_BEFORE ? item->row->before : item->row->after)[main];
}

/* The first click brings the largest up. The unknown go last either way. */
static uint64_t
get_number_key (gconstpointer data, guint row, unsigned which)
{
  const Listing *listing = data;
  Item item = item_at (listing, row);
  double value = get_value (&item, listing->column);

  return cprof_order_falling (listing->is_reversed ? -value : value);
}

static const char *
get_name_key (gconstpointer listing, guint row, unsigned which)
{
  Item item = item_at (listing, row);

  return which == 0 ? item.row->subsystem : item.row->name;
}

static void
sort (gpointer data, const CprofProgress *progress)
{
  static const CprofOrderKeys by_number = { 1, get_number_key };
  static const CprofOrderKeys by_name = { 0, NULL, 2, get_name_key, TRUE };
  Listing *listing = data;
  gboolean is_name = listing->column->kind == COLUMN_NAME;
  guint n_rows = listing->table->rows->len;

  listing->rows = cprof_order_new (n_rows, is_name ? &by_name : &by_number, listing);
  for (guint i = 0; is_name && listing->is_reversed && i < n_rows / 2; i++)
    {
      guint row = listing->rows[i];

      listing->rows[i] = listing->rows[n_rows - 1 - i];
      listing->rows[n_rows - 1 - i] = row;
    }
}

static void
free_listing (gpointer data)
{
  Listing *listing = data;

  cprof_diff_unref (listing->diff);
  g_free (listing->rows);
  g_free (listing);
}

static char *
format_measure (const Item *item, CprofDiffMetric metric, double value)
{
  if (isnan (value))
    return g_strdup ("-");
  return cprof_text_weight (value,
                            metric == CPROF_DIFF_CALLS ? CPROF_UNIT_COUNT : item->table->unit);
}

static char *
format_name (const CprofDiffRow *row)
{
  g_autofree char *name = row->subsystem != NULL
                              ? g_strconcat (row->subsystem, "/", row->name, NULL)
                              : g_strdup (row->name);

  return cprof_word_text (name);
}

static char *
format_cell (const Item *item, const Column *column)
{
  const CprofDiffRow *row = item->row;

  if (column->kind == COLUMN_NAME)
    return format_name (row);
  if (column->kind == COLUMN_CHANGE)
    return cprof_diff_format_change (get_value (item, column));
  if (column->kind != COLUMN_VERDICT)
    return format_measure (item, CPROF_DIFF_TOTAL, get_value (item, column));
  if (row->presence != CPROF_DIFF_IN_BOTH)
    return g_strdup (row->presence == CPROF_DIFF_NEW ? _ ("New") : _ ("Vanished"));
  return g_strdup (verdicts[row->verdict] != NULL ? _ (verdicts[row->verdict]) : "");
}

static char *
format_tooltip (const Item *item, const Column *column)
{
  const CprofDiffRow *row = item->row;
  g_autofree char *before = format_measure (item, column->metric, row->before[column->metric]);
  g_autofree char *after = format_measure (item, column->metric, row->after[column->metric]);

  if (column->kind == COLUMN_VERDICT && row->verdict >= CPROF_DIFF_MAYBE_SLOWER)
    return g_strdup (
        _ ("One run cannot show how much runs vary. Compare with several to be sure."));
  if (column->kind == COLUMN_CHANGE)
    return g_strdup_printf ("%s → %s", before, after);
  return column->kind == COLUMN_NAME ? format_name (row) : NULL;
}

static void
set_up_cell (GtkListItemFactory *factory, GtkListItem *cell, const Column *column)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "xalign", column->kind > COLUMN_VERDICT ? 1.0 : 0.0, NULL);

  if (column->kind == COLUMN_NAME)
    g_object_set (label, "ellipsize", PANGO_ELLIPSIZE_END, "width-chars", 14, "max-width-chars", 14,
                  NULL);
  else
    gtk_label_set_width_chars (GTK_LABEL (label), 8);
  gtk_widget_add_css_class (label, column->kind == COLUMN_VERDICT ? "diff-verdict" : "numeric");
  gtk_list_item_set_child (cell, label);
}

static gboolean
is_match (CprofCompareTable *self, const CprofDiffRow *row)
{
  return self->search != NULL && g_regex_match (self->search, row->name, 0, NULL);
}

static void
fill_cell (gpointer cell, gpointer data, gpointer owner)
{
  CprofCompareTable *self = owner;
  const Column *column = data;
  GtkWidget *label = gtk_list_item_get_child (cell);
  guint position = gtk_list_item_get_position (cell);
  g_autofree char *text = NULL;
  g_autofree char *tooltip = NULL;
  Item item;

  if (position >= self->shown.table->rows->len)
    return;
  item = item_at (&self->shown, position);
  text = format_cell (&item, column);
  tooltip = format_tooltip (&item, column);
  gtk_label_set_text (GTK_LABEL (label), text);
  gtk_widget_set_tooltip_text (label, tooltip);
  if (column->kind == COLUMN_NAME)
    cprof_widget_set_class (label, "match", is_match (self, item.row));
  if (column->kind == COLUMN_VERDICT)
    gtk_widget_set_css_classes (
        label, (const char *[]){ "diff-verdict", item.row->delta > 0 ? "slower" : "faster", NULL });
}

static void
bind_cell (GObject *factory, GtkListItem *cell, CprofCompareTable *self)
{
  gpointer column = g_object_get_data (factory, "column");

  g_hash_table_insert (self->cells, g_object_ref (cell), column);
  fill_cell (cell, column, self);
}

static void
unbind_cell (GObject *factory, GtkListItem *cell, CprofCompareTable *self)
{
  g_hash_table_remove (self->cells, cell);
}

void
cprof_compare_table_set_search (CprofCompareTable *self, const char *pattern)
{
  g_clear_pointer (&self->search, g_regex_unref);
  self->search = cprof_pattern_compile (pattern);
  g_hash_table_foreach (self->cells, fill_cell, self);
}

void
cprof_compare_table_step_match (CprofCompareTable *self, gboolean backwards)
{
  guint n_rows = g_list_model_get_n_items (G_LIST_MODEL (self->positions));
  guint position = gtk_single_selection_get_selected (self->selection);

  for (guint i = 0; i < n_rows && self->search != NULL; i++)
    {
      position = cprof_table_step_row (position, n_rows, backwards);
      if (is_match (self, item_at (&self->shown, position).row))
        {
          gtk_single_selection_set_selected (self->selection, position);
          cprof_scroll_to_row (self->view, position);
          return;
        }
    }
}

static void
on_sorted (gpointer data, gpointer owner)
{
  CprofCompareTable *self = owner;
  Listing *sorted = data;
  guint position = gtk_single_selection_get_selected (self->selection);

  if (position != GTK_INVALID_LIST_POSITION)
    {
      const CprofDiffRow *selected = item_at (&self->shown, position).row;

      position = 0;
      while (item_at (sorted, position).row != selected)
        position++;
    }
  g_free (self->shown.rows);
  self->shown.rows = g_steal_pointer (&sorted->rows);
  self->is_syncing = TRUE;
  gtk_single_selection_set_selected (self->selection, position);
  self->is_syncing = FALSE;
  g_hash_table_foreach (self->cells, fill_cell, self);
  cprof_scroll_to_row (self->view, 0);
}

static void
request_order (CprofCompareTable *self)
{
  Listing *request;

  if (self->shown.diff == NULL || self->shown.column == NULL)
    return;
  request = g_memdup2 (&self->shown, sizeof *request);
  cprof_diff_ref (request->diff);
  request->rows = NULL;
  cprof_job_start (&self->job, request);
}

void
cprof_compare_table_set (CprofCompareTable *self, CprofDiff *diff, const CprofDiffTable *table)
{
  G_GNUC_UNUSED g_autoptr (CprofDiff) old = self->shown.diff;

  gtk_single_selection_set_selected (self->selection, GTK_INVALID_LIST_POSITION);
  self->shown.diff = cprof_diff_ref (diff);
  self->shown.table = table;
  g_clear_pointer (&self->shown.rows, g_free);
  cprof_row_list_set_length (self->positions, table->rows->len);
  g_hash_table_foreach (self->cells, fill_cell, self);
  request_order (self);
  for (size_t i = 0; i < G_N_ELEMENTS (columns); i++)
    gtk_column_view_column_set_visible (self->view_columns[i],
                                        table->event == NULL || columns[i].kind != COLUMN_CHANGE
                                            || columns[i].metric == CPROF_DIFF_TOTAL
                                            || columns[i].metric == CPROF_DIFF_SELF);
}

static void
on_selected (GtkSingleSelection *selection, GParamSpec *property, CprofCompareTable *self)
{
  guint position = gtk_single_selection_get_selected (selection);

  if (!self->is_syncing && position != GTK_INVALID_LIST_POSITION)
    g_signal_emit (self, selected_signal, 0, item_at (&self->shown, position).row);
}

/* As in the other tables, a column's sorter only notes that it was asked first. */
static int
note_column (gconstpointer self, gconstpointer other, gpointer column)
{
  ((CprofCompareTable *) self)->shown.column = column;
  return -1;
}

static void
on_sorter_changed (CprofCompareTable *self, GtkSorterChange change, GtkSorter *sorter)
{
  self->shown.is_reversed = gtk_sorter_compare (sorter, self, sorter) == GTK_ORDERING_LARGER;
  request_order (self);
}

static void
add_column (CprofCompareTable *self, size_t index)
{
  gpointer column = (gpointer) &columns[index];
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkSorter) sorter = GTK_SORTER (gtk_custom_sorter_new (note_column, column, NULL));
  g_autoptr (GtkColumnViewColumn) view_column = NULL;

  g_signal_connect (factory, "setup", G_CALLBACK (set_up_cell), column);
  g_object_set_data (G_OBJECT (factory), "column", column);
  g_signal_connect_object (factory, "bind", G_CALLBACK (bind_cell), self, 0);
  g_signal_connect_object (factory, "unbind", G_CALLBACK (unbind_cell), self, 0);
  view_column = gtk_column_view_column_new (_ (columns[index].title), factory);
  g_object_set (view_column, "sorter", sorter, "expand", index == 0, "resizable", TRUE, NULL);
  gtk_column_view_append_column (self->view, view_column);
  self->view_columns[index] = view_column;
}

/* A column has no say over its title, which should stand above its numbers. */
static void
align_titles (CprofCompareTable *self)
{
  GtkWidget *title =
      gtk_widget_get_first_child (gtk_widget_get_first_child (GTK_WIDGET (self->view)));

  for (size_t i = 0; i < G_N_ELEMENTS (columns) && title != NULL; i++)
    {
      if (columns[i].kind > COLUMN_VERDICT && gtk_widget_get_first_child (title) != NULL)
        gtk_widget_set_halign (gtk_widget_get_first_child (title), GTK_ALIGN_END);
      title = gtk_widget_get_next_sibling (title);
    }
}

/* The sorter changes as each column is taken away. */
static void
cprof_compare_table_dispose (GObject *object)
{
  CprofCompareTable *self = CPROF_COMPARE_TABLE (object);

  if (self->view != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->selection, self);
      g_signal_handlers_disconnect_by_data (gtk_column_view_get_sorter (self->view), self);
      cprof_job_cancel (&self->job);
      self->view = NULL;
    }
  G_OBJECT_CLASS (cprof_compare_table_parent_class)->dispose (object);
}

static void
cprof_compare_table_finalize (GObject *object)
{
  CprofCompareTable *self = CPROF_COMPARE_TABLE (object);

  g_clear_pointer (&self->shown.diff, cprof_diff_unref);
  g_free (self->shown.rows);
  g_clear_pointer (&self->search, g_regex_unref);
  g_hash_table_unref (self->cells);
  G_OBJECT_CLASS (cprof_compare_table_parent_class)->finalize (object);
}

static void
cprof_compare_table_class_init (CprofCompareTableClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = cprof_compare_table_dispose;
  G_OBJECT_CLASS (klass)->finalize = cprof_compare_table_finalize;
  selected_signal = g_signal_new ("row-selected", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0,
                                  NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
}

static void
cprof_compare_table_init (CprofCompareTable *self)
{
  static const CprofJobClass job = { sort, on_sorted, free_listing };

  cprof_job_init (&self->job, &job, self);
  self->cells = g_hash_table_new_full (NULL, NULL, g_object_unref, NULL);
  self->positions = cprof_row_list_new ();
  self->selection = gtk_single_selection_new (G_LIST_MODEL (self->positions));
  g_object_set (self->selection, "autoselect", FALSE, "can-unselect", TRUE, NULL);
  self->view = GTK_COLUMN_VIEW (gtk_column_view_new (GTK_SELECTION_MODEL (self->selection)));
  cprof_column_view_free_titles (self->view);
  for (size_t i = 0; i < G_N_ELEMENTS (columns); i++)
    add_column (self, i);
  align_titles (self);
  g_signal_connect_object (self->selection, "notify::selected", G_CALLBACK (on_selected), self, 0);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed",
                           G_CALLBACK (on_sorter_changed), self, G_CONNECT_SWAPPED);
  gtk_widget_add_css_class (GTK_WIDGET (self->view), "data-table");
  cprof_set_accessible_name (GTK_WIDGET (self->view), _ ("Comparison"));
  adw_bin_set_child (ADW_BIN (self),
                     g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, NULL));
}
