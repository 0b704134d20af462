/* What is known of a sampled process as a whole: its command line, parent, times and peak size. */
#pragma once

#include "record/writer.h"

#include <sys/types.h>

typedef struct
{
  pid_t parent_pid;
  uint64_t start_ns; /* these two span the lives of its threads */
  uint64_t end_ns;
  uint64_t ended_cpu_ns;  /* of the threads that are gone */
  uint64_t living_cpu_ns; /* of the others */
  uint64_t clock_ns;      /* its CPU time by its own account, which covers threads never sampled */
  uint64_t peak_resident_bytes;
  char *command; /* each word ends with a NUL */
  size_t command_length;

  bool is_command_written;
  uint64_t written_end_ns;
} CprofProcessFacts;

void cprof_process_facts_clear (CprofProcessFacts *facts);

/* Takes the first @length bytes of /proc/PID/cmdline, of which it keeps a copy. */
void cprof_process_facts_set_command (CprofProcessFacts *facts, const char *words, size_t length);
/* Takes the start of /proc/PID/status. */
void cprof_process_facts_set_status (CprofProcessFacts *facts, const char *text, size_t length);
/* These two read those files, and change nothing if the process has ended. */
void cprof_process_facts_read_command (CprofProcessFacts *facts, pid_t pid);
void cprof_process_facts_read_status (CprofProcessFacts *facts, pid_t pid, pid_t tid);
/* Forgets what was true of the program that an exec has replaced. */
void cprof_process_facts_exec (CprofProcessFacts *facts);

/* Adds what has changed to the trace, in which the process has the id @process. */
void cprof_process_facts_write (CprofProcessFacts *facts, CprofWriter *writer, uint32_t process);
