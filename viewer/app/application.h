/* The application: its command line, its settings, its colours and its windows.
 *
 * Its signal palette-changed has no arguments. */
#pragma once

#include "analysis/palette.h"

#include <adwaita.h>

#define CPROF_TYPE_APPLICATION (cprof_application_get_type ())
G_DECLARE_FINAL_TYPE (CprofApplication, cprof_application, CPROF, APPLICATION, AdwApplication)

#define CPROF_APP CPROF_APPLICATION (g_application_get_default ())

CprofApplication *cprof_application_new (GSettings *settings);
GSettings *cprof_application_get_settings (CprofApplication *self);

/* The colours of every trace. Setting them saves them, for the next run and for exports. */
CprofPalette *cprof_application_get_palette (CprofApplication *self);
void cprof_application_set_palette (CprofApplication *self, CprofPalette *palette);
void cprof_application_set_color_mode (CprofApplication *self, CprofColorMode mode);
