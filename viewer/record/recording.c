/* One run of `cprof record`. */
#include "record/recording.h"

#include "common/install.h"
#include "record/terminal-text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

#define STATUS_FD 3
/* Output is read as fast as it comes, so that the program never waits for the window, but shown
 * only at this interval. Beyond the limit, the oldest output is dropped. */
#define OUTPUT_INTERVAL_MS 100
#define MAX_PENDING_BYTES (64 << 10)

struct _CprofRecording
{
  GObject parent;
  GSubprocess *process;
  int status_fd;
  int output_fd;
  guint status_watch;
  guint output_watch;
  guint output_timer;
  GString *status_text;
  GString *pending_bytes;
  CprofTerminalText terminal;

  CprofRounds *rounds;
  GString *warnings;
  char *trace_path;
  char *failure;
  int status;
  gboolean was_interrupted;
  gboolean is_finished;
};

G_DEFINE_FINAL_TYPE (CprofRecording, cprof_recording, G_TYPE_OBJECT)

static guint output_signal;
static guint changed_signal;
static guint finished_signal;

static void
take_status_line (CprofRecording *self, const char *text)
{
  g_autoptr (JsonObject) line = cprof_status_parse (text);
  const char *type = line != NULL ? cprof_status_text (line, "type") : NULL;

  if (g_strcmp0 (type, "round") == 0)
    cprof_rounds_add (self->rounds, line);
  else if (g_strcmp0 (type, "warning") == 0)
    {
      const char *message = cprof_status_text (line, "message");

      /* Every round repeats the warnings of the first. */
      if (message != NULL && strstr (self->warnings->str, message) == NULL)
        g_string_append_printf (self->warnings, "%s%s", self->warnings->len > 0 ? "\n" : "",
                                message);
    }
  else if (g_strcmp0 (type, "end") == 0)
    {
      if (cprof_status_text (line, "output") == NULL)
        {
          g_free (self->failure);
          self->failure = g_strdup (cprof_status_text (line, "error"));
        }
      cprof_rounds_stop (self->rounds, cprof_status_text (line, "stop"),
                         cprof_status_text (line, "stop_message"),
                         MIN (cprof_status_number (line, "kept_round"), G_MAXINT));
    }
  g_signal_emit (self, changed_signal, 0);
}

/* Appends what @fd has now to @bytes. Returns FALSE at its end. */
static gboolean
drain (int fd, GString *bytes)
{
  char buffer[65536];
  ssize_t length = 0;

  for (int i = 0; i < 16 && (length = read (fd, buffer, sizeof buffer)) > 0; i++)
    g_string_append_len (bytes, buffer, length);
  return length > 0 || (length < 0 && (errno == EAGAIN || errno == EINTR));
}

static gboolean
read_status (int fd, GIOCondition condition, gpointer data)
{
  CprofRecording *self = data;
  gboolean is_open = drain (fd, self->status_text);
  const char *end;

  while ((end = memchr (self->status_text->str, '\n', self->status_text->len)) != NULL)
    {
      size_t length = end - self->status_text->str;
      g_autofree char *line = g_strndup (self->status_text->str, length);

      g_string_erase (self->status_text, 0, length + 1);
      take_status_line (self, line);
    }
  if (!is_open)
    self->status_watch = 0;
  return is_open;
}

static gboolean
show_output (gpointer data)
{
  CprofRecording *self = data;
  g_autoptr (GString) text = g_string_new (NULL);

  self->output_timer = 0;
  cprof_terminal_text_feed (&self->terminal, self->pending_bytes->str, self->pending_bytes->len,
                            text);
  g_string_truncate (self->pending_bytes, 0);
  if (text->len > 0)
    g_signal_emit (self, output_signal, 0, text->str);
  return G_SOURCE_REMOVE;
}

