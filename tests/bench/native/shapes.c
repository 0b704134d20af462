/* Makes the traces that the benchmarks share.
 *
 *   shapes flat N [FILE]     one thread with N empty sections
 *   shapes nested N [FILE]   N sections in 8 threads, up to 12 deep, with 1,000 names
 *   shapes samples N FILE    N samples, 50 frames deep, of 100,000 distinct stacks
 *   shapes spin N            runs on those same stacks for N microseconds, for perf to sample
 *
 * With no FILE the environment decides, as in CPROF_OUTPUT. Each section is also a function, so
 * that a build with -pg and CPROF_DISABLE gives uftrace the same calls. */
#include "cprof.h"
#include "record/writer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define N_THREADS 8
#define NESTING 12
#define N_NAMES 1000
#define STACK_DEPTH 50
#define N_STACKS 100000
#define PERIOD_NS 100000

#define UNTRACED __attribute__ ((no_instrument_function))

typedef struct
{
  uint64_t n_left;
  uint64_t random;
  const unsigned *path; /* to spin at the end of, or NULL */
} Walk;

typedef void (*Function) (Walk *walk, int depth);

static Function functions[N_NAMES];

UNTRACED static inline unsigned
next_random (uint64_t *state, unsigned limit)
{
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (*state >> 33) % limit;
}

/* Each name has its own depth and a few callees, as in a real program. */
UNTRACED __attribute__ ((noinline)) static void
go_on (Walk *walk, int depth, unsigned name)
{
  const unsigned per_depth = N_NAMES / NESTING + 1;

  if (walk->path != NULL && depth < STACK_DEPTH / 2)
    functions[walk->path[depth]](walk, depth + 1);
  else if (walk->path != NULL)
    for (volatile int i = 0; i < 2000; i++)
      ;
  else if (depth < NESTING)
    for (unsigned n = 1 + next_random (&walk->random, 2); n > 0 && walk->n_left > 0; n--)
      {
        unsigned callee = (name * 2 + n) % per_depth + depth * per_depth;

        walk->n_left--;
        functions[callee < N_NAMES ? callee : callee - per_depth](walk, depth + 1);
      }
  __asm__ volatile("");
}

/* clang-format off */
#define TEN(F, n) F (n##0) F (n##1) F (n##2) F (n##3) F (n##4) F (n##5) F (n##6) F (n##7) F (n##8) F (n##9)
#define HUNDRED(F, n) TEN (F, n##0) TEN (F, n##1) TEN (F, n##2) TEN (F, n##3) TEN (F, n##4) \
                      TEN (F, n##5) TEN (F, n##6) TEN (F, n##7) TEN (F, n##8) TEN (F, n##9)
#define THOUSAND(F) HUNDRED (F, 10) HUNDRED (F, 11) HUNDRED (F, 12) HUNDRED (F, 13) HUNDRED (F, 14) \
                    HUNDRED (F, 15) HUNDRED (F, 16) HUNDRED (F, 17) HUNDRED (F, 18) HUNDRED (F, 19)
#define DEFINE(n) \
  static void step_##n (Walk *walk, int depth) \
  { CPROF_FUNCTION (); go_on (walk, depth, (n) - N_NAMES); __asm__ volatile (""); }
#define LIST(n) step_##n,

THOUSAND (DEFINE)
static Function functions[N_NAMES] = { THOUSAND (LIST) };
/* clang-format on */

UNTRACED static void *
nest (void *data)
{
  Walk walk = *(Walk *) data;

  while (walk.n_left > 0)
    {
      walk.n_left--;
      functions[next_random (&walk.random, N_NAMES / NESTING + 1)](&walk, 1);
    }
  return NULL;
}

UNTRACED static void
run_nested (uint64_t n)
{
  pthread_t threads[N_THREADS];
  Walk walks[N_THREADS];

  for (unsigned i = 0; i < N_THREADS; i++)
    {
      walks[i] = (Walk){ .n_left = (n + i) / N_THREADS, .random = i };
      if (pthread_create (&threads[i], NULL, nest, &walks[i]) != 0)
        abort ();
    }
  for (unsigned i = 0; i < N_THREADS; i++)
    pthread_join (threads[i], NULL);
}

__attribute__ ((noinline)) static void
flat (void)
{
  CPROF_FUNCTION ();
  __asm__ volatile("");
}

UNTRACED static void
run_flat (uint64_t n)
{
  while (n-- > 0)
    flat ();
}

/* Stacks share their outer frames, and part ten ways at each of five levels near the leaf. */
UNTRACED static void
plan_stack (unsigned stack, unsigned *path, unsigned depth)
{
  for (unsigned i = 0; i < depth; i++)
    {
      path[i] = i * (N_NAMES / STACK_DEPTH);
      if (i + 10 >= depth && i % 2 != depth % 2)
        {
          path[i] += stack % 10;
          stack /= 10;
        }
    }
}

UNTRACED static int64_t
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}

