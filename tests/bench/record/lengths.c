/* Times the same work with and without a section around each piece.
 *
 * The difference is far smaller than the machine's drift, so the two take turns every millisecond.
 * A round adds up all of its turns, those that start a new chunk of the trace included. */
#include "lengths.h"

#include "bench.h"

#include "format/live.h"

#include <cprof.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define N_ROUNDS 21
#define N_TURNS 200
#define TURN_US 1000

/* Ordinary code, with calls, branches and stores. */
__attribute__ ((noinline)) static void
format_numbers (int n_numbers)
{
  static char text[32];

  for (int i = 0; i < n_numbers; i++)
    {
      snprintf (text, sizeof text, "%d", 1000000 + i);
      __asm__ volatile("" : : "r"(text) : "memory");
    }
}

/* One function for both, since the work's speed varies by a percent with its place on the stack. */
__attribute__ ((noinline)) static double
time_pieces_s (int n_pieces, int n_numbers, gboolean has_sections)
{
  double start_s = cprof_bench_cpu_s ();

  for (int i = 0; i < n_pieces; i++)
    {
      if (has_sections)
        CPROF_BEGIN ("work");
      format_numbers (n_numbers);
      if (has_sections)
        CPROF_END ();
    }
  return cprof_bench_cpu_s () - start_s;
}

static int
count_numbers_in (int length_us)
{
  double each_us[N_ROUNDS];

  for (int round = 0; round < N_ROUNDS; round++)
    each_us[round] = time_pieces_s (100, 1000, FALSE) * 1e6 / (100 * 1000);
  return MAX (1, length_us / cprof_bench_median (each_us, N_ROUNDS) + 0.5);
}

/* The file's size would count the unused end of the last chunk, which is much in a short trace. */
static guint64
count_event_bytes (const char *path)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  CprofChunkHeader chunk;
  guint64 n_bytes = 0;

  for (guint64 at = CPROF_CHUNK_ALIGN; cprof_live_read_chunk (fd, at, &chunk); at += chunk.size)
    if (chunk.kind == CPROF_CHUNK_EVENTS)
      n_bytes += sizeof chunk + chunk.used;
  close (fd);
  return n_bytes;
}

void
cprof_bench_section_length (int length_us)
{
  g_autofree char *title = g_strdup_printf ("Work of about %d us, with no section", length_us);
  const char *path = cprof_bench_scratch ("lengths.cprof");
  int n_numbers = count_numbers_in (length_us);
  int n_pieces = TURN_US / length_us;
  guint64 n_turns = cprof_bench_scaled (N_TURNS);
  double n_sections = (double) n_turns * n_pieces;
  double bare_us[N_ROUNDS], added_ns[N_ROUNDS], ratios[N_ROUNDS];

  if (cprof_recording_start (path, NULL) != 0)
    g_error ("cannot record to %s", path);
  for (int round = 0; round < N_ROUNDS; round++)
    {
      double bare_s = 0, recorded_s = 0;

      for (guint64 turn = 0; turn < n_turns; turn++)
        {
          bare_s += time_pieces_s (n_pieces, n_numbers, FALSE);
          recorded_s += time_pieces_s (n_pieces, n_numbers, TRUE);
        }
      bare_us[round] = bare_s * 1e6 / n_sections;
      added_ns[round] = (recorded_s - bare_s) * 1e9 / n_sections;
      ratios[round] = recorded_s / bare_s;
    }
  cprof_recording_stop ();

  cprof_bench_figure (title, cprof_bench_median (bare_us, N_ROUNDS), "us");
  cprof_bench_figure ("  in a section, over that", cprof_bench_median (ratios, N_ROUNDS), "x");
  cprof_bench_figure ("  the section adds", cprof_bench_median (added_ns, N_ROUNDS), "ns");
  cprof_bench_figure ("  its size", count_event_bytes (path) / (n_sections * N_ROUNDS), "bytes");
  unlink (path);
}
