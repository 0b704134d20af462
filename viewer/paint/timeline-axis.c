/* Paints the two strips above the bands: the overview of the whole trace, and the ruler. */
#include "paint/timeline-private.h"

#include "model/wording.h"
#include "trace/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* The overview is drawn from at most this many rows, spread over the threads. */
#define MAX_OVERVIEW_ROWS 32
#define MIN_TICK_PX 90
/* Times with more digits than this are shown as a base and a rest. */
#define MAX_TICK_STEPS 100000
#define PADDING_PX 8

typedef struct
{
  double activity;
  double share; /* smoothed, of the greatest */
  gboolean has_slow_frame;
} Column;

GArray *
cprof_timeline_new_overview (void)
{
  return g_array_new (FALSE, TRUE, sizeof (Column));
}

/* Leaves the runs of a whole row in the scene. */
static void
query_whole (CprofScene *scene, const CprofTrack *track, uint32_t row)
{
  CprofQuery query = { .to_ns = cprof_trace_end_ns (scene->bands->trace),
                       .bucket_ns = cprof_viewport_bucket_ns (&scene->whole),
                       .first_row = row,
                       .n_rows = 1 };

  cprof_track_query (track, &query, scene->runs);
}

static Column *
column_at (CprofTimelinePainter *self, double x_px)
{
  return &g_array_index (self->overview, Column, (guint) CLAMP (x_px, 0, self->overview->len - 1));
}

static void
add_activity (CprofTimelinePainter *self, const CprofTrack *track, uint32_t row)
{
  CprofScene *scene = self->scene;

  query_whole (scene, track, row);
  for (guint i = 0; i < scene->runs->len; i++)
    {
      const CprofRun *run = &g_array_index (scene->runs, CprofRun, i);
      double left = MAX (cprof_viewport_x (&scene->whole, run->start_ns), 0);
      double right = MIN (cprof_viewport_x (&scene->whole, run->end_ns), self->overview->len);

      for (int x = left; x < right; x++)
        column_at (self, x)->activity += MIN (right, x + 1) - MAX (left, x);
    }
}

static void
add_slow_frames (CprofTimelinePainter *self, const CprofTrack *frames)
{
  CprofScene *scene = self->scene;
  int64_t slow_ns = cprof_timeline_slow_frame_ns (self, frames);

  query_whole (scene, frames, 0);
  for (guint i = 0; i < scene->runs->len; i++)
    {
      const CprofRun *run = &g_array_index (scene->runs, CprofRun, i);

      if (run->longest_ns > slow_ns)
        column_at (self, cprof_viewport_x (&scene->whole, run->start_ns))->has_slow_frame = TRUE;
    }
}

static gboolean
shows_running (const CprofTrack *track)
{
  return track->kind == CPROF_TRACK_SAMPLES && track->n_rows > 0
         && !g_str_equal (cprof_catalog_event (track->catalog, track->event)->name,
                          CPROF_EVENT_OFF_CPU);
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
 */
static void
measure_overview (CprofTimelinePainter *self)
{
  CprofTrace *trace = self->scene->bands->trace;
  g_autoptr (GPtrArray) samples = g_ptr_array_new ();
  g_autoptr (GPtrArray) sections = g_ptr_array_new ();
  GPtrArray *tracks;
  guint n_tracks, n_frame_tracks = 0;

  g_clear_pointer (&self->overview_trace, cprof_trace_unref);
  self->overview_trace = cprof_trace_ref (trace);
  g_array_set_size (self->overview, 0);
  g_array_set_size (self->overview, self->scene->whole.width_px);
  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      if (shows_running (track))
        g_ptr_array_add (samples, (gpointer) track);
      else if (track->kind == CPROF_TRACK_SECTIONS)
        g_ptr_array_add (sections, (gpointer) track);
      else if (track->kind == CPROF_TRACK_FRAMES && track->n_rows > 0
               && n_frame_tracks++ < MAX_OVERVIEW_ROWS)
        add_slow_frames (self, track);
    }
  tracks = samples->len > 0 ? samples : sections;
  n_tracks = MIN (tracks->len, MAX_OVERVIEW_ROWS);
  for (guint i = 0; i < n_tracks; i++)
    {
      const CprofTrack *track = tracks->pdata[(uint64_t) i * tracks->len / n_tracks];
      uint64_t n_rows = tracks == samples ? 1 : MIN (track->n_rows, MAX_OVERVIEW_ROWS / n_tracks);

      for (uint64_t row = 0; row < n_rows; row++)
        add_activity (self, track, row * track->n_rows / n_rows);
    }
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
                         x >= left && x < right ? in_sight : theme->blocked);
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
  g_autofree char *title = g_strdup_printf (_("%s in all"), length);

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

