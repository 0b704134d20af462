/* Gives each thread of the host a record, from its start to its end. */
#include "preload/send.h"

#include <elf.h>
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>

/* A handler of the host's that asks for a signal stack, but has set none, may run on this one too.
 */
#define SPARE_STACK_BYTES (256 << 10)
/* A multiple of every page size. */
#define GUARD_BYTES (64 << 10)
/* The frames of the C library, and of a sanitizer, above a thread's function. */
#define START_FRAMES_BYTES 2048

CPROF_DECLARE_REAL (pthread_create);
CPROF_DECLARE_REAL (pthread_key_create);
CPROF_DECLARE_REAL (pthread_setspecific);
CPROF_DECLARE_REAL (thrd_create);

static pthread_key_t end_key;
static bool has_end_key;
/* These two spare most threads a walk over all the records. */
static int n_free;
static CprofHostThread *last_freed;

/* A guard, the spare stack, and at its top the record. */
static CprofHostThread *
new_record (void)
{
  long start = CPROF_SYSCALL (SYS_mmap, NULL, GUARD_BYTES + SPARE_STACK_BYTES, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  char *stack = (char *) start + GUARD_BYTES;
  CprofHostThread *thread;

  if (start <= 0)
    return NULL;
  if (CPROF_SYSCALL (SYS_mprotect, stack, SPARE_STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
    {
      CPROF_SYSCALL (SYS_munmap, start, GUARD_BYTES + SPARE_STACK_BYTES);
      return NULL;
    }

  thread = (CprofHostThread *) (stack + SPARE_STACK_BYTES) - 1;
  thread->is_taken = true;
  thread->spare_stack = (stack_t){ .ss_sp = stack, .ss_size = (char *) thread - stack };
  thread->next = __atomic_load_n (&cprof_host.threads, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n (&cprof_host.threads, &thread->next, thread, true,
                                       __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
    continue;
  return thread;
}

static CprofHostThread *
reuse_from (CprofHostThread *thread)
{
  for (; thread != NULL && __atomic_load_n (&n_free, __ATOMIC_RELAXED) > 0; thread = thread->next)
    if (!__atomic_exchange_n (&thread->is_taken, true, __ATOMIC_ACQUIRE))
      {
        __atomic_fetch_sub (&n_free, 1, __ATOMIC_RELAXED);
        return thread;
      }
  return NULL;
}

/* Returns NULL if the thread is to run unseen. */
static CprofHostThread *
take_record (void *function, void *data)
{
  CprofHostThread *thread;

  if (!cprof_host_has (~0U))
    return NULL;
  if ((thread = reuse_from (__atomic_load_n (&last_freed, __ATOMIC_ACQUIRE))) == NULL
      && (thread = reuse_from (__atomic_load_n (&cprof_host.threads, __ATOMIC_ACQUIRE))) == NULL
      && (thread = new_record ()) == NULL)
    {
      cprof_host_note (CPROF_REASON_ADDRESS_SPACE);
      return NULL;
    }
  thread->function = function;
  thread->data = data;
  thread->creator_tid = cprof_host_thread != NULL ? cprof_host_thread->tid : 0;
  thread->created_ns = cprof_host_has (CPROF_FEATURE_LOCKS) ? cprof_send_now_ns () : 0;
  return thread;
}

static void
free_record (CprofHostThread *thread)
{
  if (thread == NULL)
    return;
  thread->is_inside = false;
  thread->name[0] = '\0';
  thread->timer = (CprofThreadTimer){ 0 };
  __atomic_store_n (&thread->is_taken, false, __ATOMIC_RELEASE);
  __atomic_store_n (&last_freed, thread, __ATOMIC_RELEASE);
  __atomic_fetch_add (&n_free, 1, __ATOMIC_RELAXED);
}

static void
end_thread (void *thread)
{
  cprof_host_end_thread (thread);
  cprof_host_thread = NULL;
  /* After a withdrawal the thread may still have the spare stack, but no record is taken again. */
  free_record (thread);
}

/* Without threads in its C library, a glibc before 2.34 has no keys until libpthread is loaded. */
static void
ensure_end_key (void)
{
  if (!has_end_key && CPROF_REAL (pthread_key_create) != NULL)
    has_end_key = CPROF_REAL (pthread_key_create) (&end_key, end_thread) == 0;
}

static void
begin_thread (CprofHostThread *thread, uintptr_t stack_end)
{
  thread->stack_end = stack_end;
  cprof_host_thread = thread;
  if (has_end_key)
    CPROF_REAL (pthread_setspecific) (end_key, thread);
  cprof_host_begin_thread (thread, false);
}

void
cprof_threads_start (void)
{
  CprofHostThread *thread = take_record (NULL, NULL);

  ensure_end_key ();
  /* The kernel puts these bytes above the first frame. */
  if (thread != NULL)
    begin_thread (thread, cprof_host_auxiliary (AT_RANDOM));
}

void
cprof_threads_forget_others (void)
{
  for (CprofHostThread *thread = cprof_host.threads; thread != NULL; thread = thread->next)
    if (thread != cprof_host_thread && thread->is_taken)
      free_record (thread);
}

static void *
run_posix_thread (void *data)
{
  CprofHostThread *thread = data;

  begin_thread (thread, (uintptr_t) __builtin_frame_address (0) + START_FRAMES_BYTES);
  return ((void *(*) (void *) ) thread->function) (thread->data);
}

static int
run_c11_thread (void *data)
{
  CprofHostThread *thread = data;

  begin_thread (thread, (uintptr_t) __builtin_frame_address (0) + START_FRAMES_BYTES);
  return ((thrd_start_t) thread->function) (thread->data);
}

static CprofHostThread *
prepare_thread (void *function, void *data)
{
  cprof_host_set_up ();
  if (cprof_host_has (~0U))
    ensure_end_key ();
  return take_record (function, data);
}

/* The C library's headers give the parameters of the functions below reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CPROF_EXPORT int
pthread_create (pthread_t *id, const pthread_attr_t *attributes, void *(*function) (void *),
                void *data)
{
  CprofHostThread *thread;
  uint32_t before;
  int result;

  if (CPROF_REAL (pthread_create) == NULL)
    return EAGAIN;
  thread = prepare_thread (function, data);
  before = cprof_host_before_start ();
  result = thread != NULL ? CPROF_REAL (pthread_create) (id, attributes, run_posix_thread, thread)
                          : CPROF_REAL (pthread_create) (id, attributes, function, data);
  cprof_host_after_start (before);
  if (result != 0)
    free_record (thread);
  return result;
}

CPROF_EXPORT int
thrd_create (thrd_t *id, thrd_start_t function, void *data)
{
  CprofHostThread *thread = prepare_thread (function, data);
  uint32_t before = cprof_host_before_start ();
  int result = thread != NULL ? CPROF_REAL (thrd_create) (id, run_c11_thread, thread)
                              : CPROF_REAL (thrd_create) (id, function, data);

  cprof_host_after_start (before);
  if (result != thrd_success)
    free_record (thread);
  return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
