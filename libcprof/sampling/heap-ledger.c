/* Keeps a process's live blocks and mappings, and writes an event for each change. */
#include "sampling/heap-ledger.h"

#include <stdlib.h>
#include <sys/param.h>

void
cprof_heap_output_flush (CprofHeapOutput *output)
{
  if (output->run_size > 0)
    cprof_writer_add (output->writer,
                      &(CprofRecord){ .kind = CPROF_RECORD_HEAP_RUN,
                                      .time_ns = output->run_start_ns,
                                      .thread = output->run_first_thread,
                                      .value = output->interval << output->shift,
                                      .text = { (char *) output->run, output->run_size } });
  output->run_size = 0;
}

/* Times rise strictly, so that whoever sorts events by time keeps their order. */
static inline int64_t
next_time_ns (const CprofHeapLedger *ledger)
{
  return MAX (ledger->time_ns, ledger->output->last_ns + 1);
}

static inline __attribute__ ((always_inline)) void
write_entry (const CprofHeapLedger *ledger, CprofHeapEntry entry)
{
  CprofHeapOutput *output = ledger->output;
  uint8_t *out;

  entry.time_ns = next_time_ns (ledger);
  if (output->run_size > sizeof output->run - 2 * CPROF_HEAP_ENTRY_MAX_SIZE)
    cprof_heap_output_flush (output);
  if (output->run_size == 0)
    {
      output->run_start_ns = output->last_ns = entry.time_ns;
      output->run_first_thread = output->run_thread = ledger->thread;
    }

  out = output->run + output->run_size;
  if (output->run_thread != ledger->thread)
    out = cprof_heap_entry_encode (out, 0,
                                   &(CprofHeapEntry){ CPROF_HEAP_FORM_THREAD, 0, ledger->thread });
  out = cprof_heap_entry_encode (out, output->last_ns, &entry);
  output->run_size = out - output->run;
  output->run_thread = ledger->thread;
  output->last_ns = entry.time_ns;
}

static void
write_typed (const CprofHeapLedger *ledger, CprofEventKind kind, CprofRecord *record)
{
  cprof_heap_output_flush (ledger->output);
  record->kind = CPROF_RECORD_TYPED;
  record->type = kind;
  record->thread = ledger->thread;
  record->time_ns = ledger->output->last_ns = next_time_ns (ledger);
  cprof_writer_add (ledger->output->writer, record);
}

/* Makes room for one more in an array of @n. */
static bool
make_room (void *array, size_t *capacity, size_t n, size_t item_size)
{
  void *larger;

  if (n < *capacity)
    return true;
  if ((larger = reallocarray (*(void **) array, 2 * n + 64, item_size)) == NULL)
    return false;
  *(void **) array = larger;
  *capacity = 2 * n + 64;
  return true;
}

/* Returns 0 if there is no memory. The latest number is reused first, which keeps numbers short. */
static inline uint32_t
take_number (CprofHeapLedger *ledger, CprofLedgerBlock block)
{
  uint32_t number;

  if (ledger->n_unused > 0)
    number = ledger->unused[--ledger->n_unused];
  else if (ledger->n_blocks < UINT32_MAX
           && make_room (&ledger->blocks, &ledger->blocks_capacity, ledger->n_blocks + 1,
                         sizeof block)
           && make_room (&ledger->unused, &ledger->unused_capacity, ledger->n_blocks,
                         sizeof number))
    number = ++ledger->n_blocks;
  else
    return 0;
  ledger->blocks[number] = block;
  return number;
}

static inline __attribute__ ((always_inline)) void
write_alloc (CprofHeapLedger *ledger, uint32_t number, CprofLedgerBlock block, uint32_t pool,
             uint32_t flags)
{
  CprofHeapOutput *output = ledger->output;

  if (block.shift != output->shift && !(flags & CPROF_ALLOC_MAPPED))
    {
      cprof_heap_output_flush (output);
      output->shift = block.shift;
    }
  if (pool == 0 && flags == 0)
    write_entry (ledger,
                 (CprofHeapEntry){ CPROF_HEAP_FORM_ALLOC, 0, number, block.bytes, block.stack });
  else
    write_typed (
        ledger, CPROF_EVENT_ALLOC,
        &(CprofRecord){
            .address = number,
            .stack = block.stack,
            .value = block.bytes,
            .site = pool,
            .flags = flags,
            .real = cprof_heap_weight (
                block.bytes, flags & CPROF_ALLOC_MAPPED ? 0 : output->interval << block.shift) });
}

