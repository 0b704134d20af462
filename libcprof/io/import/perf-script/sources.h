/* Finds the files, lines and inlined calls of the frames that `perf script` prints for a perf.data
 * file. perf can too, but through addr2line, which takes minutes for a large program. */
#pragma once

#include "io/import/importer.h"

typedef struct CprofPerfSources CprofPerfSources;

CprofPerfSources *cprof_perf_sources_new (CprofImporter *importer);
void cprof_perf_sources_free (CprofPerfSources *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofPerfSources, cprof_perf_sources_free)

/* Takes the text from "PERF_RECORD_MMAP" on. */
void cprof_perf_sources_add_mapping (CprofPerfSources *self, CprofSlice record);
/* Returns the sites of a @frame, as uint32_t from the real function inwards; or NULL if its file
 * does not tell. The address of a caller is the one that it returns to. */
const GArray *cprof_perf_sources_find (CprofPerfSources *self, const CprofName *frame,
                                       gboolean is_caller);

/* As cprof_perf_script_read(). @sources may be NULL. */
void cprof_perf_script_read_with (CprofImporter *importer, CprofPerfSources *sources);
