/* What the parts of `cprof record` share. */
#pragma once

#include "child.h"
#include "sampling/rounds.h"
#include "signals.h"

#include <sys/resource.h>

typedef struct CprofSaver CprofSaver;

typedef struct
{
  /* From the command line. */
  char **command; /* NULL with -p */
  const char *output;
  const char *stdin_path;
  int64_t duration_ns;
  int status_fd;
  gboolean calibrates;
  gboolean with_source;
  CprofSessionOptions session;
  CprofWriterOptions writer;
  GArray *slow_rules; /* of CprofSlowRule, or NULL */
  int64_t save_interval_ns;
  uint64_t save_limit;

  /* While it runs. */
  CprofSignals signals;
  CprofSaver *saver; /* or NULL */
  int wait_status;   /* of the last command that ended */
  struct rlimit inherited_files;
  GHashTable *warnings;      /* those given so far */
  GPtrArray *source_reports; /* for each round, the lines that say what source it stored */
} CprofRecordJob;

/* record-run.c */

typedef struct
{
  gboolean has_trace;
  int status;
  uint64_t wall_ns;
  CprofSampleTotals tally;
} CprofRecordOutcome;

/* Takes over the signals that end a recording. Errors are CPROF_CHILD_ERROR throughout. */
gboolean cprof_record_prepare (CprofRecordJob *job, GError **error);
/* Records once into @path. @notes, unless it is NULL, is as for a CprofRoundRunner. */
gboolean cprof_record_once (CprofRecordJob *job, const char *path, CprofWriter **notes,
                            CprofRecordOutcome *outcome, GError **error);
/* Sets @error for a trace that could not be made for the negative errno @cause. */
void cprof_record_set_output_error (const CprofRecordJob *job, int cause, GError **error);

/* record-preload.c */

/* Returns the path of the library with the CPU timers and @hooks, or NULL if it is missing. */
char *cprof_record_find_preload (uint32_t hooks);

/* Whether the library of timers is there, and @program can take it. */
gboolean cprof_record_can_preload (const char *program);

/* Returns @environment changed so that @program loads the library, if it can. */
char **cprof_record_add_preload (char **environment, const char *program, uint32_t hooks,
                                 CprofSession *session);

/* record-source.c */

/* Adds the source files that the trace of @writer points into. */
void cprof_record_store_source (CprofRecordJob *job, CprofWriter *writer);
/* Says what was stored in @round, which counts from 0. */
void cprof_record_show_source (const CprofRecordJob *job, guint round);
/* Writes the saved copy at @path again with its source, and says what it stored. The symbols that
 * the collector had not yet looked up go in too. */
void cprof_record_store_source_in_copy (const char *path);

/* record-status.c */

/* A CprofSessionOptions.on_warning for a job. It says each thing once. */
void cprof_record_warn (const char *message, void *data);
void cprof_record_show_round (CprofRecordJob *job, const char *text, const char *json);
/* Tells of a copy, which failed unless @result is 0. @section may be NULL. Any thread may call it.
 */
void cprof_record_show_saved (CprofRecordJob *job, const char *path, const char *reason,
                              const char *section, int result);
/* Says how it ended. @calibration and @error may be NULL. */
void cprof_record_show_end (CprofRecordJob *job, const CprofRecordOutcome *outcome,
                            const CprofCalibrationResult *calibration, const GError *error);
