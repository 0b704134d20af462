/* A plugin with its own copy of the library, built twice with different names. */
#include <cprof.h>

void plugin_run (void);

static void
PLUGIN_FUNCTION (void)
{
  cprof_mark (PLUGIN_NAME);
}

__attribute__ ((no_instrument_function)) void
plugin_run (void)
{
  CPROF_SECTION (PLUGIN_NAME);
  PLUGIN_FUNCTION ();
}
