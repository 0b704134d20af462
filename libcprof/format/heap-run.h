/* The entries of a HEAP_RUN record, which holds allocations and frees in a few bytes each. */
#pragma once

#include "base/varint.h"

#include <math.h>

#define CPROF_HEAP_ENTRY_MAX_SIZE (4 * CPROF_MAX_VARINT_SIZE)

typedef enum
{
  CPROF_HEAP_FORM_ALLOC,
  CPROF_HEAP_FORM_FREE,
  CPROF_HEAP_FORM_TEMPORARY, /* a free with CPROF_FREE_TEMPORARY */
  CPROF_HEAP_FORM_THREAD,    /* the entries after it are of the thread @block */
} CprofHeapForm;

typedef struct
{
  CprofHeapForm form;
  int64_t time_ns;
  uint64_t block;
  uint64_t bytes; /* these two are 0 in a free */
  uint32_t stack;
} CprofHeapEntry;

/* How many allocations a sampled one of @bytes stands for. */
static inline double
cprof_heap_weight (uint64_t bytes, uint64_t interval)
{
  return interval == 0 ? 1 : -1 / expm1 (-(double) (bytes > 0 ? bytes : 1) / (double) interval);
}

/* @last_ns is the time of the previous entry, or of the run. Returns the end. */
static inline uint8_t *
cprof_heap_entry_encode (uint8_t *out, int64_t last_ns, const CprofHeapEntry *entry)
{
  out = cprof_put_varint (out, (uint64_t) (entry->time_ns - last_ns) << 2 | entry->form);
  out = cprof_put_varint (out, entry->block);
  if (entry->form != CPROF_HEAP_FORM_ALLOC)
    return out;
  return cprof_put_varint (cprof_put_varint (out, entry->bytes), entry->stack);
}

/* Replaces @entry, whose time is the previous one's, by that at *@next. Returns false if the bytes
 * make no sense. */
static inline bool
cprof_heap_entry_decode (const uint8_t **next, const uint8_t *end, CprofHeapEntry *entry)
{
  uint64_t head, stack = 0;

  entry->bytes = 0;
  if (!cprof_get_varint (next, end, &head)
      || __builtin_add_overflow (entry->time_ns, head >> 2, &entry->time_ns)
      || !cprof_get_varint (next, end, &entry->block))
    return false;
  entry->form = (CprofHeapForm) (head & 3);
  if (entry->form == CPROF_HEAP_FORM_ALLOC
      && (!cprof_get_varint (next, end, &entry->bytes) || !cprof_get_varint (next, end, &stack)))
    return false;
  entry->stack = stack;
  return stack <= UINT32_MAX;
}
