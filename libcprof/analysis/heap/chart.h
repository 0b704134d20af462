/* The live heap over time, in columns, split among its largest places. */
#pragma once

#include "analysis/heap/heap.h"

#define CPROF_HEAP_CHART_MAX_PLACES 7

/* The heap at the instant of one column at which it was largest, so that no spike is lost. */
typedef struct
{
  double total;
  double bytes[CPROF_HEAP_CHART_MAX_PLACES + 1]; /* of each place, and then of all the others */
} CprofHeapColumn;

typedef struct
{
  int64_t from_ns;
  int64_t to_ns;
  guint n_places;
  uint32_t places[CPROF_HEAP_CHART_MAX_PLACES]; /* sites; what lasts to the end comes first */
  double max_bytes;
  guint n_columns;
  CprofHeapColumn columns[];
} CprofHeapChart;

/* Charts @heap, which is from a summary of all of @trace, between two times that differ. Blocks
 * from before @from_ns count. Returns NULL only if @progress stops it; g_free() the result. */
CprofHeapChart *cprof_heap_chart_new (const CprofTrace *trace, const CprofHeapStats *heap,
                                      int64_t from_ns, int64_t to_ns, guint n_columns,
                                      const CprofProgress *progress, GError **error);
