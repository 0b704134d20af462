/* Every host, recorded in every way, must do what it does bare. */
#include "tests.h"

#define SOURCES "\"$CPROF_TEST_SOURCE_DIR\"/tests/preload/host*.c -D_GNU_SOURCE -pthread -o program"

/* A way to record. A feature of the preloaded library adds a row. */
typedef struct
{
  const char *name;
  const char *options;
  gboolean uses_timers;
} Method;

static const Method methods[] = {
  { "timers", "--timers", TRUE },
  { "heap", "--heap=all", FALSE },
  { "locks", "--locks", FALSE },
};

typedef struct
{
  const char *name;
  const char *command;     /* for the shell; $HOST is the usual build */
  const char *reason;      /* part of why it is left alone, or NULL if it is sampled */
  const char *build;       /* a shell command that makes ./program; the test skips if it fails */
  gboolean is_timers_only; /* the reason holds for no other feature */
} Host;

#define MUSL "musl-gcc " SOURCES
#define BITS_32                                                                                    \
  "echo '.globl _start; _start: mov $1, %eax; mov $5, %ebx; int $0x80' | "                         \
  "gcc -m32 -nostdlib -pie -x assembler - -o program"
/* The leak check excuses what the loader allocates, which it tells by the caller of malloc(). */
#define ASAN_WITH_A_PLUGIN                                                                         \
  "echo '#include <dlfcn.h>\n__attribute__ ((constructor)) void load (void) "                      \
  "{ dlopen (\"libresolv.so.2\", RTLD_NOW | RTLD_GLOBAL); }' >load.c && "                          \
  "gcc -fsanitize=address load.c " SOURCES
#define GO                                                                                         \
  "echo 'package main; import \"C\"; func main() { println(1) }' >p.go && "                        \
  "GOCACHE=\"$CPROF_TEST_BUILD_DIR/go-cache\" go build -o program p.go"

static const Host hosts[] = {
  { "plain", "\"$HOST\"" },
  { "fiber", "\"$HOST\" fiber" },
  { "guard-page", "\"$HOST\" guard" },
  { "small-thread", "\"$HOST\" small-thread" },
  { "signal-stack", "\"$HOST\" signal-stack" },
#ifdef __x86_64__
  { "no-signal-stack", "\"$HOST\" no-signal-stack" },
#endif
  { "tiny-signal-stack", "\"$HOST\" tiny-signal-stack", "sigaltstack", NULL, TRUE },
  { "blocks-all-signals", "\"$HOST\" blocked" },
  { "stray-signal", "\"$HOST\" stray" },
  { "handler-flags", "\"$HOST\" flags", "SIGURG", NULL, TRUE },
  { "handler-ends-a-read", "\"$HOST\" wake", "SIGURG", NULL, TRUE },
  { "waits-for-the-signal", "\"$HOST\" wait", "SIGURG", NULL, TRUE },
  { "ignores-the-signal", "\"$HOST\" ignored", "SIGURG", NULL, TRUE },
  { "mlockall", "\"$HOST\" mlockall", "mlockall" },
  { "address-space", "\"$HOST\" address-space", "ulimit -v" },
  { "seccomp-strict", "\"$HOST\" strict", "seccomp" },
  { "seccomp-filter", "\"$HOST\" filter", "seccomp" },
  { "seccomp-filter-of-a-static-parent", "\"$HOST-static\" filter \"$HOST\"", "static" },
  { "static", "\"$HOST-static\"", "statically linked" },
  { "no-environment", "env -i \"$HOST\"", "LD_PRELOAD" },
  { "child-by-exec", "\"$HOST\" exec \"$HOST\" fiber" },
  { "child-by-fexecve", "\"$HOST\" fexecve \"$HOST\" fiber" },
  { "child-by-spawn", "\"$HOST\" spawn \"$HOST\" fiber" },
  { "child-by-system", "\"$HOST\" system \"$HOST\" fiber" },
  { "child-by-popen", "\"$HOST\" popen \"$HOST\" fiber" },
  { "musl", "sh -c './program; ./program blocked; ./program spawn \"$HOST\"'", NULL, MUSL },
  { "32-bit", "./program", "32-bit", BITS_32 },
  { "32-bit-children",
    "sh -c 'for way in exec fexecve spawn system popen; do \"$HOST\" $way ./program; done; "
    "\"$HOST-static\" exec ./program; PATH=.:$PATH env program; echo \"#!./program\" >script; "
    "chmod +x script; ./script'",
    "32-bit", BITS_32 },
  { "go", "./program", "Go program", GO },
  { "address-sanitizer", "./program", NULL, ASAN_WITH_A_PLUGIN },
  { "thread-sanitizer", "./program", "ThreadSanitizer", "gcc -fsanitize=thread " SOURCES },
  { "clang-thread-sanitizer", "./program", "ThreadSanitizer", "clang -fsanitize=thread " SOURCES },
};

