/* `cprof doctor`: tries each thing that profiling needs, and says how to get what is missing. */
#include "cli.h"
#include "commands.h"
#include "perf/event.h"
#include "perf/ring.h"
#include "record/record.h"
#include "sampling/look.h"
#include "sampling/lost-file.h"
#include "symbols/module.h"
#include "symbols/table.h"
#include "util/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

/* With less, samples with whole stacks get lost at 10 kHz. */
#define AMPLE_RING_BYTES (4 << 20)

typedef struct
{
  gboolean works;
  char detail[256];
  char remedy[256];
} Finding;

G_GNUC_PRINTF (3, 4)
static Finding
finding (gboolean works, const char *remedy, const char *format, ...)
{
  Finding result = { works };
  va_list args;

  va_start (args, format);
  g_vsnprintf (result.detail, sizeof result.detail, format, args);
  va_end (args);
  g_strlcpy (result.remedy, remedy, sizeof result.remedy);
  return result;
}

static Finding
check_event (const char *name, const char *detail)
{
  int error = cprof_event_probe (name);
  struct perf_event_attr attr;
  CprofRefusal refusal;

  if (error == 0)
    return finding (TRUE, "", "%s", detail);
  cprof_event_attr (&attr, name);
  refusal = cprof_event_explain (&attr, 0, error);
  return finding (FALSE, refusal.remedy, "%s", refusal.reason);
}

static Finding
check_perf (void)
{
  int64_t limit_hz = cprof_perf_limits ().max_sample_rate_hz;
  int64_t clock_hz = 1000000000 / CPROF_CLOCK_MIN_PERIOD_NS;
  g_autofree char *detail =
      g_strdup_printf ("up to %" G_GINT64_FORMAT " Hz, and -p for your own processes",
                       limit_hz > 0 ? MIN (limit_hz, clock_hz) : clock_hz);

  return check_event ("cpu-clock", detail);
}

