/* Turns records into events, and keeps each kind in the order that sinks expect. */
#include "io/native/context.h"

#include "events/event-record.h"
#include "events/heap-events.h"
#include "format/heap-run.h"

/* Larger weights could add up to infinity. */
#define MAX_WEIGHT 1e280
#define BATCH_SIZE 32

static int64_t
keep_order (int64_t *last_ns, int64_t time_ns)
{
  return *last_ns = MAX (*last_ns, time_ns);
}

static int64_t *
last_sample_ns (CprofThreadTimes *times, uint32_t event)
{
  for (uint32_t i = 0; i < times->n_events; i++)
    if (times->samples[i].event == event)
      return &times->samples[i].time_ns;

  times->samples = g_renew (CprofLastSample, times->samples, times->n_events + 1);
  times->samples[times->n_events] = (CprofLastSample){ .event = event };
  return &times->samples[times->n_events++].time_ns;
}

/* No debug file names the kernel's frames, so they are no cause for advice about symbols. */
static void
count_unnamed (CprofReadContext *self, CprofSampleCounts *tally, uint32_t stack)
{
  uint32_t site = cprof_catalog_stack (self->catalog, stack)->site;
  gpointer module = (gpointer) cprof_catalog_site (self->catalog, site)->module;
  gsize n = GPOINTER_TO_SIZE (g_hash_table_lookup (self->unnamed_in, module));

  if (cprof_catalog_site (self->catalog, site)->flags & CPROF_SITE_KERNEL)
    return;
  tally->n_unnamed++;
  g_hash_table_insert (self->unnamed_in, module, GSIZE_TO_POINTER (n + 1));
}

/* Cuts off the part of a wait that was pushed while it went on. Returns false if nothing is left.
 */
static bool
cut_what_was_shown (CprofReadContext *self, CprofEvent *event)
{
  int64_t shown_ns = cprof_read_thread_times (self, event->thread)->shown_ns, early_ns;

  if (shown_ns == 0 || event->time_ns >= shown_ns)
    return true;
  early_ns = shown_ns - MAX (event->time_ns, 0);
  event->time_ns = shown_ns;
  if (event->kind == CPROF_EVENT_SAMPLE)
    return (event->weight -= (double) early_ns) > 0;
  event->flags |= CPROF_BLOCKED_CONTINUED;
  return (event->length_ns -= early_ns) > 0;
}

/* Samples have a coding of their own, and are counted for the warnings. */
static bool
push_sample (CprofReadContext *self, const CprofRecord *record, CprofTask *thread)
{
  CprofNamedStack stack = cprof_definitions_stack (self->definitions, record->stack);
  bool is_untimed = (record->flags & CPROF_SAMPLE_UNTIMED) != 0;
  CprofEvent sample = cprof_sample_event (
      CPROF_UNKNOWN, record->flags & CPROF_SAMPLE_REAL ? record->real : (double) record->weight,
      stack.number, thread->number, cprof_definitions_event (self->definitions, record->event));
  CprofSampleCounts *tally = cprof_id_table_get (&self->sample_counts, sample.event);

  if (!is_untimed)
    cprof_read_saw (self, thread, record->time_ns);
  if (G_UNLIKELY (tally == NULL || tally->n_samples == 0))
    {
      tally = cprof_id_table_put (&self->sample_counts, sample.event);
      tally->is_untimed = is_untimed;
    }
  if (!(sample.weight >= 0 && sample.weight <= MAX_WEIGHT) || is_untimed != tally->is_untimed)
    return false;

  if (!is_untimed)
    {
      sample.time_ns = record->time_ns;
      if (self->is_followed
          && cprof_catalog_event_is (self->catalog, sample.event, CPROF_SAMPLED_WAITS)
          && !cut_what_was_shown (self, &sample))
        return true;
      sample.time_ns =
          keep_order (last_sample_ns (cprof_read_thread_times (self, thread->number), sample.event),
                      sample.time_ns);
    }
  if (G_UNLIKELY (self->window_ns > 0) && !is_untimed && !cprof_read_cut_to_window (self, &sample))
    return true;
  tally->n_samples++;
  tally->n_truncated += stack.is_truncated;
  tally->weight += sample.weight;
  if (stack.is_unnamed)
    count_unnamed (self, tally, stack.number);
  cprof_sink_push (self->sink, &sample);
  return true;
}

