/* Reads cells out of the catalog. */
#include "analysis/tables/cells.h"

#include "events/site-cache.h"

static const CprofSite *
site_at (const CprofTable *table, const void *field)
{
  static const CprofSite nowhere;
  uint32_t number = *(const uint32_t *) field;

  return number != CPROF_NONE ? cprof_catalog_site (table->catalog, number) : &nowhere;
}

static const CprofThread *
thread_at (const CprofTable *table, const void *field)
{
  return cprof_catalog_thread (table->catalog, *(const uint32_t *) field);
}

CprofCell
cprof_get_name (const CprofTable *table, const void *site)
{
  const CprofSite *entry = site_at (table, site);

  return (CprofCell){ entry->name != NULL,
                      .whole = *(const uint32_t *) site,
                      .text = entry->name,
                      .label = cprof_site_is_function (entry)
                                   ? cprof_site_label (table->catalog, *(const uint32_t *) site)
                                   : NULL,
                      .prefix = entry->flags & CPROF_SITE_FRAME ? NULL : entry->subsystem,
                      .note = entry->flags & CPROF_SITE_INLINED ? "inlined" : NULL };
}

CprofCell
cprof_get_short_name (const CprofTable *table, const void *site)
{
  uint32_t number = *(const uint32_t *) site;

  return cprof_cell_text (number != CPROF_NONE ? cprof_site_short_name (table->catalog, number)
                                               : NULL);
}

CprofCell
cprof_get_source (const CprofTable *table, const void *site)
{
  return site_at (table, site)->file != NULL ? cprof_get_location (table, site)
                                             : cprof_get_module (table, site);
}

CprofCell
cprof_get_subsystem (const CprofTable *table, const void *site)
{
  return cprof_cell_text (site_at (table, site)->subsystem);
}

CprofCell
cprof_get_module (const CprofTable *table, const void *site)
{
  return cprof_cell_text (site_at (table, site)->module);
}

CprofCell
cprof_get_location (const CprofTable *table, const void *site)
{
  const CprofSite *entry = site_at (table, site);

  return (CprofCell){ entry->file != NULL, .whole = entry->line, .text = entry->file };
}

CprofCell
cprof_get_line (const CprofTable *table, const void *site)
{
  return cprof_cell_whole ((int64_t) site_at (table, site)->line ?: CPROF_UNKNOWN);
}

CprofCell
cprof_get_function (const CprofTable *table, const void *site)
{
  uint32_t number = *(const uint32_t *) site;

  return number != CPROF_NONE ? (CprofCell){ TRUE, .whole = number,
                                             .text = cprof_site_label (table->catalog, number) }
                              : (CprofCell){ 0 };
}

CprofCell
cprof_get_thread_name (const CprofTable *table, const void *thread)
{
  return cprof_cell_text (thread_at (table, thread)->name);
}

CprofCell
cprof_get_tid (const CprofTable *table, const void *thread)
{
  return cprof_cell_whole (thread_at (table, thread)->tid);
}

CprofCell
cprof_get_thread_pid (const CprofTable *table, const void *thread)
{
  return cprof_get_pid (table, &thread_at (table, thread)->process);
}

CprofCell
cprof_get_thread_process (const CprofTable *table, const void *thread)
{
  return cprof_get_process (table, &thread_at (table, thread)->process);
}

CprofCell
cprof_get_pid (const CprofTable *table, const void *process)
{
  return cprof_cell_whole (
      cprof_catalog_process (table->catalog, *(const uint32_t *) process)->pid);
}

CprofCell
cprof_get_process (const CprofTable *table, const void *process)
{
  return cprof_cell_text (
      cprof_catalog_process (table->catalog, *(const uint32_t *) process)->name);
}

CprofCell
cprof_get_percent (const CprofTable *table, const void *weight)
{
  return cprof_cell_real (100 * *(const double *) weight / table->whole);
}

CprofCell
cprof_get_unsplit_wait (const CprofTable *table, const void *times)
{
  const CprofTimes *all = times;

  return cprof_cell_whole (all->blocked_ns == CPROF_UNKNOWN ? all->wait_ns : CPROF_UNKNOWN);
}

/* CPU time with no samples has no time and no thread, so a part of a trace goes without its row. So
 * does JSON, where the event has a key for it. */
void
cprof_table_fill_event (CprofTable *table, const GArray *rows, const void *gap, double *gap_weight)
{
  const CprofSampledEvent *event = cprof_catalog_event (table->catalog, table->scope.event);
  double unsampled = cprof_table_scope_unsampled (&table->scope, table->scope.event);
  size_t size = g_array_get_element_size ((GArray *) rows);
  const char *weights =
      rows->len > 0 ? rows->data + ((const char *) gap_weight - (const char *) gap) : NULL;
  guint place = 0;

  table->unit = event->unit;
  table->whole =
      g_array_index (table->scope.summary->events, CprofEventStats, table->scope.event).weight;
  if (unsampled == 0 || table->scope.parent != NULL)
    {
      table->rows = g_array_ref ((GArray *) rows);
      return;
    }
  *gap_weight = unsampled;
  while (place < rows->len && *(const double *) (weights + place * size) >= *gap_weight)
    place++;
  table->rows = g_array_sized_new (FALSE, FALSE, (guint) size, rows->len + 1);
  g_array_append_vals (table->rows, rows->data, rows->len);
  g_array_insert_vals (table->rows, place, gap, 1);
  table->whole += *gap_weight;
}
