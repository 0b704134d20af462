/* Reads the text of a source file, in whatever encoding, with GtkSourceView's loader. */
#pragma once

#include <gio/gio.h>

void cprof_source_load_async (const char *path, GCancellable *cancellable,
                              GAsyncReadyCallback callback, gpointer data);
/* Returns UTF-8 with the lines that a compiler counts, or NULL. */
char *cprof_source_load_finish (GAsyncResult *result, GError **error);
