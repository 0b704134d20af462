/* Tests what `cprof diff` makes of the whole run, and what its gate names, on made-up recordings.
 */
#include "diff/runs.h"
#include "format/endings.h"
#include "io/native/writer.h"
#include "store/store.h"

#define MS INT64_C (1000000)
#define MIB (1 << 20)
#define STEPS "start;main;parse 300\nstart;main;check 300\nstart;main;emit 400"
#define STEPS_TWICE "start;main;parse 600\nstart;main;check 600\nstart;main;emit 800"

typedef struct
{
  /* Lines such as "main;f 500": a stack and its milliseconds. "start" and what begins with "lib"
   * are the C library's. */
  const char *stacks;
  const char *ending; /* NULL for an exit */
  int asleep_ms;
  int extra_mib;
  const char *warning;
  gboolean has_waits; /* it sleeps once, in "rest" */
  int work_ms;        /* if not 0, a section "work" of this length, and then one called "other" */
  int other_ms;
} Run;

static uint32_t
intern_stack (CprofCatalog *catalog, char **names, guint n_names)
{
  uint32_t stack = CPROF_NONE;

  for (guint i = 0; i < n_names; i++)
    {
      gboolean is_own = !g_str_has_prefix (names[i], "lib") && !g_str_equal (names[i], "start");
      CprofSite site = { .name = names[i],
                         .module = is_own ? "/home/me/app" : "/usr/lib/libc.so.6",
                         .file = is_own ? "/home/me/app.c" : NULL,
                         .line = is_own ? 7 : 0,
                         .flags = CPROF_SITE_FRAME };

      stack =
          cprof_catalog_intern_stack (catalog, stack, cprof_catalog_intern_site (catalog, &site));
    }
  return stack;
}

static void
write_run (const char *name, Run run, int64_t jitter_ns)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  g_autoptr (CprofTrace) trace = NULL;
  g_auto (GStrv) lines = g_strsplit (run.stacks, "\n", -1);
  uint32_t process = cprof_catalog_add_process (catalog, 1);
  CprofEvent sample = { .kind = CPROF_EVENT_SAMPLE,
                        .weight = MS,
                        .site = CPROF_NONE,
                        .thread = cprof_catalog_add_thread (catalog, process, 1),
                        .event = cprof_catalog_intern_event (catalog, "cpu-clock", CPROF_UNIT_NS) };
  int64_t end_ns;

  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) words = g_strsplit_set (*line, "; ", -1);
      guint n_frames = g_strv_length (words) - 1;

      sample.stack = intern_stack (catalog, words, n_frames);
      for (int64_t left = g_ascii_strtoll (words[n_frames], NULL, 10); left > 0; left--)
        {
          sample.time_ns += MS;
          cprof_sink_push (cprof_store_input (store), &sample);
        }
    }
  end_ns = sample.time_ns + run.asleep_ms * MS + jitter_ns;
  if (run.has_waits)
    {
      CprofEvent wait = sample;

      wait.event = cprof_catalog_intern_event (catalog, "off-cpu", CPROF_UNIT_NS);
      wait.stack = intern_stack (catalog, (char *[]){ "start", "main", "rest" }, 3);
      wait.weight = (double) (run.asleep_ms * MS);
      cprof_sink_push (cprof_store_input (store), &wait);
    }
  if (run.work_ms != 0)
    {
      uint32_t work = cprof_catalog_intern_site (catalog, &(CprofSite){ "work" });
      uint32_t other = cprof_catalog_intern_site (catalog, &(CprofSite){ "other" });
      CprofEdge edges[] = { { 0, work, CPROF_EDGE_BEGIN },
                            { run.work_ms * MS, .kind = CPROF_EDGE_END },
                            { run.work_ms * MS, other, CPROF_EDGE_BEGIN },
                            { (run.work_ms + run.other_ms) * MS + jitter_ns,
                              .kind = CPROF_EDGE_END } };

      cprof_sink_push_edges (cprof_store_input (store), sample.thread, edges, G_N_ELEMENTS (edges));
    }
  cprof_catalog_set_thread_life (catalog, sample.thread, 0, end_ns, sample.time_ns + jitter_ns,
                                 CPROF_UNKNOWN);
  cprof_catalog_set_process_life (catalog, process,
                                  &(CprofProcessLife){ CPROF_UNKNOWN, 0, end_ns, sample.time_ns,
                                                       (int64_t) (10 + run.extra_mib) * MIB });
  cprof_catalog_add_property (catalog, CPROF_KEY_ENDING, run.ending ?: CPROF_ENDING_EXIT);
  if (run.warning != NULL)
    cprof_catalog_warn (catalog, "made-up", "%s", run.warning);
  trace = cprof_store_snapshot (store);
  g_assert_true (cprof_native_save (trace, NULL, cprof_test_scratch (name), NULL, NULL));
}

