/* Gzip as an output, and for the files whose names ask for it. */
#include "util/output.h"

#include <zlib.h>

#define GZIP_WINDOW_BITS (15 + 16)
#define DEFAULT_MEMORY_LEVEL 8

typedef struct
{
  CprofOutput *next;
  gboolean owns_next;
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
  return is_last && self->owns_next ? cprof_output_commit (self->next, error)
                                    : cprof_output_check (self->next, error);
}

static void
free_gzip (gpointer data)
{
  Gzip *self = data;

  deflateEnd (&self->stream);
  if (self->owns_next)
    cprof_output_free (self->next);
  g_free (self);
}

static CprofOutput *
new_gzip (CprofOutput *next, gboolean owns_next)
{
  Gzip *self = g_new0 (Gzip, 1);

  self->next = next;
  self->owns_next = owns_next;
  if (deflateInit2 (&self->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                    DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY)
      != Z_OK)
    g_error ("out of memory for zlib");
  return cprof_output_new (drain_gzip, self, free_gzip);
}

CprofOutput *
cprof_gzip_output_new (CprofOutput *next)
{
  return new_gzip (next, FALSE);
}

gboolean
cprof_output_is_gzip_name (const char *path)
{
  const char *dot = strrchr (path, '.');

  return dot != NULL && g_ascii_strcasecmp (dot, ".gz") == 0;
}

CprofOutput *
cprof_output_open (const char *path, GError **error)
{
  CprofOutput *file = cprof_output_open_plain (path, error);

  return file != NULL && cprof_output_is_gzip_name (path) ? new_gzip (file, TRUE) : file;
}
