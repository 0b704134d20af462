/* Hands out an empty object for each position that a list view asks for. */
#include "tables/row-list.h"

struct _CprofRowList
{
  GObject parent;

  guint n_rows;
};

static GType
get_item_type (GListModel *model)
{
  return G_TYPE_OBJECT;
}

static guint
get_n_items (GListModel *model)
{
  return CPROF_ROW_LIST (model)->n_rows;
}

static gpointer
get_item (GListModel *model, guint position)
{
  return position < get_n_items (model) ? g_object_new (G_TYPE_OBJECT, NULL) : NULL;
}

static void
init_list_model (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (CprofRowList, cprof_row_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, init_list_model))

static void
cprof_row_list_class_init (CprofRowListClass *klass)
{
}

static void
cprof_row_list_init (CprofRowList *self)
{
}

CprofRowList *
cprof_row_list_new (void)
{
  return g_object_new (CPROF_TYPE_ROW_LIST, NULL);
}

void
cprof_row_list_set_length (CprofRowList *self, guint n_rows)
{
  guint kept = MIN (self->n_rows, n_rows);
  guint removed = self->n_rows - kept;

  self->n_rows = n_rows;
  if (removed > 0 || n_rows > kept)
    g_list_model_items_changed (G_LIST_MODEL (self), kept, removed, n_rows - kept);
}
