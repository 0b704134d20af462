/* The host comes to no harm, and the trace stays right. */
#include "run.h"

#define MAX_DEPTH 131072

typedef struct
{
  const char *path;
  const char *words[4];
  CprofDropCause cause;
} FullCase;

static const FullCase full_cases[] = {
  { "/record/full/max-size", { OUTPUT, "CPROF_MAX_SIZE=200 kB", "overflow" }, CPROF_DROP_MAX_SIZE },
  { "/record/full/max-bytes", { "CPROF_MAX_SIZE=1G", "max_bytes" }, CPROF_DROP_MAX_SIZE },
  { "/record/full/file-limit", { "file_limit" }, CPROF_DROP_FILE_LIMIT },
  { "/record/full/disk", { "full_disk" }, CPROF_DROP_DISK_FULL },
};

static void
test_full (gconstpointer data)
{
  const FullCase *test = data;
  g_autoptr (Model) model = recordv (test->words);

  if (model == NULL)
    return;
  g_assert_cmpuint (model->size, <=, 200 * 1024);
  g_assert_cmpuint (model->sections->len, >, 15000);
  g_assert_cmpuint (model->sections->len + model->header.n_dropped[test->cause], ==, 1000003);
  g_assert_cmpuint (model->header.full_cause, ==, test->cause);
  g_assert_true (model->header.state & CPROF_FILE_COMPLETE);
}

static void
test_errno (void)
{
  g_autoptr (Model) roomy = record (OUTPUT, "errno_kept");
  g_autoptr (Model) full = record (OUTPUT, "CPROF_MAX_SIZE=64K", "errno_kept");

  g_assert_cmpuint (roomy->n_dropped, ==, 0);
  g_assert_cmpuint (full->n_dropped, >, 0);
}

static void
test_valgrind (void)
{
  static const char *const modes[] = { "CPROF_MAX_SIZE=1G", "CPROF_KEEP_LATEST=1M" };

#ifdef __SANITIZE_ADDRESS__
  g_test_skip ("Valgrind cannot run a program that has a sanitizer");
  return;
#endif
  if (g_getenv ("CPROF_TEST_EMULATOR") != NULL)
    {
      g_test_skip ("Valgrind cannot run a program for another CPU");
      return;
    }
  if (!cprof_test_needs ("valgrind"))
    return;
  for (size_t i = 0; i < G_N_ELEMENTS (modes); i++)
    {
      g_autoptr (Model) model = NULL;

      cprof_test_shell (OUTPUT " %s valgrind -q --tool=none '%s' fork", modes[i],
                        scenario_path ("scenario"));
      model = load (TRACE);
      g_assert_true (model->header.state & CPROF_FILE_COMPLETE);
      g_assert_cmpuint (model->sections->len, >, 0);
    }
}

static void
test_daemon (void)
{
  g_autoptr (Model) model = record (OUTPUT, "daemon", cprof_test_scratch ("own"));

  g_assert_cmpuint (model_count (model, "tick", TRUE), ==, 300000);
  g_assert_true (model->header.state & CPROF_FILE_COMPLETE);
}

static void
test_fork_ids (void)
{
  g_autoptr (Model) model = record (OUTPUT, "fork");
  const CprofRecord *parent = model_record (model, CPROF_RECORD_PROCESS, 0);
  const CprofRecord *child = model_record (model, CPROF_RECORD_PROCESS, 1);
  const CprofRecord *child_thread = model_record (model, CPROF_RECORD_THREAD, 1);

  g_assert_cmpint (parent->pid, ==, model->header.owner_pid);
  g_assert_cmpint (child->pid, !=, parent->pid);
  g_assert_cmpuint (child_thread->process, ==, child->id);
  g_assert_cmpint (child_thread->tid, ==, child->pid);
  g_assert_cmpuint (model->header.n_unmatched_ends, ==, 0);
}

static void
test_fork_among_threads (void)
{
  g_autoptr (Model) model = record (OUTPUT, "fork_among_threads");

  g_assert_cmpuint (model_count (model, "child", TRUE), ==, 30);
}

static void
test_threads (void)
{
  g_autoptr (Model) model = record (OUTPUT, "threads");

  g_assert_cmpuint (model->n_threads, ==, 4);
  g_assert_cmpuint (model_count (model, "worker", TRUE), ==, 4);
  g_assert_cmpuint (model_count (model, "tick", TRUE), ==, 400000);
}

