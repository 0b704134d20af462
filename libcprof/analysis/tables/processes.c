/* The table of processes, busiest first. */
#include "analysis/commands.h"
#include "analysis/tables/cells.h"
#include "events/site-cache.h"

#define AT(field) offsetof (CprofProcessRow, field)

static CprofCell
get_command (const CprofTable *table, const void *data)
{
  const CprofProcessRow *row = data;

  return (CprofCell){ row->command != NULL, .text = row->command, .label = row->short_command };
}

static CprofCell
get_words (const CprofTable *table, const void *data)
{
  const char *const *words = *(const char *const *const *) data;

  return (CprofCell){ words != NULL, .words = words };
}

static const CprofTableColumn columns[] = {
  { NULL, "Share", CPROF_COLUMN_PERCENT, AT (weight), cprof_get_percent, .omit = CPROF_IN_VIEWER },
  { "cpu_ns", N_ ("CPU"), CPROF_COLUMN_DURATION, AT (times.cpu_ns), NULL, CPROF_COLUMN_BAR },
  { "blocked_ns", N_ ("Blocked"), CPROF_COLUMN_DURATION, AT (times.blocked_ns), NULL,
    CPROF_COLUMN_MINOR },
  { "preempted_ns", N_ ("Preempted"), CPROF_COLUMN_DURATION, AT (times.preempted_ns), NULL,
    CPROF_COLUMN_MINOR },
  { NULL, N_ ("Waiting"), CPROF_COLUMN_DURATION, AT (times), cprof_get_unsplit_wait,
    CPROF_COLUMN_MINOR },
  { NULL, N_ ("Wall"), CPROF_COLUMN_DURATION, AT (times.wall_ns) },
  { "peak_resident_bytes", N_ ("Peak Size"), CPROF_COLUMN_BYTES, AT (life.peak_resident_bytes) },
  { "start_ns", N_ ("Start"), CPROF_COLUMN_MOMENT, AT (life.start_ns), NULL, CPROF_COLUMN_MINOR },
  { "end_ns", NULL, CPROF_COLUMN_MOMENT, AT (life.end_ns) },
  { "pid", N_ ("PID"), CPROF_COLUMN_ID, AT (process), cprof_get_pid },
  { "parent_pid", N_ ("Parent"), CPROF_COLUMN_ID, AT (life.parent_pid), NULL, CPROF_COLUMN_MINOR },
  { "name", NULL, CPROF_COLUMN_TEXT, AT (process), cprof_get_process },
  { "command", NULL, CPROF_COLUMN_TEXT, AT (life.command), get_words, .omit = CPROF_IN_CSV },
  { NULL, N_ ("Command"), CPROF_COLUMN_NAME, 0, get_command,
    CPROF_COLUMN_WIDE | CPROF_COLUMN_COMMAND },
  { NULL },
};

static void
clear_row (gpointer data)
{
  CprofProcessRow *row = data;

  g_free (row->command);
  g_free (row->short_command);
}

/* The first release's traces have only the plot. */
static GHashTable *
list_plotted_peaks (const CprofSummary *summary)
{
  GHashTable *peaks = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < summary->series->len; i++)
    {
      CprofSeriesStats *series = &g_array_index (summary->series, CprofSeriesStats, i);

      if (series->kind == CPROF_EVENT_PLOT_BYTES && series->max >= 0 && series->max < 0x1p62
          && g_str_equal (cprof_catalog_site (summary->catalog, series->site)->name,
                          "resident size"))
        g_hash_table_insert (peaks, GUINT_TO_POINTER (series->process), series);
    }
  return peaks;
}

/* Returns the row of the process whose threads start at @next in @threads, and steps past them. */
static CprofProcessRow
sum_threads (const CprofTable *threads, guint *next)
{
  const CprofThreadRow *first = cprof_table_row (threads, *next);
  CprofProcessRow row = { cprof_catalog_thread (threads->catalog, first->thread)->process,
                          CPROF_TIMES_UNKNOWN };
  int64_t start_ns = INT64_MAX, end_ns = CPROF_UNKNOWN;

  for (; *next < cprof_table_n_rows (threads); ++*next)
    {
      const CprofThreadRow *thread = cprof_table_row (threads, *next);

      if (cprof_catalog_thread (threads->catalog, thread->thread)->process != row.process)
        break;
      cprof_times_add (&row.times, &thread->times);
      row.weight += thread->weight;
      if (thread->times.wall_ns != CPROF_UNKNOWN)
        {
          start_ns = MIN (start_ns, thread->start_ns);
          end_ns = MAX (end_ns, thread->start_ns + thread->times.wall_ns);
        }
    }

  row.life = cprof_catalog_process (threads->catalog, row.process)->life;
  if (end_ns != CPROF_UNKNOWN)
    row.times.wall_ns = end_ns - start_ns;
  /* The process's own count covers threads that ended before their first sample. */
  if (!threads->scope.is_part)
    row.times.cpu_ns = MAX (row.times.cpu_ns, row.life.cpu_ns);
  return row;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const CprofProcessRow *x = a, *y = b;

  return CPROF_COMPARE (y->times.cpu_ns, x->times.cpu_ns) ?: CPROF_COMPARE (y->weight, x->weight);
}

static void
fill (CprofTable *table)
{
  g_autoptr (CprofTable) threads = cprof_table_new (&cprof_threads_table, &table->scope);
  g_autoptr (GHashTable) peaks = list_plotted_peaks (table->scope.summary);
  g_autoptr (GPtrArray) short_commands = cprof_processes_abridge_commands (table->catalog);

  table->whole = threads->whole;
  table->rows = g_array_new (FALSE, FALSE, sizeof (CprofProcessRow));
  g_array_set_clear_func (table->rows, clear_row);
  for (guint next = 0; next < cprof_table_n_rows (threads);)
    {
      CprofProcessRow row = sum_threads (threads, &next);
      const CprofSeriesStats *plot = g_hash_table_lookup (peaks, GUINT_TO_POINTER (row.process));

      if (row.life.peak_resident_bytes == CPROF_UNKNOWN && plot != NULL)
        row.life.peak_resident_bytes = (int64_t) plot->max;
      row.command = cprof_process_dup_command (table->catalog, row.process);
      if (!cprof_catalog_shows_full_names (table->catalog))
        row.short_command = g_steal_pointer (&short_commands->pdata[row.process]);
      g_array_append_val (table->rows, row);
    }
  g_array_sort (table->rows, compare_rows);
}

const CprofTableClass cprof_processes_table = { "processes", N_ ("Processes"), columns, fill };