/* Compares three runs a side, with a limit of 10% and @option, which may be NULL. */
static CprofTestRun *
gate (Run before, Run after, const char *option)
{
  for (int i = 0; i < 6; i++)
    write_run ((char[]){ i < 3 ? 'a' : 'b', (char) ('1' + i % 3), '\0' }, i < 3 ? before : after,
               i % 3 * MS);
  return cprof_test_cprof ("diff", "a1", "a2", "a3", "--against", "b1", "b2", "b3",
                           "--fail-above=10%", option);
}

/* @expected has the names in the gate's messages, between commas. */
static void
assert_failures (const CprofTestRun *run, const char *expected)
{
  g_autoptr (GRegex) pattern =
      g_regex_new ("^cprof: (.*): .* is above the limit", G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (pattern, run->err, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *name = g_match_info_fetch (match, 1);

      g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "", name);
    }
  g_assert_cmpstr (names->str, ==, expected);
  g_assert_cmpint (run->status, ==, *expected != '\0' ? 3 : 0);
}

static void
test_failures (void)
{
  static const struct
  {
    Run before, after;
    const char *option;
    const char *failures;
  } cases[] = {
    { { STEPS }, { STEPS_TWICE }, NULL, "Wall time, CPU time, emit, check, parse" },
    { { STEPS }, { STEPS_TWICE }, "--section=check", "check" },
    { { STEPS }, { STEPS_TWICE }, "--even-out", "" },
    /* One long wait is a cause, and the slack that faster work leaves is none. */
    { { STEPS, .asleep_ms = 500, .has_waits = TRUE },
      { STEPS, .asleep_ms = 1500, .has_waits = TRUE },
      NULL,
      "Wall time, rest" },
    { { STEPS_TWICE, .asleep_ms = 500, .has_waits = TRUE },
      { STEPS, .asleep_ms = 1500, .has_waits = TRUE },
      NULL,
      "" },
    { { STEPS_TWICE, .asleep_ms = 500, .has_waits = TRUE },
      { STEPS, .asleep_ms = 1500, .has_waits = TRUE },
      "--section=rest",
      "rest" },
    /* Nor is a section around that slack, though one that works longer beside it is. */
    { { STEPS_TWICE, .asleep_ms = 500, .work_ms = 2000, .other_ms = 500 },
      { STEPS, .asleep_ms = 1500, .work_ms = 1000, .other_ms = 1500 },
      NULL,
      "" },
    { { STEPS_TWICE, .asleep_ms = 500, .work_ms = 2000, .other_ms = 500 },
      { STEPS, .asleep_ms = 1500, .work_ms = 1000, .other_ms = 1500 },
      "--section=other",
      "other" },
    { { STEPS_TWICE, .asleep_ms = 500, .work_ms = 1900, .other_ms = 100 },
      { STEPS, .asleep_ms = 1500, .work_ms = 500, .other_ms = 500 },
      NULL,
      "other" },
    { { STEPS, .work_ms = 700, .other_ms = 300 },
      { STEPS, .work_ms = 300, .other_ms = 700 },
      NULL,
      "other" },
    { { STEPS, CPROF_ENDING_ATTACHED }, { STEPS_TWICE, CPROF_ENDING_ATTACHED }, NULL, "" },
    { { STEPS }, { STEPS_TWICE, CPROF_ENDING_STOPPED }, NULL, "" },
    { { STEPS },
      { STEPS_TWICE, CPROF_ENDING_STOPPED },
      "--same-work",
      "Wall time, CPU time, emit, check, parse" },
    { { STEPS }, { STEPS, .asleep_ms = 500 }, NULL, "Wall time" },
    { { STEPS }, { STEPS, .asleep_ms = 500 }, "--section=cpu time", "" },
    { { STEPS }, { STEPS, .extra_mib = 10 }, NULL, "" },
    { { STEPS }, { STEPS, .extra_mib = 10 }, "--section=peak memory", "Peak memory" },
    /* New work counts, but a new name for old work does not. */
    { { STEPS }, { STEPS "\nstart;main;audit 900" }, NULL, "Wall time, CPU time, audit" },
    { { STEPS "\nstart;main;old 900" }, { STEPS "\nstart;main;renamed 900" }, NULL, "" },
    /* The cause is the place: neither its callers nor the library function beneath it. */
    { { STEPS "\nstart;main;a;b;libcopy 300" },
      { STEPS "\nstart;main;a;b;libcopy 900" },
      NULL,
      "Wall time, CPU time, b" },
    { { STEPS "\nstart;main;b;libcopy 300" },
      { STEPS "\nstart;main;b;libcopy 900" },
      "--section=libcopy",
      "libcopy" },
    { { "main;a 400\nmain;a;b 400" },
      { "main;a 800\nmain;a;b 900" },
      NULL,
      "Wall time, CPU time, b, a" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofTestRun) run = gate (cases[i].before, cases[i].after, cases[i].option);

      assert_failures (run, cases[i].failures);
    }
}

