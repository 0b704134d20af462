/* Gathers events into chunks, and writes each one after the names that it uses. */
#include "io/native/writer.h"

#include "events/event-record.h"
#include "io/native/chunk-buffer.h"
#include "io/native/name-writer.h"

/* Past this, as with thousands of busy threads, every chunk is written and its memory given back.
 */
#define MAX_BUFFERED_BYTES (64 << 20)
#define MAX_LISTED_SECTIONS 4096
/* Edges are encoded this many at a time, so that a chunk grows only a little past full. */
#define EDGES_PER_STEP 128
#define MAX_EXACT_WEIGHT 9007199254740992.0

typedef struct
{
  CprofChunkBuffer chunk;
  CprofOpenSection *open;
  size_t open_capacity;
  size_t depth;
  bool has_records; /* in this chunk, other than plain edges */
} Thread;

struct CprofNativeWriter
{
  CprofSink sink;
  CprofCatalog *catalog;
  CprofOutput *output;
  CprofNameWriter *name_writer;
  CprofChunkBuffer names;
  CprofChunkBuffer samples; /* and everything else that is not an edge or a note */
  GPtrArray *threads;       /* of Thread or NULL, by number */
  size_t n_buffered;        /* bytes, by the threads */
  uint64_t n_serials;
};

/* This is put off until the first chunk, since an importer learns the origin of time as it reads.
 */
static void
write_file_header (CprofNativeWriter *self)
{
  const CprofRunInfo *info = cprof_catalog_info (self->catalog);
  union
  {
    uint8_t bytes[CPROF_CHUNK_ALIGN];
    CprofFileHeader header;
  } page = { { 0 } };

  cprof_file_header_init (&page.header);
  page.header.file_id = (uint64_t) g_random_int () << 32 | g_random_int ();
  page.header.origin_monotonic_ns = info->origin_monotonic_ns;
  page.header.origin_wall_ns = info->origin_wall_ns;
  if (info->boot_id != NULL)
    g_strlcpy (page.header.boot_id, info->boot_id, sizeof page.header.boot_id);
  cprof_file_header_finish (&page.header);
  cprof_output_write (self->output, &page, sizeof page);
}

static void
write_chunk (CprofNativeWriter *self, CprofChunkBuffer *chunk, uint32_t seal)
{
  if (self->n_serials == 0)
    write_file_header (self);
  cprof_chunk_buffer_write (chunk, ++self->n_serials, seal, self->output);
}

static void
write_names (CprofNativeWriter *self)
{
  cprof_name_writer_add_new (self->name_writer);
  if (self->names.used > 0)
    write_chunk (self, &self->names, 0);
}

static void
write_samples (CprofNativeWriter *self)
{
  write_names (self);
  if (self->samples.used > 0)
    write_chunk (self, &self->samples, 0);
}

static void
write_thread (CprofNativeWriter *self, Thread *thread)
{
  write_names (self);
  write_chunk (self, &thread->chunk, thread->has_records ? 0 : CPROF_SEAL_ONLY_EDGES);
  thread->chunk.header.sequence++;
  thread->has_records = false;
}

static void
write_threads (CprofNativeWriter *self)
{
  for (guint i = 0; i < self->threads->len; i++)
    {
      Thread *thread = self->threads->pdata[i];

      if (thread != NULL && thread->chunk.used > 0)
        write_thread (self, thread);
      if (thread != NULL)
        cprof_chunk_buffer_release (&thread->chunk);
    }
  self->n_buffered = 0;
}

static void
add_name (const CprofRecord *record, gpointer data)
{
  CprofNativeWriter *self = data;

  cprof_chunk_buffer_append (&self->names, record);
  if (self->names.used >= CPROF_FULL_PAYLOAD_BYTES)
    write_chunk (self, &self->names, 0);
}

static Thread *
find_thread (CprofNativeWriter *self, uint32_t number)
{
  const CprofThread *entry;
  Thread *thread;

  if (number >= self->threads->len)
    g_ptr_array_set_size (self->threads, number + 1);
  if (self->threads->pdata[number] != NULL)
    return self->threads->pdata[number];

  entry = cprof_catalog_thread (self->catalog, number);
  thread = self->threads->pdata[number] = g_new0 (Thread, 1);
  thread->chunk.header = (CprofChunkHeader){
    .kind = CPROF_CHUNK_EVENTS,
    .process = entry->process + 1,
    .thread = number + 1,
    .pid = cprof_catalog_process (self->catalog, entry->process)->pid,
    .tid = entry->tid,
  };
  return thread;
}

