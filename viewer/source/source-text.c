/* Source text to read, with one line marked and the shares of the samples beside it. */
#include "source/source-text.h"

#include "common/dialogs.h"

#include <glib/gi18n.h>
#include <math.h>

/* Colouring runs from the top of the file, which takes too long in generated ones. */
#define MAX_COLORED_BYTES (2 << 20)

struct _CprofSourceText
{
  GtkSourceView parent;
  CprofSourceGutter *gutter;
  GtkTextTag *tag;
  GtkTextMark *mark;
  gboolean needs_scroll;
  double placed_px; /* where the last frame was scrolled to */
  guint scroll_tick;
  gboolean is_quiet;    /* the cursor is moving, but not by the user */
  unsigned cursor_line; /* as last seen */
};

G_DEFINE_FINAL_TYPE (CprofSourceText, cprof_source_text, GTK_SOURCE_TYPE_VIEW)

static GtkTextBuffer *
get_buffer (CprofSourceText *self)
{
  return gtk_text_view_get_buffer (GTK_TEXT_VIEW (self));
}

void
cprof_source_text_set (CprofSourceText *self, const char *path, const char *text)
{
  GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default ();
  g_autofree char *name = g_filename_display_basename (path);
  GtkSourceLanguage *language = gtk_source_language_manager_guess_language (languages, name, NULL);
  GtkSourceBuffer *buffer = GTK_SOURCE_BUFFER (get_buffer (self));

  /* The C++ library's headers have no extension. */
  if (language == NULL)
    language = gtk_source_language_manager_get_language (languages, "cpp");
  gtk_source_buffer_set_language (buffer, strlen (text) < MAX_COLORED_BYTES ? language : NULL);
  self->is_quiet = TRUE;
  gtk_text_buffer_set_text (GTK_TEXT_BUFFER (buffer), text, -1);
  self->is_quiet = FALSE;
}

void
cprof_source_text_set_shares (CprofSourceText *self, GArray *shares)
{
  cprof_source_gutter_set_shares (self->gutter, shares);
}

static gboolean
is_mark_in_sight (CprofSourceText *self)
{
  GdkRectangle visible;
  GtkTextIter iter;
  int y_px;
  int height_px;

  gtk_text_buffer_get_iter_at_mark (get_buffer (self), &iter, self->mark);
  gtk_text_view_get_visible_rect (GTK_TEXT_VIEW (self), &visible);
  gtk_text_view_get_line_yrange (GTK_TEXT_VIEW (self), &iter, &y_px, &height_px);
  return height_px > 0 && y_px >= visible.y && y_px + height_px <= visible.y + visible.height;
}

/* The text view measures its lines bit by bit, and until it has, its own ways to scroll miss the
 * line or move the scroll bar in the middle of a frame. */
static gboolean
scroll_to_mark (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  CprofSourceText *self = CPROF_SOURCE_TEXT (widget);
  GtkAdjustment *rows = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self));
  double page_px = gtk_adjustment_get_page_size (rows);
  double place_px;
  GtkTextIter iter;
  int y_px;
  int height_px;

  gtk_text_buffer_get_iter_at_mark (get_buffer (self), &iter, self->mark);
  gtk_text_view_get_line_yrange (GTK_TEXT_VIEW (self), &iter, &y_px, &height_px);
  if (height_px == 0 || page_px == 0)
    return G_SOURCE_CONTINUE;

  place_px = round (CLAMP (y_px - 0.45 * (page_px - height_px), 0,
                           MAX (gtk_adjustment_get_upper (rows) - page_px, 0)));
  if (self->placed_px != place_px)
    {
      self->placed_px = place_px;
      gtk_adjustment_set_value (rows, place_px);
      gtk_adjustment_set_value (gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (self)), 0);
      return G_SOURCE_CONTINUE;
    }
  self->needs_scroll = FALSE;
  self->scroll_tick = 0;
  return G_SOURCE_REMOVE;
}

