/* Opens a source line in the user's editor. A command is split into words as a shell would split
 * it, but no shell runs: %f in a word stands for the file, %l for the line and %% for a percent
 * sign. */
#pragma once

#include <gio/gio.h>

typedef struct
{
  const char *name;
  const char *command;
} CprofEditor;

/* Common editors, then one with a NULL name. */
extern const CprofEditor cprof_editors[];

gboolean cprof_editor_is_installed (const CprofEditor *editor);
/* Returns the arguments that open @line of @path. A command without %f gets the file last. */
char **cprof_editor_expand (const char *command, const char *path, unsigned line, GError **error);
/* An empty @command means the first common editor that is installed. */
gboolean cprof_editor_open (const char *command, const char *path, unsigned line, GError **error);
