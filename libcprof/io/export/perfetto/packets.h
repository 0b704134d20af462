/* A stream of Perfetto packets: its sequences, what they intern, and its compression. */
#pragma once

#include "io/export/proto.h"
#include "io/export/writer.h"
#include "util/perfetto-schema.h"

/* How many of its innermost frames a stack keeps when it must be cut. */
#define CPROF_PERFETTO_CUT_FRAMES 128

typedef struct
{
  CprofExportJob *job;
  CprofCatalog *catalog;
  GString *bytes; /* whole packets that wait to be written, then the one being built */
  uint32_t n_sequences;
  uint64_t n_cut_stacks;
} CprofPackets;

/* Packets that share interned names. */
typedef struct
{
  uint32_t id;
  GHashTable *sites;  /* to a packed CprofSiteIids, or to the iid of a frame */
  GHashTable *texts;  /* categories, or the names and files of frames */
  GHashTable *stacks; /* these two of samples only */
  GHashTable *mappings;
  uint32_t n_path_parts;
  uint64_t n_deep_frames; /* written past CPROF_EXPORT_MAX_DEPTH */
} CprofSequence;

/* What an event needs to name its site. */
typedef struct
{
  uint32_t name;
  uint32_t category : 31;    /* or 0 */
  uint32_t has_location : 1; /* whose iid is the name's */
} CprofSiteIids;

void cprof_packets_init (CprofPackets *self, CprofExportJob *job);
/* Writes what waits. Only cprof_packets_clear() may follow. */
void cprof_packets_flush (CprofPackets *self);
void cprof_packets_clear (CprofPackets *self);

/* Starts a packet, at a time unless that is CPROF_UNKNOWN. Add its fields to self->bytes, and pass
 * the result to cprof_packets_close(). */
size_t cprof_packets_open (CprofPackets *self, const CprofSequence *sequence, int64_t time_ns);
void cprof_packets_close (CprofPackets *self, size_t start);

/* Writes an event with nothing but its type and its site (NULL for none), on the sequence's own
 * track. Nearly all of a large trace goes through here. */
void cprof_packets_add_bare_event (CprofPackets *self, const CprofSequence *sequence,
                                   int64_t delta_ns, unsigned type, const CprofSiteIids *site);

/* Starts the first packet of a new sequence, as cprof_packets_open() does. */
size_t cprof_sequence_open (CprofSequence *sequence, CprofPackets *packets);
/* Starts a sequence whose events go to the track @uuid, each timed from the one before. */
void cprof_sequence_init_for_track (CprofSequence *sequence, CprofPackets *packets, uint64_t uuid);
void cprof_sequence_clear (CprofSequence *sequence);

/* These write packets that define what is new, so call them between packets. A sequence interns
 * either sites or stacks. */
CprofSiteIids cprof_sequence_intern_site (CprofSequence *sequence, CprofPackets *packets,
                                          uint32_t site);
uint32_t cprof_sequence_intern_stack (CprofSequence *sequence, CprofPackets *packets,
                                      uint32_t stack);
