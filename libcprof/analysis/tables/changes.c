/* The tables of a comparison: of the whole run, of its sections, and of an event's places and
 * functions. */
#include "analysis/tables/changes.h"

#include "analysis/tables/cells.h"
#include "events/site-cache.h"

/* A place with less than this share of the change in its total only passes that change on. */
#define MIN_OWN_SHARE 0.25

#define BEFORE(metric) offsetof (CprofDiffRow, before[CPROF_DIFF_##metric])
#define AFTER(metric) offsetof (CprofDiffRow, after[CPROF_DIFF_##metric])
#define CHANGE(metric) offsetof (CprofDiffRow, change[CPROF_DIFF_##metric])

static const CprofDiffRow *
row_of (const CprofTable *table, const void *field)
{
  size_t row = (size_t) ((const char *) field - table->rows->data) / sizeof (CprofDiffRow);

  return &g_array_index (table->rows, CprofDiffRow, row);
}

static const CprofSite *
site_of (const CprofDiffRow *row)
{
  return cprof_catalog_site (row->catalog, row->site);
}

static CprofCell
make_weight (const CprofDiffRow *row, double value)
{
  CprofCell cell = cprof_cell_real (value);

  cell.unit = row->unit;
  return cell;
}

char *
cprof_diff_row_format (const CprofDiffRow *row, double weight)
{
  CprofCell cell = make_weight (row, weight);

  return cprof_cell_format (&cell, &(CprofTableColumn){ .type = CPROF_COLUMN_WEIGHT });
}

static CprofCell
get_weight (const CprofTable *table, const void *field)
{
  return make_weight (row_of (table, field), *(const double *) field);
}

static CprofCell
get_delta (const CprofTable *table, const void *data)
{
  const CprofDiffRow *row = data;

  return make_weight (row, row->delta);
}

gboolean
cprof_changes_table_marks (const CprofTable *table, const CprofDiffRow *row)
{
  double growth = row->before[CPROF_DIFF_TOTAL] * row->change[CPROF_DIFF_TOTAL];
  gboolean is_of_places = g_str_equal (table->klass->key, "places");

  return row->verdict != CPROF_DIFF_SAME
         && !(is_of_places && row->presence == CPROF_DIFF_IN_BOTH && row->basis == CPROF_DIFF_TOTAL
              && row->delta / growth < MIN_OWN_SHARE);
}

/* Beside a verdict, the noise is of the figure that the verdict rests on. People read it against
 * the first change in the row, so it is left out where it would seem to contradict that. */
static CprofCell
get_noise (const CprofTable *table, const void *first_change)
{
  const CprofDiffRow *row = row_of (table, first_change);
  gboolean misleads = row->verdict != CPROF_DIFF_SAME
                      && (!cprof_changes_table_marks (table, row)
                          || !(fabs (*(const double *) first_change) > row->noise));

  return cprof_cell_real (row->presence == CPROF_DIFF_IN_BOTH && !misleads ? row->noise : NAN);
}

/* People see nothing for a side that the row is not on, where programs get 0. */
static CprofCell
get_before (const CprofTable *table, const void *field)
{
  return cprof_cell_real (
      row_of (table, field)->presence != CPROF_DIFF_NEW ? *(const double *) field : NAN);
}

static CprofCell
get_after (const CprofTable *table, const void *field)
{
  return cprof_cell_real (
      row_of (table, field)->presence != CPROF_DIFF_VANISHED ? *(const double *) field : NAN);
}

static CprofCell
get_of_both (const CprofTable *table, const void *field)
{
  return cprof_cell_real (
      row_of (table, field)->presence == CPROF_DIFF_IN_BOTH ? *(const double *) field : NAN);
}

/* A wait often grows from nothing, which no ratio can say. @field is in the row's `before`. */
static CprofCell
get_added_time (const CprofTable *table, const void *field)
{
  const CprofDiffRow *row = row_of (table, field);
  size_t metric = (size_t) ((const double *) field - row->before);
  double change = row->change[metric];
  double ns =
      isnan (change) ? row->after[metric] - row->before[metric] : change * row->before[metric];
  CprofCell cell = cprof_cell_whole (
      row->presence == CPROF_DIFF_IN_BOTH && fabs (ns) < 0x1p62 ? llround (ns) : CPROF_UNKNOWN);

  cell.unit = CPROF_UNIT_NS;
  return cell;
}

static CprofCell
get_rounded (const CprofTable *table, const void *field)
{
  return cprof_cell_real (round (*(const double *) field));
}

static CprofCell
get_name (const CprofTable *table, const void *data)
{
  const CprofDiffRow *row = data;
  gboolean is_pooled =
      site_of (row)->bare_name != NULL && !g_str_equal (row->name, site_of (row)->name);

  return (CprofCell){ TRUE, .whole = row->site, .text = row->name,
                      .label = (site_of (row)->flags & CPROF_SITE_UNNAMED) || is_pooled
                                   ? NULL
                                   : cprof_site_label (row->catalog, row->site),
                      .prefix = row->subsystem };
}

