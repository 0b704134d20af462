/* Looks at each program that the host starts, and keeps the library from one whose loader would
 * complain of it. All of this may run in a child of vfork(), so it uses only the stack. */
#include "preload/host.h"
#include "preload/inspect.h"

#include <alloca.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"

CPROF_DECLARE_REAL (execve);
CPROF_DECLARE_REAL (execveat);
CPROF_DECLARE_REAL (execvpe);
CPROF_DECLARE_REAL (fexecve);
CPROF_DECLARE_REAL (popen);
CPROF_DECLARE_REAL (posix_spawn);
CPROF_DECLARE_REAL (posix_spawnp);
CPROF_DECLARE_REAL (system);

typedef struct Call Call;
struct Call
{
  int (*run) (const Call *call, char *const *environment);
  const char *path;
  char *const *words;
  bool searches; /* the PATH */
  int folder;
  int flags;
  pid_t *pid;
  const posix_spawn_file_actions_t *actions;
  const posix_spawnattr_t *attributes;
};

/* Returns where the list @libraries names this one, or NULL. */
static char *
find_library (char *libraries)
{
  const char *own = cprof_real_own_path ();
  size_t length = strlen (own);

  for (char *at = libraries; at != NULL && length > 0 && *at != '\0'; at++)
    if ((at == libraries || at[-1] == ':' || at[-1] == ' ') && strncmp (at, own, length) == 0
        && (at[length] == '\0' || at[length] == ':' || at[length] == ' '))
      return at;
  return NULL;
}

static void
remove_library (char *libraries)
{
  for (char *at; (at = find_library (libraries)) != NULL;)
    {
      const char *rest = at + strlen (cprof_real_own_path ());

      if (at == libraries && *rest != '\0')
        rest++;
      memmove (at > libraries ? at - 1 : at, rest, strlen (rest) + 1);
    }
}

