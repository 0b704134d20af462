/* The places and the threads of a critical path. */
#include "analysis/critical-path.h"
#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofPathShare, field)

static CprofCell
get_share (const CprofTable *table, const void *total_ns)
{
  return cprof_cell_real (100 * (double) *(const int64_t *) total_ns / table->whole);
}

#define TIME_COLUMNS                                                                                \
  { NULL, N_ ("Share"), CPROF_COLUMN_PERCENT, AT (total_ns), get_share, CPROF_COLUMN_BAR },         \
      { "running_ns", N_ ("Running"),     CPROF_COLUMN_DURATION, AT (state_ns[CPROF_PATH_RUNNING]), \
        NULL,         CPROF_COLUMN_SPARSE },                                                        \
      { "blocked_ns", N_ ("Blocked"),     CPROF_COLUMN_DURATION, AT (state_ns[CPROF_PATH_BLOCKED]), \
        NULL,         CPROF_COLUMN_SPARSE },                                                        \
  {                                                                                                 \
    "preempted_ns", N_ ("Preempted"), CPROF_COLUMN_DURATION, AT (state_ns[CPROF_PATH_PREEMPTED]),   \
        NULL, CPROF_COLUMN_SPARSE                                                                   \
  }

static const CprofTableColumn place_columns[] = {
  TIME_COLUMNS,
  { "thread", N_ ("Thread"), CPROF_COLUMN_TEXT, AT (thread), cprof_get_thread_name },
  CPROF_PLACE_COLUMNS (N_ ("Function"), AT (site)),
  { "call", N_ ("Blocked In"), CPROF_COLUMN_TEXT, AT (call), cprof_get_function,
    CPROF_COLUMN_MINOR },
  { NULL },
};

static CprofCell
get_command (const CprofTable *table, const void *thread)
{
  uint32_t process = cprof_catalog_thread (table->catalog, *(const uint32_t *) thread)->process;

  return cprof_cell_text (g_hash_table_lookup (
      ((const CprofCriticalPath *) table->scope.parent)->commands, GUINT_TO_POINTER (process)));
}

static const CprofTableColumn thread_columns[] = {
  TIME_COLUMNS,
  { "start_ns", N_ ("From"), CPROF_COLUMN_MOMENT, AT (start_ns) },
  { "pid", NULL, CPROF_COLUMN_ID, AT (thread), cprof_get_thread_pid },
  { "tid", N_ ("Id"), CPROF_COLUMN_ID, AT (thread), cprof_get_tid },
  { "name", N_ ("Name"), CPROF_COLUMN_NAME, AT (thread), cprof_get_thread_name },
  { "command", N_ ("Command"), CPROF_COLUMN_TEXT, AT (thread), get_command,
    CPROF_COLUMN_OF_PROCESS },
  { NULL },
};

static void
fill (CprofTable *table)
{
  const CprofCriticalPath *path = table->scope.parent;

  table->rows =
      g_array_ref (table->klass == &cprof_path_places_table ? path->places : path->threads);
  table->whole = (double) (path->end_ns - path->start_ns);
}

const CprofTableClass cprof_path_places_table = { "places", N_ ("Critical path"), place_columns,
                                                  fill };
const CprofTableClass cprof_path_threads_table = { "threads", N_ ("Threads on the critical path"),
                                                   thread_columns, fill };
