/* Tests the importer of `perf script` text. */
#include "import/imported.h"

typedef struct
{
  const char *name;
  const char *input;
  const char *text;
  const char *threads;
  const char *warnings;
} Case;

#define FRAME(text) "\t            119a " text "\n"
#define MAIN FRAME ("main+0x11 (/bin/a)")

/* clang-format off */
static const Case cases[] = {
  { "odd-thread-names",
    "io worker 3  100/101  [002]  5.000001:  7 cycles: \n" MAIN "\n"
    "[net 0]  100/102  [000]  5.000002:  8 cycles: \n" MAIN "\n"
    "#1 a: 2 [3]  100/103  [001] U  5.000003000:  9 cycles: \n" MAIN "\n"
    ":-1    -1/-1    [001]  5.000004:  1 cycles: \n" MAIN,
    "main 7 @0\nmain 8 @1000\nmain 9 @2000\nmain 1 @3000\n",
    "100/101 io worker 3\n100/102 [net 0]\n100/103 #1 a: 2 [3]\n-1/-1 :-1\n" },
  { "time-in-a-thread-name",
    "app  100  5.000001:  7 cycles: \n" MAIN "\nv 1.5: io  101  5.000002:  8 cycles: \n" MAIN,
    "main 7 @0\nmain 8 @1000\n", "?/100 app\n?/101 v 1.5: io\n" },
  { "machine-state-is-no-part-of-a-name",
    "  a 1 5.000001: 1 cycles:      55e64dd9919a f+0x1 (/bin/a) ilen: 2 insn: 31 c0\n"
    "  a 1 5.000001: 2 cycles:      55e64dd9919a g+0x1 (/bin/a)\n  g.c:1 insn: 31 c0\n"
    "  a 1 5.000002: 1 cycles:      55e64dd9919b f+0x2 (/bin/a) ABI:2    AX:0x11    BX:0x7f \n"
    "  a 1 5.000003: 1 cycles:      55e64dd9919c f+0x3 (/bin/a) 0x4005/0x4009/P/-/-/0 \n"
    "a 1 5.000004: 1 cycles: \n" MAIN " ilen: 2 insn: 31 c0\n"
    "a 1 5.000005: 1 cycles: \n" MAIN " ABI:2    AX:0x11 \n",
    "f 1 @0\ng 2 @0\nf 1 @1000\nf 1 @2000\nmain 1 @3000\nmain 1 @4000\n", "?/1 a\n" },
  { "trailing-fields-are-no-part-of-a-name",
    "  a 1 5.000001: 1 faults:      55e64dd9919a f+0x1 (/bin/a) 4K\n"
    "  a 1 5.000001: 2 faults:      55e64dd9919a f+0x1 (/bin/a)       1234fe010 2M N/A\n"
    "  a 1 5.000001: 3 faults:      55e64dd9919a f+0x1 (/bin/a) \t IPC: 0.50 (1/2) \n"
    "  a 1 5.000001: 4 faults:      55e64dd9919a f+0x1 (/bin/a) not (yet) invented\n"
    "|5        return x;\n"
    "  a 1 5.000001: 5 faults:      55e64dd9919a f               0 4K\n"
    "  a 1 5.000001: \tmetric:    0.50  insn per cycle\n"
    "  a 1 5.000001: 6 faults:      55e64dd9919a f g+0x1/f+0x2/P/-/-/0 \n"
    "a 1 5.000002: 1 faults: \n" MAIN "               0 4K\n"
    "a 1 5.000002: 2 faults: \n" MAIN "\n\tmain+17:\n\t000000000040119a\tinsn: 31 c0\n",
    "f 1 @0\nf 2 @0\nf 3 @0\nf 4 @0\nf 5 @0\nf 6 @0\nmain 1 @1000\nmain 2 @1000\n", "?/1 a\n" },
  { "no-ids",
    "io worker 3  5.000001: cycles: \n" MAIN "\napp  5.000002: cycles: \n" MAIN,
    "main 1 @0\nmain 1 @1000\n", "?/? io worker 3\n?/? app\n" },
  { "names-only", "io worker 3 \n" MAIN "\napp \n" MAIN, "main 1\nmain 1\n",
    "?/? io worker 3\n?/? app\n" },
  { "no-times",
    "io worker 3  8945 cycles: \n" MAIN "\nio worker 3  8945        250 cycles: \n" MAIN,
    "main 1\nmain 250\n", "?/8945 io worker 3\n" },
  { "no-headers", "\n" FRAME ("f") FRAME ("main") "\n\n" FRAME ("main") "\n",
    "main;f 1\nmain 1\n", "?/? ?\n" },
  { "one-line-samples",
    "              dd   123     5.000001:          3 cycles:      55e64dd9919a f+0x1 (/bin/dd)\n"
    "              dd   123     5.000002:          4 cycles:            400570 g (/bin/dd)\n",
    "f 3 @0\ng 4 @1000\n", "?/123 dd\n" },
  { "address-is-not-a-period", " 8945  5.000001:            400570 f (/bin/a)\n",
    "f 1 @0\n", "?/8945 ?\n" },
  { "frames-stay-whole",
    "a 1 5.0: 1 cycles: \n"
    FRAME ("pool<(mode)1>::run(int, char)+0x1c (/opt/My App (x86)/lib a.so)")
    FRAME ("(anonymous namespace)::step (/bin/a (deleted))")
    FRAME ("std::function<void (int)>::operator()(int)")
    FRAME ("operator+(a, b)+0xff ([vdso])") FRAME ("_Z5gammav (/bin/a)") FRAME ("[unknown] ([unknown])"),
    "[unknown];gamma();operator+(a, b);std::function<void (int)>::operator()(int);"
    "(anonymous namespace)::step;pool<(mode)1>::run(int, char) 1 @0\n", "?/1 a\n" },
  { "tracepoints",
    "a 1 [000] 5.0: sched:sched_switch: prev_comm=a prev_pid=1 ==> next_comm=b\n" MAIN "\n"
    "a 1 [000] 6.0: sched:sched_switch: add=1\n",
    "main 1 @0\n[unknown] 1 @1000000000\n", "?/1 a\n" },
  { "out-of-order-and-renamed",
    "sh 1/1 6.0: 1 cycles: \n" FRAME ("late") "\napp 1/1 5.0: 1 cycles: \n" FRAME ("early"),
    "early 1 @0\nlate 1 @1000000000\n", "1/1 app\n" },
  { "blank-lines-and-comments",
    "# a\n\na 1 5.0: 1 cycles: \n\n" FRAME ("f") "\n# b\n" MAIN "a 1 6.0: 1 cycles: \n" MAIN,
    "main;f 1 @0\nmain 1 @1000000000\n", "?/1 a\n" },
  { "tabs-made-spaces", "a 1 5.0: 1 cycles:\n    119a f (/bin/a)\n    11d6 main\n",
    "main;f 1 @0\n", "?/1 a\n" },
  { "damaged-header",
    "a 1 5.0: 1 cycles: \n" MAIN "\nsomething else\n" FRAME ("f") "\n"
    "a 1 6.0: PERF_RECORD_SWITCH IN\na 1 7.0: PERF_RECORD_LOST lost 12\n",
    "main 1 @0\n", "?/1 a\n",
    "perf lost 12 records; record at a lower rate\n"
    "line 4: the line is neither a sample nor a frame; skipped 1 line\n"
    "line 5: the frames have no sample line above them; skipped 1 stack\n"
    "line 7: PERF_RECORD lines are not samples; skipped 1 line" },
};
/* clang-format on */

