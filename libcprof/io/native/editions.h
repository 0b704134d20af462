/* The editions of a keep-latest file: name chunks that number their own stacks, and that are
 * overwritten in turn. A sample chunk is of use only while its edition is there. */
#pragma once

#include "io/native/chunks.h"
#include "io/native/definitions.h"

/* It starts zeroed. */
typedef struct
{
  GHashTable *stacks; /* by serial: a GArray of the definitions' ids, by the edition's number */
} CprofEditions;

void cprof_editions_clear (CprofEditions *self);

/* Returns the stacks of the edition @serial, which is added if need be. */
GArray *cprof_editions_add (CprofEditions *self, uint64_t serial);
/* Returns NULL if that edition is not there. */
GArray *cprof_editions_find (const CprofEditions *self, uint64_t serial);
void cprof_editions_remove (CprofEditions *self, uint64_t serial);

/* Adds the stacks of the STACK_RUN @run. Returns false if it makes no sense. */
bool cprof_edition_add_run (GArray *stacks, CprofDefinitions *definitions, const CprofRecord *run);

/* Returns the definitions' id for a stack in a sample chunk. @stacks is NULL if it has no edition.
 */
static inline uint32_t
cprof_edition_stack (const GArray *stacks, uint32_t number)
{
  if (stacks == NULL)
    return number;
  return number < stacks->len ? g_array_index (stacks, uint32_t, number) : CPROF_LOST_STACK;
}

/* Removes from @samples the chunks that are left over from before a gap in their writer's. Beyond
 * a gap, blocks that were freed would seem to have leaked. Returns how many it removed. */
guint cprof_editions_drop_stragglers (const CprofEditions *self, GPtrArray *samples);
