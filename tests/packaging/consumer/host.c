/* A user's program: it records, and loads the plugin that its argument names. */
#include <cprof.h>
#include <dlfcn.h>

int
main (int argc, char **argv)
{
  void *plugin;

  if (argc < 2 || cprof_recording_start ("host.cprof", NULL) != 0)
    return 1;

  CPROF_BEGIN ("host");
  plugin = dlopen (argv[1], RTLD_NOW);
  if (plugin == NULL)
    return 1;
  ((void (*) (void)) dlsym (plugin, "run_plugin")) ();
  dlclose (plugin);
  CPROF_END ();
  return cprof_recording_stop ();
}
