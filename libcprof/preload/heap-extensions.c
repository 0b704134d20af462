/* Stands in for the functions that only some allocators have. A block may come from one of these
 * and go to free(), or the other way round. */
#include "preload/heap.h"
#include "preload/redirect.h"

/* None takes more than six words, and none of those is a floating-point number. */
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef void *Extension (PARAMETERS);

/* The linker gathers the entries. NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
extern CprofRedirect __start_cprof_extensions[] __attribute__ ((visibility ("hidden")));
extern CprofRedirect __stop_cprof_extensions[] __attribute__ ((visibility ("hidden")));
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

#define STAND_IN(name)                                                                             \
  static Extension stand_in_##name;                                                                \
  static CprofRedirect redirect_##name                                                             \
      __attribute__ ((used, section ("cprof_extensions"))) = { #name, stand_in_##name };           \
  static void *stand_in_##name (PARAMETERS)

#define CALL(name) ((Extension *) redirect_##name.real) (a, b, c, d, e, f)

#define FREES(name)                                                                                \
  STAND_IN (name)                                                                                  \
  {                                                                                                \
    cprof_heap_note_free ((void *) a, 0);                                                          \
    return CALL (name);                                                                            \
  }

#define ALLOCATES(name, size)                                                                      \
  STAND_IN (name) { return CPROF_HEAP_NOTE_ONCE (CALL (name), size); }

/* As posix_memalign(). */
#define ALLOCATES_INTO(name)                                                                       \
  STAND_IN (name)                                                                                  \
  {                                                                                                \
    void *error;                                                                                   \
                                                                                                   \
    CPROF_HEAP_NOTE_ONCE (is_success (error = CALL (name)) ? *(void **) a : NULL, c);              \
    return error;                                                                                  \
  }

/* As strdup(). */
#define COPIES(name)                                                                               \
  STAND_IN (name)                                                                                  \
  {                                                                                                \
    char *text;                                                                                    \
                                                                                                   \
    cprof_heap_local.latest = NULL;                                                                \
    text = CALL (name);                                                                            \
    return text != NULL ? cprof_heap_note_unless_noted (text, strlen (text) + 1) : NULL;           \
  }

/* As reallocarray(). */
#define RESIZES(name, old, n, size)                                                                \
  STAND_IN (name)                                                                                  \
  {                                                                                                \
    bool was_recorded = cprof_heap_note_free ((void *) (old), CPROF_HEAP_IS_RESIZED);              \
                                                                                                   \
    return cprof_heap_end_resize (CPROF_HEAP_NOTE_ONCE (CALL (name), (n) * (size)),                \
                                  (void *) (old), was_recorded, (n) == 0 || (size) == 0);          \
  }

/* As reallocarr(), which takes the address of the pointer. */
#define RESIZES_INTO(name)                                                                         \
  STAND_IN (name)                                                                                  \
  {                                                                                                \
    void *old = a != 0 ? *(void **) a : NULL, *error, *block;                                      \
    bool was_recorded = cprof_heap_note_free (old, CPROF_HEAP_IS_RESIZED);                         \
                                                                                                   \
    block = CPROF_HEAP_NOTE_ONCE (                                                                 \
        is_success (error = CALL (name)) && a != 0 ? *(void **) a : NULL, b * c);                  \
    cprof_heap_end_resize (block, old, was_recorded, is_success (error));                          \
    return error;                                                                                  \
  }

/* As reallocf(), which frees the old block even if it fails. */
#define REPLACES(name, old, size)                                                                  \
  STAND_IN (name)                                                                                  \
  {                                                                                                \
    cprof_heap_note_free ((void *) (old), 0);                                                      \
    return CPROF_HEAP_NOTE_ONCE (CALL (name), size);                                               \
  }

/* Resizes in place, or returns NULL. */
#define EXPANDS(name)                                                                              \
  STAND_IN (name)                                                                                  \
  {                                                                                                \
    void *block = CALL (name);                                                                     \
                                                                                                   \
    cprof_heap_note_free (block, 0);                                                               \
    return cprof_heap_note_alloc (block, b);                                                       \
  }

/* For a function that returns an int, and leaves the rest of the word undefined. */
static inline bool
is_success (const void *result)
{
  return (uint32_t) (uintptr_t) result == 0;
}

/* clang-format off */

/* C23, and older systems */
FREES (free_sized)
FREES (free_aligned_sized)
FREES (cfree)
FREES (vfree)
REPLACES (reallocf, a, b)
RESIZES_INTO (reallocarr)

/* jemalloc */
FREES (dallocx)
FREES (sdallocx)
ALLOCATES (mallocx, a)
RESIZES (rallocx, a, 1, b)

/* tcmalloc */
FREES (tc_cfree)
FREES (tc_free)
FREES (tc_free_sized)
FREES (tc_free_aligned_sized)
ALLOCATES (tc_malloc, a)
ALLOCATES (tc_malloc_skip_new_handler, a)
ALLOCATES (tc_calloc, a * b)
ALLOCATES (tc_memalign, b)
ALLOCATES (tc_valloc, a)
ALLOCATES (tc_pvalloc, a)
ALLOCATES_INTO (tc_posix_memalign)
RESIZES (tc_realloc, a, 1, b)

#define TC_NEWS(form) ALLOCATES (tc_new##form, a) ALLOCATES (tc_newarray##form, a)
#define TC_DELETES(form) FREES (tc_delete##form) FREES (tc_deletearray##form)
TC_NEWS ()
TC_NEWS (_nothrow)
TC_NEWS (_aligned)
TC_NEWS (_aligned_nothrow)
TC_DELETES ()
TC_DELETES (_nothrow)
TC_DELETES (_aligned)
TC_DELETES (_aligned_nothrow)
TC_DELETES (_sized)
TC_DELETES (_sized_aligned)

