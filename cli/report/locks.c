/* A report's locks. */
#include "analysis/locks.h"

#include "analysis/place-set.h"
#include "base/duration.h"
#include "report/report.h"

/* The heading names a lock that cost this part of the run. */
#define NOTABLE_SHARE 0.05
/* A lock has two tables of its own, so fewer are shown than other rows. */
#define ROWS_PER_LOCK 4

void
cprof_report_locks_remark (CprofReportJob *job, int64_t wall_ns)
{
  const GArray *locks = job->scope.summary->locks;
  const CprofLockStats *lock = locks->len > 0 ? &g_array_index (locks, CprofLockStats, 0) : NULL;
  g_autoptr (GString) line = g_string_new (NULL);
  const CprofLockPlace *holder;

  if (lock == NULL || lock->blocked_ns <= NOTABLE_SHARE * MAX (wall_ns, 0))
    return;
  holder = &g_array_index (lock->holders, CprofLockPlace, 0);
  g_string_printf (line, "Threads lost %s to %s", cprof_format_duration (lock->blocked_ns).text,
                   lock->name);
  if (holder->site != CPROF_NONE)
    {
      g_autofree char *place = cprof_place_describe (job->catalog, holder->site);

      g_string_append_printf (line, ", %.0f%% of it while it was held in %s",
                              100.0 * holder->blocked_ns / lock->blocked_ns, place);
    }
  cprof_text_page_line (&job->page, "%s.", line->str);
}

void
cprof_report_locks_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_locks_table, &job->scope);
  CprofTextPage page = job->page;

  if (cprof_table_n_rows (table) > 0)
    cprof_report_write_title (job, table->klass->title);
  if (page.limit != G_MAXUINT)
    page.limit = MAX (page.limit / ROWS_PER_LOCK, 1);
  cprof_table_write_text (table, &page);
}
