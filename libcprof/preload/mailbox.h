/* The memory through which the preloaded library hands records to `cprof record`.
 *
 * It is a ring of slots that each hold whole records. Any writer may be killed or stopped halfway,
 * which would block a ring of bytes for good; here it only ties up one slot, which the collector
 * frees once the writer is gone. */
#pragma once

#include "preload/lock-notes.h"
#include "preload/reason.h"
#include "preload/records.h"

#include <stddef.h>
#include <string.h>

/* Its value is a path that opens the mailbox. */
#define CPROF_MAILBOX_VARIABLE "CPROF_MAILBOX"
/* Changes with the layout. */
#define CPROF_MAILBOX_MAGIC UINT64_C (0x33786f626c69616d)
#define CPROF_MAILBOX_MAX_SLOTS 8192
/* The room in a slot besides that for the stack: enough for a mapping with the longest path. */
#define CPROF_MAILBOX_SLOT_EXTRA 4608

typedef enum
{
  CPROF_SLOT_FREE,
  CPROF_SLOT_WRITING,
  CPROF_SLOT_READY,
} CprofSlotState;

/* While a slot is being written, its state has the writer's thread id above this many bits. */
#define CPROF_SLOT_STATE_BITS 2

typedef struct
{
  uint64_t time_ns;
  uint64_t size; /* of the records */
  uint64_t records[];
} CprofSlot;

/* What the library is to do in its hosts. */
typedef enum
{
  CPROF_FEATURE_TIMERS = 1 << 0,
  CPROF_FEATURE_HEAP = 1 << 1,
  CPROF_FEATURE_LOCKS = 1 << 2,
} CprofFeatureFlags;

/* The programs that were left alone for one reason. */
typedef struct
{
  uint32_t is_used;
  uint32_t has_others;
  char program[32]; /* the first */
} CprofReasonNote;

/* The slots follow it. */
typedef struct
{
  uint64_t magic;
  uint64_t period_ns;
  uint32_t features;          /* CprofFeatureFlags */
  uint32_t n_seccomp_filters; /* of the collector, which has tried them */
  uint32_t stack_bytes;
  uint32_t n_slots;
  uint32_t is_closed;
  uint32_t is_on_standby;    /* perf does the recording, so the timers run but nothing is sent */
  uint64_t other_bytes;      /* what the features map besides */
  char heap_path[48];        /* opens the CprofHeapArea */
  uint64_t lock_ring_offset; /* from the start of the mailbox, or 0 */
  uint64_t n_lost;           /* samples that found no free slot */
  CprofReasonNote notes[CPROF_N_REASONS];
  uint32_t states[CPROF_MAILBOX_MAX_SLOTS];
} CprofMailbox;

static inline size_t
cprof_mailbox_slot_size (size_t stack_bytes)
{
  return stack_bytes + CPROF_MAILBOX_SLOT_EXTRA;
}

static inline CprofSlot *
cprof_mailbox_slot (CprofMailbox *mailbox, size_t stack_bytes, size_t index)
{
  return (CprofSlot *) ((char *) (mailbox + 1) + index * cprof_mailbox_slot_size (stack_bytes));
}

/* Notes that the program at @path is left alone. */
static inline void
cprof_mailbox_note (CprofMailbox *mailbox, CprofReason reason, const char *path)
{
  CprofReasonNote *note = &mailbox->notes[reason];
  const char *name = path;
  size_t length;

  for (; *path != '\0'; path++)
    if (*path == '/')
      name = path + 1;
  length = strlen (name) < sizeof note->program ? strlen (name) : sizeof note->program - 1;
  if (!__atomic_exchange_n (&note->is_used, 1, __ATOMIC_RELAXED))
    memcpy (note->program, name, length);
  else if (note->program[0] != '\0' && memcmp (note->program, name, length) != 0)
    note->has_others = 1;
}
