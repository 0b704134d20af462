/* Withdraws before the host binds itself in a way that the library would break: with a seccomp
 * filter, by locking its memory, or by limiting its address space. */
#include "preload/timers.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

CPROF_DECLARE_REAL (mlockall);
CPROF_DECLARE_REAL (prctl);
CPROF_DECLARE_REAL (prlimit64);
CPROF_DECLARE_REAL (syscall);

static void
before_seccomp (void)
{
  cprof_host_set_up ();
  /* A program that a child of vfork() goes on to run finds the filter by itself. */
  if (cprof_host.mailbox == NULL || cprof_host_is_borrowed ())
    return;
  cprof_host_withdraw (CPROF_REASON_SECCOMP);
  cprof_host.is_confined = true;
}

/* Libraries probe for seccomp with calls that cannot succeed. */
static bool
installs_filter (long number, const long *arguments)
{
  if (number == SYS_prctl)
    return (int) arguments[0] == PR_SET_SECCOMP
           && (arguments[1] == SECCOMP_MODE_STRICT || arguments[2] != 0);
  return number == SYS_seccomp
         && ((int) arguments[0] == SECCOMP_SET_MODE_STRICT
                 ? (int) arguments[1] == 0
                 : (int) arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2] != 0);
}

/* All that is mapped counts against the limit, touched or not. */
static void
before_mlockall (void)
{
  struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
  struct __user_cap_data_struct powers[_LINUX_CAPABILITY_U32S_3] = { 0 };
  struct rlimit limit = { 0 };

  cprof_host_set_up ();
  if (!cprof_host_is_present () || cprof_host_is_borrowed ())
    return;
  CPROF_SYSCALL (SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
  CPROF_SYSCALL (SYS_capget, &header, powers);
  if (limit.rlim_cur != RLIM_INFINITY && !(powers[0].effective & CAP_TO_MASK (CAP_IPC_LOCK)))
    cprof_host_withdraw (CPROF_REASON_LOCKED_MEMORY);
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
mlockall (int flags)
{
  before_mlockall ();
  return CPROF_REAL (mlockall) (flags);
}

CPROF_EXPORT int
prlimit64 (pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
           struct rlimit64 *old)
{
  long result;

  if (resource == RLIMIT_AS && limit != NULL && cprof_host_is_present ()
      && (pid == 0 || (uint32_t) pid == cprof_host.pid) && !cprof_host_is_borrowed ()
      && !cprof_host_fits_in (limit->rlim_cur))
    cprof_host_withdraw (CPROF_REASON_ADDRESS_SPACE);
  if (CPROF_REAL (prlimit64) != NULL)
    return CPROF_REAL (prlimit64) (pid, resource, limit, old);

  /* musl has no function of this name. */
  result = CPROF_SYSCALL (SYS_prlimit64, pid, resource, limit, old);
  if (result < 0)
    errno = -result;
  return result < 0 ? -1 : 0;
}

CPROF_EXPORT int
setrlimit64 (__rlimit_resource_t resource, const struct rlimit64 *limit)
{
  return prlimit64 (0, resource, limit, NULL);
}

/* With 64-bit offsets the header gives the plain functions the symbols above, so they need labels.
 */
CPROF_EXPORT int cprof_plain_prlimit (pid_t pid, enum __rlimit_resource resource,
                                      const struct rlimit64 *limit,
                                      struct rlimit64 *old) __asm__("prlimit")
    __attribute__ ((alias ("prlimit64"), nothrow, leaf));
CPROF_EXPORT int cprof_plain_setrlimit (__rlimit_resource_t resource,
                                        const struct rlimit64 *limit) __asm__("setrlimit")
    __attribute__ ((alias ("setrlimit64"), nothrow, leaf, nonnull));

CPROF_EXPORT int
prctl (int option, ...)
{
  long arguments[5] = { option };
  va_list rest;

  va_start (rest, option);
  for (size_t i = 1; i < 5; i++)
    arguments[i] = va_arg (rest, long);
  va_end (rest);
  if (installs_filter (SYS_prctl, arguments))
    before_seccomp ();
  return CPROF_REAL (prctl) (option, arguments[1], arguments[2], arguments[3], arguments[4]);
}

CPROF_EXPORT long
syscall (long number, ...)
{
  long arguments[6];
  va_list rest;

  va_start (rest, number);
  for (size_t i = 0; i < 6; i++)
    arguments[i] = va_arg (rest, long);
  va_end (rest);

  if (installs_filter (number, arguments))
    before_seccomp ();
  else if (number == SYS_mlockall)
    before_mlockall ();
  else if (number == SYS_rt_sigaction && (int) arguments[0] == CPROF_TIMER_SIGNAL
           && arguments[1] != 0)
    cprof_timers_yield_signal ();
  else if (number == SYS_sigaltstack)
    return cprof_signal_stack_change ((const stack_t *) arguments[0], (stack_t *) arguments[1]);
  return CPROF_REAL (syscall) (number, arguments[0], arguments[1], arguments[2], arguments[3],
                               arguments[4], arguments[5]);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
