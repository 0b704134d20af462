/* Sorts each thread's waits, wake-ups and samples by time, and makes wake-ups of the flows that
 * held a thread up. */
#include "analysis/dependencies.h"

#include "events/flows.h"
#include "events/sample-extent.h"
#include "util/pair-map.h"

/* A thread that takes up a flow this soon was waiting for it, whatever else is known. */
#define PROMPT_FLOW_NS 200000
/* One that was idle for long may take this part of that time to wake up, up to a limit. */
#define WAKING_SHARE 4
#define MAX_WAKING_NS 20000000

/* A shorter wait may have been given the stack of another, by a look that came late or not at all.
 */
#define MIN_SURE_LOOK_NS 100000000

/* Each list's items start with the time that they are sorted by. */
enum
{
  HOOKED_WAITS, /* the first four hold CprofWaitReason, and the better reasons come first */
  BLOCKED_CALLS,
  WAIT_STACKS,
  SWITCHES,
  WAKES,
  SAMPLES,
  N_LISTS,
};

typedef struct
{
  GArray *lists[N_LISTS]; /* each NULL while it is empty */
  int64_t start_ns;
  int64_t end_ns; /* before start_ns if nothing is known of it */
  int64_t last_flow_ns;
} Thread;

struct CprofDependencies
{
  CprofSink sink;
  CprofTrace *trace;
  CprofCatalog *catalog;
  gboolean has_waits;
  uint32_t cpu_event;
  uint32_t n_threads;
  Thread *threads;
  GArray *flow_ends;
  CprofPairMap hooked_stacks; /* a set, without their addresses */
};

static void
extend_life (Thread *thread, int64_t start_ns, int64_t end_ns)
{
  thread->start_ns = MIN (thread->start_ns, start_ns);
  thread->end_ns = MAX (thread->end_ns, end_ns);
}

static void
append (Thread *thread, unsigned list, const void *item, size_t size)
{
  if (thread->lists[list] == NULL)
    thread->lists[list] = g_array_new (FALSE, FALSE, size);
  g_array_append_vals (thread->lists[list], item, 1);
}

static void
add_wait (CprofDependencies *self, unsigned list, const CprofEvent *event)
{
  uint32_t has = cprof_event_traits (event->kind);
  CprofWaitReason wait = {
    .start_ns = event->time_ns,
    .end_ns = event->time_ns + cprof_event_extent_ns (self->catalog, event),
    .address = has & CPROF_HAS_ID ? event->id : 0,
    .call = has & CPROF_HAS_SITE ? event->site : CPROF_NONE,
    .object = has & CPROF_HAS_OBJECT ? event->object : CPROF_NONE,
    .stack = has & CPROF_HAS_STACK ? event->stack : CPROF_NONE,
    .holder = has & CPROF_HAS_OTHER ? event->other_thread : CPROF_NONE,
    .holder_stack = has & CPROF_HAS_OTHER ? event->other_stack : CPROF_NONE,
    .is_contention = list == HOOKED_WAITS && !(event->flags & CPROF_CONTENTION_IDLE),
    .is_preempted = list == SWITCHES && (event->flags & CPROF_WAS_PREEMPTED),
    .call_flags = list == BLOCKED_CALLS ? event->flags : 0,
  };

  if (list == HOOKED_WAITS && wait.stack != CPROF_NONE)
    cprof_pair_map_add (&self->hooked_stacks,
                        cprof_catalog_interned_stack (self->catalog, wait.stack), 0, 0);
  append (&self->threads[event->thread], list, &wait, sizeof wait);
}

static void
add_sample (CprofDependencies *self, const CprofEvent *event)
{
  CprofCpuSample sample = { event->time_ns, (int64_t) MIN (event->weight, 1e12), event->stack };

  if (self->cpu_event == CPROF_NONE
      && cprof_catalog_event_is (self->catalog, event->event, CPROF_SAMPLED_CPU_TIME))
    self->cpu_event = event->event;
  if (event->event == self->cpu_event)
    append (&self->threads[event->thread], SAMPLES, &sample, sizeof sample);
  else if (cprof_catalog_event_is (self->catalog, event->event, CPROF_SAMPLED_WAITS))
    add_wait (self, WAIT_STACKS, event);
}

