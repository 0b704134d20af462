/* Keep-latest mode, and saving a copy. */
#include "run.h"

#include "format/decode.h"
#include "format/live.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

#define KEEP "CPROF_KEEP_LATEST=64K"
#define RING_SIZE (64 * 1024)
/* The header, the ring's table and the names. */
#define OUTSIDE_SIZE (3 * 4096)

/* Checks that the rounds are an unbroken run up to @last, and that they fill most of the ring. */
static void
assert_latest_rounds (const Model *model, int last)
{
  const CprofRecord *plot;
  int n = 0;

  for (; (plot = model_record (model, CPROF_RECORD_POINT, -1 - n)) != NULL; n++)
    g_assert_cmpfloat (plot->real, ==, last - n);
  g_assert_cmpint (n, >, 200);
  g_assert_cmpuint (model->n_dropped, ==, 0);
  g_assert_true (g_str_has_prefix (model->shape->str, "outer{"));
}

static void
test_wrap (void)
{
  g_autoptr (Model) model = record (OUTPUT, KEEP, "wrap");
  const ModelSection *outer = &g_array_index (model->sections, ModelSection, 0);

  assert_latest_rounds (model, 100000);
  g_assert_cmpuint (model->size, ==, RING_SIZE + OUTSIDE_SIZE);
  g_assert_cmpuint (model->header.n_reused, >, 100 * model->header.ring_length);
  g_assert_true (outer->is_finished);
  g_assert_cmpint (outer->begin_ns - model_record (model, CPROF_RECORD_THREAD, 0)->since_ns, <,
                   (outer->end_ns - outer->begin_ns) / 2);
}

static void
test_wrap_and_kill (void)
{
  g_autoptr (CprofTestRun) run =
      run_program (128 + SIGKILL, "scenario", OUTPUT, KEEP, "wrap", "kill");
  g_autoptr (Model) model = load (TRACE);

  assert_latest_rounds (model, 100000);
  g_assert_cmpuint (model_count (model, "outer", FALSE), ==, 1);
}

static void
test_save (void)
{
  g_autoptr (Model) model = record ("save");
  g_autoptr (Model) copy = load ("copy.cprof");

  assert_latest_rounds (model, 40000);
  assert_latest_rounds (copy, 20000);
  g_assert_cmpuint (model_count (copy, "outer", FALSE), ==, 1);
  g_assert_true (copy->header.state & CPROF_FILE_COMPLETE);
}

static void
test_dying_children (void)
{
  g_autoptr (Model) model = record (OUTPUT, KEEP, "dying_children");

  g_assert_cmpuint (model->n_dropped, ==, 0);
  g_assert_cmpfloat (model_record (model, CPROF_RECORD_POINT, -1)->real, ==, 39);
}

static void
test_crowded (void)
{
  g_autoptr (Model) model = record (OUTPUT, KEEP, "crowded_ring");

  g_assert_cmpuint (model_count (model, "tick", TRUE), ==, 16);
  g_assert_cmpuint (model->header.n_dropped[CPROF_DROP_RING_BUSY], ==, 4);
}

static void
test_mappings (void)
{
  g_autoptr (Model) model = record ("ring_mappings");

  g_assert_cmpuint (model->header.n_reused, >, 0);
  g_assert_cmpuint (model->n_dropped, ==, 0);
}

/* A chunk this small lists only the innermost open sections. */
static void
test_deep (void)
{
  g_autoptr (CprofTestRun) run = run_scenario (OUTPUT, KEEP, "deep", "10000");
  g_autoptr (JsonObject) report = cprof_test_report (cprof_test_scratch (TRACE));
  JsonObject *after = cprof_test_find (report, "sections", "name", "after");

  g_assert_cmpint (json_object_get_int_member (report, "dropped"), ==, 0);
  g_assert_cmpint (json_object_get_int_member (after, "calls"), ==, 1);
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "tick"));
}

/* Returns whether the chunk could be copied. Its plots must then count up by one. */
static gboolean
copy_and_check (int fd, uint64_t offset)
{
  uint8_t payload[CPROF_CHUNK_ALIGN];
  CprofChunkHeader chunk;
  CprofDecoder decoder;
  CprofDecoded decoded;
  CprofRecord decoded_record = { 0 };
  double round = 0;
  uint32_t site;

  if (!cprof_live_read_chunk (fd, offset, &chunk) || chunk.kind != CPROF_CHUNK_EVENTS
      || cprof_live_copy_payload (fd, offset, &chunk, 0, payload) != CPROF_COPY_OK)
    return FALSE;

  g_assert_true (cprof_chunk_is_intact (&chunk, payload));
  decoder = cprof_decoder (&chunk, payload, chunk.used);
  while ((decoded = cprof_decode (&decoder, &site, &decoded_record)) != CPROF_DECODED_ALL)
    {
      g_assert_cmpint (decoded, !=, CPROF_DECODED_BAD);
      if (decoded == CPROF_DECODED_RECORD && decoded_record.kind == CPROF_RECORD_POINT)
        {
          g_assert_true (round == 0 || decoded_record.real == round + 1);
          round = decoded_record.real;
        }
    }
  return TRUE;
}

static void
test_live_reader (void)
{
  g_autofree char *line = NULL;
  GPid pid = spawn_scenario ((const char *[]){ OUTPUT, KEEP, "wrap_until_killed", NULL },
                             STDOUT_FILENO, &line);
  int fd = g_open (cprof_test_scratch (TRACE), O_RDONLY, 0);
  CprofChunkHeader first;
  uint8_t payload[CPROF_CHUNK_ALIGN];
  g_autoptr (Model) model = NULL;

  while (!cprof_live_read_chunk (fd, OUTSIDE_SIZE, &first))
    g_thread_yield ();
  while (cprof_live_copy_payload (fd, OUTSIDE_SIZE, &first, 0, payload) != CPROF_COPY_REUSED)
    g_assert_true (cprof_live_is_written (fd));
  for (int i = 0, n_copied = 0; n_copied < 5000; i++)
    n_copied += copy_and_check (fd, OUTSIDE_SIZE + i * CPROF_CHUNK_ALIGN % RING_SIZE);

  kill (pid, SIGKILL);
  waitpid (pid, NULL, 0);
  g_assert_false (cprof_live_is_written (fd));
  close (fd);
  model = load (TRACE);
  assert_latest_rounds (model, (int) model_record (model, CPROF_RECORD_POINT, -1)->real);
}

void
add_ring_tests (void)
{
  g_test_add_func ("/record/keep-latest/wraps-100-times", test_wrap);
  g_test_add_func ("/record/keep-latest/survives-a-kill", test_wrap_and_kill);
  g_test_add_func ("/record/keep-latest/nests-10000-deep", test_deep);
  g_test_add_func ("/record/keep-latest/leaves-nothing-mapped", test_mappings);
  g_test_add_func ("/record/keep-latest/saves-a-copy", test_save);
  g_test_add_func ("/record/keep-latest/takes-back-from-the-dead", test_dying_children);
  g_test_add_func ("/record/keep-latest/counts-what-finds-no-chunk", test_crowded);
  g_test_add_func ("/record/keep-latest/reader-sees-no-half-reused-chunk", test_live_reader);
}
