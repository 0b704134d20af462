/* A catalog's warnings: one text for each key, in the order first given. Threads may share it. */
#pragma once

#include <glib.h>

typedef struct CprofWarnings CprofWarnings;

CprofWarnings *cprof_warnings_new (void);
void cprof_warnings_free (CprofWarnings *self);
/* A NULL @text withdraws the warning. */
void cprof_warnings_set (CprofWarnings *self, const char *key, const char *text);
/* Returns the texts, each after its key if @with_keys; g_strfreev() them. */
char **cprof_warnings_dup (CprofWarnings *self, gboolean with_keys);
