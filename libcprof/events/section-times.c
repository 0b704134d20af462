/* Keeps the instances of every section that a name may mean, until the catalog is whole. */
#include "events/section-times.h"

#include "events/resolve.h"

#include <stdlib.h>

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site;
  uint32_t thread;
} Instance;

struct CprofSectionTimes
{
  CprofSectionQuery query;
  GPtrArray *open;   /* by thread: a GArray of the begins of its open sections */
  GArray *instances; /* once finished: by thread and time, and none overlap */
};

CprofSectionTimes *
cprof_section_times_new (CprofCatalog *catalog, const char *name)
{
  CprofSectionTimes *self = g_new (CprofSectionTimes, 1);

  self->query = cprof_section_query_new (catalog, name);
  self->open = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  self->instances = g_array_new (FALSE, FALSE, sizeof (Instance));
  return self;
}

static void
offer (CprofSectionTimes *self, Instance instance)
{
  if (cprof_section_query_add_section (&self->query, instance.site)
      && instance.end_ns > instance.start_ns)
    g_array_append_val (self->instances, instance);
}

void
cprof_section_times_add_edges (CprofSectionTimes *self, uint32_t thread, const CprofEdge *edges,
                               size_t n_edges)
{
  GArray *open;

  while (self->open->len <= thread)
    g_ptr_array_add (self->open, g_array_new (FALSE, FALSE, sizeof (CprofEdge)));
  open = self->open->pdata[thread];
  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind == CPROF_EDGE_BEGIN)
      g_array_append_vals (open, edge, 1);
    else
      {
        const CprofEdge *begin = &g_array_index (open, CprofEdge, open->len - 1);

        offer (self, (Instance){ begin->time_ns, edge->time_ns, begin->site, thread });
        g_array_set_size (open, open->len - 1);
      }
}

void
cprof_section_times_add_event (CprofSectionTimes *self, const CprofEvent *event)
{
  if (event->kind == CPROF_EVENT_OVERLAP)
    offer (self,
           (Instance){ event->time_ns, cprof_event_end_ns (event), event->site, event->thread });
  else
    cprof_section_query_add_other (&self->query, event);
}

static int
compare_starts (const void *a, const void *b)
{
  const Instance *x = a, *y = b;

  return CPROF_COMPARE (x->thread, y->thread) ?: CPROF_COMPARE (x->start_ns, y->start_ns);
}

gboolean
cprof_section_times_finish (CprofSectionTimes *self, GError **error)
{
  g_autoptr (CprofMatch) match = cprof_section_query_resolve (&self->query, error);
  Instance *all = (Instance *) self->instances->data;
  guint n_kept = 0;

  if (match == NULL)
    return FALSE;
  g_array_sort (self->instances, compare_starts);
  for (guint i = 0; i < self->instances->len; i++)
    if (!cprof_match_has (match, all[i].site))
      continue;
    else if (n_kept > 0 && all[n_kept - 1].thread == all[i].thread
             && all[n_kept - 1].end_ns >= all[i].start_ns)
      all[n_kept - 1].end_ns = MAX (all[n_kept - 1].end_ns, all[i].end_ns);
    else
      all[n_kept++] = all[i];
  g_array_set_size (self->instances, n_kept);
  return TRUE;
}

static int
compare_with_instant (const void *key, const void *element)
{
  const Instance *instant = key, *instance = element;

  return CPROF_COMPARE (instant->thread, instance->thread)
             ?: (instant->start_ns >= instance->end_ns) - (instant->start_ns < instance->start_ns);
}

gboolean
cprof_section_times_contain (const CprofSectionTimes *self, uint32_t thread, int64_t time_ns)
{
  Instance instant = { .start_ns = time_ns, .thread = thread };

  return self->instances->len > 0
         && bsearch (&instant, self->instances->data, self->instances->len, sizeof instant,
                     compare_with_instant)
                != NULL;
}

void
cprof_section_times_free (CprofSectionTimes *self)
{
  cprof_section_query_clear (&self->query);
  g_ptr_array_unref (self->open);
  g_array_unref (self->instances);
  g_free (self);
}
