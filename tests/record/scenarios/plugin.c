/* A plugin with its own copy of the library, built twice with different names. */
#include <cprof.h>

void plugin_run (void);

void
plugin_run (void)
{
  CPROF_SECTION (PLUGIN_NAME);
  cprof_mark (PLUGIN_NAME);
}
