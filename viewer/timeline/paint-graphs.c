/* Paints the tracks that are not rows of bars: frames, marks, memory and plots. */
#include "timeline/paint-private.h"

#include "analysis/inspect.h"
#include "common/wording.h"
#include "util/text.h"

#include <math.h>

/* A frame this many times the typical length is slow. */
#define SLOW_FACTOR 2
#define MARK_PX 4
#define MAX_MARK_LABEL_PX 240

int64_t
cprof_timeline_slow_frame_ns (CprofTimelinePainter *self, const CprofTrack *frames)
{
  CprofFrameScale *scale = g_hash_table_lookup (self->frame_scales, GUINT_TO_POINTER (frames->id));
  uint64_t n_frames = cprof_track_n_bars (frames, 0);
  CprofBar bar;

  if (scale == NULL)
    {
      scale = g_new0 (CprofFrameScale, 1);
      g_hash_table_insert (self->frame_scales, GUINT_TO_POINTER (frames->id), scale);
    }
  /* The median costs a step for each frame, so a growing trace finds it again only now and then. */
  if (n_frames > scale->n_frames + scale->n_frames / 8 && cprof_find_typical_frame (frames, &bar))
    *scale = (CprofFrameScale){ n_frames, bar.end_ns - bar.start_ns };
  return scale->typical_ns < INT64_MAX / SLOW_FACTOR ? scale->typical_ns * SLOW_FACTOR : INT64_MAX;
}

int64_t
cprof_timeline_longest_frame_ns (CprofScene *scene, const CprofTrack *frames)
{
  int64_t end_ns = cprof_trace_end_ns (scene->bands->trace);
  CprofQuery query = { .to_ns = end_ns, .bucket_ns = end_ns / 4 + 1, .n_rows = 1 };
  int64_t longest_ns = 1;

  cprof_track_query (frames, &query, scene->runs);
  for (guint i = 0; i < scene->runs->len; i++)
    longest_ns = MAX (longest_ns, g_array_index (scene->runs, CprofRun, i).longest_ns);
  return longest_ns;
}

void
cprof_paint_frames (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  CprofCanvas *canvas = self->canvas;
  const CprofTheme *theme = canvas->theme;
  CprofRect row = cprof_timeline_row_rect (scene, band, 0);
  double longest_ns = cprof_timeline_longest_frame_ns (scene, band->track);
  int64_t slow_ns = cprof_timeline_slow_frame_ns (self, band->track);

  cprof_scene_query (scene, band->track, 0, 1, scene->gutter_px, scene->width_px);
  /* Slow frames come last, so that no neighbour covers one. */
  for (int is_slow = FALSE; is_slow <= TRUE; is_slow++)
    for (guint i = 0; i < scene->runs->len; i++)
      {
        const CprofRun *run = &g_array_index (scene->runs, CprofRun, i);
        CprofRect cell = cprof_timeline_run_rect (scene, row, run);
        uint32_t rgb =
            is_slow ? theme->alert : cprof_rgb_mix (theme->accent, theme->background, 88);
        g_autofree char *name = NULL;
        g_autofree char *length = NULL;
        CprofRect bar;

        if ((run->longest_ns > slow_ns) != is_slow)
          continue;
        if (cell.width >= CPROF_BAR_EDGE_MIN_PX && run->n_members == 1)
          cell.width -= 1;
        bar = cell;
        bar.width = MAX (bar.width, is_slow ? 2 : 1);
        bar.height = MAX (round (row.height * run->longest_ns / longest_ns), 2);
        bar.y += row.height - bar.height;
        if (cell.width < 2 * CPROF_BAR_LABEL_MIN_PX)
          {
            cprof_canvas_fill (canvas, bar, rgb);
            continue;
          }
        /* A wide frame is paler, to carry its label. */
        cprof_canvas_fill (canvas, cell, cprof_rgb_mix (rgb, theme->background, 226));
        cprof_canvas_fill (canvas, bar, cprof_rgb_mix (rgb, theme->background, 140));
        name = cprof_word_bar (band->track, run->site, run->index);
        length = cprof_text_duration (run->longest_ns);
        cell.height = canvas->row_px;
        if (cell.width < 2.2 * cprof_canvas_text_width (canvas, canvas->font, name))
          g_clear_pointer (&name, g_free);
        cprof_paint_bar_label (canvas, cell, cprof_bar_style_of_rgb (theme->background),
                               name != NULL ? name : length, name != NULL ? length : NULL);
      }
}

void
cprof_paint_marks (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  CprofCanvas *canvas = self->canvas;
  CprofRect row = cprof_timeline_row_rect (scene, band, 0);
  double middle = round (row.y + row.height / 2);

  cprof_scene_query (scene, band->track, 0, 1, scene->gutter_px - MARK_PX,
                     scene->width_px + MARK_PX);
  for (guint i = 0; i < scene->runs->len; i++)
    {
      const CprofRun *run = &g_array_index (scene->runs, CprofRun, i);
      CprofBarStyle style = cprof_bar_styles_get (&self->styles, run->site);
      uint32_t rgb = cprof_rgb_mix (style, canvas->theme->text, style & CPROF_BAR_DIMMED ? 0 : 64);
      double x = round (cprof_scene_x (scene, run->start_ns));
      double next_x =
          i + 1 < scene->runs->len ? cprof_scene_x (scene, run[1].start_ns) : scene->width_px;
      CprofRect label = { x + MARK_PX + 4, row.y, next_x - x - 2 * MARK_PX - 8, row.height };
      g_autofree char *name = NULL;

      for (int step = -MARK_PX; step <= MARK_PX; step++)
        {
          double half = MARK_PX + 1 - abs (step);

          cprof_canvas_fill (canvas, (CprofRect){ x + step, middle - half, 1, 2 * half - 1 }, rgb);
        }
      if (label.width < CPROF_BAR_LABEL_MIN_PX)
        continue;
      name = cprof_word_site (band->track->catalog, run->site);
      label.width = MIN (label.width, MAX_MARK_LABEL_PX);
      cprof_canvas_text (canvas, canvas->font, label, name,
                         style & CPROF_BAR_DIMMED ? canvas->theme->dim_text : canvas->theme->text);
    }
}

