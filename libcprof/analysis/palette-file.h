/* The saved choice of colours, which the viewer writes and exports read too. */
#pragma once

#include "analysis/palette.h"

/* Reads @path, or the user's own file (cprof/colors.json in the configuration folder) if it is
 * NULL. A user who has none gets colours by name. */
CprofPalette *cprof_palette_load (const char *path, GError **error);
gboolean cprof_palette_save (const CprofPalette *palette, const char *path, GError **error);
