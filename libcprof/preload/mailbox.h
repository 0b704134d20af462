/* The memory through which preloaded timers hand records to `cprof record`.
 *
 * It is a ring of slots that each hold whole records. Any writer may be killed or stopped halfway,
 * which would block a ring of bytes for good; here it only ties up one slot. */
#pragma once

#include "preload/records.h"

#include <stddef.h>

/* Its value is a path that opens the mailbox. */
#define CPROF_MAILBOX_VARIABLE "CPROF_MAILBOX"
/* Changes with the layout. */
#define CPROF_MAILBOX_MAGIC UINT64_C (0x31786f626c69616d)
#define CPROF_MAILBOX_MAX_SLOTS 8192
/* The room in a slot besides that for the stack: enough for a mapping with the longest path. */
#define CPROF_MAILBOX_SLOT_EXTRA 4608

typedef enum
{
  CPROF_SLOT_FREE,
  CPROF_SLOT_WRITING,
  CPROF_SLOT_READY,
} CprofSlotState;

typedef struct
{
  uint64_t time_ns;
  uint64_t size; /* of the records */
  uint64_t records[];
} CprofSlot;

/* The slots follow it. */
typedef struct
{
  uint64_t magic;
  uint64_t period_ns;
  uint32_t stack_bytes;
  uint32_t n_slots;
  uint32_t is_closed;
  uint32_t n_processes; /* that have loaded the library */
  uint64_t n_lost;      /* samples that found no free slot */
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
