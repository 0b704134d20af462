/* A hash table keyed by text in the input window, which has no NUL to end it. */
#include "io/import/names.h"

struct CprofNameSlot
{
  uint64_t hash;
  CprofName *name;
};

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

char *
cprof_names_decode (CprofSlice raw)
{
  char *text = NULL;

  if (raw.length == 0)
    return g_strdup ("");
  if (!g_utf8_validate_len (raw.start, raw.length, NULL) && !memchr (raw.start, 0, raw.length))
    text = g_convert (raw.start, raw.length, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
  return text != NULL ? text : g_utf8_make_valid (raw.start, raw.length);
}

G_GNUC_NO_INLINE static void
grow (CprofNames *names)
{
  size_t n_slots = MAX (names->n_slots * 2, 256);
  struct CprofNameSlot *slots = g_new0 (struct CprofNameSlot, n_slots);

  for (size_t i = 0; i < names->n_slots; i++)
    if (names->slots[i].name != NULL)
      {
        size_t k = names->slots[i].hash & (n_slots - 1);

        while (slots[k].name != NULL)
          k = (k + 1) & (n_slots - 1);
        slots[k] = names->slots[i];
      }
  g_free (names->slots);
  names->slots = slots;
  names->n_slots = n_slots;
}

G_GNUC_NO_INLINE static CprofName *
add (CprofNames *names, struct CprofNameSlot *slot, CprofSlice raw)
{
  CprofName *name = g_malloc0 (sizeof (CprofName) + MAX (raw.length + 1, 8));

  name->text = name->raw;
  name->number = names->n_names++;
  name->site = CPROF_NONE;
  name->length = raw.length;
  memcpy (name->raw, raw.start, raw.length);

  slot->name = name;

  if (!g_utf8_validate_len (name->raw, name->length, NULL))
    {
      g_autofree char *text = cprof_names_decode (raw);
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
  if (names->n_names >= names->n_slots / 2)
    grow (names);

  for (size_t i = hash;; i++)
    {
      struct CprofNameSlot *slot = &names->slots[i & (names->n_slots - 1)];

      if (slot->name == NULL)
        {
          slot->hash = hash;
          return add (names, slot, raw);
        }
      if (slot->hash == hash && slot->name->length == raw.length
          && equal_bytes (slot->name->raw, raw.start, raw.length))
        return slot->name;
    }
}

void
cprof_names_clear (CprofNames *names)
{
  for (size_t i = 0; i < names->n_slots; i++)
    g_free (names->slots[i].name);
  g_free (names->slots);
  *names = (CprofNames){ 0 };
}
