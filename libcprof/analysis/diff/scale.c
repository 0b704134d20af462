/* Works out how long each run is, so that runs of different length compare fairly. */
#include "analysis/diff/grid.h"
#include "format/endings.h"
#include "util/text.h"

#include <math.h>

/* A section with this many calls is a better unit of work than any with fewer. */
#define MANY_CALLS 10
/* A function tells of a run's length if it has this many samples in each run. */
#define MANY_SAMPLES 20
/* Functions that all grow by less than this are just noisy. */
#define MIN_LENGTH_RATIO 1.1
#define AS_MEASURED "The runs are compared as measured: a longer run is a slower one."

/* Whether something other than its work set the length of a run of our own format. */
static gboolean
is_open_ended (CprofCatalog *catalog)
{
  const char *ending = cprof_catalog_find_property (catalog, CPROF_KEY_ENDING);

  if (cprof_catalog_info (catalog)->state != CPROF_STATE_COMPLETE
      || cprof_catalog_find_property (catalog, CPROF_PROPERTY_RANGE) != NULL)
    return TRUE;
  if (ending != NULL)
    return !g_str_equal (ending, CPROF_ENDING_EXIT);
  /* The first release wrote no ending, and no arguments of a process that it attached to. */
  return cprof_catalog_find_property (catalog, "record.cwd") != NULL
         && cprof_catalog_find_property (catalog, "record.argv") == NULL;
}

CprofDiffEvening
cprof_diff_choose_evening (const CprofDiff *diff, const CprofDiffOptions *options)
{
  const GPtrArray *sides[] = { diff->before, diff->after };
  CprofDiffEvening evening = CPROF_DIFF_BY_NOTHING;

  if (options->lengths == CPROF_DIFF_AS_MEASURED)
    return CPROF_DIFF_BY_NOTHING;
  if (options->lengths == CPROF_DIFF_EVENED_OUT || cprof_filter_has_range (options->filter))
    return CPROF_DIFF_BY_CALLS_OR_SAMPLES;
  for (size_t side = 0; side < G_N_ELEMENTS (sides); side++)
    for (guint i = 0; i < sides[side]->len; i++)
      {
        CprofCatalog *catalog = ((CprofSummary *) sides[side]->pdata[i])->catalog;

        /* An import does not say how it ended. Calls are good evidence of the work done, but
         * samples are not: they would hide a slowdown of everything. */
        if (g_strcmp0 (cprof_catalog_info (catalog)->format, "cprof") != 0)
          evening = CPROF_DIFF_BY_CALLS;
        else if (is_open_ended (catalog))
          return CPROF_DIFF_BY_CALLS_OR_SAMPLES;
      }
  return evening;
}

/* Sets the scales in proportion to @lengths, or to 1 with none. Returns whether they differ. */
static gboolean
set_scales (CprofDiffGrid *grid, const double *lengths)
{
  double unit = lengths != NULL ? cprof_diff_mean (lengths, grid->n_before) : 1;
  gboolean differ = FALSE;

  for (size_t run = 0; lengths != NULL && run < grid->n_runs; run++)
    differ |= lengths[run] != lengths[0];
  for (size_t run = 0; run < grid->n_runs; run++)
    grid->runs[run].scale = differ ? lengths[run] / unit : 1;
  grid->table.scale =
      differ ? cprof_diff_mean (lengths + grid->n_before, grid->n_runs - grid->n_before) / unit : 1;
  return differ;
}

static char *
format_scale (const CprofDiffGrid *grid)
{
  return cprof_text_number (round (grid->table.scale * 1000) / 1000);
}

/* Finds the longest section that repeats: a frame, a request or a file. One that runs once in each
 * thread says nothing about length. */
static const CprofDiffRow *
find_unit_of_work (const CprofDiffGrid *grid, const double **unit_calls)
{
  const CprofDiffRow *best = NULL;
  gboolean best_has_many = FALSE;
  double best_total = -1;

  for (guint row = 0; row < grid->table.rows->len; row++)
    {
      const double *calls = cprof_diff_grid_values (grid, row, CPROF_DIFF_CALLS);
      double total =
          cprof_diff_mean (cprof_diff_grid_values (grid, row, CPROF_DIFF_TOTAL), grid->n_before);
      gboolean has_many = cprof_diff_mean (calls, grid->n_runs) >= MANY_CALLS;
      gboolean is_in_all = TRUE;
      gboolean repeats = FALSE;

      for (size_t run = 0; run < grid->n_runs; run++)
        {
          is_in_all &= calls[run] > 0;
          repeats |= calls[run] > grid->runs[run].summary->threads->len;
        }
      if (is_in_all && repeats && (has_many != best_has_many ? has_many : total > best_total))
        {
          best = cprof_diff_grid_row (grid, row);
          best_has_many = has_many;
          best_total = total;
          *unit_calls = calls;
        }
    }
  return best;
}

