/* Packs bars that may overlap into rows, each into the lowest row that is free. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* All zero is an empty one. */
typedef struct
{
  int64_t *ends_ns; /* a tree from index 1: a leaf is when a row is free, a parent the earlier */
  uint32_t n_leaves;
} CprofPacker;

/* Returns the bar's row. Any order is right; by start, longest first, needs the fewest rows. */
uint32_t cprof_packer_place (CprofPacker *self, int64_t start_ns, int64_t end_ns);
void cprof_packer_clear (CprofPacker *self);
