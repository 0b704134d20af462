/* Loads into a buffer of its own, so that the view keeps its text until the next is whole. */
#include "source/source-loader.h"

#include "util/charset.h"

#include <gtksourceview/gtksource.h>

static void
on_loaded (GObject *loader, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  g_autoptr (GError) error = NULL;
  char *text;

  /* After a fallback the text is there, with the bad bytes as escapes. */
  if (!gtk_source_file_loader_load_finish (GTK_SOURCE_FILE_LOADER (loader), result, &error)
      && !g_error_matches (error, GTK_SOURCE_FILE_LOADER_ERROR,
                           GTK_SOURCE_FILE_LOADER_ERROR_CONVERSION_FALLBACK))
    {
      g_task_return_error (task, g_steal_pointer (&error));
      return;
    }

  g_object_get (g_task_get_task_data (task), "text", &text, NULL);
  if (g_str_has_prefix (text, CPROF_UTF8_BOM))
    memmove (text, g_utf8_next_char (text), strlen (g_utf8_next_char (text)) + 1);
  /* A text view breaks the line at a paragraph separator, and a compiler does not. */
  for (char *c = text; (c = strstr (c, "\u2029")) != NULL;)
    memcpy (c, "\u2424", sizeof "\u2424" - 1);
  g_task_return_pointer (task, text, g_free);
}

void
cprof_source_load_async (const char *path, GCancellable *cancellable, GAsyncReadyCallback callback,
                         gpointer data)
{
  static const char *const charsets[] = { "UTF-8", "WINDOWS-1252", "ISO-8859-15", "UTF-16" };
  GTask *task = g_task_new (NULL, cancellable, callback, data);
  GtkSourceBuffer *buffer = gtk_source_buffer_new (NULL);
  GtkSourceFile *file = gtk_source_file_new ();
  g_autoptr (GFile) location = g_file_new_for_path (path);
  g_autoptr (GtkSourceFileLoader) loader = NULL;
  g_autoptr (GSList) encodings = NULL;

  /* The loader holds only weak references to these two. */
  g_task_set_task_data (task, buffer, g_object_unref);
  g_object_set_data_full (G_OBJECT (task), "cprof-file", file, g_object_unref);
  gtk_source_buffer_set_implicit_trailing_newline (buffer, FALSE);
  gtk_source_file_set_location (file, location);
  for (size_t i = 0; i < G_N_ELEMENTS (charsets); i++)
    encodings =
        g_slist_append (encodings, (gpointer) gtk_source_encoding_get_from_charset (charsets[i]));

  loader = gtk_source_file_loader_new (buffer, file);
  gtk_source_file_loader_set_candidate_encodings (loader, encodings);
  gtk_source_file_loader_load_async (loader, G_PRIORITY_DEFAULT, cancellable, NULL, NULL, NULL,
                                     on_loaded, task);
}

char *
cprof_source_load_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
