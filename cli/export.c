/* `cprof export`: writes a trace in another tool's format. */
#include "cli.h"
#include "commands.h"
#include "input.h"
#include "load/convert.h"
#include "load/reader.h"
#include "meter.h"
#include "util/text.h"

#include <unistd.h>

/* The options as typed. */
typedef struct
{
  char *format;
  char *output;
  char *title;
  char *source;
  char *event;
  char *color_by;
  char *colors;
  char *stretch;
  char *table;
} Words;

static void
clear_words (Words *words)
{
  char *all[] = { words->format,   words->output, words->title,   words->source, words->event,
                  words->color_by, words->colors, words->stretch, words->table };

  for (size_t i = 0; i < G_N_ELEMENTS (all); i++)
    g_free (all[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Words, clear_words)

/* Lists the formats that have all of @traits. */
static char *
dup_format_names (CprofExportTraits traits)
{
  GString *names = g_string_new (NULL);

  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    if ((format->traits & traits) == traits)
      g_string_append_printf (names, "%s%s", names->len > 0 ? ", " : "", format->name);
  return g_string_free (names, FALSE);
}

static GOptionContext *
new_context (CprofInput *input, Words *words, CprofExportOptions *options)
{
  const GOptionEntry entries[] = {
    { "format", 'f', 0, G_OPTION_ARG_STRING, &words->format,
      "One of the formats below; by default, the one that OUT ends in", "FORMAT" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &words->output,
      "Write to OUT, not to standard output", "OUT" },
    { "title", 0, 0, G_OPTION_ARG_FILENAME, &words->title, "In place of the command line", "TEXT" },
    { "source", 0, 0, G_OPTION_ARG_STRING, &words->source, "Only sections, or only samples",
      "SOURCE" },
    { "event", 'e', 0, G_OPTION_ARG_STRING, &words->event, "Only the samples of EVENT", "EVENT" },
    { "compress", 0, 0, G_OPTION_ARG_NONE, &options->compress, "Make a smaller file (perfetto)" },
    { "no-sample-spans", 0, 0, G_OPTION_ARG_NONE, &options->no_sample_spans,
      "Leave out the flame chart of samples (perfetto, html)" },
    { "drop-common-frames", 0, 0, G_OPTION_ARG_NONE, &options->drop_common_frames,
      "Leave out the start-up frames that all stacks share (chrome)" },
    { "stretch", 0, 0, G_OPTION_ARG_STRING, &words->stretch,
      "Stretch the samples over this wall time (chrome)", "TIME" },
    { "color-by", 0, 0, G_OPTION_ARG_STRING, &words->color_by,
      "name, module, folder, subsystem or rules (flame graphs)", "WHAT" },
    { "colors", 0, 0, G_OPTION_ARG_FILENAME, &words->colors,
      "Take the colours from FILE, not from the viewer's choice (flame graphs)", "FILE" },
    { "by-line", 0, 0, G_OPTION_ARG_NONE, &options->by_line,
      "A bar for each source line, not each function (flame graphs)" },
    { "bottom-up", 0, 0, G_OPTION_ARG_NONE, &options->bottom_up,
      "Start from the innermost frames (flame graphs)" },
    { "table", 0, 0, G_OPTION_ARG_STRING, &words->table,
      "Only sections, functions, memory, series or heap (csv)", "TABLE" },
    { NULL },
  };
  GOptionContext *context = g_option_context_new ("FILE");
  g_autoptr (GString) formats = g_string_new ("Formats:\n");

  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    g_string_append_printf (formats, "  %-10s %-9s %s\n", format->name, format->extension,
                            format->description);
  g_option_context_set_summary (context, "Writes a trace in a format that other tools read.");
  g_option_context_set_description (context, formats->str);
  cprof_input_add_options_with_stacks (input, context);
  g_option_context_add_main_entries (context, entries, NULL);
  return context;
}

/* The functions below print what is wrong with the usage, and return NULL or FALSE. */

static const CprofExportFormat *
choose_format (const Words *words)
{
  g_autofree char *names = dup_format_names (0);
  const CprofExportFormat *format = NULL;

  if (words->format != NULL)
    format = cprof_export_format_find (words->format);
  else if (words->output != NULL)
    format = cprof_export_format_for_path (words->output);

  if (format == NULL && words->format != NULL)
    cprof_cli_usage ("there is no format \"%s\"; the formats are %s", words->format, names);
  else if (format == NULL)
    cprof_cli_usage ("say which --format to write: %s", names);
  else if ((format->traits & CPROF_EXPORT_IS_BINARY) && words->output == NULL
           && isatty (STDOUT_FILENO))
    cprof_cli_usage ("%s is a binary format; name a file with -o, such as trace%s", format->name,
                     format->extension);
  else
    return format;
  return NULL;
}

static gboolean
suits_format (const Words *words, const CprofExportOptions *options,
              const CprofExportFormat *format)
{
  const struct
  {
    const char *name;
    gboolean is_given;
    CprofExportTraits needs;
  } checks[] = {
    { "compress", options->compress, CPROF_EXPORT_HAS_COMPRESS },
    { "no-sample-spans", options->no_sample_spans, CPROF_EXPORT_HAS_SAMPLE_SPANS },
    { "drop-common-frames", options->drop_common_frames, CPROF_EXPORT_HAS_STRETCH },
    { "stretch", words->stretch != NULL, CPROF_EXPORT_HAS_STRETCH },
    { "color-by", words->color_by != NULL, CPROF_EXPORT_HAS_GRAPH },
    { "colors", words->colors != NULL, CPROF_EXPORT_HAS_GRAPH },
    { "by-line", options->by_line, CPROF_EXPORT_HAS_GRAPH },
    { "bottom-up", options->bottom_up, CPROF_EXPORT_HAS_GRAPH },
    { "table", words->table != NULL, CPROF_EXPORT_HAS_TABLE },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (checks); i++)
    if (checks[i].is_given && !(format->traits & checks[i].needs))
      {
        g_autofree char *names = dup_format_names (checks[i].needs);

        cprof_cli_usage ("--%s is for %s, not %s", checks[i].name, names, format->name);
        return FALSE;
      }
  return TRUE;
}

static gboolean
is_choice (const char *option, const char *word, const char *const *choices)
{
  g_autofree char *list = NULL;

  if (word == NULL || g_strv_contains (choices, word))
    return TRUE;
  list = g_strjoinv (", ", (char **) choices);
  cprof_cli_usage ("--%s is one of %s, not \"%s\"", option, list, word);
  return FALSE;
}

static gboolean
parse_words (const Words *words, CprofExportOptions *options)
{
  if (!is_choice ("source", words->source, (const char *[]){ "sections", "samples", NULL })
      || !is_choice ("color-by", words->color_by, cprof_color_mode_names)
      || !is_choice ("table", words->table, cprof_export_table_names ()))
    return FALSE;

  options->title = words->title;
  options->event = words->event;
  options->table = words->table;
  if (words->source != NULL)
    options->source = g_str_equal (words->source, "sections") ? CPROF_TRACE_SOURCE_SECTIONS
                                                              : CPROF_TRACE_SOURCE_SAMPLES;
  if (options->source == CPROF_TRACE_SOURCE_SECTIONS && options->event != NULL)
    cprof_cli_usage ("--event picks samples, so it does not go with --source sections");
  else if (words->stretch != NULL
           && (!cprof_text_parse_duration (words->stretch, &options->stretch_ns)
               || options->stretch_ns == 0))
    cprof_cli_usage ("--stretch takes a time above 0, such as 2.5s, not \"%s\"", words->stretch);
  else
    return TRUE;
  return FALSE;
}

int
cprof_cmd_export (int argc, char **argv)
{
  g_auto (CprofInput) input = { 0 };
  g_auto (Words) words = { 0 };
  CprofExportOptions options = { 0 };
  g_autoptr (GOptionContext) context = new_context (&input, &words, &options);
  g_autoptr (CprofPalette) palette = NULL;
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) warnings = NULL;
  const CprofExportFormat *format;
  CprofCliMeter *meter;
  gboolean ok;

  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (argc != 2)
    return cprof_cli_usage ("name one trace to export");
  format = choose_format (&words);
  if (format == NULL || !suits_format (&words, &options, format) || !parse_words (&words, &options))
    return CPROF_EXIT_USAGE;
  if ((format->traits & CPROF_EXPORT_HAS_GRAPH)
      && (palette = cprof_export_palette_load (words.colors, words.color_by, &error)) == NULL)
    return cprof_cli_fail (error);

  if (words.output == NULL)
    words.output = g_strdup ("-");
  /* A meter would garble a result that goes to the terminal too. */
  meter = cprof_cli_meter_new (
      g_str_equal (words.output, "-") && isatty (STDOUT_FILENO) ? NULL : "Exporting",
      cprof_path_label (argv[1]));
  options.palette = palette;
  options.filter = cprof_input_filter (&input);
  options.progress = cprof_cli_meter_progress (meter);
  ok = cprof_export_file (argv[1], format, &options, words.output, &warnings, &error);
  cprof_cli_meter_free (meter);
  if (!ok)
    return cprof_cli_fail (error);

  for (char **warning = warnings; *warning != NULL; warning++)
    cprof_cli_message ("%s: %s", cprof_path_label (argv[1]), *warning);
  return 0;
}
