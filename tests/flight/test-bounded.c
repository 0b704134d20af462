/* Whole programs under --keep-latest. */
#include "tests.h"

#define N_CODED_TURNS 10

static void
record (const char *option, const char *program, const char *mode, const char *n)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("record", "--keep-latest=1M", option, "--locks", program, mode, n);

  g_assert_cmpint (run->status, ==, 0);
  g_assert_cmpint (cprof_test_file_size (TRACE), <=, 2 * MIB);
}

/* Returns the size that the program asks for under @stack, or 0 if that is none of its walks. */
static uint64_t
size_under (CprofCatalog *catalog, uint32_t stack)
{
  uint64_t bits = 0;
  unsigned n_turns = 0;

  for (; stack != CPROF_NONE; stack = cprof_catalog_stack (catalog, stack)->parent)
    {
      const char *name =
          cprof_catalog_site (catalog, cprof_catalog_stack (catalog, stack)->site)->name;

      if (g_str_has_prefix (name, "turn_") && n_turns < N_CODED_TURNS)
        bits |= (uint64_t) g_str_has_prefix (name, "turn_right") << n_turns++;
    }
  return n_turns == N_CODED_TURNS ? bits + 1 : 0;
}

static void
test_heap_and_locks (void)
{
  g_autoptr (FlightEvents) allocs = NULL;
  g_autoptr (FlightEvents) waits = NULL;
  g_autoptr (JsonObject) report = NULL;
  g_autofree char *warnings = NULL;
  const CprofEvent *wait;
  guint n_walks = 0;

  record ("--heap=all", cprof_test_built ("tests/flight/plain"), "held", "40000");
  allocs = cprof_test_read_events (TRACE, CPROF_EVENT_ALLOC);
  for (guint i = 0; i < allocs->events->len; i++)
    {
      const CprofEvent *alloc = &g_array_index (allocs->events, CprofEvent, i);
      uint64_t size = size_under (allocs->catalog, alloc->stack);

      if (size != 0)
        g_assert_cmpuint (alloc->bytes, ==, size);
      n_walks += size != 0;
    }
  g_assert_cmpuint (n_walks, >, 5000);
  g_assert_cmpuint (n_walks, <, 40000);
  g_assert_cmpuint (allocs->events->len - n_walks, <, 5);

  warnings = cprof_test_dup_warnings (allocs->catalog);
  cprof_assert_contains (warnings, "only the blocks that were allocated in the window");
  cprof_assert_contains (warnings, "only the waits that ended in the window");
  g_assert_null (strstr (warnings, "lost name"));

  /* The wait began long before the window, and is cut to it. */
  waits = cprof_test_read_events (TRACE, CPROF_EVENT_CONTENTION);
  g_assert_cmpuint (waits->events->len, >=, 1);
  wait = &g_array_index (waits->events, CprofEvent, 0);
  g_assert_cmpint (wait->time_ns, >, cprof_catalog_process (waits->catalog, 0)->life.start_ns);
  g_assert_cmpuint (wait->stack, !=, CPROF_NONE);
  g_assert_cmpstr (cprof_catalog_site (waits->catalog, wait->object)->name, ==, "gate");

  report = cprof_test_report (TRACE);
  g_assert_cmpint (json_object_get_int_member (report, "cpu_ns"), <=,
                   2 * json_object_get_int_member (report, "duration_ns"));
  g_assert_cmpint (
      json_object_get_int_member (json_object_get_object_member (report, "heap"), "leaked_bytes"),
      <, 4096);
}

static void
check_workers (guint n)
{
  g_autoptr (JsonObject) report = cprof_test_report (TRACE);
  JsonArray *sections = json_object_get_array_member (report, "sections");

  g_assert_cmpint (json_object_get_int_member (report, "dropped"), ==, 0);
  g_assert_cmpuint (json_array_get_length (sections), >, 0);
  for (guint i = 0; i < json_array_get_length (sections); i++)
    g_assert_null (
        strstr (json_object_get_string_member (json_array_get_object_element (sections, i), "name"),
                "lost"));
  for (guint i = n - 3; i <= n; i++)
    {
      g_autofree char *name = g_strdup_printf ("worker %u", i);

      g_assert_nonnull (cprof_test_find (report, "threads", "name", name));
    }
}

/* With the library alone, the file is exactly as large after three times the work. */
static void
test_levels_off (gconstpointer mode)
{
  static const char *const counts[] = { "300", "900" };
  goffset sizes[G_N_ELEMENTS (counts)];

  for (size_t i = 0; i < G_N_ELEMENTS (counts); i++)
    {
      g_autoptr (CprofTestRun) run = cprof_test_run (
          "CPROF_OUTPUT=trace.cprof", "CPROF_KEEP_LATEST=128K", PROGRAM, mode, counts[i]);

      g_assert_cmpint (run->status, ==, 0);
      sizes[i] = cprof_test_file_size (TRACE);
    }
  g_assert_cmpint (sizes[1], ==, sizes[0]);
  check_workers (900);
}

static void
test_sampled_forks (void)
{
  record ("--frequency=1000", PROGRAM, "forks", "400");
  check_workers (400);
}

static void
test_daemon (void)
{
  g_autoptr (CprofTestRun) run = cprof_test_run ("CPROF_OUTPUT=trace.cprof",
                                                 "CPROF_KEEP_LATEST=128K", PROGRAM, "daemon", "60");
  g_autoptr (JsonObject) report = cprof_test_report (TRACE);

  g_assert_cmpint (run->status, ==, 0);
  g_assert_nonnull (cprof_test_find (report, "sections", "name", "frame"));
  check_workers (60);
}

void
cprof_test_add_bounded (void)
{
  g_test_add_func ("/flight/bounded/heap-and-locks", test_heap_and_locks);
  g_test_add_data_func ("/flight/bounded/threads", "threads", test_levels_off);
  g_test_add_data_func ("/flight/bounded/forks", "forks", test_levels_off);
  g_test_add_func ("/flight/bounded/sampled-forks", test_sampled_forks);
  g_test_add_func ("/flight/bounded/daemon", test_daemon);
}
