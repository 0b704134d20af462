/* Steps from frame to frame, until it meets the thread's last stack. */
#include "preload/walk.h"

#include "preload/frame-rule.h"
#include "preload/send.h"

#define PAGE_BYTES 4096
/* The usual limit of a stack. What lies deeper is probed at each walk. */
#define OWN_STACK_BYTES (8 << 20)
#define CACHE_BITS 14
#if defined(__x86_64__)
#define ADDRESS_MASK UINTPTR_MAX
#else
#define ADDRESS_MASK ((UINT64_C (1) << 48) - 1) /* without the signature */
#endif

/* An entry that two threads wrote at once matches no key. */
typedef struct
{
  uint64_t key_xor_step;
  uint64_t step;
} CachedStep;

static CachedStep cache[1 << CACHE_BITS][2] __attribute__ ((aligned (32)));
static uint32_t code_serial, guard_serial;
static CprofLoadedObject library;

void
cprof_walk_set_up (void)
{
  library = cprof_loaded_object ((uintptr_t) cprof_walk);
}

void
cprof_walk_forget_code (void)
{
  __atomic_fetch_add (&code_serial, 1, __ATOMIC_RELAXED);
}

void
cprof_walk_forget_readable (void)
{
  __atomic_fetch_add (&guard_serial, 1, __ATOMIC_RELAXED);
}

static void
forget_readable (CprofWalker *walker)
{
  walker->readable_start = walker->stack_end;
  walker->floor = walker->stack_end > OWN_STACK_BYTES ? walker->stack_end - OWN_STACK_BYTES : 0;
  walker->is_reusable = false;
}

void
cprof_walker_reset (CprofWalker *walker, uint32_t tid)
{
  walker->tid = tid;
  walker->stack_end = cprof_host_thread != NULL ? cprof_host_thread->stack_end & ~(uintptr_t) 7 : 0;
  forget_readable (walker);
}

static __attribute__ ((noinline)) CprofFrameStep
load_step (const CprofWalker *walker, CachedStep *set, uint64_t key, uintptr_t address)
{
  CprofFrameStep step = cprof_frame_step (address);

  /* Without perf, nobody else tells the collector where code lies. */
  if (cprof_host_has (CPROF_FEATURE_TIMERS))
    cprof_send_mappings (&(CprofHostThread){ .tid = walker->tid }, address);
  set[1] = set[0];
  set[0] = (CachedStep){ key ^ step.bits, step.bits };
  return step;
}

static inline CprofFrameStep
find_step (const CprofWalker *walker, uintptr_t address)
{
  CachedStep *set = cache[(address ^ address >> CACHE_BITS) & ((1 << CACHE_BITS) - 1)];
  uint64_t key = address ^ (uint64_t) walker->code_serial << 48;

  for (int i = 0; i < 2; i++)
    {
      uint64_t step = __atomic_load_n (&set[i].step, __ATOMIC_RELAXED);

      if (__builtin_expect (
              (__atomic_load_n (&set[i].key_xor_step, __ATOMIC_RELAXED) ^ step) == key, 1))
        return (CprofFrameStep){ .bits = step };
    }
  return load_step (walker, set, key, address);
}

/* A fiber's stack has an unknown end and may be unmapped later, so only the thread's own is
 * remembered. */
static __attribute__ ((noinline)) bool
probe (CprofWalker *walker, uintptr_t address)
{
  uintptr_t page = address & ~(uintptr_t) (PAGE_BYTES - 1);

  while (address >= walker->floor && address < walker->readable_start)
    {
      uintptr_t below = (walker->readable_start - 1) & ~(uintptr_t) (PAGE_BYTES - 1);

      if (!cprof_capture_is_readable (below))
        walker->floor = walker->readable_start;
      else if ((walker->readable_start = below) == page)
        return true;
    }

  walker->is_reusable = false;
  if (page == 0 || (page != walker->probed_page && !cprof_capture_is_readable (page)))
    return false;
  walker->probed_page = page;
  return true;
}

static inline bool
can_read (CprofWalker *walker, const uintptr_t *slot)
{
  uintptr_t address = (uintptr_t) slot;

  return __builtin_expect (address >= walker->readable_start && address < walker->stack_end, 1)
         || probe (walker, address);
}

/* Fills in the rest of @frame, and turns @at into its caller's registers. */
static inline bool
step_out (CprofWalker *walker, CprofWalkFrame *frame, CprofFrameStep step, CprofWalkStart *at)
{
  const uintptr_t *base = (const uintptr_t *) (step.flags & CPROF_STEP_USES_FP ? at->fp : at->sp);
  const uintptr_t *sp = base + step.sp_words;

  if (!(step.flags & CPROF_STEP_IS_POSSIBLE) || (uintptr_t) base % 8 != 0)
    return false;
  if (__builtin_expect (step.flags & CPROF_STEP_LOADS_SP, 0))
    {
      if (!can_read (walker, sp) || *sp % 8 != 0)
        return false;
      sp = (const uintptr_t *) *sp;
    }
  /* Only a signal handler may run on another stack. */
  if ((uintptr_t) sp <= at->sp && !(step.flags & CPROF_STEP_IS_SIGNAL))
    return false;

  frame->fp_slot = frame->pc_slot =
      (step.flags & CPROF_STEP_PC_AT_BASE ? base : sp) + step.pc_words;
  if (step.flags & CPROF_STEP_LOADS_FP)
    frame->fp_slot = (step.flags & CPROF_STEP_FP_AT_BASE ? base : sp) + step.fp_words;
  if (!can_read (walker, frame->pc_slot) || !can_read (walker, frame->fp_slot))
    return false;
  frame->saved_pc = *frame->pc_slot;
  frame->saved_fp = *frame->fp_slot;

  at->pc = (frame->saved_pc & ADDRESS_MASK) - !(step.flags & CPROF_STEP_IS_SIGNAL);
  at->sp = (uintptr_t) sp;
  at->fp = step.flags & CPROF_STEP_LOADS_FP ? frame->saved_fp : at->fp;
  return frame->saved_pc != 0;
}

