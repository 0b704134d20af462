/* What the files that make up the timeline widget share. */
#pragma once

#include "timeline/paint.h"
#include "timeline/timeline.h"

typedef enum
{
  CPROF_DRAG_NONE,
  CPROF_DRAG_PAN,
  CPROF_DRAG_RANGE,
  CPROF_DRAG_OVERVIEW,
  CPROF_DRAG_MEASURE,
  CPROF_DRAG_GUTTER,
} CprofDragKind;

struct _CprofTimeline
{
  CprofChart parent;

  CprofScene *scene;
  CprofTimelinePainter *painter;
  GtkAdjustment *adjustment;

  /* The bar under the pointer, which for merged samples is slow to get. */
  gboolean has_hovered;
  CprofRun hovered_run;
  CprofBar hovered;

  CprofDragKind drag;
  gboolean has_dragged; /* since the last press, so that its release is no click */
  double drag_dx_px;    /* how much of the drag has been applied */
  double drag_dy_px;
  int64_t drag_from_ns; /* the end of the range that stays, and the one that moves */
  int64_t drag_to_ns;
  double pinch_scale;

  /* What the last measuring drag spanned, and at what height. It filters nothing. */
  gboolean has_measure;
  int64_t measure_ns[2];
  double measure_y_px;

  uint32_t menu_thread; /* that the menu was last opened on, or CPROF_NONE */
};

void cprof_timeline_add_controllers (CprofTimeline *self);
/* Sets the pointer's shape for what lies under it. */
void cprof_timeline_point (CprofChart *chart, double x_px, double y_px);
