/* A function's instructions, with their weights and source lines. */
#pragma once

#include "analysis/source/listing.h"

typedef struct
{
  uint64_t address;
  const char *text; /* "call 1030 <app::parse>", with a short name; "<+0x1c>" is in the same code */
  uint32_t line;    /* in the function's file, or 0 */
  /* The function that the listed one calls there, if that was inlined, as a short name; or NULL. */
  const char *inlined;
  gboolean follows_gap; /* another function's instructions come before it */
  double self;
  double total; /* of a call, with what it calls */
} CprofInstruction;

/* One copy or piece of the function. Only those with weight are known. */
typedef struct
{
  const char *host; /* the short name of the function that it is inlined into, or NULL */
  double total;
  GArray *instructions; /* of CprofInstruction, by address */
} CprofCodeBlock;

typedef struct
{
  GArray *blocks;   /* of CprofCodeBlock, heaviest first */
  guint n_left_out; /* lighter blocks */
  /* The weight in another build of the module than the one that is shown, as in a merged trace. */
  double in_other_builds;
  GStringChunk *texts;
} CprofAssembly;

/* Runs objdump for each of at most @max_blocks, so call it from a thread that may wait. Fails, with
 * a message for the user, unless the very build that was recorded is found. */
CprofAssembly *cprof_assembly_new (const CprofListing *listing, guint max_blocks,
                                   const CprofProgress *progress, GError **error);
void cprof_assembly_free (CprofAssembly *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofAssembly, cprof_assembly_free)