static Finding
check_timers (void)
{
  struct sigevent event = { .sigev_notify = SIGEV_NONE };
  g_autofree char *library = cprof_record_find_preload (0);
  struct timespec tick;
  timer_t timer;

  if (library == NULL)
    return finding (FALSE, "install cprof again", "%s is missing from %s", CPROF_PRELOAD_NAME,
                    CPROF_PRELOAD_DIR);
  if (timer_create (CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
    return finding (FALSE, "", "timer_create failed (%s)", g_strerror (errno));
  timer_delete (timer);

  /* A CPU timer fires at most once a tick, which is the step of the coarse clock. */
  if (clock_getres (CLOCK_MONOTONIC_COARSE, &tick) != 0 || tick.tv_nsec == 0)
    return finding (TRUE, "", "used where perf is refused");
  return finding (TRUE, "", "up to %.0f Hz; used where perf is refused", 1e9 / tick.tv_nsec);
}

static Finding
check_kernel_frames (void)
{
  Finding result = check_event ("cpu-clock:uk", "samples in system calls show the kernel's stack");
  CprofSymbolTable *names = result.works ? cprof_symbol_table_new_kernel (NULL) : NULL;

  if (result.works && names == NULL)
    result = finding (FALSE, "run `sudo sysctl kernel.kptr_restrict=0`",
                      "they have no names, as /proc/kallsyms hides its addresses");
  cprof_symbol_table_free (names);
  return result;
}

/* They are read from outside, so the test is whether a child's memory may be read. */
static Finding
check_wait_stacks (void)
{
  pid_t child = fork ();
  char byte = 0;
  ssize_t n_read;

  if (child < 0)
    return finding (FALSE, "", "no process can be started: %s", g_strerror (errno));
  if (child == 0)
    for (;;)
      pause ();
  n_read = cprof_process_read_some (child, (uintptr_t) &byte, &byte, 1);
  kill (child, SIGKILL);
  waitpid (child, NULL, 0);
  if (n_read != 1)
    return finding (FALSE, cprof_look_remedy (), "a child's stack may not be read");
  return finding (TRUE, "", "blocked time shows the call and where it was made");
}

static Finding
check_hardware (void)
{
  return check_event ("cycles", "`cprof stat --list` names them");
}

static Finding
check_ring_memory (void)
{
  CprofPerfLimits limits = cprof_perf_limits ();
  size_t page_size = sysconf (_SC_PAGESIZE);
  size_t n_pages = AMPLE_RING_BYTES / page_size;
  g_autofree char *size = NULL;
  struct perf_event_attr attr;
  CprofRing ring = { 0 };
  double bytes;
  int result;
  int fd;

  cprof_event_attr (&attr, "cpu-clock");
  fd = cprof_event_open (&attr, 0, -1, -1, 0);
  if (fd < 0)
    return finding (FALSE, "", "perf is refused");
  result = cprof_ring_map_largest (&ring, fd, &n_pages);
  cprof_ring_clear (&ring);
  close (fd);

  /* The one ring just tried had the allowance of all CPUs to itself. */
  bytes = result == 0 ? (double) (n_pages * page_size) : 0;
  if (!limits.may_lock_memory && limits.paranoid >= 0 && limits.mlock_kb >= 0
      && limits.memlock_bytes >= 0)
    bytes = MIN (bytes, limits.mlock_kb * 1024.0
                            + (double) limits.memlock_bytes / (double) g_get_num_processors ());
  size = cprof_text_bytes (bytes);
  if (bytes >= AMPLE_RING_BYTES)
    return finding (TRUE, "", "%s for each CPU", size);
  return finding (FALSE, "raise `ulimit -l`, or run `sudo sysctl kernel.perf_event_mlock_kb=4100`",
                  "%s for each CPU, so samples may be lost above about 5 kHz", size);
}

static Finding
check_libc_lines (void)
{
  CprofModule *module = NULL;
  gboolean has_lines;
  Dl_info info;

  /* A function that nothing stands in for, unlike malloc(). */
  if (dladdr (dlsym (RTLD_DEFAULT, "getppid"), &info) != 0)
    module = cprof_module_open (info.dli_fname, NULL, 0);
  has_lines = module != NULL && cprof_module_has_lines (module);
  cprof_module_free (module);

  if (has_lines)
    return finding (TRUE, "", "its frames have names, files and lines");
  return finding (FALSE, "install its debug package (libc6-dbg on Debian), or use debuginfod",
                  "its inner functions show as libc.so.6+0xOFFSET");
}

static Finding
check_debuginfod (void)
{
  const char *urls = g_getenv ("DEBUGINFOD_URLS");
  void *library;

  if (urls == NULL || *urls == '\0')
    return finding (FALSE, "set it to your distribution's server to fetch debug files",
                    "DEBUGINFOD_URLS is not set");
  library = dlopen ("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
  if (library == NULL)
    return finding (FALSE, "install it (libdebuginfod1 on Debian)", "libdebuginfod is missing");
  dlclose (library);
  return finding (TRUE, "", "missing debug files are fetched from DEBUGINFOD_URLS");
}

static const struct
{
  const char *name;
  Finding (*run) (void);
} checks[] = {
  { "Sampling with perf", check_perf },      { "Sampling with timers", check_timers },
  { "Kernel frames", check_kernel_frames },  { "Stacks of waits", check_wait_stacks },
  { "Hardware counters", check_hardware },   { "Room for high rates", check_ring_memory },
  { "C library symbols", check_libc_lines }, { "debuginfod", check_debuginfod },
};

int
cprof_cmd_doctor (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);

  g_option_context_set_summary (context, "Say what works here, and how to enable the rest.");
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (argc > 1)
    return cprof_cli_usage ("unexpected argument \"%s\"", argv[1]);

  for (size_t i = 0; i < G_N_ELEMENTS (checks); i++)
    {
      Finding result = checks[i].run ();

      printf ("%-21s %-4s %s\n", checks[i].name, result.works ? "yes" : "no", result.detail);
      if (result.remedy[0] != '\0')
        printf ("%-21s %-4s -> %s\n", "", "", result.remedy);
    }
  puts ("\nSections, snapshots and the profiler handle need none of these.");
  return 0;
}
