/* Lays a summary out as rows. */
#include "io/export/tables.h"

#include "io/export/measure.h"
#include "util/text.h"

#include <math.h>

#define TEXT(value)                                                                                \
  {                                                                                                \
    .text = (value)                                                                                \
  }
#define WHOLE(value)                                                                               \
  {                                                                                                \
    .whole = (int64_t) (value)                                                                     \
  }
#define REAL(value)                                                                                \
  {                                                                                                \
    .real = (value)                                                                                \
  }
#define LINE(site) WHOLE ((site)->line != 0 ? (site)->line : CPROF_UNKNOWN)

static GArray *
new_row_array (void)
{
  return g_array_new (FALSE, FALSE, sizeof (CprofRow));
}

/* What a program recorded goes with its sections. */
static guint
n_wanted (const CprofExportJob *job, const GArray *stats)
{
  return cprof_measure_is_wanted (job->catalog, job->options, CPROF_SOURCE_SECTIONS) ? stats->len
                                                                                     : 0;
}

static const CprofTableColumn section_columns[] = {
  { "name", "Section", CPROF_CELL_TEXT }, { "subsystem", "Subsystem", CPROF_CELL_TEXT },
  { "calls", "Calls", CPROF_CELL_COUNT }, { "unfinished", "Unfinished", CPROF_CELL_COUNT },
  { "total_ns", "Total", CPROF_CELL_NS }, { "self_ns", "Self", CPROF_CELL_NS },
  { "avg_ns", "Average", CPROF_CELL_NS }, { "min_ns", NULL, CPROF_CELL_NS },
  { "p50_ns", "Median", CPROF_CELL_NS },  { "p99_ns", "99%", CPROF_CELL_NS },
  { "max_ns", "Maximum", CPROF_CELL_NS }, { "wait_ns", "Waiting", CPROF_CELL_NS },
  { "overhead_ns", NULL, CPROF_CELL_NS }, { "file", "File", CPROF_CELL_TEXT },
  { "line", "Line", CPROF_CELL_ID },      { NULL },
};

static GArray *
new_section_rows (const CprofExportJob *job, const CprofSummary *summary)
{
  GArray *rows = new_row_array ();

  for (guint i = 0; i < n_wanted (job, summary->sections); i++)
    {
      const CprofSectionStats *s = &g_array_index (summary->sections, CprofSectionStats, i);
      const CprofSite *site = cprof_catalog_site (job->catalog, s->site);
      CprofRow row = { NULL,
                       { TEXT (site->name), TEXT (site->subsystem), WHOLE (s->n_calls),
                         WHOLE (s->n_unfinished), WHOLE (s->total_ns), WHOLE (s->self_ns),
                         WHOLE (s->avg_ns), WHOLE (s->min_ns), WHOLE (s->p50_ns), WHOLE (s->p99_ns),
                         WHOLE (s->max_ns), WHOLE (s->wait_ns), WHOLE (s->overhead_ns),
                         TEXT (site->file), LINE (site) } };

      g_array_append_val (rows, row);
    }
  return rows;
}

static const CprofTableColumn function_columns[] = {
  { "name", "Function", CPROF_CELL_TEXT },
  { "event", "Event", CPROF_CELL_TEXT },
  { "unit", NULL, CPROF_CELL_TEXT },
  { "self", "Self", CPROF_CELL_IN_UNIT },
  { "self_percent", "Self %", CPROF_CELL_PERCENT },
  { "total", "Total", CPROF_CELL_IN_UNIT },
  { "total_percent", "Total %", CPROF_CELL_PERCENT },
  { "module", "Module", CPROF_CELL_TEXT },
  { "file", "File", CPROF_CELL_TEXT },
  { "line", "Line", CPROF_CELL_ID },
  { NULL },
};

static void
add_function_rows (GArray *rows, CprofCatalog *catalog, const CprofEventStats *stats)
{
  const CprofEvent *event = cprof_catalog_event (catalog, stats->event);

  for (guint i = 0; i < stats->functions->len; i++)
    {
      const CprofFunctionStats *f = &g_array_index (stats->functions, CprofFunctionStats, i);
      const CprofSite *site = cprof_catalog_site (catalog, f->hot_site);
      CprofRow row = { event->unit,
                       { TEXT (site->name), TEXT (event->name), TEXT (event->unit), REAL (f->self),
                         REAL (100 * f->self / stats->weight), REAL (f->total),
                         REAL (100 * f->total / stats->weight), TEXT (site->module),
                         TEXT (site->file), LINE (site) } };

      g_array_append_val (rows, row);
    }
}

static GArray *
new_function_rows (const CprofExportJob *job, const CprofSummary *summary)
{
  g_autoptr (GArray) sources = cprof_measure_list (summary, job->options);
  GArray *rows = new_row_array ();

  for (guint i = 0; i < sources->len; i++)
    {
      uint32_t source = g_array_index (sources, uint32_t, i);

      if (source != CPROF_SOURCE_SECTIONS)
        add_function_rows (rows, job->catalog,
                           &g_array_index (summary->events, CprofEventStats, source));
    }
  return rows;
}

