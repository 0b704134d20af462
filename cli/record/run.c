/* One recording: makes the trace, starts the command or attaches, and collects until the end. */
#include "format/endings.h"
#include "format/live.h"
#include "record/file.h"
#include "record/saver.h"
#include "sampling/thread.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* How long the command may take to end by itself, after a signal that was sent to cprof. */
#define GRACE_NS (2 * CPROF_NS_PER_S)
/* What `timeout` exits with when the time is up. */
#define TIMEOUT_STATUS 124

G_GNUC_PRINTF (2, 3)
static gboolean
fail (GError **error, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error,
                     g_error_new_valist (CPROF_CHILD_ERROR, CPROF_EXIT_OWN_FAILURE, format, args));
  va_end (args);
  return FALSE;
}

void
cprof_record_set_output_error (const CprofRecordJob *job, int cause, GError **error)
{
  const char *reason = cprof_writer_strerror (cause);

  if (cause == -EBUSY)
    reason = "another program is still writing it; choose another file with -o";
  fail (error, "cannot write %s: %s", job->output, reason);
}

gboolean
cprof_record_prepare (CprofRecordJob *job, GError **error)
{
  int fd;

  /* If a standard descriptor is closed, messages would go to whatever is opened next. */
  while ((fd = open ("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
    continue;
  if (fd >= 0)
    close (fd);

  /* Attaching takes a descriptor for each thread, CPU and channel. */
  getrlimit (RLIMIT_NOFILE, &job->inherited_files);
  setrlimit (RLIMIT_NOFILE,
             &(struct rlimit){ job->inherited_files.rlim_max, job->inherited_files.rlim_max });

  if (!cprof_signals_watch (&job->signals))
    return fail (error, "cannot watch signals: %s", g_strerror (errno));
  if (!job->calibrates)
    cprof_signals_watch_requests (&job->signals);
  return TRUE;
}

static void
restore_inheritance (gpointer data)
{
  const CprofRecordJob *job = data;

  setrlimit (RLIMIT_NOFILE, &job->inherited_files);
  cprof_signals_restore (&job->signals);
}

/* Returns whether a signal has come. */
static gboolean
take_turn (CprofRecordJob *job, CprofSession *session)
{
  cprof_saver_serve (job->saver, session);
  return cprof_session_run (session, job->signals.fd);
}

/* Returns the CPU time that @child and its children used, or CPROF_FORMAT_UNKNOWN. */
static int64_t
follow_command (CprofRecordJob *job, CprofSession *session, pid_t child, int *status)
{
  uint64_t deadline_ns = UINT64_MAX;

  while (cprof_now_ns () < deadline_ns)
    {
      struct rusage usage;

      if (!take_turn (job, session))
        continue;
      cprof_signals_take (&job->signals, child);
      if (wait4 (child, &job->wait_status, WNOHANG, &usage) == child)
        {
          /* The terminal may have signalled the command just before us. */
          cprof_signals_take (&job->signals, 0);
          *status = cprof_child_exit_status (job->wait_status);
          return cprof_timeval_ns (usage.ru_utime) + cprof_timeval_ns (usage.ru_stime);
        }
      if (job->signals.sent != 0 && deadline_ns == UINT64_MAX)
        deadline_ns = cprof_now_ns () + GRACE_NS;
    }

  cprof_session_warn (session, NULL, "%s (pid %d) has not ended; sending it SIGTERM",
                      job->command[0], child);
  kill (child, SIGTERM);
  *status = 128 + job->signals.sent;
  return CPROF_FORMAT_UNKNOWN;
}

static gboolean
open_input (const CprofRecordJob *job, int *fd, GError **error)
{
  const char *path = job->stdin_path == NULL && job->calibrates ? "/dev/null" : job->stdin_path;

  *fd = path != NULL ? open (path, O_RDONLY | O_CLOEXEC) : -1;
  return path == NULL || *fd >= 0 || fail (error, "cannot read %s: %s", path, g_strerror (errno));
}

static gboolean
changes_identity (const char *program)
{
  g_autofree char *path = g_find_program_in_path (program);
  struct stat status;

  return path != NULL && stat (path, &status) == 0
         && (((status.st_mode & S_ISUID) && status.st_uid != getuid ())
             || ((status.st_mode & S_ISGID) && status.st_gid != getgid ()));
}

static gboolean
start_command (CprofRecordJob *job, CprofWriter *writer, CprofSession *session, GPid *child,
               GError **error)
{
  g_auto (GStrv) environment = g_get_environ ();
  gboolean has_started;
  int input;

  environment =
      g_environ_setenv (environment, CPROF_JOIN_VARIABLE, cprof_writer_join_value (writer), TRUE);
  environment = g_environ_setenv (environment, CPROF_SAMPLED_VARIABLE,
                                  cprof_writer_join_value (writer), TRUE);
  if (cprof_session_mailbox (session) != NULL)
    environment =
        cprof_record_add_preload (environment, job->command[0], job->session.hooks, session);
  else if (changes_identity (job->command[0]))
    cprof_session_warn (
        session, "setuid",
        "%s is setuid or setgid, so the kernel will not let it be sampled; run cprof as its owner",
        job->command[0]);
  if (!open_input (job, &input, error))
    return FALSE;

  has_started =
      cprof_child_start (job->command, environment, input, restore_inheritance, job, child, error);
  if (input >= 0)
    close (input);
  return has_started;
}

static void
follow_process (CprofRecordJob *job, CprofSession *session)
{
  uint64_t deadline_ns = job->duration_ns > 0 ? cprof_now_ns () + job->duration_ns : UINT64_MAX;

  while (job->signals.sent == 0 && job->signals.typed == 0 && cprof_now_ns () < deadline_ns
         && cprof_session_has_process (session, job->session.source.pid))
    if (take_turn (job, session))
      cprof_signals_take (&job->signals, 0);
}

static void
add_property (CprofWriter *writer, const char *key, const char *value)
{
  if (value != NULL)
    cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                              .name = cprof_bytes (key),
                                              .text = cprof_bytes (value) });
}

static void
describe_command (CprofWriter *writer, char **command, gboolean with_arguments)
{
  g_autofree char *line = cprof_text_command (
      (const char *const *) (with_arguments ? command : (char *[]){ command[0], NULL }));
  g_autofree char *folder = g_get_current_dir ();

  add_property (writer, "title", line);
  add_property (writer, "record.argv", with_arguments ? line : NULL);
  add_property (writer, "record.cwd", folder);
}

static void
describe_process (CprofWriter *writer, pid_t pid, gboolean with_arguments)
{
  g_autofree char *arguments_path =
      g_strdup_printf ("/proc/%d/%s", pid, with_arguments ? "cmdline" : "comm");
  g_autofree char *folder_path = g_strdup_printf ("/proc/%d/cwd", pid);
  g_autofree char *folder = g_file_read_link (folder_path, NULL);
  char arguments[4096];
  size_t length = cprof_live_read_text (arguments_path, arguments, sizeof arguments);

  for (size_t i = 0; i + 1 < length; i++)
    if (arguments[i] == '\0')
      arguments[i] = ' ';
  add_property (writer, "title", length > 0 ? g_strchomp (arguments) : NULL);
  add_property (writer, "record.cwd", folder);
}

static void
warn_of_drops (CprofRecordJob *job, CprofWriter *writer)
{
  static const char *const causes[] = {
    [CPROF_DROP_MAX_SIZE] = "the trace reached its size limit; see --max-size and --keep-latest",
    [CPROF_DROP_DISK_FULL] = "the disk is full",
    [CPROF_DROP_FILE_LIMIT] = "the trace reached the limit on file size (`ulimit -f`)",
    [CPROF_DROP_SYSTEM] = "the trace could not be written",
  };

  for (size_t i = 0; i < G_N_ELEMENTS (causes); i++)
    {
      uint64_t n_dropped = cprof_writer_header (writer)->n_dropped[i];
      g_autofree char *message = NULL;

      if (causes[i] == NULL || n_dropped == 0)
        continue;
      message =
          g_strdup_printf ("%" G_GUINT64_FORMAT " events were dropped: %s", n_dropped, causes[i]);
      cprof_record_warn (message, job);
    }
}

static const char *
name_ending (const CprofRecordJob *job, int status)
{
  if (job->command == NULL)
    return CPROF_ENDING_ATTACHED;
  if (job->signals.sent != 0 || job->signals.typed != 0 || WIFSIGNALED (job->wait_status)
      || status == TIMEOUT_STATUS)
    return CPROF_ENDING_STOPPED;
  return CPROF_ENDING_EXIT;
}

static gboolean
sample_into (CprofRecordJob *job, CprofWriter *writer, CprofRecordOutcome *outcome, GError **error)
{
  int64_t cpu_ns = CPROF_FORMAT_UNKNOWN;
  char message[CPROF_MESSAGE_SIZE];
  gboolean has_started = TRUE;
  CprofSession *session;
  uint64_t start_ns;
  GPid child;

  job->session.has_standby = job->session.source.budget != 0 && job->command != NULL
                             && cprof_record_can_preload (job->command[0]);
  if (cprof_session_open (writer, &job->session, &session, message) != 0)
    return fail (error, "%s", message);

  if (!job->calibrates && (job->saver = cprof_saver_new (job, writer)) == NULL)
    cprof_session_warn (session, NULL, "cannot save copies of %s: %s", job->output,
                        g_strerror (errno));

  start_ns = cprof_now_ns ();
  if (job->command == NULL)
    follow_process (job, session);
  else if ((has_started = start_command (job, writer, session, &child, error)))
    cpu_ns = follow_command (job, session, child, &outcome->status);
  outcome->wall_ns = cprof_now_ns () - start_ns;
  add_property (writer, CPROF_KEY_ENDING, name_ending (job, outcome->status));

  outcome->tally = cprof_session_finish (session, cpu_ns, job->signals.fd);
  cprof_signals_take (&job->signals, 0);
  g_clear_pointer (&job->saver, cprof_saver_finish);
  warn_of_drops (job, writer);
  return has_started;
}

gboolean
cprof_record_once (CprofRecordJob *job, const char *path, CprofWriter **notes,
                   CprofRecordOutcome *outcome, GError **error)
{
  CprofWriter *writer = NULL;
  int result = cprof_writer_create (path, &job->writer, &writer);
  gboolean ok;
  sigset_t mask;

  if (result == 0 && notes != NULL)
    result = cprof_writer_join (cprof_writer_join_value (writer), notes);
  if (result != 0)
    {
      cprof_writer_finish (writer);
      cprof_record_set_output_error (job, result, error);
      return FALSE;
    }

  if (job->command != NULL)
    describe_command (writer, job->command, job->session.keeps_commands);
  else
    describe_process (writer, job->session.source.pid, job->session.keeps_commands);

  /* Nothing has run yet, so a signal may end the wait in the ordinary way. */
  if (!job->calibrates)
    {
      sigprocmask (SIG_SETMASK, &job->signals.inherited_mask, &mask);
      cprof_writer_wait_for_follower (writer);
      sigprocmask (SIG_SETMASK, &mask, NULL);
    }

  ok = sample_into (job, writer, outcome, error);
  outcome->has_trace = ok;
  if (ok && job->with_source)
    cprof_record_store_source (job, writer);
  cprof_writer_finish (writer);
  return ok;
}
