/* Counts lengths in bounded memory, for percentiles within 1%. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The first few values are kept exactly, which also keeps a million rare names small. */
#define CPROF_HISTOGRAM_N_EXACT 128

/* All zero is an empty one. */
typedef struct
{
  uint64_t *cells; /* the exact values, or a count for each bucket from first_bucket on */
  uint64_t n_values;
  uint16_t first_bucket;
  uint16_t n_buckets; /* 0 while the values are exact */
} CprofHistogram;

/* 64 buckets for each power of two: a bucket's middle is within 0.8% of its values. */
static inline unsigned
cprof_histogram_bucket (int64_t value)
{
  unsigned shift = 57 - (unsigned) __builtin_clzll ((uint64_t) value | 64);

  return shift * 64 + (unsigned) ((uint64_t) value >> shift);
}

void cprof_histogram_add_slowly (CprofHistogram *self, int64_t value);

/* Counts @value, which is not negative, and returns its cell. The caller must add 1 to that before
 * any other function sees @self. Returns NULL, and does nothing, if there is no such cell yet. */
static inline uint64_t *
cprof_histogram_claim (CprofHistogram *self, int64_t value)
{
  unsigned cell = cprof_histogram_bucket (value) - self->first_bucket;

  if (G_UNLIKELY (cell >= self->n_buckets))
    return NULL;
  self->n_values++;
  return &self->cells[cell];
}

/* @value is not negative. */
static inline void
cprof_histogram_add (CprofHistogram *self, int64_t value)
{
  uint64_t *cell = cprof_histogram_claim (self, value);

  if (G_LIKELY (cell != NULL))
    ++*cell;
  else
    cprof_histogram_add_slowly (self, value);
}

/* Adds the values of @other to @self. */
void cprof_histogram_merge (CprofHistogram *self, const CprofHistogram *other);
void cprof_histogram_clear (CprofHistogram *self);

/* The least value that @percent of the values do not exceed. @self is not empty. */
int64_t cprof_histogram_percentile (const CprofHistogram *self, unsigned percent);
/* Counts the values into @n_bins bins of equal ratio from @min to @max, taking 0 as 1. */
void cprof_histogram_bin (const CprofHistogram *self, int64_t min, int64_t max, uint64_t *bins,
                          unsigned n_bins);