static void
add_wake (CprofDependencies *self, const CprofEvent *event)
{
  CprofWake wake = {
    event->time_ns,
    cprof_event_end_ns (event),
    event->other_thread,
    event->other_stack,
    event->flags & CPROF_WAKE_START  ? CPROF_WOKEN_BY_START
    : event->flags & CPROF_WAKE_EXIT ? CPROF_WOKEN_BY_EXIT
                                     : CPROF_WOKEN_BY_CALL,
  };

  if (wake.thread >= self->n_threads || wake.thread == event->thread)
    return;
  append (&self->threads[event->thread], WAKES, &wake, sizeof wake);
  extend_life (&self->threads[wake.thread], wake.time_ns, wake.time_ns);
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  CprofDependencies *self = (CprofDependencies *) sink;

  if (event->time_ns == CPROF_UNKNOWN)
    return;
  extend_life (&self->threads[event->thread], event->time_ns, cprof_event_end_ns (event));
  if (event->kind == CPROF_EVENT_WAIT)
    add_wait (self, SWITCHES, event);
  else if (event->kind == CPROF_EVENT_CONTENTION)
    add_wait (self, HOOKED_WAITS, event);
  else if (event->kind == CPROF_EVENT_BLOCKED_CALL)
    add_wait (self, BLOCKED_CALLS, event);
  else if (event->kind == CPROF_EVENT_SAMPLE)
    add_sample (self, event);
  else if (event->kind == CPROF_EVENT_WAKE)
    add_wake (self, event);
  else
    cprof_flow_ends_add (&self->flow_ends, event);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (*(const int64_t *) a, *(const int64_t *) b);
}

static void
sort_lists (CprofDependencies *self, unsigned first, unsigned last)
{
  for (uint32_t i = 0; i < self->n_threads; i++)
    for (unsigned list = first; list <= last; list++)
      if (self->threads[i].lists[list] != NULL)
        g_array_sort (self->threads[i].lists[list], compare_times);
}

static gboolean
is_inside_a_hook (const CprofDependencies *self, uint32_t stack)
{
  for (stack = cprof_catalog_interned_stack (self->catalog, stack); stack != CPROF_NONE;
       stack = cprof_catalog_stack (self->catalog, stack)->parent)
    if (cprof_pair_map_find (&self->hooked_stacks, stack, 0) != CPROF_NONE)
      return TRUE;
  return FALSE;
}

/* The hooks have the exact times of the waits that they saw, so estimates of those only mislead. */
static void
drop_estimates (CprofDependencies *self, GArray *list)
{
  guint n_kept = 0;

  if (list == NULL || self->hooked_stacks.n_used == 0)
    return;
  for (guint i = 0; i < list->len; i++)
    {
      CprofWaitReason wait = g_array_index (list, CprofWaitReason, i);

      if (wait.end_ns - wait.start_ns >= MIN_SURE_LOOK_NS || !is_inside_a_hook (self, wait.stack))
        g_array_index (list, CprofWaitReason, n_kept++) = wait;
    }
  g_array_set_size (list, n_kept);
}

