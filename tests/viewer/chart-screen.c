/* The first screen of programs that have only samples: what is in sight, its names and colours. */
#include "chart-traces.h"

#include "chart/colors.h"
#include "common/process-words.h"
#include "common/wording.h"
#include "details/details.h"
#include "flame/flame.h"
#include "flame/roots.h"
#include "support/support.h"
#include "timeline/paint.h"

#define PARSE "std::vector<Record> logs::parse<Record>(std::string const&)"
#define STARTUP "clone3;start_thread;"

/* @names go from the root, with semicolons between. */
static uint32_t
make_stack (CprofMaker *maker, const char *names)
{
  g_auto (GStrv) frames = g_strsplit (names, ";", -1);
  uint32_t stack = CPROF_NONE;

  for (size_t i = 0; frames[i] != NULL; i++)
    stack = cprof_catalog_intern_stack (maker->catalog, stack,
                                        cprof_maker_site (maker, frames[i], 7, CPROF_SITE_FRAME));
  return stack;
}

/* A sample at the end of each millisecond. */
static void
run (CprofMaker *maker, const char *names, int from_ms, int to_ms)
{
  uint32_t event = cprof_catalog_intern_event (maker->catalog, "cpu-clock", CPROF_UNIT_NS);

  for (int ms = from_ms + 1; ms <= to_ms; ms++)
    {
      CprofEvent sample = cprof_sample_event (ms * CPROF_MS, CPROF_MS, make_stack (maker, names),
                                              maker->thread, event);

      cprof_sink_push (maker->sink, &sample);
    }
}

static void
wait_us (CprofMaker *maker, int64_t from_us, int64_t to_us, gboolean is_preempted)
{
  CprofEvent wait = cprof_wait_event (from_us * 1000, to_us * 1000, maker->thread, is_preempted);

  cprof_sink_push (maker->sink, &wait);
}

/* An idle main thread, 40 more that are idle, and then three busy ones of one name. */
static CprofDocument *
open_pool (void)
{
  CprofMaker maker;

  cprof_maker_init (&maker);
  for (int i = 0; i <= 40; i++)
    {
      run (&maker, "_start;main", 0, 1);
      cprof_maker_add_thread (&maker, i < 40 ? "idle" : "worker");
    }
  for (int i = 0; i < 3; i++)
    {
      g_autoptr (GString) deep = g_string_new (STARTUP "work;" PARSE);

      for (int depth = 0; depth < 50; depth++)
        g_string_append (deep, ";std::copy");
      run (&maker, deep->str, 0, 600);
      run (&maker, STARTUP "work;count", 600, 1000);
      cprof_maker_add_thread (&maker, "worker");
    }
  for (int i = 0; i < 20; i++)
    {
      g_autofree char *name = g_strdup_printf ("plot %d", i);

      cprof_sink_push_point (
          maker.sink,
          &(CprofPoint){ .site = cprof_maker_site (&maker, name, 1, 0), .kind = CPROF_EVENT_PLOT });
    }
  return cprof_document_take (cprof_maker_finish (&maker));
}

static void
assert_details (CprofDocument *document, const char *part)
{
  CprofDetailsQuestion question;
  g_autoptr (CprofDetails) details = NULL;
  g_autofree char *text = NULL;

  cprof_details_question_init (&question, document);
  details = cprof_details_new (&question, NULL);
  cprof_details_question_clear (&question);
  text = cprof_details_dup_text (details);
  cprof_assert_contains (text, part);
}

static void
test_busy_threads_lead (void)
{
  g_autoptr (CprofDocument) document = open_pool ();
  g_autoptr (CprofScene) scene = cprof_scene_new (document);
  guint n_charts = 0;

  for (guint i = 0; i < scene->bands->bands->len; i++)
    {
      const CprofBand *band = cprof_bands_get (scene->bands, i);

      if (band->kind != CPROF_BAND_TRACK || band->track->kind != CPROF_TRACK_SAMPLES)
        continue;
      n_charts++;
      g_assert_cmpuint (band->thread, >, 40);
      g_assert_cmpuint (band->first_row, ==, 2);
      g_assert_cmpfloat (cprof_scene_y (scene, band->y_px + band->height_px), <, scene->height_px);
    }
  g_assert_cmpuint (n_charts, ==, 3);
  assert_details (document, "Hottest Lines\nlogs::parse<…>: 59.2%\n  game.c:7 → std::copy\n");
}

