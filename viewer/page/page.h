/* The page: lays out all the views of one document, with a toolbar, the details and the source.
 *
 * Its actions, which gtk_widget_activate_action() reaches on the page:
 *   page.show-view (s)   "timeline", "flame-graph", a name from views.c, or an added
 *   page.search          Ctrl+F          page.search-next, page.search-previous   Ctrl+G, Shift too
 *   page.zoom-in, page.zoom-out, page.zoom-fit   Ctrl+plus, Ctrl+minus, Ctrl+0
 *   page.clear-range                     page.show-thread (u)   scrolls the timeline to it
 *   page.color-by (s)    a name from cprof_color_mode_names; sets the document's palette
 *   page.show-details    F9              page.show-source   Ctrl+F9
 *   page.own-code, page.fold-recursion   switches for those steps of the document's chain
 *   page.focus, page.hide, page.hide-module, page.in-section   add a step for the selection
 *   page.back, page.forward   Alt+Left, Alt+Right       page.bookmarks   Ctrl+B
 *   page.show-instances  of the selected section   page.show-lengths (dd)   a part of its histogram
 * The page binds those keys itself, and Ctrl+1 to Ctrl+9 for its views. In the charts: W and S or
 * plus and minus zoom, A and D pan, arrows move (the selection, if there is one), Enter zooms to
 * the selection, M makes it the time range, Home fits, End follows a live trace, Escape clears,
 * and the Menu key opens the context menu.
 *
 * Its menus use two actions that the window gives, without arguments: win.open-in-editor, for the
 * document's selection, and win.edit-color-rules. */
#pragma once

#include "analysis/call-tree.h"
#include "document/document.h"

#include <adwaita.h>
#include <json-glib/json-glib.h>

#define CPROF_TYPE_PAGE (cprof_page_get_type ())
G_DECLARE_FINAL_TYPE (CprofPage, cprof_page, CPROF, PAGE, GtkWidget)

/* The page is blank until the document has a trace. Progress and errors are for its owner to show.
 */
GtkWidget *cprof_page_new (CprofDocument *document);
CprofDocument *cprof_page_get_document (CprofPage *self);
/* For buttons outside the page. */
GActionGroup *cprof_page_get_actions (CprofPage *self);

/* Puts @pane under the views. It opens with a selection that has a file, and closes with none. */
void cprof_page_set_source_pane (CprofPage *self, GtkWidget *pane);
/* Adds a view after the page's own, replacing one with that @name. A NULL @view only removes. */
void cprof_page_set_view (CprofPage *self, const char *name, const char *title, GtkWidget *view);
void cprof_page_show_view (CprofPage *self, const char *name);

/* The source, the direction and the merging that the flame graph shows, as for an export. Its
 * `hide` lives until the main loop next runs. */
const CprofCallTreeOptions *cprof_page_get_flame_options (CprofPage *self);
/* Saves the visible view as it is on the screen. */
gboolean cprof_page_save_png (CprofPage *self, const char *path, GError **error);

/* For tests. */

/* Whether the source is about to open, and move what is above it. */
gboolean cprof_page_is_opening_source (CprofPage *self);
/* Returns what the page shows: "view", "range", "threads", "selection", "search", "details",
 * "legend", and an object for each of its own views. */
JsonObject *cprof_page_describe (CprofPage *self);
/* Finds something on the screen, in the coordinates of the page's window. @what is one of
 *   bar:NAME     the widest bar of that name in the visible chart
 *   thread:NAME  a thread's heading         fold:NAME    the arrow that folds it
 *   ruler:NS     that time on the ruler     overview:NS  that time in the overview
 *   text:TEXT    the first visible label with that text: a button, a cell, a column's title
 *   widget:NAME  the visible widget with that gtk_widget_set_name() */
gboolean cprof_page_locate (CprofPage *self, const char *what, graphene_rect_t *bounds);
