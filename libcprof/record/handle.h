/* The inside of a profiler handle.
 *
 * Each thread keeps its own active sections and its own table of tallies, so that a begin or an end
 * touches nothing that another thread writes. A query adds the tallies up. One lock, for all
 * handles, covers first uses and queries. */
#pragma once

#include "record/handle-tallies.h"
#include "record/spans.h"
#include "record/table.h"

#pragma GCC visibility push(hidden)

typedef struct CprofHandleName CprofHandleName;
struct CprofHandleName
{
  CprofCallSite_ site; /* has the text */
  /* Under the lock. */
  uint64_t ended_epoch;
  CprofHandleName *next_ended;
};

/* Active sections are numbered from 1, by their place in an array with gaps. */
typedef struct
{
  int64_t start_ns;
  uint64_t ticket; /* of its span in the trace */
  uint32_t tally;  /* a place, or 0 in a gap */
  uint32_t outer;  /* the one with the same name around it; in a gap, the next gap */
  uint32_t before; /* what was the latest when it began */
  uint32_t parent; /* the one that was pushed before it */
  bool is_pushed;
} CprofActive;

/* What one thread has in one handle. When the thread ends, the next new one takes it over. */
typedef struct CprofHandleThread CprofHandleThread;
struct CprofHandleThread
{
  CprofProfiler *profiler; /* NULL once that is freed, and then the owner frees this */
  CprofHandleThread *next_of_owner;
  CprofActive *actives;
  uint32_t n_actives; /* with the gaps and the unused first */
  uint32_t first_gap;
  uint32_t last_pushed;
  uint32_t latest; /* a guess at which will end next; it may be a gap */
  char *scratch;
  size_t scratch_size;

  /* Changed under the lock. */
  uint64_t epoch;
  CprofTallies tallies;
  CprofHandleThread *next_of_profiler;
  bool has_owner;
  unsigned n_forks; /* less than cprof_handle_n_forks if its owner stayed in the parent */
};

struct CprofProfiler
{
  uint64_t epoch; /* counts resets; what a thread holds from an earlier one is void */

  /* Under the lock. */
  CprofByteTable names;
  CprofHandleThread *threads;
  CprofHandleName *ended;
  size_t n_ended;
  CprofSnapshot *snapshots;
  size_t n_snapshots;
  size_t snapshots_capacity;
};

/* How many forks led to this process. */
extern unsigned cprof_handle_n_forks;

void cprof_handle_lock (void);
void cprof_handle_unlock (void);

/* The calling thread's part of each handle that it has used, the latest first. */
extern __thread CprofHandleThread *cprof_handle_threads;

/* Returns NULL if memory runs out. */
CprofHandleThread *cprof_handle_thread_find (CprofProfiler *profiler);

static inline CprofHandleThread *
cprof_handle_thread (CprofProfiler *profiler)
{
  CprofHandleThread *thread = cprof_handle_threads;

  if (thread != NULL && __atomic_load_n (&thread->profiler, __ATOMIC_RELAXED) == profiler
      && thread->epoch == __atomic_load_n (&profiler->epoch, __ATOMIC_RELAXED))
    return thread;
  return cprof_handle_thread_find (profiler);
}

/* Returns the tally of active section @number, which is not a gap. */
static inline CprofTally *
cprof_handle_tally_of (const CprofHandleThread *thread, uint32_t number)
{
  return cprof_tallies_at (&thread->tallies, thread->actives[number].tally);
}

#pragma GCC visibility pop
