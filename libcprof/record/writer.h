/* The writer: how a sampler adds records about any thread to a trace.
 *
 * One thread uses a writer at a time, and a forked child does not use its parent's. Times are
 * CLOCK_MONOTONIC. A record outlives a kill as soon as the call returns. What does not fit is
 * dropped and counted in the file, so adding never fails. */
#pragma once

#include "record/dictionary.h"

#pragma GCC visibility push(hidden)

typedef struct CprofWriter CprofWriter;

/* Zero means what the environment says, or else the default. */
typedef struct
{
  uint64_t max_bytes;
  uint64_t keep_latest_bytes;
  bool is_for_samples; /* so the ring leaves half of max_bytes to their definitions */
} CprofWriterOptions;

/* Creates the trace @path and owns it, keeping an earlier file as PATH.old. @options may be NULL.
 * A NULL @path keeps the trace in memory, where only this process can join or follow it.
 * Returns 0, -EBUSY if the path is being written, or another negative errno. */
int cprof_writer_create (const char *path, const CprofWriterOptions *options, CprofWriter **writer);
/* Says why a trace could not be created, given the negative errno. */
const char *cprof_writer_strerror (int result);
/* Joins the trace that this process is recording. Returns -ENOENT if there is none. The writer
 * stays safe to use after that recording stops, and then takes only names. */
int cprof_writer_attach (CprofWriter **writer);
/* Joins the trace that a CPROF_JOIN value names. Returns -ESTALE if it is gone or closed. */
int cprof_writer_join (const char *join_value, CprofWriter **writer);
/* Frees @writer. The owner also marks the trace complete, and ends it for all who joined. */
void cprof_writer_finish (CprofWriter *writer);

/* In keep-latest mode, has @writer keep its definitions from now on in a dictionary: that of
 * @other, or a new one if @other is NULL. */
void cprof_writer_use_dictionary (CprofWriter *writer, CprofWriter *other);
/* Returns NULL if it has none. */
CprofDictionary *cprof_writer_dictionary (CprofWriter *writer);

/* The value of CPROF_JOIN that makes a child record into this trace. */
const char *cprof_writer_join_value (CprofWriter *writer);
/* Where a reader opens the trace. One in memory must be opened before the writer finishes. */
const char *cprof_writer_path (CprofWriter *writer);
/* The mapped header, for its counts of what was dropped. */
const CprofFileHeader *cprof_writer_header (CprofWriter *writer);
/* If CPROF_WAIT is set, says so and waits until a reader follows the trace. A process that joins
 * never waits. Returns 0, or -EINTR if a handler of SIGINT, SIGTERM, SIGHUP or SIGQUIT ran. */
int cprof_writer_wait_for_follower (CprofWriter *writer);

/* Adds any record but an edge or a note; format/records.h lists the fields of each kind. A
 * definition whose id is 0 gets a new one. Returns the definition's id, or 0 if it found no
 * room; a sample that then refers to 0 is counted as dropped.
 *
 *   thread = cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_THREAD,
 *       .process = process, .tid = tid, .flags = CPROF_TASK_OBSERVED, .since_ns = fork_ns });
 *
 * Give processes and threads CPROF_TASK_OBSERVED, and as since_ns the time of their fork or exec,
 * or 0 if they were there before. The samples of one thread and event go in time order, as do its
 * waits. */
uint32_t cprof_writer_add (CprofWriter *writer, const CprofRecord *record);
/* Adds a definition that has no id, and that nothing refers to. Returns whether it found room. */
bool cprof_writer_try_add (CprofWriter *writer, const CprofRecord *record);
/* Returns the id of the string @text, for a symbol, adding it the first time. NULL gives 0. */
uint32_t cprof_writer_string (CprofWriter *writer, const char *text);

/* Parses a size such as "4096", "64M" or "1.5GiB". Returns false if @text is not one. */
bool cprof_parse_size (const char *text, uint64_t *bytes);

#pragma GCC visibility pop
