/* A report's critical path. */
#include "base/duration.h"
#include "events/resolve.h"
#include "load/reader.h"
#include "report/report.h"
#include "store/transform.h"

/* The stretch that a path is wanted for. */
typedef struct
{
  uint32_t thread;
  int64_t from_ns;
  int64_t to_ns;
} Goal;

static gboolean
find_slowest (const CprofSummary *summary, const char *name, Goal *goal, GError **error)
{
  g_autoptr (CprofMatch) match =
      cprof_resolve (summary->catalog, CPROF_RESOLVE_SECTION, name, error);
  int64_t longest_ns = -1;

  if (match == NULL)
    return FALSE;
  for (guint i = 0; i < summary->sections->len; i++)
    {
      const CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, i);

      if (!cprof_match_has (match, stats->site) || stats->max_ns <= longest_ns)
        continue;
      longest_ns = stats->max_ns;
      *goal = (Goal){ stats->slowest_thread, stats->slowest_start_ns,
                      stats->slowest_start_ns + longest_ns };
    }
  if (longest_ns < 0)
    g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY,
                 "--critical-path-of: no call of \"%s\" begins and ends in what the options keep",
                 name);
  return longest_ns >= 0;
}

static gboolean
find_goal (const CprofSummary *summary, const CprofFilter *filter, const char *file,
           const char *section, Goal *goal, GError **error)
{
  *goal = (Goal){ CPROF_NONE, filter->from_ns, filter->to_ns };
  if (summary->threads->len == 0 && cprof_filter_selects (filter))
    {
      g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY,
                   "%s: the options keep no events. `cprof report` shows the trace's length and "
                   "its threads.",
                   cprof_path_label (file));
      return FALSE;
    }
  for (uint32_t i = cprof_catalog_n_threads (summary->catalog);
       filter->keeps_thread != NULL && i-- > 0;)
    if (filter->keeps_thread (summary->catalog, i, filter->data))
      goal->thread = i;
  return section == NULL || find_slowest (summary, section, goal, error);
}

/* These transforms drop events, and the path needs them all. */
static gboolean
drops_events (const CprofTransforms *transforms)
{
  return transforms != NULL
         && (cprof_transforms_have (transforms, CPROF_TRANSFORM_FOCUS)
             || cprof_transforms_have (transforms, CPROF_TRANSFORM_IN_SECTION));
}

CprofSummary *
cprof_report_read_with_path (const CprofInput *input, const char *file, const char *section,
                             CprofCriticalPath **path, GError **error)
{
  CprofFilter filter =
      cprof_input_filter (input) != NULL ? *cprof_input_filter (input) : CPROF_FILTER_ALL;
  const CprofTransforms *transforms = g_steal_pointer (&filter.transforms);
  g_autoptr (CprofTrace) whole = cprof_input_load (&(CprofInput){ 0 }, file, error);
  g_autoptr (CprofTrace) shown = NULL;
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofDependencies) dependencies = NULL;
  Goal goal;

  if (whole == NULL)
    return NULL;
  shown = transforms != NULL ? cprof_trace_transform (whole, transforms, NULL, NULL, error)
                             : cprof_trace_ref (whole);
  if (shown == NULL || (summary = cprof_summarize (shown, &filter, 0, NULL, error)) == NULL
      || !find_goal (summary, &filter, file, section, &goal, error))
    return NULL;

  dependencies = cprof_dependencies_new (drops_events (transforms) ? whole : shown, NULL, NULL);
  *path = cprof_critical_path_new (dependencies, goal.thread, goal.from_ns, goal.to_ns);
  return g_steal_pointer (&summary);
}

static CprofTable *
new_table (CprofReportJob *job, const CprofTableClass *klass)
{
  CprofTableScope scope = job->scope;

  scope.parent = job->path;
  return cprof_table_new (klass, &scope);
}

void
cprof_report_path_text (CprofReportJob *job)
{
  const CprofCriticalPath *path = job->path;
  g_autoptr (CprofTable) places = NULL;
  g_autoptr (CprofTable) threads = NULL;

  if (path == NULL)
    return;
  places = new_table (job, &cprof_path_places_table);
  threads = new_table (job, &cprof_path_threads_table);
  cprof_report_write_title (job, places->klass->title);
  if (path->spans->len == 0)
    {
      cprof_text_page_line (&job->page, "  There is none: no thread has timed events here.");
      return;
    }

  cprof_text_page_line (&job->page, "  %s: %s running, %s preempted, %s %s with no known waker",
                        cprof_format_duration (path->end_ns - path->start_ns).text,
                        cprof_format_duration (path->state_ns[CPROF_PATH_RUNNING]).text,
                        cprof_format_duration (path->state_ns[CPROF_PATH_PREEMPTED]).text,
                        cprof_format_duration (path->state_ns[CPROF_PATH_BLOCKED]).text,
                        cprof_catalog_info (job->catalog)->has_waits ? "blocked" : "waiting");
  if (path->state_ns[CPROF_PATH_BLOCKED] > (path->end_ns - path->start_ns) / 10
      && cprof_catalog_find_property (job->catalog, "record.method") != NULL
      && cprof_catalog_find_property (job->catalog, "record.locks") == NULL)
    cprof_text_page_line (&job->page, "  `cprof record --locks` finds more of the wakers.");
  cprof_table_write_text (places, &job->page);
  if (cprof_table_n_rows (threads) > 1)
    cprof_report_write_table (job, threads->klass->title, threads);
}

void
cprof_report_path_json (CprofReportJob *job)
{
  const CprofCriticalPath *path = job->path;
  g_autoptr (CprofTable) places = NULL;
  g_autoptr (CprofTable) threads = NULL;

  if (path == NULL)
    return;
  places = new_table (job, &cprof_path_places_table);
  threads = new_table (job, &cprof_path_threads_table);
  cprof_json_open_object (&job->json, "critical_path");
  cprof_json_integer (&job->json, "start_ns", path->start_ns);
  cprof_json_integer (&job->json, "length_ns", path->end_ns - path->start_ns);
  cprof_json_integer (&job->json, "unexplained_ns", path->state_ns[CPROF_PATH_BLOCKED]);
  cprof_table_write_json (places, places->klass->key, &job->json);
  cprof_table_write_json (threads, threads->klass->key, &job->json);
  cprof_json_close (&job->json);
}