char *
cprof_diff_grid_scale_sections (CprofDiffGrid *grid, CprofDiffEvening evening,
                                gboolean *counts_work)
{
  gboolean same_work = evening == CPROF_DIFF_BY_NOTHING;
  const double *calls = NULL;
  const CprofDiffRow *unit = same_work ? NULL : find_unit_of_work (grid, &calls);
  gboolean differ = set_scales (grid, calls);
  g_autofree char *scale = format_scale (grid);

  *counts_work = unit != NULL;
  if (same_work)
    return g_strdup (AS_MEASURED);
  if (unit == NULL)
    return g_strdup ("No section repeats, so every run is taken to do the same work.");
  if (!differ)
    return g_strdup_printf ("Every run does the same work, going by the calls of \"%s\".",
                            unit->name);
  return g_strdup_printf ("The runs differ in length: after has %s times the calls of \"%s\". "
                          "Changes are per call of it.",
                          scale, unit->name);
}

/* Estimates each run's length as the median growth of the busy functions. Returns FALSE unless, in
 * some run, three quarters of them have grown or shrunk together. */
static gboolean
estimate_lengths (const CprofDiffGrid *grid, double *lengths)
{
  g_autoptr (GPtrArray) busy = g_ptr_array_new ();
  g_autofree double *ratios = NULL;
  gboolean differ = FALSE;
  guint n;

  for (guint row = 0; row < grid->table.rows->len; row++)
    {
      double *self = cprof_diff_grid_values (grid, row, CPROF_DIFF_SELF);
      gboolean is_in_all = TRUE;
      double n_samples = 0;

      for (size_t run = 0; run < grid->n_runs; run++)
        {
          is_in_all &= self[run] > 0;
          n_samples += grid->runs[run].grain > 0 ? self[run] / grid->runs[run].grain : INFINITY;
        }
      if (is_in_all && n_samples >= MANY_SAMPLES * (double) grid->n_runs)
        g_ptr_array_add (busy, self);
    }
  n = busy->len;
  if (n < 2)
    return FALSE;

  ratios = g_new (double, n);
  for (size_t run = 0; run < grid->n_runs; run++)
    {
      for (guint i = 0; i < n; i++)
        {
          const double *self = busy->pdata[i];

          ratios[i] = self[run] / cprof_diff_mean (self, grid->n_before);
        }
      cprof_diff_sort (ratios, n);
      lengths[run] = sqrt (ratios[(n - 1) / 2] * ratios[n / 2]);
      differ |= ratios[n / 4] > MIN_LENGTH_RATIO || ratios[n - 1 - n / 4] < 1 / MIN_LENGTH_RATIO;
    }
  return differ;
}

/* Whether weights are periods, which add up to the same at any rate, and not counts of samples. */
static gboolean
has_periods (const CprofDiffGrid *grid)
{
  for (size_t i = 0; i < grid->n_runs; i++)
    {
      const CprofDiffRun *run = &grid->runs[i];

      if (run->grain <= 1
          && g_strcmp0 (cprof_catalog_info (run->summary->catalog)->format, "cprof") != 0)
        return FALSE;
    }
  return TRUE;
}

char *
cprof_diff_grid_scale_samples (CprofDiffGrid *grid, CprofDiffEvening evening,
                               const CprofDiffGrid *sections)
{
  g_autofree double *lengths = g_new0 (double, grid->n_runs);
  gboolean is_weighed = has_periods (grid);
  const char *rates = is_weighed
                          ? "Samples are weighed by their period, so rates do not matter."
                          : "These samples have no period, so a higher rate reads as a longer run.";
  g_autofree char *scale = NULL;

  set_scales (grid, NULL);
  if (sections != NULL && is_weighed)
    {
      for (size_t run = 0; run < grid->n_runs; run++)
        lengths[run] = sections->runs[run].scale;
      return g_strdup_printf (set_scales (grid, lengths)
                                  ? "%s Lengths are evened out as for the sections."
                                  : "%s Every run does the same work, going by the sections.",
                              rates);
    }
  if (evening != CPROF_DIFF_BY_CALLS_OR_SAMPLES)
    return is_weighed ? g_strdup (AS_MEASURED) : g_strdup_printf ("%s " AS_MEASURED, rates);
  if (!estimate_lengths (grid, lengths))
    return g_strdup_printf ("%s The busy functions did not all grow or shrink together, so the "
                            "runs are compared as measured.",
                            rates);

  set_scales (grid, lengths);
  scale = format_scale (grid);
  return g_strdup_printf ("%s The runs seem to differ in length: after, the typical function has "
                          "%s times the weight. Changes are relative to that, so a slowdown of "
                          "everything would not show.",
                          rates, scale);
}
