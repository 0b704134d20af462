/* Appends records to a run of chunks. */
#include "record/log.h"

#include "format/encode.h"
#include "record/clock.h"

static unsigned
begin_chunk (CprofLog *log, CprofFile *file, CprofChunkKind kind, int64_t base_ns, size_t room)
{
  CprofChunkHeader fields = { .kind = kind, .base_ns = base_ns };
  int64_t now_ns = cprof_clock_system_ns (CLOCK_MONOTONIC);
  CprofChunk chunk;

  if (now_ns < log->retry_ns)
    return log->failure;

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
  /* Each entry is the id space plus 1, so that 0 means a kind with no id. */
  static const uint8_t spaces[CPROF_N_RECORD_KINDS] = {
    [CPROF_RECORD_SITE] = CPROF_ID_SITE + 1,     [CPROF_RECORD_PROCESS] = CPROF_ID_PROCESS + 1,
    [CPROF_RECORD_THREAD] = CPROF_ID_THREAD + 1, [CPROF_RECORD_MODULE] = CPROF_ID_MODULE + 1,
    [CPROF_RECORD_FRAME] = CPROF_ID_FRAME + 1,   [CPROF_RECORD_STACK] = CPROF_ID_STACK + 1,
    [CPROF_RECORD_EVENT] = CPROF_ID_EVENT + 1,   [CPROF_RECORD_STRING] = CPROF_ID_STRING + 1,
  };

  if (record->id == 0 && spaces[record->kind] != 0)
    {
      /* Check for room before taking an id, or retries in a full file would use them all up. */
      if (log->failure != 0 && cprof_clock_system_ns (CLOCK_MONOTONIC) < log->retry_ns)
        return 0;
      record->id = cprof_file_new_id (file, spaces[record->kind] - 1);
    }
  return cprof_log_append (log, file, CPROF_CHUNK_NAMES, record) == 0 ? record->id : 0;
}

void
cprof_log_close (CprofLog *log, CprofFile *file)
{
  cprof_file_end_chunk (file, &log->chunk, 0);
  *log = (CprofLog){ 0 };
}
