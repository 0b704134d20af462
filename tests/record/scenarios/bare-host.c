/* A program without the library, in which a thread uses plugins that have it and outlives them. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

#ifndef __GLIBC__
/* The plugins are instrumented, and only glibc has empty hooks for that. */
void enter_hook (void *function, void *caller) __asm__("__cyg_profile_func_enter");
void exit_hook (void *function, void *caller) __asm__("__cyg_profile_func_exit");

void
enter_hook (void *function, void *caller)
{
}

void
exit_hook (void *function, void *caller)
{
}
#endif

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
