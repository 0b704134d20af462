/* Tells a change from noise.
 *
 * Calls within a run share its luck, so each run gives one value, and the sides are compared by a
 * t test on the logarithms. The chance of a false alarm is shared out among all the tests. */
#include "analysis/diff/grid.h"

#include <math.h>

#define MIN_CHANGE 0.03
/* Calls per unit of work may move this much before the median call stops being comparable. */
#define MAX_CALLS_CHANGE 0.1
/* A median moves in steps of the clock, so runs can agree on it exactly and still be one off. */
#define TICK_NS 50
/* Any two runs differ a little, and their small rows a lot. So a verdict with "?" needs at least
 * this change, and a share of the whole run that is larger if only one metric shows the change. */
#define MIN_DOUBTFUL_CHANGE 0.1
#define MIN_SHARE_BY_ONE 0.01
#define MIN_SHARE_BY_BOTH 0.001
#define MAX_CONTROLS 16
/* The control sections count as changed if noise alone would move them so far with at most this
 * chance. */
#define DRIFT_ALPHA 0.01
/* Critical values are cached for alphas on a logarithmic grid, with this many steps to a
 * halving. */
#define RUNGS 4
#define N_RUNGS (40 * RUNGS)

typedef struct
{
  CprofDiffGrid *grid;
  double min_change;
  double min_doubtful_change;
  double whole; /* the weight of a run */
  gboolean has_few_runs;
  double *logs;
  double *speeds;
  GHashTable *critical; /* from degrees of freedom and a rung to a value */
  size_t n_controls;
  guint controls[MAX_CONTROLS];
  double control_steps[MAX_CONTROLS];
  double *control_logs; /* each one's medians, about their mean */
} Judge;

typedef struct
{
  CprofDiffVerdict verdict;
  double noise;
} Finding;

static double
critical_value (Judge *self, unsigned df, double alpha)
{
  int rung = (int) CLAMP (ceil (-log2 (alpha) * RUNGS), 0, N_RUNGS - 1);
  gpointer key = GSIZE_TO_POINTER ((gsize) df * N_RUNGS + rung);
  double *value = g_hash_table_lookup (self->critical, key);

  if (value == NULL)
    {
      g_hash_table_insert (self->critical, key, value = g_new (double, 1));
      *value = cprof_diff_critical_value (df, exp2 (-(double) rung / RUNGS));
    }
  return *value;
}

/* The mean of the known values of runs @first to before @stop; NaN if there is none. */
static double
side_mean (const CprofDiffGrid *grid, const double *values, size_t first, size_t stop,
           gboolean is_scaled)
{
  double sum = 0;
  double count = 0;

  for (size_t run = first; run < stop; run++)
    if (!isnan (values[run]))
      {
        sum += values[run] / (is_scaled ? grid->runs[run].scale : 1);
        count++;
      }
  return count > 0 ? sum / count : NAN;
}

static double
growth (const CprofDiffGrid *grid, const double *values, gboolean is_scaled)
{
  return side_mean (grid, values, grid->n_before, grid->n_runs, is_scaled)
         - side_mean (grid, values, 0, grid->n_before, is_scaled);
}

static double
change (const CprofDiffGrid *grid, const double *values, gboolean is_scaled)
{
  double before = side_mean (grid, values, 0, grid->n_before, is_scaled);

  return before > 0 ? growth (grid, values, is_scaled) / before : NAN;
}

/* The error in the logarithm of the ratio that comes from counting samples. */
static double
sampling_error (const CprofDiffGrid *grid, const double *values)
{
  double n_samples[2] = { 0.5, 0.5 };

  for (size_t run = 0; run < grid->n_runs; run++)
    {
      if (grid->runs[run].grain == 0)
        return 0;
      n_samples[run >= grid->n_before] += values[run] / grid->runs[run].grain;
    }
  return sqrt (1 / n_samples[0] + 1 / n_samples[1]);
}

