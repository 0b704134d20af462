/* Compares a trace with earlier runs, on a worker. */
#include "compare/comparison.h"

#include "common/job.h"
#include "load/reader.h"

/* A question and its answer. */
typedef struct
{
  CprofSummary *after;
  CprofTransforms *transforms; /* or NULL */
  char **paths;
  GPtrArray *before; /* of CprofSummary; NULL until read */
  CprofComparisonOptions options;
  CprofDiff *diff;
  CprofDiffTree *tree;
  GError *error;
} Request;

struct _CprofComparison
{
  GObject parent;
  CprofJob job;
  Request question; /* with no answer */
  Request answer;
};

G_DEFINE_FINAL_TYPE (CprofComparison, cprof_comparison, G_TYPE_OBJECT)

static guint changed_signal;

/* A summary needs no lanes, so a run of any size costs little memory. */
static GPtrArray *
read_runs (char **paths, const CprofTransforms *transforms, const CprofProgress *progress,
           GError **error)
{
  g_autoptr (GPtrArray) runs =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_summary_unref);
  CprofFilter filter = CPROF_FILTER_ALL;

  filter.transforms = transforms;
  for (; *paths != NULL; paths++)
    {
      g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
      g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);

      if (!cprof_read_filtered (*paths, &filter, catalog, cprof_summarizer_input (summarizer),
                                progress, error))
        return NULL;
      g_ptr_array_add (runs, cprof_summarizer_snapshot (summarizer));
    }
  return g_steal_pointer (&runs);
}

static void
work (gpointer data, const CprofProgress *progress)
{
  Request *request = data;
  CprofFilter filter = CPROF_FILTER_ALL;
  CprofDiffOptions options = { .lengths = request->options.lengths, .filter = &filter };
  CprofCallTreeOptions tree_options = { .by_function = TRUE };

  filter.transforms = request->transforms;
  if (request->before == NULL)
    request->before = read_runs (request->paths, request->transforms, progress, &request->error);
  if (request->before != NULL)
    request->diff = cprof_diff_new ((CprofSummary **) request->before->pdata, request->before->len,
                                    &request->after, 1, &options, &request->error);
  if (request->diff != NULL && request->options.table >= request->diff->tables->len)
    request->options.table = 0;
  if (request->diff != NULL)
    request->tree = cprof_diff_tree_new (request->diff, request->options.table, &tree_options,
                                         progress, &request->error);
}

static void
clear_request (Request *request)
{
  g_clear_pointer (&request->after, cprof_summary_unref);
  g_clear_pointer (&request->transforms, cprof_transforms_unref);
  g_clear_pointer (&request->paths, g_strfreev);
  g_clear_pointer (&request->before, g_ptr_array_unref);
  g_clear_pointer (&request->diff, cprof_diff_unref);
  g_clear_pointer (&request->tree, cprof_diff_tree_unref);
  g_clear_error (&request->error);
}

static void
free_request (gpointer request)
{
  clear_request (request);
  g_free (request);
}

/* The old answer lives until the views have let go of it. */
static void
done (gpointer data, gpointer owner)
{
  CprofComparison *self = owner;
  Request *request = data;
  Request old = self->answer;

  self->answer = *request;
  *request = old;
  g_signal_emit (self, changed_signal, 0);
}

static void
ask (CprofComparison *self)
{
  Request *request = g_new0 (Request, 1);

  request->after = cprof_summary_ref (self->question.after);
  request->paths = g_strdupv (self->question.paths);
  if (self->question.transforms != NULL)
    request->transforms = cprof_transforms_ref (self->question.transforms);
  if (self->answer.before != NULL && self->answer.after == request->after)
    request->before = g_ptr_array_ref (self->answer.before);
  request->options = self->question.options;
  cprof_job_start (&self->job, request);
}

CprofComparison *
cprof_comparison_new (const char *const *before_paths)
{
  CprofComparison *self = g_object_new (CPROF_TYPE_COMPARISON, NULL);

  self->question.paths = g_strdupv ((char **) before_paths);
  return self;
}

void
cprof_comparison_set_after (CprofComparison *self, CprofSummary *after, CprofTransforms *transforms)
{
  Request *question = &self->question;

  if (question->after != NULL && question->after->catalog == after->catalog)
    return;
  g_clear_pointer (&question->after, cprof_summary_unref);
  g_clear_pointer (&question->transforms, cprof_transforms_unref);
  question->after = cprof_summary_ref (after);
  question->transforms = transforms != NULL ? cprof_transforms_ref (transforms) : NULL;
  ask (self);
}

void
cprof_comparison_set_options (CprofComparison *self, const CprofComparisonOptions *options)
{
  CprofComparisonOptions *old = &self->question.options;

  if (options->table == old->table && options->lengths == old->lengths)
    return;
  *old = *options;
  if (self->question.after != NULL)
    ask (self);
}

CprofDiff *
cprof_comparison_get_diff (CprofComparison *self)
{
  return self->answer.diff;
}

const CprofDiffTable *
cprof_comparison_get_table (CprofComparison *self)
{
  return self->answer.diff != NULL ? &g_array_index (self->answer.diff->tables, CprofDiffTable,
                                                     self->answer.options.table)
                                   : NULL;
}

CprofDiffTree *
cprof_comparison_get_tree (CprofComparison *self)
{
  return self->answer.tree;
}

const GError *
cprof_comparison_get_error (CprofComparison *self)
{
  return self->answer.error;
}

CprofSummary *
cprof_comparison_find_before (CprofComparison *self, CprofCatalog *catalog, const char **path)
{
  for (guint i = 0; self->answer.before != NULL && i < self->answer.before->len; i++)
    {
      CprofSummary *run = self->answer.before->pdata[i];

      if (run->catalog == catalog)
        {
          *path = self->answer.paths[i];
          return run;
        }
    }
  return NULL;
}

uint32_t
cprof_comparison_source (const CprofDiffTable *table, CprofCatalog *catalog)
{
  const char *name = table->event;

  for (uint32_t event = 0; name != NULL && event < cprof_catalog_n_events (catalog); event++)
    if (g_str_equal (cprof_catalog_event (catalog, event)->name, name))
      return event;
  return CPROF_SOURCE_SECTIONS;
}

static void
cprof_comparison_finalize (GObject *object)
{
  CprofComparison *self = CPROF_COMPARISON (object);

  cprof_job_cancel (&self->job);
  clear_request (&self->question);
  clear_request (&self->answer);
  G_OBJECT_CLASS (cprof_comparison_parent_class)->finalize (object);
}

static void
cprof_comparison_class_init (CprofComparisonClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = cprof_comparison_finalize;
  changed_signal = g_signal_new ("changed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);
}

static void
cprof_comparison_init (CprofComparison *self)
{
  static const CprofJobClass job_class = { work, done, free_request };

  cprof_job_init (&self->job, &job_class, self);
}
