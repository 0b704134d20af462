/* Matches the ends that had no begin with the sections that had no end. */
#include "io/native/stray-ends.h"

#include <inttypes.h>

/* The stray ends of one thread, or its unfinished sections of one site. */
typedef struct
{
  int64_t key; /* the thread, and in the high half the site */
  uint32_t thread;
  uint32_t site;
  int64_t first_ns;
  int64_t count;
  bool is_scope;
} Group;

struct CprofStrayEnds
{
  GHashTable *ends;
  GHashTable *unfinished;
};

CprofStrayEnds *
cprof_stray_ends_new (void)
{
  CprofStrayEnds *self = g_new (CprofStrayEnds, 1);

  self->ends = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->unfinished = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  return self;
}

void
cprof_stray_ends_free (CprofStrayEnds *self)
{
  g_hash_table_unref (self->ends);
  g_hash_table_unref (self->unfinished);
  g_free (self);
}

static void
count (GHashTable *groups, Group one)
{
  Group *group;

  /* GLib before 2.76 hashes only the low half of a key. */
  one.key =
      (int64_t) ((uint64_t) one.site << 32 | (uint32_t) (one.thread + one.site * 0x9e3779b9U));
  group = g_hash_table_lookup (groups, &one);
  if (group == NULL)
    g_hash_table_add (groups, group = g_memdup2 (&one, sizeof one));
  group->first_ns = MIN (group->first_ns, one.first_ns);
  group->count++;
}

void
cprof_stray_ends_add (CprofStrayEnds *self, uint32_t thread, const CprofRecord *record)
{
  count (self->ends, (Group){ .thread = thread,
                              .first_ns = record->time_ns,
                              .is_scope = (record->flags & CPROF_STRAY_SCOPE) != 0 });
}

void
cprof_stray_ends_add_unfinished (CprofStrayEnds *self, uint32_t thread, uint32_t site,
                                 int64_t begin_ns)
{
  count (self->unfinished, (Group){ .thread = thread, .site = site, .first_ns = begin_ns });
}

static gboolean
share_process (CprofCatalog *catalog, const Group *a, const Group *b)
{
  return cprof_catalog_thread (catalog, a->thread)->process
         == cprof_catalog_thread (catalog, b->thread)->process;
}

/* Returns the group with the earliest stray end, or NULL. Sets @n_ends to those of its process. */
static const Group *
find_first_end (const CprofStrayEnds *self, CprofCatalog *catalog, int64_t *n_ends)
{
  const Group *first = NULL, *group;
  GHashTableIter iter;

  for (g_hash_table_iter_init (&iter, self->ends);
       g_hash_table_iter_next (&iter, (gpointer *) &group, NULL);)
    if (first == NULL || group->first_ns < first->first_ns)
      first = group;
  *n_ends = 0;
  for (g_hash_table_iter_init (&iter, self->ends);
       first != NULL && g_hash_table_iter_next (&iter, (gpointer *) &group, NULL);)
    *n_ends += share_process (catalog, group, first) ? group->count : 0;
  return first;
}

/* Of the sections that other threads had begun by the time of @end, takes the one left unfinished
 * most nearly @n_ends times, and then the one begun last. */
static const Group *
find_section (const CprofStrayEnds *self, CprofCatalog *catalog, const Group *end, int64_t n_ends)
{
  const Group *best = NULL, *group;
  GHashTableIter iter;

  for (g_hash_table_iter_init (&iter, self->unfinished);
       g_hash_table_iter_next (&iter, (gpointer *) &group, NULL);)
    if (group->thread != end->thread && group->first_ns <= end->first_ns
        && share_process (catalog, group, end)
        && (best == NULL
            || (CPROF_COMPARE (ABS (group->count - n_ends), ABS (best->count - n_ends))
                    ?: CPROF_COMPARE (best->first_ns, group->first_ns))
                   < 0))
      best = group;
  return best;
}

static char *
describe_thread (CprofCatalog *catalog, uint32_t number)
{
  const CprofThread *thread = cprof_catalog_thread (catalog, number);

  if (thread->name == NULL)
    return g_strdup_printf ("thread %" PRId64, thread->tid);
  return g_strdup_printf ("thread %" PRId64 " (%s)", thread->tid, thread->name);
}

char *
cprof_stray_ends_explain (const CprofStrayEnds *self, CprofCatalog *catalog)
{
  int64_t n_ends;
  const Group *end = find_first_end (self, catalog, &n_ends);
  const Group *section = end != NULL ? find_section (self, catalog, end, n_ends) : NULL;
  g_autofree char *beginner = NULL;
  g_autofree char *ender = NULL;

  if (section == NULL)
    return NULL;
  beginner = describe_thread (catalog, section->thread);
  ender = describe_thread (catalog, end->thread);
  return g_strdup_printf (
      "The section \"%s\" seems to begin on %s and end on %s. %s was ignored %" PRId64
      " time%s, since a section must end on its own thread, and it shows as unfinished. Use %s.",
      cprof_catalog_site (catalog, section->site)->name, beginner, ender,
      end->is_scope ? "The end of a scope" : "CPROF_END()", n_ends, n_ends == 1 ? "" : "s",
      end->is_scope ? "CPROF_ASYNC_SECTION()" : "cprof_async_begin() and cprof_async_end()");
}
