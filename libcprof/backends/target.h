/* A target: another profiler that gets the program's events. */
#pragma once

#include "record/backend.h"

#pragma GCC visibility push(hidden)

#define CPROF_MAX_TARGETS 2

/* A copy of a call site that lasts for ever, since other profilers read names long after the call,
 * when a plugin may be gone. Equal sites share one. */
typedef struct
{
  const char *name;
  const char *subsystem; /* or NULL */
  const char *file;      /* or NULL */
  uint32_t line;
} CprofTargetSite;

/* Its functions are called as those of a CprofBackend are. @data is what prepare() returned. */
typedef struct
{
  /* Says why, and returns false, if the profiler cannot be reached. */
  bool (*start) (void);
  /* Called once for each site. NULL leaves the site out. */
  void *(*prepare) (const CprofTargetSite *site);
  /* Returns a token that is passed to the section's note and end. At most one target may need
   * one. */
  uint64_t (*begin) (void *data, const void *caller);
  void (*end) (void *data, uint64_t token);
  void (*note) (void *data, uint64_t token, const CprofRecord *record);
  void (*event) (void *data, const CprofRecord *record);
  void (*thread_name) (const char *name);
} CprofTarget;

extern const CprofTarget cprof_tracy_target;
extern const CprofTarget cprof_itt_target;

/* Starts @target. Returns the back end that feeds all that have started, or NULL if none has. */
const CprofBackend *cprof_target_add (const CprofTarget *target);

/* The name of the graph that a snapshot of @type goes on, or NULL for another kind of point. */
static inline const char *
cprof_target_memory_graph (CprofPointType type)
{
  static const char *const names[] = {
    [CPROF_POINT_TYPE_SNAPSHOT] = "memory",
    [CPROF_POINT_TYPE_RESIDENT] = "resident",
    [CPROF_POINT_TYPE_HEAP] = "heap",
  };

  return type < sizeof names / sizeof *names ? names[type] : NULL;
}

#pragma GCC visibility pop
