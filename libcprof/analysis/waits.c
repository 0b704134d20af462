/* Adds up blocked calls. Samples of waits have the stacks alone, so the time that they have beyond
 * the calls, as in an imported trace, is counted by its stack. */
#include "analysis/waits.h"

#include "analysis/place-set.h"

/* Its own key in the table. */
typedef struct
{
  uint32_t stack;
  uint32_t call;
  uint32_t object;
  uint64_t n_waits;
  double length_ns;
} Calls;

static guint
hash_calls (gconstpointer data)
{
  const Calls *calls = data;

  return (calls->stack * 31 + calls->call) * 31 + calls->object;
}

static int
compare_keys (const Calls *a, const Calls *b)
{
  return CPROF_COMPARE (a->stack, b->stack)
             ?: CPROF_COMPARE (a->call, b->call) ?: CPROF_COMPARE (a->object, b->object);
}

static gboolean
equal_calls (gconstpointer a, gconstpointer b)
{
  return compare_keys (a, b) == 0;
}

static void
add_call (CprofWaitTally *self, const CprofEvent *event)
{
  Calls key = { event->stack, event->site, event->object }, *calls;

  if (self->calls == NULL)
    self->calls = g_hash_table_new_full (hash_calls, equal_calls, g_free, NULL);
  calls = g_hash_table_lookup (self->calls, &key);
  if (calls == NULL)
    g_hash_table_add (self->calls, calls = g_memdup2 (&key, sizeof key));
  calls->n_waits += calls->n_waits == 0 || !(event->flags & CPROF_BLOCKED_CONTINUED);
  calls->length_ns += (double) event->length_ns;
}

/* Whether @later shows that the call of @wait had returned. A signal handler has that call beneath
 * it, and an estimate may have the stack of an earlier wait. */
static gboolean
has_returned (CprofCatalog *catalog, const CprofEvent *wait, const CprofEvent *later)
{
  uint32_t place = cprof_wait_words (catalog, wait->stack, CPROF_NONE).site;

  if (later->stack == CPROF_NONE || (later->flags & CPROF_BLOCKED_ESTIMATED))
    return FALSE;
  for (uint32_t stack = later->stack; stack != CPROF_NONE;
       stack = cprof_catalog_stack (catalog, stack)->parent)
    {
      uint32_t site = cprof_catalog_stack (catalog, stack)->site;

      if (site == place || (cprof_catalog_site (catalog, site)->flags & CPROF_SITE_TRUNCATED))
        return FALSE;
    }
  return TRUE;
}

/* Signals cut a deadlocked thread's wait into several, which are joined here. A thread that seems
 * to wait for itself may use the mutex as a gate that another opens, and then it goes on. */
static void
track_deadlocks (CprofWaitTally *self, CprofCatalog *catalog, const CprofEvent *event)
{
  for (guint i = 0; self->deadlocked != NULL && i < self->deadlocked->len; i++)
    {
      CprofEvent *wait = &g_array_index (self->deadlocked, CprofDeadlocked, i).wait;

      if (wait->thread != event->thread || wait->time_ns > event->time_ns)
        continue;
      if (wait->id == event->id && wait->other_thread == event->other_thread)
        {
          wait->length_ns = cprof_event_end_ns (event) - wait->time_ns;
          return;
        }
      if (wait->other_thread == wait->thread && has_returned (catalog, wait, event))
        g_array_remove_index_fast (self->deadlocked, i--);
    }

  if (!(event->flags & CPROF_BLOCKED_DEADLOCK) || event->other_thread == CPROF_NONE)
    return;
  if (self->deadlocked == NULL)
    self->deadlocked = g_array_new (FALSE, FALSE, sizeof (CprofDeadlocked));
  g_array_append_vals (self->deadlocked, &(CprofDeadlocked){ 0, *event }, 1);
  g_array_index (self->deadlocked, CprofDeadlocked, self->deadlocked->len - 1).wait.note.text =
      NULL;
}

void
cprof_wait_tally_add (CprofWaitTally *self, CprofCatalog *catalog, const CprofEvent *event)
{
  if (event->kind == CPROF_EVENT_BLOCKED_CALL)
    {
      add_call (self, event);
      track_deadlocks (self, catalog, event);
    }
  else if (!cprof_catalog_event_is (catalog, event->event, CPROF_SAMPLED_PREEMPTION))
    {
      if (self->n_samples == NULL)
        self->n_samples = g_array_new (FALSE, TRUE, sizeof (guint64));
      if (event->stack >= self->n_samples->len)
        g_array_set_size (self->n_samples, event->stack + 1);
      g_array_index (self->n_samples, guint64, event->stack)++;
    }
}

