/* Writes web/page.html with a trace in it: with flame graphs and tables for the HTML export, and
 * without them for the hand-off to Perfetto.
 *
 * The trace is streamed into the head of the page, and the rest follows once it has been read. */
#include "analysis/tables/tables.h"
#include "io/export/assets.h"
#include "io/export/flame.h"
#include "io/export/html-source.h"
#include "io/export/tables.h"
#include "util/encoders.h"
#include "util/escape.h"
#include "util/text.h"

#define DEFAULT_PERFETTO_URL "https://ui.perfetto.dev"
#define TRACE_HOLE "{{trace}}"
#define LARGE_PAGE_BYTES (200 << 20)

typedef struct
{
  CprofTee tee; /* passes events on to the stream */
  CprofExportJob *job;
  /* The Perfetto export inside the page. */
  CprofExportOptions options;
  CprofExportJob inner;
  CprofSink *stream;
} Page;

typedef struct
{
  CprofExportJob *job;
  const CprofSummary *summary; /* NULL on the hand-off page */
  GPtrArray *flames;
} Content;

static void
write_title (const Content *content, CprofOutput *output)
{
  g_autofree char *title = cprof_export_dup_title (content->job);

  cprof_write_markup (output, title, FALSE);
}

static const char *
perfetto_url (void)
{
  const char *url = g_getenv ("CPROF_PERFETTO_URL");

  return url != NULL && *url != '\0' ? url : DEFAULT_PERFETTO_URL;
}

static void
write_perfetto_url (const Content *content, CprofOutput *output)
{
  cprof_write_markup (output, perfetto_url (), FALSE);
}

static void
write_style (const Content *content, CprofOutput *output)
{
  cprof_output_printf (output, "<style>\n%s%s</style>", cprof_asset_page_css,
                       content->summary != NULL ? cprof_asset_flame_css : "");
}

static void
write_scripts (const Content *content, CprofOutput *output)
{
  cprof_output_printf (output, "<script>\n%s</script>", cprof_asset_perfetto_js);
  if (content->summary != NULL)
    cprof_output_printf (output, "\n<script>\n%s</script>\n<script>\n%s</script>",
                         cprof_asset_flame_js, cprof_asset_page_js);
}

static void
write_facts (const Content *content, CprofOutput *output)
{
  const CprofSummary *summary = content->summary;

  if (summary == NULL)
    cprof_output_puts (output, "The trace is in this page, which is served only once.");
  else if (summary->start_ns != CPROF_UNKNOWN)
    {
      CprofTableScope scope =
          cprof_table_scope ((CprofSummary *) summary, content->job->options->filter);
      g_autoptr (CprofTable) threads = cprof_table_new (&cprof_threads_table, &scope);
      CprofTimes times = cprof_threads_table_sum (threads);
      g_autofree char *text = cprof_times_describe (&times);
      guint n_threads = cprof_table_n_rows (threads);

      cprof_output_printf (output, "%s on %u thread%s", text, n_threads, n_threads == 1 ? "" : "s");
    }
}

static void
write_warnings (const Content *content, CprofOutput *output)
{
  g_auto (GStrv) of_trace = cprof_catalog_dup_warnings (content->job->catalog);
  const GPtrArray *own = content->job->warnings;

  for (char **warning = of_trace; *warning != NULL; warning++)
    cprof_write_template (output, "<li>%s</li>\n", *warning);
  for (guint i = 0; i < own->len; i++)
    cprof_write_template (output, "<li>%s</li>\n", (char *) own->pdata[i]);
}

static void
write_tables (const Content *content, const CprofTableClass *klass, CprofOutput *output)
{
  g_autoptr (GPtrArray) tables = cprof_export_list_tables (content->job, content->summary, klass);

  for (guint i = 0; i < tables->len; i++)
    cprof_table_write_html (tables->pdata[i], output);
}

static void
write_sections (const Content *content, CprofOutput *output)
{
  for (guint i = 0; i < content->flames->len; i++)
    {
      cprof_output_puts (output, "<section class=\"graph\">\n");
      cprof_flame_picture_write_svg (content->flames->pdata[i], output);
      cprof_output_puts (output, "</section>\n");
    }
  for (const CprofTableClass *const *klass = cprof_export_tables;
       *klass != NULL && content->summary != NULL; klass++)
    {
      if (*klass == &cprof_functions_table)
        write_tables (content, &cprof_places_table, output);
      write_tables (content, *klass, output);
    }
  if (content->summary != NULL)
    cprof_html_write_source (content->job, content->summary);
}

