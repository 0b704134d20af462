/* Keeps a process's mappings in a sorted array. */
#include "sampling/space.h"

#include <stdlib.h>

bool
cprof_space_map (CprofSpace *space, uint64_t start, uint64_t size, uint64_t offset,
                 CprofImage *image)
{
  CprofMapping added = { start, start + size, 0, image };
  const CprofMapping *old = space->mappings;
  CprofMapping *mappings;
  size_t n = 0;

  if (added.end <= start)
    return true;
  mappings = malloc ((space->n_mappings + 2) * sizeof *mappings);
  if (mappings == NULL)
    return false;
  if (image != NULL)
    added.bias = start - cprof_image_address_of_mapping (image, offset, size);

  for (size_t i = 0; i < space->n_mappings && old[i].start < start; i++)
    {
      mappings[n] = old[i];
      mappings[n++].end = old[i].end < start ? old[i].end : start;
    }
  mappings[n++] = added;
  for (size_t i = 0; i < space->n_mappings; i++)
    if (old[i].end > added.end)
      {
        mappings[n] = old[i];
        mappings[n++].start = old[i].start > added.end ? old[i].start : added.end;
      }

  free (space->mappings);
  *space = (CprofSpace){ mappings, n };
  return true;
}

bool
cprof_space_copy (CprofSpace *space, const CprofSpace *source)
{
  size_t size = source->n_mappings * sizeof *source->mappings;
  CprofMapping *mappings = NULL;

  if (size > 0)
    {
      mappings = malloc (size);
      if (mappings == NULL)
        return false;
      memcpy (mappings, source->mappings, size);
    }
  free (space->mappings);
  *space = (CprofSpace){ mappings, source->n_mappings };
  return true;
}

void
cprof_space_clear (CprofSpace *space)
{
  free (space->mappings);
  *space = (CprofSpace){ 0 };
}

const CprofMapping *
cprof_space_find (const CprofSpace *space, uint64_t address)
{
  size_t low = 0, high = space->n_mappings;

  while (low < high)
    {
      size_t middle = low + (high - low) / 2;

      if (address < space->mappings[middle].start)
        high = middle;
      else if (address >= space->mappings[middle].end)
        low = middle + 1;
      else
        return &space->mappings[middle];
    }
  return NULL;
}