void
cprof_wait_tally_clear (CprofWaitTally *self)
{
  g_clear_pointer (&self->calls, g_hash_table_unref);
  g_clear_pointer (&self->n_samples, g_array_unref);
  g_clear_pointer (&self->deadlocked, g_array_unref);
}

/* Rows with the same words are one. */
typedef struct
{
  CprofPlaceSet places;
  GArray *rows;
  GHashTable *numbers; /* of the rows, from 1, by their words */
} List;

static void
clear_row (gpointer row)
{
  g_free (((CprofWaitStats *) row)->what);
}

static List
start_list (CprofCatalog *catalog)
{
  List list = { { catalog },
                g_array_new (FALSE, FALSE, sizeof (CprofWaitStats)),
                g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  g_array_set_clear_func (list.rows, clear_row);
  return list;
}

static void
add_row (List *list, CprofWaitWords words, const Calls *calls)
{
  CprofCatalog *catalog = list->places.catalog;
  CprofWaitStats row = { words }, *found;
  char *key;
  guint number;

  if (calls->object != CPROF_NONE)
    row.object = cprof_catalog_site (catalog, calls->object)->name;
  if (words.site != CPROF_NONE)
    row.words.site = cprof_place_set_add (&list->places, words.site);
  key = g_strdup_printf ("%u %p %s", row.words.site, row.object, words.call ?: "");
  number = GPOINTER_TO_UINT (g_hash_table_lookup (list->numbers, key));
  if (number == 0)
    {
      row.what = row.object != NULL ? g_strdup_printf ("%s on %s", words.call ?: "a call",
                                                       cprof_wait_object_label (row.object))
                                    : g_strdup (words.call);
      number = g_array_append_val (list->rows, row)->len;
    }
  g_hash_table_insert (list->numbers, key, GUINT_TO_POINTER (number));

  found = &g_array_index (list->rows, CprofWaitStats, number - 1);
  found->n_waits += calls->n_waits;
  found->length_ns += calls->length_ns;
  if (g_strcmp0 (found->words.via, words.via) != 0)
    found->words.via = NULL;
}

static int
compare_places (CprofCatalog *catalog, uint32_t a, uint32_t b)
{
  const CprofSite *x, *y;

  if (a == CPROF_NONE || b == CPROF_NONE)
    return CPROF_COMPARE (a, b);
  x = cprof_catalog_site (catalog, a);
  y = cprof_catalog_site (catalog, b);
  return strcmp (x->name, y->name) ?: CPROF_COMPARE (x->line, y->line);
}

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer catalog)
{
  const CprofWaitStats *x = a, *y = b;

  return CPROF_COMPARE (y->length_ns, x->length_ns)
             ?: g_strcmp0 (x->what, y->what) ?: compare_places (catalog, x->words.site, y->words.site);
}

static GArray *
finish_list (List *list)
{
  g_array_sort_with_data (list->rows, compare_rows, list->places.catalog);
  cprof_place_set_clear (&list->places);
  g_hash_table_unref (list->numbers);
  return list->rows;
}

/* By stack, and within one the longest first. */
static int
compare_calls (gconstpointer a, gconstpointer b)
{
  const Calls *x = a, *y = b;

  return CPROF_COMPARE (x->stack, y->stack)
             ?: CPROF_COMPARE (y->length_ns, x->length_ns) ?: compare_keys (x, y);
}

static GArray *
sort_calls (const CprofWaitTally *self)
{
  GArray *all = g_array_new (FALSE, FALSE, sizeof (Calls));
  GHashTableIter iterator;
  gpointer calls;

  if (self->calls != NULL)
    for (g_hash_table_iter_init (&iterator, self->calls);
         g_hash_table_iter_next (&iterator, &calls, NULL);)
      g_array_append_vals (all, calls, 1);
  g_array_sort (all, compare_calls);
  return all;
}

/* Gives what the samples of each stack have beyond its calls to its longest call, or to a new one.
 */
