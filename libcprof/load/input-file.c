/* Opens inputs, and copies those that cannot be read twice into a nameless temporary file. */
#include "load/input-file.h"

#include "format/live.h"
#include "io/native/reader.h"
#include "load/reader.h"
#include "util/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_BYTES (64 * 1024)
#define UPDATE_US 20000
#define US_PER_MS 1000

/* Reports errno. */
static gboolean
fail (const CprofInputFile *self, GError **error)
{
  int code = errno;

  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), "%s: %s", self->name,
               g_strerror (code));
  return FALSE;
}

static gboolean
refuse (const CprofInputFile *self, CprofTraceError code, const char *reason, GError **error)
{
  g_set_error (error, CPROF_TRACE_ERROR, code, "%s: %s", self->name, reason);
  return FALSE;
}

static gboolean
fail_to_spool (const CprofInputFile *self, GError **error)
{
  int code = errno;

  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
               "%s: cannot keep a copy in %s: %s. Set TMPDIR to another folder.", self->name,
               cprof_spool_folder (), g_strerror (code));
  return FALSE;
}

/* Replaces self->fd by an empty temporary file. The caller keeps or closes the old descriptor. */
static gboolean
begin_spool (CprofInputFile *self, GError **error)
{
  g_autofree char *path = g_build_filename (cprof_spool_folder (), "cprof-XXXXXX", NULL);

  self->fd = g_mkstemp_full (path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
  if (self->fd < 0)
    return fail_to_spool (self, error);
  unlink (path);
  return TRUE;
}

static gboolean
spool (CprofInputFile *self, const char *bytes, size_t size, GError **error)
{
  while (size > 0)
    {
      ssize_t n = TEMP_FAILURE_RETRY (write (self->fd, bytes, size));

      if (n < 0)
        return fail_to_spool (self, error);
      bytes += n;
      size -= n;
    }
  return TRUE;
}

/* Spools one block, if one comes by @deadline_us. */
static gboolean
pump (CprofInputFile *self, gint64 deadline_us, GError **error)
{
  struct pollfd waiting = { .fd = self->pipe_fd, .events = POLLIN };
  gint64 left_us = MAX (deadline_us - g_get_monotonic_time (), 0);
  char block[BLOCK_BYTES];
  ssize_t size;

  if (poll (&waiting, 1, (left_us + US_PER_MS - 1) / US_PER_MS) <= 0)
    return TRUE;
  size = read (self->pipe_fd, block, sizeof block);
  if (size < 0)
    return errno == EINTR || errno == EAGAIN || fail (self, error);
  if (size == 0)
    {
      close (self->pipe_fd);
      self->pipe_fd = -1;
    }
  return spool (self, block, size, error);
}

/* Whether a pipe can be read as it comes. A copy has each name before its use; a recording, which
 * several writers share, does not. */
static gboolean
comes_in_order (CprofInputFile *self)
{
  CprofFileHeader header;

  return cprof_native_sniff (self->fd, &header) == CPROF_HEADER_OK && header.writer_protocol == 0
         && header.claimed == 0 && header.size == 0;
}

static gboolean
spool_pipe (CprofInputFile *self, gboolean follow, const CprofProgress *progress, GError **error)
{
  self->pipe_fd = self->fd;
  if (!begin_spool (self, error))
    return FALSE;
  while (self->pipe_fd >= 0 && !(follow && comes_in_order (self)))
    if (!pump (self, g_get_monotonic_time () + UPDATE_US, error)
        || !cprof_progress_update (progress, -1, error))
      return FALSE;
  return TRUE;
}

/* What is cut or damaged unpacks as far as it goes, and the reader then says so. */
static gboolean
unpack (CprofInputFile *self, gzFile packed, const CprofProgress *progress, GError **error)
{
  char block[BLOCK_BYTES];
  int size;

  close (self->fd);
  if (!begin_spool (self, error) || !spool (self, CPROF_FILE_MAGIC, CPROF_FILE_MAGIC_SIZE, error))
    return FALSE;
  while ((size = gzread (packed, block, sizeof block)) > 0)
    if (!spool (self, block, size, error) || !cprof_progress_update (progress, -1, error))
      return FALSE;
  return TRUE;
}

/* The importers unpack other formats themselves, as they read. */
static gboolean
unpack_if_native (CprofInputFile *self, const CprofProgress *progress, GError **error)
{
  char magic[CPROF_FILE_MAGIC_SIZE];
  gboolean ok = TRUE;
  gzFile packed;
  int copy;

  if (pread (self->fd, magic, 2, 0) != 2 || memcmp (magic, "\x1f\x8b", 2) != 0)
    return TRUE;

  lseek (self->fd, 0, SEEK_SET);
  copy = fcntl (self->fd, F_DUPFD_CLOEXEC, 0);
  packed = gzdopen (copy, "rb");
  if (packed == NULL)
    return fail (self, error);
  if (gzread (packed, magic, sizeof magic) == sizeof magic
      && memcmp (magic, CPROF_FILE_MAGIC, sizeof magic) == 0)
    ok = unpack (self, packed, progress, error);
  gzclose (packed);
  return ok;
}

static gboolean
make_regular (CprofInputFile *self, gboolean follow, const CprofProgress *progress, GError **error)
{
  struct stat status;
  char byte;

  if (fstat (self->fd, &status) != 0)
    return fail (self, error);
  if (S_ISDIR (status.st_mode))
    return refuse (self, CPROF_TRACE_ERROR_FOREIGN, "this is a folder, not a trace", error);
  if (isatty (self->fd))
    return refuse (self, CPROF_TRACE_ERROR_FOREIGN,
                   "this is a terminal. Name a trace, or pipe one in.", error);
  /* /dev/zero would fill the disk. /dev/null is just empty. */
  if ((S_ISCHR (status.st_mode) || S_ISBLK (status.st_mode)) && read (self->fd, &byte, 1) != 0)
    return refuse (self, CPROF_TRACE_ERROR_FOREIGN, "this is a device, not a trace", error);

  if (S_ISREG (status.st_mode) && lseek (self->fd, 0, SEEK_CUR) == 0)
    return TRUE;
  return spool_pipe (self, follow, progress, error);
}

static gboolean
identify (CprofInputFile *self, GError **error)
{
  CprofHeaderStatus status = cprof_native_sniff (self->fd, &self->header);

  if (status == CPROF_HEADER_EMPTY)
    return refuse (self, CPROF_TRACE_ERROR_EMPTY,
                   "the file is empty. Check that whatever made it ran to its end.", error);
  if (status == CPROF_HEADER_NEWER)
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_NEWER,
                   "%s: a newer cprof wrote this trace, in format %u; this one reads up to format "
                   "%d. Upgrade cprof to open it.",
                   self->name, self->header.version, CPROF_FORMAT_VERSION);
      return FALSE;
    }

  self->is_native = status != CPROF_HEADER_FOREIGN;
  if (status != CPROF_HEADER_OK)
    cprof_file_header_init (&self->header);
  lseek (self->fd, 0, SEEK_SET);
  return TRUE;
}

