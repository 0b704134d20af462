/* Times uftrace, Sysprof's marks and Tracy's zones, where they are installed. */
#include "peers.h"

#include "bench.h"

#include <dlfcn.h>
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

/* The two types of Tracy's C interface that a zone needs. */
typedef struct
{
  const char *name;
  const char *function;
  const char *file;
  uint32_t line;
  uint32_t color;
} TracyLocation;

typedef struct
{
  uint32_t id;
  int32_t is_active;
} TracyZone;

int
run_tracy_zones (const char *library, guint64 n)
{
  static const TracyLocation location = { "empty", "run_tracy_zones", __FILE__, __LINE__ };
  void *client = dlopen (library, RTLD_NOW);
  TracyZone (*begin) (const TracyLocation *, int32_t);
  void (*end) (TracyZone);

  if (client == NULL)
    return 1;
  begin = dlsym (client, "___tracy_emit_zone_begin");
  end = dlsym (client, "___tracy_emit_zone_end");
  for (guint64 i = 0; i < n; i++)
    end (begin (&location, 1));
  _exit (0);
}

/* The client listens and broadcasts as soon as it is loaded, so it gets a network of its own. */
static void
time_tracy (guint64 n, const char *count, double floor_ns)
{
  const char *tools = g_getenv ("CPROF_CI_TOOLS");
  const char *self = cprof_bench_built ("tests/bench/record/bench-record");
  g_autofree char *library = g_build_filename (tools != NULL ? tools : "/nonexistent",
                                               "backends/lib/libTracyClient.so", NULL);
  int status = 1;

  if (!g_file_test (library, G_FILE_TEST_EXISTS))
    puts ("Tracy's client is not in $CPROF_CI_TOOLS/backends: its figure is left out");
  else if (!g_spawn_command_line_sync ("unshare -rn true", NULL, NULL, &status, NULL)
           || status != 0)
    puts ("`unshare -rn` is refused: Tracy's figure is left out");
  else
    print_peer ("Tracy, one C zone queued in memory",
                cprof_bench_run ("unshare", "-rn", self, "--tracy", library, count).cpu_s
                    - cprof_bench_run ("unshare", "-rn", self, "--tracy", library, "0").cpu_s,
                n, floor_ns);
}

void
compare_with_peers (guint64 n, double floor_ns)
{
  g_autofree char *count = g_strdup_printf ("%" G_GUINT64_FORMAT, n);

  time_uftrace (n, count, floor_ns);
  time_sysprof (n, floor_ns);
  time_tracy (n, count, floor_ns);
}
