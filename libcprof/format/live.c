/* Locks that tell who has a file open, and reads that a writer cannot tear. */
#include "format/live.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The fences here order the kernel's copies, which ThreadSanitizer does not watch anyway. */
#if defined __SANITIZE_THREAD__ && !defined __clang__ && __GNUC__ >= 11
#pragma GCC diagnostic ignored "-Wtsan"
#endif

#define MAX_HEADER_READS 100
#define STAT_FIELDS_FROM_STATE_TO_BIRTH 19

int
cprof_live_take_role (int fd, CprofRole role)
{
  struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = role, .l_len = 1 };

  return fcntl (fd, F_OFD_SETLK, &lock) == 0 ? 0 : -errno;
}

bool
cprof_live_has_role (int fd, CprofRole role)
{
  struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = role, .l_len = 1 };

  return fcntl (fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool
read_fully (int fd, void *dest, size_t size, uint64_t offset)
{
  for (size_t done = 0; done < size;)
    {
      ssize_t n = pread (fd, (char *) dest + done, size - done, offset + done);

      if (n > 0)
        done += n;
      else if (n == 0 || errno != EINTR)
        return false;
    }
  return true;
}

/* An exec closes the owner's descriptor, which drops its lock until it opens the file again. */
static bool
owner_lives (int fd, const CprofFileHeader *header)
{
  char boot_id[sizeof header->boot_id];
  struct stat status;

  if (header->owner_birth == 0 || header->owner_pid <= 0 || fstat (fd, &status) != 0
      || status.st_ino != header->inode)
    return false;

  cprof_live_boot_id (boot_id);
  return strcmp (boot_id, header->boot_id) == 0
         && cprof_live_process_birth (header->owner_pid) == header->owner_birth;
}

bool
cprof_live_is_written (int fd)
{
  bool has_writer = cprof_live_has_role (fd, CPROF_ROLE_WRITER);
  CprofFileHeader bytes, header;

  if (!read_fully (fd, &bytes, sizeof bytes, 0)
      || cprof_file_header_read (&header, &bytes, sizeof bytes) != CPROF_HEADER_OK)
    return has_writer;
  if (header.state & CPROF_FILE_CLOSED)
    return false;
  return has_writer || (!(header.state & CPROF_FILE_COMPLETE) && owner_lives (fd, &header));
}

bool
cprof_live_read_chunk (int fd, uint64_t offset, CprofChunkHeader *chunk)
{
  CprofChunkHeader again;

  if (!read_fully (fd, chunk, sizeof *chunk, offset) || chunk->magic != CPROF_CHUNK_MAGIC)
    return false;

  /* The kernel may copy the header while a writer changes it, so read it until it is stable. A
   * length can be trusted once a later read gives no less, and a seal once two reads agree. */
  for (int i = 0; i < MAX_HEADER_READS; i++)
    {
      __atomic_thread_fence (__ATOMIC_ACQUIRE);
      if (!read_fully (fd, &again, sizeof again, offset))
        return false;
      if (memcmp (chunk, &again, sizeof again) == 0)
        break;
      if (!chunk->sealed && !again.sealed && chunk->used <= again.used
          && memcmp (chunk, &again, offsetof (CprofChunkHeader, used)) == 0)
        break;
      *chunk = again;
    }
  return cprof_chunk_is_valid (chunk);
}

CprofCopyStatus
cprof_live_copy_payload (int fd, uint64_t offset, const CprofChunkHeader *chunk, uint32_t start,
                         void *dest)
{
  CprofChunkHeader after;

  __atomic_thread_fence (__ATOMIC_ACQUIRE);
  if (start > chunk->used
      || !read_fully (fd, dest, chunk->used - start, offset + sizeof *chunk + start))
    return CPROF_COPY_FAILED;

  __atomic_thread_fence (__ATOMIC_ACQUIRE);
  if (!read_fully (fd, &after, sizeof after, offset))
    return CPROF_COPY_FAILED;
  return after.magic == CPROF_CHUNK_MAGIC && after.serial == chunk->serial ? CPROF_COPY_OK
                                                                           : CPROF_COPY_REUSED;
}

size_t
cprof_live_read_text (const char *path, char *text, size_t size)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  ssize_t length = fd >= 0 ? read (fd, text, size - 1) : 0;

  if (fd >= 0)
    close (fd);
  if (length < 0)
    length = 0;
  text[length] = '\0';
  return length;
}

uint64_t
cprof_live_process_birth (pid_t pid)
{
  char path[32] = "/proc/self/stat", text[512];
  const char *field;

  if (pid != 0)
    snprintf (path, sizeof path, "/proc/%d/stat", pid);
  cprof_live_read_text (path, text, sizeof text);

  /* The name, in brackets, may hold anything. */
  field = strrchr (text, ')');
  if (field == NULL || field[1] == '\0' || (pid != 0 && field[2] == 'Z'))
    return 0;
  field++;
  for (int i = 0; i < STAT_FIELDS_FROM_STATE_TO_BIRTH && field != NULL; i++)
    field = strchr (field + 1, ' ');
  return field != NULL ? strtoull (field, NULL, 10) : 0;
}

void
cprof_live_boot_id (char boot_id[40])
{
  size_t length;

  cprof_live_read_text ("/proc/sys/kernel/random/boot_id", boot_id, 40);
  length = strcspn (boot_id, "\n");
  memset (boot_id + length, 0, 40 - length);
}
