/* Finds the viewer's own files, whether it is installed or runs from a build folder. */
#include "common/install.h"

#include <glib/gi18n.h>
#include <locale.h>

/* Looks for @relative in the folder of the executable and in the two above it, which covers both
 * PREFIX/bin and the programs of a build folder. */
static char *
find_near_executable (const char *relative)
{
  g_autofree char *folder = g_file_read_link ("/proc/self/exe", NULL);

  for (int level = 0; folder != NULL && level < 3; level++)
    {
      char *parent = g_path_get_dirname (folder);
      g_autofree char *path = g_build_filename (parent, relative, NULL);

      g_free (folder);
      folder = parent;
      if (g_file_test (path, G_FILE_TEST_EXISTS))
        return g_steal_pointer (&path);
    }
  return NULL;
}

/* Returns @in_build within the build folder that holds the executable, if one does. Otherwise
 * returns @installed, a path from the folder of the executable, so that a prefix may be moved. */
static char *
locate (const char *in_build, const char *installed)
{
  g_autofree char *marker = find_near_executable ("meson-info");
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (self != NULL ? self : INSTALL_BINDIR "/");

  if (marker != NULL)
    {
      g_autofree char *build = g_path_get_dirname (marker);
      g_autofree char *viewer = g_build_filename (build, "viewer", "cprof-viewer.p", NULL);

      /* A prefix inside a build folder is still a prefix. */
      if (g_file_test (viewer, G_FILE_TEST_IS_DIR) && !g_str_has_suffix (folder, "/bin"))
        return g_build_filename (build, in_build, NULL);
    }
  return g_canonicalize_filename (installed, folder);
}

void
cprof_install_bind_locale (void)
{
  g_autofree char *folder = locate ("po", "../" INSTALL_LOCALEDIR);

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, folder);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
}

GSettings *
cprof_install_new_settings (GError **error)
{
  g_autofree char *folder = locate ("data", "../" INSTALL_DATADIR "/glib-2.0/schemas");
  GSettingsSchemaSource *system = g_settings_schema_source_get_default ();
  g_autoptr (GSettingsSchema) schema = NULL;
  GSettingsSchemaSource *own =
      g_settings_schema_source_new_from_directory (folder, system, TRUE, NULL);

  if (own != NULL || system != NULL)
    schema = g_settings_schema_source_lookup (own != NULL ? own : system, CPROF_APP_ID, TRUE);
  g_clear_pointer (&own, g_settings_schema_source_unref);
  if (schema == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _ ("The settings schema is missing. Run “glib-compile-schemas %s”."), folder);
      return NULL;
    }
  return g_settings_new_full (schema, NULL, NULL);
}

char *
cprof_install_find_cprof (void)
{
  g_autofree char *path = locate ("cli/cprof", "cprof");

  if (g_file_test (path, G_FILE_TEST_IS_EXECUTABLE))
    return g_steal_pointer (&path);
  return g_find_program_in_path ("cprof");
}
