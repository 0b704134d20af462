/* Adds up sections by site and by path, in memory that follows the names and not the calls. */
#include "trace/section-tally.h"

#include "trace/pair-map.h"

/* Names that nest at random make a path for each call, so a flame graph needs a bound. */
#define MAX_PATHS (1 << 21)

/* Time off the CPU. Sums are unsigned, so that absurd times in a file wrap and do no more. */
typedef struct
{
  uint64_t all_ns;
  uint64_t preempted_ns;
} Waited;

/* What recursion must count once. */
typedef struct
{
  uint64_t ns;
  double overhead_ns;
  Waited waited;
} Total;

typedef struct
{
  uint32_t innermost; /* 1 + the depth of the current thread's innermost open one, or 0 */
  /* The last path that ended in this site, plus 1, and its parent. */
  uint32_t cached_path;
  uint32_t cached_parent;
  uint32_t slowest_thread;
  uint64_t self_ns;
  uint64_t sum_ns;
  uint64_t inverse_min_ns; /* inverted, so that zero means none */
  uint64_t end_max_ns;     /* plus 1, likewise */
  CprofHistogram lengths;
  Total total;
  uint64_t self_wait_ns;
  int64_t slowest_start_ns;
  uint64_t n_cut;
  uint64_t n_unfinished;
  uint64_t n_spans;
} Site;

typedef struct
{
  int64_t start_ns;
  uint64_t children_ns;
  uint64_t serial; /* of sections begun on the thread */
  uint32_t site;
  uint32_t path;
  uint32_t outer; /* the site's `innermost` before this began */
  gboolean has_recursed;
  Total recursed; /* of finished sections of this site inside it, should it never finish */
  Waited waited_before;
  uint64_t children_wait_ns;
} Open;

typedef struct
{
  Open *open;
  uint32_t n_open;
  uint32_t capacity;
  uint64_t n_begun;
  /* The waits that the edges have not passed start at first_wait. */
  GArray *waits;
  guint first_wait;
  Waited passed;
} Thread;

struct CprofSectionTally
{
  CprofCatalog *catalog;
  GArray *sites;
  GArray *threads;
  uint32_t current_thread;
  GArray *paths; /* NULL unless kept */
  CprofPairMap path_numbers;
};

static Site *
find_site (CprofSectionTally *self, uint32_t site)
{
  if (G_UNLIKELY (site >= self->sites->len))
    g_array_set_size (self->sites, site + 1);
  return &g_array_index (self->sites, Site, site);
}

static Thread *
find_thread (CprofSectionTally *self, uint32_t thread)
{
  if (thread >= self->threads->len)
    g_array_set_size (self->threads, thread + 1);
  return &g_array_index (self->threads, Thread, thread);
}

static uint32_t
look_up_path (CprofSectionTally *self, uint32_t parent, uint32_t site)
{
  CprofPath path = { parent, site, 0 };
  uint32_t number;

  if (self->paths->len >= MAX_PATHS)
    {
      if (parent != CPROF_NONE && g_array_index (self->paths, CprofPath, parent).site == CPROF_NONE)
        return parent;
      number = cprof_pair_map_find (&self->path_numbers, parent, site);
      if (number != CPROF_NONE)
        return number;
      path.site = CPROF_NONE;
    }
  number = cprof_pair_map_add (&self->path_numbers, parent, path.site, self->paths->len);
  if (number == self->paths->len)
    g_array_append_val (self->paths, path);
  return number;
}

static inline uint32_t
find_path (CprofSectionTally *self, Site *stats, uint32_t parent, uint32_t site)
{
  if (stats->cached_path == 0 || stats->cached_parent != parent)
    {
      stats->cached_path = look_up_path (self, parent, site) + 1;
      stats->cached_parent = parent;
    }
  return stats->cached_path - 1;
}

static inline void
add_to_path (CprofSectionTally *self, uint32_t path, uint64_t self_ns)
{
  int64_t *sum_ns = &g_array_index (self->paths, CprofPath, path).self_ns;

  *sum_ns = (int64_t) ((uint64_t) *sum_ns + self_ns);
}

static void
add_wait (Waited *waited, const CprofWait *wait, int64_t until_ns)
{
  uint64_t length_ns = (uint64_t) (until_ns - wait->start_ns);

  waited->all_ns += length_ns;
  waited->preempted_ns += wait->preempted ? length_ns : 0;
}

/* The thread's time off the CPU before @time_ns, which never goes back. */
static Waited
waited_before (Thread *thread, int64_t time_ns)
{
  Waited waited;

  for (; thread->first_wait < thread->waits->len; thread->first_wait++)
    {
      const CprofWait *wait = &g_array_index (thread->waits, CprofWait, thread->first_wait);

      if (wait->end_ns > time_ns)
        {
          waited = thread->passed;
          add_wait (&waited, wait, MAX (time_ns, wait->start_ns));
          return waited;
        }
      add_wait (&thread->passed, wait, wait->end_ns);
    }
  return thread->passed;
}

