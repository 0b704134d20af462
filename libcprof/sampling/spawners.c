/* Counts each thread's short-lived children, and opens an event on those that have many. */
#include "sampling/spawners.h"

#include "perf/event.h"
#include "sampling/thread.h"

#include <unistd.h>

#define SHORT_LIFE_NS (50 * CPROF_NS_PER_MS)
#define MANY_CHILDREN 4
#define QUIET_NS (250 * CPROF_NS_PER_MS)

void
cprof_spawners_add_child (CprofSpawners *spawners, pid_t tid, uint64_t start_ns, uint64_t end_ns)
{
  CprofSpawner *spawner = spawners->all, *end = spawners->all + spawners->n;

  if (tid <= 0 || end_ns - start_ns > SHORT_LIFE_NS)
    return;
  while (spawner < end && spawner->tid != tid)
    spawner++;
  if (spawner == spawners->all + CPROF_MAX_SPAWNERS)
    return;
  if (spawner == end)
    spawners->all[spawners->n++] = (CprofSpawner){ tid, -1 };

  spawner->last_ns = end_ns;
  if (++spawner->n_short_children == MANY_CHILDREN)
    spawner->fd = cprof_event_open (&(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
                                                               .size = PERF_ATTR_SIZE_VER0,
                                                               .config = PERF_COUNT_SW_DUMMY,
                                                               .disabled = 1,
                                                               .exclude_kernel = 1,
                                                               .exclude_hv = 1 },
                                    tid, -1, -1, 0);
}

void
cprof_spawners_expire (CprofSpawners *spawners, uint64_t now_ns)
{
  for (size_t i = spawners->n; i-- > 0;)
    if (spawners->all[i].last_ns + QUIET_NS < now_ns)
      {
        if (spawners->all[i].fd >= 0)
          close (spawners->all[i].fd);
        spawners->all[i] = spawners->all[--spawners->n];
      }
}
