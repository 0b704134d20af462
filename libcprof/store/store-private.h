/* The inside of the store, for the code that fills it and the code that takes snapshots. */
#pragma once

#include "analysis/digest.h"
#include "events/sample-extent.h"
#include "store/lane.h"
#include "store/packer.h"
#include "store/series.h"
#include "store/store.h"
#include "util/pair-map.h"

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

struct CprofStore
{
  CprofSink sink;
  CprofCatalog *catalog;
  GPtrArray *tracks;
  CprofPairMap owners;    /* (process or thread, kind) to a number */
  CprofPairMap track_ids; /* (that number, event or site) to a track */
  CprofPackPool pool;
  CprofDigestCache *digests;
  GStringChunk *texts;
  int64_t start_ns;
  int64_t end_ns;
  uint64_t size_bytes;
};

/* Gives rows to a track's pending sections. */
void cprof_store_track_settle (CprofStore *store, CprofStoreTrack *track);
