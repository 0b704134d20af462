/* Walks the stacks that have weight, and sums up the frames of one function. */
#include "analysis/source/listing.h"

#include <stdlib.h>

/* A sum, and the stack that last added to it: recursion must not count twice. */
typedef struct
{
  union
  {
    CprofListedLine line;
    CprofListedAddress address;
  };
  uint32_t last_stack;
} Tally;

typedef struct
{
  CprofListing *listing;
  GHashTable *lines;     /* of Tally, by line */
  GHashTable *addresses; /* a set of Tally */
  uint32_t stack;
  double weight;
} Walk;

static guint
hash_address (gconstpointer data)
{
  return g_int64_hash (&((const Tally *) data)->address.address);
}

static gboolean
same_address (gconstpointer a, gconstpointer b)
{
  const CprofListedAddress *x = a, *y = b;

  return x->address == y->address && x->build_id == y->build_id;
}

static double
take_once (const Walk *walk, Tally *tally)
{
  double weight = tally->last_stack != walk->stack ? walk->weight : 0;

  tally->last_stack = walk->stack;
  return weight;
}

static void
add_line (Walk *walk, uint32_t line, gboolean is_innermost)
{
  Tally *tally = g_hash_table_lookup (walk->lines, GUINT_TO_POINTER (line));

  if (tally == NULL)
    {
      tally = g_new (Tally, 1);
      *tally = (Tally){ .line = { line }, .last_stack = CPROF_NONE };
      g_hash_table_insert (walk->lines, GUINT_TO_POINTER (line), tally);
    }
  tally->line.self += is_innermost ? walk->weight : 0;
  tally->line.total += take_once (walk, tally);
}

static void
add_address (Walk *walk, const CprofFrame *frame, uint32_t level, gboolean is_innermost)
{
  Tally key = { .address = { frame->address, frame->build_id, level }, .last_stack = CPROF_NONE };
  Tally *tally = g_hash_table_lookup (walk->addresses, &key);

  if (tally == NULL)
    g_hash_table_add (walk->addresses, tally = g_memdup2 (&key, sizeof key));
  tally->address.self += is_innermost ? walk->weight : 0;
  tally->address.total += take_once (walk, tally);
}

static void
add_stack (Walk *walk)
{
  CprofListing *listing = walk->listing;
  CprofCatalog *catalog = listing->catalog;
  gboolean is_on_stack = FALSE, has_address = FALSE;

  for (uint32_t outer = walk->stack, caller; outer != CPROF_NONE; outer = caller)
    {
      const CprofFrame *frame = cprof_catalog_frame (catalog, outer);
      uint32_t level = CPROF_NONE, real_depth;

      caller = frame != NULL ? frame->caller : cprof_catalog_stack (catalog, outer)->parent;
      real_depth = caller != CPROF_NONE ? cprof_catalog_stack (catalog, caller)->depth + 1 : 0;
      for (uint32_t inner = outer;;)
        {
          const CprofStack *link = cprof_catalog_stack (catalog, inner);
          const CprofSite *site = cprof_catalog_site (catalog, link->site);

          if (site->function == listing->function)
            {
              add_line (walk, site->line, inner == walk->stack);
              listing->self += inner == walk->stack ? walk->weight : 0;
              level = link->depth - real_depth;
              is_on_stack = TRUE;
            }
          if (link->depth <= real_depth)
            break;
          inner = link->parent;
        }
      if (level != CPROF_NONE && frame != NULL && frame->address != 0)
        {
          add_address (walk, frame, level, outer == walk->stack);
          has_address = TRUE;
        }
    }
  listing->total += is_on_stack ? walk->weight : 0;
  listing->unaddressed += is_on_stack && !has_address ? walk->weight : 0;
}

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofListedLine *) a)->line, ((const CprofListedLine *) b)->line);
}

static int
compare_addresses (gconstpointer a, gconstpointer b)
{
  const CprofListedAddress *x = a, *y = b;

  return CPROF_COMPARE (x->address, y->address) ?: g_strcmp0 (x->build_id, y->build_id);
}

static GArray *
list_sums (GHashTable *tallies, guint size, GCompareFunc compare)
{
  GArray *list = g_array_new (FALSE, FALSE, size);
  GHashTableIter iter;
  gpointer tally;

  g_hash_table_iter_init (&iter, tallies);
  while (g_hash_table_iter_next (&iter, NULL, &tally))
    g_array_append_vals (list, tally, 1);
  g_array_sort (list, compare);
  return list;
}

CprofListing *
cprof_listing_new (const CprofSummary *summary, uint32_t event, uint32_t function)
{
  const CprofEventStats *stats = &g_array_index (summary->events, CprofEventStats, event);
  g_autoptr (GHashTable) lines = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) addresses =
      g_hash_table_new_full (hash_address, same_address, g_free, NULL);
  CprofListing *self = g_new (CprofListing, 1);
  Walk walk = { self, lines, addresses };

  *self = (CprofListing){ cprof_catalog_ref (summary->catalog), function, stats->weight };
  for (walk.stack = 0; walk.stack < stats->stack_weights->len; walk.stack++)
    {
      walk.weight = g_array_index (stats->stack_weights, double, walk.stack);
      if (walk.weight > 0)
        add_stack (&walk);
    }
  self->lines = list_sums (lines, sizeof (CprofListedLine), compare_lines);
  self->addresses = list_sums (addresses, sizeof (CprofListedAddress), compare_addresses);
  return self;
}

void
cprof_listing_free (CprofListing *self)
{
  cprof_catalog_unref (self->catalog);
  g_array_unref (self->lines);
  g_array_unref (self->addresses);
  g_free (self);
}

const CprofListedLine *
cprof_listing_find_line (const CprofListing *self, uint32_t line)
{
  CprofListedLine key = { line };

  if (self->lines->len == 0)
    return NULL;
  return bsearch (&key, self->lines->data, self->lines->len, sizeof key, compare_lines);
}
