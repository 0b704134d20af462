/* Joins the lock hooks' notes of waits with those of releases and signals, and writes who waited,
 * behind whom, and who woke them. */
#pragma once

#include "preload/lock-notes.h"
#include "sampling/task-table.h"
#include "sampling/types.h"

#define CPROF_MAX_LOCK_HOLES 256

/* It starts zeroed. */
typedef struct
{
  CprofLockRing *ring; /* or NULL. The profiled program can write to it. */
  bool adds_threads;   /* nothing else reports them */
  uint64_t tail;
  uint64_t holes[CPROF_MAX_LOCK_HOLES]; /* places that were claimed but not yet written */
  size_t n_holes;

  CprofMap objects;       /* of History */
  CprofMap stacks;        /* the thread's id above the stack's, by thread and key */
  CprofMap object_stacks; /* by those and the object */
  uint32_t call_sites[CPROF_N_LOCK_CALLS];
  size_t n_objects_kept; /* at the last clearing out */
} CprofLockNotes;

void cprof_lock_notes_clear (CprofLockNotes *notes);

/* lock-ring.c */

/* Takes the notes up to @time_ns. The stacks that were sent before that must have been added. */
void cprof_lock_ring_read (CprofCollector *collector, uint64_t time_ns);
/* Takes a CprofLockStack. */
void cprof_lock_ring_add_stack (CprofCollector *collector, const struct perf_event_header *header);
/* Returns the stack that stands for @note, or 0. */
uint32_t cprof_lock_ring_stack (const CprofLockNotes *notes, const CprofSeenThread *task,
                                const CprofLockNote *note);

/* lock-notes.c */

void cprof_lock_notes_add (CprofCollector *collector, CprofSeenThread *task,
                           const CprofLockNote *note);
