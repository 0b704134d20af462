/* Compares a document with earlier runs: a table and a differential flame graph. */
#include "compare/compare-view.h"

#include "analysis/tables/changes.h"
#include "common/install.h"
#include "common/wording.h"
#include "compare/comparison.h"
#include "flame/flame-graph.h"
#include "tables/rows.h"
#include "tables/table-list.h"
#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

struct _CprofCompareView
{
  AdwBin parent;
  CprofDocument *document;
  CprofSourcePane *source_pane;
  CprofComparison *comparison;

  GtkLabel *before_label;
  GtkWidget *controls;
  GtkDropDown *data_choice;
  GtkDropDown *lengths_choice;
  GtkCheckButton *by_function;
  GtkLabel *whole_label;
  GtkLabel *method_label;
  GtkLabel *caveat_label;
  GtkStack *stack;
  GtkSpinner *spinner;
  AdwStatusPage *failure;
  CprofTableList *table;
  CprofFlameGraph *graph;
  GtkDrawingArea *scale;
};

G_DEFINE_FINAL_TYPE (CprofCompareView, cprof_compare_view, ADW_TYPE_BIN)

static guint close_signal;

static uint32_t
color_node (const CprofCallTree *tree, uint32_t node, gboolean dark, gpointer diff_tree)
{
  return cprof_diff_color (cprof_diff_tree_change (diff_tree, node), dark);
}

static char *
describe_node (const CprofCallTree *tree, uint32_t node, gpointer data)
{
  const CprofDiffTree *diff_tree = data;
  double change = cprof_diff_tree_change (diff_tree, node);
  g_autofree char *name =
      cprof_word_text (node == 0 ? _ ("Everything") : cprof_call_tree_name (tree, node));
  g_autofree char *before = cprof_text_weight (diff_tree->before_total[node], tree->unit);
  g_autofree char *after = cprof_text_weight (tree->nodes[node].total, tree->unit);
  g_autofree char *percent = cprof_diff_format_change (isinf (change) ? NAN : change);

  if (isinf (change))
    return g_strdup_printf ("%s\n%s (%s)", name, after, _ ("New"));
  return g_strdup_printf ("%s\n%s → %s (%s)", name, before, after, percent);
}

static void
draw_scale (GtkDrawingArea *area, cairo_t *cr, int width_px, int height_px, gpointer data)
{
  gboolean dark = adw_style_manager_get_dark (adw_style_manager_get_default ());

  for (int x_px = 0; x_px < width_px; x_px++)
    {
      uint32_t rgb = cprof_diff_color (exp2 (2.0 * x_px / width_px - 1) - 1, dark);

      cairo_set_source_rgb (cr, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0);
      cairo_rectangle (cr, x_px, 0, 1, height_px);
      cairo_fill (cr);
    }
}

static void
offer_tables (CprofCompareView *self, const CprofDiff *diff)
{
  CprofCatalog *catalog = cprof_document_get_catalog (self->document);
  g_autoptr (GtkStringList) names = gtk_string_list_new (NULL);

  for (guint i = 0; i < diff->tables->len; i++)
    gtk_string_list_take (
        names, cprof_word_source (catalog,
                                  cprof_comparison_source (
                                      &g_array_index (diff->tables, CprofDiffTable, i), catalog)));
  gtk_drop_down_set_model (self->data_choice, G_LIST_MODEL (names));
  gtk_widget_set_visible (self->controls, TRUE);
}

static void
add_line (GString *text, const char *line)
{
  g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", line);
}

/* What would make a reader misread the numbers is said in plain sight: that a filter does not
 * apply, or that the changes do not follow from Before and After alone. */
