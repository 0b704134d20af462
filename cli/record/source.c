/* --with-source: reads the trace back to learn which files it points into, and adds their text. */
#include "analysis/source/packer.h"
#include "cli.h"
#include "load/merge.h"
#include "load/reader.h"
#include "record/record.h"

/* A reader names only what its sink takes. */
static void
take_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
}

static gboolean
store (const CprofStoredSource *source, gpointer writer)
{
  return cprof_writer_try_add (
      writer, &(CprofRecord){ .kind = CPROF_RECORD_SOURCE,
                              .file = cprof_bytes (source->file),
                              .flags = source->may_differ * CPROF_SOURCE_MAY_DIFFER,
                              .text = { source->text, source->length } });
}

void
cprof_record_store_source (CprofRecordJob *job, CprofWriter *writer)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSourcePacker) packer = cprof_source_packer_new (NULL);
  GPtrArray *messages = g_ptr_array_new_with_free_func (g_free);
  const char *path = cprof_writer_path (writer);
  g_autoptr (GError) error = NULL;

  g_ptr_array_add (job->source_reports, messages);
  if (!cprof_read (path, catalog, &(CprofSink){ take_edges, take_event }, NULL, &error))
    {
      g_ptr_array_add (messages, g_strconcat ("stored no source: ", error->message, NULL));
      return;
    }
  cprof_source_packer_run (packer, catalog, path, store, writer);
  cprof_source_packer_describe (packer, messages);
}

static void
show (const GPtrArray *messages)
{
  for (guint i = 0; i < messages->len; i++)
    cprof_cli_message ("%s", (char *) messages->pdata[i]);
}

void
cprof_record_show_source (const CprofRecordJob *job, guint round)
{
  if (round < job->source_reports->len)
    show (job->source_reports->pdata[round]);
}

void
cprof_record_store_source_in_copy (const char *path)
{
  g_autoptr (CprofSourcePacker) packer = cprof_source_packer_new (NULL);
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) messages = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GError) error = NULL;
  g_autoptr (CprofOutput) output = cprof_output_open (path, &error);

  cprof_source_packer_allow_all (packer);
  if (output != NULL
      && cprof_merge ((const char *[]){ path, NULL }, NULL, packer, output, warnings, NULL, &error)
      && cprof_output_commit (output, &error))
    cprof_source_packer_describe (packer, messages);
  else
    g_ptr_array_add (messages, g_strconcat ("stored no source: ", error->message, NULL));
  show (messages);
}