typedef struct
{
  CprofRect rect;
  double low; /* the values at its bottom and its top */
  double high;
  uint32_t rgb;
  uint32_t n_columns; /* one for each logical pixel */
  int64_t *edges_ns;
  CprofColumn *columns;
} Graph;

static double
value_y (const Graph *graph, double value)
{
  /* Halves keep the widest range of values finite. */
  double span = graph->high / 2 - graph->low / 2;
  double share = span > 0 ? (value / 2 - graph->low / 2) / span : 0;

  return round (graph->rect.y + 2 + (1 - share) * (graph->rect.height - 4));
}

static void
paint_columns (CprofCanvas *canvas, const Graph *graph)
{
  uint32_t area = cprof_rgb_mix (graph->rgb, canvas->theme->background, 200);
  double zero_y = value_y (graph, 0) + 2;

  for (uint32_t i = 0, end; i < graph->n_columns; i = end)
    {
      const CprofColumn *column = &graph->columns[i];
      double x = graph->rect.x + i;
      double top, bottom;

      /* A level stretch is one rectangle. */
      for (end = i + 1; end < graph->n_columns; end++)
        if (graph->columns[end].min != column->min || graph->columns[end].max != column->max)
          break;
      if (isnan (column->max))
        continue;
      top = value_y (graph, column->max);
      bottom = value_y (graph, column->min);
      cprof_canvas_fill (canvas, (CprofRect){ x, MIN (top, zero_y), end - i, fabs (zero_y - top) },
                         area);
      cprof_canvas_fill (canvas, (CprofRect){ x, top, end - i, bottom - top + 1.5 }, graph->rgb);
    }
}

/* Gives each snapshot a dot and, where there is room before the next, its label and size. */
static void
paint_snapshots (CprofTimelinePainter *self, const CprofTrack *track, const Graph *graph)
{
  CprofCanvas *canvas = self->canvas;
  uint32_t next = graph->n_columns;

  for (uint32_t i = graph->n_columns; i-- > 0;)
    {
      const CprofPoint *point;
      g_autofree char *name = NULL;
      g_autofree char *size = NULL;
      double x = graph->rect.x + i;
      double y;
      CprofRect label = { x + 2, graph->rect.y, (double) next - i - 6, graph->rect.height / 2 };

      /* The snapshot that still holds at the left edge has its label there. */
      if (!graph->columns[i].has_points && (i > 0 || isnan (graph->columns[i].last)))
        continue;
      next = i;
      y = value_y (graph, graph->columns[i].last);
      if (graph->columns[i].has_points
          && (label.width > 0 || i + CPROF_VIEWPORT_MARGIN_PX >= graph->n_columns))
        cprof_canvas_fill (canvas, (CprofRect){ x - 2, y - 2, 5, 5 }, graph->rgb);
      point = cprof_track_point_before (track, graph->edges_ns[i + 1]);
      if (point == NULL || label.width < CPROF_BAR_LABEL_MIN_PX)
        continue;
      name = cprof_word_site (track->catalog, point->site);
      size = cprof_text_bytes (point->bytes);
      /* The label takes the half that the line is not in. */
      if (y < label.y + label.height)
        label.y += label.height;
      cprof_paint_bar_label (
          canvas, label,
          cprof_bar_style_of_rgb (canvas->theme->background)
              | (cprof_bar_styles_get (&self->styles, point->site) & CPROF_BAR_DIMMED),
          name, size);
    }
}

void
cprof_paint_series (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  const CprofTheme *theme = self->canvas->theme;
  const CprofTrack *track = band->track;
  Graph graph = { .rect = cprof_timeline_row_rect (scene, band, 0),
                  .rgb = track->point_kind == CPROF_EVENT_PLOT ? theme->accent : theme->memory };
  const CprofPoint *last = cprof_track_point_before (track, INT64_MAX);
  /* A value holds for as long as its process lives. */
  double end_x = cprof_viewport_x (&scene->viewport,
                                   MAX (band->activity->end_ns, last != NULL ? last->time_ns : 0))
                 + 2;

  cprof_track_value_range (track, &graph.low, &graph.high);
  if (isnan (graph.high) || end_x < 0)
    return;
  graph.low = MIN (graph.low, 0);
  graph.high = MAX (graph.high, 0);
  graph.n_columns = CLAMP (end_x, 1, MAX (graph.rect.width, 1));
  graph.edges_ns = g_new (int64_t, graph.n_columns + 1);
  graph.columns = g_new (CprofColumn, graph.n_columns);
  /* A point belongs to the column in which its nanosecond starts. */
  for (uint32_t i = 0; i <= graph.n_columns; i++)
    graph.edges_ns[i] = cprof_viewport_time (&scene->viewport, i - 0.5) + 1;
  cprof_track_columns (track, graph.edges_ns, graph.n_columns, graph.columns);
  paint_columns (self->canvas, &graph);
  if (track->kind == CPROF_TRACK_MEMORY && !band->is_folded)
    paint_snapshots (self, track, &graph);
  g_free (graph.edges_ns);
  g_free (graph.columns);
}