/* Each step is two frames: itself and go_on(). */
UNTRACED static void
run_spin (uint64_t length_us)
{
  unsigned path[STACK_DEPTH / 2];
  Walk walk = { .path = path };

  for (int64_t end_ns = now_ns () + length_us * 1000; now_ns () < end_ns;)
    {
      plan_stack (next_random (&walk.random, N_STACKS), path, STACK_DEPTH / 2);
      go_on (&walk, 0, 0);
    }
}

#define ADD(...) cprof_writer_add (writer, &(CprofRecord){ __VA_ARGS__ })

UNTRACED static void
define_frames (CprofWriter *writer, uint32_t *frames)
{
  for (unsigned i = 0; i < N_NAMES; i++)
    {
      char name[32];

      snprintf (name, sizeof name, "step_%u", N_NAMES + i);
      frames[i] = ADD (.kind = CPROF_RECORD_FRAME, .address = 0x1000 + i);
      ADD (.kind = CPROF_RECORD_SYMBOL, .frame = frames[i], .n_levels = 1, .line = i + 1,
           .name_string = cprof_writer_string (writer, name),
           .file_string = cprof_writer_string (writer, "shapes.c"));
    }
}

/* Defines the stack @index, and of its callers those that the one before it does not have. */
UNTRACED static uint32_t
define_stack (CprofWriter *writer, const uint32_t *frames, unsigned index)
{
  static unsigned last_path[STACK_DEPTH];
  static uint32_t ids[STACK_DEPTH + 1];
  unsigned path[STACK_DEPTH], reversed = 0, i = 0;

  for (unsigned rest = index, n = 1; n < N_STACKS; n *= 10, rest /= 10)
    reversed = reversed * 10 + rest % 10;
  plan_stack (reversed, path, STACK_DEPTH);
  while (index > 0 && path[i] == last_path[i])
    i++;
  for (; i < STACK_DEPTH; i++)
    ids[i + 1] = ADD (.kind = CPROF_RECORD_STACK, .frame = frames[path[i]], .parent = ids[i]);
  memcpy (last_path, path, sizeof path);
  return ids[STACK_DEPTH];
}

UNTRACED static int
write_samples (uint64_t n, const char *path)
{
  static uint32_t frames[N_NAMES], stacks[N_STACKS];
  uint32_t threads[N_THREADS], process, event;
  uint64_t random = 1;
  CprofWriter *writer;
  int64_t start_ns;

  if (cprof_writer_create (path, NULL, &writer) != 0)
    return 1;
  start_ns = now_ns ();
  process = ADD (.kind = CPROF_RECORD_PROCESS, .pid = 100, .name = cprof_bytes ("shapes"));
  for (unsigned i = 0; i < N_THREADS; i++)
    threads[i] = ADD (.kind = CPROF_RECORD_THREAD, .process = process, .tid = 100 + i);
  event = ADD (.kind = CPROF_RECORD_EVENT, .name = cprof_bytes ("cpu-clock"),
               .unit = cprof_bytes ("nanoseconds"));
  define_frames (writer, frames);
  for (unsigned i = 0; i < N_STACKS; i++)
    stacks[i] = define_stack (writer, frames, i);

  for (uint64_t i = 0; i < n; i++)
    ADD (.kind = CPROF_RECORD_SAMPLE,
         .time_ns = start_ns + (i + N_THREADS) * (PERIOD_NS / N_THREADS),
         .stack = stacks[next_random (&random, N_STACKS)], .thread = threads[i % N_THREADS],
         .weight = PERIOD_NS, .event = event);
  cprof_writer_finish (writer);
  return 0;
}

UNTRACED int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*run) (uint64_t n);
  } shapes[] = { { "flat", run_flat }, { "nested", run_nested }, { "spin", run_spin } };
  uint64_t n = argc > 2 ? strtoull (argv[2], NULL, 10) : 0;

  if (argc == 4 && strcmp (argv[1], "samples") == 0)
    return write_samples (n, argv[3]);

  for (size_t i = 0; argc > 2 && i < sizeof shapes / sizeof *shapes; i++)
    if (strcmp (argv[1], shapes[i].name) == 0)
      {
        if (argc > 3 && cprof_recording_start (argv[3], NULL) != 0)
          return 1;
        shapes[i].run (n);
        return argc > 3 && cprof_recording_stop () != 0;
      }
  fputs ("Usage: shapes flat|nested|samples|spin N [FILE]\n", stderr);
  return 2;
}
