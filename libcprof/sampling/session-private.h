/* What the files of a session share. */
#pragma once

#include "sampling/budget.h"
#include "sampling/heap-source.h"
#include "sampling/session.h"
#include "sampling/wait-poller.h"

struct CprofSession
{
  CprofSessionOptions options;
  CprofWriter *writer;
  CprofSymbolizer *symbolizer;
  CprofCollector *collector;
  CprofSampleSource *source;  /* NULL if nothing works */
  CprofSampleSource *mailbox; /* the source itself, one beside perf for hooks, or NULL */
  CprofWaitPoller *poller;    /* if waits are wanted and the source has none */
  CprofBudget *budget;        /* or NULL */
  uint64_t min_period_ns;
  bool has_polled_for_budget;
  bool uses_timers;
  bool is_on_standby; /* of the mailbox's timers */
  CprofSamplingCosts standby_costs;
  CprofHeapGaps heap_gaps; /* that were told of */
  uint64_t start_ns;
  uint64_t next_poll_ns;
  uint64_t next_clocks_ns;
  uint64_t next_counts_ns;
  uint64_t next_ongoing_ns;
  uint64_t next_facts_ns;
  size_t ring_bytes; /* these two as in CprofPerfOutcome */
  size_t wanted_ring_bytes;
  CprofSamplingCosts costs;
  uint64_t overhead_ns; /* as the trace has it */
};

static inline uint64_t
cprof_period_to_hz (uint64_t period_ns)
{
  return (CPROF_NS_PER_S + period_ns / 2) / period_ns;
}

static inline bool
cprof_session_uses_perf (const CprofSession *session)
{
  return session->source != NULL && session->source != cprof_empty_source ()
         && !session->uses_timers;
}

static inline bool
cprof_session_has_two_sources (const CprofSession *session)
{
  return session->mailbox != NULL && session->mailbox != session->source;
}

/* session-turn.c */

void cprof_session_drain (CprofSession *session);
void cprof_session_look_at_waits (CprofSession *session, bool is_last);

/* session-totals.c */

/* As soon as it is known, since cprof itself may be killed. */
void cprof_session_warn_of_heap_gaps (CprofSession *session);
/* Brings the threads' lives, the events' counts and the cost up to date. @known_cpu_ns is a total
 * from elsewhere, which may cover more than the threads do, or CPROF_FORMAT_UNKNOWN. */
void cprof_session_write_totals (CprofSession *session, int64_t known_cpu_ns);
/* Reading a perf event interrupts each CPU that runs a copy of it, so that waits for the end.
 * Returns what a clock has counted, or CPROF_FORMAT_UNKNOWN. */
int64_t cprof_session_read_counts (CprofSession *session);
void cprof_session_warn_of_gaps (CprofSession *session, const CprofSampleTotals *total);
/* Without this, a daemon would leave an almost empty trace and no hint of why. */
void cprof_session_warn_of_survivors (CprofSession *session);
