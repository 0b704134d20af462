/* Starts and stops the process's recording: by a call, by the environment, and at exit. */
#include "record/recorder.h"

#include "format/live.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define SUFFIX ".cprof"
#define TITLE_SIZE 2048

/* Every macro refers to this, which brings the constructor below into the program. */
int cprof_is_active_;

/* A program that exports the library to its plugins must have all of it, used or not. */
static void (*const entry_points[]) (void) __attribute__ ((used)) = {
  (void (*) (void)) cprof_scope_begin_,
  (void (*) (void)) cprof_snapshot,
  (void (*) (void)) cprof_switch_subsystems,
  (void (*) (void)) cprof_recording_save,
};

typedef struct
{
  CprofProcessState *process;
  CprofThreadState *thread;
  CprofShield shield;
} Exclusive;

/* Takes the file lock. The thread is marked busy, in case the host's malloc records. If it already
 * is, a signal handler interrupted it where it held no lock. */
static bool
begin_exclusive (Exclusive *exclusive, uintptr_t caller_sp)
{
  exclusive->process = cprof_process_get ();
  if (exclusive->process == NULL)
    return false;
  cprof_shield_raise (&exclusive->shield);
  exclusive->thread = cprof_thread_enter (caller_sp, false);
  if (exclusive->thread != NULL)
    cprof_stream_check_name (exclusive->thread, false);
  cprof_process_lock_exclusive (exclusive->process);
  return true;
}

static void
end_exclusive (Exclusive *exclusive)
{
  cprof_process_unlock_exclusive (exclusive->process);
  if (exclusive->thread != NULL)
    cprof_thread_leave (exclusive->thread);
  cprof_shield_lower (&exclusive->shield);
}

static void
write_title (void)
{
  char line[TITLE_SIZE];
  size_t length = cprof_live_read_text ("/proc/self/cmdline", line, sizeof line);

  while (length > 0 && line[length - 1] == '\0')
    length--;
  for (size_t i = 0; i < length; i++)
    if (line[i] == '\0')
      line[i] = ' ';
  if (length > 0)
    cprof_names_define (&(CprofRecord){
        .kind = CPROF_RECORD_PROPERTY, .name = cprof_bytes ("title"), .text = { line, length } });
}

/* From here to start_from_environment(), the caller holds the file lock. */

static void
begin_recording (bool is_new)
{
  static uint32_t n_traces;

  __atomic_store_n (&cprof_recorder.trace, ++n_traces, __ATOMIC_RELEASE);
  /* Measuring the cost runs trial sections, which a back end would show to the user. */
  if (cprof_recorder.section_cost_ns == 0 && cprof_backend () == NULL)
    cprof_recorder.section_cost_ns = cprof_measure_section_cost ();
  cprof_names_process ();
  if (is_new)
    {
      write_title ();
      cprof_host_setenv (CPROF_JOIN_VARIABLE, cprof_recorder.file.join_value);
    }
  cprof_process_changed ();
}

static void
end_recording (CprofProcessState *process, CprofFileState state)
{
  CprofFile *file = &cprof_recorder.file;
  uint32_t trace = cprof_open_trace ();

  __atomic_store_n (&cprof_recorder.trace, 0, __ATOMIC_RELEASE);
  cprof_process_changed ();

  pthread_mutex_lock (&process->list_lock);
  for (const CprofThreadState *thread = process->threads; thread != NULL; thread = thread->next)
    if (thread->trace == trace)
      cprof_file_confiscate_chunk (file, &thread->chunk);
  cprof_log_close (&process->names, file);
  process->process_id = 0;
  pthread_mutex_unlock (&process->list_lock);
  cprof_file_close (file, state);
}

static int
create (const char *path, const CprofWriterOptions *options)
{
  int result = cprof_file_create (&cprof_recorder.file, path, options);

  if (result == 0)
    begin_recording (true);
  return result;
}

/* Records to NAME.PID.cprof, since @path is someone else's. */
static int
create_beside (const char *path, const CprofWriterOptions *options, const char *reason)
{
  size_t length = strlen (path);
  char own[PATH_MAX];

  if (length > strlen (SUFFIX) && strcmp (path + length - strlen (SUFFIX), SUFFIX) == 0)
    length -= strlen (SUFFIX);
  if (snprintf (own, sizeof own, "%.*s.%d" SUFFIX, (int) length, path, getpid ()) >= PATH_MAX)
    return -ENAMETOOLONG;
  cprof_host_warn ("%s %s; recording to %s", path, reason, own);
  return create (own, options);
}

