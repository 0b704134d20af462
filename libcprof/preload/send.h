/* The preloaded library's end of the mailbox. It is safe in a signal handler and needs little
 * stack. Each @thread comes from cprof_host_enter(). */
#pragma once

#include "preload/host.h"

#include <time.h>
#include <ucontext.h>

/* A slot that is being filled. */
typedef struct
{
  CprofSlot *slot;
  uint32_t *state;
  CprofPerfOrigin origin;
} CprofLetter;

/* send.c */

void cprof_send_find_clock (void);
uint64_t cprof_send_read_clock (clockid_t clock);
uint64_t cprof_send_now_ns (void);
/* While this holds, no letter can be begun. */
bool cprof_send_is_on_standby (void);

/* Returns false, with a NULL slot, if none is free. Posting such a letter does nothing. */
bool cprof_letter_begin (CprofLetter *letter, const CprofHostThread *thread);
/* Appends a record that is not a sample, and @text unless that is NULL. Returns false if the slot
 * has no room for it. */
bool cprof_letter_append (CprofLetter *letter, struct perf_event_header *record, size_t record_size,
                          const char *text);
void cprof_letter_post (CprofLetter *letter);

/* Sends the thread's name if it has changed, or to say that the process has run exec. */
void cprof_send_name (CprofHostThread *thread, bool is_exec);
/* Sends PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void cprof_send_task (const CprofHostThread *thread, uint32_t type, uint32_t parent_pid);
void cprof_send_sample (CprofHostThread *thread, const ucontext_t *context, uint64_t weight);

/* send-mappings.c */

/* Tells the collector of the code at @pc, unless it has been told. */
void cprof_send_mappings (const CprofHostThread *thread, uintptr_t pc);
/* Has the mappings sent again at need. */
void cprof_send_forget_mappings (bool is_new_process);

/* send-process.c */

/* Sends the command line and the status of a program that has just started. */
void cprof_send_process (const CprofHostThread *thread);

/* capture.c */

bool cprof_capture_is_readable (uintptr_t address);
uintptr_t cprof_capture_pc (const ucontext_t *context);
/* Copies at most @room bytes of the stack from @sp, and returns how many. */
size_t cprof_capture_stack (uint64_t *out, const CprofHostThread *thread, uintptr_t sp,
                            size_t room);
/* Writes the registers and at most @stack_bytes of the stack, as a sample has them after its kernel
 * addresses. No address can make it fault. Returns the end of what it wrote. */
uint64_t *cprof_capture (uint64_t *out, const CprofHostThread *thread, const ucontext_t *context,
                         size_t stack_bytes);
