/* Keeps a series of points and answers by the pixel column.
 *
 * What a snapshot has seen must not move, yet one thread's points may come after another's later
 * ones. So a series is a few piles: arrays, each in time order. A late point goes to the
 * first pile that it can be appended to. */
#include "store/series.h"

#include "util/stable-array.h"

#include <math.h>

#define N_LEVELS 6
/* A group of @level has 1 << this many points. */
#define SHIFT(level) (4 + 4 * (level))

typedef struct
{
  double min;
  double max;
} Range;

typedef struct
{
  CprofStableArray points;
  CprofStableArray levels[N_LEVELS];
} Pile;

struct CprofSeries
{
  GArray *pending;
  GPtrArray *piles;
};

typedef struct
{
  const Pile *pile;
  uint64_t n_points;
} PileView;

struct CprofSeriesView
{
  guint n_piles;
  PileView piles[];
};

static const CprofPoint *
point_at (const Pile *pile, uint64_t index)
{
  return CPROF_STABLE_AT (&pile->points, CprofPoint, index);
}

/* NaN for what cannot be drawn, which fmin() and fmax() pass over. */
static double
value_of (const CprofPoint *point)
{
  if (point == NULL)
    return NAN;
  if (cprof_event_traits (point->kind) & CPROF_HAS_BYTES)
    return (double) point->bytes;
  return isfinite (point->value) ? point->value : NAN;
}

/* Widens @range by the points from @index to before @end, using groups below @n_levels. */
static void
widen (Range *range, const Pile *pile, uint64_t index, uint64_t end, int n_levels)
{
  while (index < end)
    {
      int level = -1;
      Range part;

      while (level + 1 < n_levels && index % (UINT64_C (1) << SHIFT (level + 1)) == 0
             && end - index >= UINT64_C (1) << SHIFT (level + 1))
        level++;
      if (level < 0)
        part.min = part.max = value_of (point_at (pile, index));
      else
        part = *CPROF_STABLE_AT (&pile->levels[level], Range, index >> SHIFT (level));
      *range = (Range){ fmin (range->min, part.min), fmax (range->max, part.max) };
      index += UINT64_C (1) << SHIFT (level);
    }
}

static void
append (Pile *pile, const CprofPoint *point)
{
  uint64_t length = pile->points.length + 1;

  CPROF_STABLE_APPEND (&pile->points, point);
  for (int level = 0; level < N_LEVELS && length % (UINT64_C (1) << SHIFT (level)) == 0; level++)
    {
      Range range = { NAN, NAN };

      widen (&range, pile, length - (UINT64_C (1) << SHIFT (level)), length, level);
      CPROF_STABLE_APPEND (&pile->levels[level], &range);
    }
}

static void
free_pile (gpointer data)
{
  Pile *pile = data;

  cprof_stable_array_clear (&pile->points);
  for (int level = 0; level < N_LEVELS; level++)
    cprof_stable_array_clear (&pile->levels[level]);
  g_free (pile);
}

CprofSeries *
cprof_series_new (void)
{
  CprofSeries *series = g_new (CprofSeries, 1);

  series->pending = g_array_new (FALSE, FALSE, sizeof (CprofPoint));
  series->piles = g_ptr_array_new_with_free_func (free_pile);
  return series;
}

void
cprof_series_free (CprofSeries *series)
{
  g_array_unref (series->pending);
  g_ptr_array_unref (series->piles);
  g_free (series);
}

void
cprof_series_add (CprofSeries *series, const CprofPoint *point)
{
  g_array_append_vals (series->pending, point, 1);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofPoint *) a)->time_ns, ((const CprofPoint *) b)->time_ns);
}

static Pile *
find_pile (CprofSeries *series, int64_t time_ns)
{
  Pile *pile;

  for (guint i = 0; i < series->piles->len; i++)
    {
      pile = series->piles->pdata[i];
      if (point_at (pile, pile->points.length - 1)->time_ns <= time_ns)
        return pile;
    }
  pile = g_new0 (Pile, 1);
  g_ptr_array_add (series->piles, pile);
  return pile;
}

