/* Measures the importers: trace-event JSON against json-glib, and each against a tenth of its
 * input.
 */
#include "bench.h"
#include "io/export/proto.h"
#include "load/reader.h"
#include "util/perfetto-schema.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <json-glib/json-glib.h>
#include <stdio.h>

#define MB 1000000
#define N_REPEATS 3
#define N_THREADS 8
#define N_NAMES 1000
#define N_STACKS 20000

typedef struct
{
  FILE *file;
  GRand *random;
  int64_t now_ns;
  int tid;
  gboolean uses_pairs;
} Writer;

static void
put_event (Writer *self, char phase, int name, int64_t time_ns)
{
  fprintf (
      self->file,
      "{\"name\":\"Renderer::step_%d\",\"cat\":\"render\",\"ph\":\"%c\",\"pid\":4100,\"tid\":%d,"
      "\"ts\":%" PRId64 ".%03d",
      name, phase, self->tid, time_ns / 1000, (int) (time_ns % 1000));
}

/* X events are written as they end, after their children, as tracers do. One in eight has an
 * argument. */
static void
put_section (Writer *self, int depth)
{
  int name = g_rand_int_range (self->random, 0, N_NAMES);
  int n_children = depth < 8 ? g_rand_int_range (self->random, 0, 4) : 0;
  int64_t start_ns = self->now_ns += g_rand_int_range (self->random, 1, 500);

  if (self->uses_pairs)
    {
      put_event (self, 'B', name, start_ns);
      fputs ("},\n", self->file);
    }
  for (int i = 0; i < n_children; i++)
    put_section (self, depth + 1);
  self->now_ns += g_rand_int_range (self->random, 1, 5000);

  put_event (self, self->uses_pairs ? 'E' : 'X', name, self->uses_pairs ? self->now_ns : start_ns);
  if (!self->uses_pairs)
    fprintf (self->file, ",\"dur\":%" PRId64 ".%03d", (self->now_ns - start_ns) / 1000,
             (int) ((self->now_ns - start_ns) % 1000));
  if (name % 8 == 0)
    fprintf (self->file, ",\"args\":{\"items\":%d}", g_rand_int_range (self->random, 0, 100000));
  fputs ("},\n", self->file);
}

static void
put_json (Writer *self)
{
  self->tid = 4100 + g_rand_int_range (self->random, 0, N_THREADS);
  put_section (self, 0);
}

static void
put_pairs (Writer *self)
{
  self->uses_pairs = TRUE;
  put_json (self);
}

/* Stacks share their outer frames, as real ones do. */
static int
frame_name (int stack, int depth)
{
  return (int) ((((guint) stack >> MAX (14 - depth, 0)) * 2654435761u + depth * 40503u) % N_NAMES);
}

static void
put_folded (Writer *self)
{
  int stack = g_rand_int_range (self->random, 0, N_STACKS);

  for (int depth = 0; depth < 20; depth++)
    fprintf (self->file, "%sRenderer::step_%d", depth > 0 ? ";" : "", frame_name (stack, depth));
  fprintf (self->file, " %d\n", g_rand_int_range (self->random, 1, 100));
}

static void
put_perf_script (Writer *self)
{
  int stack = g_rand_int_range (self->random, 0, N_STACKS);

  self->now_ns += 1000000;
  fprintf (self->file, "worker %d %" PRId64 ".%06d:    1000000 cpu-clock:ppp: \n",
           4100 + stack % N_THREADS, self->now_ns / 1000000000,
           (int) (self->now_ns / 1000 % 1000000));
  for (int depth = 20; depth-- > 0;)
    fprintf (self->file, "\t%16x Renderer::step_%d+0x1c (/usr/bin/game)\n",
             0x401000 + frame_name (stack, depth) * 64, frame_name (stack, depth));
  fputc ('\n', self->file);
}

static void
put_packet (Writer *self, GString *fields)
{
  g_autoptr (GString) head = g_string_new ("\n");

  cprof_proto_uint (fields, PACKET_SEQUENCE_ID, self->tid);
  cprof_proto_varint (head, fields->len);
  fwrite (head->str, 1, head->len, self->file);
  fwrite (fields->str, 1, fields->len, self->file);
  g_string_free (fields, TRUE);
}

