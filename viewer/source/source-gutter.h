/* The gutter that shows each source line's share of the samples. */
#pragma once

#include "source/source-file.h"

#include <gtksourceview/gtksource.h>

#define CPROF_TYPE_SOURCE_GUTTER (cprof_source_gutter_get_type ())
G_DECLARE_FINAL_TYPE (CprofSourceGutter, cprof_source_gutter, CPROF, SOURCE_GUTTER,
                      GtkSourceGutterRenderer)

/* @shares holds CprofLineShare. With none, or NULL, the gutter hides. */
void cprof_source_gutter_set_shares (CprofSourceGutter *self, GArray *shares);

/* Both of a line's shares, where they differ. */
char *cprof_source_gutter_describe (const CprofLineShare *share);
