/* The summarizer: counts points and samples itself, and hands sections to their own tally. */
#include "analysis/summary.h"

#include "analysis/functions.h"
#include "analysis/heap/tally.h"
#include "analysis/locks.h"
#include "analysis/preemptions.h"
#include "analysis/section-tally.h"
#include "analysis/waits.h"
#include "events/sample-extent.h"
#include "util/pair-map.h"

#include <math.h>

typedef struct
{
  gboolean has_events;
  gboolean has_frame;
  int64_t frame_ns;
  int64_t wait_ns;
  int64_t preempted_ns;
  double weight;
} Thread;

typedef struct
{
  CprofSeriesStats stats;
  double sum;
  int64_t last_ns;
} Series;

typedef struct
{
  double weight;
  uint64_t n_samples;
} StackTally;

typedef struct
{
  CprofExtentKind extent;
  gboolean is_main;
  GArray *stacks; /* of StackTally; NULL before the first sample */
} Event;

/* A sample whose tally is on its way into the cache. */
typedef struct
{
  GArray *stacks;
  uint32_t stack;
  double weight;
} OwedSample;

#define MAX_OWED_SAMPLES 32

struct CprofSummarizer
{
  CprofSink sink;
  CprofCatalog *catalog;
  int64_t start_ns;
  int64_t end_ns;
  CprofSectionTally *sections;
  CprofHeapTally *heap;
  CprofLockTally *locks;
  GArray *threads;
  GArray *events;
  CprofPreemptions preemptions;
  CprofWaitTally waits;
  GArray *snapshots;
  GArray *series;
  CprofPairMap series_numbers[CPROF_EVENT_FRAME + 1]; /* by kind, then (process, site) */
  OwedSample owed[MAX_OWED_SAMPLES];
  guint n_owed;
};

static Thread *
note_event (CprofSummarizer *self, uint32_t number, int64_t start_ns, int64_t end_ns)
{
  Thread *thread;

  if (start_ns != CPROF_UNKNOWN)
    {
      self->start_ns = MIN (self->start_ns, start_ns);
      self->end_ns = MAX (self->end_ns, end_ns);
    }
  if (number >= self->threads->len)
    g_array_set_size (self->threads, number + 1);
  thread = &g_array_index (self->threads, Thread, number);
  thread->has_events = TRUE;
  return thread;
}

static void
take_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  CprofSummarizer *self = (CprofSummarizer *) sink;

  if (n_edges == 0)
    return;
  note_event (self, thread, edges[0].time_ns, edges[n_edges - 1].time_ns);
  cprof_section_tally_edges (self->sections, thread, edges, n_edges);
  cprof_heap_tally_edges (self->heap, thread, edges, n_edges);
}

static Series *
find_series (CprofSummarizer *self, const CprofEvent *point)
{
  uint32_t process = cprof_catalog_thread (self->catalog, point->thread)->process;
  uint32_t number = cprof_pair_map_add (&self->series_numbers[point->kind], process, point->site,
                                        self->series->len);

  if (number == self->series->len)
    {
      Series series = { { point->kind, point->site, process, 0, NAN, NAN, NAN, NAN } };

      g_array_append_val (self->series, series);
    }
  return &g_array_index (self->series, Series, number);
}

static void
add_value (Series *series, int64_t time_ns, double value)
{
  if (!isfinite (value))
    return;
  series->stats.n_values++;
  series->stats.min = fmin (series->stats.min, value);
  series->stats.max = fmax (series->stats.max, value);
  series->sum += value;
  series->stats.mean = series->sum / (double) series->stats.n_values;
  if (time_ns >= series->last_ns)
    {
      series->stats.last = value;
      series->last_ns = time_ns;
    }
}

static void
take_frame (CprofSummarizer *self, Thread *thread, const CprofEvent *frame)
{
  add_value (find_series (self, frame), frame->time_ns,
             thread->has_frame ? (double) (frame->time_ns - thread->frame_ns) : NAN);
  thread->has_frame = TRUE;
  thread->frame_ns = frame->time_ns;
}

