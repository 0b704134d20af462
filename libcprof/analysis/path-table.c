/* Grows the table of paths, and keeps it within its bound. */
#include "analysis/path-table.h"

/* Names that nest at random make a path for each call, so a flame graph needs a bound. */
#define MAX_PATHS (1 << 21)
#define FIRST_N_SLOTS 256
#define GRAFT_BATCH 256

/* Once the table is full, each path may still get one child that stands for all its further
 * children. */
G_STATIC_ASSERT (2 * MAX_PATHS + 1 < CPROF_SLOT_PATH);

static void
place (CprofPathTable *self, uint32_t path)
{
  uint32_t hash = g_array_index (self->hashes, uint32_t, path), i = hash;

  while (self->slots[i & self->mask] != 0)
    i++;
  self->slots[i & self->mask] = (hash & ~CPROF_SLOT_PATH) | (path + 1);
}

/* The oldest paths go in first: they tend to be the hot ones, and so get the best slots. */
static void
resize (CprofPathTable *self, uint32_t n_slots)
{
  g_free (self->slots);
  self->slots = g_new0 (uint32_t, n_slots);
  self->mask = n_slots - 1;
  for (uint32_t path = 0; path < self->paths->len; path++)
    place (self, path);
}

CprofPathTable *
cprof_path_table_new (void)
{
  CprofPathTable *self = g_new0 (CprofPathTable, 1);

  self->paths = g_array_new (FALSE, FALSE, sizeof (CprofPath));
  self->hashes = g_array_new (FALSE, FALSE, sizeof (uint32_t));
  resize (self, FIRST_N_SLOTS);
  return self;
}

void
cprof_path_table_reserve (CprofPathTable *self, uint32_t n_slots)
{
  if (n_slots > self->mask + 1)
    resize (self, n_slots);
}

void
cprof_path_table_free (CprofPathTable *self)
{
  g_array_unref (self->paths);
  g_array_unref (self->hashes);
  g_free (self->slots);
  g_free (self);
}

static uint32_t
hash_of (const CprofPathTable *self, uint32_t path)
{
  return path == CPROF_NONE ? CPROF_PATH_TOP_HASH : g_array_index (self->hashes, uint32_t, path);
}

uint32_t
cprof_path_table_find (CprofPathTable *self, uint32_t parent, uint32_t site)
{
  gboolean is_top = parent == CPROF_NONE;
  uint32_t hash = cprof_path_hash (hash_of (self, parent), site);
  const CprofPath *paths = (const CprofPath *) (void *) self->paths->data;
  uint32_t path, slot;

  for (uint32_t i = hash; (slot = self->slots[i & self->mask]) != 0; i++)
    {
      path = (slot & CPROF_SLOT_PATH) - 1;
      if ((slot ^ hash) <= CPROF_SLOT_PATH && paths[path].parent == parent
          && paths[path].site == site)
        return path;
    }

  path = self->paths->len;
  if (path >= MAX_PATHS && !is_top && paths[parent].site == CPROF_NONE)
    return parent;
  if (path >= MAX_PATHS && site != CPROF_NONE)
    return cprof_path_table_find (self, parent, CPROF_NONE);

  g_array_append_vals (self->paths, &(CprofPath){ parent, site, 0 }, 1);
  g_array_append_val (self->hashes, hash);
  place (self, path);
  if (path > self->mask / 4 * 3)
    resize (self, 2 * (self->mask + 1));
  return path;
}

void
cprof_path_table_graft (CprofPathTable *self, uint32_t parent, const GArray *paths)
{
  const CprofPath *all = (const CprofPath *) (void *) paths->data;
  /* By path plus 1, which puts CPROF_NONE first. */
  g_autofree uint32_t *hashes = g_new (uint32_t, paths->len + 1);
  g_autofree uint32_t *numbers = g_new (uint32_t, paths->len + 1);

  hashes[0] = hash_of (self, parent);
  numbers[0] = parent;
  for (guint first = 0, end; first < paths->len; first = end)
    {
      end = MIN (first + GRAFT_BATCH, paths->len);
      for (guint i = first; i < end; i++)
        {
          hashes[i + 1] = cprof_path_hash (hashes[all[i].parent + 1], all[i].site);
          cprof_path_table_prefetch (self, hashes[i + 1]);
        }
      for (guint i = first; i < end; i++)
        numbers[i + 1] = cprof_path_table_guess (self, hashes[i + 1]);
      for (guint i = first; i < end; i++)
        numbers[i + 1] = cprof_path_table_visit (self, numbers[i + 1], numbers[all[i].parent + 1],
                                                 all[i].site, (uint64_t) all[i].self_ns);
    }
}
