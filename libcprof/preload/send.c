/* Writes samples, mappings and names into the mailbox, mostly from a signal handler. */
#include "preload/send.h"

#include "base/proc-maps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define MAX_RANGES 4096
#define SMALLEST_PAGE 4096

static CprofMailbox *mailbox;

/* The code that the collector has been told about. Whoever sets is_busy may change the rest; a
 * reader that races with it at worst sends the mappings once more, or one sample late. */
static struct
{
  bool is_busy;
  size_t n_ranges;
  uintptr_t starts[MAX_RANGES];
  uintptr_t ends[MAX_RANGES];
  char buffer[CPROF_MAPS_BUFFER_SIZE];
} sent;

typedef struct
{
  CprofSlot *slot;
  uint32_t *state;
  CprofPerfOrigin origin;
} Letter;

uint64_t
cprof_send_open (void)
{
  const char *path = secure_getenv (CPROF_MAILBOX_VARIABLE);
  CprofMailbox *mapped = MAP_FAILED;
  struct stat status;
  int fd;

  /* Once the recording is over, the path may lead to some other file. */
  if (path == NULL || stat (path, &status) != 0 || !S_ISREG (status.st_mode)
      || (size_t) status.st_size < sizeof *mapped || (fd = open (path, O_RDWR | O_CLOEXEC)) < 0)
    return 0;
  mapped = mmap (NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close (fd);
  if (mapped == MAP_FAILED)
    return 0;
  if (mapped->magic != CPROF_MAILBOX_MAGIC)
    {
      munmap (mapped, status.st_size);
      return 0;
    }

  mailbox = mapped;
  __atomic_fetch_add (&mailbox->n_processes, 1, __ATOMIC_RELAXED);
  return mailbox->period_ns;
}

bool
cprof_send_is_closed (void)
{
  return __atomic_load_n (&mailbox->is_closed, __ATOMIC_RELAXED);
}

/* Takes the first free slot, so that few of them ever become resident. */
static bool
begin_letter (Letter *letter)
{
  struct timespec now;

  for (uint32_t i = 0; i < mailbox->n_slots; i++)
    {
      uint32_t expected = CPROF_SLOT_FREE;

      if (__atomic_load_n (&mailbox->states[i], __ATOMIC_RELAXED) != expected
          || !__atomic_compare_exchange_n (&mailbox->states[i], &expected, CPROF_SLOT_WRITING,
                                           false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        continue;

      /* Not through libc, where another preloaded library may stand in for the clock. */
      syscall (SYS_clock_gettime, CLOCK_MONOTONIC, &now);
      *letter = (Letter){ cprof_mailbox_slot (mailbox, mailbox->stack_bytes, i),
                          &mailbox->states[i],
                          { getpid (), syscall (SYS_gettid),
                            now.tv_sec * UINT64_C (1000000000) + now.tv_nsec } };
      *letter->slot = (CprofSlot){ letter->origin.time_ns, 0 };
      return true;
    }
  letter->slot = NULL;
  return false;
}

static void
post_letter (Letter *letter)
{
  if (letter->slot != NULL)
    __atomic_store_n (letter->state, CPROF_SLOT_READY, __ATOMIC_RELEASE);
}

/* Appends a record that is not a sample. Returns false if the slot has no room for it. */
static bool
append (Letter *letter, struct perf_event_header *record, size_t record_size, const char *text)
{
  size_t length = text != NULL ? strlen (text) : 0;
  size_t text_size = text != NULL ? (length + 8) & ~(size_t) 7 : 0;
  size_t room = cprof_mailbox_slot_size (mailbox->stack_bytes) - sizeof *letter->slot;
  char *out = (char *) letter->slot->records + letter->slot->size;

  record->size = record_size + text_size + sizeof letter->origin;
  if (letter->slot->size + record->size > room)
    return false;

  out = mempcpy (out, record, record_size);
  if (text != NULL)
    memcpy (memset (out, 0, text_size), text, length + 1);
  memcpy (out + text_size, &letter->origin, sizeof letter->origin);
  letter->slot->size += record->size;
  return true;
}

void
cprof_send_name (CprofSender *sender, bool is_exec)
{
  CprofPerfComm record = { { PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0 } };
  char name[CPROF_COMM_SIZE] = "";
  Letter letter;

  syscall (SYS_prctl, PR_GET_NAME, name, 0L, 0L, 0L);
  if ((!is_exec && strcmp (name, sender->name) == 0) || !begin_letter (&letter))
    return;
  record.pid = letter.origin.pid;
  record.tid = letter.origin.tid;
  append (&letter, &record.header, sizeof record, name);
  post_letter (&letter);
  memcpy (sender->name, name, sizeof name);
}

void
cprof_send_task (uint32_t type, uint32_t parent_pid)
{
  CprofPerfTask record = { { type }, .parent_pid = parent_pid, .parent_tid = parent_pid };
  Letter letter;

  if (!begin_letter (&letter))
    return;
  record.pid = letter.origin.pid;
  record.tid = letter.origin.tid;
  record.time_ns = letter.origin.time_ns;
  append (&letter, &record.header, sizeof record, NULL);
  post_letter (&letter);
}

static void
send_mapping (const CprofMapsEntry *entry, void *data)
{
  Letter *letter = data;
  CprofPerfMapping record = { { PERF_RECORD_MMAP2 }, letter->origin.pid,        letter->origin.tid,
                              entry->start,          entry->end - entry->start, entry->offset,
                              .inode = entry->inode };
  size_t n = __atomic_load_n (&sent.n_ranges, __ATOMIC_RELAXED);

  while (letter->slot != NULL && !append (letter, &record.header, sizeof record, entry->path))
    {
      post_letter (letter);
      begin_letter (letter);
    }
  if (letter->slot == NULL)
    return;

  /* Past the table's end, the last range grows to cover the rest. */
  if (n < MAX_RANGES)
    sent.starts[n++] = entry->start;
  sent.ends[n - 1] = entry->end;
  __atomic_store_n (&sent.n_ranges, n, __ATOMIC_RELEASE);
}

/* The process may be gone before the collector could look at its mappings. */
static void
send_mappings_unless_known (uintptr_t pc)
{
  size_t n_ranges = __atomic_load_n (&sent.n_ranges, __ATOMIC_ACQUIRE);
  Letter letter;

  for (size_t i = 0; i < n_ranges; i++)
    if (pc >= sent.starts[i] && pc < sent.ends[i])
      return;
  if (__atomic_exchange_n (&sent.is_busy, true, __ATOMIC_ACQUIRE))
    return;

  if (begin_letter (&letter))
    {
      cprof_send_forget_mappings (false);
      cprof_maps_read ("/proc/thread-self/maps", sent.buffer, send_mapping, &letter);
      post_letter (&letter);
    }
  __atomic_store_n (&sent.is_busy, false, __ATOMIC_RELEASE);
}

void
cprof_send_forget_mappings (bool is_new_process)
{
  __atomic_store_n (&sent.n_ranges, 0, __ATOMIC_RELAXED);
  if (is_new_process)
    sent.is_busy = false;
}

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

/* A coroutine's or a signal handler's stack has an unknown end, so the kernel must do the reading.
 * Returns how much it could. */
static size_t
copy_unknown_stack (void *out, uintptr_t sp, size_t size)
{
  size_t first = SMALLEST_PAGE - sp % SMALLEST_PAGE;
  struct iovec to = { out, size };
  struct iovec from[] = { { (void *) sp, first < size ? first : size },
                          { (void *) (sp + first), first < size ? size - first : 0 } };
  long n_copied = syscall (SYS_process_vm_readv, syscall (SYS_gettid), &to, 1L, from, 2L, 0L);

  return n_copied > 0 ? n_copied : 0;
}

static size_t
copy_stack (uint64_t *out, const CprofSender *sender, uintptr_t sp)
{
  size_t size = mailbox->stack_bytes;

  if (sp < sender->stack_start || sp >= sender->stack_end || sp % 8 != 0)
    return copy_unknown_stack (out, sp, size) & ~(size_t) 7;

  /* Not memcpy(): a sanitizer in the host would object to reading between variables. */
  size = sender->stack_end - sp < size ? sender->stack_end - sp : size;
  for (size_t i = 0; i < size / 8; i++)
    out[i] = ((const volatile uint64_t *) sp)[i];
  return size & ~(size_t) 7;
}

void
cprof_send_sample (CprofSender *sender, const ucontext_t *context, uint64_t n_periods)
{
  CprofPerfSample *sample;
  uint64_t *out, stack_size;
  Letter letter;

  send_mappings_unless_known (CONTEXT_PC (context));
  cprof_send_name (sender, false);
  if (!begin_letter (&letter))
    {
      __atomic_fetch_add (&mailbox->n_lost, 1, __ATOMIC_RELAXED);
      return;
    }

  sample = (CprofPerfSample *) letter.slot->records;
  out = (uint64_t *) (sample + 1);
  *out++ = PERF_SAMPLE_REGS_ABI_64;
  out = copy_registers (out, context);
  stack_size = copy_stack (out + 1, sender, CONTEXT_SP (context));
  *out++ = stack_size;
  out += stack_size / 8;
  if (stack_size > 0)
    *out++ = stack_size;

  letter.slot->size = (char *) out - (char *) sample;
  *sample = (CprofPerfSample){ { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, letter.slot->size },
                               letter.origin,
                               n_periods * mailbox->period_ns };
  post_letter (&letter);
}