static void
tally_owed_samples (CprofSummarizer *self)
{
  for (const OwedSample *owed = self->owed; owed < self->owed + self->n_owed; owed++)
    {
      StackTally *tally = &g_array_index (owed->stacks, StackTally, owed->stack);

      tally->weight += owed->weight;
      tally->n_samples++;
    }
  self->n_owed = 0;
}

uint32_t
cprof_main_event (CprofCatalog *catalog)
{
  for (uint32_t i = 0; i < cprof_catalog_n_events (catalog); i++)
    if (!cprof_catalog_event_is (catalog, i, CPROF_SAMPLED_WAITS))
      return i;
  return CPROF_NONE;
}

static void
take_sample (CprofSummarizer *self, const CprofEvent *sample)
{
  int64_t start_ns = sample->time_ns, end_ns = sample->time_ns;
  Event *event;

  if (sample->event >= self->events->len)
    g_array_set_size (self->events, sample->event + 1);
  event = &g_array_index (self->events, Event, sample->event);
  if (event->stacks == NULL)
    {
      event->stacks = g_array_new (FALSE, TRUE, sizeof (StackTally));
      event->is_main = sample->event == cprof_main_event (self->catalog);
      event->extent = cprof_extent_kind (cprof_catalog_event (self->catalog, sample->event));
    }
  if (sample->stack >= event->stacks->len)
    g_array_set_size (event->stacks, sample->stack + 1);
  if (self->n_owed == MAX_OWED_SAMPLES)
    tally_owed_samples (self);
  __builtin_prefetch (&g_array_index (event->stacks, StackTally, sample->stack), 1);
  self->owed[self->n_owed++] = (OwedSample){ event->stacks, sample->stack, sample->weight };

  if (event->extent == CPROF_EXTENT_WAIT)
    cprof_wait_tally_add (&self->waits, self->catalog, sample);
  if (event->extent == CPROF_EXTENT_WAIT && sample->time_ns != CPROF_UNKNOWN)
    {
      cprof_sample_extent (event->extent, sample, CPROF_UNKNOWN, &start_ns, &end_ns);
      cprof_preemptions_add (&self->preemptions, self->catalog, sample);
    }
  note_event (self, sample->thread, start_ns, end_ns)->weight +=
      event->is_main ? sample->weight : 0;
}

static Thread *
note_thread (CprofSummarizer *self, const CprofEvent *event)
{
  return note_event (self, event->thread, event->time_ns, cprof_event_end_ns (event));
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  CprofSummarizer *self = (CprofSummarizer *) sink;

  switch (event->kind)
    {
    case CPROF_EVENT_SAMPLE:
      take_sample (self, event);
      break;
    case CPROF_EVENT_WAIT:
      note_thread (self, event)->wait_ns += event->length_ns;
      if (event->flags & CPROF_WAS_PREEMPTED)
        note_thread (self, event)->preempted_ns += event->length_ns;
      cprof_preemptions_add (&self->preemptions, self->catalog, event);
      cprof_section_tally_wait (self->sections, event);
      break;
    case CPROF_EVENT_BLOCKED_CALL:
      note_thread (self, event);
      cprof_wait_tally_add (&self->waits, self->catalog, event);
      break;
    case CPROF_EVENT_OVERLAP:
    case CPROF_EVENT_ASYNC:
      note_thread (self, event);
      cprof_section_tally_span (self->sections, event);
      cprof_heap_tally_add (self->heap, event);
      break;
    case CPROF_EVENT_ALLOC:
      note_thread (self, event);
      cprof_heap_tally_add (self->heap, event);
      break;
    case CPROF_EVENT_FREE:
    case CPROF_EVENT_HEAP_COUNT:
    case CPROF_EVENT_HEAP_END:
      cprof_heap_tally_add (self->heap, event);
      break;
    case CPROF_EVENT_SNAPSHOT:
    case CPROF_EVENT_SNAPSHOT_RESIDENT:
    case CPROF_EVENT_SNAPSHOT_HEAP:
      note_thread (self, event);
      g_array_append_vals (self->snapshots,
                           &(CprofSnapshotStats){ cprof_event_to_point (event), CPROF_UNKNOWN }, 1);
      break;
    case CPROF_EVENT_PLOT:
    case CPROF_EVENT_PLOT_BYTES:
      note_thread (self, event);
      add_value (find_series (self, event), event->time_ns, event->value);
      break;
    case CPROF_EVENT_MARK:
      note_thread (self, event);
      find_series (self, event)->stats.n_values++;
      break;
    case CPROF_EVENT_FRAME:
      take_frame (self, note_thread (self, event), event);
      break;
    case CPROF_EVENT_CONTENTION:
      note_thread (self, event);
      cprof_lock_tally_add (self->locks, event);
      break;
    case CPROF_EVENT_NOTE:
    case CPROF_EVENT_WAKE:
    case CPROF_EVENT_FLOW_OUT:
    case CPROF_EVENT_FLOW_IN:
      break;
    }
}

