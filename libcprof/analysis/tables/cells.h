/* For the files that declare tables: ways to make a cell, and the getters that tables share. */
#pragma once

#include "analysis/tables/tables.h"

#include <glib/gi18n.h>
#include <math.h>

/* These give an empty cell for NULL, CPROF_UNKNOWN and what is not finite. */

static inline CprofCell
cprof_cell_text (const char *text)
{
  return (CprofCell){ text != NULL, .text = text };
}

static inline CprofCell
cprof_cell_whole (int64_t value)
{
  return (CprofCell){ value != CPROF_UNKNOWN, .number = (double) value, .whole = value };
}

static inline CprofCell
cprof_cell_real (double value)
{
  return (CprofCell){ isfinite (value) != 0, .number = value };
}

static inline CprofCell
cprof_cell_no_samples (void)
{
  return (CprofCell){ TRUE, .whole = CPROF_NONE, .text = N_ ("[no samples]") };
}

/* Gives the table of an event its @rows, which are heaviest first. Where some CPU time has no
 * samples, the row @gap joins them with that as its field @gap_weight, so shares are of all. */
void cprof_table_fill_event (CprofTable *table, const GArray *rows, const void *gap,
                             double *gap_weight);

/* Of the number of a site, which may be CPROF_NONE. The location is the file with its line. */
CprofCell cprof_get_name (const CprofTable *table, const void *site);
CprofCell cprof_get_short_name (const CprofTable *table, const void *site);
CprofCell cprof_get_subsystem (const CprofTable *table, const void *site);
CprofCell cprof_get_module (const CprofTable *table, const void *site);
CprofCell cprof_get_location (const CprofTable *table, const void *site);
CprofCell cprof_get_line (const CprofTable *table, const void *site);
/* The location, or else the module. */
CprofCell cprof_get_source (const CprofTable *table, const void *site);
/* The name of a place: short, unless full names were asked for. */
CprofCell cprof_get_function (const CprofTable *table, const void *site);
/* Of the number of a thread. */
CprofCell cprof_get_thread_name (const CprofTable *table, const void *thread);
CprofCell cprof_get_tid (const CprofTable *table, const void *thread);
CprofCell cprof_get_thread_pid (const CprofTable *table, const void *thread);
CprofCell cprof_get_thread_process (const CprofTable *table, const void *thread);
/* Of the number of a process. The second is its name. */
CprofCell cprof_get_pid (const CprofTable *table, const void *process);
CprofCell cprof_get_process (const CprofTable *table, const void *process);
/* Of a CprofTimes: its waits, unless they are split into blocked and preempted. */
CprofCell cprof_get_unsplit_wait (const CprofTable *table, const void *times);
/* Of a double: its share of the table's whole. */
CprofCell cprof_get_percent (const CprofTable *table, const void *weight);

/* The two columns for where the site at @offset is. People see them as one, called @title. */
#define CPROF_LOCATION_COLUMNS(title, offset)                                                      \
  { "file", title, CPROF_COLUMN_PATH, offset, cprof_get_location },                                \
  {                                                                                                \
    "line", NULL, CPROF_COLUMN_ID, offset, cprof_get_line                                          \
  }

/* The three columns of the place at @offset. */
#define CPROF_PLACE_COLUMNS(title, offset)                                                         \
  { "function", title, CPROF_COLUMN_NAME, offset, cprof_get_function },                            \
      CPROF_LOCATION_COLUMNS (N_ ("Source"), offset)
