/* A report's sections, in the order that --sort asks for. */
#include "report/report.h"

void
cprof_report_sections_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_sections_table, &job->scope);

  if (job->sort != NULL)
    {
      g_autofree char *key =
          g_strconcat (job->sort, g_str_equal (job->sort, "calls") ? "" : "_ns", NULL);

      cprof_table_sort (table, cprof_table_class_find (table->klass, key), TRUE);
    }
  cprof_report_write_table (job, table->klass->title, table);
}
