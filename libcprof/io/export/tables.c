/* Lists the tables that are exported. */
#include "io/export/tables.h"

#include "analysis/tables/tables.h"
#include "io/export/measure.h"

const CprofTableClass *const cprof_export_tables[] = {
  &cprof_sections_table, &cprof_functions_table, &cprof_snapshots_table,
  &cprof_series_table,   &cprof_heap_table,      NULL,
};

const char *const *
cprof_export_table_names (void)
{
  static const char *names[G_N_ELEMENTS (cprof_export_tables)];
  static gsize is_filled;

  if (g_once_init_enter (&is_filled))
    {
      for (size_t i = 0; cprof_export_tables[i] != NULL; i++)
        names[i] = cprof_export_tables[i]->key;
      g_once_init_leave (&is_filled, TRUE);
    }
  return names;
}

static void
add_table (GPtrArray *tables, const CprofTableClass *klass, const CprofTableScope *scope)
{
  g_autoptr (CprofTable) table = cprof_table_new (klass, scope);

  if (cprof_table_n_rows (table) > 0)
    g_ptr_array_add (tables, g_steal_pointer (&table));
}

GPtrArray *
cprof_export_list_tables (const CprofExportJob *job, const CprofSummary *summary,
                          const CprofTableClass *klass)
{
  CprofTableScope scope = cprof_table_scope ((CprofSummary *) summary, job->options->filter);
  GPtrArray *tables = g_ptr_array_new_with_free_func ((GDestroyNotify) cprof_table_free);
  g_autoptr (GArray) sources = cprof_measure_list (summary, job->options);

  /* What is of no event goes with the sections. */
  if (!klass->is_per_event
      && cprof_measure_is_wanted (job->catalog, job->options, CPROF_SOURCE_SECTIONS))
    add_table (tables, klass, &scope);
  for (guint i = 0; klass->is_per_event && i < sources->len; i++)
    {
      scope.event = g_array_index (sources, uint32_t, i);
      add_table (tables, klass, &scope);
    }
  return tables;
}
