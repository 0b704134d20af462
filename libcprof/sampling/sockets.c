/* Finds a socket's protocol in its attributes, and its address in the tables of /proc/PID/net. */
#include "sampling/sockets.h"

#include "sampling/thread.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#define NAME_SIZE 160
#define MAX_NAMES 65536
/* A table takes a millisecond or more to read. Past this budget, sockets go by their protocol. */
#define TABLE_BUDGET ((CprofTimeBudget){ .share = 200, .burst_ns = 50 * CPROF_NS_PER_MS })

enum
{
  INET_LOCAL = 1,
  INET_REMOTE = 2,
  INET_INODE = 9,
  UNIX_INODE = 6,
  UNIX_PATH = 7,
  N_FIELDS = 10,
};

static unsigned long
port_of (const char *end)
{
  const char *colon = strchr (end, ':');

  return colon != NULL ? strtoul (colon + 1, NULL, 16) : 0;
}

/* Of a connection's two ends, the one with the lower port is taken for the service. The other
 * differs from one connection to the next. */
static void
describe_inet (char *const *fields, const char *protocol, char *name)
{
  unsigned long remote_port = port_of (fields[INET_REMOTE]);
  const char *end =
      fields[remote_port != 0 && remote_port < port_of (fields[INET_LOCAL]) ? INET_REMOTE
                                                                            : INET_LOCAL];
  bool is_v6 = strcspn (end, ":") == 32;
  char address[INET6_ADDRSTRLEN] = "";
  uint32_t words[4];

  for (size_t i = 0; i < (is_v6 ? 4 : 1); i++)
    {
      char digits[9];

      snprintf (digits, sizeof digits, "%.8s", end + 8 * i);
      words[i] = strtoul (digits, NULL, 16);
    }
  inet_ntop (is_v6 ? AF_INET6 : AF_INET, words, address, sizeof address);
  snprintf (name, NAME_SIZE, is_v6 ? "%s [%s]:%lu" : "%s %s:%lu", protocol, address, port_of (end));
}

static void
describe_unix (char *const *fields, const char *protocol, char *name)
{
  if (fields[UNIX_PATH] != NULL)
    snprintf (name, NAME_SIZE, "%s %s", protocol, fields[UNIX_PATH]);
}

static const struct
{
  const char *prefix; /* of the kernel's name for the protocol; the longer come first */
  const char *protocol;
  const char *table;
  unsigned inode_field;
  void (*describe) (char *const *fields, const char *protocol, char *name);
} kinds[] = {
  { "TCPv6", "TCP", "tcp6", INET_INODE, describe_inet },
  { "TCP", "TCP", "tcp", INET_INODE, describe_inet },
  { "UDPv6", "UDP", "udp6", INET_INODE, describe_inet },
  { "UDP", "UDP", "udp", INET_INODE, describe_inet },
  { "UNIX", "Unix", "unix", UNIX_INODE, describe_unix },
};

static void
search_table (size_t kind, pid_t pid, uint64_t inode, char *name)
{
  char path[64], line[512];
  FILE *table;

  snprintf (path, sizeof path, "/proc/%d/net/%s", pid, kinds[kind].table);
  table = fopen (path, "re");
  if (table == NULL)
    return;
  while (fgets (line, sizeof line, table) != NULL)
    {
      char *fields[N_FIELDS], *rest = NULL;

      for (size_t i = 0; i < N_FIELDS; i++)
        fields[i] = strtok_r (i == 0 ? line : NULL, " \n", &rest);
      if (fields[kinds[kind].inode_field] != NULL
          && strtoull (fields[kinds[kind].inode_field], NULL, 10) == inode)
        {
          kinds[kind].describe (fields, kinds[kind].protocol, name);
          break;
        }
    }
  fclose (table);
}

const char *
cprof_sockets_name (CprofSockets *sockets, pid_t pid, const char *link, uint64_t inode)
{
  char *name = cprof_map_find (&sockets->names, inode)->pointer;
  uint64_t start_ns = cprof_now_ns ();
  char protocol[32] = "";

  if (name != NULL)
    return name;
  if (sockets->names.n_used >= MAX_NAMES)
    cprof_map_clear (&sockets->names, free);
  if (getxattr (link, "system.sockprotoname", protocol, sizeof protocol - 1) <= 0
      || (name = malloc (NAME_SIZE)) == NULL)
    return NULL;

  snprintf (name, NAME_SIZE, "%s socket", protocol);
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    if (strncmp (protocol, kinds[i].prefix, strlen (kinds[i].prefix)) == 0)
      {
        snprintf (name, NAME_SIZE, "%s socket", kinds[i].protocol);
        if (cprof_time_budget_allows (TABLE_BUDGET, sockets->paid_until_ns, start_ns))
          search_table (i, pid, inode, name);
        cprof_time_budget_charge (TABLE_BUDGET, &sockets->paid_until_ns, start_ns, cprof_now_ns ());
        break;
      }
  if (cprof_map_set_pointer (&sockets->names, inode, name))
    return name;
  free (name);
  return NULL;
}

void
cprof_sockets_clear (CprofSockets *sockets)
{
  cprof_map_clear (&sockets->names, free);
}
