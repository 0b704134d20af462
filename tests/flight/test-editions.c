/* A writer with a dictionary, fed with events whose stack and thread follow from their number. */
#include "io/native/reader.h"
#include "record/writer.h"
#include "tests.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Long names and texts make the file wrap with little work. */
#define PADDING 1200
#define STEP_NS 1000
#define EVENTS_PER_THREAD 10

typedef struct
{
  CprofWriter *writer;
  uint32_t process;
  uint32_t thread;
  uint32_t root;
  uint32_t highest_stack;
} Feeder;

static uint32_t
add_stack (Feeder *self, uint32_t parent, const char *name)
{
  uint32_t frame = cprof_writer_add (self->writer, &(CprofRecord){ .kind = CPROF_RECORD_FRAME });

  cprof_writer_add (self->writer,
                    &(CprofRecord){ .kind = CPROF_RECORD_SYMBOL,
                                    .frame = frame,
                                    .n_levels = 1,
                                    .name_string = cprof_writer_string (self->writer, name) });
  return cprof_writer_add (
      self->writer, &(CprofRecord){ .kind = CPROF_RECORD_STACK, .frame = frame, .parent = parent });
}

static CprofWriter *
create (uint64_t max_bytes)
{
  CprofWriter *writer;

  g_assert_cmpint (
      cprof_writer_create (TRACE, &(CprofWriterOptions){ max_bytes, MIB, true }, &writer), ==, 0);
  return writer;
}

static Feeder
start_feeding (CprofWriter *writer)
{
  Feeder self = { writer };

  cprof_writer_use_dictionary (writer, NULL);
  g_assert_nonnull (cprof_writer_dictionary (writer));
  self.process =
      cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_PROCESS, .pid = 1 });
  self.root = add_stack (&self, 0, "root");
  return self;
}

static void
feed (Feeder *self, uint64_t number, size_t name_padding)
{
  static const char text[PADDING];
  CprofDictionary *dictionary = cprof_writer_dictionary (self->writer);
  CprofRecord record = { .kind = CPROF_RECORD_TYPED, .type = CPROF_EVENT_BLOCKED_CALL };
  char name[PADDING + 32];

  if (self->thread == 0 || number % EVENTS_PER_THREAD == 0)
    self->thread = cprof_writer_add (
        self->writer, &(CprofRecord){ .kind = CPROF_RECORD_THREAD,
                                      .process = self->process,
                                      .tid = (int64_t) (1 + number / EVENTS_PER_THREAD) });
  snprintf (name, sizeof name, "%-*" G_GUINT64_FORMAT, (int) name_padding, number);
  record.stack = add_stack (self, self->root, name);
  record.thread = self->thread;
  record.address = number;
  record.time_ns = cprof_writer_header (self->writer)->zero_ns + (int64_t) (STEP_NS * number);
  record.length_ns = STEP_NS;
  record.text = (CprofBytes){ text, sizeof text };
  cprof_writer_add (self->writer, &record);
  self->highest_stack = MAX (self->highest_stack, record.stack);

  if (!cprof_dictionary_wants_sweep (dictionary))
    return;
  cprof_dictionary_mark (dictionary, CPROF_ID_STACK, self->root);
  cprof_dictionary_mark (dictionary, CPROF_ID_THREAD, self->thread);
  cprof_dictionary_sweep (dictionary);
}

static void
check_event (CprofCatalog *catalog, const CprofEvent *event)
{
  const CprofStack *leaf = cprof_catalog_stack (catalog, event->stack);
  const CprofStack *root = cprof_catalog_stack (catalog, leaf->parent);

  g_assert_cmpuint (g_ascii_strtoull (cprof_catalog_site (catalog, leaf->site)->name, NULL, 10), ==,
                    event->id);
  g_assert_cmpstr (cprof_catalog_site (catalog, root->site)->name, ==, "root");
  g_assert_cmpint (cprof_catalog_thread (catalog, event->thread)->tid, ==,
                   1 + event->id / EVENTS_PER_THREAD);
}

/* Checks that the trace has at least the last @n_least of @n_fed events, whole and with no gap. */
static void
check_newest (uint64_t n_fed, guint n_least)
{
  g_autoptr (FlightEvents) read = cprof_test_read_events (TRACE, CPROF_EVENT_BLOCKED_CALL);

  g_assert_cmpuint (cprof_catalog_info (read->catalog)->n_dropped, ==, 0);
  g_assert_cmpuint (read->events->len, >=, n_least);
  for (guint i = 0; i < read->events->len; i++)
    {
      const CprofEvent *event = &g_array_index (read->events, CprofEvent, i);

      g_assert_cmpuint (event->id, ==, n_fed - read->events->len + i);
      check_event (read->catalog, event);
    }
}

