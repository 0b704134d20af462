/* Turns an event into the format's record, and back. The numbers of threads, sites, stacks and
 * sampled events pass as they are, for the caller to translate.
 *
 * These are inline so that a caller who knows the kind pays only for that kind's fields. */
#pragma once

#include "events/event.h"

#define CPROF_ALWAYS_INLINE static inline __attribute__ ((always_inline))
#define CPROF_EVENT_KIND_RECORD(name, number, record, traits) [number] = CPROF_RECORD_##record,

CPROF_ALWAYS_INLINE CprofRecordKind
cprof_event_record_kind (CprofEventKind kind)
{
  static const uint8_t records[] = { CPROF_EVENT_KINDS (CPROF_EVENT_KIND_RECORD) };

  return records[kind];
}

/* Returns FALSE if @record is no event, or is of a kind that a later release added. */
static inline gboolean
cprof_record_event_kind (const CprofRecord *record, CprofEventKind *kind)
{
  uint32_t number = record->type;

  if (record->kind == CPROF_RECORD_SAMPLE)
    number = CPROF_EVENT_SAMPLE;
  else if (record->kind == CPROF_RECORD_WAIT)
    number = CPROF_EVENT_WAIT;
  else if (record->kind == CPROF_RECORD_SPAN)
    number = record->flags & CPROF_SPAN_ASYNC ? CPROF_EVENT_ASYNC : CPROF_EVENT_OVERLAP;
  else if (record->kind == CPROF_RECORD_NOTE)
    number = CPROF_EVENT_NOTE;
  *kind = (CprofEventKind) number;
  return number < CPROF_N_EVENT_KINDS && cprof_event_record_kind (*kind) == record->kind;
}

/* @kind is @event's. The text stays @event's. */
CPROF_ALWAYS_INLINE CprofRecord
cprof_event_to_record (const CprofEvent *event, CprofEventKind kind)
{
  uint32_t has = cprof_event_traits (kind);
  CprofRecord record = {
    .kind = cprof_event_record_kind (kind),
    .type = kind,
    .thread = event->thread,
    .time_ns = event->time_ns,
    .length_ns = event->length_ns,
    .site = has & CPROF_HAS_SITE ? event->site : 0,
    .stack = has & CPROF_HAS_STACK ? event->stack : 0,
    .flags = has & CPROF_HAS_FLAGS ? event->flags : 0,
    .event = has & CPROF_HAS_EVENT ? event->event : 0,
    .real = has & CPROF_HAS_VALUE ? event->value : 0,
    .value = has & CPROF_HAS_BYTES ? event->bytes : 0,
    .address = has & CPROF_HAS_ID ? event->id : 0,
    .object = has & CPROF_HAS_OBJECT ? event->object : 0,
    .other_thread = has & CPROF_HAS_OTHER ? event->other_thread : 0,
    .other_stack = has & CPROF_HAS_OTHER ? event->other_stack : 0,
  };

  if (has & CPROF_HAS_NOTE)
    {
      record.text = cprof_bytes (event->note.text);
      record.text.length = MIN (record.text.length, CPROF_CHUNK_MAX_SIZE / 2);
      record.color = event->note.rgb != CPROF_NO_COLOR ? CPROF_COLOR_SET | event->note.rgb : 0;
    }
  if (record.kind == CPROF_RECORD_SPAN)
    {
      record.value = event->id;
      record.flags |= kind == CPROF_EVENT_ASYNC ? CPROF_SPAN_ASYNC : 0;
    }
  return record;
}

/* @kind is what cprof_record_event_kind() gave. The text is left out, since it lacks its NUL. */
CPROF_ALWAYS_INLINE CprofEvent
cprof_record_to_event (const CprofRecord *record, CprofEventKind kind)
{
  uint32_t has = cprof_event_traits (kind);
  CprofEvent event = {
    .kind = kind,
    .thread = record->thread,
    .time_ns = record->time_ns,
    .length_ns = has & CPROF_HAS_LENGTH ? (int64_t) record->length_ns : 0,
    .site = has & CPROF_HAS_SITE ? record->site : 0,
    .stack = has & CPROF_HAS_STACK ? record->stack : 0,
    .flags = has & CPROF_HAS_FLAGS ? record->flags : 0,
    .event = has & CPROF_HAS_EVENT ? record->event : 0,
    .value = has & CPROF_HAS_VALUE ? record->real : 0,
    .bytes = has & CPROF_HAS_BYTES ? record->value : 0,
    .id = has & CPROF_HAS_ID ? record->address : 0,
    .object = has & CPROF_HAS_OBJECT ? record->object : 0,
    .other_thread = has & CPROF_HAS_OTHER ? record->other_thread : 0,
    .other_stack = has & CPROF_HAS_OTHER ? record->other_stack : 0,
  };

  if (has & CPROF_HAS_NOTE)
    event.note.rgb = record->color & CPROF_COLOR_SET ? record->color & 0xffffff : CPROF_NO_COLOR;
  if (cprof_event_record_kind (kind) == CPROF_RECORD_SPAN)
    {
      event.id = record->value;
      event.flags = cprof_ending (record->flags) | (record->flags & CPROF_SPAN_RECURSIVE);
    }
  return event;
}
