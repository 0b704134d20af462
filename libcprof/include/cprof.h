/* Timed sections, memory snapshots, plots and marks. pkg-config name: cprof.
 *
 * Nothing is recorded unless a trace is open. Any thread may call anything. Calls that return
 * nothing leave errno alone; an int result is 0, or a negative errno on failure. Macros take
 * literal names, except CPROF_SECTION_NAMED, which copies its string as functions do.
 * -DCPROF_DISABLE compiles the recorder away without evaluating any argument. */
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
    uint64_t line;     /* the high half holds flags */
    uint64_t state[4]; /* the library's; starts as zeros */
  } CprofCallSite_;

/* The flag of a site that starts a CprofFunctionSite_. */
#define CPROF_HAS_FUNCTION_ 0x100000000u

  typedef struct
  {
    CprofCallSite_ site;
    const char *function;
  } CprofFunctionSite_;

  typedef struct
  {
    CprofCallSite_ *site;
    uint64_t id;
    uint64_t ticket; /* 0 if the begin was not recorded */
  } CprofAsyncScope_;

  extern int cprof_is_active_;
  int cprof_scope_begin_ (CprofCallSite_ *site, int *scope);
  void cprof_scope_end_ (int *scope);
  /* @name has @length bytes or, if that is CPROF_TO_NUL_, ends with a NUL. */
  int cprof_named_begin_ (CprofCallSite_ *site, int *scope, const char *name, size_t length);
  CprofAsyncScope_ cprof_async_scope_begin_ (CprofCallSite_ *site);
  void cprof_async_scope_end_ (const CprofAsyncScope_ *scope);
  void cprof_begin_ (CprofCallSite_ *site);
  void cprof_end_ (void);
  void cprof_function_begin_ (void *function);
  void cprof_function_end_ (void *function);

#pragma GCC visibility pop

#define CPROF_TO_NUL_ __SIZE_MAX__
#define CPROF_UNSEEN_ __attribute__ ((__always_inline__, __no_instrument_function__, __unused__))
#define CPROF_INLINE_ static __inline__ CPROF_UNSEEN_

#ifndef CPROF_DISABLE

/* A section that ends with the enclosing scope. */
#define CPROF_SECTION(name) CPROF_NUMBER_ (CPROF_SCOPE_, CPROF_NULL_, name)
#define CPROF_SECTION_IN(subsystem, name) CPROF_NUMBER_ (CPROF_SCOPE_, "" subsystem, name)
/* One that is named after the function, in C++ with its class and template arguments. */
#define CPROF_FUNCTION() CPROF_NUMBER_ (CPROF_FUNCTION_SCOPE_, CPROF_NULL_, CPROF_SIGNATURE_)
/* One with a name made at run time: a C string or, in C++, anything with data() and size(). The
 * argument is evaluated once, whether or not a trace is open. */
#if (defined __cplusplus && __cplusplus >= 201103L)                                                \
    || (defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L)
#define CPROF_SECTION_NAMED(...) CPROF_NUMBER_ (CPROF_NAMED_SCOPE_, CPROF_NULL_, (__VA_ARGS__))
#else
#define CPROF_SECTION_NAMED(name) CPROF_NUMBER_ (CPROF_NAMED_SCOPE_, CPROF_NULL_, name)
#endif
/* One that may be suspended, as in a coroutine, and end on another thread. It does not nest. */
#define CPROF_ASYNC_SECTION(name) CPROF_NUMBER_ (CPROF_ASYNC_SCOPE_, CPROF_NULL_, name)

/* A section that ends at the matching CPROF_END() of the same thread. */
#define CPROF_BEGIN(name) CPROF_BEGIN_ (CPROF_NULL_, name)
#define CPROF_BEGIN_IN(subsystem, name) CPROF_BEGIN_ ("" subsystem, name)
#define CPROF_END() (CPROF_IS_ACTIVE_ ? cprof_end_ () : (void) 0)