static void
test_trimmed_rows_are_reached (void)
{
  g_autoptr (CprofDocument) document = open_pool ();
  g_autoptr (CprofScene) scene = cprof_scene_new (document);
  const CprofTrack *track = cprof_trace_thread_track (scene->bands->trace, 42, CPROF_TRACK_SAMPLES);
  CprofRect rect = cprof_scene_more_rect (scene, cprof_bands_find (scene->bands, track->id));
  CprofBar bar;

  g_assert_cmpint (cprof_scene_hit (scene, rect.x + 5, rect.y + 5).kind, ==, CPROF_HIT_MORE);
  cprof_track_get_bar (track, 50, 0, &bar);
  cprof_document_select_bar (document, &bar);
  g_assert_false (
      cprof_scene_selection_rect (scene, cprof_document_get_selection (document), &rect));
  cprof_scene_reveal (scene, FALSE);
  g_assert_true (
      cprof_scene_selection_rect (scene, cprof_document_get_selection (document), &rect));
  g_assert_cmpuint (cprof_scene_hit (scene, rect.x + 20, rect.y + 3).run.row, ==, 50);
}

static void
test_threads_of_one_name (void)
{
  g_autoptr (CprofDocument) document = open_pool ();

  for (uint32_t thread = 41; thread <= 43; thread++)
    {
      g_autofree char *expected = g_strdup_printf ("Thread: worker (%u)\n", 7 + thread);
      CprofBar bar;

      cprof_track_get_bar (cprof_trace_thread_track (cprof_document_get_trace (document), thread,
                                                     CPROF_TRACK_SAMPLES),
                           3, 0, &bar);
      cprof_document_select_bar (document, &bar);
      assert_details (document, expected);
    }
}

static void
test_pinned_thread_stays (void)
{
  g_autoptr (CprofDocument) document = open_pool ();
  g_autoptr (CprofScene) scene = cprof_scene_new (document);
  const CprofBand *band = NULL;
  CprofHit hit;

  cprof_bands_toggle_pin (scene->bands, 43);
  cprof_scene_pan (scene, 0, 700);
  g_assert_cmpfloat (scene->scroll_px, ==, 700);
  hit = cprof_scene_hit (scene, 400, scene->bands_y_px + 35);
  g_assert_cmpint (hit.kind, ==, CPROF_HIT_BAR);
  g_assert_cmpuint (hit.band->thread, ==, 43);
  for (int i = 0; i < 3; i++)
    band = cprof_scene_next_band (scene, band);
  g_assert_cmpuint (band->thread, <=, 40);
  g_assert_true (cprof_scene_hit (scene, 400, cprof_scene_top (scene, band)).band == band);
}

static int
distance (uint32_t a, uint32_t b)
{
  int sum = 0;

  for (int shift = 0; shift < 24; shift += 8)
    sum += ABS ((int) (a >> shift & 255) - (int) (b >> shift & 255));
  return sum;
}

static uint32_t
color_of (CprofDocument *document, const char *name, gboolean dark)
{
  return cprof_palette_color (cprof_document_get_colors (document),
                              cprof_catalog_site (cprof_document_get_catalog (document),
                                                  cprof_site_called (document, name)),
                              dark);
}

