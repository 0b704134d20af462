/* What the reader makes of intact files: threads, spans, names, ranges and warnings. */
#include "symbols/module.h"
#include "tests.h"

#include <link.h>

#define OBSERVED .flags = CPROF_TASK_OBSERVED
#define ASYNC .flags = CPROF_SPAN_ASYNC
#define SAMPLE(craft, ns, id)                                                                      \
  ADD (craft, SAMPLE, .time_ns = (ns), .thread = (id), .stack = 1, .event = 1, .weight = 1)

static Craft *
new_basic (void)
{
  Craft *craft = cprof_craft_new ();

  cprof_craft_basics (craft);
  return craft;
}

static void
test_reused_ids (void)
{
  g_autoptr (Craft) craft = new_basic ();

  ADD (craft, PROCESS, .id = 2, .pid = 7, OBSERVED);
  ADD (craft, PROCESS, .id = 3, .pid = 7, .since_ns = 5);
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = 8, .since_ns = 10, OBSERVED);
  ADD (craft, THREAD, .id = 4, .process = 3, .tid = 8, .since_ns = 110);
  ADD (craft, THREAD, .id = 5, .process = 2, .tid = 8, .since_ns = 100, OBSERVED);
  ADD (craft, THREAD, .id = 6, .process = 3, .tid = 8, .since_ns = 15);
  EVENTS (craft, .thread = 6, .base_ns = 15);
  cprof_craft_edges (craft, "a+15 -30");
  EVENTS (craft, .thread = 4, .base_ns = 110);
  cprof_craft_edges (craft, "b+110 -130");
  SAMPLES (craft);
  SAMPLE (craft, 20, 3);
  SAMPLE (craft, 120, 5);
  cprof_dump_free (cprof_test_expect (craft, "7/8: a+15 -30\n  cpu-clock@20 main 1\n"
                                             "7/8: b+110 -130\n  cpu-clock@120 main 1\n"));
}

static void
test_late_sampler (void)
{
  g_autoptr (Craft) craft = new_basic ();

  ADD (craft, PROCESS, .id = 2, .pid = 100, .since_ns = 50, OBSERVED);
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = 100, .since_ns = 50, OBSERVED);
  EVENTS (craft, .thread = 1);
  cprof_craft_edges (craft, "a+1 -90");
  SAMPLES (craft);
  SAMPLE (craft, 60, 3);
  cprof_dump_free (cprof_test_expect (craft, "100/100: a+1 -90\n  cpu-clock@60 main 1\n"));
}

static void
test_renamed_thread (void)
{
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;

  ADD (craft, PROCESS, .id = 2, .pid = 100, OBSERVED);
  ADD (craft, THREAD, .id = 1, .process = 1, .tid = 100, .name = TEXT ("longer than the kernel's"));
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = 100, .name = TEXT ("app"), OBSERVED);
  ADD (craft, THREAD, .id = 2, .process = 1, .tid = 101, .name = TEXT ("app"));
  ADD (craft, THREAD, .id = 4, .process = 2, .tid = 101, .name = TEXT ("app"), OBSERVED);
  ADD (craft, THREAD, .id = 4, .process = 2, .tid = 101, .name = TEXT ("renamed"), OBSERVED);
  SAMPLES (craft);
  SAMPLE (craft, 1, 3);
  SAMPLE (craft, 1, 4);
  dump = cprof_dump (cprof_craft_write (craft, "t.cprof"));
  cprof_assert_contains (dump->names, "thread 100/100 longer than the kernel's of");
  cprof_assert_contains (dump->names, "thread 100/101 renamed of");
}

static void
test_two_streams (void)
{
  g_autoptr (Craft) craft = new_basic ();

  ADD (craft, PROCESS, .id = 2, .pid = 100, OBSERVED);
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = 101, OBSERVED);
  ADD (craft, THREAD, .id = 4, .process = 1, .tid = 101);
  EVENTS (craft, .thread = 2, .base_ns = 10);
  cprof_craft_edges (craft, "a+10 -40");
  EVENTS (craft, .thread = 4, .base_ns = 20);
  cprof_craft_edges (craft, "b+20 -50");
  cprof_dump_free (cprof_test_expect (craft, "100/101: a+10 -40\n100/101: b+20 -50\n"));
}

