/* The table of threads, by pid and then by id, and the sums of its times. */
#include "analysis/tables/cells.h"

#include "base/duration.h"

#define AT(field) offsetof (CprofThreadRow, field)

static const CprofTableColumn columns[] = {
  { "tid", "Id", CPROF_COLUMN_ID, AT (thread), cprof_get_tid },
  { NULL, "Share", CPROF_COLUMN_PERCENT, AT (weight), cprof_get_percent, CPROF_COLUMN_MINOR },
  { "cpu_ns", "CPU", CPROF_COLUMN_DURATION, AT (times.cpu_ns) },
  { "blocked_ns", "Blocked", CPROF_COLUMN_DURATION, AT (times.blocked_ns) },
  { "preempted_ns", "Preempted", CPROF_COLUMN_DURATION, AT (times.preempted_ns) },
  { "wait_ns", NULL, CPROF_COLUMN_DURATION, AT (times.wait_ns) },
  { NULL, "Waiting", CPROF_COLUMN_DURATION, AT (times), cprof_get_unsplit_wait },
  { NULL, "Wall", CPROF_COLUMN_DURATION, AT (times.wall_ns), NULL, CPROF_COLUMN_MINOR },
  { "pid", "PID", CPROF_COLUMN_ID, AT (thread), cprof_get_thread_pid, CPROF_COLUMN_OF_PROCESS },
  { "process", "Process", CPROF_COLUMN_TEXT, AT (thread), cprof_get_thread_process,
    CPROF_COLUMN_OF_PROCESS },
  { "name", "Name", CPROF_COLUMN_TEXT, AT (thread), cprof_get_thread_name },
  { NULL },
};

/* A thread's CPU time is recorded for its whole life. That of a part is what its waits leave. */
static CprofThreadRow
make_row (const CprofTable *table, const CprofThreadStats *stats)
{
  const CprofThread *thread = cprof_catalog_thread (table->catalog, stats->thread);
  const CprofSummary *summary = table->scope.summary;
  CprofThreadRow row = { stats->thread, .start_ns = thread->start_ns, .weight = stats->weight };
  CprofTimes times = { CPROF_UNKNOWN, CPROF_UNKNOWN, stats->wait_ns,
                       cprof_blocked_ns (stats->wait_ns, stats->preempted_ns),
                       stats->preempted_ns };

  if (thread->cpu_ns != CPROF_UNKNOWN && !table->scope.has_range)
    {
      times.cpu_ns = thread->cpu_ns;
      if (times.wait_ns == CPROF_UNKNOWN)
        {
          times.wait_ns = MAX (thread->end_ns - thread->start_ns - thread->cpu_ns, 0);
          times.preempted_ns = MIN (thread->preempted_ns, times.wait_ns);
          times.blocked_ns = cprof_blocked_ns (times.wait_ns, times.preempted_ns);
        }
    }
  else if (thread->cpu_ns != CPROF_UNKNOWN && times.wait_ns != CPROF_UNKNOWN
           && summary->start_ns != CPROF_UNKNOWN)
    {
      int64_t life_ns =
          MIN (thread->end_ns, summary->end_ns) - MAX (thread->start_ns, summary->start_ns);

      times.cpu_ns = MIN (MAX (life_ns, times.wait_ns) - times.wait_ns, thread->cpu_ns);
    }

  if (thread->cpu_ns != CPROF_UNKNOWN && table->scope.has_range
      && summary->start_ns != CPROF_UNKNOWN)
    {
      row.start_ns = MAX (thread->start_ns, summary->start_ns);
      times.wall_ns = MAX (MIN (thread->end_ns, summary->end_ns) - row.start_ns, 0);
    }
  else if (thread->cpu_ns != CPROF_UNKNOWN)
    times.wall_ns = thread->end_ns - thread->start_ns;
  row.is_cpu_sampled = times.cpu_ns == CPROF_UNKNOWN && stats->weight > 0
                       && cprof_catalog_event_is (table->catalog, cprof_main_event (table->catalog),
                                                  CPROF_SAMPLED_CPU_TIME);
  if (row.is_cpu_sampled)
    times.cpu_ns = (int64_t) MIN (stats->weight, 0x1p62);
  row.times = times;
  return row;
}

static int
compare_threads (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofThread *x = cprof_catalog_thread (catalog, ((const CprofThreadRow *) a)->thread);
  const CprofThread *y = cprof_catalog_thread (catalog, ((const CprofThreadRow *) b)->thread);
  int order = CPROF_COMPARE (cprof_catalog_process (catalog, x->process)->pid,
                             cprof_catalog_process (catalog, y->process)->pid);

  return order ?: CPROF_COMPARE (x->process, y->process) ?: CPROF_COMPARE (x->tid, y->tid);
}

