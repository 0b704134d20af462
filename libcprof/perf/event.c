/* Event names, and the system calls that open and switch an event. */
#include "perf/event.h"

#include "perf/cpus.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define CACHE(id, op, result)                                                                      \
  PERF_TYPE_HW_CACHE, (PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_OP_##op << 8                 \
                       | PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* The kernel refuses an attr larger than a page. */
#define MAX_ATTR_SIZE 4096
/* The upper half of a hardware event's config may name a PMU. */
#define PMU_TYPE_SHIFT 32

/* Periods are prime, so that they do not fall in step with a loop. Each gives a few thousand
 * samples a second where its event is frequent. */
#define FAULT_PERIOD 97
#define SWITCH_PERIOD 31
#define CYCLE_PERIOD 2000003
#define ACCESS_PERIOD 400009
#define HARDWARE_PERIOD 50021

const CprofPerfEventKind cprof_event_kinds[] = {
  { "cpu-clock", NULL, SOFTWARE (CPU_CLOCK), .is_clock = true },
  { "task-clock", NULL, SOFTWARE (TASK_CLOCK), .is_clock = true },
  { "page-faults", "faults", SOFTWARE (PAGE_FAULTS), .period = FAULT_PERIOD },
  { "minor-faults", NULL, SOFTWARE (PAGE_FAULTS_MIN), .period = FAULT_PERIOD },
  { "major-faults", NULL, SOFTWARE (PAGE_FAULTS_MAJ) },
  { "context-switches", "cs", SOFTWARE (CONTEXT_SWITCHES), .needs_kernel = true,
    .period = SWITCH_PERIOD },
  { "cpu-migrations", "migrations", SOFTWARE (CPU_MIGRATIONS), .needs_kernel = true },
  { "alignment-faults", NULL, SOFTWARE (ALIGNMENT_FAULTS) },
  { "emulation-faults", NULL, SOFTWARE (EMULATION_FAULTS) },
  { "cycles", "cpu-cycles", HARDWARE (CPU_CYCLES), .period = CYCLE_PERIOD },
  { "instructions", NULL, HARDWARE (INSTRUCTIONS), .period = CYCLE_PERIOD },
  { "branches", "branch-instructions", HARDWARE (BRANCH_INSTRUCTIONS), .period = ACCESS_PERIOD },
  { "branch-misses", NULL, HARDWARE (BRANCH_MISSES) },
  { "cache-references", NULL, HARDWARE (CACHE_REFERENCES) },
  { "cache-misses", NULL, HARDWARE (CACHE_MISSES) },
  { "bus-cycles", NULL, HARDWARE (BUS_CYCLES), .period = CYCLE_PERIOD },
  { "ref-cycles", NULL, HARDWARE (REF_CPU_CYCLES), .period = CYCLE_PERIOD },
  { "stalled-cycles-frontend", NULL, HARDWARE (STALLED_CYCLES_FRONTEND), .period = CYCLE_PERIOD },
  { "stalled-cycles-backend", NULL, HARDWARE (STALLED_CYCLES_BACKEND), .period = CYCLE_PERIOD },
  { "L1-dcache-loads", NULL, CACHE (L1D, READ, ACCESS), .period = ACCESS_PERIOD },
  { "L1-dcache-load-misses", NULL, CACHE (L1D, READ, MISS) },
  { "L1-dcache-stores", NULL, CACHE (L1D, WRITE, ACCESS), .period = ACCESS_PERIOD },
  { "L1-icache-load-misses", NULL, CACHE (L1I, READ, MISS) },
  { "LLC-loads", NULL, CACHE (LL, READ, ACCESS) },
  { "LLC-load-misses", NULL, CACHE (LL, READ, MISS) },
  { "LLC-stores", NULL, CACHE (LL, WRITE, ACCESS) },
  { "LLC-store-misses", NULL, CACHE (LL, WRITE, MISS) },
  { "dTLB-loads", NULL, CACHE (DTLB, READ, ACCESS), .period = ACCESS_PERIOD },
  { "dTLB-load-misses", NULL, CACHE (DTLB, READ, MISS) },
  { "iTLB-load-misses", NULL, CACHE (ITLB, READ, MISS) },
  { NULL },
};

static bool
is_word (const char *word, const char *text, size_t length)
{
  return word != NULL && strlen (word) == length && strncasecmp (word, text, length) == 0;
}

static bool
find_kind (const char *name, size_t length, CprofPerfEventKind *found)
{
  for (const CprofPerfEventKind *kind = cprof_event_kinds; kind->name != NULL; kind++)
    if (is_word (kind->name, name, length) || is_word (kind->alias, name, length))
      {
        *found = *kind;
        return true;
      }

  /* "r" and up to 16 hex digits is a code from the processor's manual. */
  if (length < 2 || length > 17 || name[0] != 'r'
      || strspn (name + 1, "0123456789abcdefABCDEF") != length - 1)
    return false;
  *found = (CprofPerfEventKind){ .type = PERF_TYPE_RAW, .config = strtoull (name + 1, NULL, 16) };
  return true;
}

int
cprof_event_attr_sized (struct perf_event_attr *attr, size_t attr_size, const char *name)
{
  CprofPerfEventKind kind;
  const char *suffix;

  if (attr == NULL || name == NULL || attr_size < PERF_ATTR_SIZE_VER0 || attr_size > MAX_ATTR_SIZE)
    return -EINVAL;

  memset (attr, 0, attr_size);
  suffix = strchrnul (name, ':');
  if (!find_kind (name, suffix - name, &kind))
    return -ENOENT;
  if (*suffix == '\0')
    suffix = kind.needs_kernel ? ":uk" : ":u";
  if (suffix[1] == '\0' || suffix[1 + strspn (suffix + 1, "uk")] != '\0')
    return -ENOENT;

  attr->size = attr_size;
  attr->type = kind.type;
  attr->config = kind.config;
  attr->disabled = 1;
  attr->exclude_user = strchr (suffix, 'u') == NULL;
  attr->exclude_kernel = strchr (suffix, 'k') == NULL;
  attr->exclude_hv = 1;
  return 0;
}

const CprofPerfEventKind *
cprof_event_kind (const struct perf_event_attr *attr)
{
  for (const CprofPerfEventKind *kind = cprof_event_kinds; kind->name != NULL; kind++)
    if (kind->type == attr->type && kind->config == attr->config)
      return kind;
  return NULL;
}

uint64_t
cprof_event_default_period (const struct perf_event_attr *attr)
{
  const CprofPerfEventKind *kind = cprof_event_kind (attr);

  if (kind == NULL)
    return ACCESS_PERIOD;
  if (kind->period != 0)
    return kind->period;
  return kind->type == PERF_TYPE_SOFTWARE ? 1 : HARDWARE_PERIOD;
}

bool
cprof_event_is_for_any_core (const struct perf_event_attr *attr)
{
  return attr->type == PERF_TYPE_RAW
         || ((attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
             && attr->config >> PMU_TYPE_SHIFT == 0);
}

int
cprof_event_open_for_core (const struct perf_event_attr *attr, uint64_t read_format,
                           uint32_t pmu_type, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
  size_t size = attr->size != 0 ? attr->size : PERF_ATTR_SIZE_VER0;
  union
  {
    struct perf_event_attr attr;
    char bytes[MAX_ATTR_SIZE];
  } copy;
  long fd;

  if (size < PERF_ATTR_SIZE_VER0 || size > sizeof copy)
    return -E2BIG;

  /* The caller's struct may be larger or smaller than the one that this was compiled with. */
  memcpy (&copy, attr, size);
  copy.attr.read_format = read_format;
  if (pmu_type != 0 && attr->type == PERF_TYPE_RAW)
    copy.attr.type = pmu_type;
  else if (cprof_event_is_for_any_core (attr))
    copy.attr.config |= (uint64_t) pmu_type << PMU_TYPE_SHIFT;

  /* Apple's PMU cannot count in guests and must be told not to, while others cannot be told. */
  while (
      (fd = syscall (SYS_perf_event_open, &copy, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC))
          < 0
      && errno == EOPNOTSUPP && !copy.attr.exclude_guest && !copy.attr.exclude_host)
    copy.attr.exclude_guest = 1;
  if (fd >= 0)
    return (int) fd;
  return copy.attr.exclude_guest != attr->exclude_guest && errno == EINVAL ? -EOPNOTSUPP : -errno;
}

int
cprof_event_open_reading (const struct perf_event_attr *attr, uint64_t read_format, pid_t pid,
                          int cpu, int group_fd, unsigned long flags)
{
  uint32_t type = cpu >= 0 && cprof_event_is_for_any_core (attr) ? cprof_core_pmu_type (cpu) : 0;
  int fd = cprof_event_open_for_core (attr, read_format, type, pid, cpu, group_fd, flags);

  /* Before Linux 6.6, Arm's PMUs cannot be named in a config, but the kernel finds the CPU's. */
  if (fd == -ENOENT && type != 0)
    fd = cprof_event_open_for_core (attr, read_format, 0, pid, cpu, group_fd, flags);
  return fd;
}

int
cprof_event_open (const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                  unsigned long flags)
{
  return cprof_event_open_reading (attr, attr->read_format, pid, cpu, group_fd, flags);
}

int
cprof_event_switch (int fd, bool is_leader, bool on)
{
  if (ioctl (fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
             is_leader ? PERF_IOC_FLAG_GROUP : 0)
      != 0)
    return -errno;
  return 0;
}

int
cprof_event_probe (const char *name)
{
  struct perf_event_attr attr;
  int result = cprof_event_attr (&attr, name);

  if (result == 0)
    result = cprof_event_open (&attr, 0, -1, -1, 0);
  if (result < 0)
    return result;
  close (result);
  return 0;
}
