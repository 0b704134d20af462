/* A stand-in for the client of Tracy 0.14, which prints the calls that differ from 0.13. It is
 * built with and without TRACY_ON_DEMAND. */
#include <stdio.h>

#define TRACY_ENABLE
#include CPROF_TRACY_HEADER

#define SAY(...) dprintf (1, __VA_ARGS__)

#ifdef TRACY_ON_DEMAND
#define CONNECTION 0x1234567890
#define IS_CURRENT(zone) ((zone).connectionId == CONNECTION)
/* What tells such a client from the others. */
const char lua_zone_state __asm__("_ZN5tracy15GetLuaZoneStateEv") = 0;
#else
#define IS_CURRENT(zone) ((zone).active)
#endif

TracyCZoneCtx
___tracy_emit_zone_begin (const struct ___tracy_source_location_data *location, int32_t is_active)
{
  static uint32_t n_zones;
  TracyCZoneCtx zone = { ++n_zones, is_active };

#ifdef TRACY_ON_DEMAND
  zone.connectionId = CONNECTION;
#endif
  SAY ("%u begins %s\n", zone.id, location->name);
  return zone;
}

TracyCZoneCtx
___tracy_emit_zone_begin_callstack (const struct ___tracy_source_location_data *location,
                                    int32_t n_frames, int32_t is_active)
{
  return ___tracy_emit_zone_begin (location, is_active);
}

void
___tracy_emit_zone_end (TracyCZoneCtx zone)
{
  if (IS_CURRENT (zone))
    SAY ("%u ends\n", zone.id);
}

void
___tracy_emit_zone_name (TracyCZoneCtx zone, const char *text, size_t length)
{
  if (IS_CURRENT (zone))
    SAY ("%u name %.*s\n", zone.id, (int) length, text);
}

void
___tracy_emit_zone_text (TracyCZoneCtx zone, const char *text, size_t length)
{
  if (IS_CURRENT (zone))
    SAY ("%u text %.*s\n", zone.id, (int) length, text);
}

void
___tracy_emit_zone_color (TracyCZoneCtx zone, uint32_t rgb)
{
  if (IS_CURRENT (zone))
    SAY ("%u color %x\n", zone.id, rgb);
}

void
___tracy_emit_logString (int8_t severity, int32_t rgb, int32_t n_frames, size_t length,
                         const char *text)
{
  SAY ("log %d %d %d %.*s\n", severity, rgb, n_frames, (int) length, text);
}

int32_t
___tracy_connected (void)
{
  return 1;
}

void
___tracy_set_thread_name (const char *name)
{
}

void
___tracy_emit_frame_mark (const char *name)
{
}

void
___tracy_emit_plot (const char *name, double value)
{
}

void
___tracy_emit_plot_config (const char *name, int32_t format, int32_t is_stepped, int32_t is_filled,
                           uint32_t rgb)
{
}
