/* Merges the lanes by time, and follows each process's heap from its first record to its end. The
 * profiled program can write to the area, so nothing in it is trusted. */
#include "sampling/heap-source.h"

#include "format/live.h"
#include "record/table.h"
#include "sampling/heap-ledger.h"
#include "sampling/heap-stack.h"
#include "sampling/source.h"
#include "sampling/sweep.h"
#include "sampling/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOKAHEAD_WORDS 64

typedef struct Lane Lane;

/* A process, from a fork or an exec to its end or its next exec. */
typedef struct Heap Heap;
struct Heap
{
  Heap *next;
  Lane *lanes;
  uint32_t number;
  pid_t pid;
  uint32_t code;
  uint32_t n_queued; /* of its lanes */
  uint64_t alive_ns; /* when it was last seen to be */
  uint64_t n_calls;  /* these three as far as they are accounted for */
  uint64_t n_bytes;
  uint64_t n_lost;
  uint64_t cost_ns;
  bool is_gone; /* it writes no more */
  bool is_cut;  /* it writes no more records, but still counts */
  bool has_ended;
  CprofHeapLedger ledger;
};

struct Lane
{
  Lane *next;
  Heap *heap;
  CprofHeapLane *shared;
  CprofHeapChunk *chunk;
  uint32_t at;    /* words of the chunk that were read */
  uint32_t end;   /* and that are known to be published */
  uint32_t ahead; /* and whose blocks are being fetched */
  bool is_queued;
  uint32_t tid;
  uint32_t thread;
  uint32_t pool;
  CprofLedgerMove move;   /* its last */
  uint64_t freed_address; /* by its last realloc, or 0 */
  CprofLedgerBlock freed;
  CprofHeapLaneStack stack;
};

typedef struct
{
  uint64_t time_ns; /* of its next record */
  Lane *lane;
} Queued;

struct CprofHeapSource
{
  CprofCollector *collector;
  int fd;
  CprofHeapArea *area;
  Heap *heaps;
  CprofMap heaps_by_number;
  CprofByteTable pools; /* sites by name */
  uint64_t turn_ns;
  uint64_t gathered_ns; /* every cause of a record up to this time is in a queued lane */
  uint64_t n_lost;
  uint64_t cost_ns;
  Lane *lanes[CPROF_HEAP_N_LANES];
  size_t n_queued;
  Queued queue[CPROF_HEAP_N_LANES]; /* a binary heap */
  CprofHeapOutput output;
  CprofHeapStacks stacks;
};

static void
return_chunk (CprofHeapSource *self, size_t index)
{
  __atomic_store_n (&self->area->owners[index], 0, __ATOMIC_RELEASE);
  __atomic_store_n (&self->area->n_returned, self->area->n_returned + 1, __ATOMIC_RELEASE);
}

/* Returns whether @lane has a record at its cursor, after moving on to its next chunk if need be.
 */
static bool
refill (CprofHeapSource *self, Lane *lane)
{
  for (size_t i = 0; i < CPROF_HEAP_N_CHUNKS; i++)
    {
      CprofHeapChunk *chunk = lane->chunk;
      uint32_t next = __atomic_load_n (chunk != NULL ? &chunk->next : &lane->shared->first_chunk,
                                       __ATOMIC_ACQUIRE);
      uint32_t end = chunk != NULL ? __atomic_load_n (&chunk->n_words, __ATOMIC_ACQUIRE) : 0;

      lane->end = MIN (end, CPROF_HEAP_CHUNK_WORDS);
      if (lane->at + CPROF_HEAP_HEAD_WORDS <= lane->end)
        return true;
      if (next == 0 || next > CPROF_HEAP_N_CHUNKS)
        break;
      if (chunk != NULL)
        return_chunk (self, chunk - self->area->chunks);
      lane->chunk = &self->area->chunks[next - 1];
      lane->at = lane->ahead = 0;
    }
  return false;
}

