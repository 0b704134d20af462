/* Every kind of table. Each is declared in the file of its name in this folder. */
#pragma once

#include "analysis/outline.h"
#include "analysis/tables/table.h"

extern const CprofTableClass cprof_sections_table; /* of CprofSectionStats */

extern const CprofTableClass cprof_events_table;        /* of CprofEventStats */
extern const CprofTableClass cprof_functions_table;     /* of CprofFunctionStats */
extern const CprofTableClass cprof_places_table;        /* of CprofPlaceStats */
extern const CprofTableClass cprof_modules_table;       /* of CprofFunctionStats */
extern const CprofTableClass cprof_event_modules_table; /* each event's modules, for JSON */

/* The scope's event is the outline's source. */
CprofTable *cprof_outline_table_new (const CprofTableScope *scope, const CprofOutline *outline);

/* For cprof_table_new_with_rows(): of CprofInstance, of CprofInstanceGroup, and of CprofStall. */
extern const CprofTableClass cprof_instances_table;
extern const CprofTableClass cprof_note_totals_table, cprof_thread_totals_table;
extern const CprofTableClass cprof_stalls_table;

extern const CprofTableClass cprof_waits_table, cprof_preemptions_table; /* of CprofWaitStats */
extern const CprofTableClass cprof_deadlocks_table;                      /* of CprofDeadlocked */
/* The blocked time that has no stack. It has no time or thread either, so a part of a run has 0. */
int64_t cprof_waits_table_unplaced_ns (const CprofTable *table);

extern const CprofTableClass cprof_locks_table; /* of CprofLockStats */
extern const CprofTableClass cprof_idle_table;  /* of CprofIdleStats */

/* Of CprofPathShare. The scope's `parent` is the CprofCriticalPath. */
extern const CprofTableClass cprof_path_places_table, cprof_path_threads_table;

/* Of CprofHeapCosts. The scope's `parent` is a CprofHeapStats, or NULL for malloc()'s. The first
 * is by each place's largest share of any cost, so that a leak is not buried under churn. */
extern const CprofTableClass cprof_heap_table, cprof_heap_by_kept_table, cprof_heap_by_bytes_table;

extern const CprofTableClass cprof_snapshots_table; /* of CprofSnapshotStats */

/* Of CprofSeriesStats: all of them, then those of each kind. */
extern const CprofTableClass cprof_series_table;
extern const CprofTableClass cprof_frames_table, cprof_plots_table, cprof_marks_table;

/* Each time may be CPROF_UNKNOWN. */
typedef struct
{
  int64_t wall_ns;
  int64_t cpu_ns;
  int64_t wait_ns;
  int64_t blocked_ns;
  int64_t preempted_ns;
  gboolean misses_cpu; /* cpu_ns lacks an unknown part of the time that samples missed */
} CprofTimes;

#define CPROF_TIMES_UNKNOWN                                                                        \
  ((CprofTimes){ CPROF_UNKNOWN, CPROF_UNKNOWN, CPROF_UNKNOWN, CPROF_UNKNOWN, CPROF_UNKNOWN })

/* Adds all but the wall time. */
void cprof_times_add (CprofTimes *sum, const CprofTimes *more);

typedef struct
{
  uint32_t thread;
  CprofTimes times;
  int64_t start_ns;        /* of the wall time */
  double weight;           /* as in CprofThreadStats */
  gboolean is_cpu_sampled; /* the CPU time is only that weight */
} CprofThreadRow;

typedef struct
{
  uint32_t process;
  CprofTimes times;
  double weight;
  CprofProcessLife life;
  char *command; /* these two as in analysis/commands.h */
  char *short_command;
} CprofProcessRow;

extern const CprofTableClass cprof_processes_table; /* of CprofProcessRow */
extern const CprofTableClass cprof_threads_table;   /* of CprofThreadRow */
/* The length of the run, and the sums of its threads' other times. */
CprofTimes cprof_threads_table_sum (const CprofTable *table);
/* "1.00 s wall, 2.10 ms CPU, 998 ms blocked, 0 ns preempted"; g_free() it. */
char *cprof_times_describe (const CprofTimes *times);

extern const CprofTableClass cprof_rounds_table;

/* Of CprofDiffRow. Returns the kind of table that shows diff->tables[@index]. */
const CprofTableClass *cprof_changes_table (const CprofDiff *diff, guint index);
