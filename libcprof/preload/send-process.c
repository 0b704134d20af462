/* Tells the collector of the host's command line and peak size, as the host may be gone before the
 * collector could look. */
#include "preload/send.h"

#include <fcntl.h>

#define STATUS_PATH "/proc/thread-self/status"

static void
send_file (const CprofHostThread *thread, uint32_t type, const char *path)
{
  CprofPerfProcess *record;
  CprofLetter letter;
  size_t room, padded;
  long fd, length = 0;

  if (!cprof_letter_begin (&letter, thread))
    return;
  record = (CprofPerfProcess *) letter.slot->records;
  room = cprof_mailbox_slot_size (cprof_host.mailbox->stack_bytes) - sizeof *letter.slot
         - sizeof *record - sizeof letter.origin;
  if (room > CPROF_MAX_COMMAND_BYTES)
    room = CPROF_MAX_COMMAND_BYTES;

  fd = CPROF_SYSCALL (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (fd >= 0)
    {
      length = CPROF_SYSCALL (SYS_read, fd, record + 1, room);
      CPROF_SYSCALL (SYS_close, fd);
    }
  if (length < 0)
    length = 0;

  padded = (length + 7) & ~(size_t) 7;
  memcpy ((char *) (record + 1) + padded, &letter.origin, sizeof letter.origin);
  letter.slot->size = sizeof *record + padded + sizeof letter.origin;
  *record = (CprofPerfProcess){
    { type, 0, letter.slot->size },
    length,
    cprof_send_read_clock (CLOCK_THREAD_CPUTIME_ID),
    cprof_send_read_clock (CLOCK_PROCESS_CPUTIME_ID),
  };
  cprof_letter_post (&letter);
}

void
cprof_send_process (const CprofHostThread *thread)
{
  send_file (thread, CPROF_PERF_RECORD_COMMAND, "/proc/thread-self/cmdline");
  send_file (thread, CPROF_PERF_RECORD_STATUS, STATUS_PATH);
}

/* With perf, the kernel says when a process ends. */
__attribute__ ((destructor)) static void
send_end (void)
{
  CprofHostThread *thread = cprof_host_enter (CPROF_FEATURE_TIMERS);

  if (thread == NULL)
    return;
  if (!cprof_host_is_borrowed ())
    send_file (thread, CPROF_PERF_RECORD_STATUS, STATUS_PATH);
  cprof_host_leave (thread);
}
