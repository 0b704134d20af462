/* A file's processes and threads, and which of them are the same one in the catalog. */
#pragma once

#include "events/catalog.h"
#include "format/records.h"

typedef struct CprofTasks CprofTasks;
typedef struct CprofTask CprofTask;

/* One definition of a process or a thread. */
struct CprofTask
{
  uint32_t number;    /* in the catalog */
  CprofTask *process; /* of a thread */
  const char *cwd;    /* of a process, or NULL */
  int64_t latest_ns;  /* for the caller: the last time at which it is known to have lived */

  uint32_t id;
  uint32_t process_id;
  int64_t kernel_id;
  uint64_t since_ns;
  uint64_t birth;
  double section_cost_ns;
  int64_t start_ns; /* these four as in CprofThread, if it has_life */
  int64_t end_ns;
  int64_t cpu_ns;
  int64_t preempted_ns;
  int64_t entered_cpu_ns; /* the part of cpu_ns that the catalog has */
  bool has_life;
  int64_t parent_pid; /* these three as in CprofProcessLife */
  int64_t peak_resident_bytes;
  GPtrArray *command; /* until the catalog has it */
  const char *name;
  GPtrArray *former_names;
  bool is_thread;
  bool is_observed;
  bool is_dirty;
};

CprofTasks *cprof_tasks_new (CprofCatalog *catalog);
void cprof_tasks_free (CprofTasks *self);

/* Takes a CPROF_RECORD_PROCESS or CPROF_RECORD_THREAD. */
void cprof_tasks_define (CprofTasks *self, const CprofRecord *record);
/* Takes a CPROF_RECORD_LIFE or _PROCESS_LIFE from a file whose times count from @zero_ns. */
void cprof_tasks_define_life (CprofTasks *self, const CprofRecord *record, int64_t zero_ns);
/* Brings the catalog up to date with the definitions. */
void cprof_tasks_settle (CprofTasks *self);

/* Returns the thread @id, which is in the catalog. If its definition is lost, it is made up from
 * @chunk, or from nothing if that is NULL. */
CprofTask *cprof_tasks_thread (CprofTasks *self, uint32_t id, const CprofChunkHeader *chunk);
/* Counts the catalog's threads that recorded something themselves, and that no sampler saw. */
uint32_t cprof_tasks_count_unobserved (CprofTasks *self);
/* Gives @thread a catalog entry of its own. */
void cprof_tasks_set_apart (CprofTasks *self, CprofTask *thread);
/* Whether the process @id has been defined. */
bool cprof_tasks_has_process (const CprofTasks *self, uint32_t id);
