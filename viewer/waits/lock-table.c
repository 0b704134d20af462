/* Lays out the summary's locks. */
#include "waits/lock-table.h"

#include "analysis/locks.h"
#include "analysis/tables/cells.h"

typedef struct
{
  const char *lock;
  gboolean is_holder;
  CprofLockPlace place;
} Row;

static CprofCell
get_role (const CprofTable *table, const void *is_holder)
{
  return *(const gboolean *) is_holder ? (CprofCell){ TRUE, .text = N_ ("Held it") }
                                       : (CprofCell){ TRUE, .number = 1, .text = N_ ("Waited") };
}

#define AT(field) offsetof (Row, field)

static const CprofTableColumn columns[] = {
  CPROF_PLACE_COLUMNS (N_ ("Function"), AT (place.site)),
  { "lock", N_ ("Lock"), CPROF_COLUMN_TEXT, AT (lock) },
  { "role", N_ ("Role"), CPROF_COLUMN_WORD, AT (is_holder), get_role },
  { "blocked_ns", N_ ("Lost"), CPROF_COLUMN_DURATION, AT (place.blocked_ns), NULL, CPROF_COLUMN_BAR,
    .hint = N_ ("The time that threads waited here, or while the lock was held here") },
  { "count", N_ ("Waits"), CPROF_COLUMN_COUNT, AT (place.n_waits) },
  { NULL },
};

static void
add_places (GArray *rows, const char *lock, gboolean are_holders, const GArray *places)
{
  for (guint i = 0; i < places->len; i++)
    g_array_append_vals (rows,
                         &(Row){ lock, are_holders, g_array_index (places, CprofLockPlace, i) }, 1);
}

static void
fill (CprofTable *table)
{
  const GArray *locks = table->scope.summary->locks;

  table->rows = g_array_new (FALSE, FALSE, sizeof (Row));
  for (guint i = 0; i < locks->len; i++)
    {
      const CprofLockStats *lock = &g_array_index (locks, CprofLockStats, i);

      add_places (table->rows, lock->name, TRUE, lock->holders);
      add_places (table->rows, lock->name, FALSE, lock->waiters);
    }
}

const CprofTableClass cprof_lock_places_table = { "locks", N_ ("Locks"), columns, fill };
