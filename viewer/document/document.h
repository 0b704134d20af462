/* A document: one trace as it loads, and all that its views share.
 *
 * Use it on the main thread, where its signals come too. None has arguments:
 *   state-changed      the state or the progress
 *   trace-changed      a newer snapshot, whose catalog may have new warnings, or other stacks
 *   transforms-changed the chain or its error; the trace and the summary follow
 *   filter-changed     the time range or the choice of threads
 *   summary-changed    the summary, or whether a newer one is on its way
 *   selection-changed
 *   reveal             views should bring the selection into sight
 *   search-changed     the search text or what it matches
 *   event-changed      another event was chosen
 *   bookmarks-changed  see bookmarks.h
 *   palette-changed */
#pragma once

#include "analysis/palette.h"
#include "analysis/summary.h"
#include "events/match.h"

#include <gio/gio.h>

#define CPROF_TYPE_DOCUMENT (cprof_document_get_type ())
G_DECLARE_FINAL_TYPE (CprofDocument, cprof_document, CPROF, DOCUMENT, GObject)

typedef enum
{
  CPROF_DOCUMENT_LOADING,
  CPROF_DOCUMENT_FOLLOWING, /* all so far is read, and the program is still writing */
  CPROF_DOCUMENT_READY,     /* the catalog's state says whether the program ended or died */
  CPROF_DOCUMENT_CANCELLED, /* these two keep what had been read, if anything */
  CPROF_DOCUMENT_FAILED,
} CprofDocumentState;

/* Starts to load and follow @path, which may be "-". @filter may be NULL; it is copied, and its
 * data must outlive the process's last load. Dropping the document stops its work. */
CprofDocument *cprof_document_new (const char *path, const CprofFilter *filter);
/* Shows a trace that is in memory already. Its path is NULL. */
CprofDocument *cprof_document_new_for_trace (CprofTrace *trace);
/* Stops loading or following. */
void cprof_document_cancel (CprofDocument *self);

const char *cprof_document_get_path (CprofDocument *self);
CprofDocumentState cprof_document_get_state (CprofDocument *self);
/* Whether some of the file stays unread: by a filter, a cancel or a failure. */
gboolean cprof_document_is_part (CprofDocument *self);
/* From 0 to 1, or negative when the total is unknown. */
double cprof_document_get_progress (CprofDocument *self);
/* NULL unless it failed. */
const GError *cprof_document_get_error (CprofDocument *self);

/* The trace as the chain of transforms leaves it; NULL until the first snapshot. Each chain has a
 * catalog of its own, in which stacks are numbered anew. All other numbers stay. */
CprofTrace *cprof_document_get_trace (CprofDocument *self);
CprofCatalog *cprof_document_get_catalog (CprofDocument *self);
/* The trace before the chain, whose stacks have their addresses. */
CprofTrace *cprof_document_get_loaded_trace (CprofDocument *self);

/* Never NULL. It starts as that of the filter that the document was made with. */
CprofTransforms *cprof_document_get_transforms (CprofDocument *self);
void cprof_document_set_transforms (CprofDocument *self, CprofTransforms *transforms);
/* Adds or removes one step. */
void cprof_document_set_transform (CprofDocument *self, CprofTransformKind kind,
                                   const char *argument, gboolean is_on);
/* Whether the trace and the summaries are still those of an earlier chain. */
gboolean cprof_document_is_transforming (CprofDocument *self);
/* Why the chain is not applied, as when it names a function that is not there; or NULL. */
const GError *cprof_document_get_transforms_error (CprofDocument *self);
/* The chain changes samples only. This is its part that a call tree of sections should apply. */
CprofTransforms *cprof_document_dup_section_transforms (CprofDocument *self);

/* The time range holds @from_ns and what is before @to_ns. The getter says whether there is one. */
void cprof_document_set_range (CprofDocument *self, int64_t from_ns, int64_t to_ns);
void cprof_document_clear_range (CprofDocument *self);
gboolean cprof_document_get_range (CprofDocument *self, int64_t *from_ns, int64_t *to_ns);

