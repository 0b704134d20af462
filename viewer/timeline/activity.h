/* How busy each thread and process of a trace is, which decides what the first screen shows. */
#pragma once

#include "store/trace.h"

#define CPROF_MAX_LEADING 4

/* The tracks from @first to before @end, as cprof_trace_track() numbers them. */
typedef struct
{
  uint32_t first;
  uint32_t end;
} CprofTrackRange;

/* In the order in which a process lists its threads. */
typedef enum
{
  CPROF_TIER_MAIN, /* leading or annotated */
  CPROF_TIER_BUSY,
  CPROF_TIER_IDLE,
} CprofTier;

typedef struct
{
  uint32_t thread;
  uint32_t process;
  CprofTrackRange tracks;
  double work;           /* CPU time, or the weight of samples in a trace that has none */
  gboolean is_annotated; /* it has sections, frames or marks */
  gboolean is_leading;   /* it is one of the few busiest */
  CprofTier tier;
} CprofThreadActivity;

typedef struct
{
  uint32_t process;
  CprofTrackRange tracks; /* its own */
  guint first_thread;     /* in the list of threads */
  guint n_threads;
  double work;
  gboolean is_annotated;
  gboolean is_leading; /* one of its threads is */
  int64_t start_ns;    /* its life, as far as it is known */
  int64_t end_ns;
} CprofProcessActivity;

/* Both lists are in the order in which to show them, and hold only what has a track. */
typedef struct
{
  GArray *processes; /* of CprofProcessActivity */
  GArray *threads;   /* of CprofThreadActivity */
  guint n_leading;
  uint32_t leaders[CPROF_MAX_LEADING]; /* threads */
} CprofActivity;

/* Costs a few steps for each track. While @trace is live, the leaders of @earlier stay so until
 * others are much busier. Both may be NULL. */
CprofActivity *cprof_activity_new (const CprofTrace *trace, const CprofActivity *earlier);
void cprof_activity_free (CprofActivity *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofActivity, cprof_activity_free)

static inline CprofThreadActivity *
cprof_activity_thread (const CprofActivity *self, const CprofProcessActivity *process, guint index)
{
  return &g_array_index (self->threads, CprofThreadActivity, process->first_thread + index);
}

/* Whether @track holds timed samples that were taken on the CPU. */
gboolean cprof_track_shows_running (const CprofTrack *track);
/* The rows that matter most in a track of samples: from the outermost own code, past the frames
 * that started the thread, down to where most stacks end. */
void cprof_track_main_rows (const CprofTrack *track, uint32_t *first_row, uint32_t *end_row);
