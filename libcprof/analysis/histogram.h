/* Counts lengths in bounded memory, for percentiles within 1%. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The first few values are kept exactly, which also keeps a million rare names small. */
#define CPROF_HISTOGRAM_N_EXACT 128

/* All zero is an empty one. */
typedef struct
{
  /* The exact values. Later, what has overflowed from each of the counts, or NULL if none has. */
  uint64_t *cells;
  uint16_t *counts; /* for each bucket from first_bucket on; small, so that many fit in the cache */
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

/* Returns the cell that counts @value, which is not negative, so that the caller can prefetch it.
 * Before any other use of @self, the caller must add 1 to the cell, and call
 * cprof_histogram_carry() if it wraps to 0. Returns NULL, and does nothing, if there is no such
 * cell yet. */
static inline uint16_t *
cprof_histogram_claim (CprofHistogram *self, int64_t value)
{
  unsigned i = cprof_histogram_bucket (value) - self->first_bucket;

  if (G_UNLIKELY (i >= self->n_buckets))
    return NULL;
  self->n_values++;
  return &self->counts[i];
}

void cprof_histogram_carry (CprofHistogram *self, const uint16_t *cell);

/* @value is not negative. */
void cprof_histogram_add (CprofHistogram *self, int64_t value);
/* Adds the values of @other to @self. */
void cprof_histogram_merge (CprofHistogram *self, const CprofHistogram *other);
void cprof_histogram_clear (CprofHistogram *self);
size_t cprof_histogram_size_bytes (const CprofHistogram *self);

/* The least value that @percent of the values do not exceed. @self is not empty. */
int64_t cprof_histogram_percentile (const CprofHistogram *self, unsigned percent);
/* Counts the values into @n_bins bins of equal ratio from @min to @max, taking 0 as 1. */
void cprof_histogram_bin (const CprofHistogram *self, int64_t min, int64_t max, uint64_t *bins,
                          unsigned n_bins);
