/* Pairs begins with ends and pushes events to the sink: at once if their lane is in order, and
 * otherwise sorted, at the end. */
#include "io/import/perfetto/perfetto.h"

#define N_BATCHED 512
/* An async section looks this far out for one of its own name. */
#define MAX_SEARCH 256

struct CprofPftraceOpen
{
  int64_t start_ns;
  uint64_t id;
  uint32_t site;
  uint32_t flags;
  CprofOpenNote note;
  /* The finished spans of the same site inside it, or NULL. They are recursive only if it ends. */
  GArray *repeats;
};

/* The sink's promises are kept by these, whatever the file says. */
typedef struct
{
  int64_t edge_ns;
  int64_t mark_ns;
  int64_t frame_ns;
  int64_t wait_ns;
  gboolean has_edges;
} Reached;

struct CprofPftraceOutput
{
  CprofImporter *importer;
  CPROF_LIST (Reached) threads;
  CprofMap sample_times; /* by thread and event: the last, plus 1 */
  CPROF_LIST (CprofPftraceItem) held;
  GStringChunk *held_notes;
  CPROF_LIST (CprofPftraceFlowStep) flow_steps;
  uint32_t batch_thread;
  size_t n_batched;
  CprofEdge batch[N_BATCHED];
};

CprofPftraceOutput *
cprof_pftrace_output_new (CprofImporter *importer)
{
  CprofPftraceOutput *self = g_new0 (CprofPftraceOutput, 1);

  self->importer = importer;
  self->held_notes = g_string_chunk_new (4096);
  return self;
}

/* The file may have changed since the survey. */
static inline int64_t
from_start (const CprofPftraceOutput *self, int64_t time_ns)
{
  return CLAMP (time_ns, self->importer->first_ns, self->importer->last_ns)
         - self->importer->first_ns;
}

static inline Reached *
find_thread (CprofPftraceOutput *self, uint32_t thread)
{
  while (self->threads.length <= thread)
    *CPROF_LIST_ADD (&self->threads) = (Reached){ 0 };
  return &self->threads.items[thread];
}

static inline int64_t
advance (int64_t *reached_ns, int64_t time_ns)
{
  return *reached_ns = MAX (*reached_ns, time_ns);
}

static void
flush (CprofPftraceOutput *self)
{
  if (self->n_batched > 0)
    cprof_sink_push_edges (self->importer->sink, self->batch_thread, self->batch, self->n_batched);
  self->n_batched = 0;
}

static void
push (CprofPftraceOutput *self, const CprofEvent *event)
{
  cprof_sink_push (self->importer->sink, event);
  self->importer->has_content = TRUE;
}

static void
push_edge (CprofPftraceOutput *self, uint32_t thread, CprofEdge edge)
{
  Reached *reached = find_thread (self, thread);

  if (self->n_batched == N_BATCHED || thread != self->batch_thread)
    flush (self);
  edge.time_ns = advance (&reached->edge_ns, edge.time_ns);
  reached->has_edges = TRUE;
  self->batch_thread = thread;
  self->batch[self->n_batched++] = edge;
  self->importer->has_content = TRUE;
}

static void
push_note (CprofPftraceOutput *self, const CprofPftraceItem *item)
{
  if (item->note.text == NULL && item->note.rgb == CPROF_NO_COLOR)
    return;
  flush (self);
  cprof_sink_push_note (self->importer->sink, item->track->thread, &item->note);
}

static void
push_point (CprofPftraceOutput *self, const CprofPftraceItem *item, int64_t time_ns)
{
  const CprofPftraceTrack *track = item->track;
  Reached *reached = find_thread (self, track->thread);
  CprofEvent point = { CPROF_EVENT_MARK, track->thread, time_ns, .site = item->site };

  if (item->type == TYPE_COUNTER)
    {
      point.kind = track->is_bytes ? CPROF_EVENT_PLOT_BYTES : CPROF_EVENT_PLOT;
      point.site = track->plot_site;
      point.value = item->value;
    }
  else if (track->role == CPROF_PFTRACE_SNAPSHOTS)
    {
      point.kind = item->snapshot_kind;
      point.bytes = item->number;
    }
  else if (track->role == CPROF_PFTRACE_FRAMES)
    {
      point.kind = CPROF_EVENT_FRAME;
      point.time_ns = advance (&reached->frame_ns, time_ns);
    }
  else
    point.time_ns = advance (&reached->mark_ns, time_ns);
  push (self, &point);
}

static void
push_wait (CprofPftraceOutput *self, const CprofEvent *span, uint64_t byte)
{
  Reached *reached = find_thread (self, span->thread);
  const char *name = cprof_catalog_site (self->importer->catalog, span->site)->name;
  CprofEvent wait = cprof_wait_event (span->time_ns, cprof_event_end_ns (span), span->thread,
                                      g_str_equal (name, "preempted"));

  if (reached->has_edges || wait.time_ns < reached->wait_ns)
    {
      cprof_importer_skip (self->importer, (CprofInputPosition){ byte }, "wait",
                           "time off the CPU is out of order");
      return;
    }
  reached->wait_ns = cprof_event_end_ns (&wait);
  push (self, &wait);
}

