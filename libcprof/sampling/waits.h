/* Turns switches into waits, and finds a stack for each. */
#pragma once

#include "sampling/task-table.h"

/* While stacks are rationed, the kernel takes one at every this many switches. It is prime, so that
 * it does not fall in step with threads that take turns. */
#define CPROF_RATIONED_WAIT_PERIOD 53

#define CPROF_N_SWITCH_SLOTS 256

typedef struct CprofCollector CprofCollector;

/* It starts zeroed. */
typedef struct
{
  bool has_stacks;
  bool is_rationed;        /* switches are too frequent for each to have a stack */
  uint64_t n_dense_stacks; /* from the event that takes every switch */
  uint64_t n_stacks;
  uint64_t unstacked_ns; /* the length of the waits that got no stack */
  uint64_t n_switches;
  uint64_t n_handovers; /* switches straight to another watched thread */

  uint64_t paid_until_ns;
  struct
  {
    uint64_t time_ns;
    pid_t tid;
  } last_out[CPROF_N_SWITCH_SLOTS]; /* by CPU */
} CprofWaits;

/* These take what happened to @task at @time_ns, before that becomes its last_ns. */
void cprof_waits_switch_out (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns,
                             bool is_preempted);
void cprof_waits_switch_in (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns);
/* Ends @task's wait, if it is in one. */
void cprof_waits_end (CprofCollector *collector, CprofSeenThread *task, uint64_t time_ns);
/* Takes the stack of the wait that @task is about to begin. */
void cprof_waits_add_stack (CprofWaits *waits, CprofSeenThread *task, uint32_t stack,
                            bool is_dense);
/* Reads, from outside, the stacks of threads that have long been blocked without one. */
void cprof_waits_peek (CprofCollector *collector, uint64_t now_ns);
