/* Merges each thread's X events and B and E pairs into sections that nest, and pushes them. What
 * overlaps the end of an earlier section becomes a span. */
#include "io/import/chrome/chrome.h"

#define N_BATCHED 512
/* An overlap is put down to rounding if it is within a microsecond, and under a tenth of the
 * section that it would displace. */
#define ROUNDING_NS 1000
#define ROUNDING_SHARE 10

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t label;
  uint32_t end_label;
  /* Indexes of the two edges, or 0. They tell what a section of no length lies in. */
  uint32_t first_edge;
  uint32_t last_edge;
  gboolean is_unfinished;
} Section;

/* How far the finished sections of one site reach on one thread. */
typedef struct
{
  int64_t end_ns;
  uint32_t thread; /* counted from 1 */
} Reach;

typedef struct
{
  CprofChrome *chrome;
  CprofSink *sink;
  int64_t origin_ns;
  uint32_t thread;
  Reach *reaches;
  uint64_t n_done;
  uint64_t n_mended;
  CPROF_LIST (Section) open;
  size_t n_batched;
  CprofEdge batch[N_BATCHED];
} Nester;

static void
flush (Nester *self)
{
  if (self->n_batched > 0)
    cprof_sink_push_edges (self->sink, self->thread, self->batch, self->n_batched);
  self->n_batched = 0;
}

static inline void
push_edge (Nester *self, int64_t time_ns, uint32_t site, CprofEdgeKind kind)
{
  if (self->n_batched == N_BATCHED)
    flush (self);
  self->batch[self->n_batched++] = (CprofEdge){ time_ns - self->origin_ns, site, kind };
}

static inline void
close_innermost (Nester *self)
{
  const Section *section = &self->open.items[--self->open.length];

  push_edge (self, section->end_ns, CPROF_NONE,
             section->is_unfinished ? CPROF_EDGE_END_UNFINISHED : CPROF_EDGE_END);
}

static inline gboolean
is_over (const Section *open, const Section *next)
{
  if (open->end_ns != next->start_ns)
    return open->end_ns < next->start_ns;
  /* It lasts as long as its parent, or as the trace. */
  if (open->is_unfinished && open->last_edge == CPROF_CHROME_NO_END)
    return FALSE;
  return !(next->end_ns == next->start_ns && next->last_edge != 0
           && open->last_edge > MAX (next->first_edge, next->last_edge));
}

/* Many tracers round "ts" and "dur" separately, so an X event may end just after its parent does,
 * or just after its next sibling starts. The late end is moved back. Otherwise the section would
 * become a span, and its children would count for its parent. */
static void
mend_rounding (Nester *self, Section *section)
{
  while (self->open.length > 0)
    {
      Section *open = &self->open.items[self->open.length - 1];
      int64_t most_ns = (section->end_ns - section->start_ns - 1) / ROUNDING_SHARE;

      if (section->end_ns <= open->end_ns)
        return;
      if (section->end_ns - open->end_ns <= MIN (most_ns, ROUNDING_NS))
        section->end_ns = open->end_ns;
      else if (open->end_ns - section->start_ns <= MIN (most_ns, ROUNDING_NS - 1))
        {
          open->end_ns = section->start_ns;
          close_innermost (self);
        }
      else
        return;
      self->n_mended++;
    }
}

