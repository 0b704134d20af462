/* Paints what lies beside the names of threads and processes: their lives, and when they ran. */
#include "timeline/paint-private.h"

#include "common/process-words.h"
#include "common/wording.h"
#include "util/text.h"

#include <math.h>

#define LABEL_MIN_PX 72
/* A label widens the strip, which brief preemptions do not deserve. */
#define PREEMPTED_LABEL_MIN_PX 240
#define LABEL_GAP_PX 6
/* A state is a thin strip, so that it does not compete with the bars below it. */
#define STRIP_SHARE 0.36
/* A folded process shows the samples of this many threads, which are its busiest. */
#define MAX_FOLDED_THREADS 8

static CprofRect
span_rect (const CprofScene *scene, CprofRect row, int64_t start_ns, int64_t end_ns)
{
  return cprof_timeline_run_rect (scene, row, &(CprofRun){ start_ns, end_ns });
}

/* A wait that covers part of a pixel tints it by as much, or a thread that is often interrupted for
 * a moment would seem never to run. */
static void
paint_waits (CprofTimelinePainter *self, const CprofTrack *waits, CprofRect line)
{
  CprofScene *scene = self->scene;
  CprofCanvas *canvas = self->canvas;

  cprof_scene_query (scene, waits, 0, 1, scene->gutter_px, scene->width_px);
  for (guint i = 0; i < scene->runs->len; i++)
    {
      const CprofRun *run = &g_array_index (scene->runs, CprofRun, i);
      CprofRect rect = cprof_timeline_run_rect (scene, line, run);
      double span_ns = run->end_ns - run->start_ns;
      /* The other members are taken to be half as long as the longest. */
      double waited_ns = MIN (run->longest_ns * (run->n_members + 1.0) / 2, span_ns);

      cprof_canvas_tint (canvas, rect,
                         run->site == CPROF_WAIT_PREEMPTED ? canvas->theme->preempted
                                                           : canvas->theme->blocked,
                         lround (256 * waited_ns / MAX (span_ns, scene->viewport.ns_per_px)));
    }
}

static void
label_waits (CprofTimelinePainter *self, const CprofTrack *waits, CprofRect row)
{
  const CprofTheme *theme = self->canvas->theme;

  for (guint i = 0; i < self->scene->runs->len; i++)
    {
      const CprofRun *run = &g_array_index (self->scene->runs, CprofRun, i);
      CprofRect rect = cprof_timeline_run_rect (self->scene, row, run);
      uint32_t rgb = run->site == CPROF_WAIT_PREEMPTED ? theme->preempted : theme->blocked;
      g_autofree char *name = NULL;
      g_autofree char *length = NULL;

      if (rect.width < (run->site == CPROF_WAIT_PREEMPTED ? PREEMPTED_LABEL_MIN_PX : LABEL_MIN_PX))
        continue;
      name = cprof_word_bar (waits, run->site, run->index);
      length = cprof_text_duration (run->end_ns - run->start_ns);
      cprof_canvas_fill (self->canvas, rect, rgb);
      cprof_paint_bar_label (self->canvas, rect, cprof_bar_style_of_rgb (rgb), name, length);
    }
}

void
cprof_paint_states (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  CprofCanvas *canvas = self->canvas;
  CprofCatalog *catalog = cprof_trace_catalog (scene->bands->trace);
  const CprofThread *thread = cprof_catalog_thread (catalog, band->thread);
  CprofRect row = cprof_timeline_row_rect (scene, band, 0);
  CprofRect strip = row, line;
  CprofBox box;

  strip.height = round (row.height * STRIP_SHARE);
  strip.y += round ((row.height - strip.height) / 2);
  box = cprof_canvas_box (canvas, strip);
  if (box.top == box.bottom)
    return;
  line = (CprofRect){ row.x, (double) box.top / canvas->scale, row.width, 1.0 / canvas->scale };
  if (thread->end_ns != CPROF_UNKNOWN && cprof_catalog_info (catalog)->has_waits)
    cprof_canvas_fill (canvas, span_rect (scene, line, thread->start_ns, thread->end_ns),
                       canvas->theme->running);
  else if (band->track != NULL)
    {
      CprofBar first, last;

      /* A thread that is still watched has run at least between its waits. */
      cprof_track_get_bar (band->track, 0, 0, &first);
      cprof_track_get_bar (band->track, 0, cprof_track_n_bars (band->track, 0) - 1, &last);
      cprof_canvas_fill (canvas, span_rect (scene, line, first.start_ns, last.end_ns),
                         canvas->theme->running);
    }
  if (band->track != NULL)
    paint_waits (self, band->track, line);
  cprof_canvas_repeat_line (canvas, strip);
  if (band->track != NULL)
    label_waits (self, band->track, row);
}

static void
paint_running (CprofTimelinePainter *self, const CprofThreadActivity *thread, CprofRect row)
{
  CprofScene *scene = self->scene;

  for (uint32_t i = thread->tracks.first; i < thread->tracks.end; i++)
    {
      const CprofTrack *track = cprof_trace_track (scene->bands->trace, i);

      if (!cprof_track_shows_running (track)
          && (track->kind != CPROF_TRACK_SECTIONS || thread->work > 0))
        continue;
      cprof_scene_query (scene, track, 0, 1, scene->gutter_px, scene->width_px);
      for (guint r = 0; r < scene->runs->len; r++)
        cprof_canvas_fill (
            self->canvas,
            cprof_timeline_run_rect (scene, row, &g_array_index (scene->runs, CprofRun, r)),
            self->canvas->theme->running);
    }
}

void
cprof_paint_process (CprofTimelinePainter *self, const CprofBand *band)
{
  CprofScene *scene = self->scene;
  CprofCanvas *canvas = self->canvas;
  const CprofTheme *theme = canvas->theme;
  const CprofProcessActivity *process = band->activity;
  CprofRect row = cprof_timeline_row_rect (scene, band, 0);
  CprofRect life = span_rect (scene, row, process->start_ns, process->end_ns);
  g_autofree char *facts =
      cprof_word_process_line (cprof_trace_catalog (scene->bands->trace), band->process);
  double width = cprof_canvas_text_width (canvas, canvas->font, facts) + 2 * LABEL_GAP_PX;
  double x = MAX (life.x, row.x);

  if (scene->bands->activity->processes->len > 1)
    cprof_canvas_fill (canvas, life, cprof_rgb_mix (theme->heading, theme->running, 64));
  for (guint i = 0; band->is_folded && i < MIN (process->n_threads, MAX_FOLDED_THREADS); i++)
    paint_running (self, cprof_activity_thread (scene->bands->activity, process, i),
                   (CprofRect){ row.x, row.y + row.height - 1, row.width, 4 });

  /* The words go on the bar if they fit, else after it, else before it. */
  if (width > life.x + life.width - x && life.x + life.width + width <= scene->width_px)
    x = MAX (life.x + life.width, row.x);
  else if (width > life.x + life.width - x && x - width >= row.x)
    x = MIN (x, scene->width_px) - width;
  else
    x = MAX (MIN (x, scene->width_px - width), row.x);
  cprof_canvas_text (
      canvas, canvas->font,
      (CprofRect){ x + LABEL_GAP_PX, row.y, scene->width_px - x - LABEL_GAP_PX, row.height }, facts,
      theme->dim_text);
}
