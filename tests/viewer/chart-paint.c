/* The painter, checked pixel by pixel, and on traces of extreme shapes. */
#include "chart-traces.h"

#include "chart/colors.h"
#include "flame/paint.h"
#include "timeline/paint.h"

#include <math.h>

#define WIDTH_PX 1000
#define HEIGHT_PX 600

typedef struct
{
  CprofDocument *document;
  CprofScene *scene;
  CprofCanvas *canvas;
  CprofTimelinePainter *painter;
} Easel;

static void
easel_clear (Easel *easel)
{
  cprof_timeline_painter_free (easel->painter);
  cprof_canvas_free (easel->canvas);
  cprof_scene_free (easel->scene);
  g_object_unref (easel->document);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Easel, easel_clear)

/* Takes @trace. */
static Easel
easel_new (CprofTrace *trace, gboolean dark, int scale)
{
  CprofDocument *document = cprof_document_take (trace);

  return (Easel){ document, cprof_scene_new (document),
                  cprof_canvas_new (cprof_theme_get (dark, FALSE), "Sans", 12, scale),
                  cprof_timeline_painter_new () };
}

/* Every pixel must be painted, since the canvas uses its memory again. */
static void
paint (Easel *easel)
{
  CprofCanvas *canvas = easel->canvas;
  size_t n_pixels, n_opaque = 0;

  cprof_canvas_begin (canvas, WIDTH_PX, HEIGHT_PX);
  n_pixels = (size_t) canvas->width * canvas->height;
  memset (canvas->pixels, 0, n_pixels * sizeof *canvas->pixels);
  cprof_paint_timeline (easel->painter, canvas, easel->scene);
  for (size_t i = 0; i < n_pixels; i++)
    n_opaque += canvas->pixels[i] >> 24 == 0xff;
  g_assert_cmpuint (n_opaque, ==, n_pixels);
}

static uint32_t
pixel (const Easel *easel, double x_px, double y_px)
{
  int scale = easel->canvas->scale;

  return cprof_canvas_line (easel->canvas, y_px * scale)[(int) (x_px * scale)] & 0xffffff;
}

static unsigned
count_pixels (const Easel *easel, CprofRect rect, uint32_t rgb)
{
  unsigned n_pixels = 0;

  for (int y = ceil (rect.y); y < floor (rect.y + rect.height); y++)
    for (int x = ceil (rect.x); x < floor (rect.x + rect.width); x++)
      n_pixels += pixel (easel, x, y) == rgb;
  return n_pixels;
}

static CprofRect
find_bar (Easel *easel, const char *name)
{
  CprofSelection selection;
  CprofRect rect;
  CprofBar bar;

  g_assert_true (cprof_scene_find_widest (easel->scene, name, &bar));
  selection = cprof_selection_of_bar (easel->scene->bands->trace, &bar);
  g_assert_true (cprof_scene_selection_rect (easel->scene, &selection, &rect));
  return rect;
}

static uint32_t
color_of (const Easel *easel, const char *name)
{
  return cprof_palette_color (cprof_document_get_colors (easel->document),
                              cprof_catalog_site (cprof_document_get_catalog (easel->document),
                                                  cprof_site_called (easel->document, name)),
                              easel->canvas->theme->is_dark);
}

/* The share of a bar's top line, above its label, that has @rgb. */
static double
top_share (Easel *easel, const char *name, uint32_t rgb)
{
  CprofRect rect = find_bar (easel, name);

  rect.height = 1;
  return count_pixels (easel, rect, rgb) / rect.width;
}