static inline void
add_total (Total *sum, const Total *part)
{
  sum->ns += part->ns;
  sum->overhead_ns += part->overhead_ns;
  sum->waited.all_ns += part->waited.all_ns;
  sum->waited.preempted_ns += part->waited.preempted_ns;
}

static inline void
count_call (Site *stats, uint32_t thread, int64_t start_ns, uint64_t length_ns, uint32_t ending)
{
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
begin (CprofSectionTally *self, Thread *thread, const Batch *batch, const CprofEdge *edge)
{
  Site *stats = find_site (self, edge->site);
  Open *open;

  if (G_UNLIKELY (thread->n_open == thread->capacity))
    {
      thread->capacity = MAX (4, thread->capacity * 2);
      thread->open = g_renew (Open, thread->open, thread->capacity);
    }
  open = &thread->open[thread->n_open++];
  open->start_ns = edge->time_ns;
  open->children_ns = 0;
  open->serial = ++thread->n_begun;
  open->site = edge->site;
  open->outer = stats->innermost;
  open->has_recursed = FALSE;
  open->waited_before = batch->has_waits ? waited_before (thread, edge->time_ns) : (Waited){ 0 };
  open->children_wait_ns = 0;
  stats->innermost = thread->n_open;
  if (batch->keeps_paths)
    open->path =
        find_path (self, stats, open > thread->open ? open[-1].path : CPROF_NONE, edge->site);
}

__attribute__ ((always_inline)) static inline void
end (CprofSectionTally *self, Thread *thread, const Batch *batch, const CprofEdge *edge)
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
    {
      Waited now = waited_before (thread, edge->time_ns);

      total.waited.all_ns = now.all_ns - open->waited_before.all_ns;
      total.waited.preempted_ns = now.preempted_ns - open->waited_before.preempted_ns;
    }
  if (thread->n_open > 0)
    {
      open[-1].children_ns += total.ns;
      open[-1].children_wait_ns += total.waited.all_ns;
    }
  if (batch->keeps_paths)
    add_to_path (self, open->path, self_ns);

  if (G_UNLIKELY (edge->kind == CPROF_EDGE_END_UNFINISHED))
    {
      stats->n_unfinished++;
      total = open->has_recursed ? open->recursed : (Total){ 0 };
    }
  else
    {
      count_call (stats, batch->thread, open->start_ns, total.ns, edge->kind);
      stats->self_ns += self_ns;
      if (batch->has_waits)
        stats->self_wait_ns += total.waited.all_ns - open->children_wait_ns;
    }

  stats->innermost = open->outer;
  if (open->outer == 0)
    add_total (&stats->total, &total);
  else
    {
      Open *outer = &thread->open[open->outer - 1];

      if (!outer->has_recursed)
        outer->recursed = (Total){ 0 };
      outer->has_recursed = TRUE;
      add_total (&outer->recursed, &total);
    }
}

/* Points each site's `innermost` at the open sections of @number. */
static Thread *
switch_thread (CprofSectionTally *self, uint32_t number)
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

void
cprof_section_tally_edges (CprofSectionTally *self, uint32_t thread, const CprofEdge *edges,
                           size_t n_edges)
{
  /* A copy can stay in registers. */
  Thread state = *switch_thread (self, thread);
  Batch batch = { thread, section_cost_ns (self, thread), state.waits != NULL,
                  self->paths != NULL };

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind == CPROF_EDGE_BEGIN)
      begin (self, &state, &batch, edge);
    else
      end (self, &state, &batch, edge);

  if (state.waits != NULL && state.first_wait > state.waits->len / 2)
    {
      g_array_remove_range (state.waits, 0, state.first_wait);
      state.first_wait = 0;
    }
  *find_thread (self, thread) = state;
}

void
cprof_section_tally_span (CprofSectionTally *self, const CprofSpan *span)
{
  Site *stats = find_site (self, span->site);
  uint64_t length_ns = (uint64_t) (span->end_ns - span->start_ns);

  if (self->paths != NULL && !span->is_async && !span->is_recursive)
    add_to_path (self, find_path (self, stats, CPROF_NONE, span->site), length_ns);
  if (span->ending == CPROF_EDGE_END_UNFINISHED)
    {
      stats->n_unfinished++;
      return;
    }
  stats->n_spans++;
  count_call (stats, span->thread, span->start_ns, length_ns, span->ending);
  if (!span->is_recursive)
    {
      stats->total.ns += length_ns;
      stats->self_ns += length_ns;
    }
}

void
cprof_section_tally_wait (CprofSectionTally *self, const CprofWait *wait)
{
  Thread *thread = find_thread (self, wait->thread);

  if (thread->waits == NULL)
    thread->waits = g_array_new (FALSE, FALSE, sizeof *wait);
  g_array_append_vals (thread->waits, wait, 1);
}

static int64_t
to_time (uint64_t ns)
{
  return (int64_t) MIN (ns, INT64_MAX);
}

