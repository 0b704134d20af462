/* Hands a trace to Perfetto's web UI through a page that is served once, on loopback.
 *
 * Make one, open its address in a browser, and serve it. Making and serving block, and may run on
 * any thread. CPROF_PERFETTO_URL replaces the address of the UI. */
#pragma once

#include "io/export/export.h"

typedef struct CprofHandoff CprofHandoff;

/* Prepares the page and starts to listen. The arguments are as for cprof_export(). */
CprofHandoff *cprof_handoff_new (const CprofExportInput *input, const CprofExportOptions *options,
                                 char ***warnings, GError **error);

/* "http://127.0.0.1:PORT/RANDOM". It lives as long as @self. */
const char *cprof_handoff_url (const CprofHandoff *self);

/* Waits until a browser has taken the page, or @progress, which is called many times a second,
 * says stop. */
gboolean cprof_handoff_serve (CprofHandoff *self, const CprofProgress *progress, GError **error);

void cprof_handoff_free (CprofHandoff *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofHandoff, cprof_handoff_free)