static void
start_scrolling (CprofSourceText *self)
{
  if (self->needs_scroll && self->scroll_tick == 0 && gtk_widget_get_mapped (GTK_WIDGET (self)))
    self->scroll_tick =
        gtk_widget_add_tick_callback (GTK_WIDGET (self), scroll_to_mark, NULL, NULL);
}

static void
cprof_source_text_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (cprof_source_text_parent_class)->map (widget);
  start_scrolling (CPROF_SOURCE_TEXT (widget));
}

void
cprof_source_text_highlight (CprofSourceText *self, const unsigned *lines, size_t n_lines)
{
  GtkTextBuffer *buffer = get_buffer (self);
  GtkTextIter start;
  GtkTextIter end;

  gtk_text_buffer_get_bounds (buffer, &start, &end);
  gtk_text_buffer_remove_tag (buffer, self->tag, &start, &end);
  for (size_t i = 0; i < n_lines; i++)
    {
      gtk_text_buffer_get_iter_at_line (buffer, &start, (int) lines[i] - 1);
      end = start;
      gtk_text_iter_forward_line (&end);
      gtk_text_buffer_apply_tag (buffer, self->tag, &start, &end);
    }
}

gboolean
cprof_source_text_mark_line (CprofSourceText *self, unsigned line)
{
  GtkTextBuffer *buffer = get_buffer (self);
  gboolean exists = line <= (unsigned) gtk_text_buffer_get_line_count (buffer);
  gboolean marks = exists && line > 0;
  GtkTextIter start;

  cprof_source_text_highlight (self, &line, marks);
  gtk_text_buffer_get_iter_at_line (buffer, &start, marks ? (int) line - 1 : 0);
  self->is_quiet = TRUE;
  gtk_text_buffer_place_cursor (buffer, &start);
  self->is_quiet = FALSE;
  gtk_text_buffer_move_mark (buffer, self->mark, &start);
  self->needs_scroll = TRUE;
  self->placed_px = -1;
  start_scrolling (self);
  return exists;
}

unsigned
cprof_source_text_get_cursor_line (CprofSourceText *self)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (get_buffer (self), &iter,
                                    gtk_text_buffer_get_insert (get_buffer (self)));
  return gtk_text_iter_get_line (&iter) + 1;
}

unsigned
cprof_source_text_get_visible_mark (CprofSourceText *self)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_mark (get_buffer (self), &iter, self->mark);
  if (self->needs_scroll || !is_mark_in_sight (self) || !gtk_text_iter_has_tag (&iter, self->tag))
    return 0;
  return gtk_text_iter_get_line (&iter) + 1;
}

static void
on_cursor_moved (CprofSourceText *self)
{
  unsigned old_line = self->cursor_line;

  self->cursor_line = cprof_source_text_get_cursor_line (self);
  if (!self->is_quiet && self->cursor_line != old_line)
    g_signal_emit_by_name (self, "line-picked", self->cursor_line);
}

static void
on_right_click (GtkGestureClick *gesture, int n_presses, double x, double y, CprofSourceText *self)
{
  GtkTextIter iter;
  int buffer_y;

  if (gtk_text_buffer_get_has_selection (get_buffer (self)))
    return;
  gtk_text_view_window_to_buffer_coords (GTK_TEXT_VIEW (self), GTK_TEXT_WINDOW_WIDGET, x, y, NULL,
                                         &buffer_y);
  gtk_text_view_get_line_at_y (GTK_TEXT_VIEW (self), &iter, buffer_y, NULL);
  gtk_text_buffer_place_cursor (get_buffer (self), &iter);
}

static void
apply_style (CprofSourceText *self)
{
  gboolean is_dark = adw_style_manager_get_dark (adw_style_manager_get_default ());
  GdkRGBA highlight = { 0.21, 0.52, 0.89, is_dark ? 0.35 : 0.2 };

  gtk_source_buffer_set_style_scheme (
      GTK_SOURCE_BUFFER (get_buffer (self)),
      gtk_source_style_scheme_manager_get_scheme (gtk_source_style_scheme_manager_get_default (),
                                                  is_dark ? "Adwaita-dark" : "Adwaita"));
  g_object_set (self->tag, "paragraph-background-rgba", &highlight, NULL);
}

