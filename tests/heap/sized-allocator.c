/* An allocator with the functions of C23, which do not call free(). */
#include <stddef.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
void *__libc_malloc (size_t size);
void __libc_free (void *block);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

void *malloc (size_t size);
void free_sized (void *block, size_t size);
void free_aligned_sized (void *block, size_t alignment, size_t size);

void *
malloc (size_t size)
{
  return __libc_malloc (size);
}

void
free_sized (void *block, size_t size)
{
  __libc_free (block);
}

void
free_aligned_sized (void *block, size_t alignment, size_t size)
{
  __libc_free (block);
}
