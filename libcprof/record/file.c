/* Claims room in a trace file, and maps it as chunks. */
#include "record/file.h"

#include "format/live.h"
#include "record/clock.h"
#include "record/host.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Events leave this fraction of the largest size to names, which symbols need at the very end. */
#define NAMES_SHARE 16
#define ZEROS_SIZE (64 * 1024)
#define N_ZERO_VECTORS 16
#define WINDOW_SIZE CPROF_LARGEST_CHUNK_SIZE

/* This runs for each chunk, inside a section. On NFS, fstat() would first write every changed page
 * of the file to the server. */
static bool
is_the_file (const CprofFile *file, int fd)
{
  struct stat status;
#ifdef STATX_INO
  struct statx cached;

  /* Older containers refuse statx(). */
  if (statx (fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &cached) == 0)
    return makedev (cached.stx_dev_major, cached.stx_dev_minor) == file->device
           && cached.stx_ino == file->inode;
#endif
  return fstat (fd, &status) == 0 && status.st_dev == file->device && status.st_ino == file->inode;
}

int
cprof_file_fd (CprofFile *file)
{
  int fd = __atomic_load_n (&file->fd, __ATOMIC_ACQUIRE);
  int reopened;

  if (is_the_file (file, fd))
    return fd;

  /* The host closed our descriptor and may have reused its number, so leave that alone. */
  reopened = cprof_host_open (cprof_file_path (file), O_RDWR | O_NONBLOCK);
  if (reopened < 0)
    return -1;
  if (!is_the_file (file, reopened))
    {
      close (reopened);
      return -1;
    }
  cprof_live_take_role (reopened, CPROF_ROLE_WRITER);
  if (__atomic_compare_exchange_n (&file->fd, &fd, reopened, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_ACQUIRE)
      || fd == reopened)
    return reopened;
  close (reopened);
  return fd;
}

static uint64_t
round_up (uint64_t value, uint64_t multiple)
{
  return (value + multiple - 1) / multiple * multiple;
}

