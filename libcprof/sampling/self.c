/* The public functions: sampling and calibrating the calling process. */
#include "cprof.h"
#include "sampling/budget-plan.h"
#include "sampling/rounds.h"
#include "sampling/thread.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct
{
  pid_t pid; /* of the process that is sampling, or 0; a forked child has no collector */
  pthread_t thread;
  bool has_thread;
  CprofSessionOptions options;
  char event[64];
  CprofWriter *writer;
  int stop_fd;
  sem_t opened;
  int result;
  CprofSampleTotals tally;
} Sampling;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static Sampling sampling;

static void *
collect (void *data)
{
  char message[CPROF_MESSAGE_SIZE];
  CprofSession *session = NULL;

  sampling.result = cprof_session_open (sampling.writer, &sampling.options, &session, message);
  sem_post (&sampling.opened);
  if (session == NULL)
    return NULL;

  while (!cprof_session_run (session, sampling.stop_fd))
    continue;
  sampling.tally = cprof_session_finish (session, CPROF_FORMAT_UNKNOWN, -1);
  return NULL;
}

static void
release (void)
{
  cprof_writer_finish (sampling.writer);
  if (sampling.stop_fd >= 0)
    close (sampling.stop_fd);
  sem_destroy (&sampling.opened);
  sampling.pid = 0;
}

/* ENOENT is the kernel's word for an event that it lacks, but here it means that no trace is open.
 */
static int
check (const CprofSessionOptions *options)
{
  char message[CPROF_MESSAGE_SIZE];
  int result = cprof_session_check (options, message);

  return result == -ENOENT ? -ENOTSUP : result;
}

static bool
is_sampled_from_outside (CprofWriter *writer)
{
  const char *value = secure_getenv (CPROF_SAMPLED_VARIABLE);

  return value != NULL && strcmp (value, cprof_writer_join_value (writer)) == 0;
}

static int
start_collector (void)
{
  int result = check (&sampling.options);

  if (result == 0)
    result = cprof_thread_start (&sampling.thread, "cprof-sampler", collect, NULL);
  if (result != 0)
    return result;
  cprof_semaphore_wait (&sampling.opened);
  sampling.has_thread = sampling.result == 0;
  if (!sampling.has_thread)
    pthread_join (sampling.thread, NULL);
  return sampling.result;
}

static int
start_locked (const CprofSessionOptions *options)
{
  int result;

  sampling = (Sampling){ getpid (), .options = *options, .stop_fd = eventfd (0, EFD_CLOEXEC) };
  result = sampling.stop_fd >= 0 ? cprof_writer_attach (&sampling.writer) : -errno;
  sem_init (&sampling.opened, 0, 0);
  snprintf (sampling.event, sizeof sampling.event, "%s", options->source.events[0]);
  sampling.options.source.events[0] = sampling.event;

  /* A second sampler would count everything twice. */
  if (result == 0 && !is_sampled_from_outside (sampling.writer))
    result = start_collector ();
  if (result != 0)
    release ();
  return result;
}

static void
stop_locked (void)
{
  eventfd_write (sampling.stop_fd, 1);
  if (sampling.has_thread)
    pthread_join (sampling.thread, NULL);
  release ();
}

static int
stop (CprofSampleTotals *tally)
{
  int result = -ENOENT;

  pthread_mutex_lock (&lock);
  if (sampling.pid == getpid ())
    {
      stop_locked ();
      *tally = sampling.tally;
      result = 0;
    }
  pthread_mutex_unlock (&lock);
  return result;
}

static bool
has_lost_its_trace (void)
{
  return __atomic_load_n (&cprof_writer_header (sampling.writer)->state, __ATOMIC_RELAXED)
         & CPROF_FILE_CLOSED;
}

static void
stop_at_exit (void)
{
  cprof_sampling_stop ();
}

/* Another thread may have held the lock. */
static void
reset_in_child (void)
{
  pthread_mutex_init (&lock, NULL);
}

static void
watch_process (void)
{
  atexit (stop_at_exit);
  pthread_atfork (NULL, NULL, reset_in_child);
}

