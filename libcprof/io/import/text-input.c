/* Undoes gzip, UTF-16, UTF-32, byte-order marks and line endings for every importer. */
#include "io/import/text-input.h"

#include "cprof-trace.h"
#include "util/charset.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define STEP_BYTES ((size_t) 256 * 1024)
#define MAX_BYTES ((size_t) CPROF_TEXT_INPUT_MAX_MIB << 20)

struct CprofTextDecoder
{
  const char *name;
  const CprofProgress *progress;
  gzFile file;
  int64_t file_bytes;
  CprofTextSource source; /* or NULL */
  gpointer source_data;
  char *window;
  size_t capacity;

  /* Text in a wide encoding waits here to be converted. */
  GIConv converter;
  size_t unit_bytes;
  char *raw;
  size_t n_raw;
};

static void
fail_with_errno (CprofTextInput *input)
{
  int code = errno;

  g_set_error (&input->error, G_FILE_ERROR, g_file_error_from_errno (code), "%s: %s",
               input->decoder->name, g_strerror (code));
}

static size_t
read_raw (CprofTextInput *input, char *to, size_t size)
{
  CprofTextDecoder *self = input->decoder;
  int code = Z_OK;
  int n_read;

  if (self->source != NULL)
    {
      size_t n_given = self->source (self->source_data, to, size);

      input->at_end = n_given < size;
      return n_given;
    }
  n_read = gzread (self->file, to, size);
  if (n_read == (int) size)
    return size;

  input->at_end = TRUE;
  gzerror (input->decoder->file, &code);
  if (code == Z_ERRNO)
    fail_with_errno (input);
  else if (code != Z_OK)
    input->damage = code == Z_BUF_ERROR ? "the gzip data stops short" : "the gzip data is damaged";
  return MAX (n_read, 0);
}

/* Converts what it can of the raw text. @to has room for twice as many bytes. */
static size_t
convert (CprofTextDecoder *self, char *to)
{
  char *from = self->raw;
  char *out = to;
  gsize room = 2 * self->n_raw;

  while (g_iconv (self->converter, &from, &self->n_raw, &out, &room) == (gsize) -1
         && errno == EILSEQ)
    {
      out = mempcpy (out, "\xef\xbf\xbd", 3);
      room -= 3;
      from += self->unit_bytes;
      self->n_raw -= self->unit_bytes;
    }
  memmove (self->raw, from, self->n_raw);
  return out - to;
}

static void
append (CprofTextInput *input, size_t n_kept, size_t n_added)
{
  input->next = input->decoder->window;
  input->end = input->next + n_kept + n_added;
  input->end_offset += n_added;
  memset (input->decoder->window + n_kept + n_added, 0, CPROF_TEXT_INPUT_PADDING);
}

gboolean
cprof_text_input_report (CprofTextInput *input)
{
  CprofTextDecoder *self = input->decoder;
  double fraction = (double) gzoffset (self->file) / (double) MAX (self->file_bytes, 1);

  fraction = input->progress_start + CLAMP (fraction, 0, 1) * input->progress_share;
  return input->error == NULL && cprof_progress_update (self->progress, fraction, &input->error);
}

gboolean
cprof_text_input_fill (CprofTextInput *input, uint64_t line)
{
  CprofTextDecoder *self = input->decoder;
  size_t n_kept = input->end - input->next;
  /* Doubling keeps it linear to scan a long item again after each fill. */
  size_t n_wanted = MAX (STEP_BYTES, n_kept);

  if (input->at_end || input->error != NULL)
    return FALSE;
  if (n_kept >= MAX_BYTES)
    {
      g_set_error (&input->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE,
                   input->is_text ? "%s:%" G_GUINT64_FORMAT
                                    ": a line or an event is longer than the limit of %d MiB"
                                  : "%s: byte %" G_GUINT64_FORMAT
                                    ": a record is longer than the limit of %d MiB",
                   self->name, line, CPROF_TEXT_INPUT_MAX_MIB);
      return FALSE;
    }
  if (self->source == NULL && !cprof_text_input_report (input))
    return FALSE;

  n_wanted = MIN (n_wanted, MAX_BYTES - n_kept) + 8;
  memmove (self->window, input->next, n_kept);
  if (n_kept + 2 * n_wanted > self->capacity)
    {
      self->capacity = n_kept + 2 * n_wanted;
      self->window = g_realloc (self->window, self->capacity + CPROF_TEXT_INPUT_PADDING);
    }

  if (self->raw == NULL)
    append (input, n_kept, read_raw (input, self->window + n_kept, n_wanted));
  else
    {
      self->raw = g_realloc (self->raw, n_wanted);
      self->n_raw += read_raw (input, self->raw + self->n_raw, n_wanted - self->n_raw);
      append (input, n_kept, convert (self, self->window + n_kept));
    }
  return TRUE;
}

