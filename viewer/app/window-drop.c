/* Opens the files that are dropped anywhere on the window. */
#include "app/window-private.h"

static GdkDragAction
on_enter (GtkDropTarget *target, double x, double y, CprofWindow *self)
{
  gtk_widget_set_visible (self->drop_hint, TRUE);
  return gdk_drop_get_actions (gtk_drop_target_get_current_drop (target)) & GDK_ACTION_COPY
             ? GDK_ACTION_COPY
             : GDK_ACTION_MOVE;
}

static void
on_leave (GtkDropTarget *target, CprofWindow *self)
{
  gtk_widget_set_visible (self->drop_hint, FALSE);
}

static gboolean
on_drop (GtkDropTarget *target, const GValue *value, double x, double y, CprofWindow *self)
{
  on_leave (target, self);
  for (const GSList *link = g_value_get_boxed (value); link != NULL; link = link->next)
    cprof_window_open_file (self, link->data);
  return TRUE;
}

void
cprof_window_accept_drops (CprofWindow *self)
{
  /* Some Wayland compositors offer only a move. Moving files is left to the target, and the viewer
   * only reads them. */
  GtkDropTarget *target =
      gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY | GDK_ACTION_MOVE);

  /* File managers offer the names as text too, which a text view or an entry would claim. */
  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (target), GTK_PHASE_CAPTURE);
  g_signal_connect (target, "enter", G_CALLBACK (on_enter), self);
  g_signal_connect (target, "leave", G_CALLBACK (on_leave), self);
  g_signal_connect (target, "drop", G_CALLBACK (on_drop), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (target));
}
