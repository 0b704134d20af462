/* A chain of stack transforms, as data. It names no catalog, so one chain serves several traces.
 *
 * Readers apply that of their CprofFilter, cprof_trace_transform() applies one to a loaded trace,
 * and a call tree applies that of its options. All three go through stack-mapper.h. */
#pragma once

#include "events/catalog.h"

typedef enum
{
  /* Drops the frames that are not own code. A stack with none keeps its innermost frame. */
  CPROF_TRANSFORM_OWN_CODE,
  /* Drops the frames that match a pattern (see match.h). A sample whose frames all match keeps the
   * outermost, which has no caller to take its weight. */
  CPROF_TRANSFORM_HIDE,
  /* Keeps the stacks that have a function (see resolve.h), from its outermost call inwards. */
  CPROF_TRANSFORM_FOCUS,
  /* A call to a function that is on the stack goes back to that frame. */
  CPROF_TRANSFORM_FOLD_RECURSION,
  /* Keeps what happened inside a section (see resolve.h), on the section's thread. */
  CPROF_TRANSFORM_IN_SECTION,
  /* As CPROF_TRANSFORM_HIDE, for the frames with exactly this full name. */
  CPROF_TRANSFORM_HIDE_FUNCTION,
  CPROF_N_TRANSFORM_KINDS,
} CprofTransformKind;

typedef struct
{
  CprofTransformKind kind;
  char *argument; /* or NULL */
} CprofTransform;

/* Threads may share one, once nothing more is added. */
typedef struct
{
  GArray *steps; /* of CprofTransform, in the order in which they apply */
  char *own;     /* the pattern of own code, or NULL for the default */
  gboolean shows_full_names;
} CprofTransforms;

CprofTransforms *cprof_transforms_new (const char *own, gboolean shows_full_names);
void cprof_transforms_add (CprofTransforms *self, CprofTransformKind kind, const char *argument);
CprofTransforms *cprof_transforms_ref (CprofTransforms *self);
void cprof_transforms_unref (CprofTransforms *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTransforms, cprof_transforms_unref)

gboolean cprof_transforms_have (const CprofTransforms *self, CprofTransformKind kind);
/* Returns a view of @catalog for the stacks that @self makes, with its notion of own code. */
CprofCatalog *cprof_transforms_new_view (const CprofTransforms *self, CprofCatalog *catalog);
