/* Draws over the timeline's picture. The path is sampled once a pixel, so its length costs little.
 */
#include "waits/wait-overlay.h"

#include "waits/causes.h"
#include "waits/wait-words.h"

#include <math.h>

#define DIM_ALPHA 0.75
#define LINE_PX 2
#define HEAD_PX 7
#define DOT_PX 4
#define GRIP_PX 6

typedef struct
{
  const CprofWake *wake;
  graphene_point_t tail;
  graphene_point_t head;
} Arrow;

/* The middle of the thread's heading, where its waits are; or NAN if it is folded away. */
static double
thread_y_px (const CprofScene *scene, uint32_t thread)
{
  for (guint i = 0; i < scene->bands->bands->len; i++)
    {
      const CprofBand *band = &g_array_index (scene->bands->bands, CprofBand, i);

      if (band->kind == CPROF_BAND_THREAD && band->thread == thread)
        return cprof_scene_y (scene, band->y_px) + band->height_px / 2;
    }
  return NAN;
}

static graphene_point_t
point_of (const CprofScene *scene, uint32_t thread, int64_t time_ns)
{
  return GRAPHENE_POINT_INIT (
      (float) CLAMP (cprof_scene_x (scene, time_ns), -scene->width_px, 2 * scene->width_px),
      (float) thread_y_px (scene, thread));
}

static gboolean
find_arrow (CprofScene *scene, Arrow *arrow)
{
  const CprofSelection *selection = cprof_document_get_selection (scene->document);
  const CprofBar *bar = &selection->bar;
  const CprofDependencies *dependencies;

  if (!cprof_selection_is_wait (scene->bands->trace, selection)
      || (dependencies = cprof_causes_ask (cprof_causes_of (scene->document))) == NULL)
    return FALSE;
  arrow->wake =
      cprof_dependencies_find_waker (dependencies, bar->thread, bar->start_ns, bar->end_ns);
  if (arrow->wake == NULL)
    return FALSE;
  arrow->tail = point_of (scene, arrow->wake->thread, arrow->wake->time_ns);
  arrow->head = point_of (scene, bar->thread, bar->end_ns);
  return !isnan (arrow->tail.y) && !isnan (arrow->head.y);
}

static void
draw_arrow (const CprofScene *scene, GtkSnapshot *snapshot, const Arrow *arrow, uint32_t rgb)
{
  graphene_rect_t bounds = GRAPHENE_RECT_INIT (
      arrow->tail.x, arrow->tail.y, arrow->head.x - arrow->tail.x, arrow->head.y - arrow->tail.y);
  double length_px = hypotf (bounds.size.width, bounds.size.height);
  double angle = atan2f (bounds.size.height, bounds.size.width);
  cairo_t *cr;

  graphene_rect_inset (&bounds, -HEAD_PX, -HEAD_PX);
  if (!graphene_rect_intersection (
          &bounds, &GRAPHENE_RECT_INIT (0, 0, scene->width_px, scene->height_px), &bounds))
    return;
  cr = gtk_snapshot_append_cairo (snapshot, &bounds);
  cairo_set_source_rgb (cr, (rgb >> 16 & 255) / 255.0, (rgb >> 8 & 255) / 255.0,
                        (rgb & 255) / 255.0);
  cairo_translate (cr, arrow->tail.x, arrow->tail.y);
  cairo_rotate (cr, angle);
  cairo_arc (cr, 0, 0, DOT_PX, 0, 2 * G_PI);
  cairo_rectangle (cr, 0, -LINE_PX / 2.0, length_px - HEAD_PX, LINE_PX);
  cairo_move_to (cr, length_px, 0);
  cairo_rel_line_to (cr, -1.5 * HEAD_PX, 0.7 * HEAD_PX);
  cairo_rel_line_to (cr, 0, -1.4 * HEAD_PX);
  cairo_fill (cr);
  cairo_destroy (cr);
}

static int
compare_with_span (const void *time, const void *item)
{
  const CprofPathSpan *span = item;
  int64_t time_ns = *(const int64_t *) time;

  return time_ns < span->start_ns ? -1 : time_ns >= span->end_ns;
}

static uint32_t
thread_under (const CprofScene *scene, const CprofCriticalPath *path, int x_px)
{
  int64_t time_ns = cprof_scene_time (scene, x_px + 0.5);
  const CprofPathSpan *span =
      path->spans->len > 0
          ? bsearch (&time_ns, path->spans->data, path->spans->len, sizeof *span, compare_with_span)
          : NULL;

  return span != NULL ? span->thread : CPROF_NONE;
}

