/* The functions of Tracy's client, which is loaded at run time. */
#pragma once

#define TRACY_ENABLE
/* Whether the client has this is found out at run time. */
#undef TRACY_ON_DEMAND
#include CPROF_TRACY_HEADER

#pragma GCC visibility push(hidden)

/* Tracy 0.14 replaced its functions for messages. */
#ifdef CPROF_TRACY_HAS_LOG
#define CPROF_TRACY_MESSAGE_FUNCTION(action) action (emit_logString)
#else
#define CPROF_TRACY_MESSAGE_FUNCTION(action) action (emit_message)
#endif

#define CPROF_TRACY_FUNCTIONS(action)                                                              \
  action (connected) action (emit_frame_mark) action (emit_plot) action (emit_plot_config)         \
      action (emit_zone_begin) action (emit_zone_begin_callstack) action (emit_zone_color)         \
          action (emit_zone_end) action (emit_zone_name) action (emit_zone_text)                   \
              action (set_thread_name) CPROF_TRACY_MESSAGE_FUNCTION (action)

/* The types come from Tracy's header, so a change in its API fails the build. */
#define CPROF_TRACY_DECLARE(name) __typeof__ (___tracy_##name) *(name);

typedef struct
{
  CPROF_TRACY_FUNCTIONS (CPROF_TRACY_DECLARE)
} CprofTracyApi;

extern CprofTracyApi cprof_tracy;

#pragma GCC visibility pop
