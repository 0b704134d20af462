/* Preloaded: prints each call to Tracy, and passes it on to the real client. */
#include <dlfcn.h>
#include <stdio.h>

#define TRACY_ENABLE
#include CPROF_TRACY_HEADER

#define SAY(...) dprintf (1, __VA_ARGS__)
#define REAL(name) ((__typeof__ (name) *) dlsym (RTLD_NEXT, #name))

/* Zones are told apart by their depth, which shows whether each call has the right one. */
static uint32_t open_ids[16];
static int depth;

static int
depth_of (TracyCZoneCtx zone)
{
  for (int i = 0; i < depth; i++)
    if (open_ids[i] == zone.id && zone.active)
      return i;
  return -1;
}

static TracyCZoneCtx
say_begin (TracyCZoneCtx zone, const struct ___tracy_source_location_data *srcloc)
{
  SAY ("zone %d %s (%s) %s:%u\n", depth, srcloc->name, srcloc->function, srcloc->file,
       srcloc->line);
  open_ids[depth++] = zone.id;
  return zone;
}

TracyCZoneCtx
___tracy_emit_zone_begin (const struct ___tracy_source_location_data *srcloc, int32_t active)
{
  return say_begin (REAL (___tracy_emit_zone_begin) (srcloc, active), srcloc);
}

TracyCZoneCtx
___tracy_emit_zone_begin_callstack (const struct ___tracy_source_location_data *srcloc,
                                    int32_t n_frames, int32_t active)
{
  SAY ("%d frames for ", n_frames);
  return say_begin (REAL (___tracy_emit_zone_begin_callstack) (srcloc, n_frames, active), srcloc);
}

void
___tracy_emit_zone_end (TracyCZoneCtx ctx)
{
  SAY ("zone %d end\n", depth_of (ctx));
  depth--;
  REAL (___tracy_emit_zone_end) (ctx);
}

void
___tracy_emit_zone_text (TracyCZoneCtx ctx, const char *txt, size_t size)
{
  SAY ("zone %d text %.*s\n", depth_of (ctx), (int) size, txt);
  REAL (___tracy_emit_zone_text) (ctx, txt, size);
}

void
___tracy_emit_zone_color (TracyCZoneCtx ctx, uint32_t color)
{
  SAY ("zone %d color %x\n", depth_of (ctx), color);
  REAL (___tracy_emit_zone_color) (ctx, color);
}

/* Tracy reads a graph's name much later, so the first one is shown again at each frame. */
static const char *first_graph;

void
___tracy_emit_plot (const char *name, double val)
{
  SAY ("plot %s %g\n", name, val);
  if (first_graph == NULL)
    first_graph = name;
  REAL (___tracy_emit_plot) (name, val);
}

void
___tracy_emit_frame_mark (const char *name)
{
  SAY ("frame, after %s\n", first_graph);
  REAL (___tracy_emit_frame_mark) (name);
}

void
___tracy_emit_message (const char *txt, size_t size, int32_t callstack_depth)
{
  SAY ("message %.*s\n", (int) size, txt);
  REAL (___tracy_emit_message) (txt, size, callstack_depth);
}

void
___tracy_set_thread_name (const char *name)
{
  SAY ("thread %s\n", name);
  REAL (___tracy_set_thread_name) (name);
}
