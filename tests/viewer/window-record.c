/* Recording and calibrating from the dialog, with the real `cprof record`. */
#include "record/rounds.h"
#include "window-tests.h"

#define SPIN "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done"

static gboolean
has_recordings (unsigned n_tabs)
{
  return cprof_window_n_tabs (cprof_ui_window ()) == n_tabs && cprof_ui_is_loaded ();
}

static void
enter_command (const char *command)
{
  cprof_ui_key ("ctrl+n");
  cprof_ui_wait (cprof_ui_find ("widget:record-command") != NULL);
  cprof_ui_type (command);
}

static void
test_record_and_again (void)
{
  cprof_test_write ("job.sh", "echo \"hello $NAME\"; echo run >>runs\n", -1);
  enter_command ("sh job.sh");
  cprof_ui_click ("widget:record-environment");
  cprof_ui_type ("NAME=world");
  cprof_ui_key ("Return");
  cprof_ui_wait (has_recordings (1));
  g_assert_cmpstr (
      cprof_catalog_find_property (cprof_document_get_catalog (cprof_ui_document ()), "record.cwd"),
      ==, cprof_test_scratch ("."));

  cprof_ui_click ("text:Show Output");
  cprof_ui_wait (cprof_ui_sees ("hello world"));
  cprof_ui_key ("Escape");
  cprof_ui_key ("ctrl+r");
  cprof_ui_wait (has_recordings (2));
  g_assert_true (cprof_file_has ("runs", "run\nrun\n"));
}

static void
test_mistakes (void)
{
  enter_command ("ls | wc");
  cprof_ui_key ("Return");
  cprof_ui_wait (cprof_ui_sees ("No shell runs the command"));

  cprof_ui_key ("ctrl+a");
  cprof_ui_type ("./no-such-program");
  cprof_ui_key ("Return");
  cprof_ui_wait (cprof_ui_find ("text:Back") != NULL);
  g_assert_true (cprof_ui_sees ("No such file"));
  g_assert_cmpuint (cprof_window_n_tabs (cprof_ui_window ()), ==, 0);
}

static void
test_traces_command_never_runs_unseen (void)
{
  cprof_ui_open (cprof_sample_trace_write ("run.cprof", NULL));
  cprof_ui_key ("ctrl+r");
  cprof_ui_wait (cprof_ui_find ("widget:record-command") != NULL);
  g_assert_cmpstr (gtk_editable_get_text (GTK_EDITABLE (cprof_ui_find ("widget:record-command"))),
                   ==, "./app --fast");
}

static void
calibrate (const char *script, unsigned max_rounds)
{
  cprof_test_write ("job.sh", script, -1);
  g_settings_set_uint (cprof_ui_settings (), "record-max-rounds", max_rounds);
  g_settings_set_double (cprof_ui_settings (), "record-max-step", 2);
  /* On a loaded machine a round may take far longer than the first, and must still count. */
  g_settings_set_double (cprof_ui_settings (), "record-max-inflation", 1000);
  enter_command ("sh job.sh");
  cprof_ui_click ("widget:record-calibrate");
  cprof_ui_wait (cprof_ui_sees ("runs the command several times"));
  cprof_ui_key ("ctrl+r");
}

static void
test_calibration (void)
{
  g_autoptr (CprofRounds) rounds = NULL;
  g_autofree char *path = NULL;

  calibrate (SPIN "\n", 2);
  cprof_ui_wait (has_recordings (1));
  rounds = cprof_rounds_new_for_catalog (cprof_document_get_catalog (cprof_ui_document ()));
  g_assert_cmpuint (rounds->results->len, ==, 2);
  g_assert_cmpint (g_array_index (rounds->results, CprofRoundResult, 0).period_ns, ==, 10000000);

  path = g_strdup (cprof_document_get_path (cprof_ui_document ()));
  cprof_ui_key ("ctrl+w");
  cprof_ui_open (path);
  cprof_ui_click ("text:Calibration");
  cprof_ui_wait (cprof_ui_sees ("10.0 ms") && cprof_ui_sees ("Kept"));

  /* Recording again takes one run, at the rate that was found. */
  cprof_ui_key ("ctrl+r");
  cprof_ui_wait (has_recordings (2));
  g_assert_null (cprof_rounds_new_for_catalog (cprof_document_get_catalog (cprof_ui_document ())));
  g_assert_cmpfloat_with_epsilon (
      g_settings_get_uint (cprof_ui_settings (), "record-frequency"),
      1e9 / g_array_index (rounds->results, CprofRoundResult, rounds->kept - 1).period_ns, 1);
}

