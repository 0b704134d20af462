/* Buffers output, and swaps a finished file in for its target. */
#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define BUFFER_BYTES (256 * 1024)
#define MAX_LINKS 40

typedef struct
{
  CprofOutput cursor;
  CprofDrainFunc drain;
  gpointer data;
  GDestroyNotify destroy;
  GError *error;
  uint64_t n_drained;
  char buffer[BUFFER_BYTES];
} Buffer;

typedef struct
{
  int fd;
  char *name;   /* for messages */
  char *target; /* what the draft replaces; NULL when writing straight through */
  char *draft;  /* NULL while the draft has no name, so that a kill leaves nothing behind */
} File;

CprofOutput *
cprof_output_new (CprofDrainFunc drain, gpointer data, GDestroyNotify destroy)
{
  Buffer *self = g_new0 (Buffer, 1);

  self->cursor = (CprofOutput){ self->buffer, self->buffer + BUFFER_BYTES };
  self->drain = drain;
  self->data = data;
  self->destroy = destroy;
  return &self->cursor;
}

static void
drain_buffer (Buffer *self, gboolean is_last)
{
  size_t length = (size_t) (self->cursor.next - self->buffer);

  if (self->error == NULL && (length > 0 || is_last))
    self->drain (self->buffer, length, is_last, self->data, &self->error);
  self->n_drained += length;
  self->cursor.next = self->buffer;
}

void
cprof_output_flush (CprofOutput *self)
{
  drain_buffer ((Buffer *) self, FALSE);
}

gboolean
cprof_output_check (CprofOutput *self, GError **error)
{
  const GError *kept = ((Buffer *) self)->error;

  if (kept != NULL)
    g_propagate_error (error, g_error_copy (kept));
  return kept == NULL;
}

gboolean
cprof_output_commit (CprofOutput *self, GError **error)
{
  drain_buffer ((Buffer *) self, TRUE);
  return cprof_output_check (self, error);
}

void
cprof_output_free (CprofOutput *self)
{
  Buffer *buffer = (Buffer *) self;

  if (self == NULL)
    return;
  if (buffer->destroy != NULL)
    buffer->destroy (buffer->data);
  g_clear_error (&buffer->error);
  g_free (buffer);
}

uint64_t
cprof_output_offset (const CprofOutput *self)
{
  const Buffer *buffer = (const Buffer *) self;

  return buffer->n_drained + (uint64_t) (self->next - buffer->buffer);
}

void
cprof_output_write (CprofOutput *self, const void *bytes, size_t length)
{
  const char *rest = bytes;

  while (length > 0)
    {
      char *room = cprof_output_reserve (self, 1);
      size_t n = MIN (length, (size_t) (self->limit - room));

      memcpy (room, rest, n);
      self->next += n;
      rest += n;
      length -= n;
    }
}

void
cprof_output_printf (CprofOutput *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  cprof_output_puts (self, text);
}

/* Reports errno. */
static gboolean
fail (const File *file, GError **error)
{
  int code = errno;

  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), "cannot write %s: %s",
               file->name, g_strerror (code));
  return FALSE;
}

static char *
new_draft_name (const File *file)
{
  g_autofree char *folder = g_path_get_dirname (file->target);

  return g_strdup_printf ("%s/.cprof-%08x%08x.part", folder, g_random_int (), g_random_int ());
}

static gboolean
finish_file (File *file, GError **error)
{
  if (file->target != NULL && file->draft == NULL)
    {
      g_autofree char *source = g_strdup_printf ("/proc/self/fd/%d", file->fd);
      g_autofree char *draft = new_draft_name (file);

      if (linkat (AT_FDCWD, source, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) != 0)
        return fail (file, error);
      file->draft = g_steal_pointer (&draft);
    }
  /* A network file system may report a full disk only here. */
  if (close (g_steal_fd (&file->fd)) != 0 && errno != EINTR)
    return fail (file, error);
  if (file->target != NULL && rename (file->draft, file->target) != 0)
    return fail (file, error);
  g_clear_pointer (&file->draft, g_free);
  return TRUE;
}

static gboolean
drain_to_file (const char *bytes, size_t length, gboolean is_last, gpointer data, GError **error)
{
  File *file = data;

  while (length > 0)
    {
      ssize_t n = write (file->fd, bytes, length);

      if (n >= 0)
        {
          bytes += n;
          length -= (size_t) n;
        }
      else if (errno == EAGAIN)
        g_poll (&(GPollFD){ .fd = file->fd, .events = G_IO_OUT }, 1, -1);
      else if (errno != EINTR)
        return fail (file, error);
    }
  return !is_last || finish_file (file, error);
}

static void
free_file (gpointer data)
{
  File *file = data;

  if (file->fd >= 0)
    close (file->fd);
  if (file->draft != NULL)
    unlink (file->draft);
  g_free (file->draft);
  g_free (file->target);
  g_free (file->name);
  g_free (file);
}

/* Returns where the links at @path lead, even if nothing is there. Returns NULL for a link to an
 * open descriptor, such as /dev/stdout, whose file is somebody else's to replace. */
static char *
follow_links (const char *path)
{
  g_autofree char *current = g_strdup (path);

  for (int i = 0; i < MAX_LINKS; i++)
    {
      g_autofree char *link = g_file_read_link (current, NULL);
      g_autofree char *folder = g_path_get_dirname (current);
      struct statfs system;

      if (link == NULL)
        break;
      if (statfs (folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
        return NULL;
      g_free (current);
      current = g_path_is_absolute (link) ? g_strdup (link) : g_build_filename (folder, link, NULL);
    }
  return g_steal_pointer (&current);
}

static int
open_draft (File *file)
{
  g_autofree char *folder = g_path_get_dirname (file->target);
  g_autofree char *draft = new_draft_name (file);
  int fd = -1;

  if (access ("/proc/self/fd", X_OK) == 0)
    fd = open (folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (fd >= 0)
    return fd;
  fd = open (draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (fd >= 0)
    file->draft = g_steal_pointer (&draft);
  return fd;
}

/* Returns FALSE with errno set. */
static gboolean
open_path (File *file, const char *path)
{
  struct stat old;
  gboolean exists = stat (path, &old) == 0;

  if (!exists && (errno != ENOENT || *path == '\0'))
    return FALSE;
  if (!exists || S_ISREG (old.st_mode))
    file->target = follow_links (path);
  if (file->target == NULL)
    {
      file->fd = open (path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
      return file->fd >= 0;
    }

  /* A rename would get round the file's own protection. */
  if (exists && access (file->target, W_OK) != 0)
    return FALSE;
  file->fd = open_draft (file);
  /* Some file systems have no permissions to keep. */
  if (file->fd >= 0 && exists)
    (void) fchmod (file->fd, old.st_mode & 0777);
  return file->fd >= 0;
}

CprofOutput *
cprof_output_open_plain (const char *path, GError **error)
{
  gboolean is_stdout = g_str_equal (path, "-");
  File *file = g_new0 (File, 1);

  file->name = is_stdout ? g_strdup ("to standard output") : g_utf8_make_valid (path, -1);
  file->fd = is_stdout ? fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
  if (is_stdout ? file->fd < 0 : !open_path (file, path))
    {
      fail (file, error);
      free_file (file);
      return NULL;
    }
  return cprof_output_new (drain_to_file, file, free_file);
}
