/* Reads /proc/PID/task/TID/syscall, then the stack that it points to. */
#include "sampling/look.h"

#include "format/live.h"
#include "sampling/collector.h"
#include "sampling/frame-search.h"
#include "sampling/lost-file.h"
#include "sampling/thread.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_COPY_BYTES (16 << 10)
#define COPY_GROWTH 8
#define SCAN_BUDGET ((CprofTimeBudget){ .share = 100, .burst_ns = 5 * CPROF_NS_PER_MS })

void
cprof_looker_clear (CprofLooker *looker)
{
  cprof_variables_clear (&looker->variables);
  cprof_sockets_clear (&looker->sockets);
  cprof_map_clear (&looker->sites, NULL);
}

/* The files of a thread that is ending pass to root, which is no refusal. */
static CprofLookResult
explain_failure (pid_t pid, pid_t tid, int error)
{
  char path[64], sizes[32];

  snprintf (path, sizeof path, "/proc/%d/task/%d/statm", pid, tid);
  if (cprof_live_read_text (path, sizes, sizeof sizes) == 0 || sizes[0] == '0')
    return CPROF_LOOK_ENDED;
  return error == EPERM || error == EACCES ? CPROF_LOOK_FORBIDDEN : CPROF_LOOK_RUNNING;
}

CprofLookResult
cprof_look_read_call (pid_t pid, pid_t tid, CprofSystemCall *call)
{
  char path[64], text[256], *rest;

  snprintf (path, sizeof path, "/proc/%d/task/%d/syscall", pid, tid);
  errno = 0;
  if (cprof_live_read_text (path, text, sizeof text) == 0)
    return explain_failure (pid, tid, errno);
  if (isalpha (text[0]))
    return CPROF_LOOK_RUNNING;

  *call = (CprofSystemCall){ strtol (text, &rest, 10) };
  for (size_t i = 0; call->number >= 0 && i < CPROF_N_CALL_ARGUMENTS; i++)
    call->arguments[i] = strtoull (rest, &rest, 16);
  call->sp = strtoull (rest, &rest, 16);
  call->pc = strtoull (rest, &rest, 16);
  return call->sp != 0 ? CPROF_LOOK_BLOCKED : CPROF_LOOK_ENDED;
}

ssize_t
cprof_look_read_memory (const CprofSeenThread *task, uint64_t address, void *bytes, size_t size)
{
  return cprof_process_read_some (task->tid, address, bytes, size);
}