static void
clear_event (gpointer data)
{
  g_clear_pointer (&((Event *) data)->stacks, g_array_unref);
}

CprofSummarizer *
cprof_summarizer_new (CprofCatalog *catalog, CprofSummaryFlags flags)
{
  CprofSummarizer *self = g_new0 (CprofSummarizer, 1);

  self->sink = (CprofSink){ take_edges, take_event, CPROF_KIND (CPROF_EVENT_NOTE) };
  self->catalog = cprof_catalog_ref (catalog);
  self->start_ns = INT64_MAX;
  self->end_ns = CPROF_UNKNOWN;
  self->sections = cprof_section_tally_new (catalog, (flags & CPROF_SUMMARY_PATHS) != 0);
  self->locks = cprof_lock_tally_new (catalog);
  self->heap = cprof_heap_tally_new (catalog);
  self->threads = g_array_new (FALSE, TRUE, sizeof (Thread));
  self->events = g_array_new (FALSE, TRUE, sizeof (Event));
  g_array_set_clear_func (self->events, clear_event);
  self->snapshots = g_array_new (FALSE, FALSE, sizeof (CprofSnapshotStats));
  self->series = g_array_new (FALSE, FALSE, sizeof (Series));
  return self;
}

CprofSink *
cprof_summarizer_input (CprofSummarizer *self)
{
  return &self->sink;
}

void
cprof_summarizer_free (CprofSummarizer *self)
{
  cprof_section_tally_free (self->sections);
  cprof_heap_tally_free (self->heap);
  cprof_lock_tally_free (self->locks);
  g_array_unref (self->threads);
  g_array_unref (self->events);
  cprof_preemptions_clear (&self->preemptions);
  cprof_wait_tally_clear (&self->waits);
  g_array_unref (self->snapshots);
  g_array_unref (self->series);
  for (size_t i = 0; i < G_N_ELEMENTS (self->series_numbers); i++)
    cprof_pair_map_clear (&self->series_numbers[i]);
  cprof_catalog_unref (self->catalog);
  g_free (self);
}

static GArray *
list_threads (CprofSummarizer *self)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CprofThreadStats));
  gboolean has_waits = cprof_catalog_info (self->catalog)->has_waits;

  for (guint i = 0; i < self->threads->len; i++)
    {
      const Thread *thread = &g_array_index (self->threads, Thread, i);
      CprofThreadStats stats = { i, has_waits ? thread->wait_ns : CPROF_UNKNOWN,
                                 has_waits ? thread->preempted_ns : CPROF_UNKNOWN };

      stats.weight = thread->weight;
      if (thread->has_events)
        g_array_append_val (list, stats);
    }
  return list;
}