static void
explain_method (CprofCompareView *self)
{
  const CprofDiff *diff = cprof_comparison_get_diff (self->comparison);
  const CprofDiffTable *table = cprof_comparison_get_table (self->comparison);
  const char *scope = _ ("Whole traces are compared, by name.");
  g_autoptr (GString) caveats = g_string_new (NULL);
  g_autofree char *method = NULL;

  if (diff == NULL)
    return;
  method = g_strjoin ("\n\n", scope, table->method, diff->method, NULL);
  if (cprof_document_is_part (self->document))
    add_line (caveats,
              _ ("Only a part of this trace was loaded, and the earlier runs count in full."));
  else if (cprof_document_is_filtered (self->document))
    add_line (caveats, scope);
  if (table->scale != 1)
    add_line (caveats, table->method);
  for (guint i = 0; i < diff->warnings->len; i++)
    add_line (caveats, diff->warnings->pdata[i]);
  gtk_label_set_text (self->method_label, method);
  gtk_label_set_text (self->caveat_label, caveats->str);
  gtk_widget_set_visible (GTK_WIDGET (self->caveat_label), caveats->len > 0);
}

static char *
name_figure (const char *name)
{
  static const char *const names[][2] = { { CPROF_DIFF_WALL_TIME, N_ ("Wall time") },
                                          { CPROF_DIFF_CPU_TIME, N_ ("CPU time") },
                                          { CPROF_DIFF_PEAK_MEMORY, N_ ("Peak memory") } };

  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (name, names[i][0]))
      return g_strdup (_ (names[i][1]));
  return cprof_word_event (name);
}

/* "CPU time 569 ms → 83.0 ms (-85.4%, Faster)", with spaces at which no line breaks. */
static char *
mark_up_figure (const CprofTable *table, guint position)
{
  const CprofDiffRow *row = cprof_table_row (table, position);
  const char *verdict =
      cprof_table_cell (table, position, cprof_table_class_find (table->klass, "Verdict")).text;
  g_autofree char *name = name_figure (row->name);
  g_autofree char *before = cprof_diff_row_format (row, row->before[CPROF_DIFF_TOTAL]);
  g_autofree char *after = cprof_diff_row_format (row, row->after[CPROF_DIFF_TOTAL]);
  g_autofree char *change = cprof_diff_format_change (row->change[CPROF_DIFF_TOTAL]);
  GString *markup = g_string_new (NULL);
  g_autofree char *values = g_markup_printf_escaped ("<b>%s</b> %s → %s", name, before, after);
  g_autofree char *word =
      *verdict != '\0' ? g_markup_printf_escaped (" <b>%s</b>", _ (verdict)) : NULL;

  g_string_append (markup, values);
  if (isfinite (row->change[CPROF_DIFF_TOTAL]))
    g_string_append_printf (markup, " (%s)", change);
  g_string_append (markup, word ?: "");
  g_string_replace (markup, " ", "\u00a0", 0);
  return g_string_free (markup, FALSE);
}

/* @diff may be NULL. A part of this trace says nothing beside the whole of the earlier runs. */
static void
show_whole (CprofCompareView *self, CprofDiff *diff)
{
  g_autoptr (GString) markup = g_string_new (NULL);
  g_autoptr (CprofTable) table = NULL;

  if (diff != NULL && !cprof_document_is_part (self->document))
    table = cprof_table_new (&cprof_whole_changes_table, &(CprofTableScope){ .diff = diff });
  for (guint i = 0; table != NULL && i < cprof_table_n_rows (table); i++)
    {
      g_autofree char *figure = mark_up_figure (table, i);

      g_string_append_printf (markup, "%s%s", i > 0 ? "      " : "", figure);
    }
  gtk_label_set_markup (self->whole_label, markup->str);
  gtk_widget_set_visible (GTK_WIDGET (self->whole_label), markup->len > 0);
}

/* Library functions, and callers with no time of their own, are no place. */
static void
show_table (CprofCompareView *self)
{
  CprofDiff *diff = cprof_comparison_get_diff (self->comparison);
  const CprofDiffTable *table = cprof_comparison_get_table (self->comparison);
  CprofTableScope scope = { .diff = diff };

  if (table == NULL)
    return;
  scope.event = table - (CprofDiffTable *) diff->tables->data;
  gtk_widget_set_visible (GTK_WIDGET (self->by_function), table->event != NULL);
  cprof_table_list_set_class (self->table,
                              table->event != NULL
                                      && gtk_check_button_get_active (self->by_function)
                                  ? &cprof_function_changes_table
                                  : cprof_changes_table (diff, scope.event),
                              NULL);
  cprof_table_list_show (self->table, &scope, FALSE);
}

