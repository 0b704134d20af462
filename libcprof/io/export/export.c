/* The table of formats, and the run that feeds a writer from a file or a loaded trace. */
#include "analysis/palette-file.h"
#include "io/export/long-texts.h"
#include "io/export/writer.h"
#include "util/text.h"

#define SOURCE CPROF_EXPORT_HAS_SOURCE
#define GRAPH CPROF_EXPORT_HAS_GRAPH
#define SPANS CPROF_EXPORT_HAS_SAMPLE_SPANS
#define BINARY CPROF_EXPORT_IS_BINARY

const CprofExportFormat cprof_export_formats[] = {
  { "perfetto", "Perfetto trace", ".pftrace", SOURCE | SPANS | CPROF_EXPORT_HAS_COMPRESS | BINARY,
    &cprof_perfetto_writer },
  { "chrome", "Trace-event JSON", ".json", SOURCE | CPROF_EXPORT_HAS_STRETCH,
    &cprof_chrome_writer },
  { "folded", "Folded stacks", ".folded", SOURCE, &cprof_folded_writer },
  { "svg", "SVG flame graph", ".svg", SOURCE | GRAPH, &cprof_svg_writer },
  { "vega-lite", "Vega-Lite flame graph", ".vl.json", SOURCE | GRAPH, &cprof_vega_lite_writer },
  { "html", "Web page", ".html", SOURCE | GRAPH | SPANS, &cprof_html_writer },
  { "pprof", "pprof profile", ".pb.gz", SOURCE | BINARY | CPROF_EXPORT_IS_GZIPPED,
    &cprof_pprof_writer },
  { "csv", "CSV tables", ".csv", SOURCE | CPROF_EXPORT_HAS_TABLE, &cprof_csv_writer },
  { NULL },
};

const CprofExportFormat *
cprof_export_format_find (const char *name)
{
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    if (g_ascii_strcasecmp (name, format->name) == 0)
      return format;
  return NULL;
}

const CprofExportFormat *
cprof_export_format_for_path (const char *path)
{
  g_autofree char *lower = g_ascii_strdown (path, -1);
  g_autofree char *stem = g_strdup (lower);
  const CprofExportFormat *best = NULL;

  if (cprof_output_is_gzip_name (stem))
    *strrchr (stem, '.') = '\0';
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    if ((g_str_has_suffix (lower, format->extension) || g_str_has_suffix (stem, format->extension))
        && (best == NULL || strlen (format->extension) > strlen (best->extension)))
      best = format;
  return best;
}

CprofPalette *
cprof_export_palette_load (const char *path, const char *mode, GError **error)
{
  g_autoptr (CprofPalette) saved = NULL;
  CprofColorMode chosen = 0;
  const CprofColorRule *rules;
  size_t n_rules;

  if (mode == NULL)
    return cprof_palette_load (path, error);
  while (chosen < CPROF_N_COLOR_MODES && !g_str_equal (mode, cprof_color_mode_names[chosen]))
    chosen++;
  if (chosen == CPROF_N_COLOR_MODES)
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                   "there are no colours by \"%s\"", mode);
      return NULL;
    }
  if (chosen != CPROF_COLOR_BY_RULES)
    return cprof_palette_new (chosen, NULL, 0);

  saved = cprof_palette_load (path, error);
  if (saved == NULL)
    return NULL;
  rules = cprof_palette_rules (saved, &n_rules);
  return cprof_palette_new (chosen, rules, n_rules);
}

char *
cprof_export_dup_title (const CprofExportJob *job)
{
  const char *title = job->options->title;

  if (title == NULL)
    title = cprof_catalog_info (job->catalog)->title;
  if (title == NULL)
    title = job->input_name;
  return cprof_text_printable (title != NULL ? title : "trace");
}

void
cprof_export_warn (CprofExportJob *job, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_ptr_array_add (job->warnings, g_strdup_vprintf (format, args));
  va_end (args);
}

static gboolean
report_progress (double fraction, gpointer data, GError **error)
{
  CprofExportJob *job = data;

  return cprof_output_check (job->output, error)
         && cprof_progress_update (job->options->progress, fraction, error);
}

gboolean
cprof_export_goes_on (CprofExportJob *job, GError **error)
{
  return report_progress (-1, job, error);
}

static gboolean
feed (CprofExportJob *job, const CprofExportInput *input, CprofSink *sink, GError **error)
{
  const CprofProgress progress = { report_progress, job };

  if (input->trace != NULL)
    return cprof_trace_replay (input->trace, job->options->filter, sink, &progress, error);
  return input->read (input->path, job->options->filter, job->catalog, sink, &progress, error);
}

static gboolean
write_all (const CprofWriterClass *writer, CprofExportJob *job, const CprofExportInput *input,
           GError **error)
{
  CprofSink *stream = writer->new_stream != NULL ? writer->new_stream (job) : NULL;
  g_autoptr (CprofSummarizer) summarizer = NULL;
  g_autoptr (CprofSummary) summary = NULL;
  CprofSink *sink = stream;
  CprofTee tee;
  gboolean ok;

  if (writer->write_summary != NULL)
    {
      summarizer = cprof_summarizer_new (job->catalog, CPROF_SUMMARY_PATHS);
      sink = cprof_summarizer_input (summarizer);
      if (stream != NULL)
        sink = cprof_tee_init (&tee, sink, stream);
    }

  ok = feed (job, input, sink, error);
  if (stream != NULL)
    {
      ok = ok && writer->end_stream (stream, error);
      writer->free_stream (stream);
    }
  if (!ok || summarizer == NULL)
    return ok;
  summary = cprof_summarizer_snapshot (summarizer);
  return writer->write_summary (job, summary, error);
}

gboolean
cprof_export_run (const CprofWriterClass *writer, const CprofExportInput *input,
                  const CprofExportOptions *options, CprofOutput *output, char ***warnings,
                  GError **error)
{
  static const CprofExportOptions defaults = { 0 };
  const CprofTrace *trace = input->trace;
  g_autoptr (CprofCatalog) catalog =
      trace != NULL ? cprof_catalog_ref (cprof_trace_catalog (trace)) : cprof_catalog_new ();
  g_autofree char *name =
      trace == NULL && !g_str_equal (input->path, "-") ? g_path_get_basename (input->path) : NULL;
  g_autoptr (GPtrArray) own = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (CprofLongTexts) long_texts = cprof_long_texts_new ();
  CprofExportJob job = {
    .catalog = catalog,
    .options = options != NULL ? options : &defaults,
    .input_name = name,
    .output = output,
    .warnings = own,
    .long_texts = long_texts,
  };

  if (!write_all (writer, &job, input, error) || !cprof_output_commit (output, error))
    return FALSE;

  if (warnings != NULL)
    {
      g_autoptr (GStrvBuilder) all = g_strv_builder_new ();
      g_auto (GStrv) of_trace = cprof_catalog_dup_warnings (catalog);

      if (trace == NULL)
        g_strv_builder_addv (all, (const char **) of_trace);
      g_strv_builder_addv (all, (const char **) own->pdata);
      *warnings = g_strv_builder_end (all);
    }
  return TRUE;
}

gboolean
cprof_export (const CprofExportInput *input, const CprofExportFormat *format,
              const CprofExportOptions *options, const char *path, char ***warnings, GError **error)
{
  g_autoptr (CprofOutput) output = format->traits & CPROF_EXPORT_IS_GZIPPED
                                       ? cprof_output_open_plain (path, error)
                                       : cprof_output_open (path, error);

  return output != NULL
         && cprof_export_run (format->writer, input, options, output, warnings, error);
}
