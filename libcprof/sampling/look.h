/* Looks at a blocked thread from outside: its system call, what that waits for, and its stack. The
 * thread is not disturbed, and needs neither perf nor anything in its process. */
#pragma once

#include "sampling/sockets.h"
#include "sampling/types.h"
#include "sampling/variables.h"

#define CPROF_N_CALL_ARGUMENTS 6
/* A blocked thread holds still, so far more of its stack can be read than a sample copies. */
#define CPROF_MAX_LOOK_BYTES (1 << 20)

/* The kernel's line about a blocked thread. */
typedef struct
{
  long number; /* or -1 outside a system call */
  uint64_t arguments[CPROF_N_CALL_ARGUMENTS];
  uint64_t sp;
  uint64_t pc;
} CprofSystemCall;

/* What one look found. The numbers are the trace's, and 0 where unknown. */
typedef struct
{
  CprofSystemCall system_call;
  uint64_t read_ns; /* by when the call and the stack had been read */
  uint32_t stack;
  uint32_t call; /* these two are sites */
  uint32_t object;
  uint32_t holder;  /* the thread that has the mutex, or that is being joined */
  uint64_t address; /* of a futex */
  uint32_t flags;   /* as in a BLOCKED_CALL */
  bool is_endless;  /* only a holder can end the wait, though none may be known yet */
} CprofLook;

typedef enum
{
  CPROF_LOOK_BLOCKED,
  CPROF_LOOK_RUNNING, /* or ready to */
  CPROF_LOOK_ENDED,
  CPROF_LOOK_FORBIDDEN,
} CprofLookResult;

/* It starts zeroed. */
typedef struct
{
  CprofVariables variables;
  CprofSockets sockets;
  CprofMap sites; /* by the id of their name */
  uint64_t scans_paid_until_ns;
  char forbidden_name[16]; /* of a thread that could not be looked at, or empty */
  uint8_t stack[CPROF_MAX_LOOK_BYTES];
} CprofLooker;

void cprof_looker_clear (CprofLooker *looker);

/* These two fill in their last argument only if the thread is blocked. It may wake at any moment,
 * so the caller must make sure that it did not. */
CprofLookResult cprof_look_read_call (pid_t pid, pid_t tid, CprofSystemCall *call);
CprofLookResult cprof_look (CprofCollector *collector, CprofSeenThread *task, CprofLook *look);

/* Reads @task's memory. Returns how many bytes there were, or -1. */
ssize_t cprof_look_read_memory (const CprofSeenThread *task, uint64_t address, void *bytes,
                                size_t size);
/* Says what would allow a look that was forbidden. */
const char *cprof_look_remedy (void);

/* Writes that the trace's @thread was blocked as @look says. */
void cprof_look_write (CprofCollector *collector, const CprofLook *look, uint32_t thread,
                       uint64_t start_ns, uint64_t length_ns);

/* blocked-call.c */

/* Returns the trace's site called @name, defining it the first time. No name gives 0. */
uint32_t cprof_look_site (CprofCollector *collector, const char *name);
/* Fills in all of @look but the stack. */
void cprof_blocked_call_describe (CprofCollector *collector, const CprofSeenThread *task,
                                  const CprofSystemCall *call, CprofLook *look);
/* Returns the thread that alone can end @call, by unlocking a mutex or by ending, or NULL. */
CprofSeenThread *cprof_blocked_call_holder (CprofCollector *collector, const CprofSeenThread *task,
                                            const CprofSystemCall *call);

/* deadlocks.c */

/* Marks the current looks of the threads that wait for each other in a cycle. */
void cprof_deadlocks_find (CprofCollector *collector);
