/* Reads samples, waits, points and spans, and keeps each kind in the order that sinks expect. */
#include "io/native/context.h"

/* Any number of these add up to a finite total. */
#define MAX_WEIGHT 1e280
#define BATCH_SIZE 32

static int64_t
keep_order (int64_t *last_ns, int64_t time_ns)
{
  return *last_ns = MAX (*last_ns, time_ns);
}

static int64_t *
last_sample_ns (CprofTimeline *timeline, uint32_t event)
{
  for (uint32_t i = 0; i < timeline->n_events; i++)
    if (timeline->samples[i].event == event)
      return &timeline->samples[i].time_ns;

  timeline->samples = g_renew (CprofLastSample, timeline->samples, timeline->n_events + 1);
  timeline->samples[timeline->n_events] = (CprofLastSample){ .event = event };
  return &timeline->samples[timeline->n_events++].time_ns;
}

static void
count_unnamed (CprofReadContext *self, uint32_t stack)
{
  uint32_t site = cprof_catalog_stack (self->catalog, stack)->site;
  gpointer module = (gpointer) cprof_catalog_site (self->catalog, site)->module;
  gsize n = GPOINTER_TO_SIZE (g_hash_table_lookup (self->unnamed_in, module));

  g_hash_table_insert (self->unnamed_in, module, GSIZE_TO_POINTER (n + 1));
}

static bool
push_sample (CprofReadContext *self, const CprofRecord *record, CprofTask *thread, int64_t time_ns)
{
  CprofNamedStack stack = cprof_definitions_stack (self->definitions, record->stack);
  bool is_untimed = (record->flags & CPROF_SAMPLE_UNTIMED) != 0;
  CprofSample sample = {
    .time_ns = CPROF_UNKNOWN,
    .weight = record->flags & CPROF_SAMPLE_REAL ? record->real : (double) record->weight,
    .stack = stack.number,
    .thread = thread->number,
    .event = cprof_definitions_event (self->definitions, record->event),
  };
  CprofSampleCounts *tally = cprof_id_table_get (&self->sample_counts, sample.event);

  if (G_UNLIKELY (tally == NULL || tally->n_samples == 0))
    {
      tally = cprof_id_table_put (&self->sample_counts, sample.event);
      tally->is_untimed = is_untimed;
    }
  if (!(sample.weight >= 0 && sample.weight <= MAX_WEIGHT) || is_untimed != tally->is_untimed)
    return false;

  if (!is_untimed)
    sample.time_ns = keep_order (
        last_sample_ns (cprof_read_timeline (self, thread->number), sample.event), time_ns);
  tally->n_samples++;
  tally->n_truncated += stack.is_truncated;
  tally->n_unnamed += stack.is_unnamed;
  tally->weight += sample.weight;
  if (stack.is_unnamed)
    count_unnamed (self, stack.number);
  CPROF_PUSH (self->sink, sample, &sample);
  return true;
}

static void
push_wait (CprofReadContext *self, const CprofRecord *record, CprofTask *thread, int64_t end_ns)
{
  CprofTimeline *timeline = cprof_read_timeline (self, thread->number);
  CprofWait wait = {
    .start_ns = MAX (record->time_ns, timeline->wait_ns),
    .end_ns = end_ns,
    .thread = thread->number,
    .preempted = (record->flags & CPROF_WAS_PREEMPTED) != 0,
  };

  /* No writer puts waits among edges, where they would come too late. */
  if (wait.end_ns < wait.start_ns || (timeline->stream != NULL && !self->is_followed))
    return;
  timeline->wait_ns = wait.end_ns;
  CPROF_PUSH (self->sink, wait, &wait);
}

static uint32_t
site_of (CprofReadContext *self, const CprofRecord *record, const CprofTask *thread)
{
  return cprof_definitions_site (self->definitions, record->site, thread->process->cwd);
}

