/* A table from a file's ids to entries. Ids are dense in a good file, but none is trusted to be. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* An entry that was never set is all zero, or absent. Adding an entry may move the others. */
typedef struct
{
  void *dense;
  size_t n_dense;
  size_t entry_size;
  size_t n_puts;
  GHashTable *sparse; /* ids from n_dense on; NULL until there is one */
} CprofIdTable;

#define CPROF_ID_TABLE(type) ((CprofIdTable){ .entry_size = sizeof (type) })

/* Returns the entry of @id, which may be all zero, or NULL. */
static inline void *
cprof_id_table_get (const CprofIdTable *self, uint32_t id)
{
  if (G_LIKELY (id < self->n_dense))
    return (char *) self->dense + id * self->entry_size;
  return self->sparse != NULL ? g_hash_table_lookup (self->sparse, GUINT_TO_POINTER (id)) : NULL;
}

/* Returns the entry of @id, added if need be. */
void *cprof_id_table_put (CprofIdTable *self, uint32_t id);
void cprof_id_table_clear (CprofIdTable *self);
