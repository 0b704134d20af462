/* Tells apart threads that had one id in turn. A new name, given at a time when no section is open
 * and with events on both sides, starts a new thread. */
#include "io/import/chrome/chrome.h"

/* The time from one name of an id up to the next. */
typedef struct
{
  int64_t start_ns;
  const char *name;
  int64_t n_opened; /* its begins less its ends */
  gboolean has_events;
  uint32_t thread;
} Life;

/* Returns the life that holds @time_ns. The first holds all that is earlier too. */
static Life *
find_life (const GArray *lives, int64_t time_ns)
{
  Life *life = &g_array_index (lives, Life, 0);

  for (size_t n = lives->len; n > 1; n -= n / 2)
    if (life[n / 2].start_ns <= time_ns)
      life += n / 2;
  return life;
}

static Life *
find_edge_life (const GArray *lives, const CprofChromeEdge *edge)
{
  return find_life (lives, edge->time_ns - edge->is_end);
}

static void
count_events (const GArray *lives, const CprofChromeThread *thread)
{
  for (size_t i = 0; i < thread->edges.length; i++)
    {
      Life *life = find_edge_life (lives, &thread->edges.items[i]);

      life->n_opened += thread->edges.items[i].is_end ? -1 : 1;
      life->has_events = TRUE;
    }
  for (size_t i = 0; i < thread->slices.length; i++)
    {
      const CprofChromeSlice *slice = &thread->slices.items[i];
      Life *life = find_life (lives, slice->start_ns);

      life->n_opened++;
      life->has_events = TRUE;
      find_life (lives, MAX (slice->end_ns - 1, slice->start_ns))->n_opened--;
    }
  for (size_t i = 0; i < thread->points.length; i++)
    find_life (lives, thread->points.items[i].time_ns)->has_events = TRUE;
}

/* Joins each life to the one before where the thread was only renamed. The later name stays, unless
 * it is that of a thread between two others that did nothing. A thread has its process's name until
 * it is given one. */
static void
join_lives (GArray *lives, const char *process_name)
{
  Life *all = &g_array_index (lives, Life, 0);
  guint n_kept = 1;

  for (guint i = 1; i < lives->len; i++)
    {
      Life *last = &all[n_kept - 1];

      if (last->has_events && last->n_opened == 0 && !g_str_equal (last->name, all[i].name)
          && g_strcmp0 (last->name, process_name) != 0 && (all[i].has_events || i + 1 < lives->len))
        all[n_kept++] = all[i];
      else
        {
          last->name = all[i].name;
          last->n_opened += all[i].n_opened;
          last->has_events |= all[i].has_events;
        }
    }
  g_array_set_size (lives, n_kept);
}

static void
move_events (CprofChrome *chrome, uint32_t number, const GArray *lives)
{
  CprofChromeThread *threads = chrome->threads.items;
  CprofChromeThread old = threads[number];

  threads[number] = (CprofChromeThread){ 0 };
  for (size_t i = 0; i < old.edges.length; i++)
    {
      CprofChromeThread *to = &threads[find_edge_life (lives, &old.edges.items[i])->thread];

      *CPROF_LIST_ADD (&to->edges) = old.edges.items[i];
    }
  for (size_t i = 0; i < old.slices.length; i++)
    {
      CprofChromeThread *to = &threads[find_life (lives, old.slices.items[i].start_ns)->thread];

      *CPROF_LIST_ADD (&to->slices) = old.slices.items[i];
    }
  for (size_t i = 0; i < old.points.length; i++)
    {
      CprofChromeThread *to = &threads[find_life (lives, old.points.items[i].time_ns)->thread];

      *CPROF_LIST_ADD (&to->points) = old.points.items[i];
    }
  CPROF_LIST_CLEAR (&old.edges);
  CPROF_LIST_CLEAR (&old.slices);
  CPROF_LIST_CLEAR (&old.points);
}