static void
push_point (CprofReadContext *self, const CprofRecord *record, CprofTask *thread, int64_t time_ns)
{
  static const CprofPointKind kinds[] = {
    [CPROF_POINT_TYPE_SNAPSHOT] = CPROF_POINT_SNAPSHOT,
    [CPROF_POINT_TYPE_RESIDENT] = CPROF_POINT_SNAPSHOT_RESIDENT,
    [CPROF_POINT_TYPE_HEAP] = CPROF_POINT_SNAPSHOT_HEAP,
    [CPROF_POINT_TYPE_PLOT] = CPROF_POINT_PLOT,
    [CPROF_POINT_TYPE_PLOT_BYTES] = CPROF_POINT_PLOT_BYTES,
    [CPROF_POINT_TYPE_MARK] = CPROF_POINT_MARK,
    [CPROF_POINT_TYPE_FRAME] = CPROF_POINT_FRAME,
  };
  CprofPoint point = { .time_ns = time_ns, .thread = thread->number };

  if (record->type >= G_N_ELEMENTS (kinds))
    return;
  point.kind = kinds[record->type];
  point.site = site_of (self, record, thread);

  if (point.kind == CPROF_POINT_MARK)
    point.time_ns = keep_order (&cprof_read_timeline (self, thread->number)->mark_ns, time_ns);
  else if (point.kind == CPROF_POINT_FRAME)
    point.time_ns = keep_order (&cprof_read_timeline (self, thread->number)->frame_ns, time_ns);
  else if (point.kind == CPROF_POINT_PLOT || point.kind == CPROF_POINT_PLOT_BYTES)
    point.value = record->real;
  else
    point.bytes = record->value;
  CPROF_PUSH (self->sink, point, &point);
}

static void
push_span (CprofReadContext *self, const CprofRecord *record, CprofTask *thread, int64_t end_ns)
{
  g_autofree char *text = NULL;
  CprofSpan span = {
    .start_ns = MAX (record->time_ns, 0),
    .end_ns = end_ns,
    .site = site_of (self, record, thread),
    .thread = thread->number,
    .id = record->value,
    .ending = cprof_record_ending (record),
    .is_async = (record->flags & CPROF_SPAN_ASYNC) != 0,
    .is_recursive = (record->flags & CPROF_SPAN_RECURSIVE) != 0,
    .note = cprof_record_note (record, &text),
  };

  CPROF_PUSH (self->sink, span, &span);
}

static void
add_span_edge (CprofReadContext *self, const CprofRecord *record, CprofTask *thread,
               int64_t time_ns)
{
  CprofSpanEdge edge = {
    .time_ns = time_ns,
    .id = record->value,
    .site = site_of (self, record, thread),
    .thread = thread->number,
    .kind =
        record->kind == CPROF_RECORD_SPAN_BEGIN ? CPROF_EDGE_BEGIN : cprof_record_ending (record),
    .is_async = (record->flags & CPROF_SPAN_ASYNC) != 0,
    .process_latest_ns = &thread->process->latest_ns,
  };

  cprof_pairing_add (self->pairing, &edge);
}

CprofEdgeKind
cprof_record_ending (const CprofRecord *record)
{
  if (record->flags & CPROF_ENDING_UNFINISHED)
    return CPROF_EDGE_END_UNFINISHED;
  return record->flags & CPROF_ENDING_CUT ? CPROF_EDGE_END_CUT : CPROF_EDGE_END;
}

CprofNote
cprof_record_note (const CprofRecord *record, char **text)
{
  if (record->text.data != NULL)
    *text = g_utf8_make_valid (record->text.data, record->text.length);
  return (CprofNote){
    .text = *text,
    .rgb = record->color & CPROF_COLOR_SET ? record->color & 0xffffff : CPROF_NO_COLOR,
  };
}

