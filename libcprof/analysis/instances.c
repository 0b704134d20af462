/* Tallies each site that a name may mean, and joins those that it does mean at the end. */
#include "analysis/instances.h"

#include "events/resolve.h"

/* The instances of one site, or of several once joined. */
typedef struct
{
  uint64_t n_instances;
  GArray *slowest;       /* unsorted, and up to twice as many as are wanted */
  int64_t floor_ns;      /* a shorter one is not among them */
  GHashTable *by_note;   /* of CprofInstanceGroup, by interned note */
  GHashTable *by_thread; /* likewise */
} Tally;

typedef struct
{
  CprofEdge begin;
  CprofOpenNote note;
} OpenSection;

struct CprofInstanceFinder
{
  CprofSink sink;
  CprofCatalog *catalog;
  CprofSectionQuery query; /* either this */
  const CprofMatch *match; /* or this */
  CprofInstanceTest keeps; /* or NULL */
  gpointer data;
  guint max_slowest;
  GArray *is_judged;  /* of guint8, by site */
  GPtrArray *tallies; /* by site; NULL if it is not wanted */
  GPtrArray *open;    /* by thread: a GArray of OpenSection */
  GStringChunk *notes;
};

typedef struct
{
  CprofInstances instances;
  GStringChunk *notes;
} Result;

static Tally *
new_tally (void)
{
  Tally *tally = g_new (Tally, 1);

  *tally = (Tally){ .slowest = g_array_new (FALSE, FALSE, sizeof (CprofInstance)),
                    .by_note = g_hash_table_new_full (NULL, NULL, NULL, g_free),
                    .by_thread = g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  return tally;
}

static void
free_tally (gpointer data)
{
  Tally *tally = data;

  if (tally == NULL)
    return;
  g_array_unref (tally->slowest);
  g_hash_table_unref (tally->by_note);
  g_hash_table_unref (tally->by_thread);
  g_free (tally);
}

static Tally *
find_tally (CprofInstanceFinder *self, uint32_t site)
{
  if (site >= self->tallies->len)
    {
      g_ptr_array_set_size (self->tallies, (gint) site + 1);
      g_array_set_size (self->is_judged, site + 1);
    }
  if (!g_array_index (self->is_judged, guint8, site)
      && (self->match != NULL ? cprof_match_has (self->match, site)
                              : cprof_section_query_add_section (&self->query, site)))
    self->tallies->pdata[site] = new_tally ();
  g_array_index (self->is_judged, guint8, site) = TRUE;
  return self->tallies->pdata[site];
}

static int
compare_instances (gconstpointer a, gconstpointer b)
{
  const CprofInstance *x = a, *y = b;

  return CPROF_COMPARE (y->length_ns, x->length_ns)
             ?: CPROF_COMPARE (x->start_ns, y->start_ns) ?: CPROF_COMPARE (x->thread, y->thread);
}

static void
keep_slowest (Tally *tally, guint n)
{
  g_array_sort (tally->slowest, compare_instances);
  if (tally->slowest->len <= n)
    return;
  tally->floor_ns = g_array_index (tally->slowest, CprofInstance, n).length_ns;
  g_array_set_size (tally->slowest, n);
}

static void
add_to_group (GHashTable *groups, gconstpointer key, const CprofInstanceGroup *more)
{
  CprofInstanceGroup *group = g_hash_table_lookup (groups, key);

  if (group == NULL)
    {
      g_hash_table_insert (groups, (gpointer) key, g_memdup2 (more, sizeof *more));
      return;
    }
  group->n_calls += more->n_calls;
  group->total_ns += MIN (more->total_ns, INT64_MAX - group->total_ns);
  if (compare_instances (&more->slowest, &group->slowest) < 0)
    group->slowest = more->slowest;
}

static void
offer (CprofInstanceFinder *self, CprofInstance instance)
{
  Tally *tally = find_tally (self, instance.site);

  if (tally == NULL || (self->keeps != NULL && !self->keeps (&instance, self->data)))
    return;
  if (instance.note != NULL)
    instance.note = g_string_chunk_insert_const (self->notes, instance.note);
  tally->n_instances++;
  if (instance.length_ns >= tally->floor_ns
      && g_array_append_val (tally->slowest, instance)->len / 2 > self->max_slowest)
    keep_slowest (tally, self->max_slowest);

  if (instance.ending != CPROF_EDGE_END_UNFINISHED)
    {
      CprofInstanceGroup one = { instance, 1, instance.length_ns };

      add_to_group (tally->by_note, instance.note, &one);
      add_to_group (tally->by_thread, GUINT_TO_POINTER (instance.thread), &one);
    }
}

static void
clear_open_section (gpointer section)
{
  cprof_open_note_clear (&((OpenSection *) section)->note);
}

static GArray *
open_sections (CprofInstanceFinder *self, uint32_t thread)
{
  while (self->open->len <= thread)
    {
      GArray *open = g_array_new (FALSE, FALSE, sizeof (OpenSection));

      g_array_set_clear_func (open, clear_open_section);
      g_ptr_array_add (self->open, open);
    }
  return self->open->pdata[thread];
}

static void
take_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  CprofInstanceFinder *self = (CprofInstanceFinder *) sink;
  GArray *open = open_sections (self, thread);

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    if (edge->kind == CPROF_EDGE_BEGIN)
      g_array_append_vals (open, &(OpenSection){ *edge, CPROF_OPEN_NOTE_EMPTY }, 1);
    else
      {
        const OpenSection *section = &g_array_index (open, OpenSection, open->len - 1);
        const GString *note = section->note.text;

        offer (self, (CprofInstance){ section->begin.site, thread, section->begin.time_ns,
                                      edge->time_ns - section->begin.time_ns,
                                      note != NULL ? note->str : NULL, edge->kind });
        g_array_set_size (open, open->len - 1);
      }
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  CprofInstanceFinder *self = (CprofInstanceFinder *) sink;

  if (event->kind == CPROF_EVENT_NOTE)
    {
      GArray *open = open_sections (self, event->thread);

      cprof_open_note_add (&g_array_index (open, OpenSection, open->len - 1).note, &event->note);
    }
  else if (!cprof_section_query_add_other (&self->query, event))
    offer (self, (CprofInstance){ event->site, event->thread, event->time_ns, event->length_ns,
                                  event->note.text, cprof_ending (event->flags) });
}

