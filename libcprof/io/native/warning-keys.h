/* The keys of the warnings that the native reader works out for itself. */
#pragma once

#include <glib.h>

/* A warning that a file stores on one of these keys takes the place of the reader's own. */
#define CPROF_WARNING_ENDING "ending"
#define CPROF_WARNING_DROPPED "dropped"

/* The prefix of warnings about samples. Copies do not store these, since reading the samples gives
 * them again. */
#define CPROF_WARNING_SAMPLES "samples:"

static inline gboolean
cprof_warning_is_about_samples (const char *key)
{
  return g_str_has_prefix (key, CPROF_WARNING_SAMPLES);
}
