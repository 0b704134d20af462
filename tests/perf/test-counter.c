/* CprofCounter, against page faults whose number is known. */
#include "perf/counter.h"
#include "tests.h"

#include <errno.h>
#include <sched.h>

/* For the faults of code and stack that are used for the first time. */
#define SLACK 20

static void
open_counter (CprofCounter *counter, const char *name, int cpu, int group_fd)
{
  struct perf_event_attr attr;

  g_assert_cmpint (cprof_event_attr (&attr, name), ==, 0);
  attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
  g_assert_true (cprof_counter_init (counter, &attr, 0, cpu, group_fd, 0));
  g_assert_true (cprof_counter_is_valid (counter));
}

static void
assert_counted (const CprofCounter *counter, uint64_t n)
{
  g_assert_false (counter->has_error || counter->is_scaled);
  g_assert_cmpuint (counter->value, >=, n);
  g_assert_cmpuint (counter->value, <=, n + SLACK);
}

static void
test_counts (void)
{
  char *pages = cprof_test_map_pages (1000);
  CprofCounter counter;

  if (!cprof_test_needs_perf ())
    return;
  open_counter (&counter, "page-faults", -1, -1);
  cprof_test_touch (pages, 0, 100);
  cprof_counter_start (&counter);
  cprof_test_touch (pages, 100, 600);
  cprof_counter_stop (&counter);
  assert_counted (&counter, 500);

  cprof_test_touch (pages, 600, 800);
  cprof_counter_stop (&counter);
  assert_counted (&counter, 500);

  cprof_counter_start (&counter);
  cprof_test_touch (pages, 800, 1000);
  cprof_counter_stop (&counter);
  cprof_counter_destroy (&counter);
  assert_counted (&counter, 200);
  g_assert_false (cprof_counter_is_valid (&counter));
}

static void
test_group (void)
{
  char *pages = cprof_test_map_pages (800);
  CprofCounter leader;
  CprofCounter member;

  if (!cprof_test_needs_perf ())
    return;
  open_counter (&leader, "page-faults", -1, -1);
  open_counter (&member, "minor-faults", -1, leader.fd);
  for (size_t first = 0; first < 800; first += 400)
    {
      cprof_counter_start (&leader);
      cprof_test_touch (pages, first, first + 300);
      cprof_counter_stop (&leader);
      cprof_test_touch (pages, first + 300, first + 400);
      cprof_counter_stop (&member);
      assert_counted (&leader, 300);
      assert_counted (&member, 300);
    }
  cprof_counter_destroy (&member);
  cprof_counter_destroy (&leader);
}

/* Only hardware counters are multiplexed, so the readings are made up. */
static void
test_scaling (void)
{
  CprofCounter counter = { 0 };

  cprof_counter_settle (&counter, &(CprofCounterReading){ 1000, 400, 100 });
  g_assert_true (counter.is_scaled && !counter.has_error);
  g_assert_cmpuint (counter.value, ==, 4000);

  /* The next stretch has a scale of its own. */
  cprof_counter_settle (&counter, &(CprofCounterReading){ 1500, 500, 200 });
  g_assert_false (counter.is_scaled);
  g_assert_cmpuint (counter.value, ==, 500);

  cprof_counter_settle (&counter, &(CprofCounterReading){ 1500, 600, 200 });
  g_assert_true (counter.has_error);
  g_assert_cmpint (counter.error, ==, ENODATA);

  counter = (CprofCounter){ 0 };
  cprof_counter_settle (&counter, &(CprofCounterReading){ 1ULL << 50, 3ULL << 40, 1ULL << 40 });
  g_assert_cmpuint (counter.value, ==, 3ULL << 50);
}

static void
move_to_cpu (int cpu)
{
  cpu_set_t set;

  CPU_ZERO (&set);
  CPU_SET (cpu, &set);
  g_assert_no_errno (sched_setaffinity (0, sizeof set, &set));
}

static void
test_one_cpu (void)
{
  char *pages = cprof_test_map_pages (1000);
  CprofCounter counter;
  cpu_set_t allowed;
  int cpus[2];
  int n_cpus = 0;

  g_assert_no_errno (sched_getaffinity (0, sizeof allowed, &allowed));
  for (int cpu = 0; cpu < CPU_SETSIZE && n_cpus < 2; cpu++)
    if (CPU_ISSET (cpu, &allowed))
      cpus[n_cpus++] = cpu;
  if (n_cpus < 2)
    g_test_skip ("it needs two CPUs");
  if (n_cpus < 2 || !cprof_test_needs_perf ())
    return;

  open_counter (&counter, "page-faults", cpus[0], -1);
  move_to_cpu (cpus[0]);
  cprof_counter_start (&counter);
  cprof_test_touch (pages, 0, 200);
  move_to_cpu (cpus[1]);
  cprof_test_touch (pages, 200, 1000);
  cprof_counter_stop (&counter);
  g_assert_no_errno (sched_setaffinity (0, sizeof allowed, &allowed));
  assert_counted (&counter, 200);
  cprof_counter_destroy (&counter);
}

static void
test_refused (void)
{
  struct perf_event_attr attr = { .size = sizeof attr, .type = 0x7fffffff, .exclude_kernel = 1 };
  CprofCounter zeroed = { 0 };
  CprofCounter counter;
  int error;

  g_assert_false (cprof_counter_init (&counter, &attr, 0, -1, -1, 0));
  error = errno;
  g_assert_false (cprof_counter_is_valid (&counter));
  cprof_counter_start (&counter);
  cprof_counter_stop (&counter);
  cprof_counter_destroy (&counter);
  g_assert_true (counter.has_error && counter.value == 0 && error != 0);
  g_assert_cmpint (counter.error, ==, error);

  g_assert_false (cprof_counter_is_valid (&zeroed));
  cprof_counter_stop (&zeroed);
  g_assert_cmpint (zeroed.error, ==, EBADF);
}

void
cprof_test_add_counter (void)
{
  g_test_add_func ("/perf/counter/counts-between-start-and-stop", test_counts);
  g_test_add_func ("/perf/counter/leader-switches-its-group", test_group);
  g_test_add_func ("/perf/counter/scales-a-multiplexed-count", test_scaling);
  g_test_add_func ("/perf/counter/time-on-another-cpu-is-not-scaled", test_one_cpu);
  g_test_add_func ("/perf/counter/refused-one-is-harmless", test_refused);
}
