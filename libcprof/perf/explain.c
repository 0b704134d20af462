/* The kernel's limits on perf, and plain words for each way that it refuses an event. */
#include "perf/event.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

#define SYSCTL "/proc/sys/kernel/perf_event_"

/* Returns the number after @key on the first line of @path that starts with it. */
static int64_t
read_number (const char *path, const char *key, int base)
{
  FILE *file = fopen (path, "re");
  int64_t number = CPROF_LIMIT_UNKNOWN;
  char line[256];

  if (file == NULL)
    return number;
  while (fgets (line, sizeof line, file) != NULL)
    if (strncmp (line, key, strlen (key)) == 0)
      {
        number = strtoll (line + strlen (key), NULL, base);
        break;
      }
  fclose (file);
  return number;
}

/* Capabilities that were gained inside a user namespace mean nothing to perf. */
static bool
is_in_user_namespace (void)
{
  FILE *file = fopen ("/proc/self/uid_map", "re");
  char line[128];
  bool is_inside;

  if (file == NULL)
    return false;
  is_inside = fgets (line, sizeof line, file) == NULL || strstr (line, " 4294967295") == NULL;
  fclose (file);
  return is_inside;
}

CprofPerfLimits
cprof_perf_limits (void)
{
  int64_t capabilities = read_number ("/proc/self/status", "CapEff:", 16);
  uint64_t held = capabilities > 0 && !is_in_user_namespace () ? capabilities : 0;
  CprofPerfLimits limits = {
    .paranoid = read_number (SYSCTL "paranoid", "", 10),
    .max_sample_rate_hz = read_number (SYSCTL "max_sample_rate", "", 10),
    .max_stack = read_number (SYSCTL "max_stack", "", 10),
    .mlock_kb = read_number (SYSCTL "mlock_kb", "", 10),
    .memlock_bytes = CPROF_LIMIT_UNKNOWN,
    .is_privileged = (held >> CAP_PERFMON | held >> CAP_SYS_ADMIN) & 1,
    .is_admin = held >> CAP_SYS_ADMIN & 1,
    .may_lock_memory = held >> CAP_IPC_LOCK & 1,
    .has_seccomp = read_number ("/proc/self/status", "Seccomp:", 10) > 0,
  };
  struct rlimit memlock;

  if (getrlimit (RLIMIT_MEMLOCK, &memlock) == 0)
    limits.memlock_bytes = memlock.rlim_cur > INT64_MAX ? INT64_MAX : (int64_t) memlock.rlim_cur;
  return limits;
}

__attribute__ ((format (printf, 2, 3))) static CprofRefusal
refusal (const char *remedy, const char *format, ...)
{
  CprofRefusal result;
  va_list args;

  va_start (args, format);
  vsnprintf (result.reason, sizeof result.reason, format, args);
  va_end (args);
  snprintf (result.remedy, sizeof result.remedy, "%s", remedy);
  return result;
}

static bool
is_denial (int error)
{
  return error == EACCES || error == EPERM;
}

/* Not even the CPU clock opens, so the event is not the cause. */
static CprofRefusal
explain_no_perf (const CprofPerfLimits *limits, int error)
{
  /* The levels above 2 are Debian's and Ubuntu's own, and their check ignores CAP_PERFMON. */
  if (is_denial (error) && limits->paranoid > 2 && !limits->is_admin)
    return refusal ("run `sudo sysctl kernel.perf_event_paranoid=2`",
                    "kernel.perf_event_paranoid is %" PRId64 "%s", limits->paranoid,
                    limits->is_privileged ? ", where CAP_PERFMON is not enough" : "");
  if (limits->has_seccomp)
    return refusal ("allow that call; in a container, add the capability PERFMON",
                    "a seccomp filter refuses perf_event_open (%s)", strerror (error));
  if (is_denial (error))
    return refusal ("look for perf_event in the SELinux or AppArmor log",
                    "a security policy refuses perf_event_open (%s)", strerror (error));
  if (error == ENOSYS || error == ENOENT || error == ENODEV)
    return refusal ("use a kernel built with CONFIG_PERF_EVENTS, outside any emulator",
                    "this kernel has no perf events (%s)", strerror (error));
  return refusal ("", "perf_event_open failed (%s)", strerror (error));
}

static CprofRefusal
explain_denial (const CprofPerfLimits *limits, const struct perf_event_attr *attr, pid_t pid,
                int error)
{
  if (!limits->is_privileged && pid == -1 && limits->paranoid > 0)
    return refusal ("run as root, or run `sudo sysctl kernel.perf_event_paranoid=0`",
                    "it watches a whole CPU, and kernel.perf_event_paranoid is %" PRId64,
                    limits->paranoid);
  if (!limits->is_privileged && !attr->exclude_kernel && limits->paranoid > 1)
    return refusal ("run as root, or run `sudo sysctl kernel.perf_event_paranoid=1`",
                    "it looks into the kernel, and kernel.perf_event_paranoid is %" PRId64,
                    limits->paranoid);
  if (!limits->is_privileged && pid > 0)
    return refusal ("run as root", "process %d belongs to another user, or may not be traced",
                    (int) pid);
  return refusal ("", "the kernel does not permit this event (%s)", strerror (error));
}

CprofRefusal
cprof_event_explain_under (const CprofPerfLimits *limits, bool perf_works,
                           const struct perf_event_attr *attr, pid_t pid, int error)
{
  bool is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE
                     || attr->type == PERF_TYPE_RAW;

  error = abs (error);
  if (error == EMFILE || error == ENFILE)
    return refusal ("raise the limit with `ulimit -n`", "too many files are open");
  if (!perf_works)
    return explain_no_perf (limits, error);
  if (is_denial (error))
    return explain_denial (limits, attr, pid, error);
  if (error == ESRCH)
    return refusal ("", "there is no process %d", (int) pid);
  if (error == EINVAL && attr->freq && limits->max_sample_rate_hz > 0
      && attr->sample_freq > (uint64_t) limits->max_sample_rate_hz)
    return refusal ("choose a lower rate", "kernel.perf_event_max_sample_rate is %" PRId64 " Hz",
                    limits->max_sample_rate_hz);
  if (is_hardware && error == EOPNOTSUPP && attr->sample_period != 0)
    return refusal ("sample cpu-clock instead", "this machine's hardware counters cannot sample");
  if (is_hardware && (error == ENOENT || error == ENODEV || error == EOPNOTSUPP))
    return refusal ("use a software event such as cpu-clock or page-faults",
                    "this machine has no such hardware counter, as is usual in virtual machines");
  if (error == EBUSY)
    return refusal ("stop the other profiler", "another program has the counters to itself");
  return refusal ("", "the kernel does not accept this event (%s)", strerror (error));
}

CprofRefusal
cprof_event_explain (const struct perf_event_attr *attr, pid_t pid, int error)
{
  CprofPerfLimits limits = cprof_perf_limits ();

  return cprof_event_explain_under (&limits, cprof_event_probe ("cpu-clock") == 0, attr, pid,
                                    error);
}
