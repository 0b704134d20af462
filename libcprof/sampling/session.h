/* A session: one stretch of sampling into one trace. The thread that opens it must also run and
 * finish it. */
#pragma once

#include "sampling/source.h"

#define CPROF_MESSAGE_SIZE 640
/* Holds the join value of a trace into which this process is sampled from outside. */
#define CPROF_SAMPLED_VARIABLE "CPROF_SAMPLED"

typedef struct CprofSession CprofSession;

typedef enum
{
  CPROF_METHOD_PERF,
  CPROF_METHOD_PERF_OR_TIMERS,
  CPROF_METHOD_TIMERS,
} CprofMethod;

typedef struct
{
  CprofSourceOptions source; /* a field left zero takes its default */
  CprofMethod method;
  uint32_t hooks;      /* the CprofFeatureFlags that are wanted, whatever does the sampling */
  bool has_standby;    /* the command gets idle timers beside perf, for a budget to fall back on */
  bool keeps_commands; /* the trace gets each process's command line */
  uint64_t
      heap_interval; /* with CPROF_FEATURE_HEAP: the mean bytes between samples, or 0 for all */
  /* Told of each warning, which the trace holds too if it is about the data. May be NULL. */
  void (*on_warning) (const char *message, void *data);
  void *data;
  /* Told now and then what finishing waits for. May be NULL. */
  void (*on_progress) (const char *text);
} CprofSessionOptions;

/* Whether the event called @name counts nanoseconds. */
bool cprof_session_event_is_clock (const char *name);
/* The shortest period that the kernel now allows. */
uint64_t cprof_session_floor_ns (const CprofSessionOptions *options);

/* These two return 0, or a negative errno and say why in @message, of CPROF_MESSAGE_SIZE bytes.
 * Checking tells whether opening is likely to work, before a trace is made for it. */
int cprof_session_check (const CprofSessionOptions *given, char *message);
int cprof_session_open (CprofWriter *writer, const CprofSessionOptions *options,
                        CprofSession **session, char *message);

/* If timers or hooks are used, returns the mailbox's address, which the command needs. Otherwise
 * NULL. */
const char *cprof_session_mailbox (const CprofSession *session);
/* With a mailbox: has the end of the session say why @program could not take the library. */
void cprof_session_note_left_alone (CprofSession *session, CprofReason reason, const char *program);

/* Collects for a few milliseconds. Returns true, sooner, if @fd is readable. */
bool cprof_session_run (CprofSession *session, int fd);

/* Brings the totals up to date and hurries the names, for a copy of the trace that is to come. */
void cprof_session_update (CprofSession *session);

/* Whether a thread of @pid is alive, as far as the records so far tell. */
bool cprof_session_has_process (const CprofSession *session, pid_t pid);

/* Tells on_warning and, unless @key is NULL, stores the warning in the trace. */
void cprof_session_warn (CprofSession *session, const char *key, const char *format, ...)
    __attribute__ ((format (printf, 3, 4)));

/* Stops sampling, writes what is left and frees @session. @cpu_ns is the CPU time of a command that
 * has ended, or else CPROF_FORMAT_UNKNOWN. @cancel_fd is as for cprof_symbolizer_finish(). Returns
 * the counts of all events together, without those of waits; its weight means nothing. */
CprofSampleTotals cprof_session_finish (CprofSession *session, int64_t cpu_ns, int cancel_fd);
