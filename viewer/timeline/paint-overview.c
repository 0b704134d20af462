/* Paints the overview: the strip that shows how busy each part of the whole trace is. */
#include "timeline/paint-private.h"

#include "util/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* A row costs the runs that it is drawn with. Rows that cost the same within a factor of four share
 * this budget, so ten thousand short threads cannot crowd out one long one, nor it them. */
#define RUNS_PER_CLASS 65536
#define N_CLASSES 6
/* Its multiples spread evenly, and fall into step with no pattern of threads and depths. */
#define GOLDEN_RATIO 0.6180339887498949
#define MAX_FRAME_TRACKS 32
#define PADDING_PX 8

typedef struct
{
  double activity;
  double step;  /* in the activity of this column and all that follow */
  double share; /* smoothed, of the greatest */
  gboolean has_slow_frame;
} Column;

/* The rows of about one cost. */
typedef struct
{
  double n_runs;
  guint n_seen;
} Class;

GArray *
cprof_timeline_new_overview (void)
{
  return g_array_new (FALSE, TRUE, sizeof (Column));
}

/* Leaves the runs of a whole row in the scene. */
static void
query_whole (CprofScene *scene, const CprofTrack *track, uint32_t row, int64_t bucket_ns)
{
  CprofQuery query = { .to_ns = cprof_trace_end_ns (scene->bands->trace),
                       .bucket_ns = bucket_ns,
                       .first_row = row,
                       .n_rows = 1 };

  cprof_track_query (track, &query, scene->runs);
}

static Column *
column_at (CprofTimelinePainter *self, double x_px)
{
  return &g_array_index (self->overview, Column, (guint) CLAMP (x_px, 0, self->overview->len - 1));
}

/* Raises the activity by @weight from @x_px on. */
static void
add_step (CprofTimelinePainter *self, double x_px, double weight)
{
  double x = MAX (x_px, 0);

  if (x >= self->overview->len)
    return;
  column_at (self, x)->step += weight;
  column_at (self, x)->activity -= weight * (x - floor (x));
}

static void
add_row (CprofTimelinePainter *self, const CprofTrack *track, uint32_t row, double weight)
{
  CprofScene *scene = self->scene;

  query_whole (scene, track, row, cprof_viewport_bucket_ns (&scene->whole));
  for (guint i = 0; i < scene->runs->len; i++)
    {
      const CprofRun *run = &g_array_index (scene->runs, CprofRun, i);

      add_step (self, cprof_viewport_x (&scene->whole, run->start_ns), weight);
      add_step (self, cprof_viewport_x (&scene->whole, run->end_ns), -weight);
    }
}

/* About the most runs that a row of @track can have: the columns that its first row spans. */
static double
measure_span_px (CprofScene *scene, const CprofTrack *track)
{
  GArray *runs = scene->runs;

  query_whole (scene, track, 0, INT64_MAX);
  if (runs->len == 0)
    return scene->whole.width_px;
  return 1 + cprof_viewport_x (&scene->whole, g_array_index (runs, CprofRun, runs->len - 1).end_ns)
         - cprof_viewport_x (&scene->whole, g_array_index (runs, CprofRun, 0).start_ns);
}

static uint32_t
count_active_rows (const CprofTrack *track)
{
  return track->kind == CPROF_TRACK_SAMPLES ? 1 : track->n_rows;
}

static guint
count_runs (const CprofTrack *track, uint32_t row, double span_px)
{
  return MAX (MIN (cprof_track_n_bars (track, row), span_px), 1);
}

static Class *
find_class (Class *classes, guint n_runs)
{
  return &classes[MIN ((g_bit_storage (n_runs) - 1) / 2, N_CLASSES - 1)];
}

/* Where a class is over its budget, some of its rows stand for the others. */
static void
add_activity (CprofTimelinePainter *self, const GPtrArray *tracks)
{
  g_autofree double *spans_px = g_new0 (double, tracks->len + 1);
  Class classes[N_CLASSES] = { 0 };
  double level = 0;

  for (guint i = 0; i < tracks->len; i++)
    {
      spans_px[i] = measure_span_px (self->scene, tracks->pdata[i]);
      for (uint32_t row = 0; row < count_active_rows (tracks->pdata[i]); row++)
        {
          guint n_runs = count_runs (tracks->pdata[i], row, spans_px[i]);

          find_class (classes, n_runs)->n_runs += n_runs;
        }
    }
  for (guint i = 0; i < tracks->len; i++)
    for (uint32_t row = 0; row < count_active_rows (tracks->pdata[i]); row++)
      {
        Class *class = find_class (classes, count_runs (tracks->pdata[i], row, spans_px[i]));
        double weight = MAX (class->n_runs / RUNS_PER_CLASS, 1);
        double turn = class->n_seen++ * GOLDEN_RATIO;

        if ((turn - floor (turn)) * weight < 1)
          add_row (self, tracks->pdata[i], row, weight);
      }
  for (guint x = 0; x < self->overview->len; x++)
    {
      level += column_at (self, x)->step;
      column_at (self, x)->activity += level;
    }
}