/* Writes the template from after the trace. */
static void
write_rest (const Content *content)
{
  static const struct
  {
    const char *name;
    void (*write) (const Content *content, CprofOutput *output);
  } holes[] = {
    { "{{title}}", write_title },       { "{{perfetto-url}}", write_perfetto_url },
    { "{{style}}", write_style },       { "{{scripts}}", write_scripts },
    { "{{facts}}", write_facts },       { "{{warnings}}", write_warnings },
    { "{{sections}}", write_sections },
  };
  CprofOutput *output = content->job->output;
  const char *rest = strstr (cprof_asset_page_html, TRACE_HOLE) + strlen (TRACE_HOLE);

  for (const char *hole; (hole = strstr (rest, "{{")) != NULL; rest = strstr (hole, "}}") + 2)
    {
      cprof_output_write (output, rest, (size_t) (hole - rest));
      for (size_t i = 0; i < G_N_ELEMENTS (holes); i++)
        if (g_str_has_prefix (hole, holes[i].name))
          holes[i].write (content, output);
    }
  cprof_output_puts (output, rest);
}

static CprofSink *
new_stream (CprofExportJob *job)
{
  static CprofSink nobody;
  Page *self = g_new0 (Page, 1);
  const char *hole = strstr (cprof_asset_page_html, TRACE_HOLE);

  cprof_output_write (job->output, cprof_asset_page_html, (size_t) (hole - cprof_asset_page_html));
  self->job = job;
  self->options = *job->options;
  self->options.compress = TRUE;
  self->inner = *job;
  self->inner.options = &self->options;
  /* In pieces, since a browser's strings have a limit. */
  self->inner.output = cprof_base64_output_new (
      job->output, "<script type=\"application/octet-stream\" class=\"trace\">", "</script>\n");
  self->stream = cprof_perfetto_writer.new_stream (&self->inner);
  return cprof_tee_init (&self->tee, self->stream, &nobody);
}

static gboolean
end_stream (CprofSink *stream, GError **error)
{
  Page *self = (Page *) stream;

  /* Any other kind of address, opened from a script, would run as the page. */
  if (!g_str_has_prefix (perfetto_url (), "https://")
      && !g_str_has_prefix (perfetto_url (), "http://"))
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_ARGUMENT,
                   "CPROF_PERFETTO_URL must start with http:// or https://");
      return FALSE;
    }
  if (!cprof_perfetto_writer.end_stream (self->stream, error)
      || !cprof_output_commit (self->inner.output, error))
    return FALSE;
  if (cprof_output_offset (self->job->output) > LARGE_PAGE_BYTES)
    cprof_export_warn (self->job, "the trace may be more than Perfetto can load in a browser; a "
                                  "time range or a thread makes it smaller");
  return TRUE;
}

static void
free_stream (CprofSink *stream)
{
  Page *self = (Page *) stream;

  cprof_perfetto_writer.free_stream (self->stream);
  cprof_output_free (self->inner.output);
  g_free (self);
}

static gboolean
write_summary (CprofExportJob *job, const CprofSummary *summary, GError **error)
{
  g_autoptr (GArray) sources = cprof_measure_list (summary, job->options);
  g_autoptr (GPtrArray) flames =
      g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_flame_picture_free);

  for (guint i = 0; i < sources->len; i++)
    {
      CprofFlamePicture *flame = cprof_flame_picture_new_for_source (
          job, summary, g_array_index (sources, uint32_t, i), CPROF_SVG_MAX_BARS, error);

      if (flame == NULL)
        return FALSE;
      g_ptr_array_add (flames, flame);
    }
  write_rest (&(Content){ job, summary, flames });
  return TRUE;
}

static gboolean
end_handoff (CprofSink *stream, GError **error)
{
  g_autoptr (GPtrArray) no_flames = g_ptr_array_new ();

  if (!end_stream (stream, error))
    return FALSE;
  write_rest (&(Content){ ((Page *) stream)->job, NULL, no_flames });
  return TRUE;
}

const CprofWriterClass cprof_html_writer = { new_stream, end_stream, free_stream, write_summary };
const CprofWriterClass cprof_handoff_writer = { new_stream, end_handoff, free_stream };
