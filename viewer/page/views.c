/* The table of views. */
#include "page/views.h"

#include "memory/memory-view.h"
#include "tables/instance-view.h"
#include "tables/tree-view.h"
#include "waits/lock-table.h"

#include <glib/gi18n.h>

static gboolean
has_sections (const CprofSummary *summary)
{
  return summary->sections->len > 0;
}

static gboolean
has_waits (const CprofSummary *summary)
{
  return summary->waits->len > 0 || summary->locks->len > 0;
}

static gboolean
has_samples (const CprofSummary *summary)
{
  return cprof_summary_main_event (summary) != CPROF_NONE;
}

static gboolean
has_calls (const CprofSummary *summary)
{
  return has_samples (summary) || has_sections (summary);
}

static gboolean
has_memory (const CprofSummary *summary)
{
  return summary->snapshots->len > 0 || summary->heap != NULL;
}

const CprofViewClass cprof_views[] = {
  { "sections", N_ ("Sections"), has_sections,
    .tables = { { &cprof_sections_table, N_ ("Sections"), N_ ("No Sections"), "total_ns" } } },
  { "functions", N_ ("Functions"), has_samples,
    .tables = { { &cprof_places_table, N_ ("By Place"), N_ ("No Samples"), "weight" },
                { &cprof_functions_table, N_ ("By Function"), N_ ("No Samples"), "self" } } },
  { "call-tree", N_ ("Call Tree"), has_calls, cprof_tree_view_new },
  { "instances", N_ ("Instances"), has_sections, cprof_instance_view_new },
  { "memory", N_ ("Memory"), has_memory, cprof_memory_view_new },
  { "waits", N_ ("Waits"), has_waits,
    .tables = { { &cprof_waits_table, N_ ("Calls"), N_ ("No Waits"), "blocked_ns" },
                { &cprof_lock_places_table, N_ ("Locks"), N_ ("No Contention Was Recorded"),
                  "blocked_ns" } } },
  { NULL },
};
