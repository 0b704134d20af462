/* Perfetto exports, decoded by protoc and held to the rules of Perfetto's importer. */
#include "fixtures.h"

/* Returns NULL after a skip. */
static char *
dup_listing (const CprofTrace *trace, const CprofExportOptions *options, char **warnings)
{
  CprofTestRun *run =
      cprof_fixture_read_perfetto (cprof_fixture_export (trace, "perfetto", options, warnings));

  return run != NULL ? cprof_fixture_dup_output (run) : NULL;
}

static guint
count (const char *text, const char *part)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  guint n = 0;

  for (char **line = lines; *line != NULL; line++)
    n += strstr (*line, part) != NULL;
  return n;
}

static const char everything[] =
    "/app --fast instant 10 \"About this trace\" title=\"app --fast\" complete=true dropped=0 "
    "has_every_wait=false section_cost_ns of 10=12.5\n"
    "10 is \"app\"\n"
    "10/10 instant 2200 \"vsync\"\n"
    "10/10 is \"app\"\n"
    "10/10 sample 2000 main@app.c:3;work@app.c:20;step@app.c:7\n"
    "10/10 sample 3000 main@app.c:3;work@app.c:21\n"
    "10/10 sample 4000 main@app.c:4;malloc\n"
    "10/10 sample 8000 main@app.c:4;malloc\n"
    "10/10 slice 1000-2001 depth 1 \"mark\" in gc at gc.c:12\n"
    "10/10 slice 1000-5000 depth 0 \"outer\" annotation=\"one\\ntwo\" color=\"#ff8800\"\n"
    "10/10 slice 2001-3000 depth 1 \"next\"\n"
    "10/10 slice 2100-2100 depth 2 \"empty\"\n"
    "10/10/Frames instant 7000 \"frame\"\n"
    "10/10/Frames slice 6000-7000 depth 0 \"frame\"\n"
    "10/10/Off the CPU slice 2500-2600 depth 0 \"blocked\"\n"
    "10/10/Off the CPU slice 2700-2750 depth 0 \"preempted\"\n"
    "10/10/Overlapping sections slice 10-30 depth 0 \"A\"\n"
    "10/10/Overlapping sections slice 20-40 depth 0 \"B\"\n"
    "10/10/Overlapping sections slice 30-50 depth 0 \"C\"\n"
    "10/10/Samples: cpu-clock slice 1000-2000 depth 2 \"step\" at app.c:7\n"
    "10/10/Samples: cpu-clock slice 1000-3000 depth 1 \"work\" at app.c:20\n"
    "10/10/Samples: cpu-clock slice 1000-4000 depth 0 \"main\" at app.c:3\n"
    "10/10/Samples: cpu-clock slice 3000-4000 depth 1 \"malloc\"\n"
    "10/10/Samples: cpu-clock slice 7000-8000 depth 0 \"main\" at app.c:4\n"
    "10/10/Samples: cpu-clock slice 7000-8000 depth 1 \"malloc\"\n"
    "10/11 is \"worker\"\n"
    "10/11 sample 4500 pthread_mutex_lock;sys_futex off-cpu=250\n"
    "10/11 slice 4000-9000 depth 0 \"stuck\" unfinished=true\n"
    "10/Async sections slice 100-300 depth 0 \"request\" id=7\n"
    "10/Async sections slice 200-400 depth 0 \"request\" id=8\n"
    "10/Memory snapshots instant 1500 \"loaded\" counter=\"Memory\" bytes=4096\n"
    "10/Memory snapshots instant 1600 \"all\" counter=\"Memory: heap\" bytes=2048\n"
    "10/Memory snapshots instant 1600 \"all\" counter=\"Memory: resident\" bytes=8192\n"
    "10/Memory(bytes) value 1500 4096\n"
    "10/Memory: heap(bytes) value 1600 2048\n"
    "10/Memory: resident(bytes) value 1600 8192\n"
    "10/queue value 1700 -2.5\n"
    "10/rss(bytes) value 1900 512\n";

static void
test_holds_every_kind (gconstpointer compress)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  g_autofree char *warnings = NULL;
  g_autofree char *listing =
      dup_listing (trace, &(CprofExportOptions){ .compress = compress != NULL }, &warnings);

  if (listing != NULL)
    g_assert_cmpstr (listing, ==, everything);
  g_assert_cmpstr (warnings, ==, "plot values that are not finite were left out: 1");
}

