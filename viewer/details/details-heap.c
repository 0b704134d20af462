/* The rows that name who leaked, who allocates most often, and who grew between two snapshots. */
#include "details/details-private.h"

#include "analysis/heap/heap.h"

#define MAX_GROWERS 5

static void
add_place (CprofDetails *self, const CprofSummary *summary, const CprofHeapStats *heap,
           const CprofHeapCosts *place, CprofHeapMeasure measure, CprofHeapMeasure linked)
{
  CprofCatalog *catalog = summary->catalog;
  double value = cprof_heap_costs_value (place, measure);
  CprofDetailsRow *row;

  if (place->site == CPROF_NONE || value <= 0)
    return;
  row = cprof_details_add_link (
      self, cprof_word_site (catalog, place->site),
      measure == CPROF_HEAP_CALLS ? cprof_word_count (cprof_heap_round (value))
                                  : cprof_text_bytes (value),
      cprof_selection_of_site (place->site, cprof_heap_event_find (catalog, linked, heap->pool)));
  row->share = value / cprof_heap_costs_value (&heap->total, measure);
  row->note = cprof_word_location (cprof_catalog_site (catalog, place->site));
  row->tooltip = cprof_heap_costs_describe (place, measure);
}

static void
add_largest (CprofDetails *self, const CprofSummary *summary, CprofHeapMeasure measure)
{
  const CprofHeapStats *heap = cprof_summary_find_heap (summary, NULL);
  const CprofHeapCosts *place = heap != NULL ? cprof_heap_find_largest (heap, measure) : NULL;

  if (place != NULL)
    add_place (self, summary, heap, place, measure, measure);
}

static void
warn_of_losses (CprofDetails *self, const CprofSummary *summary)
{
  if (summary->heap != NULL && summary->heap->has_lost)
    cprof_details_add_fact (self, _ ("Records were lost"), g_strdup (""))->note =
        g_strdup (_ ("Blocks that were freed may seem kept"));
}

void
cprof_details_add_largest_leak (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofSummary *summary = question->summary;

  /* What outlives only a range or a recording is no leak. */
  if (summary->heap != NULL && (summary->heap->is_running || question->filter->to_ns < INT64_MAX))
    cprof_details_add_group (self, _ ("Most Memory Kept"), NULL, NULL);
  add_largest (self, summary, CPROF_HEAP_LEAKED);
  warn_of_losses (self, summary);
}

void
cprof_details_add_busiest_allocator (CprofDetails *self, const CprofDetailsQuestion *question)
{
  add_largest (self, question->summary, CPROF_HEAP_CALLS);
}

static gboolean
is_in_process (CprofCatalog *catalog, uint32_t thread, gpointer process)
{
  return cprof_catalog_thread (catalog, thread)->process == *(uint32_t *) process;
}

void
cprof_details_add_growers (CprofDetails *self, const CprofDetailsQuestion *question,
                           const CprofPoint *before, const CprofProgress *progress)
{
  CprofCatalog *catalog = cprof_trace_catalog (question->trace);
  const CprofPoint *point = &question->selection.point;
  uint32_t process = cprof_catalog_thread (catalog, point->thread)->process;
  CprofFilter phase = { before != NULL ? before->time_ns : 0, point->time_ns, is_in_process,
                        &process };
  g_autoptr (CprofSummary) summary = NULL;

  if (!cprof_catalog_has_heap (catalog)
      || (summary = cprof_summarize (question->trace, &phase, 0, progress, NULL)) == NULL)
    return;
  for (guint i = 0; i < summary->heap->heaps->len; i++)
    {
      const CprofHeapStats *heap = &g_array_index (summary->heap->heaps, CprofHeapStats, i);
      g_autoptr (GArray) places = cprof_heap_list_by_kept (heap);

      cprof_details_add_group (self, heap->pool ?: _ ("Who Grew"), NULL, NULL);
      /* The blocks may be freed later, so only what was allocated is sure to show in the source. */
      for (guint k = 0; k < MIN (places->len, MAX_GROWERS); k++)
        add_place (self, summary, heap, &g_array_index (places, CprofHeapCosts, k),
                   CPROF_HEAP_LEAKED, CPROF_HEAP_BYTES);
    }
  warn_of_losses (self, question->whole_summary ?: summary);
}
