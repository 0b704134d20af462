/* A thread's run of event chunks, and its name in the trace. */
#include "record/recorder.h"

#include <sys/prctl.h>

#define NAME_CHECK_INTERVAL_NS 10000000
/* However deep the nesting, most of a chunk is left for events. */
#define OPEN_LIST_SHARE 4
#define DEFINITION_MAX_SIZE (CPROF_THREAD_NAME_SIZE + 100)

/* Returns whether it changed. */
static bool
read_name (CprofThreadState *thread)
{
  char name[16] = "";

  if (thread->is_name_given || prctl (PR_GET_NAME, name) != 0 || strcmp (name, thread->name) == 0)
    return false;
  memcpy (thread->name, name, sizeof name);
  return true;
}

static CprofRecord
definition_of (const CprofThreadState *thread, uint32_t process)
{
  return (CprofRecord){
    .kind = CPROF_RECORD_THREAD,
    .id = thread->id,
    .process = process,
    .tid = thread->tid,
    .since_ns = thread->since_ns,
    .name = cprof_bytes (thread->name),
  };
}

/* If there is no room, the next chunk will have it. */
static void
define_in_chunk (CprofThreadState *thread)
{
  CprofRecord record = definition_of (thread, thread->header->process);
  size_t used = thread->header->used;

  if (used + cprof_record_max_size (&record) > thread->limit)
    return;
  thread->cursor = cprof_chunk_payload (thread->header) + used;
  cprof_stream_add (thread, &record);
  thread->cursor = cprof_chunk_payload (thread->header) + thread->header->used;
}

/* Needs the file lock. Returns whether the thread is defined in the trace. */
static bool
define (CprofThreadState *thread, uint32_t process)
{
  CprofRecord record = definition_of (thread, process);

  if (process != 0 && cprof_ring_has_many_thread_names (&cprof_recorder.file))
    {
      if (thread->id == 0)
        thread->id = cprof_file_new_id (&cprof_recorder.file, CPROF_ID_THREAD);
      thread->is_named_in_chunks = true;
      define_in_chunk (thread);
    }
  else if (process != 0 && cprof_names_define (&record) != 0)
    thread->id = record.id;
  return thread->id != 0;
}

void
cprof_stream_check_name (CprofThreadState *thread, bool force)
{
  CprofShield shield;

  thread->name_check_ns = thread->state.time_ns + NAME_CHECK_INTERVAL_NS;
  if ((read_name (thread) || force) && thread->id != 0
      && cprof_process_use_file (&shield, thread->trace))
    {
      define (thread, cprof_names_process ());
      cprof_process_release_file (&shield);
    }
}

static void
list_open_sections (CprofThreadState *thread, CprofChunkHeader *header, size_t room)
{
  uint8_t *start = cprof_chunk_payload (header), *end = start;
  int64_t inner_ns = header->base_ns;

  for (const CprofOpen *open = thread->top; open > thread->stack; open--)
    {
      if (open->key & CPROF_KEY_UNRECORDED)
        continue;
      header->depth++;
      if ((size_t) (end - start) + CPROF_OPEN_SECTION_MAX_SIZE <= room)
        end = cprof_encode_open_section (end, &inner_ns,
                                         (CprofOpenSection){ open->begin_ns, open->site });
    }
  header->used = header->open_size = end - start;
  thread->cursor = end;
}

void
cprof_stream_suspend (CprofThreadState *thread)
{
  static CprofChunkHeader no_chunk;

  thread->limit = 0;
  thread->header = &no_chunk;
}

/* These two need the file lock. */

static void
end_chunk (CprofThreadState *thread, int64_t end_ns)
{
  cprof_stream_suspend (thread);
  thread->chunk.has_only_edges = !thread->has_records;
  thread->has_records = false;
  cprof_file_seal_chunk (&cprof_recorder.file, &thread->chunk, end_ns);
}

