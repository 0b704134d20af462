/* The details of one bar, with its children beside those of a typical instance. */
#include "details/details-private.h"

#include "analysis/inspect.h"
#include "waits/wait-details.h"

/* How finely a bar is searched for the longest instance of a child, and how deep. */
#define N_BUCKETS 4096
#define MAX_FRAME_ROWS 16
#define MAX_NOTE_LINES 20

typedef struct
{
  const CprofTrace *trace;
  const CprofTrack *track;
  const CprofBar *bar;
  CprofBarDetails *inside;
  CprofBar typical;
  CprofBarDetails *typical_inside; /* NULL where there is nothing to compare with */
} Subject;

static int64_t
length_ns (const CprofBar *bar)
{
  return bar->end_ns - bar->start_ns;
}

static void
find_typical (Subject *subject, const CprofSummary *summary, const CprofProgress *progress)
{
  const CprofSectionStats *stats =
      summary != NULL ? cprof_summary_find_section (summary, subject->bar->site) : NULL;
  g_autoptr (GError) error = NULL;
  gboolean is_found;

  if (subject->track->kind == CPROF_TRACK_FRAMES)
    is_found = cprof_track_n_bars (subject->track, 0) > 1
               && cprof_find_typical_frame (subject->track, &subject->typical);
  else
    is_found = stats != NULL && stats->lengths.n_values > 1
               && cprof_find_by_length (subject->trace, stats->site, stats->p50_ns,
                                        &subject->typical, progress, &error);
  if (is_found)
    subject->typical_inside = cprof_bar_details_new (subject->trace, &subject->typical);
}

static int64_t
typical_child_ns (const Subject *subject, uint32_t site)
{
  GArray *children = subject->typical_inside->children;

  for (guint i = 0; i < children->len; i++)
    if (g_array_index (children, CprofChild, i).site == site)
      return g_array_index (children, CprofChild, i).total_ns;
  return 0;
}

/* The longest instance of a child, or just its site where all are too small to tell apart. */
static CprofSelection
link_child (const Subject *subject, uint32_t site)
{
  const CprofBar *bar = subject->bar;
  const CprofTrack *sections =
      cprof_trace_thread_track (subject->trace, bar->thread, CPROF_TRACK_SECTIONS);
  gboolean is_frame = subject->track->kind == CPROF_TRACK_FRAMES;
  CprofQuery query = { bar->start_ns, bar->end_ns, length_ns (bar) / N_BUCKETS + 1,
                       is_frame ? 0 : bar->row + 1, is_frame ? MAX_FRAME_ROWS : 1 };
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  const CprofRun *longest = NULL;
  CprofBar child;

  cprof_track_query (sections, &query, runs);
  for (guint i = 0; i < runs->len; i++)
    {
      const CprofRun *run = &g_array_index (runs, CprofRun, i);

      if (run->site == site && run->end_ns > bar->start_ns && run->start_ns < bar->end_ns
          && (longest == NULL || run->longest_ns > longest->longest_ns))
        longest = run;
    }
  if (longest == NULL)
    return cprof_selection_of_site (site, CPROF_NONE);
  cprof_track_get_bar (sections, longest->row, longest->index, &child);
  return cprof_selection_of_bar (subject->trace, &child);
}

/* Returns the site of the child that explains most of a slow bar's extra time, or CPROF_NONE. */
static uint32_t
give_verdict (CprofDetails *self, const Subject *subject)
{
  GArray *children = subject->inside->children;
  int64_t extra_ns = length_ns (subject->bar) - length_ns (&subject->typical);
  int64_t most_ns = subject->inside->self_ns - subject->typical_inside->self_ns;
  uint32_t culprit = CPROF_NONE;
  g_autofree char *extra = NULL;
  g_autofree char *most = NULL;
  g_autofree char *name = NULL;

  if (extra_ns <= length_ns (&subject->typical) / 2)
    return CPROF_NONE;
  for (guint i = 0; i < MIN (children->len, CPROF_DETAILS_MAX_LISTED); i++)
    {
      const CprofChild *child = &g_array_index (children, CprofChild, i);
      int64_t child_extra_ns = child->total_ns - typical_child_ns (subject, child->site);

      if (child_extra_ns > most_ns)
        {
          most_ns = child_extra_ns;
          culprit = child->site;
        }
    }
  extra = cprof_text_duration (extra_ns);
  most = cprof_text_duration (most_ns);
  name = cprof_word_site (subject->track->catalog, culprit);
  if (culprit == CPROF_NONE)
    /* Translators: a length of time. */
    self->verdict = g_strdup_printf (_ ("%s longer than is typical."), extra);
  else
    /* Translators: a length of time, the name of a section inside this one, and another length. */
    self->verdict =
        g_strdup_printf (_ ("%s longer than is typical. “%s” took %s more."), extra, name, most);
  return culprit;
}

