/* What the Record dialog runs, and how it reads the answers. */
#include "app-tests.h"
#include "record/recording.h"
#include "record/terminal-text.h"

static const CprofRecordSetup usual = {
  .command = "true",
  .folder = "/",
  .environment = "",
  .input = "",
  .event = "cpu-clock",
  .frequency_hz = 500,
  .initial_delay = "10 ms",
  .min_delay = "0,1 ms",
  .buffer_slots = 1000,
  .max_rounds = 3,
  .max_inflation = 1.5,
  .max_step = 4,
};

#define STRV(...) ((const char *[]){ __VA_ARGS__, NULL })

static void
test_plans_words (void)
{
  CprofRecordSetup setup = usual;
  g_autofree char *program = g_build_filename (g_get_home_dir (), "app", NULL);
  g_autoptr (CprofRecordPlan) plan = NULL;

  setup.command = "B=2 ~/app 'a | b' \\; C=3";
  setup.environment = "A='x y'";
  plan = cprof_record_plan_new (&setup, NULL);
  g_assert_cmpstrv (plan->command, STRV (program, "a | b", ";", "C=3"));
  g_assert_cmpstrv (plan->assignments, STRV ("A=x y", "B=2"));
  g_assert_cmpstrv (plan->options, STRV ("--event=cpu-clock", "--frequency=500"));
}

static void
test_plans_calibration (void)
{
  CprofRecordSetup setup = usual;
  g_autoptr (CprofRecordPlan) plan = NULL;

  setup.calibrate = TRUE;
  plan = cprof_record_plan_new (&setup, NULL);
  g_assert_cmpstrv (plan->options,
                    STRV ("--event=cpu-clock", "--calibrate", "--initial-delay=10000000ns",
                          "--min-delay=100000ns", "--buffer-slots=1000", "--max-rounds=3",
                          "--max-inflation=1.5", "--max-step=4"));
}

static void
test_plans_budget (void)
{
  CprofRecordSetup setup = usual;
  g_autoptr (CprofRecordPlan) plan = NULL;
  g_autoptr (GError) error = NULL;

  setup.budget_percent = 2.5;
  setup.attaches = TRUE;
  setup.pid = 7;
  plan = cprof_record_plan_new (&setup, NULL);
  g_assert_cmpstrv (plan->options, STRV ("--pid=7", "--event=cpu-clock", "--budget=2.5"));
  setup.event = "page-faults";
  g_assert_null (cprof_record_plan_new (&setup, &error));
  g_assert_error (error, CPROF_SETUP_ERROR, CPROF_SETUP_EVENT);
}

static void
test_names_the_wrong_field (void)
{
  static const struct
  {
    size_t offset;
    const char *text;
    CprofSetupField field;
  } cases[] = {
    { offsetof (CprofRecordSetup, command), "  ", CPROF_SETUP_COMMAND },
    { offsetof (CprofRecordSetup, command), "A=1", CPROF_SETUP_COMMAND },
    { offsetof (CprofRecordSetup, command), "app 'open", CPROF_SETUP_COMMAND },
    { offsetof (CprofRecordSetup, command), "app >out", CPROF_SETUP_COMMAND },
    { offsetof (CprofRecordSetup, folder), "/no/such/folder", CPROF_SETUP_FOLDER },
    { offsetof (CprofRecordSetup, environment), "A=1 B", CPROF_SETUP_ENVIRONMENT },
    { offsetof (CprofRecordSetup, input), "no-such-file", CPROF_SETUP_INPUT },
    { offsetof (CprofRecordSetup, event), "page-faults", CPROF_SETUP_EVENT },
    { offsetof (CprofRecordSetup, initial_delay), "soon", CPROF_SETUP_INITIAL_DELAY },
    { offsetof (CprofRecordSetup, min_delay), "1 s", CPROF_SETUP_MIN_DELAY },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      CprofRecordSetup setup = usual;
      g_autoptr (GError) error = NULL;

      setup.calibrate = TRUE;
      G_STRUCT_MEMBER (const char *, &setup, cases[i].offset) = cases[i].text;
      g_assert_null (cprof_record_plan_new (&setup, &error));
      g_assert_error (error, CPROF_SETUP_ERROR, (int) cases[i].field);
    }
}

static void
test_output_is_plain_text (void)
{
  static const char bytes[] =
      "\033[1;31mgr\xc3\xbcn\033[0m\r\n\033]0;title\a50%\r99%\t\xff\xc3!\0.";

  /* However the pipe cuts it. */
  for (size_t cut = 0; cut < sizeof bytes; cut++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      CprofTerminalText terminal = { 0 };

      cprof_terminal_text_feed (&terminal, bytes, cut, text);
      cprof_terminal_text_feed (&terminal, bytes + cut, sizeof bytes - 1 - cut, text);
      g_assert_cmpstr (text->str, ==, "grün\n50%\n99%\t\ufffd\ufffd!.");
    }
}

