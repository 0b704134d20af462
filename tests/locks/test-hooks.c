/* `cprof record --locks` changes no meaning, and finds who waited behind whom. */
#include "tests.h"

#include <stdio.h>

#define HOLD_NS (20 * MS)

static void
assert_same_as_bare (const char *options, const char *command)
{
  g_autoptr (CprofTestRun) bare = record (NULL, command);
  g_autoptr (CprofTestRun) hooked = record (options, command);

  cprof_assert_contains (bare->out, "shared->count = 40000");
  g_assert_cmpstr (hooked->out, ==, bare->out);
  /* A build with a sanitizer has a program whose heap cannot be hooked. */
  g_assert_false (g_regex_match_simple ("left alone(?! by --heap: its allocator is a sanitizer's)",
                                        hooked->err, 0, 0));
}

static void
test_meanings (gconstpointer options)
{
  assert_same_as_bare (options, "\"$PROGRAM\" meanings");
}

static void
test_meanings_under_musl (void)
{
  if (!cprof_test_needs ("musl-gcc"))
    return;
  cprof_test_shell ("cd '%s' && musl-gcc -D_GNU_SOURCE -DCPROF_DISABLE -I../../libcprof/include "
                    "program.c meanings.c contention.c pipeline.c -o '%s'",
                    cprof_test_source ("tests/locks"), cprof_test_scratch ("musl"));
  assert_same_as_bare ("--locks", "./musl meanings");
}

static int64_t
blocked_ns (JsonObject *object)
{
  g_assert_nonnull (object);
  return json_object_get_int_member (object, "blocked_ns");
}

static void
assert_lock (JsonObject *lock, const char *waiter, const char *holder)
{
  g_assert_cmpint (blocked_ns (lock), >=, HOLD_NS);
  g_assert_cmpint (json_object_get_int_member (lock, "count"), ==, 1);
  g_assert_cmpint (blocked_ns (cprof_test_find (lock, "waiters", "function", waiter)), ==,
                   blocked_ns (lock));
  g_assert_cmpint (blocked_ns (cprof_test_find (lock, "holders", "function", holder)), ==,
                   blocked_ns (lock));
}

static void
test_holders (gconstpointer options)
{
  static const char *const idle_objects[] = { "news", "tickets", "gate" };
  g_autoptr (CprofTestRun) run = record (options, "\"$PROGRAM\" contention");
  g_autoptr (JsonObject) report = cprof_test_report ("trace.cprof");
  g_autoptr (CprofTestRun) text = cprof_test_cprof ("report", "trace.cprof");
  JsonArray *locks = json_object_get_array_member (report, "locks");
  JsonObject *nameless = NULL;

  for (guint i = 0; i < json_array_get_length (locks); i++)
    if (g_str_has_prefix (
            json_object_get_string_member (json_array_get_object_element (locks, i), "name"),
            "lock in read_table (contention.c:"))
      nameless = json_array_get_object_element (locks, i);
  g_assert_cmpuint (json_array_get_length (locks), ==, 4);
  assert_lock (nameless, "read_table", "rebuild_table");
  assert_lock (cprof_test_find (report, "locks", "name", "table_lock"), "read_table",
               "rebuild_table");
  assert_lock (cprof_test_find (report, "locks", "name", "index_lock"), "write_index",
               "scan_index");
  assert_lock (cprof_test_find (report, "locks", "name", "news_lock"), "idle", "tell_slowly");

  for (size_t i = 0; i < G_N_ELEMENTS (idle_objects); i++)
    {
      JsonObject *idle = cprof_test_find (report, "idle", "object", idle_objects[i]);

      g_assert_cmpint (blocked_ns (idle), >=, HOLD_NS);
      g_assert_cmpstr (json_object_get_string_member (idle, "function"), ==, "idle");
    }
  cprof_assert_contains (text->out, "Held meanwhile in");
}

/* Here most waits have to borrow their stacks. */
static void
test_crowd (gconstpointer options)
{
  for (int n_runs = 1;; n_runs++)
    {
      g_autoptr (CprofTestRun) run = record (options, "\"$PROGRAM\" crowd");
      g_autoptr (JsonObject) report = cprof_test_report ("trace.cprof");
      JsonObject *lock = cprof_test_find (report, "locks", "name", "table_lock");
      char *rest;
      int64_t count = g_ascii_strtoll (run->out, &rest, 10),
              own_ns = g_ascii_strtoll (rest, NULL, 10);
      int64_t seen_ns = blocked_ns (cprof_test_find (lock, "waiters", "function", "jostle"));

      g_assert_cmpint (count, ==, 200000);
      g_assert_cmpint (seen_ns, <=, own_ns);
      /* The program's own clock also counts the times when it was preempted outside a wait. */
      if (seen_ns > 0.8 * own_ns
          && blocked_ns (cprof_test_find (lock, "holders", "function", "hold_long"))
                 > blocked_ns (lock) / 2)
        return;
      g_assert_cmpint (n_runs, <, 20);
    }
}

void
add_hook_tests (void)
{
  g_test_add_data_func ("/locks/hooks/keep-every-meaning", "--locks", test_meanings);
  g_test_add_data_func ("/locks/hooks/keep-every-meaning-with-timers", "--locks --timers --heap",
                        test_meanings);
  g_test_add_func ("/locks/hooks/keep-every-meaning-under-musl", test_meanings_under_musl);
  g_test_add_data_func ("/locks/hooks/find-waiters-and-holders", "--locks", test_holders);
  g_test_add_data_func ("/locks/hooks/find-them-with-timers", "--locks --timers", test_holders);
  g_test_add_data_func ("/locks/hooks/agree-with-the-programs-clock", "--locks", test_crowd);
}
