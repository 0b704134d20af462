/* Finds names by text in the input window, which has no NUL to end it. With a GHashTable, reading
 * folded stacks takes a fifth more instructions. */
#include "io/import/names.h"

#include "util/charset.h"

/* For a given @hash, different words give different results; equal_bytes() relies on that. */
static inline uint64_t
mix (uint64_t hash, uint64_t word)
{
  hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
  return hash ^ (hash >> 32);
}

static inline uint64_t
load (const char *p, size_t size)
{
  uint64_t word = 0;

  memcpy (&word, p, size);
  return word;
}

static inline uint64_t
hash_text (CprofSlice text)
{
  const char *p = text.start;
  size_t n = text.length;
  uint64_t hash = mix (0, n);

  if (n >= 8)
    {
      for (size_t i = 0; i + 8 < n; i += 8)
        hash = mix (hash, load (p + i, 8));
      hash = mix (hash, load (p + n - 8, 8));
    }
  else if (n >= 4)
    hash = mix (hash, load (p, 4) << 32 | load (p + n - 4, 4));
  else if (n > 0)
    hash = mix (hash, load (p, 1) << 16 | load (p + n / 2, 1) << 8 | load (p + n - 1, 1));
  return mix (hash, 0);
}

/* Names are too short for a call to memcmp() to pay. Up to 8 bytes, an equal hash settles it. */
static inline gboolean
equal_bytes (const char *a, const char *b, size_t n)
{
  uint64_t difference = 0;

  if (n <= 8)
    return TRUE;
  for (size_t i = 0; i + 8 < n; i += 8)
    difference |= load (a + i, 8) ^ load (b + i, 8);
  return difference == 0 && load (a + n - 8, 8) == load (b + n - 8, 8);
}

uint64_t
cprof_names_hash (CprofSlice text)
{
  return hash_text (text);
}

G_GNUC_NO_INLINE static CprofName *
add (CprofNames *names, uint64_t hash, CprofSlice raw)
{
  CprofName *name = g_malloc0 (sizeof (CprofName) + MAX (raw.length + 1, 8));

  name->text = name->raw;
  name->number = names->n_names++;
  name->site = CPROF_NONE;
  name->length = raw.length;
  memcpy (name->raw, raw.start, raw.length);
  name->next = cprof_map_find (&names->by_hash, hash)->pointer;
  if (!cprof_map_set_pointer (&names->by_hash, hash, name))
    g_error ("out of memory");

  if (!g_utf8_validate_len (name->raw, name->length, NULL))
    {
      g_autofree char *text = cprof_charset_decode (NULL, raw.start, raw.length);
      const CprofName *valid = cprof_names_get (names, (CprofSlice){ text, strlen (text) });

      name->text = valid->text;
      name->number = valid->number;
    }
  return name;
}

CprofName *
cprof_names_get (CprofNames *names, CprofSlice raw)
{
  uint64_t hash = hash_text (raw);

  if (raw.length == 0)
    raw.start = "";
  for (CprofName *name = cprof_map_find (&names->by_hash, hash)->pointer; name != NULL;
       name = name->next)
    if (name->length == raw.length && equal_bytes (name->raw, raw.start, raw.length))
      return name;
  return add (names, hash, raw);
}

static void
free_chain (void *first)
{
  for (CprofName *name = first, *next; name != NULL; name = next)
    {
      next = name->next;
      g_free (name);
    }
}

void
cprof_names_clear (CprofNames *names)
{
  cprof_map_clear (&names->by_hash, free_chain);
  names->n_names = 0;
}
