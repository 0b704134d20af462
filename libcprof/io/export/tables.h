/* The statistics of a summary as tables of typed cells, for CSV and for the web page. */
#pragma once

#include "io/export/writer.h"

typedef enum
{
  CPROF_CELL_TEXT,
  CPROF_CELL_ID, /* a pid, a tid or a line */
  CPROF_CELL_COUNT,
  CPROF_CELL_NS,
  CPROF_CELL_BYTES,
  CPROF_CELL_IN_UNIT, /* in the row's unit */
  CPROF_CELL_PERCENT,
} CprofCellKind;

typedef struct
{
  const char *key;     /* in CSV */
  const char *heading; /* on the page; NULL leaves it out there */
  CprofCellKind kind;
} CprofTableColumn;

/* The value that the column's kind uses is NULL, CPROF_UNKNOWN or NaN where there is none. */
typedef union
{
  const char *text;
  int64_t whole; /* ids, counts, times and sizes */
  double real;
} CprofCell;

#define CPROF_TABLE_MAX_COLUMNS 16

typedef struct
{
  const char *unit;
  CprofCell cells[CPROF_TABLE_MAX_COLUMNS];
} CprofRow;

typedef struct
{
  const char *name; /* one of cprof_export_table_names */
  const char *heading;
  const CprofTableColumn *columns; /* ends with a NULL key */
  /* Returns the rows that the job's options keep, an array of CprofRow. */
  GArray *(*new_rows) (const CprofExportJob *job, const CprofSummary *summary);
} CprofTable;

/* Ends with a NULL name. */
extern const CprofTable cprof_tables[];

/* A cell that is no text, for programs: "1250000". Returns NULL for an empty one. */
char *cprof_cell_dup_number (CprofCell cell, CprofCellKind kind);