/* Dims a column but for the bands of @thread, and underlines that thread's heading. */
static void
draw_column (const CprofScene *scene, GtkSnapshot *snapshot, const CprofTheme *theme,
             CprofRect column, uint32_t thread)
{
  for (const CprofBand *band = NULL;
       thread != CPROF_NONE && (band = cprof_scene_next_band (scene, band)) != NULL;)
    if (band->thread == thread)
      {
        double top_px = cprof_scene_y (scene, band->y_px);

        column.height = top_px - column.y;
        cprof_overlay_fill (snapshot, column, theme->background, DIM_ALPHA);
        column.y = top_px + band->height_px;
        if (band->kind == CPROF_BAND_THREAD)
          cprof_overlay_fill (snapshot,
                              (CprofRect){ column.x, column.y - LINE_PX, column.width, LINE_PX },
                              theme->accent, 1);
      }
  column.height = scene->height_px - column.y;
  cprof_overlay_fill (snapshot, column, theme->background, DIM_ALPHA);
}

static void
draw_path (const CprofScene *scene, GtkSnapshot *snapshot, const CprofTheme *theme,
           const CprofCriticalPath *path)
{
  double last_y_px = NAN;

  for (int left = (int) scene->gutter_px, right; left < scene->width_px; left = right)
    {
      uint32_t thread = thread_under (scene, path, left);
      double y_px = thread_y_px (scene, thread) + scene->bands->row_px / 2 + CPROF_BAND_PADDING_PX;

      for (right = left + 1;
           right < scene->width_px && thread_under (scene, path, right) == thread;)
        right++;
      draw_column (scene, snapshot, theme, (CprofRect){ left, scene->bands_y_px, right - left },
                   thread);
      if (!isnan (y_px) && !isnan (last_y_px))
        cprof_overlay_fill (snapshot,
                            (CprofRect){ left, MIN (y_px, last_y_px), 1, fabs (y_px - last_y_px) },
                            theme->accent, 0.7);
      last_y_px = y_px;
    }
}

void
cprof_wait_overlay_draw (CprofScene *scene, GtkSnapshot *snapshot, const CprofTheme *theme)
{
  const CprofCriticalPath *path = cprof_causes_get_path (cprof_causes_of (scene->document));
  Arrow arrow;

  if (path != NULL)
    draw_path (scene, snapshot, theme, path);
  if (find_arrow (scene, &arrow))
    draw_arrow (scene, snapshot, &arrow, theme->text);
}

char *
cprof_wait_overlay_extend_card (CprofScene *scene, const CprofSelection *bar, char *card)
{
  const CprofDependencies *dependencies = cprof_selection_is_wait (scene->bands->trace, bar)
                                              ? cprof_causes_ask (cprof_causes_of (scene->document))
                                              : NULL;
  g_autofree char *reason = dependencies != NULL ? cprof_word_wait (dependencies, &bar->bar) : NULL;
  g_autofree char *start = card;

  return g_strjoin ("\n", start, reason, NULL);
}

static double
distance_px (const Arrow *arrow, double x_px, double y_px)
{
  double dx = arrow->head.x - arrow->tail.x, dy = arrow->head.y - arrow->tail.y;
  double along =
      ((x_px - arrow->tail.x) * dx + (y_px - arrow->tail.y) * dy) / MAX (dx * dx + dy * dy, 1);

  along = CLAMP (along, 0, 1);
  return hypot (x_px - arrow->tail.x - along * dx, y_px - arrow->tail.y - along * dy);
}

gboolean
cprof_wait_overlay_click (CprofScene *scene, double x_px, double y_px)
{
  Arrow arrow;

  /* Its head lies on the selected bar, where a second click zooms. */
  if (x_px < scene->gutter_px || y_px < scene->bands_y_px || !find_arrow (scene, &arrow)
      || fabs (y_px - arrow.head.y) < scene->bands->row_px / 2
      || distance_px (&arrow, x_px, y_px) > GRIP_PX)
    return FALSE;
  cprof_document_select (scene->document,
                         cprof_selection_of_waker (scene->bands->trace, arrow.wake));
  cprof_document_reveal (scene->document);
  return TRUE;
}
