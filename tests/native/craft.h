/* Builds .cprof files record by record, as no well-behaved writer might. */
#pragma once

#include "format/encode.h"

#include <glib.h>

typedef struct
{
  CprofFileHeader header; /* starts as that of a complete file with no clocks */
  GByteArray *bytes;      /* the header's page, and the chunks that are ended */
  GByteArray *payload;
  CprofChunkHeader chunk;
  CprofCodecState state;
  uint64_t n_serials;
  gboolean leaves_unsealed;
} Craft;

Craft *cprof_craft_new (void);
void cprof_craft_free (Craft *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Craft, cprof_craft_free)

/* Ends the last chunk, begins one with @fields, and returns its offset. */
size_t cprof_craft_begin (Craft *self, CprofChunkHeader fields);
#define NAMES(self) cprof_craft_begin (self, (CprofChunkHeader){ .kind = CPROF_CHUNK_NAMES })
#define SAMPLES(self) cprof_craft_begin (self, (CprofChunkHeader){ .kind = CPROF_CHUNK_SAMPLES })
#define EVENTS(self, ...)                                                                          \
  cprof_craft_begin (self, (CprofChunkHeader){ .kind = CPROF_CHUNK_EVENTS, __VA_ARGS__ })

void cprof_craft_add (Craft *self, const CprofRecord *record);
#define ADD(self, what, ...)                                                                       \
  cprof_craft_add (self, &(CprofRecord){ .kind = CPROF_RECORD_##what, __VA_ARGS__ })
#define TEXT(text) cprof_bytes (text)

/* Adds what @script says: "a+10" begins site 1 at time 10 and "-20" ends it; "~20" is a cut end and
 * "?20" an unfinished one. First come the sections already open, innermost first, as "b@5". */
void cprof_craft_edges (Craft *self, const char *script);

/* Begins a name chunk with the sites a to e, process 1 (pid 100), its threads 1 and 2 (tids 100 and
 * 101), event 1 (cpu-clock), and the stacks 1 (main) and 2 (main;work). */
void cprof_craft_basics (Craft *self);

/* Ends the last chunk and brings the header's page up to date. */
GByteArray *cprof_craft_finish (Craft *self);
/* The same, and returns the path of a scratch file with those bytes. */
const char *cprof_craft_write (Craft *self, const char *name);
