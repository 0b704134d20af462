/* Fills, stripes and writes on an image surface without going through cairo. */
#include "chart/canvas.h"

#include <math.h>
#include <string.h>

#define ELLIPSIS 0x2026
#define STRIPE_PERIOD_PX 7
#define STRIPE_WIDTH_PX 2

CprofCanvas *
cprof_canvas_new (const CprofTheme *theme, const char *font_family, double font_px, int scale)
{
  CprofCanvas *self = g_new0 (CprofCanvas, 1);

  self->theme = theme;
  self->scale = scale;
  self->row_px = round (font_px * 1.5);
  self->font = cprof_font_new (font_family, font_px * scale, FALSE);
  self->bold_font = cprof_font_new (font_family, font_px * scale, TRUE);
  return self;
}

void
cprof_canvas_free (CprofCanvas *self)
{
  g_clear_pointer (&self->surface, cairo_surface_destroy);
  g_clear_pointer (&self->spare, cairo_surface_destroy);
  cprof_font_free (self->font);
  cprof_font_free (self->bold_font);
  g_free (self);
}

static gboolean
is_reusable (const CprofCanvas *self, cairo_surface_t *surface)
{
  return surface != NULL && cairo_surface_get_reference_count (surface) == 1
         && cairo_image_surface_get_width (surface) == self->width
         && cairo_image_surface_get_height (surface) == self->height;
}

void
cprof_canvas_begin (CprofCanvas *self, int width_px, int height_px)
{
  self->width = CLAMP (width_px * self->scale, 1, G_MAXINT16);
  self->height = CLAMP (height_px * self->scale, 1, G_MAXINT16);
  /* The screen still holds the last picture, so two surfaces alternate. A new one for each frame
   * would cost page faults. */
  if (!is_reusable (self, self->surface))
    {
      cairo_surface_t *older = self->spare;

      self->spare = self->surface;
      if (!is_reusable (self, older))
        {
          g_clear_pointer (&older, cairo_surface_destroy);
          older = cairo_image_surface_create (CAIRO_FORMAT_ARGB32, self->width, self->height);
        }
      self->surface = older;
    }
  self->pixels = (uint32_t *) cairo_image_surface_get_data (self->surface);
  self->clip = (CprofBox){ 0, 0, self->width, self->height };
}

CprofBox
cprof_canvas_box (const CprofCanvas *self, CprofRect rect)
{
  const CprofBox *clip = &self->clip;
  CprofBox box = { .left = cprof_canvas_snap (self, rect.x, clip->left, clip->right),
                   .top = cprof_canvas_snap (self, rect.y, clip->top, clip->bottom) };

  box.right = cprof_canvas_snap (self, rect.x + rect.width, box.left, clip->right);
  box.bottom = cprof_canvas_snap (self, rect.y + rect.height, box.top, clip->bottom);
  return box;
}

void
cprof_canvas_clip (CprofCanvas *self, CprofRect rect)
{
  self->clip = (CprofBox){ 0, 0, self->width, self->height };
  self->clip = cprof_canvas_box (self, rect);
}

static void
repeat_line (CprofCanvas *self, CprofBox box)
{
  for (int y = box.top + 1; y < box.bottom; y++)
    memcpy (cprof_canvas_line (self, y) + box.left, cprof_canvas_line (self, box.top) + box.left,
            (box.right - box.left) * sizeof *self->pixels);
}

void
cprof_canvas_repeat_line (CprofCanvas *self, CprofRect rect)
{
  repeat_line (self, cprof_canvas_box (self, rect));
}

void
cprof_canvas_fill (CprofCanvas *self, CprofRect rect, uint32_t rgb)
{
  CprofBox box = cprof_canvas_box (self, rect);

  if (box.top == box.bottom)
    return;
  cprof_fill_pixels (cprof_canvas_line (self, box.top), box.left, box.right, rgb);
  repeat_line (self, box);
}

static inline void
blend (uint32_t *pixel, uint32_t rgb, uint32_t amount)
{
  *pixel = 0xff000000 | cprof_rgb_mix (*pixel, rgb, amount);
}

void
cprof_canvas_tint (CprofCanvas *self, CprofRect rect, uint32_t rgb, uint32_t amount)
{
  CprofBox box = cprof_canvas_box (self, rect);

  for (int y = box.top; y < box.bottom; y++)
    {
      uint32_t *line = cprof_canvas_line (self, y);

      for (int x = box.left; x < box.right; x++)
        blend (&line[x], rgb, amount);
    }
}

void
cprof_canvas_outline (CprofCanvas *self, CprofRect rect, double line_px, uint32_t rgb)
{
  double right = rect.x + rect.width - line_px;
  double bottom = rect.y + rect.height - line_px;

  cprof_canvas_fill (self, (CprofRect){ rect.x, rect.y, rect.width, line_px }, rgb);
  cprof_canvas_fill (self, (CprofRect){ rect.x, bottom, rect.width, line_px }, rgb);
  cprof_canvas_fill (self, (CprofRect){ rect.x, rect.y, line_px, rect.height }, rgb);
  cprof_canvas_fill (self, (CprofRect){ right, rect.y, line_px, rect.height }, rgb);
}

