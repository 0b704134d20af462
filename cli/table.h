/* A table for people to read, on standard output: numbers in aligned columns, then names. */
#pragma once

#include <glib.h>

typedef struct CprofTable CprofTable;

/* A heading that starts with '<' is aligned left, the others right. A column in which every cell is
 * empty is left out. */
CprofTable *cprof_table_new (const char *const *headings, size_t n_columns);
void cprof_table_free (CprofTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTable, cprof_table_free)

/* These fill the next cell, row by row, with control characters made visible. NULL is empty. */
void cprof_table_add_cell (CprofTable *self, const char *text);
/* Frees @text. */
void cprof_table_take (CprofTable *self, char *text);

void cprof_table_print (CprofTable *self);
/* Prints a line that stands out on a terminal. */
void cprof_table_print_title (const char *title);
