/* What the unwinder must know about each processor. It is data, so any machine can unwind either.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CPROF_MAX_REGISTERS 33

/* Register values by DWARF number. The program counter has a number of its own. */
typedef struct
{
  uint64_t values[CPROF_MAX_REGISTERS];
  uint64_t known; /* a bit for each value */
} CprofRegisters;

typedef struct
{
  uint16_t elf_machine;
  uint8_t n_registers;
  uint8_t pc;
  uint8_t sp;
  uint8_t fp;
  int8_t link;           /* where a call leaves its return address, or -1 for the stack */
  uint64_t address_mask; /* clears the signature from a return address */

  uint64_t perf_mask;                      /* sample_regs_user */
  uint8_t perf_order[CPROF_MAX_REGISTERS]; /* the DWARF number of each register in a sample */

  /* The code to which a signal handler returns, and where it finds the interrupted registers. */
  const char *sigreturn_code;
  uint8_t sigreturn_size;
  uint16_t context_offset; /* from the stack pointer */
  uint8_t context_order[CPROF_MAX_REGISTERS];

  uint8_t call_arguments[6]; /* the registers of a system call's arguments */

  /* Whether the eight bytes before @end finish with a call instruction. */
  bool (*ends_in_call) (const uint8_t *end);
} CprofArch;

/* Returns NULL for a processor that cannot be unwound. */
const CprofArch *cprof_arch_for_machine (unsigned elf_machine);
const CprofArch *cprof_arch_native (void);

/* Fills @registers from the values of a perf sample. */
void cprof_arch_load_registers (const CprofArch *arch, const uint64_t *sampled,
                                CprofRegisters *registers);