static void
test_section_is_named_once (void)
{
  g_autoptr (CprofTestRun) run = cprof_test_cprof (
      "diff", "--fail-above=10%", cprof_runs_write_game ("a", (CprofGame){ 20, 1000, 1000 }),
      cprof_runs_write_game ("b", (CprofGame){ 20, 3000, 1000 }));

  assert_failures (run, "Wall time, physics");
}

static void
test_opens_with_the_whole (void)
{
  Run before = { STEPS "\nstart;main;valid;libregex 3000", .warning = "stacks are cut" };
  Run after = { STEPS, .extra_mib = 10, .warning = "stacks are cut" };
  g_autoptr (CprofTestRun) text = gate (before, after, NULL);
  g_autoptr (CprofTestRun) json = gate (before, after, "--json");
  g_autoptr (JsonObject) root = cprof_test_parse_json (json->out);
  JsonObject *cpu = cprof_test_find (root, "whole", "name", "CPU time");
  JsonObject *samples = cprof_test_find (root, "samples", "event", "cpu-clock");

  g_assert_true (
      g_regex_match_simple ("^Whole run\n.*\n"
                            " +Wall time +4.00 s +1.00 s +-75.0% +±2.9% +faster\n"
                            " +CPU time +4.00 s +1.00 s +-75.0% +±2.9% +faster\n"
                            " +Peak memory +10.0 MiB +20.0 MiB +\\+100.0% +±3.0% +larger\n\n"
                            "Places, by cpu-clock\n.*\n.* vanished +valid +app.c:7\n",
                            text->out, 0, 0));
  g_assert_cmpstr (
      text->err, ==,
      "cprof: every run: stacks are cut\ncprof: nothing is shown to be more than 10% slower\n");
  g_assert_cmpfloat (json_object_get_double_member (cpu, "before"), ==, 4001e6);
  g_assert_cmpstr (json_object_get_string_member (cpu, "verdict"), ==, "faster");
  g_assert_null (cprof_test_find (samples, "places", "name", "libregex"));
  g_assert_nonnull (cprof_test_find (samples, "functions", "name", "libregex"));
}

#define HOSTILE "@all|<b>`x`[a](b)"

