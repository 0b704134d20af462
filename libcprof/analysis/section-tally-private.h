/* The sums behind a section tally, for the files that add to them and that read them. */
#pragma once

#include "analysis/path-table.h"
#include "analysis/section-tally.h"

/* Time off the CPU. Sums are unsigned, so that absurd times in a file wrap and do no more. */
typedef struct
{
  uint64_t all_ns;
  uint64_t preempted_ns;
} Waited;

/* The end of one wait, with the thread's total waiting up to then. */
typedef struct
{
  int64_t end_ns;
  Waited waited;
} WaitEnd;

/* A section that does not nest, and whose waits are not counted yet. */
typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site;
} Unsettled;

/* The sums that count a recursive section only once, at its outermost call. */
typedef struct
{
  uint64_t ns;
  double overhead_ns;
  Waited waited;
} Total;

typedef struct
{
  uint32_t innermost; /* 1 + the depth of the current thread's innermost open one, or 0 */
  uint32_t slowest_thread;
  uint64_t self_ns;
  uint64_t sum_ns;
  uint64_t inverse_min_ns; /* inverted, so that zero means none */
  uint64_t end_max_ns;     /* plus 1, likewise */
  CprofHistogram lengths;
  Total total;
  Waited self_waited;
  int64_t slowest_start_ns;
  uint64_t n_cut;
  uint64_t n_unfinished;
  uint64_t n_spans;
  gboolean has_async;
} Site;

typedef struct
{
  int64_t start_ns;
  uint64_t children_ns;
  uint64_t serial; /* of sections begun on the thread */
  uint32_t site;
  uint32_t path; /* not set before the end of the batch in which it began */
  uint32_t path_hash;
  uint32_t visit; /* its index in Deferred.visits */
  uint32_t outer; /* the site's `innermost` before this began */
  gboolean has_recursed;
  Total recursed; /* of finished sections of this site inside it, should it never finish */
  Waited waited_before;
  Waited children_waited;
} Open;

typedef struct
{
  Open *open;
  uint32_t n_open;
  uint32_t capacity;
  uint64_t n_begun;
  GArray *waits;     /* of WaitEnd, after one of zeros; or NULL */
  guint next_wait;   /* the first that the edges have not passed */
  GArray *unsettled; /* of Unsettled, as they came; or NULL */
} Thread;

struct CprofSectionTally
{
  CprofCatalog *catalog;
  GArray *sites;
  GArray *threads;
  uint32_t current_thread;
  CprofPathTable *paths; /* NULL unless kept */
};

static inline Site *
find_site (CprofSectionTally *self, uint32_t site)
{
  if (G_UNLIKELY (site >= self->sites->len))
    g_array_set_size (self->sites, site + 1);
  return &g_array_index (self->sites, Site, site);
}

static inline Thread *
find_thread (CprofSectionTally *self, uint32_t thread)
{
  if (thread >= self->threads->len)
    g_array_set_size (self->threads, thread + 1);
  return &g_array_index (self->threads, Thread, thread);
}

/* Points each site's `innermost` at the open sections of thread @number. */
Thread *cprof_section_tally_switch_thread (CprofSectionTally *self, uint32_t number);
/* Counts the waits known so far in every section that was held back for later ones. */
void cprof_section_tally_settle (CprofSectionTally *self);

static inline void
add_waited (Waited *sum, Waited part)
{
  sum->all_ns += part.all_ns;
  sum->preempted_ns += part.preempted_ns;
}

static inline Waited
subtract_waited (Waited whole, Waited part)
{
  return (Waited){ whole.all_ns - part.all_ns, whole.preempted_ns - part.preempted_ns };
}

static inline void
add_total (Total *sum, const Total *part)
{
  sum->ns += part->ns;
  sum->overhead_ns += part->overhead_ns;
  add_waited (&sum->waited, part->waited);
}

/* Keeps one entry spare past the open sections, where a leaf section's path is stored. */
static inline void
make_room (Thread *thread, uint32_t n_places)
{
  if (G_LIKELY (thread->n_open + n_places <= thread->capacity))
    return;
  thread->capacity = MAX (4, thread->capacity * 2);
  thread->open = g_renew (Open, thread->open, thread->capacity);
}

/* Adds to a site's total, unless an open section of that site will count the same time. */
__attribute__ ((always_inline)) static inline void
add_once (Thread *thread, Site *stats, const Total *total)
{
  Open *outer;

  if (stats->innermost == 0)
    {
      add_total (&stats->total, total);
      return;
    }
  outer = &thread->open[stats->innermost - 1];
  if (!outer->has_recursed)
    outer->recursed = (Total){ 0 };
  outer->has_recursed = TRUE;
  add_total (&outer->recursed, total);
}
