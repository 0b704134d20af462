/* The core of the preloaded library: its life in the host, and the features that ride on it.
 *
 * The library links nothing, so that it loads under musl and under any glibc. It calls the kernel
 * by CPROF_SYSCALL() and the C library by CPROF_REAL(), and takes no lock and no heap memory. */
#pragma once

#include "base/system-call.h"
#include "preload/mailbox.h"
#include "preload/real.h"

#include <signal.h>

/* Small, since it is taken from each thread's stack. The model needs no call to reach it. */
#define CPROF_THREAD_LOCAL __thread __attribute__ ((tls_model ("initial-exec")))

/* A thread's share of the timers. */
typedef struct
{
  int timer;            /* the kernel's id plus 1, or 0 */
  uint64_t period_ns;   /* with which it was set */
  bool hides_block;     /* the host believes that it has blocked the timers' signal */
  uint64_t hiding_mask; /* what was really blocked at that time */
  stack_t host_stack;   /* the host's own signal stack, if ss_size is not 0 */
} CprofThreadTimer;

/* What is kept for a thread. Records are reused but never freed, so any thread may walk them. */
typedef struct CprofHostThread CprofHostThread;
struct CprofHostThread
{
  CprofHostThread *next;
  bool is_taken;
  bool is_inside; /* the re-entry guard */
  uint32_t tid;
  uintptr_t stack_end;        /* no frame of the thread's own stack lies above it */
  char name[CPROF_COMM_SIZE]; /* as last sent */
  stack_t spare_stack;        /* for work that the host's stacks may have no room for */

  void *function; /* what the host asked the thread to run */
  void *data;
  uint32_t creator_tid; /* these two only for the locks, and 0 if unknown */
  uint64_t created_ns;

  CprofThreadTimer timer;
  CprofThreadLocks locks;
};

/* Each function may be NULL. */
typedef struct
{
  CprofFeatureFlags flag;
  /* Once in each program, before begin_thread() for its first thread. */
  void (*start) (void);
  /* In the thread itself. The child of a fork begins anew, with the record that it inherited. */
  void (*begin_thread) (CprofHostThread *thread, bool is_forked);
  void (*end_thread) (CprofHostThread *thread);
  /* Around a call that starts a thread or a program, perhaps in a child of vfork(). What the first
   * returns says whether the second is needed. */
  bool (*before_start) (void);
  void (*after_start) (void);
  /* A library was closed, and other code may come to lie where it was. */
  void (*forget_code) (void);
  /* The host is left alone from now on: after this, make no system call that it did not ask for. */
  void (*stop) (void);
} CprofFeature;

extern const CprofFeature cprof_timers_feature;
/* Only a library that is built with such a feature has it. */
#define CPROF_OPTIONAL __attribute__ ((weak, visibility ("hidden")))
extern const CprofFeature cprof_heap_feature CPROF_OPTIONAL;
extern const CprofFeature cprof_locks_feature CPROF_OPTIONAL;

typedef struct
{
  CprofMailbox *mailbox; /* NULL if there is no recording */
  uint32_t features;     /* those that are on: none once the host is left alone */
  uint32_t pid;
  bool is_confined; /* by a seccomp filter that may kill it for any system call of ours */
  CprofHostThread *threads;
} CprofHost;

extern CprofHost cprof_host;
/* NULL in a thread that the library did not see start, or has seen end. */
extern CPROF_THREAD_LOCAL CprofHostThread *cprof_host_thread;

/* host.c */

/* Sets the library up, unless that is done. Others' constructors may run before its own. */
void cprof_host_set_up (void);

static inline bool
cprof_host_has (uint32_t features)
{
  return (__atomic_load_n (&cprof_host.features, __ATOMIC_SEQ_CST) & features) != 0;
}

/* Whether this is a child of vfork() or of a bare clone, whose records here are its parent's. */
static inline bool
cprof_host_is_borrowed (void)
{
  return !cprof_host.is_confined && CPROF_SYSCALL (SYS_getpid) != cprof_host.pid;
}

/* Everything that is sent goes between these two. Entering returns NULL, and needs no leaving, if
 * @feature is off, or the thread is unknown or already inside. */
CprofHostThread *cprof_host_enter (uint32_t feature);
void cprof_host_leave (CprofHostThread *thread);

/* For a feature that finds itself in a child before, or without, the handlers of fork(). */
void cprof_host_notice_fork (void);

/* Whether the mailbox is a small part of so large an address space. */
bool cprof_host_fits_in (uint64_t address_space_bytes);
/* Tells the collector why some of this program goes unrecorded. */
void cprof_host_note (CprofReason reason);
/* Whether a feature is on, or a thread is still withdrawing. */
bool cprof_host_is_present (void);
/* Notes @reason, stops every feature for good, and gives back the mailbox's memory. */
void cprof_host_withdraw (CprofReason reason);

/* These call each feature that is on. */
void cprof_host_begin_thread (CprofHostThread *thread, bool is_forked);
void cprof_host_end_thread (CprofHostThread *thread);
void cprof_host_forget_code (void);
uint32_t cprof_host_before_start (void);
void cprof_host_after_start (uint32_t before);

/* Returns the value of @name in @environment, or NULL. */
char *cprof_host_variable (char *const *environment, const char *name);
/* getauxval(), or 0 where the C library has none. */
unsigned long cprof_host_auxiliary (unsigned long type);

/* threads.c */

/* Begins the calling thread, which is the program's first. */
void cprof_threads_start (void);
/* Frees the records of the threads that a fork has left behind. */
void cprof_threads_forget_others (void);
