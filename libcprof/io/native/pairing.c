/* Matches the begins and ends of spans. Async ones cross threads and reuse ids, so they are matched
 * in time order. */
#include "io/native/pairing.h"

/* A span is recursive only if the one around it finishes, so it is held until that is known. Past
 * this many, the outer one is assumed to finish. */
#define MAX_HELD 65536
/* Each thread converts its own clock, so an end may seem to come just before its begin. */
#define MAX_SKEW_NS 50000
#define N_ORPHANS 16

typedef struct
{
  uint64_t what;  /* the site or, if async, its name */
  uint64_t id;    /* if async */
  uint32_t scope; /* the thread or, if async, the process */
  uint32_t is_async;
} Key;

typedef struct Open Open;
struct Open
{
  Key key;
  CprofSpanEdge begin;
  uint64_t order;
  Open *outer;  /* with the same key */
  GArray *held; /* of CprofEvent: finished inside it; or NULL */
};

typedef struct
{
  CprofSpanEdge edge;
  uint64_t order;
} Queued;

struct CprofPairing
{
  CprofCatalog *catalog;
  CprofSink *sink;
  GHashTable *open; /* the innermost Open of each key */
  GArray *queue;    /* of Queued: a heap, earliest first */
  uint64_t n_edges;
  uint64_t n_pushed;
  CprofSpanEdge orphans[N_ORPHANS]; /* the last async ends that had no begin */
  unsigned n_orphans;
};

static guint
hash_key (gconstpointer data)
{
  const Key *key = data;

  return ((key->what * 31 + key->scope) * 0x9e3779b97f4a7c15u + key->id) * 0x9e3779b97f4a7c15u
         >> 32;
}

static gboolean
equal_keys (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Key)) == 0;
}

CprofPairing *
cprof_pairing_new (CprofCatalog *catalog, CprofSink *sink)
{
  CprofPairing *self = g_new0 (CprofPairing, 1);

  self->catalog = catalog;
  self->sink = sink;
  self->open = g_hash_table_new (hash_key, equal_keys);
  self->queue = g_array_new (FALSE, FALSE, sizeof (Queued));
  return self;
}

static void
free_open (gpointer data)
{
  Open *open = data;

  g_clear_pointer (&open->held, g_array_unref);
  g_free (open);
}

static GPtrArray *
steal_open (CprofPairing *self)
{
  GPtrArray *all = g_ptr_array_new_with_free_func (free_open);
  GHashTableIter iter;
  gpointer innermost;

  g_hash_table_iter_init (&iter, self->open);
  while (g_hash_table_iter_next (&iter, &innermost, NULL))
    for (Open *open = innermost; open != NULL; open = open->outer)
      g_ptr_array_add (all, open);
  g_hash_table_remove_all (self->open);
  return all;
}

void
cprof_pairing_free (CprofPairing *self)
{
  g_ptr_array_unref (steal_open (self));
  g_hash_table_unref (self->open);
  g_array_unref (self->queue);
  g_free (self);
}

static Key
key_of (CprofPairing *self, const CprofSpanEdge *edge)
{
  if (!edge->is_async)
    return (Key){ .what = edge->site, .scope = edge->thread };
  return (Key){
    .what = (uintptr_t) cprof_catalog_site (self->catalog, edge->site)->name,
    .id = edge->id,
    .scope = cprof_catalog_thread (self->catalog, edge->thread)->process,
    .is_async = TRUE,
  };
}

static CprofEvent
make_span (const CprofSpanEdge *begin, int64_t end_ns, CprofEdgeKind ending)
{
  return (CprofEvent){
    .kind = begin->is_async ? CPROF_EVENT_ASYNC : CPROF_EVENT_OVERLAP,
    .thread = begin->thread,
    .time_ns = begin->time_ns,
    .length_ns = MAX (end_ns, begin->time_ns) - begin->time_ns,
    .site = begin->site,
    .flags = ending,
    .id = begin->is_async ? begin->id : 0,
    .note.rgb = CPROF_NO_COLOR,
  };
}

static void
push (CprofPairing *self, const CprofEvent *span)
{
  cprof_sink_push (self->sink, span);
  self->n_pushed++;
}

static void
release_held (CprofPairing *self, Open *open, gboolean is_finished)
{
  for (guint i = 0; open->held != NULL && i < open->held->len; i++)
    {
      CprofEvent *span = &g_array_index (open->held, CprofEvent, i);

      span->flags |= is_finished ? CPROF_SPAN_RECURSIVE : 0;
      push (self, span);
    }
  g_clear_pointer (&open->held, g_array_unref);
}