/* With no thread chosen, all count. */
void cprof_document_choose_threads (CprofDocument *self, const uint32_t *threads, size_t n_threads);
void cprof_document_toggle_thread (CprofDocument *self, uint32_t thread);
gboolean cprof_document_is_thread_chosen (CprofDocument *self, uint32_t thread);
uint32_t cprof_document_n_chosen_threads (CprofDocument *self);

/* Whether there is a range or a choice of threads. */
gboolean cprof_document_is_filtered (CprofDocument *self);
/* A copy of the range and the threads that any thread may use, as for an export. */
CprofFilter *cprof_document_dup_filter (CprofDocument *self);
void cprof_document_filter_free (CprofFilter *filter);

/* The summary, with paths, of the range and the threads; NULL until the first is made. While
 * cprof_document_is_summarizing(), it is still that of an earlier choice. */
CprofSummary *cprof_document_get_summary (CprofDocument *self);
gboolean cprof_document_is_summarizing (CprofDocument *self);
/* The summary of all that was loaded, or NULL until loading has ended or caught up. */
CprofSummary *cprof_document_get_whole_summary (CprofDocument *self);

typedef enum
{
  CPROF_SELECTION_NONE,
  CPROF_SELECTION_SITE, /* a row of a table, or a bar of a flame graph */
  CPROF_SELECTION_BAR,  /* one bar of the timeline */
  CPROF_SELECTION_POINT,
} CprofSelectionKind;

typedef struct
{
  CprofSelectionKind kind;
  uint32_t site;  /* whose file and line to show, or CPROF_NONE; of a function, its hottest line */
  uint32_t event; /* whose samples it was found in, or CPROF_NONE */
  CprofBar bar;
  CprofPoint point;
} CprofSelection;

CprofSelection cprof_selection_of_site (uint32_t site, uint32_t event);
CprofSelection cprof_selection_of_bar (const CprofTrace *trace, const CprofBar *bar);
CprofSelection cprof_selection_of_point (const CprofPoint *point);

/* Never NULL. */
const CprofSelection *cprof_document_get_selection (CprofDocument *self);
void cprof_document_select (CprofDocument *self, CprofSelection selection);
/* A @site of CPROF_NONE selects nothing. */
void cprof_document_select_site (CprofDocument *self, uint32_t site, uint32_t event);
void cprof_document_select_bar (CprofDocument *self, const CprofBar *bar);
void cprof_document_select_point (CprofDocument *self, const CprofPoint *point);
void cprof_document_reveal (CprofDocument *self);
/* Selects and reveals the summary's slowest section of @site, once a worker finds it. */
void cprof_document_select_slowest (CprofDocument *self, uint32_t site);

/* The first event that has samples and is not waiting, else any with samples, else CPROF_NONE.
 * @summary may be NULL. */
uint32_t cprof_summary_main_event (const CprofSummary *summary);
/* The event to weigh source lines by: the one last chosen or selected in, else the main one. */
uint32_t cprof_document_get_event (CprofDocument *self);
void cprof_document_set_event (CprofDocument *self, uint32_t event);

/* @pattern is as in events/match.h. The match is NULL with no pattern, and is made on a worker. */
void cprof_document_set_search (CprofDocument *self, const char *pattern);
const char *cprof_document_get_search (CprofDocument *self);
CprofMatch *cprof_document_get_match (CprofDocument *self);
/* Selects and reveals the next or the previous match, wrapping round, once a worker finds it. */
void cprof_document_step_search (CprofDocument *self, gboolean backwards);

/* It starts as colours by name. Setting the palette that it has does nothing. */
void cprof_document_set_palette (CprofDocument *self, CprofPalette *palette);
CprofPalette *cprof_document_get_palette (CprofDocument *self);
