/* Plots a calibration: the sampling period against the detail that it gave and its slowdown. */
#pragma once

#include "record/rounds.h"

#include <pango/pangocairo.h>

/* @layout gives the font. */
void cprof_rounds_plot_paint (const CprofRounds *rounds, cairo_t *cr, PangoLayout *layout,
                              int width_px, int height_px, gboolean dark);