static void
add_slow_frames (CprofTimelinePainter *self, const CprofTrack *frames)
{
  CprofScene *scene = self->scene;
  int64_t slow_ns = cprof_timeline_slow_frame_ns (self, frames);

  query_whole (scene, frames, 0, cprof_viewport_bucket_ns (&scene->whole));
  for (guint i = 0; i < scene->runs->len; i++)
    {
      const CprofRun *run = &g_array_index (scene->runs, CprofRun, i);

      if (run->longest_ns > slow_ns)
        column_at (self, cprof_viewport_x (&scene->whole, run->start_ns))->has_slow_frame = TRUE;
    }
}

/* Takes the mean over a few columns, since samples are too sparse for one. */
static void
smooth_activity (CprofTimelinePainter *self)
{
  double most = G_MINDOUBLE;

  for (int x = 0; x < (int) self->overview->len; x++)
    {
      for (int dx = -2; dx <= 2; dx++)
        column_at (self, x)->share += column_at (self, x + dx)->activity / 5;
      most = MAX (most, column_at (self, x)->share);
    }
  for (guint x = 0; x < self->overview->len; x++)
    column_at (self, x)->share /= most;
}

/* Activity is the number of threads that run, where samples tell, and else the depth of sections.
 * Async sections take no thread's time, and count only where there is nothing else. */
static void
measure_overview (CprofTimelinePainter *self)
{
  CprofTrace *trace = self->scene->bands->trace;
  g_autoptr (GPtrArray) samples = g_ptr_array_new ();
  g_autoptr (GPtrArray) sections = g_ptr_array_new ();
  g_autoptr (GPtrArray) async = g_ptr_array_new ();
  guint n_frame_tracks = 0;

  g_clear_pointer (&self->overview_trace, cprof_trace_unref);
  self->overview_trace = cprof_trace_ref (trace);
  g_array_set_size (self->overview, 0);
  g_array_set_size (self->overview, self->scene->whole.width_px);
  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (cprof_track_shows_running (track))
        g_ptr_array_add (samples, (gpointer) track);
      else if (track->flags & CPROF_TRACK_HAS_SECTIONS)
        g_ptr_array_add (track->flags & CPROF_TRACK_OF_PROCESS ? async : sections,
                         (gpointer) track);
      else if (track->kind == CPROF_TRACK_FRAMES && track->n_rows > 0
               && n_frame_tracks++ < MAX_FRAME_TRACKS)
        add_slow_frames (self, track);
    }
  add_activity (self, samples->len > 0 ? samples : sections->len > 0 ? sections : async);
  smooth_activity (self);
}

static void
paint_activity (CprofTimelinePainter *self, CprofRect rect, double left, double right)
{
  const CprofTheme *theme = self->canvas->theme;
  uint32_t in_sight = cprof_rgb_mix (theme->accent, theme->background, 120);

  for (guint x = 0; x < self->overview->len; x++)
    {
      double height = (rect.height - 7) * column_at (self, x)->share;

      cprof_canvas_fill (self->canvas, (CprofRect){ rect.x + x, rect.height - height, 1, height },
                         x >= left && x < right ? in_sight : theme->border);
    }
  for (guint x = 0; x < self->overview->len; x++)
    if (column_at (self, x)->has_slow_frame)
      cprof_canvas_fill (self->canvas, (CprofRect){ rect.x + x, 0, 2, 7 }, theme->alert);
}

void
cprof_paint_overview (CprofTimelinePainter *self)
{
  CprofScene *scene = self->scene;
  CprofCanvas *canvas = self->canvas;
  const CprofTheme *theme = canvas->theme;
  CprofTrace *trace = scene->bands->trace;
  CprofRect rect = { scene->gutter_px, 0, scene->whole.width_px, scene->ruler_y_px };
  double left = cprof_viewport_x (&scene->whole, cprof_viewport_time (&scene->viewport, 0));
  double width = MAX (rect.width * scene->viewport.ns_per_px / scene->whole.ns_per_px, 3);
  CprofRect window = { rect.x + left, 0, width, rect.height };
  g_autofree char *length =
      cprof_text_duration (cprof_trace_end_ns (trace) - cprof_trace_start_ns (trace));
  /* Translators: the length of the whole trace, such as "2.50 s". */
  g_autofree char *title = g_strdup_printf (_ ("%s in all"), length);

  if (self->overview_trace != trace || self->overview->len != (guint) rect.width)
    measure_overview (self);
  cprof_canvas_fill (canvas, (CprofRect){ 0, 0, scene->width_px, rect.height }, theme->heading);
  cprof_canvas_text (canvas, canvas->font,
                     (CprofRect){ PADDING_PX, 0, rect.x - 2 * PADDING_PX, rect.height }, title,
                     theme->dim_text);
  cprof_canvas_fill (canvas, (CprofRect){ rect.x - 1, 0, 1, rect.height }, theme->border);
  cprof_canvas_clip (canvas, rect);
  cprof_canvas_fill (canvas, window, theme->background);
  paint_activity (self, rect, left, left + width);
  if (width < rect.width - 1)
    cprof_canvas_outline (canvas, window, 1, theme->accent);
}
