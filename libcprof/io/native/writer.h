/* The sink that writes a .cprof file from front to back, so a pipe will do. It loses nothing that a
 * catalog and a sink can hold. */
#pragma once

#include "cprof-trace.h"
#include "events/filter.h"
#include "util/output.h"
#include "util/progress.h"

typedef struct CprofNativeWriter CprofNativeWriter;

/* Writes the events that it is given, and what @catalog says about them, to @output, which stays
 * the caller's and keeps any error. */
CprofNativeWriter *cprof_native_writer_new (CprofCatalog *catalog, CprofOutput *output);
CprofSink *cprof_native_writer_input (CprofNativeWriter *self);
/* Stores a property with no value, which the catalog does not have. */
void cprof_native_writer_add_property (CprofNativeWriter *self, const char *key);
/* Stores source files. Those of the catalog need no call. */
void cprof_native_writer_add_sources (CprofNativeWriter *self, CprofStoredSources *sources);
/* Writes out all that has come so far; more may follow. */
void cprof_native_writer_flush (CprofNativeWriter *self);
/* Flushes, and ends the file with the catalog's state. */
void cprof_native_writer_finish (CprofNativeWriter *self);
void cprof_native_writer_free (CprofNativeWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofNativeWriter, cprof_native_writer_free)

/* Saves what @filter keeps (NULL: all) of @trace as @path, which is replaced only once the new file
 * is whole. Any thread may call it. */
gboolean cprof_native_save (const CprofTrace *trace, const CprofFilter *filter, const char *path,
                            const CprofProgress *progress, GError **error);
/* The same, with the source files in @more (or NULL) beside those that @trace has. */
gboolean cprof_native_save_with_source (const CprofTrace *trace, const CprofFilter *filter,
                                        CprofStoredSources *more, const char *path,
                                        const CprofProgress *progress, GError **error);
