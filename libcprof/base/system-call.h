/* System calls that bypass the C library: they leave errno alone, are no cancellation points, and
 * cannot be intercepted by a sanitizer or a preloaded library. */
#pragma once

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Takes a number and up to six arguments. Returns the result, or a negative errno. */
#define CPROF_SYSCALL(...) CPROF_SYSCALL_PADDED (__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define CPROF_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                        \
  cprof_system_call (number, (long) (a), (long) (b), (long) (c), (long) (d), (long) (e), (long) (f))

static inline long
cprof_system_call (long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;

  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
#else
  int saved_errno = errno;
  long result = syscall (number, a, b, c, d, e, f);

  result = result == -1 ? -errno : result;
  errno = saved_errno;
  return result;
#endif
}
