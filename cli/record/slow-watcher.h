/* Follows the sections of a trace that is being written, and reports those that run too long. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* One --save-slow. */
typedef struct
{
  const char *name; /* as in events/resolve.h */
  int64_t limit_ns;
  gboolean was_met; /* some section has had that name */
} CprofSlowRule;

/* Times count from the start of the trace. */
typedef struct
{
  const char *name;
  int64_t tid;
  int64_t start_ns;
  int64_t end_ns;
  int64_t limit_ns;
  gboolean is_open; /* it had not ended by end_ns, long after its limit */
} CprofSlowSection;

typedef void (*CprofSlowFunc) (const CprofSlowSection *section, gpointer data);
typedef struct CprofSlowWatcher CprofSlowWatcher;

/* @fd and @rules, of CprofSlowRule, stay the caller's. */
CprofSlowWatcher *cprof_slow_watcher_new (int fd, GArray *rules, CprofSlowFunc func, gpointer data);
void cprof_slow_watcher_free (CprofSlowWatcher *self);
/* Reads what is new. */
void cprof_slow_watcher_run (CprofSlowWatcher *self);
