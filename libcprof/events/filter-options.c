/* Parses --from, --to and --thread, and matches threads against the last. */
#include "events/filter-options.h"

#include "cprof-trace.h"
#include "util/text.h"

struct CprofFilterOptions
{
  CprofFilter filter;
  char **threads;
};

static gboolean
keeps_thread (CprofCatalog *catalog, uint32_t number, gpointer data)
{
  const CprofThread *thread = cprof_catalog_thread (catalog, number);
  const char *name = thread->name;

  for (char **wanted = data; *wanted != NULL; wanted++)
    {
      gint64 tid;

      if (g_ascii_string_to_signed (*wanted, 10, CPROF_UNKNOWN + 1, INT64_MAX, &tid, NULL)
          && tid == thread->tid)
        return TRUE;
      if (name != NULL && g_pattern_match_simple (*wanted, name))
        return TRUE;
    }
  return FALSE;
}

static gboolean
parse_time (const char *option, const char *text, int64_t *ns, GError **error)
{
  if (text == NULL || cprof_text_parse_duration (text, ns))
    return TRUE;
  g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
               "%s: \"%s\" is not a time since the start of the trace, such as 250ms or 1.5s",
               option, text);
  return FALSE;
}

CprofFilterOptions *
cprof_filter_options_new (const char *from, const char *to, const char *const *threads,
                          GError **error)
{
  g_autoptr (CprofFilterOptions) self = g_new0 (CprofFilterOptions, 1);

  self->filter = CPROF_FILTER_ALL;
  if (!parse_time ("--from", from, &self->filter.from_ns, error)
      || !parse_time ("--to", to, &self->filter.to_ns, error))
    return NULL;
  if (self->filter.to_ns <= self->filter.from_ns)
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                   "--to (%s) must be later than --from (%s)", to != NULL ? to : "the end",
                   from != NULL ? from : "0");
      return NULL;
    }

  if (threads != NULL && threads[0] != NULL)
    {
      if (g_strv_contains (threads, ""))
        {
          g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                               "--thread needs a thread's id or name");
          return NULL;
        }
      self->threads = g_strdupv ((char **) threads);
      self->filter.keeps_thread = keeps_thread;
      self->filter.data = self->threads;
    }
  return g_steal_pointer (&self);
}

void
cprof_filter_options_free (CprofFilterOptions *self)
{
  if (self == NULL)
    return;
  g_strfreev (self->threads);
  g_free (self);
}

const CprofFilter *
cprof_filter_options_filter (const CprofFilterOptions *self)
{
  if (self == NULL
      || (self->filter.from_ns == 0 && self->filter.to_ns == INT64_MAX && self->threads == NULL))
    return NULL;
  return &self->filter;
}
