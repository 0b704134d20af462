/* The state that a process shares among its threads, and what becomes of it in a fork. */
#include "record/recorder.h"

#include <sys/mman.h>
#include <unistd.h>

CprofRecorder cprof_recorder;

/* Called with the list lock held. */
static void
start_generation (CprofProcessState *process)
{
  uint64_t generation = CPROF_GENERATION_BIT | (uint64_t) ++cprof_recorder.n_generations << 32;

  __atomic_store_n (&cprof_is_active_, cprof_open_trace () != 0 || cprof_backend () != NULL,
                    __ATOMIC_RELAXED);
  __atomic_store_n (&process->generation, generation, __ATOMIC_RELEASE);
}

static void
wipe_in_child (void)
{
  CprofThreadState *thread = cprof_this_thread;

  /* An emulator may accept MADV_WIPEONFORK and ignore it. */
  memset (cprof_recorder.process, 0, sizeof *cprof_recorder.process);
  /* If a signal handler forked, the call that it interrupted is about to go on writing. */
  if (cprof_guard_is_busy (thread->reentry_guard))
    cprof_chunk_blank (&thread->chunk);
}

/* Of the parent's threads, locks and chunks, the child keeps nothing. */
static void
set_up (CprofProcessState *process, bool is_child)
{
  pthread_mutexattr_t attributes;

  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_settype (&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_init (&process->exclusive_lock, &attributes);
  pthread_rwlock_init (&process->file_lock, NULL);
  process->pid = getpid ();
  if (is_child)
    {
      cprof_recorder.n_forks++;
      cprof_recorder.n_redefinitions += cprof_recorder.has_names_in_ring;
      cprof_recorder.has_names_in_ring = false;
      __atomic_store_n (&cprof_recorder.backend, NULL, __ATOMIC_RELAXED);
      cprof_file_inherit (&cprof_recorder.file);
    }
  start_generation (process);
}

static CprofProcessState *
create (void)
{
  CprofProcessState *process = cprof_host_map (sizeof *process), *first = NULL;

  if (process == NULL)
    return NULL;
  madvise (process, sizeof *process, MADV_WIPEONFORK);
  cprof_host_releasing (process);
  if (!__atomic_compare_exchange_n (&cprof_recorder.process, &first, process, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    {
      munmap (process, sizeof *process);
      cprof_host_acquired (first);
      return first;
    }
  pthread_atfork (NULL, NULL, wipe_in_child);
  return process;
}

CprofProcessState *
cprof_process_get (void)
{
  CprofProcessState *process = __atomic_load_n (&cprof_recorder.process, __ATOMIC_ACQUIRE);
  CprofShield shield;

  if (process != NULL)
    cprof_host_acquired (process);
  if (process != NULL && __atomic_load_n (&process->generation, __ATOMIC_ACQUIRE) != 0)
    return process;

  cprof_shield_raise (&shield);
  if (process != NULL || (process = create ()) != NULL)
    {
      /* A mutex of zeros is unlocked. */
      pthread_mutex_lock (&process->list_lock);
      if (__atomic_load_n (&process->generation, __ATOMIC_RELAXED) == 0)
        set_up (process, cprof_recorder.n_generations != 0);
      pthread_mutex_unlock (&process->list_lock);
    }
  cprof_shield_lower (&shield);
  return process;
}

void
cprof_process_changed (void)
{
  CprofProcessState *process = cprof_process_get ();
  CprofShield shield;

  if (process == NULL)
    return;
  cprof_shield_raise (&shield);
  pthread_mutex_lock (&process->list_lock);
  start_generation (process);
  pthread_mutex_unlock (&process->list_lock);
  cprof_shield_lower (&shield);
}

void
cprof_process_lock_exclusive (CprofProcessState *process)
{
  __atomic_add_fetch (&process->n_exclusive, 1, __ATOMIC_RELAXED);
  pthread_mutex_lock (&process->exclusive_lock);
  pthread_rwlock_wrlock (&process->file_lock);
}

void
cprof_process_unlock_exclusive (CprofProcessState *process)
{
  pthread_rwlock_unlock (&process->file_lock);
  pthread_mutex_unlock (&process->exclusive_lock);
  __atomic_sub_fetch (&process->n_exclusive, 1, __ATOMIC_RELAXED);
}

bool
cprof_process_lock_shared (CprofProcessState *process)
{
  /* musl's rwlock lets busy readers keep a writer out for ever, and hangs a writer that reads. */
  if (__atomic_load_n (&process->n_exclusive, __ATOMIC_RELAXED) != 0)
    {
      if (pthread_mutex_lock (&process->exclusive_lock) != 0)
        return false;
      pthread_mutex_unlock (&process->exclusive_lock);
    }
  return pthread_rwlock_rdlock (&process->file_lock) == 0;
}

bool
cprof_process_use_file (CprofShield *shield, uint32_t trace)
{
  CprofProcessState *process;

  if (trace == 0 || (process = cprof_process_get ()) == NULL)
    return false;

  cprof_shield_raise (shield);
  if (cprof_process_lock_shared (process))
    {
      if (cprof_open_trace () == trace)
        return true;
      pthread_rwlock_unlock (&process->file_lock);
    }
  cprof_shield_lower (shield);
  return false;
}

void
cprof_process_release_file (const CprofShield *shield)
{
  pthread_rwlock_unlock (&cprof_recorder.process->file_lock);
  cprof_shield_lower (shield);
}
