/* Shares a file's editions among its writers, through a table in the header's page. */
#include "record/edition.h"

#include "format/encode.h"

#include <sys/param.h>

#define TABLE_OFFSET 1024
#define N_SLOTS 96
#define MAX_SIZE (8 << 20)
#define MIN_SIZE (16 << 10)
/* For all editions together, however small the ring. */
#define MIN_BUDGET (512 << 10)
/* One is being filled while the other serves the older samples. */
#define MIN_EDITIONS 2

typedef struct
{
  uint64_t offset; /* of its chunk, or 0 before the first use */
  uint64_t holder;
  uint64_t serial;
  uint32_t n_stacks; /* these two once it is released */
  uint32_t is_open;
} Slot;

_Static_assert(TABLE_OFFSET + N_SLOTS * sizeof (Slot) <= CPROF_CHUNK_ALIGN, "the page holds it");

static Slot *
slots_of (const CprofFile *file)
{
  return (Slot *) ((char *) file->header + TABLE_OFFSET);
}

/* Three quarters of the ring's size, which keeps the whole file below twice that. */
static uint64_t
budget_of (const CprofFile *file)
{
  uint64_t ring_size = file->ring_length * file->ring_chunk_size;
  uint64_t spare = MAX (file->max_size - MIN (ring_size, file->max_size), file->max_size / 16);

  return ring_size != 0 ? MIN (MAX (ring_size / 4 * 3, MIN_BUDGET), spare / 4 * 3) : 0;
}

size_t
cprof_edition_size (const CprofFile *file)
{
  size_t size = MIN (budget_of (file) / MIN_EDITIONS, MAX_SIZE);

  return size >= MIN_SIZE ? size - size % CPROF_CHUNK_ALIGN : 0;
}

static bool
is_free (const CprofFile *file, uint64_t holder)
{
  return holder == 0 || cprof_ring_holder_has_died (file, holder);
}

/* Lower is better: one that is left open if @may_resume, then an unused one, then the oldest. */
static uint64_t
rank_of (const Slot *slot, bool may_resume)
{
  if (may_resume && __atomic_load_n (&slot->is_open, __ATOMIC_RELAXED))
    return 0;
  return 1 + __atomic_load_n (&slot->serial, __ATOMIC_RELAXED);
}

/* Returns a slot that is now ours, or NULL. */
static Slot *
hold_best (CprofFile *file, bool may_resume, bool may_grow)
{
  Slot *slots = slots_of (file);
  size_t size = cprof_edition_size (file);

  for (int attempt = 0; attempt < N_SLOTS; attempt++)
    {
      uint64_t n_allowed = size != 0 ? budget_of (file) / size : 0, best_holder = 0;
      Slot *best = NULL;

      for (size_t i = 0; i < N_SLOTS; i++)
        {
          uint64_t holder = __atomic_load_n (&slots[i].holder, __ATOMIC_ACQUIRE);

          /* Samplers that run at the same time must not starve each other. */
          if (!is_free (file, holder))
            n_allowed += MIN_EDITIONS;
          else if ((__atomic_load_n (&slots[i].offset, __ATOMIC_RELAXED) != 0
                    || (may_grow && i < n_allowed))
                   && (best == NULL
                       || rank_of (&slots[i], may_resume) < rank_of (best, may_resume)))
            {
              best = &slots[i];
              best_holder = holder;
            }
        }
      if (best == NULL
          || __atomic_compare_exchange_n (&best->holder, &best_holder,
                                          CPROF_RING_HELD | file->ring_holder, false,
                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return best;
    }
  return NULL;
}

static bool
resume (CprofEdition *edition, const Slot *slot, int fd)
{
  const CprofChunkHeader *header;

  if (!cprof_chunk_map (&edition->chunk, fd))
    return false;
  header = edition->chunk.header;
  if (!cprof_chunk_is_valid (header) || header->size != edition->chunk.size || header->sealed
      || header->serial != slot->serial)
    {
      cprof_chunk_forget (&edition->chunk);
      return false;
    }
  edition->used = header->used;
  edition->n_stacks = slot->n_stacks;
  return true;
}

static unsigned
begin (CprofEdition *edition, CprofFile *file, Slot *slot, int fd, bool may_resume)
{
  CprofChunkHeader fields = { .kind = CPROF_CHUNK_NAMES, .sequence = CPROF_NAMES_EDITION };
  bool is_open = __atomic_exchange_n (&slot->is_open, 0, __ATOMIC_RELAXED);
  size_t size = cprof_edition_size (file);
  unsigned cause = 0;

  *edition = (CprofEdition){ .chunk = { .offset = slot->offset, .size = size } };
  if (slot->offset == 0)
    cause = cprof_file_grow (file, fd, &edition->chunk, CPROF_CHUNK_NAMES, size, size);
  if (cause != 0)
    return cause;
  __atomic_store_n (&slot->offset, edition->chunk.offset, __ATOMIC_RELAXED);

  if (!(may_resume && is_open && resume (edition, slot, fd)))
    {
      if (!cprof_file_start_chunk (file, fd, &edition->chunk, &fields))
        return CPROF_DROP_SYSTEM;
      cprof_chunk_publish (edition->chunk.header);
    }
  edition->slot = slot - slots_of (file) + 1;
  edition->serial = edition->chunk.header->serial;
  __atomic_store_n (&slot->serial, edition->serial, __ATOMIC_RELAXED);
  return 0;
}

unsigned
cprof_edition_turn (CprofEdition *edition, CprofFile *file)
{
  bool may_resume = edition->slot == 0;
  unsigned cause = CPROF_DROP_SYSTEM;
  int fd = cprof_file_fd (file);

  cprof_edition_end (edition, file, true);
  /* If the file cannot grow, it goes on with the editions that it has. */
  for (int may_grow = 1; fd >= 0 && may_grow >= 0; may_grow--)
    {
      Slot *slot = hold_best (file, may_resume, may_grow);

      if (slot == NULL)
        break;
      if ((cause = begin (edition, file, slot, fd, may_resume)) == 0)
        return 0;
      __atomic_store_n (&slot->holder, 0, __ATOMIC_RELEASE);
    }
  *edition = (CprofEdition){ 0 };
  return cause;
}

bool
cprof_edition_append (CprofEdition *edition, const CprofRecord *record)
{
  CprofChunkHeader *header = edition->chunk.header;
  uint8_t *payload;

  if (header == NULL
      || sizeof *header + edition->used + cprof_record_max_size (record) > edition->chunk.size)
    return false;
  payload = cprof_chunk_payload (header);
  edition->used =
      cprof_encode_record (payload + edition->used, &(CprofCodecState){ 0 }, record) - payload;
  /* Publish the length last: a live reader trusts every byte below it. */
  __atomic_store_n (&header->used, edition->used, __ATOMIC_RELEASE);
  return true;
}

void
cprof_edition_end (CprofEdition *edition, CprofFile *file, bool is_final)
{
  Slot *slot;

  if (edition->slot == 0)
    return;
  slot = slots_of (file) + edition->slot - 1;
  if (is_final)
    cprof_file_end_chunk (file, &edition->chunk, 0);
  cprof_chunk_forget (&edition->chunk);
  slot->n_stacks = edition->n_stacks;
  __atomic_store_n (&slot->is_open, !is_final, __ATOMIC_RELAXED);
  __atomic_store_n (&slot->holder, 0, __ATOMIC_RELEASE);
  *edition = (CprofEdition){ 0 };
}
