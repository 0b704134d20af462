/* Finds things on the screen, and points, clicks, types and drops there with xdotool. */
#include "harness.h"

#include <X11/Xutil.h>
#include <gdk/x11/gdkx.h>
#include <math.h>

#define N_DRAG_STEPS 5

typedef gboolean (*Predicate) (GtkWidget *widget, const char *text);

typedef struct
{
  int x_px, y_px; /* on the screen */
} Spot;

static GtkWidget *
find_below (GtkWidget *widget, Predicate predicate, const char *text)
{
  GtkWidget *found = NULL;

  if (!gtk_widget_get_mapped (widget))
    return NULL;
  if (predicate (widget, text))
    return widget;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    found = find_below (child, predicate, text);
  return found;
}

static gboolean
is_open_menu (GtkWidget *widget, const char *text)
{
  return GTK_IS_POPOVER (widget);
}

/* The last window to be made is in front, as a dialog is of its parent. */
static GtkWidget *
find_widget (Predicate predicate, const char *text)
{
  GListModel *windows = gtk_window_get_toplevels ();
  GtkWidget *found = NULL;

  for (guint i = g_list_model_get_n_items (windows); i > 0 && found == NULL; i--)
    {
      g_autoptr (GtkWidget) window = g_list_model_get_item (windows, i - 1);
      GtkWidget *menu = find_below (window, is_open_menu, NULL);

      found = menu != NULL ? find_below (menu, predicate, text) : NULL;
      if (found == NULL)
        found = find_below (window, predicate, text);
    }
  return found;
}

static gboolean
is_window (GtkWidget *widget, const char *text)
{
  return GTK_IS_WINDOW (widget);
}

static gboolean
is_chooser (GtkWidget *widget, const char *text)
{
  return GTK_IS_FILE_CHOOSER_DIALOG (widget);
}

static const char *
get_label (GtkWidget *widget)
{
  if (GTK_IS_INSCRIPTION (widget))
    return gtk_inscription_get_text (GTK_INSCRIPTION (widget));
  return GTK_IS_LABEL (widget) ? gtk_label_get_text (GTK_LABEL (widget)) : NULL;
}

static gboolean
has_label (GtkWidget *widget, const char *text)
{
  return g_strcmp0 (get_label (widget), text) == 0;
}

static gboolean
has_name (GtkWidget *widget, const char *name)
{
  return g_str_equal (gtk_widget_get_name (widget), name);
}

static gboolean
has_part (GtkWidget *widget, const char *part)
{
  g_autofree char *text = g_strdup (get_label (widget));

  if (GTK_IS_TEXT_VIEW (widget))
    g_object_get (gtk_text_view_get_buffer (GTK_TEXT_VIEW (widget)), "text", &text, NULL);
  return text != NULL && strstr (text, part) != NULL;
}

gboolean
cprof_ui_sees (const char *part)
{
  return find_widget (has_part, part) != NULL;
}

GtkWidget *
cprof_ui_find (const char *target)
{
  if (g_str_has_prefix (target, "text:"))
    return find_widget (has_label, target + strlen ("text:"));
  if (g_str_has_prefix (target, "widget:"))
    return find_widget (has_name, target + strlen ("widget:"));
  return NULL;
}

static Display *
get_display (void)
{
  return gdk_x11_display_get_xdisplay (gdk_display_get_default ());
}

static Window
get_xid (gpointer native)
{
  return gdk_x11_surface_get_xid (gtk_native_get_surface (native));
}

static Spot
to_screen (GtkNative *native, double x, double y)
{
  int scale = gtk_widget_get_scale_factor (GTK_WIDGET (native));
  double left, top;
  Window child;
  Spot spot;

  gtk_native_get_surface_transform (native, &left, &top);
  XTranslateCoordinates (get_display (), get_xid (native), DefaultRootWindow (get_display ()),
                         floor ((x + left) * scale), floor ((y + top) * scale), &spot.x_px,
                         &spot.y_px, &child);
  return spot;
}

