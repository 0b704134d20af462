/* Finds the functions that ours stand in for. Unlike dlsym() it allocates nothing, takes no lock,
 * keeps dlerror() as it is, and needs no library that the host may lack. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

/* Marks a function that stands in for the C library's. */
#define CPROF_EXPORT __attribute__ ((visibility ("default")))

/* Its size is a multiple of its alignment, so that the linker leaves no gaps between them. */
typedef struct __attribute__ ((aligned (32)))
{
  const char *name;
  void *address;
  bool is_old; /* not the default version, but the one that is kept for old programs */
} CprofReal;

/* Once in each file that calls CPROF_REAL (name). The linker gathers these for
 * cprof_real_find_all(). */
#define CPROF_DECLARE_REAL(name) static CprofReal real_##name CPROF_REAL_ENTRY = { #name }
#define CPROF_REAL_ENTRY __attribute__ ((used, section ("cprof_real")))

/* The default version of @name in the libraries after this one, or NULL. It works before any
 * constructor has run. */
#define CPROF_REAL(name) ((__typeof__ (name) *) cprof_real_get (&real_##name))

#define CPROF_DECLARE_OLD_REAL(name)                                                               \
  static CprofReal old_real_##name                                                                 \
      __attribute__ ((used, section ("cprof_real"))) = { #name, NULL, true }
#define CPROF_OLD_REAL(name) ((__typeof__ (name) *) cprof_real_get (&old_real_##name))

void *cprof_real_find (CprofReal *real);

static inline void *
cprof_real_get (CprofReal *real)
{
  void *address = __atomic_load_n (&real->address, __ATOMIC_RELAXED);

  return __builtin_expect (address != NULL, 1) ? address : cprof_real_find (real);
}

/* Finds every declared function now, before another thread can unload a library under the search.
 */
void cprof_real_find_all (void);
/* The first definition of @name in the program or any of its libraries, or NULL. */
void *cprof_real_first (const char *name);
/* The symbol of that definition, or NULL. Its value is relative to @bias. */
Elf64_Sym *cprof_real_first_symbol (const char *name, uintptr_t *bias);

/* A word in which the loader puts what it finds for a name. */
typedef struct
{
  const char *name;
  uintptr_t *slot;
  bool is_call; /* it serves only calls, and may not be filled in until the first */
  bool is_import;
} CprofBinding;

typedef void (*CprofBindingFunc) (const CprofBinding *binding, void *data);

/* Calls @func for those of the program and of all its libraries. */
void cprof_real_foreach_binding (CprofBindingFunc func, void *data);
/* Whether the program or one of its libraries takes @name from another of them. */
bool cprof_real_is_imported (const char *name);
/* Stops exporting each stand-in whose name starts with @prefix and that has nothing to stand in
 * for. Returns whether there was any. */
bool cprof_real_retract_missing (const char *prefix);
/* This library, as LD_PRELOAD names it. */
const char *cprof_real_own_path (void);