static void
test_colors (void)
{
  for (int scale = 1; scale <= 2; scale++)
    {
      g_auto (Easel) easel = easel_new (cprof_story_new (), scale == 2, scale);
      const CprofTheme *theme = easel.canvas->theme;
      CprofRect hot = find_bar (&easel, "hot");
      double striped;

      paint (&easel);
      g_assert_cmpfloat (top_share (&easel, "hot", color_of (&easel, "hot")), >, 0.95);
      g_assert_cmpfloat (top_share (&easel, "crunch", 0x123456), >, 0.95);
      g_assert_cmpfloat (top_share (&easel, "Blocked", theme->blocked), >, 0.95);
      g_assert_cmpfloat (top_share (&easel, "Frame 333", theme->alert), >, 0.6);
      striped = top_share (&easel, "malloc", color_of (&easel, "malloc"));
      g_assert_true (striped > 0.5 && striped < 0.8);
      /* The edge between neighbours, and the label. */
      g_assert_cmphex (pixel (&easel, hot.x + hot.width - 0.5, hot.y), ==, theme->background);
      hot.width = 30;
      g_assert_cmpuint (count_pixels (&easel, hot, color_of (&easel, "hot")), <,
                        29 * hot.height - 30);
    }
}

static void
test_highlights (void)
{
  g_auto (Easel) easel = easel_new (cprof_story_new (), FALSE, 1);

  cprof_document_set_search (easel.document, "lock");
  cprof_finish_jobs ();
  paint (&easel);
  g_assert_cmpfloat (top_share (&easel, "take lock", color_of (&easel, "take lock")), >, 0.95);
  g_assert_cmpfloat (top_share (&easel, "hot", color_of (&easel, "hot")), ==, 0);
  g_assert_cmpfloat (top_share (&easel, "crunch", 0x123456), ==, 0);

  cprof_document_select_site (easel.document, cprof_site_called (easel.document, "hot"), 0);
  paint (&easel);
  g_assert_cmpfloat (top_share (&easel, "hot", easel.canvas->theme->text), >, 0.95);
}

static void
test_far_bar (void)
{
  g_auto (Easel) easel = easel_new (cprof_story_new (), FALSE, 1);
  CprofRect rect;

  cprof_scene_show_range (easel.scene, 2900 * CPROF_MS, 2900 * CPROF_MS + 10);
  paint (&easel);
  rect = find_bar (&easel, "crunch");
  rect = (CprofRect){ easel.scene->gutter_px, rect.y, WIDTH_PX - easel.scene->gutter_px, 1 };
  g_assert_cmpuint (count_pixels (&easel, rect, 0x123456), ==, rect.width);
}

static CprofTrace *
new_crowd (void)
{
  CprofMaker maker;

  cprof_maker_init (&maker);
  for (int64_t i = 0; i < 200000; i++)
    cprof_maker_section (&maker, i == 123456 ? "slow" : "tiny", i * 100,
                         i * 100 + (i == 123456 ? 90 : 5));
  return cprof_maker_finish (&maker);
}

static void
test_slow_among_tiny (void)
{
  g_auto (Easel) easel = easel_new (new_crowd (), FALSE, 1);
  CprofRect rect = find_bar (&easel, "tiny");
  double x_px = cprof_scene_x (easel.scene, 12345600);
  uint32_t crowd, n_different = 0;

  paint (&easel);
  crowd = pixel (&easel, x_px - 20, rect.y);
  for (int dx = -4; dx <= 4; dx++)
    n_different += pixel (&easel, x_px + dx, rect.y) != crowd;
  g_assert_cmphex (crowd, !=, easel.canvas->theme->background);
  g_assert_cmphex (pixel (&easel, x_px + 20, rect.y), ==, crowd);
  g_assert_cmpuint (n_different, >, 0);
}

static CprofTrace *
new_wide_and_deep (void)
{
  CprofMaker maker;

  cprof_maker_init (&maker);
  for (int i = 1; i < 10000; i++)
    {
      cprof_maker_section (&maker, "job", i, i + 5000);
      cprof_maker_add_thread (&maker, "日本語 \xff\n");
    }
  for (int depth = 0; depth < 10000; depth++)
    cprof_maker_edge (&maker, depth < 9999 ? "nest" : "bottom", depth / 10);
  for (int depth = 0; depth < 10000; depth++)
    cprof_maker_edge (&maker, NULL, 14000);
  return cprof_maker_finish (&maker);
}

