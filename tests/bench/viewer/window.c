/* Frames of a sampled C++ program, with Own Code Only off and on: the painter's part, and the whole
 * frame of the real window, which the toolkit draws in software on an X server of its own. */
#include "../../viewer/chart-traces.h"
#include "../../viewer/harness.h"
#include "bench.h"
#include "measure.h"

#include "io/native/writer.h"
#include "timeline/timeline.h"

#define N_THREADS 4
#define N_STACKS 2000
#define N_OWN_FRAMES 6
#define N_ROUNDS 3
#define N_FRAMES 120

static const char *const states[] = { "all code", "own code only" };
static const char *trace_path;

/* A few frames of own code, and up to 20 of the library's beneath them. */
static uint32_t
make_stack (CprofMaker *maker, GRand *random)
{
  int n_frames = N_OWN_FRAMES + g_rand_int_range (random, 0, 20);
  uint32_t stack = CPROF_NONE;

  for (int depth = 0; depth < n_frames; depth++)
    {
      g_autofree char *name = g_strdup_printf ("void %s::Stage%d<int, long>::step_%d(int)",
                                               depth < N_OWN_FRAMES ? "engine" : "std", depth,
                                               g_rand_int_range (random, 0, 1 + depth / 2));

      stack = cprof_catalog_intern_stack (maker->catalog, stack,
                                          cprof_maker_site (maker, name, 1, CPROF_SITE_FRAME));
    }
  return stack;
}

/* Each thread is sampled every millisecond, and preempted after every fourth sample. */
static void
write_trace (guint64 n_samples)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (CprofTrace) trace = NULL;
  g_autoptr (GError) error = NULL;
  uint32_t stacks[N_STACKS], event, stack = 0;
  CprofMaker maker;

  cprof_maker_init (&maker);
  cprof_catalog_info (maker.catalog)->has_waits = TRUE;
  event = cprof_catalog_intern_event (maker.catalog, "cpu-clock", CPROF_UNIT_NS);
  for (int i = 0; i < N_STACKS; i++)
    stacks[i] = make_stack (&maker, random);
  for (int thread = 0; thread < N_THREADS; thread++)
    {
      int64_t time_ns = 0;

      cprof_maker_add_thread (&maker, "worker");
      for (guint64 i = 0; i < n_samples / N_THREADS; i++, time_ns += CPROF_MS)
        {
          CprofEvent next = cprof_wait_event (time_ns, time_ns + 3 * CPROF_MS, maker.thread, TRUE);

          if (i % 4 == 0)
            {
              cprof_sink_push (maker.sink, &next);
              time_ns += next.length_ns;
              stack = stacks[g_rand_int_range (random, 0, N_STACKS)];
            }
          next = cprof_sample_event (time_ns + CPROF_MS, CPROF_MS, stack, maker.thread, event);
          cprof_sink_push (maker.sink, &next);
        }
    }
  trace = cprof_maker_finish (&maker);
  if (!cprof_native_save (trace, NULL, trace_path, NULL, &error))
    g_error ("%s", error->message);
}

typedef struct
{
  double start_s;
  GArray *times;
} Clock;

static void
on_frame_begun (Clock *clock)
{
  clock->start_s = cprof_measure_thread_cpu_s ();
}

static void
on_frame_done (Clock *clock)
{
  double frame_s = cprof_measure_thread_cpu_s () - clock->start_s;

  g_array_append_val (clock->times, frame_s);
}

/* Zooms in and out again, a step for each frame. */
static double
time_window (CprofTimeline *timeline)
{
  GdkFrameClock *frames = gtk_widget_get_frame_clock (GTK_WIDGET (timeline));
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));
  Clock clock = { 0, times };

  g_signal_connect_swapped (frames, "before-paint", G_CALLBACK (on_frame_begun), &clock);
  g_signal_connect_swapped (frames, "after-paint", G_CALLBACK (on_frame_done), &clock);
  for (guint i = 0; i < N_FRAMES; i++)
    {
      guint n_done = times->len;

      cprof_scene_zoom_in_place (cprof_timeline_get_scene (timeline),
                                 i < N_FRAMES / 2 ? 1.2 : 1 / 1.2);
      cprof_timeline_moved (timeline);
      cprof_ui_wait (times->len > n_done);
    }
  g_signal_handlers_disconnect_by_data (frames, &clock);
  return cprof_measure_percentile_95 (times);
}

static void
print_ms (const char *state, const char *what, const double *rounds)
{
  g_autofree char *title = g_strdup_printf ("%s: %s, 95th percentile", state, what);

  cprof_bench_figure (title, cprof_bench_median (rounds, N_ROUNDS) * 1e3, "ms");
}

static void
measure_window (void)
{
  cprof_ui_open (trace_path);
  for (int own = FALSE; own <= TRUE; own++)
    {
      double rounds[N_ROUNDS];

      cprof_document_set_transform (cprof_ui_document (), CPROF_TRANSFORM_OWN_CODE, NULL, own);
      cprof_ui_settle ();
      for (int round = 0; round < N_ROUNDS; round++)
        rounds[round] = time_window (CPROF_TIMELINE (cprof_ui_find ("widget:timeline")));
      print_ms (states[own], "whole frame of the window", rounds);
    }
}

static void
measure_painter (gboolean own)
{
  g_autofree char *title = g_strdup_printf ("%s: frame / plain cairo", states[own]);
  double frames[N_ROUNDS], ratios[N_ROUNDS];

  for (int round = 0; round < N_ROUNDS; round++)
    {
      frames[round] = cprof_measure_frames (trace_path, own);
      ratios[round] = frames[round] / cprof_measure_plain_cairo ();
    }
  print_ms (states[own], "frame", frames);
  cprof_bench_at_most (title, cprof_bench_median (ratios, N_ROUNDS), 1.0 / 3, "x");
}

int
main (int argc, char **argv)
{
  trace_path = cprof_bench_scratch ("samples.cprof");
  write_trace (cprof_bench_scaled (1000000));
  /* These fork, so they come before the toolkit starts its threads. */
  measure_painter (FALSE);
  measure_painter (TRUE);
  cprof_ui_init (&argc, &argv);
  cprof_ui_add ("/window/frames", measure_window);
  return cprof_ui_run ();
}