static CprofEventStats
describe_event (CprofCatalog *catalog, uint32_t number, const GArray *tallies)
{
  CprofEventStats stats = { number, .stack_weights = g_array_new (FALSE, TRUE, sizeof (double)) };
  guint n_stacks = tallies != NULL ? tallies->len : 0;
  g_autofree guint8 *is_cut = g_new (guint8, n_stacks);

  g_array_set_size (stats.stack_weights, n_stacks);
  for (guint i = 0; i < n_stacks; i++)
    {
      const StackTally *tally = &g_array_index (tallies, StackTally, i);
      const CprofStack *stack = cprof_catalog_stack (catalog, i);
      uint32_t flags = cprof_catalog_site (catalog, stack->site)->flags;

      is_cut[i] =
          (flags & CPROF_SITE_TRUNCATED) || (stack->parent != CPROF_NONE && is_cut[stack->parent]);
      g_array_index (stats.stack_weights, double, i) = tally->weight;
      stats.weight += tally->weight;
      stats.n_samples += tally->n_samples;
      stats.n_truncated += is_cut[i] ? tally->n_samples : 0;
      stats.n_unnamed += flags & CPROF_SITE_UNNAMED ? tally->n_samples : 0;
    }
  cprof_functions_fill (catalog, &stats);
  return stats;
}

static void
clear_event_stats (gpointer data)
{
  CprofEventStats *stats = data;

  g_array_unref (stats->functions);
  g_array_unref (stats->stack_weights);
  g_clear_pointer (&stats->places, g_array_unref);
  g_clear_pointer (&stats->preempted_weights, g_array_unref);
}

/* Returns the StackTally of each stack for one of the heap's events, or NULL for any other. */
static GArray *
tally_heap_event (const CprofSummary *summary, uint32_t event)
{
  CprofHeapMeasure measure;
  const CprofHeapStats *heap = cprof_summary_heap_of_event (summary, event, &measure);
  GArray *tallies = heap != NULL ? g_array_new (FALSE, TRUE, sizeof (StackTally)) : NULL;

  for (guint i = 0; heap != NULL && i < heap->stacks->len; i++)
    {
      const CprofHeapCosts *costs = &g_array_index (heap->stacks, CprofHeapCosts, i);

      if (costs->stack == CPROF_NONE)
        continue;
      g_array_set_size (tallies, MAX (tallies->len, costs->stack + 1));
      g_array_index (tallies, StackTally, costs->stack) = (StackTally){
        .weight = round (cprof_heap_costs_value (costs, measure)),
        .n_samples = cprof_heap_costs_sum (costs, measure)->n_samples,
      };
    }
  return tallies;
}

static GArray *
list_events (CprofSummarizer *self, const CprofSummary *summary)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CprofEventStats));

  g_array_set_clear_func (list, clear_event_stats);
  g_array_set_size (self->events, cprof_catalog_n_events (self->catalog));
  for (guint i = 0; i < self->events->len; i++)
    {
      g_autoptr (GArray) of_heap = tally_heap_event (summary, i);
      CprofEventStats stats = describe_event (
          self->catalog, i, of_heap ?: g_array_index (self->events, Event, i).stacks);

      if (cprof_catalog_event (self->catalog, i)->flags & CPROF_SAMPLED_WAITS)
        cprof_preemptions_fill (&self->preemptions, &stats);
      g_array_append_val (list, stats);
    }
  return list;
}

static int
compare_snapshots (gconstpointer a, gconstpointer b)
{
  const CprofSnapshotStats *x = a, *y = b;

  return CPROF_COMPARE (x->point.time_ns, y->point.time_ns)
             ?: CPROF_COMPARE (x->point.kind, y->point.kind);
}

static GArray *
list_snapshots (CprofSummarizer *self)
{
  enum
  {
    N_KINDS = CPROF_EVENT_SNAPSHOT_HEAP + 1
  };
  size_t n_processes = cprof_catalog_n_processes (self->catalog);
  g_autofree const CprofPoint **latest = g_new0 (const CprofPoint *, n_processes *N_KINDS);
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CprofSnapshotStats));

  g_array_sort (self->snapshots, compare_snapshots);
  g_array_append_vals (list, self->snapshots->data, self->snapshots->len);
  for (guint i = 0; i < list->len; i++)
    {
      CprofSnapshotStats *stats = &g_array_index (list, CprofSnapshotStats, i);
      size_t process = cprof_catalog_thread (self->catalog, stats->point.thread)->process;
      const CprofPoint **previous = &latest[process * N_KINDS + stats->point.kind];

      if (*previous != NULL)
        stats->growth_bytes = (int64_t) (stats->point.bytes - (*previous)->bytes);
      *previous = &stats->point;
    }
  return list;
}

