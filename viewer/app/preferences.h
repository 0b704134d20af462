/* The preferences: the editor, the style, moved source trees and the colours. */
#pragma once

#include <adwaita.h>

#define CPROF_TYPE_PREFERENCES (cprof_preferences_get_type ())
G_DECLARE_FINAL_TYPE (CprofPreferences, cprof_preferences, CPROF, PREFERENCES, AdwPreferencesWindow)

/* @page is "general" or "colors". */
void cprof_preferences_show (GtkWindow *parent, const char *page);
