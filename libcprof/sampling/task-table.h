/* The task table: the processes and threads that are being sampled, and their definitions in the
 * trace.
 */
#pragma once

#include "preload/records.h"
#include "record/writer.h"
#include "sampling/life.h"
#include "sampling/look.h"
#include "sampling/process-facts.h"
#include "sampling/space.h"
#include "sampling/types.h"

#define CPROF_MAX_EVENTS 4

typedef struct CprofSeenProcess CprofSeenProcess;

struct CprofSeenThread
{
  CprofSeenProcess *process;
  CprofSeenThread *previous;
  CprofSeenThread *next;
  pid_t tid;
  pid_t creator_tid; /* or 0 */
  uint32_t id;
  uint64_t since_ns;
  char name[CPROF_COMM_SIZE];

  CprofLife life;
  uint64_t written_end_ns; /* of the life as the trace has it */

  /* Of the wait that is going on. */
  bool was_preempted;
  uint32_t wait_stack;        /* from the kernel */
  bool is_wait_stack_sampled; /* it stands for the waits that got none, too */
  CprofLook look;             /* from outside, at looked_ns; its stack is 0 if there is none */
  uint64_t looked_ns;
  uint64_t noted_ns; /* how far the trace has it */
  CprofMap loans;    /* see waits.c */

  bool was_discovered; /* in /proc, so the record of its start may be yet to come */
};

struct CprofSeenProcess
{
  CprofSeenThread *threads;
  pid_t pid;
  uint32_t id;
  uint32_t main_thread; /* the id of its first thread */
  uint64_t since_ns;
  CprofSpace space;
  CprofMap frames; /* those outside any image, by address */
  uint64_t next_scan_ns;
  uint64_t program_inode; /* or 0 if not known */
  uint64_t resident_bytes;
  CprofProcessFacts facts;
  bool is_loading; /* it is inside exec, and has no user stack yet */
  bool is_gone;
};

/* Set writer and images, and leave the rest zero. */
typedef struct
{
  CprofWriter *writer;
  CprofImageSet *images;
  CprofMap threads;   /* by tid */
  CprofMap processes; /* by pid */
  CprofMap used_ids;  /* a bit for every tid so far, by tid / 64 */
  uint32_t resident_site;
  bool has_waits;        /* every switch is reported */
  uint64_t ended_cpu_ns; /* of the threads that are gone */
  bool keeps_commands;
  bool reads_commands; /* from /proc; otherwise the preloaded library sends them */
  uint64_t last_exec_ns;
  uint64_t n_execs;
} CprofTaskTable;

void cprof_task_table_clear (CprofTaskTable *tasks);
/* Whether a thread, living or ended, has had @id. */
bool cprof_task_table_has_seen (const CprofTaskTable *tasks, pid_t id);

/* These three return the thread, added if need be, or NULL if there is no memory. */
CprofSeenThread *cprof_task_table_get (CprofTaskTable *tasks, pid_t pid, pid_t tid,
                                       uint64_t time_ns);
CprofSeenThread *cprof_task_table_fork (CprofTaskTable *tasks, const CprofPerfTask *record);
CprofSeenThread *cprof_task_table_exec (CprofTaskTable *tasks, pid_t pid, uint64_t time_ns);
/* Frees @task, and its process with the last thread. */
void cprof_task_table_exit (CprofTaskTable *tasks, CprofSeenThread *task);
void cprof_task_table_rename (CprofTaskTable *tasks, CprofSeenThread *task, const char *name);

/* Reads the kernel's count of CPU time for the threads that need it. */
void cprof_task_table_read_clocks (CprofTaskTable *tasks);
/* Writes the living threads' lives so far. Returns the CPU time of all threads, ended ones too. */
uint64_t cprof_task_table_write_lives (CprofTaskTable *tasks);

/* Adds a mapping as the kernel describes it. */
void cprof_task_table_map (CprofTaskTable *tasks, CprofSeenProcess *process, uint64_t start,
                           uint64_t size, uint64_t offset, CprofImageName name);
/* Fills the gaps in @process's address space from /proc. */
void cprof_task_table_scan (CprofTaskTable *tasks, CprofSeenProcess *process);

/* Reads the command lines that are still missing, and the peak sizes of the processes that started
 * after @since_ns. */
void cprof_task_table_read_facts (CprofTaskTable *tasks, uint64_t since_ns);

/* Plots the resident size of each process whose size has changed, and forgets those that were gone
 * at the previous call too. Read the waiting records between two calls. */
void cprof_task_table_poll (CprofTaskTable *tasks, uint64_t now_ns);
