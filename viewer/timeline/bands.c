/* Stacks the tracks of a trace under headings, and remembers what is folded. */
#include "timeline/bands.h"

#include <math.h>

/* Past these, threads and deep tracks start folded, so that the first screen shows the whole. */
#define MANY_THREADS 32
#define MANY_ROWS 64
#define MANY_GRAPHS 6
/* A flame chart of samples starts with at least this many rows, and under sections at most. */
#define FEW_ROWS 4
/* Among many processes it starts with at most this many, to leave the others in sight. */
#define ROWS_AMONG_PROCESSES 10
#define MANY_PROCESSES 4
/* What the headings of a busy thread take, and what is kept for all other threads. */
#define HEADING_ROWS 2
#define SPARE_ROWS 6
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
  self->activity = cprof_activity_new (NULL, NULL);
  self->pins = g_hash_table_new (NULL, NULL);
  self->folds = g_hash_table_new (NULL, NULL);
  return self;
}

void
cprof_bands_free (CprofBands *self)
{
  g_clear_pointer (&self->run_cache, cprof_run_cache_free);
  g_clear_pointer (&self->trace, cprof_trace_unref);
  g_array_unref (self->bands);
  cprof_activity_free (self->activity);
  g_hash_table_unref (self->pins);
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

static gboolean
has_sections (const CprofBands *self, uint32_t thread)
{
  return cprof_trace_thread_track (self->trace, thread, CPROF_TRACK_SECTIONS) != NULL;
}

static void
trim (const CprofBands *self, CprofBand *band)
{
  double share = (self->room_px / self->row_px - SPARE_ROWS) / MAX (self->activity->n_leading, 1);
  uint32_t end_row, max_rows = MAX (share - HEADING_ROWS, FEW_ROWS);

  cprof_track_main_rows (band->track, &band->first_row, &end_row);
  if (self->activity->threads->len == 1)
    max_rows = end_row = band->track->n_rows;
  else if (has_sections (self, band->thread))
    max_rows = FEW_ROWS;
  else if (self->activity->processes->len > MANY_PROCESSES)
    max_rows = MIN (max_rows, ROWS_AMONG_PROCESSES);
  if (band->track->n_rows - band->first_row <= max_rows)
    end_row = band->track->n_rows;
  band->n_rows = MIN (end_row - band->first_row, max_rows);
}

/* Completes @band and appends it. Returns whether it is folded. */
static gboolean
add_band (CprofBands *self, CprofBand band, gboolean starts_folded)
{
  int fold = GPOINTER_TO_INT (g_hash_table_lookup (self->folds, fold_key (band.kind, &band)));
  gboolean is_track = band.kind == CPROF_BAND_TRACK;
  uint32_t n_rows = 1;

  band.process = band.activity->process;
  band.can_fold = !is_track || band.track->n_rows != 1;
  band.is_folded = band.can_fold && (fold != 0 ? fold == FOLDED : starts_folded);
  band.n_rows = is_track ? band.track->n_rows : 1;
  if (is_track && !band.is_folded)
    {
      if (band.track->kind == CPROF_TRACK_SAMPLES && fold == 0)
        trim (self, &band);
      n_rows = band.track->flags & CPROF_TRACK_IS_GRAPH ? GRAPH_ROWS : band.n_rows;
    }
  band.y_px = self->height_px;
  band.height_px = n_rows * self->row_px + 2 * CPROF_BAND_PADDING_PX;
  self->height_px += band.height_px;
  g_array_append_val (self->bands, band);
  return band.is_folded;
}

/* Gives a thread's heading the first track that suits it. Folded, that is its chart, unless it is
 * idle, and its waits say more. */
static void
offer_to_heading (CprofBand *heading, const CprofTrack *track, gboolean is_idle)
{
  gboolean is_chart = (track->flags & CPROF_TRACK_IS_CHART) && !is_waiting_stacks (track);

  if (track->kind == CPROF_TRACK_WAITS
      || (heading->is_folded && is_chart
          && (heading->track == NULL || (heading->track->kind == CPROF_TRACK_WAITS && !is_idle))))
    heading->track = track;
}

static gboolean
is_drawn (const CprofTrack *track)
{
  return track->n_rows > 0 || (track->flags & CPROF_TRACK_HAS_VALUES);
}

static guint
count_drawn (const CprofBands *self, CprofTrackRange tracks)
{
  guint n_drawn = 0;

  for (uint32_t i = tracks.first; i < tracks.end; i++)
    n_drawn += is_drawn (cprof_trace_track (self->trace, i));
  return n_drawn;
}

static gboolean
track_starts_folded (const CprofBands *self, const CprofTrack *track)
{
  if (track->kind == CPROF_TRACK_SAMPLES)
    return is_waiting_stacks (track);
  return self->activity->threads->len > 1 && track->n_rows > MANY_ROWS;
}

static gboolean
thread_starts_folded (const CprofBands *self, const CprofThreadActivity *thread)
{
  guint n_threads = self->activity->threads->len;

  if (thread->is_leading || n_threads == 1)
    return FALSE;
  /* Where nothing tells which of many threads is busy, the first is the likeliest. */
  if (n_threads > MANY_THREADS)
    return self->activity->n_leading > 0 || thread != (void *) self->activity->threads->data;
  return !thread->is_annotated && self->activity->n_leading > 0;
}

static void
add_thread (CprofBands *self, const CprofProcessActivity *process,
            const CprofThreadActivity *thread, gboolean is_pinned)
{
  CprofBand band = { CPROF_BAND_THREAD, .thread = thread->thread, .activity = process,
                     .is_pinned = is_pinned };
  guint heading = self->bands->len;
  gboolean is_folded;

  if (is_pinned != g_hash_table_contains (self->pins, GUINT_TO_POINTER (thread->thread))
      || count_drawn (self, thread->tracks) == 0)
    return;
  is_folded = add_band (self, band, thread_starts_folded (self, thread));
  band.kind = CPROF_BAND_TRACK;
  for (uint32_t i = thread->tracks.first; i < thread->tracks.end; i++)
    {
      band.track = cprof_trace_track (self->trace, i);
      if (!is_drawn (band.track))
        continue;
      offer_to_heading (&g_array_index (self->bands, CprofBand, heading), band.track,
                        thread->tier == CPROF_TIER_IDLE);
      if (!is_folded && band.track->kind != CPROF_TRACK_WAITS)
        add_band (self, band, track_starts_folded (self, band.track));
    }
}

/* Plots must not push the threads out of sight, so they come after those, and start low where they
 * are many. Snapshots and async sections come first. */
static void
add_own_tracks (CprofBands *self, const CprofProcessActivity *process, gboolean are_plots)
{
  gboolean is_crowded = process->tracks.end - process->tracks.first > MANY_GRAPHS
                        || self->activity->processes->len > 1;

  for (uint32_t i = process->tracks.first; i < process->tracks.end; i++)
    {
      const CprofTrack *track = cprof_trace_track (self->trace, i);

      if (is_drawn (track) && (track->kind == CPROF_TRACK_PLOT) == are_plots)
        add_band (self, (CprofBand){ CPROF_BAND_TRACK, 0, CPROF_NONE, track, process },
                  are_plots ? is_crowded : track_starts_folded (self, track));
    }
}

static void
add_process (CprofBands *self, const CprofProcessActivity *process)
{
  guint n_drawn = count_drawn (self, process->tracks);
  gboolean is_one_of_many = self->activity->processes->len > 1 && self->activity->n_leading > 0;

  for (guint i = 0; i < process->n_threads && n_drawn == 0; i++)
    n_drawn += count_drawn (self, cprof_activity_thread (self->activity, process, i)->tracks);
  if (n_drawn == 0
      || add_band (self,
                   (CprofBand){ CPROF_BAND_PROCESS, process->process, CPROF_NONE, NULL, process },
                   is_one_of_many && !process->is_leading && !process->is_annotated))
    return;
  add_own_tracks (self, process, FALSE);
  for (guint i = 0; i < process->n_threads; i++)
    add_thread (self, process, cprof_activity_thread (self->activity, process, i), FALSE);
  add_own_tracks (self, process, TRUE);
}

static void
lay_out (CprofBands *self)
{
  const GArray *processes = self->activity->processes;

  g_array_set_size (self->bands, 0);
  self->height_px = 0;
  for (guint i = 0; i < processes->len && g_hash_table_size (self->pins) > 0; i++)
    {
      const CprofProcessActivity *process = &g_array_index (processes, CprofProcessActivity, i);

      for (guint k = 0; k < process->n_threads; k++)
        add_thread (self, process, cprof_activity_thread (self->activity, process, k), TRUE);
    }
  self->pinned_px = self->height_px;
  for (guint i = 0; i < processes->len; i++)
    add_process (self, &g_array_index (processes, CprofProcessActivity, i));
}

void
cprof_bands_update (CprofBands *self, CprofTrace *trace, double row_px)
{
  G_GNUC_UNUSED g_autoptr (CprofTrace) old = self->trace;
  g_autoptr (CprofActivity) earlier = self->activity;

  self->trace = trace != NULL ? cprof_trace_ref (trace) : NULL;
  g_clear_pointer (&self->run_cache, cprof_run_cache_free);
  self->run_cache = trace != NULL ? cprof_run_cache_new (trace) : NULL;
  self->activity = cprof_activity_new (trace, earlier);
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
cprof_bands_set_room (CprofBands *self, double room_px)
{
  self->room_px = room_px;
  lay_out (self);
}

void
cprof_bands_toggle_pin (CprofBands *self, uint32_t thread)
{
  if (!g_hash_table_remove (self->pins, GUINT_TO_POINTER (thread)))
    g_hash_table_add (self->pins, GUINT_TO_POINTER (thread));
  lay_out (self);
}

void
cprof_bands_expose (CprofBands *self, const CprofTrack *track, uint32_t row)
{
  CprofBand band = { .process = track->process, .thread = track->thread, .track = track };

  /* A trimmed track stays so if it has the row. */
  for (CprofBandKind kind = CPROF_BAND_PROCESS; kind <= CPROF_BAND_TRACK; kind++)
    {
      const CprofBand *shown = cprof_bands_find (self, track->id);

      if (shown != NULL && cprof_band_shows_row (shown, row))
        return;
      set_fold (self, kind, &band, FALSE);
      lay_out (self);
    }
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
  return band->y_px + CPROF_BAND_PADDING_PX + ((double) row - band->first_row) * self->row_px;
}

double
cprof_bands_row_height (const CprofBands *self, const CprofBand *band)
{
  /* A pixel stays free between rows. */
  return (band->track != NULL && (band->track->flags & CPROF_TRACK_IS_GRAPH) && !band->is_folded
              ? GRAPH_ROWS
              : 1)
             * self->row_px
         - 1;
}
