/* Reads event chunks, and keeps a thread's edges nested and in order across whatever is missing. */
#include "io/native/context.h"

/* Small enough to stay in the first-level cache beside the sink's own data. */
#define BATCH_SIZE 512

/* The run of event chunks under one of the file's thread ids. */
struct CprofStrand
{
  CprofTask *thread;
  CprofOpenSection *open; /* with the file's site ids */
  size_t capacity;
  size_t depth;
  size_t n_cut;      /* the outermost of those began before what keep-latest mode has kept */
  uint32_t n_hidden; /* open further out, but not listed in any chunk that was read */
  int64_t now_ns;
  int64_t sealed_ns; /* when its last chunk was, or 0 */
  uint64_t next_sequence;
  bool has_begun;
  bool has_gap;
  bool has_skipped;
  bool was_sealed;
};

typedef struct
{
  CprofReadContext *context;
  CprofStrand *strand;
  size_t n_edges;
  CprofEdge edges[BATCH_SIZE];
} Batch;

void
cprof_read_free_strand (gpointer strand)
{
  g_free (((CprofStrand *) strand)->open);
  g_free (strand);
}

static void
start_batch (Batch *batch, CprofReadContext *context, CprofStrand *strand)
{
  batch->context = context;
  batch->strand = strand;
  batch->n_edges = 0;
}

static void
flush (Batch *batch)
{
  if (batch->n_edges > 0)
    CPROF_PUSH (batch->context->sink, edges, batch->strand->thread->number, batch->edges,
                batch->n_edges);
  batch->n_edges = 0;
}

static void
add_edge (Batch *batch, int64_t time_ns, uint32_t site, CprofEdgeKind kind)
{
  CprofStrand *strand = batch->strand;

  strand->now_ns = MAX (strand->now_ns, time_ns);
  batch->edges[batch->n_edges++] = (CprofEdge){ strand->now_ns, site, kind };
  if (batch->n_edges == BATCH_SIZE)
    flush (batch);
}

static void
begin_section (Batch *batch, int64_t time_ns, uint32_t site_id)
{
  CprofStrand *strand = batch->strand;

  if (strand->depth == strand->capacity)
    {
      strand->capacity = MAX (2 * strand->capacity, 8);
      strand->open = g_renew (CprofOpenSection, strand->open, strand->capacity);
    }
  add_edge (batch, time_ns,
            cprof_glossary_site (batch->context->glossary, site_id, strand->thread->process->cwd),
            CPROF_EDGE_BEGIN);
  strand->open[strand->depth++] = (CprofOpenSection){ strand->now_ns, site_id };
}

static void
end_section (Batch *batch, int64_t time_ns, CprofEdgeKind kind)
{
  CprofStrand *strand = batch->strand;

  if (strand->depth == 0)
    {
      strand->n_hidden -= strand->n_hidden > 0;
      return;
    }
  if (--strand->depth < strand->n_cut)
    {
      strand->n_cut = strand->depth;
      kind = kind == CPROF_EDGE_END ? CPROF_EDGE_END_CUT : kind;
    }
  add_edge (batch, time_ns, 0, kind);
}

static void
abandon_sections (CprofReadContext *self, CprofStrand *strand, int64_t time_ns)
{
  Batch batch;

  start_batch (&batch, self, strand);
  while (strand->depth > 0)
    end_section (&batch, time_ns, CPROF_EDGE_END_UNFINISHED);
  flush (&batch);
}

static int64_t
trace_time (const CprofReadContext *self, int64_t file_ns)
{
  return (int64_t) ((uint64_t) file_ns - self->zero_ns);
}

