/* A library that looks for the allocators' own functions by weak symbols, and frees with them. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTES 64

typedef void FreeFunction (void *block);

void sdallocx (void *block, size_t size, int flags) __attribute__ ((weak));
void free_sized (void *block, size_t size) __attribute__ ((weak));
FreeFunction tc_free __attribute__ ((weak)), mi_free __attribute__ ((weak));
void free_weakly (void);

static FreeFunction *volatile pointers[] = { tc_free, mi_free, free };

static __attribute__ ((noinline)) void *
old_block (void)
{
  return malloc (BYTES);
}

void
free_weakly (void)
{
  void *first = old_block (), *second = old_block ();
  size_t i = 0;

  /* With two allocators, the first has malloc(). */
  while (pointers[i] == NULL || (sdallocx != NULL && pointers[i] != free))
    i++;
  if (sdallocx != NULL)
    sdallocx (first, BYTES, 0);
  else if (free_sized != NULL)
    free_sized (first, BYTES);
  else if (tc_free != NULL)
    tc_free (first);
  else
    (mi_free != NULL ? mi_free : free) (first);
  pointers[i](second);
  printf ("found %d%d%d%d, same %d\n", sdallocx != NULL, free_sized != NULL, tc_free != NULL,
          mi_free != NULL, (void *) sdallocx == dlsym (RTLD_DEFAULT, "sdallocx"));
}
