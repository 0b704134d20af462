/* Stack sampling of the calling process, and calibration. Link with cprof-sampling. */
#ifndef CPROF_SAMPLING_H
#define CPROF_SAMPLING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

  /* A field left zero takes its default. */
  typedef struct
  {
    const char *event;     /* a name such as "page-faults"; "cpu-clock" by default */
    uint64_t frequency_hz; /* 1000 by default */
    uint64_t stack_bytes;  /* the most that a sample reads of the stack; 32 to 63 KiB by default */
    uint64_t flags;
    /* In place of frequency_hz: the slowdown to keep to, from 0.01 to 100, for which the rate is
     * adjusted as the program runs. The event must be a clock. */
    double budget_percent;
    uint64_t reserved[11];
  } CprofSamplingOptions;

  enum
  {
    CPROF_SAMPLING_NO_WAITS = 1 << 0 /* do not record time off the CPU */
  };

  /* Samples every thread of this process, old and new, into the open trace, from two threads of
   * its own. Under `cprof record`, which does that already, it only returns 0. @options may be
   * NULL. Returns 0, -ENOENT if no trace is open, -EALREADY if sampling is on, -EINVAL for bad
   * options, -ENOTSUP for an event that this machine lacks, or the negative errno with which the
   * kernel refused. */
  int cprof_sampling_start (const CprofSamplingOptions *options);
  /* Writes the last samples and their names. Call it before the trace is closed. Returns 0, or
   * -ENOENT if sampling is not on. */
  int cprof_sampling_stop (void);

  /* One run of the workload. */
  typedef struct
  {
    uint64_t period_ns;
    uint64_t wall_ns;
    uint64_t n_samples;
    uint64_t n_frames;
    uint64_t n_lost;
    uint64_t n_throttled;
    double fill;      /* n_frames over buffer_slots */
    double inflation; /* wall_ns over the least so far */
    int number;       /* from 1 */
    int status;       /* what the workload returned */
    bool is_good;     /* it succeeded, lost nothing, and kept to the budget and the inflation */
  } CprofCalibrationRound;

  typedef enum
  {
    CPROF_CALIBRATION_FLOOR = 1,    /* the period reached min_delay_ns */
    CPROF_CALIBRATION_KERNEL_FLOOR, /* it reached the shortest that the kernel allows */
    CPROF_CALIBRATION_CONVERGED,    /* it would change by under 20% */
    CPROF_CALIBRATION_MAX_ROUNDS,
    CPROF_CALIBRATION_TOO_SHORT, /* the workload gave next to no samples */
    CPROF_CALIBRATION_FAILED,    /* it returned a status other than 0 */
    CPROF_CALIBRATION_INTERRUPTED
  } CprofCalibrationStop;

  /* A field left zero takes its default. */
  typedef struct
  {
    const char *output;        /* the trace; "trace.cprof" by default */
    uint64_t initial_delay_ns; /* the period of round one; 10 ms */
    uint64_t min_delay_ns;     /* the shortest period; 100 ns */
    uint64_t buffer_slots;     /* the budget of frames for a round; 10,000,000 */
    uint64_t max_rounds;       /* 6; at most 64 */
    double max_inflation;      /* of wall time over the baseline; 10 */
    double max_step;           /* the most that the period shrinks in a round; 8 */
    /* Told of each round, with the workload's data. By default the warning that the workload
     * repeats, the rounds and the reason for stopping are printed to standard error. */
    void (*on_round) (const CprofCalibrationRound *round, void *data);
    uint64_t reserved[8];
  } CprofCalibrationOptions;

  typedef struct
  {
    uint64_t period_ns; /* of the round that the trace holds */
    uint64_t n_samples;
    int kept_round; /* its number */
    int n_rounds;
    CprofCalibrationStop stop;
    int status;        /* what the workload last returned */
    char message[256]; /* the reason for stopping, as a sentence */
    uint64_t reserved[8];
  } CprofCalibrationResult;

  /* Runs @workload several times, so its side effects repeat, each time into a new trace and at a
   * new sampling period, and keeps the last good round. The workload returns 0 for success.
   * @options and @result may be NULL. Returns 0, -ECANCELED if the workload failed (@result is
   * filled then too), -EBUSY if a trace is open, -EINVAL for bad options, or the negative errno
   * with which the kernel or the file system refused. */
  int cprof_calibrate (int (*workload) (void *data), void *data,
                       const CprofCalibrationOptions *options, CprofCalibrationResult *result);

#ifdef __cplusplus
}
#endif

#endif
