/* A section with no guards: inline code that stores raw ticks in the recorder's own mapped chunks.
 *
 * It writes the same three bytes, but keeps no stack, checks nothing but
 * the room, and seals no chunk. A long step is cut short, so nothing could read the result. */
#include "probe.h"

#include "record/clock.h"
#include "record/log.h"

#include <string.h>
#include <sys/mman.h>

static CprofFile file;
static CprofChunk chunk;
static __thread struct
{
  uint8_t *cursor;
  uint8_t *limit;
  uint64_t ticks;
} stream;

static __attribute__ ((noinline)) void
begin_chunk (void)
{
  size_t size = MAX (cprof_next_chunk_size (&chunk), CPROF_CHUNK_ALIGN);

  cprof_chunk_forget (&chunk);
  if (cprof_file_grow (&file, file.fd, &chunk, CPROF_CHUNK_EVENTS, CPROF_CHUNK_ALIGN, size) != 0
      || !cprof_chunk_map (&chunk, file.fd))
    g_error ("the probe got no chunk");
  stream.cursor = (uint8_t *) chunk.header;
  stream.limit = stream.cursor + chunk.size - sizeof (uint64_t);
}

static inline __attribute__ ((always_inline)) void
write_edge (size_t size, unsigned shift, uint64_t tag)
{
#ifdef __x86_64__
  uint64_t ticks = __builtin_ia32_rdtsc ();
#else
  uint64_t ticks = cprof_clock_ticks ();
#endif
  uint64_t word = (ticks - stream.ticks) << shift | tag;

  if (G_UNLIKELY (stream.cursor >= stream.limit))
    begin_chunk ();
  memcpy (stream.cursor, &word, size);
  stream.cursor += size;
  stream.ticks = ticks;
  /* In a program, other code runs between two edges, so the stream cannot stay in registers. */
  __asm__ volatile("" : : : "memory");
}

void
cprof_bench_probe (const char *path, guint64 n)
{
  if (cprof_file_create (&file, path, NULL) != 0)
    g_error ("cannot record to %s", path);
  for (; n > 0; n--)
    {
      write_edge (2, 10, 5);
      write_edge (1, 2, 0);
    }
  cprof_chunk_forget (&chunk);
  cprof_file_close (&file, CPROF_FILE_COMPLETE | CPROF_FILE_CLOSED);
  munmap (file.header, CPROF_CHUNK_ALIGN);
  memset (&file, 0, sizeof file);
  memset (&stream, 0, sizeof stream);
  chunk = (CprofChunk){ 0 };
}
