/* The button whose popover adds, lists and removes bookmarks. */
#include "page/page-private.h"

#include "analysis/inspect.h"
#include "common/dialogs.h"
#include "common/parts.h"
#include "common/wording.h"
#include "document/bookmarks.h"

#include <glib/gi18n.h>

#define NOTE_CHARS 36

static void
report (CprofPage *self, const GError *error)
{
  if (error != NULL)
    cprof_message (GTK_WIDGET (self), _ ("Could Not Save the Bookmarks"), error->message);
}

/* It marks the selection if that has a time, else the time range, else what is in sight. */
static void
on_note_entered (CprofPage *self, GtkEditable *entry)
{
  const CprofSelection *selection = cprof_document_get_selection (self->document);
  CprofScene *scene = cprof_timeline_get_scene (self->timeline);
  CprofTrace *trace = cprof_document_get_trace (self->document);
  g_autofree char *note = g_strstrip (g_strdup (gtk_editable_get_text (entry)));
  CprofBookmark bookmark = { .site = CPROF_NONE, .thread = CPROF_NONE };
  g_autoptr (GError) error = NULL;

  if (cprof_selection_range (trace, selection, &bookmark.start_ns, &bookmark.end_ns))
    {
      bookmark.site = selection->site;
      bookmark.thread = selection->bar.thread;
    }
  else if (!cprof_document_get_range (self->document, &bookmark.start_ns, &bookmark.end_ns))
    {
      bookmark.start_ns = cprof_scene_time (scene, scene->gutter_px);
      bookmark.end_ns = cprof_scene_time (scene, scene->width_px);
    }
  if (*note == '\0' && bookmark.site != CPROF_NONE)
    {
      g_free (note);
      note = cprof_word_site (cprof_trace_catalog (trace), bookmark.site);
    }
  bookmark.note = note;
  gtk_editable_set_text (entry, "");
  gtk_menu_button_popdown (self->bookmark_button);
  cprof_document_add_bookmark (self->document, &bookmark, &error);
  report (self, error);
}

static void
on_row_activated (CprofPage *self, GtkListBoxRow *row)
{
  const CprofBookmark *bookmark = &g_array_index (cprof_document_get_bookmarks (self->document),
                                                  CprofBookmark, gtk_list_box_row_get_index (row));
  CprofBar bar;

  gtk_menu_button_popdown (self->bookmark_button);
  cprof_page_show_view (self, "timeline");
  if (cprof_find_section (cprof_document_get_trace (self->document), bookmark->site,
                          bookmark->thread, bookmark->start_ns, &bar))
    {
      cprof_document_select_bar (self->document, &bar);
      cprof_document_reveal (self->document);
    }
  cprof_scene_show_range (cprof_timeline_get_scene (self->timeline), bookmark->start_ns,
                          bookmark->end_ns);
  cprof_timeline_moved (self->timeline);
}

static void
on_remove (CprofPage *self, GtkWidget *button)
{
  GtkWidget *row = gtk_widget_get_ancestor (button, GTK_TYPE_LIST_BOX_ROW);
  g_autoptr (GError) error = NULL;

  gtk_widget_grab_focus (self->bookmark_entry);
  cprof_document_remove_bookmark (self->document,
                                  gtk_list_box_row_get_index (GTK_LIST_BOX_ROW (row)), &error);
  report (self, error);
}

static GtkWidget *
new_row (CprofPage *self, const CprofBookmark *bookmark)
{
  g_autofree char *range = cprof_word_range (bookmark->start_ns, bookmark->end_ns);
  g_autofree char *note =
      cprof_word_text (*bookmark->note != '\0' ? bookmark->note : _ ("(no name)"));
  GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  GtkWidget *label = cprof_label_new (note, NULL);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "has-frame", FALSE, "name", "remove-bookmark", NULL);

  g_object_set (label, "hexpand", TRUE, "max-width-chars", NOTE_CHARS, "tooltip-text",
                bookmark->note, NULL);
  cprof_icon_button (button, "user-trash-symbolic", _ ("Remove the Bookmark"), NULL);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (on_remove), self);
  gtk_box_append (GTK_BOX (row), label);
  gtk_box_append (GTK_BOX (row), cprof_label_new (range, "dim-label"));
  gtk_box_append (GTK_BOX (row), button);
  return row;
}

static void
update_list (CprofPage *self)
{
  const GArray *bookmarks = cprof_document_get_bookmarks (self->document);
  GtkListBoxRow *row;

  while ((row = gtk_list_box_get_row_at_index (self->bookmark_list, 0)) != NULL)
    gtk_list_box_remove (self->bookmark_list, GTK_WIDGET (row));
  for (guint i = 0; i < bookmarks->len; i++)
    gtk_list_box_append (self->bookmark_list,
                         new_row (self, &g_array_index (bookmarks, CprofBookmark, i)));
  gtk_widget_set_visible (
      gtk_widget_get_ancestor (GTK_WIDGET (self->bookmark_list), GTK_TYPE_SCROLLED_WINDOW),
      bookmarks->len > 0);
  gtk_menu_button_set_icon_name (self->bookmark_button,
                                 bookmarks->len > 0 ? "starred-symbolic" : "non-starred-symbolic");
}

GtkWidget *
cprof_page_new_bookmark_button (CprofPage *self)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);

  self->bookmark_entry =
      g_object_new (GTK_TYPE_ENTRY, "placeholder-text", _ ("A note, then Enter to add a bookmark"),
                    "name", "bookmark-note", "width-chars", NOTE_CHARS, NULL);
  cprof_set_accessible_name (self->bookmark_entry, _ ("Note"));
  self->bookmark_list =
      g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->bookmark_list), "bookmarks");
  gtk_box_append (GTK_BOX (box), self->bookmark_entry);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->bookmark_list,
                                "hscrollbar-policy", GTK_POLICY_NEVER, "propagate-natural-height",
                                TRUE, "propagate-natural-width", TRUE, "max-content-height", 360,
                                NULL));
  self->bookmark_button = g_object_new (GTK_TYPE_MENU_BUTTON, "name", "bookmarks", "popover",
                                        g_object_new (GTK_TYPE_POPOVER, "child", box, NULL), NULL);
  cprof_widget_set_title (GTK_WIDGET (self->bookmark_button), _ ("Bookmarks"));
  g_signal_connect_swapped (self->bookmark_entry, "activate", G_CALLBACK (on_note_entered), self);
  g_signal_connect_swapped (self->bookmark_list, "row-activated", G_CALLBACK (on_row_activated),
                            self);
  cprof_document_watch (self->document, "bookmarks-changed", G_CALLBACK (update_list), self);
  update_list (self);
  return GTK_WIDGET (self->bookmark_button);
}