static uint32_t
site_of (CprofReadContext *self, uint32_t id, const CprofTask *thread)
{
  return cprof_definitions_site (self->definitions, id, thread->process->cwd);
}

static uint32_t
stack_of (CprofReadContext *self, uint32_t id)
{
  return id != 0 ? cprof_definitions_stack (self->definitions, id).number : CPROF_NONE;
}

/* Replaces the file's ids by the catalog's numbers. Only a TYPED record may leave its site out. */
CPROF_ALWAYS_INLINE void
resolve_ids (CprofReadContext *self, CprofEvent *event, const CprofTask *thread, bool is_typed)
{
  uint32_t has = cprof_event_traits (event->kind);

  event->thread = thread->number;
  if (has & CPROF_HAS_SITE)
    event->site = event->site != 0 || !is_typed ? site_of (self, event->site, thread) : CPROF_NONE;
  if (has & CPROF_HAS_STACK)
    event->stack = stack_of (self, event->stack);
  if (has & CPROF_HAS_OBJECT)
    event->object = event->object != 0 ? site_of (self, event->object, thread) : CPROF_NONE;
  if (has & CPROF_HAS_OTHER)
    {
      event->other_thread =
          event->other_thread != 0
              ? cprof_tasks_thread (self->tasks, event->other_thread, NULL)->number
              : CPROF_NONE;
      event->other_stack = stack_of (self, event->other_stack);
    }
}

/* Makes @event start no earlier than the last of its kind ended. Returns false to drop it. */
static inline bool
follow_last (CprofReadContext *self, CprofEvent *event)
{
  CprofThreadTimes *times = cprof_read_thread_times (self, event->thread);
  int64_t *last_ns = &times->end_ns[event->kind];
  int64_t end_ns = cprof_event_end_ns (event);

  if ((cprof_event_traits (event->kind) & CPROF_HAS_LENGTH) && end_ns < *last_ns)
    return false;
  /* Sinks expect a thread's waits before its edges, and no writer puts them later. */
  if (event->kind == CPROF_EVENT_WAIT && times->stream != NULL && !self->is_followed)
    return false;
  event->time_ns = MAX (event->time_ns, *last_ns);
  event->length_ns = keep_order (last_ns, end_ns) - event->time_ns;
  return true;
}

static void
push_with_text (CprofReadContext *self, CprofEvent *event, CprofBytes bytes)
{
  g_autofree char *text = bytes.data != NULL ? g_utf8_make_valid (bytes.data, bytes.length) : NULL;

  event->note.text = text;
  cprof_sink_push (self->sink, event);
}

/* No record defines the heap's events, and only a reader may add to the catalog. */
static void
meet_heap (CprofReadContext *self, const char *pool)
{
  if (!self->has_heap)
    cprof_heap_events_intern (self->catalog, NULL);
  self->has_heap = true;
  if (pool != NULL && pool != self->last_pool)
    cprof_heap_events_intern (self->catalog, self->last_pool = pool);
}

CPROF_ALWAYS_INLINE bool
push_event (CprofReadContext *self, const CprofRecord *record, CprofEventKind kind,
            CprofTask *thread)
{
  CprofEvent event = cprof_record_to_event (record, kind);
  uint32_t traits = cprof_event_traits (kind);
  int64_t end_ns;

  if ((uint64_t) event.length_ns >= (uint64_t) CPROF_MAX_TIME_NS)
    return false;
  if (kind == CPROF_EVENT_BLOCKED_CALL && (event.flags & CPROF_BLOCKED_ONGOING))
    {
      /* Only a sampler writes these, and it names the thread. */
      if (record->thread != 0)
        cprof_read_hold_ongoing (self, record, thread->number);
      return true;
    }
  end_ns = MAX (cprof_event_end_ns (&event), 0);
  event.time_ns = MAX (event.time_ns, 0);
  event.length_ns = end_ns - event.time_ns;
  cprof_read_saw (self, thread, end_ns);
  resolve_ids (self, &event, thread, record->kind == CPROF_RECORD_TYPED);
  self->has_locks |= kind == CPROF_EVENT_CONTENTION;
  if (kind == CPROF_EVENT_ALLOC)
    meet_heap (self, cprof_heap_pool_name (self->catalog, &event));

  if (kind == CPROF_EVENT_BLOCKED_CALL && !cut_what_was_shown (self, &event))
    return true;
  if ((traits & CPROF_IN_ORDER) && !follow_last (self, &event))
    return true;
  if (G_UNLIKELY (self->window_ns > 0) && !cprof_read_cut_to_window (self, &event))
    return true;
  if (traits & CPROF_HAS_NOTE)
    push_with_text (self, &event, record->text);
  else
    cprof_sink_push (self->sink, &event);
  return true;
}

