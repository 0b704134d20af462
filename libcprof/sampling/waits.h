/* Turns switches into waits, and finds a stack for each. */
#pragma once

#include "sampling/task-table.h"
#include "sampling/thread.h"

/* While stacks are rationed, the kernel takes one at every this many switches. It is prime, so that
 * it does not fall in step with threads that take turns. */
#define CPROF_RATIONED_WAIT_PERIOD 53

#define CPROF_N_SWITCH_SLOTS 256

/* For looks at waits that may be short. */
#define CPROF_LOOK_BUDGET ((CprofTimeBudget){ .share = 50, .burst_ns = 10 * CPROF_NS_PER_MS })

/* It starts zeroed. */
typedef struct
{
  bool has_kernel_stacks;
  bool is_rationed;        /* switches are too frequent for each to have a stack */
  uint64_t n_dense_stacks; /* from the event that takes every switch */
  uint64_t n_stacks;
  uint32_t preempted_event; /* in the trace, or 0 */
  /* The length of the waits that got no stack. */
  uint64_t unstacked_blocked_ns;
  uint64_t unstacked_preempted_ns;
  uint64_t exact_since_ns; /* UINT64_MAX while not every switch is reported */
  uint64_t n_switches;
  uint64_t n_handovers; /* switches straight to another watched thread */

  uint64_t eager_until_ns; /* short waits are going on, so looks come often */
  bool has_missed;         /* a short wait, so the next round should follow at once */
  bool is_retrying;
  bool is_thrifty; /* looks take a CPU from the program, so they are few */
  uint64_t looks_paid_until_ns;
  uint64_t long_looks_paid_until_ns;
  uint64_t deadlocks_paid_until_ns;
  uint64_t next_deadlocks_ns;
  unsigned short random[3];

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
/* Says whether every switch is reported from now on, and settles the threads' lives up to here. */
void cprof_waits_set_exact (CprofCollector *collector, bool is_exact);
void cprof_waits_write_sample (CprofCollector *collector, bool is_preempted, uint32_t thread,
                               uint32_t stack, uint64_t start_ns, uint64_t length_ns);

/* Notes, if that is due, that @task has been in @look from @start_ns to @now_ns, and still is. */
void cprof_waits_note_ongoing (CprofCollector *collector, CprofSeenThread *task, CprofLook look,
                               uint64_t start_ns, uint64_t now_ns, bool is_urgent);
/* The same for each thread that the switches up to @now_ns show to be blocked. */
void cprof_waits_note_all_ongoing (CprofCollector *collector, uint64_t now_ns, bool is_urgent);

/* wait-looks.c */

/* The time until the next round of looks. */
uint64_t cprof_waits_next_step_ns (CprofWaits *waits, uint64_t now_ns);
/* Has looks come often for a while, in proportion to @length_ns of short waits. */
void cprof_waits_note_short (CprofWaits *waits, uint64_t time_ns, uint64_t length_ns);
void cprof_waits_charge_look (CprofTimeBudget budget, uint64_t *paid_until_ns, uint64_t start_ns,
                              uint64_t end_ns);
/* Looks at the threads that the switches so far show to be in a new wait. The last round is not
 * held to a budget. */
void cprof_waits_look (CprofCollector *collector, bool is_last);
/* Looks for deadlocks now and then, and in the last round. */
void cprof_waits_check_deadlocks (CprofCollector *collector, bool is_last);
