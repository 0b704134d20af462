/* What the files that paint the timeline share. */
#pragma once

#include "timeline/paint.h"

/* The lengths that a frames track is drawn against. */
typedef struct
{
  uint64_t n_frames; /* when the typical length was found */
  int64_t typical_ns;
} CprofFrameScale;

struct CprofTimelinePainter
{
  CprofBarStyles styles;
  GHashTable *frame_scales; /* by track id */
  CprofTrace *overview_trace;
  GArray *overview; /* a column for each logical pixel */

  /* Of the picture being painted. */
  CprofCanvas *canvas;
  CprofScene *scene;
  GArray *backdrop; /* a line of pixels: the background, with its grid */
  int backdrop_top; /* the chart's lines from here down are not painted yet */
};

/* The length above which a frame counts as slow. */
int64_t cprof_timeline_slow_frame_ns (CprofTimelinePainter *self, const CprofTrack *frames);
GArray *cprof_timeline_new_overview (void);

void cprof_paint_overview (CprofTimelinePainter *self);
/* Also paints the gutter's background, and makes the backdrop. */
void cprof_paint_ruler (CprofTimelinePainter *self);
/* Paints the backdrop down to before device line @bottom. It comes no sooner than it is needed,
 * since rows of bars write over most of it. */
void cprof_paint_backdrop (CprofTimelinePainter *self, int bottom);
void cprof_paint_bars (CprofTimelinePainter *self, const CprofBand *band);
/* Whether a thread was running, blocked or preempted. */
void cprof_paint_states (CprofTimelinePainter *self, const CprofBand *band);
void cprof_paint_process (CprofTimelinePainter *self, const CprofBand *band);
void cprof_paint_frames (CprofTimelinePainter *self, const CprofBand *band);
void cprof_paint_marks (CprofTimelinePainter *self, const CprofBand *band);
void cprof_paint_series (CprofTimelinePainter *self, const CprofBand *band);

/* The full width of one row of @band. */
CprofRect cprof_timeline_row_rect (const CprofScene *scene, const CprofBand *band, uint32_t row);
/* The part of @row that @run covers: at least a pixel, and not far off the screen. */
CprofRect cprof_timeline_run_rect (const CprofScene *scene, CprofRect row, const CprofRun *run);
/* The greatest length in a frames track. */
int64_t cprof_timeline_longest_frame_ns (CprofScene *scene, const CprofTrack *frames);