void
cprof_read_note (CprofReadContext *self, const CprofRecord *record, CprofTask *thread)
{
  CprofEvent event = cprof_record_to_event (record, CPROF_EVENT_NOTE);

  event.thread = thread->number;
  event.time_ns = CPROF_UNKNOWN;
  push_with_text (self, &event, record->text);
}

static void
add_span_edge (CprofReadContext *self, const CprofRecord *record, CprofTask *thread)
{
  CprofSpanEdge edge = {
    .time_ns = MAX (record->time_ns, 0),
    .id = record->value,
    .site = site_of (self, record->site, thread),
    .thread = thread->number,
    .kind =
        record->kind == CPROF_RECORD_SPAN_BEGIN ? CPROF_EDGE_BEGIN : cprof_ending (record->flags),
    .is_async = (record->flags & CPROF_SPAN_ASYNC) != 0,
    .process_latest_ns = &thread->process->latest_ns,
  };

  cprof_read_saw (self, thread, edge.time_ns);
  cprof_pairing_add (self->pairing, &edge);
}

static CprofTask *
thread_of (CprofReadContext *self, uint32_t id, CprofTask *own)
{
  return id != 0 || own == NULL ? cprof_tasks_thread (self->tasks, id, NULL) : own;
}

bool
cprof_read_timed (CprofReadContext *self, const CprofRecord *record, CprofTask *own)
{
  bool is_half = record->kind == CPROF_RECORD_SPAN_BEGIN || record->kind == CPROF_RECORD_SPAN_END;
  CprofEventKind kind;
  CprofTask *thread;

  if (!is_half && (!cprof_record_event_kind (record, &kind) || kind == CPROF_EVENT_NOTE))
    return true;
  if (record->time_ns > CPROF_MAX_TIME_NS)
    return false;
  if (is_half)
    {
      add_span_edge (self, record, thread_of (self, 0, own));
      return true;
    }

  thread = thread_of (self, record->thread, own);
  if (kind == CPROF_EVENT_SAMPLE)
    return push_sample (self, record, thread);
  /* Waits come by the million, and a constant kind compiles to less work. */
  if (kind == CPROF_EVENT_WAIT)
    return push_event (self, record, CPROF_EVENT_WAIT, thread);
  return push_event (self, record, kind, thread);
}

/* Whether a stack of @record, which is a sample or a TYPED record, still lacks symbols. Past the
 * time of patience only the kernel's are waited for: they always come, and from nowhere else. */
