/* Edits the user's colour rules. Each change goes to the application at once. */
#pragma once

#include <adwaita.h>

#define CPROF_TYPE_COLOR_RULES (cprof_color_rules_get_type ())
G_DECLARE_FINAL_TYPE (CprofColorRules, cprof_color_rules, CPROF, COLOR_RULES, AdwPreferencesGroup)