static gboolean
locate (const char *target, Spot *spot)
{
  GtkWidget *widget = cprof_ui_find (target);
  GtkNative *native = widget != NULL ? gtk_widget_get_native (widget) : (void *) cprof_ui_window ();
  graphene_rect_t bounds;

  if (widget != NULL
          ? !gtk_widget_compute_bounds (widget, GTK_WIDGET (native), &bounds)
                || bounds.size.height == 0
          : cprof_ui_page () == NULL || !cprof_page_locate (cprof_ui_page (), target, &bounds))
    return FALSE;
  *spot = to_screen (native, bounds.origin.x + bounds.size.width / 2,
                     bounds.origin.y + bounds.size.height / 2);
  return TRUE;
}

/* Waits until @target is there and stays where it is from one frame to the next. */
static Spot
wait_for (const char *target)
{
  int64_t since_us = g_get_monotonic_time ();
  Spot before;
  Spot after;

  for (;; cprof_ui_step (since_us, target))
    if (locate (target, &before))
      {
        cprof_ui_settle ();
        if (locate (target, &after) && before.x_px == after.x_px && before.y_px == after.y_px)
          return after;
      }
}

static void
on_exit_of_child (GObject *process, GAsyncResult *result, gpointer has_ended)
{
  g_autoptr (GError) error = NULL;

  g_subprocess_wait_check_finish (G_SUBPROCESS (process), result, &error);
  g_assert_no_error (error);
  *(gboolean *) has_ended = TRUE;
}

static void
wait_for_exit (GSubprocess *process)
{
  gboolean has_ended = FALSE;

  g_subprocess_wait_check_async (process, NULL, on_exit_of_child, &has_ended);
  cprof_ui_wait (has_ended);
}

void
cprof_ui_xdotoolv (const char *const *arguments)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) argv = NULL;

  g_strv_builder_add (builder, "xdotool");
  g_strv_builder_addv (builder, (const char **) arguments);
  argv = g_strv_builder_end (builder);
  process = g_subprocess_newv ((const char *const *) argv, G_SUBPROCESS_FLAGS_NONE, &error);
  g_assert_no_error (error);
  wait_for_exit (process);
  cprof_ui_settle ();
}

static void
move_to (Spot spot)
{
  g_autofree char *x = g_strdup_printf ("%d", spot.x_px);
  g_autofree char *y = g_strdup_printf ("%d", spot.y_px);

  cprof_ui_xdotool ("mousemove", x, y);
}

void
cprof_ui_point (const char *target)
{
  move_to (wait_for (target));
}

/* xdotool's own click sleeps for a tenth of a second. */
void
cprof_ui_click (const char *target)
{
  cprof_ui_point (target);
  cprof_ui_xdotool ("mousedown", "1", "mouseup", "1");
}

/* GTK times a double click by when it handles the halves, so it gets neither until both wait. */
void
cprof_ui_double_click (const char *target)
{
  cprof_ui_point (target);
  cprof_test_shell ("xdotool mousedown 1 mouseup 1 mousedown 1 mouseup 1");
  cprof_ui_settle ();
}

void
cprof_ui_right_click (const char *target)
{
  cprof_ui_point (target);
  cprof_ui_xdotool ("mousedown", "3", "mouseup", "3");
}

static void
move_in_steps (Spot from, Spot to)
{
  for (int i = 1; i <= N_DRAG_STEPS; i++)
    move_to ((Spot){ from.x_px + (to.x_px - from.x_px) * i / N_DRAG_STEPS,
                     from.y_px + (to.y_px - from.y_px) * i / N_DRAG_STEPS });
}

void
cprof_ui_drag (const char *from, const char *to)
{
  Spot end = wait_for (to);
  Spot start = wait_for (from);

  move_to (start);
  cprof_ui_xdotool ("mousedown", "1");
  move_in_steps (start, end);
  cprof_ui_xdotool ("mouseup", "1");
}

/* There is no window manager to pass the focus on when a dialog closes. */
static void
focus_front_window (void)
{
  GtkWidget *window = find_widget (is_window, NULL);

  if (gtk_window_is_active (GTK_WINDOW (window)) || find_below (window, is_open_menu, NULL) != NULL)
    return;
  cprof_ui_settle ();
  XSetInputFocus (get_display (), get_xid (window), RevertToNone, CurrentTime);
  cprof_ui_settle ();
}

void
cprof_ui_key (const char *keys)
{
  focus_front_window ();
  cprof_ui_xdotool ("key", "--delay", "0", keys);
}

void
cprof_ui_type (const char *text)
{
  focus_front_window ();
  cprof_ui_xdotool ("type", "--delay", "0", "--", text);
}

