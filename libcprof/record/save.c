/* Copies the open trace to a complete file of its own, while every writer goes on. */
#include "record/save.h"

#include "format/encode.h"
#include "format/live.h"
#include "record/clock.h"
#include "record/file.h"
#include "record/host.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct
{
  int from;
  int to;
  uint64_t size;      /* of the copy so far */
  uint64_t n_serials; /* when it began */
  CprofChunkHeader *buffer;
  size_t buffer_size;
} Copy;

/* Its open sections are then open until now. */
static bool
is_of_living_thread (const CprofChunkHeader *chunk)
{
  return chunk->kind == CPROF_CHUNK_EVENTS
         && (chunk->pid == getpid ()
             || syscall (SYS_tgkill, (pid_t) chunk->pid, (pid_t) chunk->tid, 0) == 0);
}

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
                      is_of_living_thread (chunk) ? cprof_clock_system_ns (CLOCK_MONOTONIC) : 0);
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
      /* Of the samples that came while copying, only some would be found. */
      if (chunk.kind != CPROF_CHUNK_RING && (chunk.kind == CPROF_CHUNK_NAMES) == names
          && (chunk.kind != CPROF_CHUNK_SAMPLES || chunk.serial <= copy->n_serials))
        result = copy_chunk (copy, offset, &chunk);
      offset += chunk.size;
    }
  return result;
}

static int
add_facts (Copy *copy, const CprofRecord *facts, size_t n_facts)
{
  size_t size = 0;
  CprofChunkHeader *chunk;
  uint8_t *end;
  int result;

  for (size_t i = 0; i < n_facts; i++)
    size += cprof_record_max_size (&facts[i]);
  chunk = calloc (1, size = cprof_chunk_size_for (size));
  if (chunk == NULL)
    return -ENOMEM;

  *chunk =
      (CprofChunkHeader){ .kind = CPROF_CHUNK_NAMES, .size = size, .serial = ++copy->n_serials };
  end = cprof_chunk_payload (chunk);
  for (size_t i = 0; i < n_facts; i++)
    end = cprof_encode_record (end, &(CprofCodecState){ 0 }, &facts[i]);
  chunk->used = end - cprof_chunk_payload (chunk);
  cprof_chunk_publish (chunk);
  cprof_chunk_seal (chunk, 0);
  result = cprof_host_write (copy->to, chunk, size, copy->size);
  copy->size += size;
  free (chunk);
  return result;
}

static int
count_serials (Copy *copy)
{
  return pread (copy->from, &copy->n_serials, sizeof copy->n_serials,
                offsetof (CprofFileHeader, n_serials))
                 == sizeof copy->n_serials
             ? 0
             : -EIO;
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
  page.header.n_serials++; /* for the facts */
  page.header.state |= CPROF_FILE_COMPLETE | CPROF_FILE_CLOSED;
  page.header.claimed = page.header.size = copy->size;
  cprof_file_header_finish (&page.header);
  return cprof_host_write (copy->to, &page, sizeof page, 0);
}

int
cprof_save_copy (int fd, const char *path, const CprofRecord *facts, size_t n_facts)
{
  Copy copy = { .from = fd, .size = CPROF_CHUNK_ALIGN };
  CprofDraft draft;
  int result = cprof_draft_open (&draft, path);

  if (result != 0)
    return result;

  /* Names go last, so that they cover every event that was copied. */
  copy.to = draft.fd;
  result = count_serials (&copy);
  if (result == 0)
    result = copy_chunks (&copy, false);
  if (result == 0)
    result = copy_chunks (&copy, true);
  if (result == 0 && n_facts > 0 && (result = count_serials (&copy)) == 0)
    result = add_facts (&copy, facts, n_facts);
  if (result == 0)
    result = copy_header (&copy);
  result = cprof_draft_install (&draft, result);
  close (draft.fd);
  free (copy.buffer);
  return result;
}
