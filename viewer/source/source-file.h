/* A source file as the viewer shows it: its text, and the samples on each of its lines. */
#pragma once

#include "analysis/source/locator.h"
#include "analysis/summary.h"

#define CPROF_SOURCE_MAX_BYTES (32 << 20)

typedef struct
{
  char *path;           /* NULL if it was not found */
  GPtrArray *tried;     /* the paths that were looked at */
  char *text;           /* UTF-8, with the lines that a compiler counts; NULL with a problem */
  char *problem;        /* why a file that was found cannot be shown */
  int64_t modified_ns;  /* on the wall clock */
  GPtrArray *spellings; /* see cprof_source_locator_spellings() */
  /* If the text is the trace's own, @path is the recorded one, and may lead nowhere. */
  gboolean is_stored;
  gboolean may_differ; /* stored, but maybe not the text that was compiled */
  char *disk_path;     /* what an editor can open, or NULL */
} CprofSourceFile;

/* Waits for the disk. Never returns NULL. */
CprofSourceFile *cprof_source_file_find (const CprofSourceLocator *locator, const char *recorded);
void cprof_source_file_free (CprofSourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSourceFile, cprof_source_file_free)

/* Whether it was written after the recording began, so that its lines may have moved. */
gboolean cprof_source_file_is_newer (const CprofSourceFile *file, CprofCatalog *catalog);

/* Fractions of an event's whole weight. */
typedef struct
{
  uint32_t line;
  double self;        /* on the line itself */
  double total;       /* with all that it calls */
  double whole_bytes; /* that weight if it is a size, else 0 */
} CprofLineShare;

/* Returns a CprofLineShare for each line that has samples, by line number. The whole includes
 * @unsampled. */
GArray *cprof_source_file_shares (const CprofSourceFile *file, const CprofSummary *summary,
                                  uint32_t event, double unsampled);
/* Returns NULL for a line without samples. */
const CprofLineShare *cprof_line_shares_find (GArray *shares, uint32_t line);