/* The chooser is GTK's own. Its entry completes names as they are typed, in a race with the typist,
 * so the file is set through its interface. */
void
cprof_ui_choose_file (const char *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GtkWidget) dialog = NULL;
  GtkFileChooser *chooser;
  gboolean is_chosen = FALSE;

  cprof_ui_wait (find_widget (is_chooser, NULL) != NULL);
  dialog = g_object_ref (find_widget (is_chooser, NULL));
  chooser = GTK_FILE_CHOOSER (dialog);
  if (gtk_file_chooser_get_action (chooser) == GTK_FILE_CHOOSER_ACTION_SAVE)
    gtk_file_chooser_set_current_name (chooser, path);
  else
    gtk_file_chooser_set_file (chooser, file, NULL);

  for (int64_t since_us = g_get_monotonic_time (); !is_chosen; cprof_ui_step (since_us, path))
    {
      g_autoptr (GFile) chosen = gtk_file_chooser_get_file (chooser);

      is_chosen = chosen != NULL && g_file_equal (chosen, file);
    }
  gtk_dialog_response (GTK_DIALOG (dialog), GTK_RESPONSE_ACCEPT);
  cprof_ui_wait (!gtk_widget_get_visible (dialog));
  cprof_ui_settle ();
}

static void
on_line (GObject *stream, GAsyncResult *result, gpointer line)
{
  *(char **) line =
      g_data_input_stream_read_line_finish (G_DATA_INPUT_STREAM (stream), result, NULL, NULL);
  g_assert_nonnull (*(char **) line);
}

void
cprof_ui_drop (const char *const *paths, const char *target)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GDataInputStream) output = NULL;
  g_autoptr (GSubprocess) source = NULL;
  g_autofree char *xid = NULL;
  g_auto (GStrv) argv = NULL;
  Spot start = { 1360, 920 };
  Spot end = wait_for (target);

  g_strv_builder_add (builder, cprof_test_built ("tests/viewer/drag-source"));
  g_strv_builder_addv (builder, (const char **) paths);
  argv = g_strv_builder_end (builder);
  source = g_subprocess_newv ((const char *const *) argv, G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL);
  output = g_data_input_stream_new (g_subprocess_get_stdout_pipe (source));
  g_data_input_stream_read_line_async (output, G_PRIORITY_DEFAULT, NULL, on_line, &xid);
  cprof_ui_wait (xid != NULL);

  cprof_ui_xdotool ("windowmove", "--sync", xid, "1320", "880");
  move_to (start);
  cprof_ui_xdotool ("mousedown", "1");
  move_in_steps (start, end);
  /* The two processes agree on a drop by messages, each of which follows a motion. */
  for (int64_t since_us = g_get_monotonic_time (), i = 0; !cprof_ui_sees ("Drop to Open") || i < 3;
       i++)
    {
      move_to ((Spot){ end.x_px + i % 2, end.y_px });
      cprof_ui_step (since_us, "the window to take the drag");
    }
  cprof_ui_xdotool ("mouseup", "1");
  wait_for_exit (source);
}

static void
save_area (Spot corner, int width_px, int height_px, const char *path)
{
  XImage *image = XGetImage (get_display (), DefaultRootWindow (get_display ()), corner.x_px,
                             corner.y_px, width_px, height_px, AllPlanes, ZPixmap);
  cairo_surface_t *surface =
      cairo_image_surface_create_for_data ((unsigned char *) image->data, CAIRO_FORMAT_RGB24,
                                           width_px, height_px, image->bytes_per_line);

  g_assert_cmpint (cairo_surface_write_to_png (surface, path), ==, CAIRO_STATUS_SUCCESS);
  cairo_surface_destroy (surface);
  XDestroyImage (image);
}

void
cprof_ui_save_window (const char *path)
{
  GtkWidget *window;

  cprof_ui_settle ();
  cprof_ui_settle ();
  window = find_widget (is_window, NULL);
  save_area (to_screen (GTK_NATIVE (window), 0, 0), gtk_widget_get_width (window),
             gtk_widget_get_height (window), path);
}

void
cprof_ui_save_screen (const char *path)
{
  save_area ((Spot){ 0, 0 }, DisplayWidth (get_display (), 0), DisplayHeight (get_display (), 0),
             path);
}
