/* The table of memory snapshots, in time order. JSON and CSV were released with different
 * spellings of its name and kind. */
#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofSnapshotStats, field)

static const struct
{
  const char *in_json;
  const char *in_csv;
  const char *word;
} kinds[] = {
  [CPROF_EVENT_SNAPSHOT] = { "given", "snapshot" },
  [CPROF_EVENT_SNAPSHOT_RESIDENT] = { "resident", "resident", N_ ("Resident memory") },
  [CPROF_EVENT_SNAPSHOT_HEAP] = { "heap", "heap", N_ ("Heap in use") },
};

static CprofCell
get_json_kind (const CprofTable *table, const void *point)
{
  return cprof_cell_text (kinds[((const CprofPoint *) point)->kind].in_json);
}

static CprofCell
get_csv_kind (const CprofTable *table, const void *point)
{
  return cprof_cell_text (kinds[((const CprofPoint *) point)->kind].in_csv);
}

static CprofCell
get_kind (const CprofTable *table, const void *point)
{
  CprofEventKind kind = ((const CprofPoint *) point)->kind;

  return (CprofCell){ kinds[kind].word != NULL, .number = kind, .text = kinds[kind].word };
}

/* A program may give any 64 bits as a size. */
static CprofCell
get_size (const CprofTable *table, const void *point)
{
  uint64_t bytes = ((const CprofPoint *) point)->bytes;

  return (CprofCell){ TRUE, .number = (double) bytes, .whole = (int64_t) bytes };
}

static const CprofTableColumn columns[] = {
  { "time_ns", N_ ("Time"), CPROF_COLUMN_MOMENT, AT (point.time_ns) },
  { "bytes", N_ ("Size"), CPROF_COLUMN_BYTES, AT (point), get_size, CPROF_COLUMN_BAR },
  { "growth_bytes", N_ ("Growth"), CPROF_COLUMN_GROWTH, AT (growth_bytes), NULL, CPROF_COLUMN_BAR },
  { NULL, N_ ("Kind"), CPROF_COLUMN_WORD, AT (point), get_kind },
  { "kind", NULL, CPROF_COLUMN_TEXT, AT (point), get_json_kind, .omit = CPROF_IN_CSV },
  { "kind", NULL, CPROF_COLUMN_TEXT, AT (point), get_csv_kind, .omit = CPROF_IN_JSON },
  { "pid", N_ ("PID"), CPROF_COLUMN_ID, AT (point.thread), cprof_get_thread_pid,
    CPROF_COLUMN_OF_PROCESS },
  { NULL, N_ ("Process"), CPROF_COLUMN_TEXT, AT (point.thread), cprof_get_thread_process,
    CPROF_COLUMN_OF_PROCESS | CPROF_COLUMN_MINOR },
  { "tid", NULL, CPROF_COLUMN_ID, AT (point.thread), cprof_get_tid },
  { "name", N_ ("Snapshot"), CPROF_COLUMN_NAME, AT (point.site), cprof_get_name,
    .omit = CPROF_IN_JSON },
  { "label", NULL, CPROF_COLUMN_TEXT, AT (point.site), cprof_get_name, .omit = CPROF_IN_CSV },
  { NULL },
};

static void
fill (CprofTable *table)
{
  table->rows = g_array_ref (table->scope.summary->snapshots);
}

const CprofTableClass cprof_snapshots_table = {
  "memory", N_ ("Memory snapshots"), columns, fill,
  .released_csv = "name,kind,time_ns,bytes,growth_bytes,pid,tid"
};