static inline void
add_section (Nester *self, Section section)
{
  CprofChrome *chrome = self->chrome;
  uint32_t site = cprof_chrome_number (chrome, section.label);
  Reach *reach = &self->reaches[site];
  CprofNote note = { NULL, CPROF_NO_COLOR };
  int64_t limit_ns = chrome->importer->last_ns;
  gboolean is_recursive;

  while (self->open.length > 0 && is_over (&self->open.items[self->open.length - 1], &section))
    close_innermost (self);
  if (section.first_edge == 0 && section.end_ns != CPROF_CHROME_UNFINISHED)
    mend_rounding (self, &section);
  if (self->open.length > 0)
    limit_ns = self->open.items[self->open.length - 1].end_ns;

  if (section.end_ns == CPROF_CHROME_UNFINISHED)
    {
      section.is_unfinished = TRUE;
      section.end_ns = limit_ns;
      section.last_edge = self->open.length > 0 ? self->open.items[self->open.length - 1].last_edge
                                                : CPROF_CHROME_NO_END;
    }
  is_recursive = reach->thread == self->thread + 1 && reach->end_ns >= section.end_ns;
  if (!is_recursive && !section.is_unfinished)
    *reach = (Reach){ section.end_ns, self->thread + 1 };
  if ((section.label | section.end_label) & CPROF_CHROME_NOTED)
    note = cprof_chrome_join_notes (chrome, section.label, section.end_label);

  if (section.end_ns > limit_ns)
    {
      CprofEvent span = {
        .kind = CPROF_EVENT_OVERLAP,
        .thread = self->thread,
        .time_ns = section.start_ns - self->origin_ns,
        .length_ns = section.end_ns - section.start_ns,
        .site = site,
        .flags = (section.is_unfinished ? CPROF_ENDING_UNFINISHED : 0)
                 | (is_recursive ? CPROF_SPAN_RECURSIVE : 0),
        .note = note,
      };

      cprof_sink_push (self->sink, &span);
      return;
    }

  if (self->open.length == CPROF_IMPORT_MAX_DEPTH)
    cprof_importer_fail_depth (chrome->importer, 0);
  *CPROF_LIST_ADD (&self->open) = section;
  push_edge (self, section.start_ns, site, CPROF_EDGE_BEGIN);
  if (note.text != NULL || note.rgb != CPROF_NO_COLOR)
    {
      flush (self);
      cprof_sink_push_note (self->sink, self->thread, &note);
    }
}

gboolean
cprof_chrome_slice_precedes (const void *a, const void *b)
{
  const CprofChromeSlice *x = a;
  const CprofChromeSlice *y = b;

  if (x->start_ns != y->start_ns)
    return x->start_ns < y->start_ns;
  return x->end_ns != y->end_ns ? x->end_ns > y->end_ns : x->order < y->order;
}

static inline gboolean
holds (const CprofChromeSlice *outer, const CprofChromeSlice *inner)
{
  return outer->start_ns <= inner->start_ns && outer->end_ns >= inner->end_ns
         && inner->start_ns < inner->end_ns
         && (outer->start_ns != inner->start_ns || outer->end_ns != inner->end_ns);
}

/* Of two X events with the same times the first is the parent, unless the thread's other events
 * show that the writer lists children first. cprof's own export lists children first, except in
 * such ties. */
static void
sort_slices (const CprofChrome *chrome, CprofChromeThread *thread)
{
  CprofChromeSlice *slices = thread->slices.items;
  size_t n_parents_first = 0;
  size_t n_children_first = 0;

  for (size_t i = 1; i < thread->slices.length; i++)
    {
      n_parents_first += holds (&slices[i - 1], &slices[i]);
      n_children_first += holds (&slices[i], &slices[i - 1]);
    }
  if (n_children_first > 4 * n_parents_first && !chrome->is_own)
    for (size_t i = 0; i < thread->slices.length; i++)
      slices[i].order = CPROF_CHROME_MAX_ORDER - slices[i].order;
  CPROF_LIST_SORT (&thread->slices, cprof_chrome_slice_precedes);
}

/* Finds the first begin from edge @index on. Returns FALSE if there is none. */
static inline gboolean
find_pair (const CprofChromeThread *thread, size_t *index, Section *section)
{
  const CprofChromeEdge *edges = thread->edges.items;
  const CprofChromeEdge *begin;

  while (*index < thread->edges.length && edges[*index].is_end)
    ++*index;
  if (*index == thread->edges.length)
    return FALSE;

  begin = &edges[*index];
  *section = (Section){ begin->time_ns, CPROF_CHROME_UNFINISHED, begin->label, 0, ++*index };
  if (begin->order != CPROF_CHROME_NO_END)
    {
      section->end_ns = edges[begin->order].time_ns;
      section->end_label = edges[begin->order].label;
      section->last_edge = begin->order + 1;
    }
  return TRUE;
}

