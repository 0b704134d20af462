/* A digest holds the sums of one stretch. Summing up a time range adds the digests inside it, and
 * walks only the sections between them. */
#pragma once

#include "store/segment.h"

typedef struct CprofDigest CprofDigest;
/* The digests that the snapshots of one store share. Any thread may use it. */
typedef struct CprofShelf CprofShelf;

CprofShelf *cprof_shelf_new (void);
void cprof_shelf_free (CprofShelf *self);
/* Call it before any digest is made. A digest is kept if it takes at most
 * @max_section_bytes for each of its sections. */
void cprof_shelf_set_sizes (CprofShelf *self, uint64_t max_sections, double max_section_bytes);
/* About the fewest sections that a digest stands for. */
uint64_t cprof_shelf_min_sections (CprofShelf *self);
/* How many are kept. */
guint cprof_shelf_n_digests (CprofShelf *self);

CprofShelf *cprof_trace_shelf (const CprofTrace *trace);
/* As cprof_track_stretches(), at the size that the trace's digests have. */
GArray *cprof_trace_stretches (const CprofTrace *trace, const CprofTrack *track);

/* Returns a reference to the digest of @stretch, made now if need be; NULL if stopped. */
CprofDigest *cprof_trace_digest (const CprofTrace *trace, const CprofTrack *track,
                                 const CprofStretch *stretch, const CprofProgress *progress,
                                 GError **error);
/* Makes the digests that no thread has made or is making. Returns FALSE if stopped. */
gboolean cprof_trace_make_digests (const CprofTrace *trace, const CprofProgress *progress,
                                   GError **error);

/* Its size over the number of its sections. */
double cprof_digest_section_bytes (const CprofDigest *digest);
CprofDigest *cprof_digest_ref (CprofDigest *digest);
void cprof_digest_unref (CprofDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofDigest, cprof_digest_unref)
