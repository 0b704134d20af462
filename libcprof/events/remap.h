/* The sink that carries one trace's events over into a catalog that it shares with others. */
#pragma once

#include "events/sink.h"

/* What the traces in one catalog must agree on. */
typedef struct
{
  CprofCatalog *catalog;
  CprofSink *sink;
  GHashTable *pids;     /* of int64_t: those taken */
  GHashTable *is_timed; /* by event, once it has samples */
  guint n_renumbered;   /* processes whose pid was taken */
} CprofJoint;

/* A pid that is taken moves up by a multiple of this, and its tids with it. It is above any that
 * Linux gives, and leaves the old one legible. */
#define CPROF_PID_STEP 10000000

void cprof_joint_init (CprofJoint *joint, CprofCatalog *catalog, CprofSink *sink);
void cprof_joint_clear (CprofJoint *joint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofJoint, cprof_joint_clear)

typedef struct CprofRemap CprofRemap;

/* Passes events in terms of @from on to @joint, @offset_ns later. Processes with no name get @name.
 */
CprofRemap *cprof_remap_new (CprofCatalog *from, CprofJoint *joint, int64_t offset_ns,
                             const char *name);
CprofSink *cprof_remap_input (CprofRemap *self);
/* Carries over what is known only at the end: names, and the counts of lost samples. */
void cprof_remap_finish (CprofRemap *self);
void cprof_remap_free (CprofRemap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofRemap, cprof_remap_free)
