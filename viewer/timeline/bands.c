/* Stacks the tracks of a trace under headings, and remembers what is folded. */
#include "timeline/bands.h"

#include <math.h>

/* Past these, threads and deep tracks start folded, so that the first screen shows the whole. */
#define MANY_THREADS 32
#define MANY_ROWS 64
#define MANY_ROWS_UNDER_SECTIONS 12
/* Plots and frames are this many rows high. */
#define GRAPH_ROWS 2

enum
{
  UNFOLDED = 1,
  FOLDED,
};

CprofBands *
cprof_bands_new (void)
{
  CprofBands *self = g_new0 (CprofBands, 1);

  self->bands = g_array_new (FALSE, FALSE, sizeof (CprofBand));
  self->folds = g_hash_table_new (NULL, NULL);
  return self;
}

void
cprof_bands_free (CprofBands *self)
{
  g_clear_pointer (&self->run_cache, cprof_run_cache_free);
  g_clear_pointer (&self->trace, cprof_trace_unref);
  g_array_unref (self->bands);
  g_hash_table_unref (self->folds);
  g_free (self);
}

static gpointer
fold_key (CprofBandKind kind, const CprofBand *band)
{
  size_t number = kind == CPROF_BAND_PROCESS  ? band->process
                  : kind == CPROF_BAND_THREAD ? band->thread
                                              : band->track->id;

  return GSIZE_TO_POINTER (number << 2 | kind);
}

static void
set_fold (CprofBands *self, CprofBandKind kind, const CprofBand *band, gboolean folded)
{
  g_hash_table_insert (self->folds, fold_key (kind, band),
                       GINT_TO_POINTER (folded ? FOLDED : UNFOLDED));
}

static gboolean
is_waiting_stacks (const CprofTrack *track)
{
  return track->kind == CPROF_TRACK_SAMPLES
         && cprof_catalog_event_is (track->catalog, track->event, CPROF_SAMPLED_WAITS);
}

/* Returns whether it is folded. */
static gboolean
add_band (CprofBands *self, CprofBandKind kind, const CprofTrack *track, gboolean starts_folded)
{
  CprofBand band = { .kind = kind,
                     .process = track->process,
                     .thread = kind == CPROF_BAND_PROCESS ? CPROF_NONE : track->thread,
                     .track = kind == CPROF_BAND_TRACK ? track : NULL,
                     .can_fold = kind != CPROF_BAND_TRACK || track->n_rows > 1,
                     .y_px = self->height_px };
  int fold = GPOINTER_TO_INT (g_hash_table_lookup (self->folds, fold_key (kind, &band)));
  uint32_t n_rows = 1;

  band.is_folded = band.can_fold && (fold != 0 ? fold == FOLDED : starts_folded);
  if (kind == CPROF_BAND_TRACK && !band.is_folded)
    n_rows = track->flags & CPROF_TRACK_IS_GRAPH ? GRAPH_ROWS : track->n_rows;
  band.height_px = n_rows * self->row_px + 2 * CPROF_BAND_PADDING_PX;
  self->height_px += band.height_px;
  g_array_append_val (self->bands, band);
  return band.is_folded;
}

/* Gives a thread's heading the first track that suits it. */
static void
offer_to_heading (CprofBand *heading, const CprofTrack *track)
{
  gboolean is_chart = (track->flags & CPROF_TRACK_IS_CHART) && !is_waiting_stacks (track);

  if (heading->track == NULL && (heading->is_folded ? is_chart : track->kind == CPROF_TRACK_WAITS))
    heading->track = track;
}

static gboolean
track_starts_folded (const CprofBands *self, const CprofTrack *track)
{
  gboolean is_under_sections =
      track->kind == CPROF_TRACK_SAMPLES
      && cprof_trace_thread_track (self->trace, track->thread, CPROF_TRACK_SECTIONS) != NULL;

  return is_waiting_stacks (track)
         || (cprof_catalog_n_threads (track->catalog) > 1
             && track->n_rows > (is_under_sections ? MANY_ROWS_UNDER_SECTIONS : MANY_ROWS));
}

