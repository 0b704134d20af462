/* Keeps records of one size until they can be used, in a nameless file once there are many. */
#pragma once

#include <glib.h>

typedef struct CprofSpool CprofSpool;

/* Where large temporary files go: TMPDIR, or else /var/tmp. */
const char *cprof_spool_folder (void);

CprofSpool *cprof_spool_new (size_t record_size);
/* What the disk does not take stays in memory. */
void cprof_spool_add (CprofSpool *self, const void *record);
/* Calls @take with each record, in order. Fails only if the file cannot be read back. */
gboolean cprof_spool_replay (CprofSpool *self, void (*take) (const void *record, gpointer data),
                             gpointer data, GError **error);
void cprof_spool_free (CprofSpool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSpool, cprof_spool_free)
