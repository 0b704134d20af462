/* A hash table from bytes to a fixed-size value that never moves.
 *
 * One thread at a time may add, while any others look up. It does not call malloc, so a signal
 * handler may use it, and a fork at any moment leaves it whole. A CprofMap allows none of that. */
#pragma once

#include "format/records.h"

#pragma GCC visibility push(hidden)

typedef struct CprofTableIndex CprofTableIndex;
typedef struct CprofTableBlock CprofTableBlock;

/* Starts as zeros. */
typedef struct
{
  CprofTableIndex *index;
  CprofTableBlock *blocks;
  size_t n_entries;
} CprofByteTable;

/* Returns the value for @key, or NULL. */
void *cprof_byte_table_find (const CprofByteTable *table, CprofBytes key);
/* Adds a copy of @value under a new @key. Returns the copy, or NULL if memory ran out. If
 * @key_place is not NULL, it is a field of @value that first gets the table's copy of the key, with
 * a NUL at its end. */
void *cprof_byte_table_add (CprofByteTable *table, CprofBytes key, const void *value,
                            size_t value_size, const char **key_place);
/* The same two for a table whose keys are pairs of a number and bytes. The two above use 0. */
void *cprof_byte_table_find_in (const CprofByteTable *table, uint64_t group, CprofBytes key);
void *cprof_byte_table_add_in (CprofByteTable *table, uint64_t group, CprofBytes key,
                               const void *value, size_t value_size, const char **key_place);
void cprof_byte_table_clear (CprofByteTable *table);

#pragma GCC visibility pop
