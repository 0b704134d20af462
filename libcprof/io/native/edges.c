/* Reads event chunks, and keeps each thread's edges nested and in order even where data is lost. */
#include "io/native/context.h"

/* Small enough to stay in the first-level cache beside the sink's own data. */
#define BATCH_SIZE 512

/* The event chunks of one thread id in the file, and the sections that are open in them. */
struct CprofEdgeStream
{
  CprofTask *thread;
  CprofOpenSection *open; /* with the file's site ids */
  size_t capacity;
  size_t depth;
  size_t n_cut;      /* this many of the outermost began before the oldest data that was kept */
  uint32_t n_hidden; /* open further out, but not listed in any chunk that was read */
  int64_t now_ns;
  int64_t sealed_ns; /* when its last chunk was sealed, or 0 */
  uint64_t next_sequence;
  bool has_begun;
  bool has_gap;
  bool has_skipped;
  bool was_sealed;
};

typedef struct
{
  CprofReadContext *context;
  CprofEdgeStream *stream;
  size_t n_edges;
  CprofEdge edges[BATCH_SIZE];
} Batch;

void
cprof_read_free_edge_stream (gpointer stream)
{
  g_free (((CprofEdgeStream *) stream)->open);
  g_free (stream);
}

static void
start_batch (Batch *batch, CprofReadContext *context, CprofEdgeStream *stream)
{
  batch->context = context;
  batch->stream = stream;
  batch->n_edges = 0;
}

static void
flush (Batch *batch)
{
  if (batch->n_edges > 0)
    cprof_sink_push_edges (batch->context->sink, batch->stream->thread->number, batch->edges,
                           batch->n_edges);
  batch->n_edges = 0;
}

static void
add_edge (Batch *batch, int64_t time_ns, uint32_t site, CprofEdgeKind kind)
{
  CprofEdgeStream *stream = batch->stream;

  stream->now_ns = MAX (stream->now_ns, time_ns);
  batch->edges[batch->n_edges++] = (CprofEdge){ stream->now_ns, site, kind };
  if (batch->n_edges == BATCH_SIZE)
    flush (batch);
}

static void
begin_section (Batch *batch, int64_t time_ns, uint32_t site_id)
{
  CprofEdgeStream *stream = batch->stream;

  if (stream->depth == stream->capacity)
    {
      stream->capacity = MAX (2 * stream->capacity, 8);
      stream->open = g_renew (CprofOpenSection, stream->open, stream->capacity);
    }
  add_edge (
      batch, time_ns,
      cprof_definitions_site (batch->context->definitions, site_id, stream->thread->process->cwd),
      CPROF_EDGE_BEGIN);
  stream->open[stream->depth++] = (CprofOpenSection){ stream->now_ns, site_id };
}

static void
end_section (Batch *batch, int64_t time_ns, CprofEdgeKind kind)
{
  CprofEdgeStream *stream = batch->stream;

  if (stream->depth == 0)
    {
      stream->n_hidden -= stream->n_hidden > 0;
      return;
    }
  if (--stream->depth < stream->n_cut)
    {
      stream->n_cut = stream->depth;
      kind = kind == CPROF_EDGE_END ? CPROF_EDGE_END_CUT : kind;
    }
  if (kind == CPROF_EDGE_END_UNFINISHED)
    cprof_stray_ends_add_unfinished (batch->context->stray_ends, stream->thread->number,
                                     cprof_definitions_site (batch->context->definitions,
                                                             stream->open[stream->depth].site,
                                                             stream->thread->process->cwd),
                                     stream->open[stream->depth].begin_ns);
  add_edge (batch, time_ns, 0, kind);
}

static void
abandon_sections (CprofReadContext *self, CprofEdgeStream *stream, int64_t time_ns)
{
  Batch batch;

  start_batch (&batch, self, stream);
  while (stream->depth > 0)
    end_section (&batch, time_ns, CPROF_EDGE_END_UNFINISHED);
  flush (&batch);
}

static int64_t
trace_time (const CprofReadContext *self, int64_t file_ns)
{
  return (int64_t) ((uint64_t) file_ns - self->zero_ns);
}

/* Returns the edge stream of @chunk, and makes it the source of its catalog thread's edges. */
static CprofEdgeStream *
claim_stream (CprofReadContext *self, const CprofFoundChunk *chunk)
{
  CprofEdgeStream **slot = cprof_id_table_put (&self->streams, chunk->header.thread);
  CprofEdgeStream *stream = *slot, *previous;

  if (stream == NULL)
    {
      stream = *slot = g_new0 (CprofEdgeStream, 1);
      stream->thread = cprof_tasks_thread (self->tasks, chunk->header.thread, &chunk->header);
      g_ptr_array_add (self->all_streams, stream);
    }

  /* After an exec, a second stream continues the same thread. Streams that overlap in time must be
   * different threads. */
  previous = cprof_read_thread_times (self, stream->thread->number)->stream;
  if (previous != NULL && previous != stream)
    {
      if (stream->has_begun || trace_time (self, chunk->header.base_ns) < previous->now_ns)
        cprof_tasks_set_apart (self->tasks, stream->thread);
      else
        {
          abandon_sections (self, previous, previous->now_ns);
          stream->now_ns = previous->now_ns;
        }
    }
  cprof_read_thread_times (self, stream->thread->number)->stream = stream;
  return stream;
}

