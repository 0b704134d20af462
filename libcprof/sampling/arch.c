/* The tables for x86-64 and AArch64. */
#include "sampling/arch.h"

#include <elf.h>
#include <pthread.h>
#include <string.h>

static bool
x86_ends_in_call (const uint8_t *end)
{
  if (end[-5] == 0xe8)
    return true;

  /* An indirect call is 0xff with 2 in the middle of its ModRM byte, and two to seven bytes long.
   */
  for (int size = 2; size <= 7; size++)
    if (end[-size] == 0xff && (end[1 - size] & 0x38) == 0x10)
      return true;
  return false;
}

static bool
aarch64_ends_in_call (const uint8_t *end)
{
  uint32_t instruction;

  memcpy (&instruction, end - sizeof instruction, sizeof instruction);
  return (instruction & 0xfc000000) == 0x94000000     /* bl */
         || (instruction & 0xfeff0000) == 0xd63f0000; /* blr and its authenticating forms */
}

#define AARCH64_ORDER                                                                              \
  {                                                                                                \
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,  \
        26, 27, 28, 29, 30, 31, 32                                                                 \
  }

static const CprofArch arches[] = {
  {
      .elf_machine = EM_X86_64,
      .n_registers = 17,
      .pc = 16,
      .sp = 7,
      .fp = 6,
      .link = -1,
      .address_mask = UINT64_MAX,
      .perf_mask = 0xff01ff,
      .perf_order = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 },
      .sigreturn_code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", /* mov $15, %rax; syscall */
      .sigreturn_size = 9,
      .context_offset = 40, /* ucontext_t.uc_mcontext */
      .context_order = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 },
      .call_arguments = { 5, 4, 1, 10, 8, 9 },
      .ends_in_call = x86_ends_in_call,
  },
  {
      .elf_machine = EM_AARCH64,
      .n_registers = 33,
      .pc = 32,
      .sp = 31,
      .fp = 29,
      .link = 30,
      .address_mask = (UINT64_C (1) << 48) - 1,
      .perf_mask = (UINT64_C (1) << 33) - 1,
      .perf_order = AARCH64_ORDER,
      .sigreturn_code = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, #139; svc #0 */
      .sigreturn_size = 8,
      .context_offset = 128 + 184, /* past siginfo_t, ucontext_t.uc_mcontext.regs */
      .context_order = AARCH64_ORDER,
      .call_arguments = { 0, 1, 2, 3, 4, 5 },
      .ends_in_call = aarch64_ends_in_call,
  },
};

const CprofArch *
cprof_arch_for_machine (unsigned elf_machine)
{
  for (size_t i = 0; i < sizeof arches / sizeof *arches; i++)
    if (arches[i].elf_machine == elf_machine)
      return &arches[i];
  return NULL;
}

#if defined(__aarch64__)
static CprofArch native;

/* A signature fills the bits from the kernel's address size, which may be 36 to 52, up to bit 54.
 * XPACLRI clears just those, and does nothing on a processor that cannot sign. */
static void
find_address_mask (void)
{
  register uint64_t link __asm__("x30") = (UINT64_C (1) << 55) - 1;

  __asm__("hint #7" : "+r"(link));
  native.address_mask = link;
}

static void
describe_native (void)
{
  native = *cprof_arch_for_machine (EM_AARCH64);
  find_address_mask ();
}
#endif

const CprofArch *
cprof_arch_native (void)
{
#if defined(__x86_64__)
  return cprof_arch_for_machine (EM_X86_64);
#elif defined(__aarch64__)
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  pthread_once (&once, describe_native);
  return &native;
#else
#error "cprof samples on x86-64 and AArch64 only"
#endif
}

void
cprof_arch_load_registers (const CprofArch *arch, const uint64_t *sampled,
                           CprofRegisters *registers)
{
  for (unsigned i = 0; i < arch->n_registers; i++)
    registers->values[arch->perf_order[i]] = sampled[i];
  registers->known = (UINT64_C (1) << arch->n_registers) - 1;
}