static bool
is_in_main_program (void)
{
  extern const char __ehdr_start[] __attribute__ ((visibility ("hidden"), weak));

  return getauxval (AT_PHDR) - (uintptr_t) __ehdr_start < CPROF_CHUNK_ALIGN;
}

static void
begin_joined (void)
{
  CprofFile *file = &cprof_recorder.file;

  /* The owner is back after an exec, or in a plugin that was unloaded and is loaded again. */
  if (cprof_file_was_created_here (file))
    {
      uint32_t state = __atomic_fetch_and (&file->header->state, ~(uint32_t) CPROF_FILE_COMPLETE,
                                           __ATOMIC_RELAXED);

      file->is_owner = (state & CPROF_FILE_COMPLETE) || is_in_main_program ();
    }
  begin_recording (false);
}

/* Returns -ENOENT if no trace was handed down, and -ESTALE if that one is over. */
static int
join_inherited (const CprofWriterOptions *options)
{
  const char *value = cprof_host_getenv (CPROF_JOIN_VARIABLE);
  int result = value != NULL ? cprof_file_join (&cprof_recorder.file, value) : -ENOENT;

  if (result == 0)
    begin_joined ();
  else if (result == -EPROTO)
    result = create_beside (value + CPROF_JOIN_PREFIX_LENGTH, options, "is from a later cprof");
  return result;
}

/* For when this process opened @path, before an exec or in another copy of the library, and could
 * not set CPROF_JOIN. */
static bool
join_own (const char *path)
{
  if (cprof_file_join_own (&cprof_recorder.file, path) != 0)
    return false;
  begin_joined ();
  return true;
}

static int
start (CprofProcessState *process, const char *path, const CprofWriterOptions *options)
{
  int result;

  if (cprof_open_trace () != 0)
    {
      if (cprof_recorder.file.is_owner)
        return -EALREADY;
      if (!cprof_file_is_closed (&cprof_recorder.file))
        return 0;
      end_recording (process, 0);
    }
  if (join_inherited (options) == 0)
    return 0;
  /* No path would mean a trace in memory, which only the collector can read. */
  if (path == NULL)
    return -EINVAL;
  result = create (path, options);
  return result == -EBUSY && join_own (path) ? 0 : result;
}

/* Replaces %p by the pid and %% by %. Returns false if the result does not fit. */
static bool
expand (const char *pattern, char *path, size_t size)
{
  size_t length = 0;

  for (; *pattern != '\0' && length + 16 < size; pattern++)
    if (pattern[0] == '%' && pattern[1] == 'p')
      {
        length += snprintf (path + length, size - length, "%d", getpid ());
        pattern++;
      }
    else
      {
        path[length++] = *pattern;
        pattern += pattern[0] == '%' && pattern[1] == '%';
      }
  path[length] = '\0';
  return *pattern == '\0';
}

static int
start_output (const char *pattern, bool is_late_child)
{
  const char *inherited = cprof_host_getenv (CPROF_JOIN_VARIABLE);
  char path[PATH_MAX], absolute[PATH_MAX];
  int result;

  if (!expand (pattern, path, sizeof path))
    return -ENAMETOOLONG;
  if (join_own (path))
    return 0;
  if (is_late_child && realpath (path, absolute) != NULL
      && strcmp (absolute, inherited + CPROF_JOIN_PREFIX_LENGTH) == 0)
    return create_beside (path, NULL, "was closed by a parent process");

  result = create (path, NULL);
  return result == -EBUSY ? create_beside (path, NULL, "is being written") : result;
}

static void
start_from_environment (void)
{
  const char *output = cprof_host_getenv ("CPROF_OUTPUT");
  int result = join_inherited (NULL);

  if (result != 0 && result != -ENOENT && result != -ESTALE)
    cprof_host_warn ("cannot join the trace in " CPROF_JOIN_VARIABLE "=%s: %s",
                     cprof_host_getenv (CPROF_JOIN_VARIABLE), cprof_writer_strerror (result));
  if (result != 0 && output != NULL && (result = start_output (output, result == -ESTALE)) != 0)
    cprof_host_warn ("cannot record to %s: %s", output, cprof_writer_strerror (result));
}