static Finding
conclude (Judge *self, CprofEstimate estimate, double least_margin, double alpha)
{
  Finding finding = { CPROF_DIFF_SAME, NAN };
  double margin;

  if (estimate.df == 0)
    return finding;
  margin = MAX (least_margin, critical_value (self, estimate.df, alpha) * estimate.error);
  if (fabs (estimate.step) > margin)
    finding.verdict = estimate.step > 0 ? CPROF_DIFF_SLOWER : CPROF_DIFF_FASTER;
  /* Halving is as large a step as doubling, but it is -50% and not -100%. */
  finding.noise = finding.verdict == CPROF_DIFF_FASTER ? -expm1 (-margin) : expm1 (margin);
  if (!isfinite (finding.noise))
    finding.noise = NAN;
  return finding;
}

/* The trimmed test does not look at the plain means, whose change is @shown. They must agree with
 * it. */
static Finding
confirm (Finding finding, double shown)
{
  if ((finding.verdict == CPROF_DIFF_SLOWER && shown <= finding.noise)
      || (finding.verdict == CPROF_DIFF_FASTER && -shown <= finding.noise))
    finding.verdict = CPROF_DIFF_SAME;
  return finding;
}

/* Values that differ by no more than @tick are the same. */
static Finding
test_metric (Judge *self, const double *values, gboolean is_scaled, double tick, double alpha)
{
  const CprofDiffGrid *grid = self->grid;
  size_t n_after = grid->n_runs - grid->n_before;
  double *after_logs = self->logs + grid->n_before;
  /* A run without the row gets a value far below the others, since the logarithm of 0 is
   * infinite. */
  double least = side_mean (grid, values, 0, grid->n_runs, is_scaled) / 100;
  double margin = critical_value (self, 0, alpha) * sampling_error (grid, values);
  double shown = growth (grid, values, is_scaled);
  Finding finding = { CPROF_DIFF_SAME, NAN };
  CprofEstimate estimate;
  double gap;

  for (size_t run = 0; run < grid->n_runs; run++)
    {
      if (isnan (values[run]) || least == 0)
        return finding;
      self->logs[run] = log (MAX (values[run] / (is_scaled ? grid->runs[run].scale : 1), least));
    }
  estimate = cprof_diff_estimate (self->logs, grid->n_before, grid->n_runs);
  margin = MAX (margin, log1p (MAX (self->min_change, tick / (100 * least))));
  gap =
      MAX (after_logs[0] - self->logs[grid->n_before - 1], self->logs[0] - after_logs[n_after - 1]);

  finding = confirm (conclude (self, estimate, margin, alpha), change (grid, values, is_scaled));
  if (estimate.step * shown <= 0)
    finding.verdict = CPROF_DIFF_SAME;
  if (finding.verdict == CPROF_DIFF_SAME && self->has_few_runs
      && gap > MAX (margin, log1p (self->min_doubtful_change)))
    finding = (Finding){ shown > 0 ? CPROF_DIFF_MAYBE_SLOWER : CPROF_DIFF_MAYBE_FASTER, NAN };
  return finding;
}

/* Takes the logarithms of a section's medians. Returns FALSE unless it has one in every run. */
static gboolean
take_median_logs (const CprofDiffGrid *grid, guint row, double *logs)
{
  const double *medians = cprof_diff_grid_values (grid, row, CPROF_DIFF_P50);

  for (size_t run = 0; run < grid->n_runs; run++)
    {
      if (!(medians[run] >= 4 * TICK_NS))
        return FALSE;
      logs[run] = log (medians[run]);
    }
  return TRUE;
}

/* The step in @logs, without the highest and lowest runs. It overwrites the speeds. */
static double
trimmed_step (Judge *self, const double *logs)
{
  memcpy (self->speeds, logs, self->grid->n_runs * sizeof (double));
  return cprof_diff_estimate (self->speeds, self->grid->n_before, self->grid->n_runs).step;
}

