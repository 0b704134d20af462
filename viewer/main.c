/* cprof-viewer: shows traces as flame charts. */
#include "model/install.h"
#include "widgets/application.h"

int
main (int argc, char **argv)
{
  g_autoptr (CprofApplication) application = NULL;

  cprof_install_bind_locale ();
  application = cprof_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