static void
test_case (gconstpointer data)
{
  const Case *expected = data;
  g_autoptr (CprofImported) got = cprof_imported_from_bytes (expected->input, -1);
  g_autofree char *threads = cprof_imported_dup_threads (got);

  g_assert_cmpstr (got->text, ==, expected->text);
  g_assert_cmpstr (threads, ==, expected->threads);
  g_assert_cmpstr (got->warnings, ==, expected->warnings != NULL ? expected->warnings : "");
}

static void
test_frame_details (void)
{
  g_autoptr (CprofImported) got =
      cprof_imported_from_bytes ("# cmdline : perf record ./a \n"
                                 "a 1 5.0: 1 cycles: \n"
                                 "\tffffffff8103d0ca schedule ([kernel.kallsyms])\n"
                                 "  [kernel.kallsyms][ffffffff8103d0ca]\n"
                                 "\t119a inner+0x11\n"
                                 "  /src/my dir/a.h:4 (inlined)\n"
                                 "\t119a middle+0x11 (inlined)\n"
                                 "\t119a outer+0x11 (/opt/My App (x86)/lib a.so+0x119a)\n"
                                 "  a.c:5\n",
                                 -1);
  const CprofSite *inner = cprof_imported_site (got, "inner");

  g_assert_cmpstr (got->text, ==, "outer;middle;inner;schedule 1 @0\n");
  g_assert_cmpstr (inner->module, ==, "/opt/My App (x86)/lib a.so");
  g_assert_cmpstr (inner->file, ==, "/src/my dir/a.h");
  g_assert_cmpuint (inner->line, ==, 4);
  g_assert_true (inner->flags & cprof_imported_site (got, "middle")->flags & CPROF_SITE_INLINED);
  g_assert_false (cprof_imported_site (got, "outer")->flags & CPROF_SITE_INLINED);
  g_assert_true (cprof_imported_site (got, "schedule")->flags & CPROF_SITE_KERNEL);
  g_assert_cmpstr (cprof_catalog_info (got->catalog)->title, ==, "perf record ./a");
}

