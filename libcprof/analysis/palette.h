/* The colours of bars, the same in the viewer and in exports. A palette never changes. */
#pragma once

#include "analysis/summary.h"

typedef enum
{
  CPROF_COLOR_BY_NAME,
  CPROF_COLOR_BY_MODULE,
  CPROF_COLOR_BY_FOLDER,
  CPROF_COLOR_BY_SUBSYSTEM,
  CPROF_COLOR_BY_RULES, /* what no rule matches is grey */
  CPROF_N_COLOR_MODES,
} CprofColorMode;

/* "name", "module", "folder", "subsystem" and "rules", then NULL. */
extern const char *const cprof_color_mode_names[];

typedef struct
{
  const char *pattern; /* as in match.h, tried on a site's name, subsystem, file and module */
  uint32_t rgb;
} CprofColorRule;

typedef struct CprofPalette CprofPalette;

/* Copies @rules, of which the first that matches wins. */
CprofPalette *cprof_palette_new (CprofColorMode mode, const CprofColorRule *rules, size_t n_rules);
CprofPalette *cprof_palette_ref (CprofPalette *palette);
void cprof_palette_unref (CprofPalette *palette);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofPalette, cprof_palette_unref)

/* Returns @palette fitted to one trace. The colours that weigh most in @summary are far apart, and
 * by name only own code has a colour. Those that were as heavy in @earlier, a fitted palette, keep
 * their colour. @summary and @earlier may be NULL. */
CprofPalette *cprof_palette_fit (const CprofPalette *palette, CprofCatalog *catalog,
                                 const CprofSummary *summary, const CprofPalette *earlier);

CprofColorMode cprof_palette_mode (const CprofPalette *palette);
const CprofColorRule *cprof_palette_rules (const CprofPalette *palette, size_t *n_rules);

/* Returns 0xRRGGBB, in shades for a @dark or a light page; a NULL @site is grey. It hashes text and
 * may try patterns, so a painter keeps the answers. */
uint32_t cprof_palette_color (const CprofPalette *palette, const CprofSite *site, gboolean dark);
/* What a legend calls the colour of @site, or NULL for the grey of all that has none. */
char *cprof_palette_dup_key (const CprofPalette *palette, const CprofSite *site);

typedef struct
{
  char *key;     /* NULL for grey */
  uint32_t site; /* one that has the colour */
  double weight;
} CprofColorWeight;

/* Returns an array of CprofColorWeight, heaviest first, for the sections if @with_sections, and for
 * the samples of @event, which may be CPROF_NONE. */
GArray *cprof_palette_weigh (const CprofPalette *palette, const CprofSummary *summary,
                             gboolean with_sections, uint32_t event);

/* Black or white, whichever reads better on @rgb. */
uint32_t cprof_color_for_label (uint32_t rgb);
/* The sites that are drawn with stripes. */
#define CPROF_SITE_STRIPED (CPROF_SITE_ALLOCATOR | CPROF_SITE_LOCK | CPROF_SITE_KERNEL)