static void
on_compared (CprofCompareView *self)
{
  const GError *error = cprof_comparison_get_error (self->comparison);
  CprofDiff *diff = cprof_comparison_get_diff (self->comparison);
  CprofDiffTree *tree = cprof_comparison_get_tree (self->comparison);

  /* Even out of sight it would ask for every frame. */
  gtk_spinner_stop (self->spinner);
  show_whole (self, diff);
  cprof_flame_graph_set_funcs (self->graph, color_node, describe_node, tree);
  cprof_flame_graph_set_tree (self->graph, tree != NULL ? tree->tree : NULL);
  if (error != NULL)
    {
      g_autofree char *valid = g_utf8_make_valid (error->message, -1);
      g_autofree char *markup = g_markup_escape_text (valid, -1);

      adw_status_page_set_description (self->failure, markup);
      gtk_stack_set_visible_child_name (self->stack, "failure");
      return;
    }

  if (!gtk_widget_get_visible (self->controls)
      || g_list_model_get_n_items (gtk_drop_down_get_model (self->data_choice))
             != diff->tables->len)
    offer_tables (self, diff);
  explain_method (self);
  show_table (self);
  gtk_stack_set_visible_child_name (self->stack, "result");
}

static void
on_options_changed (CprofCompareView *self)
{
  CprofComparisonOptions options = {
    .table = gtk_drop_down_get_selected (self->data_choice),
    .lengths = gtk_drop_down_get_selected (self->lengths_choice),
  };

  if (self->comparison != NULL && options.table != GTK_INVALID_LIST_POSITION)
    cprof_comparison_set_options (self->comparison, &options);
}

static void
show_site (CprofCompareView *self, CprofCatalog *catalog, uint32_t site)
{
  uint32_t event = cprof_comparison_source (cprof_comparison_get_table (self->comparison), catalog);
  const char *path;
  CprofSummary *before = cprof_comparison_find_before (self->comparison, catalog, &path);

  if (before != NULL)
    cprof_source_pane_show_other (self->source_pane, before, path, site, event);
  else
    cprof_document_select_site (self->document, site, event);
  cprof_flame_graph_set_marked_site (self->graph, before != NULL ? CPROF_NONE : site);
}

static void
on_row_selected (gpointer self, const CprofTable *table, guint position)
{
  const CprofDiffRow *row = cprof_table_row (table, position);

  show_site (self, row->catalog, row->site);
}

static char *
format_measure (double value, const char *unit)
{
  return isnan (value) ? g_strdup ("–") : cprof_text_weight (value, unit);
}

static void
dress_cell (gpointer self, const CprofTable *table, guint position, const CprofTableColumn *column,
            GtkWidget *label)
{
  const CprofDiffRow *row = cprof_table_row (table, position);

  if (column->type == CPROF_COLUMN_CHANGE)
    {
      size_t metric = (column->offset - offsetof (CprofDiffRow, change)) / sizeof (double);
      const char *unit = metric == CPROF_DIFF_CALLS ? CPROF_UNIT_COUNT : table->unit;
      g_autofree char *before = format_measure (row->before[metric], unit);
      g_autofree char *after = format_measure (row->after[metric], unit);
      g_autofree char *tooltip = g_strdup_printf ("%s → %s", before, after);

      gtk_widget_set_tooltip_text (label, tooltip);
    }
  else if (column->type == CPROF_COLUMN_WORD)
    {
      gtk_widget_set_css_classes (
          label, (const char *[]){ "diff-verdict", row->delta > 0 ? "slower" : "faster", NULL });
      gtk_widget_set_tooltip_text (
          label, row->verdict >= CPROF_DIFF_MAYBE_SLOWER ? _ (
                     "One run cannot show how much runs vary. Compare with several to be sure.")
                                                         : NULL);
    }
}

static void
on_node_selected (CprofCompareView *self, guint node)
{
  const CprofCallTree *tree = cprof_flame_graph_get_tree (self->graph);

  show_site (self, tree->catalog, tree->nodes[node].site);
}

