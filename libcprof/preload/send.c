/* Writes records into the mailbox's slots. */
#include "preload/send.h"

#include <sys/prctl.h>
#include <time.h>

static int (*vdso_clock) (clockid_t clock, struct timespec *now);

uint64_t
cprof_send_read_clock (clockid_t clock)
{
  struct timespec now = { 0 };

  CPROF_SYSCALL (SYS_clock_gettime, clock, &now);
  return now.tv_sec * UINT64_C (1000000000) + now.tv_nsec;
}

/* The kernel's own, since the C library's may be replaced by one that fakes the time. */
void
cprof_send_find_clock (void)
{
  vdso_clock = cprof_real_first ("__vdso_clock_gettime");
  if (vdso_clock == NULL)
    vdso_clock = cprof_real_first ("__kernel_clock_gettime");
}

uint64_t
cprof_send_now_ns (void)
{
  struct timespec now;

  if (vdso_clock == NULL || vdso_clock (CLOCK_MONOTONIC, &now) != 0)
    return cprof_send_read_clock (CLOCK_MONOTONIC);
  return now.tv_sec * UINT64_C (1000000000) + now.tv_nsec;
}

bool
cprof_send_is_on_standby (void)
{
  return __atomic_load_n (&cprof_host.mailbox->is_on_standby, __ATOMIC_RELAXED);
}

/* Takes the first free slot, so that few of them ever become resident. */
bool
cprof_letter_begin (CprofLetter *letter, const CprofHostThread *thread)
{
  CprofMailbox *mailbox = cprof_host.mailbox;
  uint32_t writing = CPROF_SLOT_WRITING | thread->tid << CPROF_SLOT_STATE_BITS;

  letter->slot = NULL;
  if (cprof_send_is_on_standby ())
    return false;
  for (uint32_t i = 0; i < mailbox->n_slots; i++)
    {
      uint32_t expected = CPROF_SLOT_FREE;

      if (__atomic_load_n (&mailbox->states[i], __ATOMIC_RELAXED) != expected
          || !__atomic_compare_exchange_n (&mailbox->states[i], &expected, writing, false,
                                           __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        continue;

      *letter = (CprofLetter){ cprof_mailbox_slot (mailbox, mailbox->stack_bytes, i),
                               &mailbox->states[i],
                               { cprof_host.pid, thread->tid, cprof_send_now_ns () } };
      *letter->slot = (CprofSlot){ letter->origin.time_ns, 0 };
      return true;
    }
  return false;
}

void
cprof_letter_post (CprofLetter *letter)
{
  if (letter->slot != NULL)
    __atomic_store_n (letter->state, CPROF_SLOT_READY, __ATOMIC_RELEASE);
}

bool
cprof_letter_append (CprofLetter *letter, struct perf_event_header *record, size_t record_size,
                     const char *text)
{
  size_t length = text != NULL ? strlen (text) : 0;
  size_t text_size = text != NULL ? (length + 8) & ~(size_t) 7 : 0;
  size_t room = cprof_mailbox_slot_size (cprof_host.mailbox->stack_bytes) - sizeof *letter->slot;
  char *out = (char *) letter->slot->records + letter->slot->size;

  record->size = record_size + text_size + sizeof letter->origin;
  if (letter->slot->size + record->size > room)
    return false;

  memcpy (out, record, record_size);
  out += record_size;
  if (text != NULL)
    memcpy (memset (out, 0, text_size), text, length + 1);
  memcpy (out + text_size, &letter->origin, sizeof letter->origin);
  letter->slot->size += record->size;
  return true;
}

void
cprof_send_name (CprofHostThread *thread, bool is_exec)
{
  CprofPerfComm record = { { PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0 },
                           cprof_host.pid,
                           thread->tid };
  char name[CPROF_COMM_SIZE] = "";
  CprofLetter letter;

  CPROF_SYSCALL (SYS_prctl, PR_GET_NAME, name);
  if ((!is_exec && strcmp (name, thread->name) == 0) || !cprof_letter_begin (&letter, thread))
    return;
  cprof_letter_append (&letter, &record.header, sizeof record, name);
  cprof_letter_post (&letter);
  memcpy (thread->name, name, sizeof name);
}

void
cprof_send_task (const CprofHostThread *thread, uint32_t type, uint32_t parent_pid)
{
  struct
  {
    CprofPerfTask task;
    uint64_t cpu_ns; /* only in an exit, and unlike the kernel's */
  } record = { { { type }, cprof_host.pid, parent_pid, thread->tid, parent_pid },
               cprof_send_read_clock (CLOCK_THREAD_CPUTIME_ID) };
  CprofLetter letter;

  if (!cprof_letter_begin (&letter, thread))
    return;
  record.task.time_ns = letter.origin.time_ns;
  cprof_letter_append (&letter, &record.task.header,
                       type == PERF_RECORD_EXIT ? sizeof record : sizeof record.task, NULL);
  cprof_letter_post (&letter);
}

void
cprof_send_sample (CprofHostThread *thread, const ucontext_t *context, uint64_t weight)
{
  CprofPerfSample *sample;
  CprofLetter letter;
  uint64_t *end;

  cprof_send_mappings (thread, cprof_capture_pc (context));
  cprof_send_name (thread, false);
  if (!cprof_letter_begin (&letter, thread))
    {
      __atomic_fetch_add (&cprof_host.mailbox->n_lost, 1, __ATOMIC_RELAXED);
      return;
    }

  sample = (CprofPerfSample *) letter.slot->records;
  end = cprof_capture ((uint64_t *) (sample + 1), thread, context, cprof_host.mailbox->stack_bytes);
  letter.slot->size = (char *) end - (char *) sample;
  *sample = (CprofPerfSample){ { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, letter.slot->size },
                               letter.origin,
                               weight };
  cprof_letter_post (&letter);
}
