/* Runs the tests of what users build against. */
#include "tests.h"

static char *staging;

void
cprof_test_install (void)
{
  g_autofree char *folder = NULL;

  if (staging != NULL)
    return;
  staging = g_dir_make_tmp ("cprof-install-XXXXXX", NULL);
  g_setenv ("STAGING", staging, TRUE);

  /* The build has a prefix of its own, so the files are staged and then told where they are. */
  folder = g_strdup (cprof_test_shell (
      "meson install -C '%s' --quiet --no-rebuild --tags devel --destdir \"$STAGING\";"
      "folder=$(find \"$STAGING\" -name pkgconfig);"
      "sed -i \"s|^prefix=|&$STAGING|\" \"$folder\"/*.pc; printf %%s \"$folder\"",
      cprof_test_built (".")));
  if (g_getenv ("PKG_CONFIG_PATH") != NULL)
    {
      g_autofree char *own = folder;

      folder = g_strconcat (own, ":", g_getenv ("PKG_CONFIG_PATH"), NULL);
    }
  g_setenv ("PKG_CONFIG_PATH", folder, TRUE);
}

int
main (int argc, char **argv)
{
  int status;

  cprof_test_init (&argc, &argv);
  g_setenv ("SOURCE", cprof_test_source ("."), TRUE);
  g_setenv ("CC", COMPILER, TRUE);
  g_setenv ("CFLAGS", SANITIZE, TRUE);
  cprof_test_add_builds ();
  cprof_test_add_docs ();
  cprof_test_add_layers ();
  cprof_test_add_recipes ();
  status = g_test_run ();

  if (staging != NULL)
    g_spawn_sync (NULL, (char *[]){ "rm", "-r", staging, NULL }, NULL, G_SPAWN_SEARCH_PATH, NULL,
                  NULL, NULL, NULL, NULL, NULL);
  g_free (staging);
  return status;
}