typedef struct
{
  const Host *host;
  const Method *method;
} Case;

static CprofTestRun *
run_script (const char *script)
{
  g_autofree char *host = g_strconcat ("HOST=", cprof_test_built ("tests/preload/host"), NULL);

  /* Lazy binding would need more stack than the hosts leave themselves. */
  return cprof_test_run (host, "LD_BIND_NOW=1", "sh", "-c", script, cprof_test_built ("cli/cprof"));
}

static gboolean
can_build (const Host *host)
{
  g_autoptr (CprofTestRun) build = host->build != NULL ? run_script (host->build) : NULL;

  if (build == NULL || build->status == 0)
    return TRUE;
  g_test_skip_printf ("this machine cannot build a %s program", host->name);
  return FALSE;
}

static char *
without_own_messages (const char *text)
{
  g_autoptr (GRegex) own = g_regex_new ("^cprof: .*\n", G_REGEX_MULTILINE, 0, NULL);

  return g_regex_replace_literal (own, text, -1, 0, "", 0, NULL);
}

static gboolean
has_sampled_the_work (void)
{
  g_autoptr (CprofTestRun) stacks =
      cprof_test_cprof ("export", "--format", "folded", "-o", "-", "trace.cprof");

  return strstr (stacks->out, "host_spin") != NULL;
}

static void
test_host (gconstpointer data)
{
  const Host *host = ((const Case *) data)->host;
  const Method *method = ((const Case *) data)->method;
  const char *reason = method->uses_timers || !host->is_timers_only ? host->reason : NULL;
  g_autofree char *bare_script = g_strconcat ("exec ", host->command, NULL);
  g_autofree char *script =
      g_strdup_printf ("exec \"$0\" record %s -- %s", method->options, host->command);
  g_autoptr (CprofTestRun) bare = NULL;

  if (g_str_equal (host->name, "address-sanitizer") && strstr (method->options, "--heap") != NULL)
    reason = "its allocator is a sanitizer's";
  if (!can_build (host))
    return;
  bare = run_script (bare_script);
  if (bare->status >= 64)
    {
      g_test_skip_printf ("it fails here even bare, with status %d", bare->status);
      return;
    }

  /* On an overloaded machine, every tick can miss so short a run. */
  for (int n_runs = 1;; n_runs++)
    {
      g_autoptr (CprofTestRun) recorded = run_script (script);
      g_autofree char *errors = without_own_messages (recorded->err);

      g_assert_cmpstr (recorded->out, ==, bare->out);
      g_assert_cmpstr (errors, ==, bare->err);
      g_assert_cmpint (recorded->status, ==, bare->status);
      if (reason != NULL)
        {
          cprof_assert_contains (recorded->err, reason);
          return;
        }
      g_assert_null (strstr (recorded->err, "left alone"));
      if (!method->uses_timers || has_sampled_the_work ())
        return;
      g_assert_cmpint (n_runs, <, 20);
    }
}

/* A filter that cprof itself is under must be tried, not trusted. */
static void
test_inherited_filter (void)
{
  g_autoptr (CprofTestRun) run =
      run_script ("exec \"$HOST\" filter /usr/bin/env \"$0\" record --timers \"$HOST\"");

#ifdef __SANITIZE_ADDRESS__
  g_test_skip ("the filter kills a cprof that is built with a sanitizer");
  return;
#endif
  g_assert_cmpint (run->status, ==, 7);
  cprof_assert_contains (run->err, "seccomp");
}

/* That is what lets it load under musl and under an older glibc. */
static void
test_library_needs_nothing (void)
{
  const char *library = cprof_test_built ("libcprof/preload/" CPROF_PRELOAD_NAME);

  if (!cprof_test_needs ("readelf"))
    return;
  g_assert_cmpstr (cprof_test_shell ("readelf -d '%s' | grep -c 'NEEDED\\|VERNEED' || :", library),
                   ==, "0\n");
  g_assert_cmpstr (
      cprof_test_shell ("readelf -W --dyn-syms '%s' | awk '$5 == \"GLOBAL\" && $7 == \"UND\" "
                        "{ print $8 }' | sort",
                        library),
      ==, "__errno_location\nenviron\n");
}

void
cprof_test_add_hosts (void)
{
  for (const Method *method = methods; method < methods + G_N_ELEMENTS (methods); method++)
    for (const Host *host = hosts; host < hosts + G_N_ELEMENTS (hosts); host++)
      {
        g_autofree char *path = g_strdup_printf ("/preload/%s/%s", method->name, host->name);
        Case pair = { host, method };

        g_test_add_data_func_full (path, g_memdup2 (&pair, sizeof pair), test_host, g_free);
      }
  g_test_add_func ("/preload/tries-an-inherited-seccomp-filter", test_inherited_filter);
  g_test_add_func ("/preload/library-needs-nothing", test_library_needs_nothing);
}
