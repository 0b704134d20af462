/* Chooses a colour for each site. */
#include "analysis/palette.h"

#include "events/match.h"

#include <math.h>

const char *const cprof_color_mode_names[] = { "name",      "module", "folder",
                                               "subsystem", "rules",  NULL };

struct CprofPalette
{
  CprofColorMode mode;
  size_t n_rules;
  CprofColorRule *rules;
  GRegex **patterns; /* NULL for an empty one */
};

CprofPalette *
cprof_palette_new (CprofColorMode mode, const CprofColorRule *rules, size_t n_rules)
{
  CprofPalette *palette = g_atomic_rc_box_new (CprofPalette);

  *palette =
      (CprofPalette){ mode, n_rules, g_new (CprofColorRule, n_rules), g_new (GRegex *, n_rules) };
  for (size_t i = 0; i < n_rules; i++)
    {
      palette->rules[i] = (CprofColorRule){ g_strdup (rules[i].pattern), rules[i].rgb & 0xffffff };
      palette->patterns[i] = cprof_pattern_compile (rules[i].pattern);
    }
  return palette;
}

CprofPalette *
cprof_palette_ref (CprofPalette *palette)
{
  return g_atomic_rc_box_acquire (palette);
}

static void
clear_palette (gpointer data)
{
  CprofPalette *palette = data;

  for (size_t i = 0; i < palette->n_rules; i++)
    {
      g_free ((char *) palette->rules[i].pattern);
      g_clear_pointer (&palette->patterns[i], g_regex_unref);
    }
  g_free (palette->rules);
  g_free (palette->patterns);
}

void
cprof_palette_unref (CprofPalette *palette)
{
  g_atomic_rc_box_release_full (palette, clear_palette);
}

CprofColorMode
cprof_palette_mode (const CprofPalette *palette)
{
  return palette->mode;
}

const CprofColorRule *
cprof_palette_rules (const CprofPalette *palette, size_t *n_rules)
{
  *n_rules = palette->n_rules;
  return palette->rules;
}

static const CprofColorRule *
find_rule (const CprofPalette *palette, const CprofSite *site)
{
  const char *texts[] = { site->name, site->subsystem, site->file, site->module };

  for (size_t i = 0; i < palette->n_rules; i++)
    for (size_t k = 0; k < G_N_ELEMENTS (texts) && palette->patterns[i] != NULL; k++)
      if (texts[k] != NULL && g_regex_match (palette->patterns[i], texts[k], 0, NULL))
        return &palette->rules[i];
  return NULL;
}

char *
cprof_palette_dup_key (const CprofPalette *palette, const CprofSite *site)
{
  const CprofColorRule *rule;

  if (site == NULL || (site->flags & CPROF_SITE_TRUNCATED))
    return NULL;
  switch (palette->mode)
    {
    case CPROF_COLOR_BY_MODULE:
      return site->module != NULL ? g_path_get_basename (site->module) : NULL;
    case CPROF_COLOR_BY_FOLDER:
      return site->file != NULL ? g_path_get_dirname (site->file) : NULL;
    case CPROF_COLOR_BY_SUBSYSTEM:
      return g_strdup (site->subsystem);
    case CPROF_COLOR_BY_RULES:
      rule = find_rule (palette, site);
      return rule != NULL ? g_strdup (rule->pattern) : NULL;
    default:
      return g_strdup (site->name);
    }
}

/* From the Oklab colour space, in which equal lightness looks equal whatever the hue. */
static uint32_t
from_oklch (double lightness, double chroma, double hue_turns)
{
  double a = chroma * cos (2 * G_PI * hue_turns), b = chroma * sin (2 * G_PI * hue_turns);
  double l = pow (lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  double m = pow (lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  double s = pow (lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  double channels[] = {
    4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
    -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
    -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s,
  };
  uint32_t rgb = 0;

  for (size_t i = 0; i < G_N_ELEMENTS (channels); i++)
    {
      double linear = CLAMP (channels[i], 0, 1);
      double encoded = linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow (linear, 1 / 2.4) - 0.055;

      rgb = rgb << 8 | (uint32_t) lround (encoded * 255);
    }
  return rgb;
}

uint32_t
cprof_palette_color (const CprofPalette *palette, const CprofSite *site, gboolean dark)
{
  g_autofree char *key = NULL;
  uint32_t hash;

  if (site != NULL && palette->mode == CPROF_COLOR_BY_RULES)
    {
      const CprofColorRule *rule = find_rule (palette, site);

      if (rule != NULL)
        return rule->rgb;
    }
  else
    key = cprof_palette_dup_key (palette, site);
  if (key == NULL)
    return dark ? 0x5e5c64 : 0xc8c7c4;

  /* Names that differ in one letter must land far apart. */
  hash = g_str_hash (key) * 0x9e3779b1u;
  hash = (hash ^ hash >> 15) * 0x85ebca6bu;
  hash ^= hash >> 13;
  return from_oklch ((dark ? 0.43 : 0.76) + 0.045 * (hash % 3), dark ? 0.09 : 0.105,
                     (hash >> 8) / 0x1p24);
}

uint32_t
cprof_color_for_label (uint32_t rgb)
{
  static const double weights[] = { 0.0722, 0.7152, 0.2126 };
  double luminance = 0;

  for (int i = 0; i < 3; i++)
    {
      double encoded = (rgb >> 8 * i & 0xff) / 255.0;

      luminance += weights[i]
                   * (encoded <= 0.04045 ? encoded / 12.92 : pow ((encoded + 0.055) / 1.055, 2.4));
    }
  /* Where the WCAG contrast with black equals that with white. */
  return luminance > 0.179 ? 0x000000 : 0xffffff;
}
