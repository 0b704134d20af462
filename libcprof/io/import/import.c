/* Tells a file's format by its content, and says what it is when it is not a trace. */
#include "format/layout.h"
#include "io/import/importer.h"
#include "io/import/importers.h"

#define FORMATS                                                                                    \
  ".cprof and Perfetto traces, trace-event JSON, pprof and V8 profiles, folded stacks, perf.data " \
  "and `perf "                                                                                     \
  "script` text"
#define NOT_A_TRACE(what) "this is " what ", not a trace; cprof reads " FORMATS
#define UNPACK(what, how) "this is " what "; unpack it first with `" how "`"
#define MAGIC(bytes) bytes, sizeof (bytes) - 1

/* Formats are tried in order, so the one that accepts the most comes last. */
static const CprofImportFormat formats[] = {
  { "perf-script", cprof_perf_data_sniff, cprof_perf_data_read, 0.95, TRUE },
  { "pprof", cprof_pprof_sniff, cprof_pprof_read, 0.5, TRUE },
  { "gperftools", cprof_gperftools_cpu_sniff, cprof_gperftools_cpu_read, 0.3, TRUE },
  { "gperftools", cprof_gperftools_heap_sniff, cprof_gperftools_heap_read, 0.3 },
  { "perfetto", cprof_perfetto_sniff, cprof_perfetto_read, 0.4, TRUE },
  { "chrome", cprof_chrome_sniff, cprof_chrome_read, 0.8 },
  { "perf-script", cprof_perf_script_sniff, cprof_perf_script_read, 0.95 },
  { "folded", cprof_folded_sniff, cprof_folded_read, 1 },
  { NULL },
};

/* Files that users may take for traces. */
static const struct
{
  size_t offset;
  const char *magic;
  size_t length;
  const char *message;
} foreigners[] = {
  { 0, MAGIC (CPROF_FILE_MAGIC), UNPACK ("a gzipped .cprof trace", "gunzip") },
  { 0, MAGIC ("Ftrace!"), "this is uftrace's own data; open what `uftrace dump --chrome` prints" },
  { 0, MAGIC ("gmon\1"), "this is gprof's data; record the program with `cprof record` instead" },
  { 0, MAGIC ("# callgrind format"), NOT_A_TRACE ("a Callgrind profile") },
  { 0, MAGIC ("\177ELF"),
    "this is a program or a library, not a trace; to profile a program, run `cprof record -- "
    "PROGRAM`" },
  { 0, MAGIC ("#!/"),
    "this is a script, not a trace; to profile it, run `cprof record -- SCRIPT`" },
  { 0, MAGIC ("\x89PNG"), NOT_A_TRACE ("a PNG picture") },
  { 0, MAGIC ("\xff\xd8\xff"), NOT_A_TRACE ("a JPEG picture") },
  { 0, MAGIC ("GIF87a"), NOT_A_TRACE ("a GIF picture") },
  { 0, MAGIC ("GIF89a"), NOT_A_TRACE ("a GIF picture") },
  { 8, MAGIC ("WEBPVP8"), NOT_A_TRACE ("a WebP picture") },
  { 0, MAGIC ("%PDF-"), NOT_A_TRACE ("a PDF document") },
  { 0, MAGIC ("PK\3\4"), UNPACK ("a zip archive", "unzip") },
  { 257, MAGIC ("ustar\0"), UNPACK ("a tar archive", "tar xf") },
  { 257, MAGIC ("ustar  \0"), UNPACK ("a tar archive", "tar xf") },
  { 0, MAGIC ("\x1f\x8b"), UNPACK ("gzipped twice", "gunzip") },
  { 0, MAGIC ("\3757zXZ"), UNPACK ("compressed with xz", "unxz") },
  { 0, MAGIC ("\x28\xb5\x2f\xfd"), UNPACK ("compressed with zstd", "unzstd") },
  { 4, MAGIC ("1AY&SY"), UNPACK ("compressed with bzip2", "bunzip2") },
};

static const char *
describe_by_magic (CprofSlice head)
{
  for (size_t i = 0; i < G_N_ELEMENTS (foreigners); i++)
    if (head.length >= foreigners[i].offset + foreigners[i].length
        && memcmp (head.start + foreigners[i].offset, foreigners[i].magic, foreigners[i].length)
               == 0)
      return foreigners[i].message;
  return NULL;
}

