/* Adds up allocations and frees by stack, in one pass and with a constant step for each. */
#include "analysis/heap/tally.h"

#include "analysis/heap/blocks.h"
#include "analysis/heap/sections.h"
#include "analysis/place-set.h"

#define MAX_QUEUED 64
#define N_RECENT_CELLS 1024

/* One stack of one pool. Its at_peak is written only when it next changes after a peak: until
 * then, what it has live is what it had at the peak. */
typedef struct
{
  CprofHeapCosts costs; /* of those leaked, only the blocks of processes that have ended */
  CprofHeapSum live;
  uint64_t n_peaks; /* its pool's, when at_peak was written */
  uint32_t pool;
} Cell;

typedef struct
{
  const char *name;
  double live_bytes;
  double peak_bytes;
  int64_t peak_time_ns;
  uint64_t n_peaks;
} Pool;

/* An allocation or a free, which waits while the processor fetches its entry. */
typedef struct
{
  CprofHeapBlock *entry;
  CprofHeapBlock block; /* has no weight in a free */
  int64_t time_ns;
  uint32_t flags;
} Change;

typedef struct
{
  uint32_t stack;
  uint32_t cell; /* plus 1, or 0 */
} RecentCell;

struct CprofHeapTally
{
  CprofCatalog *catalog;
  CprofHeapBlocks blocks;
  CprofHeapSections *sections;
  GArray *cells;
  GArray *pools;             /* the first is malloc() */
  CprofPairMap cell_numbers; /* by pool and stack */
  CprofPairMap pool_numbers; /* by site and whether it is of mappings */
  CprofPlaceSet places;
  CprofHeapSummary facts; /* without heaps */
  gboolean has_events;
  RecentCell recent_cells[N_RECENT_CELLS]; /* of malloc(), by the low bits of their stacks */
  Change queue[MAX_QUEUED];
  guint n_queued;
};

static uint32_t
intern_pool (CprofHeapTally *self, const char *name)
{
  for (guint i = 0; i < self->pools->len; i++)
    if (g_strcmp0 (g_array_index (self->pools, Pool, i).name, name) == 0)
      return i;
  g_array_append_vals (self->pools, &(Pool){ name, .peak_time_ns = CPROF_UNKNOWN }, 1);
  return self->pools->len - 1;
}

static uint32_t
find_pool (CprofHeapTally *self, const CprofEvent *alloc)
{
  uint32_t is_mapped = alloc->flags & CPROF_ALLOC_MAPPED, number;

  if (alloc->site == CPROF_NONE && !is_mapped)
    return 0;
  number = cprof_pair_map_find (&self->pool_numbers, alloc->site, is_mapped);
  if (number != CPROF_NONE)
    return number;
  return cprof_pair_map_add (&self->pool_numbers, alloc->site, is_mapped,
                             intern_pool (self, cprof_heap_pool_name (self->catalog, alloc)));
}

static uint32_t
intern_cell (CprofHeapTally *self, uint32_t pool, uint32_t stack)
{
  uint32_t number = cprof_pair_map_add (&self->cell_numbers, pool, stack, self->cells->len);

  if (number == self->cells->len)
    g_array_append_vals (self->cells, &(Cell){ { stack }, .pool = pool }, 1);
  return number;
}

static inline uint32_t
find_cell (CprofHeapTally *self, uint32_t pool, uint32_t stack)
{
  RecentCell *recent = &self->recent_cells[stack % N_RECENT_CELLS];

  if (pool != 0)
    return intern_cell (self, pool, stack);
  if (recent->cell == 0 || recent->stack != stack)
    *recent = (RecentCell){ stack, intern_cell (self, pool, stack) + 1 };
  return recent->cell - 1;
}

static inline CprofHeapSum
sum_of (const CprofHeapBlock *block)
{
  double weight = block->weight, miss = weight == 1 ? 0 : 1 - 1 / weight;

  return (CprofHeapSum){ block->bytes, weight, block->bytes * block->bytes * miss,
                         weight * weight * miss, 1 };
}

static inline Cell *
change_live (CprofHeapTally *self, uint32_t number, const CprofHeapSum *sum, int sign)
{
  Cell *cell = &g_array_index (self->cells, Cell, number);
  Pool *pool = &g_array_index (self->pools, Pool, cell->pool);

  if (cell->n_peaks != pool->n_peaks)
    {
      cell->costs.at_peak = cell->live;
      cell->n_peaks = pool->n_peaks;
    }
  cprof_heap_sum_add (&cell->live, sum, sign);
  /* Leave no rounding error behind the last block. */
  if (cell->live.n_samples == 0)
    cell->live = (CprofHeapSum){ 0 };
  pool->live_bytes += sign * sum->bytes;
  return cell;
}

