/* A stand-in for the header of Tracy 0.14, which has no package: only what the back end calls. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum
{
  TracyPlotFormatMemory = 1,
  TracyMessageSeverityInfo = 2,
};

struct ___tracy_source_location_data
{
  const char *name, *function, *file;
  uint32_t line, color;
};

typedef struct
{
  uint32_t id;
  int32_t active;
#ifdef TRACY_ON_DEMAND
  uint64_t connectionId;
#endif
} TracyCZoneCtx;

int32_t ___tracy_connected (void);
void ___tracy_set_thread_name (const char *name);

TracyCZoneCtx ___tracy_emit_zone_begin (const struct ___tracy_source_location_data *location,
                                        int32_t is_active);
TracyCZoneCtx
___tracy_emit_zone_begin_callstack (const struct ___tracy_source_location_data *location,
                                    int32_t n_frames, int32_t is_active);
void ___tracy_emit_zone_end (TracyCZoneCtx zone);
void ___tracy_emit_zone_name (TracyCZoneCtx zone, const char *text, size_t length);
void ___tracy_emit_zone_text (TracyCZoneCtx zone, const char *text, size_t length);
void ___tracy_emit_zone_color (TracyCZoneCtx zone, uint32_t rgb);

void ___tracy_emit_frame_mark (const char *name);
void ___tracy_emit_plot (const char *name, double value);
void ___tracy_emit_plot_config (const char *name, int32_t format, int32_t is_stepped,
                                int32_t is_filled, uint32_t rgb);
void ___tracy_emit_logString (int8_t severity, int32_t rgb, int32_t n_frames, size_t length,
                              const char *text);
