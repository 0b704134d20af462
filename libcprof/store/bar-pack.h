/* Sixteen bars in as few bytes as their times allow: 8.5, 12.5 or 20 a bar. */
#pragma once

#include "util/stable-array.h"

#define CPROF_PACK_BARS 16

typedef struct __attribute__ ((packed, aligned (4)))
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t word;
} CprofLaneBar;

G_STATIC_ASSERT (sizeof (CprofLaneBar) == 20);

/* These two count time from the first bar's start. */
typedef struct
{
  int64_t base_ns;
  struct
  {
    uint16_t start_ns;
    uint16_t end_ns;
    uint32_t word;
  } bars[CPROF_PACK_BARS];
} CprofPack16;

typedef struct
{
  int64_t base_ns;
  struct
  {
    uint32_t start_ns;
    uint32_t end_ns;
    uint32_t word;
  } bars[CPROF_PACK_BARS];
} CprofPack32;

typedef enum
{
  CPROF_PACK_16,
  CPROF_PACK_32,
  CPROF_PACK_PLAIN, /* an array of CprofLaneBar */
  CPROF_PACK_N_KINDS,
} CprofPackKind;

/* The address of a pack, plus its kind. */
typedef struct
{
  const char *tagged;
} CprofPack;

/* The packs of all lanes, so that a lane wastes no partly used page. All zero is an empty one. */
typedef struct
{
  CprofStableArray packs[CPROF_PACK_N_KINDS];
} CprofPackPool;

/* Returns room for a plain pack. */
CprofLaneBar *cprof_pack_pool_claim (CprofPackPool *pool);
/* Makes a smaller copy of sixteen @bars. Returns FALSE if they lie too far apart for one. */
gboolean cprof_pack_pool_shrink (CprofPackPool *pool, const CprofLaneBar *bars, CprofPack *pack);
uint64_t cprof_pack_pool_size_bytes (const CprofPackPool *pool);
void cprof_pack_pool_clear (CprofPackPool *pool);

static inline CprofPack
cprof_pack_tag (const void *address, CprofPackKind kind)
{
  return (CprofPack){ (const char *) address + kind };
}

static inline CprofPackKind
cprof_pack_kind (CprofPack pack)
{
  return (CprofPackKind) ((uintptr_t) pack.tagged & 3);
}

static inline CprofLaneBar
cprof_pack_bar (CprofPack pack, unsigned i)
{
  const void *address = pack.tagged - cprof_pack_kind (pack);
  const CprofPack16 *narrow = address;
  const CprofPack32 *wide = address;

  if (cprof_pack_kind (pack) == CPROF_PACK_16)
    return (CprofLaneBar){ narrow->base_ns + narrow->bars[i].start_ns,
                           narrow->base_ns + narrow->bars[i].end_ns, narrow->bars[i].word };
  if (cprof_pack_kind (pack) == CPROF_PACK_32)
    return (CprofLaneBar){ wide->base_ns + wide->bars[i].start_ns,
                           wide->base_ns + wide->bars[i].end_ns, wide->bars[i].word };
  return ((const CprofLaneBar *) address)[i];
}

/* Returns all of a pack's bars, in @room unless the pack is plain. */
const CprofLaneBar *cprof_pack_open (CprofPack pack, CprofLaneBar *room);

static inline void
cprof_pack_prefetch (CprofPack pack)
{
  for (size_t offset = 0; offset <= sizeof (CprofPack16); offset += 64)
    __builtin_prefetch (pack.tagged + offset);
}