static inline void
take_free (CprofHeapTally *self, CprofHeapBlock *block, gboolean is_temporary)
{
  CprofHeapSum sum;
  Cell *cell;

  if (block->weight == 0)
    return;
  sum = sum_of (block);
  cell = change_live (self, block->owner, &sum, -1);
  if (is_temporary)
    cprof_heap_sum_add (&cell->costs.temporary, &sum, 1);
  block->weight = 0;
}

static inline void
take_alloc (CprofHeapTally *self, const Change *alloc)
{
  CprofHeapSum sum = sum_of (&alloc->block);
  Cell *cell;
  Pool *pool;

  /* A number is reused only after a free, so that one is missing, and others may be. */
  if (alloc->entry->weight > 0)
    {
      take_free (self, alloc->entry, FALSE);
      self->facts.has_lost = TRUE;
    }
  *alloc->entry = alloc->block;
  cell = change_live (self, alloc->block.owner, &sum, 1);
  pool = &g_array_index (self->pools, Pool, cell->pool);
  if (pool->live_bytes > pool->peak_bytes)
    {
      pool->peak_bytes = pool->live_bytes;
      pool->peak_time_ns = alloc->time_ns;
      pool->n_peaks++;
    }
  if (!(alloc->flags & CPROF_ALLOC_CONTINUED))
    cprof_heap_sum_add (&cell->costs.allocated, &sum, 1);
}

static void
take_queue (CprofHeapTally *self)
{
  for (const Change *change = self->queue; change < self->queue + self->n_queued; change++)
    if (change->block.weight > 0)
      take_alloc (self, change);
    else
      take_free (self, change->entry, (change->flags & CPROF_FREE_TEMPORARY) != 0);
  self->n_queued = 0;
}

static inline void
enqueue (CprofHeapTally *self, const CprofEvent *event, CprofHeapBlock block)
{
  CprofHeapBlock *entry = cprof_heap_blocks_find (&self->blocks, event);

  __builtin_prefetch (entry, 1);
  self->queue[self->n_queued++] = (Change){ entry, block, event->time_ns, event->flags };
  if (self->n_queued == MAX_QUEUED)
    take_queue (self);
}

static void
enqueue_alloc (CprofHeapTally *self, const CprofEvent *alloc)
{
  uint32_t pool = find_pool (self, alloc);
  CprofHeapBlock block = cprof_heap_block_of (alloc, find_cell (self, pool, alloc->stack));

  enqueue (self, alloc, block);
  if (pool == 0 && !(alloc->flags & CPROF_ALLOC_CONTINUED))
    cprof_heap_sections_add_alloc (self->sections, alloc, block.weight, block.bytes);
}

static void
drop_block (const CprofHeapBlock *block, gpointer self)
{
  CprofHeapSum sum = sum_of (block);

  change_live (self, block->owner, &sum, -1);
}

static void
leak_block (const CprofHeapBlock *block, gpointer self)
{
  CprofHeapSum sum = sum_of (block);

  cprof_heap_sum_add (&change_live (self, block->owner, &sum, -1)->costs.leaked, &sum, 1);
}

void
cprof_heap_tally_add (CprofHeapTally *self, const CprofEvent *event)
{
  if (event->kind == CPROF_EVENT_ALLOC)
    enqueue_alloc (self, event);
  else if (event->kind == CPROF_EVENT_FREE)
    enqueue (self, event, (CprofHeapBlock){ 0 });
  else if (event->kind == CPROF_EVENT_HEAP_COUNT)
    {
      self->facts.n_calls += event->id;
      self->facts.n_bytes += event->bytes;
      if (event->value >= 0)
        self->facts.interval_bytes =
            MAX (self->facts.interval_bytes, cprof_heap_round (event->value));
    }
  else if (event->kind == CPROF_EVENT_HEAP_END)
    {
      take_queue (self);
      /* No program frees its blocks before an exec(), and none is the worse for it. */
      cprof_heap_blocks_end (&self->blocks, event->thread,
                             event->flags & CPROF_HEAP_END_EXEC ? drop_block : leak_block, self);
      self->facts.has_lost |= (event->flags & CPROF_HEAP_END_LOST) != 0;
      self->facts.is_running |= (event->flags & CPROF_HEAP_END_CUT) != 0;
    }
  else
    {
      cprof_heap_sections_add_span (self->sections, event);
      return;
    }
  self->has_events = TRUE;
}

void
cprof_heap_tally_edges (CprofHeapTally *self, uint32_t thread, const CprofEdge *edges,
                        size_t n_edges)
{
  cprof_heap_sections_add_edges (self->sections, thread, edges, n_edges);
}