static void
test_wide_and_deep (void)
{
  g_auto (Easel) easel = easel_new (new_wide_and_deep (), FALSE, 1);

  paint (&easel);
  cprof_document_select_slowest (easel.document, cprof_site_called (easel.document, "bottom"));
  cprof_finish_jobs ();
  cprof_scene_reveal (easel.scene, TRUE);
  paint (&easel);
  g_assert_cmpfloat (top_share (&easel, "bottom", color_of (&easel, "bottom")), >, 0.95);
}

/* Checks the overview's height in each column, away from the steps: full in the first 40% of the
 * trace, half in the next 40%, and empty after. Takes @trace. */
static void
assert_overview_steps (CprofTrace *trace)
{
  g_auto (Easel) easel = easel_new (trace, FALSE, 1);
  const CprofTheme *theme = easel.canvas->theme;

  paint (&easel);
  for (int percent = 2; percent < 98; percent++)
    {
      double x_px = cprof_scene_x (easel.scene,
                                   cprof_trace_end_ns (easel.scene->bands->trace) * percent / 100);
      CprofRect column = { floor (x_px), 0, 1, easel.scene->ruler_y_px };
      double share =
          count_pixels (&easel, column, cprof_rgb_mix (theme->accent, theme->background, 120))
          / (column.height - 7);

      if (ABS (percent - 40) > 1 && ABS (percent - 80) > 1)
        g_assert_cmpfloat_with_epsilon (share, percent < 40 ? 1 : percent < 80 ? 0.5 : 0, 0.2);
    }
}

/* Threads that follow each other for 80% of a second, two at a time in the first half of that. */
static CprofTrace *
new_relay (int n_turns, int n_abreast, int n_sections)
{
  int64_t length_ns = 800 * CPROF_MS / n_turns / n_sections;
  CprofMaker maker;

  cprof_maker_init (&maker);
  cprof_maker_section (&maker, "end", 1000 * CPROF_MS, 1000 * CPROF_MS);
  for (int64_t turn = 0; turn < n_turns; turn++)
    for (int k = 0; k < (turn < n_turns / 2 ? 2 : 1) * n_abreast; k++)
      {
        cprof_maker_add_thread (&maker, "worker");
        for (int64_t i = turn * n_sections; i < (turn + 1) * n_sections; i++)
          cprof_maker_section (&maker, "job", i * length_ns, (i + 1) * length_ns);
      }
  return cprof_maker_finish (&maker);
}

static void
test_overview_of_many_threads (void)
{
  assert_overview_steps (new_relay (4000, 1, 1));
  assert_overview_steps (new_relay (400, 1, 100));
  /* More than the budget allows to draw. */
  assert_overview_steps (new_relay (2, 200, 250));
}

static void
test_overview_of_spans (void)
{
  for (int is_async = 0; is_async < 2; is_async++)
    {
      CprofMaker maker;

      cprof_maker_init (&maker);
      for (int i = 0; i < 3; i++)
        {
          int64_t start_ms = i < 2 ? 0 : 1000;
          CprofEvent span = { .kind = is_async ? CPROF_EVENT_ASYNC : CPROF_EVENT_OVERLAP,
                              .thread = maker.thread,
                              .time_ns = start_ms * CPROF_MS,
                              .length_ns = (MIN (400 * (i + 1), 1000) - start_ms) * CPROF_MS,
                              .site = cprof_maker_site (&maker, "request", 1, 0) };

          cprof_sink_push (maker.sink, &span);
        }
      assert_overview_steps (cprof_maker_finish (&maker));
    }
}

