/* How each site's bars look, worked out once, and the painting of one bar. */
#pragma once

#include "chart/canvas.h"

/* 0xRRGGBB, and above it these flags. */
typedef uint32_t CprofBarStyle;

enum
{
  CPROF_BAR_RGB = 0xffffff,
  CPROF_BAR_STRIPED = 1 << 24,
  CPROF_BAR_MARKED = 1 << 25, /* it is of the selected function */
  CPROF_BAR_DIMMED = 1 << 26, /* the search leaves it out */
  CPROF_BAR_WHITE_LABEL = 1 << 27,
  CPROF_BAR_KNOWN = 1 << 28,
};

/* All that decides a style. */
typedef struct
{
  CprofCatalog *catalog;
  CprofPalette *palette;
  CprofMatch *match; /* or NULL */
  const CprofTheme *theme;
  uint32_t marked_site; /* or CPROF_NONE */
} CprofBarStyleInputs;

/* All zero is an empty one. */
typedef struct
{
  CprofBarStyleInputs inputs;
  CprofBarStyle *of_site; /* 0 until asked for */
  uint32_t n_sites;
} CprofBarStyles;

/* Call it before each picture. It forgets what it knows only if @inputs is new. */
void cprof_bar_styles_update (CprofBarStyles *self, const CprofBarStyleInputs *inputs);
void cprof_bar_styles_clear (CprofBarStyles *self);
/* The style of @site, which may be CPROF_NONE, in the colour @rgb or else the palette's. */
CprofBarStyle cprof_bar_styles_mix (const CprofBarStyles *self, uint32_t site, uint32_t rgb);
/* A style that belongs to no site. */
CprofBarStyle cprof_bar_style_of_rgb (uint32_t rgb);

static inline CprofBarStyle
cprof_bar_styles_get (CprofBarStyles *self, uint32_t site)
{
  if (site >= self->n_sites)
    return cprof_bar_styles_mix (self, site, CPROF_NO_COLOR);
  if (G_UNLIKELY (self->of_site[site] == 0))
    self->of_site[site] = cprof_bar_styles_mix (self, site, CPROF_NO_COLOR);
  return self->of_site[site];
}

/* A bar narrower than the first has no edge, stripes or outline. One narrower than the second has
 * no label. */
#define CPROF_BAR_EDGE_MIN_PX 4
#define CPROF_BAR_LABEL_MIN_PX 26

/* Adds stripes and outlines to a bar that is filled. */
void cprof_paint_bar_trim (CprofCanvas *canvas, CprofRect rect, CprofBarStyle style);
/* Writes @name, and @detail (or NULL) if there is room, on the visible part of a bar. */
void cprof_paint_bar_label (CprofCanvas *canvas, CprofRect rect, CprofBarStyle style,
                            const char *name, const char *detail);
