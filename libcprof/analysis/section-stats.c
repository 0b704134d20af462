/* Turns a section tally's sums into the rows of a summary. */
#include "analysis/section-tally-private.h"
#include "util/order.h"

/* How many rows ahead to prefetch the sums. */
#define LOOK_AHEAD 8

static int64_t
to_time (uint64_t ns)
{
  return (int64_t) MIN (ns, INT64_MAX);
}

static CprofSectionStats
describe (const Site *site, uint32_t number, const Total *total, gboolean has_waits)
{
  CprofSectionStats stats = {
    .site = number,
    .n_calls = site->lengths.n_values + site->n_cut,
    .n_cut = site->n_cut,
    .n_unfinished = site->n_unfinished,
    .slowest_thread = CPROF_NONE,
  };

  stats.total_ns = stats.self_ns = stats.avg_ns = stats.min_ns = stats.max_ns = CPROF_UNKNOWN;
  stats.p50_ns = stats.p99_ns = stats.slowest_start_ns = stats.overhead_ns = CPROF_UNKNOWN;
  stats.wait_ns = stats.self_wait_ns = stats.preempted_ns = stats.self_preempted_ns = CPROF_UNKNOWN;
  if (stats.n_calls > 0)
    {
      stats.total_ns = to_time (total->ns);
      stats.self_ns = to_time (site->self_ns);
    }
  if (stats.n_calls > 0 && site->n_spans == 0 && total->overhead_ns > 0)
    stats.overhead_ns = MIN ((int64_t) MIN (total->overhead_ns + 0.5, 0x1p62), stats.total_ns);
  if (stats.n_calls > 0 && !site->has_async && has_waits)
    {
      /* A wait that a live reader brings late may be counted in a section that follows it. */
      stats.wait_ns = MIN (to_time (total->waited.all_ns), stats.total_ns);
      stats.self_wait_ns = MIN (to_time (site->self_waited.all_ns), stats.self_ns);
      stats.preempted_ns = MIN (to_time (total->waited.preempted_ns), stats.wait_ns);
      stats.self_preempted_ns = MIN (to_time (site->self_waited.preempted_ns), stats.self_wait_ns);
    }
  if (site->lengths.n_values > 0)
    {
      int64_t p50_ns = cprof_histogram_percentile (&site->lengths, 50);
      int64_t p99_ns = cprof_histogram_percentile (&site->lengths, 99);

      stats.avg_ns = to_time (site->sum_ns / site->lengths.n_values);
      stats.min_ns = to_time (~site->inverse_min_ns);
      stats.max_ns = to_time (site->end_max_ns - 1);
      stats.p50_ns = CLAMP (p50_ns, stats.min_ns, stats.max_ns);
      stats.p99_ns = CLAMP (p99_ns, stats.min_ns, stats.max_ns);
      stats.slowest_thread = site->slowest_thread;
      stats.slowest_start_ns = site->slowest_start_ns;
      cprof_histogram_merge (&stats.lengths, &site->lengths);
    }
  return stats;
}

static void
clear_section (gpointer data)
{
  cprof_histogram_clear (&((CprofSectionStats *) data)->lengths);
}

/* A section that is still open in a live trace counts as unfinished, but its finished recursive
 * calls count in full. */
typedef struct
{
  uint64_t n_open;
  Total recursed;
} StillOpen;

static GHashTable *
collect_open (CprofSectionTally *self)
{
  GHashTable *by_site = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  for (guint i = 0; i < self->threads->len; i++)
    for (uint32_t depth = 0; depth < find_thread (self, i)->n_open; depth++)
      {
        const Open *open = &find_thread (self, i)->open[depth];
        StillOpen *sum = g_hash_table_lookup (by_site, GUINT_TO_POINTER (open->site));

        if (sum == NULL)
          g_hash_table_insert (by_site, GUINT_TO_POINTER (open->site), sum = g_new0 (StillOpen, 1));
        sum->n_open++;
        if (open->has_recursed)
          add_total (&sum->recursed, &open->recursed);
      }
  return by_site;
}

/* The sort key of a row of the summary. */
typedef struct
{
  int64_t total_ns;
  const char *name;
  const StillOpen *open;
  uint32_t site;
} Row;

static uint64_t
get_total_key (gconstpointer rows, guint item, unsigned which)
{
  return cprof_order_falling_int (((const Row *) rows)[item].total_ns);
}

static const char *
get_name (gconstpointer rows, guint item, unsigned which)
{
  return ((const Row *) rows)[item].name;
}

static Total
total_with_open (const Site *site, const StillOpen *open)
{
  Total total = site->total;

  if (open != NULL)
    add_total (&total, &open->recursed);
  return total;
}

static GArray *
list_rows (CprofSectionTally *self, GHashTable *still_open)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (Row));

  for (guint i = 0; i < self->sites->len; i++)
    {
      const Site *site = find_site (self, i);
      Row row = { CPROF_UNKNOWN, NULL, g_hash_table_lookup (still_open, GUINT_TO_POINTER (i)), i };

      if (site->lengths.n_values + site->n_cut > 0)
        row.total_ns = to_time (total_with_open (site, row.open).ns);
      else if (site->n_unfinished == 0 && row.open == NULL)
        continue;
      row.name = cprof_catalog_site (self->catalog, i)->name;
      g_array_append_val (rows, row);
    }
  return rows;
}

/* A row's histogram is reached through a chain of pointers, so each link is prefetched in an
 * earlier step. */
static void
prefetch (CprofSectionTally *self, const Row *rows, const guint *order)
{
  const Site *site = find_site (self, rows[order[2 * LOOK_AHEAD]].site);

  __builtin_prefetch (&rows[order[3 * LOOK_AHEAD]]);
  __builtin_prefetch (site);
  __builtin_prefetch (&site->total);
  __builtin_prefetch (&site->has_async);
  __builtin_prefetch (find_site (self, rows[order[LOOK_AHEAD]].site)->lengths.cells);
}

void
cprof_section_tally_fill (CprofSectionTally *self, CprofSummary *summary)
{
  static const CprofOrderKeys keys = { 1, get_total_key, 1, get_name };
  g_autoptr (GHashTable) still_open = collect_open (self);
  const CprofRunInfo *info = cprof_catalog_info (self->catalog);
  g_autoptr (GArray) rows = NULL;
  g_autofree guint *order = NULL;

  cprof_section_tally_settle (self);
  rows = list_rows (self, still_open);
  order = cprof_order_new (rows->len, &keys, rows->data);
  summary->sections = g_array_sized_new (FALSE, FALSE, sizeof (CprofSectionStats), rows->len);
  g_array_set_clear_func (summary->sections, clear_section);
  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = &g_array_index (rows, Row, order[i]);
      const Site *site = find_site (self, row->site);
      Total total = total_with_open (site, row->open);
      CprofSectionStats stats;

      if (i + 3 * LOOK_AHEAD < rows->len)
        prefetch (self, (const Row *) rows->data, order + i);
      stats = describe (site, row->site, &total, info->has_waits);
      stats.n_unfinished += row->open != NULL ? row->open->n_open : 0;
      g_array_append_val (summary->sections, stats);
    }

  summary->paths = self->paths != NULL ? g_array_copy (self->paths->paths)
                                       : g_array_new (FALSE, FALSE, sizeof (CprofPath));
}