static CprofCell
get_bare_name (const CprofTable *table, const void *row)
{
  return cprof_cell_text (cprof_diff_row_bare_name (row));
}

static CprofCell
get_function (const CprofTable *table, const void *data)
{
  const CprofDiffRow *row = data;

  return cprof_cell_text (cprof_site_is_function (site_of (row)) ? row->name : NULL);
}

static CprofCell
get_module (const CprofTable *table, const void *row)
{
  return cprof_cell_text (site_of (row)->module);
}

static CprofCell
get_file (const CprofTable *table, const void *row)
{
  return cprof_cell_text (site_of (row)->file);
}

static CprofCell
get_location (const CprofTable *table, const void *row)
{
  CprofCell cell = get_file (table, row);

  cell.whole = site_of (row)->line;
  return cell;
}

static CprofCell
get_line (const CprofTable *table, const void *row)
{
  return cprof_cell_whole ((int64_t) site_of (row)->line ?: CPROF_UNKNOWN);
}

static CprofCell
get_presence (const CprofTable *table, const void *row)
{
  static const char *const names[] = { "both", "new", "vanished" };

  return cprof_cell_text (names[((const CprofDiffRow *) row)->presence]);
}

static CprofCell
get_verdict (const CprofTable *table, const void *row)
{
  static const char *const names[] = { "same", "slower", "faster", "maybe-slower", "maybe-faster" };

  return cprof_cell_text (names[((const CprofDiffRow *) row)->verdict]);
}

static CprofCell
get_basis (const CprofTable *table, const void *row)
{
  static const char *const names[] = { "calls", "total", "self", "p50", "p99" };

  return cprof_cell_text (names[((const CprofDiffRow *) row)->basis]);
}

static CprofCell
get_verdict_word (const CprofTable *table, const void *data)
{
  static const char *const verdicts[] = { "", N_ ("Slower"), N_ ("Faster"), N_ ("Slower?"),
                                          N_ ("Faster?") };
  static const char *const sizes[] = { "", N_ ("Larger"), N_ ("Smaller"), N_ ("Larger?"),
                                       N_ ("Smaller?") };
  static const char *const presences[] = { NULL, N_ ("New"), N_ ("Vanished") };
  const CprofDiffRow *row = data;
  CprofDiffVerdict verdict =
      cprof_changes_table_marks (table, row) ? row->verdict : CPROF_DIFF_SAME;
  const char *word =
      presences[row->presence] ?: (g_str_equal (row->unit, "bytes") ? sizes : verdicts)[verdict];

  return (CprofCell){ TRUE, .number = *word != '\0' ? row->delta : 0, .text = word };
}

#define JUDGEMENT_COLUMNS                                                                          \
  { "file", NULL, CPROF_COLUMN_PATH, 0, get_file },                                                \
      { "line", NULL, CPROF_COLUMN_ID, 0, get_line },                                              \
      { "presence", NULL, CPROF_COLUMN_TEXT, 0, get_presence },                                    \
      { "verdict", NULL, CPROF_COLUMN_TEXT, 0, get_verdict },                                      \
      { "basis", NULL, CPROF_COLUMN_TEXT, 0, get_basis },                                          \
  {                                                                                                \
    "noise", NULL, CPROF_COLUMN_NOISE, offsetof (CprofDiffRow, noise)                              \
  }

#define WEIGHT_COLUMNS                                                                             \
  { "before.total", NULL, CPROF_COLUMN_WEIGHT, BEFORE (TOTAL) },                                   \
      { "before.self", NULL, CPROF_COLUMN_WEIGHT, BEFORE (SELF) },                                 \
      { "after.total", NULL, CPROF_COLUMN_WEIGHT, AFTER (TOTAL) },                                 \
      { "after.self", NULL, CPROF_COLUMN_WEIGHT, AFTER (SELF) },                                   \
      { "change.total", NULL, CPROF_COLUMN_CHANGE, CHANGE (TOTAL) },                               \
  {                                                                                                \
    "change.self", NULL, CPROF_COLUMN_CHANGE, CHANGE (SELF)                                        \
  }