static void
test_streams_the_same_from_a_file (void)
{
  const char *path = cprof_fixture_save (cprof_fixture_everything (), "all.cprof");
  g_autofree char *listing = NULL;
  CprofTestRun *run;

  g_free (cprof_fixture_dup_output (cprof_test_cprof ("export", "-o", "all.pftrace", path)));
  if ((run = cprof_fixture_read_perfetto ("all.pftrace")) == NULL)
    return;
  listing = cprof_fixture_dup_output (run);
  g_assert_cmpstr (strchr (listing, '\n'), ==, strchr (everything, '\n'));
}

static void
test_options_leave_out (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_everything ();
  CprofFilter range = { .from_ns = 1500, .to_ns = 2050 };
  g_autofree char *stacks = dup_listing (
      trace, &(CprofExportOptions){ .event = "cpu-clock", .no_sample_spans = TRUE }, NULL);
  g_autofree char *part = dup_listing (trace, &(CprofExportOptions){ .filter = &range }, NULL);

  if (part == NULL)
    return;
  g_assert_cmpuint (count (stacks, " sample "), ==, 4);
  g_assert_cmpuint (count (stacks, " slice ") + count (stacks, " value "), ==, 0);
  cprof_assert_contains (part, "slice 1500-2001 depth 1 \"mark\" in gc at gc.c:12 cut=true\n");
  cprof_assert_contains (part, "slice 1500-2000 depth 0 \"main\"");
  g_assert_cmpuint (count (part, " sample "), ==, 1);
}

static void
test_cuts_deep_sections (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "deep");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *warnings = NULL;
  g_autofree char *listing = NULL;

  cprof_catalog_process (draft.catalog, 0)->section_cost_ns = 0.5;
  for (int i = 0; i < 4; i++)
    cprof_sink_push_point (draft.sink, &(CprofPoint){ (int[]){ 510, 511, 688, 689 }[i],
                                                      .site = cprof_draft_site (&draft, "mark"),
                                                      .kind = CPROF_EVENT_MARK });
  for (int i = 0; i < 1200; i++)
    {
      cprof_draft_edge (&draft, thread, i, i < 600 ? "call" : NULL);
      if (i == 511 || i == 512)
        cprof_sink_push_note (draft.sink, thread,
                              &(CprofNote){ i == 511 ? "kept" : "lost", CPROF_NO_COLOR });
    }
  trace = cprof_draft_finish (&draft);
  if ((listing = dup_listing (trace, NULL, &warnings)) == NULL)
    return;
  g_assert_cmpuint (count (listing, " slice "), ==, 512);
  cprof_assert_contains (listing, "slice 0-1199 depth 0 \"call\" overhead_ns=300\n");
  cprof_assert_contains (listing, "slice 511-688 depth 511 \"call\" annotation=\"kept\"\n");
  cprof_assert_contains (warnings, "deeper: 88");
  cprof_assert_contains (listing, "1/1 instant 510 \"mark\"\n1/1 instant 689 \"mark\"\n");
  cprof_assert_contains (listing, "1/1/Marks instant 511 \"mark\"\n1/1/Marks instant 688 ");
}

/* There is a sample at every depth from 1,001 to 2,500. */
static void
test_cuts_repeated_stacks (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "deep");
  uint32_t event = cprof_catalog_intern_event (draft.catalog, "faults", CPROF_UNIT_COUNT);
  uint32_t stack = CPROF_NONE;
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *warnings = NULL;
  g_autofree char *folded = NULL;
  g_autoptr (GString) cut = g_string_new ("[truncated]");

  for (int depth = 1; depth <= 2500; depth++)
    {
      CprofSite site = { .name = "f", .flags = CPROF_SITE_FRAME };
      CprofEvent sample;

      stack = cprof_catalog_intern_stack (draft.catalog, stack,
                                          cprof_catalog_intern_site (draft.catalog, &site));
      sample = cprof_sample_event (depth, 1, stack, thread, event);
      if (depth > 1000)
        cprof_sink_push (draft.sink, &sample);
    }
  trace = cprof_draft_finish (&draft);
  folded = cprof_fixture_dup_output (cprof_test_cprof (
      "export", "-f", "folded", cprof_fixture_export (trace, "perfetto", NULL, &warnings)));

  /* 1 + 2 + … + 1,442 is the first sum past the 1,040,000 deep frames that are allowed. */
  cprof_assert_contains (warnings, "stacks cut: 58");
  for (int i = 0; i < 128; i++)
    g_string_append (cut, ";f");
  cprof_assert_contains (folded, g_string_append (cut, " 58\n")->str);
}

