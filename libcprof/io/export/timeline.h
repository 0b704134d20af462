/* What the exports with a time axis share: their limits, their names for tracks, and notes. */
#pragma once

#include "io/export/writer.h"

/* Perfetto drops a slice that begins inside this many, and then nests the rest wrongly. */
#define CPROF_TIMELINE_MAX_DEPTH 512

/* What a writer met on its way. */
typedef struct
{
  gboolean has_sections;
  gboolean has_samples;
  gboolean has_points;
  uint64_t n_too_deep;   /* sections left out, and samples whose spans were cut */
  uint64_t n_not_finite; /* values of plots left out */
} CprofTimelineTally;

/* Returns @sink without what the options leave out. */
CprofSink cprof_timeline_limit (const CprofExportJob *job, CprofSink sink);
/* Warns of what was left out, and fails if the source that the options name was absent. */
gboolean cprof_timeline_conclude (CprofExportJob *job, const CprofTimelineTally *tally,
                                  GError **error);

gboolean cprof_point_is_snapshot (const CprofEvent *point);
/* The name of the counter that a snapshot or a plot's value belongs to. Compare it as a pointer. */
const char *cprof_point_counter_name (CprofCatalog *catalog, const CprofEvent *point);
const char *cprof_wait_name (const CprofEvent *wait);
/* "cut" or "unfinished", or NULL for a section that ended as usual. */
const char *cprof_ending_name (uint32_t ending);

/* The stretches in which a thread has CPROF_TIMELINE_MAX_DEPTH sections open, and so no room for an
 * instant. All zero is none. */
typedef struct
{
  GArray *bounds; /* of int64_t: a start, its end, the next start */
} CprofFullTimes;

/* Call it when the depth reaches the limit, and when it leaves it. */
void cprof_full_times_add (CprofFullTimes *self, int64_t time_ns);
/* Both ends of a stretch are in it. */
gboolean cprof_full_times_contain (const CprofFullTimes *self, int64_t time_ns);
void cprof_full_times_clear (CprofFullTimes *self);

/* All the notes of a section as one. The text stays @open's. */
CprofNote cprof_timeline_note (const CprofOpenNote *open);

/* Returns the place of @index in @array, which grows with NULLs to hold it. */
static inline gpointer *
cprof_slot (GPtrArray *array, uint32_t index)
{
  if (G_UNLIKELY (index >= array->len))
    g_ptr_array_set_size (array, (int) index + 1);
  return &array->pdata[index];
}
