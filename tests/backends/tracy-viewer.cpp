/* A stand-in for Tracy's server, run inside `unshare -n`: `tracy-viewer PORT COMMAND…` starts the
 * command, connects to it at 127.0.0.1, and reads its stream to the end. It writes to capture.txt
 * what each thread had. The real server would never let go of a program with a zone still open. */
#include <algorithm>
#include <arpa/inet.h>
#include <err.h>
#include <map>
#include <net/if.h>
#include <set>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include PROTOCOL_HEADER
#include QUEUE_HEADER

using tracy::QueueType;

struct Thread
{
  std::string name;
  long n_begun;
  long n_ended;
};

struct Capture
{
  std::string stream; /* all of it, since a block may repeat parts of earlier ones */
  size_t n_decoded;
  std::map<uint64_t, Thread> threads;
  uint64_t current;
  size_t n_names;
  size_t deepest_stack;
  std::set<size_t> tops; /* of the stacks */
  std::set<size_t> locations;
  size_t n_named_zones;
  size_t longest_text;
  bool has_ended;
};

static void
bring_up_loopback (void)
{
  struct ifreq request = {};
  int fd = socket (AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

  strcpy (request.ifr_name, "lo");
  request.ifr_flags = IFF_UP;
  if (ioctl (fd, SIOCSIFFLAGS, &request) != 0)
    err (1, "cannot bring up the loopback");
  close (fd);
}

static int
connect_to (int port, pid_t child)
{
  struct sockaddr_in address = { AF_INET, htons (port), { htonl (INADDR_LOOPBACK) }, {} };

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

static std::string
receive (int fd, size_t size)
{
  std::string bytes (size, 0);

  if (recv (fd, &bytes[0], size, MSG_WAITALL) != (ssize_t) size)
    errx (1, "the program hung up");
  return bytes;
}

static void
send_bytes (int fd, const void *bytes, size_t size)
{
  if (write (fd, bytes, size) != (ssize_t) size)
    err (1, "cannot write to the program");
}

static void
ask (int fd, tracy::ServerQuery type, uint64_t subject)
{
  tracy::ServerQueryPacket query = { type, subject, 0 };

  send_bytes (fd, &query, sizeof query);
}

static size_t
take_number (const std::string &bytes, size_t &at, size_t size)
{
  size_t number = 0;

  memcpy (&number, bytes.substr (at, size).data (), size);
  at += size;
  return number;
}

static size_t
take_lz4_length (const std::string &block, size_t &at, size_t length)
{
  for (size_t more = length == 15 ? 255 : 0; more == 255; length += more)
    more = take_number (block, at, 1);
  return length;
}

static void
append_lz4 (std::string &stream, const std::string &block)
{
  for (size_t at = 0; at < block.size ();)
    {
      size_t token = take_number (block, at, 1);
      size_t n_literals = take_lz4_length (block, at, token >> 4);

      stream.append (block, at, n_literals);
      at += n_literals;
      if (at == block.size ())
        break;
      size_t distance = take_number (block, at, 2);
      for (size_t n = take_lz4_length (block, at, token & 15) + 4; n > 0; n--)
        stream.push_back (stream[stream.size () - distance]);
    }
}

static void
decode_item (Capture &capture)
{
  size_t &at = capture.n_decoded;
  auto type = (QueueType) capture.stream[at];
  size_t body = at + 1, length = 0;

  at += tracy::QueueDataSize[(int) type];
  if (type >= QueueType::StringData || type == QueueType::SingleStringData
      || type == QueueType::SecondStringData)
    length = take_number (capture.stream, at, 2);
  if (type == QueueType::SingleStringData)
    capture.longest_text = std::max (capture.longest_text, length);

  if (type == QueueType::ThreadContext)
    capture.current = take_number (capture.stream, body, 4);
  else if (type == QueueType::ZoneBegin || type == QueueType::ZoneBeginCallstack)
    {
      capture.threads[capture.current].n_begun++;
      capture.locations.insert (take_number (capture.stream, body += 8, 8));
    }
  else if (type == QueueType::ZoneEnd)
    capture.threads[capture.current].n_ended++;
  else if (type == QueueType::CallstackPayload)
    {
      capture.deepest_stack = std::max (capture.deepest_stack, length / 8);
      capture.tops.insert (take_number (capture.stream, body = at, 8));
    }
  else if (type == QueueType::ThreadName)
    capture.threads[take_number (capture.stream, body, 8)].name =
        capture.stream.substr (at, length);
  capture.n_named_zones += type == QueueType::ZoneName;
  capture.n_names += type == QueueType::ThreadName;
  capture.has_ended |= type == QueueType::Terminate;
  at += length;
}

static void
read_block (int fd, Capture &capture)
{
  size_t at = 0;

  append_lz4 (capture.stream, receive (fd, take_number (receive (fd, 4), at, 4)));
  while (capture.n_decoded < capture.stream.size ())
    decode_item (capture);
}

static void
save (const Capture &capture)
{
  FILE *file = fopen ("capture.txt", "w");

  if (file == NULL)
    err (1, "cannot write capture.txt");
  for (const auto &entry : capture.threads)
    fprintf (file, "%s: %ld open of %ld\n", entry.second.name.c_str (),
             entry.second.n_begun - entry.second.n_ended, entry.second.n_begun);
  fprintf (file, "locations: %zu\nnamed zones: %zu\nlongest text: %zu\n", capture.locations.size (),
           capture.n_named_zones, capture.longest_text);
  fprintf (file, "deepest stack: %zu\n", capture.deepest_stack);
  for (size_t top : capture.tops)
    fprintf (file, "top %#zx\n", top);
  fclose (file);
}

int
main (int argc, char **argv)
{
  uint32_t version = tracy::ProtocolVersion;
  Capture capture = {};
  pid_t child;
  int status;

  bring_up_loopback ();
  if (argc < 3 || posix_spawnp (&child, argv[2], NULL, NULL, argv + 2, environ) != 0)
    errx (1, "cannot start the program");

  int fd = connect_to ((int) strtol (argv[1], NULL, 10), child);
  dprintf (1, "connecting\n");
  send_bytes (fd, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize);
  send_bytes (fd, &version, sizeof version);
  receive (fd, 1 + sizeof (tracy::WelcomeMessage));
  while (!capture.has_ended)
    read_block (fd, capture);

  /* As late as a server can ask, when short threads are long gone. */
  for (const auto &entry : capture.threads)
    ask (fd, tracy::ServerQueryThreadString, entry.first);
  while (capture.n_names < capture.threads.size ())
    read_block (fd, capture);
  ask (fd, tracy::ServerQueryTerminate, 0);
  save (capture);
  return waitpid (child, &status, 0) != child || status != 0;
}