static void
on_search_changed (CprofCompareView *self)
{
  cprof_flame_graph_set_match (self->graph, cprof_document_get_match (self->document));
  /* By name, since a row that vanished has no site in the document. */
  cprof_table_list_set_search (self->table, cprof_document_get_search (self->document), NULL);
}

/* The earlier runs go through the same chain of transforms as the document. */
static void
on_summary_changed (CprofCompareView *self)
{
  CprofSummary *summary = cprof_document_get_whole_summary (self->document);

  if (summary != NULL && !cprof_document_is_transforming (self->document))
    cprof_comparison_set_after (self->comparison, summary,
                                cprof_document_get_transforms_error (self->document) == NULL
                                    ? cprof_document_get_transforms (self->document)
                                    : NULL);
}

static void
on_close (CprofCompareView *self)
{
  g_signal_emit (self, close_signal, 0);
}

static void
cprof_compare_view_dispose (GObject *object)
{
  CprofCompareView *self = CPROF_COMPARE_VIEW (object);
  G_GNUC_UNUSED g_autoptr (CprofComparison) comparison = g_steal_pointer (&self->comparison);

  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (cprof_compare_view_parent_class)->dispose (object);
}

static void
cprof_compare_view_class_init (CprofCompareViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = cprof_compare_view_dispose;
  close_signal = g_signal_new ("close", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                               NULL, G_TYPE_NONE, 0);
  g_type_ensure (CPROF_TYPE_TABLE_LIST);
  g_type_ensure (CPROF_TYPE_FLAME_GRAPH);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               CPROF_RESOURCE_PATH "/compare/compare-view.ui");
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, before_label);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, controls);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, data_choice);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, lengths_choice);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, by_function);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, whole_label);
  gtk_widget_class_bind_template_callback (widget_class, show_table);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, method_label);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, caveat_label);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, stack);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, spinner);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, failure);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, table);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, graph);
  gtk_widget_class_bind_template_child (widget_class, CprofCompareView, scale);
  gtk_widget_class_bind_template_callback (widget_class, on_options_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_node_selected);
  gtk_widget_class_bind_template_callback (widget_class, on_close);
}

static void
cprof_compare_view_init (CprofCompareView *self)
{
  static const CprofTableListHooks hooks = { on_row_selected, .dress = dress_cell };

  gtk_widget_init_template (GTK_WIDGET (self));
  cprof_table_list_set_owner (self->table, _ ("Comparison"), &hooks, self);
  gtk_drawing_area_set_draw_func (self->scale, draw_scale, NULL, NULL);
  cprof_flame_graph_set_icicle (self->graph, TRUE);
}

static char *
name_runs (const char *const *paths)
{
  unsigned n_runs = g_strv_length ((char **) paths);
  g_autofree char *base = g_path_get_basename (paths[0]);
  g_autofree char *name = cprof_word_text (base);

  if (n_runs == 1)
    return g_strdup_printf (_ ("Changes since “%s”"), name);
  return g_strdup_printf (
      ngettext ("Changes since %u earlier run", "Changes since %u earlier runs", n_runs), n_runs);
}

GtkWidget *
cprof_compare_view_new (CprofDocument *document, const char *const *before_paths,
                        CprofSourcePane *source_pane)
{
  CprofCompareView *self = g_object_new (CPROF_TYPE_COMPARE_VIEW, NULL);
  g_autofree char *title = name_runs (before_paths);

  self->document = g_object_ref (document);
  self->source_pane = source_pane;
  self->comparison = cprof_comparison_new (before_paths);
  gtk_label_set_text (self->before_label, title);
  g_signal_connect_swapped (self->comparison, "changed", G_CALLBACK (on_compared), self);
  g_signal_connect_swapped (document, "search-changed", G_CALLBACK (on_search_changed), self);
  g_signal_connect_swapped (document, "filter-changed", G_CALLBACK (explain_method), self);
  g_signal_connect_swapped (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  on_summary_changed (self);
  on_search_changed (self);
  return GTK_WIDGET (self);
}
