/* A report's threads. The heading says all there is to say about a single one. */
#include "report/report.h"

void
cprof_report_threads_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_threads_table, &job->scope);

  if (cprof_table_n_rows (table) > 1)
    cprof_report_write_table (job, table->klass->title, table);
}