CprofSeriesView *
cprof_series_snapshot (CprofSeries *series)
{
  g_autofree CprofPoint *points = NULL;
  CprofSeriesView *view;
  gsize n_points;

  g_array_sort (series->pending, compare_times);
  points = g_array_steal (series->pending, &n_points);
  for (gsize i = 0; i < n_points; i++)
    append (find_pile (series, points[i].time_ns), &points[i]);

  view = g_malloc (sizeof *view + series->piles->len * sizeof (PileView));
  view->n_piles = series->piles->len;
  for (guint i = 0; i < view->n_piles; i++)
    {
      const Pile *pile = series->piles->pdata[i];

      view->piles[i] = (PileView){ pile, pile->points.length };
    }
  return view;
}

/* The first point at or after @time_ns. */
static uint64_t
seek (const PileView *view, int64_t time_ns)
{
  uint64_t low = 0, high = view->n_points;

  while (low < high)
    {
      uint64_t middle = low + (high - low) / 2;

      if (point_at (view->pile, middle)->time_ns < time_ns)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

void
cprof_series_view_replay (const CprofSeriesView *view, int64_t from_ns, int64_t to_ns,
                          CprofSink *sink)
{
  for (const PileView *pile = view->piles; pile < view->piles + view->n_piles; pile++)
    for (uint64_t i = seek (pile, from_ns);
         i < pile->n_points && point_at (pile->pile, i)->time_ns <= to_ns; i++)
      cprof_sink_push_point (sink, point_at (pile->pile, i));
}

const CprofPoint *
cprof_track_point_before (const CprofTrack *track, int64_t time_ns)
{
  const CprofPoint *best = NULL;

  for (guint i = 0; i < track->series->n_piles; i++)
    {
      const PileView *pile = &track->series->piles[i];
      uint64_t index = seek (pile, time_ns);

      if (index > 0 && (best == NULL || point_at (pile->pile, index - 1)->time_ns >= best->time_ns))
        best = point_at (pile->pile, index - 1);
    }
  return best;
}

const CprofPoint *
cprof_track_point_from (const CprofTrack *track, int64_t time_ns)
{
  const CprofPoint *best = NULL;

  for (guint i = 0; i < track->series->n_piles; i++)
    {
      const PileView *pile = &track->series->piles[i];
      uint64_t index = seek (pile, time_ns);

      if (index < pile->n_points
          && (best == NULL || point_at (pile->pile, index)->time_ns < best->time_ns))
        best = point_at (pile->pile, index);
    }
  return best;
}

void
cprof_track_columns (const CprofTrack *track, const int64_t *edges_ns, uint32_t n_columns,
                     CprofColumn *columns)
{
  double held = value_of (cprof_track_point_before (track, edges_ns[0]));
  const CprofPoint *next = cprof_track_point_from (track, edges_ns[0]);

  for (uint32_t x = 0; x < n_columns; x++)
    {
      gboolean has_points = next != NULL && next->time_ns < edges_ns[x + 1];
      Range range = { held, held };

      if (has_points)
        {
          for (guint i = 0; i < track->series->n_piles; i++)
            {
              const PileView *pile = &track->series->piles[i];

              widen (&range, pile->pile, seek (pile, edges_ns[x]), seek (pile, edges_ns[x + 1]),
                     N_LEVELS);
            }
          held = value_of (cprof_track_point_before (track, edges_ns[x + 1]));
          next = cprof_track_point_from (track, edges_ns[x + 1]);
        }
      columns[x] = (CprofColumn){ range.min, range.max, held, has_points };
    }
}

void
cprof_track_value_range (const CprofTrack *track, double *min, double *max)
{
  Range range = { NAN, NAN };

  for (guint i = 0; i < track->series->n_piles; i++)
    widen (&range, track->series->piles[i].pile, 0, track->series->piles[i].n_points, N_LEVELS);
  *min = range.min;
  *max = range.max;
}
