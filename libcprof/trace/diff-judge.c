/* Tells a change from noise.
 *
 * Calls within a run share its luck, so each run gives one value, and the sides are compared by a
 * t test on the logarithms. The chance of a false alarm is shared out among all the tests. */
#include "trace/diff-grid.h"

#include <math.h>

/* Calls per unit of work may move this much before the median call stops being comparable. */
#define MAX_CALLS_CHANGE 0.1
/* Critical values are worked out for alphas on a ladder with this many rungs to a halving. */
#define RUNGS 4
#define N_RUNGS (40 * RUNGS)

typedef struct
{
  CprofDiffGrid *grid;
  double min_change;
  gboolean has_few_runs;
  double *logs;
  unsigned df;
  double critical[2][N_RUNGS]; /* of t and of the normal distribution; 0 until needed */
} Judge;

typedef struct
{
  CprofDiffVerdict verdict;
  double noise;
} Finding;

/* A side's logarithms, without the highest and the lowest fifth. */
typedef struct
{
  double mean;
  double squares; /* about the mean, with the trimmed values moved in to the nearest kept */
  double n_kept;
} Trimmed;

/* The chance that Student's t passes @t either way, by the finite series for a whole @df. */
static double
tail (unsigned df, double t)
{
  double angle = atan (t / sqrt (df));
  double term = df % 2 ? cos (angle) : 1;
  double sum = 0;

  if (df == 0)
    return erfc (t / G_SQRT2);
  for (unsigned k = df % 2; k + 2 <= df; k += 2)
    {
      sum += term;
      term *= cos (angle) * cos (angle) * (k + 1) / (k + 2);
    }
  return df % 2 ? 1 - (angle + sin (angle) * sum) / G_PI_2 : 1 - sin (angle) * sum;
}

double
cprof_diff_critical_value (unsigned df, double alpha)
{
  double low = 1e-3;
  double high = 1e15;

  for (int i = 0; i < 50; i++)
    {
      double middle = sqrt (low * high);

      if (tail (df, middle) > alpha)
        low = middle;
      else
        high = middle;
    }
  return high;
}

static double
critical_value (Judge *self, unsigned df, double alpha)
{
  int rung = (int) CLAMP (ceil (-log2 (alpha) * RUNGS), 0, N_RUNGS - 1);
  double *value = &self->critical[df == 0][rung];

  if (*value == 0)
    *value = cprof_diff_critical_value (df, exp2 (-(double) rung / RUNGS));
  return *value;
}

/* One disturbed run would otherwise hide any change. Of under seven runs, none can be spared. */
static size_t
count_trimmed (size_t n_runs)
{
  return n_runs < 7 ? 0 : n_runs / 5;
}

