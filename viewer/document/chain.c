/* The document's chain of stack transforms, which turns the loaded trace into the one on show. */
#include "document/document-private.h"

#include "store/transform.h"

typedef struct
{
  CprofTrace *loaded;
  CprofTransforms *transforms;
  CprofCatalog *view;
  CprofTrace *trace;
  CprofSummary *summary;
  GError *error;
} Request;

static void
transform (gpointer data, const CprofProgress *progress)
{
  Request *request = data;

  request->trace = cprof_trace_transform (request->loaded, request->transforms, request->view,
                                          progress, &request->error);
  if (request->trace != NULL)
    request->summary =
        cprof_summarize (request->trace, NULL, CPROF_SUMMARY_PATHS, progress, &request->error);
}

static void
on_transformed (gpointer data, gpointer owner)
{
  Request *request = data;
  g_autoptr (CprofDocument) self = g_object_ref (owner);
  gboolean had_error = self->chain_error != NULL;

  g_clear_error (&self->chain_error);
  self->chain_error = g_steal_pointer (&request->error);
  if (self->chain_error != NULL)
    cprof_document_show (self, self->loaded, self->loaded_summary);
  else
    cprof_document_show (self, request->trace, request->summary);
  if (had_error || self->chain_error != NULL)
    g_signal_emit_by_name (self, "transforms-changed");
}

static void
free_request (gpointer data)
{
  Request *request = data;

  g_clear_error (&request->error);
  g_clear_pointer (&request->summary, cprof_summary_unref);
  g_clear_pointer (&request->trace, cprof_trace_unref);
  cprof_catalog_unref (request->view);
  cprof_transforms_unref (request->transforms);
  cprof_trace_unref (request->loaded);
  g_free (request);
}

void
cprof_document_init_chain (CprofDocument *self)
{
  static const CprofJobClass job = { transform, on_transformed, free_request };

  self->transforms = cprof_transforms_new (NULL, FALSE);
  cprof_job_init (&self->chain_job, &job, self);
}

void
cprof_document_apply_chain (CprofDocument *self)
{
  Request *request;

  if (self->loaded == NULL)
    return;
  /* Until loading has caught up, a name in the chain may be still to come. */
  if (self->transforms->steps->len == 0 || self->state == CPROF_DOCUMENT_LOADING)
    {
      cprof_document_show (self, self->loaded, self->loaded_summary);
      return;
    }
  if (self->trace == NULL)
    cprof_document_show (self, self->loaded, self->loaded_summary);

  request = g_new0 (Request, 1);
  request->loaded = cprof_trace_ref (self->loaded);
  request->transforms = cprof_transforms_ref (self->transforms);
  /* The snapshots of a followed trace share a view. Queueing keeps it in one worker's hands. */
  if (self->view != NULL)
    {
      request->view = cprof_catalog_ref (self->view);
      cprof_job_queue (&self->chain_job, request);
      return;
    }
  self->view = cprof_transforms_new_view (self->transforms, cprof_trace_catalog (self->loaded));
  request->view = cprof_catalog_ref (self->view);
  cprof_job_start (&self->chain_job, request);
}

CprofTransforms *
cprof_document_get_transforms (CprofDocument *self)
{
  return self->transforms;
}

gboolean
cprof_document_is_transforming (CprofDocument *self)
{
  return self->view != NULL && self->chain_error == NULL
         && self->view != cprof_document_get_catalog (self);
}

const GError *
cprof_document_get_transforms_error (CprofDocument *self)
{
  return self->chain_error;
}

void
cprof_document_set_transforms (CprofDocument *self, CprofTransforms *transforms)
{
  if (transforms == self->transforms)
    return;
  cprof_transforms_unref (self->transforms);
  self->transforms = cprof_transforms_ref (transforms);
  cprof_job_cancel (&self->chain_job);
  g_clear_pointer (&self->view, cprof_catalog_unref);
  g_clear_error (&self->chain_error);
  cprof_document_apply_chain (self);
  g_signal_emit_by_name (self, "transforms-changed");
  g_signal_emit_by_name (self, "summary-changed");
}

static const CprofTransform *
get_step (CprofDocument *self, guint index)
{
  return &g_array_index (self->transforms->steps, CprofTransform, index);
}

static CprofTransforms *
new_empty_chain (CprofDocument *self)
{
  return cprof_transforms_new (self->transforms->own, self->transforms->shows_full_names);
}

/* A step that chooses stacks must see them whole, or focusing on a library's function would leave
 * nothing under Own Code Only. Recursion is folded last, since hiding makes more of it. */
static int
rank (CprofTransformKind kind)
{
  if (kind == CPROF_TRANSFORM_IN_SECTION || kind == CPROF_TRANSFORM_FOCUS)
    return 0;
  return kind == CPROF_TRANSFORM_FOLD_RECURSION ? 2 : 1;
}

static gboolean
is_step (const CprofTransform *step, CprofTransformKind kind, const char *argument)
{
  return step->kind == kind && g_strcmp0 (step->argument, argument) == 0;
}

void
cprof_document_set_transform (CprofDocument *self, CprofTransformKind kind, const char *argument,
                              gboolean is_on)
{
  g_autoptr (CprofTransforms) chain = new_empty_chain (self);
  guint n_steps = self->transforms->steps->len;
  gboolean is_due = is_on;

  for (guint i = 0; i < n_steps; i++)
    {
      const CprofTransform *step = get_step (self, i);

      if (is_step (step, kind, argument) && is_on)
        return;
      if (is_due && rank (step->kind) > rank (kind))
        {
          cprof_transforms_add (chain, kind, argument);
          is_due = FALSE;
        }
      if (!is_step (step, kind, argument))
        cprof_transforms_add (chain, step->kind, step->argument);
    }
  if (is_due)
    cprof_transforms_add (chain, kind, argument);
  if (chain->steps->len != n_steps)
    cprof_document_set_transforms (self, chain);
}

CprofTransforms *
cprof_document_dup_section_transforms (CprofDocument *self)
{
  CprofTransforms *chain = new_empty_chain (self);

  for (guint i = 0; i < self->transforms->steps->len; i++)
    if (rank (get_step (self, i)->kind) > 0)
      cprof_transforms_add (chain, get_step (self, i)->kind, get_step (self, i)->argument);
  return chain;
}
