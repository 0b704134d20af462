/* An edition: the name chunk that defines everything that a stretch of samples refers to, in
 * keep-latest mode. A file has a few, and a writer that has filled one overwrites the oldest. */
#pragma once

#include "format/records.h"
#include "record/file.h"

#pragma GCC visibility push(hidden)

/* Starts as zeros. */
typedef struct
{
  CprofChunk chunk;
  uint32_t slot;     /* from 1, in the header page's table */
  uint32_t used;     /* bytes of payload */
  uint32_t n_stacks; /* each edition numbers its own */
  uint64_t serial;
} CprofEdition;

/* The size of each edition of @file, or 0 if it has none. */
size_t cprof_edition_size (const CprofFile *file);
/* Ends @edition and begins the next. The first may carry on one that an earlier writer left open.
 * Returns 0 or a CprofDropCause. */
unsigned cprof_edition_turn (CprofEdition *edition, CprofFile *file);
/* Returns false if there is no room. */
bool cprof_edition_append (CprofEdition *edition, const CprofRecord *record);
/* Unless it @is_final, another writer may add to it. */
void cprof_edition_end (CprofEdition *edition, CprofFile *file, bool is_final);

#pragma GCC visibility pop
