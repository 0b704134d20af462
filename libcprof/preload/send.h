/* The preloaded library's end of the mailbox. All but opening is safe in a signal handler. */
#pragma once

#include "preload/mailbox.h"

#include <stdbool.h>
#include <ucontext.h>

/* What is known about the calling thread. */
typedef struct
{
  uintptr_t stack_start;
  uintptr_t stack_end;
  char name[CPROF_COMM_SIZE]; /* as last sent */
} CprofSender;

/* Opens the mailbox that the environment names. Returns the sampling period, or 0. */
uint64_t cprof_send_open (void);
bool cprof_send_is_closed (void);

/* Sends the thread's name if it has changed, or to say that the process has run exec. */
void cprof_send_name (CprofSender *sender, bool is_exec);
/* Sends PERF_RECORD_FORK or PERF_RECORD_EXIT for the calling thread. */
void cprof_send_task (uint32_t type, uint32_t parent_pid);
void cprof_send_sample (CprofSender *sender, const ucontext_t *context, uint64_t n_periods);
/* Has the next sample send the mappings again. */
void cprof_send_forget_mappings (bool is_new_process);
