/* The topics of the warnings that the native reader works out for itself. */
#pragma once

#include <glib.h>

/* A warning that a file stores on one of these topics takes the place of the reader's own. */
#define CPROF_TOPIC_ENDING "ending"
#define CPROF_TOPIC_DROPPED "dropped"

/* Starts the topics of warnings about samples, which any copy of the samples gives again. */
#define CPROF_TOPIC_SAMPLES "samples:"

static inline gboolean
cprof_topic_is_about_samples (const char *topic)
{
  return g_str_has_prefix (topic, CPROF_TOPIC_SAMPLES);
}