void
cprof_canvas_stripe (CprofCanvas *self, CprofRect rect, uint32_t rgb, uint32_t amount)
{
  CprofBox box = cprof_canvas_box (self, rect);
  int period = STRIPE_PERIOD_PX * self->scale;
  int width = STRIPE_WIDTH_PX * self->scale;

  for (int y = box.top; y < box.bottom; y++)
    {
      uint32_t *line = cprof_canvas_line (self, y);

      for (int start = box.left - (box.left + y) % period; start < box.right; start += period)
        for (int x = MAX (start, box.left); x < MIN (start + width, box.right); x++)
          blend (&line[x], rgb, amount);
    }
}

cairo_t *
cprof_canvas_cairo (CprofCanvas *self, uint32_t rgb)
{
  const CprofBox *clip = &self->clip;
  cairo_t *cr;

  cairo_surface_mark_dirty (self->surface);
  cr = cairo_create (self->surface);
  cairo_rectangle (cr, clip->left, clip->top, clip->right - clip->left, clip->bottom - clip->top);
  cairo_clip (cr);
  cairo_scale (cr, self->scale, self->scale);
  cairo_set_source_rgb (cr, (rgb >> 16 & 255) / 255.0, (rgb >> 8 & 255) / 255.0,
                        (rgb & 255) / 255.0);
  return cr;
}

/* As blend() with each of four @alpha plus 1, but 0 changes nothing. */
static inline void
blend_four (uint32_t *pixels, uint32_t rgb, const uint8_t *alpha)
{
  typedef uint8_t Alphas __attribute__ ((vector_size (4), aligned (1), may_alias));
  typedef uint16_t Halves __attribute__ ((vector_size (16)));
  CprofPixels amounts = __builtin_convertvector(*(const Alphas *) alpha, CprofPixels);
  CprofPixels from = *(CprofPixels *) pixels, to = { rgb, rgb, rgb, rgb };
  Halves amount, red_blue, green;

  /* A true comparison is -1. */
  amounts -= (CprofPixels) (amounts != 0);
  amount = (Halves) (amounts | amounts << 16);
  red_blue = ((Halves) from & 255) * (256 - amount) + ((Halves) to & 255) * amount;
  green = ((Halves) from >> 8) * (256 - amount) + ((Halves) to >> 8) * amount;
  *(CprofPixels *) pixels = (CprofPixels) (red_blue >> 8 | (green & 0xff00)) | 0xff000000;
}

static void
draw_mask (CprofCanvas *self, const CprofMask *mask, int pen_x, int baseline, int max_x,
           uint32_t rgb)
{
  int left = pen_x + mask->x;
  int top = baseline + mask->y;
  int first_x = MAX (left, self->clip.left);
  int end_x = MIN (MIN (left + mask->width, self->clip.right), max_x);
  int end_y = MIN (top + mask->height, self->clip.bottom);

  for (int y = MAX (top, self->clip.top); y < end_y; y++)
    {
      const uint8_t *alpha = mask->alpha + (size_t) (y - top) * mask->width;
      uint32_t *line = cprof_canvas_line (self, y);
      int x = first_x;

      for (; x + 4 <= end_x; x += 4)
        blend_four (&line[x], rgb, &alpha[x - left]);
      for (; x < end_x; x++)
        if (alpha[x - left] != 0)
          blend (&line[x], rgb, alpha[x - left] + 1);
    }
}

static inline gunichar
next_char (const char **text)
{
  gunichar c = (unsigned char) **text;

  if (c >= 0x80)
    c = g_utf8_get_char (*text);
  *text = g_utf8_next_char (*text);
  return c;
}

/* The width of @text character by character, or some width above @max; -1 if it needs shaping. */
static int
measure_chars (CprofFont *font, const char *text, int max)
{
  int width = 0;

  while (*text != '\0' && width <= max)
    {
      gunichar c = next_char (&text);

      if (!cprof_font_stands_alone (c))
        return -1;
      width += cprof_font_char (font, c)->advance;
    }
  return width;
}

double
cprof_canvas_text_width (CprofCanvas *self, CprofFont *font, const char *text)
{
  int width = measure_chars (font, text, G_MAXINT16);

  return (double) (width >= 0 ? width : cprof_font_text (font, text)->advance) / self->scale;
}

double
cprof_canvas_text (CprofCanvas *self, CprofFont *font, CprofRect rect, const char *text,
                   uint32_t rgb)
{
  const CprofMask *ellipsis = cprof_font_char (font, ELLIPSIS);
  int room = CLAMP (rect.width * self->scale, 0, G_MAXINT16);
  int width = measure_chars (font, text, room);
  const CprofMask *shaped = width < 0 ? cprof_font_text (font, text) : NULL;
  gboolean is_cut = (shaped != NULL ? shaped->advance : width) > room;
  int start = floor (rect.x * self->scale + 0.5);
  int end = start + room - (is_cut ? ellipsis->advance : 0);
  int baseline =
      floor ((rect.y + rect.height / 2) * self->scale + cprof_font_cap_height (font) / 2.0 + 0.25);
  int pen = start;

  if (shaped != NULL)
    {
      draw_mask (self, shaped, pen, baseline, is_cut ? end : INT_MAX, rgb);
      pen = MIN (pen + shaped->advance, end);
    }
  while (shaped == NULL && *text != '\0')
    {
      const CprofMask *mask = cprof_font_char (font, next_char (&text));

      if (pen + mask->advance > end)
        break;
      draw_mask (self, mask, pen, baseline, INT_MAX, rgb);
      pen += mask->advance;
    }
  if (is_cut && pen > start)
    draw_mask (self, ellipsis, pen, baseline, INT_MAX, rgb);
  return is_cut ? rect.width : (double) (pen - start) / self->scale;
}
