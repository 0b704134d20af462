/* Draws any call tree as a flame graph, with zoom, hover and the keyboard. Put it in a
 * GtkScrolledWindow.
 *
 * Its signal node-selected (guint node) comes when the user picks a bar. A right click picks one
 * too, then opens a menu that has win.open-in-editor. */
#pragma once

#include "chart/chart.h"
#include "flame/paint.h"

#define CPROF_TYPE_FLAME_GRAPH (cprof_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (CprofFlameGraph, cprof_flame_graph, CPROF, FLAME_GRAPH, CprofChart)

/* Returns plain text to g_free(), whose first line is its heading. */
typedef char *(*CprofNodeTooltipFunc) (const CprofCallTree *tree, uint32_t node, gpointer data);

GtkWidget *cprof_flame_graph_new (void);

/* @tree may be NULL. The zoom stays where the new tree has the same path of names. */
void cprof_flame_graph_set_tree (CprofFlameGraph *self, CprofCallTree *tree);
CprofCallTree *cprof_flame_graph_get_tree (CprofFlameGraph *self);
void cprof_flame_graph_scroll_to_root (CprofFlameGraph *self);
/* An icicle hangs from the top; a flame, the default, stands on the bottom. */
void cprof_flame_graph_set_icicle (CprofFlameGraph *self, gboolean icicle);
/* Whether it starts past the shared frames, as it does at first. That suits a top-down tree. */
void cprof_flame_graph_set_skips_shared (CprofFlameGraph *self, gboolean skips_shared);
/* Whether labels give lines, for a tree that is not merged by function. */
void cprof_flame_graph_set_shows_lines (CprofFlameGraph *self, gboolean shows_lines);
void cprof_flame_graph_set_palette (CprofFlameGraph *self, CprofPalette *palette);
/* Dims all but @match; NULL dims nothing. */
void cprof_flame_graph_set_match (CprofFlameGraph *self, CprofMatch *match);
/* Outlines the bars of @site's function, or none for CPROF_NONE. */
void cprof_flame_graph_set_marked_site (CprofFlameGraph *self, uint32_t site);
/* Replaces the palette's colours and the usual tooltip. Either may be NULL. */
void cprof_flame_graph_set_funcs (CprofFlameGraph *self, CprofNodeColorFunc color,
                                  CprofNodeTooltipFunc tooltip, gpointer data);

/* The node that fills the width; 0 shows everything. A change emits zoom-changed. */
void cprof_flame_graph_zoom_to (CprofFlameGraph *self, uint32_t node);
uint32_t cprof_flame_graph_get_zoom (CprofFlameGraph *self);
/* Picks the next bar that matches, from the heaviest down, and brings it into sight. */
void cprof_flame_graph_step_match (CprofFlameGraph *self, gboolean backwards);
/* Zooms to the picked bar or the heaviest child, or else out by one bar. */
void cprof_flame_graph_zoom_step (CprofFlameGraph *self, gboolean inwards);
/* Finds the widest visible bar called @name, in the widget's coordinates. */
gboolean cprof_flame_graph_locate (CprofFlameGraph *self, const char *name,
                                   graphene_rect_t *bounds);
