/* Uses every kind of lock in its less usual ways, and prints what each call returns. */
#include "program.h"

#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

/* errno is part of the meaning, also where it must stay as it was. */
#define SHOW(call)                                                                                 \
  do                                                                                               \
    {                                                                                              \
      long shown;                                                                                  \
                                                                                                   \
      errno = 77;                                                                                  \
      shown = (long) (call);                                                                       \
      printf ("%s = %ld, errno %d\n", #call, shown, errno);                                        \
    }                                                                                              \
  while (0)

static const struct timespec past = { 1 }, invalid = { 1, -1 };
static pthread_mutex_t mutex;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;

static void
make_mutex (pthread_mutex_t *lock, int type, int robustness, int sharing, int protocol)
{
  pthread_mutexattr_t attributes;

  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_settype (&attributes, type);
  pthread_mutexattr_setrobust (&attributes, robustness);
  pthread_mutexattr_setpshared (&attributes, sharing);
  pthread_mutexattr_setprotocol (&attributes, protocol);
  SHOW (pthread_mutex_init (lock, &attributes));
}

static void *
knock (void *data)
{
  SHOW (pthread_mutex_trylock (&mutex));
  SHOW (pthread_mutex_timedlock (&mutex, &past));
#ifdef __GLIBC__
  SHOW (pthread_mutex_clocklock (&mutex, CLOCK_MONOTONIC, &past));
#endif
  return NULL;
}

static void *
lock_and_end (void *data)
{
  SHOW (pthread_mutex_lock (&mutex));
  return NULL;
}

static void
use_types (int protocol)
{
  make_mutex (&mutex, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED, 0, protocol);
  SHOW (pthread_mutex_lock (&mutex));
  SHOW (pthread_mutex_lock (&mutex));
  SHOW (pthread_mutex_unlock (&mutex));
  pthread_join (start_thread (knock, NULL), NULL);
  SHOW (pthread_mutex_unlock (&mutex));
  SHOW (pthread_mutex_unlock (&mutex));

  make_mutex (&mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, 0, protocol);
  SHOW (pthread_mutex_timedlock (&mutex, &invalid));
  SHOW (pthread_mutex_lock (&mutex));
  SHOW (pthread_cond_timedwait (&condition, &mutex, &past));
  SHOW (pthread_cond_timedwait (&condition, &mutex, &invalid));
  SHOW (pthread_mutex_unlock (&mutex));
  SHOW (pthread_cond_wait (&condition, &mutex));
#ifdef __GLIBC__
  SHOW (pthread_mutex_clocklock (&mutex, CLOCK_BOOTTIME, &past));
#endif
}

static void
use_robust (void)
{
  make_mutex (&mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, 0, PTHREAD_PRIO_NONE);
  pthread_join (start_thread (lock_and_end, NULL), NULL);
  SHOW (pthread_mutex_lock (&mutex));
  SHOW (pthread_mutex_consistent (&mutex));
  SHOW (pthread_mutex_unlock (&mutex));
  pthread_join (start_thread (lock_and_end, NULL), NULL);
  SHOW (pthread_mutex_timedlock (&mutex, &past));
  SHOW (pthread_mutex_unlock (&mutex));
  SHOW (pthread_mutex_lock (&mutex));
  SHOW (pthread_mutex_lock (&mutex));
}

static void
use_shared (void)
{
  struct
  {
    pthread_mutex_t lock;
    long count;
  } *shared = mmap (NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t child;
  int status;

  make_mutex (&shared->lock, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PROCESS_SHARED,
              PTHREAD_PRIO_NONE);
  child = fork ();
  for (int i = 0; i < 20000; i++)
    {
      pthread_mutex_lock (&shared->lock);
      shared->count++;
      pthread_mutex_unlock (&shared->lock);
    }
  if (child == 0)
    _exit (3);
  SHOW (waitpid (child, &status, 0) == child && WEXITSTATUS (status) == 3);
  SHOW (waitpid (child, &status, WNOHANG));
  SHOW (shared->count);
}

static void
use_rwlock (void)
{
  static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

  SHOW (pthread_rwlock_rdlock (&lock));
  SHOW (pthread_rwlock_timedrdlock (&lock, &past));
  SHOW (pthread_rwlock_timedwrlock (&lock, &past));
  SHOW (pthread_rwlock_unlock (&lock));
  SHOW (pthread_rwlock_unlock (&lock));
#ifdef __GLIBC__
  SHOW (pthread_rwlock_timedrdlock (&lock, &invalid));
  SHOW (pthread_rwlock_clockwrlock (&lock, CLOCK_BOOTTIME, &past));
  SHOW (pthread_rwlock_wrlock (&lock));
  SHOW (pthread_rwlock_rdlock (&lock));
#endif
}

static void
unlock_on_cancel (void *data)
{
  SHOW (pthread_mutex_unlock (&mutex));
}

static void *
wait_for_good (void *data)
{
  pthread_mutex_lock (&mutex);
  pthread_cleanup_push (unlock_on_cancel, NULL);
  sem_post (&semaphore);
  for (;;)
    pthread_cond_wait (&condition, &mutex);
  pthread_cleanup_pop (0);
  return NULL;
}

static void *
take_after_cancel (void *data)
{
  pthread_cancel (pthread_self ());
  sem_wait (&semaphore);
  return NULL;
}

static void
use_semaphore_and_cancel (void)
{
  pthread_t thread;
  void *value;

  sem_init (&semaphore, 0, 0);
  SHOW (sem_trywait (&semaphore));
  SHOW (sem_timedwait (&semaphore, &past));
  make_mutex (&mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, 0, PTHREAD_PRIO_NONE);
  thread = start_thread (wait_for_good, NULL);
  SHOW (sem_wait (&semaphore) == 0 && (errno = 0) == 0);
#ifdef __GLIBC__
  SHOW (pthread_timedjoin_np (thread, &value, &past));
#endif
  pthread_cancel (thread);
  pthread_join (thread, &value);
  SHOW (value == PTHREAD_CANCELED);

  SHOW (sem_post (&semaphore));
  pthread_join (start_thread (take_after_cancel, NULL), &value);
  SHOW (value == PTHREAD_CANCELED);
  SHOW (sem_timedwait (&semaphore, &invalid));
  SHOW (sem_trywait (&semaphore));
}

static void
use_others (void)
{
  pthread_barrier_t barrier;
  cnd_t c11_condition;
  mtx_t c11_mutex;

  pthread_barrier_init (&barrier, NULL, 1);
  SHOW (pthread_barrier_wait (&barrier));
  mtx_init (&c11_mutex, mtx_timed);
  cnd_init (&c11_condition);
  SHOW (mtx_lock (&c11_mutex));
  SHOW (mtx_timedlock (&c11_mutex, &past));
  SHOW (cnd_timedwait (&c11_condition, &c11_mutex, &past));
  SHOW (cnd_signal (&c11_condition));
  SHOW (mtx_unlock (&c11_mutex));
}

#if defined(__GLIBC__) && defined(__x86_64__)
#define OLD_VERSION(name)                                                                          \
  __typeof__ (pthread_cond_##name) old_##name;                                                     \
  __asm__(".symver old_" #name ", pthread_cond_" #name "@GLIBC_2.2.5")

OLD_VERSION (broadcast);
OLD_VERSION (destroy);
OLD_VERSION (signal);
OLD_VERSION (timedwait);
OLD_VERSION (wait);

static pthread_cond_t old_condition;
static bool is_told;

static void *
tell_old (void *data)
{
  pthread_mutex_lock (&mutex);
  is_told = true;
  old_signal (&old_condition);
  old_broadcast (&old_condition);
  pthread_mutex_unlock (&mutex);
  return NULL;
}

/* An old one is a pointer to a new one, and the rest of it stays zero. */
static void
use_old_condition (void)
{
  const unsigned char *bytes = (const unsigned char *) &old_condition;
  pthread_t thread;
  int sum = 0;

  pthread_mutex_lock (&mutex);
  SHOW (old_timedwait (&old_condition, &mutex, &past));
  thread = start_thread (tell_old, NULL);
  while (!is_told)
    old_wait (&old_condition, &mutex);
  pthread_mutex_unlock (&mutex);
  pthread_join (thread, NULL);
  for (size_t i = sizeof (void *); i < sizeof old_condition; i++)
    sum += bytes[i];
  SHOW (sum);
  SHOW (old_destroy (&old_condition));
}
#endif

void
run_meanings (void)
{
  use_types (PTHREAD_PRIO_NONE);
  use_types (PTHREAD_PRIO_INHERIT);
  use_robust ();
  use_shared ();
  use_rwlock ();
  use_semaphore_and_cancel ();
  use_others ();
#if defined(__GLIBC__) && defined(__x86_64__)
  use_old_condition ();
#endif
}
