/* Keeps a thread's waits in agreement with its CPU clock.
 *
 * The scheduler charges a thread from when it is picked or woken, but perf reports it only once it
 * runs, a few microseconds later. For a thread that switches all the time, that is a large part of
 * its CPU time. So the clock is read now and then, and waits end earlier by the difference. */
#include "sampling/life.h"

#include "format/records.h"
#include "sampling/task-files.h"
#include "sampling/thread.h"

#include <stdlib.h>
#include <sys/param.h>

#define MIN_WAITS_BETWEEN_READINGS 64
/* No switch takes this long, so a larger difference has another cause. */
#define MAX_TRIM_NS 50000
/* A reading that took longer was interrupted, and its time is not known. */
#define MAX_READING_NS 500000
/* A difference is made up within this part of the waits that it took to arise. */
#define N_INSTALLMENTS_DIVISOR 8

void
cprof_life_set_clock (CprofLife *life, uint64_t clock_ns)
{
  life->clock_ns = clock_ns - MIN (clock_ns, life->clock_base_ns);
}

bool
cprof_life_read_clock (CprofLife *life, pid_t pid, pid_t tid)
{
  uint64_t before_ns = cprof_now_ns ();
  CprofTaskCounts counts;

  if (!cprof_task_counts_read (pid, tid, -1, &counts))
    return false;
  life->n_runs = counts.n_runs;
  life->alive_ns = cprof_now_ns ();
  cprof_life_set_clock (life, counts.cpu_ns);
  life->clock_read_ns = life->alive_ns - before_ns < MAX_READING_NS ? life->alive_ns : 0;
  return true;
}

void
cprof_life_resume_waits (CprofLife *life, pid_t pid, pid_t tid, uint64_t now_ns)
{
  cprof_life_read_clock (life, pid, tid);
  life->last_ns = MAX (life->last_ns, now_ns);
  life->waited_ns =
      life->last_ns - life->start_ns - MIN (life->clock_ns, life->last_ns - life->start_ns);
  life->clock_read_ns = 0;
  life->owed_ns = 0;
  life->off_since_ns = cprof_task_stat_read (pid, tid).state == 'R' ? 0 : life->last_ns;
}

bool
cprof_life_wants_clock (const CprofLife *life)
{
  return life->clock_read_ns == 0
         && life->n_waits >= life->n_waits_compared + MIN_WAITS_BETWEEN_READINGS;
}

void
cprof_life_compare (CprofLife *life, uint64_t time_ns)
{
  int64_t n_new_waits = life->n_waits - life->n_waits_compared;
  uint64_t ran_until_ns = life->off_since_ns != 0 ? life->off_since_ns : life->clock_read_ns;

  if (life->clock_read_ns == 0 || time_ns < life->clock_read_ns)
    return;
  if (n_new_waits > 0)
    {
      life->owed_ns = life->clock_ns - (ran_until_ns - life->start_ns - life->waited_ns);
      life->usual_trim_ns = (life->owed_ns + (int64_t) life->trimmed_ns) / (int64_t) life->n_waits;
      life->installment_ns = llabs (life->owed_ns) / n_new_waits * N_INSTALLMENTS_DIVISOR + 1;
    }
  life->n_waits_compared = life->n_waits;
  life->clock_read_ns = 0;
}

uint64_t
cprof_life_end_wait (CprofLife *life, uint64_t end_ns)
{
  int64_t length_ns = end_ns > life->off_since_ns ? end_ns - life->off_since_ns : 0;
  int64_t usual_ns = MAX (life->usual_trim_ns, 0);
  int64_t extra_ns = MAX (MIN (life->owed_ns, life->installment_ns), -life->installment_ns);
  int64_t trim_ns = MIN (MAX (usual_ns + extra_ns, 0), MIN (length_ns, MAX_TRIM_NS));

  life->owed_ns -= trim_ns - usual_ns;
  life->trimmed_ns += trim_ns;
  life->waited_ns += length_ns - trim_ns;
  life->n_waits++;
  life->off_since_ns = 0;
  return length_ns - trim_ns;
}

uint64_t
cprof_life_end_ns (const CprofLife *life, bool has_waits)
{
  uint64_t end_ns = MAX (life->last_ns, has_waits ? 0 : life->alive_ns);

  return MAX (life->off_since_ns != 0 ? life->off_since_ns : end_ns, life->start_ns);
}

uint64_t
cprof_life_cpu_ns (const CprofLife *life, bool has_waits)
{
  uint64_t length_ns = cprof_life_end_ns (life, has_waits) - life->start_ns;

  if (has_waits)
    return length_ns - MIN (life->waited_ns, length_ns);
  /* Both fall short: the clock by what came after its last reading, and samples by their gaps. */
  return MIN (MAX (life->clock_ns, life->sampled_ns), length_ns);
}

int64_t
cprof_life_preempted_ns (const CprofLife *life)
{
  if (!life->is_polled)
    return CPROF_FORMAT_UNKNOWN;
  /* The count lacks a turn in the queue that had not ended at the last poll, and all that followed.
   * Where no look found the thread blocked, that is taken to be up to as much again. */
  return (int64_t) life->preempted_ns * (life->was_found_blocked ? 1 : 2);
}
