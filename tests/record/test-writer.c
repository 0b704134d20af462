/* The writer that samplers use. */
#include "run.h"

#include "record/writer.h"

#include <cprof.h>
#include <errno.h>

#define ADD(writer, type, ...)                                                                     \
  cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_##type, __VA_ARGS__ })

#define N_SAMPLES 50000

static void
add_samples (CprofWriter *writer)
{
  uint32_t process = ADD (writer, PROCESS, .pid = 7, .flags = CPROF_TASK_OBSERVED);
  uint32_t thread =
      ADD (writer, THREAD, .process = process, .tid = 7, .flags = CPROF_TASK_OBSERVED);
  uint32_t event =
      ADD (writer, EVENT, .name = cprof_bytes ("cpu-clock"), .unit = cprof_bytes ("count"));
  uint32_t frame = ADD (writer, FRAME, .address = 0x1000);
  uint32_t stack = ADD (writer, STACK, .frame = frame);
  int64_t start_ns = cprof_writer_header (writer)->zero_ns;

  for (int64_t i = 0; i < N_SAMPLES; i++)
    ADD (writer, SAMPLE, .time_ns = start_ns + i * 1000000, .stack = stack, .thread = thread,
         .event = event, .weight = 1000000);
  ADD (writer, SYMBOL, .frame = frame, .n_levels = 1,
       .name_string = cprof_writer_string (writer, "hot"));
  g_assert_cmpuint (cprof_writer_string (writer, "hot"), ==, 1);
}

/* Returns how many samples the report has, all of which must have their symbol. */
static guint
count_reported_samples (void)
{
  g_autoptr (JsonObject) report = cprof_test_report (cprof_test_scratch (TRACE));
  JsonObject *samples = cprof_test_find (report, "samples", "event", "cpu-clock");

  g_assert_nonnull (cprof_test_find (samples, "functions", "name", "hot"));
  return json_object_get_int_member (samples, "count");
}

static Model *
write_samples (CprofWriterOptions options)
{
  CprofWriter *writer;

  g_assert_cmpint (cprof_writer_create (cprof_test_scratch (TRACE), &options, &writer), ==, 0);
  add_samples (writer);
  cprof_writer_finish (writer);
  return load (TRACE);
}

static void
test_compact (void)
{
  g_autoptr (Model) model = write_samples ((CprofWriterOptions){ 0 });

  g_assert_cmpuint (count_reported_samples (), ==, N_SAMPLES);
  g_assert_cmpuint (model->size, <, 11 * N_SAMPLES);
}

static void
test_full (void)
{
  g_autoptr (Model) model = write_samples ((CprofWriterOptions){ .max_bytes = 100000 });

  g_assert_cmpuint (model->size, <=, 100000);
  g_assert_cmpuint (count_reported_samples () + model->n_dropped, ==, N_SAMPLES);
}

static void
test_keep_latest (void)
{
  g_autoptr (Model) model = write_samples ((CprofWriterOptions){ .keep_latest_bytes = 65536 });

  g_assert_cmpuint (count_reported_samples (), <, 65536 / 7);
  g_assert_cmpint (model_record (model, CPROF_RECORD_SAMPLE, -1)->time_ns - model->header.zero_ns,
                   ==, (N_SAMPLES - 1) * INT64_C (1000000));
}

static void
test_past_4_gib (void)
{
  CprofWriter *writer;

  g_assert_cmpint (cprof_writer_create (cprof_test_scratch (TRACE), NULL, &writer), ==, 0);
  /* As if another writer had claimed this much and died: a hole, which takes no disk space. */
  ((CprofFileHeader *) cprof_writer_header (writer))->claimed = (UINT64_C (4) << 30) - 4096;
  add_samples (writer);
  cprof_writer_finish (writer);
  g_assert_cmpuint (count_reported_samples (), ==, N_SAMPLES);
}

static void
test_child_joins (void)
{
  CprofWriter *writer, *second;
  g_autofree char *join = NULL;
  g_autoptr (Model) running = NULL;
  g_autoptr (Model) model = NULL;

  g_assert_cmpint (cprof_writer_create (cprof_test_scratch (TRACE), NULL, &writer), ==, 0);
  g_assert_cmpint (cprof_writer_create (cprof_test_scratch (TRACE), NULL, &second), ==, -EBUSY);
  join = g_strconcat ("CPROF_JOIN=", cprof_writer_join_value (writer), NULL);
  running = record (join, "CPROF_WAIT=1", "start_and_tick");
  g_assert_cmpuint (running->header.state, ==, 0);
  cprof_writer_finish (writer);

  model = record (join, "tick");
  g_assert_cmpstr (model->shape->str, ==, "tick{}");
  g_assert_true (model->header.state & CPROF_FILE_COMPLETE);
}

static void
test_attach (void)
{
  CprofWriter *writer;
  g_autoptr (Model) model = NULL;

  g_assert_cmpint (cprof_writer_attach (&writer), ==, -ENOENT);
  g_assert_cmpint (cprof_recording_start (cprof_test_scratch (TRACE), NULL), ==, 0);
  g_assert_cmpint (cprof_writer_attach (&writer), ==, 0);
  cprof_mark ("own");
  add_samples (writer);
  g_assert_cmpint (cprof_recording_stop (), ==, 0);
  add_samples (writer);
  cprof_writer_finish (writer);

  model = load (TRACE);
  g_assert_cmpstr (model->shape->str, ==, "mark(own)");
  g_assert_cmpuint (count_reported_samples (), ==, N_SAMPLES);
}

static void
test_sizes (void)
{
  static const struct
  {
    const char *text;
    uint64_t bytes;
  } sizes[] = { { "0", 0 },         { "4096", 4096 },       { "64M", 64 << 20 },
                { " 2 kb ", 2048 }, { "1.5GiB", 3u << 29 }, { "16T", UINT64_C (16) << 40 } };
  static const char *const wrong[] = { "", "M", "-1", "1X", "1MM", "1.2.3", "1,5G", "99999999T" };
  uint64_t bytes;

  for (size_t i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_assert_true (cprof_parse_size (sizes[i].text, &bytes));
      g_assert_cmpuint (bytes, ==, sizes[i].bytes);
    }
  for (size_t i = 0; i < G_N_ELEMENTS (wrong); i++)
    g_assert_false (cprof_parse_size (wrong[i], &bytes));
}

void
add_writer_tests (void)
{
  g_test_add_func ("/record/writer/samples-are-compact", test_compact);
  g_test_add_func ("/record/writer/full-file-still-takes-symbols", test_full);
  g_test_add_func ("/record/writer/keeps-the-latest", test_keep_latest);
  g_test_add_func ("/record/writer/goes-past-4-gib", test_past_4_gib);
  g_test_add_func ("/record/writer/child-joins-until-the-finish", test_child_joins);
  g_test_add_func ("/record/writer/attaches-to-the-recording", test_attach);
  g_test_add_func ("/record/writer/parses-sizes", test_sizes);
}
