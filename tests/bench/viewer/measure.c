/* Times loading, a scripted zoom and pan, a search and a range, in a child process. */
#include "measure.h"

#include "bench.h"
#include "common/job.h"
#include "document/search.h"
#include "tables/rows.h"
#include "timeline/paint.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WIDTH_PX 1920
#define HEIGHT_PX 1080
#define FONT_PX 12
#define N_ZOOM_STEPS 60
#define N_PANS 4
#define DEEPEST_NS_PER_PX 0.25
#define FRAME_US 16000
/* A tenth of the nested shape's names, or the flat one's only name. */
#define PATTERN "7|flat"

typedef struct
{
  CprofDocument *document;
  CprofScene *scene;
  CprofCanvas *canvas;
  CprofTimelinePainter *painter;
  CprofViewerCost *cost;
} Viewer;

double
cprof_measure_thread_cpu_s (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

double
cprof_measure_percentile_95 (GArray *values)
{
  g_array_sort (values, compare_doubles);
  return g_array_index (values, double, values->len * 95 / 100);
}

static double
read_status_bytes (const char *key)
{
  g_autofree char *status = NULL;

  if (!g_file_get_contents ("/proc/self/status", &status, NULL, NULL) || !strstr (status, key))
    g_error ("/proc/self/status has no %s", key);
  return 1024 * g_ascii_strtod (strstr (status, key) + strlen (key), NULL);
}

static double
paint (Viewer *viewer)
{
  double start_s = cprof_measure_thread_cpu_s ();

  cprof_canvas_begin (viewer->canvas, WIDTH_PX, HEIGHT_PX);
  cprof_paint_timeline (viewer->painter, viewer->canvas, viewer->scene);
  return cprof_measure_thread_cpu_s () - start_s;
}

static void
load (Viewer *viewer, const char *path)
{
  double start_s = cprof_bench_wall_s ();

  viewer->document = cprof_document_new (path, NULL);
  viewer->scene = cprof_scene_new (viewer->document);
  cprof_scene_resize (viewer->scene, WIDTH_PX, HEIGHT_PX, viewer->canvas->row_px);
  while (cprof_document_get_state (viewer->document) == CPROF_DOCUMENT_LOADING)
    {
      g_main_context_iteration (NULL, TRUE);
      if (cprof_document_get_trace (viewer->document) == viewer->scene->bands->trace)
        continue;
      cprof_scene_refresh (viewer->scene);
      paint (viewer);
      if (viewer->cost->first_picture_s == 0 && viewer->scene->bands->bands->len > 0)
        viewer->cost->first_picture_s = cprof_bench_wall_s () - start_s;
    }
  if (cprof_document_get_error (viewer->document) != NULL)
    g_error ("%s", cprof_document_get_error (viewer->document)->message);
  viewer->cost->load_s = cprof_bench_wall_s () - start_s;
}

/* From the whole trace down to single sections and back, with a few pans at each step. */
static void
zoom_and_pan (Viewer *viewer)
{
  CprofScene *scene = viewer->scene;
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));
  double factor = pow (scene->viewport.ns_per_px / DEEPEST_NS_PER_PX, 1.0 / N_ZOOM_STEPS);

  for (int step = 0; step < 2 * N_ZOOM_STEPS; step++)
    for (int move = 0; move <= N_PANS; move++)
      {
        double frame_s;

        if (move == 0)
          cprof_scene_zoom (scene, step < N_ZOOM_STEPS ? factor : 1 / factor, 0.45 * WIDTH_PX);
        else
          cprof_scene_pan (scene, step % 2 == 0 ? 120 : -100, 0);
        frame_s = paint (viewer);
        g_array_append_val (times, frame_s);
      }
  viewer->cost->frame_s = cprof_measure_percentile_95 (times);
  cprof_scene_set_anchor (scene, CPROF_ANCHOR_WHOLE);
}

static gboolean
on_frame_due (gpointer is_due)
{
  *(gboolean *) is_due = TRUE;
  return G_SOURCE_CONTINUE;
}

/* Goes on drawing, as a window does, until the workers are done. */
static void
draw_until_idle (Viewer *viewer)
{
  gboolean is_due = FALSE;
  guint clock = g_timeout_add (FRAME_US / 1000, on_frame_due, &is_due);
  double drawn_s = cprof_bench_wall_s ();

  while (cprof_jobs_are_busy ())
    {
      g_main_context_iteration (NULL, TRUE);
      if (is_due)
        paint (viewer);
      viewer->cost->stall_s = fmax (viewer->cost->stall_s, cprof_bench_wall_s () - drawn_s);
      if (is_due)
        drawn_s = cprof_bench_wall_s ();
      is_due = FALSE;
    }
  g_source_remove (clock);
}

/* Highlights, the share, and a step back, which wraps round to the last match. */
static void
search (Viewer *viewer)
{
  double start_s = cprof_bench_wall_s ();

  cprof_document_set_search (viewer->document, PATTERN);
  cprof_document_step_search (viewer->document, TRUE);
  draw_until_idle (viewer);
  g_free (cprof_search_describe (cprof_document_get_summary (viewer->document),
                                 cprof_document_get_match (viewer->document), NULL));
  if (cprof_document_get_selection (viewer->document)->kind != CPROF_SELECTION_BAR)
    g_error ("the search found nothing");
  viewer->cost->search_s = cprof_bench_wall_s () - start_s;
}

