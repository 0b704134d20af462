/* Sorts one thread's B and E events and finds each begin's end. */
#include "io/import/chrome/chrome.h"

typedef struct
{
  uint32_t edge; /* CPROF_NONE once closed */
  uint32_t name;
  uint32_t same_name; /* the next open one further out with this name, counted from 1 */
} Open;

typedef struct
{
  CprofChrome *chrome;
  CprofChromeEdge *edges;
  uint32_t *innermost; /* by name: a place in @open, counted from 1 */
  CPROF_LIST (Open) open;
  CPROF_LIST (uint32_t) waiting;
} Pairer;

gboolean
cprof_chrome_edge_precedes (const void *a, const void *b)
{
  const CprofChromeEdge *x = a;
  const CprofChromeEdge *y = b;

  return x->time_ns != y->time_ns ? x->time_ns < y->time_ns : x->order < y->order;
}

static inline void
open_section (Pairer *self, uint32_t index)
{
  uint32_t name = cprof_chrome_edge_name (self->chrome, &self->edges[index]);

  *CPROF_LIST_ADD (&self->open) = (Open){ index, name, self->innermost[name] };
  self->innermost[name] = self->open.length;
}

/* Closes the innermost section with the name of end @index. Returns FALSE if none is open. */
static inline gboolean
close_section (Pairer *self, uint32_t index)
{
  uint32_t name = cprof_chrome_edge_name (self->chrome, &self->edges[index]);
  size_t place = name == CPROF_CHROME_ANY_NAME ? self->open.length : self->innermost[name];
  Open *open;

  if (place == 0 || place > self->open.length)
    return FALSE;
  open = &self->open.items[place - 1];
  self->edges[open->edge].order = index;
  self->innermost[open->name] = open->same_name;
  open->edge = CPROF_NONE;
  while (self->open.length > 0 && self->open.items[self->open.length - 1].edge == CPROF_NONE)
    self->open.length--;
  return TRUE;
}

/* Pairs the edges from @first to before @stop, which share a time. The file's order holds among
 * them, but an end waits for a begin listed after it. In a shuffled file the order means nothing,
 * and ends come first, but for one that directly follows a begin. */
static void
pair_tie (Pairer *self, size_t first, size_t stop, gboolean is_shuffled)
{
  CprofChromeEdge *edges = self->edges;

  self->waiting.length = 0;
  for (size_t i = first; i < stop; i++)
    if (!(is_shuffled && edges[i].is_end
          && !(i > first && !edges[i - 1].is_end && edges[i - 1].order + 1 == edges[i].order
               && cprof_chrome_edge_name (self->chrome, &edges[i]) == CPROF_CHROME_ANY_NAME)
          && close_section (self, i)))
      *CPROF_LIST_ADD (&self->waiting) = i;

  size_t n_left = 0;

  for (size_t k = 0; k < self->waiting.length; k++)
    {
      uint32_t i = self->waiting.items[k];

      if (!edges[i].is_end)
        open_section (self, i);
      else if (!close_section (self, i))
        self->waiting.items[n_left++] = i;
    }
  for (size_t k = 0; k < n_left; k++)
    if (!close_section (self, self->waiting.items[k]))
      cprof_chrome_skip_end (self->chrome, edges[self->waiting.items[k]].order);
}

/* Whether a section that ends at edge @a is outside one that starts with it and ends at @b. */
static gboolean
ends_later (const void *a, const void *b)
{
  const CprofChromeEdge *x = a;
  const CprofChromeEdge *y = b;

  return x->order > y->order;
}

/* Of the begins that share a time, puts the longest first. Those of no length stay in place, and so
 * do those that never end, since only the file's order says what they are inside. */
static void
order_tie (CprofChromeEdge *edges, size_t first, size_t stop)
{
  CPROF_LIST (CprofChromeEdge) lasting = { 0 };
  size_t n_placed = 0;

#define LASTS(edge) (!(edge).is_end && (edge).order >= stop && (edge).order != CPROF_CHROME_NO_END)
  for (size_t i = first; i < stop; i++)
    if (LASTS (edges[i]))
      *CPROF_LIST_ADD (&lasting) = edges[i];
  if (!CPROF_LIST_SORT (&lasting, ends_later))
    for (size_t i = first; i < stop && n_placed < lasting.length; i++)
      if (LASTS (edges[i]))
        edges[i] = lasting.items[n_placed++];
#undef LASTS
  CPROF_LIST_CLEAR (&lasting);
}

static inline size_t
find_tie_end (const CprofChromeThread *thread, size_t first)
{
  const CprofChromeEdge *edges = thread->edges.items;
  size_t stop = first + 1;

  while (stop < thread->edges.length && edges[stop].time_ns == edges[first].time_ns)
    stop++;
  return stop;
}

void
cprof_chrome_pair (CprofChrome *chrome, CprofChromeThread *thread, uint32_t *by_name)
{
  gboolean is_shuffled = !CPROF_LIST_SORT (&thread->edges, cprof_chrome_edge_precedes);
  Pairer self = { chrome, thread->edges.items, by_name };
  CprofChromeEdge *edges = thread->edges.items;
  gboolean has_ties = FALSE;

  for (size_t i = 0, stop; i < thread->edges.length; i = stop)
    {
      stop = find_tie_end (thread, i);
      has_ties |= stop > i + 1;
      if (stop > i + 1)
        pair_tie (&self, i, stop, is_shuffled);
      else if (!edges[i].is_end)
        open_section (&self, i);
      else if (!close_section (&self, i))
        cprof_chrome_skip_end (chrome, edges[i].order);
    }

  for (size_t i = 0; i < self.open.length; i++)
    if (self.open.items[i].edge != CPROF_NONE)
      {
        edges[self.open.items[i].edge].order = CPROF_CHROME_NO_END;
        by_name[self.open.items[i].name] = 0;
      }
  for (size_t i = 0, stop; has_ties && i < thread->edges.length; i = stop)
    if ((stop = find_tie_end (thread, i)) > i + 1)
      order_tie (edges, i, stop);

  CPROF_LIST_CLEAR (&self.open);
  CPROF_LIST_CLEAR (&self.waiting);
}