static const CprofTableColumn section_columns[] = {
  { NULL, N_ ("Total Before"), CPROF_COLUMN_WEIGHT, BEFORE (TOTAL), get_before },
  { NULL, N_ ("Total After"), CPROF_COLUMN_WEIGHT, AFTER (TOTAL), get_after },
  /* Translators: Δ is for "change in". Keep these short. */
  { NULL, N_ ("Δ Total"), CPROF_COLUMN_CHANGE, CHANGE (TOTAL), get_of_both },
  { NULL, N_ ("Δ Self"), CPROF_COLUMN_CHANGE, CHANGE (SELF), get_of_both, CPROF_COLUMN_MINOR },
  { NULL, N_ ("Δ Blocked"), CPROF_COLUMN_GROWTH, BEFORE (BLOCKED), get_added_time,
    CPROF_COLUMN_MINOR | CPROF_COLUMN_SPARSE },
  { NULL, N_ ("Δ Preempted"), CPROF_COLUMN_GROWTH, BEFORE (PREEMPTED), get_added_time,
    CPROF_COLUMN_MINOR | CPROF_COLUMN_SPARSE },
  { NULL, N_ ("Δ Calls"), CPROF_COLUMN_CHANGE, CHANGE (CALLS), get_of_both, CPROF_COLUMN_MINOR },
  { NULL, N_ ("Δ Median"), CPROF_COLUMN_CHANGE, CHANGE (P50), get_of_both, CPROF_COLUMN_MINOR },
  { NULL, N_ ("Δ 99th"), CPROF_COLUMN_CHANGE, CHANGE (P99), get_of_both, CPROF_COLUMN_MINOR },
  { NULL, "Noise", CPROF_COLUMN_NOISE, CHANGE (TOTAL), get_noise, .omit = CPROF_IN_VIEWER },
  { NULL, N_ ("Verdict"), CPROF_COLUMN_WORD, 0, get_verdict_word },
  { "subsystem", NULL, CPROF_COLUMN_TEXT, offsetof (CprofDiffRow, subsystem) },
  { "name", N_ ("Section"), CPROF_COLUMN_NAME, 0, get_name, .omit = CPROF_IN_DATA },
  { "name", NULL, CPROF_COLUMN_TEXT, 0, get_bare_name },
  { "function", NULL, CPROF_COLUMN_TEXT, 0, get_function },
  JUDGEMENT_COLUMNS,
  { "before.calls", NULL, CPROF_COLUMN_WEIGHT, BEFORE (CALLS) },
  { "before.total_ns", NULL, CPROF_COLUMN_WEIGHT, BEFORE (TOTAL), get_rounded },
  { "before.self_ns", NULL, CPROF_COLUMN_WEIGHT, BEFORE (SELF), get_rounded },
  { "before.p50_ns", NULL, CPROF_COLUMN_WEIGHT, BEFORE (P50), get_rounded },
  { "before.p99_ns", NULL, CPROF_COLUMN_WEIGHT, BEFORE (P99), get_rounded },
  { "before.blocked_ns", NULL, CPROF_COLUMN_WEIGHT, BEFORE (BLOCKED), get_rounded },
  { "before.preempted_ns", NULL, CPROF_COLUMN_WEIGHT, BEFORE (PREEMPTED), get_rounded },
  { "after.calls", NULL, CPROF_COLUMN_WEIGHT, AFTER (CALLS) },
  { "after.total_ns", NULL, CPROF_COLUMN_WEIGHT, AFTER (TOTAL), get_rounded },
  { "after.self_ns", NULL, CPROF_COLUMN_WEIGHT, AFTER (SELF), get_rounded },
  { "after.p50_ns", NULL, CPROF_COLUMN_WEIGHT, AFTER (P50), get_rounded },
  { "after.p99_ns", NULL, CPROF_COLUMN_WEIGHT, AFTER (P99), get_rounded },
  { "after.blocked_ns", NULL, CPROF_COLUMN_WEIGHT, AFTER (BLOCKED), get_rounded },
  { "after.preempted_ns", NULL, CPROF_COLUMN_WEIGHT, AFTER (PREEMPTED), get_rounded },
  { "change.calls", NULL, CPROF_COLUMN_CHANGE, CHANGE (CALLS) },
  { "change.total", NULL, CPROF_COLUMN_CHANGE, CHANGE (TOTAL) },
  { "change.self", NULL, CPROF_COLUMN_CHANGE, CHANGE (SELF) },
  { "change.p50", NULL, CPROF_COLUMN_CHANGE, CHANGE (P50) },
  { "change.p99", NULL, CPROF_COLUMN_CHANGE, CHANGE (P99) },
  { "change.blocked", NULL, CPROF_COLUMN_CHANGE, CHANGE (BLOCKED) },
  { "change.preempted", NULL, CPROF_COLUMN_CHANGE, CHANGE (PREEMPTED) },
  { NULL },
};

