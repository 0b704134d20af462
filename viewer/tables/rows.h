/* The tables that a document has tabs for, how their cells read, and what their rows select. */
#pragma once

#include "analysis/tables/tables.h"
#include "document/document.h"

#define CPROF_N_TABLES 3

/* Its texts are not yet translated. */
typedef struct
{
  const CprofTableClass *klass; /* its key names the tab */
  const char *title;
  const char *empty_title;
  const char *sort_key; /* of the column that it starts sorted by */
} CprofTableTab;

extern const CprofTableTab cprof_table_tabs[CPROF_N_TABLES];

/* A cell in the user's language; g_free() it. */
char *cprof_table_dup_text (const CprofTable *table, guint row, const CprofTableColumn *column);
/* The name of a row: its `whole` is the row's site, or CPROF_NONE. */
CprofCell cprof_table_name (const CprofTable *table, guint row);

CprofSelection cprof_table_selection (const CprofTable *table, guint row);
/* Returns G_MAXUINT where no row stands for @selection. */
guint cprof_table_row_of (const CprofTable *table, const CprofSelection *selection);
