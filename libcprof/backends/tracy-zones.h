/* Begins, annotates and ends one zone, within the limits of Tracy's client and server. */
#pragma once

#include "backends/tracy-api.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  struct ___tracy_source_location_data location;
  int state; /* starts as 0 */
} CprofTracySite;

/* From 0.14, a client built with TRACY_ON_DEMAND takes all of this by value. The others take only
 * the context. */
typedef struct
{
  TracyCZoneCtx context;
  uint64_t connection;
} CprofTracyZone;

/* Call once @client, a handle from dlopen(), is loaded. */
void cprof_tracy_zones_start (void *client);

/* @caller is where the zone's call stack starts, if it gets one. */
CprofTracyZone cprof_tracy_zone_begin (CprofTracySite *site, const void *caller);
void cprof_tracy_zone_end (CprofTracyZone zone);
void cprof_tracy_zone_set_text (CprofTracyZone zone, const char *text, size_t length);
void cprof_tracy_zone_set_color (CprofTracyZone zone, uint32_t rgb);

#pragma GCC visibility pop