static void
test_keeps_threads_apart (void)
{
  static const int64_t ids[][2] = {
    { 5, 5 }, { 5, 5 }, { 0, 0 }, { 6, 139900000000123 }, { CPROF_UNKNOWN, CPROF_UNKNOWN },
  };
  CprofDraft draft = cprof_draft_new ();
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *listing = NULL;

  for (int i = 0; i < (int) G_N_ELEMENTS (ids); i++)
    {
      uint32_t thread = cprof_draft_thread (&draft, ids[i][0], ids[i][1], "t");

      cprof_draft_edge (&draft, thread, i, "work");
      cprof_draft_edge (&draft, thread, 100 + i, NULL);
    }
  trace = cprof_draft_finish (&draft);
  if ((listing = dup_listing (trace, NULL, NULL)) == NULL)
    return;
  g_assert_cmpuint (count (listing, " depth 0 "), ==, G_N_ELEMENTS (ids));
  cprof_assert_contains (listing, "5/5 is \"t\"");
  cprof_assert_contains (listing, "is \"t (pid 5)\"");
  cprof_assert_contains (listing, "is \"t (tid 139900000000123)\"");
}

/* Spans in any order, and enough sections for several compressed blocks. */
static void
test_keeps_random_extents (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GPtrArray) expected = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) found = g_hash_table_new (g_str_hash, g_str_equal);
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *listing = NULL;
  g_auto (GStrv) lines = NULL;
  int64_t now_ns = 0;

  for (int i = 0; i < 4000; i++)
    {
      g_autofree char *name = g_strdup_printf ("%0100d", i);
      gboolean is_span = i % 4 == 0;
      int64_t start_ns = is_span ? g_rand_int_range (random, 0, 300) : now_ns;
      int64_t end_ns = start_ns + (g_rand_int_range (random, 0, 4) << (is_span ? 2 : i % 28));
      CprofEvent span = { CPROF_EVENT_OVERLAP,
                          thread,
                          start_ns,
                          end_ns - start_ns,
                          cprof_draft_site (&draft, name),
                          .note = { NULL, CPROF_NO_COLOR } };

      if (is_span)
        cprof_sink_push (draft.sink, &span);
      else
        {
          cprof_draft_edge (&draft, thread, start_ns, name);
          cprof_draft_edge (&draft, thread, now_ns = end_ns, NULL);
        }
      g_ptr_array_add (expected, g_strdup_printf ("1/1%s slice %" G_GINT64_FORMAT
                                                  "-%" G_GINT64_FORMAT " depth 0 \"%s\"",
                                                  is_span ? "/Overlapping sections" : "", start_ns,
                                                  end_ns, name));
    }
  trace = cprof_draft_finish (&draft);
  if ((listing = dup_listing (trace, &(CprofExportOptions){ .compress = TRUE }, NULL)) == NULL)
    return;
  lines = g_strsplit (listing, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    g_hash_table_add (found, *line);
  for (guint i = 0; i < expected->len; i++)
    g_assert_cmpstr (g_hash_table_lookup (found, expected->pdata[i]), ==, expected->pdata[i]);
}

static void
test_never_adds_up_unlike_samples (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *warnings = NULL;
  g_autofree char *listing = NULL;

  cprof_draft_sample (&draft, thread, "cpu-clock", 1000, 1, "a");
  cprof_draft_sample (&draft, thread, "cpu-clock", 2000, 991, "b");
  cprof_draft_sample (&draft, thread, "page-faults", 3000, 64, "c");
  trace = cprof_draft_finish (&draft);
  if ((listing = dup_listing (trace, NULL, &warnings)) == NULL)
    return;
  cprof_assert_contains (listing, "sample 2000 b\n");
  cprof_assert_contains (listing, "sample 3000 c page-faults=64\n");
  cprof_assert_contains (warnings, "cpu-clock samples differ in weight");
}

