/* Turns the options that select a part of a trace and shape its stacks into a filter. */
#include "events/filter-options.h"

#include "cprof-trace.h"
#include "util/text.h"

struct CprofFilterOptions
{
  CprofFilter filter;
  char **threads;
  CprofTransforms *transforms;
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
cprof_stack_options_clear (CprofStackOptions *options)
{
  g_free (options->in_section);
  g_free (options->focus);
  g_strfreev (options->hide);
  g_strfreev (options->own);
  *options = (CprofStackOptions){ 0 };
}

static gboolean
check_given (const char *option, const char *value, GError **error)
{
  if (value == NULL || *value != '\0')
    return TRUE;
  g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT, "%s needs a name", option);
  return FALSE;
}

gboolean
cprof_filter_options_set_stacks (CprofFilterOptions *self, const CprofStackOptions *options,
                                 GError **error)
{
  g_autofree char *own = options->own != NULL ? g_strjoinv ("|", options->own) : NULL;
  g_autoptr (CprofTransforms) chain = cprof_transforms_new (own, options->full_names);

  if (!check_given ("--in", options->in_section, error)
      || !check_given ("--focus", options->focus, error) || !check_given ("--own", own, error))
    return FALSE;
  if (options->in_section != NULL)
    cprof_transforms_add (chain, CPROF_TRANSFORM_IN_SECTION, options->in_section);
  if (options->focus != NULL)
    cprof_transforms_add (chain, CPROF_TRANSFORM_FOCUS, options->focus);
  if (options->own_code)
    cprof_transforms_add (chain, CPROF_TRANSFORM_OWN_CODE, NULL);
  for (char **pattern = options->hide; pattern != NULL && *pattern != NULL; pattern++)
    {
      if (!check_given ("--hide", *pattern, error))
        return FALSE;
      cprof_transforms_add (chain, CPROF_TRANSFORM_HIDE, *pattern);
    }
  if (options->fold_recursion)
    cprof_transforms_add (chain, CPROF_TRANSFORM_FOLD_RECURSION, NULL);

  if (chain->steps->len > 0 || own != NULL || options->full_names)
    self->filter.transforms = self->transforms = g_steal_pointer (&chain);
  return TRUE;
}

void
cprof_filter_options_free (CprofFilterOptions *self)
{
  if (self == NULL)
    return;
  g_strfreev (self->threads);
  g_clear_pointer (&self->transforms, cprof_transforms_unref);
  g_free (self);
}

const CprofFilter *
cprof_filter_options_filter (const CprofFilterOptions *self)
{
  if (self == NULL
      || (self->filter.from_ns == 0 && self->filter.to_ns == INT64_MAX && self->threads == NULL
          && self->transforms == NULL))
    return NULL;
  return &self->filter;
}
