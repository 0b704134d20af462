/* The inside of the store, for the code that fills it and the code that takes snapshots. */
#pragma once

#include "events/sample-extent.h"
#include "store/event-log.h"
#include "store/lane.h"
#include "store/packer.h"
#include "store/series.h"
#include "store/store.h"
#include "util/pair-map.h"

/* A bar's share of the index. Its own bytes are in the pool. */
#define CPROF_INDEX_BYTES 3

/* A frames track draws its first lane, and keeps the points themselves in the second. */
#define CPROF_LANE_FRAME_POINTS 1

/* One depth of a thread's sections. */
typedef struct
{
  CprofLane *lane;
  /* Of the section that is open there. */
  int64_t start_ns;
  uint32_t word;
  CprofOpenNote note;
} CprofStoreDepth;

typedef struct
{
  CprofTrack track; /* without its views */
  GPtrArray *lanes;
  CprofSeries *series;

  /* Of sections that nest. */
  GArray *depths;
  uint32_t n_open;
  int64_t last_ns;
  /* Of the others: those that wait for the next snapshot to be given a row. */
  GArray *pending;
  CprofPacker packer;
  /* Of samples. */
  CprofExtentKind extent;
} CprofStoreTrack;

/* How one kind of track is filled and read back. */
typedef struct
{
  uint32_t flags; /* CprofTrackFlags */
  CprofEventKinds kinds;
  void (*add) (CprofStore *store, CprofStoreTrack *track, const CprofEvent *event);
  /* Pushes the event behind one bar. NULL for nested sections and for series. */
  void (*push) (const CprofTrack *track, const CprofLaneView *lane, uint64_t index,
                CprofSink *sink);
  uint32_t first_lane; /* those before it hold no events of their own */
} CprofTrackClass;

extern const CprofTrackClass cprof_track_classes[CPROF_N_TRACK_KINDS];

struct CprofStore
{
  CprofSink sink;
  CprofCatalog *catalog;
  GPtrArray *tracks;
  CprofPairMap owners;                                 /* (process or thread, kind) to a number */
  CprofPairMap track_ids;                              /* (that number, event or site) to a track */
  const CprofTrackClass *classes[CPROF_N_EVENT_KINDS]; /* NULL for a kind that goes to the log */
  CprofEventLog log;
  CprofPackPool pool;
  gpointer cache; /* see cprof_trace_cache() */
  GDestroyNotify free_cache;
  GStringChunk *texts;
  int64_t start_ns;
  int64_t end_ns;
  uint64_t size_bytes;
};

/* Adds empty lanes to @track if it has too few. */
static inline CprofLane *
cprof_store_lane (CprofStore *store, CprofStoreTrack *track, uint32_t index)
{
  while (index >= track->lanes->len)
    g_ptr_array_add (track->lanes, cprof_lane_new (&store->pool));
  return track->lanes->pdata[index];
}

/* Widens the trace's time range. */
static inline void
cprof_store_cover (CprofStore *store, int64_t start_ns, int64_t end_ns)
{
  store->start_ns = MIN (store->start_ns, start_ns);
  store->end_ns = MAX (store->end_ns, end_ns);
}

/* Returns a copy that lives as long as the store. NULL gives NULL. */
const char *cprof_store_keep_text (CprofStore *store, const char *text);
/* Returns @base with the catalog, the samples and the log of @stacks in place of its own. */
CprofTrace *cprof_trace_new_overlay (CprofTrace *base, CprofTrace *stacks);
const CprofEventLogView *cprof_trace_event_log (const CprofTrace *trace);
/* Gives rows to a track's pending sections. */
void cprof_store_track_settle (CprofStore *store, CprofStoreTrack *track);