/* A thread has a sequence of its own, whose first packet describes it and interns every name. */
static void
put_sequence (Writer *self)
{
  GString *out = g_string_new (NULL);
  size_t track = cprof_proto_open (out, PACKET_TRACK_DESCRIPTOR);
  size_t thread = cprof_proto_open (out, TRACK_THREAD);
  size_t interned;

  cprof_proto_uint (out, THREAD_PID, 4100);
  cprof_proto_uint (out, THREAD_TID, self->tid);
  cprof_proto_close (out, thread);
  cprof_proto_uint (out, TRACK_UUID, self->tid);
  cprof_proto_close (out, track);
  cprof_proto_uint (out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);

  interned = cprof_proto_open (out, PACKET_INTERNED_DATA);
  for (int i = 0; i < N_NAMES; i++)
    {
      g_autofree char *name = g_strdup_printf ("Renderer::step_%d", i);
      size_t entry = cprof_proto_open (out, INTERNED_EVENT_NAME);

      cprof_proto_uint (out, ENTRY_IID, i + 1);
      cprof_proto_string (out, ENTRY_TEXT, name);
      cprof_proto_close (out, entry);
    }
  cprof_proto_close (out, interned);
  put_packet (self, out);
}

static void
put_track_event (Writer *self, unsigned type, int64_t time_ns)
{
  GString *out = g_string_sized_new (64);
  size_t event = cprof_proto_open (out, PACKET_TRACK_EVENT);

  cprof_proto_uint (out, EVENT_TYPE, type);
  if (type == TYPE_BEGIN)
    cprof_proto_uint (out, EVENT_NAME_IID, g_rand_int_range (self->random, 1, N_NAMES + 1));
  cprof_proto_close (out, event);
  cprof_proto_uint (out, PACKET_TIMESTAMP, time_ns);
  cprof_proto_uint (out, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
  put_packet (self, out);
}

/* With @is_late, a slice's begin is written after its children, so the file is out of order. */
static void
put_slice (Writer *self, int depth, gboolean is_late)
{
  int n_children = depth < 8 ? g_rand_int_range (self->random, 0, 4) : 0;
  int64_t start_ns = self->now_ns += g_rand_int_range (self->random, 1, 500);

  if (!is_late)
    put_track_event (self, TYPE_BEGIN, start_ns);
  for (int i = 0; i < n_children; i++)
    put_slice (self, depth + 1, is_late);
  if (is_late)
    put_track_event (self, TYPE_BEGIN, start_ns);
  put_track_event (self, TYPE_END, self->now_ns += g_rand_int_range (self->random, 1, 5000));
}

static void
put_slices (Writer *self, gboolean is_late)
{
  if (self->tid == 0)
    for (self->tid = 4100; self->tid < 4100 + N_THREADS; self->tid++)
      put_sequence (self);
  self->tid = 4100 + g_rand_int_range (self->random, 0, N_THREADS);
  put_slice (self, 0, is_late);
}

static void
put_perfetto (Writer *self)
{
  put_slices (self, FALSE);
}

static void
put_late_perfetto (Writer *self)
{
  put_slices (self, TRUE);
}

typedef struct
{
  const char *name;
  void (*put) (Writer *self);
  gboolean is_json;
} Shape;

static const char *
write_input (const Shape *shape, const char *name, guint64 n_bytes)
{
  const char *path = cprof_bench_scratch (name);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  Writer writer = { fopen (path, "we"), random, G_GINT64_CONSTANT (86400000000000) };

  g_assert_nonnull (writer.file);
  fputs (shape->is_json ? "{\"traceEvents\":[\n" : "", writer.file);
  while ((guint64) ftello (writer.file) < n_bytes)
    shape->put (&writer);
  fputs (shape->is_json ? "{}]}\n" : "", writer.file);
  g_assert_cmpint (fclose (writer.file), ==, 0);
  return path;
}

static void
measure (const Shape *shape, guint64 n_bytes, const char *self_path)
{
  const char *cprof = cprof_bench_built ("cli/cprof");
  const char *large = write_input (shape, "large", n_bytes);
  const char *small = write_input (shape, "small", n_bytes / 10);
  double large_bytes = (double) cprof_bench_file_size (large);
  CprofBenchCost larges[N_REPEATS], smalls[N_REPEATS];
  CprofBenchCost bares[N_REPEATS] = { 0 }, peers[N_REPEATS] = { 0 };
  CprofBenchCost large_cost, small_cost, bare_cost, peer_cost;

  for (int i = 0; i < N_REPEATS; i++)
    {
      larges[i] = cprof_bench_run (cprof, "report", large);
      smalls[i] = cprof_bench_run (cprof, "report", small);
      /* json-glib needs many times a file's size in memory, so it gets the small one. */
      if (shape->is_json)
        {
          peers[i] = cprof_bench_run (self_path, "--json-glib", small);
          bares[i] = cprof_bench_run (self_path, "--import", large);
        }
    }
  large_cost = cprof_bench_median_cost (larges, N_REPEATS);
  small_cost = cprof_bench_median_cost (smalls, N_REPEATS);
  bare_cost = cprof_bench_median_cost (bares, N_REPEATS);
  peer_cost = cprof_bench_median_cost (peers, N_REPEATS);

  printf ("%s, %.0f MB:\n", shape->name, large_bytes / MB);
  cprof_bench_figure ("cprof report", large_bytes / MB / large_cost.cpu_s, "MB/s");
  if (shape->is_json)
    {
      double peer_rate = (double) cprof_bench_file_size (small) / peer_cost.cpu_s;

      cprof_bench_figure ("json-glib's parser", peer_rate / MB, "MB/s");
      cprof_bench_at_least ("speed of the import, against json-glib",
                            large_bytes / bare_cost.cpu_s / peer_rate, 20, "times");
      cprof_bench_figure ("the same with the statistics of cprof report",
                          large_bytes / large_cost.cpu_s / peer_rate, "times");
      cprof_bench_at_most ("peak memory, against the file", large_cost.peak_bytes / large_bytes,
                           0.5, "times");
    }
  else
    cprof_bench_figure ("peak memory, against the file", large_cost.peak_bytes / large_bytes,
                        "times");
  cprof_bench_at_most ("time for ten times the input", large_cost.cpu_s / small_cost.cpu_s, 12,
                       "times");
  cprof_bench_at_most ("memory for ten times the input",
                       large_cost.peak_bytes / small_cost.peak_bytes, 12, "times");
  g_unlink (large);
  g_unlink (small);
}

static size_t n_edges_seen;

static void
count_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  n_edges_seen += n_edges;
}

int
main (int argc, char **argv)
{
  static const Shape shapes[] = {
    { "Trace-event JSON, X events", put_json, TRUE },
    { "Trace-event JSON, B and E events", put_pairs, TRUE },
    { "Folded stacks", put_folded },
    { "perf script", put_perf_script },
    { "Perfetto, in time order", put_perfetto },
    { "Perfetto, out of order", put_late_perfetto },
  };

  /* As one of the two that are timed: read, and leave without freeing. */
  if (argc == 3 && g_str_equal (argv[1], "--import"))
    _Exit (!cprof_read (argv[2], cprof_catalog_new (), &(CprofSink){ .edges = count_edges }, NULL,
                        NULL)
           || n_edges_seen == 0);
  if (argc == 3)
    _Exit (!json_parser_load_from_file (json_parser_new_immutable (), argv[2], NULL));

  /* An argument picks the shapes whose names start with it. */
  for (size_t i = 0; i < G_N_ELEMENTS (shapes); i++)
    if (argc < 2 || g_str_has_prefix (shapes[i].name, argv[1]))
      measure (&shapes[i], cprof_bench_scaled (shapes[i].is_json ? 500 * MB : 200 * MB),
               cprof_bench_built ("tests/bench/import/bench-import"));
  return 0;
}