/* Nine tenths of the trace, asked for just after another range, which it has to cancel. */
static void
select_range (Viewer *viewer)
{
  int64_t end_ns = cprof_trace_end_ns (cprof_document_get_trace (viewer->document));
  g_autoptr (CprofTable) table = NULL;
  CprofCallTreeOptions options = { .source = CPROF_SOURCE_SECTIONS };
  double start_s = cprof_bench_wall_s ();
  CprofSummary *summary;

  cprof_document_set_range (viewer->document, 1, end_ns);
  cprof_document_set_range (viewer->document, end_ns / 20, end_ns / 20 * 19);
  draw_until_idle (viewer);
  summary = cprof_document_get_summary (viewer->document);
  cprof_call_tree_unref (cprof_call_tree_new (summary, &options, NULL, NULL));
  table = cprof_table_new (&cprof_sections_table, &(CprofTableScope){ summary });
  cprof_table_sort (table, cprof_table_class_find (table->klass, "total_ns"), TRUE);
  viewer->cost->range_s = cprof_bench_wall_s () - start_s;
}

static void
run_viewer (const char *path, CprofViewerCost *cost)
{
  Viewer viewer = { .canvas = cprof_canvas_new (cprof_theme_get (FALSE, FALSE), "Sans", FONT_PX, 1),
                    .painter = cprof_timeline_painter_new (),
                    .cost = cost };

  load (&viewer, path);
  zoom_and_pan (&viewer);
  search (&viewer);
  select_range (&viewer);
  /* The kernel keeps no peak of anonymous memory alone. The rest is libraries and fonts. */
  cost->peak_bytes = read_status_bytes ("VmHWM:") - read_status_bytes ("RssFile:");
}

static void
run_frames (const char *path, gboolean own_code_only, CprofViewerCost *cost)
{
  Viewer viewer = { .canvas = cprof_canvas_new (cprof_theme_get (FALSE, FALSE), "Sans", FONT_PX, 1),
                    .painter = cprof_timeline_painter_new (),
                    .cost = cost };

  load (&viewer, path);
  cprof_document_set_transform (viewer.document, CPROF_TRANSFORM_OWN_CODE, NULL, own_code_only);
  while (cprof_jobs_are_busy ())
    g_main_context_iteration (NULL, TRUE);
  cprof_scene_refresh (viewer.scene);
  zoom_and_pan (&viewer);
}

static void
run_all_code (const char *path, CprofViewerCost *cost)
{
  run_frames (path, FALSE, cost);
}

static void
run_own_code (const char *path, CprofViewerCost *cost)
{
  run_frames (path, TRUE, cost);
}

static void
draw_plainly (cairo_t *cr, const PangoFontDescription *font, int frame)
{
  cairo_set_source_rgb (cr, 1, 1, 1);
  cairo_paint (cr);
  for (int i = 0; i < 5000; i++)
    {
      int row = i / 100;

      cairo_set_source_rgb (cr, i % 7 / 7.0, i % 11 / 11.0, i % 13 / 13.0);
      cairo_rectangle (cr, i % 100 * 19.2 + frame % 10 / 10.0, row * 21, 18.2, 17);
      cairo_fill (cr);
    }
  cairo_set_source_rgb (cr, 0, 0, 0);
  for (int i = 0; i < 500; i++)
    {
      g_autofree char *text = g_strdup_printf ("section_name_%d", i + frame);
      PangoLayout *layout = pango_cairo_create_layout (cr);
      int row = i / 10;

      pango_layout_set_font_description (layout, font);
      pango_layout_set_text (layout, text, -1);
      pango_layout_set_width (layout, 100 * PANGO_SCALE);
      pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
      cairo_move_to (cr, i % 10 * 192, row * 21);
      pango_cairo_show_layout (cr, layout);
      g_object_unref (layout);
    }
}

static void
run_plain_cairo (const char *unused, CprofViewerCost *cost)
{
  cairo_surface_t *surface = cairo_image_surface_create (CAIRO_FORMAT_ARGB32, WIDTH_PX, HEIGHT_PX);
  g_autoptr (PangoFontDescription) font = pango_font_description_from_string ("Sans");
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));
  cairo_t *cr = cairo_create (surface);

  pango_font_description_set_absolute_size (font, FONT_PX * PANGO_SCALE);
  for (int frame = 0; frame < 60; frame++)
    {
      double frame_s = -cprof_measure_thread_cpu_s ();

      draw_plainly (cr, font, frame);
      frame_s += cprof_measure_thread_cpu_s ();
      g_array_append_val (times, frame_s);
    }
  cost->frame_s = cprof_measure_percentile_95 (times);
  cairo_destroy (cr);
  cairo_surface_destroy (surface);
}

static CprofViewerCost
measure_in_child (void (*run) (const char *path, CprofViewerCost *cost), const char *path)
{
  CprofViewerCost *shared =
      mmap (NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t child = shared != MAP_FAILED ? fork () : -1;
  CprofViewerCost cost;
  int status;

  if (child == 0)
    {
      run (path, shared);
      _exit (EXIT_SUCCESS);
    }
  if (child < 0 || waitpid (child, &status, 0) != child || status != 0)
    {
      g_printerr ("the process that measures the viewer failed\n");
      exit (EXIT_FAILURE);
    }
  cost = *shared;
  munmap (shared, sizeof *shared);
  return cost;
}

CprofViewerCost
cprof_measure_viewer (const char *path)
{
  return measure_in_child (run_viewer, path);
}

double
cprof_measure_frames (const char *path, gboolean own_code_only)
{
  return measure_in_child (own_code_only ? run_own_code : run_all_code, path).frame_s;
}

double
cprof_measure_plain_cairo (void)
{
  return measure_in_child (run_plain_cairo, NULL).frame_s;
}
