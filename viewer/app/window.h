/* The window: a start page, or a tab for each trace. */
#pragma once

#include "app/application.h"
#include "app/tab.h"

#define CPROF_TYPE_WINDOW (cprof_window_get_type ())
G_DECLARE_FINAL_TYPE (CprofWindow, cprof_window, CPROF, WINDOW, AdwApplicationWindow)

CprofWindow *cprof_window_new (CprofApplication *application);

/* Opens @path, which may be "-", in a new tab, or goes to the tab that shows it as it is now.
 * @filter is as for cprof_document_new(). */
void cprof_window_open (CprofWindow *self, const char *path, const CprofFilter *filter);
void cprof_window_open_file (CprofWindow *self, GFile *file);

/* The selected tab, or NULL on the start page. */
CprofTab *cprof_window_get_tab (CprofWindow *self);
unsigned cprof_window_n_tabs (CprofWindow *self);
