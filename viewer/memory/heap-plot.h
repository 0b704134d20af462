/* Draws the live heap, stacked by place, and says what is under a point of it. */
#pragma once

#include "analysis/heap/chart.h"
#include "chart/theme.h"

#include <pango/pangocairo.h>

typedef struct
{
  const CprofHeapChart *chart;
  const CprofSummary *summary; /* of the whole trace, whose snapshots are marked */
  int width_px;
  int height_px;
  int line_height_px;
  /* What stands out. The range is empty for none. */
  int64_t range_from_ns;
  int64_t range_to_ns;
  uint32_t selected_site;
} CprofHeapPlot;

void cprof_heap_plot_paint (const CprofHeapPlot *plot, cairo_t *cr, PangoLayout *layout,
                            const CprofTheme *theme);

/* The time at @x_px, kept within the chart. */
int64_t cprof_heap_plot_time_at (const CprofHeapPlot *plot, double x_px);

typedef struct
{
  const CprofHeapColumn *column; /* these two may be NULL */
  const CprofPoint *snapshot;
  guint band; /* in the chart or its legend: a place, n_places for the others, or G_MAXUINT */
} CprofHeapHit;

CprofHeapHit cprof_heap_plot_pick (const CprofHeapPlot *plot, double x_px, double y_px);
/* "load (main.c:12)", or the word for the other places; g_free() it. */
char *cprof_heap_plot_dup_label (const CprofHeapPlot *plot, guint band);
