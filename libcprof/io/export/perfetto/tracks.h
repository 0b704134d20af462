/* The tracks of a Perfetto trace. Each is described, after its parent, when first asked for. */
#pragma once

#include "io/export/ids.h"
#include "io/export/perfetto/packets.h"

typedef struct CprofPerfettoTracks CprofPerfettoTracks;

/* Descriptors go to @sequence. */
CprofPerfettoTracks *cprof_perfetto_tracks_new (CprofPackets *packets,
                                                const CprofSequence *sequence, CprofIds *ids);
/* Describes again the processes and threads that were named after their first event, and the
 * tracks under those threads. @with_lives adds each thread's times, for cprof's importer. */
void cprof_perfetto_tracks_finish (CprofPerfettoTracks *self, gboolean with_lives);
void cprof_perfetto_tracks_free (CprofPerfettoTracks *self);

/* These return a track's uuid. Call them between packets. */

uint64_t cprof_perfetto_process_track (CprofPerfettoTracks *self, uint32_t process);
/* Only a parent: it holds no events. */
uint64_t cprof_perfetto_thread_track (CprofPerfettoTracks *self, uint32_t thread);
/* The track of a thread's sections and marks, which is shown above its others. */
uint64_t cprof_perfetto_sections_track (CprofPerfettoTracks *self, uint32_t thread);

typedef enum
{
  CPROF_PERFETTO_SLICES,
  CPROF_PERFETTO_NUMBERS,
  CPROF_PERFETTO_BYTES,
} CprofPerfettoContent;

/* A new track under @parent, or at the top if that is 0. Under a thread it holds slices, and its
 * title starts with the thread's name. */
uint64_t cprof_perfetto_new_track (CprofPerfettoTracks *self, uint64_t parent, const char *name,
                                   CprofPerfettoContent content);
/* As above, but the same one for the same arguments. @name is compared as a pointer. */
uint64_t cprof_perfetto_track (CprofPerfettoTracks *self, uint64_t parent, const char *name,
                               CprofPerfettoContent content);
/* One of the tracks called @name under @parent on which nothing ends after @start_ns, now taken
 * until @end_ns. Slices that overlap on one track would swap their ends. */
uint64_t cprof_perfetto_free_row (CprofPerfettoTracks *self, uint64_t parent, const char *name,
                                  int64_t start_ns, int64_t end_ns);
