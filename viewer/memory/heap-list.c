/* Lists one pool's places. A row selects its line, weighed by the cost that it has most of. */
#include "memory/heap-list.h"

#include "analysis/heap/heap.h"
#include "chart/shares.h"
#include "common/parts.h"
#include "tables/rows.h"

#include <glib/gi18n.h>

struct _CprofHeapList
{
  CprofListView parent;

  const char *pool;
  gboolean has_range;
  GtkWidget *totals;
  GtkWidget *warning;
};

G_DEFINE_FINAL_TYPE (CprofHeapList, cprof_heap_list, CPROF_TYPE_LIST_VIEW)

static void
mark_document_row (CprofHeapList *self)
{
  const CprofTable *table = cprof_table_list_get_table (self->parent.list);
  const CprofSelection *selection = cprof_document_get_selection (self->parent.document);

  if (table != NULL)
    cprof_table_list_mark (self->parent.list, cprof_table_row_of (table, selection), FALSE);
}

static void
on_row_selected (gpointer self, const CprofTable *table, guint row)
{
  const CprofHeapCosts *place = cprof_table_row (table, row);

  cprof_document_select_site (
      CPROF_HEAP_LIST (self)->parent.document, place->site,
      cprof_heap_place_event (table->scope.summary, table->scope.parent, place));
}

static void
on_table_changed (gpointer self)
{
  mark_document_row (self);
  cprof_list_view_show_if_empty (self, _ ("No Allocations"));
}

static char *
dup_totals (const CprofHeapList *self, const CprofTableScope *scope)
{
  CprofHeapCosts total = cprof_heap_totals (scope->summary, scope->parent, scope->is_part);
  g_autofree char *kept = cprof_heap_costs_describe (&total, CPROF_HEAP_LEAKED);
  g_autofree char *peak = cprof_heap_costs_describe (&total, CPROF_HEAP_PEAK);
  g_autofree char *bytes = cprof_heap_costs_describe (&total, CPROF_HEAP_BYTES);
  g_autofree char *calls = cprof_heap_costs_describe (&total, CPROF_HEAP_CALLS);

  if (self->has_range)
    return g_strdup_printf (_ ("This range kept %s · Allocated %s · Calls %s"), kept, bytes, calls);
  if (scope->summary->heap->is_running)
    return g_strdup_printf (_ ("Live at the end %s · Peak %s · Allocated %s · Calls %s"), kept,
                            peak, bytes, calls);
  return g_strdup_printf (_ ("Never freed %s · Peak %s · Allocated %s · Calls %s"), kept, peak,
                          bytes, calls);
}

static void
cprof_heap_list_update (CprofListView *view, gboolean is_growing)
{
  CprofHeapList *self = CPROF_HEAP_LIST (view);
  CprofSummary *summary = cprof_document_get_summary (view->document);
  const CprofHeapStats *heap =
      summary != NULL ? cprof_summary_find_heap (summary, self->pool) : NULL;
  gboolean had_range = self->has_range;
  g_autofree char *totals = NULL;
  CprofTableScope scope = { 0 };
  int64_t from_ns, to_ns;

  self->has_range = cprof_document_get_range (view->document, &from_ns, &to_ns);
  if (heap != NULL)
    {
      scope = cprof_table_scope (summary, NULL);
      scope.is_part |= !cprof_document_shows_all (view->document);
      scope.parent = heap;
      totals = dup_totals (self, &scope);
    }
  /* The question of a range is who grew. */
  if (had_range != self->has_range)
    cprof_table_list_set_class (
        view->list, self->has_range ? &cprof_heap_by_kept_table : &cprof_heap_table, NULL);
  gtk_label_set_text (GTK_LABEL (self->totals), totals);
  gtk_widget_set_visible (self->warning, heap != NULL && summary->heap->has_lost);
  cprof_table_list_show (view->list, heap != NULL ? &scope : NULL, is_growing);
}

void
cprof_heap_list_set_pool (CprofHeapList *self, const char *pool)
{
  self->pool = pool;
  cprof_list_view_refresh (self);
}

static void
on_search_changed (CprofListView *view)
{
  cprof_table_list_set_search (view->list, cprof_document_get_search (view->document),
                               cprof_document_get_match (view->document));
}

static void
cprof_heap_list_class_init (CprofHeapListClass *klass)
{
  klass->parent_class.update = cprof_heap_list_update;
}

static void
cprof_heap_list_init (CprofHeapList *self)
{
  self->totals = cprof_label_new (NULL, NULL);
  self->warning =
      cprof_label_new (_ ("Records were lost, so blocks that were freed may seem kept"), "warning");
  gtk_box_append (self->parent.controls, self->warning);
  gtk_box_append (self->parent.controls, self->totals);
}

GtkWidget *
cprof_heap_list_new (CprofDocument *document)
{
  static const CprofTableListHooks hooks = { on_row_selected, on_row_selected, on_table_changed,
                                             cprof_list_view_open_menu };
  CprofHeapList *self = cprof_list_view_new (CPROF_TYPE_HEAP_LIST, document, _ ("Heap"), &hooks);

  cprof_table_list_set_class (self->parent.list, &cprof_heap_table, NULL);
  cprof_document_watch (document, "selection-changed", G_CALLBACK (mark_document_row), self);
  cprof_document_watch (document, "search-changed", G_CALLBACK (on_search_changed), self);
  return GTK_WIDGET (self);
}
