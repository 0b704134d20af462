/* What programs record through cprof.h. */
#include "run.h"

#include <signal.h>
#include <sys/resource.h>

/* The counter is tied to the clock more tightly, but an emulator's ticks are coarse. */
#define CLOCK_TOLERANCE_NS 50000

typedef struct
{
  const char *path;
  const char *words[4];
  const char *shape;
  int status;
  gboolean is_cut;
} ShapeCase;

#define NESTING "outer{gc:mark{named_function{}} gc:mark{named_function{}} load{io:read{}}}"
#define LAST_WORDS "open{tick{} tick{} 'last words'}!"
#define FORKED "outer{inner{tick{} tick{}}} tick{} | tick{} tick{}"
#define LEFT "request{inner{}!}!"

/* clang-format off */
static const ShapeCase shape_cases[] = {
  { "sections/nest", { OUTPUT, "nesting" }, NESTING },
  { "sections/take-notes", { OUTPUT, "notes" }, "outer{inner{'copied 7' #ff8800} 'late' #000000}" },
  { "sections/ignore-stray-ends", { OUTPUT, "stray_ends" },
    "scope{tick{} never ended{}!} end(never begun 1) tick{}" },
  { "points/copy-their-names", { OUTPUT, "points" },
    "snapshot(first 18446744073709551615) snapshot(other 0) plot(queue -12.5) plot(queue inf) "
    "mark(vsync) frame(frame)" },
  { "async/crosses-threads", { OUTPUT, "async" },
    "begin(request 18446744073709551615) begin(request 2) | end(request 18446744073709551615)" },

  { "subsystems/start-on", { OUTPUT, "subsystems" },
    "plain{GC:mark{io:read{'path' net-io:send{}}}}" },
  { "subsystems/off-with-its-notes", { OUTPUT, "CPROF_SUBSYSTEMS=+gc,-io", "subsystems" },
    "plain{GC:mark{net-io:send{}}}" },
  { "subsystems/any-case-and-spaces", { OUTPUT, "CPROF_SUBSYSTEMS= -ALL , + gc ,", "subsystems" },
    "plain{GC:mark{}}" },
  { "subsystems/all-overrides-earlier", { OUTPUT, "CPROF_SUBSYSTEMS=+gc -all +net-io", "subsystems" },
    "plain{net-io:send{}}" },
  { "subsystems/stay-off", { OUTPUT, "CPROF_SUBSYSTEMS=-gc,-io", "subsystems_twice" },
    "plain{net-io:send{}} plain{net-io:send{}}" },
  { "subsystems/switch-inside-a-section", { OUTPUT, "switching" },
    "gc:mark{} gc:sweep{} gc:mark{gc:sweep{}}" },

  { "recording/sections-belong-to-one-trace", { "start_and_stop" }, "tick{} open{}!" },
  { "recording/leaves-stdout-closed", { "no_stdout" }, "tick{}" },

  { "kill/keeps-finished-sections", { OUTPUT, "die", "kill" }, LAST_WORDS, 128 + SIGKILL, TRUE },
  { "kill/crash", { OUTPUT, "die", "crash" }, LAST_WORDS, 128 + SIGSEGV, TRUE },
  { "kill/_exit", { OUTPUT, "die", "_exit" }, LAST_WORDS, 0, TRUE },

  { "fork/child-is-its-own-process", { OUTPUT, "fork" }, FORKED },
  { "fork/without-handlers", { OUTPUT, "raw_fork" }, FORKED },
  { "fork/child-outlives-owner", { OUTPUT, "outlive_exit" }, "tick{} | orphan{}" },
  { "fork/stop-ends-children-too", { OUTPUT, "outlive_stop" }, "tick{}" },
  { "fork/reused-ids-stay-apart", { OUTPUT, "reused_ids" },
    "left open{tick{}}! | left open{tick{}}!" },
  { "exec/child-joins", { OUTPUT, "exec_child" }, "parent{} | tick{}" },
  { "exec/start-and-stop-only-attach", { "start_and_exec_child" }, "parent{} | tick{}" },
  { "exec/owner-finds-its-path-again", { "exec_self_unannounced" }, "mark(before) | tick{}" },
  { "exec/owner-stays-owner", { OUTPUT, "exec_self" }, "before{} | tick{}" },

  { "threads/blocked-at-exit", { OUTPUT, "blocked_thread" }, "blocked{tick{}}!" },
  { "threads/blocked-at-stop", { OUTPUT, "blocked_thread", "stop" }, "blocked{tick{}}!" },
  { "threads/key-destructor-records", { OUTPUT, "key_destructor" }, "tick{} destructor{}" },

  { "plugins/share-the-trace-and-an-address", { "plugins" },
    "host{plugin a{?{mark(plugin a)}} plugin a{?{mark(plugin a)}} plugin b{?{mark(plugin b)}}}" },

  { "signals/handler-nests", { OUTPUT, "quiet_signal" }, "interrupted{handler{}}" },
  { "longjmp/enclosing-end-closes", { OUTPUT, "jump_in_section" },
    "outer{" LEFT "} by hand{" LEFT "} tick{}" },
  { "longjmp/next-begin-closes", { OUTPUT, "jump_in_loop" }, LEFT " " LEFT " " LEFT " after{}" },
  { "longjmp/is-seen-on-a-grown-stack", { OUTPUT, "jump_in_grown_stack" },
    LEFT " " LEFT " " LEFT " after{} " LEFT " " LEFT " " LEFT " after{}" },
  { "longjmp/coroutine-is-no-jump", { OUTPUT, "coroutine" }, "coroutine{tick{}}" },
};
/* clang-format on */

