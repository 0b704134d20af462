/* The rules that Perfetto traces and trace-event JSON have in common. */
#include "io/export/timeline.h"

#include "io/export/measure.h"

CprofSink
cprof_timeline_limit (const CprofExportJob *job, CprofSink sink)
{
  if (!cprof_measure_is_wanted (job->catalog, job->options, CPROF_SOURCE_SECTIONS))
    return (CprofSink){ NULL, sink.event, ~CPROF_KIND (CPROF_EVENT_SAMPLE) };
  if (job->options->source == CPROF_TRACE_SOURCE_SECTIONS)
    sink.ignored |= CPROF_KIND (CPROF_EVENT_SAMPLE) | CPROF_KIND (CPROF_EVENT_WAIT);
  return sink;
}

gboolean
cprof_timeline_conclude (CprofExportJob *job, const CprofTimelineTally *tally, GError **error)
{
  const CprofExportOptions *options = job->options;

  if (!tally->has_sections && !tally->has_samples && !tally->has_points)
    {
      if (options->source != CPROF_TRACE_SOURCE_AUTO || options->event != NULL)
        return cprof_measure_fail (job->catalog, options, error);
      cprof_export_warn (job, "the export has no sections and no samples");
    }
  if (tally->n_too_deep > 0)
    cprof_export_warn (job,
                       "the timeline is cut at a depth of %d, the most that Perfetto shows "
                       "(sections and samples that go deeper: %" G_GUINT64_FORMAT ")",
                       CPROF_TIMELINE_MAX_DEPTH, tally->n_too_deep);
  if (tally->n_not_finite > 0)
    cprof_export_warn (job, "plot values that are not finite were left out: %" G_GUINT64_FORMAT,
                       tally->n_not_finite);
  return TRUE;
}

gboolean
cprof_point_is_snapshot (const CprofEvent *point)
{
  return point->kind == CPROF_EVENT_SNAPSHOT || point->kind == CPROF_EVENT_SNAPSHOT_RESIDENT
         || point->kind == CPROF_EVENT_SNAPSHOT_HEAP;
}

const char *
cprof_point_counter_name (CprofCatalog *catalog, const CprofEvent *point)
{
  static const char *const of_snapshots[] = {
    [CPROF_EVENT_SNAPSHOT] = "Memory",
    [CPROF_EVENT_SNAPSHOT_RESIDENT] = "Memory: resident",
    [CPROF_EVENT_SNAPSHOT_HEAP] = "Memory: heap",
  };

  return cprof_point_is_snapshot (point) ? of_snapshots[point->kind]
                                         : cprof_catalog_site (catalog, point->site)->name;
}

const char *
cprof_wait_name (const CprofEvent *wait)
{
  return wait->flags & CPROF_WAS_PREEMPTED ? "preempted" : "blocked";
}

const char *
cprof_ending_name (uint32_t ending)
{
  if (ending == CPROF_EDGE_END)
    return NULL;
  return ending == CPROF_EDGE_END_CUT ? "cut" : "unfinished";
}

void
cprof_full_times_add (CprofFullTimes *self, int64_t time_ns)
{
  if (self->bounds == NULL)
    self->bounds = g_array_new (FALSE, FALSE, sizeof time_ns);
  g_array_append_val (self->bounds, time_ns);
}

gboolean
cprof_full_times_contain (const CprofFullTimes *self, int64_t time_ns)
{
  guint length = self->bounds != NULL ? self->bounds->len : 0;
  guint n_before = 0;

  for (guint high = length; n_before < high;)
    {
      guint middle = n_before + (high - n_before) / 2;

      if (g_array_index (self->bounds, int64_t, middle) < time_ns)
        n_before = middle + 1;
      else
        high = middle;
    }
  return n_before % 2 == 1
         || (n_before < length && g_array_index (self->bounds, int64_t, n_before) == time_ns);
}

void
cprof_full_times_clear (CprofFullTimes *self)
{
  g_clear_pointer (&self->bounds, g_array_unref);
}

CprofNote
cprof_timeline_note (const CprofOpenNote *open)
{
  return (CprofNote){ open->text != NULL ? open->text->str : NULL, open->rgb };
}
