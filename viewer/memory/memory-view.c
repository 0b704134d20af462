/* Starts as the table of snapshots, and adds the heap's chart and list once a heap is seen. */
#include "memory/memory-view.h"

#include "analysis/heap/heap.h"
#include "common/parts.h"
#include "common/wording.h"
#include "memory/heap-chart.h"
#include "memory/heap-list.h"
#include "tables/table-view.h"

#include <glib/gi18n.h>

#define CHART_HEIGHT_PX 200

struct _CprofMemoryView
{
  GtkBox parent;

  CprofDocument *document;
  GtkWidget *snapshots;
  /* These are NULL without a heap. */
  GtkWidget *choice;
  GtkWidget *pool_chooser;
  GtkWidget *chart;
  GtkWidget *list;
  GPtrArray *pools; /* their names, as the chooser lists them */
};

G_DEFINE_FINAL_TYPE (CprofMemoryView, cprof_memory_view, GTK_TYPE_BOX)

static const char *
get_pool (CprofMemoryView *self)
{
  guint index = gtk_drop_down_get_selected (GTK_DROP_DOWN (self->pool_chooser));

  return index < self->pools->len ? self->pools->pdata[index] : NULL;
}

static void
on_pool_chosen (CprofMemoryView *self)
{
  cprof_heap_chart_view_set_pool (CPROF_HEAP_CHART_VIEW (self->chart), get_pool (self));
  cprof_heap_list_set_pool (CPROF_HEAP_LIST (self->list), get_pool (self));
}

/* It shows the cost that the selected place was chosen for, or else all that was allocated. */
static void
show_flame_graph (CprofMemoryView *self)
{
  CprofSummary *summary = cprof_document_get_whole_summary (self->document);
  CprofHeapMeasure measure = CPROF_HEAP_BYTES;
  uint32_t event;

  if (summary == NULL)
    return;
  cprof_summary_heap_of_event (summary, cprof_document_get_event (self->document), &measure);
  event = cprof_heap_event_find (summary->catalog, measure, get_pool (self));
  if (event != CPROF_NONE)
    gtk_widget_activate_action (GTK_WIDGET (self), "charts.flame-of-event", "u", event);
}

static void
add_heap (CprofMemoryView *self)
{
  GtkWidget *bar = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *flame = gtk_button_new_with_label (_ ("Flame Graph of the Heap"));

  self->chart = cprof_heap_chart_view_new (self->document);
  self->list = cprof_heap_list_new (self->document);
  self->choice = cprof_choice_new ();
  self->pool_chooser = gtk_drop_down_new (G_LIST_MODEL (gtk_string_list_new (NULL)), NULL);
  g_object_bind_property (cprof_choice_add (self->choice, _ ("Places")), "active", self->list,
                          "visible", G_BINDING_SYNC_CREATE);
  g_object_bind_property (cprof_choice_add (self->choice, _ ("Snapshots")), "active",
                          self->snapshots, "visible", G_BINDING_SYNC_CREATE);
  cprof_widget_set_title (self->pool_chooser, _ ("Pool"));
  gtk_widget_set_name (self->pool_chooser, "heap-pool");
  gtk_widget_set_name (self->chart, "heap-chart");
  g_signal_connect_object (self->pool_chooser, "notify::selected", G_CALLBACK (on_pool_chosen),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (flame, "clicked", G_CALLBACK (show_flame_graph), self);
  gtk_widget_set_size_request (self->chart, -1, CHART_HEIGHT_PX);
  gtk_widget_add_css_class (bar, "view-controls");
  gtk_box_append (GTK_BOX (bar), self->choice);
  gtk_box_append (GTK_BOX (bar), self->pool_chooser);
  gtk_box_append (GTK_BOX (bar), flame);
  gtk_box_prepend (GTK_BOX (self), self->list);
  gtk_box_prepend (GTK_BOX (self), self->chart);
  gtk_box_prepend (GTK_BOX (self), bar);
}

static void
on_summary_changed (CprofMemoryView *self)
{
  const CprofSummary *summary = cprof_document_get_whole_summary (self->document);

  if (summary == NULL || summary->heap == NULL)
    return;
  if (self->chart == NULL)
    add_heap (self);
  for (guint i = 0; i < summary->heap->heaps->len; i++)
    {
      const char *pool = g_array_index (summary->heap->heaps, CprofHeapStats, i).pool;
      g_autofree char *label = cprof_word_text (pool ?: "malloc");

      if (g_ptr_array_find (self->pools, pool, NULL))
        continue;
      g_ptr_array_add (self->pools, (gpointer) pool);
      gtk_string_list_append (
          GTK_STRING_LIST (gtk_drop_down_get_model (GTK_DROP_DOWN (self->pool_chooser))), label);
    }
  gtk_widget_set_visible (self->pool_chooser, self->pools->len > 1);
  gtk_widget_set_visible (self->choice, summary->snapshots->len > 0);
}

static gboolean
cprof_memory_view_grab_focus (GtkWidget *widget)
{
  CprofMemoryView *self = CPROF_MEMORY_VIEW (widget);

  return gtk_widget_grab_focus (gtk_widget_get_visible (self->snapshots) ? self->snapshots
                                                                         : self->list);
}

static void
cprof_memory_view_finalize (GObject *object)
{
  g_object_unref (CPROF_MEMORY_VIEW (object)->document);
  g_ptr_array_unref (CPROF_MEMORY_VIEW (object)->pools);
  G_OBJECT_CLASS (cprof_memory_view_parent_class)->finalize (object);
}

static void
cprof_memory_view_class_init (CprofMemoryViewClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_memory_view_finalize;
  GTK_WIDGET_CLASS (klass)->grab_focus = cprof_memory_view_grab_focus;
}

static void
cprof_memory_view_init (CprofMemoryView *self)
{
  self->pools = g_ptr_array_new ();
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
}

GtkWidget *
cprof_memory_view_new (CprofDocument *document)
{
  static const CprofTableTab tabs[CPROF_MAX_TABLES_IN_VIEW] = {
    { &cprof_snapshots_table, N_ ("Snapshots"), N_ ("No Snapshots"), "time_ns" },
  };
  CprofMemoryView *self = g_object_new (CPROF_TYPE_MEMORY_VIEW, NULL);

  self->document = g_object_ref (document);
  self->snapshots = cprof_table_view_new (document, tabs);
  gtk_box_append (GTK_BOX (self), self->snapshots);
  cprof_document_watch (document, "summary-changed", G_CALLBACK (on_summary_changed), self);
  on_summary_changed (self);
  return GTK_WIDGET (self);
}
