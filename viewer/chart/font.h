/* Text as ready-made masks, since laying out a frame's labels afresh costs more than all the rest.
 * Sizes are in device pixels. */
#pragma once

#include <pango/pangocairo.h>
#include <stdint.h>

/* The coverage of a character or a whole text, trimmed to its ink. */
typedef struct
{
  int advance;
  int x; /* from the pen, which is on the baseline */
  int y;
  int width;
  int height;
  uint8_t alpha[];
} CprofMask;

typedef struct CprofFont CprofFont;

CprofFont *cprof_font_new (const char *family, double size_px, gboolean bold);
void cprof_font_free (CprofFont *self);

/* Whether @c may be drawn alone: it neither joins nor combines with its neighbours. */
static inline gboolean
cprof_font_stands_alone (gunichar c)
{
  return (c >= 0x20 && c < 0x7f) || (c >= 0xa0 && c < 0x250) || (c >= 0x2010 && c < 0x2028)
         || c == 0x202f || c == 0x2212;
}

/* It lives as long as the font. */
const CprofMask *cprof_font_char (CprofFont *self, gunichar c);
/* Any text, shaped by Pango. It lives until the next call. */
const CprofMask *cprof_font_text (CprofFont *self, const char *text);
/* The height of a capital letter, by which text is centred. */
int cprof_font_cap_height (CprofFont *self);
