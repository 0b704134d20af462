/* `cprof stream`: writes a trace to standard output as it grows. */
#include "cli.h"
#include "commands.h"
#include "input.h"
#include "io/native/writer.h"
#include "load/reader.h"
#include "meter.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

typedef struct
{
  CprofOutput *output;
  CprofNativeWriter *writer;
  const CprofProgress *meter;
} Stream;

/* An idle program gives nothing to write, and so no broken pipe to notice. */
static gboolean
check_reader (GError **error)
{
  struct pollfd out = { .fd = STDOUT_FILENO };

  if (poll (&out, 1, 0) <= 0)
    return TRUE;
  g_set_error_literal (error, G_FILE_ERROR, G_FILE_ERROR_PIPE, "nothing reads standard output");
  return FALSE;
}

static gboolean
on_progress (double fraction, gpointer data, GError **error)
{
  Stream *self = data;

  return cprof_progress_update (self->meter, fraction, error)
         && cprof_output_check (self->output, error) && (fraction >= 0 || check_reader (error));
}

static gboolean
on_caught_up (gpointer data, GError **error)
{
  Stream *self = data;

  cprof_native_writer_flush (self->writer);
  return cprof_output_check (self->output, error);
}

static gboolean
stream (const char *path, const CprofFilter *filter, CprofCatalog *catalog, GError **error)
{
  g_autoptr (CprofCliMeter) meter = cprof_cli_meter_new (NULL, NULL);
  g_autoptr (CprofOutput) output = cprof_output_open ("-", error);
  g_autoptr (CprofNativeWriter) writer = cprof_native_writer_new (catalog, output);
  g_autoptr (CprofInputFile) source = NULL;
  g_autoptr (GError) failure = NULL;
  Stream self = { output, writer, cprof_cli_meter_progress (meter) };
  CprofReadOptions options = {
    .filter = filter,
    .progress = &(CprofProgress){ on_progress, &self },
    .caught_up = on_caught_up,
    .data = &self,
  };

  if (output == NULL || (source = cprof_input_file_open (path, TRUE, self.meter, error)) == NULL)
    return FALSE;
  if (cprof_read_input_file (source, &options, catalog, cprof_native_writer_input (writer),
                             &failure))
    {
      cprof_native_writer_finish (writer);
      return cprof_output_commit (output, error);
    }

  /* Ctrl-C is the usual way to end a capture, and keeps all that was read. */
  if (g_error_matches (failure, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED))
    {
      if (cprof_catalog_info (catalog)->state == CPROF_STATE_LIVE)
        cprof_native_writer_finish (writer);
      cprof_output_flush (output);
    }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

int
cprof_cmd_stream (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("FILE");
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_auto (CprofInput) input = { 0 };
  g_autoptr (GError) error = NULL;

  g_option_context_set_summary (
      context, "Write a trace to standard output as it grows, until its program ends:\n\n"
               "  ssh HOST cprof stream FILE | cprof-viewer -\n"
               "  cprof stream FILE > copy.cprof");
  cprof_input_add_options (&input, context);
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (argc != 2)
    return cprof_cli_usage ("name one trace to stream");
  if (isatty (STDOUT_FILENO))
    return cprof_cli_usage ("a trace is binary: send standard output to a file or a pipe");

  signal (SIGPIPE, SIG_IGN);
  if (stream (argv[1], cprof_input_filter (&input), catalog, &error))
    {
      cprof_input_print_warnings (catalog, argv[1]);
      return 0;
    }
  /* The viewer at the other end was closed. */
  if (g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
    return 0;
  return cprof_cli_fail (error);
}