/* Ends and begins sections until those that are open match the list at the start of @chunk. */
static void
catch_up (Batch *batch, const CprofFoundChunk *chunk, const uint8_t *payload)
{
  CprofReadContext *self = batch->context;
  CprofEdgeStream *stream = batch->stream;
  const CprofChunkHeader *header = &chunk->header;
  g_autofree CprofOpenSection *listed =
      g_new (CprofOpenSection, MIN (MIN (header->open_size, chunk->end) / 2, header->depth) + 1);
  size_t n_listed = cprof_decode_open_sections (header, payload, chunk->end, listed);
  size_t n_unlisted = header->depth - n_listed, n_kept = 0, i = 0;
  int64_t base_ns = trace_time (self, header->base_ns);
  /* A section that began before the oldest data that was kept is cut there. Otherwise the time of
   * its lost children would count as its self time. */
  bool cuts = !stream->has_begun && stream->has_gap && self->chunks->header.ring_chunk_size != 0;

  if (n_unlisted >= stream->n_hidden && n_unlisted <= stream->n_hidden + stream->depth)
    for (n_kept = n_unlisted - stream->n_hidden; n_kept < stream->depth && i < n_listed;
         n_kept++, i++)
      {
        const CprofOpenSection *open = &stream->open[n_kept];

        if (listed[i].site != open->site || trace_time (self, listed[i].begin_ns) > open->begin_ns)
          break;
      }
  else
    stream->n_hidden = n_unlisted;

  while (stream->depth > n_kept)
    end_section (batch, stream->now_ns,
                 stream->has_skipped && !stream->has_gap ? CPROF_EDGE_END
                                                         : CPROF_EDGE_END_UNFINISHED);
  for (; i < n_listed; i++)
    begin_section (batch, cuts ? base_ns : MIN (trace_time (self, listed[i].begin_ns), base_ns),
                   listed[i].site);
  if (cuts)
    stream->n_cut = stream->depth;
}

/* The hot loop: takes packed edges for as long as they need nothing looked up, grown or flushed. */
static void
take_plain_edges (Batch *batch, CprofDecoder *caller_decoder)
{
  CprofEdgeStream *stream = batch->stream;
  const CprofIdTable *sites = &batch->context->definitions->site_numbers;
  const uint32_t *site_numbers = sites->dense;
  const size_t n_sites = sites->n_dense, capacity = stream->capacity, n_cut = stream->n_cut;
  CprofOpenSection *const open = stream->open;
  CprofDecoder decoder = *caller_decoder;
  size_t depth = stream->depth, n_bytes = decoder.end - decoder.next;
  CprofEdge *edge = batch->edges + batch->n_edges, *limit;

  /* Packed steps only go forward. */
  if (decoder.state.time_ns < stream->now_ns || n_bytes < sizeof (uint64_t))
    return;
  limit = edge
          + MIN ((n_bytes - sizeof (uint64_t)) / CPROF_WIDE_BEGIN_SIZE,
                 BATCH_SIZE - 1 - batch->n_edges);

  for (; edge < limit; edge++)
    {
      CprofDecoder after = decoder;
      CprofDecoded decoded;
      uint32_t site = 0;
      uint64_t word;

      memcpy (&word, decoder.next, sizeof word);
      decoded = cprof_unpack_edge (&after, word, &site);
      if (decoded == CPROF_DECODED_END && G_LIKELY (depth > n_cut))
        {
          *edge = (CprofEdge){ after.state.time_ns, 0, CPROF_EDGE_END };
          depth--;
        }
      else if (decoded == CPROF_DECODED_BEGIN
               && G_LIKELY (site < n_sites && site_numbers[site] != 0 && depth < capacity))
        {
          *edge = (CprofEdge){ after.state.time_ns, site_numbers[site] - 1, CPROF_EDGE_BEGIN };
          open[depth++] = (CprofOpenSection){ after.state.time_ns, site };
        }
      else
        break;
      decoder = after;
    }

  if (edge > batch->edges + batch->n_edges)
    stream->now_ns = decoder.state.time_ns;
  stream->depth = depth;
  batch->n_edges = edge - batch->edges;
  *caller_decoder = decoder;
}

static bool
take_record (Batch *batch, const CprofRecord *record)
{
  if (record->kind == CPROF_RECORD_END)
    end_section (batch, record->time_ns, cprof_ending (record->flags));
  else if (record->kind == CPROF_RECORD_STRAY_END)
    cprof_stray_ends_add (batch->context->stray_ends, batch->stream->thread->number, record);
  else if (record->kind != CPROF_RECORD_NOTE)
    return cprof_read_timed (batch->context, record, batch->stream->thread);
  else if (batch->stream->depth > 0
           && cprof_sink_takes (batch->context->sink, CPROF_KIND (CPROF_EVENT_NOTE)))
    {
      flush (batch);
      cprof_read_note (batch->context, record, batch->stream->thread);
    }
  return true;
}

