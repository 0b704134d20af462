/* What the files that make up the document share. */
#pragma once

#include "common/job.h"
#include "document/document.h"
#include "document/loader.h"

struct _CprofDocument
{
  GObject parent;

  char *path;
  CprofLoader *loader;
  gboolean has_load_filter;
  CprofDocumentState state;
  double progress;
  GError *error;
  CprofTrace *trace;
  CprofPalette *palette;

  gboolean has_range;
  int64_t from_ns;
  int64_t to_ns;
  GHashTable *threads; /* the chosen ones; replaced, never changed, since workers read it */
  CprofSummary *summary;
  CprofSummary *whole_summary;
  CprofJob summary_job;
  CprofJob whole_job; /* where the loader stopped before it had summed up */

  CprofSelection selection;
  char *search;
  CprofMatch *match;
  uint32_t n_sites_searched;
  CprofJob match_job;
  CprofJob find_job;
};

void cprof_document_init_filter (CprofDocument *self);
/* Brings the summary up to date after the trace grew from @old_end_ns, or stopped growing. */
void cprof_document_refresh_summary (CprofDocument *self, int64_t old_end_ns);

void cprof_document_init_selection (CprofDocument *self);
/* Brings the selection and the search up to date with a newer snapshot. */
void cprof_document_refresh_selection (CprofDocument *self);
