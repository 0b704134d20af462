/* What the parts of the native reader share. */
#pragma once

#include "io/native/chunks.h"
#include "io/native/editions.h"
#include "io/native/pairing.h"
#include "io/native/stray-ends.h"
#include "io/native/tasks.h"

/* 146 years. A later time is damage. Below it, the steps in one chunk cannot overflow. */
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
  CprofEditions editions;
  const GArray *edition_stacks; /* of the sample chunk that is being read, or NULL */
  CprofTasks *tasks;
  CprofPairing *pairing;
  int64_t zero_ns;
  int64_t latest_ns;
  int64_t window_ns; /* where it starts, or 0 if nothing is cut */
  bool is_followed;
  /* A sampler writes a frame's symbol a little after its first use, and a name in the catalog
   * cannot change. So in a live file, samples from this time on are held until their symbols come.
   */
  int64_t patient_from_ns;
  GArray *held_samples; /* of CprofRecord */
  GArray *ongoing;      /* of CprofRecord: each thread's latest word of a wait that goes on */

  bool has_heap;         /* the catalog has the events of malloc()'s heap */
  const char *last_pool; /* and those of this pool */

  CprofIdTable thread_times; /* of CprofThreadTimes, by catalog thread */
  CprofIdTable streams;      /* of CprofEdgeStream pointers, by the file's thread id */
  GPtrArray *all_streams;

  /* What warnings are made from. */
  CprofIdTable sample_counts; /* of CprofSampleCounts, by catalog event */
  GHashTable *unnamed_in;     /* from a module's path to its samples with no symbol */
  CprofStrayEnds *stray_ends;
  uint64_t n_gaps;
  uint64_t n_overwritten;      /* chunks that keep-latest mode has made useless, or lost */
  CprofIdTable next_sequences; /* of uint64_t, by the writer of sample chunks with editions */
  bool has_locks;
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

/* The latest time of each kind of event in one thread, to keep each kind in order. */
typedef struct
{
  CprofEdgeStream *stream;             /* the source of its edges, or NULL before the first */
  int64_t end_ns[CPROF_N_EVENT_KINDS]; /* of the kinds with CPROF_IN_ORDER */
  int64_t waited_ns;                   /* in the window and in its life */
  int64_t shown_ns;                    /* how far a wait was pushed before it had ended */
  uint32_t ongoing;                    /* an index in the context's, plus 1; or 0 */
  uint32_t n_events;
  CprofLastSample *samples;
} CprofThreadTimes;

static inline CprofThreadTimes *
cprof_read_thread_times (CprofReadContext *self, uint32_t thread)
{
  CprofThreadTimes *times = cprof_id_table_get (&self->thread_times, thread);

  return times != NULL ? times : cprof_id_table_put (&self->thread_times, thread);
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
void cprof_read_clear_thread_times (CprofReadContext *self);

/* ongoing.c */

/* Keeps a BLOCKED_CALL of @thread with CPROF_BLOCKED_ONGOING. */
void cprof_read_hold_ongoing (CprofReadContext *self, const CprofRecord *record, uint32_t thread);
/* Pushes the waits that are kept and have not ended. Call it after the samples are read. */
void cprof_read_push_ongoing (CprofReadContext *self);

/* edges.c */

void cprof_read_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk);
/* Skips a chunk that holds only edges. The thread's next chunk must list all its open sections, and
 * must be read or skipped too. */
void cprof_read_skip_event_chunk (CprofReadContext *self, CprofFoundChunk *chunk);
/* Ends the sections that are still open, as unfinished. */
void cprof_read_finish_edge_streams (CprofReadContext *self);
void cprof_read_free_edge_stream (gpointer stream);

/* window.c */

/* Call it before the samples are read. */
void cprof_read_find_window (CprofReadContext *self);
/* Cuts off the part of a wait that lies before the window. Returns false if nothing is left. */
bool cprof_read_cut_to_window (CprofReadContext *self, CprofEvent *event);
/* Call it after the samples are read. */
void cprof_read_cut_lives (CprofReadContext *self);

/* gaps.c */

/* Brings the catalog's state, count of drops and warnings up to date. */
void cprof_read_assess (CprofReadContext *self, CprofScan scan);
