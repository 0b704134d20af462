/* A report's memory snapshots. Where there are too many, the first few would say the least, so it
 * has those that changed most. */
#include "report/report.h"

#include <math.h>
#include <stdlib.h>

static CprofCell
get_change (const CprofTable *table, const void *row)
{
  const CprofSnapshotStats *stats = row;

  return (CprofCell){ TRUE, .number = stats->growth_bytes != CPROF_UNKNOWN
                                          ? fabs ((double) stats->growth_bytes)
                                          : (double) stats->point.bytes };
}

static int
compare_indexes (const void *a, const void *b)
{
  return CPROF_COMPARE (*(const guint *) a, *(const guint *) b);
}

void
cprof_report_snapshots_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_snapshots_table, &job->scope);
  gboolean is_picked = cprof_table_n_rows (table) > job->page.limit;

  if (is_picked)
    {
      cprof_table_sort (
          table, &(CprofTableColumn){ .type = CPROF_COLUMN_WEIGHT, .get = get_change }, TRUE);
      /* The rows that are shown go back into time order. */
      qsort (table->order, job->page.limit, sizeof *table->order, compare_indexes);
    }
  cprof_report_write_table (
      job, is_picked ? "Memory snapshots that changed most" : table->klass->title, table);
}
