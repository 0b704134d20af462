/* What the details say with nothing selected: the few places that most deserve a look. */
#include "details/details-private.h"

#define N_BEST 3
/* A range is searched for its slowest frame in this many steps. */
#define N_BUCKETS 1024

/* The items with the highest scores above 0, highest first. */
typedef struct
{
  gconstpointer items[N_BEST];
  double scores[N_BEST];
} Best;

static void
offer (Best *best, gconstpointer item, double score)
{
  int place = N_BEST;

  for (; place > 0 && score > best->scores[place - 1]; place--)
    if (place < N_BEST)
      {
        best->items[place] = best->items[place - 1];
        best->scores[place] = best->scores[place - 1];
      }
  if (place < N_BEST)
    {
      best->items[place] = item;
      best->scores[place] = score;
    }
}

static void
add_hottest_functions (CprofDetails *self, const CprofSummary *summary)
{
  uint32_t event = cprof_summary_main_event (summary);
  const CprofEventStats *all;

  if (event == CPROF_NONE)
    return;
  all = &g_array_index (summary->events, CprofEventStats, event);
  cprof_details_add_group (self, _ ("Hottest Functions"), NULL, NULL);
  for (guint i = 0; i < MIN (all->functions->len, N_BEST); i++)
    {
      const CprofFunctionStats *stats = &g_array_index (all->functions, CprofFunctionStats, i);

      if (stats->self > 0)
        cprof_details_add_link (self, cprof_word_site (summary->catalog, stats->site),
                                cprof_word_share (stats->self, all->weight),
                                cprof_selection_of_site (stats->hot_site, event))
            ->share = stats->self / all->weight;
    }
}

static void
add_slowest_frame (CprofDetails *self, const CprofTrace *trace, const CprofFilter *filter)
{
  int64_t to_ns = MIN (filter->to_ns - 1, cprof_trace_end_ns (trace));
  CprofQuery query = { filter->from_ns, to_ns, (to_ns - filter->from_ns) / N_BUCKETS + 1, 0, 1 };
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  const CprofTrack *frames = NULL;
  CprofRun slowest = { .longest_ns = -1 };
  CprofBar bar;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace) && to_ns >= filter->from_ns; i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (track->kind != CPROF_TRACK_FRAMES
          || (filter->keeps_thread != NULL
              && !filter->keeps_thread (track->catalog, track->thread, filter->data)))
        continue;
      cprof_track_query (track, &query, runs);
      for (guint r = 0; r < runs->len; r++)
        {
          const CprofRun *run = &g_array_index (runs, CprofRun, r);

          if (run->longest_ns > slowest.longest_ns && run->end_ns > filter->from_ns)
            {
              slowest = *run;
              frames = track;
            }
        }
    }
  if (frames == NULL)
    return;
  cprof_track_get_bar (frames, 0, slowest.index, &bar);
  cprof_details_add_group (self, _ ("Slowest Frame"), NULL, NULL);
  cprof_details_add_link (self, cprof_word_bar (frames, bar.site, bar.index),
                          cprof_text_duration (slowest.longest_ns),
                          cprof_selection_of_bar (trace, &bar));
}

static double
self_ns (const CprofSectionStats *stats)
{
  return MAX (stats->self_ns, 0);
}

static double
self_blocked_ns (const CprofSectionStats *stats)
{
  return MAX (cprof_blocked_ns (stats->self_wait_ns, stats->self_preempted_ns), 0);
}

static void
add_sections (CprofDetails *self, const CprofSummary *summary, const char *title,
              double (*score) (const CprofSectionStats *stats))
{
  Best best = { 0 };

  for (guint i = 0; i < summary->sections->len; i++)
    {
      const CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, i);

      offer (&best, stats, score (stats));
    }
  cprof_details_add_group (self, title, NULL, NULL);
  for (int i = 0; i < N_BEST && best.items[i] != NULL; i++)
    {
      uint32_t site = ((const CprofSectionStats *) best.items[i])->site;

      cprof_details_add_link (self, cprof_word_site (summary->catalog, site),
                              cprof_text_duration (best.scores[i]),
                              cprof_selection_of_site (site, CPROF_NONE))
          ->share = best.scores[i] / best.scores[0];
    }
}

static void
add_greatest_growth (CprofDetails *self, const CprofSummary *summary, const CprofFilter *filter)
{
  const CprofSnapshotStats *greatest;
  Best best = { 0 };

  for (guint i = 0; i < summary->snapshots->len; i++)
    {
      const CprofSnapshotStats *stats = &g_array_index (summary->snapshots, CprofSnapshotStats, i);

      /* A phase starts at the previous phase's snapshot, whose growth belongs to that earlier
       * phase. */
      if (filter->from_ns == 0 || stats->point.time_ns > filter->from_ns)
        offer (&best, stats, stats->growth_bytes);
    }
  greatest = best.items[0];
  if (greatest == NULL)
    return;
  cprof_details_add_group (self, _ ("Greatest Memory Growth"), NULL, NULL);
  cprof_details_add_link (self, cprof_word_site (summary->catalog, greatest->point.site),
                          cprof_word_growth (greatest->growth_bytes),
                          cprof_selection_of_point (&greatest->point));
}

void
cprof_details_describe_trace (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofSummary *summary = question->summary;
  const CprofFilter *filter = question->filter;
  uint64_t n_sections = 0;

  self->title = g_strdup (_ ("Where to Look"));
  if (summary == NULL)
    {
      self->subtitle = g_strdup (_ ("Reading the Trace…"));
      return;
    }
  if (filter->to_ns != INT64_MAX)
    self->subtitle = cprof_word_range (filter->from_ns, filter->to_ns);
  else if (filter->keeps_thread != NULL)
    self->subtitle = g_strdup (_ ("In the chosen threads"));
  else if (question->is_part)
    self->subtitle = g_strdup (_ ("In the part that was loaded"));
  else
    self->subtitle = g_strdup (_ ("In the whole trace"));
  add_hottest_functions (self, summary);
  add_slowest_frame (self, question->trace, filter);
  add_sections (self, summary, _ ("Most Time Blocked"), self_blocked_ns);
  add_greatest_growth (self, summary, filter);
  add_sections (self, summary, _ ("Most Self Time"), self_ns);

  for (guint i = 0; i < summary->sections->len; i++)
    n_sections += g_array_index (summary->sections, CprofSectionStats, i).n_calls;

  cprof_details_add_group (self, _ ("Contents"), NULL, NULL);
  cprof_details_add_fact (self, _ ("Threads"), cprof_word_count (summary->threads->len));
  cprof_details_add_fact (self, _ ("Sections"), cprof_word_count (n_sections));
  for (guint i = 0; i < summary->events->len; i++)
    {
      g_autofree char *name = cprof_word_source (summary->catalog, i);
      uint64_t n_samples = g_array_index (summary->events, CprofEventStats, i).n_samples;

      cprof_details_add_fact (self, name, n_samples > 0 ? cprof_word_count (n_samples) : NULL);
    }
}
