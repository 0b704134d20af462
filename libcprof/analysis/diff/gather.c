/* Matches the sections, places or functions of several runs by name. */
#include "analysis/diff/grid.h"

#include "analysis/places.h"
#include "events/site-cache.h"
#include "util/pair-map.h"
#include "util/stable-array.h"

#include <math.h>

#define LOOK_AHEAD 8

/* What the sites of one row have in common. */
typedef struct
{
  const char *name;
  const char *subsystem;
  guint row; /* counted from 1; 0 until it has one */
} Key;

/* One line of a place, in all the runs after. */
typedef struct
{
  guint row;
  double weight;
  CprofCatalog *catalog;
  uint32_t site;
} Line;

typedef struct
{
  CprofDiffGrid *grid;
  GHashTable *section_names;
  GStringChunk *strings;
  CprofStableArray keys;
  GHashTable *known; /* a set of the keys */
  GArray *lines;
  CprofPairMap line_numbers; /* in lines, by row and line */
} Gatherer;

static guint
hash_key (gconstpointer data)
{
  const Key *key = data;

  return g_str_hash (key->name) + (key->subsystem != NULL ? 31 * g_str_hash (key->subsystem) : 0);
}

static gboolean
equal_keys (gconstpointer a, gconstpointer b)
{
  const Key *x = a, *y = b;

  return strcmp (x->name, y->name) == 0 && g_strcmp0 (x->subsystem, y->subsystem) == 0;
}

static char *
dup_name (const CprofSite *site)
{
  g_autofree char *module = NULL;

  if (!(site->flags & CPROF_SITE_UNNAMED) || site->module == NULL)
    return g_strdup (site->name);
  module = g_path_get_basename (site->module);
  return module[0] == '[' ? g_steal_pointer (&module) : g_strconcat ("[", module, "]", NULL);
}

char *
cprof_diff_dup_name (const CprofDiff *diff, const CprofSite *site)
{
  return site->bare_name != NULL ? g_strdup (cprof_diff_section_name (diff->section_names, site))
                                 : dup_name (site);
}

char *
cprof_diff_dup_place_name (CprofCatalog *catalog, uint32_t site)
{
  const CprofSite *entry = cprof_catalog_site (catalog, site);

  return entry->flags & CPROF_SITE_UNNAMED ? dup_name (entry)
                                           : g_strdup (cprof_site_label (catalog, site));
}

static Key *
find_key (Gatherer *self, CprofCatalog *catalog, uint32_t number)
{
  const CprofSite *site = cprof_catalog_site (catalog, number);
  Key key = { cprof_diff_section_name (self->section_names, site),
              self->grid->table.event == NULL ? site->subsystem : NULL };
  Key *found;

  if (site->flags & CPROF_SITE_UNNAMED)
    {
      g_autofree char *name = dup_name (site);

      key.name = g_string_chunk_insert_const (self->strings, name);
    }
  else if (self->grid->is_of_places)
    key.name = cprof_site_label (catalog, number);
  found = g_hash_table_lookup (self->known, &key);
  if (found == NULL)
    g_hash_table_add (self->known, found = CPROF_STABLE_APPEND (&self->keys, &key));
  return found;
}

/* Returns the key of each of the summary's sections; g_free() the list. They are looked up in the
 * order of their sites, in which their names lie in memory. */
static Key **
find_section_keys (Gatherer *self, const CprofSummary *summary)
{
  uint32_t n_sites = cprof_catalog_n_sites (summary->catalog);
  g_autofree guint *places = g_new0 (guint, n_sites + 1); /* counted from 1 */
  Key **keys = g_new0 (Key *, summary->sections->len + 1);

  for (guint i = 0; i < summary->sections->len; i++)
    places[g_array_index (summary->sections, CprofSectionStats, i).site] = i + 1;
  for (uint32_t site = 0; site < n_sites; site++)
    if (places[site] != 0)
      keys[places[site] - 1] = find_key (self, summary->catalog, site);
  return keys;
}

/* Runs come in order and their heaviest sites first, so a row ends up with the heaviest site of
 * the last run that has it. */
static guint
find_row (Gatherer *self, Key *key, CprofCatalog *catalog, uint32_t number)
{
  CprofDiffGrid *grid = self->grid;
  CprofDiffRow *row;

  if (key->row == 0)
    {
      g_array_append_vals (grid->table.rows,
                           &(CprofDiffRow){ key->name, key->subsystem, grid->table.unit }, 1);
      key->row = grid->table.rows->len;
      g_array_set_size (grid->values, key->row * CPROF_DIFF_N_METRICS * grid->n_runs);
    }

  row = cprof_diff_grid_row (grid, key->row - 1);
  if (row->catalog != catalog)
    {
      row->catalog = catalog;
      row->site = number;
    }
  return key->row - 1;
}

static void
free_histogram (gpointer histogram)
{
  cprof_histogram_clear (histogram);
  g_free (histogram);
}

