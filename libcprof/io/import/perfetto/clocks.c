/* Converts timestamps to the trace's clock. A sequence's own clock is tied to a clock of the whole
 * trace, and each of those to the trace's clock by the latest snapshot before the time.
 *
 * The sums are unsigned, so that those of a damaged file wrap. */
#include "io/import/perfetto/perfetto.h"

/* From @time_ns on, the trace's clock is @ahead_ns ahead of another. */
typedef struct
{
  uint64_t time_ns;
  uint64_t ahead_ns;
} Sync;

typedef CPROF_LIST (Sync) Syncs;

static gboolean
is_of_sequence (uint32_t clock)
{
  return clock >= CLOCK_ID_OF_SEQUENCE && clock < 2 * CLOCK_ID_OF_SEQUENCE;
}

/* Returns FALSE if no snapshot ties @clock to the trace's. */
static gboolean
convert (const CprofPftrace *self, uint32_t clock, uint64_t *time_ns)
{
  const Syncs *syncs;
  const Sync *sync;

  if (clock == self->trace_clock)
    return TRUE;
  syncs = cprof_map_find (&self->clocks, clock)->pointer;
  if (syncs == NULL)
    return FALSE;
  sync = syncs->items;
  for (size_t n = syncs->length; n > 1; n -= n / 2)
    if (sync[n / 2].time_ns <= *time_ns)
      sync += n / 2;
  *time_ns += sync->ahead_ns;
  return TRUE;
}

static void
add_sync (CprofPftrace *self, uint32_t clock, Sync sync)
{
  Syncs *syncs = cprof_map_find (&self->clocks, clock)->pointer;

  if (syncs == NULL)
    cprof_pftrace_keep (&self->clocks, clock, syncs = g_new0 (Syncs, 1));
  else if (sync.time_ns <= syncs->items[syncs->length - 1].time_ns)
    return;
  *CPROF_LIST_ADD (syncs) = sync;
  self->has_late_clock |= self->has_used_clock;
}

static CprofPftraceClock
parse_clock (CprofPftrace *self, CprofSlice message)
{
  CprofPftraceClock clock = { .unit_ns = 1 };
  CprofProtobufField field;

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == CLOCK_ID)
      clock.id = field.value;
    else if (field.number == CLOCK_TIMESTAMP)
      clock.now_ns = field.value;
    else if (field.number == CLOCK_IS_INCREMENTAL)
      clock.is_incremental = field.value != 0;
    else if (field.number == CLOCK_UNIT_NS && field.value != 0)
      clock.unit_ns = field.value;
  clock.now_ns *= clock.unit_ns;
  return clock;
}

static CprofPftraceClock *
find_own_clock (const CprofPftraceSequence *sequence, uint32_t id)
{
  for (size_t i = 0; i < sequence->clocks.length; i++)
    if (sequence->clocks.items[i].id == id)
      return &sequence->clocks.items[i];
  return NULL;
}

/* How good a clock is to tie the others of its snapshot to. */
static int
rank (const CprofPftrace *self, uint32_t clock)
{
  if (clock == 0 || is_of_sequence (clock))
    return 0;
  if (clock == self->trace_clock)
    return 4;
  if (cprof_map_find (&self->clocks, clock)->pointer != NULL)
    return 3;
  return clock == CLOCK_ID_BOOT ? 2 : 1;
}

void
cprof_pftrace_add_snapshot (CprofPftrace *self, CprofSlice message)
{
  CprofPftraceClock anchor = { 0 };
  CprofProtobufField field;
  uint64_t trace_ns;

  if (self->trace_clock == 0 && !self->are_clocks_known)
    self->trace_clock = cprof_pftrace_field (self, message, SNAPSHOT_PRIMARY_CLOCK).value;
  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == SNAPSHOT_CLOCK)
      {
        CprofPftraceClock clock = parse_clock (self, field.bytes);

        if (rank (self, clock.id) > rank (self, anchor.id))
          anchor = clock;
      }
  trace_ns = anchor.now_ns;
  convert (self, anchor.id, &trace_ns);

  CPROF_PFTRACE_FOREACH (self, field, message)
    if (field.number == SNAPSHOT_CLOCK)
      {
        CprofPftraceClock clock = parse_clock (self, field.bytes);

        clock.anchor = anchor.id;
        clock.to_anchor_ns = anchor.id != 0 ? anchor.now_ns - clock.now_ns : 0;
        if (is_of_sequence (clock.id))
          *(find_own_clock (self->sequence, clock.id) ?: CPROF_LIST_ADD (&self->sequence->clocks)) =
              clock;
        else if (clock.id != anchor.id && !self->are_clocks_known)
          {
            /* A trace that names no clock of its own takes the first that others are tied to. */
            self->trace_clock = self->trace_clock ?: anchor.id;
            add_sync (self, clock.id, (Sync){ clock.now_ns, trace_ns - clock.now_ns });
          }
      }
}

int64_t
cprof_pftrace_time (CprofPftrace *self, uint32_t clock, uint64_t timestamp)
{
  if (is_of_sequence (clock))
    {
      CprofPftraceClock *own = find_own_clock (self->sequence, clock);

      if (own == NULL)
        return CPROF_UNKNOWN;
      timestamp *= own->unit_ns;
      if (own->is_incremental)
        timestamp = own->now_ns += timestamp;
      timestamp += own->to_anchor_ns;
      clock = own->anchor;
    }

  /* A built-in clock that nothing ties to another is taken for the trace's. */
  clock = clock ?: self->trace_clock ?: CLOCK_ID_BOOT;
  self->has_used_clock |= clock != self->trace_clock;
  if (!convert (self, clock, &timestamp) && clock >= CLOCK_ID_OF_SEQUENCE)
    return CPROF_UNKNOWN;
  return (int64_t) timestamp > -CPROF_IMPORT_MAX_NS && (int64_t) timestamp < CPROF_IMPORT_MAX_NS
             ? (int64_t) timestamp
             : CPROF_UNKNOWN;
}

int64_t
cprof_pftrace_wall_time (CprofPftrace *self, int64_t time_ns)
{
  const Syncs *syncs = cprof_map_find (&self->clocks, CLOCK_ID_WALL)->pointer;
  uint64_t wall_ns = (uint64_t) time_ns - (syncs != NULL ? syncs->items[0].ahead_ns : 0);

  return (syncs != NULL || self->trace_clock == CLOCK_ID_WALL) && wall_ns < CPROF_IMPORT_MAX_NS
             ? (int64_t) wall_ns
             : CPROF_UNKNOWN;
}

static void
free_syncs (void *syncs)
{
  CPROF_LIST_CLEAR ((Syncs *) syncs);
  g_free (syncs);
}

void
cprof_pftrace_forget_clocks (CprofPftrace *self)
{
  cprof_map_clear (&self->clocks, free_syncs);
}
