/* Adds up sections by site and by path, in memory that follows the names and not the calls. */
#include "analysis/section-tally-private.h"

#define MAX_OWED 512
#define MAX_UNSETTLED 16384

/* The thread's time off the CPU before @time_ns, where @next is the first wait to end after it. */
static inline Waited
waited_until (const GArray *waits, guint next, int64_t time_ns)
{
  const WaitEnd *last = &g_array_index (waits, WaitEnd, next - 1), *wait = last + 1;
  Waited waited = last->waited;
  uint64_t part_ns;

  if (next == waits->len)
    return waited;
  part_ns = wait->waited.all_ns - waited.all_ns;
  part_ns -= MIN (part_ns, (uint64_t) (wait->end_ns - time_ns));
  waited.all_ns += part_ns;
  waited.preempted_ns += wait->waited.preempted_ns != waited.preempted_ns ? part_ns : 0;
  return waited;
}

/* For edges, whose @time_ns never goes back. */
static Waited
waited_before (Thread *thread, int64_t time_ns)
{
  while (thread->next_wait < thread->waits->len
         && g_array_index (thread->waits, WaitEnd, thread->next_wait).end_ns <= time_ns)
    thread->next_wait++;
  return waited_until (thread->waits, thread->next_wait, time_ns);
}

static Waited
search_waited_before (const GArray *waits, int64_t time_ns)
{
  guint low = 1, high = waits->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (waits, WaitEnd, middle).end_ns <= time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return waited_until (waits, low, time_ns);
}

/* A section whose path is yet to be looked up. */
typedef struct
{
  uint64_t self_ns;
  uint32_t hash;
  uint32_t site;
  uint32_t depth;
  uint32_t guess;
} Visit;

typedef struct
{
  uint16_t *cell;
  size_t offset; /* of the Site whose histogram has it, in an array that may move */
} Count;

/* Histogram counts and path look-ups, put off to the end of a batch. With many names most miss the
 * cache, and prefetching them together costs far less than waiting for each in turn. */
typedef struct
{
  Count *counts;
  size_t n_counts;
  Visit *visits; /* in the order begun */
  size_t n_visits;
  uint64_t first_serial; /* of the sections among them */
} Deferred;

static inline void
flush_counts (CprofSectionTally *self, Deferred *deferred)
{
  for (const Count *count = deferred->counts; count < deferred->counts + deferred->n_counts;
       count++)
    if (G_UNLIKELY (++*count->cell == 0))
      cprof_histogram_carry (&((Site *) (void *) (self->sites->data + count->offset))->lengths,
                             count->cell);
  deferred->n_counts = 0;
}

static inline uint32_t
defer_visit (CprofSectionTally *self, const Thread *thread, Deferred *deferred, uint32_t site,
             uint64_t self_ns)
{
  uint32_t depth = thread->n_open;
  uint32_t hash =
      cprof_path_hash (depth > 0 ? thread->open[depth - 1].path_hash : CPROF_PATH_TOP_HASH, site);

  cprof_path_table_prefetch (self->paths, hash);
  deferred->visits[deferred->n_visits++] = (Visit){ self_ns, hash, site, depth };
  return hash;
}

/* The last section begun at each depth is the parent of the next one below it. */
static inline void
flush_visits (CprofSectionTally *self, Thread *thread, const Deferred *deferred)
{
  const Visit *end = deferred->visits + deferred->n_visits;

  for (Visit *visit = deferred->visits; visit < end; visit++)
    visit->guess = cprof_path_table_guess (self->paths, visit->hash);
  for (const Visit *visit = deferred->visits; visit < end; visit++)
    {
      Open *open = &thread->open[visit->depth];

      open->path = cprof_path_table_visit (self->paths, visit->guess,
                                           visit->depth > 0 ? open[-1].path : CPROF_NONE,
                                           visit->site, visit->self_ns);
    }
}