static CprofTrace *
new_deep_stack (void)
{
  CprofEvent sample = cprof_sample_event (CPROF_UNKNOWN, 1, CPROF_NONE, 0, 0);
  CprofMaker maker;

  cprof_maker_init (&maker);
  sample.event = cprof_catalog_intern_event (maker.catalog, "samples", CPROF_UNIT_COUNT);
  for (int depth = 1; depth <= 100000; depth++)
    sample.stack = cprof_catalog_intern_stack (
        maker.catalog, sample.stack,
        cprof_maker_site (&maker, depth < 100000 ? "again" : "tip", 1, CPROF_SITE_FRAME));
  cprof_sink_push (maker.sink, &sample);
  return cprof_maker_finish (&maker);
}

static void
test_deep_flame (void)
{
  g_auto (Easel) easel = easel_new (new_deep_stack (), FALSE, 1);
  g_autoptr (CprofCallTree) tree = cprof_call_tree_new (cprof_document_get_summary (easel.document),
                                                        &(CprofCallTreeOptions){ 0 }, NULL, NULL);
  CprofFlame flame = { tree, 0, FALSE, WIDTH_PX, HEIGHT_PX, 20 };
  CprofFlameLook look = { 0 };

  /* With no times there is no timeline. */
  paint (&easel);
  g_assert_cmpuint (easel.scene->bands->bands->len, ==, 0);

  flame.scroll_px = cprof_flame_full_height (&flame) - HEIGHT_PX;
  cprof_bar_styles_update (&look.styles,
                           &(CprofBarStyleInputs){ tree->catalog,
                                                   cprof_document_get_colors (easel.document), NULL,
                                                   easel.canvas->theme, CPROF_NONE });
  cprof_canvas_begin (easel.canvas, WIDTH_PX, HEIGHT_PX);
  cprof_paint_flame (easel.canvas, &flame, &look);
  cprof_bar_styles_clear (&look.styles);
  g_assert_cmphex (pixel (&easel, 900, 15), ==, color_of (&easel, "tip"));
  g_assert_cmphex (pixel (&easel, 900, 35), ==, color_of (&easel, "again"));
}

static void
test_text_stays_in_its_room (void)
{
  static const char *const texts[] = { "pool<(mode)1>::run(int, char)", "größe µs",
                                       "العربية 日本語 العربية", "line\nbreak\tand tab" };
  g_auto (Easel) easel = easel_new (cprof_story_new (), FALSE, 1);

  for (size_t i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      cprof_canvas_begin (easel.canvas, 200, 60);
      cprof_canvas_fill (easel.canvas, (CprofRect){ 0, 0, 200, 60 }, 0xffffff);
      cprof_canvas_text (easel.canvas, easel.canvas->font, (CprofRect){ 20, 20, 40, 20 }, texts[i],
                         0);
      g_assert_cmpuint (count_pixels (&easel, (CprofRect){ 20, 20, 40, 20 }, 0xffffff), <, 780);
      g_assert_cmpuint (count_pixels (&easel, (CprofRect){ 62, 0, 138, 60 }, 0xffffff), ==,
                        138 * 60);
      g_assert_cmpuint (count_pixels (&easel, (CprofRect){ 0, 41, 200, 19 }, 0xffffff), ==,
                        200 * 19);
    }
}

void
cprof_add_paint_tests (void)
{
  g_test_add_func ("/paint/bars-have-colours-stripes-edges-and-labels", test_colors);
  g_test_add_func ("/paint/search-dims-and-selection-outlines", test_highlights);
  g_test_add_func ("/paint/a-bar-from-far-off-screen-fills-its-row", test_far_bar);
  g_test_add_func ("/paint/one-slow-section-shows-among-tiny-ones", test_slow_among_tiny);
  g_test_add_func ("/paint/reaches-row-10000-of-thread-10000", test_wide_and_deep);
  g_test_add_func ("/paint/the-overview-counts-every-thread", test_overview_of_many_threads);
  g_test_add_func ("/paint/the-overview-shows-sections-that-do-not-nest", test_overview_of_spans);
  g_test_add_func ("/paint/reaches-the-tip-of-a-100000-deep-stack", test_deep_flame);
  g_test_add_func ("/paint/any-text-stays-in-its-room", test_text_stays_in_its_room);
}
