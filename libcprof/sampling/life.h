/* A thread's life, and how it splits into running and waiting. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct
{
  uint64_t start_ns;
  uint64_t last_ns;      /* of its latest record */
  uint64_t alive_ns;     /* when it was last found to exist */
  uint64_t off_since_ns; /* 0 while it runs */
  uint64_t waited_ns;    /* in the waits that have ended */
  uint64_t n_waits;
  uint64_t sampled_ns;   /* the weight of its samples of CPU time */
  uint64_t preempted_ns; /* stored only if it is_polled, or ever was */
  bool is_polled;
  bool was_found_blocked;

  /* The kernel's own count of its CPU time. */
  uint64_t clock_base_ns; /* at start_ns */
  uint64_t clock_ns;      /* since then */
  uint64_t clock_read_ns; /* when that was read, or 0 once it has been compared with the waits */
  uint64_t n_waits_compared;
  uint64_t n_runs; /* how often it has been given a CPU, read with that count */
  uint64_t n_runs_metered;

  /* What is taken off each wait, so that the rest of the life agrees with that count. */
  uint64_t trimmed_ns;
  int64_t usual_trim_ns;
  int64_t owed_ns;
  int64_t installment_ns;
} CprofLife;

/* Takes a reading of the kernel's count. */
void cprof_life_set_clock (CprofLife *life, uint64_t clock_ns);
/* Reads the kernel's count for the thread @tid of @pid. Returns false if it cannot be read. */
bool cprof_life_read_clock (CprofLife *life, pid_t pid, pid_t tid);
/* After a time with no reports of switches: takes all but the CPU time so far for waiting. */
void cprof_life_resume_waits (CprofLife *life, pid_t pid, pid_t tid, uint64_t now_ns);
/* Whether it has waited often enough since the last reading for another to be worth its cost. */
bool cprof_life_wants_clock (const CprofLife *life);
/* Call it before each switch, at @time_ns, changes @life. */
void cprof_life_compare (CprofLife *life, uint64_t time_ns);
/* Ends the wait that began at off_since_ns, and returns its length, which may be 0. */
uint64_t cprof_life_end_wait (CprofLife *life, uint64_t end_ns);

/* The time up to which it is known what the thread did, and its CPU time by then. */
uint64_t cprof_life_end_ns (const CprofLife *life, bool has_waits);
uint64_t cprof_life_cpu_ns (const CprofLife *life, bool has_waits);
/* Returns CPROF_FORMAT_UNKNOWN unless it is polled. It may exceed the time off the CPU. */
int64_t cprof_life_preempted_ns (const CprofLife *life);