__attribute__ ((always_inline)) static inline void
count_call (CprofSectionTally *self, Deferred *deferred, Site *stats, uint32_t thread,
            int64_t start_ns, uint64_t length_ns, uint32_t ending)
{
  uint16_t *cell;

  if (G_UNLIKELY (ending == CPROF_EDGE_END_CUT))
    {
      stats->n_cut++;
      return;
    }
  stats->sum_ns += length_ns;
  stats->inverse_min_ns = MAX (stats->inverse_min_ns, ~length_ns);
  if (G_UNLIKELY (length_ns >= stats->end_max_ns))
    {
      stats->end_max_ns = length_ns + 1;
      stats->slowest_thread = thread;
      stats->slowest_start_ns = start_ns;
    }

  cell = cprof_histogram_claim (&stats->lengths, (int64_t) length_ns);
  if (G_LIKELY (cell != NULL))
    {
      __builtin_prefetch (cell, 1);
      deferred->counts[deferred->n_counts++] =
          (Count){ cell, (size_t) ((char *) stats - self->sites->data) };
      return;
    }
  flush_counts (self, deferred);
  cprof_histogram_add (&stats->lengths, (int64_t) length_ns);
}

/* What stays the same through one batch of edges. */
typedef struct
{
  uint32_t thread;
  double section_cost_ns;
  gboolean has_waits;
  gboolean keeps_paths;
} Batch;

__attribute__ ((always_inline)) static inline void
begin (CprofSectionTally *self, Thread *thread, const Batch *batch, Deferred *deferred,
       const CprofEdge *edge)
{
  Site *stats = find_site (self, edge->site);
  Open *open;

  make_room (thread, 2);
  open = &thread->open[thread->n_open];
  open->start_ns = edge->time_ns;
  open->children_ns = 0;
  open->serial = ++thread->n_begun;
  open->site = edge->site;
  open->outer = stats->innermost;
  open->has_recursed = FALSE;
  open->waited_before = batch->has_waits ? waited_before (thread, edge->time_ns) : (Waited){ 0 };
  open->children_waited = (Waited){ 0 };
  if (batch->keeps_paths)
    {
      open->visit = (uint32_t) deferred->n_visits;
      open->path_hash = defer_visit (self, thread, deferred, edge->site, 0);
    }
  stats->innermost = ++thread->n_open;
}

__attribute__ ((always_inline)) static inline void
end (CprofSectionTally *self, Thread *thread, const Batch *batch, Deferred *deferred,
     const CprofEdge *edge)
{
  Open *open = &thread->open[--thread->n_open];
  Site *stats = &g_array_index (self->sites, Site, open->site);
  Total total = {
    .ns = (uint64_t) (edge->time_ns - open->start_ns),
    .overhead_ns = cprof_overhead_ns (batch->section_cost_ns, 1,
                                      (double) (int64_t) (thread->n_begun - open->serial)),
  };
  uint64_t self_ns = total.ns - open->children_ns;

  if (batch->has_waits)
    total.waited = subtract_waited (waited_before (thread, edge->time_ns), open->waited_before);
  if (thread->n_open > 0)
    {
      open[-1].children_ns += total.ns;
      add_waited (&open[-1].children_waited, total.waited);
    }
  if (batch->keeps_paths && open->serial >= deferred->first_serial)
    deferred->visits[open->visit].self_ns = self_ns;
  else if (batch->keeps_paths)
    cprof_path_table_add (self->paths, open->path, self_ns);

  if (G_UNLIKELY (edge->kind == CPROF_EDGE_END_UNFINISHED))
    {
      stats->n_unfinished++;
      total = open->has_recursed ? open->recursed : (Total){ 0 };
    }
  else
    {
      count_call (self, deferred, stats, batch->thread, open->start_ns, total.ns, edge->kind);
      stats->self_ns += self_ns;
      if (batch->has_waits)
        add_waited (&stats->self_waited, subtract_waited (total.waited, open->children_waited));
    }

  stats->innermost = open->outer;
  add_once (thread, stats, &total);
}

static inline gboolean
is_leaf (const CprofEdge *edge, const CprofEdge *limit)
{
  return edge + 1 < limit && edge[0].kind == CPROF_EDGE_BEGIN && edge[1].kind == CPROF_EDGE_END;
}

/* Takes a begin and the plain end that follows it, with no need to remember either, and any more
 * such pairs of that site. Returns the edge after them. */