static void
test_shared_names (void)
{
  g_autoptr (Model) model = record (OUTPUT, "shared_names");

  g_assert_cmpuint (g_hash_table_size (model->sites), ==, 2000);
  g_assert_nonnull (model_record (model, CPROF_RECORD_POINT, 4 * 2000 - 1));
}

static void
test_short_threads (void)
{
  g_autoptr (Model) model = record (OUTPUT, "short_threads");

  if (model == NULL)
    return;
  g_assert_cmpuint (model->n_threads, ==, 10000);
  g_assert_cmpuint (model_count (model, "worker", TRUE), ==, 10000);
  g_assert_cmpuint (model->size, <, 64000000);
}

static void
test_restarts (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("restarts");

  g_assert_cmpstr (run->err, ==, "");
  for (int i = 0; i < 100; i++)
    {
      g_autofree char *name = g_strdup_printf ("%d.cprof", i);
      g_autoptr (Model) model = i % 25 == 0 ? load (name) : model_load (name);

      g_assert_true (model->header.state & CPROF_FILE_COMPLETE);
      g_assert_cmpuint (model_count (model, "round", TRUE), >, 0);
      g_assert_cmpuint (model_count (model, "round", FALSE), <=, 4);
    }
}

static void
test_exit_among_threads (void)
{
  g_autoptr (Model) model = record (OUTPUT, "exit_among_threads");

  g_assert_cmpuint (model_count (model, "round", TRUE), >=, 50);
  g_assert_cmpuint (model_count (model, "worker", FALSE), ==, model->n_threads);
}

static void
test_cancelled (void)
{
  g_autoptr (Model) model = record (OUTPUT, "cancelled");

  g_assert_cmpuint (model_count (model, "tick", TRUE), ==, 100000);
  g_assert_nonnull (model_record (model, CPROF_RECORD_POINT, 0));
}

static void
test_flat_memory (void)
{
  g_autoptr (CprofTestRun) run = run_scenario (OUTPUT, "flat_memory");
  g_autoptr (JsonObject) report =
      run != NULL ? cprof_test_report (cprof_test_scratch (TRACE)) : NULL;

  if (report != NULL)
    g_assert_cmpint (
        json_object_get_int_member (cprof_test_find (report, "sections", "name", "tick"), "calls"),
        ==, 5500000);
}

static void
test_bare_host (void)
{
  g_autoptr (CprofTestRun) run = run_program (0, "bare-host", OUTPUT, scenario_path ("plugin-a.so"),
                                              scenario_path ("plugin-b.so"));
  g_autoptr (Model) model = load (TRACE);

  g_assert_cmpstr (run->err, ==, "");
  g_assert_cmpstr (model->shape->str, ==, "plugin a{mark(plugin a)} | plugin b{mark(plugin b)}");
  g_assert_true (model->header.state & CPROF_FILE_COMPLETE);
}

static void
test_signals (void)
{
  g_autoptr (CprofTestRun) run = run_scenario (OUTPUT, "signals");
  g_autoptr (Model) model = load (TRACE);
  char *next = run->out;

  g_assert_cmpuint (model_count (model, "tick", TRUE), ==, g_ascii_strtoull (next, &next, 10));
  g_assert_cmpuint (model_count (model, "handler", TRUE)
                        + model->header.n_dropped[CPROF_DROP_SIGNAL],
                    ==, g_ascii_strtoull (next, &next, 10));
  g_assert_cmpuint (model_count (model, NULL, FALSE), ==, 0);
}

static void
test_signal_jumps (void)
{
  g_autoptr (Model) model = record (OUTPUT, "signal_jumps");

  if (model == NULL)
    return;
  g_assert_cmpuint (model_count (model, "outer", TRUE), ==, 1);
  g_assert_cmpuint (model_count (model, "after", TRUE), ==, 1);
}

static void
test_signal_exit (void)
{
  g_autoptr (Model) model = record (OUTPUT, "signal_exit");

  g_assert_true (model->header.state & CPROF_FILE_COMPLETE);
  g_assert_cmpuint (model_count (model, "tick", TRUE), >, 0);
}

static void
test_exceptions (void)
{
  g_autoptr (CprofTestRun) run = run_program (0, "exceptions", OUTPUT);
  g_autoptr (Model) model = run != NULL ? load (TRACE) : NULL;

  if (model != NULL)
    g_assert_cmpstr (model->shape->str, ==, "main{try{thrower{by hand{}!}} catch{}}");
}