/* Prefetches the keys that come later, and the rows of those that come soon. */
static void
prefetch (const CprofDiffGrid *grid, Key *const *keys)
{
  guint row = keys[LOOK_AHEAD]->row;

  __builtin_prefetch (keys[2 * LOOK_AHEAD]);
  if (row == 0)
    return;
  __builtin_prefetch (&cprof_diff_grid_row (grid, row - 1)->catalog);
  __builtin_prefetch (cprof_diff_grid_values (grid, row - 1, CPROF_DIFF_CALLS));
  __builtin_prefetch (cprof_diff_grid_values (grid, row - 1, CPROF_DIFF_P99));
}

/* One name may be written at several sites, whose calls are pooled. */
static void
gather_sections (Gatherer *self, size_t run)
{
  const CprofSummary *summary = self->grid->runs[run].summary;
  g_autofree Key **keys = find_section_keys (self, summary);
  g_autofree const CprofSectionStats **firsts =
      g_new0 (const CprofSectionStats *, self->keys.length + 1); /* by row */
  g_autoptr (GHashTable) pools = g_hash_table_new_full (NULL, NULL, NULL, free_histogram);

  for (guint i = 0; i < summary->sections->len; i++)
    {
      const CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, i);
      int64_t percentiles[] = { stats->p50_ns, stats->p99_ns };
      const CprofSectionStats *first;
      guint row;

      if (i + 2 * LOOK_AHEAD < summary->sections->len)
        prefetch (self->grid, keys + i);
      if (stats->n_calls == 0)
        continue;
      row = find_row (self, keys[i], summary->catalog, stats->site);
      cprof_diff_grid_values (self->grid, row, CPROF_DIFF_CALLS)[run] += (double) stats->n_calls;
      cprof_diff_grid_values (self->grid, row, CPROF_DIFF_TOTAL)[run] += (double) stats->total_ns;
      cprof_diff_grid_values (self->grid, row, CPROF_DIFF_SELF)[run] += (double) stats->self_ns;
      cprof_diff_grid_values (self->grid, row, CPROF_DIFF_BLOCKED)[run] +=
          stats->wait_ns != CPROF_UNKNOWN ? (double) (stats->wait_ns - stats->preempted_ns) : NAN;
      cprof_diff_grid_values (self->grid, row, CPROF_DIFF_PREEMPTED)[run] +=
          stats->wait_ns != CPROF_UNKNOWN ? (double) stats->preempted_ns : NAN;

      first = firsts[row];
      if (first == NULL)
        firsts[row] = stats;
      else
        {
          CprofHistogram *pool = g_hash_table_lookup (pools, first);

          if (pool == NULL)
            {
              g_hash_table_insert (pools, (gpointer) first, pool = g_new0 (CprofHistogram, 1));
              cprof_histogram_merge (pool, &first->lengths);
            }
          cprof_histogram_merge (pool, &stats->lengths);
          if (pool->n_values == 0)
            continue;
          percentiles[0] = cprof_histogram_percentile (pool, 50);
          percentiles[1] = cprof_histogram_percentile (pool, 99);
        }
      for (int k = 0; k < 2; k++)
        cprof_diff_grid_values (self->grid, row, CPROF_DIFF_P50 + k)[run] =
            percentiles[k] == CPROF_UNKNOWN ? NAN : (double) percentiles[k];
    }
}

typedef struct
{
  double total;
  uint32_t first_child; /* counted from 1, as is the next */
  uint32_t next_sibling;
} Branch;

/* Adds up totals from the stacks: two functions of one name may call each other, and the sum of
 * their totals would count that twice. */
static void
add_totals (Gatherer *self, size_t run, const GArray *weights, const guint *rows)
{
  CprofCatalog *catalog = self->grid->runs[run].summary->catalog;
  uint32_t root = weights->len;
  g_autofree Branch *branches = g_new0 (Branch, root + 1);
  g_autofree uint32_t *n_open = g_new0 (uint32_t, self->grid->table.rows->len + 1);
  uint32_t at = root;

  for (uint32_t i = root; i-- > 0;)
    if ((branches[i].total += g_array_index (weights, double, i)) > 0)
      {
        Branch *parent = &branches[MIN (cprof_catalog_stack (catalog, i)->parent, root)];

        parent->total += branches[i].total;
        branches[i].next_sibling = parent->first_child;
        parent->first_child = i + 1;
      }

  while (at != root || branches[root].first_child != 0)
    {
      uint32_t child = branches[at].first_child;
      const CprofStack *stack = cprof_catalog_stack (catalog, child != 0 ? child - 1 : at);
      guint row = rows[cprof_catalog_site (catalog, stack->site)->function];

      if (child == 0)
        {
          n_open[row]--;
          at = MIN (stack->parent, root);
          continue;
        }
      branches[at].first_child = branches[child - 1].next_sibling;
      at = child - 1;
      if (n_open[row]++ == 0 && row != 0)
        cprof_diff_grid_values (self->grid, row - 1, CPROF_DIFF_TOTAL)[run] += branches[at].total;
    }
}

