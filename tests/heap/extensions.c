/* Calls whichever of the allocators' own functions it finds, and prints their names.
 *
 * A new block hides the leak of an earlier one at its address, so none is allocated where one has
 * been freed. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N_ELEMENTS(array) (sizeof (array) / sizeof *(array))
#define BYTES 320
#define OLD_BYTES 64
#define KEPT __attribute__ ((noinline))

typedef void *Function (uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* After each name come its arguments: B for BYTES, which is also n times s; p for a block of b
 * bytes; & for the address of that pointer; o for where the new one goes; a for an alignment; h
 * for a heap; t for a text; and 0. */
#define MI(name, arguments) "mi_" name " " arguments, "mi_heap_" name " h" arguments
#define MI_ALIGNED(name, arguments)                                                                \
  MI (name, arguments), MI (name "_aligned", arguments "a"), MI (name "_aligned_at", arguments "a0")
#define TC(verb, form, arguments)                                                                  \
  "tc_" verb form " " arguments, "tc_" verb "array" form " " arguments

/* clang-format off */
static const char *const allocating[] = {
  "mallocx B0", "rallocx pB0", "reallocf pB", "reallocarr &ns",
  "tc_malloc B", "tc_malloc_skip_new_handler B", "tc_calloc ns", "tc_memalign aB", "tc_valloc B",
  "tc_pvalloc B", "tc_posix_memalign oaB", "tc_realloc pB", TC ("new", "", "B"),
  TC ("new", "_nothrow", "B0"), TC ("new", "_aligned", "Ba"), TC ("new", "_aligned_nothrow", "Ba0"),
  MI_ALIGNED ("malloc", "B"), MI_ALIGNED ("zalloc", "B"), MI_ALIGNED ("calloc", "ns"),
  MI_ALIGNED ("realloc", "pB"), MI_ALIGNED ("rezalloc", "pB"), MI_ALIGNED ("recalloc", "pns"),
  MI ("malloc_small", "B"), MI ("mallocn", "ns"), MI ("reallocn", "pns"), MI ("reallocf", "pB"),
  MI ("strdup", "t"), MI ("strndup", "tB"), "mi_zalloc_small B", "mi_valloc B", "mi_pvalloc B",
  "mi_memalign aB", "mi_aligned_alloc aB", "mi_posix_memalign oaB", "mi_reallocarray pns",
  "mi_reallocarr &ns", "mi_aligned_recalloc pnsa", "mi_aligned_offset_recalloc pnsa0", "mi_new B",
  "mi_new_nothrow B", "mi_new_aligned Ba", "mi_new_aligned_nothrow Ba", "mi_new_n ns",
  "mi_new_realloc pB", "mi_new_reallocn pns", "mi_heap_alloc_new hB", "mi_heap_alloc_new_n hns",
};

static const char *const freeing[] = {
  "free_sized pb", "free_aligned_sized pab", "cfree p", "vfree p", "dallocx p0", "sdallocx pb0",
  "tc_cfree p", "tc_free p", "tc_free_sized pb", TC ("delete", "", "p"),
  TC ("delete", "_nothrow", "p0"), TC ("delete", "_aligned", "pa"), TC ("delete", "_sized", "pb"),
  TC ("delete", "_aligned_nothrow", "pa0"), TC ("delete", "_sized_aligned", "pba"),
  "mi_cfree p", "mi_free p", "mi_free_size pb", "mi_free_aligned pa", "mi_free_size_aligned pba",
};
/* clang-format on */

static Function *
find (const char *name)
{
  return (Function *) dlsym (RTLD_DEFAULT, name);
}

static Function *
find_row (const char *row)
{
  char name[64];

  snprintf (name, sizeof name, "%.*s", (int) strcspn (row, " "), row);
  return find (name);
}

static KEPT void *
old_block (void)
{
  return malloc (OLD_BYTES);
}

static KEPT void *
call (Function *function, const char *row, void *heap, void *block)
{
  static char text[BYTES];
  const uintptr_t values[] = { BYTES,
                               5,
                               BYTES / 5,
                               (uintptr_t) block,
                               OLD_BYTES,
                               (uintptr_t) &block,
                               (uintptr_t) &block,
                               16,
                               (uintptr_t) heap,
                               (uintptr_t) text,
                               0 };
  const char *letters = "Bnspb&oaht0", *arguments = strchr (row, ' ') + 1;
  uintptr_t words[6] = { 0 };
  void *result;

  memset (text, 'x', BYTES - 1);
  for (size_t i = 0; arguments[i] != '\0'; i++)
    words[i] = values[strchr (letters, arguments[i]) - letters];
  result = function (words[0], words[1], words[2], words[3], words[4], words[5]);
  return strpbrk (arguments, "&o") != NULL ? block : result;
}

/* Keeps what it allocates, and frees every old block. */
static void
call_all (const char *const *rows, size_t n_rows, const char *label)
{
  void *heap = find ("mi_heap_new") != NULL ? find ("mi_heap_new") (0, 0, 0, 0, 0, 0) : NULL;
  Function *functions[N_ELEMENTS (allocating)];
  void *blocks[N_ELEMENTS (allocating)];

  for (size_t i = 0; i < n_rows; i++)
    functions[i] = find_row (rows[i]);
  for (size_t i = 0; i < n_rows; i++)
    blocks[i] = functions[i] != NULL && strpbrk (strchr (rows[i], ' '), "p&") ? old_block () : NULL;
  for (size_t i = 0; i < n_rows; i++)
    if (functions[i] != NULL)
      printf ("%s %s: %d\n", label, rows[i],
              call (functions[i], rows[i], heap, blocks[i]) != NULL || rows == freeing);
}

/* Leaves a block of 60 bytes, which two calls then fail to resize. */
static KEPT void
resize_in_place (void)
{
  Function *xallocx = find ("xallocx"), *expand = xallocx != NULL ? xallocx : find ("mi_expand");
  Function *move = xallocx != NULL ? find ("rallocx") : find ("mi_realloc");
  static uintptr_t block;

  block = (uintptr_t) malloc (expand != NULL ? 64 : 60);
  if (expand == NULL)
    return;
  expand (block, 60, 0, 0, 0, 0);
  expand (block, 1 << 20, 0, 0, 0, 0);
  move (block, SIZE_MAX / 2 + 4096, 0, 0, 0, 0);
}

static void
empty_arena (void)
{
  unsigned arena;
  size_t size = sizeof arena;
  char name[64];

  if (find ("mi_heap_destroy") != NULL)
    call (find ("mi_heap_destroy"), " h", call (find ("mi_heap_new"), " ", NULL, NULL), NULL);
  else if (find ("mallctl") != NULL)
    {
      find ("mallctl") ((uintptr_t) "arenas.create", (uintptr_t) &arena, (uintptr_t) &size, 0, 0,
                        0);
      snprintf (name, sizeof name, "arena.%u.reset", arena);
      find ("mallctl") ((uintptr_t) name, 0, 0, 0, 0, 0);
    }
}

int
main (int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";
  void *plugin;

  setvbuf (stdout, NULL, _IONBF, 0);
  if (strcmp (mode, "allocate") == 0)
    {
      resize_in_place ();
      call_all (allocating, N_ELEMENTS (allocating), "allocates");
    }
  else if (strcmp (mode, "free") == 0)
    call_all (freeing, N_ELEMENTS (freeing), "frees");
  else if (strcmp (mode, "empty") == 0)
    empty_arena ();
  else if ((plugin = dlopen (mode, RTLD_LAZY)) != NULL)
    ((void (*) (void)) dlsym (plugin, "free_weakly")) ();
  else
    return 1;
  return 0;
}
