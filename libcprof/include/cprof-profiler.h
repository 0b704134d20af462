/* The profiler handle. cprof.h includes this file. */
#ifndef CPROF_PROFILER_H
#define CPROF_PROFILER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

#pragma GCC visibility push(default)

  /* Keeps statistics of named sections, with or without a trace, and also writes to an open trace.
   * Threads may share one: active sections are per thread, and the statistics are joint. It is not
   * for signal handlers. An int or int64_t result is a negative errno on failure, and then nothing
   * has changed: -EINVAL for a NULL argument, and -ENOMEM. */
  typedef struct CprofProfiler CprofProfiler;

  /* The sections of one name that have ended. */
  typedef struct
  {
    const char *name;
    uint64_t calls;
    int64_t total_ns;
    int64_t avg_ns;
    int64_t min_ns;
    int64_t max_ns;
    uint64_t reserved[2];
  } CprofStats;

  typedef struct
  {
    size_t n_sections;
    CprofStats *sections;
  } CprofReport;

  typedef struct
  {
    const char *label;
    uint64_t bytes;
    uint64_t reserved[2];
  } CprofSnapshot;

  typedef struct
  {
    size_t n_snapshots;
    CprofSnapshot *snapshots;
  } CprofMemoryReport;

  typedef enum
  {
    CPROF_FOLDED_SELF, /* "parent;child self_ns", for flame graph tools */
    CPROF_FOLDED_TOTAL /* "parent/child total_ns" */
  } CprofFoldedMode;

  /* Returns NULL if memory runs out. */
  CprofProfiler *cprof_profiler_new (void);
  /* No other thread may be in a call on @profiler, which may be NULL. */
  void cprof_profiler_free (CprofProfiler *profiler);

  /* Begins a section on this thread. Several may be active, and may end in any order. */
  int cprof_begin_section (CprofProfiler *profiler, const char *name);
  /* Ends the innermost active section called @name on this thread. Returns its length in
   * nanoseconds, or -ENOENT if none is active. */
  int64_t cprof_end_section (CprofProfiler *profiler, const char *name);
  /* Begins a section called "parent/@name", where parent is this thread's last pushed one. */
  int cprof_push_section (CprofProfiler *profiler, const char *name);
  /* Ends this thread's last pushed section. Returns its length in nanoseconds, or -ENOENT if there
   * is none. @full_name may be NULL; what it gets lives as long as @profiler. */
  int64_t cprof_pop_section (CprofProfiler *profiler, const char **full_name);

  /* How long this thread's innermost active section called @name has run, or -ENOENT. */
  int64_t cprof_elapsed_ns (CprofProfiler *profiler, const char *name);
  /* Returns the distinct names that are active on this thread, sorted and followed by NULL, or NULL
   * on failure. One free() of the array frees it all. */
  char **cprof_active_sections (CprofProfiler *profiler);

  /* The number of distinct names that have ended at least once. */
  size_t cprof_section_count (CprofProfiler *profiler);
  /* Returns -ENOENT if no section called @name has ended. The name in @stats lives as long as
   * @profiler. */
  int cprof_section_stats (CprofProfiler *profiler, const char *name, CprofStats *stats);
  /* Forgets the statistics and every thread's active sections. Snapshots stay. */
  void cprof_reset (CprofProfiler *profiler);

  /* Returns a copy of all the statistics, sorted by name as strcmp() does, or NULL on failure. It
   * may outlive @profiler, and the caller may reorder it. */
  CprofReport *cprof_report (CprofProfiler *profiler);
  void cprof_report_free (CprofReport *report);
  /* These return text to free(), or NULL on failure: an aligned table, and one line a section. */
  char *cprof_format_report (const CprofReport *report);
  char *cprof_format_flamegraph_lines (const CprofReport *report, CprofFoldedMode mode);

  int cprof_record_memory (CprofProfiler *profiler, const char *label, uint64_t bytes);
  /* Returns a copy of the snapshots in the order recorded, or NULL on failure. */
  CprofMemoryReport *cprof_memory_report (CprofProfiler *profiler);
  void cprof_memory_report_free (CprofMemoryReport *report);
  /* Forgets the snapshots. */
  void cprof_clear_memory (CprofProfiler *profiler);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
