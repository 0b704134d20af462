/* No function below the frame in question has saved the frame pointer, or the unwinder would have
 * found it. So the register still holds it, and each guess is tried as the register's value. */
#include "sampling/frame-search.h"

#include <elf.h>

#define MAX_GUESSES 64
#define PROLOGUE_BYTES 96

/* Unused local variables keep the records of earlier calls, whose chains are whole too. So the
 * search starts above the room that the function makes for them with `sub $N, %rsp`. */
static uint64_t
count_local_bytes (const CprofArch *arch, const CprofUnwoundFrame *frame)
{
  uint8_t code[PROLOGUE_BYTES];
  size_t size = arch->elf_machine == EM_X86_64 && frame->image != NULL
                    ? cprof_image_read_prologue (frame->image, frame->address, code, sizeof code)
                    : 0;
  uint64_t total = 0;

  for (size_t i = 0; i + 4 <= size; i++)
    {
      uint32_t amount = 0;

      if (memcmp (code + i, "\x48\x83\xec", 3) == 0)
        amount = code[i + 3];
      else if (memcmp (code + i, "\x48\x83\xc4\x80", 4) == 0) /* add $-128, %rsp */
        amount = 128;
      else if (i + 7 <= size && memcmp (code + i, "\x48\x81\xec", 3) == 0)
        memcpy (&amount, code + i + 3, sizeof amount);
      total += amount;
      /* A frame that is probed against stack clashes grows a page at a time. */
      if (amount != 0 && amount != 4096)
        break;
    }
  return total;
}

static bool
is_return_address (const CprofSpace *space, uint64_t address)
{
  const CprofMapping *mapping = cprof_space_find (space, address - 1);

  return mapping != NULL
         && (mapping->image == NULL
             || cprof_image_follows_call (mapping->image, address - mapping->bias));
}

void
cprof_unwind_with_search (const CprofArch *arch, const CprofSpace *space,
                          const CprofRegisters *registers, const CprofStackCopy *stack,
                          CprofUnwound *unwound)
{
  CprofRegisters guessed = *registers;
  uint64_t record, return_address;
  unsigned n_guesses = 0;

  cprof_unwind (arch, space, registers, stack, unwound);
  if (unwound->end != CPROF_UNWOUND_CUT || unwound->sp_without_fp == 0)
    return;

  record =
      unwound->sp_without_fp + count_local_bytes (arch, &unwound->frames[unwound->n_frames - 1]);
  guessed.known |= UINT64_C (1) << arch->fp;
  for (; n_guesses < MAX_GUESSES && cprof_stack_copy_read (stack, record + 8, &return_address);
       record += 8)
    if (is_return_address (space, return_address & arch->address_mask))
      {
        guessed.values[arch->fp] = record;
        cprof_unwind (arch, space, &guessed, stack, unwound);
        if (unwound->end == CPROF_UNWOUND_WHOLE)
          return;
        n_guesses++;
      }
  cprof_unwind (arch, space, registers, stack, unwound);
}
