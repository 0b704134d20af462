/* How the cells of a table read, and what its rows select. */
#pragma once

#include "analysis/tables/tables.h"
#include "document/document.h"

/* A cell in the user's language; g_free() it. */
char *cprof_table_dup_text (const CprofTable *table, guint row, const CprofTableColumn *column);
/* The column that says what a row is about: its name, or else the last of its texts. */
const CprofTableColumn *cprof_table_name_column (const CprofTableClass *klass);
/* The name of a row: its `whole` is the row's site, or CPROF_NONE. */
CprofCell cprof_table_name (const CprofTable *table, guint row);

CprofSelection cprof_table_selection (const CprofTable *table, guint row);
/* Returns G_MAXUINT where no row stands for @selection. */
guint cprof_table_row_of (const CprofTable *table, const CprofSelection *selection);