static void
test_end_elsewhere (void)
{
  static const char *const cases[][2] = {
    { "plain", "Use cprof_async_begin()" },
    { "scope", "Use CPROF_ASYNC_SECTION()" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Model) model = record (OUTPUT, "end_elsewhere", cases[i][0]);
      g_autoptr (CprofTestRun) run = cprof_test_cprof ("report", "--json", TRACE);

      cprof_assert_contains (run->out, "The section \\\"request\\\" seems to begin on thread ");
      cprof_assert_contains (run->out, " (starter) and end on thread ");
      cprof_assert_contains (run->out, " (finisher). ");
      cprof_assert_contains (run->out, cases[i][1]);
    }
}

static void
test_stray_ends (void)
{
  g_autoptr (Model) model = record (OUTPUT, "stray_ends");
  g_autoptr (CprofTestRun) run = cprof_test_cprof ("report", "--json", TRACE);

  g_assert_cmpuint (model->header.n_unmatched_ends, ==, 2);
  cprof_assert_contains (run->out, "CPROF_END() was ignored 2 times");
}

static void
test_deep (void)
{
  g_autoptr (Model) model = record (OUTPUT, "deep", "10000");

  g_assert_cmpuint (model_count (model, "level", TRUE), ==, 10000);
  g_assert_cmpuint (model_count (model, "tick", TRUE), ==, 300000);
  g_assert_cmpuint (model->size, <, 8000000);
}

static void
test_too_deep (void)
{
  g_autoptr (Model) model = record (OUTPUT, "deep", "140000");

  g_assert_cmpuint (model_count (model, "level", TRUE), ==, MAX_DEPTH);
  g_assert_cmpuint (model->header.n_dropped[CPROF_DROP_TOO_DEEP], ==, 140000 - MAX_DEPTH + 300000);
  g_assert_cmpuint (model_count (model, "after", TRUE), ==, 1);
  g_assert_cmpuint (model->header.n_unmatched_ends, ==, 0);
}

/* The model checks that time never runs backwards. */
static void
test_clock_steps_back (void)
{
  g_autoptr (Model) model = record (OUTPUT, "clock_steps_back");
  const ModelSection *outer;

  if (model == NULL)
    return;
  outer = &g_array_index (model->sections, ModelSection, 0);
  g_assert_cmpuint (model_count (model, NULL, TRUE), ==, 1 + 6 + 6000);
  g_assert_cmpint (outer->end_ns - outer->begin_ns, >=, 6 * 3000000);
  g_assert_cmpint (outer->end_ns, <=, g_get_monotonic_time () * 1000);
}

void
add_guard_tests (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (full_cases); i++)
    g_test_add_data_func (full_cases[i].path, &full_cases[i], test_full);
  g_test_add_func ("/record/host/keeps-errno", test_errno);
  g_test_add_func ("/record/host/daemon-keeps-its-descriptors", test_daemon);
  g_test_add_func ("/record/host/memory-stays-flat", test_flat_memory);
  g_test_add_func ("/record/fork/child-has-its-own-ids", test_fork_ids);
  g_test_add_func ("/record/fork/while-locks-are-held", test_fork_among_threads);
  g_test_add_func ("/record/threads/lose-nothing", test_threads);
  g_test_add_func ("/record/threads/write-each-name-once", test_shared_names);
  g_test_add_func ("/record/threads/ten-thousand-stay-small", test_short_threads);
  g_test_add_func ("/record/threads/record-through-100-restarts", test_restarts);
  g_test_add_func ("/record/threads/record-through-exit", test_exit_among_threads);
  g_test_add_func ("/record/threads/are-not-cancelled-inside", test_cancelled);
  g_test_add_func ("/record/plugins/in-a-host-without-the-library", test_bare_host);
  g_test_add_func ("/record/signals/are-recorded-or-counted", test_signals);
  g_test_add_func ("/record/signals/may-jump-out", test_signal_jumps);
  g_test_add_func ("/record/signals/may-exit", test_signal_exit);
  g_test_add_func ("/record/sections/unwind-with-exceptions", test_exceptions);
  g_test_add_func ("/record/sections/count-stray-ends", test_stray_ends);
  g_test_add_func ("/record/sections/name-one-that-another-thread-ends", test_end_elsewhere);
  g_test_add_func ("/record/works-under-valgrind", test_valgrind);
  g_test_add_func ("/record/sections/nest-10000-deep", test_deep);
  g_test_add_func ("/record/sections/recover-from-too-deep", test_too_deep);
  g_test_add_func ("/record/sections/survive-a-clock-that-steps-back", test_clock_steps_back);
}
