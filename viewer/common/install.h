/* Finds the viewer's own files, whether it is installed or runs from a build folder. */
#pragma once

#include <gio/gio.h>

#define CPROF_APP_ID "org.cprof.Viewer"
#define CPROF_RESOURCE_PATH "/org/cprof/Viewer"

/* Sets the locale and binds the translations. */
void cprof_install_bind_locale (void);
/* Returns the viewer's settings, or NULL with @error set if their schema is missing. */
GSettings *cprof_install_new_settings (GError **error);
/* Returns the path of the `cprof` command that belongs to this viewer, or NULL. */
char *cprof_install_find_cprof (void);
