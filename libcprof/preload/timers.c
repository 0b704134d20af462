/* The timers feature: gives each thread of the host a CPU timer, and samples it when that fires. */
#include "preload/timers.h"

#include "preload/send.h"

#include <time.h>

static bool are_on;

bool
cprof_timers_are_on (void)
{
  return __atomic_load_n (&are_on, __ATOMIC_SEQ_CST);
}

void
cprof_timers_disarm (CprofHostThread *thread)
{
  int timer = __atomic_exchange_n (&thread->timer.timer, 0, __ATOMIC_SEQ_CST);

  if (timer != 0)
    CPROF_SYSCALL (SYS_timer_delete, timer - 1);
}

static uint64_t
wanted_period_ns (void)
{
  return __atomic_load_n (&cprof_host.mailbox->period_ns, __ATOMIC_RELAXED);
}

static void
set_period (CprofHostThread *thread, int timer)
{
  uint64_t period_ns = thread->timer.period_ns = wanted_period_ns ();
  struct timespec period = { period_ns / 1000000000, period_ns % 1000000000 };
  struct itimerspec times = { period, period };

  CPROF_SYSCALL (SYS_timer_settime, timer, 0, &times, NULL);
}

void
cprof_timers_arm (CprofHostThread *thread)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = CPROF_TIMER_SIGNAL,
                            .sigev_value.sival_ptr = &are_on };
  int timer = 0;

  if (!cprof_timers_are_on ())
    return;
  event._sigev_un._tid = thread->tid;
  if (!cprof_signal_stack_prepare (thread))
    cprof_host_note (CPROF_REASON_SIGNAL_STACK);
  else if (CPROF_SYSCALL (SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
    cprof_host_note (CPROF_REASON_NO_TIMER);
  else
    {
      set_period (thread, timer);
      __atomic_store_n (&thread->timer.timer, timer + 1, __ATOMIC_SEQ_CST);
      /* Another thread may have stopped them all meanwhile. */
      if (!cprof_timers_are_on ())
        cprof_timers_disarm (thread);
    }
}

bool
cprof_timers_take_signal (const siginfo_t *info, void *context)
{
  CprofHostThread *thread;

  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &are_on)
    return false;
  if ((thread = cprof_host_enter (CPROF_FEATURE_TIMERS)) != NULL)
    {
      int timer = __atomic_load_n (&thread->timer.timer, __ATOMIC_SEQ_CST);

      if (!cprof_send_is_on_standby ())
        cprof_send_sample (thread, context,
                           (1 + (uint64_t) info->si_overrun) * thread->timer.period_ns);
      /* A budget changes the period. */
      if (timer != 0 && thread->timer.period_ns != wanted_period_ns ())
        set_period (thread, timer - 1);
      cprof_host_leave (thread);
    }
  else if (cprof_host.mailbox->is_closed && cprof_host_thread != NULL)
    cprof_timers_disarm (cprof_host_thread);
  return true;
}

static void
stop (void)
{
  CprofHostThread *thread;

  if (!__atomic_exchange_n (&are_on, false, __ATOMIC_SEQ_CST))
    return;
  for (thread = __atomic_load_n (&cprof_host.threads, __ATOMIC_SEQ_CST); thread != NULL;
       thread = thread->next)
    cprof_timers_disarm (thread);

  if ((thread = cprof_host_thread) != NULL)
    {
      cprof_signal_mask_reveal ();
      thread->timer.hides_block = false;
      cprof_signal_stack_release (thread);
    }
  cprof_signal_action_return ();
}

void
cprof_timers_yield_signal (void)
{
  if (!cprof_timers_are_on () || cprof_host_is_borrowed ())
    return;
  cprof_host_note (CPROF_REASON_SIGNAL);
  stop ();
}

static void
start (void)
{
  are_on = true;
  if (cprof_signal_action_borrow ())
    return;
  are_on = false;
  cprof_host_note (CPROF_REASON_SIGNAL);
}

static void
begin_thread (CprofHostThread *thread, bool is_forked)
{
  /* A child inherits no timer. */
  thread->timer.timer = 0;
  if ((is_forked || thread->function == NULL) && cprof_host_enter (CPROF_FEATURE_TIMERS) != NULL)
    {
      if (is_forked)
        cprof_send_task (thread, PERF_RECORD_FORK, CPROF_SYSCALL (SYS_getppid));
      else
        {
          cprof_send_name (thread, true);
          cprof_send_process (thread);
        }
      cprof_host_leave (thread);
    }
  if (!is_forked)
    cprof_signal_mask_hide ();
  cprof_timers_arm (thread);
}

static void
end_thread (CprofHostThread *thread)
{
  cprof_timers_disarm (thread);
  cprof_signal_mask_reveal ();

  /* The collector has heard only of threads that were sampled, and would take the end of the last
   * one that it knows for the end of the process. So the first thread stays. */
  if (thread->name[0] != '\0' && thread->tid != cprof_host.pid
      && cprof_host_enter (CPROF_FEATURE_TIMERS) != NULL)
    {
      cprof_send_task (thread, PERF_RECORD_EXIT, 0);
      cprof_host_leave (thread);
    }
  cprof_signal_stack_release (thread);
}

static void
after_start (void)
{
  if (!cprof_host_is_borrowed ())
    cprof_signal_mask_hide ();
}

const CprofFeature cprof_timers_feature = {
  .flag = CPROF_FEATURE_TIMERS,
  .start = start,
  .begin_thread = begin_thread,
  .end_thread = end_thread,
  .before_start = cprof_signal_mask_reveal,
  .after_start = after_start,
  .stop = stop,
};
