/* What the user asked to record, and the `cprof record` command line for it. */
#include "record/record-setup.h"

#include "app/recent.h"
#include "util/text.h"

#include <glib/gi18n.h>

GQuark
cprof_setup_error_quark (void)
{
  return g_quark_from_static_string ("cprof-setup-error");
}

#define REFUSE(field, ...) (g_set_error (error, CPROF_SETUP_ERROR, field, __VA_ARGS__), FALSE)

static gboolean
is_assignment (const char *word)
{
  size_t length = strspn (word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");

  return length > 0 && word[length] == '=' && !g_ascii_isdigit (word[0]);
}

static gboolean
split (const char *text, CprofSetupField field, char ***words, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (g_shell_parse_argv (text, NULL, words, &cause))
    return TRUE;
  if (cause->code != G_SHELL_ERROR_EMPTY_STRING)
    return REFUSE (field, _ ("A quotation mark is not closed."));
  *words = g_new0 (char *, 1);
  return TRUE;
}

/* Whether @text has a pipe, a redirection or a list outside quotes. The program would get those as
 * arguments, and the profile would be of something else than was meant. */
static gboolean
needs_shell (const char *text)
{
  char quote = '\0';

  for (const char *c = text; *c != '\0'; c++)
    if (*c == '\\' && quote != '\'' && c[1] != '\0')
      c++;
    else if (quote != '\0')
      quote = *c == quote ? '\0' : quote;
    else if (*c == '"' || *c == '\'')
      quote = *c;
    else if (strchr ("|&;<>", *c) != NULL)
      return TRUE;
  return FALSE;
}

static gboolean
plan_command (CprofRecordPlan *plan, const CprofRecordSetup *setup, GError **error)
{
  g_autoptr (GStrvBuilder) assignments = g_strv_builder_new ();
  g_autoptr (GStrvBuilder) command = g_strv_builder_new ();
  g_auto (GStrv) variables = NULL;
  g_auto (GStrv) words = NULL;
  char **word;

  if (!split (setup->command, CPROF_SETUP_COMMAND, &words, error)
      || !split (setup->environment, CPROF_SETUP_ENVIRONMENT, &variables, error))
    return FALSE;
  if (needs_shell (setup->command))
    return REFUSE (CPROF_SETUP_COMMAND,
                   _ ("No shell runs the command. For pipes and redirections, write sh -c '…'."));
  for (word = variables; *word != NULL; word++)
    if (!is_assignment (*word))
      return REFUSE (CPROF_SETUP_ENVIRONMENT, _ ("“%s” is not of the form NAME=VALUE."), *word);
  g_strv_builder_addv (assignments, (const char **) variables);

  for (word = words; *word != NULL && is_assignment (*word); word++)
    g_strv_builder_add (assignments, *word);
  if (*word == NULL)
    return REFUSE (CPROF_SETUP_COMMAND, _ ("Enter the command to record."));
  for (; *word != NULL; word++)
    {
      g_autofree char *expanded = cprof_path_expand_home (*word);

      g_strv_builder_add (command, expanded);
    }
  plan->assignments = g_strv_builder_end (assignments);
  plan->command = g_strv_builder_end (command);
  return TRUE;
}

static void G_GNUC_PRINTF (2, 3) add_option (GStrvBuilder *options, const char *format, ...);

static void
add_option (GStrvBuilder *options, const char *format, ...)
{
  g_autofree char *option = NULL;
  va_list arguments;

  va_start (arguments, format);
  option = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_strv_builder_add (options, option);
}

static gboolean
parse_period (const char *text, CprofSetupField field, int64_t *ns, GError **error)
{
  g_autofree char *with_point = g_strdelimit (g_strstrip (g_strdup (text)), ",", '.');

  if (!cprof_text_parse_duration (with_point, ns) || *ns == 0)
    return REFUSE (field, _ ("“%s” is not a period. Write it like 10 ms or 50 us."), text);
  return TRUE;
}

static gboolean
plan_calibration (GStrvBuilder *options, const CprofRecordSetup *setup, GError **error)
{
  g_autofree char *inflation = cprof_text_number (setup->max_inflation);
  g_autofree char *step = cprof_text_number (setup->max_step);
  int64_t initial_ns;
  int64_t min_ns;

  if (!g_str_has_suffix (setup->event, "-clock"))
    return REFUSE (CPROF_SETUP_EVENT, _ ("Calibration needs CPU time as the event."));
  if (!parse_period (setup->initial_delay, CPROF_SETUP_INITIAL_DELAY, &initial_ns, error)
      || !parse_period (setup->min_delay, CPROF_SETUP_MIN_DELAY, &min_ns, error))
    return FALSE;
  if (min_ns > initial_ns)
    return REFUSE (CPROF_SETUP_MIN_DELAY, _ ("The shortest period is longer than the first."));

  add_option (options, "--calibrate");
  add_option (options, "--initial-delay=%" G_GINT64_FORMAT "ns", initial_ns);
  add_option (options, "--min-delay=%" G_GINT64_FORMAT "ns", min_ns);
  add_option (options, "--buffer-slots=%u", setup->buffer_slots);
  add_option (options, "--max-rounds=%u", setup->max_rounds);
  add_option (options, "--max-inflation=%s", inflation);
  add_option (options, "--max-step=%s", step);
  return TRUE;
}

static gboolean
plan_rate (GStrvBuilder *options, const CprofRecordSetup *setup, GError **error)
{
  g_autofree char *budget = cprof_text_number (setup->budget_percent);

  if (setup->budget_percent == 0)
    add_option (options, "--frequency=%u", setup->frequency_hz);
  else if (g_str_has_suffix (setup->event, "-clock"))
    add_option (options, "--budget=%s", budget);
  else
    return REFUSE (CPROF_SETUP_EVENT, _ ("A budget needs CPU time as the event."));
  return TRUE;
}

static gboolean
plan_start (CprofRecordPlan *plan, GStrvBuilder *options, const CprofRecordSetup *setup,
            GError **error)
{
  g_autofree char *folder = cprof_path_expand_home (setup->folder);
  g_autofree char *input = cprof_path_expand_home (setup->input);

  if (!plan_command (plan, setup, error))
    return FALSE;
  plan->folder = g_canonicalize_filename (folder, NULL);
  if (!g_file_test (plan->folder, G_FILE_TEST_IS_DIR))
    return REFUSE (CPROF_SETUP_FOLDER, _ ("The folder “%s” does not exist."), setup->folder);
  if (*input != '\0')
    {
      g_autofree char *path = g_canonicalize_filename (input, plan->folder);

      if (!g_file_test (path, G_FILE_TEST_EXISTS))
        return REFUSE (CPROF_SETUP_INPUT, _ ("The file “%s” does not exist."), setup->input);
      add_option (options, "--stdin=%s", path);
    }
  return TRUE;
}

static gboolean
plan_attaching (CprofRecordPlan *plan, GStrvBuilder *options, int pid, GError **error)
{
  if (pid == 0)
    return REFUSE (CPROF_SETUP_PROCESS, _ ("Choose the process to record."));
  plan->command = g_new0 (char *, 1);
  plan->assignments = g_new0 (char *, 1);
  plan->folder = g_strdup ("/");
  add_option (options, "--pid=%d", pid);
  return TRUE;
}

static gboolean
fill_plan (CprofRecordPlan *plan, const CprofRecordSetup *setup, GError **error)
{
  g_autoptr (GStrvBuilder) options = g_strv_builder_new ();

  if (!(setup->attaches ? plan_attaching (plan, options, setup->pid, error)
                        : plan_start (plan, options, setup, error)))
    return FALSE;
  add_option (options, "--event=%s", setup->event);
  if (setup->switches != NULL)
    g_strv_builder_addv (options, (const char **) setup->switches);
  if (!(setup->calibrate && !setup->attaches ? plan_calibration : plan_rate) (options, setup,
                                                                              error))
    return FALSE;
  plan->options = g_strv_builder_end (options);
  return TRUE;
}

CprofRecordPlan *
cprof_record_plan_new (const CprofRecordSetup *setup, GError **error)
{
  g_autoptr (CprofRecordPlan) plan = g_new0 (CprofRecordPlan, 1);

  if (!fill_plan (plan, setup, error))
    return NULL;
  return g_steal_pointer (&plan);
}

void
cprof_record_plan_free (CprofRecordPlan *plan)
{
  g_strfreev (plan->options);
  g_strfreev (plan->command);
  g_strfreev (plan->assignments);
  g_free (plan->folder);
  g_free (plan);
}
