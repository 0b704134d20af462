/* Evaluates the DWARF expressions of call-frame rules against a saved stack. */
#pragma once

#include "sampling/arch.h"

#include <elfutils/libdw.h>
#include <string.h>

/* The top of a thread's stack as it was when sampled. */
typedef struct
{
  const uint8_t *bytes;
  uint64_t address; /* of the first byte */
  size_t size;
} CprofStackCopy;

/* Returns false if the word at @address lies outside the copy. */
static inline bool
cprof_stack_copy_read (const CprofStackCopy *stack, uint64_t address, uint64_t *value)
{
  uint64_t offset = address - stack->address;

  if (stack->size < sizeof *value || offset > stack->size - sizeof *value)
    return false;
  memcpy (value, stack->bytes + offset, sizeof *value);
  return true;
}

/* Gives the value that @ops leave on top. Returns false if they need an unknown register or memory
 * outside @stack, are malformed, or do not end. */
bool cprof_expression_evaluate (const Dwarf_Op *ops, size_t n_ops, const CprofRegisters *registers,
                                const CprofStackCopy *stack, uint64_t cfa, uint64_t *result);
