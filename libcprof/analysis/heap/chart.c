/* Replays the heap's events, and keeps the fullest state of each column. */
#include "analysis/heap/chart.h"

#include "analysis/heap/blocks.h"
#include "util/pair-map.h"

typedef struct
{
  CprofSink sink;
  const char *pool;
  CprofHeapChart *chart;
  CprofHeapBlocks blocks;
  CprofPairMap bands; /* by stack, for the charted places */
  CprofHeapColumn live;
  guint n_begun; /* columns */
} Charter;

static double
most_held (const CprofHeapCosts *place)
{
  return fmax (place->at_peak.bytes, place->leaked.bytes);
}

static int
compare_held (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (most_held (b), most_held (a));
}

static int
compare_leaked (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofHeapCosts *) b)->leaked.bytes,
                        ((const CprofHeapCosts *) a)->leaked.bytes);
}

static void
choose_places (Charter *self, const CprofHeapStats *heap)
{
  g_autoptr (GArray) places = g_array_copy (heap->places);
  CprofHeapChart *chart = self->chart;

  g_array_sort (places, compare_held);
  g_array_set_size (places, MIN (places->len, CPROF_HEAP_CHART_MAX_PLACES));
  g_array_sort (places, compare_leaked);
  for (guint i = 0; i < places->len; i++)
    {
      const CprofHeapCosts *place = &g_array_index (places, CprofHeapCosts, i);

      if (place->site != CPROF_NONE && most_held (place) > 0)
        chart->places[chart->n_places++] = place->site;
    }
  for (guint i = 0; i < heap->stacks->len; i++)
    for (guint band = 0; band < chart->n_places; band++)
      if (g_array_index (heap->stacks, CprofHeapCosts, i).site == chart->places[band])
        cprof_pair_map_add (&self->bands, g_array_index (heap->stacks, CprofHeapCosts, i).stack, 0,
                            band);
}

/* A column starts with what was live before it. */
static void
begin_columns (Charter *self, guint n_columns)
{
  for (; self->n_begun < n_columns; self->n_begun++)
    self->chart->columns[self->n_begun] = self->live;
}

static void
drop_block (const CprofHeapBlock *block, gpointer data)
{
  Charter *self = data;

  self->live.total -= block->bytes;
  self->live.bytes[block->owner] -= block->bytes;
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  Charter *self = (Charter *) sink;
  CprofHeapChart *chart = self->chart;
  CprofHeapBlock *block;
  guint column = 0;

  if (event->time_ns >= chart->from_ns)
    {
      column = (guint) ((double) (event->time_ns - chart->from_ns) * chart->n_columns
                        / (double) (chart->to_ns - chart->from_ns));
      column = MIN (column, chart->n_columns - 1);
      begin_columns (self, column + 1);
    }
  if (event->kind == CPROF_EVENT_HEAP_END)
    {
      cprof_heap_blocks_end (&self->blocks, event->thread, drop_block, self);
      return;
    }

  block = cprof_heap_blocks_find (&self->blocks, event);
  if (block->weight > 0)
    drop_block (block, self);
  block->weight = 0;
  if (event->kind == CPROF_EVENT_FREE
      || g_strcmp0 (cprof_heap_pool_name (self->blocks.catalog, event), self->pool) != 0)
    return;
  *block = cprof_heap_block_of (
      event, MIN (cprof_pair_map_find (&self->bands, event->stack, 0), chart->n_places));
  self->live.total += block->bytes;
  self->live.bytes[block->owner] += block->bytes;
  if (event->time_ns >= chart->from_ns && self->live.total > chart->columns[column].total)
    chart->columns[column] = self->live;
}

CprofHeapChart *
cprof_heap_chart_new (const CprofTrace *trace, const CprofHeapStats *heap, int64_t from_ns,
                      int64_t to_ns, guint n_columns, const CprofProgress *progress, GError **error)
{
  g_autofree CprofHeapChart *chart = g_malloc0 (sizeof *chart + n_columns * sizeof *chart->columns);
  Charter self = {
    { NULL, take_event,
      ~(CPROF_KIND (CPROF_EVENT_ALLOC) | CPROF_KIND (CPROF_EVENT_FREE)
        | CPROF_KIND (CPROF_EVENT_HEAP_END)) },
    heap->pool,
    chart,
    { cprof_trace_catalog (trace) },
  };
  gboolean is_done;

  chart->from_ns = from_ns;
  chart->to_ns = to_ns;
  chart->n_columns = n_columns;
  choose_places (&self, heap);
  is_done = cprof_trace_replay (trace, &(CprofFilter){ 0, to_ns }, &self.sink, progress, error);
  begin_columns (&self, n_columns);
  cprof_heap_blocks_clear (&self.blocks);
  cprof_pair_map_clear (&self.bands);
  for (guint i = 0; i < n_columns; i++)
    chart->max_bytes = fmax (chart->max_bytes, chart->columns[i].total);
  return is_done ? g_steal_pointer (&chart) : NULL;
}
