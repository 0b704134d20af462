/* Applies a chain of transforms to stacks, once to each. */
#pragma once

#include "events/transforms.h"

/* In place of a stack that the chain does not keep. */
#define CPROF_STACK_DROPPED (CPROF_NONE - 1)

typedef struct CprofStackMapper CprofStackMapper;

/* Maps stacks of @from to stacks that it adds to @to: the same catalog on the reader's thread, and
 * a view of it on any other. With @allows_empty, a stack whose frames are all hidden maps to
 * CPROF_NONE. A focus is resolved now, which may fail. Steps that go by time are passed over. */
CprofStackMapper *cprof_stack_mapper_new (const CprofTransforms *transforms, CprofCatalog *from,
                                          CprofCatalog *to, gboolean allows_empty, GError **error);
/* CPROF_NONE maps to itself. */
uint32_t cprof_stack_mapper_map (CprofStackMapper *self, uint32_t stack);
void cprof_stack_mapper_free (CprofStackMapper *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofStackMapper, cprof_stack_mapper_free)