CprofInstanceFinder *
cprof_instance_finder_new (CprofCatalog *catalog, const char *name, guint max_slowest)
{
  const CprofEventKinds taken = CPROF_KIND (CPROF_EVENT_NOTE) | CPROF_KIND (CPROF_EVENT_OVERLAP)
                                | CPROF_KIND (CPROF_EVENT_ASYNC)
                                | (name != NULL ? CPROF_SECTION_QUERY_KINDS : 0);
  CprofInstanceFinder *self = g_new (CprofInstanceFinder, 1);

  *self = (CprofInstanceFinder){
    .sink = { take_edges, take_event, ~taken },
    .catalog = cprof_catalog_ref (catalog),
    .query = cprof_section_query_new (catalog, name),
    .max_slowest = max_slowest,
    .is_judged = g_array_new (FALSE, TRUE, sizeof (guint8)),
    .tallies = g_ptr_array_new_with_free_func (free_tally),
    .open = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref),
    .notes = g_string_chunk_new (4096),
  };
  return self;
}

CprofSink *
cprof_instance_finder_input (CprofInstanceFinder *self)
{
  return &self->sink;
}

static void
join_groups (GHashTable *sum, GHashTable *groups)
{
  GHashTableIter iter;
  gpointer key, group;

  g_hash_table_iter_init (&iter, groups);
  while (g_hash_table_iter_next (&iter, &key, &group))
    add_to_group (sum, key, group);
}

static int
compare_groups (gconstpointer a, gconstpointer b)
{
  const CprofInstanceGroup *x = a, *y = b;

  return CPROF_COMPARE (y->total_ns, x->total_ns) ?: compare_instances (&x->slowest, &y->slowest);
}

static GArray *
list_groups (GHashTable *groups)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CprofInstanceGroup));
  GHashTableIter iter;
  gpointer group;

  g_hash_table_iter_init (&iter, groups);
  while (g_hash_table_iter_next (&iter, NULL, &group))
    g_array_append_vals (list, group, 1);
  g_array_sort (list, compare_groups);
  return list;
}

static CprofInstances *
join_tallies (CprofInstanceFinder *self, const CprofMatch *match)
{
  Result *result = g_atomic_rc_box_new (Result);
  Tally *sum = new_tally ();

  for (guint site = 0; site < self->tallies->len; site++)
    {
      const Tally *tally = self->tallies->pdata[site];

      if (tally == NULL || !cprof_match_has (match, site))
        continue;
      sum->n_instances += tally->n_instances;
      g_array_append_vals (sum->slowest, tally->slowest->data, tally->slowest->len);
      join_groups (sum->by_note, tally->by_note);
      join_groups (sum->by_thread, tally->by_thread);
    }
  keep_slowest (sum, self->max_slowest);
  if (g_hash_table_size (sum->by_note) == 1)
    g_hash_table_remove (sum->by_note, NULL);

  *result = (Result){ { sum->n_instances, g_array_ref (sum->slowest), list_groups (sum->by_note),
                        list_groups (sum->by_thread) },
                      g_steal_pointer (&self->notes) };
  free_tally (sum);
  return &result->instances;
}

CprofInstances *
cprof_instance_finder_finish (CprofInstanceFinder *self, GError **error)
{
  g_autoptr (CprofMatch) match = cprof_section_query_resolve (&self->query, error);

  return match != NULL ? join_tallies (self, match) : NULL;
}

void
cprof_instance_finder_free (CprofInstanceFinder *self)
{
  cprof_section_query_clear (&self->query);
  g_array_unref (self->is_judged);
  g_ptr_array_unref (self->tallies);
  g_ptr_array_unref (self->open);
  g_clear_pointer (&self->notes, g_string_chunk_free);
  cprof_catalog_unref (self->catalog);
  g_free (self);
}

CprofInstances *
cprof_instances_of_trace (const CprofTrace *trace, const CprofFilter *filter,
                          const CprofMatch *match, CprofInstanceTest keeps, gpointer data,
                          guint max_slowest, const CprofProgress *progress, GError **error)
{
  g_autoptr (CprofInstanceFinder) finder =
      cprof_instance_finder_new (cprof_trace_catalog (trace), NULL, max_slowest);

  finder->match = match;
  finder->keeps = keeps;
  finder->data = data;
  if (!cprof_trace_replay (trace, filter, &finder->sink, progress, error))
    return NULL;
  return join_tallies (finder, match);
}

static void
clear_result (gpointer data)
{
  Result *result = data;

  g_array_unref (result->instances.slowest);
  g_array_unref (result->instances.by_note);
  g_array_unref (result->instances.by_thread);
  g_string_chunk_free (result->notes);
}

void
cprof_instances_unref (CprofInstances *self)
{
  g_atomic_rc_box_release_full (self, clear_result);
}