/* Markup has lines that could pass for stacks, so it is ruled out first. */
static const char *
describe_markup (CprofSlice head)
{
  static const char *const starts[] = { "<?xml", "<!DOCTYPE", "<!doctype", "<svg", "<html" };

  head = cprof_slice_trim (head);
  head.length = MIN (head.length, 1024);
  for (size_t i = 0; i < G_N_ELEMENTS (starts); i++)
    if (cprof_slice_starts (head, starts[i]))
      return cprof_slice_find (head, "<svg") != NULL
                 ? "this is an SVG picture, not a trace; open the trace or the folded stacks that "
                   "it was drawn from"
                 : NOT_A_TRACE ("a web page or XML");
  return NULL;
}

static gboolean
is_binary (CprofSlice head)
{
  size_t length = MIN (head.length, 1024);
  size_t n_odd = 0;

  for (size_t i = 0; i < length; i++)
    n_odd += (unsigned char) head.start[i] < '\t';
  return n_odd * 50 > length;
}

/* Drops windows that hold only comments and blank lines. Returns whether anything else follows. */
static gboolean
find_content (CprofTextInput *input)
{
  for (;;)
    {
      const char *position = input->next;
      uint64_t n_lines = 0;
      CprofSlice line;

      for (; cprof_text_input_peek_line (input, &position, &line); n_lines++)
        if (!cprof_line_is_idle (line))
          return TRUE;
      /* JSON may be one line of any length. */
      if (cprof_chrome_sniff (input))
        return TRUE;
      input->next = position;
      input->line += n_lines;
      if (!cprof_text_input_fill (input, input->line + 1))
        return FALSE;
    }
}

/* Tries the binary formats or, once the input is decoded, the others. Returns whether one knew it.
 */
static gboolean
try_formats (CprofImporter *importer, const CprofImportFormat *table)
{
  CprofRunInfo *info = cprof_catalog_info (importer->catalog);

  for (const CprofImportFormat *format = table; format->name != NULL; format++)
    if (format->is_binary != importer->input.is_text && format->sniff (&importer->input))
      {
        info->format = format->name;
        info->state = CPROF_STATE_COMPLETE;
        importer->input.progress_share = format->progress_share;
        format->read (importer);
        return TRUE;
      }
  return FALSE;
}

static void
read_text (CprofImporter *importer, const CprofImportFormat *table)
{
  CprofTextInput *input = &importer->input;
  CprofSlice head = cprof_slice (input->next, input->end);
  /* Folded stacks are recognised first, since a frame may be called "<svg>" or "GIF89a_read". */
  gboolean is_stack = !is_binary (head) && cprof_folded_starts (head);
  const char *message = is_stack ? NULL : describe_by_magic (head);

  if (message == NULL && !is_stack)
    message = describe_markup (head);
  if (message == NULL && is_binary (head) && !cprof_chrome_sniff (input))
    message = head.start[0] == '\n'
                  ? "this looks like protobuf, but not of a kind that cprof knows; it "
                    "reads " FORMATS
                  : NOT_A_TRACE ("binary data");
  if (message != NULL)
    {
      cprof_importer_fail (importer, CPROF_TRACE_ERROR_FOREIGN, 0, "%s", message);
      return;
    }

  if (!find_content (input))
    {
      if (input->damage == NULL)
        cprof_importer_fail (
            importer, CPROF_TRACE_ERROR_EMPTY, 0,
            "the file is empty%s; check the command that wrote it, and record again",
            input->end_offset > 0 ? " but for comments and blank lines" : "");
      return;
    }

  if (!try_formats (importer, table))
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_FOREIGN, 0, NOT_A_TRACE ("text"));
}

void
cprof_importer_read (CprofImporter *self, const CprofImportFormat *table)
{
  if (self->input.error != NULL || try_formats (self, table))
    return;
  cprof_text_input_decode (&self->input);
  if (self->input.error == NULL)
    read_text (self, table);
}

gboolean
cprof_import (int fd, const char *name, CprofCatalog *catalog, CprofSink *sink,
              const CprofProgress *progress, GError **error)
{
  CprofImporter importer;

  cprof_importer_init (&importer, fd, name, catalog, sink, progress);
  cprof_importer_read (&importer, formats);
  return cprof_importer_finish (&importer, error);
}
