/* Base64 as an output. */
#include "util/encoders.h"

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
