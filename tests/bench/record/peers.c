/* Times uftrace and Sysprof's marks, where they are installed. */
#include "peers.h"

#include "bench.h"

#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#ifdef HAVE_SYSPROF
#include <sysprof-capture.h>
#endif

static void
print_peer (const char *name, double cpu_s, guint64 n, double floor_ns)
{
  g_autofree char *what = g_strdup_printf ("%s, over two clock reads", name);

  cprof_bench_figure (what, cpu_s * 1e9 / n / floor_ns, "x");
}

static void
time_uftrace (guint64 n, const char *count, double floor_ns)
{
  const char *calls = cprof_bench_built ("tests/bench/record/calls");

  if (cprof_bench_has ("uftrace"))
    print_peer ("uftrace, one call",
                cprof_bench_run ("uftrace", "record", "--no-libcall", calls, count).cpu_s
                    - cprof_bench_run ("uftrace", "record", "--no-libcall", calls, "0").cpu_s,
                n, floor_ns);
}

static void
time_sysprof (guint64 n, double floor_ns)
{
#ifdef HAVE_SYSPROF
  const char *path = cprof_bench_scratch ("marks.syscap");
  double start_s = cprof_bench_cpu_s ();
  SysprofCaptureWriter *writer = sysprof_capture_writer_new (path, 0);
  pid_t pid = getpid ();

  sysprof_clock_init ();
  for (guint64 i = 0; i < n; i++)
    {
      int64_t begin_ns = SYSPROF_CAPTURE_CURRENT_TIME;

      sysprof_capture_writer_add_mark (writer, begin_ns, -1, pid,
                                       SYSPROF_CAPTURE_CURRENT_TIME - begin_ns, "", "empty", "");
    }
  sysprof_capture_writer_unref (writer);
  print_peer ("Sysprof, one mark", cprof_bench_cpu_s () - start_s, n, floor_ns);
  unlink (path);
#else
  puts ("sysprof-capture is not installed: its figure is left out");
#endif
}

void
compare_with_peers (guint64 n, double floor_ns)
{
  g_autofree char *count = g_strdup_printf ("%" G_GUINT64_FORMAT, n);

  time_uftrace (n, count, floor_ns);
  time_sysprof (n, floor_ns);
}