/* Reads only what a step from @frame would. */
static inline bool
has_same_caller (const CprofWalkFrame *frame)
{
  if (__builtin_expect (frame->step_flags & CPROF_STEP_LOADS_SP, 0)
      && ((const uintptr_t *) (frame->step_flags & CPROF_STEP_USES_FP ? frame->fp
                                                                      : frame->sp))[frame->sp_words]
             != frame[-1].sp)
    return false;
  return *frame->pc_slot == frame->saved_pc && *frame->fp_slot == frame->saved_fp;
}

/* Returns whether the last stack, from its frame *@n_left - 1 outwards, is the rest of this one.
 * It lowers *@n_left past the frames that cannot be. */
static inline bool
meets_last (const CprofWalkFrame *frames, size_t *n_left, const CprofWalkStart *at)
{
  const CprofWalkFrame *frame;

  while (*n_left > 0 && frames[*n_left - 1].sp < at->sp)
    --*n_left;
  if (*n_left == 0)
    return false;
  frame = &frames[*n_left - 1];
  if (frame->sp != at->sp || frame->address != at->pc || (frame->needs_fp && frame->fp != at->fp))
    return false;

  for (; frame > frames; frame--)
    if (!has_same_caller (frame))
      {
        *n_left = frame - frames;
        return false;
      }
  return true;
}

static inline void
keep_found (CprofWalker *walker, size_t n_kept, size_t n_found)
{
  CprofWalkFrame *frame = walker->frames + n_kept;
  bool needs_fp = n_kept > 0 && frame[-1].needs_fp;

  walker->n_kept = n_kept;
  walker->n_frames = n_kept + n_found;
  for (; n_found > 0; frame++)
    {
      *frame = walker->found[--n_found];
      /* In most code it is an ordinary register, whose changes say nothing of the callers. */
      if (!needs_fp)
        {
          frame->fp_slot = frame->pc_slot;
          frame->saved_fp = frame->saved_pc;
        }
      frame->needs_fp = needs_fp = (frame->step_flags & CPROF_STEP_USES_FP)
                                   || (needs_fp && !(frame->step_flags & CPROF_STEP_LOADS_FP));
    }
}

static inline void
catch_up (CprofWalker *walker)
{
  uint32_t code = __atomic_load_n (&code_serial, __ATOMIC_RELAXED);
  uint32_t guards = __atomic_load_n (&guard_serial, __ATOMIC_RELAXED);

  walker->has_new_code = walker->code_serial != code;
  if (walker->has_new_code || walker->guard_serial != guards)
    forget_readable (walker);
  walker->code_serial = code;
  walker->guard_serial = guards;
}

void
cprof_walk (CprofWalker *walker, const CprofWalkStart *start)
{
  CprofWalkStart at = { start->pc, start->sp, start->fp, start->caller };
  size_t n_found = 0, n_left;

  catch_up (walker);
  n_left = walker->is_reusable ? walker->n_frames : 0;
  walker->is_reusable = true;
  walker->probed_page = 0;

  while (n_found < CPROF_HEAP_MAX_FRAMES)
    {
      CprofWalkFrame *frame = &walker->found[n_found];
      CprofFrameStep step;

      if (meets_last (walker->frames, &n_left, &at) && n_left + n_found <= CPROF_HEAP_MAX_FRAMES)
        {
          keep_found (walker, n_left, n_found);
          return;
        }

      step = find_step (walker, at.pc);
      frame->address = at.pc;
      frame->sp = at.sp;
      frame->fp = at.fp;
      frame->sp_words = step.sp_words;
      frame->step_flags = step.flags;
      n_found += n_found > 0
                 || (at.caller != 0 ? at.pc + 1 == at.caller
                                    : !cprof_loaded_object_holds (&library, at.pc));
      /* These ends depend on nothing that a later walk fails to check. */
      if ((step.flags & CPROF_STEP_IS_OUTERMOST)
          || ((step.flags & CPROF_STEP_USES_FP) && at.fp == 0))
        {
          walker->is_whole = step.flags & CPROF_STEP_IS_OUTERMOST;
          keep_found (walker, 0, n_found);
          return;
        }
      if (!step_out (walker, frame, step, &at))
        break;
    }
  walker->is_reusable = walker->is_whole = false;
  keep_found (walker, 0, n_found);
}

void
cprof_walker_list (const CprofWalker *walker, size_t first, size_t n, uint64_t *out)
{
  for (const CprofWalkFrame *frame = walker->frames + first; n-- > 0; frame++)
    /* A handler returns to the trampoline's first instruction, which no call precedes. */
    *out++ = cprof_loaded_object_holds (&library, frame->address)
                 ? CPROF_HEAP_HIDDEN_FRAME
                 : frame->address + ((frame->step_flags & CPROF_STEP_IS_SIGNAL) != 0);
}
