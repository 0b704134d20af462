/* The writer: a file, a log of names and a log of samples. */
#include "record/writer.h"

#include "record/log.h"
#include "record/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct CprofWriter
{
  CprofFile file;
  CprofLog names;
  CprofLog samples;
  CprofByteTable strings;
  bool has_lost_names;
  CprofDictionary *dictionary; /* or NULL */
};

static void
free_writer (CprofWriter *writer)
{
  if (writer->file.header != NULL)
    munmap (writer->file.header, CPROF_CHUNK_ALIGN);
  cprof_byte_table_clear (&writer->strings);
  free (writer);
}

static int
keep_if_open (CprofWriter **writer, int result)
{
  if (result != 0)
    {
      free_writer (*writer);
      *writer = NULL;
    }
  return result;
}

const char *
cprof_writer_strerror (int result)
{
  if (result == -ESPIPE)
    return "a trace must be a regular file";
  if (result == -ENODEV)
    return "its file system cannot map files for writing; record to a local folder such as /tmp, "
           "and copy the trace afterwards";
  return strerror (-result);
}

int
cprof_writer_create (const char *path, const CprofWriterOptions *options, CprofWriter **writer)
{
  *writer = calloc (1, sizeof **writer);
  if (*writer == NULL)
    return -ENOMEM;
  return keep_if_open (writer, cprof_file_create (&(*writer)->file, path, options));
}

int
cprof_writer_join (const char *join_value, CprofWriter **writer)
{
  *writer = calloc (1, sizeof **writer);
  if (*writer == NULL)
    return -ENOMEM;
  return keep_if_open (writer, cprof_file_join (&(*writer)->file, join_value));
}

void
cprof_writer_finish (CprofWriter *writer)
{
  if (writer == NULL)
    return;
  cprof_dictionary_unref (writer->dictionary, writer->file.is_owner);
  cprof_log_close (&writer->samples, &writer->file);
  cprof_log_close (&writer->names, &writer->file);
  cprof_file_close (&writer->file, CPROF_FILE_COMPLETE | CPROF_FILE_CLOSED);
  free_writer (writer);
}

void
cprof_writer_use_dictionary (CprofWriter *writer, CprofWriter *other)
{
  if (writer->dictionary != NULL || writer->file.ring == NULL)
    return;
  if (other == NULL)
    writer->dictionary = cprof_dictionary_new (writer->file.join_value);
  else if (other->dictionary != NULL)
    writer->dictionary = cprof_dictionary_ref (other->dictionary);
}

CprofDictionary *
cprof_writer_dictionary (CprofWriter *writer)
{
  return writer->dictionary;
}

const char *
cprof_writer_join_value (CprofWriter *writer)
{
  return writer->file.join_value;
}

const char *
cprof_writer_path (CprofWriter *writer)
{
  return cprof_file_path (&writer->file);
}

const CprofFileHeader *
cprof_writer_header (CprofWriter *writer)
{
  return writer->file.header;
}

int
cprof_writer_wait_for_follower (CprofWriter *writer)
{
  return cprof_file_wait_for_follower (&writer->file);
}

/* A sample means nothing without its definitions, whose id is 0 if they found no room. */
static bool
lacks_names (const CprofRecord *record)
{
  return record->thread == 0
         || (record->kind == CPROF_RECORD_SAMPLE
                 ? record->stack == 0 || record->event == 0
                 : record->kind != CPROF_RECORD_WAIT && record->site == 0);
}

static unsigned
append_with_edition (CprofWriter *writer, CprofRecord record)
{
  int64_t end_ns = (int64_t) (record.time_ns + record.length_ns);
  uint64_t edition;
  unsigned cause = cprof_dictionary_cover (writer->dictionary, &record, &edition);

  if (cause != 0)
    return cause;
  cprof_log_set_edition (&writer->samples, &writer->file, edition);
  cause = cprof_log_append (&writer->samples, &writer->file, CPROF_CHUNK_SAMPLES, &record);
  /* A plot is written as it is read, ahead of the records that still wait for the collector. */
  if (record.kind != CPROF_RECORD_POINT && end_ns > writer->samples.horizon_ns)
    writer->samples.horizon_ns = end_ns;
  return cause;
}

uint32_t
cprof_writer_add (CprofWriter *writer, const CprofRecord *record)
{
  CprofFile *file = &writer->file;
  unsigned cause;

  if (writer->dictionary != NULL && cprof_dictionary_takes (record->kind))
    return cprof_dictionary_define (writer->dictionary, record);
  if (writer->dictionary != NULL && record->kind == CPROF_RECORD_OVERHEAD)
    {
      __atomic_fetch_add (&file->header->overhead_ns, record->value, __ATOMIC_RELAXED);
      return 0;
    }
  if (record->kind == CPROF_RECORD_STACK || record->kind >= CPROF_RECORD_SITE)
    {
      CprofRecord definition = *record;
      uint32_t id;

      /* Once one definition is lost, a stack that built on it would name the wrong callers. */
      if (record->kind == CPROF_RECORD_STACK && writer->has_lost_names)
        return 0;
      id = cprof_log_define (&writer->names, file, &definition);
      writer->has_lost_names |= writer->names.failure != 0;
      return id;
    }

  if (cprof_file_is_closed (file))
    return 0;
  if (writer->dictionary != NULL)
    cause = append_with_edition (writer, *record);
  else if (writer->has_lost_names && lacks_names (record))
    cause = cprof_file_failure (file);
  else
    cause = cprof_log_append (&writer->samples, file, CPROF_CHUNK_SAMPLES, record);
  if (cause != 0)
    cprof_file_count_drop (file, cause);
  return 0;
}

bool
cprof_writer_try_add (CprofWriter *writer, const CprofRecord *record)
{
  return cprof_log_append (&writer->names, &writer->file, CPROF_CHUNK_NAMES, record) == 0;
}

uint32_t
cprof_writer_string (CprofWriter *writer, const char *text)
{
  CprofRecord record = { .kind = CPROF_RECORD_STRING, .text = cprof_bytes (text) };
  const uint32_t *known;
  uint32_t id;

  if (text == NULL)
    return 0;
  if (writer->dictionary != NULL)
    return cprof_dictionary_string (writer->dictionary, record.text);
  known = cprof_byte_table_find (&writer->strings, record.text);
  if (known != NULL)
    return *known;

  id = cprof_writer_add (writer, &record);
  if (id != 0)
    cprof_byte_table_add (&writer->strings, record.text, &id, sizeof id, NULL);
  return id;
}
