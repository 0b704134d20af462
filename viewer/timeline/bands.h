/* The timeline from top to bottom: a band for each process, thread and track, with what is folded.
 */
#pragma once

#include "store/run-cache.h"
#include "store/trace.h"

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
  GArray *bands;            /* of CprofBand */
  double height_px;
  GHashTable *folds; /* what the user has folded or unfolded */
} CprofBands;

/* The room above a track's first row. */
#define CPROF_BAND_PADDING_PX 3

CprofBands *cprof_bands_new (void);
void cprof_bands_free (CprofBands *self);

/* Lays out @trace, a later snapshot of the same trace, or NULL. These four end the life of every
 * band. */
void cprof_bands_update (CprofBands *self, CprofTrace *trace, double row_px);
void cprof_bands_set_folded (CprofBands *self, const CprofBand *band, gboolean folded);
void cprof_bands_fold_threads (CprofBands *self, gboolean folded);
/* Unfolds all that hides @track. */
void cprof_bands_expose (CprofBands *self, const CprofTrack *track);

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
