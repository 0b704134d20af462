/* Keeps each thread's running totals of allocations, so that a section's are one subtraction. */
#include "analysis/heap/sections.h"

typedef struct
{
  double calls;
  double bytes;
} Count;

typedef struct
{
  int64_t time_ns;
  Count count; /* up to and with this allocation */
} Step;

typedef struct
{
  uint32_t site;
  guint step; /* the last before it began */
} Open;

typedef struct
{
  GArray *steps; /* after one of zeros; NULL before the thread's first allocation */
  GArray *open;
  guint step; /* the last before the latest edge */
} Thread;

typedef struct
{
  Count count;
  gboolean is_async;
} Site;

struct CprofHeapSections
{
  CprofCatalog *catalog;
  GArray *threads;
  GArray *sites;
  gboolean has_sections;
  gboolean is_unknown;
};

static void
clear_thread (gpointer data)
{
  g_clear_pointer (&((Thread *) data)->steps, g_array_unref);
  g_clear_pointer (&((Thread *) data)->open, g_array_unref);
}

CprofHeapSections *
cprof_heap_sections_new (CprofCatalog *catalog)
{
  CprofHeapSections *self = g_new0 (CprofHeapSections, 1);

  self->catalog = catalog;
  self->threads = g_array_new (FALSE, TRUE, sizeof (Thread));
  g_array_set_clear_func (self->threads, clear_thread);
  self->sites = g_array_new (FALSE, TRUE, sizeof (Site));
  return self;
}

void
cprof_heap_sections_add_alloc (CprofHeapSections *self, const CprofEvent *alloc, double calls,
                               double bytes)
{
  Thread *thread;
  Step step;

  if (self->is_unknown)
    return;
  if (self->has_sections || cprof_catalog_info (self->catalog)->lacks_sections)
    {
      self->is_unknown = TRUE;
      g_array_set_size (self->threads, 0);
      return;
    }
  if (alloc->thread >= self->threads->len)
    g_array_set_size (self->threads, alloc->thread + 1);
  thread = &g_array_index (self->threads, Thread, alloc->thread);
  if (thread->steps == NULL)
    {
      thread->steps = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (Step)), 1);
      thread->open = g_array_new (FALSE, FALSE, sizeof (Open));
    }
  step = g_array_index (thread->steps, Step, thread->steps->len - 1);
  step.time_ns = MAX (step.time_ns, alloc->time_ns);
  step.count.calls += calls;
  step.count.bytes += bytes;
  g_array_append_val (thread->steps, step);
}

/* Returns NULL if the thread allocated nothing. */
static Thread *
find_thread (CprofHeapSections *self, uint32_t number)
{
  self->has_sections = TRUE;
  if (number >= self->threads->len || g_array_index (self->threads, Thread, number).steps == NULL)
    return NULL;
  return &g_array_index (self->threads, Thread, number);
}

static Site *
find_site (CprofHeapSections *self, uint32_t site)
{
  if (site >= self->sites->len)
    g_array_set_size (self->sites, site + 1);
  return &g_array_index (self->sites, Site, site);
}

static void
charge (Site *site, const Thread *thread, guint first, guint last)
{
  const Step *steps = (const Step *) thread->steps->data;

  site->count.calls += steps[last].count.calls - steps[first].count.calls;
  site->count.bytes += steps[last].count.bytes - steps[first].count.bytes;
}

static gboolean
is_open (const Thread *thread, uint32_t site)
{
  for (guint i = thread->open->len; i-- > 0;)
    if (g_array_index (thread->open, Open, i).site == site)
      return TRUE;
  return FALSE;
}

void
cprof_heap_sections_add_edges (CprofHeapSections *self, uint32_t thread, const CprofEdge *edges,
                               size_t n_edges)
{
  Thread *own = find_thread (self, thread);

  for (const CprofEdge *edge = edges; own != NULL && edge < edges + n_edges; edge++)
    {
      Open open;

      while (own->step + 1 < own->steps->len
             && g_array_index (own->steps, Step, own->step + 1).time_ns < edge->time_ns)
        own->step++;
      if (edge->kind == CPROF_EDGE_BEGIN)
        {
          g_array_append_vals (own->open, &(Open){ edge->site, own->step }, 1);
          continue;
        }
      open = g_array_index (own->open, Open, own->open->len - 1);
      g_array_set_size (own->open, own->open->len - 1);
      /* Recursion counts once, at its outermost call. */
      if (open.step < own->step && !is_open (own, open.site))
        charge (find_site (self, open.site), own, open.step, own->step);
    }
}

static guint
find_step_before (const Thread *thread, int64_t time_ns)
{
  guint low = 0, high = thread->steps->len;

  while (high - low > 1)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (thread->steps, Step, middle).time_ns < time_ns)
        low = middle;
      else
        high = middle;
    }
  return low;
}

void
cprof_heap_sections_add_span (CprofHeapSections *self, const CprofEvent *span)
{
  const Thread *thread = find_thread (self, span->thread);

  if (span->kind == CPROF_EVENT_ASYNC && self->threads->len > 0)
    find_site (self, span->site)->is_async = TRUE;
  else if (thread != NULL)
    charge (find_site (self, span->site), thread, find_step_before (thread, span->time_ns),
            find_step_before (thread, cprof_event_end_ns (span)));
}

void
cprof_heap_sections_fill (const CprofHeapSections *self, CprofSummary *summary)
{
  for (guint i = 0; i < summary->sections->len; i++)
    {
      CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, i);
      Site site = stats->site < self->sites->len ? g_array_index (self->sites, Site, stats->site)
                                                 : (Site){ 0 };
      gboolean is_known = self->threads->len > 0 && !site.is_async;

      stats->heap_calls = is_known ? cprof_heap_round (site.count.calls) : CPROF_UNKNOWN;
      stats->heap_bytes = is_known ? cprof_heap_round (site.count.bytes) : CPROF_UNKNOWN;
    }
}

void
cprof_heap_sections_free (CprofHeapSections *self)
{
  g_array_unref (self->threads);
  g_array_unref (self->sites);
  g_free (self);
}