static bool
must_wait (CprofReadContext *self, const CprofRecord *record)
{
  bool only_kernel = record->time_ns < self->patient_from_ns;

  return self->patient_from_ns != INT64_MAX
         && (cprof_definitions_awaits_symbols (self->definitions, record->stack, only_kernel)
             || (record->kind == CPROF_RECORD_TYPED
                 && cprof_definitions_awaits_symbols (self->definitions, record->other_stack,
                                                      only_kernel)));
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

static bool
take_record (CprofReadContext *self, const CprofRecord *record)
{
  if ((record->kind != CPROF_RECORD_SAMPLE && record->kind != CPROF_RECORD_TYPED)
      || (self->held_samples->len == 0 && !must_wait (self, record)))
    return cprof_read_timed (self, record, NULL);
  g_array_append_vals (self->held_samples, record, 1);
  return true;
}

static bool
take_heap_run (CprofReadContext *self, const CprofRecord *run)
{
  const uint8_t *next = (const uint8_t *) run->text.data;
  const uint8_t *end = next != NULL ? next + run->text.length : NULL;
  bool may_wait = self->patient_from_ns != INT64_MAX || self->held_samples->len > 0;
  CprofTask *thread = thread_of (self, run->thread, NULL);
  CprofEvent event = { .thread = thread->number, .site = CPROF_NONE };
  CprofHeapEntry entry = { .time_ns = run->time_ns };
  uint32_t thread_id = run->thread;

  meet_heap (self, NULL);
  while (next != end)
    {
      if (!cprof_heap_entry_decode (&next, end, &entry) || entry.time_ns > CPROF_MAX_TIME_NS)
        return false;
      if (entry.form == CPROF_HEAP_FORM_THREAD)
        {
          cprof_read_saw (self, thread, event.time_ns);
          thread = thread_of (self, thread_id = entry.block, NULL);
          event.thread = thread->number;
          continue;
        }
      entry.stack = cprof_edition_stack (self->edition_stacks, entry.stack);
      event.kind = entry.form == CPROF_HEAP_FORM_ALLOC ? CPROF_EVENT_ALLOC : CPROF_EVENT_FREE;
      event.time_ns = MAX (entry.time_ns, 0);
      event.flags = entry.form == CPROF_HEAP_FORM_TEMPORARY ? CPROF_FREE_TEMPORARY : 0;
      event.id = entry.block;
      event.bytes = entry.bytes;
      event.value =
          event.kind == CPROF_EVENT_ALLOC ? cprof_heap_weight (entry.bytes, run->value) : 0;
      if (G_UNLIKELY (may_wait))
        {
          CprofRecord record = cprof_event_to_record (&event, event.kind);

          record.thread = thread_id;
          record.site = 0;
          record.stack = entry.stack;
          take_record (self, &record);
          continue;
        }
      event.stack = stack_of (self, entry.stack);
      cprof_sink_push (self->sink, &event);
    }
  cprof_read_saw (self, thread, event.time_ns);
  return true;
}

/* Decodes a few records ahead, so that their stacks are fetched together. */
static CprofDecoded
take_batch (CprofReadContext *self, CprofDecoder *decoder, CprofRecord *records)
{
  CprofDecoded decoded;
  size_t n = 0;

  while (n < BATCH_SIZE
         && (decoded = cprof_decode_slowly (decoder, &records[n])) == CPROF_DECODED_RECORD)
    {
      CprofRecord *record = &records[n++];

      if (record->kind == CPROF_RECORD_SAMPLE || record->kind == CPROF_RECORD_TYPED)
        record->stack = cprof_edition_stack (self->edition_stacks, record->stack);
      if (record->kind == CPROF_RECORD_TYPED)
        record->other_stack = cprof_edition_stack (self->edition_stacks, record->other_stack);
      cprof_definitions_expect_stack (self->definitions, record->stack);
    }
  for (size_t i = 0; i < n; i++)
    if (!(records[i].kind == CPROF_RECORD_HEAP_RUN ? take_heap_run : take_record) (self,
                                                                                   &records[i]))
      return CPROF_DECODED_BAD;
  return decoded;
}

/* Returns false if @chunk needs an edition that has been overwritten. */
static bool
find_edition (CprofReadContext *self, const CprofFoundChunk *chunk)
{
  const CprofChunkHeader *header = &chunk->header;
  uint64_t *next;

  self->edition_stacks = NULL;
  if (header->edition == 0)
    return true;
  self->edition_stacks = cprof_editions_find (&self->editions, header->edition);
  next = cprof_id_table_put (&self->next_sequences, header->thread);
  self->n_overwritten += self->edition_stacks == NULL || header->sequence > *next;
  *next = MAX (*next, header->sequence + 1);
  return self->edition_stacks != NULL;
}

void
cprof_read_sample_chunk (CprofReadContext *self, CprofFoundChunk *chunk)
{
  const uint8_t *bytes = cprof_chunks_read (self->chunks, chunk);
  CprofRecord records[BATCH_SIZE] = { 0 };
  CprofDecoder decoder;
  CprofDecoded decoded;

  if (bytes == NULL || !find_edition (self, chunk))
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
cprof_read_clear_thread_times (CprofReadContext *self)
{
  for (uint32_t i = 0; i < cprof_catalog_n_threads (self->catalog); i++)
    {
      CprofThreadTimes *times = cprof_id_table_get (&self->thread_times, i);

      if (times != NULL)
        g_free (times->samples);
    }
  cprof_id_table_clear (&self->thread_times);
}
