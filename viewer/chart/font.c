/* Renders characters and texts once with Pango, and keeps their masks. */
#include "chart/font.h"

#include "common/wording.h"

#include <string.h>

#define N_ASCII 128
#define MAX_TEXTS 2048

struct CprofFont
{
  PangoLayout *layout;
  CprofMask *ascii[N_ASCII];
  GHashTable *chars;
  GHashTable *texts;
};

CprofFont *
cprof_font_new (const char *family, double size_px, gboolean bold)
{
  CprofFont *self = g_new0 (CprofFont, 1);
  PangoContext *context = pango_font_map_create_context (pango_cairo_font_map_get_default ());
  g_autoptr (PangoFontDescription) description = pango_font_description_new ();
  cairo_font_options_t *options = cairo_font_options_create ();

  cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style (options, CAIRO_HINT_STYLE_SLIGHT);
  pango_cairo_context_set_font_options (context, options);
  cairo_font_options_destroy (options);
  pango_font_description_set_family (description, family);
  pango_font_description_set_absolute_size (description, size_px * PANGO_SCALE);
  pango_font_description_set_weight (description, bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);

  self->layout = pango_layout_new (context);
  g_object_unref (context);
  pango_layout_set_font_description (self->layout, description);
  self->chars = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->texts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
cprof_font_free (CprofFont *self)
{
  for (size_t i = 0; i < N_ASCII; i++)
    g_free (self->ascii[i]);
  g_hash_table_unref (self->chars);
  g_hash_table_unref (self->texts);
  g_object_unref (self->layout);
  g_free (self);
}

static CprofMask *
render (CprofFont *self, const char *text, int length)
{
  PangoRectangle ink, logical;
  cairo_surface_t *surface;
  CprofMask *mask;
  cairo_t *cr;

  pango_layout_set_text (self->layout, text, length);
  pango_layout_get_pixel_extents (self->layout, &ink, &logical);
  /* Hinting may move ink by a pixel, masks are drawn four pixels at a time, and cairo has no wider
   * surfaces than this. */
  ink = (PangoRectangle){ ink.x, ink.y - 1, MIN (ink.width + 4, G_MAXINT16) & ~3, ink.height + 2 };
  mask = g_malloc (sizeof *mask + (size_t) ink.width * ink.height);
  mask->advance = logical.width;
  mask->x = ink.x;
  mask->y = ink.y - PANGO_PIXELS (pango_layout_get_baseline (self->layout));
  mask->width = ink.width;
  mask->height = ink.height;

  surface = cairo_image_surface_create (CAIRO_FORMAT_A8, ink.width, ink.height);
  cr = cairo_create (surface);
  cairo_move_to (cr, -ink.x, -ink.y);
  pango_cairo_show_layout (cr, self->layout);
  cairo_destroy (cr);
  cairo_surface_flush (surface);
  for (size_t y = 0; y < (size_t) ink.height; y++)
    memcpy (mask->alpha + y * ink.width,
            cairo_image_surface_get_data (surface) + y * cairo_image_surface_get_stride (surface),
            ink.width);
  cairo_surface_destroy (surface);
  return mask;
}

const CprofMask *
cprof_font_char (CprofFont *self, gunichar c)
{
  CprofMask *mask =
      c < N_ASCII ? self->ascii[c] : g_hash_table_lookup (self->chars, GUINT_TO_POINTER (c));
  char text[8];

  if (mask != NULL)
    return mask;
  mask = render (self, text, g_unichar_to_utf8 (c, text));
  if (c < N_ASCII)
    self->ascii[c] = mask;
  else
    g_hash_table_insert (self->chars, GUINT_TO_POINTER (c), mask);
  return mask;
}

const CprofMask *
cprof_font_text (CprofFont *self, const char *text)
{
  CprofMask *mask = g_hash_table_lookup (self->texts, text);
  g_autofree char *printable = NULL;

  if (mask != NULL)
    return mask;
  if (g_hash_table_size (self->texts) >= MAX_TEXTS)
    g_hash_table_remove_all (self->texts);
  printable = cprof_word_text (text);
  mask = render (self, printable, -1);
  g_hash_table_insert (self->texts, g_strdup (text), mask);
  return mask;
}

int
cprof_font_cap_height (CprofFont *self)
{
  return -cprof_font_char (self, 'H')->y - 1;
}