static void
test_periods (void)
{
  g_autoptr (GString) text = g_string_new ("p 1 9.0: 991 cycles:\n" FRAME ("b"));
  g_autoptr (CprofImported) got = NULL;

  for (int i = 0; i < 9; i++)
    g_string_append_printf (text, "\np 1 %d.0: 1 cycles:\n" FRAME ("a"), i);
  got = cprof_imported_from_bytes (text->str, -1);
  g_assert_cmpfloat (cprof_imported_function (got, "b")->self, ==, 991);
  g_assert_cmpfloat (cprof_imported_event (got, "cycles")->weight, ==, 1000);
}

static void
test_events_stay_apart (void)
{
  g_autoptr (CprofImported) got =
      cprof_imported_from_bytes ("p 1 1.0: 2 cycles:u:\n" MAIN "p 1 1.0: 3 cycles:k:\n" MAIN
                                 "p 1 1.0: 5 cpu-clock:pppH:\n" MAIN,
                                 -1);

  g_assert_cmpfloat (cprof_imported_event (got, "cycles:u")->weight, ==, 2);
  g_assert_cmpfloat (cprof_imported_event (got, "cycles:k")->weight, ==, 3);
  g_assert_cmpfloat (cprof_imported_event (got, "cpu-clock")->weight, ==, 5);
  g_assert_cmpstr (cprof_catalog_event (got->catalog, 0)->unit, ==, CPROF_UNIT_COUNT);
  g_assert_cmpstr (cprof_catalog_event (got->catalog, 2)->unit, ==, CPROF_UNIT_NS);
}

static void
test_off_cpu (void)
{
  g_autoptr (CprofImported) got = cprof_imported_from_bytes (
      "a 7 [001] 5.000001: 2 cycles:\n" MAIN "a 7 [001] 5.000002: 5000 offcpu-time:\n" MAIN
      "a 7 [000] 18446744069.414584: 300 offcpu-time:\n" MAIN,
      -1);

  g_assert_cmpstr (got->warnings, ==, "");
  g_assert_cmpuint (cprof_catalog_n_events (got->catalog), ==, 2);
  g_assert_cmpfloat (cprof_imported_event (got, "offcpu-time")->weight, ==, 5300);
  g_assert_cmpstr (cprof_catalog_event (got->catalog, 1)->unit, ==, CPROF_UNIT_NS);
}

