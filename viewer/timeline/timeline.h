/* The timeline: a document's scene on the screen, under the pointer and the keyboard.
 *
 * Its signal `moved` comes when the view or what it is anchored to has changed. */
#pragma once

#include "chart/chart.h"

#define CPROF_TYPE_TIMELINE (cprof_timeline_get_type ())
G_DECLARE_FINAL_TYPE (CprofTimeline, cprof_timeline, CPROF, TIMELINE, CprofChart)

/* What one key press or click zooms by. */
#define CPROF_ZOOM_STEP 1.5

GtkWidget *cprof_timeline_new (CprofDocument *document);
/* For a scroll bar beside it. */
GtkAdjustment *cprof_timeline_get_adjustment (CprofTimeline *self);

/* After changing the scene, call cprof_timeline_moved(). */
CprofScene *cprof_timeline_get_scene (CprofTimeline *self);
void cprof_timeline_moved (CprofTimeline *self);
/* Scrolls to the heading of @thread, unless that is in sight. */
void cprof_timeline_show_thread (CprofTimeline *self, uint32_t thread);
/* The length that the user has measured, or CPROF_UNKNOWN. */
int64_t cprof_timeline_get_measure (CprofTimeline *self);
/* Zooms to the selection, or with none to the time range. */
void cprof_timeline_zoom_to_selection (CprofTimeline *self);
