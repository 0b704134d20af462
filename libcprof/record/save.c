/* Copies the open trace to a complete file of its own, while every writer goes on. */
#include "record/recorder.h"

#include "format/live.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct
{
  int from;
  int to;
  uint64_t size; /* of the copy so far */
  CprofChunkHeader *buffer;
  size_t buffer_size;
} Copy;

static int
copy_chunk (Copy *copy, uint64_t offset, const CprofChunkHeader *chunk)
{
  size_t size = cprof_chunk_size_for (chunk->used);
  CprofCopyStatus status;

  if (copy->buffer == NULL || size > copy->buffer_size)
    {
      free (copy->buffer);
      copy->buffer = malloc (copy->buffer_size = size);
      if (copy->buffer == NULL)
        return -ENOMEM;
    }

  status = cprof_live_copy_payload (copy->from, offset, chunk, 0, copy->buffer + 1);
  if (status != CPROF_COPY_OK)
    return status == CPROF_COPY_REUSED ? 0 : -EIO;

  *copy->buffer = *chunk;
  copy->buffer->size = size;
  memset (cprof_chunk_payload (copy->buffer) + chunk->used, 0, size - sizeof *chunk - chunk->used);
  cprof_chunk_publish (copy->buffer);
  if (!chunk->sealed)
    cprof_chunk_seal (copy->buffer,
                      chunk->pid == getpid () ? cprof_clock_system_ns (CLOCK_MONOTONIC) : 0);
  copy->size += size;
  return cprof_host_write (copy->to, copy->buffer, size, copy->size - size);
}

static int
copy_chunks (Copy *copy, bool names)
{
  struct stat status;
  int result = fstat (copy->from, &status) == 0 ? 0 : -errno;

  for (uint64_t offset = CPROF_CHUNK_ALIGN; result == 0 && offset < (uint64_t) status.st_size;)
    {
      CprofChunkHeader chunk;

      if (!cprof_live_read_chunk (copy->from, offset, &chunk))
        {
          offset += CPROF_CHUNK_ALIGN;
          continue;
        }
      if (chunk.kind != CPROF_CHUNK_RING && (chunk.kind == CPROF_CHUNK_NAMES) == names)
        result = copy_chunk (copy, offset, &chunk);
      offset += chunk.size;
    }
  return result;
}

static int
copy_header (Copy *copy)
{
  union
  {
    CprofFileHeader header;
    char bytes[CPROF_CHUNK_ALIGN];
  } page = { .bytes = { 0 } };

  if (pread (copy->from, &page.header, sizeof page.header, 0) != sizeof page.header)
    return -EIO;
  page.header.writer_protocol = 0;
  page.header.file_id = cprof_random_id ();
  page.header.inode = 0;
  page.header.state |= CPROF_FILE_COMPLETE | CPROF_FILE_CLOSED;
  page.header.claimed = page.header.size = copy->size;
  cprof_file_header_finish (&page.header);
  return cprof_host_write (copy->to, &page, sizeof page, 0);
}

static int
save (int fd, const char *path)
{
  Copy copy = { .from = fd, .size = CPROF_CHUNK_ALIGN };
  CprofDraft draft;
  int result = cprof_draft_open (&draft, path);

  if (result != 0)
    return result;

  /* Names go last, so that they cover every event that was copied. */
  copy.to = draft.fd;
  result = copy_chunks (&copy, false);
  if (result == 0)
    result = copy_chunks (&copy, true);
  if (result == 0)
    result = copy_header (&copy);
  result = cprof_draft_install (&draft, result);
  close (draft.fd);
  free (copy.buffer);
  return result;
}

int
cprof_recording_save (const char *path)
{
  CprofShield shield;
  int fd, result, cancel_state;

  /* With a descriptor of its own, the copy need not hold the file lock or keep signals blocked. */
  if (!cprof_process_use_file (&shield, cprof_open_trace ()))
    return -ENOENT;
  fd = fcntl (cprof_file_fd (&cprof_recorder.file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  result = -errno;
  cprof_process_release_file (&shield);
  if (fd < 0)
    return result;

  pthread_setcancelstate (PTHREAD_CANCEL_DISABLE, &cancel_state);
  result = save (fd, path);
  close (fd);
  pthread_setcancelstate (cancel_state, NULL);
  return result;
}
