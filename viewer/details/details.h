/* All that the details pane says about the selection, as text. With nothing selected it says where
 * to start looking. */
#pragma once

#include "analysis/critical-path.h"
#include "document/document.h"

#define CPROF_DETAILS_N_BINS 48

typedef struct
{
  char *label;
  char *value;
  char *beside;        /* a second value, or NULL */
  char *note;          /* a line under the label, or NULL */
  char *tooltip;       /* or NULL */
  double share;        /* how much of the row its bar fills, from 0 to 1 */
  gboolean stands_out; /* it is the likely culprit */
  CprofSelection link; /* of no kind for a plain fact */
  const char *action;  /* what a click activates in place of the link, or NULL */
  uint32_t target;     /* its parameter */
} CprofDetailsRow;

typedef struct
{
  const char *title; /* these three may be NULL */
  const char *value_title;
  const char *beside_title;
  GArray *rows; /* of CprofDetailsRow; never empty */
} CprofDetailsGroup;

typedef struct
{
  char *title;
  char *subtitle;
  char *signature; /* the title in full, or NULL */
  char *verdict;   /* why a bar is slow, or NULL */
  GArray *groups;  /* of CprofDetailsGroup */

  /* The lengths of all the sections of the site, in bins of equal ratio, if they differ. */
  gboolean has_histogram;
  uint64_t bins[CPROF_DETAILS_N_BINS];
  int64_t min_ns;
  int64_t max_ns;
} CprofDetails;

typedef struct
{
  CprofTrace *trace;
  CprofFilter *filter;
  CprofSummary *summary;       /* of the filter; these two may be NULL */
  CprofSummary *whole_summary; /* which says what is typical */
  CprofSelection selection;
  CprofDependencies *dependencies; /* these two may be NULL; see waits/causes.h */
  CprofCriticalPath *path;
  gboolean is_part;   /* as cprof_document_is_part() says */
  gboolean shows_all; /* as cprof_document_shows_all() says */
} CprofDetailsQuestion;

/* Copies what it needs from a document that has a trace, so that a worker can compose the
 * details. */
void cprof_details_question_init (CprofDetailsQuestion *question, CprofDocument *document);
void cprof_details_question_clear (CprofDetailsQuestion *question);

/* It may scan the trace. */
CprofDetails *cprof_details_new (const CprofDetailsQuestion *question,
                                 const CprofProgress *progress);
void cprof_details_free (CprofDetails *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofDetails, cprof_details_free)

/* All of it as lines of text. */
char *cprof_details_dup_text (const CprofDetails *self);
