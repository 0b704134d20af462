/* Appends records to the calling thread's lane. */
#include "preload/heap.h"
#include "preload/send.h"

/* Waiting keeps the profile whole, but a collector that is dead or stopped must not hang the host.
 */
#define MAX_WAIT_NS UINT64_C (3000000000)
#define FRAMES_PER_RECORD 256
/* A sample that takes longer was preempted. */
#define MAX_COST_NS 200000

CprofHeapLane *
cprof_heap_lane_take (const CprofHeapProcess *process)
{
  CprofHeapArea *area = cprof_heap_host.area;

  for (uint32_t i = 0; i < CPROF_HEAP_N_LANES; i++)
    {
      uint32_t n_lanes = __atomic_load_n (&area->n_lanes, __ATOMIC_RELAXED), pid = 0;
      CprofHeapLane *lane = &area->lanes[i];

      if (__atomic_load_n (&lane->pid, __ATOMIC_RELAXED) != 0
          || !__atomic_compare_exchange_n (&lane->pid, &pid, process->pid, false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED))
        continue;
      while (n_lanes <= i
             && !__atomic_compare_exchange_n (&area->n_lanes, &n_lanes, i + 1, true,
                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
      __atomic_store_n (&lane->heap, process->number, __ATOMIC_RELEASE);
      return lane;
    }
  return NULL;
}

/* Takes the first free chunk, so that few ever become resident. Returns its number, or 0. */
static uint32_t
take_chunk (CprofHeapThread *thread, CprofHeapArea *area)
{
  uint64_t n_returned = __atomic_load_n (&area->n_returned, __ATOMIC_ACQUIRE);

  if (n_returned != thread->n_returned)
    thread->next_search = 0;
  thread->n_returned = n_returned;
  while (thread->next_search < CPROF_HEAP_N_CHUNKS)
    {
      uint32_t *owner = &area->owners[thread->next_search++], none = 0;

      if (__atomic_load_n (owner, __ATOMIC_RELAXED) == 0
          && __atomic_compare_exchange_n (owner, &none, thread->lane - area->lanes + 1, false,
                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return thread->next_search;
    }
  return 0;
}

static uint32_t
wait_for_chunk (CprofHeapThread *thread, CprofHeapArea *area)
{
  uint64_t give_up_ns = 0;
  uint32_t number;

  while ((number = take_chunk (thread, area)) == 0
         && __atomic_load_n (&area->stalled_at, __ATOMIC_RELAXED) != thread->n_returned
         && cprof_host_has (CPROF_FEATURE_HEAP)
         && !__atomic_load_n (&cprof_host.mailbox->is_closed, __ATOMIC_RELAXED))
    {
      if (give_up_ns == 0)
        give_up_ns = cprof_send_now_ns () + MAX_WAIT_NS;
      else if (cprof_send_now_ns () > give_up_ns)
        __atomic_store_n (&area->stalled_at, thread->n_returned, __ATOMIC_RELAXED);
      CPROF_SYSCALL (SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 });
    }
  return number;
}

static __attribute__ ((noinline)) bool
begin_chunk (CprofHeapThread *thread)
{
  uint32_t number = wait_for_chunk (thread, cprof_heap_host.area);
  CprofHeapChunk *chunk;

  if (number == 0)
    {
      thread->lane->n_lost++;
      return false;
    }
  chunk = &cprof_heap_host.area->chunks[number - 1];
  chunk->n_words = chunk->next = thread->n_words = 0;
  __atomic_store_n (thread->chunk != NULL ? &thread->chunk->next : &thread->lane->first_chunk,
                    number, __ATOMIC_RELEASE);
  thread->chunk = chunk;
  return true;
}

/* Returns where the record's words go, or NULL. */
static inline uint64_t *
begin_record (CprofHeapThread *thread, CprofHeapKind kind, unsigned flags, size_t n_kept,
              size_t n_words)
{
  CprofHeapRecord *record;

  if ((thread->chunk == NULL
       || thread->n_words + CPROF_HEAP_HEAD_WORDS + n_words > CPROF_HEAP_CHUNK_WORDS)
      && !begin_chunk (thread))
    return NULL;
  record = (CprofHeapRecord *) (thread->chunk->words + thread->n_words);
  *record = (CprofHeapRecord){
    kind, flags, n_kept, thread->sample_shift, n_words, thread->tid, cprof_send_now_ns ()
  };
  thread->n_words += CPROF_HEAP_HEAD_WORDS + n_words;
  return record->words;
}

static inline void
publish (CprofHeapThread *thread)
{
  __atomic_store_n (&thread->chunk->n_words, thread->n_words, __ATOMIC_RELEASE);
}

bool
cprof_heap_send (CprofHeapThread *thread, CprofHeapKind kind, unsigned flags, const void *words,
                 size_t n_words)
{
  uint64_t *out = begin_record (thread, kind, flags, 0, n_words);

  if (out == NULL)
    return false;
  for (size_t i = 0; i < n_words; i++)
    out[i] = ((const uint64_t *) words)[i];
  publish (thread);
  return true;
}

static void
send_block (CprofHeapThread *thread, CprofHeapKind kind, unsigned flags, uintptr_t address,
            uint64_t size, const CprofWalkStart *start)
{
  CprofWalker *walker = &thread->walker;
  size_t n_sent, n;

  cprof_walk (walker, start);
  flags |=
      (walker->is_whole ? 0 : CPROF_HEAP_IS_CUT) | (walker->has_new_code ? CPROF_HEAP_NEW_CODE : 0);
  n_sent = walker->n_kept;
  do
    {
      bool is_last = walker->n_frames - n_sent <= FRAMES_PER_RECORD;
      uint64_t *out;

      n = is_last ? walker->n_frames - n_sent : FRAMES_PER_RECORD;
      out = begin_record (thread, is_last ? kind : CPROF_HEAP_FRAMES, flags, n_sent, 2 + n);
      if (out == NULL)
        {
          /* The next stack cannot build on one that the collector lacks. */
          walker->is_reusable = false;
          walker->code_serial -= walker->has_new_code;
          return;
        }
      out[0] = address;
      out[1] = size;
      cprof_walker_list (walker, n_sent, n, out + 2);
      publish (thread);
    }
  while ((n_sent += n) < walker->n_frames);
}

void
cprof_heap_send_block (CprofHeapThread *thread, CprofHeapKind kind, unsigned flags,
                       uintptr_t address, uint64_t size, const CprofWalkStart *start)
{
  uint64_t start_ns = cprof_heap_host.area->is_timed ? cprof_send_now_ns () : 0, cost_ns;

  send_block (thread, kind, flags, address, size, start);
  if (start_ns == 0)
    return;
  cost_ns = cprof_send_now_ns () - start_ns;
  __atomic_store_n (&thread->lane->cost_ns,
                    thread->lane->cost_ns + (cost_ns < MAX_COST_NS ? cost_ns : MAX_COST_NS),
                    __ATOMIC_RELAXED);
}