/* Returns room for @size bytes of records from @time_ns on, in a new chunk if need be. */
static uint8_t *
reserve (CprofNativeWriter *self, Thread *thread, int64_t time_ns, size_t size)
{
  CprofChunkBuffer *chunk = &thread->chunk;
  size_t capacity;
  uint8_t *out;

  if (chunk->used >= CPROF_FULL_PAYLOAD_BYTES)
    write_thread (self, thread);
  if (self->n_buffered > MAX_BUFFERED_BYTES)
    write_threads (self);

  capacity = chunk->capacity;
  if (chunk->used == 0)
    {
      size_t n_listed = MIN (thread->depth, MAX_LISTED_SECTIONS);

      chunk->header.base_ns = chunk->state.time_ns = time_ns;
      out = cprof_chunk_buffer_reserve (chunk, n_listed * CPROF_OPEN_SECTION_MAX_SIZE + size);
      for (size_t i = 1; i <= n_listed; i++)
        out = cprof_encode_open_section (out, &time_ns, thread->open[thread->depth - i]);
      cprof_chunk_buffer_advance (chunk, out);
      chunk->header.depth = thread->depth;
      chunk->header.open_size = chunk->used;
    }
  out = cprof_chunk_buffer_reserve (chunk, size);
  self->n_buffered += chunk->capacity - capacity;
  return out;
}

static inline uint32_t
site_id (CprofNativeWriter *self, uint32_t site)
{
  const GArray *ids = self->name_writer->site_ids;
  uint32_t id = site < ids->len ? g_array_index (ids, uint32_t, site) : 0;

  return G_LIKELY (id != 0) ? id : cprof_name_writer_site (self->name_writer, site);
}

static void
encode_edges (CprofNativeWriter *self, Thread *thread, const CprofEdge *edges, size_t n_edges)
{
  uint8_t *out = reserve (self, thread, edges->time_ns, n_edges * CPROF_EDGE_MAX_SIZE);
  int64_t now_ns = thread->chunk.state.time_ns;
  size_t depth = thread->depth;
  CprofOpenSection *open;

  if (depth + n_edges > thread->open_capacity)
    {
      thread->open_capacity = 2 * depth + n_edges;
      thread->open = g_renew (CprofOpenSection, thread->open, thread->open_capacity);
    }
  open = thread->open;

  for (const CprofEdge *edge = edges; edge < edges + n_edges; edge++)
    {
      int64_t time_ns = edge->time_ns;
      unsigned size;

      if (edge->kind == CPROF_EDGE_BEGIN)
        {
          uint32_t id = site_id (self, edge->site);

          open[depth++] = (CprofOpenSection){ time_ns, id };
          out += size = cprof_pack_begin (out, time_ns - now_ns, id);
          if (G_UNLIKELY (size == 0))
            out = cprof_encode_begin (out, &(CprofCodecState){ now_ns }, time_ns, id);
        }
      else
        {
          depth--;
          out += size = edge->kind == CPROF_EDGE_END ? cprof_pack_end (out, time_ns - now_ns) : 0;
          if (G_UNLIKELY (size == 0))
            {
              out = cprof_encode_end (out, &(CprofCodecState){ now_ns }, time_ns, edge->kind);
              thread->has_records |= edge->kind != CPROF_EDGE_END;
            }
        }
      now_ns = time_ns;
    }

  thread->depth = depth;
  thread->chunk.state.time_ns = now_ns;
  cprof_chunk_buffer_advance (&thread->chunk, out);
}

static void
take_edges (CprofSink *sink, uint32_t number, const CprofEdge *edges, size_t n_edges)
{
  CprofNativeWriter *self = (CprofNativeWriter *) sink;
  Thread *thread = find_thread (self, number);

  for (size_t i = 0; i < n_edges; i += EDGES_PER_STEP)
    encode_edges (self, thread, edges + i, MIN (n_edges - i, EDGES_PER_STEP));
}

static void
write_note (CprofNativeWriter *self, const CprofEvent *note)
{
  CprofRecord record = cprof_event_to_record (note, CPROF_EVENT_NOTE);
  Thread *thread = find_thread (self, note->thread);

  reserve (self, thread, thread->chunk.state.time_ns, cprof_record_max_size (&record));
  cprof_chunk_buffer_append (&thread->chunk, &record);
  thread->has_records = true;
}

static uint32_t
stack_id (CprofNativeWriter *self, uint32_t stack)
{
  return stack != CPROF_NONE ? cprof_name_writer_stack (self->name_writer, stack) : 0;
}

/* A whole weight takes fewer bytes than a real one. What is not used repeats the last value. */
static void
pack_sample (CprofRecord *record, const CprofCodecState *last)
{
  double weight = record->real;
  bool is_whole = weight >= 0 && weight <= MAX_EXACT_WEIGHT && (double) (uint64_t) weight == weight;

  record->weight = is_whole ? (uint64_t) weight : last->weight;
  record->real = is_whole ? 0 : weight;
  record->flags = is_whole ? 0 : CPROF_SAMPLE_REAL;
  if (record->time_ns == CPROF_UNKNOWN)
    {
      record->time_ns = last->time_ns;
      record->flags |= CPROF_SAMPLE_UNTIMED;
    }
}