static void
test_fork_and_exec (void)
{
  g_autoptr (Dump) dump = cprof_dump (cprof_test_act (NULL, "fork=2 open exec"));

  g_assert_true (g_regex_match_simple ("^(\\d+)/\\1: open\\+\\d+ \\?\\d+ trunk[^?\n]*$",
                                       dump->events, G_REGEX_MULTILINE, 0));
  g_assert_true (g_regex_match_simple ("^(\\d+)/\\1:( flat\\+\\d+ -\\d+){2}$", dump->events,
                                       G_REGEX_MULTILINE, 0));
  g_assert_cmpuint (cprof_catalog_n_processes (dump->catalog), ==, 2);
  g_assert_cmpuint (cprof_catalog_n_threads (dump->catalog), ==, 2);
  g_assert_cmpstr (dump->warnings, ==, "");
}

static void
test_blocked_thread (void)
{
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;

  craft->header.state = 0;
  craft->leaves_unsealed = TRUE;
  EVENTS (craft, .thread = 1);
  cprof_craft_edges (craft, "a+1");
  EVENTS (craft, .thread = 2);
  cprof_craft_edges (craft, "b+5 -900");
  dump = cprof_test_expect (craft, "100/100: a+1 ?900\n100/101: b+5 -900\n");
  cprof_assert_contains (dump->warnings, "killed");
  cprof_assert_contains (dump->facts, "cut,");
}

/* The file has all of thread 2 before thread 1. */
static void
test_async_order (void)
{
  g_autoptr (Craft) craft = new_basic ();

  ADD (craft, SITE, .id = 6, .name = TEXT ("a"), .line = 2);
  EVENTS (craft, .thread = 2);
  ADD (craft, SPAN_END, .time_ns = 20, .site = 6, .value = 7, ASYNC);
  ADD (craft, SPAN_END, .time_ns = 40, .site = 6, .value = 7, ASYNC);
  ADD (craft, SPAN_END, .time_ns = 45, .site = 2, .value = 7, ASYNC);
  ADD (craft, SPAN_END, .time_ns = 59, .site = 1, .value = 9, ASYNC);
  EVENTS (craft, .thread = 1, .base_ns = 10);
  ADD (craft, SPAN_BEGIN, .time_ns = 10, .site = 1, .value = 7, ASYNC);
  ADD (craft, SPAN_BEGIN, .time_ns = 30, .site = 1, .value = 7, ASYNC);
  ADD (craft, SPAN_BEGIN, .time_ns = 35, .site = 1, .value = 8, ASYNC);
  ADD (craft, SPAN_BEGIN, .time_ns = 60, .site = 1, .value = 9, ASYNC);
  cprof_dump_free (cprof_test_expect (craft, "100/100:\n  span a+10 -20 async 7\n"
                                             "  span a+30 -40 async 7\n  span a+60 -60 async 9\n"
                                             "  span a+35 ?60 async 8\n"));
}

static void
test_recursive_spans (void)
{
  g_autoptr (Craft) craft = new_basic ();

  EVENTS (craft, .thread = 1);
  for (uint32_t site = 1; site <= 2; site++)
    {
      ADD (craft, SPAN_BEGIN, .time_ns = 10 * site, .site = site);
      ADD (craft, SPAN_BEGIN, .time_ns = 10 * site + 1, .site = site);
      ADD (craft, SPAN_END, .time_ns = 10 * site + 2, .site = site);
    }
  ADD (craft, SPAN_END, .time_ns = 30, .site = 1);
  cprof_dump_free (cprof_test_expect (craft, "100/100:\n  span a+11 -12 recursive\n"
                                             "  span a+10 -30\n  span b+21 -22\n"
                                             "  span b+20 ?30\n"));
}

static void
test_gap (void)
{
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;

  EVENTS (craft, .thread = 1);
  cprof_craft_edges (craft, "a+1 b+2 c+3 -4");
  EVENTS (craft, .thread = 1, .sequence = 2, .base_ns = 100);
  cprof_craft_edges (craft, "d@95 b@90 a@1 -110 -120 -130");
  dump = cprof_test_expect (craft, "100/100: a+1 b+2 c+3 -4 ?4 b+90 d+95 -110 -120 -130\n");
  cprof_assert_contains (dump->warnings, "missing in 1 place");
}

