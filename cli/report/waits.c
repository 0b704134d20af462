/* A report's deadlocks, and where its threads were blocked or preempted. */
#include "analysis/waits.h"
#include "analysis/place-set.h"
#include "report/report.h"
#include "util/text.h"

/* Less preemption than this part of the run is not worth a table. */
#define MIN_PREEMPTED_SHARE 0.1
#define MAX_PREEMPTION_ROWS 5

static void
write_deadlocked (CprofReportJob *job, const CprofTable *table, guint row)
{
  const CprofDeadlocked *member = cprof_table_row (table, row);
  g_autofree char *text = cprof_deadlocked_describe (job->catalog, member);
  g_autofree char *length = cprof_text_duration (member->wait.length_ns);
  g_autoptr (CprofTable) frames =
      cprof_table_new_nested (table, row, cprof_table_class_find (table->klass, "stack"));

  cprof_text_page_line (&job->page, "  %s, for %s:", text, length);
  for (guint i = 0; i < cprof_table_n_rows (frames); i++)
    {
      g_autofree char *frame =
          cprof_place_describe (job->catalog, *(const uint32_t *) cprof_table_row (frames, i));

      cprof_text_page_line (&job->page, "      %s", frame);
    }
}

void
cprof_report_deadlocks_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) table = cprof_table_new (&cprof_deadlocks_table, &job->scope);
  guint cycle = 0;

  for (guint i = 0; i < cprof_table_n_rows (table); i++)
    {
      const CprofDeadlocked *member = cprof_table_row (table, i);

      if (member->cycle != cycle)
        cprof_report_write_title (job, table->klass->title);
      cycle = member->cycle;
      write_deadlocked (job, table, i);
    }
}

void
cprof_report_waits_text (CprofReportJob *job)
{
  g_autoptr (CprofTable) waits = cprof_table_new (&cprof_waits_table, &job->scope);
  g_autoptr (CprofTable) preemptions = cprof_table_new (&cprof_preemptions_table, &job->scope);
  int64_t unplaced_ns = cprof_waits_table_unplaced_ns (waits);
  const CprofSummary *summary = job->scope.summary;
  CprofTextPage page = job->page;

  cprof_report_write_table (job, waits->klass->title, waits);
  if (unplaced_ns > 0 && cprof_table_n_rows (waits) > 0)
    {
      g_autofree char *length = cprof_text_duration (unplaced_ns);

      cprof_text_page_line (&job->page, "  %s more (%.1f%%) in waits that no look caught", length,
                            100 * (double) unplaced_ns / waits->whole);
    }

  if (preemptions->whole <= MIN_PREEMPTED_SHARE * (double) (summary->end_ns - summary->start_ns))
    return;
  if (page.limit > MAX_PREEMPTION_ROWS)
    page.limit = MAX_PREEMPTION_ROWS;
  cprof_report_write_title (job, preemptions->klass->title);
  cprof_table_write_text (preemptions, &page);
}
