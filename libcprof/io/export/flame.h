/* What the flame graphs of the SVG, Vega-Lite and HTML exports share: which nodes are drawn, and
 * how each looks. */
#pragma once

#include "io/export/measure.h"
#include "io/export/writer.h"

typedef struct
{
  char *key;
  uint32_t rgb;
} CprofFlameLegendEntry;

typedef struct CprofFlamePicture CprofFlamePicture;

/* Returns the colour of @node, and adds lines to its @tooltip, which starts with its name. */
typedef uint32_t (*CprofFlameDescribeFunc) (const CprofFlamePicture *flame, uint32_t node,
                                            GString *tooltip);

/* A caller may replace the caption, the function, its data and the legend. */
struct CprofFlamePicture
{
  CprofCallTree *tree;
  CprofPalette *palette;
  GArray *nodes; /* of uint32_t: those that are drawn, in the tree's order */
  uint32_t n_rows;
  char *caption; /* "cpu-clock samples: 2.50 s" */
  CprofFlameDescribeFunc describe;
  gpointer data;
  GArray *legend; /* of CprofFlameLegendEntry, whose keys it frees; may be empty */
};

/* Draws at most @max_bars of @tree, the widest. What is left out is added to @warnings. @palette
 * may be NULL. */
CprofFlamePicture *cprof_flame_picture_new (CprofCallTree *tree, const CprofPalette *palette,
                                            uint32_t max_bars, GPtrArray *warnings);
/* The same for a source of @summary, as the job's options shape it. */
CprofFlamePicture *cprof_flame_picture_new_for_source (CprofExportJob *job,
                                                       const CprofSummary *summary, uint32_t source,
                                                       uint32_t max_bars, GError **error);
void cprof_flame_picture_free (CprofFlamePicture *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofFlamePicture, cprof_flame_picture_free)

/* NULL for the root and for "[other]". */
const CprofSite *cprof_flame_picture_site (const CprofFlamePicture *flame, uint32_t node);
/* The name on a bar, which is short unless full names were asked for. */
char *cprof_flame_picture_dup_label (const CprofFlamePicture *flame, uint32_t node);
/* Adds a line with the full name, or the start of a very long one, unless the label is that. */
void cprof_flame_picture_append_full_name (const CprofFlamePicture *flame, uint32_t node,
                                           GString *tooltip);
/* These return one printable line. "1.25 ms (12.5%)"; "src/gc.c:12" or the module, or NULL;
 * "inlined, allocator", or NULL. */
char *cprof_flame_picture_dup_share (const CprofFlamePicture *flame, double weight);
char *cprof_site_dup_place (const CprofSite *site);
char *cprof_site_dup_status (const CprofSite *site);

/* How many bars a browser zooms without a stutter. */
#define CPROF_SVG_MAX_BARS 20000

/* Writes an svg element, which needs the style and the script of io/export/assets.h. */
void cprof_flame_picture_write_svg (const CprofFlamePicture *flame, CprofOutput *output);
/* Writes a whole SVG document. */
void cprof_flame_picture_write_svg_document (const CprofFlamePicture *flame, const char *title,
                                             CprofOutput *output);
