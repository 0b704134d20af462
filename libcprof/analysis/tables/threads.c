/* The table of threads, by pid and then by id. */
#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofThreadStats, field)

static CprofCell
get_name (const CprofTable *table, const void *thread)
{
  return cprof_cell_text (cprof_catalog_thread (table->catalog, *(const uint32_t *) thread)->name);
}

static const CprofTableColumn columns[] = {
  { "tid", "Id", CPROF_COLUMN_ID, AT (thread), cprof_get_tid },
  { "wait_ns", "Waiting", CPROF_COLUMN_DURATION, AT (wait_ns) },
  { "pid", "PID", CPROF_COLUMN_ID, AT (thread), cprof_get_thread_pid, CPROF_COLUMN_OF_PROCESS },
  { "process", "Process", CPROF_COLUMN_TEXT, AT (thread), cprof_get_thread_process,
    CPROF_COLUMN_OF_PROCESS },
  { "name", "Name", CPROF_COLUMN_TEXT, AT (thread), get_name },
  { NULL },
};

static int
compare_threads (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofThread *x = cprof_catalog_thread (catalog, ((const CprofThreadStats *) a)->thread);
  const CprofThread *y = cprof_catalog_thread (catalog, ((const CprofThreadStats *) b)->thread);
  int order = CPROF_COMPARE (cprof_catalog_process (catalog, x->process)->pid,
                             cprof_catalog_process (catalog, y->process)->pid);

  return order ?: CPROF_COMPARE (x->process, y->process) ?: CPROF_COMPARE (x->tid, y->tid);
}

static void
fill (CprofTable *table)
{
  table->rows = g_array_copy (table->scope.summary->threads);
  g_array_sort_with_data (table->rows, compare_threads, table->catalog);
}

const CprofTableClass cprof_threads_table = { "threads", "Threads", columns, fill };
