/* The document's life: loading, following, and its palette. */
#include "document/document-private.h"

G_DEFINE_FINAL_TYPE (CprofDocument, cprof_document, G_TYPE_OBJECT)

static void
cprof_document_finalize (GObject *object)
{
  CprofDocument *self = CPROF_DOCUMENT (object);

  g_clear_pointer (&self->loader, cprof_loader_stop);
  cprof_job_cancel (&self->chain_job);
  cprof_job_cancel (&self->summary_job);
  cprof_job_cancel (&self->whole_job);
  cprof_job_cancel (&self->match_job);
  cprof_job_cancel (&self->find_job);
  g_clear_pointer (&self->match, cprof_match_unref);
  g_clear_pointer (&self->summary, cprof_summary_unref);
  g_clear_pointer (&self->whole_summary, cprof_summary_unref);
  g_clear_pointer (&self->trace, cprof_trace_unref);
  g_clear_pointer (&self->loaded_summary, cprof_summary_unref);
  g_clear_pointer (&self->loaded, cprof_trace_unref);
  g_clear_pointer (&self->view, cprof_catalog_unref);
  cprof_transforms_unref (self->transforms);
  g_clear_error (&self->chain_error);
  g_clear_error (&self->error);
  g_hash_table_unref (self->threads);
  cprof_palette_unref (self->palette);
  g_array_unref (self->bookmarks);
  g_free (self->bookmarks_path);
  g_free (self->search);
  g_free (self->path);
  G_OBJECT_CLASS (cprof_document_parent_class)->finalize (object);
}

static void
cprof_document_class_init (CprofDocumentClass *klass)
{
  static const char *const signals[] = {
    "state-changed",      "trace-changed", "filter-changed",    "summary-changed",
    "selection-changed",  "reveal",        "search-changed",    "palette-changed",
    "transforms-changed", "event-changed", "bookmarks-changed",
  };

  G_OBJECT_CLASS (klass)->finalize = cprof_document_finalize;
  for (size_t i = 0; i < G_N_ELEMENTS (signals); i++)
    g_signal_new (signals[i], CPROF_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                  G_TYPE_NONE, 0);
}

static void
cprof_document_init (CprofDocument *self)
{
  self->palette = cprof_palette_new (CPROF_COLOR_BY_NAME, NULL, 0);
  cprof_document_init_chain (self);
  cprof_document_init_filter (self);
  cprof_document_init_selection (self);
  cprof_document_init_bookmarks (self);
}

static CprofDocumentState
state_after (const CprofLoadUpdate *update)
{
  if (update->has_ended)
    return update->error != NULL ? CPROF_DOCUMENT_FAILED : CPROF_DOCUMENT_READY;
  return update->is_live ? CPROF_DOCUMENT_FOLLOWING : CPROF_DOCUMENT_LOADING;
}

void
cprof_document_show (CprofDocument *self, CprofTrace *trace, CprofSummary *summary)
{
  /* Keep the old snapshot until the selection is refreshed: the selected bar's note points into
   * it. */
  g_autoptr (CprofTrace) old = g_steal_pointer (&self->trace);
  G_GNUC_UNUSED g_autoptr (CprofSummary) old_summary = self->whole_summary;
  gboolean has_other_stacks =
      old != NULL && cprof_trace_catalog (old) != cprof_trace_catalog (trace);

  self->trace = cprof_trace_ref (trace);
  self->whole_summary = summary != NULL ? cprof_summary_ref (summary) : NULL;
  if (has_other_stacks)
    {
      cprof_job_cancel (&self->summary_job);
      cprof_job_cancel (&self->whole_job);
    }
  if (trace != old)
    {
      /* First, since a handler may hand the selection and this snapshot to a worker. */
      cprof_document_refresh_selection (self, has_other_stacks);
      g_signal_emit_by_name (self, "trace-changed");
    }
  cprof_document_refresh_summary (self,
                                  old == NULL || has_other_stacks ? 0 : cprof_trace_end_ns (old));
}

static void
on_update (const CprofLoadUpdate *update, gpointer data)
{
  /* A handler may drop the last other reference. */
  g_autoptr (CprofDocument) self = g_object_ref (data);
  CprofDocumentState state = state_after (update);
  gboolean has_moved = state != self->state
                       || (state == CPROF_DOCUMENT_LOADING && update->progress != self->progress);

  self->state = state;
  self->progress = state == CPROF_DOCUMENT_READY ? 1 : update->progress;
  if (update->error != NULL)
    self->error = g_error_copy (update->error);
  if (update->has_ended)
    g_clear_pointer (&self->loader, cprof_loader_stop);
  if (update->summary != NULL)
    {
      g_clear_pointer (&self->loaded_summary, cprof_summary_unref);
      self->loaded_summary = cprof_summary_ref (update->summary);
    }
  if (update->trace != NULL)
    {
      g_autoptr (CprofTrace) old = self->loaded;

      self->loaded = cprof_trace_ref (update->trace);
      if (old == NULL)
        cprof_document_load_bookmarks (self);
    }
  if (update->trace != NULL || update->has_ended)
    cprof_document_apply_chain (self);
  if (has_moved)
    g_signal_emit_by_name (self, "state-changed");
}

CprofDocument *
cprof_document_new (const char *path, const CprofFilter *filter)
{
  CprofDocument *self = g_object_new (CPROF_TYPE_DOCUMENT, NULL);

  self->path = g_strdup (path);
  self->has_load_filter = cprof_filter_selects (filter);
  if (filter != NULL && filter->transforms != NULL)
    cprof_document_set_transforms (self, (CprofTransforms *) filter->transforms);
  self->loader = cprof_loader_start (path, filter, on_update, self);
  return self;
}

CprofDocument *
cprof_document_new_for_trace (CprofTrace *trace)
{
  CprofDocument *self = g_object_new (CPROF_TYPE_DOCUMENT, NULL);

  on_update (&(CprofLoadUpdate){ .trace = trace, .has_ended = TRUE }, self);
  return self;
}

void
cprof_document_cancel (CprofDocument *self)
{
  if (self->loader == NULL)
    return;
  g_clear_pointer (&self->loader, cprof_loader_stop);
  self->state = CPROF_DOCUMENT_CANCELLED;
  cprof_document_apply_chain (self);
  g_signal_emit_by_name (self, "state-changed");
}

const char *
cprof_document_get_path (CprofDocument *self)
{
  return self->path;
}

CprofDocumentState
cprof_document_get_state (CprofDocument *self)
{
  return self->state;
}

gboolean
cprof_document_is_part (CprofDocument *self)
{
  return self->has_load_filter || self->state > CPROF_DOCUMENT_READY;
}

double
cprof_document_get_progress (CprofDocument *self)
{
  return self->progress;
}

const GError *
cprof_document_get_error (CprofDocument *self)
{
  return self->error;
}

CprofTrace *
cprof_document_get_trace (CprofDocument *self)
{
  return self->trace;
}

CprofTrace *
cprof_document_get_loaded_trace (CprofDocument *self)
{
  return self->loaded;
}

CprofCatalog *
cprof_document_get_catalog (CprofDocument *self)
{
  return self->trace != NULL ? cprof_trace_catalog (self->trace) : NULL;
}

void
cprof_document_set_palette (CprofDocument *self, CprofPalette *palette)
{
  if (palette == self->palette)
    return;
  cprof_palette_unref (self->palette);
  self->palette = cprof_palette_ref (palette);
  g_signal_emit_by_name (self, "palette-changed");
}

CprofPalette *
cprof_document_get_palette (CprofDocument *self)
{
  return self->palette;
}
