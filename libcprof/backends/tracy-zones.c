/* Begins, annotates and ends one zone, within the limits of Tracy's client and server. */
#include "backends/tracy-zones.h"

#include "backends/tracy-stacks.h"
#include "record/host.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Tracy's own limit. */
#define MAX_CALLSTACK_DEPTH 62
/* The server numbers locations in 15 bits, and aborts or mixes them up past that. Some are left for
 * the zones that the program makes itself. */
#define MAX_LOCATIONS 30000
#define SHARED_NAME "(other sections)"

/* This is tracy::GetLuaZoneState(), which only a client built with TRACY_ON_DEMAND has. */
#define ON_DEMAND_SYMBOL "_ZN5tracy15GetLuaZoneStateEv"

/* A function of the client, with the type that it has where zones hold their connection. */
#define RETYPED(name, result, ...) ((result (*) (__VA_ARGS__)) (void (*) (void)) cprof_tracy.name)

typedef struct ___tracy_source_location_data Location;

typedef enum
{
  SITE_UNUSED,
  SITE_HAS_OWN_LOCATION,
  SITE_SHARES_LOCATION,
} SiteState;

static int callstack_depth;
static bool has_connection;

static void
read_callstack_depth (void)
{
  const char *text = cprof_host_getenv ("CPROF_TRACY_CALLSTACK");
  char *end;
  long depth;

  if (text == NULL)
    return;
  depth = strtol (text, &end, 10);
  if (*end == '\0' && depth >= 0 && depth <= MAX_CALLSTACK_DEPTH)
    callstack_depth = (int) depth;
  else
    cprof_host_warn ("CPROF_TRACY_CALLSTACK=%s is not a depth from 0 to %d; ignoring it", text,
                     MAX_CALLSTACK_DEPTH);
}

void
cprof_tracy_zones_start (void *client)
{
#ifdef CPROF_TRACY_HAS_LOG
  has_connection = dlsym (RTLD_DEFAULT, ON_DEMAND_SYMBOL) != NULL;
#endif
  read_callstack_depth ();
  if (callstack_depth > 0)
    cprof_tracy_stacks_start (client);
}

/* Threads that race for a site count it twice, which only brings the limit a little nearer. */
static bool
has_own_location (CprofTracySite *site)
{
  static uint64_t n_used;
  int state = __atomic_load_n (&site->state, __ATOMIC_RELAXED);

  if (state == SITE_UNUSED)
    {
      uint64_t index = __atomic_fetch_add (&n_used, 1, __ATOMIC_RELAXED);

      if (index == MAX_LOCATIONS)
        cprof_host_warn ("Tracy tells only %d sections apart. Later ones keep their names, but its "
                         "statistics add them up as " SHARED_NAME,
                         MAX_LOCATIONS);
      state = index < MAX_LOCATIONS ? SITE_HAS_OWN_LOCATION : SITE_SHARES_LOCATION;
      __atomic_store_n (&site->state, state, __ATOMIC_RELAXED);
    }
  return state == SITE_HAS_OWN_LOCATION;
}

static CprofTracyZone
begin_plain (const Location *location)
{
  if (has_connection)
    return RETYPED (emit_zone_begin, CprofTracyZone, const Location *, int) (location, true);
  return (CprofTracyZone){ cprof_tracy.emit_zone_begin (location, true) };
}

static CprofTracyZone
begin_with_stack (const Location *location, const void *caller)
{
  CprofTracyZone zone = { 0 };

  cprof_tracy_stacks_set_top (caller);
  if (has_connection)
    zone = RETYPED (emit_zone_begin_callstack, CprofTracyZone, const Location *, int,
                    int) (location, callstack_depth, true);
  else
    zone.context = cprof_tracy.emit_zone_begin_callstack (location, callstack_depth, true);
  cprof_tracy_stacks_set_top (NULL);
  return zone;
}

static void
set_name (CprofTracyZone zone, const char *name)
{
  if (has_connection)
    RETYPED (emit_zone_name, void, CprofTracyZone, const char *, size_t)
  (zone, name, strlen (name));
  else cprof_tracy.emit_zone_name (zone.context, name, strlen (name));
}

CprofTracyZone
cprof_tracy_zone_begin (CprofTracySite *site, const void *caller)
{
  static const Location shared = { .name = SHARED_NAME, .function = SHARED_NAME, .file = "" };
  const Location *location = has_own_location (site) ? &site->location : &shared;
  CprofTracyZone zone =
      callstack_depth > 0 ? begin_with_stack (location, caller) : begin_plain (location);

  if (location == &shared)
    set_name (zone, site->location.name);
  return zone;
}

void
cprof_tracy_zone_end (CprofTracyZone zone)
{
  if (has_connection)
    RETYPED (emit_zone_end, void, CprofTracyZone) (zone);
  else
    cprof_tracy.emit_zone_end (zone.context);
}

void
cprof_tracy_zone_set_text (CprofTracyZone zone, const char *text, size_t length)
{
  if (has_connection)
    RETYPED (emit_zone_text, void, CprofTracyZone, const char *, size_t) (zone, text, length);
  else
    cprof_tracy.emit_zone_text (zone.context, text, length);
}

void
cprof_tracy_zone_set_color (CprofTracyZone zone, uint32_t rgb)
{
  if (has_connection)
    RETYPED (emit_zone_color, void, CprofTracyZone, uint32_t) (zone, rgb);
  else
    cprof_tracy.emit_zone_color (zone.context, rgb);
}