static void
add_samples (const CprofWaitTally *self, const CprofEventStats *stats, GArray *all)
{
  guint n_known = all->len, next = 0;

  for (guint stack = 0; stack < stats->stack_weights->len; stack++)
    {
      Calls rest = { stack, CPROF_NONE, CPROF_NONE };
      guint first = next;

      rest.length_ns = g_array_index (stats->stack_weights, double, stack)
                       - g_array_index (stats->preempted_weights, double, stack);
      if (self->n_samples != NULL && stack < self->n_samples->len)
        rest.n_waits = g_array_index (self->n_samples, guint64, stack);
      for (; next < n_known && g_array_index (all, Calls, next).stack == stack; next++)
        {
          rest.length_ns -= g_array_index (all, Calls, next).length_ns;
          rest.n_waits -= MIN (rest.n_waits, g_array_index (all, Calls, next).n_waits);
        }
      if (!(rest.length_ns > 0))
        continue;
      if (next > first)
        {
          rest.call = g_array_index (all, Calls, first).call;
          rest.object = g_array_index (all, Calls, first).object;
        }
      g_array_append_val (all, rest);
    }
}

static void
add_preemptions (List *list, const GArray *weights)
{
  for (guint stack = 0; stack < weights->len; stack++)
    if (g_array_index (weights, double, stack) > 0)
      add_row (
          list, (CprofWaitWords){ cprof_wait_words (list->places.catalog, stack, CPROF_NONE).site },
          &(Calls){ stack, CPROF_NONE, CPROF_NONE, 0, g_array_index (weights, double, stack) });
}

static gboolean
waits_for (const CprofEvent *waiter, const CprofEvent *holder)
{
  return waiter->other_thread == holder->thread && holder->time_ns <= cprof_event_end_ns (waiter)
         && waiter->time_ns <= cprof_event_end_ns (holder);
}

static int
compare_deadlocked (gconstpointer a, gconstpointer b)
{
  const CprofEvent *x = &((const CprofDeadlocked *) a)->wait;
  const CprofEvent *y = &((const CprofDeadlocked *) b)->wait;

  return CPROF_COMPARE (x->thread, y->thread) ?: CPROF_COMPARE (x->time_ns, y->time_ns);
}

/* Puts the members of each cycle one after another. */
static GArray *
list_deadlocks (const CprofWaitTally *self)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CprofDeadlocked));
  CprofDeadlocked *members;
  guint n_cycles = 0;

  if (self->deadlocked != NULL)
    g_array_append_vals (list, self->deadlocked->data, self->deadlocked->len);
  g_array_sort (list, compare_deadlocked);
  members = (CprofDeadlocked *) list->data;
  for (guint i = 0; i < list->len; i++)
    {
      guint next = i + 1;

      if (members[i].cycle == 0)
        members[i].cycle = ++n_cycles;
      while (next < list->len && !waits_for (&members[i].wait, &members[next].wait))
        next++;
      if (next < list->len)
        {
          CprofDeadlocked holder = members[next];

          holder.cycle = members[i].cycle;
          members[next] = members[i + 1];
          members[i + 1] = holder;
        }
    }
  return list;
}

void
cprof_wait_tally_fill (CprofWaitTally *self, CprofSummary *summary)
{
  CprofCatalog *catalog = summary->catalog;
  List blocked = start_list (catalog), preempted = start_list (catalog);
  g_autoptr (GArray) all = sort_calls (self);

  for (guint i = 0; i < summary->events->len; i++)
    {
      const CprofEventStats *stats = &g_array_index (summary->events, CprofEventStats, i);
      uint32_t flags = cprof_catalog_event (catalog, i)->flags;

      if (!(flags & CPROF_SAMPLED_WAITS) || !(flags & CPROF_SAMPLED_TIME))
        continue;
      /* Released traces have both kinds of wait in one event. */
      add_preemptions (&preempted, flags & CPROF_SAMPLED_PREEMPTION ? stats->stack_weights
                                                                    : stats->preempted_weights);
      if (!(flags & CPROF_SAMPLED_PREEMPTION))
        add_samples (self, stats, all);
    }
  for (guint i = 0; i < all->len; i++)
    {
      const Calls *calls = &g_array_index (all, Calls, i);

      add_row (&blocked, cprof_wait_words (catalog, calls->stack, calls->call), calls);
    }
  summary->waits = finish_list (&blocked);
  summary->preemptions = finish_list (&preempted);
  summary->deadlocks = list_deadlocks (self);
}
