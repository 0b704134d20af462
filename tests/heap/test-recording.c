/* What `cprof record --heap` writes, against what the workloads are known to do. */
#include "recording.h"

#include "preload/heap-distance.h"

#include <math.h>

#define MIB (1 << 20)
/* Runs a command with the libraries in the next word, as if cprof had found them in LD_PRELOAD. */
#define AFTER_HOOKS "sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec \"$@\"'"

#define assert_place(recording, place, calls, all_bytes, left)                                     \
  G_STMT_START                                                                                     \
  {                                                                                                \
    Totals totals = recording_totals (recording, place);                                           \
                                                                                                   \
    g_assert_cmpfloat_with_epsilon (totals.n_calls, calls, 0.01);                                  \
    g_assert_cmpfloat_with_epsilon (totals.bytes, all_bytes, 0.5);                                 \
    g_assert_cmpfloat_with_epsilon (totals.left_bytes, left, 0.5);                                 \
  }                                                                                                \
  G_STMT_END

static void
assert_clean (const Recording *recording)
{
  g_assert_cmpint (recording->run->status, ==, 0);
  g_assert_null (strstr (recording->run->err, "left alone"));
  g_assert_null (strstr (recording->run->err, "leaked"));
}

static void
assert_counts_match_blocks (const Recording *recording)
{
  g_assert_cmpfloat (recording_totals (recording, NULL).n_calls, ==, recording->n_calls);
  g_assert_cmpfloat (recording_totals (recording, NULL).bytes, ==, recording->n_bytes);
}

static void
assert_family (const Recording *recording)
{
  assert_clean (recording);
  assert_place (recording, "early", 1, 11, 11);
  assert_place (recording, "by_malloc", 4, 400, 100);
  assert_place (recording, "by_calloc", 2, 420, 210);
  assert_place (recording, "by_realloc", 3, 90000, 30000);
  assert_place (recording, "by_reallocarray", 1, 40000, 40000);
  assert_place (recording, "by_aligned_alloc", 2, 1024, 512);
  assert_place (recording, "by_memalign", 2, 1200, 600);
  assert_place (recording, "by_posix_memalign", 2, 1400, 700);
  assert_place (recording, "by_valloc", 2, 1600, 800);
  assert_place (recording, "empty", 2, 0, 0);
  assert_place (recording, "not_resized", 1, 900, 900);
  g_assert_cmpfloat (recording_totals (recording, "by_calloc").n_temporary, ==, 1);
  assert_counts_match_blocks (recording);
}

static gboolean
skip_without (const char *library)
{
  g_autofree char *preload = g_strconcat ("LD_PRELOAD=", library, NULL);
  g_autoptr (CprofTestRun) probe = cprof_test_run (preload, "true");

  if (probe->err[0] != '\0')
    g_test_skip_printf ("%s is not installed", library);
  return probe->err[0] != '\0';
}

/* @data is a library to preload, or "". */
static void
test_allocator (gconstpointer data)
{
  const char *library = data;
  g_autoptr (Recording) family = NULL, operators = NULL;
  g_autofree char *first = g_strdup_printf ("--heap=all " AFTER_HOOKS " '%s'", library);

  if (skip_without (library))
    return;
  family = recording_new ("%s \"$WORKLOAD\" family", first);
  assert_family (family);
  assert_place (family, "by_strdup", 2, 18, 9);
  RECORDING_FOREACH (family, block)
  g_assert_false (block->alloc.flags & CPROF_ALLOC_MAPPED);

  operators = recording_new ("%s \"$FOLDER/operators\" %s", first,
                             strstr (library, "mimalloc") != NULL ? "" : "throw");
  assert_clean (operators);
  g_assert_cmpfloat (recording_totals (operators, "by_operators").n_calls, ==, 14);
  g_assert_cmpfloat (recording_totals (operators, "by_operators").n_temporary, ==, 12);
  g_assert_cmpfloat (recording_totals (operators, "by_operators").left_bytes, ==, 2000);
  assert_counts_match_blocks (operators);
  /* The C++ library allocates before main(), below the loader. */
  RECORDING_FOREACH (operators, block)
  {
    g_autofree char *stack = recording_stack (operators, block);

    g_assert_null (strstr (stack, "[truncated]"));
  }
}

