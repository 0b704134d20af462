/* The lists that the viewer remembers: recent traces, and where source trees have moved. */
#include "app/recent.h"

#include "util/text.h"

#define MAX_RECENT 8

/* The list holds URIs, since a path need not be UTF-8. */
void
cprof_recent_add (GSettings *settings, const char *path)
{
  g_autofree char *uri = g_filename_to_uri (path, NULL, NULL);
  g_auto (GStrv) earlier = g_settings_get_strv (settings, "recent-files");
  const char *uris[MAX_RECENT + 1] = { uri };
  size_t n_uris = 1;

  if (uri == NULL)
    return;
  for (char **other = earlier; *other != NULL && n_uris < MAX_RECENT; other++)
    if (!g_str_equal (*other, uri))
      uris[n_uris++] = *other;
  g_settings_set_strv (settings, "recent-files", uris);
}

char **
cprof_recent_list (GSettings *settings)
{
  g_auto (GStrv) uris = g_settings_get_strv (settings, "recent-files");
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  for (char **uri = uris; *uri != NULL; uri++)
    {
      g_autofree char *path = g_filename_from_uri (*uri, NULL, NULL);

      if (path != NULL && g_file_test (path, G_FILE_TEST_IS_REGULAR))
        g_strv_builder_add (paths, path);
    }
  return g_strv_builder_end (paths);
}

void
cprof_recent_set_rule (GSettings *settings, const char *from, const char *to)
{
  g_autoptr (GVariant) earlier = g_settings_get_value (settings, "source-rules");
  GVariantBuilder rules;
  GVariantIter iter;
  const char *other_from;
  const char *other_to;

  g_variant_builder_init (&rules, G_VARIANT_TYPE ("a(ss)"));
  if (to != NULL && g_utf8_validate (to, -1, NULL))
    g_variant_builder_add (&rules, "(ss)", from, to);
  g_variant_iter_init (&iter, earlier);
  while (g_variant_iter_next (&iter, "(&s&s)", &other_from, &other_to))
    if (!g_str_equal (other_from, from))
      g_variant_builder_add (&rules, "(ss)", other_from, other_to);
  g_settings_set_value (settings, "source-rules", g_variant_builder_end (&rules));
}

char *
cprof_path_for_display (const char *path)
{
  const char *home = g_get_home_dir ();
  size_t length = strlen (home);
  g_autofree char *short_path = NULL;

  if (length > 1 && g_str_has_prefix (path, home) && (path[length] == '/' || path[length] == '\0'))
    short_path = g_strconcat ("~", path + length, NULL);
  return cprof_text_printable (short_path != NULL ? short_path : path);
}

char *
cprof_path_expand_home (const char *path)
{
  if (path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
    return g_strconcat (g_get_home_dir (), path + 1, NULL);
  return g_strdup (path);
}
