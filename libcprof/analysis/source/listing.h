/* A function's weight by source line and by address, for any event. */
#pragma once

#include "analysis/summary.h"

/* Weights count once in each stack. */
typedef struct
{
  uint32_t line; /* 0 where the debug information gives none */
  double self;   /* on the line itself, not in a call that was inlined there */
  double total;
} CprofListedLine;

typedef struct
{
  uint64_t address;     /* of a call, somewhere inside its instruction */
  const char *build_id; /* as in CprofFrame */
  uint32_t level;       /* how deep the function is inlined there: 0 for a real call */
  double self;          /* in the instruction itself, even if it came from an inlined call */
  double total;
} CprofListedAddress;

typedef struct
{
  CprofCatalog *catalog;
  uint32_t function; /* a CprofSite.function */
  double whole;      /* the event's weight, which shares are of */
  double self;
  double total;
  GArray *lines; /* of CprofListedLine, in the function's file, by number */
  /* Of CprofListedAddress, by address. Only a catalog that keeps frames has any, and a stack loses
   * them when a transform changes it. */
  GArray *addresses;
  double unaddressed; /* the part of the total that has none */
} CprofListing;

/* Costs a step for each frame of each stack that has weight. Any thread may call it. */
CprofListing *cprof_listing_new (const CprofSummary *summary, uint32_t event, uint32_t function);
void cprof_listing_free (CprofListing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofListing, cprof_listing_free)

/* Returns NULL for a line without weight. */
const CprofListedLine *cprof_listing_find_line (const CprofListing *self, uint32_t line);