static void
test_colors (void)
{
  static const char *const names[] = { "a", "b", "c", "d", "e", "f", "g", "h", "memcpy" };
  g_autoptr (CprofDocument) document = NULL;
  CprofMaker maker;
  uint32_t before;

  cprof_maker_init (&maker);
  for (int i = 0; i < 9; i++)
    run (&maker, names[i], 10 * i, 10 * i + 10);
  run (&maker, "h;memcpy", 90, 200);
  document = cprof_document_take (cprof_maker_finish (&maker));
  for (int dark = FALSE; dark <= TRUE; dark++)
    {
      uint32_t grey = color_of (document, "memcpy", dark);

      g_assert_cmpint (distance (grey, (grey & 255) * 0x010101), <, 16);
      for (int i = 0; i < 9; i++)
        for (int k = 0; k < i; k++)
          g_assert_cmpint (
              distance (color_of (document, names[i], dark), color_of (document, names[k], dark)),
              >, 60);
    }

  before = color_of (document, "c", FALSE);
  cprof_document_set_transform (document, CPROF_TRANSFORM_HIDE, "a|b", TRUE);
  cprof_document_set_transform (document, CPROF_TRANSFORM_OWN_CODE, NULL, TRUE);
  cprof_finish_jobs ();
  g_assert_cmphex (color_of (document, "c", FALSE), ==, before);
}

static char *
dup_runs (const CprofTrack *track, int64_t from_us, int64_t to_us)
{
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (CprofRun));
  GString *text = g_string_new (NULL);

  cprof_track_query (track, &(CprofQuery){ from_us * 1000, to_us * 1000, 1000, 0, 1 }, runs);
  for (guint i = 0; i < runs->len; i++)
    {
      const CprofRun *found = &g_array_index (runs, CprofRun, i);

      g_string_append_printf (text, "%d-%d;", (int) (found->start_ns / 1000),
                              (int) (found->end_ns / 1000));
    }
  return g_string_free (text, FALSE);
}

/* It is preempted from 2.5 to 12.5 ms, and blocked from 14.2 to 19.7. */
static CprofTrace *
new_interrupted (void)
{
  CprofMaker maker;

  cprof_maker_init (&maker);
  run (&maker, "main", 0, 2);
  wait_us (&maker, 2500, 12500, TRUE);
  run (&maker, "main", 12, 14);
  wait_us (&maker, 14200, 19700, FALSE);
  run (&maker, "main", 19, 22);
  return cprof_maker_finish (&maker);
}

static void
test_waits_shape_bars (void)
{
  g_autoptr (CprofTrace) trace = new_interrupted ();
  const CprofTrack *track = cprof_trace_thread_track (trace, 0, CPROF_TRACK_SAMPLES);
  g_autofree char *all = dup_runs (track, 0, 22000);
  g_autofree char *preempted = dup_runs (track, 5000, 6000);
  g_autofree char *blocked = dup_runs (track, 19100, 19600);
  CprofBar bar;

  g_assert_cmpstr (all, ==, "0-14000;19700-22000;");
  g_assert_cmpstr (preempted, ==, "1000-13000;");
  g_assert_cmpstr (blocked, ==, "");
  cprof_track_get_bar (track, 0, 3, &bar);
  g_assert_cmpuint (bar.n_samples, ==, 4);
  cprof_track_get_bar (track, 0, 6, &bar);
  g_assert_cmpint (bar.start_ns, ==, 19700000);
}

static uint32_t
paint_pixel (CprofScene *scene, double x_px, double y_px)
{
  g_autoptr (CprofCanvas) canvas = cprof_canvas_new (cprof_theme_get (FALSE, FALSE), "Sans", 12, 1);
  g_autoptr (CprofTimelinePainter) painter = cprof_timeline_painter_new ();

  cprof_canvas_begin (canvas, scene->width_px, scene->height_px);
  cprof_paint_timeline (painter, canvas, scene);
  return cprof_canvas_line (canvas, y_px)[cprof_canvas_snap (canvas, x_px, 0, canvas->width)]
         & 0xffffff;
}

static void
test_ticks (void)
{
  g_autoptr (CprofDocument) document = cprof_document_take (new_interrupted ());
  g_autoptr (CprofScene) scene = cprof_scene_new (document);
  double y_px = cprof_scene_y (scene, cprof_bands_get (scene->bands, 2)->y_px) + 2;
  uint32_t ink = cprof_theme_get (FALSE, FALSE)->text;

  g_assert_cmphex (paint_pixel (scene, cprof_scene_x (scene, 13 * CPROF_MS) - 1, y_px), ==, ink);
  g_assert_cmphex (paint_pixel (scene, cprof_scene_x (scene, 12 * CPROF_MS) - 1, y_px), !=, ink);
}

