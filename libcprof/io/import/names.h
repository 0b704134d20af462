/* Numbers the pieces of text that a file repeats, so that each is worked out once. */
#pragma once

#include "io/import/text-input.h"
#include "trace/catalog.h"

typedef struct
{
  const char *text; /* valid UTF-8 */
  uint32_t number;  /* counts from 0; equal for equal @text */
  uint32_t site;    /* the caller's, CPROF_NONE at first */
  uint32_t length;
  char raw[];
} CprofName;

typedef struct
{
  struct CprofNameSlot *slots;
  size_t n_slots;
  uint32_t n_names;
} CprofNames;

/* Returns the entry for @raw, which lives until cprof_names_clear(). */
CprofName *cprof_names_get (CprofNames *names, CprofSlice raw);
void cprof_names_clear (CprofNames *names);

/* Returns @raw as UTF-8; g_free() it. Text that is not UTF-8 is read as Windows-1252. */
char *cprof_names_decode (CprofSlice raw);

uint64_t cprof_names_hash (CprofSlice text);
