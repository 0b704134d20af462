/* The keys of the warnings that the native reader works out for itself. */
#pragma once

#include <glib.h>

/* A warning that a file stores on one of these keys takes the place of the reader's own. */
#define CPROF_WARNING_ENDING "ending"
#define CPROF_WARNING_DROPPED "dropped"

/* Starts the keys of warnings about samples, which any copy of the samples gives again. */
#define CPROF_WARNING_SAMPLES "samples:"

static inline gboolean
cprof_warning_is_about_samples (const char *key)
{
  return g_str_has_prefix (key, CPROF_WARNING_SAMPLES);
}
