/* `cprof record --calibrate` on real commands. */
#include "tests.h"

#include <signal.h>

/* On a loaded machine wall times mean nothing, so no round may be too slow. */
#define CALIBRATE CPROF, "record", "--calibrate", "--status-fd=1", "--max-inflation=1e6"

/* Returns the objects of that @type among the lines of @text. */
static GPtrArray *
lines_of_type (const char *text, const char *type)
{
  GPtrArray *objects = g_ptr_array_new_with_free_func ((GDestroyNotify) json_object_unref);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);

  for (char **line = lines; *line != NULL && **line != '\0'; line++)
    {
      g_autoptr (JsonObject) object = cprof_test_parse_json (*line);

      if (g_str_equal (json_object_get_string_member (object, "type"), type))
        g_ptr_array_add (objects, g_steal_pointer (&object));
    }
  return objects;
}

static char *
stored_rounds (const Profile *profile)
{
  GString *text = g_string_new (NULL);

  for (uint32_t i = 0; i < cprof_catalog_n_properties (profile->catalog); i++)
    if (g_str_equal (cprof_catalog_property (profile->catalog, i)->key, "calibration.round"))
      g_string_append_printf (text, "%s\n", cprof_catalog_property (profile->catalog, i)->value);
  return g_string_free (text, FALSE);
}

static void
assert_stopped (const Profile *profile, const char *reason, const char *kept)
{
  g_autofree char *folder = g_path_get_dirname (TRACE);
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  const char *name;

  g_assert_cmpstr (cprof_catalog_find_property (profile->catalog, "calibration.reason"), ==,
                   reason);
  g_assert_cmpstr (cprof_catalog_find_property (profile->catalog, "calibration.kept"), ==, kept);
  g_assert_cmpint (cprof_catalog_info (profile->catalog)->state, ==, CPROF_STATE_COMPLETE);
  while ((name = g_dir_read_name (entries)) != NULL)
    g_assert_false (g_str_has_prefix (name, ".cprof"));
}

static void
test_rounds (void)
{
  const char *earlier = cprof_test_write ("trace.cprof", "earlier", -1);
  g_autoptr (CprofTestRun) run = NULL;
  g_autoptr (Profile) profile = NULL;
  g_autoptr (GPtrArray) rounds = NULL;
  g_autofree char *stored = NULL;
  g_autofree char *old = NULL;

  if (!cprof_test_needs_perf ())
    return;
  run = cprof_test_run (CALIBRATE, "--initial-delay=64ms", "--min-delay=2e-3", "--no-waits",
                        WORKLOAD, "spin", "100");
  g_assert_cmpint (run->status, ==, 0);
  g_assert_true (g_str_has_prefix (run->err, "cprof: calibrating runs the command up to 6 times"));
  cprof_assert_contains (run->err, "round 2: period ");

  profile = cprof_test_load (earlier);
  stored = stored_rounds (profile);
  cprof_assert_contains (run->out, stored);
  cprof_assert_contains (run->out,
                         cprof_catalog_find_property (profile->catalog, "calibration.stop"));

  /* A slow round holds the period back, so only the last says what the trace must hold. */
  rounds = lines_of_type (stored, "round");
  g_assert_cmpuint (rounds->len, >=, 2);
  g_assert_cmpint (json_object_get_int_member (rounds->pdata[1], "period_ns"), ==, 8000000);
  g_assert_cmpint (json_object_get_int_member (rounds->pdata[rounds->len - 1], "samples"), ==,
                   profile->samples->len);
  if (profile->samples->len > 0)
    g_assert_cmpint (json_object_get_int_member (rounds->pdata[rounds->len - 1], "period_ns"), ==,
                     g_array_index (profile->samples, TestSample, 0).sample.weight);

  g_file_get_contents (cprof_test_scratch ("trace.cprof.old"), &old, NULL, NULL);
  g_assert_cmpstr (old, ==, "earlier");
}

static void
test_failure_keeps_the_last_good_round (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_run (CALIBRATE, "--initial-delay=50ms", "sh", "-c",
                      "test -e ran && exit 9; touch ran; \"$0\" spin 200", WORKLOAD);
  g_autoptr (GPtrArray) ends = lines_of_type (run->out, "end");
  g_autoptr (Profile) profile = cprof_test_load (TRACE);
  g_autofree char *stored = stored_rounds (profile);

  g_assert_cmpint (run->status, ==, 9);
  g_assert_cmpstr (json_object_get_string_member (ends->pdata[0], "stop"), ==, "failed");
  assert_stopped (profile, "failed", "1");
  cprof_assert_contains (stored, "\"status\":9,\"good\":false");
  cprof_assert_cpu_ms (profile, "*;run_spin;*", 200);
}

static void
test_signal_keeps_the_last_good_round (void)
{
  Background record =
      cprof_test_start (CPROF, "record", "--calibrate", "--initial-delay=50ms", "sh", "-c",
                        "test -e ran && exec \"$0\" forever; touch ran; \"$0\" spin 200", WORKLOAD);
  g_autoptr (Profile) profile = NULL;

  g_free (cprof_test_read_line (&record));
  kill (record.pid, SIGTERM);
  g_assert_cmpint (cprof_test_finish (&record), ==, 128 + SIGTERM);
  profile = cprof_test_load (TRACE);
  assert_stopped (profile, "interrupted", "1");
  cprof_assert_cpu_ms (profile, "*;run_spin;*", 200);
}

static void
test_rounds_read_the_same (void)
{
  static const char script[] = "echo typed | \"$0\" record --calibrate --max-rounds=2 "
                               "--initial-delay=1s \"$@\" cat";
  const char *input = cprof_test_write ("input", "line\n", -1);
  g_autoptr (CprofTestRun) nothing = cprof_test_run ("sh", "-c", script, CPROF);
  g_autoptr (CprofTestRun) file = cprof_test_run ("sh", "-c", script, CPROF, "--stdin", input);

  g_assert_cmpstr (nothing->out, ==, "");
  g_assert_cmpstr (file->out, ==, "line\nline\n");
  cprof_assert_contains (file->err, "too short to be sampled");
  g_assert_cmpint (file->status, ==, 0);
}

static void
test_timers_have_a_floor (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_run (REFUSED, "13", CALIBRATE, "--initial-delay=100us", WORKLOAD, "spin", "300");
  g_autoptr (Profile) profile = cprof_test_load (TRACE);

  assert_stopped (profile, "kernel-floor", "1");
  cprof_assert_contains (run->err, "the kernel's floor");
}

void
cprof_test_add_calibrate (void)
{
  g_test_add_func ("/sampling/calibrate/shows-and-stores-its-rounds", test_rounds);
  g_test_add_func ("/sampling/calibrate/failure-keeps-the-last-good-round",
                   test_failure_keeps_the_last_good_round);
  g_test_add_func ("/sampling/calibrate/signal-keeps-the-last-good-round",
                   test_signal_keeps_the_last_good_round);
  g_test_add_func ("/sampling/calibrate/rounds-read-the-same", test_rounds_read_the_same);
  g_test_add_func ("/sampling/calibrate/timers-have-a-floor", test_timers_have_a_floor);
}
