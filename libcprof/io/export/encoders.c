/* Gzip and base64 as outputs. */
#include "io/export/encoders.h"

#include <zlib.h>

#define GZIP_WINDOW_BITS (15 + 16)
#define DEFAULT_MEMORY_LEVEL 8

typedef struct
{
  CprofOutput *next;
  z_stream stream;
} Gzip;

static gboolean
drain_gzip (const char *bytes, size_t length, gboolean is_last, gpointer data, GError **error)
{
  Gzip *self = data;

  self->stream.next_in = (Bytef *) bytes;
  self->stream.avail_in = (uInt) length;
  do
    {
      self->stream.next_out = (Bytef *) cprof_output_reserve (self->next, CPROF_OUTPUT_MAX_RESERVE);
      self->stream.avail_out = CPROF_OUTPUT_MAX_RESERVE;
      deflate (&self->stream, is_last ? Z_FINISH : Z_NO_FLUSH);
      cprof_output_advance (self->next, (char *) self->stream.next_out);
    }
  while (self->stream.avail_out == 0);
  return cprof_output_check (self->next, error);
}

static void
free_gzip (gpointer data)
{
  deflateEnd (&((Gzip *) data)->stream);
  g_free (data);
}

CprofOutput *
cprof_gzip_output_new (CprofOutput *next)
{
  Gzip *self = g_new0 (Gzip, 1);

  self->next = next;
  if (deflateInit2 (&self->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                    DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY)
      != Z_OK)
    g_error ("out of memory for zlib");
  return cprof_output_new (drain_gzip, self, free_gzip);
}

typedef struct
{
  CprofOutput *next;
  const char *before;
  const char *after;
} Base64;

static gboolean
drain_base64 (const char *bytes, size_t length, gboolean is_last, gpointer data, GError **error)
{
  const Base64 *self = data;
  g_autofree char *text = g_base64_encode ((const guchar *) bytes, length);

  cprof_output_puts (self->next, self->before);
  cprof_output_puts (self->next, text);
  cprof_output_puts (self->next, self->after);
  return cprof_output_check (self->next, error);
}

CprofOutput *
cprof_base64_output_new (CprofOutput *next, const char *before, const char *after)
{
  Base64 self = { next, before, after };

  return cprof_output_new (drain_base64, g_memdup2 (&self, sizeof self), g_free);
}
