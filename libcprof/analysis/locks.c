/* Counts contention by lock and by place. */
#include "analysis/locks.h"

#include "analysis/place-set.h"

#include <inttypes.h>

typedef struct
{
  CprofLockStats stats; /* without its name */
  uint32_t object;
  uint32_t first_place;
  int64_t first_ns;
} Lock;

struct CprofLockTally
{
  CprofCatalog *catalog;
  CprofPlaceSet places;
  GArray *locks;
  GArray *idle_waits;
  GArray *waited_ns;           /* of int64_t: for each thread, the pieces of its wait so far */
  CprofPairMap addresses;      /* a number for each, by its two halves */
  CprofPairMap lock_numbers;   /* by process and address */
  CprofPairMap waiter_numbers; /* by lock and place */
  CprofPairMap holder_numbers;
  CprofPairMap targets;      /* a number for each call and object */
  CprofPairMap idle_numbers; /* by target and place */
};

static void
clear_lock (gpointer data)
{
  CprofLockStats *stats = data;

  g_free (stats->name);
  g_array_unref (stats->waiters);
  g_array_unref (stats->holders);
}

CprofLockTally *
cprof_lock_tally_new (CprofCatalog *catalog)
{
  CprofLockTally *self = g_new (CprofLockTally, 1);

  *self = (CprofLockTally){
    .catalog = catalog,
    .places = { catalog },
    .locks = g_array_new (FALSE, FALSE, sizeof (Lock)),
    .idle_waits = g_array_new (FALSE, FALSE, sizeof (CprofIdleStats)),
    .waited_ns = g_array_new (FALSE, TRUE, sizeof (int64_t)),
  };
  g_array_set_clear_func (self->locks, clear_lock);
  return self;
}

void
cprof_lock_tally_free (CprofLockTally *self)
{
  cprof_place_set_clear (&self->places);
  g_array_unref (self->locks);
  g_array_unref (self->idle_waits);
  g_array_unref (self->waited_ns);
  cprof_pair_map_clear (&self->addresses);
  cprof_pair_map_clear (&self->lock_numbers);
  cprof_pair_map_clear (&self->waiter_numbers);
  cprof_pair_map_clear (&self->holder_numbers);
  cprof_pair_map_clear (&self->targets);
  cprof_pair_map_clear (&self->idle_numbers);
  g_free (self);
}

/* A damaged trace may hold any lengths. */
static void
add_length (int64_t *sum_ns, const CprofEvent *event)
{
  if (__builtin_add_overflow (*sum_ns, event->length_ns, sum_ns))
    *sum_ns = INT64_MAX;
}

static void
charge (CprofLockPlace *place, const CprofEvent *event, gboolean is_new)
{
  place->n_waits += is_new;
  add_length (&place->blocked_ns, event);
}

static CprofLockPlace *
find_place (GArray *places, CprofPairMap *numbers, uint32_t lock, uint32_t site)
{
  uint32_t number = cprof_pair_map_add (numbers, lock, site, places->len);

  if (number == places->len)
    g_array_append_vals (places, &(CprofLockPlace){ site }, 1);
  return &g_array_index (places, CprofLockPlace, number);
}

static void
add_idle (CprofLockTally *self, const CprofEvent *event, uint32_t place)
{
  uint32_t target =
      cprof_pair_map_add (&self->targets, event->site, event->object, self->targets.n_used);
  uint32_t number = cprof_pair_map_add (&self->idle_numbers, target, place, self->idle_waits->len);

  if (number == self->idle_waits->len)
    g_array_append_vals (self->idle_waits,
                         &(CprofIdleStats){ { place }, event->site, event->object }, 1);
  charge (&g_array_index (self->idle_waits, CprofIdleStats, number).place, event, TRUE);
}

static uint32_t
find_lock (CprofLockTally *self, const CprofEvent *event)
{
  uint32_t process = cprof_catalog_thread (self->catalog, event->thread)->process;
  uint32_t address = cprof_pair_map_add (&self->addresses, event->id >> 32, (uint32_t) event->id,
                                         self->addresses.n_used);
  uint32_t number = cprof_pair_map_add (&self->lock_numbers, process, address, self->locks->len);

  if (number == self->locks->len)
    {
      Lock lock = { { NULL, process, event->id }, event->object, CPROF_NONE, INT64_MAX };

      lock.stats.waiters = g_array_new (FALSE, FALSE, sizeof (CprofLockPlace));
      lock.stats.holders = g_array_new (FALSE, FALSE, sizeof (CprofLockPlace));
      g_array_append_val (self->locks, lock);
    }
  return number;
}

