/* What the details say with nothing selected: the few places that most deserve a look. */
#include "details/details-private.h"

#include "common/process-words.h"
#include "waits/wait-details.h"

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

/* Returns the one process whose threads are in @summary, or CPROF_NONE. */
static uint32_t
find_only_process (const CprofSummary *summary)
{
  uint32_t only = CPROF_NONE;

  for (guint i = 0; i < summary->threads->len; i++)
    {
      uint32_t thread = g_array_index (summary->threads, CprofThreadStats, i).thread;
      uint32_t process = cprof_catalog_thread (summary->catalog, thread)->process;

      if (i > 0 && process != only)
        return CPROF_NONE;
      only = process;
    }
  return only;
}

/* Their CPU time is that of their whole lives, so it says nothing about a part. */
static void
add_busiest_processes (CprofDetails *self, const CprofDetailsQuestion *question)
{
  CprofCatalog *catalog = question->summary->catalog;
  uint32_t n_processes = cprof_catalog_n_processes (catalog);
  g_autofree uint32_t *numbers = NULL;
  double whole_ns = 0;
  Best best = { 0 };

  if (!question->shows_all || find_only_process (question->summary) != CPROF_NONE)
    return;
  numbers = g_new (uint32_t, n_processes + 1);
  for (uint32_t i = 0; i < n_processes; i++)
    {
      double cpu_ns = MAX (cprof_catalog_process (catalog, i)->life.cpu_ns, 0);

      numbers[i] = i;
      whole_ns += cpu_ns;
      offer (&best, &numbers[i], cpu_ns);
    }
  for (int i = 0; i < N_BEST && best.items[i] != NULL; i++)
    {
      uint32_t process = *(const uint32_t *) best.items[i];
      g_autofree char *task = cprof_word_process_task (catalog, process);
      CprofDetailsRow *row = cprof_details_add_fact (
          self, task, cprof_word_weight_and_share (best.scores[i], whole_ns, CPROF_UNIT_NS));

      row->share = best.scores[i] / whole_ns;
      row->tooltip = cprof_word_process_command (catalog, process);
      row->action = "charts.show-process";
      row->target = process;
    }
}

static void
add_chosen_process (CprofDetails *self, const CprofDetailsQuestion *question)
{
  CprofCatalog *catalog = question->summary->catalog;
  uint32_t process = find_only_process (question->summary);
  const CprofProcessLife *life;
  g_autofree char *task = NULL;

  if (process == CPROF_NONE || question->filter->keeps_thread == NULL
      || cprof_catalog_n_processes (catalog) == 1)
    return;
  life = &cprof_catalog_process (catalog, process)->life;
  task = cprof_word_process_task (catalog, process);
  cprof_details_add_fact (self, task, g_strdup (""))->note =
      cprof_word_process_command (catalog, process);
  cprof_details_add_duration (self, _ ("CPU time"), life->cpu_ns);
  if (life->start_ns != CPROF_UNKNOWN && life->end_ns != CPROF_UNKNOWN)
    cprof_details_add_duration (self, _ ("Lifetime"), life->end_ns - life->start_ns);
  cprof_details_add_fact (self, _ ("Parent"), cprof_word_process_parent (catalog, process));
}

static void
add_hottest_lines (CprofDetails *self, const CprofDetailsQuestion *question)
{
  uint32_t event = cprof_summary_main_event (question->summary);

  /* A line that only sleeps is not hot, and Longest Waits has it. */
  if (event == CPROF_NONE
      || (question->summary->waits->len > 0
          && cprof_catalog_event_is (question->summary->catalog, event, CPROF_SAMPLED_WAITS)))
    return;
  /* With no sections there is room for more. */
  cprof_details_add_places (self, question->summary, event, cprof_details_whole (question, event),
                            question->summary->sections->len > 0 ? N_BEST : 2 * N_BEST);
}

static void
add_slowest_frame (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofTrace *trace = question->trace;
  const CprofFilter *filter = question->filter;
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
add_sections (CprofDetails *self, const CprofSummary *summary,
              double (*score) (const CprofSectionStats *stats))
{
  Best best = { 0 };

  for (guint i = 0; i < summary->sections->len; i++)
    {
      const CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, i);

      offer (&best, stats, score (stats));
    }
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
add_greatest_growth (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofSummary *summary = question->summary;
  const CprofFilter *filter = question->filter;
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
  cprof_details_add_link (self, cprof_word_site (summary->catalog, greatest->point.site),
                          cprof_word_growth (greatest->growth_bytes),
                          cprof_selection_of_point (&greatest->point));
}

static void
add_most_blocked (CprofDetails *self, const CprofDetailsQuestion *question)
{
  add_sections (self, question->summary, self_blocked_ns);
}

static void
add_most_self_time (CprofDetails *self, const CprofDetailsQuestion *question)
{
  add_sections (self, question->summary, self_ns);
}

static void
add_contents (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofSummary *summary = question->summary;
  uint64_t n_sections = 0;

  for (guint i = 0; i < summary->sections->len; i++)
    n_sections += g_array_index (summary->sections, CprofSectionStats, i).n_calls;
  cprof_details_add_fact (self, _ ("Threads"), cprof_word_count (summary->threads->len));
  cprof_details_add_fact (self, _ ("Sections"),
                          n_sections > 0 ? cprof_word_count (n_sections) : NULL);
  for (guint i = 0; i < summary->events->len; i++)
    {
      g_autofree char *name = cprof_word_source (summary->catalog, i);
      const CprofEventStats *stats = &g_array_index (summary->events, CprofEventStats, i);

      if (stats->n_samples == 0 || cprof_catalog_event_is (summary->catalog, i, CPROF_SAMPLED_HEAP))
        continue;
      /* Without times, each entry of the file stands for any number of samples. */
      cprof_details_add_fact (
          self, name,
          summary->start_ns == CPROF_UNKNOWN
              ? cprof_text_weight (stats->weight, cprof_catalog_event (summary->catalog, i)->unit)
              : cprof_word_count (stats->n_samples));
    }
}

/* Each adds its rows under its title, or none if it has nothing to say. The question has a summary.
 */
static const struct
{
  const char *title;
  void (*add) (CprofDetails *self, const CprofDetailsQuestion *question);
} suppliers[] = {
  { N_ ("Deadlock"), cprof_details_add_deadlocks },
  { N_ ("Busiest Processes"), add_busiest_processes },
  { N_ ("Process"), add_chosen_process },
  { N_ ("Hottest Lines"), add_hottest_lines },
  { N_ ("Slowest Frame"), add_slowest_frame },
  { N_ ("Worst Lock"), cprof_details_add_worst_lock },
  { N_ ("Greatest Memory Growth"), add_greatest_growth },
  { N_ ("Largest Leak"), cprof_details_add_largest_leak },
  { N_ ("Most Time Blocked"), add_most_blocked },
  { N_ ("Longest Waits"), cprof_details_add_longest_waits },
  { N_ ("Critical Path"), cprof_details_add_critical_path },
  { N_ ("Busiest Allocator"), cprof_details_add_busiest_allocator },
  { N_ ("Most Self Time"), add_most_self_time },
  { N_ ("Contents"), add_contents },
};

void
cprof_details_describe_trace (CprofDetails *self, const CprofDetailsQuestion *question)
{
  const CprofFilter *filter = question->filter;

  self->title = g_strdup (_ ("Where to Look"));
  if (question->summary == NULL)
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
  for (size_t i = 0; i < G_N_ELEMENTS (suppliers); i++)
    {
      cprof_details_add_group (self, _ (suppliers[i].title), NULL, NULL);
      suppliers[i].add (self, question);
    }
}
