/* Joins the palette, the search and the selection into the look of a bar. */
#include "chart/bar-style.h"

#include "symbols/short-name.h"

#include <stdlib.h>
#include <string.h>

#define LABEL_PADDING_PX 4

void
cprof_bar_styles_clear (CprofBarStyles *self)
{
  g_clear_pointer (&self->inputs.catalog, cprof_catalog_unref);
  g_clear_pointer (&self->inputs.palette, cprof_palette_unref);
  g_clear_pointer (&self->inputs.match, cprof_match_unref);
  g_clear_pointer (&self->of_site, g_free);
  self->n_sites = 0;
}

void
cprof_bar_styles_update (CprofBarStyles *self, const CprofBarStyleInputs *inputs)
{
  const CprofBarStyleInputs *old = &self->inputs;
  uint32_t n_sites = cprof_catalog_n_sites (inputs->catalog);

  if (old->catalog != inputs->catalog || old->palette != inputs->palette
      || old->match != inputs->match || old->theme != inputs->theme
      || old->marked_site != inputs->marked_site)
    {
      cprof_bar_styles_clear (self);
      self->inputs = *inputs;
      cprof_catalog_ref (inputs->catalog);
      cprof_palette_ref (inputs->palette);
      if (inputs->match != NULL)
        cprof_match_ref (inputs->match);
    }
  if (n_sites > self->n_sites)
    {
      self->of_site = g_renew (CprofBarStyle, self->of_site, n_sites);
      memset (self->of_site + self->n_sites, 0, (n_sites - self->n_sites) * sizeof (CprofBarStyle));
      self->n_sites = n_sites;
    }
}

CprofBarStyle
cprof_bar_style_of_rgb (uint32_t rgb)
{
  return CPROF_BAR_KNOWN | rgb | (cprof_color_for_label (rgb) & 0x80 ? CPROF_BAR_WHITE_LABEL : 0);
}

CprofBarStyle
cprof_bar_styles_mix (const CprofBarStyles *self, uint32_t site, uint32_t rgb)
{
  const CprofBarStyleInputs *inputs = &self->inputs;
  const CprofSite *entry = site != CPROF_NONE ? cprof_catalog_site (inputs->catalog, site) : NULL;
  CprofBarStyle flags = 0;

  if (rgb == CPROF_NO_COLOR)
    rgb = cprof_palette_color (inputs->palette, entry, inputs->theme->is_dark);
  if (inputs->match != NULL && (entry == NULL || !cprof_match_has (inputs->match, site)))
    {
      uint32_t grey = cprof_rgb_mix (inputs->theme->background, inputs->theme->text, 26);

      rgb = cprof_rgb_mix (rgb, grey, 224);
      flags |= CPROF_BAR_DIMMED;
    }
  if (entry != NULL && (entry->flags & CPROF_SITE_STRIPED))
    flags |= CPROF_BAR_STRIPED;
  if (entry != NULL && inputs->marked_site != CPROF_NONE
      && entry->function == cprof_catalog_site (inputs->catalog, inputs->marked_site)->function)
    flags |= CPROF_BAR_MARKED;
  return cprof_bar_style_of_rgb (rgb & CPROF_BAR_RGB) | flags;
}

void
cprof_paint_bar_trim (CprofCanvas *canvas, CprofRect rect, CprofBarStyle style)
{
  const CprofTheme *theme = canvas->theme;

  /* Stripes are shaded away from the label's colour, so that the label stays legible on them. */
  if (style & CPROF_BAR_STRIPED)
    cprof_canvas_stripe (canvas, rect, style & CPROF_BAR_WHITE_LABEL ? 0 : 0xffffff,
                         style & CPROF_BAR_WHITE_LABEL ? 96 : 150);
  if (style & CPROF_BAR_MARKED)
    cprof_canvas_outline (canvas, rect, theme->is_high_contrast ? 2 : 1, theme->text);
  else if (theme->is_high_contrast)
    cprof_canvas_outline (canvas, rect, 1, theme->border);
}

/* Returns @name less as many of its outer scopes as it takes to fit @room_px, to free(); or NULL to
 * leave it as it is. */
static char *
fit_name (CprofCanvas *canvas, const char *name, double room_px)
{
  double width_px =
      strstr (name, "::") != NULL ? cprof_canvas_text_width (canvas, canvas->font, name) : 0;
  size_t n_chars;

  if (width_px <= room_px || room_px <= 0)
    return NULL;
  /* Letters differ in width, so the first guess may be too long. */
  for (n_chars = g_utf8_strlen (name, -1) * room_px / width_px; n_chars > 0; n_chars--)
    {
      char *fitted = cprof_name_fit (name, n_chars);

      if (fitted == NULL || cprof_canvas_text_width (canvas, canvas->font, fitted) <= room_px)
        return fitted;
      free (fitted);
    }
  return NULL;
}

void
cprof_paint_bar_label (CprofCanvas *canvas, CprofRect rect, CprofBarStyle style, const char *name,
                       const char *detail)
{
  double left = MAX (rect.x, (double) canvas->clip.left / canvas->scale) + LABEL_PADDING_PX;
  double right = MIN (rect.x + rect.width, (double) canvas->clip.right / canvas->scale) - 2;
  uint32_t rgb = style & CPROF_BAR_WHITE_LABEL ? 0xffffff : 0;
  uint32_t softer = canvas->theme->is_high_contrast ? rgb : cprof_rgb_mix (rgb, style, 72);
  char *fitted = fit_name (canvas, name, right - left);

  left += cprof_canvas_text (
      canvas, canvas->font, (CprofRect){ left, rect.y, right - left, rect.height },
      fitted != NULL ? fitted : name, style & CPROF_BAR_DIMMED ? canvas->theme->dim_text : rgb);
  free (fitted);
  left += 2 * LABEL_PADDING_PX;
  if (detail != NULL && left < right && !(style & CPROF_BAR_DIMMED)
      && left + cprof_canvas_text_width (canvas, canvas->font, detail) <= right)
    cprof_canvas_text (canvas, canvas->font, (CprofRect){ left, rect.y, right - left, rect.height },
                       detail, softer);
}
