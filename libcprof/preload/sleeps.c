/* Stands in for the sleeps and polls, which any handler ends with EINTR, even one with SA_RESTART.
 *
 * Without the timers' handler, the kernel would drop their signal when someone else sends it. So a
 * call that only such a stray signal ended is made again, for the time that is left. */
#include "preload/send.h"
#include "preload/timers.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

#define NS_PER_S 1000000000

/* What poll() and ppoll() are in a fortified program. */
int __poll_chk (struct pollfd *fds, nfds_t n, int timeout_ms, size_t size);
int __ppoll_chk (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask,
                 size_t size);

CPROF_DECLARE_REAL (__poll_chk);
CPROF_DECLARE_REAL (__ppoll_chk);
CPROF_DECLARE_REAL (clock_nanosleep);
CPROF_DECLARE_REAL (epoll_pwait);
CPROF_DECLARE_REAL (epoll_wait);
CPROF_DECLARE_REAL (nanosleep);
CPROF_DECLARE_REAL (pause);
CPROF_DECLARE_REAL (poll);
CPROF_DECLARE_REAL (ppoll);
CPROF_DECLARE_REAL (pselect);
CPROF_DECLARE_REAL (select);
CPROF_DECLARE_REAL (sigsuspend);
CPROF_DECLARE_REAL (sigtimedwait);
CPROF_DECLARE_REAL (sigwaitinfo);
CPROF_DECLARE_REAL (sleep);
CPROF_DECLARE_REAL (usleep);

static CPROF_THREAD_LOCAL volatile bool has_strayed;

void
cprof_sleeps_note_stray (const ucontext_t *context)
{
#if defined(__x86_64__)
  long result = context->uc_mcontext.gregs[REG_RAX];
#else
  long result = (long) context->uc_mcontext.regs[0];
#endif
  uint64_t pending = 0;

  if (result != -EINTR || cprof_host.is_confined)
    return;
  /* A signal of the host's that is delivered next would have ended the call too. */
  CPROF_SYSCALL (SYS_rt_sigpending, &pending, sizeof pending);
  has_strayed =
      (pending & ~cprof_signal_bits (&context->uc_sigmask) & ~CPROF_TIMER_SIGNAL_BIT) == 0;
}

typedef struct
{
  int saved_errno;
  uint64_t start_ns;
  struct timespec left;
} Attempt;

static inline void
begin (Attempt *attempt, bool is_timed)
{
  attempt->saved_errno = errno;
  attempt->start_ns = is_timed ? cprof_send_now_ns () : 0;
  has_strayed = false;
}

static inline bool
must_repeat (const Attempt *attempt, bool is_interrupted)
{
  bool was_stray = has_strayed;

  has_strayed = false;
  if (!is_interrupted || !was_stray)
    return false;
  errno = attempt->saved_errno;
  return true;
}

/* Returns what is left of @timeout, which may be NULL. */
static const struct timespec *
time_left (Attempt *attempt, const struct timespec *timeout)
{
  uint64_t spent_ns = cprof_send_now_ns () - attempt->start_ns;
  struct timespec *left = &attempt->left;

  if (timeout == NULL)
    return NULL;
  left->tv_sec = timeout->tv_sec - (time_t) (spent_ns / NS_PER_S);
  left->tv_nsec = timeout->tv_nsec - (long) (spent_ns % NS_PER_S);
  if (left->tv_nsec < 0)
    *left = (struct timespec){ left->tv_sec - 1, left->tv_nsec + NS_PER_S };
  if (left->tv_sec < 0)
    *left = (struct timespec){ 0 };
  return left;
}

static int
ms_left (const Attempt *attempt, int timeout_ms)
{
  uint64_t spent_ms = (cprof_send_now_ns () - attempt->start_ns) / 1000000;

  if (timeout_ms <= 0)
    return timeout_ms;
  return spent_ms < (uint64_t) timeout_ms ? timeout_ms - (int) spent_ms : 0;
}

/* The body of a stand-in that returns -1 on failure. Without the timers it leaves no frame. */
#define CALL_AND_REPEAT(is_timed, first, again)                                                    \
  Attempt attempt;                                                                                 \
  int result;                                                                                      \
                                                                                                   \
  if (!cprof_timers_are_on ())                                                                     \
    return first;                                                                                  \
  begin (&attempt, is_timed);                                                                      \
  result = first;                                                                                  \
  while (must_repeat (&attempt, result == -1 && errno == EINTR))                                   \
    result = again;                                                                                \
  return result

static int
select_again (Attempt *attempt, int n, fd_set *in, fd_set *out, fd_set *odd,
              struct timeval *timeout, struct timeval whole)
{
  const struct timespec *left =
      time_left (attempt, &(struct timespec){ whole.tv_sec + whole.tv_usec / 1000000,
                                              whole.tv_usec % 1000000 * 1000 });

