/* One table of a comparison, sortable by each column. */
#include "widgets/compare-table.h"

#include "model/table.h"
#include "model/wording.h"
#include "trace/match.h"
#include "trace/text.h"
#include "widgets/dialogs.h"
#include "widgets/parts.h"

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
  { N_("Name"), COLUMN_NAME }, { N_("Verdict"), COLUMN_VERDICT },
                                  { N_("Before"), COLUMN_BEFORE },
                                    { N_("After"), COLUMN_AFTER },
                                      { N_("Total"), COLUMN_CHANGE, CPROF_DIFF_TOTAL },
                                        { N_("Self"), COLUMN_CHANGE, CPROF_DIFF_SELF },
                                          { N_("Calls"), COLUMN_CHANGE, CPROF_DIFF_CALLS },
                                            { N_("Median"), COLUMN_CHANGE, CPROF_DIFF_P50 },
                                              { N_("99th"), COLUMN_CHANGE, CPROF_DIFF_P99 },
                                            };

static const char *const verdicts[] = {
  [CPROF_DIFF_SAME] = NULL,
  [CPROF_DIFF_SLOWER] =
      N_("Slower"), [CPROF_DIFF_FASTER] =
                         N_("Faster"), [CPROF_DIFF_MAYBE_SLOWER] = N_("Slower?"), [CPROF_DIFF_MAYBE_FASTER] = N_("Faster?"),
                                            };

#define CPROF_TYPE_COMPARE_ITEM (cprof_compare_item_get_type ())
G_DECLARE_FINAL_TYPE (CprofCompareItem, cprof_compare_item, CPROF, COMPARE_ITEM, GObject)

struct _CprofCompareItem
{
  GObject parent;
  const CprofDiffTable *table;
  const CprofDiffRow *row;
};

G_DEFINE_FINAL_TYPE (CprofCompareItem, cprof_compare_item, G_TYPE_OBJECT)

static void
cprof_compare_item_class_init (CprofCompareItemClass *klass)
{
}

static void
cprof_compare_item_init (CprofCompareItem *self)
{
}

struct _CprofCompareTable
{
  AdwBin parent;
  CprofDiff *diff;
  GListStore *items;
  GRegex *search; /* or NULL; by name, since a row that vanished has no site in the document */
  GHashTable *name_cells; /* the bound GtkListItems of the first column */
  GtkColumnView *view;
  GtkColumnViewColumn *view_columns[G_N_ELEMENTS (columns)];
};

G_DEFINE_FINAL_TYPE (CprofCompareTable, cprof_compare_table, ADW_TYPE_BIN)

static guint selected_signal;

/* Before and After show the measure that the rows are ranked by. */
static double
get_value (const CprofCompareItem *item, const Column *column)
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

static int
compare_items (gconstpointer a, gconstpointer b, gpointer data)
{
  const CprofCompareItem *first = a;
  const CprofCompareItem *second = b;
  const Column *column = data;
  double x, y;

  if (column->kind == COLUMN_NAME)
    {
      int order = g_strcmp0 (first->row->subsystem, second->row->subsystem);

      return gtk_ordering_from_cmpfunc (
          order != 0 ? order : g_ascii_strcasecmp (first->row->name, second->row->name));
    }
  /* The first click brings the largest up, and the unknown go last. */
  x = fmax (get_value (first, column), -INFINITY);
  y = fmax (get_value (second, column), -INFINITY);
  return (x < y) - (x > y);
}

static char *
format_measure (const CprofCompareItem *item, CprofDiffMetric metric, double value)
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
format_cell (const CprofCompareItem *item, const Column *column)
{
  const CprofDiffRow *row = item->row;

  if (column->kind == COLUMN_NAME)
    return format_name (row);
  if (column->kind == COLUMN_CHANGE)
    return cprof_diff_format_change (get_value (item, column));
  if (column->kind != COLUMN_VERDICT)
    return format_measure (item, CPROF_DIFF_TOTAL, get_value (item, column));
  if (row->presence != CPROF_DIFF_IN_BOTH)
    return g_strdup (row->presence == CPROF_DIFF_NEW ? _("New") : _("Vanished"));
  return g_strdup (verdicts[row->verdict] != NULL ? _(verdicts[row->verdict]) : "");
}

