/* Paints a scene. The cost follows the pixels, not the trace. */
#pragma once

#include "chart/bar-style.h"

/* It keeps what is slow to work out from one picture to the next. */
typedef struct CprofTimelinePainter CprofTimelinePainter;

CprofTimelinePainter *cprof_timeline_painter_new (void);
void cprof_timeline_painter_free (CprofTimelinePainter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTimelinePainter, cprof_timeline_painter_free)

/* Paints all but what follows the pointer, the range and the selected bar, on a picture that has
 * been begun at the scene's size. */
void cprof_paint_timeline (CprofTimelinePainter *self, CprofCanvas *canvas, CprofScene *scene);
