/* The differential flame graph as a standalone SVG. */
#pragma once

#include "analysis/diff/diff.h"

/* Writes @tree to @path ("-" is standard output), which a failure leaves as it was. What had to be
 * left out is added to @warnings as text. */
gboolean cprof_export_diff_svg (const CprofDiffTree *tree, const char *title, const char *path,
                                GPtrArray *warnings, GError **error);