const char *
cprof_look_remedy (void)
{
  char scope[8];

  cprof_live_read_text ("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope);
  if (scope[0] == '1')
    return "start it with `cprof record -- COMMAND`, or run `sudo sysctl "
           "kernel.yama.ptrace_scope=0`";
  if (scope[0] == '2')
    return "run cprof as root, or run `sudo sysctl kernel.yama.ptrace_scope=1`";
  if (scope[0] == '3')
    return "kernel.yama.ptrace_scope is 3, which only a reboot can lower";
  return "run cprof as root (in a container, with --cap-add SYS_PTRACE)";
}

static void
note_refusal (CprofCollector *collector, const CprofSeenThread *task)
{
  snprintf (collector->looker.forbidden_name, sizeof collector->looker.forbidden_name, "%s",
            task->name[0] != '\0' ? task->name : "a thread");
}

static CprofRegisters
registers_of (const CprofArch *arch, const CprofSystemCall *call)
{
  CprofRegisters registers = { .known = UINT64_C (1) << arch->pc | UINT64_C (1) << arch->sp };

  registers.values[arch->pc] = call->pc;
  registers.values[arch->sp] = call->sp;
  /* vfork() keeps its return address in one of these. */
  for (size_t i = 0; call->number >= 0 && i < CPROF_N_CALL_ARGUMENTS; i++)
    {
      registers.values[arch->call_arguments[i]] = call->arguments[i];
      registers.known |= UINT64_C (1) << arch->call_arguments[i];
    }
  return registers;
}

/* Without perf, nothing says when a library is loaded, so a cut stack has /proc read again. */
static void
unwind_copy (CprofCollector *collector, CprofSeenProcess *process, const CprofRegisters *registers,
             const CprofStackCopy *copy)
{
  uint64_t *paid_until_ns = &collector->looker.scans_paid_until_ns, start_ns;

  cprof_unwind_with_search (collector->arch, &process->space, registers, copy, &collector->unwound);
  if (collector->unwound.end == CPROF_UNWOUND_WHOLE
      || (collector->unwound.end == CPROF_UNWOUND_CUT && collector->tasks.has_waits)
      || !cprof_time_budget_allows (SCAN_BUDGET, *paid_until_ns, start_ns = cprof_now_ns ()))
    return;
  cprof_task_table_scan (&collector->tasks, process);
  cprof_unwind_with_search (collector->arch, &process->space, registers, copy, &collector->unwound);
  if (collector->unwound.end != CPROF_UNWOUND_WHOLE)
    cprof_time_budget_charge (SCAN_BUDGET, paid_until_ns, start_ns, cprof_now_ns ());
}

/* Most stacks are small, so the copy starts small and grows while the stack goes on. */
static void
unwind (CprofCollector *collector, const CprofSeenThread *task, CprofLook *look)
{
  const CprofSystemCall *call = &look->system_call;
  CprofRegisters registers = registers_of (collector->arch, call);
  CprofStackCopy copy = { collector->looker.stack, call->sp };

  for (size_t wanted = FIRST_COPY_BYTES; wanted <= CPROF_MAX_LOOK_BYTES; wanted *= COPY_GROWTH)
    {
      ssize_t n_new = cprof_look_read_memory (
          task, call->sp + copy.size, collector->looker.stack + copy.size, wanted - copy.size);

      if (n_new < 0 && (errno == EPERM || errno == EACCES)
          && explain_failure (task->process->pid, task->tid, errno) == CPROF_LOOK_FORBIDDEN)
        note_refusal (collector, task);
      look->read_ns = cprof_now_ns ();
      copy.size += n_new > 0 ? n_new : 0;
      unwind_copy (collector, task->process, &registers, &copy);
      if (collector->unwound.end != CPROF_UNWOUND_CUT || copy.size < wanted)
        break;
    }
}

CprofLookResult
cprof_look (CprofCollector *collector, CprofSeenThread *task, CprofLook *look)
{
  CprofSystemCall call;
  CprofLookResult result = cprof_look_read_call (task->process->pid, task->tid, &call);

  if (result == CPROF_LOOK_FORBIDDEN)
    note_refusal (collector, task);
  if (result != CPROF_LOOK_BLOCKED)
    return result;

  *look = (CprofLook){ call };
  unwind (collector, task, look);
  /* A 32-bit program has other numbers for its calls, and its rules would be misread. */
  if (call.sp <= UINT32_MAX && collector->unwound.end != CPROF_UNWOUND_WHOLE)
    {
      collector->unwound.n_frames = 1;
      collector->unwound.cause = CPROF_CUT_OTHER;
    }
  else
    cprof_blocked_call_describe (collector, task, &call, look);
  look->stack =
      cprof_stacks_intern (&collector->stacks, task->process, &collector->unwound, NULL, 0);
  return result;
}

void
cprof_look_write (CprofCollector *collector, const CprofLook *look, uint32_t thread,
                  uint64_t start_ns, uint64_t length_ns)
{
  uint32_t event =
      look->flags & CPROF_BLOCKED_ONGOING ? collector->tallies[CPROF_CHANNEL_WAIT_STACKS].event : 0;

  cprof_writer_add (collector->tasks.writer, &(CprofRecord){ .kind = CPROF_RECORD_TYPED,
                                                             .type = CPROF_EVENT_BLOCKED_CALL,
                                                             .time_ns = start_ns,
                                                             .length_ns = length_ns,
                                                             .thread = thread,
                                                             .stack = look->stack,
                                                             .value = event,
                                                             .site = look->call,
                                                             .object = look->object,
                                                             .address = look->address,
                                                             .other_thread = look->holder,
                                                             .flags = look->flags });
}
