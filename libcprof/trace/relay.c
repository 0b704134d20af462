/* Fills parcels with edges, and hands each full one to a worker. A parcel that is not full is never
 * handed over, so a trace that mixes its edges with other events pays for no thread. */
#include "trace/relay.h"

#define PARCEL_EDGES 32768
#define N_PARCELS 4

typedef struct
{
  uint32_t thread;
  uint32_t n_edges;
} Batch;

typedef struct
{
  uint32_t n_edges;
  uint32_t n_batches;
  CprofEdge edges[PARCEL_EDGES];
  Batch batches[PARCEL_EDGES];
} Parcel;

struct CprofRelay
{
  CprofSink sink;
  CprofSink *next;
  GThreadPool *worker; /* NULL until a parcel is full */
  GAsyncQueue *returned;
  unsigned n_away;
  Parcel *parcels; /* used in turn */
  unsigned current;
};

static void
deliver (CprofRelay *self, Parcel *parcel)
{
  const CprofEdge *edges = parcel->edges;

  for (const Batch *batch = parcel->batches; batch < parcel->batches + parcel->n_batches; batch++)
    {
      CPROF_PUSH (self->next, edges, batch->thread, edges, batch->n_edges);
      edges += batch->n_edges;
    }
  parcel->n_edges = parcel->n_batches = 0;
}

static void
work (gpointer parcel, gpointer data)
{
  CprofRelay *self = data;

  deliver (self, parcel);
  g_async_queue_push (self->returned, parcel);
}

static void
await_parcels (CprofRelay *self, unsigned most_away)
{
  for (; self->n_away > most_away; self->n_away--)
    g_async_queue_pop (self->returned);
}

void
cprof_relay_drain (CprofRelay *self)
{
  await_parcels (self, 0);
  deliver (self, &self->parcels[self->current]);
}

static void
hand_over (CprofRelay *self)
{
  if (self->worker == NULL)
    self->worker = g_thread_pool_new (work, self, 1, TRUE, NULL);
  g_thread_pool_push (self->worker, &self->parcels[self->current], NULL);
  self->n_away++;
  self->current = (self->current + 1) % N_PARCELS;
  await_parcels (self, N_PARCELS - 1);
}

static void
relay_edges (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  CprofRelay *self = (CprofRelay *) sink;

  while (n_edges > 0)
    {
      Parcel *parcel = &self->parcels[self->current];
      uint32_t n_taken = (uint32_t) MIN (n_edges, PARCEL_EDGES - parcel->n_edges);

      memcpy (parcel->edges + parcel->n_edges, edges, n_taken * sizeof *edges);
      parcel->n_edges += n_taken;
      parcel->batches[parcel->n_batches++] = (Batch){ thread, n_taken };
      edges += n_taken;
      n_edges -= n_taken;
      if (parcel->n_edges == PARCEL_EDGES)
        hand_over (self);
    }
}

/* Returns the other sink, ready for an event that is not an edge. */
static CprofSink *
caught_up (CprofSink *sink)
{
  cprof_relay_drain ((CprofRelay *) sink);
  return ((CprofRelay *) sink)->next;
}

static void
relay_note (CprofSink *sink, uint32_t thread, const CprofNote *note)
{
  CprofSink *next = caught_up (sink);

  CPROF_PUSH (next, note, thread, note);
}

static void
relay_span (CprofSink *sink, const CprofSpan *span)
{
  CprofSink *next = caught_up (sink);

  CPROF_PUSH (next, span, span);
}

static void
relay_point (CprofSink *sink, const CprofPoint *point)
{
  CprofSink *next = caught_up (sink);

  CPROF_PUSH (next, point, point);
}

static void
relay_sample (CprofSink *sink, const CprofSample *sample)
{
  CprofSink *next = caught_up (sink);

  CPROF_PUSH (next, sample, sample);
}

static void
relay_wait (CprofSink *sink, const CprofWait *wait)
{
  CprofSink *next = caught_up (sink);

  CPROF_PUSH (next, wait, wait);
}

CprofRelay *
cprof_relay_new (CprofSink *next)
{
  CprofRelay *self = g_new0 (CprofRelay, 1);

  self->sink = (CprofSink){
    relay_edges, next->note != NULL ? relay_note : NULL, relay_span, relay_point, relay_sample,
    relay_wait,
  };
  self->next = next;
  self->returned = g_async_queue_new ();
  self->parcels = g_new0 (Parcel, N_PARCELS);
  return self;
}

CprofSink *
cprof_relay_input (CprofRelay *self)
{
  return &self->sink;
}

void
cprof_relay_free (CprofRelay *self)
{
  if (self->worker != NULL)
    g_thread_pool_free (self->worker, FALSE, TRUE);
  g_async_queue_unref (self->returned);
  g_free (self->parcels);
  g_free (self);
}
