/* Finds the library of CPU timers, and has the command load it. */
#include "preload/inspect.h"
#include "record/record.h"

#include <fcntl.h>

char *
cprof_record_find_preload (void)
{
  /* The build folder, an installation that may have been moved, and where it was meant to go. */
  static const char *const folders[] = { "../libcprof/preload", CPROF_PRELOAD_FROM_BINDIR,
                                         CPROF_PRELOAD_DIR };
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *home = g_path_get_dirname (self != NULL ? self : "/");

  for (size_t i = 0; i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *folder = g_canonicalize_filename (folders[i], home);
      g_autofree char *path = g_build_filename (folder, CPROF_PRELOAD_NAME, NULL);

      if (access (path, R_OK) == 0)
        return g_steal_pointer (&path);
    }
  return NULL;
}

/* LD_PRELOAD has no way to quote its separators, or the dollar of $ORIGIN. */
static char *
name_for_loader (const char *path)
{
  static int fd = -1;

  if (strpbrk (path, " :$") == NULL)
    return g_strdup (path);
  if (fd < 0)
    fd = open (path, O_RDONLY | O_CLOEXEC);
  return g_strdup_printf ("/proc/%d/fd/%d", getpid (), fd);
}

static char **
append_to_list (char **environment, const char *variable, const char *item)
{
  const char *old = g_environ_getenv (environment, variable);
  g_autofree char *value =
      old != NULL && *old != '\0' ? g_strconcat (old, ":", item, NULL) : g_strdup (item);

  return g_environ_setenv (environment, variable, value, TRUE);
}

char **
cprof_record_add_preload (char **environment, const char *program, CprofSession *session)
{
  g_autofree char *found = g_find_program_in_path (program);
  CprofReason reason = cprof_inspect_program (AT_FDCWD, found);
  g_autofree char *path = cprof_record_find_preload ();
  g_autofree char *name = path != NULL ? name_for_loader (path) : NULL;

  if (name == NULL)
    {
      cprof_session_warn (session, "library", "%s is missing from %s; install cprof again",
                          CPROF_PRELOAD_NAME, CPROF_PRELOAD_DIR);
      return environment;
    }

  if (reason != CPROF_REASON_NONE)
    cprof_session_note_left_alone (session, reason, program);
  if (cprof_inspect_must_withhold (reason))
    {
      if (reason == CPROF_REASON_STATIC || reason == CPROF_REASON_GO)
        cprof_session_note_left_alone (session, CPROF_REASON_UNWATCHED_CHILDREN, program);
      return environment;
    }

  environment = append_to_list (environment, "LD_PRELOAD", name);
  /* AddressSanitizer would refuse to start behind a preloaded library. */
  environment = append_to_list (environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return g_environ_setenv (environment, CPROF_MAILBOX_VARIABLE, cprof_session_mailbox (session),
                           TRUE);
}
