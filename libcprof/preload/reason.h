/* Why a program is left alone, wholly or from some point on. The collector has the wording. */
#pragma once

typedef enum
{
  CPROF_REASON_NONE,

  /* Seen before it starts. */
  CPROF_REASON_STATIC,
  CPROF_REASON_GO,
  CPROF_REASON_FOREIGN,
  CPROF_REASON_SETUID,
  CPROF_REASON_ENVIRONMENT,
  CPROF_REASON_UNREACHABLE,
  CPROF_REASON_UNWATCHED_CHILDREN,

  /* Seen from inside. */
  CPROF_REASON_SANITIZER,
  CPROF_REASON_SECCOMP,
  CPROF_REASON_LOCKED_MEMORY,
  CPROF_REASON_ADDRESS_SPACE,

  /* These stop only the timers. */
  CPROF_REASON_SIGNAL,
  CPROF_REASON_SIGNAL_STACK,
  CPROF_REASON_NO_TIMER,

  /* These stop only the heap's hooks. */
  CPROF_REASON_SANITIZED_HEAP,
  CPROF_REASON_OWN_ALLOCATOR,
  CPROF_REASON_NAMESPACE,

  /* This stops nothing. */
  CPROF_REASON_UNSEEN_FREES,

  CPROF_N_REASONS,
} CprofReason;
