/* Grows and merges histograms, and finds their percentiles. */
#include "analysis/histogram.h"

#include "events/catalog.h"

#include <math.h>
#include <stdlib.h>

static int64_t
bucket_middle (unsigned bucket)
{
  unsigned shift = bucket < 128 ? 0 : bucket / 64 - 1;

  return ((int64_t) (bucket - shift * 64) << shift) + (INT64_C (1) << shift) / 2;
}

static uint64_t
count_at (const CprofHistogram *self, unsigned i)
{
  return self->counts[i] + (self->cells != NULL ? self->cells[i] : 0);
}

/* Frees @items, and returns them among zeros for the buckets from @first to before @end. */
static void *
widen (const CprofHistogram *self, void *items, size_t item_size, unsigned first, unsigned end)
{
  char *wider = g_malloc0_n (end - first, item_size);

  if (items != NULL)
    memcpy (wider + (self->first_bucket - first) * item_size, items, self->n_buckets * item_size);
  g_free (items);
  return wider;
}

/* Grows by whole powers of two of the value. */
static void
cover (CprofHistogram *self, unsigned bucket)
{
  unsigned first = bucket & ~63u, end = first + 64;

  if (self->n_buckets > 0)
    {
      first = MIN (first, self->first_bucket);
      end = MAX (end, (unsigned) self->first_bucket + self->n_buckets);
    }
  self->counts = widen (self, self->counts, sizeof *self->counts, first, end);
  if (self->cells != NULL)
    self->cells = widen (self, self->cells, sizeof *self->cells, first, end);
  self->first_bucket = (uint16_t) first;
  self->n_buckets = (uint16_t) (end - first);
}

static void
add_overflow (CprofHistogram *self, size_t i, uint64_t count)
{
  if (self->cells == NULL)
    self->cells = g_new0 (uint64_t, self->n_buckets);
  self->cells[i] += count;
}

void
cprof_histogram_carry (CprofHistogram *self, const uint16_t *cell)
{
  add_overflow (self, (size_t) (cell - self->counts), UINT16_MAX + 1);
}

static void
count_in_bucket (CprofHistogram *self, unsigned bucket, uint64_t count)
{
  unsigned i;

  if (bucket - self->first_bucket >= self->n_buckets)
    cover (self, bucket);
  i = bucket - self->first_bucket;
  self->n_values += count;
  count += self->counts[i];
  self->counts[i] = (uint16_t) count;
  if (count > UINT16_MAX)
    add_overflow (self, i, count - self->counts[i]);
}

static void
leave_exact (CprofHistogram *self)
{
  CprofHistogram exact = *self;

  if (self->n_buckets > 0)
    return;
  *self = (CprofHistogram){ 0 };
  for (uint64_t i = 0; i < exact.n_values; i++)
    count_in_bucket (self, cprof_histogram_bucket ((int64_t) exact.cells[i]), 1);
  cprof_histogram_clear (&exact);
}

void
cprof_histogram_add (CprofHistogram *self, int64_t value)
{
  if (self->n_buckets > 0 || self->n_values == CPROF_HISTOGRAM_N_EXACT)
    {
      leave_exact (self);
      count_in_bucket (self, cprof_histogram_bucket (value), 1);
      return;
    }
  if ((self->n_values & (self->n_values - 1)) == 0)
    self->cells = g_renew (uint64_t, self->cells, MAX (1, self->n_values * 2));
  self->cells[self->n_values++] = (uint64_t) value;
}

void
cprof_histogram_merge (CprofHistogram *self, const CprofHistogram *other)
{
  if (other->n_buckets == 0)
    {
      for (uint64_t i = 0; i < other->n_values; i++)
        cprof_histogram_add (self, (int64_t) other->cells[i]);
      return;
    }
  leave_exact (self);
  for (unsigned i = 0; i < other->n_buckets; i++)
    if (count_at (other, i) > 0)
      count_in_bucket (self, other->first_bucket + i, count_at (other, i));
}

void
cprof_histogram_clear (CprofHistogram *self)
{
  g_free (self->cells);
  g_free (self->counts);
  *self = (CprofHistogram){ 0 };
}

size_t
cprof_histogram_size_bytes (const CprofHistogram *self)
{
  if (self->n_buckets == 0)
    return self->n_values * sizeof *self->cells;
  return self->n_buckets * (sizeof *self->counts + (self->cells != NULL ? sizeof *self->cells : 0));
}

static int
compare_values (const void *a, const void *b)
{
  return CPROF_COMPARE (*(const uint64_t *) a, *(const uint64_t *) b);
}

int64_t
cprof_histogram_percentile (const CprofHistogram *self, unsigned percent)
{
  uint64_t rank = CLAMP ((self->n_values * percent + 99) / 100, 1, self->n_values);
  unsigned i = 0;

  if (self->n_buckets == 0)
    {
      uint64_t sorted[CPROF_HISTOGRAM_N_EXACT];

      memcpy (sorted, self->cells, self->n_values * sizeof *sorted);
      qsort (sorted, self->n_values, sizeof *sorted, compare_values);
      return (int64_t) sorted[rank - 1];
    }
  for (; rank > count_at (self, i); i++)
    rank -= count_at (self, i);
  return bucket_middle (self->first_bucket + i);
}

void
cprof_histogram_bin (const CprofHistogram *self, int64_t min, int64_t max, uint64_t *bins,
                     unsigned n_bins)
{
  gboolean is_exact = self->n_buckets == 0;
  double low = log ((double) MAX (min, 1));
  double width = log ((double) MAX (max, 1)) - low;

  memset (bins, 0, n_bins * sizeof *bins);
  for (unsigned i = 0; i < (is_exact ? self->n_values : self->n_buckets); i++)
    {
      int64_t value = is_exact ? (int64_t) self->cells[i] : bucket_middle (self->first_bucket + i);
      double place = width > 0 ? (log ((double) MAX (value, 1)) - low) / width * n_bins : 0;

      bins[(unsigned) CLAMP (place, 0, n_bins - 1)] += is_exact ? 1 : count_at (self, i);
    }
}
