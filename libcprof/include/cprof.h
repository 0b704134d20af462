/* Timed sections, memory snapshots, plots and marks. pkg-config name: cprof.
 *
 * Nothing is recorded unless a trace is open. Any thread may call anything. Calls that return
 * nothing leave errno alone; an int result is 0, or a negative errno on failure. Macros take
 * literal names, and functions copy their strings. -DCPROF_DISABLE compiles the recorder away
 * without evaluating any argument. */
#ifndef CPROF_H
#define CPROF_H

#include "cprof-profiler.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

#pragma GCC visibility push(default)

  /* Zero means what the environment says, or else the default. Fields are only ever appended. */
  typedef struct
  {
    uint64_t max_bytes;         /* recording stops at this size: CPROF_MAX_SIZE, or 16 GiB */
    uint64_t keep_latest_bytes; /* keep only this much of the newest events: CPROF_KEEP_LATEST */
    uint64_t reserved[14];
  } CprofRecordingOptions;

  /* Opens a trace at @path, keeping an earlier file as PATH.old. @options may be NULL. In a process
   * that inherited a trace, attaches to that one instead. Returns -EALREADY if this process owns an
   * open trace, and -EBUSY if another is writing @path. */
  int cprof_recording_start (const char *path, const CprofRecordingOptions *options);
  /* Completes the trace, or detaches from an inherited one. Returns -ENOENT if none is open. */
  int cprof_recording_stop (void);
  /* Copies what the open trace holds now to @path, and goes on recording. Returns -ENOENT if no
   * trace is open, and -EBUSY if @path is being written. */
  int cprof_recording_save (const char *path);

  /* Switches subsystems by a list such as "-all,+gc". Returns -EINVAL, and changes nothing, if the
   * list is malformed. */
  int cprof_switch_subsystems (const char *list);
  /* Names the calling thread in this and later traces. NULL goes back to the kernel's name. */
  void cprof_set_thread_name (const char *name);

  /* These two add to the innermost open section of the calling thread. */
  void cprof_annotate (const char *format, ...) __attribute__ ((__format__ (__printf__, 1, 2)));
  void cprof_color (uint32_t rgb);

  void cprof_snapshot (const char *label, uint64_t bytes);
  /* Records the resident size, and the bytes that malloc has handed out. */
  void cprof_snapshot_process (const char *label);
  void cprof_plot (const char *name, double value);
  void cprof_mark (const char *name);
  /* Ends one frame and begins the next. */
  void cprof_frame (void);
  /* A section that any thread of the process may end, by giving the same @name and @id. */
  void cprof_async_begin (const char *name, uint64_t id);
  void cprof_async_end (const char *name, uint64_t id);
  /* Work that is handed from one thread to another: call the first just before putting it in a
   * queue, and the second just after taking it out. @id may be used again after that. */
  void cprof_flow_out (uint64_t id);
  void cprof_flow_in (uint64_t id);
  /* A block of the program's own allocator, for `cprof record --heap`: call the first after taking
   * it from @pool, and the second before giving it back. NULL is ignored. */
  void cprof_heap_alloc (const char *pool, const void *pointer, size_t bytes);
  void cprof_heap_free (const char *pool, const void *pointer);

  /* Names that end in an underscore are for the macros below. */

  typedef struct
  {
    const char *name;
    const char *subsystem;
    const char *file;
    uint64_t line;
    uint64_t state[4]; /* the library's; starts as zeros */
  } CprofCallSite_;

  extern int cprof_is_active_;
  int cprof_scope_begin_ (CprofCallSite_ *site, int *scope);
  void cprof_scope_end_ (int *scope);
  void cprof_begin_ (CprofCallSite_ *site);
  void cprof_end_ (void);
  void cprof_function_begin_ (void *function);
  void cprof_function_end_ (void *function);

#pragma GCC visibility pop

#define CPROF_INLINE_                                                                              \
  static __inline__ __attribute__ ((__always_inline__, __no_instrument_function__, __unused__))

#ifndef CPROF_DISABLE

/* A section that ends with the enclosing scope. */
#define CPROF_SECTION(name) CPROF_SCOPE_ (CPROF_NULL_, "" name, __COUNTER__)
#define CPROF_SECTION_IN(subsystem, name) CPROF_SCOPE_ ("" subsystem, "" name, __COUNTER__)
#define CPROF_FUNCTION() CPROF_SCOPE_ (CPROF_NULL_, __func__, __COUNTER__)