static void
add_contention (CprofLockTally *self, const CprofEvent *event, uint32_t place)
{
  gboolean is_new = !(event->flags & CPROF_CONTENTION_CONTINUED);
  uint32_t number = find_lock (self, event);
  Lock *lock = &g_array_index (self->locks, Lock, number);
  int64_t *waited_ns;

  if (event->thread >= self->waited_ns->len)
    g_array_set_size (self->waited_ns, event->thread + 1);
  waited_ns = &g_array_index (self->waited_ns, int64_t, event->thread);
  if (is_new)
    *waited_ns = 0;
  add_length (waited_ns, event);
  add_length (&lock->stats.blocked_ns, event);
  lock->stats.n_waits += is_new;
  lock->stats.max_ns = MAX (lock->stats.max_ns, *waited_ns);
  if (place != CPROF_NONE && event->time_ns < lock->first_ns)
    {
      lock->first_ns = event->time_ns;
      lock->first_place = place;
    }

  charge (find_place (lock->stats.waiters, &self->waiter_numbers, number, place), event, is_new);
  charge (find_place (lock->stats.holders, &self->holder_numbers, number,
                      cprof_place_set_find (&self->places, event->other_stack)),
          event, TRUE);
}

void
cprof_lock_tally_add (CprofLockTally *self, const CprofEvent *contention)
{
  uint32_t place = cprof_place_set_find (&self->places, contention->stack);

  if (contention->flags & CPROF_CONTENTION_IDLE)
    add_idle (self, contention, place);
  else
    add_contention (self, contention, place);
}

/* CprofIdleStats start with a place, so they sort by this too. */
static int
compare_places (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofLockPlace *) b)->blocked_ns,
                        ((const CprofLockPlace *) a)->blocked_ns);
}

static GArray *
copy_sorted (GArray *places)
{
  GArray *copy = g_array_new (FALSE, FALSE, g_array_get_element_size (places));

  g_array_sort (g_array_append_vals (copy, places->data, places->len), compare_places);
  return copy;
}

static char *
dup_name (CprofCatalog *catalog, const Lock *lock)
{
  g_autofree char *place = NULL;

  if (lock->object != CPROF_NONE)
    return g_strdup (cprof_catalog_site (catalog, lock->object)->name);
  if (lock->first_place == CPROF_NONE)
    return g_strdup_printf ("lock at 0x%" PRIx64, lock->stats.address);
  place = cprof_place_describe (catalog, lock->first_place);
  return g_strconcat ("lock in ", place, NULL);
}

static int
compare_locks (gconstpointer a, gconstpointer b)
{
  const CprofLockStats *x = a, *y = b;

  return CPROF_COMPARE (y->blocked_ns, x->blocked_ns) ?: CPROF_COMPARE (x->address, y->address);
}

void
cprof_lock_tally_fill (CprofLockTally *self, CprofSummary *summary)
{
  summary->idle_waits = copy_sorted (self->idle_waits);
  summary->locks = g_array_new (FALSE, FALSE, sizeof (CprofLockStats));
  g_array_set_clear_func (summary->locks, clear_lock);
  for (guint i = 0; i < self->locks->len; i++)
    {
      const Lock *lock = &g_array_index (self->locks, Lock, i);
      CprofLockStats stats = lock->stats;

      stats.name = dup_name (self->catalog, lock);
      stats.waiters = copy_sorted (stats.waiters);
      stats.holders = copy_sorted (stats.holders);
      g_array_append_val (summary->locks, stats);
    }
  g_array_sort (summary->locks, compare_locks);
}

const CprofLockStats *
cprof_summary_find_lock (const CprofSummary *summary, uint32_t process, uint64_t address)
{
  for (guint i = 0; i < summary->locks->len; i++)
    {
      const CprofLockStats *lock = &g_array_index (summary->locks, CprofLockStats, i);

      if (lock->process == process && lock->address == address)
        return lock;
    }
  return NULL;
}
