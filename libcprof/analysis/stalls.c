/* Finds the stretches between a thread's blocks, and then what its samples in each of them say. */
#include "analysis/stalls.h"

#include "analysis/place-set.h"
#include "cprof-trace.h"
#include "events/site-cache.h"
#include "util/spool.h"

#include <math.h>
#include <stdlib.h>

/* A sample that comes this many times its CPU time after the last has a gap before it. */
#define GAP_FACTOR 1.5
/* Of a stall's samples, for a function to be what it ran within. */
#define MOST 0.75

typedef struct
{
  gboolean has_events;
  int64_t first_ns;
  int64_t last_ns;

  /* The stretch since it was last blocked. */
  gboolean has_blocked;
  int64_t woken_ns;
  int64_t preempted_ns;

  /* The latest run of samples. */
  uint64_t n_samples;
  int64_t first_sample_ns;
  int64_t last_sample_ns;
} Thread;

typedef struct
{
  int64_t time_ns;
  double weight;
  uint32_t thread;
  uint32_t stack;
} Sample;

/* The weight of one stack in one stall, or of one site. */
typedef struct
{
  uint32_t stall;
  uint32_t item;
  double weight;
} Share;

typedef struct
{
  GArray *shares;
  CprofPairMap numbers;
} Shares;

struct CprofStallFinder
{
  CprofSink sink;
  CprofCatalog *catalog;
  int64_t from_ns;
  int64_t to_ns;
  int64_t min_ns;
  uint32_t event; /* whose samples count, or CPROF_NONE before the first */
  GArray *threads;
  GArray *exact;     /* of CprofStall, from the waits */
  GArray *estimated; /* and from the samples */
  GArray *stalls;    /* one of those two, at the end */
  CprofSpool *samples;
  Shares stacks;
};

static void
add_stall (CprofStallFinder *self, GArray *list, uint32_t thread, int64_t start_ns, int64_t end_ns,
           int64_t preempted_ns)
{
  CprofStall stall = { thread,     start_ns, end_ns - start_ns, preempted_ns, CPROF_NONE,
                       CPROF_NONE, NAN };

  if (stall.length_ns >= self->min_ns)
    g_array_append_val (list, stall);
}

static void
end_stretch (CprofStallFinder *self, uint32_t number, int64_t end_ns)
{
  const Thread *thread = &g_array_index (self->threads, Thread, number);
  int64_t born_ns = cprof_catalog_thread (self->catalog, number)->start_ns;
  int64_t start_ns = born_ns != CPROF_UNKNOWN ? MAX (born_ns, self->from_ns) : thread->first_ns;

  add_stall (self, self->exact, number, thread->has_blocked ? thread->woken_ns : start_ns, end_ns,
             thread->preempted_ns);
}

/* The first sample's weight may have been used up long before, in short turns. So the run is taken
 * to reach half an interval past each end, and one sample alone says nothing. */
static void
end_run (CprofStallFinder *self, uint32_t number)
{
  Thread *thread = &g_array_index (self->threads, Thread, number);

  if (thread->n_samples > 1)
    {
      int64_t margin_ns = (thread->last_sample_ns - thread->first_sample_ns)
                          / (int64_t) (thread->n_samples - 1) / 2;

      add_stall (self, self->estimated, number,
                 MAX (thread->first_sample_ns - margin_ns, self->from_ns),
                 thread->last_sample_ns + MIN (margin_ns, self->to_ns - thread->last_sample_ns),
                 CPROF_UNKNOWN);
    }
  thread->n_samples = 0;
}

static void
take_sample (CprofStallFinder *self, Thread *thread, const CprofEvent *sample)
{
  if (self->event == CPROF_NONE
      && cprof_catalog_event_is (self->catalog, sample->event, CPROF_SAMPLED_CPU_TIME))
    self->event = sample->event;
  if (sample->event != self->event)
    return;

  if ((double) (sample->time_ns - thread->last_sample_ns) > GAP_FACTOR * sample->weight)
    end_run (self, sample->thread);
  if (thread->n_samples++ == 0)
    thread->first_sample_ns = sample->time_ns;
  thread->last_sample_ns = sample->time_ns;
  cprof_spool_add (self->samples,
                   &(Sample){ sample->time_ns, sample->weight, sample->thread, sample->stack });
}