static const char *const kind_names[] = {
  [CPROF_POINT_SNAPSHOT] = "snapshot",  [CPROF_POINT_SNAPSHOT_RESIDENT] = "resident",
  [CPROF_POINT_SNAPSHOT_HEAP] = "heap", [CPROF_POINT_PLOT] = "plot",
  [CPROF_POINT_PLOT_BYTES] = "plot",    [CPROF_POINT_MARK] = "mark",
  [CPROF_POINT_FRAME] = "frame",
};

static const CprofTableColumn memory_columns[] = {
  { "name", "Label", CPROF_CELL_TEXT },
  { "kind", "Kind", CPROF_CELL_TEXT },
  { "time_ns", "Time", CPROF_CELL_NS },
  { "bytes", "Size", CPROF_CELL_BYTES },
  { "growth_bytes", "Growth", CPROF_CELL_BYTES },
  { "pid", "Process", CPROF_CELL_ID },
  { "tid", "Thread", CPROF_CELL_ID },
  { NULL },
};

static GArray *
new_memory_rows (const CprofExportJob *job, const CprofSummary *summary)
{
  GArray *rows = new_row_array ();

  for (guint i = 0; i < n_wanted (job, summary->snapshots); i++)
    {
      const CprofSnapshotStats *s = &g_array_index (summary->snapshots, CprofSnapshotStats, i);
      const CprofThread *thread = cprof_catalog_thread (job->catalog, s->point.thread);
      CprofRow row = { NULL,
                       { TEXT (cprof_catalog_site (job->catalog, s->point.site)->name),
                         TEXT (kind_names[s->point.kind]), WHOLE (s->point.time_ns),
                         WHOLE (MIN (s->point.bytes, INT64_MAX)), WHOLE (s->growth_bytes),
                         WHOLE (cprof_catalog_process (job->catalog, thread->process)->pid),
                         WHOLE (thread->tid) } };

      g_array_append_val (rows, row);
    }
  return rows;
}

static const CprofTableColumn series_columns[] = {
  { "name", "Name", CPROF_CELL_TEXT },      { "kind", "Kind", CPROF_CELL_TEXT },
  { "unit", NULL, CPROF_CELL_TEXT },        { "count", "Count", CPROF_CELL_COUNT },
  { "min", "Minimum", CPROF_CELL_IN_UNIT }, { "mean", "Mean", CPROF_CELL_IN_UNIT },
  { "max", "Maximum", CPROF_CELL_IN_UNIT }, { "last", "Last", CPROF_CELL_IN_UNIT },
  { "pid", "Process", CPROF_CELL_ID },      { NULL },
};

static GArray *
new_series_rows (const CprofExportJob *job, const CprofSummary *summary)
{
  static const char *const units[G_N_ELEMENTS (kind_names)] = {
    [CPROF_POINT_PLOT_BYTES] = "bytes",
    [CPROF_POINT_FRAME] = CPROF_UNIT_NS,
  };
  GArray *rows = new_row_array ();

  for (guint i = 0; i < n_wanted (job, summary->series); i++)
    {
      const CprofSeriesStats *s = &g_array_index (summary->series, CprofSeriesStats, i);
      CprofRow row = { units[s->kind],
                       { TEXT (cprof_catalog_site (job->catalog, s->site)->name),
                         TEXT (kind_names[s->kind]), TEXT (units[s->kind]), WHOLE (s->n_values),
                         REAL (s->min), REAL (s->mean), REAL (s->max), REAL (s->last),
                         WHOLE (cprof_catalog_process (job->catalog, s->process)->pid) } };

      g_array_append_val (rows, row);
    }
  return rows;
}

const char *const cprof_export_table_names[] = { "sections", "functions", "memory", "series",
                                                 NULL };

const CprofTable cprof_tables[] = {
  { "sections", "Sections", section_columns, new_section_rows },
  { "functions", "Functions", function_columns, new_function_rows },
  { "memory", "Memory snapshots", memory_columns, new_memory_rows },
  { "series", "Plots, marks and frames", series_columns, new_series_rows },
  { NULL },
};

char *
cprof_cell_dup_number (CprofCell cell, CprofCellKind kind)
{
  if (kind != CPROF_CELL_IN_UNIT && kind != CPROF_CELL_PERCENT)
    return cell.whole == CPROF_UNKNOWN ? NULL : g_strdup_printf ("%" G_GINT64_FORMAT, cell.whole);
  if (!isfinite (cell.real))
    return NULL;
  return cprof_text_number (kind == CPROF_CELL_PERCENT ? round (cell.real * 1e4) / 1e4 : cell.real);
}
