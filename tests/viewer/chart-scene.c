/* The geometry of the timeline and the flame graph: zooming, folding, picking and stepping. */
#include "chart-traces.h"

#include "common/wording.h"
#include "flame/flame.h"

#include <math.h>

static CprofScene *
scene_take (CprofTrace *trace)
{
  g_autoptr (CprofDocument) document = cprof_document_take (trace);

  return cprof_scene_new (document);
}

static CprofRect
select_widest (CprofScene *scene, const char *name)
{
  CprofRect rect;
  CprofBar bar;

  g_assert_true (cprof_scene_find_widest (scene, name, &bar));
  cprof_document_select_bar (scene->document, &bar);
  g_assert_true (
      cprof_scene_selection_rect (scene, cprof_document_get_selection (scene->document), &rect));
  return rect;
}

static void
test_zoom_holds_the_pointer (void)
{
  const int64_t week_ns = INT64_C (604800) * 1000 * CPROF_MS;
  g_autoptr (CprofScene) scene = NULL;
  CprofMaker maker;
  CprofRect rect;
  double x_px;

  cprof_maker_init (&maker);
  cprof_maker_section (&maker, "first", 0, 1);
  cprof_maker_section (&maker, "brief", week_ns / 7 * 6 + 1, week_ns / 7 * 6 + 4);
  cprof_maker_section (&maker, "last", week_ns - 1, week_ns);
  scene = scene_take (cprof_maker_finish (&maker));
  x_px = cprof_scene_x (scene, week_ns / 7 * 6);
  for (int i = 0; i < 200; i++)
    cprof_scene_zoom (scene, 1.3, cprof_scene_x (scene, week_ns / 7 * 6));
  g_assert_cmpfloat_with_epsilon (cprof_scene_x (scene, week_ns / 7 * 6), x_px, 16);

  cprof_scene_pan (scene, 300, 0);
  rect = select_widest (scene, "brief");
  g_assert_cmpfloat_with_epsilon (rect.width, 3 / CPROF_VIEWPORT_MIN_NS_PER_PX, 0.001);
  /* A pixel is a 64th of a nanosecond. */
  cprof_scene_pan (scene, 1, 0);
  g_assert_cmpfloat_with_epsilon (select_widest (scene, "brief").x, rect.x - 1, 0.001);
}

static void
test_stays_within_the_trace (void)
{
  g_autoptr (CprofScene) scene = scene_take (cprof_story_new ());

  for (int i = 0; i < 2000; i++)
    {
      if (g_test_rand_bit ())
        cprof_scene_zoom (scene, exp (g_test_rand_double_range (-5, 5)),
                          g_test_rand_int_range (0, 1000));
      else
        cprof_scene_pan (scene, g_test_rand_double_range (-5000, 5000),
                         g_test_rand_int_range (-99, 99));
      g_assert_cmpfloat (cprof_scene_x (scene, 0), <,
                         scene->gutter_px + CPROF_VIEWPORT_MARGIN_PX + 0.01);
      g_assert_cmpfloat (cprof_scene_x (scene, 5040 * CPROF_MS), >,
                         scene->width_px - CPROF_VIEWPORT_MARGIN_PX - 0.01);
      g_assert_cmpfloat (scene->scroll_px, ==, 0);
    }
}

static void
test_picks (void)
{
  g_autoptr (CprofScene) scene = scene_take (cprof_story_new ());
  CprofRect rect = select_widest (scene, "crunch");
  CprofHit hit = cprof_scene_hit (scene, cprof_scene_x (scene, 600 * CPROF_MS), rect.y + 3);

  g_assert_cmpint (hit.kind, ==, CPROF_HIT_BAR);
  g_assert_cmpuint (hit.run.site, ==, cprof_site_called (scene->document, "take lock"));
  hit = cprof_scene_hit (scene, cprof_scene_x (scene, 1500 * CPROF_MS), rect.y + 3);
  g_assert_cmpint (hit.kind, ==, CPROF_HIT_NOTHING);

  /* A near miss of the slow frame still finds it among its thin neighbours. */
  rect = select_widest (scene, "Frame 333");
  g_assert_cmpuint (cprof_scene_hit (scene, rect.x - 2, rect.y + 3).run.index, ==, 332);
}

static void
assert_step (CprofScene *scene, int dx, int dy, const char *expected)
{
  const CprofBar *bar = &cprof_document_get_selection (scene->document)->bar;
  g_autofree char *name = NULL;

  cprof_scene_step (scene, dx, dy);
  name = cprof_word_bar (cprof_trace_track_by_id (scene->bands->trace, bar->track_id), bar->site,
                         bar->index);
  g_assert_cmpstr (name, ==, expected);
}