static void
test_caller_shows_no_verdict (void)
{
  Run before = { "start;main;caller 100\nstart;main;caller;callee 900" };
  Run after = { "start;main;caller 110\nstart;main;caller;callee 100" };
  g_autoptr (CprofTestRun) text = gate (before, after, NULL);
  g_autoptr (CprofTestRun) markdown = gate (before, after, "--markdown");

  g_assert_true (g_regex_match_simple ("faster +callee", text->out, 0, 0));
  g_assert_true (g_regex_match_simple ("\\+10.0% +-79.0%[ -]+caller", text->out, 0, 0));
  cprof_assert_contains (markdown->out, "callee");
  g_assert_null (strstr (markdown->out, "caller"));
}

static void
test_markdown (void)
{
  g_autoptr (CprofTestRun) run = gate ((Run){ STEPS "\nmain;" HOSTILE " 300" },
                                       (Run){ STEPS "\nmain;" HOSTILE " 900" }, "--markdown");

  g_assert_cmpint (run->status, ==, 3);
  cprof_assert_contains (run->out, "**Failed:** above the limit of 10%:\n\n    Wall time: +46.1%\n"
                                   "    CPU time: +46.1%\n    " HOSTILE ": self +200.0%\n\n");
  cprof_assert_contains (run->out, "| slower | `` @all\\|<b>`x`[a](b) `` | ` app.c:7 ` |\n");
  g_assert_null (strstr (run->out, "parse"));
}

static void
test_record_says_how_it_ended (void)
{
  static const char *const cases[][2] = { { "exit 1", CPROF_ENDING_EXIT },
                                          { "kill $$", CPROF_ENDING_STOPPED },
                                          { "exit 124", CPROF_ENDING_STOPPED } };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofTestRun) run =
          cprof_test_cprof ("record", "-o", "run.cprof", "--", "sh", "-c", cases[i][0]);
      g_autoptr (CprofSummary) summary = cprof_runs_read (cprof_test_scratch ("run.cprof"));

      g_assert_cmpint (run->status, !=, 0);
      g_assert_cmpstr (cprof_catalog_find_property (summary->catalog, CPROF_KEY_ENDING), ==,
                       cases[i][1]);
    }
}

static void
test_new_leak_fails (void)
{
  static const char source[] =
      "#include <stdlib.h>\n"
      "void *volatile kept;\n"
      "__attribute__ ((noinline)) void remember (int leaks) { kept = malloc (1 << 20); if (!leaks) "
      "free (kept); kept = 0; }\n"
      "int main (int argc, char **argv) { for (int i = 0; i < 200; i++) remember (argc > 1); }\n";
  g_autoptr (CprofTestRun) run = NULL;

  if (!cprof_test_needs ("cc"))
    return;
  cprof_test_write ("leak.c", source, -1);
  cprof_test_shell ("cc -g leak.c -o leak && '%s' record --heap -o a -- ./leak && '%s' record "
                    "--heap -o b -- ./leak yes",
                    cprof_test_built ("cli/cprof"), cprof_test_built ("cli/cprof"));
  run = cprof_test_cprof ("diff", "a", "b", "--fail-above=10%");
  cprof_assert_contains (run->err, "heap-leaked: ");
  cprof_assert_contains (run->err, "remember: ");
  g_assert_cmpint (run->status, ==, 3);
}

void
cprof_add_gate_tests (void)
{
  g_test_add_func ("/diff/gate/names-the-whole-and-its-causes", test_failures);
  g_test_add_func ("/diff/gate/names-a-section-and-not-its-parents", test_section_is_named_once);
  g_test_add_func ("/diff/gate/opens-with-the-whole", test_opens_with_the_whole);
  g_test_add_func ("/diff/gate/a-caller-shows-no-verdict", test_caller_shows_no_verdict);
  g_test_add_func ("/diff/gate/markdown-keeps-names-as-text", test_markdown);
  g_test_add_func ("/diff/gate/a-new-leak-fails", test_new_leak_fails);
  g_test_add_func ("/diff/gate/record-says-how-it-ended", test_record_says_how_it_ended);
}