/* Returns false at damage. */
static bool
take_payload (Batch *batch, CprofDecoder *decoder)
{
  CprofRecord record = { 0 };

  for (;;)
    {
      CprofDecoded decoded;
      uint32_t site = 0;

      take_plain_edges (batch, decoder);
      decoded = cprof_decode (decoder, &site, &record);
      if (decoded == CPROF_DECODED_ALL)
        return true;
      if (decoded == CPROF_DECODED_BAD || decoder->state.time_ns > CPROF_MAX_TIME_NS)
        return false;

      if (decoded == CPROF_DECODED_BEGIN)
        begin_section (batch, decoder->state.time_ns, site);
      else if (decoded == CPROF_DECODED_END)
        end_section (batch, decoder->state.time_ns, CPROF_EDGE_END);
      else if (!take_record (batch, &record))
        return false;
    }
}

/* Returns false if @chunk cannot follow those of its thread that came before. */
static bool
check_sequence (CprofReadContext *self, CprofEdgeStream *stream, const CprofFoundChunk *chunk)
{
  const CprofChunkHeader *header = &chunk->header;
  bool may_lack_tail =
      stream->has_begun && !stream->was_sealed && self->chunks->header.ring_chunk_size != 0;

  if (header->sequence < stream->next_sequence
      || trace_time (self, header->base_ns) > CPROF_MAX_TIME_NS)
    return false;
  stream->has_gap |= header->sequence > stream->next_sequence || may_lack_tail;
  stream->next_sequence = header->sequence + 1;
  return true;
}

static void
note_end_of_chunk (CprofReadContext *self, CprofEdgeStream *stream, const CprofChunkHeader *header)
{
  int64_t end_ns = trace_time (self, header->end_ns);

  stream->was_sealed = header->sealed;
  stream->sealed_ns = header->sealed && header->end_ns != 0 && end_ns <= CPROF_MAX_TIME_NS
                          ? MAX (end_ns, stream->now_ns)
                          : 0;
  cprof_read_saw (self, stream->thread, MAX (stream->now_ns, stream->sealed_ns));
}

void
cprof_read_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk)
{
  const uint8_t *bytes = cprof_chunks_read (self->chunks, chunk);
  CprofEdgeStream *stream = claim_stream (self, chunk);
  CprofDecoder decoder;
  Batch batch;

  if (bytes != NULL && chunk->is_fresh && !check_sequence (self, stream, chunk))
    {
      /* When the ring is reused faster than it is read, a chunk may be found late. Its gap has been
       * counted already. */
      if (self->is_followed && self->chunks->header.ring_chunk_size != 0)
        {
          chunk->is_spoilt = true;
          return;
        }
      cprof_chunks_spoil (self->chunks, chunk);
    }
  if (bytes == NULL || chunk->is_spoilt)
    {
      stream->has_gap = true;
      return;
    }

  start_batch (&batch, self, stream);
  if (chunk->is_fresh)
    {
      /* If a keep-latest file was copied while being written, any chunk may lack its end. */
      if (stream->has_gap || stream->has_skipped || self->chunks->header.ring_chunk_size != 0
          || chunk->header.depth != stream->n_hidden + stream->depth)
        catch_up (&batch, chunk, bytes);
      self->n_gaps += stream->has_gap;
      stream->has_gap = stream->has_skipped = false;
      stream->has_begun = true;
    }

  decoder = cprof_chunk_decoder (chunk, bytes, self->zero_ns);
  if (!take_payload (&batch, &decoder))
    {
      cprof_chunks_spoil (self->chunks, chunk);
      stream->has_gap = true;
    }
  flush (&batch);
  chunk->state = decoder.state;
  note_end_of_chunk (self, stream, &chunk->header);
}

void
cprof_read_skip_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk)
{
  CprofEdgeStream *stream = claim_stream (self, chunk);

  /* What a gap does to open sections shows only in the chunk after it. */
  if (chunk->header.sequence != stream->next_sequence || stream->has_gap || !stream->has_begun)
    cprof_read_event_chunk (self, chunk);
  else if (check_sequence (self, stream, chunk))
    {
      stream->has_skipped = true;
      stream->now_ns = MAX (stream->now_ns, trace_time (self, chunk->header.base_ns));
    }
}

void
cprof_read_finish_edge_streams (CprofReadContext *self)
{
  for (guint i = 0; i < self->all_streams->len; i++)
    {
      CprofEdgeStream *stream = self->all_streams->pdata[i];
      const CprofThreadTimes *times = cprof_read_thread_times (self, stream->thread->number);
      int64_t end_ns = stream->sealed_ns;

      /* A thread that never got to seal its chunk lived as long as its process. */
      if (end_ns == 0 && !stream->has_gap)
        {
          end_ns = MAX (stream->thread->process->latest_ns, times->end_ns[CPROF_EVENT_WAIT]);
          for (uint32_t j = 0; j < times->n_events; j++)
            end_ns = MAX (end_ns, times->samples[j].time_ns);
        }
      abandon_sections (self, stream, end_ns);
    }
}
