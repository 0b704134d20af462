/* Opens a trace as the viewer does, with its own document and painter but no window. */
#pragma once

#include <glib.h>

typedef struct
{
  double first_picture_s;
  double load_s;
  double peak_bytes; /* anonymous memory */
  double frame_s;    /* the 95th percentile, in CPU time */
  double search_s;
  double range_s;
  double stall_s; /* the longest wait for a frame during those two */
} CprofViewerCost;

/* These run in a process of their own, so that each starts with no memory and cold caches. */
CprofViewerCost cprof_measure_viewer (const char *path);
/* Only its frame_s. */
double cprof_measure_frames (const char *path, gboolean own_code_only);
/* The 95th percentile of plain cairo drawing 5,000 rectangles with 500 fresh labels. */
double cprof_measure_plain_cairo (void);

double cprof_measure_thread_cpu_s (void);
/* Sorts @values, which are doubles. */
double cprof_measure_percentile_95 (GArray *values);
