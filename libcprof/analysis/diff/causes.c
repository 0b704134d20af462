/* Tells the rows that cause a slowdown from their callers, which only pass it on.
 *
 * Each stack, or path of sections, is charged to the innermost of the slower rows in it. So a
 * caller is left with the growth that none of them explains. */
#include "analysis/diff/grid.h"

typedef struct
{
  CprofDiffRow *row;
  double charged[2]; /* in the mean run before and after, evened out */
} Suspect;

static char *
dup_key (const char *name, const char *subsystem)
{
  return g_strconcat (name, "\n", subsystem, NULL);
}

static Suspect *
find_suspect (const CprofDiff *diff, GHashTable *suspects, const CprofDiffRun *run, uint32_t number)
{
  CprofCatalog *catalog = run->summary->catalog;
  const CprofSite *site = cprof_catalog_site (catalog, number);
  gboolean is_section = run->source == CPROF_SOURCE_SECTIONS;
  g_autofree char *name =
      is_section ? cprof_diff_dup_name (diff, site) : cprof_diff_dup_place_name (catalog, number);
  g_autofree char *key = dup_key (name, is_section ? site->subsystem : NULL);

  return g_hash_table_lookup (suspects, key);
}

static void
charge_run (const CprofDiff *diff, GHashTable *suspects, const CprofDiffRun *run, int side,
            double n_runs)
{
  const CprofSummary *summary = run->summary;
  gboolean is_section = run->source == CPROF_SOURCE_SECTIONS;
  const GArray *nodes =
      is_section ? summary->paths
                 : g_array_index (summary->events, CprofEventStats, run->source).stack_weights;
  g_autofree Suspect **innermost = g_new0 (Suspect *, nodes->len + 1);
  g_autoptr (GHashTable) by_site = g_hash_table_new (NULL, NULL);

  /* A parent comes before its children. */
  for (guint i = 0; i < nodes->len; i++)
    {
      const CprofPath *path = is_section ? &g_array_index (nodes, CprofPath, i) : NULL;
      const CprofStack *stack = is_section ? NULL : cprof_catalog_stack (summary->catalog, i);
      uint32_t parent = is_section ? path->parent : stack->parent;
      uint32_t site = is_section ? path->site : stack->site;
      double weight = is_section ? (double) path->self_ns : g_array_index (nodes, double, i);
      gpointer found = NULL;

      if (site != CPROF_NONE
          && !g_hash_table_lookup_extended (by_site, GUINT_TO_POINTER (site), NULL, &found))
        g_hash_table_insert (by_site, GUINT_TO_POINTER (site),
                             found = find_suspect (diff, suspects, run, site));
      innermost[i] = found != NULL || parent == CPROF_NONE ? found : innermost[parent];
      if (innermost[i] != NULL)
        innermost[i]->charged[side] += weight / run->scale / n_runs;
    }
}

static double
unexplained (const Suspect *suspect)
{
  return suspect->charged[1] - suspect->charged[0];
}

static gboolean
is_cause (const Suspect *suspect, double limit)
{
  const CprofDiffRow *row = suspect->row;
  double before = row->before[CPROF_DIFF_TOTAL];
  double growth =
      before > 0 ? before * row->change[CPROF_DIFF_TOTAL] : row->after[CPROF_DIFF_TOTAL];

  /* An async section is in no path, so nothing else can explain it. */
  if (suspect->charged[1] == 0 && row->after[CPROF_DIFF_SELF] > 0)
    return TRUE;
  return row->basis == CPROF_DIFF_SELF || unexplained (suspect) >= growth / 2
         || (before > 0 && unexplained (suspect) > MAX (limit * before, growth / 10));
}

void
cprof_diff_keep_causes (const CprofDiff *diff, const CprofDiffTable *table, double limit,
                        GPtrArray *rows)
{
  guint n_rows = rows->len;
  g_autoptr (GHashTable) by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree Suspect *suspects = g_new0 (Suspect, n_rows + 1);
  const Suspect *largest = suspects;

  if (n_rows < 2)
    return;
  for (guint i = 0; i < n_rows; i++)
    {
      suspects[i].row = rows->pdata[i];
      g_hash_table_insert (by_name, dup_key (suspects[i].row->name, suspects[i].row->subsystem),
                           &suspects[i]);
    }
  for (guint run = 0; run < table->runs->len; run++)
    {
      gboolean is_after = run >= diff->before->len;

      charge_run (diff, by_name, &g_array_index (table->runs, CprofDiffRun, run), is_after,
                  is_after ? diff->after->len : diff->before->len);
    }

  for (guint i = 1; i < n_rows; i++)
    if (unexplained (&suspects[i]) > unexplained (largest))
      largest = &suspects[i];
  g_ptr_array_set_size (rows, 0);
  /* One row always stays, so that a failure never turns into a pass. */
  for (guint i = 0; i < n_rows; i++)
    if (&suspects[i] == largest || is_cause (&suspects[i], limit))
      g_ptr_array_add (rows, suspects[i].row);
}
