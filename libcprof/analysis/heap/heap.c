/* Reads figures and their margins from a heap's costs. */
#include "analysis/heap/heap.h"

#include "util/text.h"

#include <math.h>

/* A normal variate lies within this many standard deviations 95 times in 100. */
#define Z 1.96

const CprofHeapStats *
cprof_summary_find_heap (const CprofSummary *summary, const char *pool)
{
  for (guint i = 0; summary->heap != NULL && i < summary->heap->heaps->len; i++)
    if (g_strcmp0 (g_array_index (summary->heap->heaps, CprofHeapStats, i).pool, pool) == 0)
      return &g_array_index (summary->heap->heaps, CprofHeapStats, i);
  return NULL;
}

const CprofHeapStats *
cprof_summary_heap_of_event (const CprofSummary *summary, uint32_t event, CprofHeapMeasure *measure)
{
  const char *pool;

  if (event >= cprof_catalog_n_events (summary->catalog)
      || !cprof_heap_event_parse (cprof_catalog_event (summary->catalog, event)->name, measure,
                                  &pool))
    return NULL;
  return cprof_summary_find_heap (summary, pool);
}

const CprofHeapSum *
cprof_heap_costs_sum (const CprofHeapCosts *costs, CprofHeapMeasure measure)
{
  if (measure == CPROF_HEAP_PEAK)
    return &costs->at_peak;
  return measure == CPROF_HEAP_LEAKED ? &costs->leaked : &costs->allocated;
}

double
cprof_heap_costs_value (const CprofHeapCosts *costs, CprofHeapMeasure measure)
{
  const CprofHeapSum *sum = cprof_heap_costs_sum (costs, measure);

  return measure == CPROF_HEAP_CALLS ? sum->calls : sum->bytes;
}

/* An estimate that came out low has too low a variance as well, which matters with few samples. So
 * this is the wider side of a score interval, whose variance grows with the supposed truth. */
double
cprof_heap_costs_margin (const CprofHeapCosts *costs, CprofHeapMeasure measure)
{
  const CprofHeapSum *sum = cprof_heap_costs_sum (costs, measure);
  double variance = measure == CPROF_HEAP_CALLS ? sum->calls_variance : sum->bytes_variance;
  double value = cprof_heap_costs_value (costs, measure);
  double shift;

  if (!(value > 0 && variance > 0))
    return 0;
  shift = Z * Z * variance / value / 2;
  return shift + sqrt (Z * Z * variance + shift * shift);
}

const CprofHeapCosts *
cprof_heap_find_largest (const CprofHeapStats *heap, CprofHeapMeasure measure)
{
  const CprofHeapCosts *largest = NULL;
  double most = 0;

  for (guint i = 0; i < heap->places->len; i++)
    {
      const CprofHeapCosts *place = &g_array_index (heap->places, CprofHeapCosts, i);

      if (cprof_heap_costs_value (place, measure) > most)
        most = cprof_heap_costs_value (largest = place, measure);
    }
  return largest;
}

static double
share_of (const CprofHeapStats *heap, const CprofHeapCosts *place, CprofHeapMeasure measure)
{
  return cprof_heap_costs_value (place, measure)
         / fmax (cprof_heap_costs_value (&heap->total, measure), 1);
}

static CprofHeapMeasure
find_main_measure (const CprofHeapStats *heap, const CprofHeapCosts *place)
{
  CprofHeapMeasure best = 0;

  for (CprofHeapMeasure measure = 1; measure < CPROF_N_HEAP_MEASURES; measure++)
    if (share_of (heap, place, measure) > share_of (heap, place, best))
      best = measure;
  return best;
}

double
cprof_heap_place_share (const CprofHeapStats *heap, const CprofHeapCosts *place)
{
  return share_of (heap, place, find_main_measure (heap, place));
}

uint32_t
cprof_heap_place_event (const CprofSummary *summary, const CprofHeapStats *heap,
                        const CprofHeapCosts *place)
{
  return cprof_heap_event_find (summary->catalog, find_main_measure (heap, place), heap->pool);
}

static int
compare_kept (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofHeapCosts *) b)->leaked.bytes,
                        ((const CprofHeapCosts *) a)->leaked.bytes);
}

GArray *
cprof_heap_list_by_kept (const CprofHeapStats *heap)
{
  GArray *places = g_array_copy (heap->places);

  g_array_sort (places, compare_kept);
  return places;
}

CprofHeapCosts
cprof_heap_totals (const CprofSummary *summary, const CprofHeapStats *heap, gboolean is_part)
{
  CprofHeapCosts total = heap->total;

  if (heap->pool == NULL && !is_part && summary->heap->n_calls > 0)
    total.allocated =
        (CprofHeapSum){ (double) summary->heap->n_bytes, (double) summary->heap->n_calls,
                        .n_samples = total.allocated.n_samples };
  return total;
}

static char *
format (double value, CprofHeapMeasure measure)
{
  return measure == CPROF_HEAP_CALLS ? cprof_text_count (cprof_heap_round (value))
                                     : cprof_text_bytes (value);
}

char *
cprof_heap_costs_describe (const CprofHeapCosts *costs, CprofHeapMeasure measure)
{
  double margin = cprof_heap_costs_margin (costs, measure);
  g_autofree char *value = format (cprof_heap_costs_value (costs, measure), measure);
  g_autofree char *spread = margin >= 0.5 ? format (margin, measure) : NULL;

  return g_strjoin (" ± ", value, spread, NULL);
}
