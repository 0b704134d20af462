/* Keeps entries in an array as far as the ids are dense, and in a hash table beyond. */
#include "io/native/id-table.h"

#define ALWAYS_DENSE 4096
#define MAX_SPARSENESS 4

static gboolean
move_to_dense (gpointer key, gpointer entry, gpointer data)
{
  CprofIdTable *self = data;
  size_t id = GPOINTER_TO_UINT (key);

  if (id >= self->n_dense)
    return FALSE;
  memcpy ((char *) self->dense + id * self->entry_size, entry, self->entry_size);
  return TRUE;
}

/* By a quarter at a time, since zeroing makes the unused part cost memory. */
static void
grow (CprofIdTable *self, uint32_t id)
{
  size_t n = MAX ((size_t) id + 1, self->n_dense + self->n_dense / 4);

  self->dense = g_realloc_n (self->dense, n, self->entry_size);
  memset ((char *) self->dense + self->n_dense * self->entry_size, 0,
          (n - self->n_dense) * self->entry_size);
  self->n_dense = n;
  if (self->sparse != NULL)
    g_hash_table_foreach_remove (self->sparse, move_to_dense, self);
}

void *
cprof_id_table_put (CprofIdTable *self, uint32_t id)
{
  void *entry;

  self->n_puts++;
  if (id >= self->n_dense && id < ALWAYS_DENSE + MAX_SPARSENESS * self->n_puts)
    grow (self, id);

  entry = cprof_id_table_get (self, id);
  if (entry != NULL)
    return entry;

  if (self->sparse == NULL)
    self->sparse = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  entry = g_malloc0 (self->entry_size);
  g_hash_table_insert (self->sparse, GUINT_TO_POINTER (id), entry);
  return entry;
}

void
cprof_id_table_clear (CprofIdTable *self)
{
  g_clear_pointer (&self->dense, g_free);
  g_clear_pointer (&self->sparse, g_hash_table_unref);
  self->n_dense = 0;
}
