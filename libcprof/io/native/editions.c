/* Gives the stacks of all editions distinct ids, and finds the samples that make a whole window. */
#include "io/native/editions.h"

#include "base/varint.h"

/* A copy that is made while the ring turns may have a gap just before its newest few chunks. So an
 * older run is preferred if it is this many times as long. */
#define MUCH_LONGER 4

/* Chunks of one writer with no gap between them, by their sequence. */
typedef struct
{
  uint64_t first;
  uint64_t length;
} Run;

typedef struct
{
  Run current;
  Run best;
} Runs;

void
cprof_editions_clear (CprofEditions *self)
{
  g_clear_pointer (&self->stacks, g_hash_table_unref);
}

GArray *
cprof_editions_find (const CprofEditions *self, uint64_t serial)
{
  return self->stacks != NULL ? g_hash_table_lookup (self->stacks, &serial) : NULL;
}

GArray *
cprof_editions_add (CprofEditions *self, uint64_t serial)
{
  GArray *stacks = cprof_editions_find (self, serial);

  if (stacks != NULL)
    return stacks;
  if (self->stacks == NULL)
    self->stacks =
        g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, (GDestroyNotify) g_array_unref);
  /* Number 0 is no stack. */
  stacks = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (uint32_t)), 1);
  g_hash_table_insert (self->stacks, g_memdup2 (&serial, sizeof serial), stacks);
  return stacks;
}

void
cprof_editions_remove (CprofEditions *self, uint64_t serial)
{
  if (self->stacks != NULL)
    g_hash_table_remove (self->stacks, &serial);
}

bool
cprof_edition_add_run (GArray *stacks, CprofDefinitions *definitions, const CprofRecord *run)
{
  const uint8_t *next = (const uint8_t *) run->text.data;
  const uint8_t *end = next != NULL ? next + run->text.length : NULL;
  uint32_t id = cprof_edition_stack (stacks, run->parent);

  while (next != end)
    {
      uint64_t frame;

      if (!cprof_get_varint (&next, end, &frame) || frame > UINT32_MAX)
        return false;
      id = cprof_definitions_add_stack (definitions, id, frame);
      g_array_append_val (stacks, id);
    }
  return true;
}

static void
end_run (Runs *runs)
{
  if (runs->best.length == 0 || runs->current.length > MUCH_LONGER * runs->best.length)
    runs->best = runs->current;
  runs->current = (Run){ 0 };
}

guint
cprof_editions_drop_stragglers (const CprofEditions *self, GPtrArray *samples)
{
  g_autoptr (GHashTable) writers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  guint n_all = samples->len, n_kept = 0;

  for (guint i = n_all; i-- > 0;)
    {
      const CprofChunkHeader *header = &((CprofFoundChunk *) samples->pdata[i])->header;
      Runs *runs = g_hash_table_lookup (writers, GUINT_TO_POINTER (header->thread));

      if (cprof_editions_find (self, header->edition) == NULL)
        continue;
      if (runs == NULL)
        g_hash_table_insert (writers, GUINT_TO_POINTER (header->thread), runs = g_new0 (Runs, 1));
      if (header->sequence + 1 != runs->current.first)
        end_run (runs);
      runs->current = (Run){ header->sequence, runs->current.length + 1 };
    }

  for (guint i = 0; i < n_all; i++)
    {
      const CprofChunkHeader *header = &((CprofFoundChunk *) samples->pdata[i])->header;
      Runs *runs = g_hash_table_lookup (writers, GUINT_TO_POINTER (header->thread));

      if (runs != NULL)
        end_run (runs);
      if (header->edition == 0
          || (runs != NULL && header->sequence - runs->best.first < runs->best.length))
        samples->pdata[n_kept++] = samples->pdata[i];
    }
  g_ptr_array_set_size (samples, n_kept);
  return n_all - n_kept;
}
