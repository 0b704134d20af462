/* The words for a wait, and what counts as a deadlock, on made-up stacks. */
#include "analysis/waits.h"
#include "tests.h"

#define PROGRAM "/home/me/game"
#define LIBC "/usr/lib/libc.so.6"
#define HOOKS "/opt/cprof/libcprof-locks.so"
#define MUTEX 0x1000

static uint32_t
call (CprofCatalog *catalog, uint32_t callers, const char *module, const char *name)
{
  CprofSite site = { .name = name, .module = module, .flags = CPROF_SITE_FRAME };

  return cprof_catalog_intern_stack (catalog, callers, cprof_catalog_intern_site (catalog, &site));
}

static void
test_hooks_are_not_named (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  uint32_t stack = call (catalog, CPROF_NONE, PROGRAM, "play");
  CprofWaitWords words;

  stack = call (catalog, stack, HOOKS, "wait_for_mutex");
  stack = call (catalog, stack, LIBC, "___pthread_mutex_lock");
  words = cprof_wait_words (catalog, stack, CPROF_NONE);
  g_assert_cmpstr (words.call, ==, "pthread_mutex_lock");
  g_assert_cmpstr (words.via, ==, NULL);
}

static void
test_public_names (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  uint32_t play = call (catalog, CPROF_NONE, PROGRAM, "play");
  uint32_t semaphore = call (catalog, play, LIBC, "__new_sem_wait_slow64");
  uint32_t join = call (catalog, play, LIBC, "__pthread_clockjoin_ex");

  g_assert_cmpstr (cprof_wait_words (catalog, semaphore, CPROF_NONE).call, ==, "sem_wait");
  g_assert_cmpstr (cprof_wait_words (catalog, join, CPROF_NONE).call, ==, "pthread_join");
}

static void
test_thread_of_a_library (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  uint32_t purge = call (catalog, CPROF_NONE, "/usr/lib/libpool.so.1", "purge");
  uint32_t stack =
      call (catalog, call (catalog, purge, LIBC, "pthread_cond_wait"), LIBC, "sleeper");

  g_assert_cmpuint (cprof_wait_words (catalog, stack, CPROF_NONE).site, ==,
                    cprof_catalog_stack (catalog, purge)->site);
}

typedef enum
{
  RELOCKED,    /* the same wait again, after a signal */
  IN_HANDLER,  /* another, in a signal handler */
  WENT_ON,     /* another, after the call returned */
  ONLY_GUESSED /* the same, but with a borrowed stack */
} Sequel;

/* A thread waits for itself from 0 to 100, and then in @sequel from 110 to 200. Returns the length
 * of the one deadlock, or 0 if there is none. */
static int64_t
deadlocked_ns (Sequel sequel)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  uint32_t thread = cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 1), 1);
  uint32_t root = call (catalog, CPROF_NONE, PROGRAM, "main");
  uint32_t stack =
      call (catalog, call (catalog, root, PROGRAM, "enter"), LIBC, "pthread_mutex_lock");
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (CprofSummary) summary = NULL;
  CprofEvent wait = { .kind = CPROF_EVENT_BLOCKED_CALL,
                      .thread = thread,
                      .length_ns = 100,
                      .site = CPROF_NONE,
                      .stack = stack,
                      .flags = CPROF_BLOCKED_ON_MUTEX | CPROF_BLOCKED_DEADLOCK,
                      .id = MUTEX,
                      .object = CPROF_NONE,
                      .other_thread = thread,
                      .other_stack = CPROF_NONE };

  cprof_sink_push (cprof_summarizer_input (summarizer), &wait);
  wait.time_ns = 110;
  wait.length_ns = 90;
  if (sequel != RELOCKED)
    {
      wait.stack = call (catalog, sequel == IN_HANDLER ? stack : root, LIBC, "write");
      wait.flags = sequel == ONLY_GUESSED ? CPROF_BLOCKED_ESTIMATED : 0;
      wait.id = 0;
      wait.other_thread = CPROF_NONE;
    }
  cprof_sink_push (cprof_summarizer_input (summarizer), &wait);

  summary = cprof_summarizer_snapshot (summarizer);
  if (summary->deadlocks->len == 0)
    return 0;
  g_assert_cmpuint (summary->deadlocks->len, ==, 1);
  return g_array_index (summary->deadlocks, CprofDeadlocked, 0).wait.length_ns;
}

static void
test_signals_do_not_split_a_deadlock (void)
{
  g_assert_cmpint (deadlocked_ns (RELOCKED), ==, 200);
  g_assert_cmpint (deadlocked_ns (IN_HANDLER), ==, 100);
}

static void
test_a_gate_is_no_deadlock (void)
{
  g_assert_cmpint (deadlocked_ns (WENT_ON), ==, 0);
  g_assert_cmpint (deadlocked_ns (ONLY_GUESSED), ==, 100);
}

void
add_wait_tests (void)
{
  g_test_add_func ("/locks/words/leave-out-the-hooks", test_hooks_are_not_named);
  g_test_add_func ("/locks/words/use-public-names", test_public_names);
  g_test_add_func ("/locks/words/name-a-librarys-thread", test_thread_of_a_library);
  g_test_add_func ("/locks/deadlock/is-not-split-by-signals", test_signals_do_not_split_a_deadlock);
  g_test_add_func ("/locks/deadlock/is-not-a-gate-that-opened", test_a_gate_is_no_deadlock);
}