static void
test_reads_stored_rounds (void)
{
  static const char *const lines[] = {
    "{\"round\":1,\"period_ns\":10000000,\"samples\":90,\"inflation\":1,\"good\":true}",
    "not JSON",
    "[1]",
    "{\"round\":\"two\",\"period_ns\":{}}",
    "{\"round\":2,\"period_ns\":1250000,\"samples\":null,\"lost\":3,\"good\":false}",
  };
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofRounds) rounds = NULL;
  const CprofRoundResult *results;

  g_assert_null (cprof_rounds_new_for_catalog (catalog));
  for (size_t i = 0; i < G_N_ELEMENTS (lines); i++)
    cprof_catalog_add_property (catalog, "calibration.round", lines[i]);
  cprof_catalog_add_property (catalog, "calibration.kept", "1");
  cprof_catalog_add_property (catalog, "calibration.reason", "from-a-later-version");
  cprof_catalog_add_property (catalog, "calibration.stop", "It had enough.");

  rounds = cprof_rounds_new_for_catalog (catalog);
  results = (const CprofRoundResult *) rounds->results->data;
  g_assert_cmpuint (rounds->results->len, ==, 2);
  g_assert_cmpint (results[0].n_samples, ==, 90);
  g_assert_true (results[0].is_good);
  g_assert_cmpstr (cprof_rounds_verdict (rounds, &results[0]), ==, "Kept");
  g_assert_cmpstr (cprof_rounds_verdict (rounds, &results[1]), ==, "Lost samples");
  g_assert_cmpstr (rounds->stop_message, ==, "It had enough.");
}

static void
append_output (CprofRecording *recording, const char *text, GString *output)
{
  g_string_append (output, text);
}

static CprofRecording *
record (const CprofRecordSetup *setup, GString *output)
{
  g_autoptr (CprofRecordPlan) plan = cprof_record_plan_new (setup, NULL);
  g_autoptr (GError) error = NULL;
  CprofRecording *recording = cprof_recording_new (plan, &error);

  g_assert_no_error (error);
  g_signal_connect (recording, "output", G_CALLBACK (append_output), output);
  while (!cprof_recording_is_finished (recording))
    g_main_context_iteration (NULL, TRUE);
  return recording;
}

static void
test_command_gets_its_setting (void)
{
  CprofRecordSetup setup = usual;
  g_autoptr (GString) output = g_string_new (NULL);
  g_autoptr (CprofRecording) recording = NULL;

  cprof_test_write ("input.txt", "from the file\n", -1);
  setup.command = "sh -c 'head -c 3000000 /dev/zero; ls; cat; echo \"$WORD\" >&2; exit 3'";
  setup.folder = cprof_test_scratch (".");
  setup.environment = "WORD='from the environment'";
  setup.input = "input.txt";
  recording = record (&setup, output);
  cprof_assert_contains (output->str, "input.txt\nfrom the file\nfrom the environment\n");
  g_assert_cmpint (cprof_recording_get_status (recording), ==, 3);
  g_assert_true (g_file_test (cprof_recording_get_trace_path (recording), G_FILE_TEST_IS_REGULAR));
}

static void
test_missing_program_is_a_failure (void)
{
  CprofRecordSetup setup = usual;
  g_autoptr (GString) output = g_string_new (NULL);
  g_autoptr (CprofRecording) recording = NULL;

  setup.command = "./no-such-program";
  recording = record (&setup, output);
  g_assert_null (cprof_recording_get_trace_path (recording));
  g_assert_cmpint (cprof_recording_get_status (recording), ==, 127);
  cprof_assert_contains (cprof_recording_get_failure (recording), "no-such-program");
}

void
cprof_add_record_model_tests (void)
{
  g_test_add_func ("/record/plans-words-without-a-shell", test_plans_words);
  g_test_add_func ("/record/plans-a-budget", test_plans_budget);
  g_test_add_func ("/record/plans-a-calibration", test_plans_calibration);
  g_test_add_func ("/record/names-the-wrong-field", test_names_the_wrong_field);
  g_test_add_func ("/record/output-is-plain-text", test_output_is_plain_text);
  g_test_add_func ("/record/reads-stored-rounds", test_reads_stored_rounds);
  g_test_add_func ("/record/command-gets-folder-input-and-environment",
                   test_command_gets_its_setting);
  g_test_add_func ("/record/missing-program-is-a-failure", test_missing_program_is_a_failure);
}