static void
add_job (CprofMaker *maker, const char *file, int from_ms, int to_ms)
{
  const char *const command[] = {
    "/usr/lib/cc1plus", "-quiet", "-imultiarch", "x86_64", "-o", "x.s", file, NULL
  };
  uint32_t process = cprof_catalog_add_process (maker->catalog, 100 + from_ms);

  cprof_catalog_name_process (maker->catalog, process, "cc1plus");
  cprof_catalog_set_process_life (maker->catalog, process,
                                  &(CprofProcessLife){ 7, from_ms * CPROF_MS, to_ms * CPROF_MS,
                                                       (to_ms - from_ms) * CPROF_MS, 0, command });
  maker->thread = cprof_catalog_add_thread (maker->catalog, process, 100 + from_ms);
  run (maker, "main", from_ms, to_ms);
  cprof_sink_push_point (maker->sink,
                         &(CprofPoint){ from_ms * CPROF_MS, .value = 1,
                                        .site = cprof_maker_site (maker, "size", 1, 0),
                                        .thread = maker->thread, .kind = CPROF_EVENT_PLOT });
}

static void
test_build (void)
{
  const CprofTheme *theme = cprof_theme_get (FALSE, FALSE);
  g_autoptr (CprofDocument) document = NULL;
  g_autoptr (CprofScene) scene = NULL;
  g_autofree char *tooltip = NULL;
  const CprofBand *band;
  CprofMaker maker;
  double y_px;

  cprof_maker_init (&maker);
  add_job (&maker, "src/util.cpp", 0, 100);
  add_job (&maker, "src/lexer.cpp", 10, 810);
  add_job (&maker, "src/main.cpp", 900, 1000);
  document = cprof_document_take (cprof_maker_finish (&maker));
  scene = cprof_scene_new (document);
  assert_details (document, "Busiest Processes\ncc1plus lexer.cpp: 800 ms (80.0%)\n");
  tooltip = cprof_word_process_tooltip (cprof_document_get_catalog (document), 2);
  cprof_assert_contains (
      tooltip,
      "CPU time: 800 ms\nLifetime: 800 ms\nParent: game (7)\nCommand: /usr/lib/cc1plus -quiet");

  /* The busiest comes first, and its plot ends when it does. */
  band = cprof_bands_get (scene->bands, 3);
  g_assert_cmpuint (band->process, ==, 2);
  y_px = cprof_scene_y (scene, band->y_px + band->height_px / 2);
  g_assert_cmphex (paint_pixel (scene, cprof_scene_x (scene, 750 * CPROF_MS), y_px), !=,
                   theme->background);
  g_assert_cmphex (paint_pixel (scene, cprof_scene_x (scene, 850 * CPROF_MS), y_px), ==,
                   theme->background);

  band = cprof_bands_get (scene->bands, 4);
  g_assert_true (band->kind == CPROF_BAND_PROCESS && band->is_folded);
  y_px = cprof_scene_y (scene, band->y_px + band->height_px) - 3;
  g_assert_cmphex (paint_pixel (scene, cprof_scene_x (scene, 50 * CPROF_MS), y_px), ==,
                   theme->running);
  g_assert_cmphex (paint_pixel (scene, cprof_scene_x (scene, 850 * CPROF_MS), y_px), !=,
                   theme->running);
}

static char *
dup_row (CprofCallTree *tree, uint32_t row)
{
  CprofFlame flame = { tree, 0, TRUE, 1000, 300, 20 };
  GString *text = g_string_new (NULL);

  cprof_flame_skip_shared (&flame);
  for (uint32_t node = 0; node != CPROF_NONE; node = cprof_flame_next_visible (&flame, node))
    {
      g_autofree char *name = cprof_word_node (tree, node);

      if (cprof_flame_row (&flame, node) == row)
        g_string_append_printf (text, "%s;", name);
    }
  g_free (flame.rows);
  return g_string_free (text, FALSE);
}

