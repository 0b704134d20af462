/* The stretch of time in sight: converts between nanoseconds and pixels. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The room left before the start of a trace and after its end. */
#define CPROF_VIEWPORT_MARGIN_PX 10.0
#define CPROF_VIEWPORT_MIN_NS_PER_PX (1.0 / 64)

/* The origin is whole nanoseconds and a rest, since a double alone cannot place a pixel a week into
 * a trace. */
typedef struct
{
  int64_t origin_ns;
  double origin_rest_ns; /* from 0 to below 1 */
  double ns_per_px;
  double width_px;
} CprofViewport;

static inline double
cprof_viewport_x (const CprofViewport *self, int64_t time_ns)
{
  return ((double) (time_ns - self->origin_ns) - self->origin_rest_ns) / self->ns_per_px;
}

/* The nanosecond under @x_px, which may be negative. */
int64_t cprof_viewport_time (const CprofViewport *self, double x_px);
/* A power of two that covers a pixel or two, so that runs keep their places while zooming too. */
int64_t cprof_viewport_bucket_ns (const CprofViewport *self);

void cprof_viewport_pan (CprofViewport *self, double dx_px);
/* Keeps the time under @x_px in place. */
void cprof_viewport_set_scale (CprofViewport *self, double ns_per_px, double x_px);
/* Moves so that @time_ns lies at @x_px. */
void cprof_viewport_place (CprofViewport *self, int64_t time_ns, double x_px);
/* Shows a range between margins of @margin_px, in the middle if it is too short for that. */
void cprof_viewport_show (CprofViewport *self, int64_t from_ns, int64_t to_ns, double margin_px);

/* The least of 1, 2, 5, 10, 20… nanoseconds that is at least @min_px wide. */
int64_t cprof_viewport_tick_ns (const CprofViewport *self, double min_px);