static gboolean
read_output (int fd, GIOCondition condition, gpointer data)
{
  CprofRecording *self = data;
  gboolean is_open = drain (fd, self->pending_bytes);

  if (self->pending_bytes->len > MAX_PENDING_BYTES)
    {
      g_string_erase (self->pending_bytes, 0, self->pending_bytes->len - MAX_PENDING_BYTES);
      g_string_prepend (self->pending_bytes, "\n…\n");
    }
  if (self->output_timer == 0)
    self->output_timer = g_timeout_add (OUTPUT_INTERVAL_MS, show_output, self);
  if (!is_open)
    self->output_watch = 0;
  return is_open;
}

/* A daemon that the command left behind may hold the pipes for ever, so their end is not awaited.
 */
static void
on_exit_of_process (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (CprofRecording) self = data;

  g_subprocess_wait_finish (self->process, result, NULL);
  g_clear_handle_id (&self->status_watch, g_source_remove);
  g_clear_handle_id (&self->output_timer, g_source_remove);
  read_status (self->status_fd, G_IO_IN, self);
  drain (self->output_fd, self->pending_bytes);
  show_output (self);

  self->status = g_subprocess_get_if_signaled (self->process)
                     ? 128 + g_subprocess_get_term_sig (self->process)
                     : g_subprocess_get_exit_status (self->process);
  if (self->failure == NULL && !g_file_test (self->trace_path, G_FILE_TEST_EXISTS))
    self->failure =
        g_strdup_printf (_ ("“cprof record” ended with status %d and no trace."), self->status);
  if (self->failure != NULL)
    g_clear_pointer (&self->trace_path, g_free);
  self->is_finished = TRUE;
  g_signal_emit (self, finished_signal, 0);
}

static char *
choose_trace_path (const char *program, GError **error)
{
  g_autofree char *folder = g_build_filename (g_get_user_cache_dir (), "cprof", "recordings", NULL);
  g_autofree char *name = g_path_get_basename (program);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *stamp = g_date_time_format (now, "%Y%m%d-%H%M%S");
  char *path;

  if (g_mkdir_with_parents (folder, 0700) != 0)
    {
      int cause = errno;

      g_set_error (error, G_IO_ERROR, g_io_error_from_errno (cause), "%s: %s", folder,
                   g_strerror (cause));
      return NULL;
    }
  g_strcanon (name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_+.", '_');
  path = g_strdup_printf ("%s/%.100s-%s.cprof", folder, name, stamp);
  for (unsigned n = 2; g_file_test (path, G_FILE_TEST_EXISTS); n++)
    {
      g_free (path);
      path = g_strdup_printf ("%s/%.100s-%s-%u.cprof", folder, name, stamp, n);
    }
  return path;
}

/* Returns the end to write to, or -1. */
static int
open_pipe (int *read_fd, GError **error)
{
  int fds[2];

  if (!g_unix_open_pipe (fds, FD_CLOEXEC, error))
    return -1;
  g_unix_set_fd_nonblocking (fds[0], TRUE, NULL);
  *read_fd = fds[0];
  return fds[1];
}

/* GIO ignores SIGPIPE in this process, and the command would inherit that. */
static void
restore_signals (gpointer data)
{
  signal (SIGPIPE, SIG_DFL);
  signal (SIGINT, SIG_DFL);
}

static gboolean
spawn (CprofRecording *self, const char *cprof, const CprofRecordPlan *plan, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) argv = NULL;
  int fd;

  if ((fd = open_pipe (&self->status_fd, error)) < 0)
    return FALSE;
  g_subprocess_launcher_take_fd (launcher, fd, STATUS_FD);
  if ((fd = open_pipe (&self->output_fd, error)) < 0)
    return FALSE;
  fcntl (fd, F_SETPIPE_SZ, 1 << 20);
  g_subprocess_launcher_take_stdout_fd (launcher, fd);
  g_subprocess_launcher_set_child_setup (launcher, restore_signals, NULL, NULL);
  g_subprocess_launcher_set_cwd (launcher, plan->folder);
  g_subprocess_launcher_setenv (launcher, "PWD", plan->folder, TRUE);
  for (char **assignment = plan->assignments; *assignment != NULL; assignment++)
    {
      g_auto (GStrv) pair = g_strsplit (*assignment, "=", 2);

      g_subprocess_launcher_setenv (launcher, pair[0], pair[1], TRUE);
    }

  g_strv_builder_add_many (builder, cprof, "record", "--status-fd", G_STRINGIFY (STATUS_FD),
                           "--output", self->trace_path, NULL);
  g_strv_builder_addv (builder, (const char **) plan->options);
  if (plan->command[0] != NULL)
    g_strv_builder_add (builder, "--");
  g_strv_builder_addv (builder, (const char **) plan->command);
  argv = g_strv_builder_end (builder);
  self->process = g_subprocess_launcher_spawnv (launcher, (const char *const *) argv, error);
  return self->process != NULL;
}

