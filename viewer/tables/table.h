/* The rows of a summary as a sorted table. A table never changes, and has no object per row. */
#pragma once

#include "document/document.h"

typedef enum
{
  CPROF_TABLE_SECTIONS,
  CPROF_TABLE_FUNCTIONS,
  CPROF_TABLE_SNAPSHOTS,
  CPROF_N_TABLES,
} CprofTableKind;

typedef enum
{
  /* These sort as text. */
  CPROF_CELL_NAME,
  CPROF_CELL_LOCATION,
  CPROF_CELL_MODULE,
  CPROF_CELL_SNAPSHOT_KIND,
  CPROF_CELL_PROCESS,
  /* These sort as numbers. */
  CPROF_CELL_COUNT,
  CPROF_CELL_DURATION,
  CPROF_CELL_SLOWEST, /* a duration that leads to its section */
  CPROF_CELL_SPREAD,  /* a histogram, with no text */
  CPROF_CELL_WEIGHT,
  CPROF_CELL_TIME,
  CPROF_CELL_BYTES,
  CPROF_CELL_GROWTH,
} CprofCellKind;

typedef struct
{
  const char *title; /* not yet translated */
  CprofCellKind kind;
  size_t offset; /* of its number in a row */
  gboolean has_bar;
  const char *hint; /* or NULL; not yet translated */
} CprofTableColumn;

typedef struct
{
  CprofTableKind kind;
  uint32_t event; /* of functions */
  unsigned column;
  gboolean descending;
} CprofTableOrder;

typedef struct CprofTable CprofTable;

/* The list ends with a NULL title. */
const CprofTableColumn *cprof_table_columns (CprofTableKind kind);
/* Heaviest first, or for snapshots, earliest. */
CprofTableOrder cprof_table_default_order (CprofTableKind kind);

/* Rows with no value come last in either direction. */
CprofTable *cprof_table_new (CprofSummary *summary, const CprofTableOrder *order);
void cprof_table_free (CprofTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTable, cprof_table_free)

guint cprof_table_n_rows (const CprofTable *self);
char *cprof_table_dup_text (const CprofTable *self, guint row, unsigned column);
/* How much of its cell a value's bar fills, from 0 to 1. */
double cprof_table_share (const CprofTable *self, guint row, unsigned column);
/* The statistics behind a row of sections. */
const CprofSectionStats *cprof_table_section (const CprofTable *self, guint row);
CprofSelection cprof_table_selection (const CprofTable *self, guint row);

/* These return G_MAXUINT where there is no such row. The second wraps round, and @row may be
 * G_MAXUINT. */
guint cprof_table_row_of (const CprofTable *self, const CprofSelection *selection);
guint cprof_table_next_match (const CprofTable *self, const CprofMatch *match, guint row,
                              gboolean backwards);
/* The row after or before @row, wrapping round. From G_MAXUINT it is the first or the last. */
guint cprof_table_step_row (guint row, guint n_rows, gboolean backwards);