static gboolean
adopt_orphan (CprofPairing *self, const Key *key, const CprofSpanEdge *begin)
{
  for (unsigned i = 0; i < MIN (self->n_orphans, N_ORPHANS); i++)
    {
      CprofSpanEdge *end = &self->orphans[i];
      Key end_key;
      CprofEvent span;

      if (!end->is_async || end->thread == begin->thread
          || begin->time_ns - end->time_ns > MAX_SKEW_NS)
        continue;
      end_key = key_of (self, end);
      if (!equal_keys (key, &end_key))
        continue;
      span = make_span (begin, end->time_ns, end->kind);
      push (self, &span);
      end->is_async = FALSE;
      return TRUE;
    }
  return FALSE;
}

static void
close_span (CprofPairing *self, Open *open, const CprofSpanEdge *end)
{
  CprofEvent span = make_span (&open->begin, end->time_ns, end->kind);
  Open *outer = open->outer;

  if (outer != NULL)
    g_hash_table_add (self->open, outer);
  else
    g_hash_table_remove (self->open, open);
  release_held (self, open, end->kind != CPROF_EDGE_END_UNFINISHED);
  free_open (open);

  if (outer == NULL || span.kind == CPROF_EVENT_ASYNC)
    {
      push (self, &span);
      return;
    }
  if (outer->held == NULL)
    outer->held = g_array_new (FALSE, FALSE, sizeof (CprofEvent));
  g_array_append_val (outer->held, span);
  if (outer->held->len == MAX_HELD)
    release_held (self, outer, TRUE);
}

static void
match (CprofPairing *self, const CprofSpanEdge *edge)
{
  Key key = key_of (self, edge);
  Open *innermost = g_hash_table_lookup (self->open, &key);

  if (edge->kind == CPROF_EDGE_BEGIN)
    {
      Open open = { key, *edge, self->n_edges++, innermost };

      if (!edge->is_async || !adopt_orphan (self, &key, edge))
        g_hash_table_add (self->open, g_memdup2 (&open, sizeof open));
    }
  else if (innermost != NULL)
    close_span (self, innermost, edge);
  else if (edge->is_async)
    self->orphans[self->n_orphans++ % N_ORPHANS] = *edge;
}

static gboolean
is_earlier (const Queued *a, const Queued *b)
{
  return a->edge.time_ns != b->edge.time_ns ? a->edge.time_ns < b->edge.time_ns
                                            : a->order < b->order;
}

void
cprof_pairing_add (CprofPairing *self, const CprofSpanEdge *edge)
{
  Queued added = { *edge, self->n_edges++ }, *heap;
  guint i = self->queue->len;

  if (!edge->is_async)
    {
      match (self, edge);
      return;
    }

  heap = (Queued *) g_array_set_size (self->queue, i + 1)->data;
  for (; i > 0 && is_earlier (&added, &heap[(i - 1) / 2]); i = (i - 1) / 2)
    heap[i] = heap[(i - 1) / 2];
  heap[i] = added;
}

static void
remove_earliest (GArray *queue)
{
  Queued *heap = (Queued *) queue->data;
  guint n = queue->len - 1, i = 0;

  for (guint child = 1; child < n; i = child, child = 2 * i + 1)
    {
      if (child + 1 < n && is_earlier (&heap[child + 1], &heap[child]))
        child++;
      if (!is_earlier (&heap[child], &heap[n]))
        break;
      heap[i] = heap[child];
    }
  heap[i] = heap[n];
  g_array_set_size (queue, n);
}

gboolean
cprof_pairing_advance (CprofPairing *self, int64_t time_ns)
{
  uint64_t n_pushed = self->n_pushed;

  while (self->queue->len > 0 && g_array_index (self->queue, Queued, 0).edge.time_ns < time_ns)
    {
      match (self, &g_array_index (self->queue, Queued, 0).edge);
      remove_earliest (self->queue);
    }
  return self->n_pushed > n_pushed;
}

static int
compare_orders (gconstpointer a, gconstpointer b)
{
  uint64_t first = (*(Open *const *) a)->order, second = (*(Open *const *) b)->order;

  return CPROF_COMPARE (first, second);
}

void
cprof_pairing_finish (CprofPairing *self)
{
  g_autoptr (GPtrArray) all = NULL;

  cprof_pairing_advance (self, INT64_MAX);
  all = steal_open (self);
  g_ptr_array_sort (all, compare_orders);
  for (guint i = 0; i < all->len; i++)
    {
      Open *open = all->pdata[i];
      CprofEvent span =
          make_span (&open->begin, *open->begin.process_latest_ns, CPROF_EDGE_END_UNFINISHED);

      release_held (self, open, FALSE);
      push (self, &span);
    }
}
