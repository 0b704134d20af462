/* What the files of the window share. */
#pragma once

#include "app/window.h"

struct _CprofWindow
{
  AdwApplicationWindow parent;
  GSettings *settings;
  GPtrArray *deliveries;            /* those still running */
  GtkWindow *record_dialog;         /* NULL until first used */
  AdwMessageDialog *failure_dialog; /* weak */
  unsigned n_failures;
  AdwTabPage *last_shown; /* with a trace: where a tab that fails leads back to */

  AdwWindowTitle *title;
  GtkStack *stack;
  AdwTabView *tabs;
  GtkWidget *drop_hint;
  GtkWidget *export_button;
  GMenu *recent_menu;
  GMenu *export_menu;
};

/* window-actions.c */
void cprof_window_add_actions (CprofWindow *self);
void cprof_window_update_actions (CprofWindow *self);

/* window-drop.c */
void cprof_window_accept_drops (CprofWindow *self);

/* window-save.c. Each works on the selected tab, which has a trace. */
void cprof_window_fill_export_menu (CprofWindow *self);
void cprof_window_export (CprofWindow *self, const char *format_name);
void cprof_window_save_as (CprofWindow *self);
void cprof_window_save_png (CprofWindow *self);
void cprof_window_open_in_perfetto (CprofWindow *self);
void cprof_window_cancel_delivery (CprofWindow *self, guint32 id);
/* Stops waiting for browsers, and lets files be finished without the window. */
void cprof_window_release_deliveries (CprofWindow *self);
