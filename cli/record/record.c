/* `cprof record`: samples a command or a process, once or in the rounds of a calibration. */
#include "cli.h"
#include "commands.h"
#include "format/live.h"
#include "perf/event.h"
#include "record/options.h"
#include "util/same-file.h"

#include <errno.h>
#include <fcntl.h>

typedef struct
{
  CprofRecordJob *job;
  GError *error;
} Calibrating;

static int
run_round (const char *path, CprofCalibrationRound *round, CprofSampleTotals *tally,
           CprofWriter **notes, void *data)
{
  Calibrating *self = data;
  CprofRecordOutcome outcome = { 0 };

  self->job->session.source.period_ns = round->period_ns;
  if (!cprof_record_once (self->job, path, notes, &outcome, &self->error))
    return -ECANCELED;
  round->wall_ns = outcome.wall_ns;
  round->status = outcome.status;
  *tally = outcome.tally;
  return self->job->signals.sent != 0 || self->job->signals.typed != 0 ? -EINTR : 0;
}

static void
show_round (const CprofCalibrationRound *round, const char *text, const char *json, void *data)
{
  cprof_record_show_round (((Calibrating *) data)->job, text, json);
}

static void
calibrate (CprofRecordJob *job, CprofCalibration *calibration, CprofRecordOutcome *outcome,
           CprofCalibrationResult *result, GError **error)
{
  g_autofree char *warning =
      g_strdup_printf ("calibrating runs the command up to %d times, so its side effects repeat",
                       (int) calibration->options.max_rounds);
  Calibrating self = { job };
  int cause;

  cprof_record_warn (warning, job);
  cause = cprof_rounds_run (
      calibration, &(CprofRoundRunner){ run_round, show_round, &job->session, &self }, result);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  else if (cause != 0)
    cprof_record_set_output_error (job, cause, error);

  outcome->has_trace = result->kept_round != 0;
  if (job->signals.sent != 0)
    outcome->status = 128 + job->signals.sent;
  else
    outcome->status =
        job->signals.typed != 0 ? cprof_child_exit_status (job->wait_status) : result->status;
  outcome->tally.n_samples = result->n_samples;
}

/* Returns the process that the thread or process @id belongs to, or 0. */
static pid_t
process_of (pid_t id)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/status", id);
  const char *line = NULL;
  char text[512];

  if (cprof_live_read_text (path, text, sizeof text) > 0)
    line = strstr (text, "\nTgid:");
  return line != NULL ? strtol (line + strlen ("\nTgid:"), NULL, 10) : 0;
}

/* Returns 0, or the errno that reading @path would give. Opening a FIFO to see would block. */
static int
check_input (const char *path)
{
  if (access (path, R_OK) != 0)
    return errno;
  return g_file_test (path, G_FILE_TEST_IS_DIR) ? EISDIR : 0;
}

/* Finds what it can before an earlier trace is moved aside. */
static gboolean
check (CprofRecordJob *job, GError **error)
{
  pid_t pid = job->session.source.pid;
  g_autofree char *program = job->command != NULL ? g_find_program_in_path (job->command[0]) : NULL;
  int input_error = job->stdin_path != NULL ? check_input (job->stdin_path) : 0;
  char message[CPROF_MESSAGE_SIZE];

  if (job->command != NULL && !cprof_child_check (job->command[0], error))
    return FALSE;

  if (input_error != 0)
    g_snprintf (message, sizeof message, "cannot read %s: %s", job->stdin_path,
                g_strerror (input_error));
  else if (cprof_is_same_file (job->output, program)
           || cprof_is_same_file (job->output, job->stdin_path))
    g_snprintf (message, sizeof message,
                "cannot write %s: it is the command or its input; choose another file with -o",
                job->output);
  else if (pid != 0 && (job->session.source.pid = process_of (pid)) == 0)
    g_snprintf (message, sizeof message, "there is no process %d", pid);
  else if (cprof_session_check (&job->session, message) == 0)
    return TRUE;
  else if (pid != 0 && cprof_event_probe ("cpu-clock") != 0)
    g_strlcat (message,
               ". CPU timers cannot attach to a running process; start it with `cprof "
               "record -- COMMAND`",
               sizeof message);

  g_set_error_literal (error, CPROF_CHILD_ERROR, CPROF_EXIT_OWN_FAILURE, message);
  return FALSE;
}

static void
show_progress (const char *text)
{
  cprof_cli_message ("%s", text);
}

int
cprof_cmd_record (int argc, char **argv)
{
  g_autoptr (GHashTable) warnings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) source_reports =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GError) error = NULL;
  CprofCalibrationResult result = { 0 };
  CprofRecordOutcome outcome = { 0 };
  CprofCalibration calibration;
  CprofRecordJob job;

  if (!cprof_record_parse (argc, argv, &job, &calibration))
    return CPROF_EXIT_USAGE;
  job.warnings = warnings;
  job.source_reports = source_reports;
  job.session.on_warning = cprof_record_warn;
  job.session.on_progress = show_progress;
  job.session.data = &job;
  if (job.status_fd > STDERR_FILENO)
    fcntl (job.status_fd, F_SETFD, FD_CLOEXEC);

  if (cprof_record_prepare (&job, &error) && check (&job, &error))
    {
      if (job.calibrates)
        calibrate (&job, &calibration, &outcome, &result, &error);
      else
        cprof_record_once (&job, job.output, NULL, &outcome, &error);
    }

  if (error != NULL)
    outcome.status = error->code;
  if (outcome.has_trace)
    cprof_record_show_source (&job, MAX (result.kept_round, 1) - 1);
  cprof_record_show_end (&job, &outcome, &result, error);
  g_clear_pointer (&job.slow_rules, g_array_unref);
  cprof_signals_share_fate (job.wait_status);
  return outcome.status;
}
