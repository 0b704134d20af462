/* Small pieces that the views are put together from. */
#pragma once

#include "document/document.h"

#include <adwaita.h>

/* A label that starts at the left and is cut with an ellipsis. @css_class may be NULL. */
GtkWidget *cprof_label_new (const char *text, const char *css_class);
void cprof_widget_set_class (GtkWidget *widget, const char *css_class, gboolean has_it);
void cprof_scroll_to_row (GtkColumnView *view, guint row);
/* Makes a title sort at every click, however soon it follows the last. */
void cprof_column_view_free_titles (GtkColumnView *view);
/* Sets both the tooltip and the accessible name. */
void cprof_widget_set_title (GtkWidget *widget, const char *title);
/* Gives a new button of any kind an icon, a title and, unless it is NULL, an action. */
GtkWidget *cprof_icon_button (GtkWidget *button, const char *icon, const char *title,
                              const char *action);
/* Linked buttons, of which one is down: at first, the first. The second call returns the button. */
GtkWidget *cprof_choice_new (void);
GtkWidget *cprof_choice_add (GtkWidget *choice, const char *label);
/* A drop-down of an empty GtkStringList, which cuts long texts to fit. */
GtkWidget *cprof_drop_down_new (const char *title);
/* The menu items that transform stacks by the selected function or section. */
GMenuModel *cprof_transform_menu_new (void);
/* What a view shows in place of data. */
GtkWidget *cprof_empty_page_new (void);
/* Says why there is nothing: it is still coming, the filter leaves nothing, or else @title. */
void cprof_empty_page_update (GtkWidget *page, CprofDocument *document, const char *title);

/* A drop-down of the sources that have data: the events, and if @with_sections the sections. It
 * follows the document, and notifies "selected" when its source changes. While in sight, it sets
 * the document's event. */
GtkWidget *cprof_source_chooser_new (CprofDocument *document, gboolean with_sections);
/* An event, or CPROF_SOURCE_SECTIONS, which is also what it gives with no source. */
uint32_t cprof_source_chooser_get (GtkWidget *drop_down);
void cprof_source_chooser_set (GtkWidget *drop_down, uint32_t source);

/* Calls @handler (@object) on each of the space-separated @signals, for as long as @object lives.
 */
void cprof_document_watch (CprofDocument *document, const char *signals, GCallback handler,
                           gpointer object);
