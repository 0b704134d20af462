/* Notes of a wait that goes on: each nanosecond and the call count once, however it is read. */
#include "io/native/reader.h"
#include "record/writer.h"
#include "tests.h"

#include <fcntl.h>
#include <unistd.h>

#define START_NS 1000

typedef struct
{
  CprofSink sink;
  int64_t ns[CPROF_N_EVENT_KINDS];
  guint n_events[CPROF_N_EVENT_KINDS];
  guint n_calls;
} Totals;

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  Totals *self = (Totals *) sink;

  g_assert_cmpint (event->time_ns, ==, START_NS + self->ns[event->kind]);
  self->ns[event->kind] +=
      event->kind == CPROF_EVENT_SAMPLE ? (int64_t) event->weight : event->length_ns;
  self->n_events[event->kind]++;
  self->n_calls +=
      event->kind == CPROF_EVENT_BLOCKED_CALL && !(event->flags & CPROF_BLOCKED_CONTINUED);
}

static void
assert_reads (CprofNativeReader *reader, CprofScan scan, const Totals *totals, int64_t ns,
              guint n_pieces)
{
  static const CprofEventKind kinds[] = { CPROF_EVENT_WAIT, CPROF_EVENT_SAMPLE,
                                          CPROF_EVENT_BLOCKED_CALL };
  gboolean has_news;

  g_assert_true (cprof_native_reader_read (reader, scan, &has_news, NULL, NULL));
  for (size_t i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      g_assert_cmpint (totals->ns[kinds[i]], ==, ns);
      g_assert_cmpuint (totals->n_events[kinds[i]], ==, n_pieces);
    }
  g_assert_cmpuint (totals->n_calls, ==, 1);
}

static void
assert_one_wait (int fd, int64_t ns)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  Totals totals = { { .event = take_event } };
  g_autoptr (CprofNativeReader) reader = cprof_native_reader_new (fd, NULL, catalog, &totals.sink);

  assert_reads (reader, CPROF_SCAN_GLIMPSE, &totals, ns, 1);
}

static void
test_counted_once (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  Totals totals = { { .event = take_event } };
  g_autoptr (CprofNativeReader) follower = NULL;
  CprofRecord call = { .kind = CPROF_RECORD_TYPED,
                       .type = CPROF_EVENT_BLOCKED_CALL,
                       .flags = CPROF_BLOCKED_ONGOING };
  CprofWriter *writer;
  uint32_t id;
  int fd;

  g_assert_cmpint (cprof_writer_create (TRACE, &(CprofWriterOptions){ 0 }, &writer), ==, 0);
  id = cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_PROCESS, .pid = 1 });
  call.thread = cprof_writer_add (
      writer, &(CprofRecord){ .kind = CPROF_RECORD_THREAD, .process = id, .tid = 1 });
  call.site = cprof_writer_add (
      writer, &(CprofRecord){ .kind = CPROF_RECORD_SITE, .name = cprof_bytes ("read") });
  id = cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_FRAME });
  cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_SYMBOL,
                                            .frame = id,
                                            .n_levels = 1,
                                            .name_string = cprof_writer_string (writer, "main") });
  call.stack = cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_STACK, .frame = id });
  id = cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_EVENT,
                                                 .name = cprof_bytes ("off-cpu"),
                                                 .unit = cprof_bytes ("nanoseconds") });
  call.value = id;
  call.time_ns = cprof_writer_header (writer)->zero_ns + START_NS;
  fd = open (TRACE, O_RDONLY | O_CLOEXEC);
  follower = cprof_native_reader_new (fd, NULL, catalog, &totals.sink);

  for (guint n = 1; n <= 4; n++)
    {
      call.length_ns = 100 * (int64_t) n;
      cprof_writer_add (writer, &call);
      assert_one_wait (fd, call.length_ns);
      if (n % 2 == 0)
        assert_reads (follower, CPROF_SCAN_GROWING, &totals, call.length_ns, n / 2);
    }

  call.length_ns = 450;
  cprof_writer_add (writer, &call);
  call.length_ns = 500;
  call.flags = call.value = 0;
  cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_WAIT,
                                            .time_ns = call.time_ns,
                                            .length_ns = 500,
                                            .thread = call.thread });
  cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_SAMPLE,
                                            .time_ns = call.time_ns,
                                            .stack = call.stack,
                                            .thread = call.thread,
                                            .weight = 500,
                                            .event = id });
  cprof_writer_add (writer, &call);
  assert_one_wait (fd, 500);
  assert_reads (follower, CPROF_SCAN_GROWING, &totals, 500, 3);
  cprof_writer_finish (writer);
  close (fd);
}

void
cprof_test_add_ongoing (void)
{
  g_test_add_func ("/flight/ongoing-wait-counts-once", test_counted_once);
}
