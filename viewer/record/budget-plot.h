/* Plots a recording under a budget: its rate and its cost over time. */
#pragma once

#include "store/trace.h"

#include <pango/pangocairo.h>

/* Returns the budget in percent, or 0 unless @trace has one and its plots. */
double cprof_budget_plot_find (const CprofTrace *trace);
/* "2%". */
char *cprof_budget_format (double percent);
/* @layout gives the font. */
void cprof_budget_plot_paint (const CprofTrace *trace, cairo_t *cr, PangoLayout *layout,
                              int width_px, int height_px, gboolean dark);
