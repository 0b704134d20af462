/* The tables of a section's instances, and of stalls. */
#include "analysis/instances.h"
#include "analysis/stalls.h"
#include "analysis/tables/cells.h"

#define THREAD_COLUMNS(offset)                                                                     \
  { "pid",  N_ ("PID"),           CPROF_COLUMN_ID,                                                 \
    offset, cprof_get_thread_pid, CPROF_COLUMN_OF_PROCESS | CPROF_COLUMN_MINOR },                  \
      { "tid", N_ ("Id"), CPROF_COLUMN_ID, offset, cprof_get_tid, CPROF_COLUMN_MINOR },            \
  {                                                                                                \
    "thread", N_ ("Thread"), CPROF_COLUMN_TEXT, offset, cprof_get_thread_name                      \
  }

#define AT(field) offsetof (CprofInstance, field)

static CprofCell
get_ending (const CprofTable *table, const void *field)
{
  static const char *const words[] = {
    [CPROF_EDGE_END_CUT] = N_ ("Cut"),
    [CPROF_EDGE_END_UNFINISHED] = N_ ("Unfinished"),
  };
  CprofEdgeKind ending = *(const CprofEdgeKind *) field;

  return (CprofCell){ words[ending] != NULL, .number = ending, .text = words[ending] };
}

static CprofCell
get_is_cut (const CprofTable *table, const void *ending)
{
  return cprof_cell_whole (*(const CprofEdgeKind *) ending == CPROF_EDGE_END_CUT);
}

static CprofCell
get_is_unfinished (const CprofTable *table, const void *ending)
{
  return cprof_cell_whole (*(const CprofEdgeKind *) ending == CPROF_EDGE_END_UNFINISHED);
}

static const CprofTableColumn instance_columns[] = {
  { "length_ns", N_ ("Length"), CPROF_COLUMN_DURATION, AT (length_ns), NULL, CPROF_COLUMN_BAR },
  { "start_ns", N_ ("Start"), CPROF_COLUMN_MOMENT, AT (start_ns), NULL, CPROF_COLUMN_EXACT },
  { NULL, N_ ("Ending"), CPROF_COLUMN_WORD, AT (ending), get_ending },
  { "cut", NULL, CPROF_COLUMN_BOOLEAN, AT (ending), get_is_cut },
  { "unfinished", NULL, CPROF_COLUMN_BOOLEAN, AT (ending), get_is_unfinished },
  THREAD_COLUMNS (AT (thread)),
  { "annotation", N_ ("Annotation"), CPROF_COLUMN_TEXT, AT (note), NULL, CPROF_COLUMN_WIDE },
  CPROF_LOCATION_COLUMNS (NULL, AT (site)),
  { NULL },
};

const CprofTableClass cprof_instances_table = { "slowest", N_ ("Instances"), instance_columns };

#undef AT
#define AT(field) offsetof (CprofInstanceGroup, field)

static CprofCell
get_average (const CprofTable *table, const void *row)
{
  const CprofInstanceGroup *group = row;

  return cprof_cell_whole (group->total_ns / (int64_t) group->n_calls);
}

static CprofCell
get_note (const CprofTable *table, const void *note)
{
  return cprof_cell_text (*(const char *const *) note ?: N_ ("[no annotation]"));
}

#define GROUP_COLUMNS                                                                              \
  { "total_ns", N_ ("Total"), CPROF_COLUMN_DURATION, AT (total_ns), NULL, CPROF_COLUMN_BAR },      \
      { "calls", N_ ("Calls"), CPROF_COLUMN_COUNT, AT (n_calls) },                                 \
      { "avg_ns", N_ ("Average"), CPROF_COLUMN_DURATION, 0, get_average },                         \
  {                                                                                                \
    "max_ns", N_ ("Maximum"), CPROF_COLUMN_DURATION, AT (slowest.length_ns), NULL,                 \
        CPROF_COLUMN_LINK, .hint = N_ ("Show the slowest instance")                                \
  }

static const CprofTableColumn note_columns[] = {
  GROUP_COLUMNS,
  { "annotation", NULL, CPROF_COLUMN_TEXT, AT (slowest.note) },
  { NULL, N_ ("Annotation"), CPROF_COLUMN_NAME, AT (slowest.note), get_note },
  { NULL },
};

static const CprofTableColumn thread_columns[] = {
  GROUP_COLUMNS,
  THREAD_COLUMNS (AT (slowest.thread)),
  { NULL },
};

const CprofTableClass cprof_note_totals_table = { "annotations", N_ ("By Annotation"),
                                                  note_columns };
const CprofTableClass cprof_thread_totals_table = { "threads", N_ ("By Thread"), thread_columns };

#undef AT
#define AT(field) offsetof (CprofStall, field)

static const CprofTableColumn stall_columns[] = {
  { "length_ns", "Length", CPROF_COLUMN_DURATION, AT (length_ns) },
  { "preempted_ns", "Preempted", CPROF_COLUMN_DURATION, AT (preempted_ns), NULL,
    CPROF_COLUMN_SPARSE },
  { "start_ns", "Start", CPROF_COLUMN_MOMENT, AT (start_ns), NULL, CPROF_COLUMN_EXACT },
  { "within", "Within", CPROF_COLUMN_TEXT, AT (within), cprof_get_function },
  { "function", "Main Place", CPROF_COLUMN_NAME, AT (place), cprof_get_function },
  CPROF_LOCATION_COLUMNS ("Source", AT (place)),
  { "place_percent", "Its Share", CPROF_COLUMN_PERCENT, AT (place_percent), NULL,
    CPROF_COLUMN_MINOR },
  THREAD_COLUMNS (AT (thread)),
  { NULL },
};

const CprofTableClass cprof_stalls_table = { "stalls", "Stalls", stall_columns };
