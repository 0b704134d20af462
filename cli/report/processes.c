/* A report's processes, where there are several. They lead if they share the work, as in a build.
 */
#include "report/report.h"

#define MAIN_PROCESS_SHARE 0.8

static void
write_if (CprofReportJob *job, gboolean work_is_shared)
{
  g_autoptr (CprofTable) table =
      job->scope.n_processes > 1 ? cprof_table_new (&cprof_processes_table, &job->scope) : NULL;
  const CprofProcessRow *busiest = table != NULL ? cprof_table_row (table, 0) : NULL;

  if (busiest != NULL && (busiest->weight < MAIN_PROCESS_SHARE * table->whole) == work_is_shared)
    cprof_report_write_table (job, table->klass->title, table);
}

void
cprof_report_leading_processes_text (CprofReportJob *job)
{
  write_if (job, TRUE);
}

void
cprof_report_processes_text (CprofReportJob *job)
{
  write_if (job, FALSE);
}
