/* Packs and unpacks bars. */
#include "store/bar-pack.h"

static const size_t pack_sizes[CPROF_PACK_N_KINDS] = {
  [CPROF_PACK_16] = sizeof (CprofPack16),
  [CPROF_PACK_32] = sizeof (CprofPack32),
  [CPROF_PACK_PLAIN] = CPROF_PACK_BARS * sizeof (CprofLaneBar),
};

static inline void *
claim (CprofPackPool *pool, CprofPackKind kind)
{
  return cprof_stable_array_claim (&pool->packs[kind], pack_sizes[kind]);
}

CprofLaneBar *
cprof_pack_pool_claim (CprofPackPool *pool)
{
  return claim (pool, CPROF_PACK_PLAIN);
}

#define FILL(copy, bars)                                                                           \
  G_STMT_START                                                                                     \
  {                                                                                                \
    int64_t base_ns = (copy)->base_ns = (bars)[0].start_ns;                                        \
                                                                                                   \
    for (unsigned i = 0; i < CPROF_PACK_BARS; i++)                                                 \
      {                                                                                            \
        (copy)->bars[i].start_ns = (bars)[i].start_ns - base_ns;                                   \
        (copy)->bars[i].end_ns = (bars)[i].end_ns - base_ns;                                       \
        (copy)->bars[i].word = (bars)[i].word;                                                     \
      }                                                                                            \
  }                                                                                                \
  G_STMT_END

gboolean
cprof_pack_pool_shrink (CprofPackPool *pool, const CprofLaneBar *bars, CprofPack *pack)
{
  uint64_t span_ns = (uint64_t) (bars[CPROF_PACK_BARS - 1].end_ns - bars[0].start_ns);

  if (span_ns <= UINT16_MAX)
    {
      CprofPack16 *copy = claim (pool, CPROF_PACK_16);

      FILL (copy, bars);
      *pack = cprof_pack_tag (copy, CPROF_PACK_16);
    }
  else if (span_ns <= UINT32_MAX)
    {
      CprofPack32 *copy = claim (pool, CPROF_PACK_32);

      FILL (copy, bars);
      *pack = cprof_pack_tag (copy, CPROF_PACK_32);
    }
  return span_ns <= UINT32_MAX;
}

/* Inlined with a known kind, the loop has no test in it. */
static inline void
unpack (CprofPack pack, CprofLaneBar *restrict room)
{
#pragma GCC unroll 16
  for (unsigned i = 0; i < CPROF_PACK_BARS; i++)
    room[i] = cprof_pack_bar (pack, i);
}

const CprofLaneBar *
cprof_pack_open (CprofPack pack, CprofLaneBar *room)
{
  if (cprof_pack_kind (pack) == CPROF_PACK_16)
    unpack (pack, room);
  else if (cprof_pack_kind (pack) == CPROF_PACK_32)
    unpack (pack, room);
  else
    return (const void *) (pack.tagged - CPROF_PACK_PLAIN);
  return room;
}

uint64_t
cprof_pack_pool_size_bytes (const CprofPackPool *pool)
{
  uint64_t size = 0;

  for (int kind = 0; kind < CPROF_PACK_N_KINDS; kind++)
    size += pool->packs[kind].length * pack_sizes[kind];
  return size;
}

void
cprof_pack_pool_clear (CprofPackPool *pool)
{
  for (int kind = 0; kind < CPROF_PACK_N_KINDS; kind++)
    cprof_stable_array_clear (&pool->packs[kind]);
}