__attribute__ ((always_inline)) static inline const CprofEdge *
take_leaves (CprofSectionTally *self, Thread *thread, const Batch *batch, Deferred *deferred,
             const CprofEdge *edge, const CprofEdge *limit)
{
  uint32_t site = edge->site, n_leaves = 0;
  Site *stats = find_site (self, site);
  Total total = { 0 };

  do
    {
      uint64_t length_ns = (uint64_t) (edge[1].time_ns - edge->time_ns);

      count_call (self, deferred, stats, batch->thread, edge->time_ns, length_ns, CPROF_EDGE_END);
      total.ns += length_ns;
      n_leaves++;
      edge += 2;
    }
  while (edge < limit && edge->site == site && is_leaf (edge, limit));

  total.overhead_ns = cprof_overhead_ns (batch->section_cost_ns, n_leaves, 0);
  thread->n_begun += n_leaves;
  if (thread->n_open > 0)
    thread->open[thread->n_open - 1].children_ns += total.ns;
  if (batch->keeps_paths)
    defer_visit (self, thread, deferred, site, total.ns);
  stats->self_ns += total.ns;
  add_once (thread, stats, &total);
  return edge;
}

Thread *
cprof_section_tally_switch_thread (CprofSectionTally *self, uint32_t number)
{
  Thread *thread;

  if (number == self->current_thread)
    return find_thread (self, number);
  thread = find_thread (self, self->current_thread);
  for (uint32_t i = 0; i < thread->n_open; i++)
    find_site (self, thread->open[i].site)->innermost = 0;
  thread = find_thread (self, number);
  for (uint32_t i = 0; i < thread->n_open; i++)
    find_site (self, thread->open[i].site)->innermost = i + 1;
  self->current_thread = number;
  return thread;
}

static double
section_cost_ns (CprofSectionTally *self, uint32_t thread)
{
  uint32_t process = cprof_catalog_thread (self->catalog, thread)->process;

  return cprof_catalog_process (self->catalog, process)->section_cost_ns;
}

__attribute__ ((always_inline)) static inline void
take_edges (CprofSectionTally *self, Thread *thread, Batch batch, const CprofEdge *edges,
            size_t n_edges)
{
  Visit visits[MAX_OWED];
  Count counts[MAX_OWED];
  Deferred deferred = { counts, 0, visits };

  make_room (thread, 1);
  for (size_t n; n_edges > 0; edges += n, n_edges -= n)
    {
      n = MIN (n_edges, MAX_OWED);
      deferred.first_serial = thread->n_begun + 1;
      deferred.n_visits = 0;
      for (const CprofEdge *edge = edges; edge < edges + n;)
        if (edge->kind != CPROF_EDGE_BEGIN)
          end (self, thread, &batch, &deferred, edge++);
        else if (!batch.has_waits && is_leaf (edge, edges + n))
          edge = take_leaves (self, thread, &batch, &deferred, edge, edges + n);
        else
          begin (self, thread, &batch, &deferred, edge++);
      flush_counts (self, &deferred);
      if (batch.keeps_paths)
        flush_visits (self, thread, &deferred);
    }
}

void
cprof_section_tally_edges (CprofSectionTally *self, uint32_t thread, const CprofEdge *edges,
                           size_t n_edges)
{
  /* A copy can stay in registers. */
  Thread state = *cprof_section_tally_switch_thread (self, thread);
  Batch batch = { thread, section_cost_ns (self, thread), state.waits != NULL,
                  self->paths != NULL };

  /* The common cases get loops of their own, without the tests. */
  if (batch.has_waits)
    take_edges (self, &state, batch, edges, n_edges);
  else if (batch.keeps_paths)
    take_edges (self, &state, (Batch){ thread, batch.section_cost_ns, FALSE, TRUE }, edges,
                n_edges);
  else
    take_edges (self, &state, (Batch){ thread, batch.section_cost_ns, FALSE, FALSE }, edges,
                n_edges);

  *find_thread (self, thread) = state;
}

/* Counts the waits in the oldest @n_spans that @thread holds back. */
static void
settle (CprofSectionTally *self, Thread *thread, guint n_spans)
{
  for (guint i = 0; thread->waits != NULL && i < n_spans; i++)
    {
      const Unsettled *span = &g_array_index (thread->unsettled, Unsettled, i);
      Waited before = search_waited_before (thread->waits, span->start_ns);
      Waited after = search_waited_before (thread->waits, span->end_ns);
      Site *stats = find_site (self, span->site);

      add_waited (&stats->total.waited, subtract_waited (after, before));
      add_waited (&stats->self_waited, subtract_waited (after, before));
    }
  g_array_remove_range (thread->unsettled, 0, n_spans);
}

