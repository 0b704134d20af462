/* A searchable list of threads with check boxes, in a popover. */
#include "page/thread-menu.h"

#include "common/parts.h"
#include "common/wording.h"

#include <glib/gi18n.h>
#include <inttypes.h>

/* The list shows at most this many threads; searching finds the rest. */
#define MAX_LISTED 200
/* With more than this, the list has a search entry. */
#define MAX_UNSEARCHED 12

typedef struct
{
  CprofDocument *document;
  GtkWidget *entry;
  GtkWidget *list;
  GtkWidget *clear_button;
} Menu;

static Menu *
get_menu (gpointer button)
{
  return g_object_get_data (button, "thread-menu");
}

static void
free_menu (gpointer data)
{
  g_object_unref (((Menu *) data)->document);
  g_free (data);
}

static void
on_toggled (GtkWidget *check, Menu *menu)
{
  uint32_t thread = GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (check), "thread"));

  cprof_document_toggle_thread (menu->document, thread);
  if (cprof_document_is_thread_chosen (menu->document, thread))
    gtk_widget_activate_action (check, "page.show-thread", "u", thread);
}

static void
on_clear (GtkMenuButton *button)
{
  gtk_menu_button_popdown (button);
  cprof_document_choose_threads (get_menu (button)->document, NULL, 0);
}

static char *
dup_label (CprofCatalog *catalog, uint32_t thread)
{
  const CprofThread *entry = cprof_catalog_thread (catalog, thread);
  g_autofree char *name = cprof_word_thread (catalog, thread);
  GString *label = g_string_new (name);

  if (entry->name != NULL && entry->tid != CPROF_UNKNOWN)
    g_string_append_printf (label, " (%" PRId64 ")", entry->tid);
  if (cprof_catalog_n_processes (catalog) > 1)
    {
      g_autofree char *process = cprof_word_process (catalog, entry->process);

      g_string_append_printf (label, " · %s", process);
    }
  return g_string_free (label, FALSE);
}

/* Lists @thread if @pattern finds it. Returns FALSE once the list is full. */
static gboolean
list_thread (Menu *menu, uint32_t thread, const GRegex *pattern, unsigned *n_listed)
{
  g_autofree char *label = dup_label (cprof_document_get_catalog (menu->document), thread);
  GtkWidget *check;

  if (pattern != NULL && !g_regex_match (pattern, label, 0, NULL))
    return TRUE;
  if ((*n_listed)++ == MAX_LISTED)
    {
      gtk_box_append (GTK_BOX (menu->list),
                      cprof_label_new (_ ("Search to find more"), "dim-label"));
      return FALSE;
    }
  check = g_object_new (GTK_TYPE_CHECK_BUTTON, "label", label, "active",
                        cprof_document_is_thread_chosen (menu->document, thread), NULL);
  g_object_set_data (G_OBJECT (check), "thread", GUINT_TO_POINTER (thread));
  g_signal_connect (check, "toggled", G_CALLBACK (on_toggled), menu);
  gtk_box_append (GTK_BOX (menu->list), check);
  return TRUE;
}

static void
fill_list (GtkMenuButton *button, gpointer unused)
{
  Menu *menu = get_menu (button);
  CprofCatalog *catalog = cprof_document_get_catalog (menu->document);
  uint32_t n_threads = catalog != NULL ? cprof_catalog_n_threads (catalog) : 0;
  g_autoptr (GRegex) pattern =
      cprof_pattern_compile (gtk_editable_get_text (GTK_EDITABLE (menu->entry)));
  unsigned n_listed = 0;

  while (gtk_widget_get_first_child (menu->list) != NULL)
    gtk_box_remove (GTK_BOX (menu->list), gtk_widget_get_first_child (menu->list));
  gtk_widget_set_visible (menu->entry, n_threads > MAX_UNSEARCHED);
  /* In a long list those that are ticked come first, or they could be out of reach. */
  for (int wants_first = TRUE; wants_first >= FALSE; wants_first--)
    for (uint32_t thread = 0; thread < n_threads; thread++)
      {
        gboolean is_first =
            n_threads > MAX_UNSEARCHED && cprof_document_is_thread_chosen (menu->document, thread);

        if (is_first == wants_first && !list_thread (menu, thread, pattern, &n_listed))
          return;
      }
}

static void
update_label (GtkMenuButton *button)
{
  unsigned n_chosen = cprof_document_n_chosen_threads (get_menu (button)->document);
  g_autofree char *label =
      g_strdup_printf (ngettext ("%u Thread", "%u Threads", n_chosen), n_chosen);

  gtk_menu_button_set_label (button, n_chosen > 0 ? label : _ ("All Threads"));
  gtk_widget_set_sensitive (get_menu (button)->clear_button, n_chosen > 0);
}

GtkWidget *
cprof_thread_menu_new (CprofDocument *document)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);
  GtkWidget *popover = g_object_new (GTK_TYPE_POPOVER, "child", box, NULL);
  GtkWidget *button = g_object_new (GTK_TYPE_MENU_BUTTON, "popover", popover, "tooltip-text",
                                    _ ("Choose Threads"), "name", "thread-menu", NULL);
  Menu *menu = g_new (Menu, 1);

  menu->document = g_object_ref (document);
  menu->entry = g_object_new (GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _ ("Search by name"),
                              "name", "thread-search", NULL);
  menu->list = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  menu->clear_button = gtk_button_new_with_label (_ ("Untick All"));
  g_object_set_data_full (G_OBJECT (button), "thread-menu", menu, free_menu);
  cprof_widget_set_title (menu->entry, _ ("Search by name"));
  gtk_box_append (GTK_BOX (box), menu->entry);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", menu->list,
                                "propagate-natural-width", TRUE, "propagate-natural-height", TRUE,
                                "max-content-width", 420, "max-content-height", 400, NULL));
  gtk_box_append (GTK_BOX (box), menu->clear_button);
  g_signal_connect_swapped (menu->clear_button, "clicked", G_CALLBACK (on_clear), button);
  gtk_menu_button_set_create_popup_func (GTK_MENU_BUTTON (button), fill_list, NULL, NULL);
  g_signal_connect_object (menu->entry, "changed", G_CALLBACK (fill_list), button,
                           G_CONNECT_SWAPPED);
  g_signal_connect_swapped (menu->entry, "stop-search", G_CALLBACK (gtk_popover_popdown), popover);
  cprof_document_watch (document, "filter-changed", G_CALLBACK (update_label), button);
  update_label (GTK_MENU_BUTTON (button));
  return button;
}
