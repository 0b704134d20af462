/* The tables of blocked calls, of preemptions and of deadlocked threads. */
#include "analysis/waits.h"
#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofWaitStats, field)

static const CprofTableColumn wait_columns[] = {
  { NULL, "Call", CPROF_COLUMN_TEXT, AT (what), .omit = CPROF_IN_VIEWER },
  { "call", N_ ("In"), CPROF_COLUMN_TEXT, AT (words.call), .omit = CPROF_IN_TEXT | CPROF_IN_HTML },
  { "object", N_ ("On"), CPROF_COLUMN_TEXT, AT (object), .omit = CPROF_IN_TEXT | CPROF_IN_HTML },
  { "blocked_ns", N_ ("Blocked"), CPROF_COLUMN_WEIGHT, AT (length_ns), NULL, CPROF_COLUMN_BAR },
  { NULL, "Share", CPROF_COLUMN_PERCENT, AT (length_ns), cprof_get_percent,
    .omit = CPROF_IN_VIEWER },
  { "count", N_ ("Waits"), CPROF_COLUMN_COUNT, AT (n_waits), NULL, CPROF_COLUMN_MINOR },
  CPROF_PLACE_COLUMNS (N_ ("From"), AT (words.site)),
  { "via", N_ ("Via"), CPROF_COLUMN_TEXT, AT (words.via), NULL, CPROF_COLUMN_MINOR },
  { NULL },
};

static void
take_rows (CprofTable *table, GArray *rows)
{
  table->rows = g_array_ref (rows);
  table->unit = CPROF_UNIT_NS;
  for (guint i = 0; i < rows->len; i++)
    table->whole += g_array_index (rows, CprofWaitStats, i).length_ns;
}

int64_t
cprof_waits_table_unplaced_ns (const CprofTable *table)
{
  int64_t unplaced_ns = 0;

  for (uint32_t i = 0; !table->scope.is_part && i < table->scope.summary->events->len; i++)
    if (cprof_catalog_event_is (table->catalog, i, CPROF_SAMPLED_WAITS)
        && !cprof_catalog_event_is (table->catalog, i, CPROF_SAMPLED_PREEMPTION))
      unplaced_ns = MAX (unplaced_ns, cprof_catalog_event (table->catalog, i)->unsampled_ns);
  return unplaced_ns;
}

static void
fill_waits (CprofTable *table)
{
  take_rows (table, table->scope.summary->waits);
  table->whole += (double) cprof_waits_table_unplaced_ns (table);
}

const CprofTableClass cprof_waits_table = { "waits", N_ ("Where threads wait"), wait_columns,
                                            fill_waits };

static const CprofTableColumn preemption_columns[] = {
  { "preempted_ns", "Preempted", CPROF_COLUMN_WEIGHT, AT (length_ns) },
  CPROF_PLACE_COLUMNS ("Function", AT (words.site)),
  { NULL },
};

static void
fill_preemptions (CprofTable *table)
{
  take_rows (table, table->scope.summary->preemptions);
}

const CprofTableClass cprof_preemptions_table = { "preemptions", "Where threads were preempted",
                                                  preemption_columns, fill_preemptions };

static const CprofTableColumn frame_columns[] = {
  CPROF_PLACE_COLUMNS ("Function", 0),
  { NULL },
};

/* The rows are sites, the innermost first. */
static void
fill_frames (CprofTable *table)
{
  uint32_t stack = ((const CprofDeadlocked *) table->scope.parent)->wait.stack;

  table->rows = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  for (; stack != CPROF_NONE; stack = cprof_catalog_stack (table->catalog, stack)->parent)
    {
      uint32_t site = cprof_catalog_stack (table->catalog, stack)->site;

      if (!(cprof_catalog_site (table->catalog, site)->flags & CPROF_SITE_KERNEL))
        g_array_append_val (table->rows, site);
    }
}

static const CprofTableClass frames_table = { "stack", NULL, frame_columns, fill_frames };

static CprofCell
get_cycle (const CprofTable *table, const void *row)
{
  return cprof_cell_whole (((const CprofDeadlocked *) row)->cycle);
}

#undef AT
#define AT(field) offsetof (CprofDeadlocked, wait.field)

static const CprofTableColumn deadlock_columns[] = {
  { "cycle", NULL, CPROF_COLUMN_ID, 0, get_cycle },
  { "pid", NULL, CPROF_COLUMN_ID, AT (thread), cprof_get_thread_pid },
  { "tid", NULL, CPROF_COLUMN_ID, AT (thread), cprof_get_tid },
  { "holder_tid", NULL, CPROF_COLUMN_ID, AT (other_thread), cprof_get_tid },
  { "object", NULL, CPROF_COLUMN_TEXT, AT (object), cprof_get_name },
  { "address", NULL, CPROF_COLUMN_COUNT, AT (id) },
  { "blocked_ns", NULL, CPROF_COLUMN_DURATION, AT (length_ns) },
  { "stack", NULL, CPROF_COLUMN_TABLE, .nested = &frames_table },
  { NULL },
};

static void
fill_deadlocks (CprofTable *table)
{
  table->rows = g_array_ref (table->scope.summary->deadlocks);
}

const CprofTableClass cprof_deadlocks_table = { "deadlocks", "Deadlock", deadlock_columns,
                                                fill_deadlocks };
