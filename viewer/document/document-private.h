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
  CprofTrace *loaded;
  CprofSummary *loaded_summary;
  CprofPalette *palette;

  CprofTransforms *transforms;
  CprofCatalog *view; /* for the stacks that they make */
  GError *chain_error;
  CprofJob chain_job;
  CprofTrace *trace; /* the loaded one, as they leave it */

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
  uint32_t event; /* the one last chosen or selected in, or CPROF_NONE */

  GArray *bookmarks;
  char *bookmarks_path; /* NULL where they cannot be kept */
};

/* Hands @trace to the views. @summary, of all of it, may be NULL. */
void cprof_document_show (CprofDocument *self, CprofTrace *trace, CprofSummary *summary);

void cprof_document_init_chain (CprofDocument *self);
/* Shows the loaded trace: at once if the chain is empty, or else when a worker has applied it. */
void cprof_document_apply_chain (CprofDocument *self);

void cprof_document_init_filter (CprofDocument *self);
/* Brings the summary up to date after the trace grew from @old_end_ns, or stopped growing. That is
 * 0 where the past changed too. */
void cprof_document_refresh_summary (CprofDocument *self, int64_t old_end_ns);

void cprof_document_init_bookmarks (CprofDocument *self);
/* For the first snapshot. */
void cprof_document_load_bookmarks (CprofDocument *self);

void cprof_document_init_selection (CprofDocument *self);
/* Brings the selection and the search up to date with a newer snapshot. */
void cprof_document_refresh_selection (CprofDocument *self, gboolean has_other_stacks);
