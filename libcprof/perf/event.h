/* Perf events: their names, opening them, the kernel's limits, and why one is refused. */
#pragma once

#include "cprof-perf.h"

typedef struct
{
  const char *name;
  const char *alias; /* or NULL */
  uint32_t type;
  uint64_t config;
  bool is_clock;     /* it counts nanoseconds */
  bool needs_kernel; /* it happens only in the kernel, so with exclude_kernel it counts nothing */
  uint32_t period;   /* for sampling, or 0 for the usual one of its type */
} CprofPerfEventKind;

/* Every named event. The last has a NULL name. */
extern const CprofPerfEventKind cprof_event_kinds[];

/* Returns the named event that @attr is for, or NULL. */
const CprofPerfEventKind *cprof_event_kind (const struct perf_event_attr *attr);

/* The period at which @attr's event, which is not a clock, is sampled unless one is chosen. */
uint64_t cprof_event_default_period (const struct perf_event_attr *attr);
/* Whether the processor's cores count @attr's event, and it does not say which kind of them. */
bool cprof_event_is_for_any_core (const struct perf_event_attr *attr);

/* perf_event_open(2), always close-on-exec, and for the kind of core that @cpu is. Returns the
 * descriptor or a negative errno. */
int cprof_event_open (const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                      unsigned long flags);
/* The same, with @read_format in place of the one in @attr. */
int cprof_event_open_reading (const struct perf_event_attr *attr, uint64_t read_format, pid_t pid,
                              int cpu, int group_fd, unsigned long flags);
/* The same for the kind of core with @pmu_type, or as @attr says if that is 0. */
int cprof_event_open_for_core (const struct perf_event_attr *attr, uint64_t read_format,
                               uint32_t pmu_type, pid_t pid, int cpu, int group_fd,
                               unsigned long flags);
/* Turns the event @fd on or off, and its whole group if it @is_leader. Returns 0 or a negative
 * errno. */
int cprof_event_switch (int fd, bool is_leader, bool on);
/* Tries to open the event called @name, as cprof_event_attr() reads it, on the calling thread.
 * Returns 0 or a negative errno. "cpu-clock" tells whether perf works at all, and "cpu-clock:uk"
 * whether the user may see the kernel. */
int cprof_event_probe (const char *name);

#define CPROF_LIMIT_UNKNOWN INT32_MIN
/* The shortest period that cpu-clock and task-clock honour. */
#define CPROF_CLOCK_MIN_PERIOD_NS 10000

/* Each is CPROF_LIMIT_UNKNOWN where it cannot be read. */
typedef struct
{
  int64_t paranoid;           /* kernel.perf_event_paranoid */
  int64_t max_sample_rate_hz; /* kernel.perf_event_max_sample_rate */
  int64_t max_stack;          /* kernel.perf_event_max_stack */
  int64_t mlock_kb;           /* kernel.perf_event_mlock_kb: ring memory per CPU, for the user */
  int64_t memlock_bytes;      /* RLIMIT_MEMLOCK, which adds to that; INT64_MAX for no limit */
  bool is_privileged;         /* the process has CAP_PERFMON or CAP_SYS_ADMIN */
  bool is_admin;              /* it has CAP_SYS_ADMIN */
  bool may_lock_memory;       /* it has CAP_IPC_LOCK, so rings have no limit */
  bool has_seccomp;           /* a system call filter is in force */
} CprofPerfLimits;

/* Reads the limits as they are now. */
CprofPerfLimits cprof_perf_limits (void);

/* Plain words, in lower case and with no full stop. */
typedef struct
{
  char reason[200]; /* "kernel.perf_event_paranoid is 3" */
  char remedy[200]; /* "run `sudo sysctl kernel.perf_event_paranoid=2`", or "" */
} CprofRefusal;

/* Says why opening @attr on @pid (0 for oneself or one's child) failed with @error, an errno of
 * either sign. */
CprofRefusal cprof_event_explain (const struct perf_event_attr *attr, pid_t pid, int error);
/* The same under the given @limits. @perf_works is whether cpu-clock opens on oneself. */
CprofRefusal cprof_event_explain_under (const CprofPerfLimits *limits, bool perf_works,
                                        const struct perf_event_attr *attr, pid_t pid, int error);
