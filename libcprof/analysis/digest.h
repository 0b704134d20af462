/* A digest holds the sums of one segment. Summing up a time range adds the digests inside it, and
 * walks only the sections between them. */
#pragma once

#include "store/segment.h"

typedef struct CprofDigest CprofDigest;
/* The digests that the snapshots of one store share. Any thread may use it. */
typedef struct CprofDigestCache CprofDigestCache;

/* Call it before any digest is made. A digest is kept if it takes at most
 * @max_section_bytes for each of its sections. */
void cprof_digest_cache_set_sizes (CprofDigestCache *self, uint64_t max_sections,
                                   double max_section_bytes);
/* About the fewest sections that a digest stands for. */
uint64_t cprof_digest_cache_min_sections (CprofDigestCache *self);
/* How many are kept. */
guint cprof_digest_cache_n_digests (CprofDigestCache *self);

CprofDigestCache *cprof_trace_digest_cache (const CprofTrace *trace);
/* As cprof_track_segments(), at the size that the trace's digests have. */
GArray *cprof_trace_segments (const CprofTrace *trace, const CprofTrack *track);

/* Returns a reference to the digest of @segment, made now if need be; NULL if stopped. */
CprofDigest *cprof_trace_digest (const CprofTrace *trace, const CprofTrack *track,
                                 const CprofSegment *segment, const CprofProgress *progress,
                                 GError **error);
/* Makes the digests that no thread has made or is making. Returns FALSE if stopped. */
gboolean cprof_trace_make_digests (const CprofTrace *trace, const CprofProgress *progress,
                                   GError **error);

/* Its size over the number of its sections. */
double cprof_digest_section_bytes (const CprofDigest *digest);
CprofDigest *cprof_digest_ref (CprofDigest *digest);
void cprof_digest_unref (CprofDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofDigest, cprof_digest_unref)
