/* Keep-latest mode: a table, shared by all writers, of the chunks that are filled in turn. */
#include "record/file.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

/* Every live thread holds a chunk, so the ring wants many; large ones make recording cheaper. */
#define WANTED_LENGTH 1024
#define MIN_LENGTH 16

/* The names of a process take a page at least. */
#define BYTES_PER_LASTING_PROCESS (128 << 10)
#define MIN_LASTING_PROCESSES 4
#define MAX_LASTING_PROCESSES 256

static CprofRingSlot *
slot_at (const CprofFile *file, uint64_t index)
{
  return (CprofRingSlot *) cprof_chunk_payload (file->ring) + index;
}

void
cprof_ring_plan (CprofFileHeader *header, uint64_t keep_latest_bytes)
{
  uint32_t size = CPROF_CHUNK_ALIGN;

  if (keep_latest_bytes == 0)
    return;
  if (keep_latest_bytes > header->max_size)
    keep_latest_bytes = header->max_size;

  while (size < CPROF_LARGEST_CHUNK_SIZE && keep_latest_bytes / size / 2 >= WANTED_LENGTH)
    size *= 2;
  header->ring_chunk_size = size;
  header->ring_length = keep_latest_bytes / size;
  if (header->ring_length < MIN_LENGTH)
    header->ring_length = MIN_LENGTH;
}

int
cprof_ring_open (CprofFile *file, bool create)
{
  CprofChunk chunk = { .offset = CPROF_CHUNK_ALIGN };

  if (file->ring_length == 0)
    return 0;
  if (file->ring_length > CPROF_CHUNK_MAX_SIZE / 2 / sizeof (CprofRingSlot))
    return -EINVAL;

  chunk.size = cprof_chunk_size_for (file->ring_length * sizeof (CprofRingSlot));
  if (create)
    {
      unsigned cause =
          cprof_file_grow (file, file->fd, &chunk, CPROF_CHUNK_RING, chunk.size, chunk.size);

      if (cause != 0)
        return cause == CPROF_DROP_DISK_FULL ? -ENOSPC : -EFBIG;
    }
  if (!cprof_chunk_map (&chunk, file->fd))
    return -ENOMEM;
  if (create)
    {
      *chunk.header = (CprofChunkHeader){ .kind = CPROF_CHUNK_RING, .size = chunk.size };
      chunk.header->serial = ++file->header->n_serials;
      cprof_chunk_publish (chunk.header);
      cprof_chunk_seal (chunk.header, 0);
    }
  file->ring = chunk.header;
  return 0;
}

/* A process that is killed, or calls _exit(), leaves its chunks unsealed for good. */
bool
cprof_ring_holder_has_died (const CprofFile *file, uint64_t holder)
{
  pid_t pid = (pid_t) (holder & INT32_MAX);

  return file->ring_holder != 0 && pid != 0 && (uint64_t) pid != file->ring_holder
         && kill (pid, 0) != 0 && errno == ESRCH;
}

static bool
try_to_hold (CprofFile *file, CprofRingSlot *slot, uint64_t turn, bool is_choosy)
{
  uint64_t holder = __atomic_load_n (&slot->holder, __ATOMIC_ACQUIRE);
  uint64_t released_turn = __atomic_load_n (&slot->released_turn, __ATOMIC_RELAXED);

  if (holder != 0 && !cprof_ring_holder_has_died (file, holder))
    return false;
  /* A quiet thread's chunk may be old and yet end with recent events. */
  if (is_choosy && released_turn != 0
      && (int64_t) (turn - released_turn) < (int64_t) file->ring_length / 2)
    return false;
  return __atomic_compare_exchange_n (&slot->holder, &holder, CPROF_RING_HELD | file->ring_holder,
                                      false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

unsigned
cprof_ring_take (CprofFile *file, int fd, CprofChunk *chunk)
{
  unsigned cause = CPROF_DROP_RING_BUSY;
  size_t size = file->ring_chunk_size;
  uint64_t length = file->ring_length;

  /* Go round the ring at most twice, skipping recently sealed chunks the first time. */
  for (uint64_t i = 0; length != 0 && i < 2 * length; i++)
    {
      uint64_t turn = __atomic_fetch_add (&file->header->ring_turn, 1, __ATOMIC_RELAXED);
      CprofRingSlot *slot = slot_at (file, turn % length);

      if (!try_to_hold (file, slot, turn, i < length))
        continue;

      chunk->slot = turn % length + 1;
      chunk->size = size;
      chunk->offset = __atomic_load_n (&slot->offset, __ATOMIC_RELAXED);
      if (chunk->offset != 0)
        return 0;

      /* If the file cannot grow, the ring goes on with the chunks that it has. */
      cause = cprof_file_grow (file, fd, chunk, CPROF_CHUNK_EVENTS, size, size);
      if (cause == 0)
        {
          __atomic_store_n (&slot->offset, chunk->offset, __ATOMIC_RELAXED);
          return 0;
        }
      __atomic_store_n (&slot->holder, 0, __ATOMIC_RELEASE);
    }
  return cause;
}

void
cprof_ring_touch (CprofFile *file, uint32_t slot)
{
  __atomic_store_n (&slot_at (file, slot - 1)->released_turn,
                    __atomic_load_n (&file->header->ring_turn, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
}

void
cprof_ring_release (CprofFile *file, const CprofChunk *chunk)
{
  if (chunk->slot == 0)
    return;
  cprof_ring_touch (file, chunk->slot);
  __atomic_store_n (&slot_at (file, chunk->slot - 1)->holder, 0, __ATOMIC_RELEASE);
}

bool
cprof_ring_has_many_processes (const CprofFile *file)
{
  uint64_t n_lasting = file->ring_length * file->ring_chunk_size / BYTES_PER_LASTING_PROCESS;

  return file->ring != NULL
         && __atomic_load_n (&file->header->last_id[CPROF_ID_PROCESS], __ATOMIC_RELAXED)
                >= MIN (MAX (n_lasting, MIN_LASTING_PROCESSES), MAX_LASTING_PROCESSES);
}

bool
cprof_ring_has_many_thread_names (CprofFile *file)
{
  return file->ring != NULL
         && (__atomic_load_n (&file->header->last_id[CPROF_ID_THREAD_NAME], __ATOMIC_RELAXED)
                 >= CPROF_N_LASTING_THREAD_NAMES
             || cprof_file_new_id (file, CPROF_ID_THREAD_NAME) > CPROF_N_LASTING_THREAD_NAMES);
}
