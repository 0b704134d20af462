/* Leaves out a list's minor columns, last first, where the others would be cut off. */
#include "tables/table-list-private.h"

static gboolean
may_give_way (const CprofListColumn *entry)
{
  /* A change in a weight would mislead without the weight. */
  return entry->has_values && entry->column->type != CPROF_COLUMN_WEIGHT
         && ((entry->column->flags & CPROF_COLUMN_MINOR)
             || entry->column->type == CPROF_COLUMN_SPREAD);
}

/* Returns whether one more could give way. */
static gboolean
show_columns (CprofTableList *self)
{
  guint n_minor = 0;

  for (guint i = self->shown->columns->len; i-- > 0;)
    {
      const CprofListColumn *entry = &g_array_index (self->shown->columns, CprofListColumn, i);
      g_autoptr (GtkColumnViewColumn) column =
          g_list_model_get_item (gtk_column_view_get_columns (self->view), i);
      gboolean gives_way = may_give_way (entry) && n_minor++ < self->needed_px->len;

      gtk_column_view_column_set_visible (column, entry->has_values && !gives_way);
    }
  return n_minor > self->needed_px->len;
}

static gboolean
has_rows (CprofTableList *self)
{
  return self->shown != NULL && cprof_table_n_rows (self->shown->table) > 0;
}

void
cprof_table_list_show_columns (CprofTableList *self)
{
  if (has_rows (self))
    show_columns (self);
}

static gboolean
fit (gpointer data)
{
  CprofTableList *self = data;
  int room_px = gtk_widget_get_width (GTK_WIDGET (self));
  GArray *needed = self->needed_px;

  self->fit_idle = 0;
  if (!has_rows (self) || room_px == 0)
    return G_SOURCE_REMOVE;
  while (needed->len > 0 && g_array_index (needed, int, needed->len - 1) <= room_px)
    g_array_set_size (needed, needed->len - 1);
  while (show_columns (self))
    {
      int width_px;

      gtk_widget_measure (GTK_WIDGET (self->view), GTK_ORIENTATION_HORIZONTAL, -1, &width_px, NULL,
                          NULL, NULL);
      if (width_px <= room_px)
        break;
      g_array_append_val (needed, width_px);
    }
  return G_SOURCE_REMOVE;
}

/* It comes while GTK lays the list out, when columns must not change. */
static void
on_width_changed (CprofTableList *self)
{
  if (self->fit_idle == 0 && self->shown != NULL)
    self->fit_idle = g_idle_add (fit, self);
}

void
cprof_table_list_init_fitting (CprofTableList *self)
{
  self->needed_px = g_array_new (FALSE, FALSE, sizeof (int));
  g_signal_connect_object (gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (self->view)), "changed",
                           G_CALLBACK (on_width_changed), self, G_CONNECT_SWAPPED);
}
