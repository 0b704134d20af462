/* The recorder's state in a process, and how its files call each other.
 *
 * A thread's own state is touched only by that thread, between cprof_thread_enter() and _leave(),
 * which keep its signal handlers out. Shared state is behind two locks that are only taken with
 * signals blocked: the file lock, then the list lock. The fast path takes neither. It runs while
 * the thread's reentry guard equals the process's generation, a number that changes whenever the
 * trace, the subsystems or the back end do. */
#pragma once

#include "cprof.h"
#include "format/encode.h"
#include "record/backend.h"
#include "record/clock.h"
#include "record/host.h"
#include "record/log.h"
#include "record/spans.h"
#include "record/table.h"

#include <pthread.h>

#pragma GCC visibility push(default)
/* Starts what the environment asks for, once. Exported, so that every copy starts the same one. */
void cprof_library_init_ (void);
/* Copies the CPROF_JOIN value of the open trace. Returns 0 or -ENOENT. */
int cprof_recording_join_value_ (char *value, size_t size);
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)

#define CPROF_MAX_DEPTH 131072
#define CPROF_MAX_NAME_LENGTH 65536
#define CPROF_MAX_NOTE_LENGTH 4095
#define CPROF_THREAD_NAME_SIZE 128

/* The stack pointer of the function that called this one. */
#define CPROF_CALLER_SP() ((uintptr_t) __builtin_dwarf_cfa ())

/* A generation has this bit and zeros in its low half. The process's is 0 after a fork. */
#define CPROF_GENERATION_BIT (UINT64_C (1) << 63)
#define CPROF_NO_GENERATION 1

/* The words of CprofCallSite_.state. */
enum
{
  CPROF_SITE_KEY,        /* a generation in which it is recorded, XOR its id */
  CPROF_SITE_DEFINITION, /* cprof_definition_tag() in the high half, and its id in the low */
  CPROF_SITE_VERDICT,    /* a generation, plus 1 if its subsystem is on */
};

/* The site of a CPROF_SECTION_NAMED is never recorded itself, and this word of its state holds the
 * number under which its names are interned. An address would not do: a plugin's may be reused. */
#define CPROF_SITE_GROUP CPROF_SITE_KEY

/* One name of a CPROF_SECTION_NAMED. Its site's line has this flag. */
#define CPROF_SITE_IS_NAMED (UINT64_C (1) << 33)
typedef struct
{
  CprofCallSite_ site;
  size_t name_length;
  const CprofCallSite_ *origin; /* only an address in the module, which may be gone */
} CprofNamedSite;

/* An open section's key matches it with its end. It is the address of a scope's variable, or one of
 * these values, which are higher than any address. */
#define CPROF_KEY_BEGIN (~(uintptr_t) 3)
#define CPROF_KEY_BOTTOM (~(uintptr_t) 7)
#define CPROF_KEY_OWNER(address) (~((uintptr_t) (address) << 2 | 3))
/* Either low bit keeps its end off the fast path. */
#define CPROF_KEY_UNRECORDED 1 /* its begin is not in this trace */
#define CPROF_KEY_IN_BACKEND 2
#define CPROF_KEY_FLAGS 3

static inline bool
cprof_key_is_scope (uintptr_t key)
{
  return (intptr_t) key > 0;
}

typedef struct
{
  uintptr_t key;
  int64_t begin_ns;
  uint32_t site;
  CprofBackendContext context;
} CprofOpen;

typedef struct CprofThreadState CprofThreadState;
struct CprofThreadState
{
  /* What the fast path uses. */
  /* The thread's generation or, during a call into the recorder, that call's stack pointer. */
  uint64_t reentry_guard;
  const uint64_t *process_generation;
  CprofOpen *top;           /* the innermost open section, or the entry that marks the bottom */
  CprofOpen *stack_end;     /* the last entry */
  CprofChunkHeader *header; /* its used is the cursor; never NULL */
  size_t limit;             /* below it there is room for an edge; 0 if there is no chunk */
  CprofCodecState state;
  CprofClock clock;

