/* The tables of a comparison: of its sections, and of an event's functions. */
#include "analysis/tables/cells.h"
#include "events/site-cache.h"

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

  return (CprofCell){ TRUE, .whole = row->site, .text = row->name,
                      .label = site_of (row)->flags & CPROF_SITE_UNNAMED
                                   ? NULL
                                   : cprof_site_label (row->catalog, row->site),
                      .prefix = row->subsystem };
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
  static const char *const presences[] = { NULL, N_ ("New"), N_ ("Vanished") };
  const CprofDiffRow *row = data;
  const char *word = presences[row->presence] ?: verdicts[row->verdict];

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
  { NULL, "Noise", CPROF_COLUMN_NOISE, offsetof (CprofDiffRow, noise), get_of_both,
    .omit = CPROF_IN_VIEWER },
  { NULL, N_ ("Verdict"), CPROF_COLUMN_WORD, 0, get_verdict_word },
  { "subsystem", NULL, CPROF_COLUMN_TEXT, offsetof (CprofDiffRow, subsystem) },
  { "name", N_ ("Section"), CPROF_COLUMN_NAME, 0, get_name },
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
  { NULL, "Noise", CPROF_COLUMN_NOISE, offsetof (CprofDiffRow, noise), get_of_both,
    .omit = CPROF_IN_VIEWER },
  { NULL, N_ ("Verdict"), CPROF_COLUMN_WORD, 0, get_verdict_word },
  { "module", NULL, CPROF_COLUMN_PATH, 0, get_module },
  { "name", N_ ("Function"), CPROF_COLUMN_NAME, 0, get_name },
  JUDGEMENT_COLUMNS,
  { "before.total", NULL, CPROF_COLUMN_WEIGHT, BEFORE (TOTAL) },
  { "before.self", NULL, CPROF_COLUMN_WEIGHT, BEFORE (SELF) },
  { "after.total", NULL, CPROF_COLUMN_WEIGHT, AFTER (TOTAL) },
  { "after.self", NULL, CPROF_COLUMN_WEIGHT, AFTER (SELF) },
  { "change.total", NULL, CPROF_COLUMN_CHANGE, CHANGE (TOTAL) },
  { "change.self", NULL, CPROF_COLUMN_CHANGE, CHANGE (SELF) },
  { NULL },
};

static void
fill (CprofTable *table)
{
  const CprofDiffTable *changes =
      &g_array_index (table->scope.diff->tables, CprofDiffTable, table->scope.event);

  table->rows = g_array_ref (changes->rows);
  table->unit = changes->unit;
}

const CprofTableClass *
cprof_changes_table (const CprofDiff *diff, guint index)
{
  static const CprofTableClass sections = { "sections", N_ ("Sections"), section_columns, fill };
  static const CprofTableClass functions = { "functions", N_ ("Functions"), function_columns,
                                             fill };

  return g_array_index (diff->tables, CprofDiffTable, index).event == NULL ? &sections : &functions;
}