static inline __attribute__ ((always_inline)) void
retire (CprofHeapLedger *ledger, uint32_t number, uint32_t flags)
{
  write_entry (ledger, (CprofHeapEntry){ flags & CPROF_FREE_TEMPORARY ? CPROF_HEAP_FORM_TEMPORARY
                                                                      : CPROF_HEAP_FORM_FREE,
                                         0, number });
  ledger->unused[ledger->n_unused++] = number;
}

static CprofMap *
numbers_of_pool (CprofHeapLedger *ledger, uint32_t pool)
{
  CprofMap *numbers = cprof_map_find (&ledger->pools, pool)->pointer;

  if (numbers != NULL || (numbers = calloc (1, sizeof *numbers)) == NULL
      || cprof_map_set_pointer (&ledger->pools, pool, numbers))
    return numbers;
  free (numbers);
  return NULL;
}

void
cprof_heap_ledger_alloc (CprofHeapLedger *ledger, uint32_t pool, uint64_t address,
                         CprofLedgerBlock block, uint32_t flags)
{
  CprofMap *numbers = &ledger->numbers;
  uint32_t number;

  if (pool != 0 && (numbers = numbers_of_pool (ledger, pool)) == NULL)
    {
      ledger->n_lost++;
      return;
    }
  number = cprof_map_find (numbers, address)->number;
  /* The block that was there has been freed in a way that no hook sees. */
  if (number != 0)
    retire (ledger, number, 0);
  if ((number = take_number (ledger, block)) != 0
      && cprof_map_set_number (numbers, address, number))
    write_alloc (ledger, number, block, pool, flags);
  else
    ledger->n_lost++;
}

bool
cprof_heap_ledger_free (CprofHeapLedger *ledger, uint32_t pool, uint64_t address, uint32_t flags,
                        CprofLedgerBlock *freed)
{
  CprofMap *numbers = pool == 0 ? &ledger->numbers : cprof_map_find (&ledger->pools, pool)->pointer;
  uint32_t number = numbers != NULL ? cprof_map_find (numbers, address)->number : 0;

  if (number == 0)
    return false;
  cprof_map_remove (numbers, address);
  if (freed != NULL)
    *freed = ledger->blocks[number];
  retire (ledger, number, flags);
  return true;
}