/* Returns the strand of @chunk, as the one that its catalog thread takes edges from. */
static CprofStrand *
claim_strand (CprofReadContext *self, const CprofFoundChunk *chunk)
{
  CprofStrand **slot = cprof_id_table_put (&self->strands, chunk->header.thread);
  CprofStrand *strand = *slot, *previous;

  if (strand == NULL)
    {
      strand = *slot = g_new0 (CprofStrand, 1);
      strand->thread = cprof_tasks_thread (self->tasks, chunk->header.thread, &chunk->header);
      g_ptr_array_add (self->all_strands, strand);
    }

  /* After an exec one strand follows another. Two that run side by side cannot share a thread. */
  previous = cprof_read_timeline (self, strand->thread->number)->strand;
  if (previous != NULL && previous != strand)
    {
      if (strand->has_begun || trace_time (self, chunk->header.base_ns) < previous->now_ns)
        cprof_tasks_set_apart (self->tasks, strand->thread);
      else
        {
          abandon_sections (self, previous, previous->now_ns);
          strand->now_ns = previous->now_ns;
        }
    }
  cprof_read_timeline (self, strand->thread->number)->strand = strand;
  return strand;
}

/* Makes the open sections those that @chunk lists. */
static void
catch_up (Batch *batch, const CprofFoundChunk *chunk, const uint8_t *payload)
{
  CprofReadContext *self = batch->context;
  CprofStrand *strand = batch->strand;
  const CprofChunkHeader *header = &chunk->header;
  g_autofree CprofOpenSection *listed =
      g_new (CprofOpenSection, MIN (MIN (header->open_size, chunk->end) / 2, header->depth) + 1);
  size_t n_listed = cprof_decode_open_sections (header, payload, chunk->end, listed);
  size_t n_unlisted = header->depth - n_listed, n_kept = 0, i = 0;
  int64_t base_ns = trace_time (self, header->base_ns);
  /* Its whole length beside only the newest of its children would read as self time. */
  bool cuts = !strand->has_begun && strand->has_gap && self->chunks->header.ring_chunk_size != 0;

  if (n_unlisted >= strand->n_hidden && n_unlisted <= strand->n_hidden + strand->depth)
    for (n_kept = n_unlisted - strand->n_hidden; n_kept < strand->depth && i < n_listed;
         n_kept++, i++)
      {
        const CprofOpenSection *open = &strand->open[n_kept];

        if (listed[i].site != open->site || trace_time (self, listed[i].begin_ns) > open->begin_ns)
          break;
      }
  else
    strand->n_hidden = n_unlisted;

  while (strand->depth > n_kept)
    end_section (batch, strand->now_ns,
                 strand->has_skipped && !strand->has_gap ? CPROF_EDGE_END
                                                         : CPROF_EDGE_END_UNFINISHED);
  for (; i < n_listed; i++)
    begin_section (batch, cuts ? base_ns : MIN (trace_time (self, listed[i].begin_ns), base_ns),
                   listed[i].site);
  if (cuts)
    strand->n_cut = strand->depth;
}

/* The hot loop: takes packed edges for as long as they need nothing looked up, grown or flushed. */
static void
take_plain_edges (Batch *batch, CprofDecoder *caller_decoder)
{
  CprofStrand *strand = batch->strand;
  const CprofIdTable *sites = &batch->context->glossary->site_numbers;
  const uint32_t *site_numbers = sites->dense;
  const size_t n_sites = sites->n_dense, capacity = strand->capacity, n_cut = strand->n_cut;
  CprofOpenSection *const open = strand->open;
  CprofDecoder decoder = *caller_decoder;
  size_t depth = strand->depth, n_bytes = decoder.end - decoder.next;
  CprofEdge *edge = batch->edges + batch->n_edges, *limit;

  /* Packed steps only go forward. */
  if (decoder.state.time_ns < strand->now_ns || n_bytes < sizeof (uint64_t))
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
    strand->now_ns = decoder.state.time_ns;
  strand->depth = depth;
  batch->n_edges = edge - batch->edges;
  *caller_decoder = decoder;
}

