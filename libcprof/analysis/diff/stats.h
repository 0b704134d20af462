/* The statistics of a comparison. A list of values has those before, then those after. */
#pragma once

#include <glib.h>

typedef struct
{
  double step;  /* after less before */
  double error; /* its standard error; NaN where @df is 0 */
  unsigned df;  /* degrees of freedom */
} CprofEstimate;

void cprof_diff_sort (double *values, size_t n_values);
double cprof_diff_mean (const double *values, size_t n_values);
/* Sorts @values too. */
double cprof_diff_median (double *values, size_t n_values);

/* Yuen's trimmed t test, with one variance for both sides. Sorts each side of @values. */
CprofEstimate cprof_diff_estimate (double *values, size_t n_before, size_t n_values);
/* Analysis of covariance: the step in @values once the part that follows @covariate is taken out.
 */
CprofEstimate cprof_diff_estimate_given (const double *values, const double *covariate,
                                         size_t n_before, size_t n_values);

/* The value that Student's t with @df degrees of freedom passes, either way, with chance @alpha.
 * A @df of 0 stands for the normal distribution. */
double cprof_diff_critical_value (unsigned df, double alpha);