static void
add_children (CprofDetails *self, const Subject *subject)
{
  GArray *children = subject->inside->children;
  gboolean compares = subject->typical_inside != NULL;
  uint32_t culprit = compares ? give_verdict (self, subject) : CPROF_NONE;
  double whole_ns = MAX (length_ns (subject->bar), 1);
  CprofDetailsRow *row;

  if (children->len == 0)
    return;
  /* Translators: a column of lengths in the selected bar, beside one called "Typical". */
  cprof_details_add_group (self, _ ("Children"), compares ? _ ("This One") : NULL,
                           compares ? _ ("Typical") : NULL);
  for (guint i = 0; i < MIN (children->len, CPROF_DETAILS_MAX_LISTED); i++)
    {
      const CprofChild *child = &g_array_index (children, CprofChild, i);
      g_autofree char *name = cprof_word_site (subject->track->catalog, child->site);
      g_autofree char *count = cprof_word_count (child->n_calls);

      row = cprof_details_add_link (
          self,
          child->n_calls > 1 ? g_strdup_printf ("%s ×%s", name, count) : g_steal_pointer (&name),
          cprof_text_duration (child->total_ns), link_child (subject, child->site));
      row->share = child->total_ns / whole_ns;
      row->stands_out = child->site == culprit;
      if (compares)
        row->beside = cprof_text_duration (typical_child_ns (subject, child->site));
    }
  if (children->len > CPROF_DETAILS_MAX_LISTED)
    {
      row = cprof_details_add_fact (self, _ ("Not listed"),
                                    cprof_word_count (children->len - CPROF_DETAILS_MAX_LISTED));
      row->beside = compares ? g_strdup ("") : NULL;
    }
  row = cprof_details_add_fact (self, _ ("Self"), cprof_text_duration (subject->inside->self_ns));
  row->share = subject->inside->self_ns / whole_ns;
  if (compares)
    row->beside = cprof_text_duration (subject->typical_inside->self_ns);
}

static void
add_notes (CprofDetails *self, const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", MAX_NOTE_LINES);

  for (size_t i = 0; lines[i] != NULL; i++)
    cprof_details_add_fact (self, _ ("Annotation"), cprof_word_text (lines[i]));
}

static void
add_place (CprofDetails *self, const Subject *subject)
{
  const CprofBar *bar = subject->bar;

  cprof_details_add_fact (self,
                          subject->track->kind == CPROF_TRACK_MARKS ? _ ("Time") : _ ("Start"),
                          cprof_word_time (bar->start_ns, CLAMP (length_ns (bar) / 10, 1, 1000)));
  if (bar->thread != CPROF_NONE)
    cprof_details_add_fact (self, _ ("Thread"),
                            cprof_word_thread_and_id (subject->track->catalog, bar->thread));
  if (subject->track->kind == CPROF_TRACK_ASYNC)
    cprof_details_add_fact (self, _ ("Async id"),
                            g_strdup_printf ("%" G_GUINT64_FORMAT, bar->async_id));
  if (bar->note.text != NULL)
    add_notes (self, bar->note.text);
}

static void
describe_stretch (CprofDetails *self, Subject *subject, const CprofDetailsQuestion *question,
                  const CprofProgress *progress)
{
  const CprofBar *bar = subject->bar;
  const CprofSectionStats *stats =
      question->summary != NULL ? cprof_summary_find_section (question->summary, bar->site) : NULL;

  subject->inside = cprof_bar_details_new (subject->trace, bar);
  find_typical (subject, question->whole_summary, progress);
  if (subject->typical_inside != NULL)
    cprof_details_add_link (self, g_strdup (_ ("Typical")),
                            cprof_text_duration (length_ns (&subject->typical)),
                            cprof_selection_of_bar (subject->trace, &subject->typical));
  add_place (self, subject);
  if (subject->track->kind != CPROF_TRACK_ASYNC)
    cprof_details_add_critical_path (self, question);
  add_children (self, subject);
  /* An async section takes no one thread's time. */
  if (subject->track->kind != CPROF_TRACK_ASYNC)
    cprof_details_add_inside (self, question, progress);
  cprof_details_add_group (self, _ ("Where the Time Went"), NULL, NULL);
  cprof_details_add_waits (self, length_ns (bar), subject->inside->wait_ns,
                           subject->inside->preempted_ns);
  cprof_details_add_part (self, _ ("Recorder’s overhead"), subject->inside->overhead_ns,
                          length_ns (bar));
  if (stats != NULL && subject->track->kind != CPROF_TRACK_FRAMES)
    cprof_details_add_statistics (self, stats, question->filter);
  cprof_bar_details_free (subject->inside);
  g_clear_pointer (&subject->typical_inside, cprof_bar_details_free);
}

void
cprof_details_describe_bar (CprofDetails *self, const CprofDetailsQuestion *question,
                            const CprofProgress *progress)
{
  const CprofBar *bar = &question->selection.bar;
  const CprofTrack *track = cprof_trace_track_by_id (question->trace, bar->track_id);
  Subject subject = { question->trace, track, bar };

  self->title = cprof_word_bar (track, bar->site, bar->index);
  if (track->kind != CPROF_TRACK_MARKS)
    cprof_details_add_duration (
        self, bar->ending == CPROF_EDGE_END_UNFINISHED ? _ ("Unfinished after") : _ ("Length"),
        length_ns (bar));
  if (track->kind == CPROF_TRACK_SAMPLES)
    {
      cprof_details_add_fact (self, _ ("Samples"), cprof_word_count (bar->n_samples));
      add_place (self, &subject);
      if (question->summary != NULL)
        cprof_details_describe_function (self, question, track->event, bar->site);
    }
  else if (track->kind == CPROF_TRACK_MARKS || track->kind == CPROF_TRACK_WAITS)
    add_place (self, &subject);
  else
    describe_stretch (self, &subject, question, progress);
  if (track->kind == CPROF_TRACK_WAITS)
    cprof_details_explain_wait (self, question);
}