/* In the rest, @data is an option that chooses how the CPU is sampled. */

static void
test_threads (gconstpointer data)
{
  g_autoptr (Recording) all = recording_new ("%s --heap=all \"$WORKLOAD\" threads", (char *) data);
  g_autoptr (Recording) some = recording_new ("%s --heap=100 \"$WORKLOAD\" threads", (char *) data);
  guint n_left = 0;

  assert_clean (all);
  assert_place (all, "handed", 80000, 80000 * 48, 64 * 48);
  assert_counts_match_blocks (all);
  g_assert_cmpuint (some->n_calls, ==, all->n_calls);
  g_assert_cmpuint (some->n_bytes, ==, all->n_bytes);
  RECORDING_FOREACH (some, block)
  n_left += !block->is_freed && g_str_equal (block->place, "handed");
  g_assert_cmpuint (n_left, <=, 64);
}

static void
test_thread_exit (gconstpointer data)
{
  g_autoptr (Recording) recording =
      recording_new ("%s --no-waits --heap=all \"$WORKLOAD\" short-threads", (char *) data);

  assert_clean (recording);
  assert_place (recording, "at_thread_exit", 3 * 4200, 3 * 4200 * 12, 0);
}

/* The second is likely to lie where the first did. */
static void
test_plugins (gconstpointer data)
{
  g_autoptr (Recording) recording =
      recording_new ("%s --heap=all \"$WORKLOAD\" plugins \"$FOLDER\"/libplugin-one.so "
                     "\"$FOLDER\"/libplugin-two.so",
                     (char *) data);

  assert_clean (recording);
  g_assert_cmpstr (recording->run->out, ==, "own\nown\n");
  assert_place (recording, "loading_one", 1, 13, 13);
  assert_place (recording, "loading_two", 1, 13, 13);
}

static void
test_forks (gconstpointer data)
{
  g_autoptr (Recording) recording = recording_new ("%s --heap \"$WORKLOAD\" forks", (char *) data);
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  guint n_execs = 0;

  assert_clean (recording);
  assert_place (recording, "in_parent", 1, 4 * MIB, 4 * MIB);
  assert_place (recording, "in_child", 3, 24 * MIB, 24 * MIB);
  RECORDING_FOREACH (recording, block)
  if (block->alloc.bytes >= MIB)
    g_assert_true (g_hash_table_add (processes, GUINT_TO_POINTER (block->process)));
  g_assert_cmpuint (recording->ends->len, ==, 5);
  for (guint i = 0; i < recording->ends->len; i++)
    n_execs += g_array_index (recording->ends, uint32_t, i);
  g_assert_cmpuint (n_execs, ==, CPROF_HEAP_END_EXEC);
}

static void
test_kill (gconstpointer data)
{
  g_autoptr (Recording) recording = recording_new ("%s --heap \"$WORKLOAD\" killed", (char *) data);

  g_assert_cmpint (recording->run->status, ==, 128 + SIGKILL);
  assert_place (recording, "before_kill", 10, 40 * MIB, 40 * MIB);
  g_assert_cmpuint (recording->n_calls, ==, 11);
  g_assert_cmpuint (recording->n_bytes, ==, 40 * MIB + 11);
}

static void
test_stacks_spell_sizes (void)
{
  g_autoptr (Recording) recording = recording_new ("--heap=all \"$WORKLOAD\" spell");
  guint n_checked = 0;

  RECORDING_FOREACH (recording, block)
  {
    g_autoptr (GString) expected = g_string_new ("main;workload_spell;go_on;");
    g_autofree char *stack = recording_stack (recording, block);

    if (block->alloc.bytes < 256)
      continue;
    for (uint64_t rest = block->alloc.bytes; rest > 1; rest /= 4)
      g_string_append_printf (expected, "letter_%d;go_on;", (int) (rest % 4));
    g_assert_true (g_str_has_prefix (stack, "_start;"));
    g_assert_cmpstr (strstr (stack, ";main;") + 1, ==, expected->str);
    n_checked++;
  }
  g_assert_cmpuint (n_checked, ==, 20000);
}

