/* A tab: one document with its page, its source pane and the notices above them.
 *
 * Its signal `changed` comes with each new state of the document, and with its first trace. */
#pragma once

#include "page/page.h"
#include "source/source-pane.h"

#define CPROF_TYPE_TAB (cprof_tab_get_type ())
G_DECLARE_FINAL_TYPE (CprofTab, cprof_tab, CPROF, TAB, AdwBin)

/* @path is absolute or "-". @filter is as for cprof_document_new(). */
CprofTab *cprof_tab_new (const char *path, const CprofFilter *filter);

CprofDocument *cprof_tab_get_document (CprofTab *self);
CprofPage *cprof_tab_get_page (CprofTab *self);
CprofSourcePane *cprof_tab_get_source_pane (CprofTab *self);

const char *cprof_tab_get_title (CprofTab *self);
/* The command that was recorded, else the folder of the trace. */
char *cprof_tab_dup_subtitle (CprofTab *self);

/* Whether it shows all of the file that is now at @path. */
gboolean cprof_tab_shows (CprofTab *self, const char *path);
/* Gives the page the focus, so that its shortcuts work. */
void cprof_tab_focus (CprofTab *self);
/* Adds a view that compares the trace with the earlier runs at @paths. */
void cprof_tab_compare (CprofTab *self, const char *const *paths);
