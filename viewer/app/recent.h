/* The lists that the viewer remembers: recent traces, and where source trees have moved. */
#pragma once

#include "analysis/source/locator.h"

#include <gio/gio.h>

/* Puts @path, which is absolute, first. */
void cprof_recent_add (GSettings *settings, const char *path);
/* Returns those that still exist, newest first. */
char **cprof_recent_list (GSettings *settings);

/* Puts a rule first, in place of any with the same @from. A NULL @to only removes. */
void cprof_recent_set_rule (GSettings *settings, const char *from, const char *to);

/* Returns @path as UTF-8 on one line, with the home folder as "~". */
char *cprof_path_for_display (const char *path);
/* Returns what a user typed, with a leading "~" as the home folder. */
char *cprof_path_expand_home (const char *path);
