/* A report's call trees, callers and callees. */
#include "report/views.h"

/* An outline is read as a whole, and its least share keeps it short, but recursion does not. */
#define DEFAULT_LIMIT 200

static const char *
source_name (const CprofReportJob *job, uint32_t source)
{
  return source != CPROF_SOURCE_SECTIONS ? cprof_catalog_event (job->catalog, source)->name
                                         : "sections";
}

static void
write_text (CprofReportJob *job, const CprofTable *table, const char *title)
{
  g_autofree char *text = g_strdup_printf ("%s (%s)", title, source_name (job, table->scope.event));
  CprofReportJob longer = *job;

  if (!job->has_limit)
    longer.page.limit = DEFAULT_LIMIT;
  cprof_report_write_table (&longer, text, table);
}

static void
write_json (CprofReportJob *job, const CprofTable *table, double weight)
{
  cprof_json_open_object (&job->json, NULL);
  cprof_json_text (&job->json, "source", source_name (job, table->scope.event));
  cprof_json_text (&job->json, "unit", table->unit);
  cprof_json_real (&job->json, "weight", weight);
  cprof_table_write_json (table, table->klass->key, &job->json);
  cprof_json_close (&job->json);
}

void
cprof_report_outlines (CprofReportJob *job, CprofOutlineOptions options, const char *title,
                       const char *key)
{
  gboolean hides_frames = FALSE, has_rows = FALSE;
  CprofTableScope scope = job->scope;

  if (key != NULL)
    cprof_json_open_array (&job->json, key);
  for (guint i = 0; i <= scope.summary->events->len; i++)
    {
      g_auto (CprofOutline) outline = { 0 };
      g_autoptr (CprofTable) table = NULL;

      scope.event = options.source = i == 0 ? CPROF_SOURCE_SECTIONS : i - 1;
      outline = cprof_outline_make (scope.summary, &options);
      if (outline.rows->len == 0)
        continue;
      has_rows = TRUE;
      hides_frames |= outline.hides_frames;
      table = cprof_outline_table_new (&scope, &outline);
      if (key != NULL)
        write_json (job, table, outline.whole);
      else
        write_text (job, table, title);
    }

  if (key != NULL)
    cprof_json_close (&job->json);
  else if (!has_rows)
    cprof_report_write_nothing (job, title, "There are none in what the options keep.");
  else if (hides_frames)
    cprof_text_page_line (&job->page,
                          "  Calls inside libraries are left out; --own '*' shows them.");
}
