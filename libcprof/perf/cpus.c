/* Reads the kernel's lists of CPUs. */
#include "perf/cpus.h"

#include "format/live.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* Adds a list such as "0-3,8-11" to @set. Returns false if @path holds none. */
static bool
add_list (CprofCpuSet *set, const char *path)
{
  char text[4096], *rest = text;

  if (cprof_live_read_text (path, text, sizeof text) == 0)
    return false;
  while (*rest >= '0' && *rest <= '9')
    {
      long first = strtol (rest, &rest, 10);
      long last = *rest == '-' ? strtol (rest + 1, &rest, 10) : first;

      for (long cpu = first; cpu <= last && cpu < CPROF_MAX_CPUS; cpu++)
        CPU_SET_S (cpu, sizeof *set, set->parts);
      rest += *rest == ',';
    }
  return rest != text;
}

static void
add_affinity (CprofCpuSet *set, pid_t pid)
{
  CprofCpuSet allowed;

  if (sched_getaffinity (pid, sizeof allowed, allowed.parts) == 0)
    CPU_OR_S (sizeof *set, set->parts, set->parts, allowed.parts);
}

/* In a container the list of online CPUs may be made up: lxcfs counts from 0, whichever CPUs the
 * container has. The scheduler tells the truth, by cutting a request for all CPUs down to those. */
void
cprof_cpu_set_usable (CprofCpuSet *set, pid_t pid)
{
  CprofCpuSet before, all;

  memset (set, 0, sizeof *set);
  memset (&all, 0xff, sizeof all);
  add_list (set, "/sys/devices/system/cpu/online");
  add_affinity (set, pid);
  if (sched_getaffinity (0, sizeof before, before.parts) == 0
      && sched_setaffinity (0, sizeof all, all.parts) == 0)
    {
      add_affinity (set, 0);
      sched_setaffinity (0, sizeof before, before.parts);
    }
}

static CprofCoreKinds kinds;

/* Only the PMU of a kind of core has a file "cpus". Those of caches and buses have "cpumask". */
static void
read_kinds (void)
{
  DIR *folder = opendir (PMU_FOLDER);
  const struct dirent *entry;

  if (folder == NULL)
    return;
  while (kinds.n_kinds < CPROF_MAX_CORE_KINDS && (entry = readdir (folder)) != NULL)
    {
      char path[sizeof PMU_FOLDER + sizeof entry->d_name + sizeof "/cpus"], type[16];

      snprintf (path, sizeof path, PMU_FOLDER "/%s/type", entry->d_name);
      if (cprof_live_read_text (path, type, sizeof type) == 0)
        continue;
      snprintf (path, sizeof path, PMU_FOLDER "/%s/cpus", entry->d_name);
      if (add_list (&kinds.cpus[kinds.n_kinds], path))
        kinds.pmu_types[kinds.n_kinds++] = strtoul (type, NULL, 10);
    }
  closedir (folder);
  if (kinds.n_kinds == 1)
    kinds.n_kinds = 0;
}

const CprofCoreKinds *
cprof_core_kinds (void)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  pthread_once (&once, read_kinds);
  return &kinds;
}

uint32_t
cprof_core_pmu_type (int cpu)
{
  const CprofCoreKinds *known = cprof_core_kinds ();

  for (size_t i = 0; i < known->n_kinds; i++)
    if (cprof_cpu_set_has (&known->cpus[i], cpu))
      return known->pmu_types[i];
  return 0;
}
