/* Finds async events that are really a call stack, and makes sections of them.
 *
 * clang writes its includes as async events that all have one id, because they may cross its other
 * sections. As async sections they would have no callers and no self time. */
#include "io/import/chrome/chrome.h"

/* A pair, by what groups it. */
typedef struct
{
  uint32_t thread;
  uint32_t scope;
  uint32_t begin;
  uint32_t pair;
} Member;

typedef CPROF_LIST (CprofChromeSlice) Slices;

static gboolean
member_precedes (const void *a, const void *b)
{
  const Member *x = a;
  const Member *y = b;

  if (x->thread != y->thread)
    return x->thread < y->thread;
  return x->scope != y->scope ? x->scope < y->scope : x->begin < y->begin;
}

/* Whether a thread's pairs of one category have one id and end on it, and some lie in others. */
static gboolean
could_be_stack (const CprofChrome *chrome, const Member *members, size_t n_members)
{
  const CprofChromeAsync *asyncs = chrome->asyncs.items;
  gboolean has_nested = FALSE;

  for (size_t i = 0; i < n_members; i++)
    {
      const CprofChromePair *pair = &chrome->pairs.items[members[i].pair];

      if (asyncs[pair->begin].id != asyncs[members[0].begin].id || pair->end == CPROF_NONE
          || asyncs[pair->end].thread != members[0].thread)
        return FALSE;
      has_nested |= pair->is_nested;
    }
  return has_nested && n_members > 1;
}

/* Whether no slice starts inside another and ends after it. Sorts @slices. */
static gboolean
all_nest (Slices *slices)
{
  CPROF_LIST (int64_t) ends = { 0 };
  gboolean nests = TRUE;

  CPROF_LIST_SORT (slices, cprof_chrome_slice_precedes);
  for (size_t i = 0; i < slices->length && nests; i++)
    {
      const CprofChromeSlice *slice = &slices->items[i];

      while (ends.length > 0 && ends.items[ends.length - 1] <= slice->start_ns)
        ends.length--;
      nests = ends.length == 0 || slice->end_ns <= ends.items[ends.length - 1];
      *CPROF_LIST_ADD (&ends) = slice->end_ns;
    }
  CPROF_LIST_CLEAR (&ends);
  return nests;
}

static gboolean
fits_thread (const CprofChromeThread *thread, const Slices *slices)
{
  Slices both = { 0 };
  gboolean fits;

  if (thread->edges.length > 0)
    return FALSE;
  for (size_t i = 0; i < thread->slices.length; i++)
    *CPROF_LIST_ADD (&both) = thread->slices.items[i];
  for (size_t i = 0; i < slices->length; i++)
    *CPROF_LIST_ADD (&both) = slices->items[i];
  fits = all_nest (&both);
  CPROF_LIST_CLEAR (&both);
  return fits;
}

/* Adds a thread for the sections that do not fit among those of thread @number. */
static uint32_t
add_track (CprofChrome *chrome, uint32_t number, uint32_t label)
{
  CprofCatalog *catalog = chrome->importer->catalog;
  const CprofThread *thread = cprof_catalog_thread (catalog, number);
  const CprofSite *site = cprof_catalog_site (catalog, cprof_chrome_number (chrome, label));
  g_autoptr (GString) name = g_string_new (site->subsystem ?: site->name);

  if (thread->name != NULL)
    g_string_append_printf (name, " of %s", thread->name);
  else if (thread->tid != CPROF_UNKNOWN)
    g_string_append_printf (name, " of %" G_GINT64_FORMAT, thread->tid);
  return cprof_chrome_add_thread (chrome, thread->process, CPROF_UNKNOWN, name->str);
}

/* Makes sections of @members if they nest, and returns whether they did. With @may_join they go on
 * their own thread where they fit. */
static gboolean
convert (CprofChrome *chrome, const Member *members, size_t n_members, gboolean may_join)
{
  uint32_t thread = members[0].thread;
  Slices slices = { 0 };
  gboolean nests;

  for (size_t i = 0; i < n_members; i++)
    {
      const CprofChromeAsync *begin = &chrome->asyncs.items[members[i].begin];
      const CprofChromeEdge *end =
          &chrome->asyncs.items[chrome->pairs.items[members[i].pair].end].edge;

      /* Of two with the same times, the outer ends later in the file. */
      *CPROF_LIST_ADD (&slices) = (CprofChromeSlice){
        .start_ns = begin->edge.time_ns,
        .end_ns = end->time_ns,
        .label = cprof_chrome_join_labels (chrome, begin->edge.label, end->label),
        .order = CPROF_CHROME_MAX_ORDER - end->order,
        .is_unfinished = begin->is_unfinished,
      };
    }
  nests = all_nest (&slices);
  if (nests && !(may_join && fits_thread (&chrome->threads.items[thread], &slices)))
    thread = add_track (chrome, thread, slices.items[0].label);
  for (size_t i = 0; nests && i < slices.length; i++)
    {
      *CPROF_LIST_ADD (&chrome->threads.items[thread].slices) = slices.items[i];
      chrome->pairs.items[members[i].pair].begin = CPROF_NONE;
    }
  CPROF_LIST_CLEAR (&slices);
  return nests;
}

void
cprof_chrome_find_async_stacks (CprofChrome *chrome)
{
  CPROF_LIST (Member) members = { 0 };
  uint32_t last_thread = CPROF_NONE;
  gboolean has_nested = FALSE;

  for (size_t i = 0; i < chrome->pairs.length; i++)
    has_nested |= chrome->pairs.items[i].is_nested;
  for (size_t i = 0; has_nested && i < chrome->pairs.length; i++)
    {
      uint32_t index = chrome->pairs.items[i].begin;
      const CprofChromeAsync *begin = &chrome->asyncs.items[index];

      *CPROF_LIST_ADD (&members) = (Member){ begin->thread, begin->scope, index, i };
    }
  CPROF_LIST_SORT (&members, member_precedes);

  for (size_t i = 0, n; i < members.length; i += n)
    {
      const Member *first = &members.items[i];

      for (n = 1; i + n < members.length && first[n].thread == first->thread
                  && first[n].scope == first->scope;)
        n++;
      /* One try for each thread keeps this linear. */
      if (could_be_stack (chrome, first, n)
          && convert (chrome, first, n, first->thread != last_thread))
        last_thread = first->thread;
    }
  CPROF_LIST_CLEAR (&members);
}
