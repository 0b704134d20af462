/* Machines unlike the one that runs the tests, acted out by machine.c or a namespace. */
#include "sampling/descriptors.h"
#include "tests.h"

#include <fcntl.h>
#include <sched.h>

#define SHIM "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='%s' "
#define MACHINE cprof_test_built ("tests/sampling/libmachine.so")

static gboolean
needs_two_cpus (int cpus[2])
{
  cpu_set_t allowed;
  int n = 0;

  sched_getaffinity (0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE && n < 2; cpu++)
    if (CPU_ISSET (cpu, &allowed))
      cpus[n++] = cpu;
  if (n < 2)
    g_test_skip ("this needs two CPUs");
  return n == 2 && cprof_test_needs_perf ();
}

static void
test_hybrid (void)
{
  int cpus[2];

  if (!needs_two_cpus (cpus))
    return;
  for (int i = 0; i < 2; i++)
    cprof_test_shell ("d=sys/bus/event_source/devices/kind%d; mkdir -p $d; echo %d > $d/type;"
                      "echo %d > $d/cpus",
                      i, 20 + i, cpus[i]);
  for (int i = 0; i < 4; i++)
    {
      const char *event = i < 2 ? "cycles" : "r1a";
      const char *row = cprof_test_shell (
          "KIND_CPUS='%d %d' " SHIM "taskset -c %d '%s' stat -e %s '%s' faults 2 2>&1 | grep ' %s'",
          cpus[0], cpus[1], MACHINE, cpus[i % 2], CPROF, event,
          cprof_test_built ("tests/sampling/switches"), event);

      g_assert_cmpfloat_with_epsilon (g_ascii_strtod (row, NULL), 2200, 200);
    }
}

static void
test_made_up_cpu_list (void)
{
  g_autoptr (Profile) profile = NULL;
  int cpus[2];

  if (!needs_two_cpus (cpus))
    return;
  cprof_test_shell ("mkdir -p sys/devices/system/cpu; echo %d > sys/devices/system/cpu/online;" SHIM
                    "taskset -c %d '%s' record taskset -c %d '%s' spin 60",
                    cpus[0], MACHINE, cpus[0], CPROF, cpus[1], WORKLOAD);
  profile = cprof_test_load (TRACE);
  cprof_assert_cpu_ms (profile, "*;run_spin;*", 60);
}

static void
test_time_namespace (void)
{
  g_autoptr (CprofTestRun) probe = cprof_test_run ("unshare", "-Tf", "--monotonic=-5", "true");
  g_autoptr (Profile) profile = NULL;

  if (probe->status != 0)
    return g_test_skip ("a time namespace cannot be made");
  if (!cprof_test_needs_perf ())
    return;
  profile = cprof_test_profile ("unshare", "-Tf", "--monotonic=-5", CPROF, "record", WORKLOAD,
                                "spin", "60");
  cprof_assert_cpu_ms (profile, "*;run_spin;*", 60);
}

static void
test_descriptors (void)
{
  struct rlimit before, after;
  CprofDescriptorRoom room;
  int fds[200];

  getrlimit (RLIMIT_NOFILE, &before);
  if (before.rlim_max < 512)
    return g_test_skip ("the hard limit on descriptors is low");
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 64, before.rlim_max });
  cprof_descriptor_room_open (&room, G_N_ELEMENTS (fds));
  for (size_t i = 0; i < G_N_ELEMENTS (fds); i++)
    fds[i] = cprof_descriptor_room_move (&room, open ("/dev/null", O_RDONLY | O_CLOEXEC));
  cprof_descriptor_room_close (&room);
  getrlimit (RLIMIT_NOFILE, &after);
  setrlimit (RLIMIT_NOFILE, &before);

  g_assert_cmpuint (after.rlim_cur, ==, 64);
  for (size_t i = 0; i < G_N_ELEMENTS (fds); i++)
    {
      g_assert_cmpint (fds[i], >=, 64);
      g_assert_cmpint (close (fds[i]), ==, 0);
    }
}

void
cprof_test_add_machines (void)
{
  g_test_add_func ("/sampling/machines/counts-on-each-kind-of-core", test_hybrid);
  g_test_add_func ("/sampling/machines/sees-past-a-made-up-cpu-list", test_made_up_cpu_list);
  g_test_add_func ("/sampling/machines/samples-in-a-time-namespace", test_time_namespace);
  g_test_add_func ("/sampling/machines/leaves-the-host-its-descriptors", test_descriptors);
}
