/* --with-source: reads the trace back to learn which files it points into, and adds their text. */
#include "analysis/source/packer.h"
#include "cli.h"
#include "load/reader.h"
#include "record/record.h"
#include "record/save.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A reader names only what its sink takes. */
static void
take_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
}

static CprofRecord
record_of (const CprofStoredSource *source)
{
  return (CprofRecord){ .kind = CPROF_RECORD_SOURCE,
                        .file = cprof_bytes (source->file),
                        .flags = source->may_differ * CPROF_SOURCE_MAY_DIFFER,
                        .text = { source->text, source->length } };
}

static gboolean
store_in_writer (const CprofStoredSource *source, gpointer writer)
{
  CprofRecord record = record_of (source);

  return cprof_writer_try_add (writer, &record);
}

static gboolean
store_in_copy (const CprofStoredSource *source, gpointer fd)
{
  CprofRecord record = record_of (source);

  return cprof_save_append (GPOINTER_TO_INT (fd), &record) == 0;
}

/* Packs the files of the trace at @path, which is @original or a copy of it. Returns what to say.
 */
static GPtrArray *
pack (const char *path, const char *original, CprofStoreSourceFunc store, gpointer data)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSourcePacker) packer = cprof_source_packer_new (NULL);
  GPtrArray *messages = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GError) error = NULL;

  if (!cprof_read (path, catalog, &(CprofSink){ take_edges, take_event }, NULL, &error))
    {
      g_ptr_array_add (messages, g_strconcat ("stored no source: ", error->message, NULL));
      return messages;
    }
  cprof_source_packer_run (packer, catalog, original, store, data);
  cprof_source_packer_describe (packer, messages);
  return messages;
}

static void
show (const GPtrArray *messages)
{
  for (guint i = 0; i < messages->len; i++)
    cprof_cli_message ("%s", (char *) messages->pdata[i]);
}

void
cprof_record_store_source (CprofRecordJob *job, CprofWriter *writer)
{
  const char *path = cprof_writer_path (writer);

  g_ptr_array_add (job->source_reports, pack (path, path, store_in_writer, writer));
}

void
cprof_record_show_source (const CprofRecordJob *job, guint round)
{
  if (round < job->source_reports->len)
    show (job->source_reports->pdata[round]);
}

void
cprof_record_store_source_in_copy (const char *path, const char *original)
{
  int fd = open (path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  g_autoptr (GPtrArray) messages = NULL;

  if (fd < 0)
    {
      cprof_cli_message ("stored no source: %s: %s", path, g_strerror (errno));
      return;
    }
  messages = pack (path, original, store_in_copy, GINT_TO_POINTER (fd));
  close (fd);
  show (messages);
}
