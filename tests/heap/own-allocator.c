/* A program with a malloc() of its own, which calls on the C library for reallocarray(). */
#include <stddef.h>

void *malloc (size_t size);
void *realloc (void *old, size_t size);
void *reallocarray (void *old, size_t n, size_t size);
void free (void *block);

void *
malloc (size_t size)
{
  static _Alignas(16) char room[1 << 16];
  static size_t used;

  used += (size + 15) / 16 * 16;
  return room + sizeof room - used;
}

void *
realloc (void *old, size_t size)
{
  return malloc (size);
}

void
free (void *block)
{
}

int
main (void)
{
  free (reallocarray (NULL, 2, 8));
  return 0;
}