static void
test_odd_stacks (void)
{
  /* By the size of the block. */
  static const char *const patterns[] = {
    [1] = "^_start;.*;workload_odd_stacks;(recurse;){1501}$",
    [2] = "^\\[truncated\\];(recurse;){2000,}$",
    [3] = "^_start;.*;workload_odd_stacks;.*raise.*;in_handler;$",
    [4] = ";in_fiber;$",
    [5] = "^_start;.*;workload_odd_stacks;.*qsort.*;in_callback;$",
    [6] = ";under_no_rules;$",
  };
  g_autoptr (Recording) recording = recording_new ("--heap=all \"$WORKLOAD\" odd-stacks");
  guint n_checked = 0;

  assert_clean (recording);
  RECORDING_FOREACH (recording, block)
  {
    g_autofree char *stack = recording_stack (recording, block);

    if (block->alloc.bytes >= G_N_ELEMENTS (patterns))
      continue;
    g_test_message ("%.300s", stack);
    g_assert_true (g_regex_match_simple (patterns[block->alloc.bytes], stack, 0, 0));
    n_checked++;
  }
  g_assert_cmpuint (n_checked, ==, 6);
}

static void
test_mappings (void)
{
  g_autoptr (Recording) recording = recording_new ("--heap \"$WORKLOAD\" mappings");
  double page = (double) sysconf (_SC_PAGESIZE);

  assert_place (recording, "mapped", 3, 15 * page, 7 * page);
  assert_place (recording, "remapped", 1, 12 * page, 12 * page);
  g_assert_cmpuint (recording->n_bytes, ==, 4 * MIB + 11);
}

static void
test_reservations (void)
{
  g_autoptr (Recording) recording = recording_new ("--heap \"$WORKLOAD\" reservations");
  const char *bare =
      cprof_test_shell ("'%s' reservations", cprof_test_built ("tests/heap/workload"));
  double page = (double) sysconf (_SC_PAGESIZE);

  assert_place (recording, "reserved", 0, 0, 0);
  assert_place (recording, "remapped", 0, 0, 0);
  assert_place (recording, "opened", 3, 7 * page, 6 * page);
  assert_place (recording, "mapped", 1, 5 * page, 5 * page);
  /* Linux has MREMAP_DONTUNMAP since 5.7. */
  if (strstr (bare, "duplicated") != NULL)
    assert_place (recording, "duplicated", 1, 5 * page, 5 * page);
}

/* The library comes after the hooks, and maps the old place before mremap() has returned. */
static void
test_overtaken_move (void)
{
  g_autoptr (Recording) recording = recording_new (
      "--heap sh -c 'LD_PRELOAD=\"$LD_PRELOAD:%s\" exec \"$0\" mappings' \"$WORKLOAD\"",
      cprof_test_built ("tests/heap/libovertaker.so"));
  double page = (double) sysconf (_SC_PAGESIZE);

  assert_place (recording, "overtake", 1, 4 * page, 4 * page);
  assert_place (recording, "mapped", 3, 15 * page, 7 * page);
  assert_place (recording, "remapped", 1, 12 * page, 12 * page);
}

static void
test_pools (void)
{
  g_autoptr (Recording) recording = recording_new ("--heap \"$WORKLOAD\" pools");
  g_autoptr (GString) left = g_string_new (NULL);

  assert_clean (recording);
  assert_place (recording, "pooled", 4, 18 * MIB, 10 * MIB);
  assert_place (recording, "in_parent", 1, 4 * MIB, 4 * MIB);
  RECORDING_FOREACH (recording, block)
  if (!block->is_freed && block->alloc.site != CPROF_NONE && block->alloc.bytes > 0)
    g_string_append_printf (left, "%s %d;",
                            cprof_catalog_site (recording->catalog, block->alloc.site)->name,
                            (int) (block->alloc.bytes / MIB));
  g_assert_cmpstr (left->str, ==, "nodes 2;strings 8;");
  cprof_test_shell ("'%s' pools", cprof_test_built ("tests/heap/workload"));
}