static void
test_shape (gconstpointer data)
{
  const ShapeCase *test = data;
  g_autoptr (CprofTestRun) run = run_programv (test->status, "scenario", test->words);
  g_autoptr (Model) model = NULL;

  if (run == NULL)
    return;
  model = load (TRACE);
  g_assert_cmpstr (model->shape->str, ==, test->shape);
  g_assert_cmpint (!(model->header.state & CPROF_FILE_COMPLETE), ==, test->is_cut);
  g_assert_cmpuint (model->n_dropped, ==, 0);
  if (test->status == 0)
    g_assert_cmpstr (run->err, ==, "");
}

static void
test_site (void)
{
  g_autoptr (CprofTestRun) run = run_scenario (OUTPUT, "site");
  g_autoptr (Model) model = load (TRACE);
  const ModelSite *site = g_array_index (model->sections, ModelSection, 0).site;
  const CprofRecord *module = model_record (model, CPROF_RECORD_MODULE, 0);
  const CprofRecord *process = model_record (model, CPROF_RECORD_PROCESS, 0);
  g_autofree char *place = g_strdup_printf ("%s:%u", site->file, site->line);
  g_autofree char *program = realpath (scenario_path ("scenario"), NULL);
  g_autofree char *cwd = realpath (cprof_test_scratch ("."), NULL);

  g_assert_cmpstr (place, ==, run->out);
  g_assert_cmpuint (site->module, ==, module->id);
  g_assert_cmpstr (module->file.data, ==, program);
  g_assert_cmpuint (module->build_id.length, >=, 8);
  g_assert_cmpstr (process->name.data, ==, "scenario");
  g_assert_cmpstr (process->cwd.data, ==, cwd);
  g_assert_cmpfloat (process->real, >, 0);
  g_assert_true (g_str_has_suffix (model_record (model, CPROF_RECORD_PROPERTY, 0)->text.data,
                                   "scenario site"));
}

static void
test_times (void)
{
  g_autoptr (CprofTestRun) run = run_scenario (OUTPUT, "times");
  g_autoptr (Model) model = load (TRACE);
  char *next = run->out;

  for (guint i = 0; i < model->sections->len; i++)
    {
      const ModelSection *section = &g_array_index (model->sections, ModelSection, i);
      int64_t edges_ns[] = { section->begin_ns, section->end_ns };

      for (int j = 0; j < 2 && g_str_equal (section->site->name, "timed"); j++)
        {
          g_assert_cmpint (edges_ns[j] + CLOCK_TOLERANCE_NS, >=, g_ascii_strtoll (next, &next, 10));
          g_assert_cmpint (edges_ns[j] - CLOCK_TOLERANCE_NS, <=, g_ascii_strtoll (next, &next, 10));
        }
    }
  g_assert_cmpstr (next, ==, " ");
}

static void
test_process_snapshot (void)
{
  g_autoptr (Model) model = record (OUTPUT, "memory");

  for (int i = 0; model != NULL && i < 2; i++)
    {
      const CprofRecord *before = model_record (model, CPROF_RECORD_POINT, i);
      const CprofRecord *after = model_record (model, CPROF_RECORD_POINT, i + 2);

      g_assert_cmpuint (after->type, ==,
                        i == 0 ? CPROF_POINT_TYPE_RESIDENT : CPROF_POINT_TYPE_HEAP);
      g_assert_cmpfloat_with_epsilon (after->value - before->value, 32.0 * 1024 * 1024, 4e6);
    }
}

