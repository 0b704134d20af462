/* The colours of everything in a chart but its bars, as 0xRRGGBB. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct
{
  gboolean is_dark;
  gboolean is_high_contrast;
  uint32_t background;
  uint32_t heading; /* behind a thread's name; a process's is stronger */
  uint32_t grid;
  uint32_t border;
  uint32_t text;
  uint32_t dim_text;
  uint32_t accent;
  uint32_t alert; /* slow frames */
  uint32_t memory;
  uint32_t running; /* of a thread's three states, the one that draws the eye */
  uint32_t blocked;
  uint32_t preempted;
} CprofTheme;

const CprofTheme *cprof_theme_get (gboolean dark, gboolean high_contrast);

/* @from with @amount 256ths of @to. */
static inline uint32_t
cprof_rgb_mix (uint32_t from, uint32_t to, uint32_t amount)
{
  uint32_t red_blue = (from & 0xff00ff) * (256 - amount) + (to & 0xff00ff) * amount;
  uint32_t green = (from & 0xff00) * (256 - amount) + (to & 0xff00) * amount;

  return ((red_blue & 0xff00ff00) | (green & 0xff0000)) >> 8;
}