static inline const CprofHeapRecord *
peek (CprofHeapSource *self, Lane *lane)
{
  if (lane->at + CPROF_HEAP_HEAD_WORDS > lane->end && !refill (self, lane))
    return NULL;
  return (const CprofHeapRecord *) (lane->chunk->words + lane->at);
}

/* Writes what @heap's lanes have counted since the last time. */
static void
account (CprofHeapSource *self, Heap *heap)
{
  uint64_t n_calls = 0, n_bytes = 0, cost_ns = 0, n_lost = heap->ledger.n_lost;

  for (const Lane *lane = heap->lanes; lane != NULL; lane = lane->next)
    {
      n_calls += __atomic_load_n (&lane->shared->n_calls, __ATOMIC_RELAXED);
      n_bytes += __atomic_load_n (&lane->shared->n_bytes, __ATOMIC_RELAXED);
      n_lost += __atomic_load_n (&lane->shared->n_lost, __ATOMIC_RELAXED);
      cost_ns += __atomic_load_n (&lane->shared->cost_ns, __ATOMIC_RELAXED);
    }
  self->cost_ns += cost_ns - MIN (heap->cost_ns, cost_ns);
  heap->cost_ns = cost_ns;
  self->n_lost += n_lost - heap->n_lost;
  heap->n_lost = n_lost;
  heap->ledger.time_ns = MAX (heap->ledger.time_ns, (int64_t) heap->alive_ns);
  if (heap->ledger.thread == 0 || (n_calls == heap->n_calls && n_bytes == heap->n_bytes))
    return;
  cprof_heap_ledger_count (&heap->ledger, n_calls - heap->n_calls, n_bytes - heap->n_bytes);
  heap->n_calls = n_calls;
  heap->n_bytes = n_bytes;
}

static void
end_heap (CprofHeapSource *self, Heap *heap, uint32_t flags)
{
  if (heap->has_ended)
    return;
  account (self, heap);
  for (const Lane *lane = heap->lanes; lane != NULL; lane = lane->next)
    flags |= __atomic_load_n (&lane->shared->is_cut, __ATOMIC_RELAXED) ? CPROF_HEAP_END_CUT : 0;
  /* Nothing tells whose thread it was that had no lane. */
  flags |= cprof_heap_source_gaps (self).is_crowded ? CPROF_HEAP_END_LOST : 0;
  cprof_heap_ledger_end (&heap->ledger, flags | (heap->n_lost > 0 ? CPROF_HEAP_END_LOST : 0));
  heap->has_ended = true;
}

static void
end_if_done (CprofHeapSource *self, Heap *heap)
{
  const Heap *later = self->heaps;

  if (heap->n_queued > 0 || heap->has_ended || !(heap->is_gone || heap->is_cut))
    return;
  /* It may have run exec and then ended, both since the last turn. */
  while (later != NULL && (later->pid != heap->pid || later->number <= heap->number))
    later = later->next;
  end_heap (self, heap, later != NULL ? CPROF_HEAP_END_EXEC : 0);
}

/* The first record of a program ends the one that had its pid. */
static void
end_predecessors (CprofHeapSource *self, const Heap *heap, const CprofHeapRecord *record)
{
  for (Heap *old = self->heaps; old != NULL; old = old->next)
    if (old->pid == heap->pid && old->number < heap->number)
      {
        end_heap (self, old, record->flags & CPROF_HEAP_IS_FORKED ? 0 : CPROF_HEAP_END_EXEC);
        old->is_gone = true;
      }
}

static uint32_t
intern_pool (CprofHeapSource *self, const uint64_t *words, size_t n_words)
{
  char text[CPROF_HEAP_POOL_NAME_SIZE] = "";
  const uint32_t *known;
  CprofBytes name;
  uint32_t site;

  memcpy (text, words, MIN (8 * n_words, sizeof text - 1));
  name = cprof_bytes (text);
  if ((known = cprof_byte_table_find (&self->pools, name)) != NULL)
    return *known;
  site = cprof_writer_add (self->output.writer,
                           &(CprofRecord){ .kind = CPROF_RECORD_SITE, .name = name });
  if (site != 0)
    cprof_byte_table_add (&self->pools, name, &site, sizeof site, NULL);
  return site;
}