static void
test_function_stays_whole (void)
{
#define FLAT(frame, source) "  a 1 5.000001: 1 cycles:      " frame " (/bin/a)\n  " source "\n"
  /* clang-format off */
  g_autoptr (CprofImported) got = cprof_imported_from_bytes (
      FLAT ("55e64dd99110 f+0x10", "vector.h:90") FLAT ("55e64dd99120 f+0x20", "f.c:4")
      FLAT ("561200003120 f+0x20", "f.c:4") FLAT ("55e64dd99130 f+0x30", "f.c:4")
      FLAT ("55e64dd99140 f+0x40", "??:0")
      FLAT ("55e64dd99210 init+0x10", "a.c:1") FLAT ("55e64dd99310 init+0x10", "b.c:1"), -1);
  /* clang-format on */
#undef FLAT
  const CprofFunctionStats *f = cprof_imported_function (got, "f");

  g_assert_cmpfloat (f->self, ==, 5);
  g_assert_cmpstr (cprof_catalog_site (got->catalog, f->hot_site)->file, ==, "f.c");
  g_assert_cmpuint (cprof_catalog_site (got->catalog, f->hot_site)->line, ==, 4);
  g_assert_cmpfloat (cprof_imported_function (got, "init")->self, ==, 1);
  g_assert_cmpuint (cprof_imported_event (got, "cycles")->functions->len, ==, 3);
}

static void
test_public (void)
{
  static const struct
  {
    const char *file;
    const char *event;
    uint64_t n_samples;
    double weight;
  } files[] = {
    { "cpp-stacks-std-function", "cycles", 46, 80567950 },
    { "forks.linux-perf", "cpu-clock", 561, 561561561 },
    { "perf-cycles-instructions-01", "instructions", 333, 333 },
    { "perf-cycles-instructions-01", "cycles", 111, 111 },
    { "perf-dd-stacks-01", "cpu-clock", 11, 111111110 },
    { "perf-funcab-pid-01", "cpu-clock", 228, 228 },
    { "perf-java-faults-01", "page-faults", 23, 200 },
    { "perf-java-stacks-02", "cycles", 2, 2 },
    { "simple-with-header.linux-perf", "cpu-clock", 136, 136136136 },
    { "single-line-stacks", "cycles", 1, 1 },
    { "single-line-stacks", "cycles:u", 1, 1 },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *name = g_strdup_printf ("perf-script/%s.txt", files[i].file);
      const char *path = cprof_test_public (name);
      g_autoptr (CprofImported) got = NULL;

      if (path == NULL)
        return;
      got = cprof_imported_from_file (path);
      g_assert_cmpstr (got->warnings, ==, "");
      g_assert_cmpuint (cprof_imported_event (got, files[i].event)->n_samples, ==,
                        files[i].n_samples);
      g_assert_cmpfloat (cprof_imported_event (got, files[i].event)->weight, ==, files[i].weight);
      if (strstr (name, "java-stacks") != NULL)
        g_assert_cmpfloat (cprof_imported_function (got, "start_thread")->total, ==, 2);
    }
}

static void
test_events_are_capped (void)
{
  g_autoptr (GString) script = g_string_new (NULL);
  g_autoptr (GString) json = g_string_new ("[");

  for (int i = 0; i < 600; i++)
    {
      g_string_append_printf (script, "a 1 5.000001: 1 e%d: \n" MAIN "\n", i % 300);
      g_string_append_printf (json, "{'ph':'P','name':'e%d','ts':1,'stack':['f']},", i % 300);
    }
  for (int i = 0; i < 2; i++)
    {
      g_autoptr (CprofImported) got = cprof_imported_from_json ((i == 0 ? script : json)->str);

      g_assert_cmpuint (cprof_catalog_n_events (got->catalog), ==, 256);
      g_assert_cmpuint (cprof_imported_event (got, "e255")->n_samples, ==, 2);
      cprof_assert_contains (got->warnings, "than the limit of 256; skipped 88 samples");
    }
}

void
cprof_add_perf_script_tests (void)
{
  g_test_add_func ("/import/perf-script/events-are-capped", test_events_are_capped);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/import/perf-script/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/import/perf-script/frame-details", test_frame_details);
  g_test_add_func ("/import/perf-script/periods-weigh-samples", test_periods);
  g_test_add_func ("/import/perf-script/events-stay-apart", test_events_stay_apart);
  g_test_add_func ("/import/perf-script/off-cpu-time-is-one-event", test_off_cpu);
  g_test_add_func ("/import/perf-script/function-stays-whole-across-files",
                   test_function_stays_whole);
  g_test_add_func ("/import/perf-script/public-files", test_public);
}
