/* Pairs async begins and ends by category, scope, id and name, and pushes them as spans. */
#include "io/import/chrome/chrome.h"

/* An end looks this far among the open sections that share its id. */
#define MAX_SEARCH 1000

typedef struct
{
  CprofChrome *chrome;
  GHashTable *open; /* from an id to its innermost begin, whose order field links to the next */
} Pairer;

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

static void
open_span (Pairer *self, CprofChromeAsync *begin)
{
  const CprofChromeAsync *outer = g_hash_table_lookup (self->open, begin);

  begin->edge.order = outer != NULL ? outer - self->chrome->asyncs.items : CPROF_CHROME_NO_END;
  g_hash_table_add (self->open, begin);
}

static void
push_span (Pairer *self, const CprofChromeAsync *begin, const CprofChromeAsync *end)
{
  CprofImporter *importer = self->chrome->importer;
  CprofEvent span = {
    .kind = CPROF_EVENT_ASYNC,
    .thread = begin->thread,
    .time_ns = begin->edge.time_ns - importer->first_ns,
    .length_ns = (end != NULL ? end->edge.time_ns : importer->last_ns) - begin->edge.time_ns,
    .site = cprof_chrome_number (self->chrome, begin->edge.label),
    .flags = end != NULL && !begin->is_unfinished ? 0 : CPROF_ENDING_UNFINISHED,
    .id = begin->id,
    .note = cprof_chrome_join_notes (self->chrome, begin->edge.label, end ? end->edge.label : 0),
  };

  cprof_sink_push (importer->sink, &span);
  importer->has_content = TRUE;
}

/* Ids are global by the format, yet many writers count from 1 in each process: a begin in the
 * end's own process wins. Returns FALSE if nothing matches. */
static gboolean
close_span (Pairer *self, const CprofChromeAsync *end)
{
  CprofCatalog *catalog = self->chrome->importer->catalog;
  uint32_t name = cprof_chrome_edge_name (self->chrome, &end->edge);
  uint32_t process = cprof_catalog_thread (catalog, end->thread)->process;
  CprofChromeAsync *candidate = g_hash_table_lookup (self->open, end);
  CprofChromeAsync *previous = NULL;
  CprofChromeAsync *begin = NULL;
  CprofChromeAsync *inner = NULL;

  for (int i = 0; candidate != NULL && i < MAX_SEARCH; i++)
    {
      gboolean is_own = cprof_catalog_thread (catalog, candidate->thread)->process == process;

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
  push_span (self, begin, end);
  return TRUE;
}

void
cprof_chrome_push_asyncs (CprofChrome *chrome)
{
  g_autoptr (GHashTable) open = g_hash_table_new (hash_id, equal_ids);
  Pairer self = { chrome, open };
  CprofChromeAsync *asyncs = chrome->asyncs.items;
  size_t n_asyncs = chrome->asyncs.length;
  CPROF_LIST (uint32_t) waiting = { 0 };
  GHashTableIter iter;
  gpointer key;

  CPROF_LIST_SORT (&chrome->asyncs, cprof_chrome_edge_precedes);
  for (size_t i = 0; i < n_asyncs; i++)
    {
      if (!cprof_importer_step (chrome->importer, chrome->n_records - n_asyncs + i,
                                chrome->n_records))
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
      push_span (&self, begin, NULL);
  CPROF_LIST_CLEAR (&waiting);
}
