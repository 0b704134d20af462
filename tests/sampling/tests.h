/* What the sampler's tests share. */
#pragma once

#include "events/sink.h"
#include "support/support.h"

#define CPROF cprof_test_built ("cli/cprof")
#define WORKLOAD cprof_test_built ("tests/sampling/workload")
#define SELF cprof_test_built ("tests/sampling/self")
#define TRACE cprof_test_scratch ("trace.cprof")
/* Put these before a command to run it as an ordinary user would. */
#define ORDINARY WORKLOAD, "ordinary", "8192"
/* Or with perf_event_open failing with the errno that follows. */
#define REFUSED cprof_test_built ("tests/perf/workload"), "refuse"

#define MS 1e6

/* These skip the test and return FALSE unless perf works, for a user without special powers, or
 * with the kernel in view. */
gboolean cprof_test_needs_perf (void);
gboolean cprof_test_needs_ordinary_perf (void);
gboolean cprof_test_needs_kernel (void);

/* Returns the path of a copy in the scratch folder. */
const char *cprof_test_copy_workload (void);

typedef struct
{
  CprofEvent sample;
  char *path; /* its frames from the root down, each followed by ';' and the first after one */
} TestSample;

/* A trace as a reader gives it. */
typedef struct
{
  CprofSink sink;
  CprofCatalog *catalog;
  GArray *samples; /* TestSample */
  GArray *waits;   /* CprofEvent */
  GArray *points;  /* CprofEvent */
  GArray *edges;   /* CprofEdge */
  uint32_t edge_thread;
} Profile;

Profile *cprof_test_load (const char *path);
void cprof_test_profile_free (Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Profile, cprof_test_profile_free)

/* Runs a command that must succeed, and loads the trace.cprof that it leaves. */
Profile *cprof_test_profilev (const char *const *argv);
#define cprof_test_profile(...) cprof_test_profilev ((const char *const[]){ __VA_ARGS__, NULL })

/* The weight of @event's samples whose path matches the glob @pattern. */
double cprof_test_weigh (const Profile *profile, const char *event, const char *pattern);
#define cprof_test_cpu_ms(profile, pattern) (cprof_test_weigh (profile, "cpu-clock", pattern) / MS)
const CprofSampledEvent *cprof_test_event (const Profile *profile, const char *name);
gboolean cprof_test_has_thread (const Profile *profile, const char *name);

/* Asserts that stacks like @pattern stand for about @ms of CPU time. A loaded machine can shift
 * samples, and a CPU timer misses what follows the last tick that found its thread running. */
#define cprof_assert_cpu_ms(profile, pattern, ms)                                                  \
  G_STMT_START                                                                                     \
  {                                                                                                \
    double sampled_ms = cprof_test_cpu_ms (profile, pattern);                                      \
    gboolean has_timers =                                                                          \
        g_strcmp0 (cprof_catalog_find_property ((profile)->catalog, "record.method"), "timers")    \
        == 0;                                                                                      \
                                                                                                   \
    g_assert_cmpfloat (sampled_ms, >, (has_timers ? 0.4 : 0.7) * (ms));                            \
    g_assert_cmpfloat (sampled_ms, <, 1.7 * (ms));                                                 \
  }                                                                                                \
  G_STMT_END

/* A command that runs while the test goes on, in the scratch folder. */
typedef struct
{
  GPid pid;
  int input;
  GIOChannel *output;
} Background;

Background cprof_test_startv (const char *const *argv);
#define cprof_test_start(...) cprof_test_startv ((const char *const[]){ __VA_ARGS__, NULL })
/* Returns its next line of output, without the newline, or fails the test. */
char *cprof_test_read_line (Background *command);
/* Closes its input and waits for it. Returns its status as a shell would. */
int cprof_test_finish (Background *command);
/* Waits until trace.cprof, which is being written, has a stack like @pattern, or any event if that
 * is NULL. */
void cprof_test_await_samples (const char *pattern);

void cprof_test_add_budget (void);
void cprof_test_add_budget_plan (void);
void cprof_test_add_calibrate (void);
void cprof_test_add_calibration_step (void);
void cprof_test_add_debug_files (void);
void cprof_test_add_fallback (void);
void cprof_test_add_memory (void);
void cprof_test_add_mailbox (void);
void cprof_test_add_lives (void);
void cprof_test_add_machines (void);
void cprof_test_add_record (void);
void cprof_test_add_self (void);
void cprof_test_add_signals (void);
void cprof_test_add_stacks (void);
void cprof_test_add_tables (void);
void cprof_test_add_unwind (void);