/* Returns the index of the first mapping that ends above @address. */
static size_t
search_mappings (const CprofHeapLedger *ledger, uint64_t address)
{
  size_t low = 0, high = ledger->n_mappings;

  while (low < high)
    {
      size_t middle = low + (high - low) / 2;

      if (address < ledger->mappings[middle].end)
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

/* Any number but 0 in @mapping asks for a block with @stack. */
static void
add_mapping (CprofHeapLedger *ledger, CprofLedgerMapping mapping, uint32_t stack, uint32_t flags)
{
  CprofLedgerBlock block = { mapping.end - mapping.start, stack };
  size_t index = search_mappings (ledger, mapping.start);

  if (mapping.end <= mapping.start)
    return;
  if (!make_room (&ledger->mappings, &ledger->mappings_capacity, ledger->n_mappings, sizeof mapping)
      || (mapping.number != 0 && (mapping.number = take_number (ledger, block)) == 0))
    {
      ledger->n_lost++;
      return;
    }
  memmove (ledger->mappings + index + 1, ledger->mappings + index,
           (ledger->n_mappings++ - index) * sizeof mapping);
  ledger->mappings[index] = mapping;
  if (mapping.number != 0)
    write_alloc (ledger, mapping.number, block, 0, CPROF_ALLOC_MAPPED | flags);
}

/* Finds the first mapping from *@at to @end, sets @part to what of it lies there, and moves *@at
 * past that. */
static bool
next_part (const CprofHeapLedger *ledger, uint64_t *at, uint64_t end, CprofLedgerMapping *part)
{
  size_t index = search_mappings (ledger, *at);

  if (*at >= end || index == ledger->n_mappings || ledger->mappings[index].start >= end)
    return false;
  *part = ledger->mappings[index];
  part->start = MAX (part->start, *at);
  *at = part->end = MIN (part->end, end);
  return true;
}

static void
remove_part (CprofHeapLedger *ledger, const CprofLedgerMapping *part)
{
  size_t index = search_mappings (ledger, part->start);
  CprofLedgerMapping below = ledger->mappings[index], above = below;
  uint32_t stack = part->number != 0 ? ledger->blocks[part->number].stack : 0;

  if (part->number != 0)
    retire (ledger, part->number, 0);
  memmove (ledger->mappings + index, ledger->mappings + index + 1,
           (--ledger->n_mappings - index) * sizeof *part);
  below.end = part->start;
  above.start = part->end;
  add_mapping (ledger, below, stack, CPROF_ALLOC_CONTINUED);
  add_mapping (ledger, above, stack, CPROF_ALLOC_CONTINUED);
}

void
cprof_heap_ledger_unmap (CprofHeapLedger *ledger, uint64_t start, uint64_t size,
                         const CprofLedgerMove *move)
{
  CprofLedgerMapping part;

  for (uint64_t at = start; next_part (ledger, &at, start + size, &part);)
    if (move == NULL || part.serial <= move->serial)
      remove_part (ledger, &part);
}

void
cprof_heap_ledger_map (CprofHeapLedger *ledger, uint64_t start, CprofLedgerBlock block)
{
  cprof_heap_ledger_unmap (ledger, start, block.bytes, NULL);
  add_mapping (ledger, (CprofLedgerMapping){ start, start + block.bytes, 1, ++ledger->serial },
               block.stack, 0);
}

void
cprof_heap_ledger_reserve (CprofHeapLedger *ledger, uint64_t start, uint64_t size)
{
  cprof_heap_ledger_unmap (ledger, start, size, NULL);
  add_mapping (ledger, (CprofLedgerMapping){ start, start + size, 0, ++ledger->serial }, 0, 0);
}

void
cprof_heap_ledger_open (CprofHeapLedger *ledger, uint64_t start, CprofLedgerBlock block)
{
  CprofLedgerMapping part;

  for (uint64_t at = start; next_part (ledger, &at, start + block.bytes, &part);)
    if (part.number == 0)
      {
        remove_part (ledger, &part);
        part.number = 1;
        add_mapping (ledger, part, block.stack, 0);
      }
}

CprofLedgerMove
cprof_heap_ledger_begin_move (const CprofHeapLedger *ledger, uint64_t start, uint64_t size)
{
  CprofLedgerMove move = { ledger->serial };
  CprofLedgerMapping part;

  for (uint64_t at = start; next_part (ledger, &at, start + size, &part);)
    *(part.number != 0 ? &move.is_counted : &move.is_reserved) = true;
  return move;
}

void
cprof_heap_ledger_end_move (CprofHeapLedger *ledger, const CprofLedgerMove *move, uint64_t start,
                            CprofLedgerBlock block)
{
  if (move->is_counted)
    cprof_heap_ledger_map (ledger, start, block);
  else if (move->is_reserved)
    cprof_heap_ledger_reserve (ledger, start, block.bytes);
  else
    cprof_heap_ledger_unmap (ledger, start, block.bytes, NULL);
}

void
cprof_heap_ledger_count (CprofHeapLedger *ledger, uint64_t n_calls, uint64_t n_bytes)
{
  write_typed (
      ledger, CPROF_EVENT_HEAP_COUNT,
      &(CprofRecord){ .address = n_calls,
                      .value = n_bytes,
                      .real = (double) (ledger->output->interval << ledger->output->shift) });
}

static void
free_numbers (void *numbers)
{
  cprof_map_clear (numbers, NULL);
  free (numbers);
}

void
cprof_heap_ledger_end (CprofHeapLedger *ledger, uint32_t flags)
{
  if (ledger->thread != 0)
    write_typed (ledger, CPROF_EVENT_HEAP_END, &(CprofRecord){ .flags = flags });
  cprof_map_clear (&ledger->numbers, NULL);
  cprof_map_clear (&ledger->pools, free_numbers);
  free (ledger->blocks);
  free (ledger->unused);
  free (ledger->mappings);
  *ledger = (CprofHeapLedger){ ledger->output };
}