  CprofChunk chunk;        /* changes only under the file lock */
  int64_t last_reading_ns; /* of cprof_now_ns_(), which the clock must not go below */
  uint8_t *cursor;         /* as cprof_stream_reserve() found it */
  bool has_records;        /* in its chunk, other than plain begins and ends */
  uint64_t generation;
  uint32_t trace; /* the one that its chunk and its open sections belong to */
  uint32_t n_forks;
  uint32_t id; /* in that trace, or 0 */
  pid_t tid;
  uint64_t sequence;
  int64_t since_ns;
  unsigned failure; /* why it last got no chunk */
  int64_t retry_ns;
  uint64_t n_too_deep; /* begins that are open but not on the stack */
  uint64_t next_async_id;
  unsigned n_exit_rounds;
  uintptr_t machine_stack_low;
  uintptr_t machine_stack_high;
  int64_t name_check_ns;
  bool is_name_given;
  bool is_named_in_chunks; /* each of its own defines it, and no name chunk does */
  char name[CPROF_THREAD_NAME_SIZE];
  CprofThreadState *previous;
  CprofThreadState *next;
  CprofOpen *stack;
  CprofOpen first_stack[40];
} __attribute__ ((aligned (128)));

/* What a child must not inherit. It has a page that fork, and _Fork too, turns to zeros. */
typedef struct
{
  uint64_t generation;
  /* Shared while using the file, exclusive while opening or closing it. */
  pthread_rwlock_t file_lock __attribute__ ((aligned (128)));
  /* The threads that want the file lock exclusive, and a mutex that each takes first. */
  uint32_t n_exclusive;
  pthread_mutex_t exclusive_lock;
  pthread_mutex_t list_lock;
  pid_t pid;
  /* Behind the list lock. */
  CprofThreadState *threads;
  CprofThreadState *spare_threads;
  CprofLog names;
  uint32_t process_id; /* in the trace, or 0 */
} CprofProcessState;

typedef struct
{
  CprofProcessState *process;
  uint32_t trace; /* counts the traces opened; 0 while none is */
  uint32_t n_forks;
  uint32_t n_generations;
  bool has_names_in_ring; /* they go when this process does, so a child defines its sites again */
  uint32_t n_redefinitions;
  const CprofBackend *backend;
  double section_cost_ns;
  CprofFile file;
} CprofRecorder;

extern CprofRecorder cprof_recorder;
/* The state of every thread that has none yet. Its guard never matches, so it always takes the slow
 * path. */
extern CprofThreadState cprof_no_thread;
#ifdef __GLIBC__
extern __thread CprofThreadState *cprof_this_thread __attribute__ ((tls_model ("initial-exec")));
#else
/* musl's dlopen() refuses a plugin with initial-exec variables. */
extern __thread CprofThreadState *cprof_this_thread;
#endif

static inline uint32_t
cprof_open_trace (void)
{
  return __atomic_load_n (&cprof_recorder.trace, __ATOMIC_ACQUIRE);
}

/* What marks the definition of a site as good in @trace. */
static inline uint32_t
cprof_definition_tag (uint32_t trace)
{
  return trace + cprof_recorder.n_redefinitions;
}

static inline const CprofBackend *
cprof_backend (void)
{
  return __atomic_load_n (&cprof_recorder.backend, __ATOMIC_ACQUIRE);
}

/* process.c */

/* Sets the process's state up at first use and after a fork. Returns NULL if memory ran out. */
CprofProcessState *cprof_process_get (void);
/* Makes every thread look again at the trace, the subsystems and the back end. */
void cprof_process_changed (void);
/* These take the file lock, for a caller that has blocked signals. Exclusive users go first. The
 * shared lock fails if the caller has the exclusive one; pthread_rwlock_unlock() releases it. */
void cprof_process_lock_exclusive (CprofProcessState *process);
void cprof_process_unlock_exclusive (CprofProcessState *process);
bool cprof_process_lock_shared (CprofProcessState *process);
/* Blocks signals and takes the file lock, shared. Returns false, having undone both, unless @trace
 * is open. */
bool cprof_process_use_file (CprofShield *shield, uint32_t trace);
void cprof_process_release_file (const CprofShield *shield);

/* thread.c */

/* Returns the calling thread's state, up to date and marked busy. Returns NULL if it already is
 * busy or memory ran out, and then counts a drop if @is_event. */
CprofThreadState *cprof_thread_enter (uintptr_t caller_sp, bool is_event);
/* Stops exiting threads from calling into the library, which is about to be unloaded. */
void cprof_threads_disown (void);
/* Makes room for one more open section. Returns false if there is none. */
bool cprof_thread_grow_stack (CprofThreadState *thread);
/* Whether @address lies in a frame that the thread has left, as by longjmp. */
bool cprof_thread_has_left (CprofThreadState *thread, uintptr_t address, uintptr_t caller_sp);

