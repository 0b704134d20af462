/* Paints a flame graph. */
#pragma once

#include "chart/bar-style.h"
#include "flame/flame.h"

/* Returns 0xRRGGBB for a @dark or a light page. */
typedef uint32_t (*CprofNodeColorFunc) (const CprofCallTree *tree, uint32_t node, gboolean dark,
                                        gpointer data);

typedef struct
{
  CprofBarStyles styles;    /* up to date for the tree's catalog */
  CprofNodeColorFunc color; /* or NULL for the palette's */
  gpointer data;
  gboolean shows_lines; /* a bar is one line of source, not a whole function */
} CprofFlameLook;

/* Paints over the whole of a picture that has been begun at the flame graph's size. */
void cprof_paint_flame (CprofCanvas *canvas, const CprofFlame *flame, CprofFlameLook *look);