static void
test_thread_names (void)
{
  g_autoptr (Model) model = record (OUTPUT, "thread_names");
  const CprofRecord *last = model_record (model, CPROF_RECORD_THREAD, -1);

  g_assert_cmpstr (model_record (model, CPROF_RECORD_THREAD, 0)->name.data, ==,
                   "a name longer than the kernel allows");
  g_assert_cmpstr (last->name.data, ==, "renamed");
  g_assert_cmpuint (last->id, ==, model_record (model, CPROF_RECORD_THREAD, 1)->id);
}

static void
test_functions (void)
{
  g_autoptr (Model) model = record (OUTPUT, "functions");
  g_autoptr (JsonObject) report = cprof_test_report (cprof_test_scratch (TRACE));

  g_assert_cmpstr (model->shape->str, ==, "?{?{?{by hand{}}}}");
  g_assert_cmpint (json_object_get_int_member (
                       cprof_test_find (report, "sections", "name", "instrumented"), "calls"),
                   ==, 2);
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "hidden_leaf"));
}

static void
test_plugin_functions (void)
{
  g_autoptr (Model) model = record ("plugins");
  g_autoptr (JsonObject) report = NULL;

  if (model == NULL)
    return;
  report = cprof_test_report (cprof_test_scratch (TRACE));
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "function_a"));
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "function_b"));
}

static void
test_fork_beside_loader (void)
{
  g_autoptr (Model) model = record (OUTPUT, "fork_beside_loader");
  g_autoptr (JsonObject) report = cprof_test_report (cprof_test_scratch (TRACE));

  g_assert_cmpstr (model->shape->str, ==, "tick{} plugin a{?{mark(plugin a)}}");
  g_assert_true (
      g_str_has_suffix (model_record (model, CPROF_RECORD_MODULE, 0)->file.data, "/scenario"));
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "function_a"));
}

static void
test_odd_names (void)
{
  g_autoptr (Model) model = record (OUTPUT, "odd_names");
  const CprofRecord *note = model_record (model, CPROF_RECORD_NOTE, 0);

  g_assert_true (g_str_has_prefix (model->shape->str,
                                   "{mark((null)) mark() mark(\xff\xfe)} "
                                   "begin((null) 0) end((null) 0) long{mark(xx"));
  g_assert_cmpuint (model_record (model, CPROF_RECORD_SITE, -1)->name.length, ==, 65536);
  g_assert_cmpuint (note->text.length, >, 4000);
  g_assert_true (g_utf8_validate (note->text.data, -1, NULL));
  g_assert_true (g_str_has_suffix (note->text.data, "é…"));
}

static void
test_many_names (void)
{
  g_autoptr (CprofTestRun) run = run_scenario (OUTPUT, "many_names");
  g_autoptr (Model) model = model_load (TRACE);
  const CprofRecord *last = model_record (model, CPROF_RECORD_POINT, 199999);
  const ModelSite *site = g_hash_table_lookup (model->sites, GUINT_TO_POINTER (last->site));

  g_assert_cmpstr (site->name, ==, "name 199999");
}

static void
test_size (void)
{
  g_autoptr (Model) model = record (OUTPUT, "tick", "1000000");

  g_assert_cmpuint (model_count (model, "tick", TRUE), ==, 1000000);
  /* The widest packed forms, however slow the machine is. */
  g_assert_cmpuint (model->size, <, 10 * 1000000);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0 });

  for (size_t i = 0; i < G_N_ELEMENTS (shape_cases); i++)
    {
      g_autofree char *path = g_strconcat ("/record/", shape_cases[i].path, NULL);

      g_test_add_data_func (path, &shape_cases[i], test_shape);
    }
  g_test_add_func ("/record/sections/know-their-source", test_site);
  g_test_add_func ("/record/sections/agree-with-the-clock", test_times);
  g_test_add_func ("/record/sections/are-packed", test_size);
  g_test_add_func ("/record/sections/for-every-function", test_functions);
  g_test_add_func ("/record/fork/needs-no-lock-of-the-loader", test_fork_beside_loader);
  g_test_add_func ("/record/plugins/functions-keep-their-own-names", test_plugin_functions);
  g_test_add_func ("/record/points/measure-the-process", test_process_snapshot);
  g_test_add_func ("/record/threads/have-names", test_thread_names);
  g_test_add_func ("/record/names/null-empty-long-and-binary", test_odd_names);
  g_test_add_func ("/record/names/endless-in-flat-memory", test_many_names);
  add_file_tests ();
  add_guard_tests ();
  add_ring_tests ();
  add_writer_tests ();
  return g_test_run ();
}
