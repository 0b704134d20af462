/* Copies a thread's registers and the top of its stack. */
#include "preload/send.h"

#include <sys/uio.h>

#define SMALLEST_PAGE 4096
/* The usual limit of a stack. */
#define OWN_STACK_BYTES (8 << 20)

#if defined(__x86_64__)
#define CONTEXT_PC(context) ((uintptr_t) (context)->uc_mcontext.gregs[REG_RIP])
#define CONTEXT_SP(context) ((uintptr_t) (context)->uc_mcontext.gregs[REG_RSP])

static uint64_t *
copy_registers (uint64_t *out, const ucontext_t *context)
{
  static const uint8_t order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                   REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                   REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };

  for (size_t i = 0; i < sizeof order; i++)
    *out++ = context->uc_mcontext.gregs[order[i]];
  return out;
}
#elif defined(__aarch64__)
#define CONTEXT_PC(context) ((uintptr_t) (context)->uc_mcontext.pc)
#define CONTEXT_SP(context) ((uintptr_t) (context)->uc_mcontext.sp)

static uint64_t *
copy_registers (uint64_t *out, const ucontext_t *context)
{
  for (size_t i = 0; i < 31; i++)
    *out++ = context->uc_mcontext.regs[i];
  *out++ = CONTEXT_SP (context);
  *out++ = CONTEXT_PC (context);
  return out;
}
#endif

uintptr_t
cprof_capture_pc (const ucontext_t *context)
{
  return CONTEXT_PC (context);
}

/* The kernel reads the mask before it finds that the operation is not valid. */
bool
cprof_capture_is_readable (uintptr_t address)
{
  return CPROF_SYSCALL (SYS_rt_sigprocmask, -1, address, NULL, sizeof (uint64_t)) == -EINVAL;
}

/* For where a sandbox refuses the kernel's copy. It is only for the thread's own stack, since other
 * memory could be unmapped between the test and the reading. */
static size_t
copy_page_by_page (uint64_t *out, uintptr_t sp, size_t size)
{
  size_t done;

  for (done = 0; done + 8 <= size; done += 8)
    {
      if ((done == 0 || (sp + done) % SMALLEST_PAGE == 0) && !cprof_capture_is_readable (sp + done))
        break;
      out[done / 8] = *(const volatile uint64_t *) (sp + done);
    }
  return done;
}

/* A fiber's stack has an unknown end, and even a thread's own may have guard pages within. So the
 * kernel reads it, and stops at the first page that it cannot. */
size_t
cprof_capture_stack (uint64_t *out, const CprofHostThread *thread, uintptr_t sp, size_t room)
{
  size_t to_end = thread->stack_end - sp, size = to_end < room ? to_end : room;
  size_t first = SMALLEST_PAGE - sp % SMALLEST_PAGE;
  struct iovec to = { out, size };
  struct iovec from[] = { { (void *) sp, first < size ? first : size },
                          { (void *) (sp + first), first < size ? size - first : 0 } };
  long n_copied = CPROF_SYSCALL (SYS_process_vm_readv, thread->tid, &to, 1, from, 2, 0);

  if (n_copied >= 0)
    return n_copied & ~(size_t) 7;
  return n_copied != -EFAULT && to_end < OWN_STACK_BYTES && sp % 8 == 0
             ? copy_page_by_page (out, sp, size)
             : 0;
}

uint64_t *
cprof_capture (uint64_t *out, const CprofHostThread *thread, const ucontext_t *context,
               size_t stack_bytes)
{
  size_t size;

  *out++ = PERF_SAMPLE_REGS_ABI_64;
  out = copy_registers (out, context);
  size = cprof_capture_stack (out + 1, thread, CONTEXT_SP (context), stack_bytes);
  *out++ = size;
  out += size / 8;
  if (size > 0)
    *out++ = size;
  return out;
}