static bool
can_read (const char *path)
{
  return CPROF_SYSCALL (SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

/* Returns false unless @name is a program in the folder that the first @length bytes of @folder
 * name. */
static __attribute__ ((noinline)) bool
inspect_in (const char *folder, size_t length, const char *name, CprofReason *reason)
{
  size_t name_size = strlen (name) + 1;
  char *path;

  if (length + name_size >= PATH_MAX)
    return false;
  path = alloca (length + 1 + name_size);
  memcpy (path, folder, length);
  path[length] = '/';
  memcpy (path + length + (length > 0), name, name_size);
  if (CPROF_SYSCALL (SYS_faccessat, AT_FDCWD, path, X_OK) != 0)
    return false;
  *reason = cprof_inspect_program (AT_FDCWD, path);
  return true;
}

/* As execvp() would find it. */
static CprofReason
inspect_on_path (const char *name)
{
  const char *folders = cprof_host_variable (environ, "PATH");
  CprofReason reason = CPROF_REASON_NONE;

  for (const char *start = folders != NULL ? folders : "/bin:/usr/bin", *end;; start = end + 1)
    {
      for (end = start; *end != '\0' && *end != ':';)
        end++;
      if (inspect_in (start, end - start, name, &reason) || *end == '\0')
        return reason;
    }
}

/* Says why the program will go unrecorded, if so. Returns whether to take the library out of its
 * @environment. */
static bool
must_withhold (const Call *call, char *const *environment)
{
  const char *mailbox = cprof_host_variable (environment, CPROF_MAILBOX_VARIABLE);
  bool is_named = find_library (cprof_host_variable (environment, PRELOAD_VARIABLE)) != NULL;
  CprofReason reason;
  bool withholds;

  if (cprof_host.is_confined || call->path == NULL)
    return is_named;
  /* The collector has found that loading the library costs more than it is worth. */
  if (cprof_host.mailbox != NULL && cprof_host.mailbox->is_on_standby
      && cprof_host.mailbox->is_closed)
    return is_named;
  if (!is_named || mailbox == NULL)
    reason = CPROF_REASON_ENVIRONMENT;
  else if (!can_read (cprof_real_own_path ()) || !can_read (mailbox))
    reason = CPROF_REASON_UNREACHABLE;
  else if (call->searches && memchr (call->path, '/', strlen (call->path)) == NULL)
    reason = inspect_on_path (call->path);
  else
    reason = cprof_inspect_program (call->folder, call->path);

  withholds = cprof_inspect_must_withhold (reason);
  if (reason != CPROF_REASON_NONE && cprof_host.mailbox != NULL)
    {
      const char *name = call->path[0] == '\0' && call->words != NULL && call->words[0] != NULL
                             ? call->words[0]
                             : call->path;

      cprof_mailbox_note (cprof_host.mailbox, reason, name);
      if (withholds && (reason == CPROF_REASON_STATIC || reason == CPROF_REASON_GO))
        cprof_mailbox_note (cprof_host.mailbox, CPROF_REASON_UNWATCHED_CHILDREN, name);
    }
  return is_named && withholds;
}

static int
run_without_library (const Call *call, char *const *environment)
{
  const char *old = cprof_host_variable (environment, PRELOAD_VARIABLE) - sizeof PRELOAD_VARIABLE;
  char *entry = alloca (strlen (old) + 1), **copy;
  size_t n = 0;

  while (environment[n] != NULL)
    n++;
  copy = alloca ((n + 1) * sizeof *copy);
  memcpy (entry, old, strlen (old) + 1);
  remove_library (entry + sizeof PRELOAD_VARIABLE);

  for (n = 0; *environment != NULL; environment++)
    if (*environment != old)
      copy[n++] = *environment;
    else if (entry[sizeof PRELOAD_VARIABLE] != '\0')
      copy[n++] = entry;
  copy[n] = NULL;
  return call->run (call, copy);
}

static int
start (const Call *call, char *const *environment)
{
  bool withholds = must_withhold (call, environment);
  uint32_t before = cprof_host_before_start ();
  int result = withholds ? run_without_library (call, environment) : call->run (call, environment);

  cprof_host_after_start (before);
  return result;
}

/* system() and popen() take no environment, so the host's own has to change. What keeps the shell
 * from the library, such as a new root or user, holds for every later child too. */
static uint32_t
prepare_shell (void)
{
  if (must_withhold (&(Call){ .path = "/bin/sh", .folder = AT_FDCWD }, environ))
    remove_library (cprof_host_variable (environ, PRELOAD_VARIABLE));
  return cprof_host_before_start ();
}

static int
run_exec (const Call *call, char *const *environment)
{
  return (call->searches ? CPROF_REAL (execvpe) : CPROF_REAL (execve)) (call->path, call->words,
                                                                        environment);
}

static int
run_fexecve (const Call *call, char *const *environment)
{
  return CPROF_REAL (fexecve) (call->folder, call->words, environment);
}

static int
run_execveat (const Call *call, char *const *environment)
{
  if (CPROF_REAL (execveat) != NULL)
    return CPROF_REAL (execveat) (call->folder, call->path, call->words, environment, call->flags);
  errno = -CPROF_SYSCALL (SYS_execveat, call->folder, call->path, call->words, environment,
                          call->flags);
  return -1;
}

static int
run_spawn (const Call *call, char *const *environment)
{
  return (call->searches ? CPROF_REAL (posix_spawnp) : CPROF_REAL (posix_spawn)) (
      call->pid, call->path, call->actions, call->attributes, call->words, environment);
}

static int
exec (const char *path, bool searches, char *const *words, char *const *environment)
{
  return start (&(Call){ run_exec, path, words, searches, AT_FDCWD }, environment);
}

static int
exec_list (const char *path, bool searches, bool has_environment, const char *first, va_list *rest)
{
  char **words;
  size_t n = 1;
  va_list count;

  va_copy (count, *rest);
  for (const char *word = first; word != NULL; word = va_arg (count, const char *))
    n++;
  va_end (count);

  words = alloca (n * sizeof *words);
  words[0] = (char *) first;
  for (size_t i = 1; i < n; i++)
    words[i] = va_arg (*rest, char *);
  return exec (path, searches, words, has_environment ? va_arg (*rest, char **) : environ);
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

#define DEFINE_EXEC_LIST(name, searches, has_environment)                                          \
  CPROF_EXPORT int name (const char *path, const char *first, ...)                                 \
  {                                                                                                \
    va_list rest;                                                                                  \
    int result;                                                                                    \
                                                                                                   \
    va_start (rest, first);                                                                        \
    result = exec_list (path, searches, has_environment, first, &rest);                            \
    va_end (rest);                                                                                 \
    return result;                                                                                 \
  }

DEFINE_EXEC_LIST (execl, false, false)
DEFINE_EXEC_LIST (execle, false, true)
DEFINE_EXEC_LIST (execlp, true, false)

CPROF_EXPORT int
execv (const char *path, char *const words[])
{
  return exec (path, false, words, environ);
}

CPROF_EXPORT int
execve (const char *path, char *const words[], char *const environment[])
{
  return exec (path, false, words, environment);
}

CPROF_EXPORT int
execvp (const char *path, char *const words[])
{
  return exec (path, true, words, environ);
}

CPROF_EXPORT int
execvpe (const char *path, char *const words[], char *const environment[])
{
  return exec (path, true, words, environment);
}

CPROF_EXPORT int
fexecve (int fd, char *const words[], char *const environment[])
{
  return start (&(Call){ run_fexecve, "", words, false, fd }, environment);
}

CPROF_EXPORT int
execveat (int folder, const char *path, char *const words[], char *const environment[], int flags)
{
  return start (&(Call){ run_execveat, path, words, false, folder, flags }, environment);
}

CPROF_EXPORT int
posix_spawn (pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
             const posix_spawnattr_t *attributes, char *const words[], char *const environment[])
{
  return start (&(Call){ run_spawn, path, words, false, AT_FDCWD, 0, pid, actions, attributes },
                environment);
}

CPROF_EXPORT int
posix_spawnp (pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
              const posix_spawnattr_t *attributes, char *const words[], char *const environment[])
{
  return start (&(Call){ run_spawn, path, words, true, AT_FDCWD, 0, pid, actions, attributes },
                environment);
}

CPROF_EXPORT int
system (const char *command)
{
  uint32_t before = prepare_shell ();
  int result = CPROF_REAL (system) (command);

  cprof_host_after_start (before);
  return result;
}

CPROF_EXPORT FILE *
popen (const char *command, const char *mode)
{
  uint32_t before = prepare_shell ();
  FILE *result = CPROF_REAL (popen) (command, mode);

  cprof_host_after_start (before);
  return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
