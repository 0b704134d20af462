/* Tells the collector where the host has code, as the host may be gone before it could look. */
#include "base/proc-maps.h"
#include "preload/send.h"

#include <dlfcn.h>

#define MAPS_PATH "/proc/thread-self/maps"
#define MAX_RANGES 1024
/* A list of up to this many mappings is read whenever new code turns up. */
#define FEW_MAPPINGS 256
/* A longer one is read for no more than this part of the time. */
#define SCAN_SHARE 200

CPROF_DECLARE_REAL (dlclose);

/* The code that the collector has been told about. Whoever sets is_busy may change the rest; a
 * reader that races with it at worst sends a mapping once more, or one sample late. */
static struct
{
  bool is_busy;
  size_t n_ranges; /* past MAX_RANGES, a new range takes the place of the oldest */
  uintptr_t starts[MAX_RANGES];
  uintptr_t ends[MAX_RANGES];
  uint64_t next_scan_ns;
  char buffer[CPROF_MAPS_BUFFER_SIZE];
} sent;

typedef struct
{
  const CprofHostThread *thread;
  CprofLetter letter;
} Scan;

static void
send_mapping (const CprofMapsEntry *entry, void *data)
{
  Scan *scan = data;
  CprofPerfMapping record = { { PERF_RECORD_MMAP2 },     cprof_host.pid,
                              scan->thread->tid,         entry->start,
                              entry->end - entry->start, entry->offset,
                              .inode = entry->inode };
  size_t n = __atomic_load_n (&sent.n_ranges, __ATOMIC_RELAXED);

  while (scan->letter.slot != NULL
         && !cprof_letter_append (&scan->letter, &record.header, sizeof record, entry->path))
    {
      cprof_letter_post (&scan->letter);
      cprof_letter_begin (&scan->letter, scan->thread);
    }
  if (scan->letter.slot == NULL)
    return;
  sent.starts[n % MAX_RANGES] = entry->start;
  sent.ends[n % MAX_RANGES] = entry->end;
  __atomic_store_n (&sent.n_ranges, n + 1, __ATOMIC_RELEASE);
}

static void
send_all (Scan *scan)
{
  uint64_t start_ns = scan->letter.origin.time_ns;

  cprof_send_forget_mappings (false);
  cprof_maps_read (MAPS_PATH, sent.buffer, send_mapping, scan);
  if (sent.n_ranges > FEW_MAPPINGS)
    sent.next_scan_ns = start_ns + (cprof_send_now_ns () - start_ns) * SCAN_SHARE;
}

void
cprof_send_mappings (const CprofHostThread *thread, uintptr_t pc)
{
  size_t n_ranges = __atomic_load_n (&sent.n_ranges, __ATOMIC_ACQUIRE);
  Scan scan = { thread };
  CprofMapsEntry entry;

  for (size_t i = 0; i < n_ranges && i < MAX_RANGES; i++)
    if (pc >= sent.starts[i] && pc < sent.ends[i])
      return;
  if (__atomic_exchange_n (&sent.is_busy, true, __ATOMIC_ACQUIRE))
    return;

  if (cprof_letter_begin (&scan.letter, thread))
    {
      if (scan.letter.origin.time_ns >= sent.next_scan_ns)
        send_all (&scan);
      else if (cprof_maps_find (MAPS_PATH, pc, sent.buffer, &entry))
        send_mapping (&entry, &scan);
      cprof_letter_post (&scan.letter);
    }
  __atomic_store_n (&sent.is_busy, false, __ATOMIC_RELEASE);
}

void
cprof_send_forget_mappings (bool is_new_process)
{
  __atomic_store_n (&sent.n_ranges, 0, __ATOMIC_RELAXED);
  if (is_new_process)
    sent.is_busy = false;
}

/* Another library may come to lie where this one was. */
CPROF_EXPORT int
dlclose (void *handle) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
  int result = CPROF_REAL (dlclose) (handle);

  cprof_host_forget_code ();
  return result;
}