static void
cprof_source_text_constructed (GObject *object)
{
  CprofSourceText *self = CPROF_SOURCE_TEXT (object);
  GtkGesture *click = gtk_gesture_click_new ();
  g_autoptr (GMenu) menu = g_menu_new ();
  GtkTextIter start;

  G_OBJECT_CLASS (cprof_source_text_parent_class)->constructed (object);
  g_object_set (self, "editable", FALSE, "monospace", TRUE, "show-line-numbers", TRUE,
                "left-margin", 6, "top-margin", 4, "bottom-margin", 4, "accepts-tab", FALSE, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self), "source-text");
  cprof_set_accessible_name (GTK_WIDGET (self), _ ("Source code"));
  gtk_text_buffer_set_enable_undo (get_buffer (self), FALSE);
  gtk_source_buffer_set_highlight_matching_brackets (GTK_SOURCE_BUFFER (get_buffer (self)), FALSE);
  gtk_text_buffer_get_start_iter (get_buffer (self), &start);
  self->mark = gtk_text_buffer_create_mark (get_buffer (self), NULL, &start, TRUE);
  self->tag = gtk_text_buffer_create_tag (get_buffer (self), NULL, NULL);

  self->gutter = g_object_new (CPROF_TYPE_SOURCE_GUTTER, NULL);
  gtk_source_gutter_insert (
      gtk_source_view_get_gutter (GTK_SOURCE_VIEW (self), GTK_TEXT_WINDOW_LEFT),
      GTK_SOURCE_GUTTER_RENDERER (self->gutter), -100);

  g_menu_append (menu, _ ("Open in Editor"), "source.open-in-editor");
  gtk_text_view_set_extra_menu (GTK_TEXT_VIEW (self), G_MENU_MODEL (menu));
  gtk_gesture_single_set_button (GTK_GESTURE_SINGLE (click), GDK_BUTTON_SECONDARY);
  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (click), GTK_PHASE_CAPTURE);
  g_signal_connect (click, "pressed", G_CALLBACK (on_right_click), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));

  g_signal_connect_object (get_buffer (self), "notify::cursor-position",
                           G_CALLBACK (on_cursor_moved), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark",
                           G_CALLBACK (apply_style), self, G_CONNECT_SWAPPED);
  apply_style (self);
}

/* GtkSourceView 5.6 leaves the renderers in the gutter, and never frees a buffer that was drawn. */
static void
cprof_source_text_dispose (GObject *object)
{
  CprofSourceText *self = CPROF_SOURCE_TEXT (object);

  if (self->gutter != NULL)
    {
      GtkWidget *gutter = gtk_widget_get_parent (GTK_WIDGET (self->gutter));

      self->gutter = NULL;
      self->is_quiet = TRUE;
      gtk_text_buffer_set_text (get_buffer (self), "", 0);
      for (GtkWidget *child; (child = gtk_widget_get_first_child (gutter)) != NULL;)
        gtk_source_gutter_remove (GTK_SOURCE_GUTTER (gutter), GTK_SOURCE_GUTTER_RENDERER (child));
    }
  G_OBJECT_CLASS (cprof_source_text_parent_class)->dispose (object);
}

static void
cprof_source_text_class_init (CprofSourceTextClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = cprof_source_text_constructed;
  G_OBJECT_CLASS (klass)->dispose = cprof_source_text_dispose;
  GTK_WIDGET_CLASS (klass)->map = cprof_source_text_map;
  g_signal_new ("line-picked", CPROF_TYPE_SOURCE_TEXT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void
cprof_source_text_init (CprofSourceText *self)
{
}
