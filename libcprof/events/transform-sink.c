/* Gives events their transformed stacks, and drops those that the chain does not keep. */
#include "events/transform-sink.h"

#include "events/resolve.h"
#include "events/section-times.h"
#include "events/stack-mapper.h"
#include "util/spool.h"

/* A sample in a third of an event's room. */
typedef struct
{
  int64_t time_ns;
  double weight;
  uint32_t stack;
  uint32_t thread;
  uint32_t event;
} HeldSample;

struct CprofTransformSink
{
  CprofSink sink;
  CprofSink *next;
  const CprofTransforms *transforms;
  CprofCatalog *from;
  CprofCatalog *to;
  CprofStackMapper *mapper; /* NULL while events are held */
  GPtrArray *sections;      /* of CprofSectionTimes */
  CprofSpool *samples;      /* of HeldSample */
  CprofSpool *others;       /* of CprofEvent */
  GStringChunk *texts;
  gboolean has_kept;
  gboolean has_dropped;
};

static void
take_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  CprofTransformSink *self = (CprofTransformSink *) sink;

  for (guint i = 0; i < self->sections->len; i++)
    cprof_section_times_add_edges (self->sections->pdata[i], thread, edges, n_edges);
  cprof_sink_push_edges (self->next, thread, edges, n_edges);
}

static gboolean
is_in_sections (const CprofTransformSink *self, const CprofEvent *event)
{
  for (guint i = 0; i < self->sections->len; i++)
    if (!cprof_section_times_contain (self->sections->pdata[i], event->thread, event->time_ns))
      return FALSE;
  return TRUE;
}

static void
pass_on (CprofTransformSink *self, CprofEvent event)
{
  uint32_t traits = cprof_event_traits (event.kind);

  if ((traits & CPROF_HAS_STACK) && event.stack != CPROF_NONE)
    {
      event.stack = is_in_sections (self, &event)
                        ? cprof_stack_mapper_map (self->mapper, event.stack)
                        : CPROF_STACK_DROPPED;
      if (event.stack == CPROF_STACK_DROPPED)
        {
          self->has_dropped = TRUE;
          return;
        }
      self->has_kept = TRUE;
    }
  if (traits & CPROF_HAS_OTHER)
    {
      event.other_stack = cprof_stack_mapper_map (self->mapper, event.other_stack);
      if (event.other_stack == CPROF_STACK_DROPPED)
        event.other_stack = CPROF_NONE;
    }
  cprof_sink_push (self->next, &event);
}

static void
hold (CprofTransformSink *self, const CprofEvent *event)
{
  HeldSample sample = {
    event->time_ns, event->weight, event->stack, event->thread, event->event,
  };
  CprofEvent copy = *event;

  if (event->kind == CPROF_EVENT_SAMPLE)
    {
      cprof_spool_add (self->samples, &sample);
      return;
    }
  if ((cprof_event_traits (event->kind) & CPROF_HAS_NOTE) && event->note.text != NULL)
    copy.note.text = g_string_chunk_insert_const (self->texts, event->note.text);
  cprof_spool_add (self->others, &copy);
}

static void
release_sample (const void *record, gpointer self)
{
  const HeldSample *held = record;

  pass_on (self, cprof_sample_event (held->time_ns, held->weight, held->stack, held->thread,
                                     held->event));
}

static void
release_other (const void *record, gpointer self)
{
  pass_on (self, *(const CprofEvent *) record);
}

/* A process's exact counts do not hold once some of its allocations are dropped. */
static void
push_without_counts (CprofTransformSink *self, CprofEvent count)
{
  count.id = count.bytes = 0;
  cprof_sink_push (self->next, &count);
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  CprofTransformSink *self = (CprofTransformSink *) sink;

  for (guint i = 0; i < self->sections->len; i++)
    cprof_section_times_add_event (self->sections->pdata[i], event);
  if (self->mapper == NULL && event->kind == CPROF_EVENT_HEAP_COUNT)
    push_without_counts (self, *event);
  /* What ends a block must stay behind its allocation. */
  else if (!(cprof_event_traits (event->kind) & (CPROF_HAS_STACK | CPROF_HAS_OTHER))
           && event->kind != CPROF_EVENT_FREE && event->kind != CPROF_EVENT_HEAP_END)
    cprof_sink_push (self->next, event);
  else if (self->mapper != NULL)
    pass_on (self, *event);
  else
    hold (self, event);
}

CprofTransformSink *
cprof_transform_sink_new (const CprofTransforms *transforms, CprofCatalog *from, CprofCatalog *to,
                          CprofSink *next)
{
  const CprofEventKinds for_sections = CPROF_KIND (CPROF_EVENT_OVERLAP) | CPROF_SECTION_QUERY_KINDS;
  CprofTransformSink *self = g_new (CprofTransformSink, 1);
  gboolean needs_sections = cprof_transforms_have (transforms, CPROF_TRANSFORM_IN_SECTION);

  *self = (CprofTransformSink){
    .sink = { needs_sections || next->edges != NULL ? take_edges : NULL, take_event,
              next->ignored & ~(needs_sections ? for_sections : 0) },
    .next = next,
    .transforms = transforms,
    .from = from,
    .to = to,
    .sections = g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_section_times_free),
    .samples = cprof_spool_new (sizeof (HeldSample)),
    .others = cprof_spool_new (sizeof (CprofEvent)),
    .texts = g_string_chunk_new (256),
  };
  for (guint i = 0; i < transforms->steps->len; i++)
    {
      const CprofTransform *step = &g_array_index (transforms->steps, CprofTransform, i);

      if (step->kind == CPROF_TRANSFORM_IN_SECTION)
        g_ptr_array_add (self->sections, cprof_section_times_new (from, step->argument));
    }
  if (!needs_sections && !cprof_transforms_have (transforms, CPROF_TRANSFORM_FOCUS))
    self->mapper = cprof_stack_mapper_new (transforms, from, to, FALSE, NULL);
  return self;
}

CprofSink *
cprof_transform_sink_input (CprofTransformSink *self)
{
  return &self->sink;
}

gboolean
cprof_transform_sink_finish (CprofTransformSink *self, GError **error)
{
  if (self->mapper != NULL)
    return TRUE;
  for (guint i = 0; i < self->sections->len; i++)
    if (!cprof_section_times_finish (self->sections->pdata[i], error))
      return FALSE;
  self->mapper = cprof_stack_mapper_new (self->transforms, self->from, self->to, FALSE, error);
  return self->mapper != NULL && cprof_spool_replay (self->samples, release_sample, self, error)
         && cprof_spool_replay (self->others, release_other, self, error);
}

gboolean
cprof_transform_sink_kept_nothing (const CprofTransformSink *self)
{
  return self->has_dropped && !self->has_kept;
}

void
cprof_transform_sink_free (CprofTransformSink *self)
{
  g_clear_pointer (&self->mapper, cprof_stack_mapper_free);
  g_ptr_array_unref (self->sections);
  cprof_spool_free (self->samples);
  cprof_spool_free (self->others);
  g_string_chunk_free (self->texts);
  g_free (self);
}
