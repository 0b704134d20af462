/* Finds and starts the command of `cprof record` and `cprof stat`. */
#include "child.h"

#include <errno.h>
#include <sys/wait.h>

gboolean
cprof_child_check (const char *program, GError **error)
{
  g_autofree char *found = g_find_program_in_path (program);
  int cause;

  if (found != NULL)
    return TRUE;
  if (strchr (program, '/') == NULL)
    {
      g_set_error (error, CPROF_CHILD_ERROR, CPROF_EXIT_NOT_FOUND,
                   "cannot run %s: it is not on the PATH", program);
      return FALSE;
    }

  cause = access (program, X_OK) != 0 ? errno : EISDIR;
  g_set_error (error, CPROF_CHILD_ERROR,
               cause == ENOENT ? CPROF_EXIT_NOT_FOUND : CPROF_EXIT_CANNOT_RUN, "cannot run %s: %s",
               program, g_strerror (cause));
  return FALSE;
}

gboolean
cprof_child_start (char **command, char **environment, int stdin_fd, GSpawnChildSetupFunc set_up,
                   gpointer data, GPid *pid, GError **error)
{
  GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD
                      | G_SPAWN_LEAVE_DESCRIPTORS_OPEN
                      | (stdin_fd < 0 ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
  g_autoptr (GError) cause = NULL;
  int status;

  if (!cprof_child_check (command[0], error))
    return FALSE;
  if (g_spawn_async_with_fds (NULL, command, environment, flags, set_up, data, pid, stdin_fd, -1,
                              -1, &cause))
    return TRUE;

  status = cause->code == G_SPAWN_ERROR_NOENT ? CPROF_EXIT_NOT_FOUND : CPROF_EXIT_CANNOT_RUN;
  g_set_error_literal (error, CPROF_CHILD_ERROR,
                       cause->code == G_SPAWN_ERROR_FORK ? CPROF_EXIT_OWN_FAILURE : status,
                       cause->message);
  return FALSE;
}

int
cprof_child_exit_status (int wait_status)
{
  return WIFSIGNALED (wait_status) ? 128 + WTERMSIG (wait_status) : WEXITSTATUS (wait_status);
}
