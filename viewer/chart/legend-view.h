/* One line that says what the colours and the stripes of a chart stand for. */
#pragma once

#include "chart/chart.h"

#define CPROF_TYPE_LEGEND (cprof_legend_get_type ())
G_DECLARE_FINAL_TYPE (CprofLegend, cprof_legend, CPROF, LEGEND, CprofChart)

GtkWidget *cprof_legend_new (CprofDocument *document);
void cprof_legend_show_timeline (CprofLegend *self);
/* For a flame graph of an event, or of CPROF_SOURCE_SECTIONS. */
void cprof_legend_show_source (CprofLegend *self, uint32_t source);
/* The labels that it last had room for, joined by commas. */
const char *cprof_legend_get_text (CprofLegend *self);