static const CprofTableColumn function_columns[] = {
  { NULL, N_ ("Self Before"), CPROF_COLUMN_WEIGHT, BEFORE (SELF), get_before },
  { NULL, N_ ("Self After"), CPROF_COLUMN_WEIGHT, AFTER (SELF), get_after },
  { NULL, N_ ("Δ Self"), CPROF_COLUMN_CHANGE, CHANGE (SELF), get_of_both },
  { NULL, N_ ("Total Before"), CPROF_COLUMN_WEIGHT, BEFORE (TOTAL), get_before,
    CPROF_COLUMN_MINOR },
  { NULL, N_ ("Total After"), CPROF_COLUMN_WEIGHT, AFTER (TOTAL), get_after, CPROF_COLUMN_MINOR },
  { NULL, N_ ("Δ Total"), CPROF_COLUMN_CHANGE, CHANGE (TOTAL), get_of_both },
  { NULL, "Noise", CPROF_COLUMN_NOISE, CHANGE (SELF), get_noise, .omit = CPROF_IN_VIEWER },
  { NULL, N_ ("Verdict"), CPROF_COLUMN_WORD, 0, get_verdict_word },
  { "module", NULL, CPROF_COLUMN_PATH, 0, get_module },
  { "name", N_ ("Function"), CPROF_COLUMN_NAME, 0, get_name },
  JUDGEMENT_COLUMNS,
  WEIGHT_COLUMNS,
  { NULL },
};

static const CprofTableColumn place_columns[] = {
  { NULL, N_ ("Before"), CPROF_COLUMN_WEIGHT, BEFORE (SELF), get_before },
  { NULL, N_ ("After"), CPROF_COLUMN_WEIGHT, AFTER (SELF), get_after },
  { NULL, N_ ("Growth"), CPROF_COLUMN_GROWTH, 0, get_delta, CPROF_COLUMN_MINOR },
  { NULL, N_ ("Change"), CPROF_COLUMN_CHANGE, CHANGE (SELF), get_of_both },
  { NULL, N_ ("Total Before"), CPROF_COLUMN_WEIGHT, BEFORE (TOTAL), get_before, CPROF_COLUMN_MINOR,
    CPROF_IN_TEXT },
  { NULL, N_ ("Total After"), CPROF_COLUMN_WEIGHT, AFTER (TOTAL), get_after, CPROF_COLUMN_MINOR,
    CPROF_IN_TEXT },
  { NULL, N_ ("Δ Total"), CPROF_COLUMN_CHANGE, CHANGE (TOTAL), get_of_both, CPROF_COLUMN_MINOR },
  { NULL, "Noise", CPROF_COLUMN_NOISE, CHANGE (SELF), get_noise, .omit = CPROF_IN_VIEWER },
  { NULL, N_ ("Verdict"), CPROF_COLUMN_WORD, 0, get_verdict_word },
  { "module", NULL, CPROF_COLUMN_PATH, 0, get_module },
  { "name", N_ ("Function"), CPROF_COLUMN_NAME, 0, get_name },
  { NULL, N_ ("Source"), CPROF_COLUMN_PATH, 0, get_location },
  JUDGEMENT_COLUMNS,
  WEIGHT_COLUMNS,
  { NULL },
};

static const CprofTableColumn whole_columns[] = {
  { "name", "Figure", CPROF_COLUMN_TEXT, offsetof (CprofDiffRow, name) },
  { "unit", NULL, CPROF_COLUMN_TEXT, offsetof (CprofDiffRow, unit) },
  { "before", "Before", CPROF_COLUMN_WEIGHT, BEFORE (TOTAL), get_weight },
  { "after", "After", CPROF_COLUMN_WEIGHT, AFTER (TOTAL), get_weight },
  { "change", "Change", CPROF_COLUMN_CHANGE, CHANGE (TOTAL) },
  { "noise", "Noise", CPROF_COLUMN_NOISE, CHANGE (TOTAL), get_noise },
  { NULL, "Verdict", CPROF_COLUMN_WORD, 0, get_verdict_word },
  { "verdict", NULL, CPROF_COLUMN_TEXT, 0, get_verdict },
  { NULL },
};

static void
fill (CprofTable *table)
{
  const CprofDiffTable *changes =
      &g_array_index (table->scope.diff->tables, CprofDiffTable, table->scope.event);

  table->rows = g_array_ref (table->klass == &cprof_function_changes_table ? changes->functions
                                                                           : changes->rows);
  table->unit = changes->unit;
}

static void
fill_whole (CprofTable *table)
{
  table->rows = g_array_ref (table->scope.diff->whole);
}

const CprofTableClass cprof_whole_changes_table = { "whole", "Whole run", whole_columns,
                                                    fill_whole };
const CprofTableClass cprof_function_changes_table = { "functions", "Functions", function_columns,
                                                       fill };

const CprofTableClass *
cprof_changes_table (const CprofDiff *diff, guint index)
{
  static const CprofTableClass sections = { "sections", N_ ("Sections"), section_columns, fill };
  static const CprofTableClass places = { "places", N_ ("Places"), place_columns, fill };

  return g_array_index (diff->tables, CprofDiffTable, index).event == NULL ? &sections : &places;
}
