/* Finds the library of CPU timers, and has the command load it. */
#include "preload/inspect.h"
#include "record/record.h"

#include <fcntl.h>

/* A host gets no stand-ins but those that @hooks need. */
static const char *
library_for (uint32_t hooks)
{
  if (hooks & CPROF_FEATURE_LOCKS)
    return hooks & CPROF_FEATURE_HEAP ? "libcprof-heap-locks.so" : "libcprof-locks.so";
  return hooks & CPROF_FEATURE_HEAP ? "libcprof-heap.so" : CPROF_PRELOAD_NAME;
}

char *
cprof_record_find_preload (uint32_t hooks)
{
  /* The build folder, an installation that may have been moved, and where it was meant to go. */
  static const char *const folders[] = { "../libcprof/preload", CPROF_PRELOAD_FROM_BINDIR,
                                         CPROF_PRELOAD_DIR };
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *home = g_path_get_dirname (self != NULL ? self : "/");

  for (size_t i = 0; i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *folder = g_canonicalize_filename (folders[i], home);
      g_autofree char *path = g_build_filename (folder, library_for (hooks), NULL);

      if (access (path, R_OK) == 0)
        return g_steal_pointer (&path);
    }
  return NULL;
}

gboolean
cprof_record_can_preload (const char *program)
{
  g_autofree char *found = g_find_program_in_path (program);
  g_autofree char *library = cprof_record_find_preload (0);

  return library != NULL && cprof_inspect_program (AT_FDCWD, found) == CPROF_REASON_NONE;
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
add_to_list (char **environment, const char *variable, const char *item, gboolean is_first)
{
  const char *old = g_environ_getenv (environment, variable);
  g_autofree char *value = old == NULL || *old == '\0' ? g_strdup (item)
                                                       : g_strconcat (is_first ? item : old, ":",
                                                                      is_first ? old : item, NULL);

  return g_environ_setenv (environment, variable, value, TRUE);
}

char **
cprof_record_add_preload (char **environment, const char *program, uint32_t hooks,
                          CprofSession *session)
{
  g_autofree char *found = g_find_program_in_path (program);
  CprofReason reason = cprof_inspect_program (AT_FDCWD, found);
  g_autofree char *path = cprof_record_find_preload (hooks);
  g_autofree char *name = path != NULL ? name_for_loader (path) : NULL;

  if (name == NULL)
    {
      cprof_session_warn (session, "library", "%s is missing from %s; install cprof again",
                          library_for (hooks), CPROF_PRELOAD_DIR);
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

  /* The heap's stand-ins must come before a preloaded allocator. */
  environment = add_to_list (environment, "LD_PRELOAD", name, (hooks & CPROF_FEATURE_HEAP) != 0);
  /* AddressSanitizer would refuse to start behind a preloaded library. */
  environment = add_to_list (environment, "ASAN_OPTIONS", "verify_asan_link_order=0", FALSE);
  return g_environ_setenv (environment, CPROF_MAILBOX_VARIABLE, cprof_session_mailbox (session),
                           TRUE);
}
