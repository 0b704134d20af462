/* A report's calibration rounds, and why they stopped. */
#include "report/report.h"

void
cprof_report_calibration_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_rounds_table, &job->scope);
  const char *stop = cprof_catalog_find_property (job->catalog, "calibration.stop");
  CprofReportJob unlimited = *job;

  unlimited.page.limit = G_MAXUINT;
  cprof_report_write_table (&unlimited, table->klass->title, table);
  if (cprof_table_n_rows (table) > 0 && stop != NULL)
    cprof_text_page_line (&job->page, "  %s", stop);
}

void
cprof_report_calibration_json (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_rounds_table, &job->scope);
  const char *kept = cprof_catalog_find_property (job->catalog, "calibration.kept");
  gint64 kept_round = CPROF_UNKNOWN;
  CprofJson *json = &job->json;

  if (cprof_table_n_rows (table) == 0)
    {
      cprof_json_null (json, "calibration");
      return;
    }
  if (kept != NULL)
    g_ascii_string_to_signed (kept, 10, 0, G_MAXINT, &kept_round, NULL);
  cprof_json_open_object (json, "calibration");
  cprof_json_text (json, "stop", cprof_catalog_find_property (job->catalog, "calibration.reason"));
  cprof_json_text (json, "stop_message",
                   cprof_catalog_find_property (job->catalog, "calibration.stop"));
  cprof_json_integer (json, "kept_round", kept_round);
  cprof_table_write_json (table, table->klass->key, json);
  cprof_json_close (json);
}
