/* Reads the machine's, the control groups' and the process's limits on memory. */
#include "load/memory.h"

#include <glib.h>
#include <sys/resource.h>

#define KIB 1024

typedef struct
{
  const char *controller; /* as /proc/self/cgroup names it */
  const char *mount;
  const char *limits[2];
  const char *usage;
  const char *cache_keys[3]; /* in memory.stat: what the kernel can take back without swapping */
} Hierarchy;

static const Hierarchy hierarchies[] = {
  { "",
    "sys/fs/cgroup",
    { "memory.max", "memory.high" },
    "memory.current",
    { "inactive_file ", "active_file ", "slab_reclaimable " } },
  { "memory",
    "sys/fs/cgroup/memory",
    { "memory.limit_in_bytes" },
    "memory.usage_in_bytes",
    { "total_inactive_file ", "total_active_file " } },
};

static char *
read_text (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  char *text = NULL;

  g_file_get_contents (path, &text, NULL, NULL);
  return text;
}

/* Returns the number after @key at the start of a line of a file, or @fallback. */
static uint64_t
read_number (const char *folder, const char *name, const char *key, uint64_t fallback)
{
  g_autofree char *text = read_text (folder, name);
  char *rest = text, *end;

  for (const char *line; (line = strsep (&rest, "\n")) != NULL;)
    if (g_str_has_prefix (line, key))
      {
        uint64_t value = g_ascii_strtoull (line + strlen (key), &end, 10);

        return end != line + strlen (key) ? value : fallback;
      }
  return fallback;
}

static uint64_t
left_of (uint64_t limit, uint64_t used)
{
  return limit - MIN (used, limit);
}

static uint64_t
group_headroom (const Hierarchy *hierarchy, const char *folder)
{
  uint64_t limit = UINT64_MAX, used;

  for (size_t i = 0; i < G_N_ELEMENTS (hierarchy->limits) && hierarchy->limits[i] != NULL; i++)
    {
      uint64_t value = read_number (folder, hierarchy->limits[i], "", UINT64_MAX);

      limit = MIN (limit, value);
    }
  if (limit == UINT64_MAX)
    return limit;

  used = read_number (folder, hierarchy->usage, "", 0);
  for (size_t i = 0; i < G_N_ELEMENTS (hierarchy->cache_keys) && hierarchy->cache_keys[i] != NULL;
       i++)
    used = left_of (used, read_number (folder, "memory.stat", hierarchy->cache_keys[i], 0));
  return left_of (limit, used);
}

/* Any group up to the top may have the limit. In a container only the top is there. */
static uint64_t
hierarchy_headroom (const Hierarchy *hierarchy, const char *root, char *group)
{
  uint64_t least = UINT64_MAX;

  for (;;)
    {
      g_autofree char *folder = g_build_filename (root, hierarchy->mount, group, NULL);
      uint64_t headroom = group_headroom (hierarchy, folder);
      char *slash = strrchr (group, '/');

      least = MIN (least, headroom);
      if (slash == NULL || g_str_equal (group, "/"))
        return least;
      *slash = '\0';
    }
}

static uint64_t
groups_headroom (const char *root)
{
  g_autofree char *text = read_text (root, "proc/self/cgroup");
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);
  uint64_t least = UINT64_MAX;

  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) fields = g_strsplit (*line, ":", 3);

      for (size_t i = 0; g_strv_length (fields) == 3 && i < G_N_ELEMENTS (hierarchies); i++)
        if (g_str_equal (fields[1], hierarchies[i].controller))
          {
            uint64_t headroom = hierarchy_headroom (&hierarchies[i], root, fields[2]);

            least = MIN (least, headroom);
          }
    }
  return least;
}

static uint64_t
limit_headroom (const char *root, int resource, const char *key)
{
  struct rlimit limit;

  if (getrlimit (resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return UINT64_MAX;
  return left_of (limit.rlim_cur, read_number (root, "proc/self/status", key, 0) * KIB);
}

uint64_t
cprof_memory_address_headroom (const char *root)
{
  uint64_t all = limit_headroom (root, RLIMIT_AS, "VmSize:");
  uint64_t data = limit_headroom (root, RLIMIT_DATA, "VmData:");

  return MIN (all, data);
}

uint64_t
cprof_memory_headroom (const char *root)
{
  uint64_t available_kib = read_number (root, "proc/meminfo", "MemAvailable:", UINT64_MAX);
  const uint64_t bounds[] = {
    available_kib < UINT64_MAX / KIB ? available_kib * KIB : UINT64_MAX,
    groups_headroom (root),
    cprof_memory_address_headroom (root),
  };
  uint64_t least = UINT64_MAX;

  for (size_t i = 0; i < G_N_ELEMENTS (bounds); i++)
    least = MIN (least, bounds[i]);
  return least;
}

uint64_t
cprof_memory_held (const char *root)
{
  return read_number (root, "proc/self/status", "RssAnon:", 0) * KIB;
}
