/* Hosts that start the command in their words, each in another way. */
#include "host.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int
show_status (int status)
{
  printf ("status %#x\n", status);
  return 0;
}

static int
wait_for_child (void)
{
  int status = -1;

  wait (&status);
  return show_status (status);
}

static int
run_exec (char **words)
{
  if (fork () == 0)
    _exit (execvp (words[0], words));
  return wait_for_child ();
}

static int
run_fexecve (char **words)
{
  return fexecve (open (words[0], O_RDONLY | O_CLOEXEC), words, environ);
}

static int
run_spawn (char **words)
{
  pid_t child;

  return posix_spawnp (&child, words[0], NULL, NULL, words, environ) != 0 || wait_for_child () != 0;
}

/* The shell takes the words from its environment, so that they need no quoting. */
static const char *
shell_line (char **words)
{
  setenv ("PROGRAM", words[0], 1);
  setenv ("MODE", words[1] != NULL ? words[1] : "", 1);
  return "exec \"$PROGRAM\" $MODE";
}

static int
run_system (char **words)
{
  return show_status (system (shell_line (words))); /* NOLINT(cert-env33-c) */
}

static int
run_popen (char **words)
{
  FILE *input = popen (shell_line (words), "w"); /* NOLINT(cert-env33-c) */

  return input == NULL || show_status (pclose (input)) != 0;
}

const HostMode host_child_modes[] = {
  { "exec", run_exec },     { "fexecve", run_fexecve }, { "spawn", run_spawn },
  { "system", run_system }, { "popen", run_popen },     { NULL },
};