/* mimalloc, whose later versions have their own strdup() */
COPIES (strdup)
COPIES (strndup)
FREES (mi_cfree)
FREES (mi_free)
FREES (mi_free_size)
FREES (mi_free_aligned)
FREES (mi_free_size_aligned)
ALLOCATES (mi_zalloc_small, a)
ALLOCATES (mi_valloc, a)
ALLOCATES (mi_pvalloc, a)
ALLOCATES (mi_memalign, b)
ALLOCATES (mi_aligned_alloc, b)
ALLOCATES (mi_new, a)
ALLOCATES (mi_new_nothrow, a)
ALLOCATES (mi_new_aligned, a)
ALLOCATES (mi_new_aligned_nothrow, a)
ALLOCATES (mi_new_n, a * b)
ALLOCATES (mi_heap_alloc_new, b)
ALLOCATES (mi_heap_alloc_new_n, b * c)
ALLOCATES_INTO (mi_posix_memalign)
RESIZES (mi_reallocarray, a, b, c)
RESIZES (mi_aligned_recalloc, a, b, c)
RESIZES (mi_aligned_offset_recalloc, a, b, c)
RESIZES (mi_new_realloc, a, 1, b)
RESIZES (mi_new_reallocn, a, b, c)
RESIZES_INTO (mi_reallocarr)
EXPANDS (mi_expand)
EXPANDS (mi__expand)

/* These have a second form, which takes a heap before the arguments @x, @y and @z. */
#define MI_ALIGNED(prefix, form, x, y, z)                                                          \
  ALLOCATES (prefix##malloc##form, x)                                                              \
  ALLOCATES (prefix##zalloc##form, x)                                                              \
  ALLOCATES (prefix##calloc##form, (x) * (y))                                                      \
  RESIZES (prefix##realloc##form, x, 1, y)                                                         \
  RESIZES (prefix##rezalloc##form, x, 1, y)                                                        \
  RESIZES (prefix##recalloc##form, x, y, z)
#define MI_FAMILY(prefix, x, y, z)                                                                 \
  MI_ALIGNED (prefix, , x, y, z)                                                                   \
  MI_ALIGNED (prefix, _aligned, x, y, z)                                                           \
  MI_ALIGNED (prefix, _aligned_at, x, y, z)                                                        \
  ALLOCATES (prefix##malloc_small, x)                                                              \
  ALLOCATES (prefix##mallocn, (x) * (y))                                                           \
  RESIZES (prefix##reallocn, x, y, z)                                                              \
  REPLACES (prefix##reallocf, x, y)                                                                \
  COPIES (prefix##strdup)                                                                          \
  COPIES (prefix##strndup)
MI_FAMILY (mi_, a, b, c)
MI_FAMILY (mi_heap_, b, c, d)

/* Resizes in place to between @b and @b + @c bytes if it can, and returns the size. */
STAND_IN (xallocx)
/* clang-format on */
{
  size_t size = (size_t) CALL (xallocx);

  if (size >= b)
    {
      cprof_heap_note_free ((void *) a, 0);
      cprof_heap_note_alloc ((void *) a, size - b < c ? size : b + c);
    }
  return (void *) size;
}

/* The rest free a whole arena at once, and nothing tells which blocks it held. */

STAND_IN (mi_heap_destroy)
{
  cprof_host_note (CPROF_REASON_UNSEEN_FREES);
  return CALL (mi_heap_destroy);
}

/* jemalloc calls those "arena.N.reset" and "arena.N.destroy". */
static void
check_control (const char *name)
{
  const char *last;

  if (name == NULL || strncmp (name, "arena.", strlen ("arena.")) != 0)
    return;
  for (last = name + strlen (name); last[-1] != '.';)
    last--;
  if (strcmp (last, "reset") == 0 || strcmp (last, "destroy") == 0)
    cprof_host_note (CPROF_REASON_UNSEEN_FREES);
}

STAND_IN (mallctl)
{
  check_control ((const char *) a);
  return CALL (mallctl);
}

STAND_IN (mallctlnametomib)
{
  check_control ((const char *) a);
  return CALL (mallctlnametomib);
}

/* The allocator may lie behind a library that wraps only the standard functions. */
static bool
calls_other_library (void)
{
  static const char *const names[] = { "dallocx", "sdallocx",      "rallocx",
                                       "tc_free", "tc_free_sized", "tc_realloc",
                                       "mi_free", "mi_free_size",  "mi_realloc" };

  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (!cprof_loaded_object_holds (&cprof_heap_host.allocator,
                                    (uintptr_t) cprof_real_first (names[i]))
        && cprof_real_is_imported (names[i]))
      return true;
  return false;
}

void
cprof_heap_follow_extensions (void)
{
  /* The C library's strdup() calls malloc(), so it needs no stand-in. */
  if (cprof_loaded_object_holds (&cprof_heap_host.allocator,
                                 (uintptr_t) cprof_real_first ("__libc_start_main")))
    redirect_strdup.name = redirect_strndup.name = NULL;
  if (calls_other_library ())
    cprof_host_note (CPROF_REASON_UNSEEN_FREES);
  if (!cprof_redirect (&cprof_heap_host.allocator, __start_cprof_extensions,
                       __stop_cprof_extensions))
    cprof_host_note (CPROF_REASON_UNSEEN_FREES);
}
