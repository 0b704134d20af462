/* Stands in for every operator new and delete, since allocators such as jemalloc have their own,
 * which never call malloc(). An exception passes through. */
#include "preload/heap.h"

/* All forms take a word, and up to two more that are only passed on. */
typedef void *NewFunction (size_t size, uintptr_t second, uintptr_t third);
typedef void DeleteFunction (void *block, uintptr_t second, uintptr_t third);

/* The C++ library's own operators call malloc() and free(), where their blocks are noted. */
static bool are_standard;

#define DEFINE_NEW(name)                                                                           \
  NewFunction name;                                                                                \
  CPROF_DECLARE_REAL (name);                                                                       \
  static                                                                                           \
      __attribute__ ((noinline)) void *note##name (size_t size, uintptr_t second, uintptr_t third) \
  {                                                                                                \
    return CPROF_HEAP_NOTE_ONCE (CPROF_REAL (name) (size, second, third), size);                   \
  }                                                                                                \
  CPROF_EXPORT void *name (size_t size, uintptr_t second, uintptr_t third)                         \
  {                                                                                                \
    return (are_standard ? (NewFunction *) real_##name.address : note##name) (size, second,        \
                                                                              third);              \
  }

#define DEFINE_DELETE(name)                                                                        \
  DeleteFunction name;                                                                             \
  CPROF_DECLARE_REAL (name);                                                                       \
  static                                                                                           \
      __attribute__ ((noinline)) void note##name (void *block, uintptr_t second, uintptr_t third)  \
  {                                                                                                \
    cprof_heap_note_free (block, 0);                                                               \
    CPROF_REAL (name) (block, second, third);                                                      \
  }                                                                                                \
  CPROF_EXPORT void name (void *block, uintptr_t second, uintptr_t third)                          \
  {                                                                                                \
    (are_standard ? (DeleteFunction *) real_##name.address : note##name) (block, second, third);   \
  }

/* Each form for one object and for an array. */
#define DEFINE_NEWS(parameters) DEFINE_NEW (_Znwm##parameters) DEFINE_NEW (_Znam##parameters)
#define DEFINE_DELETES(parameters)                                                                 \
  DEFINE_DELETE (_ZdlPv##parameters) DEFINE_DELETE (_ZdaPv##parameters)

/* clang-format off */
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
DEFINE_NEWS ()
DEFINE_NEWS (RKSt9nothrow_t)
DEFINE_NEWS (St11align_val_t)
DEFINE_NEWS (St11align_val_tRKSt9nothrow_t)
DEFINE_DELETES ()
DEFINE_DELETES (m)
DEFINE_DELETES (RKSt9nothrow_t)
DEFINE_DELETES (St11align_val_t)
DEFINE_DELETES (mSt11align_val_t)
DEFINE_DELETES (St11align_val_tRKSt9nothrow_t)
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static __attribute__ ((constructor)) void
choose_operators (void)
/* clang-format on */
{
  CprofLoadedObject home;

  cprof_real_find_all ();
  home = cprof_loaded_object ((uintptr_t) real__Znwm.address);
  /* The C++ plugins of a C program must each find the operators that they would have found bare.
   * Those may be their own, and may be unloaded. */
  if (!cprof_real_retract_missing ("_Z"))
    are_standard =
        cprof_loaded_object_holds (&home, (uintptr_t) cprof_real_first ("_ZSt15get_new_handlerv"));
}