static void
push_repeats (CprofPftraceOutput *self, GArray *repeats, gboolean are_recursive)
{
  for (guint i = 0; i < repeats->len; i++)
    {
      CprofEvent *span = &g_array_index (repeats, CprofEvent, i);

      span->flags |= are_recursive ? CPROF_SPAN_RECURSIVE : 0;
      push (self, span);
      g_free ((char *) span->note.text);
    }
  g_array_unref (repeats);
}

/* Returns the innermost open span of @track that has @site, or NULL. */
static CprofPftraceOpen *
find_open (const CprofPftraceTrack *track, uint32_t site)
{
  for (size_t i = track->open.length; i-- > 0 && track->open.length - i <= MAX_SEARCH;)
    if (track->open.items[i].site == site)
      return &track->open.items[i];
  return NULL;
}

static void
end_span (CprofPftraceOutput *self, const CprofPftraceItem *end, int64_t time_ns)
{
  CprofPftraceTrack *track = end->track;
  CprofPftraceOpen open = track->open.items[--track->open.length];
  CprofPftraceOpen *outer = find_open (track, open.site);
  CprofEvent span = {
    .kind = track->role == CPROF_PFTRACE_OVERLAPS ? CPROF_EVENT_OVERLAP : CPROF_EVENT_ASYNC,
    .thread = track->thread,
    .time_ns = open.start_ns,
    .length_ns = MAX (time_ns - open.start_ns, 0),
    .site = open.site,
    .flags = open.flags | end->flags,
    .id = open.id,
  };

  cprof_open_note_add (&open.note, &end->note);
  span.note = (CprofNote){ open.note.text != NULL ? open.note.text->str : NULL, open.note.rgb };
  if (open.repeats != NULL)
    push_repeats (self, open.repeats, !(span.flags & CPROF_ENDING_UNFINISHED));

  if (track->role == CPROF_PFTRACE_WAITS)
    push_wait (self, &span, end->byte);
  else if (outer == NULL)
    push (self, &span);
  else
    {
      if (outer->repeats == NULL)
        outer->repeats = g_array_new (FALSE, FALSE, sizeof span);
      span.note.text = g_strdup (span.note.text);
      g_array_append_val (outer->repeats, span);
    }
  cprof_open_note_clear (&open.note);
  /* A trace may have a track for each of a million requests. */
  if (track->open.length == 0)
    CPROF_LIST_CLEAR (&track->open);
}

static void
begin_slice (CprofPftraceOutput *self, const CprofPftraceItem *item, int64_t time_ns)
{
  CprofPftraceTrack *track = item->track;
  CprofPftraceOpen *open;

  if (track->depth++ == CPROF_IMPORT_MAX_DEPTH)
    cprof_importer_fail_depth (self->importer, item->byte);
  if (track->role == CPROF_PFTRACE_SECTIONS)
    {
      push_edge (self, track->thread, (CprofEdge){ time_ns, item->site, CPROF_EDGE_BEGIN });
      push_note (self, item);
      return;
    }
  open = CPROF_LIST_ADD (&track->open);
  *open = (CprofPftraceOpen){
    time_ns,
    track->role == CPROF_PFTRACE_ASYNCS ? item->number : 0,
    item->site,
    item->flags,
    CPROF_OPEN_NOTE_EMPTY,
  };
  cprof_open_note_add (&open->note, &item->note);
}

static void
end_slice (CprofPftraceOutput *self, const CprofPftraceItem *item, int64_t time_ns)
{
  CprofPftraceTrack *track = item->track;

  if (track->depth == 0)
    {
      cprof_importer_skip (self->importer, (CprofInputPosition){ item->byte }, "event",
                           "an end has no open slice on its track");
      return;
    }
  track->depth--;
  if (track->open.length > 0)
    {
      end_span (self, item, time_ns);
      return;
    }
  push_note (self, item);
  push_edge (self, track->thread, (CprofEdge){ time_ns, CPROF_NONE, cprof_ending (item->flags) });
}

static void
push_item (CprofPftraceOutput *self, const CprofPftraceItem *item)
{
  int64_t time_ns = from_start (self, item->time_ns);
  gboolean is_frame = item->track->role == CPROF_PFTRACE_FRAMES;

  /* A frame ends where the next begins. */
  if (item->type == TYPE_END)
    {
      if (!is_frame)
        end_slice (self, item, time_ns);
    }
  else if (item->type == TYPE_BEGIN && !is_frame)
    begin_slice (self, item, time_ns);
  else
    push_point (self, item, time_ns);
}