static void
test_overwritten (void)
{
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;

  craft->header.ring_chunk_size = CPROF_CHUNK_ALIGN;
  EVENTS (craft, .thread = 1, .sequence = 8, .base_ns = 200, .serial = 11, .depth = 1);
  cprof_craft_edges (craft, "a@1 -210 -220 e+230 -240");
  EVENTS (craft, .thread = 1, .sequence = 7, .base_ns = 100, .serial = 10, .depth = 1);
  cprof_craft_edges (craft, "b@90 a@1 -110 c+120 -130");
  dump = cprof_test_expect (craft, "100/100: a+100 b+100 ~110 c+120 -130 ~210 e+230 -240\n");
  cprof_assert_contains (dump->warnings, "CPROF_KEEP_LATEST");
}

static int
note_bias (struct dl_phdr_info *info, size_t size, void *bias)
{
  *(uintptr_t *) bias = info->dlpi_addr;
  return 1;
}

static void
test_resolves (gconstpointer is_same_build)
{
  g_autofree char *path = g_file_read_link ("/proc/self/exe", NULL);
  CprofModule *module = cprof_module_open (path, NULL, 0);
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;
  const uint8_t *build_id;
  size_t size = cprof_module_build_id (module, &build_id);
  uintptr_t bias = 0;

  dl_iterate_phdr (note_bias, &bias);
  ADD (craft, MODULE, .id = 1, .file = TEXT (path),
       .build_id = is_same_build ? (CprofBytes){ (char *) build_id, size } : TEXT ("another"));
  ADD (craft, FRAME, .id = 3, .module = 1, .address = (uintptr_t) note_bias - bias);
  ADD (craft, STACK, .id = 3, .frame = 3, .parent = 1);
  ADD (craft, SITE, .id = 6, .module = 1, .address = (uintptr_t) new_basic - bias);
  SAMPLES (craft);
  ADD (craft, SAMPLE, .thread = 1, .stack = 3, .event = 1, .weight = 1);
  EVENTS (craft, .thread = 1);
  cprof_craft_edges (craft, "f+1 -2");
  cprof_module_free (module);

  dump = cprof_dump (cprof_craft_write (craft, "t.cprof"));
  if (size == 0)
    g_test_skip ("the linker adds no build id");
  else if (is_same_build)
    {
      g_assert_cmpstr (dump->events, ==,
                       "100/100: new_basic+1 -2\n  cpu-clock@0 main;note_bias 1\n");
      g_assert_cmpstr (dump->warnings, ==, "");
    }
  else
    {
      cprof_assert_contains (dump->events, "100/100: test-native+0x");
      cprof_assert_contains (dump->events, "main;test-native+0x");
      cprof_assert_contains (dump->warnings,
                             "100% of the cpu-clock samples are in code with no symbols");
      cprof_assert_contains (dump->warnings, path);
    }
}

static void
test_source_paths (void)
{
  g_autoptr (Dump) recorded = cprof_dump (cprof_test_act (NULL, "flat"));
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;
  const char *beside = cprof_test_write ("beside.c", "", 0);

  g_assert_true (g_regex_match_simple (" at /.*/tests/native/actor\\.c:", recorded->names, 0, 0));

  ADD (craft, PROCESS, .id = 1, .pid = 100, .cwd = TEXT (cprof_test_scratch ("build")));
  ADD (craft, SITE, .id = 1, .name = TEXT ("a"), .file = TEXT ("../beside.c"));
  ADD (craft, SITE, .id = 2, .name = TEXT ("b"), .file = TEXT ("elsewhere.c"));
  EVENTS (craft, .thread = 1);
  cprof_craft_edges (craft, "a+1 b+2 -3 -4");
  dump = cprof_dump (cprof_craft_write (craft, "t.cprof"));
  cprof_assert_contains (dump->names, beside);
  cprof_assert_contains (dump->names, " at elsewhere.c:");
}

