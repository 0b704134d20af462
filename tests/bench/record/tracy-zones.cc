/* Tracy's zones, and a stand-in for its window that takes their stream over loopback. Without one
 * the client queues them in fresh memory, which costs far more. Load this only in `unshare -n`. */
#include <arpa/inet.h>
#include <err.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <thread>
#include <unistd.h>

#include <tracy/common/TracyProtocol.hpp>
#include <tracy/tracy/Tracy.hpp>
#include <tracy/tracy/TracyC.h>

static void
drain (int fd)
{
  static char buffer[1 << 16];

  while (read (fd, buffer, sizeof buffer) > 0)
    ;
}

extern "C" void
connect_viewer (uint16_t port)
{
  sockaddr_in address = { AF_INET, htons (port), { htonl (INADDR_LOOPBACK) }, {} };
  int fd = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  uint32_t version = tracy::ProtocolVersion;
  ifreq request = { { "lo" }, {} };

  request.ifr_flags = IFF_UP;
  if (ioctl (fd, SIOCSIFFLAGS, &request) != 0)
    err (1, "cannot bring up the loopback");
  while (connect (fd, reinterpret_cast<sockaddr *> (&address), sizeof address) != 0)
    usleep (10000);
  if (write (fd, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize) < 0
      || write (fd, &version, sizeof version) < 0)
    err (1, "cannot greet Tracy");
  std::thread (drain, fd).detach ();
  while (!TracyIsConnected)
    usleep (10000);
}

extern "C" void
run_cplusplus_zones (uint64_t n)
{
  for (; n > 0; n--)
    {
      ZoneScopedN ("empty");
    }
}

extern "C" void
run_c_zones (uint64_t n)
{
  for (; n > 0; n--)
    {
      TracyCZoneN (zone, "empty", 1);
      TracyCZoneEnd (zone);
    }
}
