/* Joins the palette, the search and the selection into the look of a bar. */
#include "chart/bar-style.h"

#include <string.h>

#define LABEL_PADDING_PX 4

void
cprof_inks_clear (CprofInks *self)
{
  g_clear_pointer (&self->recipe.catalog, cprof_catalog_unref);
  g_clear_pointer (&self->recipe.palette, cprof_palette_unref);
  g_clear_pointer (&self->recipe.match, cprof_match_unref);
  g_clear_pointer (&self->of_site, g_free);
  self->n_sites = 0;
}

void
cprof_inks_update (CprofInks *self, const CprofInkRecipe *recipe)
{
  const CprofInkRecipe *old = &self->recipe;
  uint32_t n_sites = cprof_catalog_n_sites (recipe->catalog);

  if (old->catalog != recipe->catalog || old->palette != recipe->palette
      || old->match != recipe->match || old->theme != recipe->theme
      || old->marked_site != recipe->marked_site)
    {
      cprof_inks_clear (self);
      self->recipe = *recipe;
      cprof_catalog_ref (recipe->catalog);
      cprof_palette_ref (recipe->palette);
      if (recipe->match != NULL)
        cprof_match_ref (recipe->match);
    }
  if (n_sites > self->n_sites)
    {
      self->of_site = g_renew (CprofInk, self->of_site, n_sites);
      memset (self->of_site + self->n_sites, 0, (n_sites - self->n_sites) * sizeof (CprofInk));
      self->n_sites = n_sites;
    }
}

CprofInk
cprof_ink_of_rgb (uint32_t rgb)
{
  return CPROF_INK_KNOWN | rgb | (cprof_color_for_label (rgb) & 0x80 ? CPROF_INK_WHITE_LABEL : 0);
}

CprofInk
cprof_inks_mix (const CprofInks *self, uint32_t site, uint32_t rgb)
{
  const CprofInkRecipe *recipe = &self->recipe;
  const CprofSite *entry = site != CPROF_NONE ? cprof_catalog_site (recipe->catalog, site) : NULL;
  CprofInk flags = 0;

  if (rgb == CPROF_NO_COLOR)
    rgb = cprof_palette_color (recipe->palette, entry, recipe->theme->is_dark);
  if (recipe->match != NULL && (entry == NULL || !cprof_match_has (recipe->match, site)))
    {
      uint32_t grey = cprof_rgb_mix (recipe->theme->background, recipe->theme->text, 26);

      rgb = cprof_rgb_mix (rgb, grey, 224);
      flags |= CPROF_INK_DIMMED;
    }
  if (entry != NULL && (entry->flags & CPROF_SITE_STRIPED))
    flags |= CPROF_INK_STRIPED;
  if (entry != NULL && recipe->marked_site != CPROF_NONE
      && entry->function == cprof_catalog_site (recipe->catalog, recipe->marked_site)->function)
    flags |= CPROF_INK_MARKED;
  return cprof_ink_of_rgb (rgb & CPROF_INK_RGB) | flags;
}

void
cprof_paint_bar_trim (CprofCanvas *canvas, CprofRect rect, CprofInk ink)
{
  const CprofTheme *theme = canvas->theme;

  /* Stripes lean away from the label's colour, so that it stays legible on them. */
  if (ink & CPROF_INK_STRIPED)
    cprof_canvas_stripe (canvas, rect, ink & CPROF_INK_WHITE_LABEL ? 0 : 0xffffff,
                         ink & CPROF_INK_WHITE_LABEL ? 96 : 150);
  if (ink & CPROF_INK_MARKED)
    cprof_canvas_outline (canvas, rect, theme->is_high_contrast ? 2 : 1, theme->text);
  else if (theme->is_high_contrast)
    cprof_canvas_outline (canvas, rect, 1, theme->border);
}

void
cprof_paint_bar_label (CprofCanvas *canvas, CprofRect rect, CprofInk ink, const char *name,
                       const char *detail)
{
  double left = MAX (rect.x, (double) canvas->clip.left / canvas->scale) + LABEL_PADDING_PX;
  double right = MIN (rect.x + rect.width, (double) canvas->clip.right / canvas->scale) - 2;
  uint32_t rgb = ink & CPROF_INK_WHITE_LABEL ? 0xffffff : 0;
  uint32_t softer = canvas->theme->is_high_contrast ? rgb : cprof_rgb_mix (rgb, ink, 72);

  left += cprof_canvas_text (canvas, canvas->font,
                             (CprofRect){ left, rect.y, right - left, rect.height }, name,
                             ink & CPROF_INK_DIMMED ? canvas->theme->dim_text : rgb);
  left += 2 * LABEL_PADDING_PX;
  if (detail != NULL && left < right && !(ink & CPROF_INK_DIMMED)
      && left + cprof_canvas_text_width (canvas, canvas->font, detail) <= right)
    cprof_canvas_text (canvas, canvas->font, (CprofRect){ left, rect.y, right - left, rect.height },
                       detail, softer);
}
