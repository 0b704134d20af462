/* A report's threads. The heading or the processes say all there is about one to a process. */
#include "report/report.h"

void
cprof_report_threads_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_threads_table, &job->scope);

  if (cprof_table_n_rows (table) > MAX (job->scope.n_processes, 1))
    cprof_report_write_table (job, table->klass->title, table);
}