void
cprof_pftrace_output_add (CprofPftraceOutput *self, const CprofPftraceItem *item)
{
  const CprofPftraceTrack *track = item->track;
  const CprofPftraceLane *lane = item->type == TYPE_INSTANT ? &track->marks : &track->edges;
  CprofPftraceItem *held;

  if (track->role == CPROF_PFTRACE_IGNORED)
    return;
  if (item->type == TYPE_COUNTER || (lane->is_used && !lane->is_shuffled))
    push_item (self, item);
  else if (lane->is_used)
    {
      held = CPROF_LIST_ADD (&self->held);
      *held = *item;
      held->order = self->held.length;
      if (item->note.text != NULL)
        held->note.text = g_string_chunk_insert (self->held_notes, item->note.text);
    }
}

static void
push_sample (CprofPftraceOutput *self, CprofEvent *sample)
{
  uint64_t key = (uint64_t) sample->thread << 32 | sample->event;
  int64_t reached_ns = (int64_t) cprof_map_find (&self->sample_times, key)->number - 1;

  sample->time_ns = MAX (from_start (self, sample->time_ns), reached_ns);
  cprof_pftrace_keep (&self->sample_times, key, GSIZE_TO_POINTER (sample->time_ns + 1));
  push (self, sample);
}

void
cprof_pftrace_output_add_sample (CprofPftraceOutput *self, CprofEvent sample,
                                 const CprofPftraceLane *lane)
{
  CprofImporter *importer = self->importer;
  uint32_t order = importer->samples.length;

  if (lane != NULL && !lane->is_shuffled)
    push_sample (self, &sample);
  else
    *CPROF_LIST_ADD (&importer->samples) = (CprofImportSample){
      sample.time_ns, sample.weight, sample.stack, sample.thread, sample.event, order,
    };
}

void
cprof_pftrace_output_add_flow (CprofPftraceOutput *self, CprofPftraceFlowStep step)
{
  step.order = self->flow_steps.length;
  *CPROF_LIST_ADD (&self->flow_steps) = step;
}

static gboolean
step_precedes (const void *a, const void *b)
{
  const CprofPftraceFlowStep *x = a;
  const CprofPftraceFlowStep *y = b;

  return (CPROF_COMPARE (x->id, y->id) ?: CPROF_COMPARE (x->time_ns, y->time_ns)
              ?: CPROF_COMPARE (x->order, y->order))
         < 0;
}

/* The steps of one id form a chain in time order, which a last step ends. */
static void
push_flows (CprofPftraceOutput *self)
{
  CPROF_LIST_SORT (&self->flow_steps, step_precedes);
  for (size_t i = 1; i < self->flow_steps.length && self->importer->input.error == NULL; i++)
    {
      const CprofPftraceFlowStep *out = &self->flow_steps.items[i - 1];
      const CprofPftraceFlowStep *in = out + 1;

      if (out->id != in->id || out->is_last)
        continue;
      push (self, &(CprofEvent){ CPROF_EVENT_FLOW_OUT, out->thread, from_start (self, out->time_ns),
                                 .site = out->site, .id = out->id });
      push (self, &(CprofEvent){ CPROF_EVENT_FLOW_IN, in->thread, from_start (self, in->time_ns),
                                 .site = in->site, .id = in->id });
    }
}

static gboolean
item_precedes (const void *a, const void *b)
{
  const CprofPftraceItem *x = a;
  const CprofPftraceItem *y = b;

  return x->time_ns != y->time_ns ? x->time_ns < y->time_ns : x->order < y->order;
}

static void
push_held_samples (CprofPftraceOutput *self)
{
  CprofImporter *importer = self->importer;

  cprof_importer_sort_samples (importer);
  for (size_t i = 0; i < importer->samples.length && importer->input.error == NULL; i++)
    {
      const CprofImportSample *held = &importer->samples.items[i];
      CprofEvent sample =
          cprof_sample_event (held->time_ns, held->weight, held->stack, held->thread, held->event);

      push_sample (self, &sample);
    }
}

void
cprof_pftrace_output_finish (CprofPftraceOutput *self, GPtrArray *tracks)
{
  CprofImporter *importer = self->importer;
  CprofPftraceItem end = { importer->last_ns, .note = { NULL, CPROF_NO_COLOR }, .type = TYPE_END,
                           .flags = CPROF_ENDING_UNFINISHED };

  CPROF_LIST_SORT (&self->held, item_precedes);
  for (size_t i = 0; i < self->held.length && cprof_importer_step (importer, i, self->held.length);
       i++)
    push_item (self, &self->held.items[i]);
  for (guint i = 0; i < tracks->len; i++)
    for (end.track = tracks->pdata[i]; end.track->depth > 0;)
      push_item (self, &end);
  flush (self);
  push_held_samples (self);
  push_flows (self);

  CPROF_LIST_CLEAR (&self->threads);
  CPROF_LIST_CLEAR (&self->held);
  CPROF_LIST_CLEAR (&self->flow_steps);
  cprof_map_clear (&self->sample_times, NULL);
  g_string_chunk_free (self->held_notes);
  g_free (self);
}