static void
choose_encoding (CprofTextInput *input)
{
  CprofTextDecoder *self = input->decoder;
  const CprofCharset *charset = cprof_charset_sniff (input->next, input->end - input->next);

  if (charset == NULL)
    return;
  self->converter = g_iconv_open ("UTF-8", charset->name);
  if (self->converter == (GIConv) -1)
    {
      g_set_error (&input->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_FOREIGN,
                   "%s: this system cannot convert %s; save the file as UTF-8", self->name,
                   charset->name);
      return;
    }
  self->unit_bytes = charset->unit_bytes;
  self->n_raw = input->end - input->next;
  self->raw = g_memdup2 (input->next, self->n_raw);
  input->end_offset = 0;
  append (input, 0, convert (self, self->window));
}

void
cprof_text_input_open (CprofTextInput *input, int fd, const char *name,
                       const CprofProgress *progress)
{
  CprofTextDecoder *self = g_new0 (CprofTextDecoder, 1);
  struct stat status;
  int copy;

  *input = (CprofTextInput){ .decoder = self, .newline = '\n' };
  self->name = name;
  self->progress = progress;
  self->window = g_malloc (CPROF_TEXT_INPUT_PADDING);
  append (input, 0, 0);

  if (fstat (fd, &status) < 0 || lseek (fd, 0, SEEK_SET) < 0
      || (copy = fcntl (fd, F_DUPFD_CLOEXEC, 0)) < 0)
    {
      fail_with_errno (input);
      return;
    }
  self->file_bytes = status.st_size;
  self->file = gzdopen (copy, "rb");
  if (self->file == NULL)
    {
      fail_with_errno (input);
      close (copy);
      return;
    }

  if (!cprof_text_input_fill (input, 1) || input->error != NULL)
    return;
  input->is_gzip = !gzdirect (self->file);
}

void
cprof_text_input_decode (CprofTextInput *input)
{
  CprofSlice head;

  input->is_text = TRUE;
  choose_encoding (input);

  head = cprof_slice (input->next, input->end);
  if (cprof_slice_starts (head, CPROF_UTF8_BOM))
    input->next += strlen (CPROF_UTF8_BOM);
  if (cprof_slice_find (head, "\n") == NULL && cprof_slice_find (head, "\r") != NULL)
    input->newline = '\r';
}

void
cprof_text_input_read_from (CprofTextInput *input, CprofTextSource source, gpointer data)
{
  input->decoder->source = source;
  input->decoder->source_data = data;
  input->is_text = TRUE;
  input->at_end = FALSE;
  input->end_offset = 0;
  append (input, 0, 0);
  cprof_text_input_fill (input, 1);
}

void
cprof_text_input_close (CprofTextInput *input)
{
  CprofTextDecoder *self = input->decoder;

  if (self->file != NULL)
    gzclose (self->file);
  if (self->unit_bytes != 0)
    g_iconv_close (self->converter);
  g_free (self->raw);
  g_free (self->window);
  g_free (self);
  g_clear_error (&input->error);
}

gboolean
cprof_text_input_read_bytes (CprofTextInput *input, size_t size, CprofSlice *bytes)
{
  while ((size_t) (input->end - input->next) < size)
    if (!cprof_text_input_fill (input, cprof_text_input_offset (input) + 1))
      return FALSE;
  *bytes = (CprofSlice){ input->next, size };
  input->next += size;
  return input->error == NULL;
}

void
cprof_text_input_seek (CprofTextInput *input, uint64_t offset)
{
  if (offset <= input->end_offset && offset >= cprof_text_input_offset (input))
    {
      input->next = input->end - (input->end_offset - offset);
      return;
    }
  /* What comes before damage can be read again. An offset that cannot be reached is the end. */
  gzclearerr (input->decoder->file);
  input->at_end =
      offset > INT64_MAX || gzseek (input->decoder->file, (z_off_t) offset, SEEK_SET) < 0;
  input->end_offset = offset;
  append (input, 0, 0);
}

gboolean
cprof_text_input_peek_line (const CprofTextInput *input, const char **position, CprofSlice *line)
{
  const char *stop = memchr (*position, input->newline, input->end - *position);

  /* Where damage cut a line, its last number would read as a smaller one. */
  if (stop == NULL && (!input->at_end || input->damage != NULL || *position == input->end))
    return FALSE;

  *line = cprof_slice (*position, stop != NULL ? stop : input->end);
  *position = stop != NULL ? stop + 1 : input->end;
  while (line->length > 0 && cprof_is_blank (line->start[line->length - 1]))
    line->length--;
  /* Files that were joined have a mark at the start of each part. */
  if (cprof_slice_starts (*line, CPROF_UTF8_BOM))
    *line = cprof_slice (line->start + strlen (CPROF_UTF8_BOM), cprof_slice_end (*line));
  return TRUE;
}

gboolean
cprof_text_input_read_line (CprofTextInput *input, CprofSlice *line)
{
  if (input->error != NULL)
    return FALSE;
  while (!cprof_text_input_peek_line (input, &input->next, line))
    if (!cprof_text_input_fill (input, input->line + 1))
      return FALSE;
  input->line++;
  return TRUE;
}
