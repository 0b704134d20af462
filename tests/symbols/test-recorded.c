/* Stacks and advice in real recordings of code that is hard to unwind or to name. */
#include "tests.h"

/* Returns the heaviest stack on a line, and then the warnings. */
static const char *
read_trace (void)
{
  return cprof_test_shell ("'%s' export --format folded --full-names -e cpu-clock -o - trace.cprof"
                           " 2>warnings | awk '{ print $NF, $0 }' | sort -rn | sed -n 1p;"
                           "cat warnings",
                           cprof_test_built ("cli/cprof"));
}

static const char *
assert_whole (const char *frames)
{
  const char *output = read_trace ();

  cprof_assert_contains (output, frames);
  g_assert_null (strstr (output, "[truncated];"));
  return output;
}

static void
test_separate_debug_frame (void)
{
  const char *output;

  cprof_test_build ("cc -O2 -g -fomit-frame-pointer -fno-asynchronous-unwind-tables "
                    "-fno-unwind-tables src/busy.c -o program;"
                    "objcopy --only-keep-debug program program.debug; strip program");
  if (!cprof_test_record ("./program"))
    return;
  output = read_trace ();
  cprof_assert_contains (output, "program, which has no unwind tables there. Build it with");
  g_assert_null (strstr (output, "larger --stack-size"));

  cprof_test_shell ("objcopy --add-gnu-debuglink=program.debug program");
  cprof_test_record ("./program");
  assert_whole ("main;descend;descend;descend;work;spin ");
}

/* In one run of 256 the copy ends on a page, as if it had met an unused one. */
#define THREE_RUNS "-- sh -c './program; ./program; ./program'"

static void
test_too_deep (void)
{
  cprof_test_build ("cc -O2 -g -DFRAME_BYTES=5000 src/busy.c -o program");
  if (!cprof_test_record ("--stack-size=8K " THREE_RUNS))
    return;
  cprof_assert_contains (read_trace (), "record with a larger --stack-size");

  cprof_test_build ("cc -O2 -g -DFRAME_BYTES=30000 src/busy.c -o program");
  cprof_test_record ("--stack-size=63K " THREE_RUNS);
  cprof_assert_contains (read_trace (), "deeper than the largest copy");
}

static gboolean
record_odd_code (const char *kind, const char *library_flags)
{
  g_autofree char *command = g_strconcat ("./program ", kind, NULL);

  cprof_test_build ("cc -O2 -g src/odd-code.c -o program -ldl;"
                    "cc -O2 -g -shared -fPIC -DNO_MAIN %s src/busy.c -o busy.so",
                    library_flags);
  return cprof_test_record (command);
}

static void
test_moved_text (void)
{
  if (record_odd_code ("moved", ""))
    assert_whole ("main;move_text;moved;spin ");
}

static void
test_fiber (void)
{
  if (record_odd_code ("fiber", ""))
    assert_whole (";fiber;spin ");
}

static void
test_memfd (void)
{
  if (record_odd_code ("memfd", ""))
    assert_whole ("load_copy;descend;work;spin ");
}

/* Root can open the file itself. Others get what is loaded, which has no names for static code. */
static void
test_deleted (gconstpointer linker)
{
  g_autofree char *program = g_strconcat ("ld.", linker, NULL);
  g_autofree char *flags = g_strconcat ("-fuse-ld=", linker, NULL);
  const char *output;

  if (!cprof_test_needs (program) || !record_odd_code ("deleted", flags))
    return;
  output = assert_whole ("load_copy;descend;");
  if (strstr (output, "descend;work;spin ") == NULL)
    cprof_assert_contains (output, "gone.so. It was deleted");
}

static void
test_go (void)
{
  if (!cprof_test_needs ("go"))
    return;
  cprof_test_write ("spin.go",
                    "package main\nvar total int\n//go:noinline\n"
                    "func part() { for i := 0; i < 200000000; i++ { total += i } }\n"
                    "func main() { part() }\n",
                    -1);
  cprof_test_shell ("GOCACHE=\"$PWD/cache\" go build -o program spin.go");
  if (cprof_test_record ("./program"))
    assert_whole ("runtime.main;main.main;main.part ");
}

/* Returns what is said of one sample in unnamed code of @module, called from @caller_module. */
static const char *
advise (const char *module, const char *caller_module)
{
  g_autofree char *text = g_strdup_printf ("app 1 1.0: 1000 cpu-clock:\n\t1000 [unknown] (%s)\n"
                                           "\t2000 main+0x1 (%s)\n\n",
                                           module, caller_module);

  cprof_test_write ("samples.txt", text, -1);
  cprof_test_shell ("'%s' merge -o trace.cprof samples.txt 2>&1", cprof_test_built ("cli/cprof"));
  return read_trace ();
}

static void
test_advice (void)
{
  cprof_assert_contains (advise ("/usr/lib/libz.so.1", "/opt/app"), "Install its debug package");
  cprof_assert_contains (advise ("/usr/local/lib/libz.so.1", "/opt/app"), "Build it with -g");
  cprof_assert_contains (advise ("[unknown]", "/usr/bin/node"), "--perf-basic-prof");
  cprof_assert_contains (advise ("[unknown]", "/opt/jdk/libjvm.so"), "-XX:+DumpPerfMapAtExit");
  cprof_assert_contains (advise ("[unknown]", "/opt/app"), "/tmp/perf-PID.map");
}

static void
test_rust (void)
{
#ifndef HAVE_RUST_DEMANGLER
  g_test_skip ("libiberty was not found");
#else
  cprof_test_build ("cc -O2 -g -Ddescend=_RNvMCs1_3appNtB2_4Tree7descend "
                    "'-Dwork=_ZN33_$LT$T$u20$as$u20$app$u3a$Job$GT$4work17h0123456789abcdefE' "
                    "src/busy.c -o program");
  if (cprof_test_record ("./program"))
    assert_whole (";<app::Tree>::descend;<T as app:Job>::work;spin ");
#endif
}

void
cprof_test_add_recorded (void)
{
  g_test_add_func ("/symbols/recorded/uses-a-separate-debug-frame", test_separate_debug_frame);
  g_test_add_func ("/symbols/recorded/too-deep-asks-for-more-stack", test_too_deep);
  g_test_add_func ("/symbols/recorded/names-moved-text", test_moved_text);
  g_test_add_func ("/symbols/recorded/a-fiber-is-whole", test_fiber);
  g_test_add_func ("/symbols/recorded/a-goroutine-is-whole", test_go);
  g_test_add_func ("/symbols/recorded/reads-a-memfd", test_memfd);
  g_test_add_data_func ("/symbols/recorded/crosses-a-deleted-library/bfd", "bfd", test_deleted);
  g_test_add_data_func ("/symbols/recorded/crosses-a-deleted-library/lld", "lld", test_deleted);
  g_test_add_func ("/symbols/recorded/advice-fits-the-module", test_advice);
  g_test_add_func ("/symbols/recorded/demangles-rust", test_rust);
}
