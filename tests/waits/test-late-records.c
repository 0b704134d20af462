/* /proc shows the present, while records arrive late. These tests put the two in the worst order.
 */
#include "sampling/collector.h"
#include "sampling/thread.h"
#include "sampling/wait-poller.h"
#include "support/support.h"

#include <gio/gio.h>

/* Of the stuck workload. */
#define N_THREADS 8
#define N_DINERS 3

typedef struct
{
  GSubprocess *program;
  pid_t pid;
  uint64_t start_ns;
  CprofWriter *writer;
  CprofSymbolizer *symbolizer;
  CprofCollector *collector;
} Fixture;

static void
set_up (Fixture *f, gconstpointer data)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  char line[32] = "";

  g_assert_cmpint (cprof_writer_create (cprof_test_scratch ("trace.cprof"),
                                        &(CprofWriterOptions){ 0 }, &f->writer),
                   ==, 0);
  g_assert_cmpint (cprof_symbolizer_start (f->writer, false, &f->symbolizer), ==, 0);
  f->collector = cprof_collector_new (f->writer, f->symbolizer);
  f->start_ns = cprof_now_ns ();

  g_subprocess_launcher_set_cwd (launcher, cprof_test_scratch ("."));
  f->program = g_subprocess_launcher_spawn (launcher, NULL, cprof_test_built ("tests/waits/plain"),
                                            "stuck", "0", NULL);
  g_input_stream_read (g_subprocess_get_stdout_pipe (f->program), line, sizeof line - 1, NULL,
                       NULL);
  f->pid = (pid_t) g_ascii_strtoll (line, NULL, 10);
  g_assert_cmpint (f->pid, >, 0);
}

static void
end_program (Fixture *f)
{
  g_subprocess_force_exit (f->program);
  g_subprocess_wait (f->program, NULL, NULL);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  end_program (f);
  g_object_unref (f->program);
  cprof_symbolizer_finish (f->symbolizer, -1, NULL);
  cprof_collector_free (f->collector);
  cprof_writer_finish (f->writer);
}

static size_t
count_threads (const Fixture *f)
{
  return f->collector->tasks.threads.n_used;
}

static CprofWaitPoller *
find_all_threads (Fixture *f)
{
  CprofWaitPoller *poller = cprof_wait_poller_new (f->collector, 0);

  while (count_threads (f) < N_THREADS)
    cprof_wait_poller_run (poller, false);
  return poller;
}

static void
test_exec (Fixture *f, gconstpointer data)
{
  CprofWaitPoller *poller = find_all_threads (f);

  cprof_task_table_exec (&f->collector->tasks, f->pid, f->start_ns);
  g_assert_cmpuint (count_threads (f), ==, N_THREADS);
  cprof_wait_poller_free (poller);
}

/* A record that came after its thread had been dropped would make a second one. */
static void
test_end (Fixture *f, gconstpointer data)
{
  CprofWaitPoller *poller = find_all_threads (f);

  /* As an exec leaves them, too, when it kills them. */
  cprof_task_table_exec (&f->collector->tasks, f->pid, f->start_ns);
  end_program (f);
  cprof_wait_poller_run (poller, true);
  g_assert_cmpuint (count_threads (f), ==, N_THREADS);

  /* The first thread goes with its process. */
  cprof_wait_poller_run (poller, true);
  g_assert_cmpuint (count_threads (f), ==, 1);
  cprof_wait_poller_free (poller);
}

/* Each thread is looked at as it becomes known, so some wait for one that is not known yet. */
static void
test_holder (Fixture *f, gconstpointer data)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/task", f->pid);
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  CprofSeenThread *task;
  guint n_deadlocked = 0;

  for (const char *name; (name = g_dir_read_name (folder)) != NULL;)
    {
      pid_t tid = (pid_t) g_ascii_strtoll (name, NULL, 10);

      cprof_collector_adopt (f->collector, f->pid, tid, f->start_ns);
      task = cprof_task_table_get (&f->collector->tasks, f->pid, tid, f->start_ns);
      while (cprof_look (f->collector, task, &task->look) == CPROF_LOOK_RUNNING)
        g_thread_yield ();
    }
  cprof_deadlocks_find (f->collector);

  CPROF_MAP_FOREACH (&f->collector->tasks.threads, task)
    if (task->look.flags & CPROF_BLOCKED_DEADLOCK)
      {
        g_assert_true (task->look.flags & CPROF_BLOCKED_ON_MUTEX);
        n_deadlocked++;
      }
  g_assert_cmpuint (n_deadlocked, ==, N_DINERS);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add ("/waits/late/exec-ends-no-new-thread", Fixture, NULL, set_up, test_exec, tear_down);
  g_test_add ("/waits/late/ended-thread-stays-for-its-records", Fixture, NULL, set_up, test_end,
              tear_down);
  g_test_add ("/waits/late/holder-completes-a-deadlock", Fixture, NULL, set_up, test_holder,
              tear_down);
  return g_test_run ();
}