  if (timeout != NULL)
    *timeout = (struct timeval){ left->tv_sec, (left->tv_nsec + 999) / 1000 };
  return CPROF_REAL (select) (n, in, out, odd, timeout);
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
nanosleep (const struct timespec *length, struct timespec *rest)
{
  CALL_AND_REPEAT (true, CPROF_REAL (nanosleep) (length, rest),
                   CPROF_REAL (nanosleep) (rest ?: time_left (&attempt, length), rest));
}

/* Only the kernel knows what is left on any clock. */
CPROF_EXPORT int
clock_nanosleep (clockid_t clock, int flags, const struct timespec *time, struct timespec *rest)
{
  Attempt attempt;
  int result;

  if (!cprof_timers_are_on ())
    return CPROF_REAL (clock_nanosleep) (clock, flags, time, rest);
  begin (&attempt, false);
  rest = rest ?: &attempt.left;
  while (result = CPROF_REAL (clock_nanosleep) (clock, flags, time, rest),
         must_repeat (&attempt, result == EINTR))
    time = flags & TIMER_ABSTIME ? time : rest;
  return result;
}

CPROF_EXPORT int
usleep (useconds_t us)
{
  CALL_AND_REPEAT (
      true, CPROF_REAL (usleep) (us),
      CPROF_REAL (nanosleep) (
          time_left (&attempt, &(struct timespec){ us / 1000000, us % 1000000 * 1000L }), NULL));
}

/* It returns 0 also if less than a second was left. */
CPROF_EXPORT unsigned
sleep (unsigned seconds)
{
  Attempt attempt;
  unsigned result;

  if (!cprof_timers_are_on ())
    return CPROF_REAL (sleep) (seconds);
  begin (&attempt, true);
  result = CPROF_REAL (sleep) (seconds);
  if (!must_repeat (&attempt, true))
    return result;
  return nanosleep (time_left (&attempt, &(struct timespec){ seconds }), &attempt.left) == 0
             ? 0
             : attempt.left.tv_sec;
}

CPROF_EXPORT int
poll (struct pollfd *fds, nfds_t n, int ms)
{
  CALL_AND_REPEAT (ms > 0, CPROF_REAL (poll) (fds, n, ms),
                   CPROF_REAL (poll) (fds, n, ms_left (&attempt, ms)));
}

CPROF_EXPORT int
__poll_chk (struct pollfd *fds, nfds_t n, int ms, size_t size)
{
  CALL_AND_REPEAT (ms > 0, CPROF_REAL (__poll_chk) (fds, n, ms, size),
                   CPROF_REAL (poll) (fds, n, ms_left (&attempt, ms)));
}

int
cprof_sleeps_ppoll (struct pollfd *fds, nfds_t n, const struct timespec *timeout,
                    const sigset_t *mask)
{
  CALL_AND_REPEAT (timeout != NULL, CPROF_REAL (ppoll) (fds, n, timeout, mask),
                   CPROF_REAL (ppoll) (fds, n, time_left (&attempt, timeout), mask));
}

CPROF_EXPORT int
__ppoll_chk (struct pollfd *fds, nfds_t n, const struct timespec *timeout, const sigset_t *mask,
             size_t size)
{
  CALL_AND_REPEAT (timeout != NULL, CPROF_REAL (__ppoll_chk) (fds, n, timeout, mask, size),
                   CPROF_REAL (ppoll) (fds, n, time_left (&attempt, timeout), mask));
}

CPROF_EXPORT int
select (int n, fd_set *in, fd_set *out, fd_set *odd, struct timeval *timeout)
{
  struct timeval whole = timeout != NULL ? *timeout : (struct timeval){ 0 };

  CALL_AND_REPEAT (timeout != NULL, CPROF_REAL (select) (n, in, out, odd, timeout),
                   select_again (&attempt, n, in, out, odd, timeout, whole));
}

int
cprof_sleeps_pselect (int n, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout,
                      const sigset_t *mask)
{
  CALL_AND_REPEAT (timeout != NULL, CPROF_REAL (pselect) (n, in, out, odd, timeout, mask),
                   CPROF_REAL (pselect) (n, in, out, odd, time_left (&attempt, timeout), mask));
}

CPROF_EXPORT int
epoll_wait (int fd, struct epoll_event *events, int n, int ms)
{
  CALL_AND_REPEAT (ms > 0, CPROF_REAL (epoll_wait) (fd, events, n, ms),
                   CPROF_REAL (epoll_wait) (fd, events, n, ms_left (&attempt, ms)));
}

CPROF_EXPORT int
epoll_pwait (int fd, struct epoll_event *events, int n, int ms, const sigset_t *mask)
{
  CALL_AND_REPEAT (ms > 0, CPROF_REAL (epoll_pwait) (fd, events, n, ms, mask),
                   CPROF_REAL (epoll_pwait) (fd, events, n, ms_left (&attempt, ms), mask));
}

CPROF_EXPORT int
pause (void)
{
  CALL_AND_REPEAT (false, CPROF_REAL (pause) (), CPROF_REAL (pause) ());
}

int
cprof_sleeps_sigsuspend (const sigset_t *mask)
{
  CALL_AND_REPEAT (false, CPROF_REAL (sigsuspend) (mask), CPROF_REAL (sigsuspend) (mask));
}

CPROF_EXPORT int
sigwaitinfo (const sigset_t *signals, siginfo_t *info)
{
  CALL_AND_REPEAT (false, CPROF_REAL (sigwaitinfo) (signals, info),
                   CPROF_REAL (sigwaitinfo) (signals, info));
}

CPROF_EXPORT int
sigtimedwait (const sigset_t *signals, siginfo_t *info, const struct timespec *timeout)
{
  CALL_AND_REPEAT (timeout != NULL, CPROF_REAL (sigtimedwait) (signals, info, timeout),
                   CPROF_REAL (sigtimedwait) (signals, info, time_left (&attempt, timeout)));
}

/* The locks have their own stand-ins for these, which call ours. */
CPROF_EXPORT __typeof__ (ppoll) ppoll __attribute__ ((weak, alias ("cprof_sleeps_ppoll")));
CPROF_EXPORT __typeof__ (pselect) pselect __attribute__ ((weak, alias ("cprof_sleeps_pselect")));
CPROF_EXPORT __typeof__ (sigsuspend) sigsuspend
    __attribute__ ((weak, alias ("cprof_sleeps_sigsuspend")));

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
