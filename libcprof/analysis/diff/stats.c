/* Two-sample tests and Student's distribution. */
#include "analysis/diff/stats.h"

#include <math.h>

/* A side without its highest and lowest fifth. */
typedef struct
{
  double mean;
  double squares; /* about the mean, with the trimmed values moved in to the nearest kept */
  double n_kept;
} Trimmed;

static int
compare_doubles (const void *a, const void *b)
{
  double x = *(const double *) a;
  double y = *(const double *) b;

  return (x > y) - (x < y);
}

void
cprof_diff_sort (double *values, size_t n_values)
{
  if (n_values > 1)
    qsort (values, n_values, sizeof (double), compare_doubles);
}

double
cprof_diff_mean (const double *values, size_t n_values)
{
  double sum = 0;

  for (size_t i = 0; i < n_values; i++)
    sum += values[i];
  return sum / (double) n_values;
}

double
cprof_diff_median (double *values, size_t n_values)
{
  cprof_diff_sort (values, n_values);
  return (values[(n_values - 1) / 2] + values[n_values / 2]) / 2;
}

/* Trims the extremes, since one disturbed run would hide any change. With under seven runs, none is
 * trimmed. */
static size_t
count_trimmed (size_t n_runs)
{
  return n_runs < 7 ? 0 : n_runs / 5;
}

/* Sorts @values too. */
static Trimmed
trim (double *values, size_t n)
{
  size_t cut = count_trimmed (n);
  Trimmed side = { .n_kept = (double) (n - 2 * cut) };
  double center;

  cprof_diff_sort (values, n);
  for (size_t i = cut; i < n - cut; i++)
    side.mean += values[i] / side.n_kept;
  center =
      (side.mean * side.n_kept + (double) cut * (values[cut] + values[n - 1 - cut])) / (double) n;
  for (size_t i = 0; i < n; i++)
    side.squares += pow (values[CLAMP (i, cut, n - 1 - cut)] - center, 2);
  return side;
}

CprofEstimate
cprof_diff_estimate (double *values, size_t n_before, size_t n_values)
{
  Trimmed before = trim (values, n_before);
  Trimmed after = trim (values + n_before, n_values - n_before);
  CprofEstimate estimate = { after.mean - before.mean, NAN,
                             (unsigned) (before.n_kept + after.n_kept) - 2 };

  if (estimate.df > 0)
    estimate.error = sqrt ((before.squares + after.squares) / estimate.df
                           * (1 / before.n_kept + 1 / after.n_kept));
  return estimate;
}

CprofEstimate
cprof_diff_estimate_given (const double *values, const double *covariate, size_t n_before,
                           size_t n_values)
{
  size_t n_after = n_values - n_before;
  double y_means[] = { cprof_diff_mean (values, n_before),
                       cprof_diff_mean (values + n_before, n_after) };
  double x_means[] = { cprof_diff_mean (covariate, n_before),
                       cprof_diff_mean (covariate + n_before, n_after) };
  double x_step = x_means[1] - x_means[0];
  CprofEstimate estimate = { y_means[1] - y_means[0], NAN, 0 };
  double xx = 0;
  double xy = 0;
  double yy = 0;

  for (size_t i = 0; i < n_values; i++)
    {
      double x = covariate[i] - x_means[i >= n_before];
      double y = values[i] - y_means[i >= n_before];

      xx += x * x;
      xy += x * y;
      yy += y * y;
    }
  if (n_values < 4 || xx < 1e-12)
    return estimate;

  estimate.df = n_values - 3;
  estimate.step -= xy / xx * x_step;
  estimate.error = sqrt (MAX (yy - xy * xy / xx, 0) / estimate.df
                         * (1.0 / n_before + 1.0 / n_after + x_step * x_step / xx));
  return estimate;
}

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
