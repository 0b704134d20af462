/* Makes and checks the headers of a file and of its chunks. */
#include "format/layout.h"

#include <string.h>

#define CHECKSUM_MULTIPLIER 0x9e3779b97f4a7c15u

typedef uint64_t Pair __attribute__ ((vector_size (16)));

/* A Fletcher checksum over four interleaved streams, which is about as fast as reading the
 * bytes. */
typedef struct
{
  Pair sums[2];
  Pair sums_of_sums[2];
} Checksum;

static inline void
add_block (Checksum *checksum, const uint8_t *block)
{
  Pair low, high;

  memcpy (&low, block, sizeof low);
  memcpy (&high, block + sizeof low, sizeof high);
  checksum->sums[0] += low;
  checksum->sums[1] += high;
  checksum->sums_of_sums[0] += checksum->sums[0];
  checksum->sums_of_sums[1] += checksum->sums[1];
}

static uint64_t
mix (uint64_t hash, Pair pair)
{
  for (int i = 0; i < 2; i++)
    {
      hash = (hash ^ pair[i]) * CHECKSUM_MULTIPLIER;
      hash ^= hash >> 32;
    }
  return hash;
}

uint64_t
cprof_format_checksum (const void *data, size_t size)
{
  uint8_t last[32] = { 0 };
  size_t whole = size - size % sizeof last;
  Checksum checksum = { 0 };
  uint64_t hash = size;

  for (size_t i = 0; i < whole; i += sizeof last)
    add_block (&checksum, (const uint8_t *) data + i);
  if (size > whole)
    memcpy (last, (const uint8_t *) data + whole, size - whole);
  add_block (&checksum, last);

  hash = mix (mix (hash, checksum.sums[0]), checksum.sums[1]);
  return mix (mix (hash, checksum.sums_of_sums[0]), checksum.sums_of_sums[1]);
}

static uint32_t
file_check (const CprofFileHeader *header)
{
  size_t start = offsetof (CprofFileHeader, writer_protocol);

  return cprof_format_checksum ((const char *) header + start,
                                offsetof (CprofFileHeader, state) - start);
}

void
cprof_file_header_init (CprofFileHeader *header)
{
  memset (header, 0, sizeof *header);
  memcpy (header->magic, CPROF_FILE_MAGIC, sizeof header->magic);
  header->version = CPROF_FORMAT_VERSION;
  header->origin_monotonic_ns = CPROF_FORMAT_UNKNOWN;
  header->origin_wall_ns = CPROF_FORMAT_UNKNOWN;
}

void
cprof_file_header_finish (CprofFileHeader *header)
{
  header->check = file_check (header);
}

CprofHeaderStatus
cprof_file_header_read (CprofFileHeader *header, const void *data, size_t size)
{
  memset (header, 0, sizeof *header);
  if (size == 0)
    return CPROF_HEADER_EMPTY;

  memcpy (header, data, size < sizeof *header ? size : sizeof *header);
  if (memcmp (data, CPROF_FILE_MAGIC, size < sizeof header->magic ? size : sizeof header->magic)
      != 0)
    return CPROF_HEADER_FOREIGN;
  if (header->version > CPROF_FORMAT_VERSION)
    return CPROF_HEADER_NEWER;
  if (size < sizeof *header)
    return CPROF_HEADER_CUT;
  if (header->version == 0 || header->check != file_check (header)
      || header->boot_id[sizeof header->boot_id - 1] != '\0')
    return CPROF_HEADER_DAMAGED;
  return CPROF_HEADER_OK;
}

static uint32_t
chunk_check (const CprofChunkHeader *chunk)
{
  size_t start = offsetof (CprofChunkHeader, kind);

  return cprof_format_checksum ((const char *) chunk + start,
                                offsetof (CprofChunkHeader, used) - start);
}

void
cprof_chunk_publish (CprofChunkHeader *chunk)
{
  chunk->check = chunk_check (chunk);
  __atomic_store_n (&chunk->magic, CPROF_CHUNK_MAGIC, __ATOMIC_RELEASE);
}

void
cprof_chunk_seal (CprofChunkHeader *chunk, int64_t end_ns)
{
  uint32_t used = __atomic_load_n (&chunk->used, __ATOMIC_ACQUIRE);

  chunk->end_ns = end_ns;
  chunk->payload_check = cprof_format_checksum (cprof_chunk_payload (chunk), used) ^ end_ns;
  __atomic_store_n (&chunk->sealed, 1, __ATOMIC_RELEASE);
}

bool
cprof_chunk_is_valid (const CprofChunkHeader *chunk)
{
  return chunk->magic == CPROF_CHUNK_MAGIC && chunk->check == chunk_check (chunk)
         && chunk->size >= CPROF_CHUNK_ALIGN && chunk->size <= CPROF_CHUNK_MAX_SIZE
         && chunk->size % CPROF_CHUNK_ALIGN == 0 && chunk->used <= chunk->size - sizeof *chunk
         && chunk->open_size <= chunk->used;
}

bool
cprof_chunk_is_intact (const CprofChunkHeader *chunk, const void *payload)
{
  return !chunk->sealed
         || chunk->payload_check == (cprof_format_checksum (payload, chunk->used) ^ chunk->end_ns);
}
