/* Starting the user's command, with the exit statuses that a shell would give. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/time.h>

enum
{
  CPROF_EXIT_OWN_FAILURE = 125,
  CPROF_EXIT_CANNOT_RUN = 126,
  CPROF_EXIT_NOT_FOUND = 127,
};

/* An error in this domain has the exit status as its code. */
#define CPROF_CHILD_ERROR (g_quark_from_static_string ("cprof-child-error"))

/* Fails if @program plainly cannot be run. */
gboolean cprof_child_check (const char *program, GError **error);

/* Starts @command with our descriptors, but for @stdin_fd unless that is -1. A NULL @environment is
 * ours. @set_up runs in the child. */
gboolean cprof_child_start (char **command, char **environment, int stdin_fd,
                            GSpawnChildSetupFunc set_up, gpointer data, GPid *pid, GError **error);

/* Converts what wait() gave. */
int cprof_child_exit_status (int wait_status);

/* For the times of a struct rusage. */
static inline int64_t
cprof_timeval_ns (struct timeval time)
{
  return time.tv_sec * INT64_C (1000000000) + time.tv_usec * INT64_C (1000);
}
