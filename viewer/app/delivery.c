/* Writes a trace out on a worker thread: as an export, as a .cprof file, or to a browser. */
#include "app/delivery.h"

#include "io/export/handoff.h"
#include "io/native/writer.h"

#define POLL_INTERVAL_MS 100

struct _CprofDelivery
{
  GObject parent;
  CprofTrace *trace;
  CprofPalette *palette;
  CprofFilter *filter;
  const CprofExportFormat *format;
  CprofExportOptions options;
  char *path;
  char *trace_path;
  CprofSourcePacker *packer;
  GCancellable *cancellable;
  CprofProgress progress;
  guint poll;

  /* Written by the worker. */
  int permille;
  char *url;
  char **warnings;
  GError *error;
};

G_DEFINE_FINAL_TYPE (CprofDelivery, cprof_delivery, G_TYPE_OBJECT)

static guint changed_signal;
static guint finished_signal;

static gboolean
update (double fraction, gpointer data, GError **error)
{
  CprofDelivery *self = data;

  if (fraction >= 0)
    g_atomic_int_set (&self->permille, (int) (fraction * 1000));
  return !g_cancellable_set_error_if_cancelled (self->cancellable, error);
}

static void
hand_off (CprofDelivery *self)
{
  g_autoptr (CprofHandoff) handoff = cprof_handoff_new (
      &(CprofExportInput){ self->trace }, &self->options, &self->warnings, &self->error);

  if (handoff == NULL)
    return;
  g_atomic_pointer_set (&self->url, g_strdup (cprof_handoff_url (handoff)));
  cprof_handoff_serve (handoff, &self->progress, &self->error);
}

static void
save (CprofDelivery *self)
{
  /* Apart from the trace's own, so that a later copy has them only if it asks. */
  g_autoptr (CprofStoredSources) sources = cprof_stored_sources_new ();

  if (self->packer != NULL)
    cprof_source_packer_fill (self->packer, cprof_trace_catalog (self->trace), self->trace_path,
                              sources);
  cprof_native_save_with_source (self->trace, self->filter, sources, self->path, &self->progress,
                                 &self->error);
}

static void
work (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  CprofDelivery *self = source;

  if (self->path == NULL)
    hand_off (self);
  else if (self->format == NULL)
    save (self);
  else
    cprof_export (&(CprofExportInput){ self->trace }, self->format, &self->options, self->path,
                  &self->warnings, &self->error);
  g_task_return_boolean (task, TRUE);
}

static gboolean
announce (gpointer data)
{
  g_signal_emit (data, changed_signal, 0);
  return G_SOURCE_CONTINUE;
}

static void
on_done (GObject *source, GAsyncResult *result, gpointer data)
{
  CprofDelivery *self = CPROF_DELIVERY (source);

  g_clear_handle_id (&self->poll, g_source_remove);
  g_signal_emit (self, finished_signal, 0);
}

static CprofDelivery *
start (CprofDocument *document, gboolean is_filtered, const CprofExportFormat *format,
       const CprofExportOptions *options, CprofSourcePacker *packer, const char *path)
{
  CprofDelivery *self = g_object_new (CPROF_TYPE_DELIVERY, NULL);
  g_autoptr (GTask) task = g_task_new (self, NULL, on_done, NULL);

  /* An export shows what the views show. A saved trace loses nothing. */
  self->trace = cprof_trace_ref (format != NULL ? cprof_document_get_trace (document)
                                                : cprof_document_get_loaded_trace (document));
  self->palette = cprof_palette_ref (cprof_document_get_palette (document));
  self->filter = is_filtered ? cprof_document_dup_filter (document) : NULL;
  self->format = format;
  self->path = g_strdup (path);
  self->trace_path = g_strdup (cprof_document_get_path (document));
  self->packer = packer;
  if (options != NULL)
    self->options = *options;
  self->options.palette = self->palette;
  self->options.filter = self->filter;
  self->options.progress = &self->progress;
  self->poll = g_timeout_add (POLL_INTERVAL_MS, announce, self);
  g_task_run_in_thread (task, work);
  return self;
}

CprofDelivery *
cprof_delivery_export (CprofDocument *document, gboolean is_filtered,
                       const CprofExportFormat *format, const CprofExportOptions *options,
                       const char *path)
{
  return start (document, is_filtered, format, options, NULL, path);
}

CprofDelivery *
cprof_delivery_save (CprofDocument *document, gboolean is_filtered, CprofSourcePacker *packer,
                     const char *path)
{
  return start (document, is_filtered, NULL, NULL, packer, path);
}

CprofDelivery *
cprof_delivery_hand_off (CprofDocument *document, gboolean is_filtered)
{
  return start (document, is_filtered, NULL, NULL, NULL, NULL);
}

void
cprof_delivery_cancel (CprofDelivery *self)
{
  g_cancellable_cancel (self->cancellable);
}

const char *
cprof_delivery_get_path (CprofDelivery *self)
{
  return self->path;
}

double
cprof_delivery_get_progress (CprofDelivery *self)
{
  return g_atomic_int_get (&self->permille) / 1000.0;
}

const char *
cprof_delivery_get_url (CprofDelivery *self)
{
  return g_atomic_pointer_get (&self->url);
}

const GError *
cprof_delivery_get_error (CprofDelivery *self)
{
  return self->error;
}

const char *const *
cprof_delivery_get_warnings (CprofDelivery *self)
{
  return (const char *const *) self->warnings;
}

const CprofSourcePacker *
cprof_delivery_get_packer (CprofDelivery *self)
{
  return self->packer;
}

static void
cprof_delivery_finalize (GObject *object)
{
  CprofDelivery *self = CPROF_DELIVERY (object);

  cprof_trace_unref (self->trace);
  cprof_palette_unref (self->palette);
  g_clear_pointer (&self->filter, cprof_document_filter_free);
  g_object_unref (self->cancellable);
  g_free (self->path);
  g_free (self->trace_path);
  g_clear_pointer (&self->packer, cprof_source_packer_free);
  g_free (self->url);
  g_strfreev (self->warnings);
  g_clear_error (&self->error);
  G_OBJECT_CLASS (cprof_delivery_parent_class)->finalize (object);
}

static void
cprof_delivery_class_init (CprofDeliveryClass *klass)
{
  GType type = G_TYPE_FROM_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = cprof_delivery_finalize;
  changed_signal =
      g_signal_new ("changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  finished_signal =
      g_signal_new ("finished", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
cprof_delivery_init (CprofDelivery *self)
{
  self->cancellable = g_cancellable_new ();
  self->progress = (CprofProgress){ update, self };
}
