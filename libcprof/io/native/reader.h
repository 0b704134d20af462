/* The reader of .cprof files. It keeps the promises of sink.h whatever the bytes are. */
#pragma once

#include "events/filter.h"
#include "io/native/chunks.h"

typedef struct CprofNativeReader CprofNativeReader;

/* Reads the header of the regular file @fd. A file that has lost its magic number but has a chunk
 * where the first belongs counts as damaged. */
CprofHeaderStatus cprof_native_sniff (int fd, CprofFileHeader *header);

/* @fd stays the caller's. The reader may leave out events that @hint (or NULL) does not keep. */
CprofNativeReader *cprof_native_reader_new (int fd, const CprofFilter *hint, CprofCatalog *catalog,
                                            CprofSink *sink);
void cprof_native_reader_free (CprofNativeReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofNativeReader, cprof_native_reader_free)

/* Has it pass over all that a sampler wrote in keep-latest mode, and all sample chunks. */
void cprof_native_reader_skip_samples (CprofNativeReader *self);

/* Pushes what the file has gained since the last call, and sets @has_news if there was anything.
 * Only CPROF_SCAN_GROWING allows another call. Fails only if @progress stops it. */
gboolean cprof_native_reader_read (CprofNativeReader *self, CprofScan scan, gboolean *has_news,
                                   const CprofProgress *progress, GError **error);
