/* The cells of a list: text, text on a bar, a link, or a histogram. */
#include "tables/table-list-private.h"

#include "common/meter.h"
#include "common/parts.h"
#include "common/wording.h"
#include "events/site-cache.h"
#include "tables/rows.h"

#include <glib/gi18n.h>
#include <math.h>

#define NAME_CHARS 16
#define N_BINS 20
#define HISTOGRAM_PX 60

/* Where a cell is. Each item has a copy of its factory's. */
typedef struct
{
  CprofTableList *list;
  const CprofTableColumn *column;
  guint index;
} Origin;

static const Origin *
get_origin (gpointer object)
{
  return g_object_get_data (object, "origin");
}

static void
set_origin (gpointer object, const Origin *origin)
{
  g_object_set_data_full (object, "origin", g_memdup2 (origin, sizeof *origin), g_free);
}

static void
fill_histogram (GtkWidget *meter, const CprofSectionStats *stats)
{
  uint64_t bins[N_BINS] = { 0 };

  if (stats->max_ns > stats->min_ns)
    cprof_histogram_bin (&stats->lengths, stats->min_ns, stats->max_ns, bins, N_BINS);
  cprof_meter_set_bins (meter, bins, N_BINS);
}

/* The tooltip has in full what may be short or cut, and the line that tells two of one name apart.
 */
static void
set_tooltip (GtkWidget *label, CprofCatalog *catalog, const CprofCell *cell, const char *shown)
{
  const CprofSite *site = NULL;
  g_autofree char *location = NULL;
  g_autofree char *tooltip = NULL;
  g_autofree char *name = NULL;

  /* Only a name from the catalog has a site for its number. */
  if (cell->has_value && catalog != NULL
      && (uint64_t) cell->whole < cprof_catalog_n_sites (catalog))
    site = cprof_catalog_site (catalog, (uint32_t) cell->whole);
  if (site != NULL && cell->text != site->name
      && cell->text != cprof_site_label (catalog, (uint32_t) cell->whole))
    site = NULL;
  name = cell->has_value && cell->prefix == NULL
             ? cprof_word_text (site != NULL ? site->name : cell->text)
             : g_strdup (shown);
  location = site != NULL ? cprof_word_location (site) : NULL;
  tooltip = g_strjoin ("\n", name, location, NULL);
  gtk_widget_set_tooltip_text (label,
                               strlen (tooltip) > NAME_CHARS || location != NULL ? tooltip : NULL);
}

static void
fill_cell (gpointer item, gpointer value, gpointer data)
{
  const Origin *origin = get_origin (item);
  CprofTableList *list = origin->list;
  const CprofTable *table = cprof_table_list_get_table (list);
  GtkWidget *meter = gtk_list_item_get_child (item);
  GtkWidget *child = gtk_widget_get_last_child (meter);
  guint row = gtk_list_item_get_position (item);
  g_autofree char *text = NULL;
  CprofCell cell;
  double whole;

  if (table == NULL || row >= cprof_table_n_rows (table))
    return;
  if (origin->column->type == CPROF_COLUMN_SPREAD)
    {
      fill_histogram (meter, cprof_table_row (table, row));
      return;
    }
  cell = cprof_table_cell (table, row, origin->column);
  text = cprof_table_dup_text (table, row, origin->column);
  whole = g_array_index (list->shown->columns, CprofListColumn, origin->index).whole;
  g_object_set (child, "label", text, NULL);
  cprof_meter_set_share (meter, whole > 0 ? fmax (cell.number, 0) / whole : 0);
  if (origin->column->type == CPROF_COLUMN_NAME || origin->column->type == CPROF_COLUMN_TEXT)
    set_tooltip (child, table->catalog, &cell, text);
  if (list->hooks->dress != NULL)
    list->hooks->dress (list->owner, table, row, origin->column, child);
}

void
cprof_table_list_refill (CprofTableList *self)
{
  g_hash_table_foreach (self->cells, fill_cell, NULL);
}

static void
on_link_clicked (GtkListItem *item)
{
  g_signal_emit_by_name (get_origin (item)->list->view, "activate",
                         gtk_list_item_get_position (item));
}

static void
on_right_click (GtkListItem *item, int n_press, double x_px, double y_px)
{
  CprofTableList *list = get_origin (item)->list;

  gtk_single_selection_set_selected (list->selection, gtk_list_item_get_position (item));
  if (list->hooks->open_menu != NULL)
    list->hooks->open_menu (list->owner, gtk_list_item_get_child (item), x_px, y_px);
}

static GtkWidget *
new_content (GtkListItem *item, const CprofTableColumn *column)
{
  GtkWidget *child;

  if (column->flags & CPROF_COLUMN_LINK)
    {
      child = g_object_new (GTK_TYPE_BUTTON, "label", "", "tooltip-text", _ (column->hint),
                            "halign", GTK_ALIGN_END, "focusable", FALSE, "css-classes",
                            (const char *[]){ "flat", "link", "numeric", NULL }, NULL);
      g_signal_connect_object (child, "clicked", G_CALLBACK (on_link_clicked), item,
                               G_CONNECT_SWAPPED);
    }
  else if (column->type == CPROF_COLUMN_WORD)
    child = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, NULL);
  else if (!cprof_column_is_text (column))
    child = g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, "css-classes",
                          (const char *[]){ "numeric", NULL }, NULL);
  else
    {
      child = cprof_label_new ("", column->type != CPROF_COLUMN_NAME ? "dim-label" : NULL);
      /* The end of a name is the function's own, and that of a path has the line. */
      g_object_set (child, "width-chars", NAME_CHARS, "max-width-chars", NAME_CHARS + 4,
                    "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL);
    }
  gtk_widget_set_hexpand (child, TRUE);
  return child;
}

static void
on_setup (GObject *factory, GtkListItem *item, CprofTableList *self)
{
  const Origin *origin = get_origin (factory);
  GtkWidget *meter = cprof_meter_new ();
  GtkGesture *click = gtk_gesture_click_new ();

  set_origin (item, origin);
  if (origin->column->type == CPROF_COLUMN_SPREAD)
    g_object_set (meter, "width-request", HISTOGRAM_PX, "margin-top", 4, "margin-bottom", 4,
                  "margin-start", 6, "margin-end", 8, NULL);
  else
    gtk_box_append (GTK_BOX (meter), new_content (item, origin->column));
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), GDK_BUTTON_SECONDARY);
  g_signal_connect_object (click, "pressed", G_CALLBACK (on_right_click), item, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (meter, GTK_EVENT_CONTROLLER (click));
  gtk_list_item_set_child (item, meter);
}

static void
on_bind (GObject *factory, GtkListItem *item, CprofTableList *self)
{
  g_hash_table_add (self->cells, g_object_ref (item));
  fill_cell (item, NULL, NULL);
}

static void
on_unbind (GObject *factory, GtkListItem *item, CprofTableList *self)
{
  g_hash_table_remove (self->cells, item);
}

GtkListItemFactory *
cprof_table_cell_factory_new (CprofTableList *self, const CprofTableColumn *column, guint index)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();

  set_origin (factory, &(Origin){ self, column, index });
  g_signal_connect_object (factory, "setup", G_CALLBACK (on_setup), self, 0);
  g_signal_connect_object (factory, "bind", G_CALLBACK (on_bind), self, 0);
  g_signal_connect_object (factory, "unbind", G_CALLBACK (on_unbind), self, 0);
  return factory;
}
