/* An address space: where one process has mapped code. */
#pragma once

#include "sampling/image.h"

typedef struct
{
  uint64_t start;
  uint64_t end;
  uint64_t bias;     /* a run-time address less this is the image's own */
  CprofImage *image; /* NULL for code that was made at run time */
} CprofMapping;

/* A zeroed space is empty. */
typedef struct
{
  CprofMapping *mappings; /* sorted, and apart, but for the gap */
  size_t n_mappings;
  size_t gap_start; /* the unused entries lie where the last mapping was added */
  size_t gap_size;
} CprofSpace;

/* Maps @size bytes of @image, from @offset in its file, over whatever was at @start. These two
 * return false, and change nothing, if there is no memory. */
bool cprof_space_map (CprofSpace *space, uint64_t start, uint64_t size, uint64_t offset,
                      CprofImage *image);
bool cprof_space_copy (CprofSpace *space, const CprofSpace *source);
/* As cprof_space_map() with no image, except for a module's code that process @pid has moved. */
void cprof_space_map_anonymous (CprofSpace *space, pid_t pid, uint64_t start, uint64_t size);
void cprof_space_clear (CprofSpace *space);

/* Returns the mapping that holds @address, valid until @space changes, or NULL. */
const CprofMapping *cprof_space_find (const CprofSpace *space, uint64_t address);
/* Likewise, the last mapping that ends at or below @address. */
const CprofMapping *cprof_space_find_below (const CprofSpace *space, uint64_t address);
