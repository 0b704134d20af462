/* Chooses a colour for each site. */
#include "analysis/palette.h"

#include "events/match.h"
#include "events/site-cache.h"

#include <math.h>

const char *const cprof_color_mode_names[] = { "name",      "module", "folder",
                                               "subsystem", "rules",  NULL };

/* The colours of the heaviest names, in Oklch. Each of the first is far from all before it. */
static const struct
{
  double lightness;
  double chroma;
  double hue_degrees;
} ranked_colors[] = {
  { 0.78, 0.150, 58 },  { 0.74, 0.125, 252 }, { 0.80, 0.160, 145 }, { 0.76, 0.140, 345 },
  { 0.89, 0.155, 100 }, { 0.82, 0.115, 198 }, { 0.72, 0.140, 300 }, { 0.70, 0.155, 22 },
  { 0.70, 0.115, 172 }, { 0.72, 0.135, 112 }, { 0.87, 0.070, 20 },  { 0.86, 0.070, 280 },
  { 0.90, 0.100, 160 }, { 0.69, 0.110, 220 }, { 0.68, 0.110, 72 },  { 0.86, 0.100, 322 },
};
#define N_RANKED G_N_ELEMENTS (ranked_colors)

struct CprofPalette
{
  CprofColorMode mode;
  size_t n_rules;
  CprofColorRule *rules;
  GRegex **patterns; /* NULL for an empty one */

  /* Of a fitted palette; else NULL. */
  CprofCatalog *catalog;
  char *ranked_keys[N_RANKED];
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
  for (size_t i = 0; i < N_RANKED; i++)
    g_free (palette->ranked_keys[i]);
  g_clear_pointer (&palette->catalog, cprof_catalog_unref);
  g_free (palette->rules);
  g_free (palette->patterns);
}

void
cprof_palette_unref (CprofPalette *palette)
{
  g_atomic_rc_box_release_full (palette, clear_palette);
}

/* Returns N_RANKED if no colour has @key. NULL finds the first that is free. */
static size_t
find_rank (const CprofPalette *palette, const char *key)
{
  size_t rank = 0;

  while (rank < N_RANKED && g_strcmp0 (palette->ranked_keys[rank], key) != 0)
    rank++;
  return rank;
}

static uint32_t
find_running_event (const CprofSummary *summary)
{
  for (uint32_t i = 0; i < summary->events->len; i++)
    if (g_array_index (summary->events, CprofEventStats, i).n_samples > 0
        && !cprof_catalog_event_is (summary->catalog, i, CPROF_SAMPLED_WAITS))
      return i;
  return CPROF_NONE;
}

CprofPalette *
cprof_palette_fit (const CprofPalette *palette, CprofCatalog *catalog, const CprofSummary *summary,
                   const CprofPalette *earlier)
{
  CprofPalette *fitted = cprof_palette_new (palette->mode, palette->rules, palette->n_rules);
  g_autoptr (GArray) weights = NULL;

  fitted->catalog = cprof_catalog_ref (catalog);
  if (summary == NULL)
    return fitted;
  weights = cprof_palette_weigh (fitted, summary, TRUE, find_running_event (summary));
  for (int takes_free = FALSE; takes_free <= TRUE; takes_free++)
    for (guint i = 0, n_keys = 0; i < weights->len && n_keys < N_RANKED; i++)
      {
        const char *key = g_array_index (weights, CprofColorWeight, i).key;
        size_t rank = N_RANKED;

        if (key == NULL)
          continue;
        n_keys++;
        if (!takes_free && earlier != NULL)
          rank = find_rank (earlier, key);
        else if (takes_free && find_rank (fitted, key) == N_RANKED)
          rank = find_rank (fitted, NULL);
        if (rank < N_RANKED)
          fitted->ranked_keys[rank] = g_strdup (key);
      }
  return fitted;
}

static gboolean
is_foreign (const CprofPalette *palette, const CprofSite *site)
{
  return palette->catalog != NULL && palette->mode == CPROF_COLOR_BY_NAME
         && (site->flags & CPROF_SITE_FRAME)
         && !cprof_site_is_own (palette->catalog, site->function);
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
  const char *texts[] = { site->name, site->bare_name, site->subsystem, site->file, site->module };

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

  if (site == NULL || (site->flags & CPROF_SITE_TRUNCATED) || is_foreign (palette, site))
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
      if (palette->catalog == NULL)
        return g_strdup (site->name);
      return g_strdup (site->flags & CPROF_SITE_FRAME
                           ? cprof_site_short_name (palette->catalog, site->function)
                           : cprof_site_export_name (palette->catalog, site));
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

/* Names that differ in one letter must land far apart. */
static uint32_t
hash_name (const char *name)
{
  uint32_t hash = g_str_hash (name) * 0x9e3779b1u;

  hash = (hash ^ hash >> 15) * 0x85ebca6bu;
  return hash ^ hash >> 13;
}

/* Colours stay bright on a dark page, where darkened yellows and oranges would all be brown. */
static uint32_t
fitted_color (const CprofPalette *palette, const char *key, gboolean dark)
{
  size_t rank = find_rank (palette, key);
  double dimming = dark ? 0.035 : 0;
  uint32_t hash = hash_name (key);

  if (rank < N_RANKED)
    return from_oklch (ranked_colors[rank].lightness - dimming, ranked_colors[rank].chroma,
                       ranked_colors[rank].hue_degrees / 360);
  return from_oklch (0.76 + 0.04 * (hash % 3) - dimming, 0.085, (hash >> 8) / 0x1p24);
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
  /* A few shades of grey keep neighbours apart. */
  if (site != NULL && is_foreign (palette, site))
    return (dark ? 0x3c3d42 : 0xd3d4d8) + 0x060606 * (hash_name (site->name) % 3);
  if (key == NULL)
    return dark ? 0x5e5c64 : 0xc8c7c4;
  if (palette->catalog != NULL)
    return fitted_color (palette, key, dark);

  hash = hash_name (key);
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
