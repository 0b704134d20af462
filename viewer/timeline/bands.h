/* The timeline from top to bottom: a band for each process, thread and track, with what is folded.
 */
#pragma once

#include "store/run-cache.h"
#include "timeline/activity.h"

typedef enum
{
  CPROF_BAND_PROCESS,
  CPROF_BAND_THREAD,
  CPROF_BAND_TRACK,
} CprofBandKind;

typedef struct
{
  CprofBandKind kind;
  uint32_t process;
  uint32_t thread;
  /* Of a thread, what its heading shows, or NULL: its waits, or once folded its flame chart. */
  const CprofTrack *track;
  const CprofProcessActivity *activity; /* of its process */
  /* The rows of its track that it shows. A deep flame chart starts with its main rows only. */
  uint32_t first_row;
  uint32_t n_rows;
  gboolean is_pinned;
  gboolean can_fold;
  gboolean is_folded;
  double y_px;
  double height_px;
} CprofBand;

typedef struct
{
  CprofTrace *trace;
  CprofRunCache *run_cache; /* of that trace */
  double row_px;            /* the height of a row of bars */
  CprofActivity *activity;
  double room_px; /* the height that the busiest threads share */
  GArray *bands;  /* of CprofBand */
  double height_px;
  double pinned_px;  /* the height of the pinned threads, which come first */
  GHashTable *folds; /* what the user has folded or unfolded */
  GHashTable *pins;  /* threads */
} CprofBands;

/* The room above a track's first row. */
#define CPROF_BAND_PADDING_PX 3

CprofBands *cprof_bands_new (void);
void cprof_bands_free (CprofBands *self);

/* Lays out @trace, a later snapshot of the same trace, or NULL. These six end the life of every
 * band. */
void cprof_bands_update (CprofBands *self, CprofTrace *trace, double row_px);
void cprof_bands_set_folded (CprofBands *self, const CprofBand *band, gboolean folded);
void cprof_bands_fold_threads (CprofBands *self, gboolean folded);
void cprof_bands_set_room (CprofBands *self, double room_px);
void cprof_bands_toggle_pin (CprofBands *self, uint32_t thread);
/* Unfolds all that hides @row of @track. */
void cprof_bands_expose (CprofBands *self, const CprofTrack *track, uint32_t row);

static inline gboolean
cprof_band_is_trimmed (const CprofBand *band)
{
  return band->kind == CPROF_BAND_TRACK && !band->is_folded && band->n_rows < band->track->n_rows;
}

static inline gboolean
cprof_band_shows_row (const CprofBand *band, uint32_t row)
{
  return row >= band->first_row && row - band->first_row < MAX (band->n_rows, 1);
}

/* The index of the first band that ends below @y_px; the number of bands if none. */
guint cprof_bands_seek (const CprofBands *self, double y_px);
/* The unfolded band that shows a track, or NULL. */
const CprofBand *cprof_bands_find (const CprofBands *self, uint32_t track_id);

static inline const CprofBand *
cprof_bands_get (const CprofBands *self, guint index)
{
  return &g_array_index (self->bands, CprofBand, index);
}

/* The top of a row of @band, and the height that its bars have. */
double cprof_bands_row_y (const CprofBands *self, const CprofBand *band, uint32_t row);
double cprof_bands_row_height (const CprofBands *self, const CprofBand *band);