CprofRecording *
cprof_recording_new (const CprofRecordPlan *plan, GError **error)
{
  g_autoptr (CprofRecording) self = g_object_new (CPROF_TYPE_RECORDING, NULL);
  g_autofree char *cprof = cprof_install_find_cprof ();

  if (cprof == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                           _ ("The “cprof” command is not installed."));
      return NULL;
    }
  self->trace_path = choose_trace_path (plan->command[0] ?: "process", error);
  if (self->trace_path == NULL || !spawn (self, cprof, plan, error))
    return NULL;

  self->status_watch = g_unix_fd_add (self->status_fd, G_IO_IN | G_IO_HUP, read_status, self);
  self->output_watch = g_unix_fd_add_full (G_PRIORITY_DEFAULT_IDLE, self->output_fd,
                                           G_IO_IN | G_IO_HUP, read_output, self, NULL);
  g_subprocess_wait_async (self->process, NULL, on_exit_of_process, g_object_ref (self));
  return g_steal_pointer (&self);
}

void
cprof_recording_interrupt (CprofRecording *self)
{
  if (self->is_finished)
    return;
  self->was_interrupted = TRUE;
  g_subprocess_send_signal (self->process, SIGINT);
}

gboolean
cprof_recording_is_finished (CprofRecording *self)
{
  return self->is_finished;
}

gboolean
cprof_recording_was_interrupted (CprofRecording *self)
{
  return self->was_interrupted;
}

const CprofRounds *
cprof_recording_get_rounds (CprofRecording *self)
{
  return self->rounds;
}

const char *
cprof_recording_get_warnings (CprofRecording *self)
{
  return self->warnings->str;
}

const char *
cprof_recording_get_trace_path (CprofRecording *self)
{
  return self->is_finished ? self->trace_path : NULL;
}

const char *
cprof_recording_get_failure (CprofRecording *self)
{
  return self->failure;
}

int
cprof_recording_get_status (CprofRecording *self)
{
  return self->status;
}

static void
cprof_recording_finalize (GObject *object)
{
  CprofRecording *self = CPROF_RECORDING (object);

  g_clear_handle_id (&self->status_watch, g_source_remove);
  g_clear_handle_id (&self->output_watch, g_source_remove);
  g_clear_handle_id (&self->output_timer, g_source_remove);
  if (self->status_fd >= 0)
    close (self->status_fd);
  if (self->output_fd >= 0)
    close (self->output_fd);
  g_clear_object (&self->process);
  g_string_free (self->status_text, TRUE);
  g_string_free (self->pending_bytes, TRUE);
  g_string_free (self->warnings, TRUE);
  cprof_rounds_free (self->rounds);
  g_free (self->trace_path);
  g_free (self->failure);
  G_OBJECT_CLASS (cprof_recording_parent_class)->finalize (object);
}

static void
cprof_recording_class_init (CprofRecordingClass *klass)
{
  GType type = G_TYPE_FROM_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = cprof_recording_finalize;
  output_signal = g_signal_new ("output", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                                1, G_TYPE_STRING);
  changed_signal =
      g_signal_new ("changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  finished_signal =
      g_signal_new ("finished", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
cprof_recording_init (CprofRecording *self)
{
  self->status_fd = -1;
  self->output_fd = -1;
  self->status_text = g_string_new (NULL);
  self->pending_bytes = g_string_new (NULL);
  self->warnings = g_string_new (NULL);
  self->rounds = cprof_rounds_new ();
}
