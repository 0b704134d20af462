/* What the parts of the native reader share. */
#pragma once

#include "io/native/chunks.h"
#include "io/native/definitions.h"
#include "io/native/pairing.h"
#include "io/native/tasks.h"

/* 146 years. A later time is damage, and any chunk can step on from this one without overflow. */
#define CPROF_MAX_TIME_NS (INT64_C (1) << 62)

/* The samples of one event. */
typedef struct
{
  uint64_t n_samples;
  uint64_t n_truncated;
  uint64_t n_unnamed;
  double weight;
  bool is_untimed;
} CprofSampleCounts;

typedef struct
{
  CprofCatalog *catalog;
  CprofSink *sink;
  CprofChunks *chunks;
  CprofDefinitions *definitions;
  CprofTasks *tasks;
  CprofPairing *pairing;
  int64_t zero_ns;
  int64_t latest_ns;
  bool is_followed;
  /* A sampler names frames a little after it has used them, and the catalog cannot change a name.
   * So a follower holds back events with stacks from this time on, until their symbols are there.
   */
  int64_t patient_from_ns;
  GArray *held_samples; /* of CprofRecord */

  CprofIdTable timelines; /* of CprofTimeline, by catalog thread */
  CprofIdTable streams;   /* of CprofEdgeStream pointers, by the file's thread id */
  GPtrArray *all_streams;

  /* What warnings are made from. */
  CprofIdTable sample_counts; /* of CprofSampleCounts, by catalog event */
  GHashTable *unnamed_in;     /* from a module's path to its samples with no symbol */
  uint64_t n_gaps;
  uint64_t n_dropped[CPROF_N_DROP_CAUSES];
  GHashTable *stored_keys; /* of the warnings in the file */
  uint32_t state;          /* CprofFileState */
} CprofReadContext;

typedef struct CprofEdgeStream CprofEdgeStream;

typedef struct
{
  uint32_t event;
  int64_t time_ns;
} CprofLastSample;

/* How far each kind of event has got in one thread of the catalog. */
typedef struct
{
  CprofEdgeStream *stream;             /* whose edges it has, or NULL before the first */
  int64_t end_ns[CPROF_N_EVENT_KINDS]; /* of the kinds with CPROF_IN_ORDER */
  uint32_t n_events;
  CprofLastSample *samples;
} CprofTimeline;

static inline CprofTimeline *
cprof_read_timeline (CprofReadContext *self, uint32_t thread)
{
  CprofTimeline *timeline = cprof_id_table_get (&self->timelines, thread);

  return timeline != NULL ? timeline : cprof_id_table_put (&self->timelines, thread);
}

/* Notes that @thread lived at @time_ns. */
static inline void
cprof_read_saw (CprofReadContext *self, CprofTask *thread, int64_t time_ns)
{
  thread->process->latest_ns = MAX (thread->process->latest_ns, time_ns);
  self->latest_ns = MAX (self->latest_ns, time_ns);
}

/* timed.c */

/* Pushes the event in @record, from a chunk of @own, which is NULL for a sample chunk. Ignores
 * other records, and notes. Returns false if it makes no sense. */
bool cprof_read_timed (CprofReadContext *self, const CprofRecord *record, CprofTask *own);
/* Pushes the note in @record to the open section of @thread. */
void cprof_read_note (CprofReadContext *self, const CprofRecord *record, CprofTask *thread);
/* Pushes the held samples up to the first that must still wait. Returns whether there were any. */
bool cprof_read_release_samples (CprofReadContext *self);
void cprof_read_sample_chunk (CprofReadContext *self, CprofFoundChunk *chunk);
void cprof_read_clear_timelines (CprofReadContext *self);

/* edges.c */

void cprof_read_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk);
/* Steps over a chunk with nothing but edges in it. The thread's next chunk must be read, or be
 * stepped over too, and must list all its open sections. */
void cprof_read_skip_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk);
/* Ends the sections that are still open, as unfinished. */
void cprof_read_finish_edge_streams (CprofReadContext *self);
void cprof_read_free_edge_stream (gpointer stream);

/* gaps.c */

/* Brings the catalog's state, count of drops and warnings up to date. */
void cprof_read_assess (CprofReadContext *self, CprofScan scan);
