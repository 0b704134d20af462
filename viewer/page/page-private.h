/* What the files that make up the page share. */
#pragma once

#include "chart/legend-view.h"
#include "details/details-pane.h"
#include "flame/flame-view.h"
#include "page/page.h"
#include "page/search-bar.h"
#include "page/views.h"
#include "timeline/timeline.h"

typedef struct CprofHistory CprofHistory;

struct _CprofPage
{
  GtkWidget parent;

  CprofDocument *document;
  GSimpleActionGroup *actions;
  CprofHistory *history;
  gboolean is_source_refused; /* the user closed the pane, so it no longer opens by itself */
  guint source_timeout;
  gboolean has_sought_cause;

  GtkStack *views;
  CprofTimeline *timeline;
  CprofFlameView *flame_view;
  CprofDetailsPane *details;
  CprofSearchBar *search_bar;
  CprofLegend *legend;
  GtkWidget *legend_bar;
  GtkWidget *color_button;
  GtkWidget *source_slot;
  GtkWidget *source_paned;
  GtkWidget *chips;
  GtkWidget *follow_button;
  GtkWidget *spinner;
  GtkMenuButton *view_menu;
  GtkMenuButton *bookmark_button;
  GtkWidget *bookmark_entry;
  GtkListBox *bookmark_list;
};

void cprof_page_add_actions (CprofPage *self);
void cprof_page_add_chain_actions (CprofPage *self);
/* A bar with a chip for the time range and for each transform, hidden while there is none. */
GtkWidget *cprof_page_new_chips (CprofPage *self);
void cprof_page_add_chart_actions (CprofPage *self);
void cprof_page_enable (CprofPage *self, const char *action, gboolean is_enabled);
/* Once loading is over, selects and zooms to the section that the trace was saved for, if any. */
void cprof_page_show_cause (CprofPage *self);
void cprof_page_add_history (CprofPage *page);
void cprof_history_free (CprofHistory *self);
GtkWidget *cprof_page_new_bookmark_button (CprofPage *self);
gboolean cprof_page_shows (CprofPage *self, const char *view);
/* The bar above the views, and the one below the charts. */
GtkWidget *cprof_page_new_toolbar (CprofPage *self);
GtkWidget *cprof_page_new_legend_bar (CprofPage *self);
