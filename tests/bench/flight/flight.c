/* The size of a keep-latest file and the collector's memory, after a short run and a long one. */
#include "bench.h"
#include "format/layout.h"

#include <stdio.h>

#define WINDOW_BYTES (1 << 20)
#define N_WRAPS 100
/* The long run is this many times the short one. */
#define LONGER 5

typedef struct
{
  double peak_bytes;
  double n_wraps;
  double size_ratio;
} Outcome;

static Outcome
record (const char *heap, const char *mode, guint64 n)
{
  g_autofree char *count = g_strdup_printf ("%" G_GUINT64_FORMAT, n);
  const char *path = cprof_bench_scratch ("trace.cprof");
  CprofBenchCost cost =
      cprof_bench_run (cprof_bench_built ("cli/cprof"), "record", "--keep-latest=1M", heap,
                       "--locks", cprof_bench_built ("tests/flight/program"), mode, count);
  g_autofree char *bytes = NULL;
  CprofFileHeader header;
  gsize size;

  if (!g_file_get_contents (path, &bytes, &size, NULL)
      || cprof_file_header_read (&header, bytes, size) != CPROF_HEADER_OK)
    g_error ("cannot read %s", path);
  return (Outcome){ cost.peak_bytes, (double) header.ring_turn / (double) header.ring_length,
                    (double) size / WINDOW_BYTES };
}

static void
measure (const char *heap, const char *mode, guint64 n)
{
  Outcome shorter = record (heap, mode, cprof_bench_scaled (n / LONGER));
  Outcome longer = record (heap, mode, cprof_bench_scaled (n));

  printf ("Ever new %s\n", mode);
  cprof_bench_at_least ("wraps of the ring", longer.n_wraps, N_WRAPS, "");
  cprof_bench_at_most ("file size over the size asked for", longer.size_ratio, 2, "x");
  cprof_bench_figure ("peak memory of the long run", longer.peak_bytes / 0x1p20, "MiB");
  cprof_bench_at_most ("over that of a fifth of the run", longer.peak_bytes / shorter.peak_bytes,
                       1.1, "x");
}

int
main (void)
{
  measure ("--heap=all", "stacks", 8500000);
  measure ("--heap", "threads", 40000);
  measure ("--heap", "forks", 20000);
  return 0;
}