/* Sorts @logs too. */
static Trimmed
trim (double *logs, size_t n)
{
  size_t cut = count_trimmed (n);
  Trimmed side = { .n_kept = (double) (n - 2 * cut) };
  double center;

  cprof_diff_sort (logs, n);
  for (size_t i = cut; i < n - cut; i++)
    side.mean += logs[i] / side.n_kept;
  center = (side.mean * side.n_kept + (double) cut * (logs[cut] + logs[n - 1 - cut])) / (double) n;
  for (size_t i = 0; i < n; i++)
    side.squares += pow (logs[CLAMP (i, cut, n - 1 - cut)] - center, 2);
  return side;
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
test_metric (Judge *self, const double *values, gboolean is_scaled, double alpha)
{
  const CprofDiffGrid *grid = self->grid;
  size_t n_after = grid->n_runs - grid->n_before;
  double *after_logs = self->logs + grid->n_before;
  /* A run without the row counts as far below the others, not infinitely. */
  double least = side_mean (grid, values, 0, grid->n_runs, is_scaled) / 100;
  double margin = critical_value (self, 0, alpha) * sampling_error (grid, values);
  double shown = growth (grid, values, is_scaled);
  Finding finding = { CPROF_DIFF_SAME, NAN };
  Trimmed before;
  Trimmed after;
  double step;
  double gap;

  for (size_t run = 0; run < grid->n_runs; run++)
    {
      if (isnan (values[run]) || least == 0)
        return finding;
      self->logs[run] = log (MAX (values[run] / (is_scaled ? grid->runs[run].scale : 1), least));
    }
  before = trim (self->logs, grid->n_before);
  after = trim (after_logs, n_after);
  step = after.mean - before.mean;
  margin = MAX (margin, log1p (self->min_change));
  gap = step > 0 ? after_logs[0] - self->logs[grid->n_before - 1]
                 : self->logs[0] - after_logs[n_after - 1];
  if (self->has_few_runs && gap > margin)
    finding.verdict = step > 0 ? CPROF_DIFF_MAYBE_SLOWER : CPROF_DIFF_MAYBE_FASTER;

  if (self->df > 0)
    {
      double variance = (before.squares + after.squares) / self->df;
      double error = sqrt (variance * (1 / before.n_kept + 1 / after.n_kept));

      margin = MAX (margin, critical_value (self, self->df, alpha) * error);
      if (fabs (step) > margin && step * shown > 0)
        finding.verdict = step > 0 ? CPROF_DIFF_SLOWER : CPROF_DIFF_FASTER;
      finding.noise = isfinite (expm1 (margin)) ? expm1 (margin) : NAN;
    }
  return finding;
}

static int
strength (CprofDiffVerdict verdict)
{
  return verdict == CPROF_DIFF_SAME ? 0 : verdict <= CPROF_DIFF_FASTER ? 2 : 1;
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
judge_row (Judge *self, guint index, double alpha)
{
  const CprofDiffGrid *grid = self->grid;
  CprofDiffRow *row = cprof_diff_grid_row (grid, index);
  gboolean is_section = grid->table.event == NULL;
  const double *total = cprof_diff_grid_values (grid, index, CPROF_DIFF_TOTAL);
  CprofDiffMetric other = is_section ? CPROF_DIFF_P50 : CPROF_DIFF_SELF;
  CprofDiffMetric main_metric = is_section ? CPROF_DIFF_TOTAL : CPROF_DIFF_SELF;
  CprofDiffMetric exists = is_section ? CPROF_DIFF_CALLS : CPROF_DIFF_TOTAL;
  const double *calls = cprof_diff_grid_values (grid, index, CPROF_DIFF_CALLS);
  /* A section that has the same calls however long the run is either holds the work, as "main"
   * does, or stands apart from it, as "load" does. It gets the milder of the two readings. */
  gboolean is_fixed = is_section && is_constant (calls, grid->n_runs);
  gboolean is_scaled =
      !is_fixed
      || fabs (log1p (change (grid, total, TRUE))) <= fabs (log1p (change (grid, total, FALSE)));
  Finding finding;

  for (CprofDiffMetric metric = 0; metric < CPROF_DIFF_N_METRICS; metric++)
    {
      const double *values = cprof_diff_grid_values (grid, index, metric);

      row->before[metric] = side_mean (grid, values, 0, grid->n_before, FALSE);
      row->after[metric] = side_mean (grid, values, grid->n_before, grid->n_runs, FALSE);
      row->change[metric] =
          change (grid, values,
                  metric == CPROF_DIFF_CALLS ? !is_fixed : is_scaled && metric < CPROF_DIFF_P50);
    }
  row->delta = growth (grid, cprof_diff_grid_values (grid, index, main_metric), is_scaled);
  if (row->before[exists] == 0 || row->after[exists] == 0)
    row->presence = row->before[exists] == 0 ? CPROF_DIFF_NEW : CPROF_DIFF_VANISHED;

  row->basis = CPROF_DIFF_TOTAL;
  finding = test_metric (self, total, is_scaled, alpha / 2);
  if (is_fixed && change (grid, total, TRUE) * change (grid, total, FALSE) < 0)
    finding.verdict = CPROF_DIFF_SAME;

  if (!is_section || fabs (change (grid, calls, TRUE)) <= MAX_CALLS_CHANGE)
    {
      Finding second =
          test_metric (self, cprof_diff_grid_values (grid, index, other), !is_section, alpha / 2);

      /* A fixed section's one long call is no better a witness than its total. */
      if (strength (second.verdict) > strength (finding.verdict)
          && !(is_fixed && change (grid, calls, TRUE) != 0))
        {
          finding = second;
          row->basis = other;
        }
    }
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
  g_autofree double *logs = g_new (double, grid->n_runs);
  Judge self = {
    .grid = grid,
    .min_change = options->min_change > 0 ? options->min_change : CPROF_DIFF_MIN_CHANGE,
    .has_few_runs = MIN (grid->n_before, n_after) < CPROF_DIFF_FEW_RUNS,
    .logs = logs,
    .df = grid->n_runs - 2 - 2 * (count_trimmed (grid->n_before) + count_trimmed (n_after)),
  };
  double total_size = 0;
  double n_in_focus = 0;

  for (guint row = 0; row < n_rows; row++)
    {
      total_size += row_size (grid, row);
      n_in_focus += is_in_focus (cprof_diff_grid_row (grid, row), options->focus);
    }

  /* Half goes by size, so that thousands of tiny functions do not drown the few that matter. */
  for (guint row = 0; row < n_rows; row++)
    {
      double share = (1.0 / n_rows + (total_size > 0 ? row_size (grid, row) / total_size : 0)) / 2;

      if (n_in_focus > 0)
        share = (share + is_in_focus (cprof_diff_grid_row (grid, row), options->focus) / n_in_focus)
                / 2;
      judge_row (&self, row, alpha * share);
    }
}