/* Six standard deviations are passed by chance once in 500 million times. */
static void
assert_near (double estimate, double n_calls, double bytes, double interval)
{
  double chance = 1 - exp (-MAX (bytes, 1) / interval);

  g_assert_cmpfloat_with_epsilon (estimate, n_calls, 6 * sqrt (n_calls * (1 - chance) / chance));
}

static void
test_estimates (void)
{
  g_autoptr (Recording) recording = recording_new ("--heap=1K \"$WORKLOAD\" mixture");

  assert_near (recording_totals (recording, "tiny").n_temporary, 1000000, 8, 1024);
  assert_near (recording_totals (recording, "medium").left_bytes / 1000, 20000, 1000, 1024);
  assert_near (recording_totals (recording, "large").n_calls, 20000, 6000, 1024);
  assert_near (recording_totals (recording, "after_large").n_calls, 20000, 24, 1024);
  g_assert_cmpfloat (recording_totals (recording, "empty").n_calls, >, 0);
  /* The sums are taken in different orders, so they round differently. */
  g_assert_cmpfloat_with_epsilon (recording_totals (recording, NULL).left_bytes,
                                  recording_totals (recording, "medium").left_bytes
                                      + recording_totals (recording, "early").left_bytes,
                                  0.01);
  g_assert_cmpuint (recording->n_calls, ==, 20000 * 54 + 1);
  g_assert_cmpuint (recording->n_bytes, ==, 20000 * (400 + 1000 + 6000 + 24) + 11);
}

static void
test_diff_has_exact_totals (void)
{
  const char *output =
      cprof_test_shell ("for n in a b; do '%s' record --heap -o $n.cprof '%s' mixture 2>&1; done; "
                        "'%s' diff a.cprof b.cprof 2>&1",
                        cprof_test_built ("cli/cprof"), cprof_test_built ("tests/heap/workload"),
                        cprof_test_built ("cli/cprof"));

  g_test_message ("%s", output);
  g_assert_true (g_regex_match_simple ("heap-calls +1,?080,?001 +1,?080,?001 ", output, 0, 0));
}

static void
test_distances (void)
{
  static const uint64_t intervals[] = { 1, 100, 65536, CPROF_HEAP_MAX_INTERVAL };
  uint64_t state = 1;

  for (size_t i = 0; i < 40000; i++)
    {
      uint64_t copy = state, interval = intervals[i % G_N_ELEMENTS (intervals)];
      double exact = -log ((double) cprof_heap_random (&copy) / 0x1p64) * (double) interval;

      g_assert_cmpfloat_with_epsilon (cprof_heap_distance (&state, interval) + 0.5, exact,
                                      0.5 + 1e-7 * (double) interval);
    }
}

static void
test_loss_is_told (void)
{
  g_autoptr (Recording) recording = recording_new ("--heap=all \"$WORKLOAD\" unheard");
  g_auto (GStrv) warnings = cprof_catalog_dup_keys_and_warnings (recording->catalog);

  g_assert_cmpint (recording->run->status, ==, 0);
  g_assert_true (g_strv_contains ((const char *const *) warnings, "heap.lost"));
  g_assert_cmpuint (g_array_index (recording->ends, uint32_t, 0), ==, CPROF_HEAP_END_LOST);
  g_assert_cmpuint (recording->n_calls, ==, 1000001);
}

/* Blocks that a program frees after it is left alone are no leaks. */
static void
test_withdrawal_cuts (void)
{
  g_autoptr (Recording) recording = recording_new ("--heap=all \"$WORKLOAD\" limited");

  cprof_assert_contains (recording->run->err, "ulimit -v");
  g_assert_cmpuint (g_array_index (recording->ends, uint32_t, 0), ==, CPROF_HEAP_END_CUT);
}

