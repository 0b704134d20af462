/* Gives each stack the one site that stands for its place, for lists that count by place. */
#pragma once

#include "events/catalog.h"
#include "util/pair-map.h"

/* Set the catalog, and leave the rest zero. */
typedef struct
{
  CprofCatalog *catalog;
  CprofPairMap by_stack;
  GHashTable *by_text;
} CprofPlaceSet;

/* Frames with the same short name, file and line are one place. CPROF_NONE gives CPROF_NONE. */
uint32_t cprof_place_set_find (CprofPlaceSet *self, uint32_t stack);
/* The same for a frame that is known to be a place. */
uint32_t cprof_place_set_add (CprofPlaceSet *self, uint32_t number);
void cprof_place_set_clear (CprofPlaceSet *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CprofPlaceSet, cprof_place_set_clear)

/* "cache_get (pool.cpp:20)"; g_free() it. */
char *cprof_place_describe (CprofCatalog *catalog, uint32_t site);
