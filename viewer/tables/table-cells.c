/* The cells of a table: text, text on a bar, a link to the slowest section, or a histogram. */
#include "tables/table-view-private.h"

#include "common/meter.h"
#include "common/parts.h"
#include "common/wording.h"

#include <glib/gi18n.h>

#define NAME_CHARS 16
#define N_BINS 20
#define HISTOGRAM_PX 60

static unsigned
get_column (gpointer object)
{
  return GPOINTER_TO_UINT (g_object_get_data (object, "column"));
}

static CprofTableView *
get_view (GtkListItem *item)
{
  return g_object_get_data (G_OBJECT (item), "view");
}

static CprofCellKind
get_kind (GtkListItem *item)
{
  return cprof_table_columns (get_view (item)->order.kind)[get_column (item)].kind;
}

static void
fill_histogram (GtkWidget *meter, const CprofSectionStats *stats)
{
  uint64_t bins[N_BINS] = { 0 };

  if (stats->max_ns > stats->min_ns)
    cprof_histogram_bin (&stats->lengths, stats->min_ns, stats->max_ns, bins, N_BINS);
  cprof_meter_set_bins (meter, bins, N_BINS);
}

/* The tooltip has a name that may be cut, and the line that tells two of one name apart. */
static void
dress_name (CprofTableView *self, GtkWidget *meter, uint32_t site, const char *name)
{
  CprofMatch *match = cprof_document_get_match (self->document);
  g_autofree char *location =
      cprof_word_location (cprof_catalog_site (cprof_document_get_catalog (self->document), site));
  g_autofree char *tooltip = g_strjoin ("\n", name, location, NULL);

  gtk_widget_set_tooltip_text (gtk_widget_get_first_child (meter),
                               strlen (tooltip) > NAME_CHARS || location != NULL ? tooltip : NULL);
  cprof_widget_set_class (meter, "match", match != NULL && cprof_match_has (match, site));
}

static void
fill_cell (GtkListItem *item)
{
  CprofTableView *self = get_view (item);
  GtkWidget *meter = gtk_list_item_get_child (item);
  GtkWidget *child = gtk_widget_get_first_child (meter);
  guint row = gtk_list_item_get_position (item);
  CprofCellKind kind = get_kind (item);
  g_autofree char *text = NULL;

  if (self->table == NULL || row >= cprof_table_n_rows (self->table))
    return;
  if (kind == CPROF_CELL_SPREAD)
    {
      fill_histogram (meter, cprof_table_section (self->table, row));
      return;
    }
  text = cprof_table_dup_text (self->table, row, get_column (item));
  g_object_set (child, "label", text, NULL);
  cprof_meter_set_share (meter, cprof_table_share (self->table, row, get_column (item)));
  if (kind == CPROF_CELL_NAME)
    dress_name (self, meter, cprof_table_selection (self->table, row).site, text);
}

void
cprof_table_view_fill_cells (CprofTableView *self)
{
  GHashTableIter iter;
  gpointer item;

  g_hash_table_iter_init (&iter, self->cells);
  while (g_hash_table_iter_next (&iter, &item, NULL))
    fill_cell (item);
}

static void
on_slowest_clicked (GtkListItem *item)
{
  CprofTableView *self = get_view (item);

  cprof_document_select_slowest (
      self->document, cprof_table_section (self->table, gtk_list_item_get_position (item))->site);
}

static void
on_right_click (GtkListItem *item, int n_press, double x_px, double y_px)
{
  cprof_table_view_open_menu (get_view (item), gtk_list_item_get_position (item),
                              gtk_list_item_get_child (item), x_px, y_px);
}

static GtkWidget *
new_content (GtkListItem *item, CprofCellKind kind)
{
  GtkWidget *child;

  if (kind == CPROF_CELL_SLOWEST)
    {
      child = g_object_new (GTK_TYPE_BUTTON, "label", "", "tooltip-text",
                            _ ("Show the slowest instance"), "halign", GTK_ALIGN_END, "focusable",
                            FALSE, "css-classes",
                            (const char *[]){ "flat", "link", "numeric", NULL }, NULL);
      g_signal_connect_object (child, "clicked", G_CALLBACK (on_slowest_clicked), item,
                               G_CONNECT_SWAPPED);
    }
  else if (kind >= CPROF_CELL_COUNT)
    {
      child = g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, NULL);
      gtk_widget_add_css_class (child, "numeric");
    }
  else
    {
      child = cprof_label_new ("", kind != CPROF_CELL_NAME ? "dim-label" : NULL);
      gtk_label_set_width_chars (GTK_LABEL (child), NAME_CHARS);
      gtk_label_set_max_width_chars (GTK_LABEL (child), NAME_CHARS + 4);
    }
  gtk_widget_set_hexpand (child, TRUE);
  return child;
}

static void
on_setup (GObject *factory, GtkListItem *item, CprofTableView *self)
{
  GtkWidget *meter = cprof_meter_new ();
  GtkGesture *click = gtk_gesture_click_new ();

  g_object_set_data (G_OBJECT (item), "view", self);
  g_object_set_data (G_OBJECT (item), "column", g_object_get_data (factory, "column"));
  if (get_kind (item) == CPROF_CELL_SPREAD)
    g_object_set (meter, "width-request", HISTOGRAM_PX, "margin-top", 4, "margin-bottom", 4,
                  "margin-start", 6, "margin-end", 8, NULL);
  else
    gtk_box_append (GTK_BOX (meter), new_content (item, get_kind (item)));
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), GDK_BUTTON_SECONDARY);
  g_signal_connect_object (click, "pressed", G_CALLBACK (on_right_click), item, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (meter, GTK_EVENT_CONTROLLER (click));
  gtk_list_item_set_child (item, meter);
}

static void
on_bind (GObject *factory, GtkListItem *item, CprofTableView *self)
{
  g_hash_table_add (self->cells, g_object_ref (item));
  fill_cell (item);
}

static void
on_unbind (GObject *factory, GtkListItem *item, CprofTableView *self)
{
  g_hash_table_remove (self->cells, item);
}

GtkListItemFactory *
cprof_table_cell_factory_new (CprofTableView *self, unsigned column)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();

  g_object_set_data (G_OBJECT (factory), "column", GUINT_TO_POINTER (column));
  g_signal_connect_object (factory, "setup", G_CALLBACK (on_setup), self, 0);
  g_signal_connect_object (factory, "bind", G_CALLBACK (on_bind), self, 0);
  g_signal_connect_object (factory, "unbind", G_CALLBACK (on_unbind), self, 0);
  return factory;
}