static inline void
take_stack (CprofHeapSource *self, Lane *lane, const CprofHeapRecord *record, const uint64_t *words,
            uint32_t pool)
{
  Heap *heap = lane->heap;
  CprofLedgerBlock block = { words[1], .shift = record->shift };

  if (record->flags & CPROF_HEAP_NEW_CODE)
    heap->code = cprof_heap_stacks_new_code (&self->stacks);
  block.stack = cprof_heap_stacks_update (&self->stacks, &lane->stack, heap->pid, heap->code,
                                          record, words + 2, record->n_words - 2);
  if (record->kind == CPROF_HEAP_ALLOC)
    cprof_heap_ledger_alloc (&heap->ledger, pool, words[0], block, 0);
  else if (record->kind == CPROF_HEAP_MAP && (record->flags & CPROF_HEAP_IS_MOVED))
    cprof_heap_ledger_end_move (&heap->ledger, &lane->move, words[0], block);
  else if (record->kind == CPROF_HEAP_MAP && (record->flags & CPROF_HEAP_IS_OPENED))
    cprof_heap_ledger_open (&heap->ledger, words[0], block);
  else if (record->kind == CPROF_HEAP_MAP)
    cprof_heap_ledger_map (&heap->ledger, words[0], block);
}

static inline void
take (CprofHeapSource *self, Lane *lane, const CprofHeapRecord *record, const uint64_t *words)
{
  static const uint8_t min_words[UINT8_MAX + 1] = {
    [CPROF_HEAP_ALLOC] = 2,   [CPROF_HEAP_FREE] = 1,  [CPROF_HEAP_RESTORE] = 1,
    [CPROF_HEAP_MAP] = 2,     [CPROF_HEAP_UNMAP] = 2, [CPROF_HEAP_FRAMES] = 2,
    [CPROF_HEAP_RESERVE] = 2, [CPROF_HEAP_MOVE] = 2,
  };
  CprofHeapLedger *ledger = &lane->heap->ledger;
  uint32_t pool = record->flags & CPROF_HEAP_IS_POOLED ? lane->pool : 0;

  if (record->n_words < min_words[record->kind]
      || (pool == 0 && (record->flags & CPROF_HEAP_IS_POOLED)))
    return;
  if (record->kind == CPROF_HEAP_FREE)
    {
      CprofLedgerBlock *freed = record->flags & CPROF_HEAP_IS_RESIZED ? &lane->freed : NULL;

      if (cprof_heap_ledger_free (
              ledger, pool, words[0],
              record->flags & CPROF_HEAP_IS_TEMPORARY ? CPROF_FREE_TEMPORARY : 0, freed)
          && freed != NULL)
        lane->freed_address = words[0];
    }
  else if (record->kind == CPROF_HEAP_ALLOC || record->kind == CPROF_HEAP_MAP
           || record->kind == CPROF_HEAP_FRAMES)
    take_stack (self, lane, record, words, pool);
  else if (record->kind == CPROF_HEAP_RESTORE && words[0] == lane->freed_address)
    {
      cprof_heap_ledger_alloc (ledger, 0, words[0], lane->freed, CPROF_ALLOC_CONTINUED);
      lane->freed_address = 0;
    }
  else if (record->kind == CPROF_HEAP_UNMAP)
    cprof_heap_ledger_unmap (ledger, words[0], words[1],
                             record->flags & CPROF_HEAP_IS_MOVED ? &lane->move : NULL);
  else if (record->kind == CPROF_HEAP_RESERVE)
    cprof_heap_ledger_reserve (ledger, words[0], words[1]);
  else if (record->kind == CPROF_HEAP_MOVE)
    lane->move = cprof_heap_ledger_begin_move (ledger, words[0], words[1]);
  else if (record->kind == CPROF_HEAP_POOL)
    lane->pool = intern_pool (self, words, record->n_words);
  else if (record->kind == CPROF_HEAP_BEGIN)
    end_predecessors (self, lane->heap, record);
}