static void
test_flame_rows (void)
{
  g_autoptr (CprofDocument) document = open_pool ();
  g_autoptr (CprofCallTree) tree = cprof_call_tree_new (cprof_document_get_summary (document),
                                                        &(CprofCallTreeOptions){ 0 }, NULL, NULL);
  g_autoptr (CprofCallTree) by_thread = cprof_call_tree_new_with_roots (
      cprof_document_get_trace (document), &(CprofFilter){ 2 * CPROF_MS, INT64_MAX },
      CPROF_ROOTS_BY_THREAD, &(CprofCallTreeOptions){ 0 }, NULL, NULL);
  g_autofree char *first = dup_row (tree, 1);
  g_autofree char *roots = dup_row (by_thread, 1);
  g_autofree char *second = dup_row (by_thread, 2);

  g_assert_cmpstr (first, ==, "main;work;");
  g_assert_cmpstr (roots, ==, "worker (48);worker (49);worker (50);");
  g_assert_cmpstr (second, ==, "work;work;work;");
  g_assert_cmpfloat (by_thread->nodes[0].total, ==, 3 * 999 * CPROF_MS);
}

static void
test_places_inside (void)
{
  g_autoptr (CprofDocument) document = NULL;
  CprofMaker maker;

  cprof_maker_init (&maker);
  cprof_maker_edge (&maker, "outer", 0);
  cprof_maker_section (&maker, "step", 1, 10 * CPROF_MS + 1);
  cprof_maker_section (&maker, "step", 50 * CPROF_MS + 1, 80 * CPROF_MS + 1);
  cprof_maker_edge (&maker, NULL, 100 * CPROF_MS);
  run (&maker, "main;quick", 0, 10);
  run (&maker, "main;between", 10, 50);
  run (&maker, "main;slow;memcpy", 50, 80);
  cprof_maker_add_thread (&maker, "other");
  run (&maker, "elsewhere", 0, 100);
  document = cprof_document_take (cprof_maker_finish (&maker));

  cprof_document_select_site (document, cprof_site_called (document, "step"), CPROF_NONE);
  assert_details (
      document,
      "Sampled Inside\nslow: 75.0%\n  game.c:7 → memcpy\nquick: 25.0%\n  game.c:7\nSamples: 40\n");
  cprof_document_select_slowest (document, cprof_site_called (document, "step"));
  cprof_finish_jobs ();
  assert_details (document, "Sampled Inside\nslow: 100%\n  game.c:7 → memcpy\nSamples: 30\n");
}

static void
test_shares_count_unsampled_time (void)
{
  g_autoptr (CprofDocument) document = NULL;
  CprofMaker maker;

  cprof_maker_init (&maker);
  run (&maker, "main", 0, 30);
  cprof_catalog_event (maker.catalog, 0)->unsampled_ns = 10 * CPROF_MS;
  document = cprof_document_take (cprof_maker_finish (&maker));
  assert_details (document, "main: 75.0%\n");
  cprof_document_set_range (document, 0, 10 * CPROF_MS);
  cprof_finish_jobs ();
  assert_details (document, "main: 100%\n");
}

void
cprof_add_screen_tests (void)
{
  g_test_add_func ("/screen/busy-threads-are-in-sight-and-idle-ones-folded",
                   test_busy_threads_lead);
  g_test_add_func ("/screen/trimmed-rows-can-be-reached", test_trimmed_rows_are_reached);
  g_test_add_func ("/screen/threads-of-one-name-are-told-apart", test_threads_of_one_name);
  g_test_add_func ("/screen/a-pinned-thread-does-not-scroll", test_pinned_thread_stays);
  g_test_add_func ("/screen/heavy-names-differ-and-libraries-are-grey", test_colors);
  g_test_add_func ("/screen/bars-span-preemption-but-not-blocking", test_waits_shape_bars);
  g_test_add_func ("/screen/a-tick-marks-each-sample", test_ticks);
  g_test_add_func ("/screen/a-build-names-its-slowest-file", test_build);
  g_test_add_func ("/screen/flame-graphs-skip-start-up-and-split-by-thread", test_flame_rows);
  g_test_add_func ("/screen/a-section-lists-the-places-inside-it", test_places_inside);
  g_test_add_func ("/screen/shares-count-time-with-no-samples", test_shares_count_unsampled_time);
}
