/* A stand-in for Tracy's window, run inside `unshare -n`: `tracy-viewer PORT TEXT COMMAND…` starts
 * the command, connects to it over loopback, and reads until TEXT has come. */
#include <arpa/inet.h>
#include <err.h>
#include <net/if.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void
bring_up_loopback (void)
{
  struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
  int fd = socket (AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

  if (ioctl (fd, SIOCSIFFLAGS, &request) != 0)
    err (1, "cannot bring up the loopback");
  close (fd);
}

static int
connect_to (int port, pid_t child)
{
  struct sockaddr_in address = { AF_INET, htons (port), { htonl (INADDR_LOOPBACK) } };

  while (waitpid (child, NULL, WNOHANG) == 0)
    {
      int fd = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

      if (connect (fd, (struct sockaddr *) &address, sizeof address) == 0)
        return fd;
      close (fd);
      usleep (10000);
    }
  errx (1, "the program did not wait");
}

/* The stream is compressed, but text that has not occurred before stays as it is. */
static void
read_until (int fd, const char *text)
{
  static char stream[1 << 20];
  size_t size = 0;

  while (memmem (stream, size, text, strlen (text)) == NULL)
    {
      ssize_t n = read (fd, stream + size, sizeof stream - size);

      if (n <= 0)
        errx (1, "%s never came", text);
      size += n;
    }
}

int
main (int argc, char **argv)
{
  struct
  {
    char shibboleth[8];
    uint32_t version;
  } hello = { { 'T', 'r', 'a', 'c', 'y', 'P', 'r', 'f' }, PROTOCOL_VERSION };
  pid_t child;
  int status;
  int fd;

  bring_up_loopback ();
  if (argc < 4 || posix_spawnp (&child, argv[3], NULL, NULL, argv + 3, environ) != 0)
    errx (1, "cannot start the program");

  fd = connect_to ((int) strtol (argv[1], NULL, 10), child);
  dprintf (1, "connecting\n");
  if (write (fd, &hello, sizeof hello) != sizeof hello)
    err (1, "cannot say hello");
  read_until (fd, argv[2]);
  close (fd);
  return waitpid (child, &status, 0) != child || status != 0;
}