/* A section that ends at the matching CPROF_END() of the same thread. */
#define CPROF_BEGIN(name) CPROF_BEGIN_ (CPROF_NULL_, "" name)
#define CPROF_BEGIN_IN(subsystem, name) CPROF_BEGIN_ ("" subsystem, "" name)
#define CPROF_END() (CPROF_IS_ACTIVE_ ? cprof_end_ () : (void) 0)

/* At file scope, once in a program: makes a section of every function that was compiled with
 * -finstrument-functions. */
#define CPROF_INSTRUMENT_FUNCTIONS()                                                               \
  CPROF_HOOK_ (__cyg_profile_func_enter, cprof_function_begin_)                                    \
  CPROF_HOOK_ (__cyg_profile_func_exit, cprof_function_end_)                                       \
  struct cprof_semicolon_

#ifdef __cplusplus
#define CPROF_NULL_ nullptr
#define CPROF_EXTERN_ extern "C"
#else
#define CPROF_NULL_ NULL
#define CPROF_EXTERN_ extern
#endif

#define CPROF_IS_ACTIVE_ (__atomic_load_n (&cprof_is_active_, __ATOMIC_RELAXED) != 0)

#define CPROF_SITE_(variable, subsystem, name)                                                     \
  static CprofCallSite_ variable = { name, subsystem, __FILE__, __LINE__, { 0, 0, 0, 0 } }

#define CPROF_SCOPE_(subsystem, name, n) CPROF_NUMBERED_SCOPE_ (subsystem, name, n)
#define CPROF_NUMBERED_SCOPE_(subsystem, name, n)                                                  \
  CPROF_SITE_ (cprof_site_##n##_, subsystem, name);                                                \
  int cprof_scope_##n##_ __attribute__ ((__cleanup__ (cprof_scope_leave_), __unused__)) =          \
      CPROF_IS_ACTIVE_ ? cprof_scope_begin_ (&cprof_site_##n##_, &cprof_scope_##n##_) : 0

#define CPROF_BEGIN_(subsystem, name)                                                              \
  do                                                                                               \
    {                                                                                              \
      CPROF_SITE_ (cprof_site_, subsystem, name);                                                  \
      if (CPROF_IS_ACTIVE_)                                                                        \
        cprof_begin_ (&cprof_site_);                                                               \
    }                                                                                              \
  while (0)

#define CPROF_HOOK_(hook, target)                                                                  \
  CPROF_EXTERN_ void hook (void *, void *) __attribute__ ((__no_instrument_function__, __used__)); \
  void hook (void *cprof_function_, void *cprof_caller_ __attribute__ ((__unused__)))              \
  {                                                                                                \
    target (cprof_function_);                                                                      \
  }

  CPROF_INLINE_ void
  cprof_scope_leave_ (int *cprof_scope_)
  {
    if (*cprof_scope_ != 0)
      cprof_scope_end_ (cprof_scope_);
  }

#else /* CPROF_DISABLE */

/* Arguments go under sizeof, where they count as used but are never evaluated. */
int cprof_never_called_ (int, ...);
#define CPROF_IGNORE_(...) ((void) sizeof (cprof_never_called_ (0, __VA_ARGS__)))
#define CPROF_SUCCEED_(...) cprof_succeed_ (sizeof (cprof_never_called_ (0, __VA_ARGS__)))

CPROF_INLINE_ int
cprof_succeed_ (size_t cprof_ignored_ __attribute__ ((__unused__)))
{
  return 0;
}

#define CPROF_SECTION(name) ((void) 0)
#define CPROF_SECTION_IN(subsystem, name) ((void) 0)
#define CPROF_FUNCTION() ((void) 0)
#define CPROF_BEGIN(name) ((void) 0)
#define CPROF_BEGIN_IN(subsystem, name) ((void) 0)
#define CPROF_END() ((void) 0)
#define CPROF_INSTRUMENT_FUNCTIONS() struct cprof_semicolon_
#define cprof_recording_start(...) CPROF_SUCCEED_ (__VA_ARGS__)
#define cprof_recording_stop() CPROF_SUCCEED_ (0)
#define cprof_recording_save(...) CPROF_SUCCEED_ (__VA_ARGS__)
#define cprof_switch_subsystems(...) CPROF_SUCCEED_ (__VA_ARGS__)
#define cprof_set_thread_name(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_annotate(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_color(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_snapshot(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_snapshot_process(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_plot(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_mark(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_frame() ((void) 0)
#define cprof_async_begin(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_async_end(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_flow_out(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_flow_in(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_heap_alloc(...) CPROF_IGNORE_ (__VA_ARGS__)
#define cprof_heap_free(...) CPROF_IGNORE_ (__VA_ARGS__)

#endif /* CPROF_DISABLE */

#ifdef __cplusplus
}
#endif

#endif