/* Splits the thread that @namings are of. Returns its lives, or NULL if it had one. */
static GArray *
split (CprofChrome *chrome, const CprofChromeNaming *namings, size_t n_namings)
{
  CprofCatalog *catalog = chrome->importer->catalog;
  uint32_t number = namings[0].thread;
  const CprofThread *thread = cprof_catalog_thread (catalog, number);
  const CprofProcess *process = cprof_catalog_process (catalog, thread->process);
  g_autoptr (GArray) lives = g_array_new (FALSE, FALSE, sizeof (Life));

  /* No other thread can get the main one's id while the process lasts. */
  if (thread->tid != CPROF_UNKNOWN && thread->tid == process->pid)
    return NULL;
  for (size_t i = 0; i < n_namings; i++)
    g_array_append_vals (lives, &(Life){ namings[i].time_ns, namings[i].name, .thread = number },
                         1);
  count_events (lives, &chrome->threads.items[number]);
  join_lives (lives, process->name);
  if (lives->len == 1)
    return NULL;

  /* Nothing in the file tells the two apart. */
  cprof_catalog_warn (catalog, "import.reused-id",
                      "\"%s\" and \"%s\" have one thread id in turn; such names are shown as "
                      "separate threads, though one thread may have been renamed",
                      g_array_index (lives, Life, 0).name, g_array_index (lives, Life, 1).name);
  cprof_catalog_name_thread (catalog, number, g_array_index (lives, Life, 0).name);
  for (guint i = 1; i < lives->len; i++)
    {
      Life *life = &g_array_index (lives, Life, i);

      life->thread = cprof_chrome_add_thread (chrome, thread->process, thread->tid, life->name);
    }
  move_events (chrome, number, lives);
  return g_steal_pointer (&lives);
}

static void
renumber (GHashTable *lives_by_thread, uint32_t *thread, int64_t time_ns)
{
  const GArray *lives = g_hash_table_lookup (lives_by_thread, GUINT_TO_POINTER (*thread));

  if (lives != NULL)
    *thread = find_life (lives, time_ns)->thread;
}

static gboolean
naming_precedes (const void *a, const void *b)
{
  const CprofChromeNaming *x = a;
  const CprofChromeNaming *y = b;

  if (x->thread != y->thread)
    return x->thread < y->thread;
  return x->time_ns != y->time_ns ? x->time_ns < y->time_ns : x->order < y->order;
}

void
cprof_chrome_split_threads (CprofChrome *chrome)
{
  g_autoptr (GHashTable) lives_by_thread =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  CprofImporter *importer = chrome->importer;
  CprofChromeNaming *namings = chrome->namings.items;

  for (size_t i = 0; i < chrome->namings.length; i++)
    {
      const CprofImportThread *thread = g_hash_table_lookup (
          importer->threads, &(CprofImportThread){ namings[i].pid, namings[i].tid });

      namings[i].thread = thread != NULL ? thread->number : CPROF_NONE;
    }
  CPROF_LIST_SORT (&chrome->namings, naming_precedes);
  for (size_t i = 0, n; i < chrome->namings.length && namings[i].thread != CPROF_NONE; i += n)
    {
      GArray *lives;

      for (n = 1; i + n < chrome->namings.length && namings[i + n].thread == namings[i].thread;)
        n++;
      lives = n > 1 ? split (chrome, &namings[i], n) : NULL;
      if (lives != NULL)
        g_hash_table_insert (lives_by_thread, GUINT_TO_POINTER (namings[i].thread), lives);
    }
  if (g_hash_table_size (lives_by_thread) == 0)
    return;

  for (size_t i = 0; i < chrome->asyncs.length; i++)
    renumber (lives_by_thread, &chrome->asyncs.items[i].thread,
              chrome->asyncs.items[i].edge.time_ns);
  for (size_t i = 0; i < chrome->flows.length; i++)
    renumber (lives_by_thread, &chrome->flows.items[i].thread, chrome->flows.items[i].time_ns);
  for (size_t i = 0; i < importer->samples.length; i++)
    renumber (lives_by_thread, &importer->samples.items[i].thread,
              importer->samples.items[i].time_ns);
}
