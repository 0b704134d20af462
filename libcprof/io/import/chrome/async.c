/* Pairs async begins and ends by category, scope, id and name, and pushes them as spans. */
#include "io/import/chrome/chrome.h"

/* An end looks this far among the open sections that share its id. */
#define MAX_SEARCH 1000

typedef struct
{
  CprofChrome *chrome;
  GHashTable *open;    /* from an id to its innermost begin, whose order field links to the next */
  uint32_t *same_site; /* by begin: the nearest open one around it with its site, or CPROF_NONE */
  guint8 *states;      /* by begin */
} Pairer;

enum
{
  IS_NESTED = 1,
  IS_FINISHED = 2,
};

static guint
hash_id (gconstpointer key)
{
  const CprofChromeAsync *async = key;

  return (guint) ((async->id * 0x9e3779b97f4a7c15u) >> 32) + async->scope;
}

static gboolean
equal_ids (gconstpointer a, gconstpointer b)
{
  const CprofChromeAsync *x = a;
  const CprofChromeAsync *y = b;

  return x->id == y->id && x->scope == y->scope && x->is_local == y->is_local;
}

static CprofChromeAsync *
next_open (const Pairer *self, const CprofChromeAsync *begin)
{
  return begin->edge.order == CPROF_CHROME_NO_END ? NULL
                                                  : &self->chrome->asyncs.items[begin->edge.order];
}

static uint32_t
find_process (const Pairer *self, const CprofChromeAsync *async)
{
  return cprof_catalog_thread (self->chrome->importer->catalog, async->thread)->process;
}

static void
open_span (Pairer *self, CprofChromeAsync *begin)
{
  const CprofChromeAsync *asyncs = self->chrome->asyncs.items;
  const CprofChromeAsync *outer = g_hash_table_lookup (self->open, begin);
  uint32_t site = cprof_chrome_number (self->chrome, begin->edge.label);
  size_t index = begin - asyncs;

  begin->edge.order = outer != NULL ? outer - asyncs : CPROF_CHROME_NO_END;
  g_hash_table_add (self->open, begin);

  self->same_site[index] = CPROF_NONE;
  for (int i = 0; outer != NULL && i < MAX_SEARCH; i++, outer = next_open (self, outer))
    if (find_process (self, outer) == find_process (self, begin))
      {
        self->states[index] |= IS_NESTED;
        if (cprof_chrome_number (self->chrome, outer->edge.label) == site)
          {
            self->same_site[index] = outer - asyncs;
            break;
          }
      }
}

static void
add_pair (Pairer *self, const CprofChromeAsync *begin, const CprofChromeAsync *end)
{
  const CprofChromeAsync *asyncs = self->chrome->asyncs.items;

  if (end != NULL && !begin->is_unfinished)
    self->states[begin - asyncs] |= IS_FINISHED;
  *CPROF_LIST_ADD (&self->chrome->pairs) = (CprofChromePair){
    .begin = begin - asyncs,
    .end = end != NULL ? (uint32_t) (end - asyncs) : CPROF_NONE,
    .is_nested = (self->states[begin - asyncs] & IS_NESTED) != 0,
  };
}

/* Ids are global by the format, yet many writers count from 1 in each process: a begin in the
 * end's own process wins. Returns FALSE if nothing matches. */
static gboolean
close_span (Pairer *self, const CprofChromeAsync *end)
{
  uint32_t name = cprof_chrome_edge_name (self->chrome, &end->edge);
  uint32_t process = find_process (self, end);
  CprofChromeAsync *candidate = g_hash_table_lookup (self->open, end);
  CprofChromeAsync *previous = NULL;
  CprofChromeAsync *begin = NULL;
  CprofChromeAsync *inner = NULL;

  for (int i = 0; candidate != NULL && i < MAX_SEARCH; i++)
    {
      gboolean is_own = find_process (self, candidate) == process;

      if ((name == CPROF_CHROME_ANY_NAME
           || name == cprof_chrome_edge_name (self->chrome, &candidate->edge))
          && (is_own || (begin == NULL && !end->is_local)))
        {
          begin = candidate;
          inner = previous;
          if (is_own)
            break;
        }
      previous = candidate;
      candidate = next_open (self, candidate);
    }
  if (begin == NULL)
    return FALSE;

  if (inner != NULL)
    inner->edge.order = begin->edge.order;
  else if (next_open (self, begin) != NULL)
    g_hash_table_add (self->open, next_open (self, begin));
  else
    g_hash_table_remove (self->open, begin);
  add_pair (self, begin, end);
  return TRUE;
}

