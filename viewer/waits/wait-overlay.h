/* What the timeline shows of causes: the arrow from a waker, and the critical path. */
#pragma once

#include "chart/chart.h"
#include "timeline/scene.h"

/* Dims all but the critical path, and draws the arrow to the selected wait. */
void cprof_wait_overlay_draw (CprofScene *scene, GtkSnapshot *snapshot, const CprofTheme *theme);
/* Takes the card of @bar, and returns it with the reason if that is a wait. */
char *cprof_wait_overlay_extend_card (CprofScene *scene, const CprofSelection *bar, char *card);
/* Selects the waker and returns TRUE if the point is on the arrow. */
gboolean cprof_wait_overlay_click (CprofScene *scene, double x_px, double y_px);
