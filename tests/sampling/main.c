/* Runs the sampler's tests, and reads traces for them. */
#include "load/reader.h"
#include "perf/event.h"
#include "tests.h"

#include <signal.h>
#include <sys/wait.h>

static gboolean
needs_event (const char *name)
{
  int error = cprof_event_probe (name);

  if (error != 0)
    g_test_skip_printf ("perf refuses %s: %s", name, g_strerror (-error));
  return error == 0;
}

gboolean
cprof_test_needs_perf (void)
{
  return needs_event ("cpu-clock");
}

gboolean
cprof_test_needs_kernel (void)
{
  return needs_event ("cpu-clock:uk");
}

gboolean
cprof_test_needs_ordinary_perf (void)
{
  if (cprof_perf_limits ().paranoid <= 2)
    return cprof_test_needs_perf ();
  g_test_skip ("perf is refused to ordinary users");
  return FALSE;
}

const char *
cprof_test_copy_workload (void)
{
  g_autoptr (CprofTestRun) copy = cprof_test_run ("cp", WORKLOAD, "program");

  g_assert_cmpint (copy->status, ==, 0);
  return cprof_test_scratch ("program");
}

static void
on_sample (CprofSink *sink, const CprofEvent *sample)
{
  Profile *profile = (Profile *) sink;
  GString *path = g_string_new (";");

  for (uint32_t id = sample->stack; id != CPROF_NONE;)
    {
      const CprofStack *stack = cprof_catalog_stack (profile->catalog, id);
      const CprofSite *site = cprof_catalog_site (profile->catalog, stack->site);

      if (site->flags & CPROF_SITE_KERNEL)
        g_string_prepend (path, "[k]");
      g_string_prepend (path, site->name);
      g_string_prepend_c (path, ';');
      id = stack->parent;
    }
  g_array_append_vals (profile->samples, &(TestSample){ *sample, g_string_free (path, FALSE) }, 1);
}

static void
on_event (CprofSink *sink, const CprofEvent *event)
{
  if (event->kind == CPROF_EVENT_SAMPLE)
    on_sample (sink, event);
  else if (event->kind == CPROF_EVENT_WAIT)
    g_array_append_vals (((Profile *) sink)->waits, event, 1);
  else if (event->kind <= CPROF_EVENT_FRAME)
    g_array_append_vals (((Profile *) sink)->points, event, 1);
}

static void
on_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  g_array_append_vals (((Profile *) sink)->edges, edges, n_edges);
  ((Profile *) sink)->edge_thread = thread;
}

static Profile *
try_to_load (const char *path, GError **error)
{
  Profile *profile = g_new0 (Profile, 1);

  *profile = (Profile){
    { on_edges, on_event },
    cprof_catalog_new (),
    g_array_new (FALSE, FALSE, sizeof (TestSample)),
    g_array_new (FALSE, FALSE, sizeof (CprofEvent)),
    g_array_new (FALSE, FALSE, sizeof (CprofEvent)),
    g_array_new (FALSE, FALSE, sizeof (CprofEdge)),
  };
  cprof_read (path, profile->catalog, &profile->sink, NULL, error);
  return profile;
}

Profile *
cprof_test_load (const char *path)
{
  GError *error = NULL;
  Profile *profile = try_to_load (path, &error);

  g_assert_no_error (error);
  return profile;
}

void
cprof_test_profile_free (Profile *profile)
{
  for (guint i = 0; i < profile->samples->len; i++)
    g_free (g_array_index (profile->samples, TestSample, i).path);
  g_array_unref (profile->samples);
  g_array_unref (profile->waits);
  g_array_unref (profile->points);
  g_array_unref (profile->edges);
  cprof_catalog_unref (profile->catalog);
  g_free (profile);
}

Profile *
cprof_test_profilev (const char *const *argv)
{
  g_autoptr (CprofTestRun) run = cprof_test_runv (argv);

  if (run->status != 0)
    g_error ("exit status %d: %s", run->status, run->err);
  return cprof_test_load (TRACE);
}

double
cprof_test_weigh (const Profile *profile, const char *event, const char *pattern)
{
  double weight = 0;

  for (guint i = 0; i < profile->samples->len; i++)
    {
      const TestSample *sample = &g_array_index (profile->samples, TestSample, i);

      if (g_str_equal (cprof_catalog_event (profile->catalog, sample->sample.event)->name, event)
          && g_pattern_match_simple (pattern, sample->path))
        weight += sample->sample.weight;
    }
  return weight;
}

const CprofSampledEvent *
cprof_test_event (const Profile *profile, const char *name)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (profile->catalog); i++)
    if (g_str_equal (cprof_catalog_event (profile->catalog, i)->name, name))
      return cprof_catalog_event (profile->catalog, i);
  return NULL;
}

gboolean
cprof_test_has_thread (const Profile *profile, const char *name)
{
  for (uint32_t i = 0; i < cprof_catalog_n_threads (profile->catalog); i++)
    if (g_strcmp0 (cprof_catalog_thread (profile->catalog, i)->name, name) == 0)
      return TRUE;
  return FALSE;
}

/* The tests may have been started in the background, with SIGINT ignored. */
static void
lead_a_group (gpointer data)
{
  signal (SIGINT, SIG_DFL);
  signal (SIGHUP, SIG_DFL);
  setpgid (0, 0);
}

Background
cprof_test_startv (const char *const *argv)
{
  g_autofree char *folder = g_path_get_dirname (TRACE);
  GError *error = NULL;
  Background command;
  int output;

  g_spawn_async_with_pipes (folder, (char **) argv, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, lead_a_group,
                            NULL, &command.pid, &command.input, &output, NULL, &error);
  g_assert_no_error (error);
  command.output = g_io_channel_unix_new (output);
  g_io_channel_set_close_on_unref (command.output, TRUE);
  return command;
}

char *
cprof_test_read_line (Background *command)
{
  char *line = NULL;

  g_assert_cmpint (g_io_channel_read_line (command->output, &line, NULL, NULL, NULL), ==,
                   G_IO_STATUS_NORMAL);
  return g_strchomp (line);
}

int
cprof_test_finish (Background *command)
{
  int status = 0;

  close (command->input);
  g_assert_cmpint (waitpid (command->pid, &status, 0), ==, command->pid);
  g_io_channel_unref (command->output);
  return WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
}

void
cprof_test_await_samples (const char *pattern)
{
  for (gint64 end_us = g_get_monotonic_time () + 60 * G_USEC_PER_SEC;; g_usleep (10000))
    {
      g_autoptr (Profile) profile = try_to_load (TRACE, NULL);

      if (pattern != NULL ? cprof_test_cpu_ms (profile, pattern) > 0 : profile->points->len > 0)
        return;
      g_assert_cmpint (g_get_monotonic_time (), <, end_us);
    }
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_test_add_tables ();
  cprof_test_add_unwind ();
  cprof_test_add_calibration_step ();
  cprof_test_add_record ();
  cprof_test_add_lives ();
  cprof_test_add_machines ();
  cprof_test_add_stacks ();
  cprof_test_add_signals ();
  cprof_test_add_fallback ();
  cprof_test_add_mailbox ();
  cprof_test_add_calibrate ();
  cprof_test_add_budget_plan ();
  cprof_test_add_budget ();
  cprof_test_add_memory ();
  cprof_test_add_self ();
  cprof_test_add_debug_files ();
  return g_test_run ();
}