/* At file scope, once in a program: makes a section of every function that was compiled with
 * -finstrument-functions. */
#define CPROF_INSTRUMENT_FUNCTIONS()                                                               \
  CPROF_HOOK_ (__cyg_profile_func_enter, cprof_function_begin_)                                    \
  CPROF_HOOK_ (__cyg_profile_func_exit, cprof_function_end_)                                       \
  struct cprof_semicolon_

#ifdef __cplusplus
#define CPROF_EXTERN_ extern "C"
#define CPROF_SIGNATURE_ __PRETTY_FUNCTION__
#else
#define CPROF_EXTERN_ extern
#define CPROF_SIGNATURE_ __func__
#endif

#if defined __cplusplus && __cplusplus >= 201103L
#define CPROF_NULL_ nullptr
#define CPROF_ASSERT_(condition, message) static_assert (condition, message);
/* In strict C99 the C library defines a macro that will not do in a struct. */
#elif !defined __cplusplus && !defined _Static_assert
#define CPROF_NULL_ NULL
#define CPROF_ASSERT_(condition, message) _Static_assert(condition, message);
#else
#define CPROF_NULL_ NULL
#define CPROF_ASSERT_(condition, message)
#endif

#define CPROF_IS_ACTIVE_ (__atomic_load_n (&cprof_is_active_, __ATOMIC_RELAXED) != 0)

/* Whether @code, an argument as it was written, is empty or starts with a literal. A compiler that
 * cannot tell lets it pass. */
#define CPROF_IS_LITERAL_(code)                                                                    \
  (__builtin_constant_p (CPROF_STARTS_ (code, "\""))                                               \
       ? sizeof (code) == 1 || CPROF_STARTS_ (code, "\"") || CPROF_STARTS_ (code, "R\"")           \
             || CPROF_STARTS_ (code, "u8\"") || CPROF_STARTS_ (code, "u8R\"")                      \
       : 1)
#define CPROF_STARTS_(code, start) (__builtin_strncmp (code "    ", start, sizeof (start) - 1) == 0)

/* clang-format off */
#define CPROF_SITE_VALUE_(subsystem, name, flags) \
  { name, subsystem, __FILE__, __LINE__ + (flags), { 0, 0, 0, 0 } }