static void
test_warnings (void)
{
  static const char *const advice[] = {
    "dropped 5 events because the trace reached its size limit (raise CPROF_MAX_SIZE",
    "the disk was full",
    "7 cpu-clock samples were lost",
    "25% of the cpu-clock stacks are cut",
  };
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;

  craft->header.n_dropped[CPROF_DROP_MAX_SIZE] = 2;
  craft->header.n_dropped[CPROF_DROP_DISK_FULL] = 1;
  ADD (craft, DROPPED, .type = CPROF_DROP_DISK_FULL, .value = 3);
  ADD (craft, EVENT, .id = 1, .n_lost = 7, .unsampled_ns = 60000000);
  ADD (craft, FRAME, .id = 3, .flags = CPROF_FRAME_TRUNCATED);
  ADD (craft, STACK, .id = 3, .frame = 3);
  ADD (craft, STACK, .id = 4, .frame = 2, .parent = 3);
  SAMPLES (craft);
  for (int i = 0; i < 4; i++)
    ADD (craft, SAMPLE, .thread = 1, .stack = i == 0 ? 4 : 2, .event = 1, .weight = 10000000);

  dump = cprof_dump (cprof_craft_write (craft, "t.cprof"));
  for (size_t i = 0; i < G_N_ELEMENTS (advice); i++)
    cprof_assert_contains (dump->warnings, advice[i]);
  g_assert_null (strstr (dump->warnings, "symbols"));
}

static void
test_killed_recorder (void)
{
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;

  craft->header.state = 0;
  craft->header.writer_protocol = 1;
  ADD (craft, PROPERTY, .name = TEXT ("record.cwd"), .text = TEXT ("/"));
  ADD (craft, FRAME, .id = 3, .flags = CPROF_FRAME_KERNEL);
  ADD (craft, STACK, .id = 3, .frame = 3, .parent = 2);
  SAMPLES (craft);
  ADD (craft, SAMPLE, .thread = 1, .stack = 3, .event = 1, .weight = 1);
  dump = cprof_dump (cprof_craft_write (craft, "t.cprof"));
  cprof_assert_contains (dump->warnings, "`cprof record` was killed");
  g_assert_null (strstr (dump->warnings, "symbols"));
}

static void
test_unobserved_thread (void)
{
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) dump = NULL;

  ADD (craft, PROPERTY, .name = TEXT ("record.method"), .text = TEXT ("perf"));
  ADD (craft, STATE, .flags = CPROF_FILE_HAS_WAITS);
  ADD (craft, PROCESS, .id = 2, .pid = 100, OBSERVED);
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = 100, OBSERVED);
  ADD (craft, THREAD, .id = 4, .process = 2, .tid = 4242, OBSERVED);
  dump = cprof_dump (cprof_craft_write (craft, "t.cprof"));
  cprof_assert_contains (dump->warnings, "did not recognise 1 thread with sections");
}

static void
test_span_waits_in_a_copy (void)
{
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (JsonObject) report = NULL;

  craft->header.writer_protocol = 0;
  ADD (craft, STATE, .flags = CPROF_FILE_HAS_WAITS);
  SAMPLES (craft);
  ADD (craft, SPAN, .time_ns = 10, .length_ns = 90, .site = 1, .thread = 1);
  ADD (craft, WAIT, .time_ns = 70, .length_ns = 50, .thread = 1);
  report = cprof_test_report (cprof_craft_write (craft, "t.cprof"));
  g_assert_cmpint (
      json_object_get_int_member (cprof_test_find (report, "sections", "name", "a"), "wait_ns"), ==,
      30);
}

static gboolean
keeps_odd (CprofCatalog *catalog, uint32_t thread, gpointer data)
{
  return thread % 2 == 1;
}

static void
test_range_is_exact (void)
{
  const char *path = cprof_test_act ("CPROF_MAX_SIZE=1G", "workers=2000");
  g_autoptr (JsonObject) report = cprof_test_report (path);
  int64_t start_ns = json_object_get_int_member (report, "start_ns");
  int64_t length_ns = json_object_get_int_member (report, "duration_ns");

  for (int i = 0; i < 8; i++)
    {
      int64_t from_ns = start_ns + length_ns * i / 8;
      CprofFilter filter = { from_ns, from_ns + length_ns / 50, i % 2 == 1 ? keeps_odd : NULL };
      g_autoptr (Dump) whole = cprof_dump_filtered_afterwards (path, &filter);
      g_autoptr (Dump) skipping = NULL;

      /* The workers may run one after another. */
      if (i > 0 && whole->events[0] == '\0')
        continue;
      skipping = cprof_dump_filtered (path, &filter);
      cprof_assert_same_dump (skipping, whole);
    }
}