/* A thread that only slept may have a life and no event, so the summary does not list it. */
static void
fill (CprofTable *table)
{
  const GArray *active = table->scope.summary->threads;
  int64_t no_wait_ns = cprof_catalog_info (table->catalog)->has_waits ? 0 : CPROF_UNKNOWN;

  table->rows = g_array_new (FALSE, FALSE, sizeof (CprofThreadRow));
  for (uint32_t i = 0, next = 0; i < cprof_catalog_n_threads (table->catalog); i++)
    {
      CprofThreadStats stats = { i, no_wait_ns, no_wait_ns };
      CprofThreadRow row;

      if (next < active->len && g_array_index (active, CprofThreadStats, next).thread == i)
        stats = g_array_index (active, CprofThreadStats, next++);
      else if (table->scope.is_part
               || cprof_catalog_thread (table->catalog, i)->cpu_ns == CPROF_UNKNOWN)
        continue;
      row = make_row (table, &stats);
      table->whole += row.weight;
      g_array_append_val (table->rows, row);
    }
  g_array_sort_with_data (table->rows, compare_threads, table->catalog);
}

const CprofTableClass cprof_threads_table = { "threads", "Threads", columns, fill };

static void
add_time (int64_t *sum_ns, int64_t part_ns)
{
  if (part_ns != CPROF_UNKNOWN && __builtin_add_overflow (MAX (*sum_ns, 0), part_ns, sum_ns))
    *sum_ns = INT64_MAX;
}

void
cprof_times_add (CprofTimes *sum, const CprofTimes *more)
{
  add_time (&sum->cpu_ns, more->cpu_ns);
  add_time (&sum->wait_ns, more->wait_ns);
  add_time (&sum->blocked_ns, more->blocked_ns);
  add_time (&sum->preempted_ns, more->preempted_ns);
}

/* For a trace with no lives, as those of the first release are. */
static void
take_sampled_cpu (const CprofTableScope *scope, CprofTimes *times)
{
  for (guint i = 0; i < scope->summary->events->len; i++)
    {
      const CprofSampledEvent *event = cprof_catalog_event (scope->summary->catalog, i);
      double ns = g_array_index (scope->summary->events, CprofEventStats, i).weight
                  + cprof_table_scope_unsampled (scope, i);

      if ((event->flags & CPROF_SAMPLED_CPU_TIME) && ns > 0)
        {
          times->cpu_ns = (int64_t) MIN (ns, 0x1p62);
          times->misses_cpu =
              event->unsampled_ns > 0 && cprof_table_scope_unsampled (scope, i) == 0;
          return;
        }
    }
}

/* Without perf, a short thread may end unseen. The unsampled time covers it. */
static void
count_unseen_threads (const CprofTableScope *scope, CprofTimes *times)
{
  uint32_t event = cprof_main_event (scope->summary->catalog);
  CprofTimes sampled = CPROF_TIMES_UNKNOWN;

  if (cprof_catalog_info (scope->summary->catalog)->has_waits
      || cprof_table_scope_unsampled (scope, event) == 0)
    return;
  take_sampled_cpu (scope, &sampled);
  times->cpu_ns = MAX (times->cpu_ns, sampled.cpu_ns);
}

CprofTimes
cprof_threads_table_sum (const CprofTable *table)
{
  const CprofSummary *summary = table->scope.summary;
  CprofTimes sum = CPROF_TIMES_UNKNOWN;
  int64_t start_ns = summary->start_ns != CPROF_UNKNOWN ? summary->start_ns : INT64_MAX;
  int64_t end_ns = summary->end_ns;

  for (guint i = 0; i < cprof_table_n_rows (table); i++)
    {
      const CprofThreadRow *row = cprof_table_row (table, i);
      const CprofThread *thread = cprof_catalog_thread (table->catalog, row->thread);
      CprofTimes times = row->times;

      /* The sum of samples comes below, with the time that they missed. */
      if (row->is_cpu_sampled)
        times.cpu_ns = CPROF_UNKNOWN;
      cprof_times_add (&sum, &times);
      if (thread->cpu_ns != CPROF_UNKNOWN && !table->scope.has_range)
        {
          start_ns = MIN (start_ns, thread->start_ns);
          end_ns = MAX (end_ns, thread->end_ns);
        }
    }
  if (end_ns != CPROF_UNKNOWN)
    sum.wall_ns = end_ns - start_ns;
  if (sum.cpu_ns == CPROF_UNKNOWN)
    take_sampled_cpu (&table->scope, &sum);
  else
    count_unseen_threads (&table->scope, &sum);
  return sum;
}

static void
append_time (GString *line, int64_t ns, const char *what)
{
  if (ns != CPROF_UNKNOWN)
    g_string_append_printf (line, "%s%s %s", line->len > 0 ? ", " : "",
                            cprof_format_duration ((double) ns).text, what);
}

char *
cprof_times_describe (const CprofTimes *times)
{
  GString *line = g_string_new (NULL);

  append_time (line, times->wall_ns, "wall");
  append_time (line, times->cpu_ns, times->misses_cpu ? "CPU or more" : "CPU");
  append_time (line, times->blocked_ns, "blocked");
  append_time (line, times->preempted_ns, "preempted");
  if (times->blocked_ns == CPROF_UNKNOWN)
    append_time (line, times->wait_ns, "waiting");
  return g_string_free (line, FALSE);
}