#define CPROF_SITE_(n, subsystem, name) \
  __extension__ static struct \
  { \
    CPROF_ASSERT_ (CPROF_IS_LITERAL_ (#name), \
                   "the name must be a string literal; for any other, use CPROF_SECTION_NAMED") \
    CprofCallSite_ cprof_site_; \
  } cprof_site_##n##_ = { CPROF_SITE_VALUE_ (subsystem, "" name /* or use CPROF_SECTION_NAMED */, 0) }
/* clang-format on */

/* Gives @macro a number, so that a block may hold several sections. */
#define CPROF_NUMBER_(macro, subsystem, name) CPROF_EXPAND_ (macro, __COUNTER__, subsystem, name)
#define CPROF_EXPAND_(macro, n, subsystem, name) macro (n, subsystem, name)

#define CPROF_SCOPE_VARIABLE_(n)                                                                   \
  int cprof_scope_##n##_ __attribute__ ((__cleanup__ (cprof_scope_leave_), __unused__))
#define CPROF_ENTER_(n, site)                                                                      \
  CPROF_SCOPE_VARIABLE_ (n) =                                                                      \
      CPROF_IS_ACTIVE_ ? cprof_scope_begin_ (&(site), &cprof_scope_##n##_) : 0

#define CPROF_SCOPE_(n, subsystem, name)                                                           \
  CPROF_SITE_ (n, subsystem, name);                                                                \
  CPROF_ENTER_ (n, cprof_site_##n##_.cprof_site_)

#define CPROF_FUNCTION_SCOPE_(n, subsystem, function)                                              \
  static CprofFunctionSite_ cprof_site_##n##_ = {                                                  \
    CPROF_SITE_VALUE_ (subsystem, __func__, CPROF_HAS_FUNCTION_), function                         \
  };                                                                                               \
  CPROF_ENTER_ (n, cprof_site_##n##_.site)

#define CPROF_NAMED_SCOPE_(n, subsystem, name)                                                     \
  static CprofCallSite_ cprof_site_##n##_ = CPROF_SITE_VALUE_ (subsystem, CPROF_NULL_, 0);         \
  CPROF_SCOPE_VARIABLE_ (n) = cprof_named_enter_ (&cprof_site_##n##_, &cprof_scope_##n##_, name)

#define CPROF_ASYNC_SCOPE_(n, subsystem, name)                                                     \
  CPROF_SITE_ (n, subsystem, name);                                                                \
  CPROF_ASYNC_VARIABLE_ (cprof_scope_##n##_, &cprof_site_##n##_.cprof_site_)

#define CPROF_BEGIN_(subsystem, name)                                                              \
  do                                                                                               \
    {                                                                                              \
      CPROF_SITE_ (begun, subsystem, name);                                                        \
      if (CPROF_IS_ACTIVE_)                                                                        \
        cprof_begin_ (&cprof_site_begun_.cprof_site_);                                             \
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

  CPROF_INLINE_ CprofAsyncScope_
  cprof_async_enter_ (CprofCallSite_ *cprof_site_)
  {
    CprofAsyncScope_ cprof_none_ = { CPROF_NULL_, 0, 0 };

    return CPROF_IS_ACTIVE_ ? cprof_async_scope_begin_ (cprof_site_) : cprof_none_;
  }

  CPROF_INLINE_ void
  cprof_async_leave_ (const CprofAsyncScope_ *cprof_scope_)
  {
    if (cprof_scope_->ticket != 0)
      cprof_async_scope_end_ (cprof_scope_);
  }

  CPROF_INLINE_ int
  cprof_named_enter_ (CprofCallSite_ *cprof_site_, int *cprof_scope_, const char *cprof_name_)
  {
    return CPROF_IS_ACTIVE_
               ? cprof_named_begin_ (cprof_site_, cprof_scope_, cprof_name_, CPROF_TO_NUL_)
               : 0;
  }

#if defined __cplusplus && __cplusplus >= 201103L
  extern "C++"
  {
    template <typename CprofText_>
    CPROF_INLINE_ auto
    cprof_named_enter_ (CprofCallSite_ *cprof_site_, int *cprof_scope_,
                        const CprofText_ &cprof_name_)
        -> decltype (cprof_named_begin_ (cprof_site_, cprof_scope_, cprof_name_.data (),
                                         cprof_name_.size () > 0))
    {
      return CPROF_IS_ACTIVE_ ? cprof_named_begin_ (cprof_site_, cprof_scope_, cprof_name_.data (),
                                                    static_cast<size_t> (cprof_name_.size ()))
                              : 0;
    }

    /* The language runs a destructor when a suspended coroutine is destroyed. It promises nothing
     * for a clean-up function. */
    struct CprofAsyncGuard_
    {
      CprofAsyncScope_ scope;

      CPROF_UNSEEN_ ~CprofAsyncGuard_ ()
      {
        if (scope.ticket != 0)
          cprof_async_scope_end_ (&scope);
      }
    };
  }
#define CPROF_ASYNC_VARIABLE_(variable, site)                                                      \
  const CprofAsyncGuard_ variable { cprof_async_enter_ (site) }
#else
#define CPROF_ASYNC_VARIABLE_(variable, site)                                                      \
  CprofAsyncScope_ variable __attribute__ ((__cleanup__ (cprof_async_leave_), __unused__)) =       \
      cprof_async_enter_ (site)
#endif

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
#define CPROF_SECTION_NAMED(...) CPROF_IGNORE_ (__VA_ARGS__)
#define CPROF_ASYNC_SECTION(name) ((void) 0)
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
