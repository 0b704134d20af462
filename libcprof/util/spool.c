/* Writes records out a block at a time, and reads them back. */
#include "util/spool.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define RECORDS_PER_BLOCK 32768

struct CprofSpool
{
  GArray *latest; /* those that are not in the file */
  size_t block_bytes;
  int fd;
  off_t n_written_bytes;
};

/* /tmp is often in memory, and a trace may be larger than that. */
const char *
cprof_spool_folder (void)
{
  return g_getenv ("TMPDIR") == NULL && access ("/var/tmp", W_OK) == 0 ? "/var/tmp"
                                                                       : g_get_tmp_dir ();
}

CprofSpool *
cprof_spool_new (size_t record_size)
{
  CprofSpool *self = g_new (CprofSpool, 1);

  *self = (CprofSpool){ g_array_new (FALSE, FALSE, (guint) record_size),
                        record_size * RECORDS_PER_BLOCK, -1 };
  return self;
}

static gboolean
write_block (CprofSpool *self)
{
  struct rlimit limit = { RLIM_INFINITY };

  /* Going past the limit would raise SIGXFSZ. */
  getrlimit (RLIMIT_FSIZE, &limit);
  if (self->n_written_bytes + self->block_bytes > limit.rlim_cur)
    return FALSE;
  if (self->fd < 0)
    {
      g_autofree char *path = g_build_filename (cprof_spool_folder (), "cprof-XXXXXX", NULL);

      self->fd = g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600);
      if (self->fd < 0)
        return FALSE;
      unlink (path);
    }
  return write (self->fd, self->latest->data, self->block_bytes) == (ssize_t) self->block_bytes;
}

void
cprof_spool_add (CprofSpool *self, const void *record)
{
  /* After a failure the array grows past a block, and no write is tried again. */
  if (g_array_append_vals (self->latest, record, 1)->len == RECORDS_PER_BLOCK && write_block (self))
    {
      self->n_written_bytes += (off_t) self->block_bytes;
      g_array_set_size (self->latest, 0);
    }
}

gboolean
cprof_spool_replay (CprofSpool *self, void (*take) (const void *record, gpointer data),
                    gpointer data, GError **error)
{
  size_t record_size = g_array_get_element_size (self->latest);
  g_autofree char *block = self->n_written_bytes > 0 ? g_malloc (self->block_bytes) : NULL;

  for (off_t offset = 0; offset < self->n_written_bytes; offset += (off_t) self->block_bytes)
    {
      if (pread (self->fd, block, self->block_bytes, offset) != (ssize_t) self->block_bytes)
        {
          g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_IO,
                       "cannot read back a temporary file in %s", cprof_spool_folder ());
          return FALSE;
        }
      for (size_t i = 0; i < RECORDS_PER_BLOCK; i++)
        take (block + i * record_size, data);
    }
  for (size_t i = 0; i < self->latest->len; i++)
    take (self->latest->data + i * record_size, data);
  return TRUE;
}

void
cprof_spool_free (CprofSpool *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_array_unref (self->latest);
  g_free (self);
}
