/* A program that links the library: `self MODE`. It exits with the number of a line that fails. */
#include "cprof-perf.h"
#include "cprof.h"
#include "spin.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void) 0 : exit (__LINE__))

static pthread_barrier_t barrier;

NOT_INLINED static void
nap (void)
{
  EXPECT (usleep (100000) == 0);
}

static void
run_sections (void)
{
  CPROF_BEGIN ("working");
  spin (100);
  CPROF_END ();
  CPROF_BEGIN ("napping");
  nap ();
  CPROF_END ();
}

NOT_INLINED static void *
in_old_thread (void *data)
{
  pthread_barrier_wait (&barrier);
  spin (60);
  return NULL;
}

NOT_INLINED static void *
in_new_thread (void *data)
{
  spin (60);
  return NULL;
}

NOT_INLINED static void
left_out (void)
{
  spin (20);
}

static void
run_threads (void)
{
  pthread_t old, new;

  pthread_barrier_init (&barrier, NULL, 2);
  pthread_create (&old, NULL, in_old_thread, NULL);
  EXPECT (cprof_sampling_start (NULL) == -ENOENT);
  EXPECT (cprof_sampling_stop () == -ENOENT);
  EXPECT (cprof_recording_start ("trace.cprof", NULL) == 0);
  EXPECT (cprof_sampling_start (&(CprofSamplingOptions){ .event = "nonsense" }) == -EINVAL);
  left_out ();

  EXPECT (cprof_sampling_start (NULL) == 0);
  EXPECT (cprof_sampling_start (NULL) == -EALREADY);
  pthread_barrier_wait (&barrier);
  pthread_create (&new, NULL, in_new_thread, NULL);
  pthread_join (old, NULL);
  pthread_join (new, NULL);
  if (fork () == 0)
    {
      left_out ();
      _exit (0);
    }
  wait (NULL);
  EXPECT (cprof_sampling_stop () == 0);

  left_out ();
  EXPECT (cprof_sampling_start (NULL) == 0);
  run_sections ();
  EXPECT (cprof_sampling_stop () == 0);
  EXPECT (cprof_recording_stop () == 0);
}

/* It stops nothing. */
static void
run_careless (void)
{
  EXPECT (cprof_sampling_start (NULL) == 0);
  in_new_thread (NULL);
}

static void
run_two_traces (void)
{
  EXPECT (cprof_recording_start ("other.cprof", NULL) == 0);
  EXPECT (cprof_sampling_start (NULL) == 0);
  EXPECT (cprof_recording_stop () == 0);
  EXPECT (cprof_recording_start ("trace.cprof", NULL) == 0);
  run_careless ();
}

static void
run_budget (void)
{
  static const CprofSamplingOptions bad[] = {
    { .budget_percent = -1 },
    { .budget_percent = 101 },
    { .budget_percent = __builtin_nan ("") },
    { .budget_percent = 2, .frequency_hz = 99 },
    { .budget_percent = 2, .event = "page-faults" },
  };

  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
    EXPECT (cprof_sampling_start (&bad[i]) == -EINVAL);
  EXPECT (cprof_sampling_start (&(CprofSamplingOptions){ .budget_percent = 2.5 }) == 0);
  run_sections ();
  EXPECT (cprof_sampling_stop () == 0);
}

/* Fails once *@data, the runs left, is used up. */
NOT_INLINED static int
calibrated (void *data)
{
  CPROF_SECTION ("round");

  spin (60);
  return --*(int *) data < 0 ? 7 : 0;
}

static void
run_calibrate (void)
{
  CprofCalibrationOptions options = { "trace.cprof", .min_delay_ns = 400000, .max_inflation = 1e6 };
  CprofCalibrationResult result;
  int n_left = 1;

  EXPECT (cprof_calibrate (calibrated, &n_left, &(CprofCalibrationOptions){ .max_step = 1 }, NULL)
          == -EINVAL);
  EXPECT (cprof_recording_start ("other.cprof", NULL) == 0);
  EXPECT (cprof_calibrate (calibrated, &n_left, &options, NULL) == -EBUSY);
  EXPECT (cprof_recording_stop () == 0);

  EXPECT (cprof_calibrate (calibrated, &n_left, &options, &result) == -ECANCELED);
  EXPECT (result.n_rounds == 2 && result.kept_round == 1 && result.status == 7);

  n_left = 6;
  EXPECT (cprof_calibrate (calibrated, &n_left, &options, &result) == 0);
  EXPECT (result.n_rounds == 6 - n_left);
  printf ("{\"period_ns\":%lu,\"samples\":%lu}", result.period_ns, result.n_samples);
}

int
main (int argc, char **argv)
{
  if (strcmp (argv[1], "sections") == 0)
    run_sections ();
  else if (strcmp (argv[1], "threads") == 0)
    run_threads ();
  else if (strcmp (argv[1], "careless") == 0)
    run_careless ();
  else if (strcmp (argv[1], "two-traces") == 0)
    run_two_traces ();
  else if (strcmp (argv[1], "budget") == 0)
    run_budget ();
  else
    run_calibrate ();
  return 0;
}