/* Picks the control sections, which show the machine's speed in each run: those that are mostly
 * self time. Rows are in order of size in the first run, so the largest are taken. */
static void
find_controls (Judge *self)
{
  const CprofDiffGrid *grid = self->grid;

  for (guint row = 0; row < grid->table.rows->len && self->n_controls < MAX_CONTROLS; row++)
    {
      double *logs = self->control_logs + self->n_controls * grid->n_runs;
      double center;

      if (2 * cprof_diff_mean (cprof_diff_grid_values (grid, row, CPROF_DIFF_SELF), grid->n_runs)
              <= cprof_diff_mean (cprof_diff_grid_values (grid, row, CPROF_DIFF_TOTAL),
                                  grid->n_runs)
          || !take_median_logs (grid, row, logs))
        continue;
      center = cprof_diff_mean (logs, grid->n_runs);
      for (size_t run = 0; run < grid->n_runs; run++)
        logs[run] -= center;
      self->control_steps[self->n_controls] = trimmed_step (self, logs);
      self->controls[self->n_controls++] = row;
    }
}

static int
strength (CprofDiffVerdict verdict)
{
  return verdict == CPROF_DIFF_SAME ? 0 : verdict <= CPROF_DIFF_FASTER ? 2 : 1;
}

/* Returns the stronger verdict. If neither has one, keeps the smaller noise. */
static Finding
choose (Finding first, Finding second)
{
  if (strength (second.verdict) > strength (first.verdict))
    return second;
  if (first.verdict == CPROF_DIFF_SAME)
    first.noise = fmin (first.noise, second.noise);
  return first;
}

/* The smallest step that counts, when the logarithms are of a section's medians. */
static double
least_step (const Judge *self)
{
  return log1p (MAX (self->min_change, TICK_NS / exp (self->logs[0])));
}

/* Tests the logarithms of a section's medians, less the part that follows the speeds. At least
 * @own_part of the change that is left must show in the plain figures. */
static Finding
test_given_speeds (Judge *self, guint row, double alpha, double own_part)
{
  const CprofDiffGrid *grid = self->grid;
  double plain_step =
      log1p (change (grid, cprof_diff_grid_values (grid, row, CPROF_DIFF_P50), FALSE));
  CprofEstimate estimate =
      cprof_diff_estimate_given (self->logs, self->speeds, grid->n_before, grid->n_runs);
  CprofEstimate drift = cprof_diff_estimate (self->speeds, grid->n_before, grid->n_runs);
  Finding finding = { CPROF_DIFF_SAME, NAN };

  /* If the others have changed, this one must not get the opposite verdict for standing still. */
  if (fabs (drift.step)
      > MAX (critical_value (self, drift.df, DRIFT_ALPHA) * drift.error, self->min_change))
    return finding;
  finding = conclude (self, estimate, least_step (self), alpha);
  if (!(plain_step / estimate.step > own_part && fabs (plain_step) > log1p (self->min_change)))
    finding.verdict = CPROF_DIFF_SAME;
  /* This noise is of the change with the drift taken out. Beside a plain change that the drift has
   * made smaller, it would mislead. */
  if (finding.verdict != CPROF_DIFF_SAME && fabs (expm1 (plain_step)) <= finding.noise)
    finding.noise = NAN;
  return finding;
}

/* Much of the noise is the machine running fast or slow, which the other sections show: all of
 * them, or one whose code is of the same kind. This tests a section's median with that part taken
 * out. */
