/* The few string functions that the library and its compiler call. The host's own may be a
 * sanitizer's, which would object to our memory or not be ready yet. These are not exported. */
#include <stddef.h>

void *memchr (const void *bytes, int byte, size_t size);
int memcmp (const void *a, const void *b, size_t size);
void *memcpy (void *to, const void *from, size_t size);
void *memmove (void *to, const void *from, size_t size);
void *memset (void *bytes, int byte, size_t size);
int strcmp (const char *a, const char *b);
size_t strlen (const char *text);
int strncmp (const char *a, const char *b, size_t size);

void *
memchr (const void *bytes, int byte, size_t size)
{
  for (const unsigned char *at = bytes; size-- > 0; at++)
    if (*at == (unsigned char) byte)
      return (void *) at;
  return NULL;
}

int
memcmp (const void *a, const void *b, size_t size)
{
  for (const unsigned char *x = a, *y = b; size-- > 0; x++, y++)
    if (*x != *y)
      return *x - *y;
  return 0;
}

void *
memmove (void *to, const void *from, size_t size)
{
  if (to < from)
    for (size_t i = 0; i < size; i++)
      ((char *) to)[i] = ((const char *) from)[i];
  else
    while (size-- > 0)
      ((char *) to)[size] = ((const char *) from)[size];
  return to;
}

void *
memcpy (void *to, const void *from, size_t size)
{
  return memmove (to, from, size);
}

void *
memset (void *bytes, int byte, size_t size)
{
  while (size-- > 0)
    ((char *) bytes)[size] = byte;
  return bytes;
}

int
strncmp (const char *a, const char *b, size_t size)
{
  for (; size > 0 && *a != '\0' && *a == *b; size--)
    a++, b++;
  return size > 0 ? (unsigned char) *a - (unsigned char) *b : 0;
}

int
strcmp (const char *a, const char *b)
{
  return strncmp (a, b, __PTRDIFF_MAX__);
}

size_t
strlen (const char *text)
{
  size_t length = 0;

  while (text[length] != '\0')
    length++;
  return length;
}