static int
start (const CprofSessionOptions *options)
{
  int result;

  pthread_once (&once, watch_process);
  pthread_mutex_lock (&lock);
  if (sampling.pid == getpid () && has_lost_its_trace ())
    stop_locked ();
  result = sampling.pid == getpid () ? -EALREADY : start_locked (options);
  pthread_mutex_unlock (&lock);
  return result;
}

int
cprof_sampling_start (const CprofSamplingOptions *options)
{
  CprofSamplingOptions given = options != NULL ? *options : (CprofSamplingOptions){ 0 };
  CprofSessionOptions session = { {
      .pid = getpid (),
      .events = { given.event != NULL ? given.event : "cpu-clock" },
      .n_events = 1,
      .period_ns = given.frequency_hz != 0 ? CPROF_NS_PER_S / given.frequency_hz : 0,
      .stack_bytes = given.stack_bytes,
      .budget = given.budget_percent,
      .no_waits = given.flags & CPROF_SAMPLING_NO_WAITS,
  } };

  if (given.frequency_hz > CPROF_NS_PER_S || given.stack_bytes > CPROF_MAX_STACK_BYTES
      || (given.flags & ~(uint64_t) CPROF_SAMPLING_NO_WAITS) != 0)
    return -EINVAL;
  if (given.budget_percent != 0
      && (!cprof_budget_is_valid (given.budget_percent) || given.frequency_hz != 0
          || !cprof_session_event_is_clock (session.source.events[0])))
    return -EINVAL;
  return start (&session);
}

int
cprof_sampling_stop (void)
{
  CprofSampleTotals tally;

  return stop (&tally);
}

typedef struct
{
  int (*workload) (void *data);
  void *data;
  const CprofCalibrationOptions *options;
  CprofSessionOptions session;
} Calibrating;

static int
run_workload (const char *path, CprofCalibrationRound *round, CprofSampleTotals *tally,
              CprofWriter **notes, void *data)
{
  Calibrating *self = data;
  int result = cprof_recording_start (path, NULL);

  if (result != 0)
    return result;
  if (round->number == 1 && self->options->on_round == NULL)
    fprintf (stderr, "cprof: calibrating runs the workload up to %d times: side effects repeat\n",
             (int) self->options->max_rounds);

  self->session.source.period_ns = round->period_ns;
  result = cprof_writer_attach (notes);
  if (result == 0)
    result = start (&self->session);
  if (result == 0)
    {
      uint64_t start_ns = cprof_now_ns ();

      round->status = self->workload (self->data);
      round->wall_ns = cprof_now_ns () - start_ns;
      stop (tally);
    }
  cprof_recording_stop ();
  return result;
}

static void
report_round (const CprofCalibrationRound *round, const char *text, const char *json, void *data)
{
  const Calibrating *self = data;

  if (self->options->on_round != NULL)
    self->options->on_round (round, self->data);
  else
    fprintf (stderr, "cprof: %s\n", text);
}

int
cprof_calibrate (int (*workload) (void *data), void *data, const CprofCalibrationOptions *options,
                 CprofCalibrationResult *result)
{
  CprofCalibration calibration;
  Calibrating self = { workload, data, &calibration.options,
                       .session.source = { getpid (), { "cpu-clock" }, 1 } };
  CprofRoundRunner runner = { run_workload, report_round, &self.session, &self };
  CprofCalibrationResult unwanted;
  CprofWriter *open_trace;
  int error;

  result = result != NULL ? result : &unwanted;
  *result = (CprofCalibrationResult){ 0 };
  if (workload == NULL
      || cprof_calibration_init (&calibration,
                                 options != NULL ? options : &(CprofCalibrationOptions){ 0 })
             != NULL)
    return -EINVAL;
  if (cprof_writer_attach (&open_trace) == 0)
    {
      cprof_writer_finish (open_trace);
      return -EBUSY;
    }

  error = check (&self.session);
  if (error == 0)
    error = cprof_rounds_run (&calibration, &runner, result);
  if (error == 0 && calibration.options.on_round == NULL)
    fprintf (stderr, "cprof: %s\n", result->message);
  return error == 0 && result->stop == CPROF_CALIBRATION_FAILED ? -ECANCELED : error;
}
