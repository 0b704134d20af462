/* Mutates .cprof files so that the change gets past their checksums, most of the time. */
#include "format/layout.h"

#include <string.h>

size_t LLVMFuzzerMutate (uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator (uint8_t *data, size_t size, size_t max_size, unsigned seed);

static void
mutate_chunk (uint8_t *page, size_t room, unsigned choice)
{
  CprofChunkHeader *chunk = (CprofChunkHeader *) page;
  size_t capacity = CPROF_CHUNK_ALIGN - sizeof *chunk;

  if (choice % 4 == 0)
    LLVMFuzzerMutate (page, sizeof *chunk, sizeof *chunk);
  else if (chunk->used > 0 && chunk->used <= capacity)
    chunk->used = LLVMFuzzerMutate (cprof_chunk_payload (chunk), chunk->used, capacity);
  cprof_chunk_publish (chunk);
  if (chunk->sealed != 0 && chunk->used <= room - sizeof *chunk)
    chunk->payload_check = cprof_format_checksum (cprof_chunk_payload (chunk), chunk->used);
}

size_t
LLVMFuzzerCustomMutator (uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
  size_t n_pages = size / CPROF_CHUNK_ALIGN;
  size_t offset;

  if (n_pages == 0 || memcmp (data, CPROF_FILE_MAGIC, CPROF_FILE_MAGIC_SIZE) != 0 || seed % 8 == 0)
    return LLVMFuzzerMutate (data, size, max_size);

  offset = seed / 32 % n_pages * CPROF_CHUNK_ALIGN;
  if (offset == 0)
    {
      LLVMFuzzerMutate (data + CPROF_FILE_MAGIC_SIZE,
                        sizeof (CprofFileHeader) - CPROF_FILE_MAGIC_SIZE,
                        sizeof (CprofFileHeader) - CPROF_FILE_MAGIC_SIZE);
      cprof_file_header_finish ((CprofFileHeader *) data);
    }
  else
    mutate_chunk (data + offset, size - offset, seed / 8);
  return size;
}
