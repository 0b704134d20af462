/* The actions by which the details lead to the charts. */
#include "page/page-private.h"

static void
focus (GSimpleAction *action, GVariant *unused, gpointer self)
{
  gtk_widget_grab_focus (self);
}

static void
show_flame_graph (CprofPage *self, GVariant *event)
{
  cprof_flame_view_set_source (self->flame_view, g_variant_get_uint32 (event));
  cprof_page_show_view (self, "flame-graph");
  cprof_flame_graph_zoom_to (cprof_flame_view_get_graph (self->flame_view), 0);
}

static void
show_flame_of_event (GSimpleAction *action, GVariant *event, gpointer self)
{
  show_flame_graph (self, event);
}

static void
show_flame_of_instance (GSimpleAction *action, GVariant *event, gpointer data)
{
  CprofPage *self = data;
  CprofSelection selection = *cprof_document_get_selection (self->document);

  if (selection.kind != CPROF_SELECTION_BAR)
    return;
  cprof_document_choose_threads (self->document, &selection.bar.thread, 1);
  cprof_document_set_range (self->document, selection.bar.start_ns, selection.bar.end_ns);
  show_flame_graph (self, event);
}

static void
show_flame_of_section (GSimpleAction *action, GVariant *event, gpointer data)
{
  CprofPage *self = data;

  cprof_document_choose_threads (self->document, NULL, 0);
  cprof_document_clear_range (self->document);
  gtk_widget_activate_action (GTK_WIDGET (self), "page.in-section", NULL);
  show_flame_graph (self, event);
}

static void
show_process (GSimpleAction *action, GVariant *process, gpointer data)
{
  CprofPage *self = data;
  CprofCatalog *catalog = cprof_document_get_catalog (self->document);
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (uint32_t));

  for (uint32_t thread = 0; thread < cprof_catalog_n_threads (catalog); thread++)
    if (cprof_catalog_thread (catalog, thread)->process == g_variant_get_uint32 (process))
      g_array_append_val (threads, thread);
  cprof_document_choose_threads (self->document, (uint32_t *) (void *) threads->data, threads->len);
  if (threads->len > 0)
    cprof_timeline_show_thread (self->timeline, g_array_index (threads, uint32_t, 0));
}

/* For an Escape that no view has a use for. */
static gboolean
clear_selection (GtkWidget *widget, GVariant *unused, gpointer data)
{
  CprofDocument *document = CPROF_PAGE (widget)->document;

  if (cprof_document_get_selection (document)->kind == CPROF_SELECTION_NONE)
    return FALSE;
  cprof_document_select_site (document, CPROF_NONE, CPROF_NONE);
  return TRUE;
}

void
cprof_page_add_chart_actions (CprofPage *self)
{
  static const GActionEntry entries[] = {
    { "focus", focus },
    { "flame-of-event", show_flame_of_event, "u" },
    { "flame-of-instance", show_flame_of_instance, "u" },
    { "flame-of-section", show_flame_of_section, "u" },
    { "show-process", show_process, "u" },
  };
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  GtkEventController *keys = gtk_shortcut_controller_new ();

  g_action_map_add_action_entries (G_ACTION_MAP (actions), entries, G_N_ELEMENTS (entries), self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "charts", G_ACTION_GROUP (actions));
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0),
                        gtk_callback_action_new (clear_selection, NULL, NULL)));
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
}
