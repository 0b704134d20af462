/* Walks the calling thread's stack in the host, for hooks that run too often to copy it.
 *
 * Rules are cached by address, and the outer frames that a stack shares with the thread's last one
 * are only checked. No stack can make it fault. */
#pragma once

#include "preload/heap-area.h"
#include "preload/host.h"

typedef struct
{
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;
  uintptr_t caller; /* if not 0, the return address at which the stack is to start */
} CprofWalkStart;

/* The function that uses this must not return before the walk is over. */
static inline __attribute__ ((always_inline)) void
cprof_walk_here (CprofWalkStart *start)
{
  start->caller = 0;
#if defined(__x86_64__)
  __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
                   : "=r"(start->pc), "=r"(start->sp), "=r"(start->fp));
#else
  __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."
                   : "=r"(start->pc), "=r"(start->sp), "=r"(start->fp));
#endif
}

typedef struct
{
  uintptr_t address; /* inside the call */
  uintptr_t sp;
  uintptr_t fp;
  int32_t sp_words; /* these two as in its step */
  uint8_t step_flags;
  bool needs_fp; /* its callers were found through @fp */
  /* While these words are as they were, so is its caller. */
  const uintptr_t *pc_slot;
  uintptr_t saved_pc;
  const uintptr_t *fp_slot;
  uintptr_t saved_fp;
} CprofWalkFrame;

/* A thread's own. It starts as zeros. */
typedef struct
{
  uint32_t n_frames;
  uint32_t n_kept; /* the outer frames that are the same as in the walk before */
  bool is_whole;
  bool has_new_code; /* since the walk before */

  bool is_reusable;
  uint32_t code_serial;
  uint32_t guard_serial;
  uint32_t tid;
  uintptr_t stack_end;      /* or 0 */
  uintptr_t readable_start; /* all from here to stack_end can be read */
  uintptr_t floor;          /* and what lies below this is not on the thread's stack */
  uintptr_t probed_page;    /* the last one elsewhere that this walk found readable */
  CprofWalkFrame frames[CPROF_HEAP_MAX_FRAMES]; /* the outermost first */
  CprofWalkFrame found[CPROF_HEAP_MAX_FRAMES];
} CprofWalker;

void cprof_walk_set_up (void);
/* For the calling thread, which is @tid. */
void cprof_walker_reset (CprofWalker *walker, uint32_t tid);
void cprof_walk (CprofWalker *walker, const CprofWalkStart *start);
/* Writes the addresses of @n frames from @first on, as a CprofHeapRecord has them. */
void cprof_walker_list (const CprofWalker *walker, size_t first, size_t n, uint64_t *out);

/* To be called when code may have been replaced, and when memory becomes unreadable. */
void cprof_walk_forget_code (void);
void cprof_walk_forget_readable (void);