static void
take_event (CprofSink *sink, const CprofEvent *event)
{
  CprofStallFinder *self = (CprofStallFinder *) sink;
  Thread *thread;

  if (event->time_ns == CPROF_UNKNOWN)
    return;
  if (event->thread >= self->threads->len)
    g_array_set_size (self->threads, event->thread + 1);
  thread = &g_array_index (self->threads, Thread, event->thread);
  thread->first_ns = thread->has_events ? MIN (thread->first_ns, event->time_ns) : event->time_ns;
  thread->last_ns = MAX (thread->last_ns, cprof_event_end_ns (event));
  thread->has_events = TRUE;

  if (event->kind == CPROF_EVENT_SAMPLE)
    take_sample (self, thread, event);
  else if (event->flags & CPROF_WAS_PREEMPTED)
    thread->preempted_ns += event->length_ns;
  else
    {
      end_stretch (self, event->thread, event->time_ns);
      thread->has_blocked = TRUE;
      thread->woken_ns = cprof_event_end_ns (event);
      thread->preempted_ns = 0;
    }
}

static Shares
new_shares (void)
{
  return (Shares){ g_array_new (FALSE, FALSE, sizeof (Share)) };
}

static void
clear_shares (Shares *shares)
{
  g_array_unref (shares->shares);
  cprof_pair_map_clear (&shares->numbers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Shares, clear_shares)

/* Returns the sum so far. */
static double
add_share (Shares *shares, uint32_t stall, uint32_t item, double weight)
{
  uint32_t number = cprof_pair_map_add (&shares->numbers, stall, item, shares->shares->len);

  if (number == shares->shares->len)
    g_array_append_vals (shares->shares, &(Share){ stall, item }, 1);
  return g_array_index (shares->shares, Share, number).weight += weight;
}

CprofStallFinder *
cprof_stall_finder_new (CprofCatalog *catalog, const CprofFilter *filter, int64_t min_ns)
{
  CprofStallFinder *self = g_new (CprofStallFinder, 1);

  *self = (CprofStallFinder){
    .sink = { NULL, take_event,
              ~(CPROF_KIND (CPROF_EVENT_SAMPLE) | CPROF_KIND (CPROF_EVENT_WAIT)) },
    .catalog = cprof_catalog_ref (catalog),
    .from_ns = filter != NULL ? filter->from_ns : 0,
    .to_ns = filter != NULL ? filter->to_ns : INT64_MAX,
    .min_ns = MAX (min_ns, 1),
    .event = CPROF_NONE,
    .threads = g_array_new (FALSE, TRUE, sizeof (Thread)),
    .exact = g_array_new (FALSE, FALSE, sizeof (CprofStall)),
    .estimated = g_array_new (FALSE, FALSE, sizeof (CprofStall)),
    .samples = cprof_spool_new (sizeof (Sample)),
    .stacks = new_shares (),
  };
  return self;
}

CprofSink *
cprof_stall_finder_input (CprofStallFinder *self)
{
  return &self->sink;
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const CprofStall *x = a, *y = b;

  return CPROF_COMPARE (x->thread, y->thread) ?: CPROF_COMPARE (x->start_ns, y->start_ns);
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofStall *) b)->length_ns, ((const CprofStall *) a)->length_ns);
}

static int
compare_with_sample (const void *key, const void *element)
{
  const Sample *sample = key;
  const CprofStall *stall = element;

  return CPROF_COMPARE (sample->thread, stall->thread)
             ?: (sample->time_ns - stall->start_ns > stall->length_ns)
                    - (sample->time_ns < stall->start_ns);
}

