/* Numbers the pieces of text that a file repeats, so that each is worked out once. */
#pragma once

#include "base/map.h"
#include "events/catalog.h"
#include "io/import/text-input.h"

typedef struct CprofName
{
  struct CprofName *next; /* another with the same hash */
  const char *text;       /* valid UTF-8 */
  uint32_t number;        /* counts from 0; equal for equal @text */
  uint32_t site;          /* the caller's, CPROF_NONE at first */
  uint32_t length;
  char raw[];
} CprofName;

typedef struct
{
  CprofMap by_hash;
  uint32_t n_names;
} CprofNames;

/* Returns the entry for @raw, which lives until cprof_names_clear(). */
CprofName *cprof_names_get (CprofNames *names, CprofSlice raw);
void cprof_names_clear (CprofNames *names);

uint64_t cprof_names_hash (CprofSlice text);

/* Whether @name stands for @raw, of which 8 bytes may be read whatever its length. */
static inline gboolean
cprof_name_has_text (const CprofName *name, CprofSlice raw)
{
  uint64_t a;
  uint64_t b;

  if (name->length != raw.length || raw.length == 0)
    return FALSE;
  if (raw.length > sizeof a)
    return memcmp (name->raw, raw.start, raw.length) == 0;
  memcpy (&a, name->raw, sizeof a);
  memcpy (&b, raw.start, sizeof b);
  return GUINT64_FROM_LE (a ^ b) << 8 * (sizeof a - raw.length) == 0;
}
