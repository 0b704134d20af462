/* Where threads were blocked, in which call and on what; and which of them were deadlocked. */
#pragma once

#include "analysis/summary.h"

/* A wait as people read it. The strings live as long as the catalog, and may be NULL. */
typedef struct
{
  uint32_t site;    /* its place, or CPROF_NONE */
  const char *call; /* the system call or, where that is only "futex", the function that makes it */
  const char *via;  /* the library function that the place calls, if that is another */
} CprofWaitWords;

/* Takes the stack and the call of a wait. Either may be CPROF_NONE. */
CprofWaitWords cprof_wait_words (CprofCatalog *catalog, uint32_t stack, uint32_t call);
/* Returns @object as a sentence has it: a file without its folder. */
const char *cprof_wait_object_label (const char *object);

typedef struct
{
  CprofWaitWords words;
  const char *object; /* or NULL */
  char *what;         /* "fdatasync on test.db" */
  uint64_t n_waits;
  double length_ns;
} CprofWaitStats;

/* A thread in a deadlock. */
typedef struct
{
  guint cycle;     /* from 1 */
  CprofEvent wait; /* its BLOCKED_CALL, whose other thread is the next in the cycle */
} CprofDeadlocked;

/* "main (11) waits for b, held by worker (12)"; g_free() it. */
char *cprof_deadlocked_describe (CprofCatalog *catalog, const CprofDeadlocked *member);

/* For the summarizer. It starts zeroed. */
typedef struct
{
  GHashTable *calls;
  GArray *n_samples; /* of guint64, by stack */
  GArray *deadlocked;
} CprofWaitTally;

/* Takes a blocked call, or a sample of waits. */
void cprof_wait_tally_add (CprofWaitTally *self, CprofCatalog *catalog, const CprofEvent *event);
/* @summary must have its events. */
void cprof_wait_tally_fill (CprofWaitTally *self, CprofSummary *summary);
void cprof_wait_tally_clear (CprofWaitTally *self);
