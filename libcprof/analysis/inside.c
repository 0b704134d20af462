/* Looks each sample up in the rows of its thread's sections. */
#include "analysis/inside.h"

#include "store/lane.h"

#define SAMPLES_PER_UPDATE 4096

static gboolean
is_of_event (const CprofTrack *track, uint32_t event)
{
  return track->kind == CPROF_TRACK_SAMPLES && track->event == event && track->n_rows > 0;
}

static void
push_sample (CprofSummarizer *summarizer, const CprofTrack *track, uint64_t index)
{
  const CprofLaneSample *stored = cprof_lane_view_sample (track->lanes, index);
  CprofEvent sample =
      cprof_sample_event (stored->time_ns, stored->weight, cprof_track_sample_stack (track, index),
                          track->thread, track->event);

  cprof_sink_push (cprof_summarizer_input (summarizer), &sample);
}

CprofSummary *
cprof_summarize_inside_bar (const CprofTrace *trace, uint32_t event, const CprofBar *bar)
{
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (cprof_trace_catalog (trace), 0);

  for (uint32_t t = 0; t < cprof_trace_n_tracks (trace); t++)
    {
      const CprofTrack *track = cprof_trace_track (trace, t);

      if (!is_of_event (track, event) || track->thread != bar->thread)
        continue;
      for (uint64_t i = cprof_track_seek (track, 0, bar->start_ns);
           i < track->lanes->n_bars && cprof_track_sample_time (track, i) < bar->end_ns; i++)
        if (cprof_track_sample_time (track, i) >= bar->start_ns)
          push_sample (summarizer, track, i);
    }
  return cprof_summarizer_snapshot (summarizer);
}

static gboolean
is_inside (const CprofTrack *sections, uint32_t site, int64_t time_ns)
{
  for (uint32_t row = 0; row < sections->n_rows; row++)
    {
      const CprofLaneView *lane = &sections->lanes[row];
      uint64_t index = cprof_lane_view_seek (lane, time_ns + 1);
      CprofLaneBar bar;

      if (index == lane->n_bars || (bar = cprof_lane_view_at (lane, index)).start_ns > time_ns)
        break;
      if ((bar.word & CPROF_WORD_SITE) == site)
        return TRUE;
    }
  return FALSE;
}

CprofSummary *
cprof_summarize_inside_site (const CprofTrace *trace, uint32_t event, uint32_t site,
                             const CprofFilter *filter, const CprofProgress *progress,
                             GError **error)
{
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (cprof_trace_catalog (trace), 0);

  for (uint32_t t = 0; t < cprof_trace_n_tracks (trace); t++)
    {
      const CprofTrack *track = cprof_trace_track (trace, t);
      const CprofTrack *sections;

      if (!is_of_event (track, event)
          || (sections = cprof_trace_thread_track (trace, track->thread, CPROF_TRACK_SECTIONS))
                 == NULL
          || (filter->keeps_thread != NULL
              && !filter->keeps_thread (track->catalog, track->thread, filter->data)))
        continue;
      for (uint64_t i = cprof_track_seek (track, 0, filter->from_ns); i < track->lanes->n_bars; i++)
        {
          int64_t time_ns = cprof_track_sample_time (track, i);

          if (time_ns >= filter->to_ns)
            break;
          if (i % SAMPLES_PER_UPDATE == 0 && !cprof_progress_update (progress, -1, error))
            return NULL;
          if (time_ns >= filter->from_ns && is_inside (sections, site, time_ns))
            push_sample (summarizer, track, i);
        }
    }
  return cprof_summarizer_snapshot (summarizer);
}
