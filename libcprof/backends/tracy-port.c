/* Where Tracy's client listens, and the wait for its server. */
#include "backends/tracy-port.h"

#include "backends/tracy-api.h"
#include "record/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Without TRACY_PORT, the client takes the first of these that is free. */
#define FIRST_PORT 8086
#define N_PORTS 20

#define WAIT_STEP_US 10000

static bool
is_switched_on (const char *variable)
{
  const char *value = cprof_host_getenv (variable);

  return value != NULL && value[0] == '1';
}

static bool
is_taken (int port)
{
  struct sockaddr_in address = {
    .sin_family = AF_INET,
    .sin_port = htons (port),
    .sin_addr = { htonl (is_switched_on ("TRACY_ONLY_LOCALHOST") ? INADDR_LOOPBACK : INADDR_ANY) },
  };
  int fd = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  bool is_in_use;

  if (fd < 0)
    return false;
  setsockopt (fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof (int));
  is_in_use = bind (fd, (struct sockaddr *) &address, sizeof address) != 0 && errno == EADDRINUSE;
  close (fd);
  return is_in_use;
}

int
cprof_tracy_port_prepare (void)
{
  const char *text = cprof_host_getenv ("TRACY_PORT");
  int chosen = text != NULL ? (uint16_t) strtol (text, NULL, 10) : 0;
  int first = chosen != 0 ? chosen : FIRST_PORT;

  /* Kept to this machine, the client listens on ::1 alone, and Tracy's tools look at 127.0.0.1. */
  if (is_switched_on ("TRACY_ONLY_LOCALHOST") && cprof_host_getenv ("TRACY_ONLY_IPV4") == NULL)
    cprof_host_setenv ("TRACY_ONLY_IPV4", "1");

  /* A program that has Tracy already may hold the port itself. */
  if (dlsym (RTLD_DEFAULT, "___tracy_connected") != NULL)
    return first;
  for (int port = first; port < first + (chosen != 0 ? 1 : N_PORTS); port++)
    if (!is_taken (port))
      return port;
  return 0;
}

void
cprof_tracy_port_wait (int port)
{
  const char *wait = cprof_host_getenv ("CPROF_WAIT");
  bool is_ipv6_only =
      is_switched_on ("TRACY_ONLY_LOCALHOST") && !is_switched_on ("TRACY_ONLY_IPV4");

  if (wait == NULL || strcmp (wait, "0") == 0)
    return;
  if (port == 0)
    {
      cprof_host_warn ("not waiting for Tracy, since its port is taken; choose another with "
                       "TRACY_PORT");
      return;
    }
  cprof_host_warn ("waiting for Tracy: run `tracy-profiler -a %s -p %d`",
                   is_ipv6_only ? "::1" : "127.0.0.1", port);
  while (!cprof_tracy.connected ())
    usleep (WAIT_STEP_US);
}
