/* The tests that drive the window. */
#pragma once

#include "harness.h"
#include "sample-trace.h"

void cprof_add_open_tests (void);
void cprof_add_chart_tests (void);
void cprof_add_explore_tests (void);
void cprof_add_source_tests (void);
void cprof_add_heap_tests (void);
void cprof_add_record_tests (void);
void cprof_add_save_tests (void);
void cprof_add_compare_tests (void);
void cprof_add_desktop_tests (void);
void cprof_add_process_tests (void);

/* The line that the selected tab's source pane has marked and in sight, or 0. */
unsigned cprof_shown_line (void);
/* Whether the file at @path exists and has @part in it. */
gboolean cprof_file_has (const char *path, const char *part);
/* Writes a script that saves its arguments, one a line, as NAME.arguments. Returns its path. */
const char *cprof_write_spy (const char *name);