void
cprof_section_tally_settle (CprofSectionTally *self)
{
  for (guint i = 0; i < self->threads->len; i++)
    {
      Thread *thread = find_thread (self, i);

      if (thread->unsettled != NULL)
        settle (self, thread, thread->unsettled->len);
    }
}

/* In a streamed copy a span may come a little before its waits, so the newest are held back. */
static void
hold_for_waits (CprofSectionTally *self, const CprofEvent *span)
{
  Thread *thread = find_thread (self, span->thread);

  if (thread->unsettled == NULL)
    thread->unsettled = g_array_new (FALSE, FALSE, sizeof (Unsettled));
  if (thread->unsettled->len == MAX_UNSETTLED)
    settle (self, thread, MAX_UNSETTLED / 2);
  g_array_append_vals (thread->unsettled,
                       &(Unsettled){ span->time_ns, cprof_event_end_ns (span), span->site }, 1);
}

void
cprof_section_tally_span (CprofSectionTally *self, const CprofEvent *span)
{
  Site *stats = find_site (self, span->site);
  uint64_t length_ns = (uint64_t) span->length_ns;
  Count count;
  Deferred deferred = { &count };

  if (self->paths != NULL && span->kind != CPROF_EVENT_ASYNC
      && !(span->flags & CPROF_SPAN_RECURSIVE))
    cprof_path_table_visit (self->paths, CPROF_NONE, CPROF_NONE, span->site, length_ns);
  if (cprof_ending (span->flags) == CPROF_EDGE_END_UNFINISHED)
    {
      stats->n_unfinished++;
      return;
    }
  stats->n_spans++;
  count_call (self, &deferred, stats, span->thread, span->time_ns, length_ns,
              cprof_ending (span->flags));
  flush_counts (self, &deferred);
  if (!(span->flags & CPROF_SPAN_RECURSIVE))
    {
      stats->total.ns += length_ns;
      stats->self_ns += length_ns;
    }
  stats->has_async |= span->kind == CPROF_EVENT_ASYNC;
  if (span->kind != CPROF_EVENT_ASYNC && !(span->flags & CPROF_SPAN_RECURSIVE)
      && cprof_catalog_info (self->catalog)->has_waits)
    hold_for_waits (self, span);
}

void
cprof_section_tally_wait (CprofSectionTally *self, const CprofEvent *wait)
{
  Thread *thread = find_thread (self, wait->thread);
  uint64_t length_ns = (uint64_t) wait->length_ns;
  WaitEnd sums = { 0 };

  if (cprof_catalog_info (self->catalog)->lacks_sections)
    return;
  if (thread->waits == NULL)
    {
      thread->waits = g_array_new (FALSE, FALSE, sizeof sums);
      g_array_append_val (thread->waits, sums);
      thread->next_wait = 1;
    }
  sums = g_array_index (thread->waits, WaitEnd, thread->waits->len - 1);
  sums.end_ns = cprof_event_end_ns (wait);
  sums.waited.all_ns += length_ns;
  sums.waited.preempted_ns += wait->flags & CPROF_WAS_PREEMPTED ? length_ns : 0;
  g_array_append_val (thread->waits, sums);
}

static void
clear_site (gpointer data)
{
  cprof_histogram_clear (&((Site *) data)->lengths);
}

static void
clear_thread (gpointer data)
{
  Thread *thread = data;

  g_free (thread->open);
  g_clear_pointer (&thread->waits, g_array_unref);
  g_clear_pointer (&thread->unsettled, g_array_unref);
}

CprofSectionTally *
cprof_section_tally_new (CprofCatalog *catalog, gboolean keeps_paths)
{
  CprofSectionTally *self = g_new0 (CprofSectionTally, 1);

  self->catalog = catalog;
  self->sites = g_array_new (FALSE, TRUE, sizeof (Site));
  g_array_set_clear_func (self->sites, clear_site);
  self->threads = g_array_new (FALSE, TRUE, sizeof (Thread));
  g_array_set_clear_func (self->threads, clear_thread);
  if (keeps_paths)
    self->paths = cprof_path_table_new ();
  return self;
}

void
cprof_section_tally_free (CprofSectionTally *self)
{
  g_array_unref (self->sites);
  g_array_unref (self->threads);
  g_clear_pointer (&self->paths, cprof_path_table_free);
  g_free (self);
}
