/* The timeline without its widget: what is in sight, how that moves, and what lies where.
 *
 * From the top come the overview strip, the ruler and the bands; names are in a gutter on the left.
 * Coordinates are logical pixels from the top left corner. */
#pragma once

#include "document/document.h"
#include "timeline/bands.h"
#include "timeline/viewport.h"

/* What the view does when the trace grows or the window changes. */
typedef enum
{
  CPROF_ANCHOR_WHOLE,
  CPROF_ANCHOR_NEWEST,
  CPROF_ANCHOR_NONE,
} CprofAnchor;

typedef struct
{
  double x;
  double y;
  double width;
  double height;
} CprofRect;

typedef struct
{
  CprofDocument *document;
  CprofBands *bands;
  double width_px;
  double height_px;
  double gutter_px;
  double chosen_gutter_px; /* by the user, or 0 */
  double ruler_y_px;       /* the overview's height */
  double bands_y_px;
  double scroll_px;
  CprofViewport viewport; /* its x counts from the gutter's edge */
  CprofViewport whole;    /* that of the overview */
  CprofAnchor anchor;
  GArray *runs; /* of CprofRun: the answer to the last query */
} CprofScene;

CprofScene *cprof_scene_new (CprofDocument *document);
void cprof_scene_free (CprofScene *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofScene, cprof_scene_free)

void cprof_scene_resize (CprofScene *self, double width_px, double height_px, double row_px);
void cprof_scene_set_gutter (CprofScene *self, double gutter_px);
/* Takes up the document's newest trace. */
void cprof_scene_refresh (CprofScene *self);

/* A @factor above 1 zooms in, about @x_px. */
void cprof_scene_zoom (CprofScene *self, double factor, double x_px);
/* Zooms about the newest event if it is followed, else the selection if in sight, else the middle.
 */
void cprof_scene_zoom_in_place (CprofScene *self, double factor);
/* Moves the view later by @dx_px and down by @dy_px. */
void cprof_scene_pan (CprofScene *self, double dx_px, double dy_px);
void cprof_scene_set_anchor (CprofScene *self, CprofAnchor anchor);
void cprof_scene_show_range (CprofScene *self, int64_t from_ns, int64_t to_ns);
/* Unfolds and scrolls to the selection; moves and, if @may_zoom, zooms as far as needed. */
void cprof_scene_reveal (CprofScene *self, gboolean may_zoom);

static inline double
cprof_scene_x (const CprofScene *self, int64_t time_ns)
{
  return self->gutter_px + cprof_viewport_x (&self->viewport, time_ns);
}

/* The height of the bands that do not scroll: the pinned ones, unless they leave too little room.
 */
static inline double
cprof_scene_fixed_px (const CprofScene *self)
{
  return self->bands->pinned_px < 0.7 * (self->height_px - self->bands_y_px)
             ? self->bands->pinned_px
             : 0;
}

/* The top of the part of the scene in which @band can be seen. */
static inline double
cprof_scene_top (const CprofScene *self, const CprofBand *band)
{
  return self->bands_y_px + (band->is_pinned ? 0 : cprof_scene_fixed_px (self));
}

/* Where a height within the bands lies in the scene. */
static inline double
cprof_scene_y (const CprofScene *self, double bands_px)
{
  return self->bands_y_px + bands_px
         - (bands_px < cprof_scene_fixed_px (self) ? 0 : self->scroll_px);
}

/* The first band in sight after @band, or the very first after NULL; NULL after the last. */
const CprofBand *cprof_scene_next_band (const CprofScene *self, const CprofBand *band);
/* The time under @x_px, within the trace. */
int64_t cprof_scene_time (const CprofScene *self, double x_px);
/* Leaves in self->runs what lies between two x coordinates in some rows of @track. */
void cprof_scene_query (CprofScene *self, const CprofTrack *track, uint32_t first_row,
                        uint32_t n_rows, double left_px, double right_px);
/* The rows of an unfolded @band that are in sight. Returns their number. */
uint32_t cprof_scene_visible_rows (const CprofScene *self, const CprofBand *band,
                                   uint32_t *first_row);

typedef enum
{
  CPROF_HIT_NOTHING,
  CPROF_HIT_OVERVIEW,
  CPROF_HIT_RULER,
  CPROF_HIT_GUTTER_EDGE,
  CPROF_HIT_MORE, /* what shows all the rows of a trimmed band */
  CPROF_HIT_PROCESS,
  CPROF_HIT_FOLD,   /* what folds or unfolds the band */
  CPROF_HIT_THREAD, /* what chooses the band's thread */
  CPROF_HIT_BAR,
  CPROF_HIT_POINT,
} CprofHitKind;

/* It lives until the bands change. */
typedef struct
{
  CprofHitKind kind;
  const CprofBand *band;
  CprofRun run;
  const CprofPoint *point;
} CprofHit;

CprofHit cprof_scene_hit (CprofScene *self, double x_px, double y_px);
/* Where the arrow that folds @band is; a thread's check box and name follow it. */
CprofRect cprof_scene_fold_rect (const CprofScene *self, const CprofBand *band);
/* Where a trimmed band says how many rows it hides. */
CprofRect cprof_scene_more_rect (const CprofScene *self, const CprofBand *band);
/* Where a bar or a point is, cut to a little more than the scene's width. FALSE if it is folded
 * away, or the selection is of another kind. */
gboolean cprof_scene_selection_rect (const CprofScene *self, const CprofSelection *selection,
                                     CprofRect *rect);
/* Finds the widest bar in sight, of those called @name unless that is NULL. */
gboolean cprof_scene_find_widest (CprofScene *self, const char *name, CprofBar *bar);
/* Selects the neighbour of the selected bar or point: @dx later or @dy lower, each -1, 0 or 1. */
void cprof_scene_step (CprofScene *self, int dx, int dy);

/* The memory or plot track that holds @point, or NULL. */
const CprofTrack *cprof_point_track (const CprofTrace *trace, const CprofPoint *point);
/* The time that a selection covers: a bar's own, or a point's since the one before it. */
gboolean cprof_selection_range (const CprofTrace *trace, const CprofSelection *selection,
                                int64_t *from_ns, int64_t *to_ns);
