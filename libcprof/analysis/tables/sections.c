/* The table of sections: a row for each call site. */
#include "analysis/tables/cells.h"

/* People are shown a section's overhead from this share of its total on. */
#define MIN_OVERHEAD_SHARE 0.05

#define AT(field) offsetof (CprofSectionStats, field)

static CprofCell
get_blocked (const CprofTable *table, const void *row)
{
  const CprofSectionStats *stats = row;

  return cprof_cell_whole (cprof_blocked_ns (stats->wait_ns, stats->preempted_ns));
}

static CprofCell
get_notable_overhead (const CprofTable *table, const void *row)
{
  const CprofSectionStats *stats = row;
  gboolean is_notable =
      stats->total_ns > 0 && stats->overhead_ns >= MIN_OVERHEAD_SHARE * stats->total_ns;

  return cprof_cell_whole (is_notable ? stats->overhead_ns : CPROF_UNKNOWN);
}

static CprofCell
get_spread (const CprofTable *table, const void *row)
{
  const CprofSectionStats *stats = row;

  return cprof_cell_real (
      stats->max_ns != CPROF_UNKNOWN ? (double) stats->max_ns / MAX (stats->min_ns, 1) : NAN);
}

/* An unfinished call has allocated too. */
static CprofCell
get_each (const CprofSectionStats *stats, int64_t sum)
{
  double n_calls = (double) (stats->n_calls + stats->n_unfinished);

  return cprof_cell_whole (sum != CPROF_UNKNOWN ? llround ((double) sum / MAX (n_calls, 1)) : sum);
}

static CprofCell
get_heap_calls_each (const CprofTable *table, const void *row)
{
  return get_each (row, ((const CprofSectionStats *) row)->heap_calls);
}

static CprofCell
get_heap_bytes_each (const CprofTable *table, const void *row)
{
  return get_each (row, ((const CprofSectionStats *) row)->heap_bytes);
}

static CprofCell
get_bare_name (const CprofTable *table, const void *number)
{
  const CprofSite *site = cprof_catalog_site (table->catalog, *(const uint32_t *) number);

  return cprof_cell_text (site->bare_name ?: site->name);
}

static CprofCell
get_function (const CprofTable *table, const void *number)
{
  const CprofSite *site = cprof_catalog_site (table->catalog, *(const uint32_t *) number);

  return cprof_cell_text (cprof_site_is_function (site) ? site->name : NULL);
}

static const CprofTableColumn columns[] = {
  { "total_ns", N_ ("Total"), CPROF_COLUMN_DURATION, AT (total_ns), NULL, CPROF_COLUMN_BAR },
  { "self_ns", N_ ("Self"), CPROF_COLUMN_DURATION, AT (self_ns), NULL, CPROF_COLUMN_BAR },
  { "blocked_ns", N_ ("Blocked"), CPROF_COLUMN_DURATION, 0, get_blocked, CPROF_COLUMN_BAR,
    .hint = N_ ("The part of the total spent off the CPU until something happened") },
  { "preempted_ns", N_ ("Preempted"), CPROF_COLUMN_DURATION, AT (preempted_ns), NULL,
    CPROF_COLUMN_BAR | CPROF_COLUMN_SPARSE,
    .hint = N_ ("The part of the total spent ready to run, but waiting for a CPU") },
  { NULL, "Overhead", CPROF_COLUMN_DURATION, 0, get_notable_overhead,
    CPROF_COLUMN_SPARSE | CPROF_COLUMN_MINOR, CPROF_IN_VIEWER },
  { "calls", N_ ("Calls"), CPROF_COLUMN_COUNT, AT (n_calls) },
  { "unfinished", "Unfinished", CPROF_COLUMN_COUNT, AT (n_unfinished), NULL,
    CPROF_COLUMN_SPARSE | CPROF_COLUMN_MINOR, CPROF_IN_VIEWER },
  { "avg_ns", N_ ("Average"), CPROF_COLUMN_DURATION, AT (avg_ns), NULL, CPROF_COLUMN_MINOR },
  { "p50_ns", N_ ("Median"), CPROF_COLUMN_DURATION, AT (p50_ns), NULL, CPROF_COLUMN_MINOR },
  /* Translators: the 99th percentile. Keep it short. */
  { "p99_ns", N_ ("99th"), CPROF_COLUMN_DURATION, AT (p99_ns), NULL, CPROF_COLUMN_MINOR,
    .hint = N_ ("99th percentile") },
  { "max_ns", N_ ("Maximum"), CPROF_COLUMN_DURATION, AT (max_ns), NULL, CPROF_COLUMN_LINK,
    .hint = N_ ("Show the slowest instance") },
  { NULL, N_ ("Lengths"), CPROF_COLUMN_SPREAD, 0, get_spread,
    .hint = N_ ("How many instances had each length, on a logarithmic scale") },
  { NULL, N_ ("Allocs/Call"), CPROF_COLUMN_COUNT, 0, get_heap_calls_each, CPROF_COLUMN_SPARSE,
    .hint = N_ ("How often one call allocates on the heap, on average") },
  { NULL, N_ ("Bytes/Call"), CPROF_COLUMN_BYTES, 0, get_heap_bytes_each,
    CPROF_COLUMN_SPARSE | CPROF_COLUMN_MINOR,
    .hint = N_ ("How much one call allocates on the heap, on average") },
  { "subsystem", NULL, CPROF_COLUMN_TEXT, AT (site), cprof_get_subsystem },
  { "name", N_ ("Section"), CPROF_COLUMN_NAME, AT (site), cprof_get_name, .omit = CPROF_IN_DATA },
  { "name", NULL, CPROF_COLUMN_TEXT, AT (site), get_bare_name },
  { "function", NULL, CPROF_COLUMN_TEXT, AT (site), get_function },
  { "file", "Source", CPROF_COLUMN_PATH, AT (site), cprof_get_location, CPROF_COLUMN_MINOR,
    CPROF_IN_VIEWER },
  { "line", NULL, CPROF_COLUMN_ID, AT (site), cprof_get_line },
  { "cut", NULL, CPROF_COLUMN_COUNT, AT (n_cut), .omit = CPROF_IN_CSV },
  { "min_ns", NULL, CPROF_COLUMN_DURATION, AT (min_ns) },
  { "slowest_start_ns", NULL, CPROF_COLUMN_MOMENT, AT (slowest_start_ns), .omit = CPROF_IN_CSV },
  { "wait_ns", NULL, CPROF_COLUMN_DURATION, AT (wait_ns) },
  { "self_wait_ns", NULL, CPROF_COLUMN_DURATION, AT (self_wait_ns), .omit = CPROF_IN_CSV },
  { "overhead_ns", NULL, CPROF_COLUMN_DURATION, AT (overhead_ns) },
  { "heap_calls", NULL, CPROF_COLUMN_COUNT, AT (heap_calls) },
  { "heap_bytes", NULL, CPROF_COLUMN_BYTES, AT (heap_bytes) },
  { NULL },
};

static void
fill (CprofTable *table)
{
  table->rows = g_array_ref (table->scope.summary->sections);
}

const CprofTableClass cprof_sections_table = {
  "sections", N_ ("Sections"), columns, fill,
  .released_csv = "name,subsystem,calls,unfinished,total_ns,self_ns,avg_ns,min_ns,p50_ns,p99_ns,"
                  "max_ns,wait_ns,overhead_ns,file,line"
};
