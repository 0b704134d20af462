/* Draining the preloaded library's mailbox beside perf's rings. */
#include "sampling/source.h"
#include "sampling/thread.h"
#include "tests.h"

#define PID 4242

typedef struct
{
  CprofPerfComm comm;
  char name[8];
  CprofPerfOrigin origin;
} Renaming;

/* Stands in for perf. */
typedef struct
{
  CprofSampleSource source;
  CprofMailbox *mailbox;
} Rings;

/* Names the thread @tid, at a time later than that of every earlier call. */
static Renaming
renaming (uint32_t tid, const char *name)
{
  Renaming record = { { { PERF_RECORD_COMM, 0, sizeof record }, PID, tid }, "", { PID, tid } };

  for (uint64_t start_ns = cprof_now_ns (); (record.origin.time_ns = cprof_now_ns ()) == start_ns;)
    continue;
  g_strlcpy (record.name, name, sizeof record.name);
  return record;
}

static void
post (CprofMailbox *mailbox, size_t index, Renaming record)
{
  CprofSlot *slot = cprof_mailbox_slot (mailbox, mailbox->stack_bytes, index);

  *slot = (CprofSlot){ record.origin.time_ns, sizeof record };
  memcpy (slot->records, &record, sizeof record);
  mailbox->states[index] = CPROF_SLOT_READY;
}

static const char *
name_of (const CprofCollector *collector, uint32_t tid)
{
  const CprofSeenThread *thread = cprof_map_find (&collector->tasks.threads, tid)->pointer;

  return thread != NULL ? thread->name : NULL;
}

/* Each thread is named by both sources, and must end up with the later name. */
static void
drain_rings (CprofSampleSource *source, CprofCollector *collector)
{
  CprofMailbox *mailbox = ((Rings *) source)->mailbox;
  Renaming first, second, third;

  post (mailbox, 5, renaming (PID, "early"));
  first = renaming (PID, "late");
  second = renaming (PID + 1, "early");
  post (mailbox, 4, renaming (PID + 1, "late"));
  cprof_collector_add (collector, CPROF_CHANNEL_TASKS, &first.comm.header);
  cprof_collector_add (collector, CPROF_CHANNEL_TASKS, &second.comm.header);

  /* This one is posted after the mailbox was first looked at. */
  post (mailbox, 3, renaming (PID + 2, "early"));
  third = renaming (PID + 2, "late");
  cprof_collector_add (collector, CPROF_CHANNEL_TASKS, &third.comm.header);
}

static void
test_merges_by_time (void)
{
  CprofSampleSource *source = NULL;
  CprofWriter *writer = NULL;
  CprofCollector *collector;
  Rings rings = { { .drain = drain_rings } };

  g_assert_cmpint (cprof_writer_create (TRACE, &(CprofWriterOptions){ 0 }, &writer), ==, 0);
  g_assert_cmpint (cprof_timer_source_open (&(CprofSourceOptions){ 0 }, 0, &source), ==, 0);
  collector = cprof_collector_new (writer, NULL);
  rings.mailbox = cprof_timer_source_mailbox (source);

  cprof_timer_source_drain_beside (source, &rings.source, collector);
  source->drain (source, collector);
  for (uint32_t tid = PID; tid <= PID + 2; tid++)
    g_assert_cmpstr (name_of (collector, tid), ==, "late");

  cprof_collector_free (collector);
  source->free (source);
  cprof_writer_finish (writer);
}

static void
test_killed_writer (void)
{
  const uint32_t living = CPROF_SLOT_WRITING | (uint32_t) getpid () << CPROF_SLOT_STATE_BITS;
  /* No thread's id is as high. */
  const uint32_t gone = CPROF_SLOT_WRITING | 1U << 23 << CPROF_SLOT_STATE_BITS;
  CprofCollector *collector = cprof_collector_new (NULL, NULL);
  CprofSampleSource *source = NULL;
  CprofMailbox *mailbox;

  g_assert_cmpint (cprof_timer_source_open (&(CprofSourceOptions){ 0 }, 0, &source), ==, 0);
  mailbox = cprof_timer_source_mailbox (source);
  mailbox->states[0] = living;
  mailbox->states[1] = gone;
  source->drain (source, collector);
  g_assert_cmpuint (mailbox->states[1], ==, gone);
  for (int i = 0; i < 1000 && mailbox->states[1] == gone; i++)
    {
      source->wait (source, -1, 10 * CPROF_NS_PER_MS);
      source->drain (source, collector);
    }
  g_assert_cmpuint (mailbox->states[0], ==, living);
  g_assert_cmpuint (mailbox->states[1], ==, CPROF_SLOT_FREE);

  cprof_collector_free (collector);
  source->free (source);
}

void
cprof_test_add_mailbox (void)
{
  g_test_add_func ("/sampling/mailbox/frees-a-killed-writers-slot", test_killed_writer);
  g_test_add_func ("/sampling/mailbox/merges-with-the-rings-by-time", test_merges_by_time);
}