/* A round time before the view that the ticks count from, or 0 if their own digits are few. */
static int64_t
choose_base_ns (int64_t from_ns, int64_t tick_ns, int64_t *unit_ns)
{
  *unit_ns = 1000;
  if (from_ns / tick_ns < MAX_TICK_STEPS)
    return 0;
  while (*unit_ns / 20 < tick_ns)
    *unit_ns *= 1000;
  return from_ns / *unit_ns * *unit_ns;
}

static void
keep_backdrop (CprofTimelinePainter *self, CprofBox ruler)
{
  const CprofCanvas *canvas = self->canvas;

  self->backdrop_top = ruler.bottom;
  if (ruler.top < canvas->height)
    g_array_append_vals (g_array_set_size (self->backdrop, 0),
                         cprof_canvas_line (canvas, ruler.top), canvas->width);
}

void
cprof_paint_backdrop (CprofTimelinePainter *self, int bottom)
{
  const CprofCanvas *canvas = self->canvas;
  int left = cprof_canvas_snap (canvas, self->scene->gutter_px, 0, canvas->width);

  for (; self->backdrop_top < bottom; self->backdrop_top++)
    memcpy (cprof_canvas_line (canvas, self->backdrop_top) + left,
            &g_array_index (self->backdrop, uint32_t, left),
            (canvas->width - left) * sizeof (uint32_t));
}

void
cprof_paint_ruler (CprofTimelinePainter *self)
{
  CprofScene *scene = self->scene;
  CprofCanvas *canvas = self->canvas;
  const CprofTheme *theme = canvas->theme;
  CprofRect ruler = { 0, scene->ruler_y_px, scene->width_px,
                      scene->bands_y_px - scene->ruler_y_px };
  CprofRect below = { 0, ruler.y, ruler.width, scene->height_px - ruler.y };
  int64_t tick_ns = cprof_viewport_tick_ns (&scene->viewport, MIN_TICK_PX * canvas->row_px / 18);
  int64_t from_ns = MAX (cprof_viewport_time (&scene->viewport, 0), 0);
  int64_t last = cprof_viewport_time (&scene->viewport, scene->viewport.width_px) / tick_ns;
  int64_t unit_ns;
  int64_t base_ns = choose_base_ns (from_ns, tick_ns, &unit_ns);
  g_autofree char *base = cprof_word_time (base_ns, unit_ns);

  cprof_canvas_clip (canvas, below);
  cprof_canvas_fill (canvas, (CprofRect){ 0, below.y, below.width, 1 }, theme->background);
  for (int64_t tick = from_ns / tick_ns; tick <= last; tick++)
    if (cprof_scene_x (scene, tick * tick_ns) >= scene->gutter_px)
      cprof_canvas_fill (
          canvas, (CprofRect){ cprof_scene_x (scene, tick * tick_ns), below.y, 1, 1 }, theme->grid);
  cprof_canvas_fill (canvas, (CprofRect){ scene->gutter_px - 1, below.y, 1, 1 }, theme->border);
  cprof_canvas_repeat_line (canvas, ruler);
  cprof_canvas_repeat_line (canvas, (CprofRect){ 0, below.y, scene->gutter_px, below.height });
  keep_backdrop (self, cprof_canvas_box (canvas, ruler));
  cprof_canvas_fill (canvas, (CprofRect){ 0, ruler.y, ruler.width, 1 }, theme->border);
  cprof_canvas_fill (canvas, (CprofRect){ 0, scene->bands_y_px - 1, ruler.width, 1 },
                     theme->border);
  if (base_ns > 0)
    cprof_canvas_text (
        canvas, canvas->font,
        (CprofRect){ PADDING_PX, ruler.y, scene->gutter_px - PADDING_PX, ruler.height }, base,
        theme->text);

  ruler.x = scene->gutter_px;
  cprof_canvas_clip (canvas, ruler);
  for (int64_t tick = from_ns / tick_ns; tick <= last; tick++)
    {
      double x = cprof_scene_x (scene, tick * tick_ns);
      g_autofree char *time = cprof_word_time (tick * tick_ns - base_ns, tick_ns);
      g_autofree char *label = g_strconcat (base_ns > 0 ? "+" : "", time, NULL);
      double width = cprof_canvas_text_width (canvas, canvas->font, label);

      cprof_canvas_fill (canvas, (CprofRect){ x, ruler.y, 1, ruler.height }, theme->border);
      if (x >= ruler.x && x + 5 + width <= scene->width_px)
        cprof_canvas_text (canvas, canvas->font,
                           (CprofRect){ x + 5, ruler.y, width + 1, ruler.height }, label,
                           theme->dim_text);
    }
}
