/* Chooses the back ends that CPROF_BACKEND names. */
#include "backends/target.h"
#include "record/host.h"

#define SEPARATORS ", \t"

#ifdef CPROF_WITH_TRACY
#define TRACY_TARGET (&cprof_tracy_target)
#else
#define TRACY_TARGET NULL
#endif

#ifdef CPROF_WITH_ITT
#define ITT_TARGET (&cprof_itt_target)
#else
#define ITT_TARGET NULL
#endif

static const struct
{
  const char *name;
  const CprofTarget *target; /* NULL if it was not built */
} choices[] = {
  { "tracy", TRACY_TARGET },
  { "itt", ITT_TARGET },
};

#define N_CHOICES (sizeof choices / sizeof *choices)

/* Returns the length of the next word, and moves *@list to it. */
static size_t
next_word (const char **list)
{
  *list += strspn (*list, SEPARATORS);
  return strcspn (*list, SEPARATORS);
}

static bool
is_word (const char *word, size_t length, const char *name)
{
  return strlen (name) == length && strncasecmp (word, name, length) == 0;
}

static bool
has_word (const char *list, const char *name)
{
  for (size_t length; (length = next_word (&list)) > 0; list += length)
    if (is_word (list, length, name))
      return true;
  return false;
}

bool
cprof_backends_want_file (const char *list)
{
  for (size_t i = 0; i < N_CHOICES; i++)
    if (choices[i].target != NULL && has_word (list, choices[i].name))
      return has_word (list, "file");
  return true;
}

static void
warn_of_unknown (const char *list)
{
  for (size_t length; (length = next_word (&list)) > 0; list += length)
    {
      bool is_known = is_word (list, length, "file");

      for (size_t i = 0; i < N_CHOICES; i++)
        is_known |= is_word (list, length, choices[i].name);
      if (!is_known)
        cprof_host_warn ("CPROF_BACKEND: there is no back end \"%.*s\"; choose file, tracy or itt",
                         (int) length, list);
    }
}

const CprofBackend *
cprof_backends_start (const char *list)
{
  const CprofBackend *backend = NULL;

  warn_of_unknown (list);
  for (size_t i = 0; i < N_CHOICES; i++)
    {
      if (!has_word (list, choices[i].name))
        continue;
      if (choices[i].target == NULL)
        cprof_host_warn ("CPROF_BACKEND: the back end \"%s\" was not built; configure cprof with "
                         "-D%s=enabled",
                         choices[i].name, choices[i].name);
#if defined CPROF_WITH_TRACY || defined CPROF_WITH_ITT
      else
        backend = cprof_target_add (choices[i].target);
#endif
    }
  return backend;
}