/* Reserves the next range of the file, or as much as the limits leave. */
static unsigned
claim (CprofFile *file, CprofChunk *chunk, CprofChunkKind kind, size_t min_size, size_t wanted_size)
{
  uint64_t max_size = file->max_size, host_limit = cprof_host_file_limit ();
  uint64_t limit = host_limit < max_size ? host_limit : max_size;
  uint64_t offset = __atomic_load_n (&file->header->claimed, __ATOMIC_RELAXED);
  bool is_in_ring = kind == CPROF_CHUNK_EVENTS && file->ring != NULL;

  if (kind != CPROF_CHUNK_NAMES)
    limit -= limit / NAMES_SHARE;
  limit -= limit % CPROF_CHUNK_ALIGN;

  /* The page cache can back an aligned range with one large page, which is cheaper to fill and to
   * map. */
  do
    {
      uint64_t start = is_in_ring ? round_up (offset, file->ring_chunk_size) : offset;
      uint64_t end = start + wanted_size;

      if (start > limit || limit - start < min_size)
        return host_limit < max_size ? CPROF_DROP_FILE_LIMIT : CPROF_DROP_MAX_SIZE;
      if (wanted_size == CPROF_LARGEST_CHUNK_SIZE && min_size <= wanted_size / 2)
        end = round_up (end - wanted_size / 2, wanted_size);
      chunk->offset = start;
      chunk->size = (end < limit ? end : limit) - start;
    }
  while (!__atomic_compare_exchange_n (&file->header->claimed, &offset, chunk->offset + chunk->size,
                                       true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return 0;
}

/* Writing zeros reserves the disk space, without which a store could raise SIGBUS, and it fills the
 * page cache faster than faults would. Returns how many bytes it wrote. */
static size_t
fill (int fd, uint64_t offset, size_t size)
{
  static char zeros[ZEROS_SIZE];
  size_t done = 0;

  while (done < size)
    {
      struct iovec vectors[N_ZERO_VECTORS];
      int n_vectors = 0;
      ssize_t n;

      for (size_t left = size - done; left > 0 && n_vectors < N_ZERO_VECTORS; n_vectors++)
        {
          vectors[n_vectors] = (struct iovec){ zeros, left < ZEROS_SIZE ? left : ZEROS_SIZE };
          left -= vectors[n_vectors].iov_len;
        }
      n = pwritev (fd, vectors, n_vectors, offset + done);
      if (n > 0)
        done += n;
      else if (n == 0 || errno != EINTR)
        break;
    }
  return done;
}

static void
raise_to (uint64_t *place, uint64_t value)
{
  uint64_t seen = __atomic_load_n (place, __ATOMIC_RELAXED);

  while (seen < value
         && !__atomic_compare_exchange_n (place, &seen, value, true, __ATOMIC_RELEASE,
                                          __ATOMIC_RELAXED))
    ;
}

unsigned
cprof_file_grow (CprofFile *file, int fd, CprofChunk *chunk, CprofChunkKind kind, size_t min_size,
                 size_t wanted_size)
{
  unsigned cause = __atomic_load_n (&file->full_cause, __ATOMIC_RELAXED);

  if (cause != 0 && kind != CPROF_CHUNK_NAMES)
    return cause;

  cause = claim (file, chunk, kind, min_size, wanted_size);
  if (cause == 0)
    {
      chunk->size = fill (fd, chunk->offset, chunk->size) / CPROF_CHUNK_ALIGN * CPROF_CHUNK_ALIGN;
      if (chunk->size >= min_size)
        {
          raise_to (&file->header->size, chunk->offset + chunk->size);
          return 0;
        }
      cause = errno == ENOSPC || errno == EDQUOT ? CPROF_DROP_DISK_FULL : CPROF_DROP_SYSTEM;
    }

  __atomic_store_n (&file->full_cause, cause, __ATOMIC_RELAXED);
  __atomic_store_n (&file->header->full_cause, cause, __ATOMIC_RELAXED);
  return cause;
}

/* How far into its page a chunk starts, where pages are larger than the format's. */
static size_t
lead_of (const CprofChunk *chunk)
{
  return chunk->offset % getpagesize ();
}

/* Returns the first page of @chunk, or MAP_FAILED. */
static char *
map_pages (CprofChunk *chunk, int fd)
{
  uint64_t start = chunk->offset - lead_of (chunk);
  uint64_t window_offset = start - start % WINDOW_SIZE;
  bool wants_window =
      chunk->slot != 0 && chunk->offset + chunk->size <= window_offset + WINDOW_SIZE;
  char *pages;

  if (!wants_window || chunk->window.offset != window_offset)
    cprof_chunk_forget (chunk);
  if (!wants_window)
    return mmap (NULL, lead_of (chunk) + chunk->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                 start);

  /* It may reach past the end of the file: only the chunk is touched. */
  pages = chunk->window.pages
              ?: mmap (NULL, WINDOW_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, window_offset);
  if (pages == MAP_FAILED)
    return pages;
  chunk->window = (CprofFileWindow){ pages, window_offset };
  return pages + (start - window_offset);
}

bool
cprof_chunk_map (CprofChunk *chunk, int fd)
{
  size_t lead = lead_of (chunk);
  char *pages;

  chunk->header = NULL;
  pages = map_pages (chunk, fd);
  if (pages == MAP_FAILED)
    return false;

  chunk->header = (CprofChunkHeader *) (pages + lead);
  /* EFAULT stands for the SIGBUS that a store would get. Old kernels give EINVAL. */
  if (madvise (pages, lead + chunk->size, MADV_POPULATE_WRITE) != 0 && errno == EFAULT)
    cprof_chunk_forget (chunk);
  return chunk->header != NULL;
}

void
cprof_chunk_forget (CprofChunk *chunk)
{
  if (chunk->window.pages != NULL)
    munmap (chunk->window.pages, WINDOW_SIZE);
  else if (chunk->header != NULL)
    munmap ((char *) chunk->header - lead_of (chunk), lead_of (chunk) + chunk->size);
  chunk->window.pages = NULL;
  chunk->header = NULL;
}

void
cprof_chunk_blank (const CprofChunk *chunk)
{
  if (chunk->window.pages != NULL)
    cprof_host_remap (chunk->window.pages, WINDOW_SIZE, -1);
  else if (chunk->header != NULL)
    cprof_host_remap ((char *) chunk->header - lead_of (chunk), lead_of (chunk) + chunk->size, -1);
}

bool
cprof_file_start_chunk (CprofFile *file, int fd, CprofChunk *chunk, const CprofChunkHeader *fields)
{
  CprofChunkHeader header = *fields;

  if (!cprof_chunk_map (chunk, fd))
    return false;

  /* Clear the magic before reusing the chunk: a reader that still sees the old magic and serial
   * after copying it trusts the copy. */
  if (__atomic_exchange_n (&chunk->header->magic, 0, __ATOMIC_SEQ_CST) != 0)
    __atomic_fetch_add (&file->header->n_reused, 1, __ATOMIC_RELAXED);
  header.size = chunk->size;
  header.serial = __atomic_add_fetch (&file->header->n_serials, 1, __ATOMIC_SEQ_CST);
  *chunk->header = header;
  return true;
}

unsigned
cprof_file_begin_next_chunk (CprofFile *file, CprofChunk *chunk, const CprofChunkHeader *fields,
                             size_t min_size, size_t wanted_size)
{
  bool is_names = fields->kind == CPROF_CHUNK_NAMES;
  unsigned cause;
  int fd;

  *chunk = (CprofChunk){ .window = chunk->window };
  if (!is_names && cprof_file_is_closed (file))
    return CPROF_FILE_IS_CLOSED;
  if (min_size > CPROF_CHUNK_MAX_SIZE || (fd = cprof_file_fd (file)) < 0)
    return CPROF_DROP_SYSTEM;

  if ((is_names && fields->sequence == CPROF_NAMES_LASTING) || file->ring == NULL)
    cause = cprof_file_grow (file, fd, chunk, fields->kind, min_size,
                             wanted_size > min_size ? wanted_size : min_size);
  else if (min_size > file->ring_chunk_size)
    cause = CPROF_DROP_RING_BUSY;
  else
    cause = cprof_ring_take (file, fd, chunk);
  if (cause != 0)
    return cause;

  if (!cprof_file_start_chunk (file, fd, chunk, fields))
    {
      cprof_ring_release (file, chunk);
      return CPROF_DROP_SYSTEM;
    }
  return 0;
}

unsigned
cprof_file_begin_chunk (CprofFile *file, CprofChunk *chunk, const CprofChunkHeader *fields,
                        size_t min_size, size_t wanted_size)
{
  *chunk = (CprofChunk){ 0 };
  return cprof_file_begin_next_chunk (file, chunk, fields, min_size, wanted_size);
}

void
cprof_file_seal_chunk (CprofFile *file, CprofChunk *chunk, int64_t end_ns)
{
  if (chunk->header == NULL)
    return;

  if (chunk->header->used <= chunk->size - sizeof *chunk->header)
    {
      cprof_chunk_seal (chunk->header, end_ns);
      if (chunk->has_only_edges)
        __atomic_store_n (&chunk->header->sealed, 1 | CPROF_SEAL_ONLY_EDGES, __ATOMIC_RELEASE);
    }
  if (chunk->window.pages == NULL)
    cprof_chunk_forget (chunk);
  chunk->header = NULL;
  cprof_ring_release (file, chunk);
}

void
cprof_file_end_chunk (CprofFile *file, CprofChunk *chunk, int64_t end_ns)
{
  cprof_file_seal_chunk (file, chunk, end_ns);
  cprof_chunk_forget (chunk);
}

void
cprof_file_confiscate_chunk (CprofFile *file, const CprofChunk *chunk)
{
  CprofChunk view = *chunk;
  int fd;

  if (chunk->header == NULL)
    return;

  cprof_chunk_blank (chunk);
  view.window.pages = NULL;
  fd = cprof_file_fd (file);
  if (fd >= 0 && cprof_chunk_map (&view, fd))
    cprof_file_end_chunk (file, &view, cprof_clock_system_ns (CLOCK_MONOTONIC));
}
