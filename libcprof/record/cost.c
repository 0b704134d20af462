/* Measures what a section costs, by running the real fast path on a chunk that is in no file. */
#include "record/recorder.h"

#define N_ROUNDS 6
#define SECTIONS_PER_ROUND 128

static void
run_round (CprofCallSite_ *site)
{
  for (int i = 0; i < SECTIONS_PER_ROUND; i++)
    {
      int scope;

      if (cprof_scope_begin_ (site, &scope))
        cprof_scope_end_ (&scope);
    }
}

double
cprof_measure_section_cost (void)
{
  /* Static, since the host's stack may be small. The caller holds the file lock exclusively. */
  static CprofThreadState probe;
  static struct
  {
    CprofChunkHeader header;
    uint8_t payload[(2 * SECTIONS_PER_ROUND + 1) * CPROF_EDGE_MAX_SIZE];
  } chunk;
  CprofThreadState *real = cprof_this_thread;
  CprofCallSite_ site = { .state[CPROF_SITE_DEFINITION] =
                              (uint64_t) cprof_definition_tag (cprof_open_trace ()) << 32 | 1 };
  /* Its own generation, which no other thread can change. */
  uint64_t generation = CPROF_GENERATION_BIT;
  int64_t best_ns = INT64_MAX;

  probe = (CprofThreadState){
    .process_generation = &generation,
    .generation = generation,
    .trace = cprof_open_trace (),
    .reentry_guard = generation,
    .header = &chunk.header,
    .limit = sizeof chunk.payload - CPROF_EDGE_MAX_SIZE,
    .name_check_ns = INT64_MAX,
    .machine_stack_high = 1,
    .stack = probe.first_stack,
    .top = probe.first_stack,
    .stack_end = probe.first_stack + 2,
    .first_stack[0].key = CPROF_KEY_BOTTOM | CPROF_KEY_UNRECORDED,
  };
  cprof_clock_warm_up (&probe.clock);
  probe.state.time_ns = cprof_thread_now_ns (&probe);

  cprof_this_thread = &probe;
  for (int i = 0; i < N_ROUNDS; i++)
    {
      int64_t start_ns = cprof_clock_system_ns (CLOCK_MONOTONIC), taken_ns;

      chunk.header.used = 0;
      run_round (&site);
      taken_ns = cprof_clock_system_ns (CLOCK_MONOTONIC) - start_ns;
      if (taken_ns >= 0 && taken_ns < best_ns)
        best_ns = taken_ns;
    }
  cprof_this_thread = real;
  return best_ns != INT64_MAX ? (double) best_ns / SECTIONS_PER_ROUND : 0;
}
