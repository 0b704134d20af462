/* Stands in for a file manager: a small window from which the files that it is given can be
 * dragged. It prints the window's id, and ends with the drag. With --move first, it offers no copy.
 */
#include <gdk/x11/gdkx.h>
#include <gtk/gtk.h>
#include <signal.h>
#include <sys/prctl.h>

static gboolean
announce (GtkWidget *window, GdkFrameClock *clock, gpointer data)
{
  if (gtk_widget_get_width (window) == 0)
    return G_SOURCE_CONTINUE;
  g_print ("%lu\n", gdk_x11_surface_get_xid (gtk_native_get_surface (GTK_NATIVE (window))));
  return G_SOURCE_REMOVE;
}

/* As a file manager does, it offers the names as plain text too. */
static GdkContentProvider *
offer (char **paths)
{
  g_autoptr (GString) uris = g_string_new (NULL);
  g_autoptr (GBytes) bytes = NULL;

  for (char **path = paths; *path != NULL; path++)
    {
      g_autofree char *uri = g_filename_to_uri (*path, NULL, NULL);

      g_string_append_printf (uris, "%s\r\n", uri);
    }
  bytes = g_bytes_new (uris->str, uris->len);
  return gdk_content_provider_new_union (
      (GdkContentProvider *[]){ gdk_content_provider_new_for_bytes ("text/uri-list", bytes),
                                gdk_content_provider_new_typed (G_TYPE_STRING, paths[0]) },
      2);
}

int
main (int argc, char **argv)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GdkContentProvider) content = NULL;
  gboolean only_moves = g_strcmp0 (argv[1], "--move") == 0;
  GtkDragSource *source;
  GtkWidget *window;

  prctl (PR_SET_PDEATHSIG, SIGTERM);
  gtk_init ();
  content = offer (argv + 1 + only_moves);
  source = gtk_drag_source_new ();
  gtk_drag_source_set_actions (source, only_moves ? GDK_ACTION_MOVE : GDK_ACTION_COPY);
  gtk_drag_source_set_content (source, content);
  g_signal_connect_swapped (source, "drag-end", G_CALLBACK (g_main_loop_quit), loop);

  window = g_object_new (GTK_TYPE_WINDOW, "decorated", FALSE, "default-width", 100,
                         "default-height", 100, NULL);
  gtk_widget_add_controller (window, GTK_EVENT_CONTROLLER (source));
  gtk_widget_add_tick_callback (window, announce, NULL, NULL);
  gtk_window_present (GTK_WINDOW (window));
  g_main_loop_run (loop);
  return 0;
}