static unsigned
begin_chunk (CprofThreadState *thread, size_t size)
{
  CprofFile *file = &cprof_recorder.file;
  size_t list_size = (thread->top - thread->stack) * CPROF_OPEN_SECTION_MAX_SIZE;
  size_t wanted_size = cprof_next_chunk_size (&thread->chunk), room;
  CprofChunkHeader fields = {
    .kind = CPROF_CHUNK_EVENTS,
    .sequence = thread->sequence,
    .process = cprof_names_process (),
    .pid = cprof_recorder.process->pid,
    .tid = thread->tid,
  };
  unsigned cause;

  end_chunk (thread, thread->state.time_ns);

  if (thread->id == 0)
    {
      thread->since_ns = thread->state.time_ns = cprof_thread_now_ns (thread);
      read_name (thread);
      if ((file->ring == NULL && __atomic_load_n (&file->full_cause, __ATOMIC_RELAXED) != 0)
          || !define (thread, fields.process))
        return cprof_file_failure (file);
    }
  fields.thread = thread->id;
  fields.base_ns = thread->state.time_ns;
  size += thread->is_named_in_chunks ? DEFINITION_MAX_SIZE : 0;

  if (wanted_size < cprof_chunk_size_for (OPEN_LIST_SHARE * list_size))
    wanted_size = cprof_chunk_size_for (OPEN_LIST_SHARE * list_size);
  cause = cprof_file_begin_next_chunk (file, &thread->chunk, &fields, cprof_chunk_size_for (size),
                                       wanted_size);
  if (cause != 0)
    return cause;

  room = thread->chunk.size - sizeof fields - size;
  list_open_sections (thread, thread->chunk.header,
                      room < thread->chunk.size / 2 ? room : thread->chunk.size / 2);
  cprof_chunk_publish (thread->chunk.header);
  thread->header = thread->chunk.header;
  thread->limit = thread->chunk.size - sizeof fields - CPROF_EDGE_MAX_SIZE;
  thread->state = (CprofCodecState){ .time_ns = fields.base_ns };
  if (thread->is_named_in_chunks)
    define_in_chunk (thread);
  return 0;
}

unsigned
cprof_stream_reserve (CprofThreadState *thread, size_t size)
{
  CprofShield shield;

  if (thread->trace == 0 || cprof_file_is_closed (&cprof_recorder.file))
    {
      cprof_stream_suspend (thread);
      return CPROF_FILE_IS_CLOSED;
    }

  if (thread->limit != 0)
    {
      size_t used;

      if (thread->state.time_ns >= thread->name_check_ns)
        cprof_stream_check_name (thread, false);
      used = thread->header->used;
      thread->cursor = cprof_chunk_payload (thread->header) + used;
      if (used + size <= thread->limit + CPROF_EDGE_MAX_SIZE)
        return 0;
    }
  else if (thread->retry_ns != 0 && cprof_thread_now_ns (thread) < thread->retry_ns)
    return thread->failure;

  if (!cprof_process_use_file (&shield, thread->trace))
    return CPROF_FILE_IS_CLOSED;
  thread->failure = begin_chunk (thread, size);
  if (thread->failure != 0)
    cprof_chunk_forget (&thread->chunk);
  thread->retry_ns = thread->failure != 0 ? cprof_thread_now_ns (thread) + CPROF_RETRY_NS : 0;
  /* After a failure this leaves a gap, which tells readers that events are missing. */
  if (thread->id != 0)
    thread->sequence++;
  cprof_process_release_file (&shield);
  return thread->failure;
}

void
cprof_stream_finish (CprofThreadState *thread)
{
  cprof_stream_check_name (thread, false);
  cprof_process_lock_shared (cprof_recorder.process);
  if (thread->trace != 0 && thread->trace == cprof_open_trace ())
    end_chunk (thread, cprof_thread_now_ns (thread));
  cprof_chunk_forget (&thread->chunk);
  pthread_rwlock_unlock (&cprof_recorder.process->file_lock);
}
