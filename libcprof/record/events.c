/* Everything that a program records but nested sections: notes, points, spans and flows. */
#include "record/recorder.h"

#include "format/live.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Room for any record here that has no text. */
#define TIMED_RECORD_MAX_SIZE 80
/* Scoped async sections take their ids from above those that a program is likely to count. */
#define FIRST_ASYNC_ID (UINT64_C (1) << 40)
#define ASYNC_IDS_PER_BATCH 1024
#define ELLIPSIS "\342\200\246"

/* Returns whether @record, whose time and site it sets, is in the trace. */
static bool
write_timed (CprofThreadState *thread, CprofCallSite_ *site, CprofRecord *record)
{
  const CprofBackend *backend = cprof_backend ();
  bool is_end = record->kind == CPROF_RECORD_SPAN_END;
  unsigned cause;

  /* The clock is read last for a begin and first for an end, so the span leaves out the recorder's
   * own work. */
  if (is_end)
    record->time_ns = cprof_thread_now_ns (thread);
  if (backend != NULL)
    {
      int saved_errno = errno;

      backend->event (site, record);
      errno = saved_errno;
    }
  cause = cprof_stream_reserve (thread, TIMED_RECORD_MAX_SIZE);
  if (cause == 0)
    cause = cprof_names_site (thread, site, NULL, &record->site);
  if (!is_end || record->time_ns < thread->state.time_ns)
    record->time_ns = cprof_thread_now_ns (thread);

  if (cause == 0)
    cprof_stream_add (thread, record);
  else if (cause != CPROF_FILE_IS_CLOSED && !is_end)
    cprof_file_count_drop (&cprof_recorder.file, cause);
  return cause == 0;
}

static void
record_named (const char *name, CprofRecord *record)
{
  CprofThreadState *thread =
      cprof_thread_enter (CPROF_CALLER_SP (), record->kind != CPROF_RECORD_SPAN_END);
  CprofCallSite_ spare;

  if (thread == NULL)
    return;
  write_timed (thread, cprof_names_intern (name, &spare), record);
  cprof_thread_leave (thread);
}

/* Clearing a whole CprofRecord would cost as much as the rest, so these two set only the fields
 * of their kind. */

static void
record_point (const char *name, CprofPointType type, double real, uint64_t value)
{
  CprofRecord record;

  record.kind = CPROF_RECORD_POINT;
  record.type = type;
  record.real = real;
  record.value = value;
  record.thread = 0;
  record_named (name, &record);
}

static CprofRecord *
set_span (CprofRecord *record, CprofRecordKind kind, uint32_t flags, uint64_t id)
{
  record->kind = kind;
  record->flags = flags;
  record->value = id;
  return record;
}

void
cprof_snapshot (const char *label, uint64_t bytes)
{
  if (CPROF_IS_ACTIVE_)
    record_point (label, CPROF_POINT_TYPE_SNAPSHOT, 0, bytes);
}

static uint64_t
heap_bytes (void)
{
#ifndef __GLIBC__
  return 0;
#elif __GLIBC_PREREQ(2, 33)
  struct mallinfo2 info = mallinfo2 ();

  return info.uordblks + info.hblkhd;
#else
  struct mallinfo info = mallinfo ();

  return (uint64_t) (unsigned) info.uordblks + (unsigned) info.hblkhd;
#endif
}

void
cprof_snapshot_process (const char *label)
{
  uint64_t resident_pages = 0, heap;
  const char *second_field;
  CprofShield shield;
  char text[128];

  if (!CPROF_IS_ACTIVE_)
    return;

  cprof_shield_raise (&shield);
  cprof_live_read_text ("/proc/self/statm", text, sizeof text);
  second_field = strchr (text, ' ');
  if (second_field != NULL)
    resident_pages = strtoull (second_field, NULL, 10);
  heap = heap_bytes ();
  cprof_shield_lower (&shield);

  /* Zero means that /proc is missing, or that the allocator is not glibc's. */
  if (resident_pages != 0)
    record_point (label, CPROF_POINT_TYPE_RESIDENT, 0, resident_pages * getpagesize ());
  if (heap != 0)
    record_point (label, CPROF_POINT_TYPE_HEAP, 0, heap);
}

void
cprof_plot (const char *name, double value)
{
  if (CPROF_IS_ACTIVE_)
    record_point (name, CPROF_POINT_TYPE_PLOT, value, 0);
}