static bool
take_record (Batch *batch, const CprofRecord *record)
{
  g_autofree char *text = NULL;
  CprofNote note;

  if (record->kind == CPROF_RECORD_END)
    end_section (batch, record->time_ns, cprof_record_ending (record));
  else if (record->kind != CPROF_RECORD_NOTE)
    return cprof_read_timed (batch->context, record, batch->strand->thread);
  else if (batch->strand->depth > 0 && batch->context->sink->note != NULL)
    {
      flush (batch);
      note = cprof_record_note (record, &text);
      batch->context->sink->note (batch->context->sink, batch->strand->thread->number, &note);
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
check_sequence (CprofReadContext *self, CprofStrand *strand, const CprofFoundChunk *chunk)
{
  const CprofChunkHeader *header = &chunk->header;
  bool may_lack_tail =
      strand->has_begun && !strand->was_sealed && self->chunks->header.ring_chunk_size != 0;

  if (header->sequence < strand->next_sequence
      || trace_time (self, header->base_ns) > CPROF_MAX_TIME_NS)
    return false;
  strand->has_gap |= header->sequence > strand->next_sequence || may_lack_tail;
  strand->next_sequence = header->sequence + 1;
  return true;
}

static void
note_end_of_chunk (CprofReadContext *self, CprofStrand *strand, const CprofChunkHeader *header)
{
  int64_t end_ns = trace_time (self, header->end_ns);

  strand->was_sealed = header->sealed;
  strand->sealed_ns = header->sealed && header->end_ns != 0 && end_ns <= CPROF_MAX_TIME_NS
                          ? MAX (end_ns, strand->now_ns)
                          : 0;
  cprof_read_saw (self, strand->thread, MAX (strand->now_ns, strand->sealed_ns));
}

void
cprof_read_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk)
{
  const uint8_t *bytes = cprof_chunks_read (self->chunks, chunk);
  CprofStrand *strand = claim_strand (self, chunk);
  CprofDecoder decoder;
  Batch batch;

  if (bytes != NULL && chunk->is_fresh && !check_sequence (self, strand, chunk))
    {
      /* A follower that a ring overtakes may find a chunk late, after it has counted the gap. */
      if (self->is_followed && self->chunks->header.ring_chunk_size != 0)
        {
          chunk->is_spoilt = true;
          return;
        }
      cprof_chunks_spoil (self->chunks, chunk);
    }
  if (bytes == NULL || chunk->is_spoilt)
    {
      strand->has_gap = true;
      return;
    }

  start_batch (&batch, self, strand);
  if (chunk->is_fresh)
    {
      /* A copy that was taken of a turning ring may lack the tail of any chunk. */
      if (strand->has_gap || strand->has_skipped || self->chunks->header.ring_chunk_size != 0
          || chunk->header.depth != strand->n_hidden + strand->depth)
        catch_up (&batch, chunk, bytes);
      self->n_gaps += strand->has_gap;
      strand->has_gap = strand->has_skipped = false;
      strand->has_begun = true;
    }

  decoder = cprof_chunk_decoder (chunk, bytes, self->zero_ns);
  if (!take_payload (&batch, &decoder))
    {
      cprof_chunks_spoil (self->chunks, chunk);
      strand->has_gap = true;
    }
  flush (&batch);
  chunk->state = decoder.state;
  note_end_of_chunk (self, strand, &chunk->header);
}

void
cprof_read_skip_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk)
{
  CprofStrand *strand = claim_strand (self, chunk);

  /* What a gap does to open sections shows only in the chunk after it. */
  if (chunk->header.sequence != strand->next_sequence || strand->has_gap || !strand->has_begun)
    cprof_read_event_chunk (self, chunk);
  else if (check_sequence (self, strand, chunk))
    {
      strand->has_skipped = true;
      strand->now_ns = MAX (strand->now_ns, trace_time (self, chunk->header.base_ns));
    }
}

void
cprof_read_finish_strands (CprofReadContext *self)
{
  for (guint i = 0; i < self->all_strands->len; i++)
    {
      CprofStrand *strand = self->all_strands->pdata[i];
      const CprofTimeline *timeline = cprof_read_timeline (self, strand->thread->number);
      int64_t end_ns = strand->sealed_ns;

      /* A thread that never got to seal its chunk lived as long as its process. */
      if (end_ns == 0 && !strand->has_gap)
        {
          end_ns = MAX (strand->thread->process->latest_ns, timeline->wait_ns);
          for (uint32_t j = 0; j < timeline->n_events; j++)
            end_ns = MAX (end_ns, timeline->samples[j].time_ns);
        }
      abandon_sections (self, strand, end_ns);
    }
}
