/* What `cprof diff` prints, and its gate. */
#pragma once

#include "analysis/tables/changes.h"
#include "analysis/tables/render.h"
#include "events/site-cache.h"

typedef struct
{
  double limit;             /* 0.1 is 10%; negative with no gate */
  const char *const *names; /* of the rows to judge, then NULL; NULL for all */
  GPtrArray *failures;      /* of CprofDiffRow: figures of the whole run, then causes */
  GPtrArray *doubts;        /* rows above the limit that cannot be told from noise */
} CprofGate;

/* Fills the gate's lists. Fails if one of its names is not on both sides. */
gboolean cprof_gate_judge (CprofGate *gate, const CprofDiff *diff, GError **error);
/* "physics: total +30.0%"; g_free() it. */
char *cprof_gate_describe (const CprofDiffRow *row);
/* Says on standard error what failed, or that nothing did. */
void cprof_gate_print (const CprofGate *gate);
void cprof_gate_clear (CprofGate *gate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofGate, cprof_gate_clear)

/* Prints the warnings of @runs, which are summaries, each kind once. */
void cprof_diff_print_warnings (const GPtrArray *runs, char *const *paths);

void cprof_diff_write_text (CprofDiff *diff, gboolean by_function, const CprofTextPage *page);
void cprof_diff_write_markdown (CprofDiff *diff, gboolean by_function, const CprofGate *gate,
                                const CprofTextPage *page);
/* @paths has the files before, then those after. */
void cprof_diff_write_json (CprofDiff *diff, char *const *paths, const CprofGate *gate,
                            CprofOutput *output);

static inline CprofTable *
cprof_diff_new_table (CprofDiff *diff, guint index, gboolean by_function)
{
  gboolean has_functions = g_array_index (diff->tables, CprofDiffTable, index).event != NULL;

  return cprof_table_new (by_function && has_functions ? &cprof_function_changes_table
                                                       : cprof_changes_table (diff, index),
                          &(CprofTableScope){ .diff = diff, .event = index });
}

static inline CprofTable *
cprof_diff_new_whole_table (CprofDiff *diff)
{
  return cprof_table_new (&cprof_whole_changes_table, &(CprofTableScope){ .diff = diff });
}

/* "name" or "subsystem/name"; g_free() it. */
static inline char *
cprof_diff_row_dup_name (const CprofDiffRow *row)
{
  const CprofSite *site =
      row->catalog != NULL ? cprof_catalog_site (row->catalog, row->site) : NULL;

  if (site != NULL && site->bare_name != NULL && g_str_equal (row->name, site->name))
    return g_strdup (cprof_site_label (row->catalog, row->site));
  return row->subsystem != NULL ? g_strconcat (row->subsystem, "/", row->name, NULL)
                                : g_strdup (row->name);
}