static void
test_hundred_wraps (void)
{
  Feeder feeder = start_feeding (create (0));
  const CprofFileHeader *header = cprof_writer_header (feeder.writer);
  CprofDictionary *dictionary = cprof_writer_dictionary (feeder.writer);
  uint32_t n_frames_kept = 0;
  uint64_t n = 0;

  while (header->ring_turn < 101 * header->ring_length)
    feed (&feeder, n++, PADDING);
  for (uint32_t frame = 1; frame <= header->last_id[CPROF_ID_FRAME]; frame++)
    n_frames_kept += cprof_dictionary_has (dictionary, CPROF_ID_FRAME, frame);
  g_assert_cmpuint (n_frames_kept, <, n / 10);
  g_assert_cmpuint (feeder.highest_stack, <, n / 10);
  cprof_writer_finish (feeder.writer);

  g_assert_cmpint (cprof_test_file_size (TRACE), <=, 2 * MIB);
  check_newest (n, MIB / 4 / PADDING);
}

/* With few names, the samples have the whole ring. */
static void
test_full_window (void)
{
  Feeder feeder = start_feeding (create (0));

  for (uint64_t n = 0; n < 3000; n++)
    feed (&feeder, n, 0);
  cprof_writer_finish (feeder.writer);
  check_newest (3000, MIB / 5 * 4 / PADDING);
}

static void
test_size_limit (void)
{
  Feeder feeder = start_feeding (create (MIB));

  for (uint64_t n = 0; n < 3000; n++)
    feed (&feeder, n, PADDING);
  cprof_writer_finish (feeder.writer);
  g_assert_cmpint (cprof_test_file_size (TRACE), <=, MIB);
  check_newest (3000, MIB / 8 / PADDING);
}

/* As when a program starts and stops sampling itself. */
static void
test_writers_in_turn (void)
{
  CprofWriter *owner = create (0);

  for (uint64_t n = 0; n < 200; n += EVENTS_PER_THREAD)
    {
      CprofWriter *writer;
      Feeder feeder;

      g_assert_cmpint (cprof_writer_join (cprof_writer_join_value (owner), &writer), ==, 0);
      feeder = start_feeding (writer);
      for (uint64_t i = n; i < n + EVENTS_PER_THREAD; i++)
        feed (&feeder, i, 0);
      cprof_writer_finish (writer);
    }
  cprof_writer_finish (owner);
  g_assert_cmpint (cprof_test_file_size (TRACE), <=, MIB);
  check_newest (200, 200);
}

typedef struct
{
  CprofSink sink;
  CprofCatalog *catalog;
  uint64_t n_events;
  uint64_t last;
} Follower;

static void
on_followed (CprofSink *sink, const CprofEvent *event)
{
  Follower *self = (Follower *) sink;

  check_event (self->catalog, event);
  self->n_events++;
  self->last = event->id;
}

/* A reader that keeps up misses nothing, and one that falls behind gets no wrong stack. */
static void
test_followed (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  Follower follower = { { NULL, on_followed }, catalog };
  Feeder feeder = start_feeding (create (0));
  int fd = open (TRACE, O_RDONLY | O_CLOEXEC);
  g_autoptr (CprofNativeReader) reader =
      cprof_native_reader_new (fd, NULL, catalog, &follower.sink);
  gboolean has_news;

  for (uint64_t n = 1; n <= 6000; n++)
    {
      feed (&feeder, n - 1, PADDING);
      if (n % (n <= 2000 ? 100 : 1000) != 0)
        continue;
      g_assert_true (cprof_native_reader_read (reader, CPROF_SCAN_GROWING, &has_news, NULL, NULL));
      g_assert_cmpuint (follower.last, ==, n - 1);
      g_assert_true ((follower.n_events == n) == (n <= 2000));
    }
  cprof_writer_finish (feeder.writer);
  close (fd);
}

void
cprof_test_add_editions (void)
{
  g_test_add_func ("/flight/editions/hundred-wraps", test_hundred_wraps);
  g_test_add_func ("/flight/editions/full-window", test_full_window);
  g_test_add_func ("/flight/editions/size-limit", test_size_limit);
  g_test_add_func ("/flight/editions/writers-in-turn", test_writers_in_turn);
  g_test_add_func ("/flight/editions/followed", test_followed);
}
