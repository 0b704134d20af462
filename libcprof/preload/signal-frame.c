/* Moves a handler of the host's off the spare stack.
 *
 * The kernel starts a handler with SA_ONSTACK there, where without us it would have run on the
 * thread's own stack. So it gets a stub, which first moves the kernel's frame to where that would
 * have been. A stub stands for one handler for good, so it does no harm if the host gets hold of
 * it. */
#include "preload/timers.h"

#include <ucontext.h>

#if defined(__x86_64__)

#define N_STUBS 64
#define STUB_BYTES 16
#define RED_ZONE_BYTES 128
#define FRAME_ALIGNMENT 64
#define QUOTE(text) #text
#define TEXT_OF(macro) QUOTE (macro)

#pragma GCC visibility push(hidden)
extern const char cprof_signal_stubs[];
sighandler_t cprof_signal_stub_handlers[N_STUBS];
intptr_t cprof_signal_frame_move (ucontext_t *context);
#pragma GCC visibility pop

/* Only in a frame of the kernel's does the context directly follow the return address. */
/* clang-format off */
__asm__(".pushsection .text\n"
        ".balign " TEXT_OF (STUB_BYTES) "\n"
        "cprof_signal_stubs:\n"
        ".cfi_startproc\n"
        ".set .Lstub, 0\n"
        ".rept " TEXT_OF (N_STUBS) "\n"
        "  endbr64\n"
        "  mov cprof_signal_stub_handlers + 8 * .Lstub(%rip), %r11\n"
        "  jmp 1f\n"
        "  .balign " TEXT_OF (STUB_BYTES) "\n"
        "  .set .Lstub, .Lstub + 1\n"
        ".endr\n"
        "1:lea 8(%rsp), %rax\n"
        "  cmp %rax, %rdx\n"
        "  jne 2f\n"
        "  push %r11; .cfi_adjust_cfa_offset 8\n"
        "  push %rdi; .cfi_adjust_cfa_offset 8\n"
        "  push %rsi; .cfi_adjust_cfa_offset 8\n"
        "  mov %rdx, %rdi\n"
        "  call cprof_signal_frame_move\n"
        "  pop %rsi; .cfi_adjust_cfa_offset -8\n"
        "  pop %rdi; .cfi_adjust_cfa_offset -8\n"
        "  pop %r11; .cfi_adjust_cfa_offset -8\n"
        "  add %rax, %rsp\n"
        "  add %rax, %rsi\n"
        "  lea 8(%rsp), %rdx\n"
        "2:xor %eax, %eax\n"
        "  jmp *%r11\n"
        ".cfi_endproc\n"
        ".popsection");
/* clang-format on */

/* Copies the frame around @context if it is the first on the spare stack. Returns how far. */
intptr_t
cprof_signal_frame_move (ucontext_t *context)
{
  const stack_t *spare = cprof_host_thread != NULL ? &cprof_host_thread->spare_stack : NULL;
  uintptr_t frame = (uintptr_t) context - sizeof (void *), sp = context->uc_mcontext.gregs[REG_RSP];
  uintptr_t top, distance;

  if (spare == NULL || frame - (uintptr_t) spare->ss_sp >= spare->ss_size
      || sp - (uintptr_t) spare->ss_sp < spare->ss_size)
    return 0;
  top = (uintptr_t) spare->ss_sp + spare->ss_size;
  distance = (sp - RED_ZONE_BYTES - top) & -(uintptr_t) FRAME_ALIGNMENT;
  memcpy ((void *) (frame + distance), (void *) frame, top - frame);
  context = (ucontext_t *) ((uintptr_t) context + distance);
  if (context->uc_mcontext.fpregs != NULL)
    context->uc_mcontext.fpregs = (void *) ((uintptr_t) context->uc_mcontext.fpregs + distance);
  return (intptr_t) distance;
}

sighandler_t
cprof_signal_frame_wrap (sighandler_t handler)
{
  handler = cprof_signal_frame_unwrap (handler);
  for (size_t i = 0; i < N_STUBS; i++)
    {
      sighandler_t found = NULL;

      if (__atomic_compare_exchange_n (&cprof_signal_stub_handlers[i], &found, handler, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
          || found == handler)
        return (sighandler_t) ((uintptr_t) cprof_signal_stubs + i * STUB_BYTES);
    }
  return handler;
}

sighandler_t
cprof_signal_frame_unwrap (sighandler_t handler)
{
  size_t i = ((uintptr_t) handler - (uintptr_t) cprof_signal_stubs) / STUB_BYTES;

  return i < N_STUBS ? cprof_signal_stub_handlers[i] : handler;
}

#else

sighandler_t
cprof_signal_frame_wrap (sighandler_t handler)
{
  return handler;
}

sighandler_t
cprof_signal_frame_unwrap (sighandler_t handler)
{
  return handler;
}

#endif