void
cprof_mark (const char *name)
{
  if (CPROF_IS_ACTIVE_)
    record_point (name, CPROF_POINT_TYPE_MARK, 0, 0);
}

void
cprof_frame (void)
{
  if (CPROF_IS_ACTIVE_)
    record_point ("frame", CPROF_POINT_TYPE_FRAME, 0, 0);
}

void
cprof_async_begin (const char *name, uint64_t id)
{
  CprofRecord record;

  if (CPROF_IS_ACTIVE_)
    record_named (name, set_span (&record, CPROF_RECORD_SPAN_BEGIN, CPROF_SPAN_ASYNC, id));
}

void
cprof_async_end (const char *name, uint64_t id)
{
  CprofRecord record;

  if (CPROF_IS_ACTIVE_)
    record_named (name, set_span (&record, CPROF_RECORD_SPAN_END, CPROF_SPAN_ASYNC, id));
}

static void
record_flow (CprofEventKind kind, uint64_t id)
{
  CprofThreadState *thread = cprof_thread_enter (CPROF_CALLER_SP (), true);
  CprofRecord record = { .kind = CPROF_RECORD_TYPED, .type = kind, .address = id };
  unsigned cause;

  if (thread == NULL)
    return;
  cause = cprof_stream_reserve (thread, TIMED_RECORD_MAX_SIZE);
  record.time_ns = cprof_thread_now_ns (thread);
  if (cause == 0)
    cprof_stream_add (thread, &record);
  else if (cause != CPROF_FILE_IS_CLOSED)
    cprof_file_count_drop (&cprof_recorder.file, cause);
  cprof_thread_leave (thread);
}

void
cprof_flow_out (uint64_t id)
{
  if (CPROF_IS_ACTIVE_)
    record_flow (CPROF_EVENT_FLOW_OUT, id);
}

void
cprof_flow_in (uint64_t id)
{
  if (CPROF_IS_ACTIVE_)
    record_flow (CPROF_EVENT_FLOW_IN, id);
}

/* Never 0: that ticket means that the begin was not recorded. */
static uint64_t
ticket_of (const CprofThreadState *thread)
{
  return ((uint64_t) thread->trace << 32 | thread->n_forks) + 1;
}

int64_t
cprof_span_begin_ (CprofCallSite_ *site, uint64_t *ticket)
{
  CprofThreadState *thread;
  CprofRecord record;

  *ticket = 0;
  if (!CPROF_IS_ACTIVE_ || (thread = cprof_thread_enter (CPROF_CALLER_SP (), true)) == NULL)
    return cprof_now_ns_ ();

  if (write_timed (thread, site, set_span (&record, CPROF_RECORD_SPAN_BEGIN, 0, 0))
      || cprof_backend () != NULL)
    *ticket = ticket_of (thread);
  cprof_thread_leave (thread);
  return record.time_ns;
}

int64_t
cprof_span_end_ (CprofCallSite_ *site, uint64_t ticket, int is_finished)
{
  CprofThreadState *thread;
  CprofRecord record;

  if (ticket == 0 || (thread = cprof_thread_enter (CPROF_CALLER_SP (), false)) == NULL)
    return cprof_now_ns_ ();

  set_span (&record, CPROF_RECORD_SPAN_END, is_finished ? 0 : CPROF_ENDING_UNFINISHED, 0);
  if (ticket == ticket_of (thread))
    write_timed (thread, site, &record);
  else
    record.time_ns = cprof_thread_now_ns (thread);
  cprof_thread_leave (thread);
  return record.time_ns;
}

/* Threads take ids in batches, so that they seldom write to shared memory. */
static uint64_t
new_async_id (CprofThreadState *thread)
{
  static uint64_t next_batch = FIRST_ASYNC_ID;

  if (thread->next_async_id % ASYNC_IDS_PER_BATCH == 0)
    thread->next_async_id = __atomic_fetch_add (&next_batch, ASYNC_IDS_PER_BATCH, __ATOMIC_RELAXED);
  return thread->next_async_id++;
}

