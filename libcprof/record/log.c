/* Appends records to a run of chunks. */
#include "record/log.h"

#include "format/encode.h"
#include "record/clock.h"

/* One process's names leave most of the ring to events. */
#define RING_SHARE 8

static bool
begin_in_ring (CprofLog *log, CprofFile *file, CprofChunk *chunk, size_t room)
{
  CprofChunkHeader fields = { .kind = CPROF_CHUNK_NAMES, .sequence = CPROF_NAMES_IN_RING };

  if (!log->is_in_ring || log->n_slots == CPROF_MAX_LOG_SLOTS
      || log->n_slots >= file->ring_length / RING_SHARE
      || cprof_file_begin_chunk (file, chunk, &fields, cprof_chunk_size_for (room), 0) != 0)
    return false;
  /* Ending the chunk must not release its slot. */
  log->slots[log->n_slots++] = chunk->slot;
  chunk->slot = 0;
  cprof_log_touch (log, file);
  return true;
}

static unsigned
begin_chunk (CprofLog *log, CprofFile *file, CprofChunkKind kind, int64_t base_ns, size_t room)
{
  CprofChunkHeader fields = { .kind = kind, .base_ns = base_ns };
  int64_t now_ns = cprof_clock_system_ns (CLOCK_MONOTONIC);
  CprofChunk chunk;

  if (now_ns < log->retry_ns)
    return log->failure;

  if (log->edition != 0)
    {
      fields.edition = log->edition;
      fields.thread = log->writer;
      fields.horizon_ns = log->horizon_ns;
      fields.sequence = log->n_chunks;
    }
  if (begin_in_ring (log, file, &chunk, room))
    log->failure = 0;
  else
    log->failure = cprof_file_begin_chunk (file, &chunk, &fields, cprof_chunk_size_for (room),
                                           cprof_next_chunk_size (&log->chunk));
  if (log->failure != 0)
    {
      log->retry_ns = now_ns + CPROF_RETRY_NS;
      return log->failure;
    }

  cprof_file_end_chunk (file, &log->chunk, 0);
  cprof_chunk_publish (chunk.header);
  log->chunk = chunk;
  log->n_chunks++;
  log->cursor = cprof_chunk_payload (chunk.header);
  log->state = (CprofCodecState){ .time_ns = base_ns };
  return 0;
}

unsigned
cprof_log_append (CprofLog *log, CprofFile *file, CprofChunkKind kind, const CprofRecord *record)
{
  size_t room = cprof_record_max_size (record);

  if (log->chunk.header == NULL
      || room > (size_t) ((uint8_t *) log->chunk.header + log->chunk.size - log->cursor))
    {
      unsigned cause;

      /* Release the full chunk first: a short keep-latest ring may have no other to reuse. */
      if (kind != CPROF_CHUNK_NAMES)
        cprof_file_end_chunk (file, &log->chunk, 0);
      cause = begin_chunk (log, file, kind, record->time_ns, room);
      if (cause != 0)
        return cause;
    }

  log->cursor = cprof_encode_record (log->cursor, &log->state, record);
  /* Publish the length last: a live reader trusts every byte below it. */
  __atomic_store_n (&log->chunk.header->used, log->cursor - cprof_chunk_payload (log->chunk.header),
                    __ATOMIC_RELEASE);
  return 0;
}

uint32_t
cprof_log_define (CprofLog *log, CprofFile *file, CprofRecord *record)
{
  int space = cprof_record_id_space (record->kind);

  if (record->id == 0 && space >= 0)
    {
      /* Check for room before taking an id, or retries in a full file would use them all up. */
      if (log->failure != 0 && cprof_clock_system_ns (CLOCK_MONOTONIC) < log->retry_ns)
        return 0;
      record->id = cprof_file_new_id (file, space);
    }
  return cprof_log_append (log, file, CPROF_CHUNK_NAMES, record) == 0 ? record->id : 0;
}

void
cprof_log_set_edition (CprofLog *log, CprofFile *file, uint64_t edition)
{
  if (log->edition == edition)
    return;
  if (log->writer == 0)
    log->writer = cprof_file_new_id (file, CPROF_ID_WRITER);
  cprof_file_end_chunk (file, &log->chunk, 0);
  log->edition = edition;
}

void
cprof_log_touch (const CprofLog *log, CprofFile *file)
{
  for (size_t i = 0; i < log->n_slots; i++)
    cprof_ring_touch (file, log->slots[i]);
}

void
cprof_log_close (CprofLog *log, CprofFile *file)
{
  cprof_log_touch (log, file);
  cprof_file_end_chunk (file, &log->chunk, 0);
  *log = (CprofLog){ 0 };
}