static char *
format_tooltip (const CprofCompareItem *item, const Column *column)
{
  const CprofDiffRow *row = item->row;
  g_autofree char *before = format_measure (item, column->metric, row->before[column->metric]);
  g_autofree char *after = format_measure (item, column->metric, row->after[column->metric]);

  if (column->kind == COLUMN_VERDICT && row->verdict >= CPROF_DIFF_MAYBE_SLOWER)
    return g_strdup (
        _("One run cannot show how much runs vary. Compare with several to be sure."));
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

static void
bind_cell (GtkListItemFactory *factory, GtkListItem *cell, const Column *column)
{
  const CprofCompareItem *item = gtk_list_item_get_item (cell);
  GtkWidget *label = gtk_list_item_get_child (cell);
  g_autofree char *text = format_cell (item, column);
  g_autofree char *tooltip = format_tooltip (item, column);

  gtk_label_set_text (GTK_LABEL (label), text);
  gtk_widget_set_tooltip_text (label, tooltip);
  if (column->kind == COLUMN_VERDICT)
    gtk_widget_set_css_classes (
        label,
        (const char *[]){ "diff-verdict", item->row->delta > 0 ? "slower" : "faster", NULL });
}

static gboolean
is_match (CprofCompareTable *self, const CprofCompareItem *item)
{
  return self->search != NULL && g_regex_match (self->search, item->row->name, 0, NULL);
}

static void
mark_name (CprofCompareTable *self, GtkListItem *cell)
{
  cprof_widget_set_class (gtk_list_item_get_child (cell), "match",
                          is_match (self, gtk_list_item_get_item (cell)));
}

static void
bind_name (CprofCompareTable *self, GtkListItem *cell)
{
  g_hash_table_add (self->name_cells, cell);
  mark_name (self, cell);
}

static void
unbind_name (CprofCompareTable *self, GtkListItem *cell)
{
  g_hash_table_remove (self->name_cells, cell);
}

void
cprof_compare_table_set_search (CprofCompareTable *self, const char *pattern)
{
  GHashTableIter iter;
  gpointer cell;

  g_clear_pointer (&self->search, g_regex_unref);
  self->search = cprof_pattern_compile (pattern);
  g_hash_table_iter_init (&iter, self->name_cells);
  while (g_hash_table_iter_next (&iter, &cell, NULL))
    mark_name (self, cell);
}

void
cprof_compare_table_step_match (CprofCompareTable *self, gboolean backwards)
{
  GtkSingleSelection *selection = GTK_SINGLE_SELECTION (gtk_column_view_get_model (self->view));
  guint n_rows = g_list_model_get_n_items (G_LIST_MODEL (selection));
  guint row = gtk_single_selection_get_selected (selection);

  for (guint i = 0; i < n_rows && self->search != NULL; i++)
    {
      g_autoptr (CprofCompareItem) item = NULL;

      row = cprof_table_step_row (row, n_rows, backwards);
      item = g_list_model_get_item (G_LIST_MODEL (selection), row);
      if (is_match (self, item))
        {
          gtk_single_selection_set_selected (selection, row);
          cprof_scroll_to_row (self->view, row);
          return;
        }
    }
}

void
cprof_compare_table_set (CprofCompareTable *self, CprofDiff *diff, const CprofDiffTable *table)
{
  g_autoptr (GPtrArray) items = g_ptr_array_new_full (table->rows->len, g_object_unref);
  G_GNUC_UNUSED g_autoptr (CprofDiff) old = g_steal_pointer (&self->diff);

  for (guint i = 0; i < table->rows->len; i++)
    {
      CprofCompareItem *item = g_object_new (CPROF_TYPE_COMPARE_ITEM, NULL);

      item->table = table;
      item->row = &g_array_index (table->rows, CprofDiffRow, i);
      g_ptr_array_add (items, item);
    }
  self->diff = cprof_diff_ref (diff);
  g_list_store_splice (self->items, 0, g_list_model_get_n_items (G_LIST_MODEL (self->items)),
                       items->pdata, items->len);
  for (size_t i = 0; i < G_N_ELEMENTS (columns); i++)
    gtk_column_view_column_set_visible (self->view_columns[i],
                                        table->event == NULL || columns[i].kind != COLUMN_CHANGE
                                            || columns[i].metric == CPROF_DIFF_TOTAL
                                            || columns[i].metric == CPROF_DIFF_SELF);
}

static void
on_selected (GtkSingleSelection *selection, GParamSpec *property, CprofCompareTable *self)
{
  const CprofCompareItem *item = gtk_single_selection_get_selected_item (selection);

  if (item != NULL)
    g_signal_emit (self, selected_signal, 0, item->row);
}

/* The view would follow the row that was on top to wherever it has gone. */
static void
on_sorted (CprofCompareTable *self)
{
  if (g_list_model_get_n_items (G_LIST_MODEL (self->items)) > 0)
    cprof_scroll_to_row (self->view, 0);
}

static void
add_column (CprofCompareTable *self, size_t index)
{
  gpointer column = (gpointer) &columns[index];
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkSorter) sorter = GTK_SORTER (gtk_custom_sorter_new (compare_items, column, NULL));
  g_autoptr (GtkColumnViewColumn) view_column = NULL;

  g_signal_connect (factory, "setup", G_CALLBACK (set_up_cell), column);
  g_signal_connect (factory, "bind", G_CALLBACK (bind_cell), column);
  if (columns[index].kind == COLUMN_NAME)
    {
      g_signal_connect_object (factory, "bind", G_CALLBACK (bind_name), self, G_CONNECT_SWAPPED);
      g_signal_connect_object (factory, "unbind", G_CALLBACK (unbind_name), self,
                               G_CONNECT_SWAPPED);
    }
  view_column = gtk_column_view_column_new (_(columns[index].title), factory);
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

/* A column view that is taken apart sorts its rows again, which would select one of them anew. */
static void
cprof_compare_table_dispose (GObject *object)
{
  CprofCompareTable *self = CPROF_COMPARE_TABLE (object);

  if (self->view != NULL)
    {
      g_signal_handlers_disconnect_by_data (gtk_column_view_get_model (self->view), self);
      g_signal_handlers_disconnect_by_data (gtk_column_view_get_sorter (self->view), self);
      g_list_store_remove_all (self->items);
      self->view = NULL;
    }
  G_OBJECT_CLASS (cprof_compare_table_parent_class)->dispose (object);
}

static void
cprof_compare_table_finalize (GObject *object)
{
  CprofCompareTable *self = CPROF_COMPARE_TABLE (object);

  g_clear_pointer (&self->diff, cprof_diff_unref);
  g_clear_pointer (&self->search, g_regex_unref);
  g_hash_table_unref (self->name_cells);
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
  g_autoptr (GtkSingleSelection) selection = NULL;
  GtkSortListModel *sorted;

  self->name_cells = g_hash_table_new (NULL, NULL);
  self->items = g_list_store_new (CPROF_TYPE_COMPARE_ITEM);
  self->view = GTK_COLUMN_VIEW (gtk_column_view_new (NULL));
  for (size_t i = 0; i < G_N_ELEMENTS (columns); i++)
    add_column (self, i);
  align_titles (self);
  sorted = gtk_sort_list_model_new (G_LIST_MODEL (self->items),
                                    g_object_ref (gtk_column_view_get_sorter (self->view)));
  selection = gtk_single_selection_new (G_LIST_MODEL (sorted));
  gtk_single_selection_set_autoselect (selection, FALSE);
  g_signal_connect_object (selection, "notify::selected-item", G_CALLBACK (on_selected), self, 0);
  g_signal_connect_object (gtk_column_view_get_sorter (self->view), "changed",
                           G_CALLBACK (on_sorted), self, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  gtk_column_view_set_model (self->view, GTK_SELECTION_MODEL (selection));
  gtk_widget_add_css_class (GTK_WIDGET (self->view), "data-table");
  cprof_set_accessible_name (GTK_WIDGET (self->view), _("Comparison"));
  adw_bin_set_child (ADW_BIN (self),
                     g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, NULL));
}
