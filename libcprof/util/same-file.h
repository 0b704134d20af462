/* Tells whether two names are one file. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* Whether both paths lead to one file that exists. Either may be NULL. */
static inline gboolean
cprof_is_same_file (const char *a, const char *b)
{
  struct stat x, y;

  return a != NULL && b != NULL && stat (a, &x) == 0 && stat (b, &y) == 0 && x.st_dev == y.st_dev
         && x.st_ino == y.st_ino;
}
