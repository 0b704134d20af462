/* Buffered output that replaces its target only once it is whole.
 *
 * Writing never fails on the spot: the first error is kept, what follows is dropped, and
 * cprof_output_check() or cprof_output_commit() reports it. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* The most that cprof_output_reserve() may be asked for. */
#define CPROF_OUTPUT_MAX_RESERVE 4096

/* Only the inline functions below use these fields. */
typedef struct
{
  char *next;
  char *limit;
} CprofOutput;

/* A regular file appears at @path, or replaces what is there, only at cprof_output_commit(); links
 * are followed, and permissions kept. "-" (standard output), a FIFO or a device is written as it
 * comes. Errors name @path. A name that ends in ".gz" gets the bytes gzipped. */
CprofOutput *cprof_output_open (const char *path, GError **error);
/* The same, but never gzipped: for bytes that are already. */
CprofOutput *cprof_output_open_plain (const char *path, GError **error);
gboolean cprof_output_is_gzip_name (const char *path);

/* Gzips its bytes on the way to @next, which it never commits. */
CprofOutput *cprof_gzip_output_new (CprofOutput *next);

/* Takes @length bytes; @is_last on the call from cprof_output_commit(), where there may be none. */
typedef gboolean (*CprofDrainFunc) (const char *bytes, size_t length, gboolean is_last,
                                    gpointer data, GError **error);

/* An output that passes its bytes to @drain. @destroy may be NULL. */
CprofOutput *cprof_output_new (CprofDrainFunc drain, gpointer data, GDestroyNotify destroy);

/* Passes on what is buffered, for a reader that waits at the other end of a pipe. */
void cprof_output_flush (CprofOutput *self);
/* Returns FALSE, with @error set, if a write has failed. */
gboolean cprof_output_check (CprofOutput *self, GError **error);
/* Writes the rest and puts the file in place. Only cprof_output_free() may follow. */
gboolean cprof_output_commit (CprofOutput *self, GError **error);
/* Without a commit, a regular target stays as it was, and nothing is left beside it. */
void cprof_output_free (CprofOutput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofOutput, cprof_output_free)

/* The number of bytes written so far. */
uint64_t cprof_output_offset (const CprofOutput *self);

void cprof_output_write (CprofOutput *self, const void *bytes, size_t length);
/* Not for floating point, which would follow the locale. */
void cprof_output_printf (CprofOutput *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

static inline void
cprof_output_puts (CprofOutput *self, const char *text)
{
  cprof_output_write (self, text, strlen (text));
}

/* Returns room for @length bytes. Fill some, and pass their end to cprof_output_advance(). */
static inline char *
cprof_output_reserve (CprofOutput *self, size_t length)
{
  if (G_UNLIKELY ((size_t) (self->limit - self->next) < length))
    cprof_output_flush (self);
  return self->next;
}

static inline void
cprof_output_advance (CprofOutput *self, char *end)
{
  self->next = end;
}

static inline void
cprof_output_putc (CprofOutput *self, char c)
{
  *cprof_output_reserve (self, 1) = c;
  self->next++;
}
