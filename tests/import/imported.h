/* Imports a file through the checking sink, for the tests of every importer. */
#pragma once

#include "analysis/summary.h"
#include "cprof-trace.h"
#include "support/support.h"

typedef struct
{
  CprofCatalog *catalog;
  CprofSummary *summary;
  char *text;     /* as cprof_checker_finish() gives it */
  char *warnings; /* one on each line */
  GError *error;  /* with one, there is no summary and no text */
} CprofImported;

void cprof_imported_free (CprofImported *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofImported, cprof_imported_free)

/* Messages call the file "in". A negative @length means up to the NUL. */
CprofImported *cprof_imported_from_file (const char *path);
CprofImported *cprof_imported_from_bytes (const void *bytes, gssize length);
/* The same with each ' made a ", which keeps JSON in C strings readable. */
CprofImported *cprof_imported_from_json (const char *json);

/* These fail the test where there is none. */
const CprofSite *cprof_imported_site (const CprofImported *self, const char *name);
const CprofSectionStats *cprof_imported_section (const CprofImported *self, const char *name);
const CprofEventStats *cprof_imported_event (const CprofImported *self, const char *name);
const CprofFunctionStats *cprof_imported_function (const CprofImported *self, const char *name);
/* Returns "pid/tid name" lines, with "?" for what is unknown; g_free() it. */
char *cprof_imported_dup_threads (const CprofImported *self);

void cprof_add_binary_tests (void);
void cprof_add_chrome_tests (void);
void cprof_add_folded_tests (void);
void cprof_add_input_tests (void);
void cprof_add_perf_data_tests (void);
void cprof_add_perf_script_tests (void);
void cprof_add_pprof_tests (void);
void cprof_add_perfetto_tests (void);
void cprof_add_round_trip_tests (void);
void cprof_add_tool_tests (void);