static void
name_thread (CprofHeapSource *self, Lane *lane, const CprofHeapRecord *record)
{
  const CprofSeenThread *task =
      record->tid != 0 ? cprof_task_table_get (&self->collector->tasks, lane->heap->pid,
                                               record->tid, record->time_ns)
                       : NULL;

  lane->tid = record->tid;
  lane->thread = task != NULL ? task->id : 0;
}

/* Most of the time would go in waiting for the chunk, and for the ledger's table. */
static inline void
look_ahead (Lane *lane)
{
  while (lane->ahead < lane->at + LOOKAHEAD_WORDS
         && lane->ahead + CPROF_HEAP_HEAD_WORDS < lane->end)
    {
      const CprofHeapRecord *record = (const CprofHeapRecord *) (lane->chunk->words + lane->ahead);

      __builtin_prefetch (lane->chunk->words
                          + MIN (lane->ahead + LOOKAHEAD_WORDS, CPROF_HEAP_CHUNK_WORDS));
      cprof_heap_ledger_expect (&lane->heap->ledger, record->words[0]);
      lane->ahead += CPROF_HEAP_HEAD_WORDS + record->n_words;
    }
}

/* Takes the record at @lane's cursor, which is at @time_ns. */
static inline void
deliver (CprofHeapSource *self, Lane *lane, uint64_t time_ns)
{
  const uint64_t *words = lane->chunk->words + lane->at;
  Heap *heap = lane->heap;
  CprofHeapRecord record;

  look_ahead (lane);
  memcpy (&record, words, sizeof record);
  record.time_ns = time_ns;
  lane->at += CPROF_HEAP_HEAD_WORDS + record.n_words;
  if (lane->at > lane->end || heap->has_ended)
    return;
  if (record.tid != lane->tid || record.kind == CPROF_HEAP_BEGIN)
    name_thread (self, lane, &record);
  if (lane->thread == 0)
    {
      heap->ledger.n_lost++;
      return;
    }
  heap->ledger.thread = lane->thread;
  heap->ledger.time_ns = time_ns;
  take (self, lane, &record, words + CPROF_HEAP_HEAD_WORDS);
}

static inline void
replace_first (CprofHeapSource *self, Queued queued)
{
  size_t at = 0;

  for (size_t child; (child = 2 * at + 1) < self->n_queued; at = child)
    {
      child +=
          child + 1 < self->n_queued && self->queue[child + 1].time_ns < self->queue[child].time_ns;
      if (queued.time_ns <= self->queue[child].time_ns)
        break;
      self->queue[at] = self->queue[child];
    }
  self->queue[at] = queued;
}

static void
enqueue (CprofHeapSource *self, Queued queued)
{
  size_t at = self->n_queued++;

  for (; at > 0 && self->queue[(at - 1) / 2].time_ns > queued.time_ns; at = (at - 1) / 2)
    self->queue[at] = self->queue[(at - 1) / 2];
  self->queue[at] = queued;
  queued.lane->is_queued = true;
  queued.lane->heap->n_queued++;
}

static Heap *
find_heap (CprofHeapSource *self, uint32_t number, pid_t pid)
{
  Heap *heap = cprof_map_find (&self->heaps_by_number, number)->pointer;

  if (heap != NULL || (heap = malloc (sizeof *heap)) == NULL)
    return heap;
  if (!cprof_map_set_pointer (&self->heaps_by_number, number, heap))
    {
      free (heap);
      return NULL;
    }
  *heap = (Heap){ self->heaps,
                  NULL,
                  number,
                  pid,
                  cprof_heap_stacks_new_code (&self->stacks),
                  .ledger = { &self->output } };
  return self->heaps = heap;
}

