/* A program without the library, in which a thread uses plugins that have it and outlives them. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void *
use_plugins (void *data)
{
  for (char **path = data; *path != NULL; path++)
    {
      void *plugin = dlopen (*path, RTLD_NOW);

      if (plugin == NULL)
        return data;
      ((void (*) (void)) dlsym (plugin, "plugin_run")) ();
      dlclose (plugin);
    }
  return NULL;
}

int
main (int argc, char **argv)
{
  pthread_t thread;
  void *failure;

  return pthread_create (&thread, NULL, use_plugins, argv + 1) != 0
         || pthread_join (thread, &failure) != 0 || failure != NULL;
}