static void
test_unreachable_allocators (void)
{
  g_autoptr (Recording) own = recording_new ("--heap=all \"$FOLDER/own-allocator\"");
  g_autoptr (CprofTestRun) attached = cprof_test_run (
      "sh", "-c", "sleep 60 & \"$0\" record --heap -p $! --duration 1ms; s=$?; kill $!; exit $s",
      cprof_test_built ("cli/cprof"));

  g_assert_cmpint (own->run->status, ==, 0);
  cprof_assert_contains (own->run->err, "its malloc is linked into it");
  g_assert_cmpuint (own->blocks->len, ==, 0);
  /* Without perf there may be nothing to attach with. */
  if (attached->status == 0)
    cprof_assert_contains (attached->err, "the heap is not recorded");
}

/* The program must find the same functions as it does bare, and get the same from them. */
static Recording *
record_extensions (const char *option, const char *libraries, const char *mode)
{
  const char *program = cprof_test_built ("tests/heap/extensions");
  g_autofree char *preload = g_strconcat ("LD_PRELOAD=", libraries, NULL);
  g_autoptr (CprofTestRun) bare = cprof_test_run (preload, program, mode);
  Recording *recording = recording_new ("--timers %s " AFTER_HOOKS " '%s' '%s' '%s'", option,
                                        libraries, program, mode);

  g_assert_cmpint (bare->status, ==, 0);
  g_assert_cmpstr (recording->run->out, ==, bare->out);
  return recording;
}

static void
assert_old_blocks_freed (const Recording *recording, double n_least)
{
  assert_clean (recording);
  g_assert_cmpfloat (recording_totals (recording, "old_block").n_calls, >=, n_least);
  g_assert_cmpfloat (recording_totals (recording, "old_block").left_bytes, ==, 0);
}

/* @data is as for test_allocator(), or NULL for an allocator of C23. */
static void
test_extensions (gconstpointer data)
{
  const char *library = data != NULL ? data : cprof_test_built ("tests/heap/libsized-allocator.so");
  const char *now = cprof_test_built ("tests/heap/libweak-frees-now.so");
  g_autofree char *with_now = g_strjoin (":", library, now, NULL);
  g_autoptr (Recording) freed = NULL, linked = NULL, loaded = NULL, allocated = NULL;
  double n_functions = 0;

  if (skip_without (library))
    return;
  freed = record_extensions ("--heap=all", library, "free");
  assert_old_blocks_freed (freed, library[0] != '\0' ? 2 : 0);
  /* At this interval every block is sampled. */
  linked = record_extensions ("--heap=1", with_now, now);
  assert_old_blocks_freed (linked, 2);
  g_assert_true (library[0] == '\0' || strstr (linked->run->out, "found 0000") == NULL);
  loaded = record_extensions ("--heap=all", library,
                              cprof_test_built ("tests/heap/libweak-frees-lazy.so"));
  assert_old_blocks_freed (loaded, 2);

  allocated = record_extensions ("--heap=all", library, "allocate");
  for (const char *line = allocated->run->out; (line = strstr (line, ": 1\n")) != NULL; line++)
    n_functions++;
  g_assert_true (n_functions > 0 || !g_str_has_prefix (library, "lib"));
  assert_old_blocks_freed (allocated, n_functions > 0);
  assert_place (allocated, "call", n_functions, 320 * n_functions, 320 * n_functions);
  g_assert_cmpfloat (recording_totals (allocated, "resize_in_place").left_bytes, ==, 60);
}

static void
test_emptied_arena_is_told (gconstpointer library)
{
  g_autoptr (Recording) recording = NULL;

  if (skip_without (library))
    return;
  recording = record_extensions ("--heap", library, "empty");
  cprof_assert_contains (recording->run->err, "those blocks seem to leak");
}

