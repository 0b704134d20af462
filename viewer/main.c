/* cprof-viewer: shows traces as flame charts. */
#include "app/application.h"
#include "common/install.h"

int
main (int argc, char **argv)
{
  g_autoptr (CprofApplication) application = NULL;
  g_autoptr (GSettings) settings = NULL;
  g_autoptr (GError) error = NULL;

  cprof_install_bind_locale ();
  settings = cprof_install_new_settings (&error);
  if (settings == NULL)
    {
      g_printerr ("cprof-viewer: %s\n", error->message);
      return EXIT_FAILURE;
    }
  application = cprof_application_new (settings);
  return g_application_run (G_APPLICATION (application), argc, argv);
}