bool
cprof_read_timed (CprofReadContext *self, const CprofRecord *record, CprofTask *own)
{
  bool has_length = record->kind == CPROF_RECORD_WAIT || record->kind == CPROF_RECORD_SPAN;
  bool is_half = record->kind == CPROF_RECORD_SPAN_BEGIN || record->kind == CPROF_RECORD_SPAN_END;
  uint32_t thread_id = is_half ? 0 : record->thread;
  uint64_t length_ns = has_length ? record->length_ns : 0;
  CprofTask *thread = own;
  int64_t end_ns;

  if (!has_length && !is_half && record->kind != CPROF_RECORD_SAMPLE
      && record->kind != CPROF_RECORD_POINT)
    return true;
  if (record->time_ns > CPROF_MAX_TIME_NS || length_ns >= (uint64_t) CPROF_MAX_TIME_NS)
    return false;

  if (thread_id != 0 || own == NULL)
    thread = cprof_tasks_thread (self->tasks, thread_id, NULL);
  end_ns = MAX (record->time_ns + (int64_t) length_ns, 0);
  if (record->kind != CPROF_RECORD_SAMPLE || !(record->flags & CPROF_SAMPLE_UNTIMED))
    cprof_read_saw (self, thread, end_ns);

  if (record->kind == CPROF_RECORD_SAMPLE)
    return push_sample (self, record, thread, end_ns);
  if (record->kind == CPROF_RECORD_WAIT)
    push_wait (self, record, thread, end_ns);
  else if (record->kind == CPROF_RECORD_POINT)
    push_point (self, record, thread, end_ns);
  else if (record->kind == CPROF_RECORD_SPAN)
    push_span (self, record, thread, end_ns);
  else
    add_span_edge (self, record, thread, end_ns);
  return true;
}

static bool
must_wait (CprofReadContext *self, const CprofRecord *sample)
{
  /* The kernel's symbols always come, and from nowhere else. */
  return self->patient_from_ns != INT64_MAX
         && cprof_definitions_awaits_symbols (self->definitions, sample->stack,
                                              sample->time_ns < self->patient_from_ns);
}

bool
cprof_read_release_samples (CprofReadContext *self)
{
  const CprofRecord *held = (CprofRecord *) self->held_samples->data;
  guint n = 0;

  for (; n < self->held_samples->len && !must_wait (self, &held[n]); n++)
    cprof_read_timed (self, &held[n], NULL);
  if (n > 0)
    g_array_remove_range (self->held_samples, 0, n);
  return n > 0;
}

/* Decodes a few records ahead, so that their stacks are fetched together. */
static CprofDecoded
take_batch (CprofReadContext *self, CprofDecoder *decoder, CprofRecord *records)
{
  CprofDecoded decoded;
  size_t n = 0;

  while (n < BATCH_SIZE
         && (decoded = cprof_decode_slowly (decoder, &records[n])) == CPROF_DECODED_RECORD)
    cprof_definitions_expect_stack (self->definitions, records[n++].stack);
  for (size_t i = 0; i < n; i++)
    if (records[i].kind == CPROF_RECORD_SAMPLE
        && (self->held_samples->len > 0 || must_wait (self, &records[i])))
      g_array_append_val (self->held_samples, records[i]);
    else if (!cprof_read_timed (self, &records[i], NULL))
      return CPROF_DECODED_BAD;
  return decoded;
}

void
cprof_read_sample_chunk (CprofReadContext *self, CprofFoundChunk *chunk)
{
  const uint8_t *bytes = cprof_chunks_read (self->chunks, chunk);
  CprofRecord records[BATCH_SIZE] = { 0 };
  CprofDecoder decoder;
  CprofDecoded decoded;

  if (bytes == NULL)
    return;
  decoder = cprof_chunk_decoder (chunk, bytes, self->zero_ns);
  do
    decoded = take_batch (self, &decoder, records);
  while (decoded == CPROF_DECODED_RECORD);
  if (decoded != CPROF_DECODED_ALL)
    cprof_chunks_spoil (self->chunks, chunk);
  chunk->state = decoder.state;
}

void
cprof_read_clear_timelines (CprofReadContext *self)
{
  for (uint32_t i = 0; i < cprof_catalog_n_threads (self->catalog); i++)
    {
      CprofTimeline *timeline = cprof_id_table_get (&self->timelines, i);

      if (timeline != NULL)
        g_free (timeline->samples);
    }
  cprof_id_table_clear (&self->timelines);
}