static void
test_budget (void)
{
  cprof_test_write ("job.sh", SPIN "\n", -1);
  enter_command ("sh job.sh");
  cprof_ui_click ("widget:record-calibrate");
  cprof_ui_wait (cprof_ui_sees ("runs the command several times"));
  gtk_range_set_value (GTK_RANGE (cprof_ui_find ("widget:record-budget")), 2);
  g_assert_false (g_settings_get_boolean (cprof_ui_settings (), "record-calibrate"));
  cprof_ui_key ("ctrl+r");
  cprof_ui_wait (has_recordings (1));
  cprof_ui_click ("text:Calibration");
  cprof_ui_wait (cprof_ui_sees ("keep the slowdown within 2%"));
}

static void
test_stop_keeps_last_good_round (void)
{
  g_autoptr (CprofRounds) rounds = NULL;

  calibrate ("if [ -e ran ]; then echo second round; exec sleep 100; fi\n: >ran\n" SPIN "\n", 6);
  cprof_ui_wait (cprof_ui_sees ("Round 2 is running") && cprof_ui_sees ("second round"));
  g_assert_nonnull (cprof_ui_find ("text:10.0 ms"));
  cprof_ui_click ("text:Stop");
  cprof_ui_wait (has_recordings (1));
  rounds = cprof_rounds_new_for_catalog (cprof_document_get_catalog (cprof_ui_document ()));
  g_assert_cmpuint (rounds->kept, ==, 1);
  g_assert_cmpstr (rounds->stop_message, ==, "Stopped on request.");
}

/* Whether `cprof record` has begun its trace of a running process. */
static gboolean
is_attached (void)
{
  g_autofree char *path = g_build_filename (g_get_user_cache_dir (), "cprof", "recordings", NULL);
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      g_autofree char *trace = g_build_filename (path, name, NULL);

      if (g_str_has_prefix (name, "process-") && cprof_file_has (trace, "sleep"))
        return TRUE;
    }
  return FALSE;
}

static void
test_attach (void)
{
  g_autoptr (GSubprocess) sleeper = g_subprocess_new (0, NULL, "sleep", "100", NULL);
  g_autofree char *label =
      g_strdup_printf ("sleep (%s) 100", g_subprocess_get_identifier (sleeper));
  GtkDropDown *choice;

  cprof_ui_key ("ctrl+n");
  cprof_ui_click ("widget:record-attach");
  cprof_ui_key ("ctrl+r");
  cprof_ui_wait (cprof_ui_sees ("Choose the process"));
  choice = GTK_DROP_DOWN (cprof_ui_find ("widget:record-process"));
  for (guint i = 0; i < g_list_model_get_n_items (gtk_drop_down_get_model (choice)); i++)
    if (g_str_equal (
            gtk_string_list_get_string (GTK_STRING_LIST (gtk_drop_down_get_model (choice)), i),
            label))
      gtk_drop_down_set_selected (choice, i);
  g_assert_cmpuint (gtk_drop_down_get_selected (choice), >, 0);

  cprof_ui_key ("ctrl+r");
  cprof_ui_wait (is_attached () || cprof_ui_find ("text:Back") != NULL);
  if (cprof_ui_find ("text:Back") != NULL && cprof_ui_sees ("perf"))
    g_test_skip ("attaching needs perf events");
  else
    {
      cprof_ui_click ("text:Stop");
      cprof_ui_wait (has_recordings (1));
      g_assert_cmpint (
          cprof_catalog_process (cprof_document_get_catalog (cprof_ui_document ()), 0)->pid, ==,
          g_ascii_strtoll (g_subprocess_get_identifier (sleeper), NULL, 10));
    }
  g_subprocess_force_exit (sleeper);
  g_subprocess_wait (sleeper, NULL, NULL);
}

void
cprof_add_record_tests (void)
{
  cprof_ui_add ("/record/opens-the-result-and-repeats", test_record_and_again);
  cprof_ui_add ("/record/explains-mistakes", test_mistakes);
  cprof_ui_add ("/record/a-traces-command-never-runs-unseen",
                test_traces_command_never_runs_unseen);
  cprof_ui_add ("/record/calibrates-and-shows-rounds-when-reopened", test_calibration);
  cprof_ui_add ("/record/keeps-to-a-budget-and-plots-it", test_budget);
  cprof_ui_add ("/record/attaches-to-a-process", test_attach);
  cprof_ui_add ("/record/stop-keeps-the-last-good-round", test_stop_keeps_last_good_round);
}
