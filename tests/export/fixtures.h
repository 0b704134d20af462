/* The traces that the export tests share, and ways to export them. */
#pragma once

#include "io/export/export.h"
#include "store/store.h"
#include "support/support.h"

#define CPROF_HOSTILE_NAME "a;b <i>&\"q\" </script> ]]>\n\033[31m'{{title}}%s"
/* As it is shown where control characters are made visible. */
#define CPROF_HOSTILE_SHOWN "a;b <i>&\"q\" </script> ]]>\\n\\x1b[31m'{{title}}%s"

/* A trace being made by hand. */
typedef struct
{
  CprofCatalog *catalog;
  CprofStore *store;
  CprofSink *sink;
} CprofDraft;

CprofDraft cprof_draft_new (void);
/* Adds a process with one thread, and returns the thread. */
uint32_t cprof_draft_thread (CprofDraft *draft, int64_t pid, int64_t tid, const char *name);
uint32_t cprof_draft_site (CprofDraft *draft, const char *name);
/* A NULL @name ends a section. */
void cprof_draft_edge (CprofDraft *draft, uint32_t thread, int64_t time_ns, const char *name);
/* @stack is like "main:3;+inlined:7;malloc". Frames with a line are in app.c. */
void cprof_draft_sample (CprofDraft *draft, uint32_t thread, const char *event, int64_t time_ns,
                         double weight, const char *stack);
CprofTrace *cprof_draft_finish (CprofDraft *draft);

/* A trace with every kind of record. */
CprofTrace *cprof_fixture_everything (void);
/* One in which every text is CPROF_HOSTILE_NAME. */
CprofTrace *cprof_fixture_hostile (void);
/* Saves @trace in the scratch folder as @name, frees it, and returns the path. */
const char *cprof_fixture_save (CprofTrace *trace, const char *name);

/* Exports to the scratch folder and returns the path. @warnings, unless NULL, gets them as lines.
 */
const char *cprof_fixture_export (const CprofTrace *trace, const char *format,
                                  const CprofExportOptions *options, char **warnings);
char *cprof_fixture_dup_file (const char *path);
/* Fails the test unless the program succeeds. Returns its output. */
char *cprof_fixture_dup_output (CprofTestRun *run);
/* What tests/export/read_perfetto.py says of a file. Skips and returns NULL without its tools. */
CprofTestRun *cprof_fixture_read_perfetto (const char *path);

void cprof_add_output_tests (void);
void cprof_add_perfetto_tests (void);
void cprof_add_chrome_tests (void);
void cprof_add_summary_tests (void);
void cprof_add_growth_tests (void);
void cprof_add_command_tests (void);
void cprof_add_library_tests (void);
