/* Runs scenarios, natively or under an emulator, and compares two readings of their traces. */
#include "run.h"

#define SKIP_STATUS 77

const char *
scenario_path (const char *name)
{
  const char *folder = g_getenv ("CPROF_TEST_SCENARIOS");
  g_autofree char *path =
      g_canonicalize_filename (name, folder != NULL ? folder : cprof_test_built ("tests/record"));

  return g_intern_string (path);
}

static GStrv
scenario_command (const char *program, const char *const *arguments)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *emulator = g_getenv ("CPROF_TEST_EMULATOR");
  g_auto (GStrv) emulator_words = g_strsplit (emulator != NULL ? emulator : "", " ", -1);

  for (; *arguments != NULL && strchr (*arguments, '=') != NULL; arguments++)
    g_strv_builder_add (builder, *arguments);
  g_strv_builder_addv (builder, (const char **) emulator_words);
  g_strv_builder_add (builder, scenario_path (program));
  g_strv_builder_addv (builder, (const char **) arguments);
  return g_strv_builder_end (builder);
}

CprofTestRun *
run_programv (int status, const char *program, const char *const *words)
{
  g_auto (GStrv) command = scenario_command (program, words);
  g_autoptr (CprofTestRun) run = NULL;

  if (!g_file_test (scenario_path (program), G_FILE_TEST_EXISTS))
    {
      g_assert_cmpstr (program, ==, "exceptions");
      g_test_skip ("there is no C++ compiler");
      return NULL;
    }

  run = cprof_test_runv ((const char *const *) command);
  if (run->status == SKIP_STATUS)
    {
      g_test_skip (run->err);
      return NULL;
    }
  if (run->status != status)
    g_error ("status %d, not %d: %s", run->status, status, run->err);
  return g_steal_pointer (&run);
}

GPid
spawn_scenario (const char *const *words, int stream, char **line)
{
  g_auto (GStrv) command = scenario_command ("scenario", words);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GIOChannel) channel = NULL;
  g_auto (GStrv) argv = NULL;
  GPid pid;
  int fd;

  g_strv_builder_add (builder, "env");
  g_strv_builder_addv (builder, (const char **) command);
  argv = g_strv_builder_end (builder);
  g_assert_true (g_spawn_async_with_pipes (cprof_test_scratch ("."), argv, NULL,
                                           G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                           NULL, &pid, NULL, stream == STDOUT_FILENO ? &fd : NULL,
                                           stream != STDOUT_FILENO ? &fd : NULL, NULL));

  channel = g_io_channel_unix_new (fd);
  g_io_channel_set_close_on_unref (channel, TRUE);
  g_assert_cmpint (g_io_channel_read_line (channel, line, NULL, NULL, NULL), ==,
                   G_IO_STATUS_NORMAL);
  return pid;
}

static guint
sum_of (JsonObject *report, const char *key)
{
  JsonArray *sections = json_object_get_array_member (report, "sections");
  guint sum = 0;

  for (guint i = 0; i < json_array_get_length (sections); i++)
    sum += json_object_get_int_member (json_array_get_object_element (sections, i), key);
  return sum;
}

Model *
load (const char *name)
{
  Model *model = model_load (name);
  g_autoptr (JsonObject) report = cprof_test_report (cprof_test_scratch (name));

  g_assert_cmpint (json_object_get_boolean_member (report, "complete"), ==,
                   (model->header.state & CPROF_FILE_COMPLETE) != 0);
  g_assert_cmpuint (json_object_get_int_member (report, "dropped"), ==, model->n_dropped);
  /* The report counts spans as sections too, and leaves out one whose start was overwritten. */
  if (model_record (model, CPROF_RECORD_SPAN_BEGIN, 0) == NULL && model->header.n_reused == 0)
    {
      g_assert_cmpuint (sum_of (report, "calls"), ==, model_count (model, NULL, TRUE));
      g_assert_cmpuint (sum_of (report, "unfinished"), ==, model_count (model, NULL, FALSE));
    }
  return model;
}

Model *
recordv (const char *const *words)
{
  g_autoptr (CprofTestRun) run = run_programv (0, "scenario", words);

  if (run == NULL)
    return NULL;
  g_assert_cmpstr (run->err, ==, "");
  return load (TRACE);
}
