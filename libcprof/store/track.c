/* Answers for the bars of any kind of track. */
#include "store/sample-track.h"

void
cprof_track_query (const CprofTrack *track, const CprofQuery *query, GArray *runs)
{
  g_array_set_size (runs, 0);
  if (track->kind == CPROF_TRACK_SAMPLES)
    {
      cprof_sample_track_query (track, query, runs);
      return;
    }

  for (uint32_t row = query->first_row;
       row < track->n_rows && row - query->first_row < query->n_rows; row++)
    {
      const CprofLaneView *lane = &track->lanes[row];
      guint first = runs->len;

      cprof_lane_view_query (lane, query, runs);
      for (guint i = first; i < runs->len; i++)
        {
          CprofRun *run = &g_array_index (runs, CprofRun, i);

          if (lane->has_colors && (run->site & CPROF_WORD_HAS_EXTRA))
            run->rgb = cprof_lane_view_extra (lane, run->index)->rgb;
          run->row = row;
          run->ending = cprof_word_ending (run->site);
          run->site &= CPROF_WORD_SITE;
        }
    }
}

static const CprofLaneView *
find_lane (const CprofTrack *track, uint32_t row)
{
  if (row >= track->n_rows)
    return NULL;
  return &track->lanes[track->kind == CPROF_TRACK_SAMPLES ? 0 : row];
}

uint64_t
cprof_track_n_bars (const CprofTrack *track, uint32_t row)
{
  const CprofLaneView *lane = find_lane (track, row);

  return lane != NULL ? lane->n_bars : 0;
}

uint64_t
cprof_track_seek (const CprofTrack *track, uint32_t row, int64_t time_ns)
{
  const CprofLaneView *lane = find_lane (track, row);

  return lane != NULL ? cprof_lane_view_seek (lane, time_ns) : 0;
}

void
cprof_track_get_bar (const CprofTrack *track, uint32_t row, uint64_t index, CprofBar *bar)
{
  cprof_track_get_drawn_bar (track, row, index, 1, bar);
}

void
cprof_track_get_drawn_bar (const CprofTrack *track, uint32_t row, uint64_t index, int64_t bucket_ns,
                           CprofBar *bar)
{
  CprofLaneBar stored;

  *bar = (CprofBar){
    .track_id = track->id,
    .row = row,
    .index = index,
    .thread = track->thread,
    .note.rgb = CPROF_NO_COLOR,
  };
  if (track->kind == CPROF_TRACK_SAMPLES)
    {
      cprof_sample_track_get_bar (track, row, index, bucket_ns, bar);
      return;
    }

  stored = cprof_lane_view_at (&track->lanes[row], index);
  bar->start_ns = stored.start_ns;
  bar->end_ns = stored.end_ns;
  bar->site = stored.word & CPROF_WORD_SITE;
  bar->ending = cprof_word_ending (stored.word);
  if (stored.word & CPROF_WORD_HAS_EXTRA)
    {
      const CprofLaneExtra *extra = cprof_lane_view_extra (&track->lanes[row], index);

      bar->note = (CprofNote){ extra->text, extra->rgb };
      bar->async_id = extra->async_id;
      if (track->kind == CPROF_TRACK_ASYNC)
        bar->thread = extra->thread;
    }
}
