/* How each site's bars look, worked out once, and the painting of one bar. */
#pragma once

#include "chart/canvas.h"

/* 0xRRGGBB, and above it these flags. */
typedef uint32_t CprofInk;

enum
{
  CPROF_INK_RGB = 0xffffff,
  CPROF_INK_STRIPED = 1 << 24,
  CPROF_INK_MARKED = 1 << 25, /* it is of the selected function */
  CPROF_INK_DIMMED = 1 << 26, /* the search leaves it out */
  CPROF_INK_WHITE_LABEL = 1 << 27,
  CPROF_INK_KNOWN = 1 << 28,
};

/* All that decides an ink. */
typedef struct
{
  CprofCatalog *catalog;
  CprofPalette *palette;
  CprofMatch *match; /* or NULL */
  const CprofTheme *theme;
  uint32_t marked_site; /* or CPROF_NONE */
} CprofInkRecipe;

/* All zero is an empty one. */
typedef struct
{
  CprofInkRecipe recipe;
  CprofInk *of_site; /* 0 until asked for */
  uint32_t n_sites;
} CprofInks;

/* Call it before each picture. It forgets what it knows only if @recipe is new. */
void cprof_inks_update (CprofInks *self, const CprofInkRecipe *recipe);
void cprof_inks_clear (CprofInks *self);
/* The ink of @site, which may be CPROF_NONE, in the colour @rgb or else the palette's. */
CprofInk cprof_inks_mix (const CprofInks *self, uint32_t site, uint32_t rgb);
/* An ink that belongs to no site. */
CprofInk cprof_ink_of_rgb (uint32_t rgb);

static inline CprofInk
cprof_inks_get (CprofInks *self, uint32_t site)
{
  if (site >= self->n_sites)
    return cprof_inks_mix (self, site, CPROF_NO_COLOR);
  if (G_UNLIKELY (self->of_site[site] == 0))
    self->of_site[site] = cprof_inks_mix (self, site, CPROF_NO_COLOR);
  return self->of_site[site];
}

/* A narrower bar has no edge, stripes or outline, and one under the second has no label. */
#define CPROF_BAR_EDGE_MIN_PX 4
#define CPROF_BAR_LABEL_MIN_PX 26

/* Adds stripes and outlines to a bar that is filled. */
void cprof_paint_bar_trim (CprofCanvas *canvas, CprofRect rect, CprofInk ink);
/* Writes @name, and @detail (or NULL) if there is room, on the visible part of a bar. */
void cprof_paint_bar_label (CprofCanvas *canvas, CprofRect rect, CprofInk ink, const char *name,
                            const char *detail);