/* The number of items whose time is at most @time_ns. */
static guint
count_up_to (GArray *list, int64_t time_ns)
{
  guint low = 0, high = list != NULL ? list->len : 0;
  size_t size = list != NULL ? g_array_get_element_size (list) : 0;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (*(const int64_t *) (list->data + middle * size) <= time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static GArray *
list_of (const CprofDependencies *self, uint32_t thread, unsigned list)
{
  return thread < self->n_threads ? self->threads[thread].lists[list] : NULL;
}

/* Whether the thread's sections show that it had nothing to do from the flow's start until it began
 * a section for it. */
static gboolean
was_between_sections (const CprofDependencies *self, const CprofFlow *flow)
{
  const CprofTrack *track =
      cprof_trace_thread_track (self->trace, flow->in.thread, CPROF_TRACK_SECTIONS);
  gboolean begins_one = FALSE;

  for (uint32_t row = 0; track != NULL && row < track->n_rows; row++)
    {
      uint64_t index = cprof_track_seek (track, row, flow->out.time_ns + 1);
      CprofBar bar;

      if (index == cprof_track_n_bars (track, row))
        break;
      cprof_track_get_bar (track, row, index, &bar);
      if (bar.start_ns < flow->out.time_ns && bar.end_ns <= flow->in.time_ns)
        return FALSE;
      if (bar.start_ns >= flow->out.time_ns)
        begins_one |= bar.start_ns <= flow->in.time_ns + PROMPT_FLOW_NS;
      if (bar.start_ns >= flow->out.time_ns && bar.end_ns < flow->in.time_ns)
        return FALSE;
      if (begins_one)
        break;
    }
  return begins_one;
}

/* Work that lay in a queue while its taker was busy held nobody up. Being blocked does not show
 * that a thread had nothing to do, since its last job may have been reading a disk. */
static gboolean
was_awaited (const CprofDependencies *self, const CprofFlow *flow)
{
  const Thread *thread = &self->threads[flow->in.thread];
  int64_t delay_ns = flow->in.time_ns - flow->out.time_ns;
  int64_t idle_since_ns = MAX (thread->last_flow_ns, thread->start_ns);
  const CprofWaitReason *wait =
      cprof_dependencies_last_wait (self, flow->in.thread, flow->out.time_ns);

  if (flow->in.thread == flow->out.thread || thread->last_flow_ns > flow->out.time_ns)
    return FALSE;
  if (delay_ns <= PROMPT_FLOW_NS || was_between_sections (self, flow))
    return TRUE;
  if (self->has_waits && (wait == NULL || wait->end_ns < flow->out.time_ns))
    return FALSE;
  if (self->has_waits)
    idle_since_ns = wait->start_ns;
  return delay_ns <= MIN ((flow->out.time_ns - idle_since_ns) / WAKING_SHARE, MAX_WAKING_NS);
}

static void
add_flows (CprofDependencies *self)
{
  g_autoptr (GArray) flows = cprof_flow_ends_pair (self->flow_ends, self->catalog);

  for (guint i = 0; i < flows->len; i++)
    {
      const CprofFlow *flow = &g_array_index (flows, CprofFlow, i);
      Thread *thread = &self->threads[flow->in.thread];
      CprofWake wake = {
        flow->out.time_ns, flow->in.time_ns, flow->out.thread, CPROF_NONE, CPROF_WOKEN_BY_FLOW,
      };

      if (was_awaited (self, flow))
        append (thread, WAKES, &wake, sizeof wake);
      thread->last_flow_ns = flow->in.time_ns;
    }
  g_clear_pointer (&self->flow_ends, g_array_unref);
  if (flows->len > 0)
    sort_lists (self, WAKES, WAKES);
}

static void
begin_life (CprofDependencies *self, uint32_t number)
{
  const CprofThread *entry = cprof_catalog_thread (self->catalog, number);
  const CprofTrack *track = cprof_trace_thread_track (self->trace, number, CPROF_TRACK_SECTIONS);
  uint64_t n_bars = track != NULL && track->n_rows > 0 ? cprof_track_n_bars (track, 0) : 0;
  Thread *thread = &self->threads[number];
  CprofBar first, last;

  *thread = (Thread){ .start_ns = INT64_MAX, .end_ns = -1 };
  if (entry->start_ns != CPROF_UNKNOWN)
    extend_life (thread, entry->start_ns, entry->end_ns);
  if (n_bars == 0)
    return;
  cprof_track_get_bar (track, 0, 0, &first);
  cprof_track_get_bar (track, 0, n_bars - 1, &last);
  extend_life (thread, first.start_ns, last.end_ns);
}

CprofDependencies *
cprof_dependencies_new (CprofTrace *trace, const CprofProgress *progress, GError **error)
{
  const CprofEventKinds kinds = CPROF_KIND (CPROF_EVENT_WAIT) | CPROF_KIND (CPROF_EVENT_SAMPLE)
                                | CPROF_KIND (CPROF_EVENT_CONTENTION)
                                | CPROF_KIND (CPROF_EVENT_BLOCKED_CALL)
                                | CPROF_KIND (CPROF_EVENT_WAKE) | CPROF_KIND (CPROF_EVENT_FLOW_OUT)
                                | CPROF_KIND (CPROF_EVENT_FLOW_IN);
  g_autoptr (CprofDependencies) self = g_atomic_rc_box_new0 (CprofDependencies);

  self->sink = (CprofSink){ NULL, take_event, ~kinds };
  self->trace = cprof_trace_ref (trace);
  self->catalog = cprof_trace_catalog (trace);
  self->has_waits = cprof_catalog_info (self->catalog)->has_waits;
  self->cpu_event = CPROF_NONE;
  self->n_threads = cprof_catalog_n_threads (self->catalog);
  self->threads = g_new (Thread, self->n_threads);
  for (uint32_t i = 0; i < self->n_threads; i++)
    begin_life (self, i);

  if (!cprof_trace_replay (trace, NULL, &self->sink, progress, error))
    return NULL;
  for (uint32_t i = 0; i < self->n_threads; i++)
    {
      drop_estimates (self, self->threads[i].lists[BLOCKED_CALLS]);
      drop_estimates (self, self->threads[i].lists[WAIT_STACKS]);
    }
  sort_lists (self, 0, N_LISTS - 1);
  add_flows (self);
  return g_steal_pointer (&self);
}

CprofDependencies *
cprof_dependencies_ref (CprofDependencies *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_dependencies (gpointer data)
{
  CprofDependencies *self = data;

  for (uint32_t i = 0; i < self->n_threads; i++)
    for (unsigned list = 0; list < N_LISTS; list++)
      g_clear_pointer (&self->threads[i].lists[list], g_array_unref);
  g_free (self->threads);
  cprof_pair_map_clear (&self->hooked_stacks);
  g_clear_pointer (&self->flow_ends, g_array_unref);
  cprof_trace_unref (self->trace);
}

void
cprof_dependencies_unref (CprofDependencies *self)
{
  g_atomic_rc_box_release_full (self, clear_dependencies);
}

CprofTrace *
cprof_dependencies_trace (const CprofDependencies *self)
{
  return self->trace;
}

uint32_t
cprof_dependencies_n_threads (const CprofDependencies *self)
{
  return self->n_threads;
}

const CprofWaitReason *
cprof_dependencies_explain (const CprofDependencies *self, uint32_t thread, int64_t start_ns,
                            int64_t end_ns)
{
  const CprofWaitReason *best = NULL;
  int64_t best_ns = 0, covered_ns = 0;

  /* A list that explains half of the stretch is enough. */
  for (unsigned kind = HOOKED_WAITS; kind < SWITCHES && 2 * covered_ns <= end_ns - start_ns; kind++)
    {
      GArray *list = list_of (self, thread, kind);

      covered_ns = 0;
      for (guint i = count_up_to (list, end_ns - 1); i-- > 0;)
        {
          const CprofWaitReason *wait = &g_array_index (list, CprofWaitReason, i);
          int64_t overlap_ns = MIN (wait->end_ns, end_ns) - MAX (wait->start_ns, start_ns);

          if (wait->end_ns <= start_ns)
            break;
          covered_ns += MIN (overlap_ns, end_ns - start_ns - covered_ns);
          if (overlap_ns > best_ns)
            {
              best = wait;
              best_ns = overlap_ns;
            }
        }
    }
  return best;
}

const CprofWake *
cprof_dependencies_last_wake (const CprofDependencies *self, uint32_t thread, int64_t time_ns)
{
  GArray *list = list_of (self, thread, WAKES);
  guint n = count_up_to (list, time_ns);

  return n > 0 ? &g_array_index (list, CprofWake, n - 1) : NULL;
}

const CprofWake *
cprof_dependencies_find_waker (const CprofDependencies *self, uint32_t thread, int64_t start_ns,
                               int64_t end_ns)
{
  const CprofWake *wake = cprof_dependencies_last_wake (self, thread, end_ns);

  return wake != NULL && wake->resumed_ns >= start_ns ? wake : NULL;
}

const CprofWaitReason *
cprof_dependencies_last_wait (const CprofDependencies *self, uint32_t thread, int64_t time_ns)
{
  const CprofWaitReason *last = NULL;

  for (unsigned kind = self->has_waits ? SWITCHES : HOOKED_WAITS; kind <= SWITCHES; kind++)
    {
      GArray *list = list_of (self, thread, kind);
      guint n = count_up_to (list, time_ns - 1);
      const CprofWaitReason *wait = n > 0 ? &g_array_index (list, CprofWaitReason, n - 1) : NULL;

      if (wait != NULL && (last == NULL || MIN (wait->end_ns, time_ns) > last->end_ns))
        last = wait;
    }
  return last;
}

const CprofCpuSample *
cprof_dependencies_samples (const CprofDependencies *self, uint32_t thread, int64_t start_ns,
                            int64_t end_ns, guint *n_samples)
{
  GArray *list = list_of (self, thread, SAMPLES);
  guint first = count_up_to (list, start_ns);

  *n_samples = count_up_to (list, end_ns) - first;
  return *n_samples > 0 ? &g_array_index (list, CprofCpuSample, first) : NULL;
}

gboolean
cprof_dependencies_life (const CprofDependencies *self, uint32_t thread, int64_t *start_ns,
                         int64_t *end_ns)
{
  *start_ns = self->threads[thread].start_ns;
  *end_ns = self->threads[thread].end_ns;
  return *end_ns >= *start_ns;
}
