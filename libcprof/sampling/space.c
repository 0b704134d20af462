/* Keeps a process's mappings in a sorted array with a gap. Each new mapping tends to lie beside the
 * last, so that adding it moves little. */
#include "sampling/space.h"

#include <stdlib.h>

static CprofMapping *
mapping_at (const CprofSpace *space, size_t index)
{
  return &space->mappings[index < space->gap_start ? index : index + space->gap_size];
}

/* Returns the index of the first mapping that ends above @address. */
static size_t
search (const CprofSpace *space, uint64_t address)
{
  size_t low = 0, high = space->n_mappings;

  while (low < high)
    {
      size_t middle = low + (high - low) / 2;

      if (address < mapping_at (space, middle)->end)
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

static void
move_gap (CprofSpace *space, size_t index)
{
  CprofMapping *low = space->mappings, *high = low + space->gap_size;
  size_t start = space->gap_start;

  if (index < start)
    memmove (high + index, low + index, (start - index) * sizeof *low);
  else
    memmove (low + start, high + start, (index - start) * sizeof *low);
  space->gap_start = index;
}

static bool
widen_gap (CprofSpace *space)
{
  size_t gap_size = space->n_mappings + 8;
  CprofMapping *mappings =
      realloc (space->mappings, (space->n_mappings + gap_size) * sizeof *mappings);

  if (mappings == NULL)
    return false;
  space->mappings = mappings;
  move_gap (space, space->n_mappings);
  space->gap_size = gap_size;
  return true;
}

static void
insert (CprofSpace *space, CprofMapping mapping)
{
  space->mappings[space->gap_start++] = mapping;
  space->gap_size--;
  space->n_mappings++;
}

bool
cprof_space_map (CprofSpace *space, uint64_t start, uint64_t size, uint64_t offset,
                 CprofImage *image)
{
  CprofMapping added = { start, start + size, 0, image }, below = { 0 }, above = { 0 };

  if (added.end <= start)
    return true;
  /* It may split one mapping in two. */
  if (space->gap_size < 2 && !widen_gap (space))
    return false;
  if (image != NULL)
    added.bias = start - cprof_image_address_of_mapping (image, offset, size);

  move_gap (space, search (space, start));
  for (; space->gap_start < space->n_mappings
         && mapping_at (space, space->gap_start)->start < added.end;
       space->gap_size++, space->n_mappings--)
    {
      const CprofMapping *old = mapping_at (space, space->gap_start);

      if (old->start < start)
        below = (CprofMapping){ old->start, start, old->bias, old->image };
      if (old->end > added.end)
        above = (CprofMapping){ added.end, old->end, old->bias, old->image };
    }

  if (below.end != 0)
    insert (space, below);
  insert (space, added);
  if (above.end != 0)
    insert (space, above);
  return true;
}

void
cprof_space_map_anonymous (CprofSpace *space, pid_t pid, uint64_t start, uint64_t size)
{
  size_t index = search (space, start);
  CprofImageName moved = { .start = start, .size = size };
  CprofImage *image = NULL;

  /* Where the mappings come from /proc, only what is left beside it tells whose code this is. */
  for (size_t i = index > 0 ? index - 1 : 0;
       image == NULL && i <= index + 1 && i < space->n_mappings; i++)
    {
      const CprofMapping *old = mapping_at (space, i);

      if (old->image != NULL && cprof_image_was_moved (old->image, pid, old->bias, &moved))
        image = old->image;
    }
  cprof_space_map (space, start, size, 0, NULL);
  if (image != NULL)
    cprof_space_map (space, moved.start, moved.size, moved.offset, image);
}

bool
cprof_space_copy (CprofSpace *space, const CprofSpace *source)
{
  size_t n = source->n_mappings;
  CprofMapping *mappings = n > 0 ? malloc (n * sizeof *mappings) : NULL;

  if (n > 0 && mappings == NULL)
    return false;
  for (size_t i = 0; i < n; i++)
    mappings[i] = *mapping_at (source, i);
  free (space->mappings);
  *space = (CprofSpace){ mappings, n };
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
  size_t index = search (space, address);

  return index < space->n_mappings && mapping_at (space, index)->start <= address
             ? mapping_at (space, index)
             : NULL;
}

const CprofMapping *
cprof_space_find_below (const CprofSpace *space, uint64_t address)
{
  size_t index = search (space, address);

  return index > 0 ? mapping_at (space, index - 1) : NULL;
}