CprofAsyncScope_
cprof_async_scope_begin_ (CprofCallSite_ *site)
{
  CprofThreadState *thread = cprof_thread_enter (CPROF_CALLER_SP (), true);
  CprofAsyncScope_ scope = { .site = site };
  CprofRecord record;

  if (thread == NULL)
    return scope;
  scope.id = new_async_id (thread);
  if (write_timed (thread, site,
                   set_span (&record, CPROF_RECORD_SPAN_BEGIN, CPROF_SPAN_ASYNC, scope.id))
      || cprof_backend () != NULL)
    scope.ticket = ticket_of (thread);
  cprof_thread_leave (thread);
  return scope;
}

void
cprof_async_scope_end_ (const CprofAsyncScope_ *scope)
{
  CprofThreadState *thread = cprof_thread_enter (CPROF_CALLER_SP (), false);
  CprofRecord record;

  if (thread == NULL)
    return;
  if (scope->ticket == ticket_of (thread))
    write_timed (thread, scope->site,
                 set_span (&record, CPROF_RECORD_SPAN_END, CPROF_SPAN_ASYNC, scope->id));
  cprof_thread_leave (thread);
}

/* Cuts @text to at most @max_length bytes, between two characters, and shows that it did. */
static size_t
shorten (char *text, size_t length, size_t max_length)
{
  if (length <= max_length)
    return length;

  length = max_length - strlen (ELLIPSIS);
  for (int i = 0; i < 3 && (text[length] & 0xc0) == 0x80; i++)
    length--;
  return stpcpy (text + length, ELLIPSIS) - text;
}

static void
write_note (CprofThreadState *thread, char *text, size_t length, uint32_t color)
{
  const CprofOpen *open = thread->top;
  uint32_t ring_chunk_size = thread->trace != 0 ? cprof_recorder.file.header->ring_chunk_size : 0;
  CprofRecord record;
  unsigned cause;

  if (ring_chunk_size >= CPROF_CHUNK_ALIGN && text != NULL)
    length = shorten (text, length, ring_chunk_size / 4);
  record.kind = CPROF_RECORD_NOTE;
  record.text = (CprofBytes){ text, length };
  record.color = color;

  if (open->key & CPROF_KEY_IN_BACKEND)
    cprof_backend ()->note (&open->context, &record);
  if (open->key & CPROF_KEY_UNRECORDED)
    return;

  cause = cprof_stream_reserve (thread, cprof_record_max_size (&record));
  if (cause == 0)
    cprof_stream_add (thread, &record);
  else
    cprof_file_count_drop (&cprof_recorder.file, cause);
}

static void
record_note (char *text, size_t length, uint32_t color)
{
  CprofThreadState *thread = cprof_thread_enter (CPROF_CALLER_SP (), true);
  int saved_errno = errno;

  if (thread == NULL)
    return;
  /* On a stack that is full, the innermost section may be one that did not fit. */
  if (thread->top - thread->stack < CPROF_MAX_DEPTH)
    write_note (thread, text, length, color);
  cprof_thread_leave (thread);
  errno = saved_errno;
}

void
cprof_annotate (const char *format, ...)
{
  char text[CPROF_MAX_NOTE_LENGTH + 1];
  va_list arguments;
  int saved_errno, length;

  if (!CPROF_IS_ACTIVE_ || format == NULL)
    return;

  saved_errno = errno;
  va_start (arguments, format);
  length = vsnprintf (text, sizeof text, format, arguments);
  va_end (arguments);
  errno = saved_errno;
  if (length >= 0)
    record_note (text, shorten (text, length, CPROF_MAX_NOTE_LENGTH), 0);
}

void
cprof_color (uint32_t rgb)
{
  if (CPROF_IS_ACTIVE_)
    record_note (NULL, 0, CPROF_COLOR_SET | (rgb & 0xffffff));
}

void
cprof_set_thread_name (const char *name)
{
  CprofThreadState *thread = cprof_thread_enter (CPROF_CALLER_SP (), false);
  int saved_errno = errno;

  if (thread == NULL)
    return;

  thread->is_name_given = name != NULL;
  if (name != NULL)
    {
      size_t length = strnlen (name, sizeof thread->name);

      memcpy (thread->name, name, length);
      thread->name[shorten (thread->name, length, sizeof thread->name - 1)] = '\0';
      if (cprof_backend () != NULL)
        cprof_backend ()->thread_name (thread->name);
    }
  cprof_stream_check_name (thread, true);
  cprof_thread_leave (thread);
  errno = saved_errno;
}