static inline gboolean
goes_first (const Section *pair, const CprofChromeSlice *slice)
{
  if (pair->start_ns != slice->start_ns)
    return pair->start_ns < slice->start_ns;
  /* A B and E pair of no length goes first, so that it does not delay a longer pair after it. */
  return pair->end_ns >= slice->end_ns || pair->end_ns == pair->start_ns;
}

static void
push_sections (Nester *self, const CprofChromeThread *thread)
{
  CprofImporter *importer = self->chrome->importer;
  size_t next_edge = 0;
  size_t next_slice = 0;
  Section pair = { 0 };
  gboolean has_pair = find_pair (thread, &next_edge, &pair);

  while ((has_pair || next_slice < thread->slices.length)
         && cprof_importer_step (importer, self->n_done++, self->chrome->n_records))
    {
      Section next;

      if (has_pair
          && (next_slice == thread->slices.length
              || goes_first (&pair, &thread->slices.items[next_slice])))
        {
          next = pair;
          has_pair = find_pair (thread, &next_edge, &pair);
        }
      else
        {
          const CprofChromeSlice *slice = &thread->slices.items[next_slice++];

          next = (Section){ slice->start_ns, slice->end_ns, slice->label,
                            .is_unfinished = slice->is_unfinished };
        }
      add_section (self, next);
      importer->has_content = TRUE;
    }

  while (self->open.length > 0)
    close_innermost (self);
  flush (self);
}

static gboolean
point_precedes (const void *a, const void *b)
{
  const CprofPoint *x = a;
  const CprofPoint *y = b;

  return x->time_ns != y->time_ns ? x->time_ns < y->time_ns : x->thread < y->thread;
}

static void
push_points (Nester *self, CprofChromeThread *thread)
{
  CprofImporter *importer = self->chrome->importer;

  CPROF_LIST_SORT (&thread->points, point_precedes);
  for (size_t i = 0; i < thread->points.length
                     && cprof_importer_step (importer, self->n_done++, self->chrome->n_records);
       i++)
    {
      CprofPoint *point = &thread->points.items[i];

      point->time_ns -= self->origin_ns;
      point->thread = self->thread;
      cprof_sink_push_point (self->sink, point);
      importer->has_content = TRUE;
    }
}

void
cprof_chrome_push_sections (CprofChrome *chrome)
{
  CprofImporter *importer = chrome->importer;
  g_autofree uint32_t *by_name = g_new0 (uint32_t, importer->names.n_names + 1);
  g_autofree Reach *reaches = g_new0 (Reach, chrome->sites.length + 1);
  Nester self = { chrome, importer->sink, importer->first_ns, .reaches = reaches };

  for (; self.thread < chrome->threads.length && importer->input.error == NULL; self.thread++)
    {
      CprofChromeThread *thread = &chrome->threads.items[self.thread];

      cprof_chrome_pair (chrome, thread, by_name);
      sort_slices (chrome, thread);
      push_sections (&self, thread);
      push_points (&self, thread);

      /* Freed thread by thread, since the sink's memory grows meanwhile. */
      CPROF_LIST_CLEAR (&thread->edges);
      CPROF_LIST_CLEAR (&thread->slices);
      CPROF_LIST_CLEAR (&thread->points);
    }
  if (self.n_mended > 0)
    cprof_catalog_warn (importer->catalog, "import.rounding",
                        "the times seem rounded; to make sections nest, %" G_GUINT64_FORMAT
                        " end%s moved by at most a microsecond",
                        self.n_mended, self.n_mended == 1 ? "" : "s");
  CPROF_LIST_CLEAR (&self.open);
}
