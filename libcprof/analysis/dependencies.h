/* Why each thread of a loaded trace waited, and who woke it. Making this reads every wait once.
 * After that it never changes, so threads may share it, and a question costs a binary search. */
#pragma once

#include "store/trace.h"

typedef struct CprofDependencies CprofDependencies;

typedef enum
{
  CPROF_WOKEN_BY_CALL, /* an unlock, a signal, a write */
  CPROF_WOKEN_BY_START,
  CPROF_WOKEN_BY_EXIT,
  CPROF_WOKEN_BY_FLOW,
} CprofWakeKind;

typedef struct
{
  int64_t time_ns;    /* when the waker did it */
  int64_t resumed_ns; /* when the woken thread ran again */
  uint32_t thread;    /* the waker */
  uint32_t stack;     /* the waker's, or CPROF_NONE */
  CprofWakeKind kind;
} CprofWake;

/* A stretch in which a thread waited. What is not known is CPROF_NONE, and an address 0. */
typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint64_t address; /* of the lock, for cprof_summary_find_lock() */
  uint32_t call;    /* these two are sites */
  uint32_t object;
  uint32_t stack;
  uint32_t holder; /* a thread */
  uint32_t holder_stack;
  uint32_t call_flags;     /* of a BLOCKED_CALL, else 0 */
  guint is_contention : 1; /* it wanted a lock; otherwise news, or the kernel */
  guint is_preempted : 1;
} CprofWaitReason;

/* A sample of CPU time. */
typedef struct
{
  int64_t time_ns;
  int64_t weight_ns;
  uint32_t stack;
} CprofCpuSample;

/* It keeps a reference to @trace. Fails only if @progress says stop. */
CprofDependencies *cprof_dependencies_new (CprofTrace *trace, const CprofProgress *progress,
                                           GError **error);
CprofDependencies *cprof_dependencies_ref (CprofDependencies *self);
void cprof_dependencies_unref (CprofDependencies *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofDependencies, cprof_dependencies_unref)

CprofTrace *cprof_dependencies_trace (const CprofDependencies *self);

/* These two take a stretch of @thread, such as a Blocked bar, and return NULL where nothing is
 * known. The reason is the one that covers the most of it. Lock hooks know more than a look from
 * outside, and that more than a bare stack, so they are preferred in this order. */
const CprofWaitReason *cprof_dependencies_explain (const CprofDependencies *self, uint32_t thread,
                                                   int64_t start_ns, int64_t end_ns);
const CprofWake *cprof_dependencies_find_waker (const CprofDependencies *self, uint32_t thread,
                                                int64_t start_ns, int64_t end_ns);

/* For the critical path. */

/* The latest wake-up of @thread at or before @time_ns, or NULL. */
const CprofWake *cprof_dependencies_last_wake (const CprofDependencies *self, uint32_t thread,
                                               int64_t time_ns);
/* The wait of @thread that is going on just before @time_ns, or else the last to end, or NULL.
 * Where switches were not recorded, those waits stand in whose reason is known. */
const CprofWaitReason *cprof_dependencies_last_wait (const CprofDependencies *self, uint32_t thread,
                                                     int64_t time_ns);
/* The samples of @thread after @start_ns and up to @end_ns. */
const CprofCpuSample *cprof_dependencies_samples (const CprofDependencies *self, uint32_t thread,
                                                  int64_t start_ns, int64_t end_ns,
                                                  guint *n_samples);
/* The stretch in which @thread is known to have lived. Returns FALSE if it has none. */
gboolean cprof_dependencies_life (const CprofDependencies *self, uint32_t thread, int64_t *start_ns,
                                  int64_t *end_ns);
uint32_t cprof_dependencies_n_threads (const CprofDependencies *self);