CprofInputFile *
cprof_input_file_open (const char *path, gboolean follow, const CprofProgress *progress,
                       GError **error)
{
  g_autoptr (CprofInputFile) self = g_new0 (CprofInputFile, 1);

  self->name = g_filename_display_name (cprof_path_label (path));
  self->pipe_fd = -1;
  /* Waiting for a FIFO's writer in open() could not be cancelled. */
  self->fd = g_str_equal (path, "-") ? fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open (path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (self->fd < 0)
    {
      fail (self, error);
      return NULL;
    }
  if (!make_regular (self, follow, progress, error) || !unpack_if_native (self, progress, error)
      || !identify (self, error))
    return NULL;

  /* This releases a program held by CPROF_WAIT. It fails only where no program can be waiting. */
  if (follow && self->is_native)
    cprof_live_take_role (self->fd, CPROF_ROLE_FOLLOWER);
  return g_steal_pointer (&self);
}

void
cprof_input_file_free (CprofInputFile *self)
{
  if (self->fd >= 0)
    close (self->fd);
  if (self->pipe_fd >= 0)
    close (self->pipe_fd);
  g_free (self->name);
  g_free (self);
}

gboolean
cprof_input_file_is_growing (CprofInputFile *self)
{
  return self->pipe_fd >= 0 || (self->is_native && cprof_live_is_written (self->fd));
}

gboolean
cprof_input_file_wait (CprofInputFile *self, gint64 deadline_us, GError **error)
{
  if (self->pipe_fd < 0)
    poll (NULL, 0, MAX (deadline_us - g_get_monotonic_time (), 0) / US_PER_MS);
  else
    do
      if (!pump (self, deadline_us, error))
        return FALSE;
    while (self->pipe_fd >= 0 && g_get_monotonic_time () < deadline_us);
  return TRUE;
}