static Finding
test_against_others (Judge *self, guint row, double alpha)
{
  const CprofDiffGrid *grid = self->grid;
  Finding finding = { CPROF_DIFF_SAME, NAN };
  double own_step;

  if (self->n_controls < 3 || self->has_few_runs || !take_median_logs (grid, row, self->logs))
    return finding;
  own_step = trimmed_step (self, self->logs);
  for (size_t run = 0; run < grid->n_runs; run++)
    {
      double others[MAX_CONTROLS];
      size_t n_others = 0;

      for (size_t i = 0; i < self->n_controls; i++)
        if (self->controls[i] != row)
          others[n_others++] = self->control_logs[i * grid->n_runs + run];
      self->speeds[run] = cprof_diff_median (others, n_others);
    }
  finding = test_given_speeds (self, row, alpha / 2, 1.0 / 3);

  /* When two sections part ways, the one that moved further is taken to have changed. */
  for (size_t i = 0; i < self->n_controls; i++)
    if (self->controls[i] != row && fabs (self->control_steps[i]) < fabs (own_step))
      {
        memcpy (self->speeds, self->control_logs + i * grid->n_runs,
                grid->n_runs * sizeof (double));
        finding = choose (
            finding, test_given_speeds (self, row, alpha / 2 / (double) self->n_controls, 0.5));
      }

  /* One disturbed run can move a mean, so the usual run must have changed too. */
  if ((finding.verdict == CPROF_DIFF_SLOWER ? own_step : -own_step) <= least_step (self))
    finding.verdict = CPROF_DIFF_SAME;
  return finding;
}

static gboolean
is_constant (const double *values, size_t n_values)
{
  for (size_t i = 1; i < n_values; i++)
    if (values[i] != values[0])
      return FALSE;
  return TRUE;
}

static void
judge_row (Judge *self, guint index, double alpha, gboolean is_focus)
{
  const CprofDiffGrid *grid = self->grid;
  CprofDiffRow *row = cprof_diff_grid_row (grid, index);
  gboolean is_section = grid->table.event == NULL;
  const double *total = cprof_diff_grid_values (grid, index, CPROF_DIFF_TOTAL);
  CprofDiffMetric other = is_section ? CPROF_DIFF_P50 : CPROF_DIFF_SELF;
  CprofDiffMetric main_metric = is_section ? CPROF_DIFF_TOTAL : CPROF_DIFF_SELF;
  CprofDiffMetric exists = is_section ? CPROF_DIFF_CALLS : CPROF_DIFF_TOTAL;
  const double *calls = cprof_diff_grid_values (grid, index, CPROF_DIFF_CALLS);
  /* A section with the same number of calls in every run either grows with the run, as "main" does,
   * or does not, as "load" does. Its change is worked out both with and without scaling by the
   * run's length, and the smaller one counts. */
  gboolean is_fixed = is_section && is_constant (calls, grid->n_runs);
  gboolean is_scaled =
      !is_fixed
      || fabs (log1p (change (grid, total, TRUE))) <= fabs (log1p (change (grid, total, FALSE)));
  double min_share = MIN_SHARE_BY_ONE;
  Finding finding;

  for (CprofDiffMetric metric = 0; metric < CPROF_DIFF_N_METRICS; metric++)
    {
      const double *values = cprof_diff_grid_values (grid, index, metric);

      row->before[metric] = side_mean (grid, values, 0, grid->n_before, FALSE);
      row->after[metric] = side_mean (grid, values, grid->n_before, grid->n_runs, FALSE);
      row->change[metric] =
          change (grid, values,
                  metric == CPROF_DIFF_CALLS
                      ? !is_fixed
                      : is_scaled && metric != CPROF_DIFF_P50 && metric != CPROF_DIFF_P99);
    }
  row->delta = growth (grid, cprof_diff_grid_values (grid, index, main_metric), is_scaled);
  if (row->before[exists] == 0 || row->after[exists] == 0)
    row->presence = row->before[exists] == 0 ? CPROF_DIFF_NEW : CPROF_DIFF_VANISHED;

  row->basis = CPROF_DIFF_TOTAL;
  alpha /= is_section ? 3 : 2;
  finding = test_metric (self, total, is_scaled, 0, alpha);
  if (is_fixed && change (grid, total, TRUE) * change (grid, total, FALSE) < 0)
    finding.verdict = CPROF_DIFF_SAME;

  /* A median compares only where a call stands for the same work on both sides. */
  if (!is_section || fabs (change (grid, calls, TRUE)) <= (is_fixed ? 0 : MAX_CALLS_CHANGE))
    {
      Finding second = test_metric (self, cprof_diff_grid_values (grid, index, other), !is_section,
                                    is_section ? TICK_NS : 0, alpha);
      Finding third = is_section ? test_against_others (self, index, alpha) : second;

      if (second.verdict == finding.verdict)
        min_share = MIN_SHARE_BY_BOTH;
      second = choose (second, third);

      /* People see a place's self weight first. */
      if (strength (second.verdict) > strength (finding.verdict)
          || (grid->is_of_places && second.verdict == finding.verdict && row->before[other] > 0
              && (second.verdict == CPROF_DIFF_SAME
                  || fabs (row->change[other]) >= fabs (row->change[CPROF_DIFF_TOTAL]))))
        {
          row->basis = other;
          if (second.verdict != CPROF_DIFF_SAME)
            finding = second;
        }
      finding = choose (finding, second);
    }
  if (strength (finding.verdict) == 1 && !is_focus
      && MAX (fabs (row->delta), fabs (growth (grid, total, is_scaled))) < min_share * self->whole)
    finding.verdict = CPROF_DIFF_SAME;
  row->verdict = finding.verdict;
  row->noise = finding.noise;
}

