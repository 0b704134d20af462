/* Opens a source line in the user's editor. */
#include "source/editor.h"

#include <glib/gi18n.h>

/* Editors that people install by choice come before those that a desktop brings along. */
const CprofEditor cprof_editors[] = {
  { "Visual Studio Code", "code --goto %f:%l" },
  { "VSCodium", "codium --goto %f:%l" },
  { "CLion", "clion --line %l %f" },
  { "Qt Creator", "qtcreator -client %f:%l" },
  { "Sublime Text", "subl %f:%l" },
  { "Zed", "zed %f:%l" },
  { "Emacs", "emacsclient --no-wait --alternate-editor=emacs +%l %f" },
  { "gVim", "gvim +%l %f" },
  { "Geany", "geany --line %l %f" },
  { "Kate", "kate --line %l %f" },
  { "gedit", "gedit +%l %f" },
  { "GNOME Text Editor", "gnome-text-editor +%l %f" },
  { NULL, NULL },
};

gboolean
cprof_editor_is_installed (const CprofEditor *editor)
{
  g_autofree char *program = g_strndup (editor->command, strcspn (editor->command, " "));
  g_autofree char *path = g_find_program_in_path (program);

  return path != NULL;
}

static char *
expand_word (const char *word, const char *path, unsigned line, gboolean *has_file)
{
  GString *result = g_string_new (NULL);

  for (const char *c = word; *c != '\0'; c++)
    {
      if (c[0] != '%' || c[1] == '\0' || strchr ("fl%", c[1]) == NULL)
        g_string_append_c (result, *c);
      else if (*++c == 'l')
        g_string_append_printf (result, "%u", MAX (line, 1));
      else if (*c == 'f')
        {
          g_string_append (result, path);
          *has_file = TRUE;
        }
      else
        g_string_append_c (result, '%');
    }
  return g_string_free (result, FALSE);
}

char **
cprof_editor_expand (const char *command, const char *path, unsigned line, GError **error)
{
  /* An absolute path cannot be taken for an option. */
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;
  gboolean has_file = FALSE;

  if (!g_shell_parse_argv (command, NULL, &words, error))
    return NULL;
  for (char **word = words; *word != NULL; word++)
    {
      g_autofree char *expanded = expand_word (*word, absolute, line, &has_file);

      g_strv_builder_add (builder, expanded);
    }
  if (!has_file)
    g_strv_builder_add (builder, absolute);
  return g_strv_builder_end (builder);
}

gboolean
cprof_editor_open (const char *command, const char *path, unsigned line, GError **error)
{
  g_auto (GStrv) argv = NULL;

  for (const CprofEditor *editor = cprof_editors; *command == '\0' && editor->name != NULL;
       editor++)
    if (cprof_editor_is_installed (editor))
      command = editor->command;
  if (*command == '\0')
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                           _ ("No known editor is installed. Enter its command in Preferences."));
      return FALSE;
    }

  argv = cprof_editor_expand (command, path, line, error);
  return argv != NULL
         && g_spawn_async (NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, error);
}