/* The rest takes the file lock for itself. */

static void
wait_for_follower (void)
{
  int saved_errno = errno;

  /* A program that has been asked to end must be let go, to do so. */
  cprof_file_wait_for_follower (&cprof_recorder.file);
  errno = saved_errno;
}

int
cprof_recording_start (const char *path, const CprofRecordingOptions *options)
{
  CprofWriterOptions chosen = { 0 };
  Exclusive exclusive;
  int result;

  cprof_library_init_ ();
  if (options != NULL)
    chosen = (CprofWriterOptions){ options->max_bytes, options->keep_latest_bytes };
  if (!begin_exclusive (&exclusive, CPROF_CALLER_SP ()))
    return -ENOMEM;
  result = start (exclusive.process, path, &chosen);
  end_exclusive (&exclusive);

  if (result == 0)
    wait_for_follower ();
  return result;
}

int
cprof_recording_stop (void)
{
  Exclusive exclusive;
  int result = -ENOENT;

  if (cprof_open_trace () == 0 || !begin_exclusive (&exclusive, CPROF_CALLER_SP ()))
    return result;
  if (cprof_open_trace () != 0)
    {
      if (cprof_recorder.file.is_owner)
        cprof_host_setenv (CPROF_JOIN_VARIABLE, NULL);
      end_recording (exclusive.process, CPROF_FILE_COMPLETE | CPROF_FILE_CLOSED);
      result = 0;
    }
  end_exclusive (&exclusive);
  return result;
}

int
cprof_recording_join_value_ (char *value, size_t size)
{
  CprofShield shield;

  if (!cprof_process_use_file (&shield, cprof_open_trace ()))
    return -ENOENT;
  snprintf (value, size, "%s", cprof_recorder.file.join_value);
  cprof_process_release_file (&shield);
  return 0;
}

void
cprof_library_init_ (void)
{
  static bool is_done;
  const char *subsystems, *backends;
  const CprofBackend *backend = NULL;
  Exclusive exclusive;

  if (__atomic_exchange_n (&is_done, true, __ATOMIC_RELAXED))
    return;

  subsystems = cprof_host_getenv ("CPROF_SUBSYSTEMS");
  if (subsystems != NULL && cprof_subsystems_apply (subsystems) != 0)
    cprof_host_warn ("CPROF_SUBSYSTEMS=%s is not a list such as -all,+gc; ignoring it", subsystems);

  backends = cprof_host_getenv ("CPROF_BACKEND");
  if ((backends == NULL || cprof_backends_want_file (backends))
      && (cprof_host_getenv (CPROF_JOIN_VARIABLE) != NULL
          || cprof_host_getenv ("CPROF_OUTPUT") != NULL)
      && begin_exclusive (&exclusive, CPROF_CALLER_SP ()))
    {
      start_from_environment ();
      end_exclusive (&exclusive);
      wait_for_follower ();
    }

  /* After the file, since CPROF_JOIN cannot be set once there are threads. */
  if (backends != NULL)
    backend = cprof_backends_start (backends);
  if (backend != NULL && cprof_process_get () != NULL)
    {
      __atomic_store_n (&cprof_recorder.backend, backend, __ATOMIC_RELEASE);
      cprof_process_changed ();
    }
}

/* The first priority that programs may use: their own constructors and destructors are recorded. */
static __attribute__ ((constructor (101))) void
on_load (void)
{
  /* Through a pointer, so that the dynamic linker picks the copy and the compiler cannot. */
  void (*volatile init) (void) = cprof_library_init_;
  int saved_errno = errno;

  init ();
  errno = saved_errno;
}

static __attribute__ ((destructor (101))) void
on_unload (void)
{
  Exclusive exclusive;

  /* A child of vfork() that calls exit() is looking at its parent's memory. */
  if (cprof_recorder.process == NULL || cprof_process_get ()->pid != getpid ()
      || !begin_exclusive (&exclusive, CPROF_CALLER_SP ()))
    return;
  if (cprof_open_trace () != 0)
    end_recording (exclusive.process, CPROF_FILE_COMPLETE);
  cprof_threads_disown ();
  end_exclusive (&exclusive);
}