static gboolean
is_in_focus (const CprofDiffRow *row, const char *const *focus)
{
  for (; focus != NULL && *focus != NULL; focus++)
    if (cprof_diff_row_is_called (row, *focus))
      return TRUE;
  return FALSE;
}

static double
row_size (const CprofDiffGrid *grid, guint row)
{
  return side_mean (grid, cprof_diff_grid_values (grid, row, CPROF_DIFF_TOTAL), 0, grid->n_runs,
                    TRUE);
}

void
cprof_diff_grid_judge (CprofDiffGrid *grid, double alpha, const CprofDiffOptions *options)
{
  size_t n_after = grid->n_runs - grid->n_before;
  guint n_rows = grid->table.rows->len;
  g_autofree double *logs = g_new (double, (2 + MAX_CONTROLS) * grid->n_runs);
  g_autoptr (GHashTable) critical = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  Judge self = {
    .grid = grid,
    .min_change = options->min_change > 0 ? MIN (options->min_change, MIN_CHANGE) : MIN_CHANGE,
    .min_doubtful_change = options->min_change > 0 ? MIN (options->min_change, MIN_DOUBTFUL_CHANGE)
                                                   : MIN_DOUBTFUL_CHANGE,
    .has_few_runs = MIN (grid->n_before, n_after) < CPROF_DIFF_FEW_RUNS,
    .logs = logs,
    .speeds = logs + grid->n_runs,
    .control_logs = logs + 2 * grid->n_runs,
    .critical = critical,
  };
  double total_size = 0;
  double n_in_focus = 0;

  find_controls (&self);
  for (guint row = 0; row < n_rows; row++)
    {
      total_size += row_size (grid, row);
      self.whole += side_mean (grid, cprof_diff_grid_values (grid, row, CPROF_DIFF_SELF), 0,
                               grid->n_before, TRUE);
      n_in_focus += is_in_focus (cprof_diff_grid_row (grid, row), options->focus);
    }

  /* Half of alpha is shared out by the rows' size, so that thousands of tiny functions do not make
   * the test too strict for the few that matter. */
  for (guint row = 0; row < n_rows; row++)
    {
      double share = (1.0 / n_rows + (total_size > 0 ? row_size (grid, row) / total_size : 0)) / 2;
      gboolean is_focus = is_in_focus (cprof_diff_grid_row (grid, row), options->focus);

      if (n_in_focus > 0)
        share = (share + is_focus / n_in_focus) / 2;
      judge_row (&self, row, alpha * share, is_focus);
    }
}
