/* A report's heap: its totals, who leaked, held and allocated the most, and the table of places. */
#include "analysis/heap/heap.h"

#include "analysis/place-set.h"
#include "base/duration.h"
#include "report/report.h"
#include "util/text.h"

/* Pools and mappings get fewer rows than the heap. */
#define POOL_ROW_DIVISOR 4

static CprofTable *
new_table (const CprofReportJob *job, const CprofTableClass *klass, const CprofHeapStats *heap)
{
  CprofTableScope scope = job->scope;

  scope.parent = heap;
  return cprof_table_new (klass, &scope);
}

static void
write_figure (CprofReportJob *job, const CprofHeapStats *heap, CprofHeapMeasure measure,
              const char *label)
{
  CprofHeapCosts total = cprof_heap_totals (job->scope.summary, heap, job->scope.is_part);
  const CprofHeapCosts *largest = cprof_heap_find_largest (heap, measure);
  g_autofree char *figure = cprof_heap_costs_describe (&total, measure);
  g_autoptr (GString) line = g_string_new (figure);

  if (measure == CPROF_HEAP_PEAK && heap->peak_time_ns != CPROF_UNKNOWN)
    g_string_append_printf (line, " at %s", cprof_format_duration (heap->peak_time_ns).text);
  if (largest != NULL && largest->site != CPROF_NONE)
    {
      g_autofree char *place = cprof_place_describe (job->catalog, largest->site);

      g_string_append_printf (line, ", %.0f%% from %s",
                              100 * cprof_heap_costs_value (largest, measure)
                                  / cprof_heap_costs_value (&heap->total, measure),
                              place);
    }
  cprof_text_page_line (&job->page, "  %-12s %s", label, line->str);
}

static char *
dup_title (const CprofHeapSummary *all, const CprofHeapStats *heap)
{
  g_autofree char *interval = cprof_text_bytes ((double) all->interval_bytes);
  g_autofree char *name = heap->pool != NULL ? g_strconcat ("Pool ", heap->pool, NULL) : NULL;

  if (g_strcmp0 (heap->pool, CPROF_HEAP_MAPPINGS) == 0)
    return g_strdup ("Anonymous mappings (" CPROF_HEAP_MAPPINGS ")");
  if (all->interval_bytes <= 0)
    return g_strdup (name ?: "Heap");
  return g_strdup_printf ("%s (estimated from a sample every %s)", name ?: "Heap", interval);
}

static void
write_heap (CprofReportJob *job, const CprofHeapStats *heap)
{
  const CprofHeapSummary *all = job->scope.summary->heap;
  g_autoptr (CprofTable) table =
      new_table (job, job->scope.has_range ? &cprof_heap_by_kept_table : &cprof_heap_table, heap);
  g_autofree char *title = dup_title (all, heap);
  CprofTextPage page = job->page;

  cprof_report_write_title (job, title);
  if (job->scope.is_part)
    cprof_text_page_line (&page, "  Only the blocks that this part of the run allocated count.");
  write_figure (job, heap, CPROF_HEAP_LEAKED,
                all->is_running || job->scope.has_range ? "Live at end" : "Never freed");
  write_figure (job, heap, CPROF_HEAP_PEAK, "Peak");
  write_figure (job, heap, CPROF_HEAP_BYTES, "Allocated");
  write_figure (job, heap, CPROF_HEAP_CALLS, "Calls");
  if (all->has_lost)
    cprof_text_page_line (&page, "  Records were lost, so blocks that were freed may seem kept.");
  if (g_strcmp0 (job->sort, "calls") == 0)
    cprof_table_sort (table, cprof_table_class_find (table->klass, "calls"), TRUE);
  if (heap->pool != NULL && page.limit != G_MAXUINT)
    page.limit = MAX (page.limit / POOL_ROW_DIVISOR, 1);
  cprof_table_write_text (table, &page);
}

void
cprof_report_heap_text (CprofReportJob *job)
{
  const CprofHeapSummary *all = job->scope.summary->heap;

  for (guint i = 0; all != NULL && i < all->heaps->len; i++)
    write_heap (job, &g_array_index (all->heaps, CprofHeapStats, i));
}

static void
write_members (CprofReportJob *job, const CprofHeapStats *heap)
{
  static const char *const keys[CPROF_N_HEAP_MEASURES][2] = {
    [CPROF_HEAP_BYTES] = { "bytes", "bytes_margin" },
    [CPROF_HEAP_CALLS] = { "calls", "calls_margin" },
    [CPROF_HEAP_PEAK] = { "peak_bytes", "peak_bytes_margin" },
    [CPROF_HEAP_LEAKED] = { "leaked_bytes", "leaked_bytes_margin" },
  };
  CprofHeapCosts total = cprof_heap_totals (job->scope.summary, heap, job->scope.is_part);
  g_autoptr (CprofTable) table = new_table (job, &cprof_heap_by_bytes_table, heap);

  for (int i = 0; i < CPROF_N_HEAP_MEASURES; i++)
    {
      cprof_json_integer (&job->json, keys[i][0],
                          cprof_heap_round (cprof_heap_costs_value (&total, i)));
      cprof_json_integer (&job->json, keys[i][1],
                          cprof_heap_round (cprof_heap_costs_margin (&total, i)));
    }
  cprof_json_integer (&job->json, "peak_time_ns", heap->peak_time_ns);
  cprof_table_write_json (table, table->klass->key, &job->json);
}

void
cprof_report_heap_json (CprofReportJob *job)
{
  const CprofHeapSummary *all = job->scope.summary->heap;
  CprofJson *json = &job->json;

  if (all == NULL)
    return;
  cprof_json_open_object (json, "heap");
  cprof_json_integer (json, "interval_bytes", all->interval_bytes);
  cprof_json_boolean (json, "records_lost", all->has_lost);
  cprof_json_boolean (json, "still_running", all->is_running);
  write_members (job, &g_array_index (all->heaps, CprofHeapStats, 0));
  cprof_json_open_array (json, "pools");
  for (guint i = 1; i < all->heaps->len; i++)
    {
      cprof_json_open_object (json, NULL);
      cprof_json_text (json, "name", g_array_index (all->heaps, CprofHeapStats, i).pool);
      write_members (job, &g_array_index (all->heaps, CprofHeapStats, i));
      cprof_json_close (json);
    }
  cprof_json_close (json);
  cprof_json_close (json);
}