static CprofSectionStats
describe (const Site *site, uint32_t number, const Total *total, gboolean has_waits)
{
  CprofSectionStats stats = {
    .site = number,
    .n_calls = site->lengths.n_values + site->n_cut,
    .n_cut = site->n_cut,
    .n_unfinished = site->n_unfinished,
    .slowest_thread = CPROF_NONE,
  };

  stats.total_ns = stats.self_ns = stats.avg_ns = stats.min_ns = stats.max_ns = CPROF_UNKNOWN;
  stats.p50_ns = stats.p99_ns = stats.slowest_start_ns = stats.overhead_ns = CPROF_UNKNOWN;
  stats.wait_ns = stats.self_wait_ns = stats.preempted_ns = CPROF_UNKNOWN;
  if (stats.n_calls > 0)
    {
      stats.total_ns = to_time (total->ns);
      stats.self_ns = to_time (site->self_ns);
    }
  if (stats.n_calls > 0 && site->n_spans == 0 && total->overhead_ns > 0)
    stats.overhead_ns = MIN ((int64_t) MIN (total->overhead_ns + 0.5, 0x1p62), stats.total_ns);
  if (stats.n_calls > 0 && site->n_spans == 0 && has_waits)
    {
      /* A wait that a live reader brings late may be counted in a section that follows it. */
      stats.wait_ns = MIN (to_time (total->waited.all_ns), stats.total_ns);
      stats.self_wait_ns = MIN (to_time (site->self_wait_ns), stats.self_ns);
      stats.preempted_ns = MIN (to_time (total->waited.preempted_ns), stats.wait_ns);
    }
  if (site->lengths.n_values > 0)
    {
      int64_t p50_ns = cprof_histogram_percentile (&site->lengths, 50);
      int64_t p99_ns = cprof_histogram_percentile (&site->lengths, 99);

      stats.avg_ns = to_time (site->sum_ns / site->lengths.n_values);
      stats.min_ns = to_time (~site->inverse_min_ns);
      stats.max_ns = to_time (site->end_max_ns - 1);
      stats.p50_ns = CLAMP (p50_ns, stats.min_ns, stats.max_ns);
      stats.p99_ns = CLAMP (p99_ns, stats.min_ns, stats.max_ns);
      stats.slowest_thread = site->slowest_thread;
      stats.slowest_start_ns = site->slowest_start_ns;
      cprof_histogram_merge (&stats.lengths, &site->lengths);
    }
  return stats;
}

static int
compare_sections (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofSectionStats *x = a, *y = b;

  return CPROF_COMPARE (y->total_ns, x->total_ns)
             ?: strcmp (cprof_catalog_site (catalog, x->site)->name,
                        cprof_catalog_site (catalog, y->site)->name);
}

static void
clear_section (gpointer data)
{
  cprof_histogram_clear (&((CprofSectionStats *) data)->lengths);
}

/* What is still open in a live trace: it is unfinished, and its finished recursive calls count. */
typedef struct
{
  uint64_t n_open;
  Total recursed;
} StillOpen;

static GHashTable *
collect_open (CprofSectionTally *self)
{
  GHashTable *by_site = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  for (guint i = 0; i < self->threads->len; i++)
    for (uint32_t depth = 0; depth < find_thread (self, i)->n_open; depth++)
      {
        const Open *open = &find_thread (self, i)->open[depth];
        StillOpen *sum = g_hash_table_lookup (by_site, GUINT_TO_POINTER (open->site));

        if (sum == NULL)
          g_hash_table_insert (by_site, GUINT_TO_POINTER (open->site), sum = g_new0 (StillOpen, 1));
        sum->n_open++;
        if (open->has_recursed)
          add_total (&sum->recursed, &open->recursed);
      }
  return by_site;
}

void
cprof_section_tally_fill (CprofSectionTally *self, CprofSummary *summary)
{
  g_autoptr (GHashTable) still_open = collect_open (self);

  summary->sections = g_array_new (FALSE, FALSE, sizeof (CprofSectionStats));
  g_array_set_clear_func (summary->sections, clear_section);
  for (guint i = 0; i < self->sites->len; i++)
    {
      const StillOpen *open = g_hash_table_lookup (still_open, GUINT_TO_POINTER (i));
      Total total = find_site (self, i)->total;
      CprofSectionStats stats;

      if (open != NULL)
        add_total (&total, &open->recursed);
      stats =
          describe (find_site (self, i), i, &total, cprof_catalog_info (self->catalog)->has_waits);
      stats.n_unfinished += open != NULL ? open->n_open : 0;
      if (stats.n_calls + stats.n_unfinished > 0)
        g_array_append_val (summary->sections, stats);
    }
  g_array_sort_with_data (summary->sections, compare_sections, self->catalog);

  summary->paths = g_array_new (FALSE, FALSE, sizeof (CprofPath));
  if (self->paths != NULL)
    g_array_append_vals (summary->paths, self->paths->data, self->paths->len);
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
    self->paths = g_array_new (FALSE, FALSE, sizeof (CprofPath));
  return self;
}

void
cprof_section_tally_free (CprofSectionTally *self)
{
  g_array_unref (self->sites);
  g_array_unref (self->threads);
  g_clear_pointer (&self->paths, g_array_unref);
  cprof_pair_map_clear (&self->path_numbers);
  g_free (self);
}