static void
weigh_line (Gatherer *self, guint row, CprofCatalog *catalog, const CprofPlaceStats *stats)
{
  uint32_t number = cprof_pair_map_add (
      &self->line_numbers, row, cprof_catalog_site (catalog, stats->site)->line, self->lines->len);

  if (number == self->lines->len)
    g_array_append_vals (self->lines, &(Line){ row, 0, catalog, stats->site }, 1);
  g_array_index (self->lines, Line, number).weight += stats->weight;
}

/* One short run has too few samples to tell which line is the heaviest. */
static void
choose_lines (Gatherer *self)
{
  g_autofree const Line **chosen = g_new0 (const Line *, self->grid->table.rows->len + 1);

  for (guint i = 0; i < self->lines->len; i++)
    {
      const Line *line = &g_array_index (self->lines, Line, i);
      guint row = line->row;

      if (chosen[row] != NULL && chosen[row]->weight >= line->weight)
        continue;
      chosen[row] = line;
      cprof_diff_grid_row (self->grid, row)->catalog = line->catalog;
      cprof_diff_grid_row (self->grid, row)->site = line->site;
    }
}

static void
gather_places (Gatherer *self, size_t run)
{
  const CprofDiffRun *each = &self->grid->runs[run];
  const GArray *places = cprof_summary_places (each->summary, each->source);
  CprofCatalog *catalog = each->summary->catalog;

  for (guint i = 0; i < places->len; i++)
    {
      const CprofPlaceStats *stats = &g_array_index (places, CprofPlaceStats, i);
      guint row = find_row (self, find_key (self, catalog, stats->site), catalog, stats->site);

      cprof_diff_grid_values (self->grid, row, CPROF_DIFF_SELF)[run] += stats->weight;
      if (run >= self->grid->n_before)
        weigh_line (self, row, catalog, stats);
      /* It has no own caller, and its other calls belong to other places. */
      if (!cprof_site_is_own (catalog, stats->site))
        cprof_diff_grid_values (self->grid, row, CPROF_DIFF_TOTAL)[run] += stats->weight;
    }
}

static void
gather_functions (Gatherer *self, size_t run)
{
  const CprofSummary *summary = self->grid->runs[run].summary;
  const CprofEventStats *event =
      &g_array_index (summary->events, CprofEventStats, self->grid->runs[run].source);
  /* By function, counted from 1. */
  g_autofree guint *rows = g_new0 (guint, cprof_catalog_n_sites (summary->catalog) + 1);

  if (self->grid->is_of_places)
    gather_places (self, run);
  for (guint i = 0; i < event->functions->len; i++)
    {
      const CprofFunctionStats *stats = &g_array_index (event->functions, CprofFunctionStats, i);
      guint row;

      if (self->grid->is_of_places && !cprof_site_is_own (summary->catalog, stats->hot_site))
        continue;
      row = find_row (self, find_key (self, summary->catalog, stats->hot_site), summary->catalog,
                      stats->hot_site);
      rows[stats->site] = row + 1;
      if (!self->grid->is_of_places)
        cprof_diff_grid_values (self->grid, row, CPROF_DIFF_SELF)[run] += stats->self;
    }
  add_totals (self, run, event->stack_weights, rows);
}

void
cprof_diff_grid_gather (CprofDiffGrid *grid, GHashTable *section_names, GStringChunk *strings)
{
  g_autoptr (GHashTable) known = g_hash_table_new (hash_key, equal_keys);
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (Line));
  Gatherer self = { grid, section_names, strings, .known = known, .lines = lines };

  grid->table.rows = g_array_new (FALSE, FALSE, sizeof (CprofDiffRow));
  grid->values = g_array_new (FALSE, TRUE, sizeof (double));
  for (size_t run = 0; run < grid->n_runs; run++)
    if (grid->table.event == NULL)
      gather_sections (&self, run);
    else
      gather_functions (&self, run);
  choose_lines (&self);
  cprof_pair_map_clear (&self.line_numbers);
  cprof_stable_array_clear (&self.keys);

  /* What was not measured is NaN, where so far it has been 0. */
  for (guint row = 0; row < grid->table.rows->len; row++)
    for (size_t run = 0; run < grid->n_runs; run++)
      if (cprof_diff_grid_values (grid, row, CPROF_DIFF_CALLS)[run] == 0)
        {
          cprof_diff_grid_values (grid, row, CPROF_DIFF_P50)[run] = NAN;
          cprof_diff_grid_values (grid, row, CPROF_DIFF_P99)[run] = NAN;
          if (grid->table.event != NULL)
            cprof_diff_grid_values (grid, row, CPROF_DIFF_CALLS)[run] = NAN;
        }
}