static void
adopt_lane (CprofHeapSource *self, size_t index)
{
  CprofHeapLane *shared = &self->area->lanes[index];
  uint32_t number = __atomic_load_n (&shared->heap, __ATOMIC_ACQUIRE);
  pid_t pid = (pid_t) __atomic_load_n (&shared->pid, __ATOMIC_RELAXED);
  Heap *heap = number != 0 && pid > 0 ? find_heap (self, number, pid) : NULL;
  Lane *lane = heap != NULL ? calloc (1, sizeof *lane) : NULL;

  if (lane == NULL)
    return;
  lane->next = heap->lanes;
  lane->heap = heap;
  lane->shared = shared;
  self->lanes[index] = heap->lanes = lane;
}

static void
gather (CprofHeapSource *self)
{
  uint32_t n_lanes;

  self->gathered_ns = cprof_now_ns ();
  n_lanes = __atomic_load_n (&self->area->n_lanes, __ATOMIC_ACQUIRE);
  for (size_t i = 0; i < n_lanes && i < CPROF_HEAP_N_LANES; i++)
    {
      const CprofHeapRecord *record;

      if (self->lanes[i] == NULL)
        adopt_lane (self, i);
      if (self->lanes[i] != NULL && !self->lanes[i]->is_queued
          && (record = peek (self, self->lanes[i])) != NULL)
        enqueue (self, (Queued){ record->time_ns, self->lanes[i] });
    }
}

void
cprof_heap_source_catch_up (CprofHeapSource *self, uint64_t time_ns)
{
  if (time_ns > self->gathered_ns)
    gather (self);
  time_ns = MIN (time_ns, self->gathered_ns);

  while (self->n_queued > 0 && self->queue[0].time_ns <= time_ns)
    {
      Lane *lane = self->queue[0].lane;
      const CprofHeapRecord *record;

      deliver (self, lane, self->queue[0].time_ns);
      if ((record = peek (self, lane)) != NULL)
        {
          replace_first (self, (Queued){ record->time_ns, lane });
          continue;
        }
      replace_first (self, self->queue[--self->n_queued]);
      lane->is_queued = false;
      lane->heap->n_queued--;
      end_if_done (self, lane->heap);
    }
}

void
cprof_heap_source_begin_turn (CprofHeapSource *self)
{
  gather (self);
  for (Heap *heap = self->heaps; heap != NULL; heap = heap->next)
    {
      heap->is_gone = heap->is_gone || (kill (heap->pid, 0) != 0 && errno == ESRCH);
      heap->is_cut =
          heap->lanes != NULL && __atomic_load_n (&heap->lanes->shared->is_cut, __ATOMIC_RELAXED);
    }

  /* What was found to have stopped has now published everything. */
  gather (self);
  self->turn_ns = self->gathered_ns;
  for (Heap *heap = self->heaps; heap != NULL; heap = heap->next)
    end_if_done (self, heap);
}

static void
free_heap (CprofHeapSource *self, Heap *heap)
{
  for (Lane *lane = heap->lanes, *next; lane != NULL; lane = next)
    {
      next = lane->next;
      self->lanes[lane->shared - self->area->lanes] = NULL;
      free (lane);
    }
  cprof_map_remove (&self->heaps_by_number, heap->number);
  free (heap);
}

/* A kill may have come between taking a chunk and linking it, so the owners are searched. */
static void
give_back_lanes (CprofHeapSource *self, const Heap *heap)
{
  for (size_t i = 0; i < CPROF_HEAP_N_CHUNKS; i++)
    {
      uint32_t lane = __atomic_load_n (&self->area->owners[i], __ATOMIC_RELAXED) - 1;

      if (lane < CPROF_HEAP_N_LANES && self->lanes[lane] != NULL && self->lanes[lane]->heap == heap)
        return_chunk (self, i);
    }
  for (const Lane *lane = heap->lanes; lane != NULL; lane = lane->next)
    {
      *lane->shared = (CprofHeapLane){ .pid = heap->pid };
      __atomic_store_n (&lane->shared->pid, 0, __ATOMIC_RELEASE);
    }
}

