/* Pans and zooms without losing a nanosecond. */
#include "timeline/viewport.h"

#include <math.h>

/* Keeps sums and differences of times within 64 bits. */
#define MAX_STEP_NS 0x1p62

static int64_t
add_saturating (int64_t time_ns, double whole_ns)
{
  int64_t sum;

  if (__builtin_add_overflow (time_ns, (int64_t) CLAMP (whole_ns, -MAX_STEP_NS, MAX_STEP_NS), &sum))
    return whole_ns > 0 ? INT64_MAX - 1 : 0;
  return MIN (sum, INT64_MAX - 1);
}

int64_t
cprof_viewport_time (const CprofViewport *self, double x_px)
{
  return add_saturating (self->origin_ns, floor (self->origin_rest_ns + x_px * self->ns_per_px));
}

int64_t
cprof_viewport_bucket_ns (const CprofViewport *self)
{
  int64_t bucket_ns = 1;

  while (bucket_ns < self->ns_per_px && bucket_ns < MAX_STEP_NS / 4)
    bucket_ns *= 2;
  return bucket_ns;
}

void
cprof_viewport_pan (CprofViewport *self, double dx_px)
{
  double step_ns = self->origin_rest_ns + dx_px * self->ns_per_px;

  self->origin_ns = add_saturating (self->origin_ns, floor (step_ns));
  self->origin_rest_ns = step_ns - floor (step_ns);
}

void
cprof_viewport_set_scale (CprofViewport *self, double ns_per_px, double x_px)
{
  cprof_viewport_pan (self, x_px);
  self->ns_per_px = MAX (ns_per_px, CPROF_VIEWPORT_MIN_NS_PER_PX);
  cprof_viewport_pan (self, -x_px);
}

void
cprof_viewport_place (CprofViewport *self, int64_t time_ns, double x_px)
{
  self->origin_ns = time_ns;
  self->origin_rest_ns = 0;
  cprof_viewport_pan (self, -x_px);
}

void
cprof_viewport_show (CprofViewport *self, int64_t from_ns, int64_t to_ns, double margin_px)
{
  double length_ns = to_ns - from_ns;

  self->ns_per_px =
      MAX (length_ns / MAX (self->width_px - 2 * margin_px, 1), CPROF_VIEWPORT_MIN_NS_PER_PX);
  cprof_viewport_place (self, from_ns, (self->width_px - length_ns / self->ns_per_px) / 2);
}

int64_t
cprof_viewport_tick_ns (const CprofViewport *self, double min_px)
{
  static const int factors[] = { 1, 2, 5 };
  int64_t power = 1;

  for (; power < MAX_STEP_NS / 10; power *= 10)
    for (size_t i = 0; i < G_N_ELEMENTS (factors); i++)
      if (power * factors[i] >= min_px * self->ns_per_px)
        return power * factors[i];
  return power;
}