/* mi_free() is linked, but is not of the library that has malloc(). */
static void
test_second_allocator_is_told (void)
{
  const char *user = cprof_test_built ("tests/heap/libweak-frees-now.so");
  g_autofree char *libraries = g_strconcat ("libjemalloc.so.2:libmimalloc.so:", user, NULL);
  g_autoptr (Recording) recording = NULL;

  if (skip_without ("libjemalloc.so.2") || skip_without ("libmimalloc.so"))
    return;
  recording = record_extensions ("--heap", libraries, user);
  cprof_assert_contains (recording->run->err, "those blocks seem to leak");
}

static void
test_option (void)
{
  g_autoptr (CprofTestRun) bad = cprof_test_cprof ("record", "--heap=0", "true");
  g_autoptr (CprofTestRun) bare = cprof_test_cprof ("record", "--heap", "echo", "--heap");

  cprof_assert_contains (bad->err, "--heap must be a size");
  g_assert_cmpstr (bare->out, ==, "--heap\n");
}

void
cprof_test_add_heap_recording (void)
{
  static const struct
  {
    const char *name;
    GTestDataFunc function;
  } by_method[] = {
    { "blocks-pass-between-threads", test_threads },
    { "follows-threads-to-their-end", test_thread_exit },
    { "plugins-keep-their-operators", test_plugins },
    { "children-start-empty", test_forks },
    { "survives-a-kill", test_kill },
  };

  g_test_add_data_func ("/heap/record/allocator/libc", "", test_allocator);
  g_test_add_data_func ("/heap/record/allocator/jemalloc", "libjemalloc.so.2", test_allocator);
  g_test_add_data_func ("/heap/record/allocator/tcmalloc", "libtcmalloc_minimal.so.4",
                        test_allocator);
  g_test_add_data_func ("/heap/record/allocator/mimalloc", "libmimalloc.so", test_allocator);
  for (size_t i = 0; i < 2 * G_N_ELEMENTS (by_method); i++)
    {
      g_autofree char *path = g_strdup_printf ("/heap/record/%s/%s", i % 2 ? "timers" : "default",
                                               by_method[i / 2].name);

      g_test_add_data_func (path, i % 2 ? "--timers" : "", by_method[i / 2].function);
    }
  g_test_add_func ("/heap/record/stacks-spell-sizes", test_stacks_spell_sizes);
  g_test_add_func ("/heap/record/odd-stacks", test_odd_stacks);
  g_test_add_func ("/heap/record/mappings-are-apart", test_mappings);
  g_test_add_func ("/heap/record/reservations-are-apart", test_reservations);
  g_test_add_func ("/heap/record/overtaken-move-are-apart", test_overtaken_move);
  g_test_add_func ("/heap/record/pools-are-apart", test_pools);
  g_test_add_func ("/heap/record/estimates-are-unbiased", test_estimates);
  g_test_add_func ("/heap/record/diff-has-exact-totals", test_diff_has_exact_totals);
  g_test_add_func ("/heap/record/distances-are-exponential", test_distances);
  g_test_add_func ("/heap/record/loss-is-told", test_loss_is_told);
  g_test_add_func ("/heap/record/withdrawal-cuts", test_withdrawal_cuts);
  g_test_add_func ("/heap/record/unreachable-allocators", test_unreachable_allocators);
  g_test_add_data_func ("/heap/record/extensions/libc", "", test_extensions);
  g_test_add_data_func ("/heap/record/extensions/c23", NULL, test_extensions);
  g_test_add_data_func ("/heap/record/extensions/jemalloc", "libjemalloc.so.2", test_extensions);
  g_test_add_data_func ("/heap/record/extensions/tcmalloc", "libtcmalloc_minimal.so.4",
                        test_extensions);
  g_test_add_data_func ("/heap/record/extensions/mimalloc", "libmimalloc.so", test_extensions);
  g_test_add_data_func ("/heap/record/extensions/emptied-arena-is-told", "libjemalloc.so.2",
                        test_emptied_arena_is_told);
  g_test_add_data_func ("/heap/record/extensions/emptied-heap-is-told", "libmimalloc.so",
                        test_emptied_arena_is_told);
  g_test_add_func ("/heap/record/extensions/second-allocator-is-told",
                   test_second_allocator_is_told);
  g_test_add_func ("/heap/record/option", test_option);
}