void
cprof_heap_source_end_turn (CprofHeapSource *self)
{
  cprof_heap_source_catch_up (self, self->turn_ns);
  for (Heap **link = &self->heaps, *heap; (heap = *link) != NULL;)
    if (heap->has_ended && heap->is_gone && heap->n_queued == 0)
      {
        *link = heap->next;
        give_back_lanes (self, heap);
        free_heap (self, heap);
      }
    else
      {
        if (!heap->has_ended)
          account (self, heap);
        heap->alive_ns = self->turn_ns;
        link = &heap->next;
      }
  cprof_heap_output_flush (&self->output);
}

void
cprof_heap_source_mark (CprofHeapSource *self, CprofDictionary *dictionary)
{
  cprof_heap_output_flush (&self->output);
  memset (self->stacks.steps, 0, sizeof self->stacks.steps);
  for (const Heap *heap = self->heaps; heap != NULL; heap = heap->next)
    {
      cprof_dictionary_mark (dictionary, CPROF_ID_THREAD, heap->ledger.thread);
      for (size_t number = 1; number <= heap->ledger.n_blocks; number++)
        cprof_dictionary_mark (dictionary, CPROF_ID_STACK, heap->ledger.blocks[number].stack);
      for (const Lane *lane = heap->lanes; lane != NULL; lane = lane->next)
        {
          cprof_dictionary_mark (dictionary, CPROF_ID_THREAD, lane->thread);
          cprof_dictionary_mark (dictionary, CPROF_ID_STACK, lane->freed.stack);
          for (size_t i = 0; i <= lane->stack.n_frames; i++)
            cprof_dictionary_mark (dictionary, CPROF_ID_STACK, lane->stack.ids[i]);
        }
    }
}

CprofHeapGaps
cprof_heap_source_gaps (const CprofHeapSource *self)
{
  return (CprofHeapGaps){ self->n_lost,
                          __atomic_load_n (&self->area->is_crowded, __ATOMIC_RELAXED) != 0 };
}

void
cprof_heap_source_measure (CprofHeapSource *self)
{
  self->area->is_timed = 1;
}

uint64_t
cprof_heap_source_cost_ns (const CprofHeapSource *self)
{
  return self->cost_ns;
}

void
cprof_heap_source_set_shift (CprofHeapSource *self, unsigned shift)
{
  if (self->area->shift != shift)
    __atomic_store_n (&self->area->shift, shift, __ATOMIC_RELAXED);
}

void
cprof_heap_source_free (CprofHeapSource *self)
{
  if (self == NULL)
    return;
  for (Heap *heap = self->heaps, *next; heap != NULL; heap = next)
    {
      next = heap->next;
      end_heap (self, heap, cprof_live_process_birth (heap->pid) == 0 ? 0 : CPROF_HEAP_END_CUT);
      free_heap (self, heap);
    }
  cprof_map_clear (&self->heaps_by_number, NULL);
  cprof_byte_table_clear (&self->pools);
  munmap (self->area, sizeof *self->area);
  close (self->fd);
  free (self);
}

int
cprof_heap_source_open (uint64_t interval, CprofMailbox *mailbox, CprofCollector *collector,
                        CprofHeapSource **source)
{
  static const char *const namespaces[] = { CPROF_HEAP_NAMESPACES };
  CprofHeapSource *self = calloc (1, sizeof *self);
  void *memory = NULL;
  int fd =
      self != NULL ? cprof_shared_memory_new ("cprof-heap", sizeof *self->area, &memory) : -ENOMEM;
  struct stat status;

  if (fd < 0)
    {
      free (self);
      return fd;
    }
  self->fd = fd;
  self->area = memory;
  self->collector = self->stacks.collector = collector;
  self->output.writer = collector->tasks.writer;
  self->area->interval = self->output.interval = interval;
  self->area->n_returned = 1;
  for (size_t i = 0; i < sizeof namespaces / sizeof *namespaces; i++)
    self->area->namespaces[i] = stat (namespaces[i], &status) == 0 ? status.st_ino : 0;

  snprintf (mailbox->heap_path, sizeof mailbox->heap_path, "/proc/%d/fd/%d", getpid (), fd);
  mailbox->other_bytes += sizeof *self->area;
  *source = self;
  return 0;
}
