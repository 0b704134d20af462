/* The rounds of a calibration, as a table and a plot of the period against detail and slowdown. */
#include "record/rounds-view.h"

#include "common/dialogs.h"
#include "record/rounds-plot.h"
#include "util/text.h"

#include <glib/gi18n.h>

#define PLOT_HEIGHT_PX 170

struct _CprofRoundsView
{
  GtkBox parent;
  CprofRounds *rounds;
  GtkGrid *table;
  GtkWidget *plot;
  GtkLabel *stop_label;
};

G_DEFINE_FINAL_TYPE (CprofRoundsView, cprof_rounds_view, GTK_TYPE_BOX)

static const char *const column_titles[] = {
  N_ ("Round"),     N_ ("Period"),   N_ ("Samples"), N_ ("Budget Used"),
  N_ ("Wall Time"), N_ ("Slowdown"), N_ ("Result"),
};

static void
add_row (CprofRoundsView *self, int row, const char *const *texts, const char *css_class)
{
  for (size_t column = 0; column < G_N_ELEMENTS (column_titles); column++)
    {
      gboolean is_text = column == 0 || column == G_N_ELEMENTS (column_titles) - 1;
      GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", texts[column], "xalign",
                                       is_text ? 0.0 : 1.0, "hexpand", TRUE, NULL);

      gtk_widget_add_css_class (label, "numeric");
      if (css_class != NULL)
        gtk_widget_add_css_class (label, css_class);
      if (is_text && column > 0)
        gtk_widget_set_margin_start (label, 12);
      gtk_grid_attach (self->table, label, column, row, 1, 1);
    }
}

static void
add_result (CprofRoundsView *self, int row, const CprofRoundResult *result)
{
  char fill[G_ASCII_DTOSTR_BUF_SIZE];
  g_auto (GStrv) texts = g_new0 (char *, G_N_ELEMENTS (column_titles) + 1);

  texts[0] = g_strdup_printf ("%u", result->number);
  texts[1] = cprof_text_duration (result->period_ns);
  texts[2] = cprof_text_number (result->n_samples);
  texts[3] =
      g_strconcat (g_ascii_formatd (fill, sizeof fill, "%.2f", result->fill * 100), "%", NULL);
  texts[4] = cprof_text_duration (result->wall_ns);
  texts[5] = cprof_rounds_format_inflation (result->inflation);
  texts[6] = g_strdup (cprof_rounds_verdict (self->rounds, result));
  add_row (self, row, (const char *const *) texts,
           result->number == self->rounds->kept ? "heading"
           : result->is_good                    ? NULL
                                                : "warning");
}

void
cprof_rounds_view_set (CprofRoundsView *self, const CprofRounds *rounds)
{
  const char *titles[G_N_ELEMENTS (column_titles)];

  g_array_set_size (self->rounds->results, 0);
  g_array_append_vals (self->rounds->results, rounds->results->data, rounds->results->len);
  self->rounds->kept = rounds->kept;

  while (gtk_grid_get_child_at (self->table, 0, 0) != NULL)
    gtk_grid_remove_row (self->table, 0);
  for (size_t i = 0; i < G_N_ELEMENTS (titles); i++)
    titles[i] = _ (column_titles[i]);
  add_row (self, 0, titles, "dim-label");
  for (guint i = 0; i < rounds->results->len; i++)
    add_result (self, i + 1, &g_array_index (rounds->results, CprofRoundResult, i));

  gtk_label_set_text (self->stop_label, rounds->stop_message != NULL ? rounds->stop_message : "");
  gtk_widget_set_visible (GTK_WIDGET (self->stop_label), rounds->stop_message != NULL);
  gtk_widget_queue_draw (self->plot);
}

static void
draw_plot (GtkDrawingArea *area, cairo_t *cr, int width_px, int height_px, gpointer data)
{
  CprofRoundsView *self = data;
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (area), NULL);

  cprof_rounds_plot_paint (self->rounds, cr, layout, width_px, height_px,
                           adw_style_manager_get_dark (adw_style_manager_get_default ()));
}

static void
cprof_rounds_view_finalize (GObject *object)
{
  cprof_rounds_free (CPROF_ROUNDS_VIEW (object)->rounds);
  G_OBJECT_CLASS (cprof_rounds_view_parent_class)->finalize (object);
}

static void
cprof_rounds_view_class_init (CprofRoundsViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_rounds_view_finalize;
}

static void
cprof_rounds_view_init (CprofRoundsView *self)
{
  self->rounds = cprof_rounds_new ();
  self->plot = g_object_new (GTK_TYPE_DRAWING_AREA, "content-height", PLOT_HEIGHT_PX,
                             "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
  self->table = g_object_new (GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 12, NULL);
  self->stop_label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, NULL);
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (self->plot), draw_plot, self, NULL);
  gtk_widget_add_css_class (self->plot, "caption");
  cprof_set_accessible_name (self->plot, _ ("Samples and slowdown by sampling period"));

  g_object_set (self, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 12, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self), "card");
  gtk_widget_add_css_class (GTK_WIDGET (self), "rounds");
  gtk_box_append (GTK_BOX (self), self->plot);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->table));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->stop_label));
}
