/* What `cprof record --locks` saw: the time lost to each lock, and apart from that, idle waits. */
#pragma once

#include "analysis/summary.h"

typedef struct
{
  uint32_t site; /* or CPROF_NONE where no stack is known */
  uint64_t n_waits;
  int64_t blocked_ns;
} CprofLockPlace;

typedef struct
{
  char *name; /* its variable's, or else where it was first contended */
  uint32_t process;
  uint64_t address;
  uint64_t n_waits;
  int64_t blocked_ns;
  int64_t max_ns; /* of one wait */
  /* Of CprofLockPlace, longest first. The times of each add up to blocked_ns. */
  GArray *waiters;
  GArray *holders;
} CprofLockStats;

/* The waits at one place for a condition variable, a semaphore, a barrier, a thread or a child. */
typedef struct
{
  CprofLockPlace place;
  uint32_t call;   /* a site, or CPROF_NONE */
  uint32_t object; /* likewise */
} CprofIdleStats;

/* Returns NULL where there is none. */
const CprofLockStats *cprof_summary_find_lock (const CprofSummary *summary, uint32_t process,
                                               uint64_t address);

/* For the summarizer. */
typedef struct CprofLockTally CprofLockTally;

CprofLockTally *cprof_lock_tally_new (CprofCatalog *catalog);
void cprof_lock_tally_add (CprofLockTally *self, const CprofEvent *contention);
void cprof_lock_tally_fill (CprofLockTally *self, CprofSummary *summary);
void cprof_lock_tally_free (CprofLockTally *self);
