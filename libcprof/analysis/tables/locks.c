/* The table of locks, each with its waiters and holders, and the table of idle waits. */
#include "analysis/locks.h"
#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofLockPlace, field)

/* People see a word where no stack was had. */
static CprofCell
get_place (const CprofTable *table, const void *site)
{
  return *(const uint32_t *) site != CPROF_NONE ? cprof_get_function (table, site)
                                                : cprof_cell_text ("[unknown]");
}

static const CprofTableColumn place_columns[] = {
  { "blocked_ns", N_ ("Lost"), CPROF_COLUMN_DURATION, AT (blocked_ns), NULL, CPROF_COLUMN_BAR },
  { "count", N_ ("Waits"), CPROF_COLUMN_COUNT, AT (n_waits) },
  { "function", NULL, CPROF_COLUMN_TEXT, AT (site), cprof_get_function },
  { NULL, N_ ("Function"), CPROF_COLUMN_NAME, AT (site), get_place },
  CPROF_LOCATION_COLUMNS (N_ ("Source"), AT (site)),
  { NULL },
};

static void
fill_waiters (CprofTable *table)
{
  table->rows = g_array_ref (((const CprofLockStats *) table->scope.parent)->waiters);
}

static void
fill_holders (CprofTable *table)
{
  table->rows = g_array_ref (((const CprofLockStats *) table->scope.parent)->holders);
}

static const CprofTableClass waiters_table = { "waiters", NULL, place_columns, fill_waiters };
static const CprofTableClass holders_table = { "holders", NULL, place_columns, fill_holders };

#undef AT
#define AT(field) offsetof (CprofLockStats, field)

static const CprofTableColumn lock_columns[] = {
  { "blocked_ns", N_ ("Lost"), CPROF_COLUMN_DURATION, AT (blocked_ns), NULL, CPROF_COLUMN_BAR },
  { "count", N_ ("Waits"), CPROF_COLUMN_COUNT, AT (n_waits) },
  { "max_ns", N_ ("Longest"), CPROF_COLUMN_DURATION, AT (max_ns) },
  { "pid", N_ ("PID"), CPROF_COLUMN_ID, AT (process), cprof_get_pid, CPROF_COLUMN_OF_PROCESS },
  { "name", N_ ("Lock"), CPROF_COLUMN_NAME, AT (name) },
  { "address", NULL, CPROF_COLUMN_COUNT, AT (address) },
  { "holders", N_ ("Held meanwhile in"), CPROF_COLUMN_TABLE, .nested = &holders_table },
  { "waiters", N_ ("Waited for in"), CPROF_COLUMN_TABLE, .nested = &waiters_table },
  { NULL },
};

static void
fill_locks (CprofTable *table)
{
  table->rows = g_array_ref (table->scope.summary->locks);
}

const CprofTableClass cprof_locks_table = { "locks", N_ ("Locks"), lock_columns, fill_locks };

#undef AT
#define AT(field) offsetof (CprofIdleStats, field)

static const CprofTableColumn idle_columns[] = {
  { "blocked_ns", N_ ("Idle"), CPROF_COLUMN_DURATION, AT (place.blocked_ns), NULL,
    CPROF_COLUMN_BAR },
  { "count", N_ ("Waits"), CPROF_COLUMN_COUNT, AT (place.n_waits) },
  { "call", N_ ("In"), CPROF_COLUMN_TEXT, AT (call), cprof_get_function },
  { "object", N_ ("On"), CPROF_COLUMN_TEXT, AT (object), cprof_get_function },
  CPROF_PLACE_COLUMNS (N_ ("Function"), AT (place.site)),
  { NULL },
};

static void
fill_idle (CprofTable *table)
{
  table->rows = g_array_ref (table->scope.summary->idle_waits);
}

const CprofTableClass cprof_idle_table = { "idle",
                                           N_ ("Waiting for work or for others, not for a lock"),
                                           idle_columns, fill_idle };