void
cprof_chrome_pair_asyncs (CprofChrome *chrome)
{
  g_autoptr (GHashTable) open = g_hash_table_new (hash_id, equal_ids);
  g_autofree uint32_t *same_site = g_new (uint32_t, chrome->asyncs.length + 1);
  g_autofree guint8 *states = g_new0 (guint8, chrome->asyncs.length + 1);
  Pairer self = { chrome, open, same_site, states };
  CprofChromeAsync *asyncs = chrome->asyncs.items;
  size_t n_asyncs = chrome->asyncs.length;
  CPROF_LIST (uint32_t) waiting = { 0 };
  GHashTableIter iter;
  gpointer key;

  CPROF_LIST_SORT (&chrome->asyncs, cprof_chrome_edge_precedes);
  for (size_t i = 0; i < n_asyncs; i++)
    {
      if (!cprof_importer_step (chrome->importer, i, UINT64_MAX))
        break;
      if (!asyncs[i].edge.is_end)
        open_span (&self, &asyncs[i]);
      else if (!close_span (&self, &asyncs[i]))
        *CPROF_LIST_ADD (&waiting) = i;

      /* An end may be listed before a begin of the same time. */
      if (i + 1 < n_asyncs && asyncs[i + 1].edge.time_ns == asyncs[i].edge.time_ns)
        continue;
      for (size_t k = 0; k < waiting.length; k++)
        if (!close_span (&self, &asyncs[waiting.items[k]]))
          cprof_chrome_skip_end (chrome, asyncs[waiting.items[k]].edge.order);
      waiting.length = 0;
    }

  g_hash_table_iter_init (&iter, open);
  while (chrome->importer->input.error == NULL && g_hash_table_iter_next (&iter, &key, NULL))
    for (const CprofChromeAsync *begin = key; begin != NULL; begin = next_open (&self, begin))
      add_pair (&self, begin, NULL);
  CPROF_LIST_CLEAR (&waiting);

  for (size_t i = 0; i < chrome->pairs.length; i++)
    {
      uint32_t outer = same_site[chrome->pairs.items[i].begin];

      chrome->pairs.items[i].is_recursive = outer != CPROF_NONE && (states[outer] & IS_FINISHED);
    }
}

static void
push_span (CprofChrome *chrome, const CprofChromePair *pair)
{
  CprofImporter *importer = chrome->importer;
  const CprofChromeAsync *begin = &chrome->asyncs.items[pair->begin];
  const CprofChromeAsync *end = pair->end != CPROF_NONE ? &chrome->asyncs.items[pair->end] : NULL;
  CprofEvent span = {
    .kind = CPROF_EVENT_ASYNC,
    .thread = begin->thread,
    .time_ns = begin->edge.time_ns - importer->first_ns,
    .length_ns = (end != NULL ? end->edge.time_ns : importer->last_ns) - begin->edge.time_ns,
    .site = cprof_chrome_number (chrome, begin->edge.label),
    .flags = (end != NULL && !begin->is_unfinished ? 0 : CPROF_ENDING_UNFINISHED)
             | (pair->is_recursive ? CPROF_SPAN_RECURSIVE : 0),
    .id = begin->id,
    .note = cprof_chrome_join_notes (chrome, begin->edge.label, end ? end->edge.label : 0),
  };

  cprof_sink_push (importer->sink, &span);
  importer->has_content = TRUE;
}

void
cprof_chrome_push_asyncs (CprofChrome *chrome)
{
  size_t n_pairs = chrome->pairs.length;

  for (size_t i = 0; i < n_pairs; i++)
    {
      if (!cprof_importer_step (chrome->importer, chrome->n_records - n_pairs + i,
                                chrome->n_records))
        break;
      if (chrome->pairs.items[i].begin != CPROF_NONE)
        push_span (chrome, &chrome->pairs.items[i]);
    }
}