/* Damage shows whether a chunk was read. */
static void
test_range_skips (void)
{
  static const char *const scripts[] = {
    "a+0 b+1",
    "b@1 a@0 -100 c+101",
    "c@101 a@0 d+200 -210 -220 e+230",
    "e@230 a@0 -300 b+301",
    "b@301 a@0 -400",
  };
  g_autoptr (Craft) craft = new_basic ();
  g_autoptr (Dump) part = NULL;
  g_autoptr (Dump) whole = NULL;
  size_t offsets[G_N_ELEMENTS (scripts)];

  for (size_t i = 0; i < G_N_ELEMENTS (scripts); i++)
    {
      offsets[i] = EVENTS (craft, .thread = 1, .sequence = i, .base_ns = 100 * i,
                           .sealed = CPROF_SEAL_ONLY_EDGES);
      cprof_craft_edges (craft, scripts[i]);
    }
  cprof_craft_finish (craft)->data[offsets[1] + sizeof (CprofChunkHeader)]++;
  craft->bytes->data[offsets[3] + sizeof (CprofChunkHeader)]++;

  part = cprof_dump_filtered (cprof_craft_write (craft, "t.cprof"), &(CprofFilter){ 205, 250 });
  g_assert_cmpstr (part->events, ==, "100/100: a+205 c+205 d+205 ~210 ~220 e+230 ~250 ?250\n");
  g_assert_cmpstr (part->warnings, ==, "");
  whole = cprof_dump (cprof_test_scratch ("t.cprof"));
  cprof_assert_contains (whole->warnings, "damaged in 2 places");
}

static void
test_recorder_allows_skipping (void)
{
  g_autoptr (GByteArray) bytes =
      cprof_test_slurp (cprof_test_act (NULL, "flat=5000 names flat=9000"));
  guint n_by_seal[4] = { 0 };

  for (size_t offset = CPROF_CHUNK_ALIGN; offset < bytes->len; offset += CPROF_CHUNK_ALIGN)
    {
      const CprofChunkHeader *chunk = (CprofChunkHeader *) (bytes->data + offset);

      if (cprof_chunk_is_valid (chunk) && chunk->kind == CPROF_CHUNK_EVENTS)
        n_by_seal[chunk->sealed & 3]++;
    }
  g_assert_cmpuint (n_by_seal[1], >=, 1);
  g_assert_cmpuint (n_by_seal[1 | CPROF_SEAL_ONLY_EDGES], >=, 2);
}

void
cprof_test_add_reader (void)
{
  g_test_add_func ("/native/threads/reused-ids-keep-their-own-samples", test_reused_ids);
  g_test_add_func ("/native/threads/a-late-sampler-finds-them", test_late_sampler);
  g_test_add_func ("/native/threads/take-the-better-name", test_renamed_thread);
  g_test_add_func ("/native/threads/two-recorders-in-one-stay-apart", test_two_streams);
  g_test_add_func ("/native/threads/fork-adds-one-and-exec-does-not", test_fork_and_exec);
  g_test_add_func ("/native/threads/a-blocked-one-lasts-until-the-kill", test_blocked_thread);
  g_test_add_func ("/native/spans/async-ids-pair-in-time-order", test_async_order);
  g_test_add_func ("/native/spans/recursive-only-inside-a-finished-one", test_recursive_spans);
  g_test_add_func ("/native/spans/have-their-waits-in-a-copy", test_span_waits_in_a_copy);
  g_test_add_func ("/native/gaps/sections-go-on-across-one", test_gap);
  g_test_add_func ("/native/gaps/overwritten-begins-are-cut", test_overwritten);
  g_test_add_func ("/native/gaps/each-kind-has-advice", test_warnings);
  g_test_add_func ("/native/gaps/names-a-killed-recorder", test_killed_recorder);
  g_test_add_func ("/native/gaps/a-thread-that-no-sampler-saw-is-one", test_unobserved_thread);
  g_test_add_data_func ("/native/names/come-from-the-module", "", test_resolves);
  g_test_add_data_func ("/native/names/never-from-another-build", NULL, test_resolves);
  g_test_add_func ("/native/names/source-paths-become-absolute", test_source_paths);
  g_test_add_func ("/native/range/equals-filtering-afterwards", test_range_is_exact);
  g_test_add_func ("/native/range/skips-chunks-outside", test_range_skips);
  g_test_add_func ("/native/range/the-recorder-flags-plain-chunks", test_recorder_allows_skipping);
}