static inline bool
cprof_guard_is_busy (uint64_t guard)
{
  return (int64_t) guard > CPROF_NO_GENERATION;
}

static inline void
cprof_thread_set_guard (CprofThreadState *thread, uint64_t guard)
{
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  __atomic_store_n (&thread->reentry_guard, guard, __ATOMIC_RELAXED);
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
}

static inline void
cprof_thread_leave (CprofThreadState *thread)
{
  bool may_use_fast_path = cprof_backend () == NULL && thread->n_too_deep == 0;

  cprof_thread_set_guard (thread, may_use_fast_path ? thread->generation : CPROF_NO_GENERATION);
}

/* The time, clamped so that it never runs backwards in the thread's records. */
static inline int64_t
cprof_thread_now_ns (CprofThreadState *thread)
{
  int64_t now_ns = cprof_clock_now_ns (&thread->clock);

  return now_ns > thread->state.time_ns ? now_ns : thread->state.time_ns;
}

/* stream.c: a thread's run of event chunks. */

/* Makes room for @size bytes at the cursor. Returns 0, a CprofDropCause, or CPROF_FILE_IS_CLOSED if
 * there is no trace to miss the event. */
unsigned cprof_stream_reserve (CprofThreadState *thread, size_t size);
/* Writes the thread's name to the trace if it has changed, or if @force. */
void cprof_stream_check_name (CprofThreadState *thread, bool force);
/* Seals the chunk of a thread that is ending. */
void cprof_stream_finish (CprofThreadState *thread);

/* Leaves the thread with nowhere to write, so that its chunk can be unmapped. */
void cprof_stream_suspend (CprofThreadState *thread);

static inline void
cprof_stream_commit (CprofThreadState *thread, const uint8_t *end)
{
  /* Publish the length last: a live reader trusts every byte below it. */
  __atomic_store_n (&thread->header->used, end - cprof_chunk_payload (thread->header),
                    __ATOMIC_RELEASE);
}

/* Appends a record for which room is reserved. */
static inline void
cprof_stream_add (CprofThreadState *thread, const CprofRecord *record)
{
  thread->has_records = true;
  cprof_stream_commit (thread, cprof_encode_record (thread->cursor, &thread->state, record));
}

/* names.c */

/* These two need the file lock, and return the id, or 0 if there was no room. */
uint32_t cprof_names_define (CprofRecord *record);
uint32_t cprof_names_process (void);
/* Sets @id to that of @site in the thread's trace, defining it at first use. @function is the
 * address that it stands for, or NULL. Returns as cprof_stream_reserve(). */
unsigned cprof_names_site (CprofThreadState *thread, CprofCallSite_ *site, const void *function,
                           uint32_t *id);
/* These two return the lasting site for a name or a function, or else @spare, set up for one use.
 */
CprofCallSite_ *cprof_names_intern (const char *name, CprofCallSite_ *spare);
CprofCallSite_ *cprof_names_function (const void *function, CprofCallSite_ *spare);
/* The same for a name that is given at @origin. @length is as for cprof_named_begin_(). */
CprofCallSite_ *cprof_names_intern_at (CprofCallSite_ *origin, const char *name, size_t length,
                                       CprofNamedSite *spare);

/* module.c */

typedef struct
{
  const char *path;
  CprofBytes build_id;
  uintptr_t bias; /* run-time address minus link-time address */
} CprofLoadedModule;

/* Finds the module that holds @address. Call it with the list lock held, which guards the path. */
bool cprof_find_loaded_module (const void *address, CprofLoadedModule *module);

/* Tells the module that holds @address from one that was loaded there before. Takes no lock. */
uint64_t cprof_module_fingerprint (const void *address);

/* subsystems.c */

bool cprof_subsystem_is_on (const char *name);
/* As cprof_switch_subsystems(), and always in this copy of the library. */
int cprof_subsystems_apply (const char *list);

/* nesting.c: the slow path of sections. Both return the time, if they read it, or else 0. */

/* @caller is a return address, and @function is as for cprof_names_site(). Sets @is_open unless no
 * end is called for. */
int64_t cprof_nesting_begin (CprofCallSite_ *site, uintptr_t key, uintptr_t caller_sp,
                             const void *caller, const void *function, int *is_open);
int64_t cprof_nesting_end (uintptr_t key, uintptr_t caller_sp, uint32_t flags);

/* cost.c */

/* Returns what one empty section costs, in nanoseconds. Call it just after opening a trace. */
double cprof_measure_section_cost (void);

#pragma GCC visibility pop
