/* The tables of plots, marks and frames: one for each in a report, and one for all in an export. */
#include "analysis/tables/cells.h"

#define AT(field) offsetof (CprofSeriesStats, field)

static const struct
{
  const CprofTableClass *table;
  const char *name;
  const char *unit;
} kinds[] = {
  [CPROF_EVENT_PLOT] = { &cprof_plots_table, "plot" },
  [CPROF_EVENT_PLOT_BYTES] = { &cprof_plots_table, "plot", "bytes" },
  [CPROF_EVENT_MARK] = { &cprof_marks_table, "mark" },
  [CPROF_EVENT_FRAME] = { &cprof_frames_table, "frame", CPROF_UNIT_NS },
};

static CprofCell
get_kind (const CprofTable *table, const void *row)
{
  return cprof_cell_text (kinds[((const CprofSeriesStats *) row)->kind].name);
}

static CprofCell
get_unit (const CprofTable *table, const void *row)
{
  return cprof_cell_text (kinds[((const CprofSeriesStats *) row)->kind].unit);
}

/* Each row has a unit of its own. */
static CprofCell
get_value (const CprofTable *table, const void *field)
{
  size_t row = (size_t) ((const char *) field - table->rows->data) / sizeof (CprofSeriesStats);
  CprofCell cell = cprof_cell_real (*(const double *) field);

  cell.unit = kinds[g_array_index (table->rows, CprofSeriesStats, row).kind].unit;
  return cell;
}

static CprofCell
get_length (const CprofTable *table, const void *field)
{
  return cprof_cell_real (round (*(const double *) field));
}

#define FIRST_COLUMN                                                                               \
  {                                                                                                \
    "count", "Count", CPROF_COLUMN_COUNT, AT (n_values)                                            \
  }
#define LAST_COLUMNS                                                                               \
  { "pid", "PID", CPROF_COLUMN_ID, AT (process), cprof_get_pid, CPROF_COLUMN_OF_PROCESS },         \
      { NULL,         "Process",         CPROF_COLUMN_TEXT,                                        \
        AT (process), cprof_get_process, CPROF_COLUMN_OF_PROCESS | CPROF_COLUMN_MINOR },           \
      { "name", "Name", CPROF_COLUMN_NAME, AT (site), cprof_get_name },                            \
  {                                                                                                \
    NULL                                                                                           \
  }

static const CprofTableColumn columns[] = {
  FIRST_COLUMN,
  { "min", "Minimum", CPROF_COLUMN_WEIGHT, AT (min), get_value },
  { "mean", "Average", CPROF_COLUMN_WEIGHT, AT (mean), get_value },
  { "max", "Maximum", CPROF_COLUMN_WEIGHT, AT (max), get_value },
  { "last", "Last", CPROF_COLUMN_WEIGHT, AT (last), get_value },
  { "kind", "Kind", CPROF_COLUMN_TEXT, 0, get_kind, .omit = CPROF_IN_JSON | CPROF_IN_TEXT },
  { "unit", NULL, CPROF_COLUMN_TEXT, 0, get_unit },
  LAST_COLUMNS,
};

static const CprofTableColumn frame_columns[] = {
  FIRST_COLUMN,
  { "min_ns", "Minimum", CPROF_COLUMN_WEIGHT, AT (min) },
  { "avg_ns", "Average", CPROF_COLUMN_WEIGHT, AT (mean), get_length },
  { "max_ns", "Maximum", CPROF_COLUMN_WEIGHT, AT (max) },
  { NULL, "Last", CPROF_COLUMN_WEIGHT, AT (last) },
  LAST_COLUMNS,
};

static const CprofTableColumn mark_columns[] = { FIRST_COLUMN, LAST_COLUMNS };

static void
fill (CprofTable *table)
{
  const GArray *all = table->scope.summary->series;

  table->unit = table->klass == &cprof_frames_table ? CPROF_UNIT_NS : NULL;
  table->rows = g_array_new (FALSE, FALSE, sizeof (CprofSeriesStats));
  for (guint i = 0; i < all->len; i++)
    {
      const CprofSeriesStats *stats = &g_array_index (all, CprofSeriesStats, i);

      if (table->klass == &cprof_series_table || table->klass == kinds[stats->kind].table)
        g_array_append_vals (table->rows, stats, 1);
    }
}

const CprofTableClass cprof_series_table = { "series", "Plots, marks and frames", columns, fill,
                                             .released_csv =
                                                 "name,kind,unit,count,min,mean,max,last,pid" };
const CprofTableClass cprof_frames_table = { "frames", "Frames", frame_columns, fill };
const CprofTableClass cprof_plots_table = { "plots", "Plots", columns, fill };
const CprofTableClass cprof_marks_table = { "marks", "Marks", mark_columns, fill };