static void
lay_out (CprofBands *self)
{
  uint32_t n_tracks = self->trace != NULL ? cprof_trace_n_tracks (self->trace) : 0;
  uint32_t n_threads =
      n_tracks > 0 ? cprof_catalog_n_threads (cprof_trace_catalog (self->trace)) : 0;
  uint32_t process = CPROF_NONE;
  uint32_t thread = CPROF_NONE;
  gboolean process_is_folded = FALSE;
  gboolean thread_is_folded = FALSE;
  guint heading = 0;

  g_array_set_size (self->bands, 0);
  self->height_px = 0;
  for (uint32_t i = 0; i < n_tracks; i++)
    {
      const CprofTrack *track = cprof_trace_track (self->trace, i);

      if (track->n_rows == 0 && !(track->flags & CPROF_TRACK_HAS_VALUES))
        continue;
      if (track->process != process)
        process_is_folded = add_band (self, CPROF_BAND_PROCESS, track, FALSE);
      process = track->process;
      if (process_is_folded)
        continue;
      if (track->thread != CPROF_NONE)
        {
          if (track->thread != thread)
            {
              heading = self->bands->len;
              thread_is_folded = add_band (self, CPROF_BAND_THREAD, track,
                                           n_threads > MANY_THREADS && thread != CPROF_NONE);
            }
          thread = track->thread;
          offer_to_heading (&g_array_index (self->bands, CprofBand, heading), track);
          if (thread_is_folded || track->kind == CPROF_TRACK_WAITS)
            continue;
        }
      add_band (self, CPROF_BAND_TRACK, track, track_starts_folded (self, track));
    }
}

void
cprof_bands_update (CprofBands *self, CprofTrace *trace, double row_px)
{
  G_GNUC_UNUSED g_autoptr (CprofTrace) old = self->trace;

  self->trace = trace != NULL ? cprof_trace_ref (trace) : NULL;
  g_clear_pointer (&self->run_cache, cprof_run_cache_free);
  self->run_cache = trace != NULL ? cprof_run_cache_new (trace) : NULL;
  self->row_px = row_px;
  lay_out (self);
}

void
cprof_bands_set_folded (CprofBands *self, const CprofBand *band, gboolean folded)
{
  set_fold (self, band->kind, band, folded);
  lay_out (self);
}

void
cprof_bands_fold_threads (CprofBands *self, gboolean folded)
{
  uint32_t n_tracks = self->trace != NULL ? cprof_trace_n_tracks (self->trace) : 0;

  for (uint32_t i = 0; i < n_tracks; i++)
    {
      const CprofTrack *track = cprof_trace_track (self->trace, i);
      CprofBand band = { .process = track->process, .thread = track->thread, .track = track };

      set_fold (self, CPROF_BAND_PROCESS, &band, FALSE);
      if (track->thread != CPROF_NONE)
        set_fold (self, CPROF_BAND_THREAD, &band, folded);
      if (!folded)
        set_fold (self, CPROF_BAND_TRACK, &band, FALSE);
    }
  lay_out (self);
}

void
cprof_bands_expose (CprofBands *self, const CprofTrack *track)
{
  CprofBand band = { .process = track->process, .thread = track->thread, .track = track };

  if (cprof_bands_find (self, track->id) != NULL)
    return;
  for (CprofBandKind kind = CPROF_BAND_PROCESS; kind <= CPROF_BAND_TRACK; kind++)
    set_fold (self, kind, &band, FALSE);
  lay_out (self);
}

guint
cprof_bands_seek (const CprofBands *self, double y_px)
{
  guint low = 0;
  guint high = self->bands->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;
      const CprofBand *band = cprof_bands_get (self, middle);

      if (band->y_px + band->height_px > y_px)
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

const CprofBand *
cprof_bands_find (const CprofBands *self, uint32_t track_id)
{
  for (guint i = 0; i < self->bands->len; i++)
    {
      const CprofBand *band = cprof_bands_get (self, i);

      if (band->track != NULL && band->track->id == track_id && !band->is_folded)
        return band;
    }
  return NULL;
}

double
cprof_bands_row_y (const CprofBands *self, const CprofBand *band, uint32_t row)
{
  return band->y_px + CPROF_BAND_PADDING_PX + row * self->row_px;
}

double
cprof_bands_row_height (const CprofBands *self, const CprofBand *band)
{
  /* A pixel stays free between rows. */
  return (band->track->flags & CPROF_TRACK_IS_GRAPH ? GRAPH_ROWS : 1) * self->row_px - 1;
}
