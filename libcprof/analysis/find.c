/* Finds single bars: the slowest, a typical one, and the next match of a search. */
#include "analysis/histogram.h"
#include "analysis/inspect.h"
#include "store/sample-track.h"

#define STEPS_PER_UPDATE (1 << 18)

gboolean
cprof_find_section (const CprofTrace *trace, uint32_t site, uint32_t thread, int64_t start_ns,
                    CprofBar *bar)
{
  gboolean found = FALSE;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (!(track->flags & CPROF_TRACK_HAS_SECTIONS)
          || (track->thread != thread && track->thread != CPROF_NONE))
        continue;
      for (uint32_t row = 0; row < track->n_rows; row++)
        for (uint64_t index = cprof_track_seek (track, row, start_ns);
             index < track->lanes[row].n_bars; index++)
          {
            CprofBar other;

            cprof_track_get_bar (track, row, index, &other);
            if (other.start_ns > start_ns)
              break;
            /* If two begin at the same time, take the longest finished one. */
            if (other.site == site && other.thread == thread && other.start_ns == start_ns
                && (!found || bar->ending != CPROF_EDGE_END
                    || (other.ending == CPROF_EDGE_END && other.end_ns > bar->end_ns)))
              {
                *bar = other;
                found = TRUE;
              }
          }
    }
  return found;
}

gboolean
cprof_find_by_length (const CprofTrace *trace, uint32_t site, int64_t length_ns, CprofBar *bar,
                      const CprofProgress *progress, GError **error)
{
  int64_t best_ns = INT64_MAX;
  uint64_t n_steps = 0;

  length_ns = MAX (length_ns, 0);
  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      for (uint32_t row = 0; row < track->n_rows && (track->flags & CPROF_TRACK_HAS_SECTIONS);
           row++)
        for (uint64_t index = 0; index < track->lanes[row].n_bars; index++)
          {
            CprofLaneBar other = cprof_lane_view_at (&track->lanes[row], index);
            int64_t off_ns = ABS (other.end_ns - other.start_ns - length_ns);

            if (++n_steps % STEPS_PER_UPDATE == 0 && !cprof_progress_update (progress, -1, error))
              return FALSE;
            if ((other.word & CPROF_WORD_SITE) != site || off_ns >= best_ns
                || cprof_word_ending (other.word) != CPROF_EDGE_END)
              continue;
            cprof_track_get_bar (track, row, index, bar);
            best_ns = off_ns;
            if (best_ns <= length_ns / 100)
              return TRUE;
          }
    }
  return best_ns < INT64_MAX;
}

gboolean
cprof_find_typical_frame (const CprofTrack *frames, CprofBar *bar)
{
  uint64_t n_frames = cprof_track_n_bars (frames, 0), best = 0;
  int64_t median_ns, best_ns = INT64_MAX;
  CprofHistogram lengths = { 0 };

  if (n_frames == 0)
    return FALSE;
  for (uint64_t i = 0; i < n_frames; i++)
    {
      CprofLaneBar frame = cprof_lane_view_at (frames->lanes, i);

      cprof_histogram_add (&lengths, frame.end_ns - frame.start_ns);
    }
  median_ns = cprof_histogram_percentile (&lengths, 50);
  cprof_histogram_clear (&lengths);

  for (uint64_t i = 0; i < n_frames; i++)
    {
      CprofLaneBar frame = cprof_lane_view_at (frames->lanes, i);
      int64_t off_ns = ABS (frame.end_ns - frame.start_ns - median_ns);

      if (off_ns < best_ns)
        {
          best_ns = off_ns;
          best = i;
        }
    }
  cprof_track_get_bar (frames, 0, best, bar);
  return TRUE;
}

/* Bars are stepped through in this order. */
typedef struct
{
  int64_t start_ns;
  uint32_t track_id;
  uint64_t index;
  uint32_t row;
} Place;

typedef struct
{
  const CprofMatch *match;
  CprofFilter filter;
  int direction;
  gboolean has_after;
  Place after;
  gboolean has_best;
  Place best;
  const CprofProgress *progress;
  GError **error;
  uint64_t n_steps;
  gboolean only_counts; /* annotations, in place of finding the next match */
  uint64_t n_annotations;
} Search;

/* Negative if the search meets @a before @b. Samples in one track go by index, then row; other bars
 * by row, then index, which puts a parent before its child. */
static int
compare_places (const Search *search, const CprofTrack *track, const Place *a, const Place *b)
{
  int by_row = CPROF_COMPARE (a->row, b->row), by_index = CPROF_COMPARE (a->index, b->index);
  int order = CPROF_COMPARE (a->start_ns, b->start_ns) ?: CPROF_COMPARE (a->track_id, b->track_id);

  if (order == 0)
    order = track->kind == CPROF_TRACK_SAMPLES ? by_index ?: by_row : by_row ?: by_index;
  return search->direction * order;
}

static void
offer (Search *search, const CprofTrack *track, Place place)
{
  if ((!search->has_after || compare_places (search, track, &place, &search->after) > 0)
      && (!search->has_best || compare_places (search, track, &place, &search->best) < 0))
    {
      search->best = place;
      search->has_best = TRUE;
    }
}

