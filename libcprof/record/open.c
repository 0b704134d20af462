/* Creates, joins and closes trace files. */
#include "format/live.h"
#include "record/clock.h"
#include "record/file.h"
#include "record/host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_MAX_SIZE (UINT64_C (16) << 30)
#define MIN_MAX_SIZE (4 * CPROF_CHUNK_ALIGN)
#define FOLLOWER_POLL_NS 10000000

static uint64_t
pid_namespace (void)
{
  struct stat status;

  return stat ("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

static uint64_t
choose_size (uint64_t option, const char *variable)
{
  return option != 0 ? option : cprof_host_getenv_size (variable);
}

static void
fill_header (CprofFileHeader *header, int fd, const CprofWriterOptions *options)
{
  uint64_t keep_latest_bytes = choose_size (options->keep_latest_bytes, "CPROF_KEEP_LATEST");
  struct stat status;

  cprof_file_header_init (header);
  header->writer_protocol = CPROF_WRITER_PROTOCOL;
  header->file_id = cprof_random_id ();
  cprof_live_boot_id (header->boot_id);
  header->owner_pid = getpid ();
  header->owner_birth = cprof_live_process_birth (0);
  header->owner_pid_namespace = pid_namespace ();
  header->inode = fstat (fd, &status) == 0 ? status.st_ino : 0;

  header->max_size = choose_size (options->max_bytes, "CPROF_MAX_SIZE");
  if (header->max_size < MIN_MAX_SIZE)
    header->max_size = header->max_size != 0 ? MIN_MAX_SIZE : DEFAULT_MAX_SIZE;
  if (options->is_for_samples && keep_latest_bytes > header->max_size / 2)
    keep_latest_bytes = header->max_size / 2;
  cprof_ring_plan (header, keep_latest_bytes);

  header->zero_ns = header->origin_monotonic_ns = cprof_clock_system_ns (CLOCK_MONOTONIC);
  header->origin_wall_ns = cprof_clock_system_ns (CLOCK_REALTIME);
  header->claimed = header->size = CPROF_CHUNK_ALIGN;
  cprof_file_header_finish (header);
}

void
cprof_file_inherit (CprofFile *file)
{
  bool shares_pids = file->ring_length != 0 && file->owner_pid_namespace != 0
                     && file->owner_pid_namespace == pid_namespace ();

  file->is_owner = false;
  file->ring_holder = shares_pids ? getpid () : 0;
}

static int
map (CprofFile *file, int fd, bool is_new)
{
  if (file->header == NULL && (file->header = cprof_host_map (CPROF_CHUNK_ALIGN)) == NULL)
    return -ENOMEM;
  /* Of the file systems without shared mappings, FUSE says ENODEV, and 9p says EINVAL. */
  if (!cprof_host_remap (file->header, CPROF_CHUNK_ALIGN, fd))
    return errno == EINVAL ? -ENODEV : -errno;
  return cprof_ring_open (file, is_new);
}

/* Takes over @fd, for which @header was just written or read. */
static int
adopt (CprofFile *file, int fd, const char *path, const CprofFileHeader *header, bool is_new)
{
  struct stat status;

  file->fd = fd;
  file->ring = NULL;
  if (fstat (fd, &status) != 0)
    return -errno;
  file->device = status.st_dev;
  file->inode = status.st_ino;
  file->full_cause = 0;
  file->max_size = header->max_size;
  file->ring_length = header->ring_length;
  file->ring_chunk_size = header->ring_chunk_size;
  file->owner_pid_namespace = header->owner_pid_namespace;
  cprof_file_inherit (file);
  snprintf (file->join_value, sizeof file->join_value, "%016" PRIx64 ":%s", header->file_id, path);

  /* Where the file system has no locks, readers still have the owner's pid to go by. */
  cprof_live_take_role (fd, CPROF_ROLE_WRITER);

  return map (file, fd, is_new);
}

static void
unmap_ring (CprofFile *file)
{
  CprofChunk ring = {
    .header = file->ring,
    .offset = CPROF_CHUNK_ALIGN,
    .size = cprof_chunk_size_for (file->ring_length * sizeof (CprofRingSlot)),
  };

  cprof_chunk_forget (&ring);
  file->ring = NULL;
}

static void
release (CprofFile *file, int fd)
{
  unmap_ring (file);
  if (file->header != NULL)
    cprof_host_remap (file->header, CPROF_CHUNK_ALIGN, -1);
  if (fd >= 0)
    close (fd);
  file->fd = -1;
  file->is_owner = false;
}

/* A file with no name, which joiners and readers open like any other, through /proc. */
static int
open_in_memory (CprofDraft *draft)
{
  draft->fd = memfd_create ("cprof", MFD_CLOEXEC);
  if (draft->fd < 0)
    return -errno;
  snprintf (draft->path, sizeof draft->path, "/proc/self/fd/%d", draft->fd);
  return 0;
}

/* Valgrind aborts when it joins neighbouring mappings of one file that were made under two names,
 * so none may date from before the file got its own. */
static int
map_again (CprofFile *file)
{
  unmap_ring (file);
  return map (file, file->fd, false);
}

int
cprof_file_create (CprofFile *file, const char *path, const CprofWriterOptions *options)
{
  union
  {
    CprofFileHeader header;
    char bytes[CPROF_CHUNK_ALIGN];
  } page = { .bytes = { 0 } };
  CprofDraft draft;
  int result = path != NULL ? cprof_draft_open (&draft, path) : open_in_memory (&draft);

  if (result != 0)
    return result;

  fill_header (&page.header, draft.fd, options != NULL ? options : &(CprofWriterOptions){ 0 });
  result = cprof_host_write (draft.fd, &page, sizeof page, 0);
  if (result == 0)
    result = adopt (file, draft.fd, draft.path, &page.header, true);
  if (path != NULL)
    result = cprof_draft_install (&draft, result);
  if (path != NULL && result == 0)
    result = map_again (file);
  if (result != 0)
    release (file, draft.fd);
  file->is_owner = result == 0;
  return result;
}

static bool
names_this_process (const CprofFileHeader *header)
{
  char boot_id[sizeof header->boot_id];

  if (header->owner_pid != getpid ())
    return false;
  cprof_live_boot_id (boot_id);
  return header->owner_birth == cprof_live_process_birth (0)
         && header->owner_pid_namespace == pid_namespace ()
         && memcmp (boot_id, header->boot_id, sizeof boot_id) == 0;
}

/* With no @file_id, takes only a file that this process created. */
static int
join (CprofFile *file, const char *path, const uint64_t *file_id)
{
  int fd = cprof_host_open (path, O_RDWR | O_NONBLOCK);
  CprofFileHeader bytes, header;
  CprofHeaderStatus status;
  ssize_t length;
  int result;

  if (fd < 0)
    return errno == ENOENT ? -ESTALE : -errno;

  length = pread (fd, &bytes, sizeof bytes, 0);
  status = cprof_file_header_read (&header, &bytes, length > 0 ? length : 0);
  if (status == CPROF_HEADER_NEWER
      || (status == CPROF_HEADER_OK && header.writer_protocol > CPROF_WRITER_PROTOCOL))
    result = -EPROTO;
  else if (status != CPROF_HEADER_OK || header.writer_protocol == 0
           || (header.state & CPROF_FILE_CLOSED)
           || !(file_id != NULL ? header.file_id == *file_id
                                : header.owner_birth != 0 && names_this_process (&header)))
    result = -ESTALE;
  else
    result = adopt (file, fd, path, &header, false);

  if (result != 0)
    release (file, fd);
  return result;
}

int
cprof_file_join (CprofFile *file, const char *join_value)
{
  char *end;
  uint64_t file_id = strtoull (join_value, &end, 16);

  if (end + 1 != join_value + CPROF_JOIN_PREFIX_LENGTH || *end != ':' || end[1] != '/')
    return -EINVAL;
  return join (file, end + 1, &file_id);
}

int
cprof_file_join_own (CprofFile *file, const char *path)
{
  char absolute[PATH_MAX];
  struct stat status;

  if (realpath (path, absolute) == NULL || stat (absolute, &status) != 0
      || !S_ISREG (status.st_mode))
    return -ESTALE;
  return join (file, absolute, NULL);
}

bool
cprof_file_was_created_here (const CprofFile *file)
{
  return names_this_process (file->header);
}

void
cprof_file_close (CprofFile *file, CprofFileState state)
{
  if (file->is_owner)
    __atomic_fetch_or (&file->header->state, state, __ATOMIC_RELEASE);
  release (file, cprof_file_fd (file));
}

/* Quotes @path for a shell, unless it needs none. */
static void
quote (char *out, size_t size, const char *path)
{
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
  bool is_plain = path[strspn (path, plain)] == '\0';
  const char *limit = out + size - sizeof "'\\'''";

  if (!is_plain)
    *out++ = '\'';
  for (; *path != '\0' && out < limit; path++)
    out = *path == '\'' ? stpcpy (out, "'\\''") : mempcpy (out, path, 1);
  stpcpy (out, is_plain ? "" : "'");
}

/* Sleeps briefly. Returns -EINTR if a signal that asks the program to end was handled. Other
 * signals stay blocked until the sleep is over. */
static int
nap (void)
{
  static const int requests[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
  sigset_t blocked, during;

  pthread_sigmask (SIG_BLOCK, NULL, &blocked);
  sigfillset (&during);
  for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
    if (!sigismember (&blocked, requests[i]))
      sigdelset (&during, requests[i]);
  return ppoll (NULL, 0, &(struct timespec){ 0, FOLLOWER_POLL_NS }, &during) == 0 ? 0 : -EINTR;
}

int
cprof_file_wait_for_follower (CprofFile *file)
{
  const char *wait = cprof_host_getenv ("CPROF_WAIT");
  char quoted[450];
  int fd, result = 0;

  if (wait == NULL || strcmp (wait, "0") == 0 || !file->is_owner)
    return 0;

  /* A descriptor of its own, since another thread may stop the recording meanwhile. */
  fd = cprof_host_open (cprof_file_path (file), O_RDONLY | O_NONBLOCK);
  if (fd < 0)
    return 0;
  quote (quoted, sizeof quoted, cprof_file_path (file));
  cprof_host_warn ("waiting for a reader: run `cprof view %s` or `cprof stream %s`", quoted,
                   quoted);

  while (result == 0 && !cprof_live_has_role (fd, CPROF_ROLE_FOLLOWER)
         && cprof_live_is_written (fd))
    result = nap ();
  close (fd);
  return result;
}
