/* The pace of a source under a budget: what is on, and what a sample weighs meanwhile. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A period cannot be changed in the copies of an event that threads inherit. So perf has a ladder
 * of clocks, each this many times slower than the one before, and one is on at a time. */
#define CPROF_N_RUNGS 3
#define CPROF_RUNG_RATIO 3

/* What is known of waits, from the cheapest up. */
typedef enum
{
  CPROF_WAITS_POLLED,      /* no switch is reported, and /proc is asked instead */
  CPROF_WAITS_SWITCHES,    /* every switch is, and stacks come from looks alone */
  CPROF_WAITS_SOME_STACKS, /* the kernel takes a stack at some switches */
  CPROF_WAITS_ALL_STACKS,  /* and at all of them, while they are few */
} CprofWaitDetail;

typedef struct
{
  uint64_t period_ns; /* under perf that of a rung, or 0 for a pause */
  CprofWaitDetail waits;
} CprofPace;

/* The last change of perf's pace. All zero, it leaves every sample as it is. */
typedef struct
{
  pid_t own_pid; /* the collector's, whose events are on with the command's; or 0 */
  uint64_t changed_ns;
  uint64_t old_period_ns;
  uint64_t period_ns;
  /* Samples between these times stand for the pause before them too. */
  uint64_t window_start_ns;
  uint64_t window_end_ns;
  double window_scale;
} CprofPaceHistory;

static inline uint64_t
cprof_rung_period_ns (uint64_t top_period_ns, unsigned rung)
{
  for (; rung > 0; rung--)
    top_period_ns *= CPROF_RUNG_RATIO;
  return top_period_ns;
}

/* Returns 0 for a sample of a rung that should be off. A thread that starts during a change may
 * inherit the old rung as well as the new, and would count twice. */
static inline uint64_t
cprof_pace_weigh (const CprofPaceHistory *history, uint64_t time_ns, uint64_t period_ns)
{
  if (history->changed_ns == 0)
    return period_ns;
  if (period_ns != history->period_ns
      && (period_ns != history->old_period_ns || time_ns > history->changed_ns))
    return 0;
  return time_ns >= history->window_start_ns && time_ns < history->window_end_ns
             ? (uint64_t) ((double) period_ns * history->window_scale)
             : period_ns;
}