static void
offer_frames (Search *search, const CprofTrack *track, Place place, uint32_t stack)
{
  uint32_t first_row = cprof_sample_track_first_new_row (track, place.index);

  while (stack != CPROF_NONE)
    {
      const CprofStack *frame = cprof_catalog_stack (track->catalog, stack);

      if (frame->depth < first_row)
        break;
      place.row = frame->depth;
      if (cprof_match_has (search->match, frame->site))
        offer (search, track, place);
      stack = frame->parent;
    }
}

static gboolean
keeps_thread (const Search *search, const CprofTrack *track, uint32_t thread)
{
  return search->filter.keeps_thread == NULL
         || search->filter.keeps_thread (track->catalog, thread, search->filter.data);
}

static void
offer_bar (Search *search, const CprofTrack *track, Place place, uint32_t word)
{
  const CprofLaneExtra *extra = word & CPROF_WORD_HAS_EXTRA
                                    ? cprof_lane_view_extra (&track->lanes[place.row], place.index)
                                    : NULL;
  gboolean is_annotated = extra != NULL && cprof_match_has_text (search->match, extra->text);

  if (track->kind == CPROF_TRACK_ASYNC && extra != NULL
      && !keeps_thread (search, track, extra->thread))
    return;
  if (search->only_counts)
    search->n_annotations += is_annotated;
  else if (is_annotated || cprof_match_has (search->match, word & CPROF_WORD_SITE))
    offer (search, track, place);
}

/* Returns FALSE if stopped. */
static gboolean
search_lane (Search *search, const CprofTrack *track, uint32_t row)
{
  const CprofLaneView *lane = &track->lanes[row];
  int64_t from_ns = search->filter.from_ns, to_ns = search->filter.to_ns;
  uint64_t first, end;

  if (search->has_after && search->direction > 0)
    from_ns = MAX (from_ns, search->after.start_ns);
  else if (search->has_after && search->after.start_ns < to_ns)
    to_ns = search->after.start_ns + 1;
  first = cprof_lane_view_seek (lane, from_ns);
  end = MIN (cprof_lane_view_seek (lane, to_ns) + 1, lane->n_bars);

  for (uint64_t i = first; i < end; i++)
    {
      uint64_t index = search->direction > 0 ? i : end - 1 - (i - first);
      CprofLaneBar bar = cprof_lane_view_at (lane, index);
      Place place = { bar.start_ns, track->id, index, row };

      if (search->has_best
          && search->direction * CPROF_COMPARE (bar.start_ns, search->best.start_ns) > 0)
        break;
      if (++search->n_steps % STEPS_PER_UPDATE == 0
          && !cprof_progress_update (search->progress, -1, search->error))
        return FALSE;
      if (bar.start_ns >= to_ns)
        continue;
      if (track->kind == CPROF_TRACK_SAMPLES)
        offer_frames (search, track, place, bar.word);
      else
        offer_bar (search, track, place, bar.word);
    }
  return TRUE;
}

/* Returns FALSE if stopped. */
static gboolean
search_tracks (Search *search, const CprofTrace *trace)
{
  gboolean wants_names = !search->only_counts && cprof_match_n_sites (search->match) > 0;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (!(track->flags & CPROF_TRACK_HAS_NAMES)
          || (track->kind == CPROF_TRACK_SAMPLES && !wants_names)
          || (track->thread != CPROF_NONE && !keeps_thread (search, track, track->thread)))
        continue;
      for (uint32_t row = 0; row < MIN (track->n_rows, track->n_lanes); row++)
        if (!search_lane (search, track, row))
          return FALSE;
    }
  return TRUE;
}

uint64_t
cprof_count_annotations (const CprofTrace *trace, const CprofFilter *filter,
                         const CprofMatch *match, const CprofProgress *progress, GError **error)
{
  Search search = {
    .match = match,
    .filter = filter != NULL ? *filter : CPROF_FILTER_ALL,
    .direction = 1,
    .progress = progress,
    .error = error,
    .only_counts = TRUE,
  };

  return search_tracks (&search, trace) ? search.n_annotations : 0;
}

gboolean
cprof_find_match (const CprofTrace *trace, const CprofFilter *filter, const CprofMatch *match,
                  const CprofBar *after, gboolean backwards, CprofBar *bar,
                  const CprofProgress *progress, GError **error)
{
  Search search = {
    .match = match,
    .filter = filter != NULL ? *filter : CPROF_FILTER_ALL,
    .direction = backwards ? -1 : 1,
    .has_after = after != NULL,
    .progress = progress,
    .error = error,
  };

  if (after != NULL)
    search.after = (Place){ after->start_ns, after->track_id, after->index, after->row };
  if (!search_tracks (&search, trace))
    return FALSE;
  if (search.has_best)
    cprof_track_get_bar (cprof_trace_track_by_id (trace, search.best.track_id), search.best.row,
                         search.best.index, bar);
  return search.has_best;
}