static void
add_costs (CprofHeapCosts *sum, const CprofHeapCosts *part)
{
  cprof_heap_sum_add (&sum->allocated, &part->allocated, 1);
  cprof_heap_sum_add (&sum->temporary, &part->temporary, 1);
  cprof_heap_sum_add (&sum->at_peak, &part->at_peak, 1);
  cprof_heap_sum_add (&sum->leaked, &part->leaked, 1);
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  const CprofHeapCosts *x = a, *y = b;

  return CPROF_COMPARE (y->allocated.bytes, x->allocated.bytes) ?: CPROF_COMPARE (x->site, y->site);
}

static void
clear_heap (gpointer data)
{
  g_array_unref (((CprofHeapStats *) data)->stacks);
  g_array_unref (((CprofHeapStats *) data)->places);
}

static GArray *
list_heaps (CprofHeapTally *self)
{
  GArray *heaps = g_array_new (FALSE, FALSE, sizeof (CprofHeapStats));
  g_auto (CprofPairMap) rows = { 0 }; /* by pool and place */

  g_array_set_clear_func (heaps, clear_heap);
  for (guint i = 0; i < self->pools->len; i++)
    {
      const Pool *pool = &g_array_index (self->pools, Pool, i);
      CprofHeapStats heap = {
        .pool = pool->name,
        .total = { CPROF_NONE, CPROF_NONE },
        .peak_time_ns = pool->peak_time_ns,
        .stacks = g_array_new (FALSE, FALSE, sizeof (CprofHeapCosts)),
        .places = g_array_new (FALSE, FALSE, sizeof (CprofHeapCosts)),
      };

      g_array_append_val (heaps, heap);
    }

  for (guint i = 0; i < self->cells->len; i++)
    {
      const Cell *cell = &g_array_index (self->cells, Cell, i);
      CprofHeapStats *heap = &g_array_index (heaps, CprofHeapStats, cell->pool);
      CprofHeapCosts costs = cell->costs;
      uint32_t row;

      if (cell->n_peaks != g_array_index (self->pools, Pool, cell->pool).n_peaks)
        costs.at_peak = cell->live;
      cprof_heap_sum_add (&costs.leaked, &cell->live, 1);
      costs.site = cprof_place_set_find (&self->places, costs.stack);
      g_array_append_val (heap->stacks, costs);
      add_costs (&heap->total, &costs);
      row = cprof_pair_map_add (&rows, cell->pool, costs.site, heap->places->len);
      if (row == heap->places->len)
        g_array_append_val (heap->places, costs);
      else
        add_costs (&g_array_index (heap->places, CprofHeapCosts, row), &costs);
    }

  for (guint i = 0; i < heaps->len; i++)
    g_array_sort (g_array_index (heaps, CprofHeapStats, i).places, compare_places);
  return heaps;
}

/* A time range may end before the HEAP_END that tells of losses, but the recorder warns too. */
static gboolean
is_warned_of_losses (CprofCatalog *catalog)
{
  g_auto (GStrv) words = cprof_catalog_dup_keys_and_warnings (catalog);

  return cprof_catalog_info (catalog)->n_dropped > 0
         || g_strv_contains ((const char *const *) words, "heap.lost");
}

CprofHeapSummary *
cprof_heap_tally_summarize (CprofHeapTally *self)
{
  CprofHeapSummary *heap;

  if (!self->has_events && !cprof_catalog_has_heap (self->catalog))
    return NULL;
  take_queue (self);
  heap = g_memdup2 (&self->facts, sizeof self->facts);
  heap->heaps = list_heaps (self);
  heap->has_lost |= is_warned_of_losses (self->catalog);
  heap->is_running |= cprof_heap_blocks_has_running (&self->blocks);
  return heap;
}

void
cprof_heap_tally_fill_sections (CprofHeapTally *self, CprofSummary *summary)
{
  cprof_heap_sections_fill (self->sections, summary);
}

void
cprof_heap_summary_free (CprofHeapSummary *self)
{
  g_array_unref (self->heaps);
  g_free (self);
}

CprofHeapTally *
cprof_heap_tally_new (CprofCatalog *catalog)
{
  CprofHeapTally *self = g_new0 (CprofHeapTally, 1);

  self->catalog = self->blocks.catalog = self->places.catalog = catalog;
  self->sections = cprof_heap_sections_new (catalog);
  self->cells = g_array_new (FALSE, FALSE, sizeof (Cell));
  self->pools = g_array_new (FALSE, FALSE, sizeof (Pool));
  self->facts.interval_bytes = CPROF_UNKNOWN;
  intern_pool (self, NULL);
  return self;
}

void
cprof_heap_tally_free (CprofHeapTally *self)
{
  cprof_heap_blocks_clear (&self->blocks);
  cprof_heap_sections_free (self->sections);
  g_array_unref (self->cells);
  g_array_unref (self->pools);
  cprof_pair_map_clear (&self->cell_numbers);
  cprof_pair_map_clear (&self->pool_numbers);
  cprof_place_set_clear (&self->places);
  g_free (self);
}
