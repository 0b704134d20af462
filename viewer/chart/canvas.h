/* An image that painters write pixels straight into. It needs no display.
 *
 * Coordinates are logical pixels, of any size: they are clamped and rounded to device pixels here.
 */
#pragma once

#include "chart/font.h"
#include "chart/theme.h"
#include "timeline/scene.h"

typedef struct
{
  int left; /* device pixels; the right and the bottom are outside */
  int top;
  int right;
  int bottom;
} CprofBox;

typedef struct
{
  const CprofTheme *theme;
  CprofFont *font;
  CprofFont *bold_font;
  int scale;
  double row_px; /* the height of a row of bars that suits the font */

  /* Of the picture being painted. */
  cairo_surface_t *surface;
  uint32_t *pixels;
  int width; /* device pixels */
  int height;
  CprofBox clip;

  cairo_surface_t *spare;
} CprofCanvas;

CprofCanvas *cprof_canvas_new (const CprofTheme *theme, const char *font_family, double font_px,
                               int scale);
void cprof_canvas_free (CprofCanvas *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofCanvas, cprof_canvas_free)

/* Starts a picture, whose pixels are all to be painted. An earlier picture stays as it is for as
 * long as anyone holds a reference to its surface. */
void cprof_canvas_begin (CprofCanvas *self, int width_px, int height_px);
/* Limits what follows to @rect, in place of any earlier limit. */
void cprof_canvas_clip (CprofCanvas *self, CprofRect rect);

static inline int
cprof_canvas_snap (const CprofCanvas *self, double logical_px, int min, int max)
{
  double device_px = logical_px * self->scale + 0.5;

  device_px = device_px > min ? device_px : min;
  return (int) (device_px < max ? device_px : max);
}

/* The device pixels of @rect that lie in the clip. */
CprofBox cprof_canvas_box (const CprofCanvas *self, CprofRect rect);

static inline uint32_t *
cprof_canvas_line (const CprofCanvas *self, int y)
{
  return self->pixels + (size_t) y * self->width;
}

/* Four pixels, at any address. */
typedef uint32_t CprofPixels __attribute__ ((vector_size (16), aligned (4), may_alias));

/* Most fills are a few pixels long. Overlapping stores avoid a loop whose exit the CPU would
 * mispredict. */
static inline void
cprof_fill_pixels (uint32_t *line, int left, int right, uint32_t rgb)
{
  uint32_t pixel = 0xff000000 | rgb;
  CprofPixels four = { pixel, pixel, pixel, pixel };

  if (right - left >= 4)
    {
      for (int x = left + 4; x < right - 4; x += 4)
        *(CprofPixels *) (line + x) = four;
      *(CprofPixels *) (line + left) = *(CprofPixels *) (line + right - 4) = four;
    }
  else if (right > left)
    line[left] = line[(left + right) / 2] = line[right - 1] = pixel;
}

void cprof_canvas_fill (CprofCanvas *self, CprofRect rect, uint32_t rgb);
/* Lays @amount 256ths of @rgb over what is there. */
void cprof_canvas_tint (CprofCanvas *self, CprofRect rect, uint32_t rgb, uint32_t amount);
/* Draws a border of @line_px inside @rect. */
void cprof_canvas_outline (CprofCanvas *self, CprofRect rect, double line_px, uint32_t rgb);
/* Lays diagonal stripes over @rect. */
void cprof_canvas_stripe (CprofCanvas *self, CprofRect rect, uint32_t rgb, uint32_t amount);
/* Copies the top line of @rect to the others: the fast way to paint many bars side by side. */
void cprof_canvas_repeat_line (CprofCanvas *self, CprofRect rect);
/* For curves: a cairo context in logical pixels, clipped, with @rgb as its source. Destroy it
 * before the next call on the canvas. */
cairo_t *cprof_canvas_cairo (CprofCanvas *self, uint32_t rgb);

/* Writes @text from the left of @rect, in the middle of its height, and ends it with an ellipsis if
 * it is too long. Returns the width that it took: all of @rect if it was cut. */
double cprof_canvas_text (CprofCanvas *self, CprofFont *font, CprofRect rect, const char *text,
                          uint32_t rgb);
double cprof_canvas_text_width (CprofCanvas *self, CprofFont *font, const char *text);