static int
compare_series (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofSeriesStats *x = a, *y = b;

  return CPROF_COMPARE (x->process, y->process)
             ?: CPROF_COMPARE (x->kind, y->kind)
                    ?: strcmp (cprof_catalog_site (catalog, x->site)->name,
                               cprof_catalog_site (catalog, y->site)->name);
}

static GArray *
list_series (CprofSummarizer *self)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CprofSeriesStats));

  for (guint i = 0; i < self->series->len; i++)
    g_array_append_val (list, g_array_index (self->series, Series, i).stats);
  g_array_sort_with_data (list, compare_series, self->catalog);
  return list;
}

CprofSummary *
cprof_summarizer_snapshot (CprofSummarizer *self)
{
  CprofSummary *summary = g_atomic_rc_box_new0 (CprofSummary);

  tally_owed_samples (self);
  summary->catalog = cprof_catalog_ref (self->catalog);
  summary->start_ns = self->end_ns == CPROF_UNKNOWN ? CPROF_UNKNOWN : self->start_ns;
  summary->end_ns = self->end_ns;
  summary->threads = list_threads (self);
  summary->heap = cprof_heap_tally_summarize (self->heap);
  summary->events = list_events (self, summary);
  cprof_wait_tally_fill (&self->waits, summary);
  summary->snapshots = list_snapshots (self);
  summary->series = list_series (self);
  cprof_lock_tally_fill (self->locks, summary);
  cprof_section_tally_fill (self->sections, summary);
  cprof_heap_tally_fill_sections (self->heap, summary);
  return summary;
}

void
cprof_summarizer_merge_sections (CprofSummarizer *self, CprofSummarizer *other)
{
  for (guint i = 0; i < other->threads->len; i++)
    if (g_array_index (other->threads, Thread, i).has_events)
      note_event (self, i, other->start_ns, other->end_ns);
  cprof_section_tally_merge (self->sections, other->sections);
}

void
cprof_summarizer_add_digest (CprofSummarizer *self, uint32_t thread, const CprofSegment *segment,
                             const CprofDigest *digest)
{
  note_event (self, thread, segment->start_ns, segment->end_ns);
  cprof_section_tally_add_digest (self->sections, thread, digest);
}

CprofSummary *
cprof_summary_ref (CprofSummary *summary)
{
  return g_atomic_rc_box_acquire (summary);
}

static void
clear_summary (gpointer data)
{
  CprofSummary *summary = data;

  g_array_unref (summary->threads);
  g_array_unref (summary->sections);
  g_array_unref (summary->events);
  g_array_unref (summary->waits);
  g_array_unref (summary->preemptions);
  g_array_unref (summary->deadlocks);
  g_array_unref (summary->snapshots);
  g_array_unref (summary->series);
  g_array_unref (summary->paths);
  g_clear_pointer (&summary->heap, cprof_heap_summary_free);
  g_array_unref (summary->locks);
  g_array_unref (summary->idle_waits);
  cprof_catalog_unref (summary->catalog);
}

void
cprof_summary_unref (CprofSummary *summary)
{
  g_atomic_rc_box_release_full (summary, clear_summary);
}

const CprofSectionStats *
cprof_summary_find_section (const CprofSummary *summary, uint32_t site)
{
  for (guint i = 0; i < summary->sections->len; i++)
    if (g_array_index (summary->sections, CprofSectionStats, i).site == site)
      return &g_array_index (summary->sections, CprofSectionStats, i);
  return NULL;
}