static void
assign_sample (const void *record, gpointer data)
{
  CprofStallFinder *self = data;
  const Sample *sample = record;
  const CprofStall *all = (const CprofStall *) self->stalls->data;
  const CprofStall *stall =
      bsearch (sample, all, self->stalls->len, sizeof *all, compare_with_sample);

  if (stall != NULL && sample->weight > 0)
    add_share (&self->stacks, (uint32_t) (stall - all), sample->stack, sample->weight);
}

/* Calls that differ only in their lines are one, so this goes by function and depth. */
static uint32_t
find_within (CprofCatalog *catalog, const Share *stacks, guint n_stacks, double whole)
{
  g_auto (Shares) calls = new_shares ();
  uint32_t within = CPROF_NONE, depth = 0;

  for (const Share *share = stacks; share < stacks + n_stacks; share++)
    for (uint32_t number = share->item; number != CPROF_NONE;)
      {
        const CprofStack *stack = cprof_catalog_stack (catalog, number);
        uint32_t function = cprof_catalog_site (catalog, stack->site)->function;

        if (stack->depth >= depth && cprof_site_is_own (catalog, stack->site)
            && add_share (&calls, stack->depth, function, share->weight) >= MOST * whole)
          {
            within = function;
            depth = stack->depth;
          }
        number = stack->parent;
      }
  return within;
}

static void
describe (CprofStall *stall, CprofPlaceSet *place_set, const Share *stacks, guint n_stacks)
{
  g_auto (Shares) places = new_shares ();
  double whole = 0, most = 0;

  for (const Share *share = stacks; share < stacks + n_stacks; share++)
    {
      uint32_t place = cprof_place_set_find (place_set, share->item);
      double weight = add_share (&places, 0, place, share->weight);

      whole += share->weight;
      if (weight > most)
        {
          most = weight;
          stall->place = place;
        }
    }
  stall->place_percent = 100 * most / whole;
  stall->within = find_within (place_set->catalog, stacks, n_stacks, whole);
}

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const Share *) a)->stall, ((const Share *) b)->stall);
}

static void
describe_all (CprofStallFinder *self)
{
  g_auto (CprofPlaceSet) place_set = { self->catalog };
  GArray *shares = self->stacks.shares;

  g_array_sort (shares, compare_shares);
  for (guint first = 0, end = 0; first < shares->len; first = end)
    {
      const Share *stacks = &g_array_index (shares, Share, first);

      while (end < shares->len && g_array_index (shares, Share, end).stall == stacks->stall)
        end++;
      describe (&g_array_index (self->stalls, CprofStall, stacks->stall), &place_set, stacks,
                end - first);
    }
}

GArray *
cprof_stall_finder_finish (CprofStallFinder *self, GError **error)
{
  gboolean has_waits = cprof_catalog_info (self->catalog)->has_waits;

  if (!has_waits && self->event == CPROF_NONE)
    {
      g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY,
                           "stalls are found from waits or from timed samples of CPU time, and "
                           "there are neither; record with `cprof record`");
      return NULL;
    }
  for (guint i = 0; i < self->threads->len; i++)
    {
      const Thread *thread = &g_array_index (self->threads, Thread, i);
      int64_t died_ns = MIN (cprof_catalog_thread (self->catalog, i)->end_ns, self->to_ns);

      if (!thread->has_events)
        continue;
      end_stretch (self, i, MAX (thread->last_ns, died_ns));
      end_run (self, i);
    }

  self->stalls = has_waits ? self->exact : self->estimated;
  g_array_sort (self->stalls, compare_starts);
  if (self->stalls->len > 0 && !cprof_spool_replay (self->samples, assign_sample, self, error))
    return NULL;
  describe_all (self);
  g_array_sort (self->stalls, compare_lengths);
  return g_array_ref (self->stalls);
}

void
cprof_stall_finder_free (CprofStallFinder *self)
{
  g_array_unref (self->threads);
  g_array_unref (self->exact);
  g_array_unref (self->estimated);
  cprof_spool_free (self->samples);
  clear_shares (&self->stacks);
  cprof_catalog_unref (self->catalog);
  g_free (self);
}