static void
test_steps (void)
{
  g_autoptr (CprofScene) scene = scene_take (cprof_story_new ());

  select_widest (scene, "take lock");
  assert_step (scene, -1, 0, "take lock");
  assert_step (scene, 0, -1, "Blocked");
  assert_step (scene, 0, 1, "take lock");
  assert_step (scene, 1, 0, "crunch");
  assert_step (scene, 0, 1, "run");
  assert_step (scene, 0, 1, "hot");
  assert_step (scene, 1, 0, "malloc");
  assert_step (scene, -1, 0, "hot");
  /* Plots come after the threads. */
  cprof_scene_step (scene, 0, 1);
  g_assert_cmpuint (cprof_document_get_selection (scene->document)->site, ==,
                    cprof_site_called (scene->document, "queue"));
}

static void
test_reveal_unfolds (void)
{
  g_autoptr (CprofScene) scene = scene_take (cprof_story_new ());
  const CprofSelection *selection = cprof_document_get_selection (scene->document);
  CprofRect rect = select_widest (scene, "malloc");

  cprof_scene_resize (scene, 1000, 150, 18);
  cprof_bands_fold_threads (scene->bands, TRUE);
  cprof_scene_show_range (scene, 0, 1000);
  g_assert_false (cprof_scene_selection_rect (scene, selection, &rect));
  cprof_scene_reveal (scene, TRUE);
  g_assert_true (cprof_scene_selection_rect (scene, selection, &rect));
  g_assert_cmpfloat (rect.x, >, scene->gutter_px);
  g_assert_cmpfloat (rect.x + rect.width, <, scene->width_px);
  g_assert_cmpfloat (rect.y, >=, scene->bands_y_px);
  g_assert_cmpfloat (rect.y + rect.height, <=, scene->height_px);
}

static void
test_flame (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (cprof_story_new ());
  CprofSummary *summary = cprof_document_get_summary (document);
  g_autoptr (CprofCallTree) tree =
      cprof_call_tree_new (summary, &(CprofCallTreeOptions){ 0 }, NULL, NULL);
  g_autoptr (CprofCallTree) inverted =
      cprof_call_tree_new (summary, &(CprofCallTreeOptions){ .bottom_up = TRUE }, NULL, NULL);
  g_autoptr (CprofMatch) match = cprof_match_new (summary->catalog, "hot|malloc");
  CprofFlame flame = { tree, 0, TRUE, 1012, 300, 20 };
  uint32_t hot = cprof_flame_hit (&flame, 700, 55);
  uint32_t allocator = cprof_flame_hit (&flame, 800, 55);

  g_assert_cmpstr (cprof_call_tree_name (tree, hot), ==, "hot");
  g_assert_cmpstr (cprof_call_tree_name (tree, allocator), ==, "malloc");
  g_assert_cmpfloat (cprof_flame_rect (&flame, hot).width, ==, 750);
  g_assert_cmpuint (cprof_flame_hit (&flame, 700, 75), ==, CPROF_NONE);
  flame.is_icicle = FALSE;
  flame.zoom = allocator;
  g_assert_cmpuint (cprof_flame_hit (&flame, 10, 300 - 55), ==, allocator);

  g_assert_cmpuint (cprof_flame_step (&flame, 1, 0, 1), ==, hot);
  g_assert_cmpuint (cprof_flame_step (&flame, hot, 1, 0), ==, allocator);
  g_assert_cmpuint (cprof_call_tree_next_match (tree, match, CPROF_NONE, FALSE), ==, hot);
  g_assert_cmpuint (cprof_call_tree_next_match (tree, match, hot, FALSE), ==, allocator);
  g_assert_cmpuint (cprof_call_tree_next_match (tree, match, allocator, FALSE), ==, hot);
  g_assert_cmpuint (cprof_call_tree_carry (tree, allocator, tree), ==, allocator);
  g_assert_cmpuint (cprof_call_tree_carry (tree, allocator, inverted), ==, 0);
}

void
cprof_add_scene_tests (void)
{
  g_test_add_func ("/scene/zooms-a-week-to-nanoseconds-about-the-pointer",
                   test_zoom_holds_the_pointer);
  g_test_add_func ("/scene/stays-within-the-trace", test_stays_within_the_trace);
  g_test_add_func ("/scene/picks-what-is-under-the-pointer", test_picks);
  g_test_add_func ("/scene/arrows-reach-the-neighbours", test_steps);
  g_test_add_func ("/scene/reveal-unfolds-scrolls-and-zooms", test_reveal_unfolds);
  g_test_add_func ("/scene/flame-graph-widths-and-walks", test_flame);
}
