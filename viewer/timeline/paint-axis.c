/* Paints the ruler, and the grid behind the bands. */
#include "timeline/paint-private.h"

#include "common/wording.h"

#define MIN_TICK_PX 90
/* Times with more digits than this are shown as a base and a rest. */
#define MAX_TICK_STEPS 100000
#define PADDING_PX 8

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