static void
test_opens_the_first_event (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "t");
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *all = NULL;
  g_autofree char *second = NULL;
  g_autofree char *waits = NULL;

  cprof_catalog_intern_event (draft.catalog, "cpu-clock", CPROF_UNIT_NS);
  cprof_draft_sample (&draft, thread, "page-faults", 1000, 64, "a");
  cprof_draft_sample (&draft, cprof_draft_thread (&draft, 2, 2, "u"), "cpu-clock", 2000, 9, "b");
  cprof_draft_sample (&draft, thread, "off-cpu", 3000, 50, "c");
  trace = cprof_draft_finish (&draft);
  if ((all = dup_listing (trace, NULL, NULL)) == NULL)
    return;
  cprof_assert_contains (all, "sample 1000 a page-faults=64\n");
  cprof_assert_contains (all, "sample 2000 b\n");
  g_assert_cmpuint (count (all, "Samples: off-cpu"), ==, 0);

  second = dup_listing (trace, &(CprofExportOptions){ .event = "page-faults" }, NULL);
  cprof_assert_contains (second, "sample 1000 a\n");
  waits = dup_listing (trace, &(CprofExportOptions){ .event = "off-cpu" }, NULL);
  cprof_assert_contains (waits, "1/1/Samples: off-cpu slice 3000-3050 depth 0 \"c\"\n");
}

/* Exports again what was imported from an export. */
static void
test_comes_back_whole (gconstpointer compress)
{
  const char *path = cprof_fixture_save (cprof_fixture_everything (), "all.cprof");
  g_autofree char *listing = NULL;
  CprofTestRun *run;

  g_free (cprof_fixture_dup_output (
      compress != NULL ? cprof_test_cprof ("export", "--compress", "-o", "first.pftrace", path)
                       : cprof_test_cprof ("export", "-o", "first.pftrace", path)));
  g_free (cprof_fixture_dup_output (
      cprof_test_cprof ("export", "-o", "second.pftrace", "first.pftrace")));
  if ((run = cprof_fixture_read_perfetto ("second.pftrace")) == NULL)
    return;
  listing = cprof_fixture_dup_output (run);
  g_assert_cmpstr (listing, ==, everything);
}

/* The second line of the report on an export of in.cprof. @option may be NULL. */
static char *
dup_exported_times (const char *option)
{
  g_autofree char *report = NULL;
  g_auto (GStrv) lines = NULL;

  g_free (cprof_fixture_dup_output (
      cprof_test_cprof ("export", "-o", "out.pftrace", "in.cprof", option)));
  report = cprof_fixture_dup_output (cprof_test_cprof ("report", "out.pftrace"));
  lines = g_strsplit (report, "\n", 3);
  return g_strdup (lines[1]);
}

/* With perf refused, a recording has only some of its waits. The second thread has no events. */
static void
test_times_come_back (gconstpointer has_every_wait)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, "busy");
  CprofEvent wait = cprof_wait_event (100, 200, thread, FALSE);
  g_autofree char *original = NULL;
  g_autofree char *report = NULL;
  g_autofree char *whole = NULL;
  g_autofree char *part = NULL;
  g_autofree char *sections = NULL;

  cprof_catalog_info (draft.catalog)->title = "app";
  cprof_catalog_info (draft.catalog)->has_waits = has_every_wait != NULL;
  cprof_catalog_set_thread_life (draft.catalog, thread, 0, 900, 500,
                                 has_every_wait != NULL ? CPROF_UNKNOWN : 50);
  cprof_catalog_set_thread_life (draft.catalog, cprof_draft_thread (&draft, 2, 2, "idle"), 0, 200,
                                 10, CPROF_UNKNOWN);
  cprof_sink_push (draft.sink, &wait);
  cprof_draft_edge (&draft, thread, 50, "work");
  cprof_draft_edge (&draft, thread, 800, NULL);
  cprof_draft_sample (&draft, thread, "cpu-clock", 700, 400, "main");
  cprof_catalog_event (draft.catalog, 0)->unsampled_ns = 110;
  cprof_fixture_save (cprof_draft_finish (&draft), "in.cprof");

  original = cprof_fixture_dup_output (cprof_test_cprof ("report", "in.cprof"));
  whole = dup_exported_times (NULL);
  report = cprof_fixture_dup_output (cprof_test_cprof ("report", "out.pftrace"));
  g_assert_cmpstr (report, ==, original);
  g_assert_cmpstr (whole, ==,
                   has_every_wait != NULL
                       ? "900 ns wall, 510 ns CPU, 100 ns blocked, 0 ns preempted"
                       : "900 ns wall, 510 ns CPU, 350 ns blocked, 50 ns preempted");

  part = dup_exported_times ("--to=750ns");
  cprof_assert_contains (part, ", 400 ns CPU");
  g_assert_cmpint (strstr (part, "preempted") != NULL, ==, has_every_wait != NULL);
  sections = dup_exported_times ("--source=sections");
  g_assert_null (strstr (sections, " 0 ns "));
}

