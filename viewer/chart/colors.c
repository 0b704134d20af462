/* Keeps one fitted palette beside each document, so that all its charts agree. */
#include "chart/colors.h"

typedef struct
{
  CprofPalette *fitted;
  /* What it was made from. It holds a reference to the catalog. */
  CprofPalette *palette;
  CprofSummary *summary;
  CprofCatalog *catalog;
} Colors;

static void
free_colors (gpointer data)
{
  Colors *colors = data;

  cprof_palette_unref (colors->fitted);
  cprof_palette_unref (colors->palette);
  g_clear_pointer (&colors->summary, cprof_summary_unref);
  g_free (colors);
}

CprofPalette *
cprof_document_get_colors (CprofDocument *document)
{
  const Colors *old = g_object_get_data (G_OBJECT (document), "cprof-colors");
  CprofPalette *palette = cprof_document_get_palette (document);
  CprofSummary *summary = cprof_document_get_whole_summary (document);
  CprofCatalog *catalog = cprof_document_get_catalog (document);
  Colors *colors;

  if (catalog == NULL)
    return palette;
  if (old != NULL && old->palette == palette && old->summary == summary && old->catalog == catalog)
    return old->fitted;
  colors = g_new (Colors, 1);
  *colors = (Colors){
    cprof_palette_fit (palette, catalog, summary, old != NULL ? old->fitted : NULL),
    cprof_palette_ref (palette),
    summary != NULL ? cprof_summary_ref (summary) : NULL,
    catalog,
  };
  g_object_set_data_full (G_OBJECT (document), "cprof-colors", colors, free_colors);
  return colors->fitted;
}