/* The id of a thread or a sampled event is its number plus 1, which turns CPROF_NONE into 0. */
CPROF_ALWAYS_INLINE void
write_event (CprofNativeWriter *self, const CprofEvent *event, CprofEventKind kind)
{
  CprofRecord record = cprof_event_to_record (event, kind);
  uint32_t has = cprof_event_traits (kind);

  record.thread++;
  record.event++;
  if (has & CPROF_HAS_SITE)
    record.site = event->site != CPROF_NONE ? site_id (self, event->site) : 0;
  if (has & CPROF_HAS_STACK)
    record.stack = stack_id (self, event->stack);
  if (has & CPROF_HAS_OBJECT)
    record.object = event->object != CPROF_NONE ? site_id (self, event->object) : 0;
  if (has & CPROF_HAS_OTHER)
    {
      record.other_thread++;
      record.other_stack = stack_id (self, event->other_stack);
    }
  if (kind == CPROF_EVENT_SAMPLE)
    pack_sample (&record, &self->samples.state);

  cprof_chunk_buffer_append (&self->samples, &record);
  if (self->samples.used >= CPROF_FULL_PAYLOAD_BYTES)
    write_samples (self);
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  CprofNativeWriter *self = (CprofNativeWriter *) sink;

  /* Samples and waits come by the million, and a constant kind compiles to less work. */
  if (event->kind == CPROF_EVENT_SAMPLE)
    write_event (self, event, CPROF_EVENT_SAMPLE);
  else if (event->kind == CPROF_EVENT_WAIT)
    write_event (self, event, CPROF_EVENT_WAIT);
  else if (event->kind == CPROF_EVENT_NOTE)
    write_note (self, event);
  else
    write_event (self, event, event->kind);
}

static void
free_thread (gpointer data)
{
  Thread *thread = data;

  if (thread == NULL)
    return;
  cprof_chunk_buffer_release (&thread->chunk);
  g_free (thread->open);
  g_free (thread);
}

CprofNativeWriter *
cprof_native_writer_new (CprofCatalog *catalog, CprofOutput *output)
{
  CprofNativeWriter *self = g_new0 (CprofNativeWriter, 1);

  self->sink = (CprofSink){ take_edges, take_event };
  self->catalog = cprof_catalog_ref (catalog);
  self->output = output;
  self->name_writer = cprof_name_writer_new (catalog, add_name, self);
  self->names.header.kind = CPROF_CHUNK_NAMES;
  self->samples.header.kind = CPROF_CHUNK_SAMPLES;
  self->threads = g_ptr_array_new_with_free_func (free_thread);
  return self;
}

CprofSink *
cprof_native_writer_input (CprofNativeWriter *self)
{
  return &self->sink;
}

void
cprof_native_writer_add_property (CprofNativeWriter *self, const char *key)
{
  add_name (&(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                            .name = cprof_bytes (key),
                            .text = cprof_bytes ("") },
            self);
}

void
cprof_native_writer_add_sources (CprofNativeWriter *self, CprofStoredSources *sources)
{
  g_autoptr (GPtrArray) list = cprof_stored_sources_list (sources);

  for (guint i = 0; i < list->len; i++)
    {
      const CprofStoredSource *source = list->pdata[i];

      add_name (&(CprofRecord){ .kind = CPROF_RECORD_SOURCE,
                                .file = cprof_bytes (source->file),
                                .flags = source->may_differ ? CPROF_SOURCE_MAY_DIFFER : 0,
                                .text = { source->text, source->length } },
                self);
    }
}

void
cprof_native_writer_flush (CprofNativeWriter *self)
{
  cprof_name_writer_update (self->name_writer);
  write_samples (self);
  write_threads (self);
  cprof_output_flush (self->output);
}

void
cprof_native_writer_finish (CprofNativeWriter *self)
{
  /* The state comes last, so that a file which has it has everything. */
  cprof_native_writer_flush (self);
  cprof_native_writer_add_sources (self, cprof_catalog_sources (self->catalog));
  cprof_name_writer_finish (self->name_writer);
  write_names (self);
}

void
cprof_native_writer_free (CprofNativeWriter *self)
{
  g_ptr_array_unref (self->threads);
  cprof_chunk_buffer_release (&self->names);
  cprof_chunk_buffer_release (&self->samples);
  cprof_name_writer_free (self->name_writer);
  cprof_catalog_unref (self->catalog);
  g_free (self);
}