static void
test_keeps_hostile_names (void)
{
  g_autoptr (CprofTrace) trace = cprof_fixture_hostile ();
  g_autofree char *listing = dup_listing (trace, NULL, NULL);

  if (listing != NULL)
    cprof_assert_contains (listing,
                           "slice 10-20 depth 0 "
                           "\"a;b <i>&\\\"q\\\" </script> ]]>\\n\\u001b[31m'{{title}}%s\"");
}

#define START "packet { sequence_id: 1 sequence_flags: 1 track_descriptor { uuid: 1 } }"
#define NEXT "packet { sequence_id: 1 sequence_flags: 2 "

static void
test_checker_refuses (void)
{
  static const char *const cases[][2] = {
    { "packet { sequence_id: 1 sequence_flags: 2 }", "flag 1" },
    { START NEXT "track_event { type: 3 track_uuid: 1 } }", "has a time" },
    { START NEXT "timestamp: 1 track_event { type: 3 track_uuid: 1 name_iid: 1 } }", "defined" },
    { START NEXT "timestamp: 1 track_event { type: 1 track_uuid: 1 } }", "has an end" },
    { START NEXT "track_descriptor { uuid: 2 parent_uuid: 3 } }", "parent" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofTestRun) run =
          cprof_fixture_read_perfetto (cprof_test_write ("bad.txt", cases[i][0], -1));

      if (run == NULL)
        return;
      g_assert_cmpint (run->status, ==, 1);
      cprof_assert_contains (run->err, cases[i][1]);
    }
}

void
cprof_add_perfetto_tests (void)
{
  g_test_add_data_func ("/export/perfetto/holds-every-kind", NULL, test_holds_every_kind);
  g_test_add_data_func ("/export/perfetto/holds-every-kind-compressed", "", test_holds_every_kind);
  g_test_add_func ("/export/perfetto/streams-the-same-from-a-file",
                   test_streams_the_same_from_a_file);
  g_test_add_func ("/export/perfetto/options-leave-out", test_options_leave_out);
  g_test_add_func ("/export/perfetto/cuts-deep-sections", test_cuts_deep_sections);
  g_test_add_func ("/export/perfetto/cuts-repeated-stacks", test_cuts_repeated_stacks);
  g_test_add_func ("/export/perfetto/keeps-threads-apart", test_keeps_threads_apart);
  g_test_add_func ("/export/perfetto/keeps-random-extents", test_keeps_random_extents);
  g_test_add_func ("/export/perfetto/never-adds-up-unlike-samples",
                   test_never_adds_up_unlike_samples);
  g_test_add_func ("/export/perfetto/opens-the-first-event", test_opens_the_first_event);
  g_test_add_data_func ("/export/perfetto/comes-back-whole", NULL, test_comes_back_whole);
  g_test_add_data_func ("/export/perfetto/comes-back-whole-compressed", "", test_comes_back_whole);
  g_test_add_data_func ("/export/perfetto/times-come-back", "", test_times_come_back);
  g_test_add_data_func ("/export/perfetto/times-come-back-without-perf", NULL,
                        test_times_come_back);
  g_test_add_func ("/export/perfetto/keeps-hostile-names", test_keeps_hostile_names);
  g_test_add_func ("/export/perfetto/checker-refuses-broken-traces", test_checker_refuses);
}
