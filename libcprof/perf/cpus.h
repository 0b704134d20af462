/* The machine's CPUs, and its kinds of core where they are not all alike. */
#pragma once

#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CPROF_MAX_CPUS 8192
#define CPROF_MAX_CORE_KINDS 8

typedef struct
{
  cpu_set_t parts[CPROF_MAX_CPUS / CPU_SETSIZE];
} CprofCpuSet;

static inline bool
cprof_cpu_set_has (const CprofCpuSet *set, int cpu)
{
  return CPU_ISSET_S (cpu, sizeof *set, set->parts);
}

/* The CPUs on which this thread or its children could run now, and those of the process @pid. */
void cprof_cpu_set_usable (CprofCpuSet *set, pid_t pid);

/* Each kind of core has a PMU of its own, whose events count only while a thread runs on it. */
typedef struct
{
  size_t n_kinds; /* 0 where all cores are alike */
  uint32_t pmu_types[CPROF_MAX_CORE_KINDS];
  CprofCpuSet cpus[CPROF_MAX_CORE_KINDS];
} CprofCoreKinds;

/* Reads the kinds at the first call. */
const CprofCoreKinds *cprof_core_kinds (void);
/* Returns the PMU type of @cpu's kind of core, or 0 where all are alike. */
uint32_t cprof_core_pmu_type (int cpu);
