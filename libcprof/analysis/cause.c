/* Finds the section that a saved copy's properties describe. */
#include "analysis/cause.h"

#include "format/saved.h"
#include "store/lane.h"

/* Its start may have been overwritten, and it may have ended after it was found to be slow. So this
 * looks at the last moment that is known to be in it, and takes the nearest start. */
gboolean
cprof_find_cause (const CprofTrace *trace, CprofBar *bar)
{
  CprofCatalog *catalog = cprof_trace_catalog (trace);
  const char *name = cprof_catalog_find_property (catalog, CPROF_KEY_SAVED_SECTION);
  const char *tid = cprof_catalog_find_property (catalog, CPROF_KEY_SAVED_TID);
  const char *range = cprof_catalog_find_property (catalog, CPROF_KEY_SAVED_RANGE);
  int64_t start_ns, end_ns, best_ns = INT64_MAX;
  char *rest;

  if (name == NULL || tid == NULL || range == NULL)
    return FALSE;
  start_ns = g_ascii_strtoll (range, &rest, 10);
  end_ns = g_ascii_strtoll (rest, NULL, 10);
  if (start_ns < 0 || end_ns < start_ns)
    return FALSE;

  for (uint32_t i = 0; i < cprof_trace_n_tracks (trace); i++)
    {
      const CprofTrack *track = cprof_trace_track (trace, i);

      for (uint32_t row = 0; (track->flags & CPROF_TRACK_HAS_SECTIONS) && row < track->n_rows;
           row++)
        {
          uint64_t index = cprof_track_seek (track, row, end_ns);
          CprofBar other;

          /* One that never ended is shown only up to the last event of its process. */
          if (track->lanes[row].n_bars == 0)
            continue;
          cprof_track_get_bar (track, row, MIN (index, track->lanes[row].n_bars - 1), &other);
          if (other.start_ns <= end_ns && other.end_ns >= start_ns
              && ABS (other.start_ns - start_ns) < best_ns
              && g_str_equal (cprof_catalog_site (catalog, other.site)->name, name)
              && cprof_catalog_thread (catalog, other.thread)->tid
                     == g_ascii_strtoll (tid, NULL, 10))
            {
              best_ns = ABS (other.start_ns - start_ns);
              *bar = other;
            }
        }
    }
  return best_ns != INT64_MAX;
}
