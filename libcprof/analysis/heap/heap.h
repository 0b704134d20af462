/* What `cprof record --heap` saw, by place and by stack. Under a time range or a choice of threads,
 * every figure is of the blocks that those allocated. */
#pragma once

#include "analysis/summary.h"
#include "events/heap-events.h"

/* Some blocks. Where allocations were sampled, bytes and calls are estimates. */
typedef struct
{
  double bytes;
  double calls;
  double bytes_variance;
  double calls_variance;
  int64_t n_samples;
} CprofHeapSum;

/* The costs of one stack, of one place, or of all. */
typedef struct
{
  uint32_t stack; /* of a place, any of its stacks; CPROF_NONE where it is unknown */
  uint32_t site;  /* the place; likewise */
  CprofHeapSum allocated;
  CprofHeapSum temporary; /* freed before their thread allocated again */
  CprofHeapSum at_peak;
  CprofHeapSum leaked; /* live when their process, the recording or the range ended */
} CprofHeapCosts;

/* The heap of malloc(), a program's own pool, or the anonymous mappings, in all processes. */
typedef struct
{
  const char *pool; /* NULL for malloc() */
  CprofHeapCosts total;
  int64_t peak_time_ns; /* or CPROF_UNKNOWN */
  GArray *stacks;       /* of CprofHeapCosts, in no order */
  GArray *places;       /* of CprofHeapCosts, by bytes allocated, most first */
} CprofHeapStats;

struct CprofHeapSummary
{
  GArray *heaps;          /* of CprofHeapStats; the first is malloc()'s */
  int64_t interval_bytes; /* 0 where every allocation was taken; or CPROF_UNKNOWN */
  /* The exact counts of malloc()'s heap, or 0. They do not hold for a part of the run. */
  uint64_t n_calls;
  uint64_t n_bytes;
  gboolean has_lost;   /* records were lost, so a block that seems leaked may have been freed */
  gboolean is_running; /* a process was not seen to end, and may yet have freed its blocks */
};

/* Returns the heap of @pool, which is NULL for malloc(); or NULL if there is none. */
const CprofHeapStats *cprof_summary_find_heap (const CprofSummary *summary, const char *pool);
/* Returns the heap that @event shows, and sets @measure; or NULL. @event may be any number. */
const CprofHeapStats *cprof_summary_heap_of_event (const CprofSummary *summary, uint32_t event,
                                                   CprofHeapMeasure *measure);

const CprofHeapSum *cprof_heap_costs_sum (const CprofHeapCosts *costs, CprofHeapMeasure measure);
double cprof_heap_costs_value (const CprofHeapCosts *costs, CprofHeapMeasure measure);
/* How far the truth is from that value at most, 95 times in 100. */
double cprof_heap_costs_margin (const CprofHeapCosts *costs, CprofHeapMeasure measure);
/* The place with the most of @measure, or NULL if none has any. */
const CprofHeapCosts *cprof_heap_find_largest (const CprofHeapStats *heap,
                                               CprofHeapMeasure measure);
/* The largest share that @place has of any measure of @heap. */
double cprof_heap_place_share (const CprofHeapStats *heap, const CprofHeapCosts *place);
/* The event of the measure of which it has that share. */
uint32_t cprof_heap_place_event (const CprofSummary *summary, const CprofHeapStats *heap,
                                 const CprofHeapCosts *place);
/* Returns a copy of the places, by what they kept, most first. */
GArray *cprof_heap_list_by_kept (const CprofHeapStats *heap);
/* The totals of @heap, with the exact calls and bytes where those hold. */
CprofHeapCosts cprof_heap_totals (const CprofSummary *summary, const CprofHeapStats *heap,
                                  gboolean is_part);
/* "19.1 MiB ± 2.20 MiB" or "4,000"; g_free() it. */
char *cprof_heap_costs_describe (const CprofHeapCosts *costs, CprofHeapMeasure measure);

/* Adds @part to @sum, or with a @sign of -1 takes it out. */
static inline void
cprof_heap_sum_add (CprofHeapSum *sum, const CprofHeapSum *part, int sign)
{
  sum->bytes += sign * part->bytes;
  sum->calls += sign * part->calls;
  sum->bytes_variance += sign * part->bytes_variance;
  sum->calls_variance += sign * part->calls_variance;
  sum->n_samples += sign * part->n_samples;
}

/* An estimate as a whole number, however absurd a file has made it. */
static inline int64_t
cprof_heap_round (double value)
{
  return (int64_t) (CLAMP (value, 0, 0x1p62) + 0.5);
}
