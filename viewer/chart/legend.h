/* What the colours of a chart stand for. */
#pragma once

#include "analysis/call-tree.h"
#include "analysis/palette.h"

typedef struct
{
  char *label;
  uint32_t site; /* one that has the colour */
  double weight;
} CprofLegendEntry;

/* Returns an array of CprofLegendEntry for the sections, if @with_sections, and for the samples of
 * @event, which may be CPROF_NONE. The colours that cover the most come first. */
GArray *cprof_legend_list (const CprofSummary *summary, const CprofPalette *palette,
                           gboolean with_sections, uint32_t event);
