/* The cost of a begin and an end by name, beside two clock reads and two GHashTable look-ups. */
#include "bench.h"
#include "cprof.h"
#include "record/clock.h"

#define N_ROUNDS 7
/* A power of two, and more than the largest set of names. */
#define ORDER_LENGTH (1 << 20)

typedef struct
{
  const char **order; /* the names, in the order of use */
  GHashTable *table;
  CprofProfiler *profiler;
} Case;

static volatile uint64_t sink;

static void
read_clock (const Case *test, guint64 n)
{
  for (guint64 i = 0; i < n; i++)
    {
      uint64_t start = cprof_clock_ticks ();

      sink = cprof_clock_ticks () - start;
    }
}

/* The second look-up finds everything in the cache. */
static void
look_up_one_name (const Case *test, guint64 n)
{
  for (guint64 i = 0; i < 2 * n; i++)
    sink = (uintptr_t) g_hash_table_lookup (test->table, test->order[i / 2 % ORDER_LENGTH]);
}

static void
look_up_two_names (const Case *test, guint64 n)
{
  for (guint64 i = 0; i < 2 * n; i++)
    sink = (uintptr_t) g_hash_table_lookup (test->table, test->order[i % ORDER_LENGTH]);
}

static void
begin_and_end (const Case *test, guint64 n)
{
  for (guint64 i = 0; i < n; i++)
    {
      cprof_begin_section (test->profiler, test->order[i % ORDER_LENGTH]);
      sink = cprof_end_section (test->profiler, test->order[i % ORDER_LENGTH]);
    }
}

static void
name_sections (const Case *test, guint64 n)
{
  for (guint64 i = 0; i < n; i++)
    {
      CPROF_SECTION_NAMED (test->order[i % ORDER_LENGTH]);
    }
}

/* The median time of each loop, in nanoseconds a turn. */
typedef struct
{
  double clock_ns;
  double one_name_ns;
  double two_names_ns;
  double handle_ns;
  double named_ns;
} Costs;

static Costs
measure (int n_names, gboolean is_random)
{
  void (*const loops[]) (const Case *, guint64) = { read_clock, look_up_one_name, look_up_two_names,
                                                    begin_and_end, name_sections };
  double turns_ns[G_N_ELEMENTS (loops)][N_ROUNDS];
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) table = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree const char **order = g_new (const char *, ORDER_LENGTH);
  Case test = { order, table, cprof_profiler_new () };
  guint64 n = cprof_bench_scaled (1000000);

  for (int i = 0; i < n_names; i++)
    {
      g_ptr_array_add (names, g_strdup_printf ("request handler %d", i));
      g_hash_table_insert (table, g_strdup (names->pdata[i]), names->pdata[i]);
    }
  for (int i = 0; i < ORDER_LENGTH; i++)
    order[i] = names->pdata[is_random ? g_rand_int_range (random, 0, n_names) : i % n_names];
  begin_and_end (&test, ORDER_LENGTH);
  name_sections (&test, ORDER_LENGTH);

  for (int round = 0; round < N_ROUNDS; round++)
    for (size_t i = 0; i < G_N_ELEMENTS (loops); i++)
      {
        double start_s = cprof_bench_cpu_s ();

        loops[i](&test, n);
        turns_ns[i][round] = (cprof_bench_cpu_s () - start_s) * 1e9 / (double) n;
      }
  cprof_profiler_free (test.profiler);
  return (Costs){ cprof_bench_median (turns_ns[0], N_ROUNDS),
                  cprof_bench_median (turns_ns[1], N_ROUNDS),
                  cprof_bench_median (turns_ns[2], N_ROUNDS),
                  cprof_bench_median (turns_ns[3], N_ROUNDS),
                  cprof_bench_median (turns_ns[4], N_ROUNDS) };
}

/* With no trace open the macro does nothing, so the two are compared while one is. */
static void
compare_with_named (int n_names, const char *title)
{
  Costs costs;

  if (cprof_recording_start (cprof_bench_scratch ("named.cprof"), NULL) != 0)
    g_error ("cannot record");
  costs = measure (n_names, TRUE);
  cprof_recording_stop ();
  cprof_bench_figure (title, costs.named_ns, "ns");
  cprof_bench_at_most ("  over the handle's begin and end", costs.named_ns / costs.handle_ns, 1,
                       "x");
}

int
main (void)
{
  Costs costs = measure (10, TRUE);

  cprof_bench_figure ("two clock reads", costs.clock_ns, "ns");
  cprof_bench_figure ("begin and end, 10 names", costs.handle_ns, "ns");
  cprof_bench_at_most ("  over two clock reads", costs.handle_ns / costs.clock_ns, 3, "x");

  for (int is_random = FALSE; is_random <= TRUE; is_random++)
    {
      costs = measure (100000, is_random);
      cprof_bench_figure (is_random ? "begin and end, 100,000 names at random"
                                    : "begin and end, 100,000 names in turn",
                          costs.handle_ns, "ns");
      cprof_bench_at_most ("  over six clock reads and GHashTable look-ups of two names",
                           costs.handle_ns / (3 * costs.clock_ns + costs.two_names_ns), 1, "x");
      cprof_bench_at_most ("  the same, looking one name up twice",
                           costs.handle_ns / (3 * costs.clock_ns + costs.one_name_ns), 1, "x");
    }
  compare_with_named (10, "CPROF_SECTION_NAMED to a trace, 10 names");
  compare_with_named (10000, "CPROF_SECTION_NAMED to a trace, 10,000 names at random");
  compare_with_named (100000, "CPROF_SECTION_NAMED to a trace, 100,000 names at random");
  return 0;
}
