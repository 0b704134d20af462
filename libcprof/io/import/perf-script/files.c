/* Gives each symbol of a perf profile one source file.
 *
 * Without a call chain perf prints no inlined frames, only their lines under the caller's name. The
 * catalog tells functions apart by file, so the caller would be listed once for each header. */
#include "io/import/perf-script/files.h"

/* The sites that share a function in the catalog. */
typedef struct
{
  uint64_t n_samples;
  const CprofSite *site;
  int page_offset; /* tells apart static functions of one name */
} Piece;

static guint
hash_symbol (gconstpointer key)
{
  const Piece *piece = key;

  return g_direct_hash (piece->site->name) + (guint) piece->page_offset;
}

static gboolean
equal_symbols (gconstpointer a, gconstpointer b)
{
  const Piece *x = a;
  const Piece *y = b;

  return x->site->name == y->site->name && x->site->module == y->site->module
         && x->page_offset == y->page_offset;
}

static gboolean
is_better (const Piece *piece, const Piece *other)
{
  if ((piece->site->file == NULL) != (other->site->file == NULL))
    return piece->site->file != NULL;
  return piece->n_samples > other->n_samples;
}

/* Adds the samples that pass through each function to its piece. */
static void
count_samples (CprofImporter *importer, Piece *pieces)
{
  CprofCatalog *catalog = importer->catalog;
  uint32_t n_stacks = cprof_catalog_n_stacks (catalog);
  g_autofree uint64_t *counts = g_new0 (uint64_t, n_stacks);

  for (size_t i = 0; i < importer->samples.length; i++)
    counts[importer->samples.items[i].stack]++;
  for (uint32_t i = n_stacks; i-- > 0;)
    {
      const CprofStack *stack = cprof_catalog_stack (catalog, i);

      pieces[cprof_catalog_site (catalog, stack->site)->function].n_samples += counts[i];
      if (stack->parent != CPROF_NONE)
        counts[stack->parent] += counts[i];
    }
}

/* Returns the site that takes the place of each. */
static uint32_t *
choose_sites (CprofImporter *importer, GHashTable *page_offsets)
{
  CprofCatalog *catalog = importer->catalog;
  uint32_t n_sites = cprof_catalog_n_sites (catalog);
  g_autofree Piece *pieces = g_new0 (Piece, n_sites);
  g_autoptr (GHashTable) best = g_hash_table_new (hash_symbol, equal_symbols);
  uint32_t *chosen = g_new (uint32_t, n_sites);

  count_samples (importer, pieces);
  for (uint32_t i = 0; i < n_sites; i++)
    {
      Piece *piece = &pieces[i];
      const Piece *other;

      piece->site = cprof_catalog_site (catalog, i);
      piece->n_samples = pieces[piece->site->function].n_samples;
      piece->page_offset =
          GPOINTER_TO_INT (g_hash_table_lookup (page_offsets, GUINT_TO_POINTER (i)));
      other = g_hash_table_lookup (best, piece);
      if (!(piece->site->flags & (CPROF_SITE_INLINED | CPROF_SITE_UNNAMED))
          && (other == NULL || is_better (piece, other)))
        g_hash_table_add (best, piece);
    }

  for (uint32_t i = 0; i < n_sites; i++)
    {
      const Piece *whole = g_hash_table_lookup (best, &pieces[i]);
      CprofSite site = *pieces[i].site;

      chosen[i] = i;
      if (whole == NULL || whole->site->file == site.file || (site.flags & CPROF_SITE_INLINED))
        continue;
      site.file = whole->site->file;
      site.line = 0;
      chosen[i] = cprof_catalog_intern_site (catalog, &site);
    }
  return chosen;
}

void
cprof_perf_join_files (CprofImporter *importer, GHashTable *page_offsets)
{
  CprofCatalog *catalog = importer->catalog;
  uint32_t n_stacks = cprof_catalog_n_stacks (catalog);
  g_autofree uint32_t *sites = choose_sites (importer, page_offsets);
  g_autofree uint32_t *stacks = g_new (uint32_t, n_stacks);

  for (uint32_t i = 0; i < n_stacks; i++)
    {
      const CprofStack *stack = cprof_catalog_stack (catalog, i);

      stacks[i] = cprof_catalog_intern_stack (
          catalog, stack->parent == CPROF_NONE ? CPROF_NONE : stacks[stack->parent],
          sites[stack->site]);
    }
  for (size_t i = 0; i < importer->samples.length; i++)
    importer->samples.items[i].stack = stacks[importer->samples.items[i].stack];
}
