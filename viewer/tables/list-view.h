/* What the views that list a document share: a bar of controls, the list, its menu, and the page
 * that says why it is empty. It is brought up to date only while in sight. */
#pragma once

#include "document/document.h"
#include "tables/table-list.h"

typedef struct
{
  GtkBox parent;

  CprofDocument *document;
  gboolean is_stale; /* it changed while out of sight */
  GtkBox *controls;
  CprofTableList *list;
  GtkWidget *empty;
  GtkWidget *menu;
} CprofListView;

typedef struct
{
  GtkBoxClass parent;

  /* Lists the document's summary, which may be NULL. @is_growing says that more will come. */
  void (*update) (CprofListView *self, gboolean is_growing);
} CprofListViewClass;

#define CPROF_TYPE_LIST_VIEW (cprof_list_view_get_type ())
GType cprof_list_view_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofListView, g_object_unref)

/* @type derives from this one. The view is the owner in @hooks. */
gpointer cprof_list_view_new (GType type, CprofDocument *document, const char *name,
                              const CprofTableListHooks *hooks);
/* Updates it now, or when it comes into sight. */
void cprof_list_view_refresh (gpointer view);
/* Call it when the list has changed. */
void cprof_list_view_show_if_empty (gpointer view, const char *title);
/* For the hook of that name. */
void cprof_list_view_open_menu (gpointer view, GtkWidget *widget, double x_px, double y_px);
