/* The server that gives one page to one browser. */
#include "io/export/handoff.h"

#include "io/export/writer.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

/* Browsers open connections ahead of need, and leave them idle. */
#define MAX_CLIENTS 16
#define POLL_MS 50

typedef struct
{
  int fd;            /* -1 where there is no client */
  char request[512]; /* its start; the rest is not kept */
  size_t request_length;
  uint32_t last_bytes; /* of the request, to see the blank line that ends it */
  char *header;        /* of the reply; NULL until the request is whole */
  uint64_t reply_length;
  uint64_t n_sent;
} Client;

struct CprofHandoff
{
  int page; /* a file with no name */
  uint64_t page_length;
  int listener;
  char *url;
  const char *path; /* the end of the url */
  Client clients[MAX_CLIENTS];
  unsigned n_accepted;
};

/* Reports errno. */
static gboolean
fail (const char *action, GError **error)
{
  int code = errno;

  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), "cannot %s: %s", action,
               g_strerror (code));
  return FALSE;
}

static gboolean
drain_to_page (const char *bytes, size_t length, gboolean is_last, gpointer data, GError **error)
{
  CprofHandoff *self = data;

  for (size_t done = 0; done < length;)
    {
      ssize_t n = TEMP_FAILURE_RETRY (write (self->page, bytes + done, length - done));

      if (n < 0)
        return fail ("keep the page in the temporary folder", error);
      done += (size_t) n;
    }
  self->page_length += length;
  return TRUE;
}

static gboolean
start_listening (CprofHandoff *self, GError **error)
{
  struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl (INADDR_LOOPBACK) } };
  socklen_t length = sizeof address;
  guint64 secret[2];

  /* Other users of the machine can reach the port, so the path is what keeps the trace private. */
  if (TEMP_FAILURE_RETRY (getrandom (secret, sizeof secret, 0)) != sizeof secret)
    return fail ("get random numbers", error);
  self->listener = socket (AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (self->listener < 0 || bind (self->listener, (struct sockaddr *) &address, length) != 0
      || listen (self->listener, MAX_CLIENTS) != 0
      || getsockname (self->listener, (struct sockaddr *) &address, &length) != 0)
    return fail ("listen on 127.0.0.1", error);

  self->url =
      g_strdup_printf ("http://127.0.0.1:%u/%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
                       ntohs (address.sin_port), secret[0], secret[1]);
  self->path = strrchr (self->url, '/');
  return TRUE;
}

CprofHandoff *
cprof_handoff_new (const CprofExportInput *input, const CprofExportOptions *options,
                   char ***warnings, GError **error)
{
  g_autoptr (CprofHandoff) self = g_new0 (CprofHandoff, 1);
  g_autoptr (CprofOutput) output = cprof_output_new (drain_to_page, self, NULL);
  g_autofree char *name = g_build_filename (g_get_tmp_dir (), "cprof-XXXXXX", NULL);

  for (int i = 0; i < MAX_CLIENTS; i++)
    self->clients[i].fd = -1;
  self->listener = -1;
  self->page = g_mkstemp_full (name, O_RDWR | O_CLOEXEC, 0600);
  if (self->page < 0)
    {
      fail ("make a file in the temporary folder", error);
      return NULL;
    }
  unlink (name);

  if (!start_listening (self, error)
      || !cprof_export_run (&cprof_handoff_writer, input, options, output, warnings, error))
    return NULL;
  return g_steal_pointer (&self);
}

const char *
cprof_handoff_url (const CprofHandoff *self)
{
  return self->url;
}

static void
drop_client (Client *client)
{
  if (client->fd >= 0)
    close (client->fd);
  g_free (client->header);
  *client = (Client){ .fd = -1 };
}

static gboolean
asks_for_page (const CprofHandoff *self, const Client *client)
{
  g_autofree char *expected = g_strdup_printf ("GET %s ", self->path);
  char difference = 0;

  /* In constant time, so that the path cannot be found a digit at a time. */
  for (size_t i = 0; expected[i] != '\0'; i++)
    difference |= (char) (expected[i] ^ client->request[i]);
  return difference == 0;
}

static void
start_reply (const CprofHandoff *self, Client *client)
{
  gboolean is_found = asks_for_page (self, client);
  uint64_t length = is_found ? self->page_length : 0;

  client->header = g_strdup_printf ("HTTP/1.1 %s\r\n"
                                    "Content-Type: text/html; charset=utf-8\r\n"
                                    "Content-Length: %" G_GUINT64_FORMAT "\r\n"
                                    "Cache-Control: no-store\r\n"
                                    "Connection: close\r\n\r\n",
                                    is_found ? "200 OK" : "404 Not Found", length);
  client->reply_length = strlen (client->header) + length;
}

static void
receive (const CprofHandoff *self, Client *client)
{
  char bytes[4096];
  ssize_t n = recv (client->fd, bytes, sizeof bytes, 0);

  if (n == 0 || (n < 0 && errno != EAGAIN && errno != EINTR))
    drop_client (client);
  for (ssize_t i = 0; i < n && client->header == NULL; i++)
    {
      if (client->request_length < sizeof client->request)
        client->request[client->request_length++] = bytes[i];
      if (bytes[i] != '\r')
        client->last_bytes = client->last_bytes << 8 | (guchar) bytes[i];
      if ((client->last_bytes & 0xffff) == ('\n' << 8 | '\n'))
        start_reply (self, client);
    }
}

/* Returns TRUE once the whole page has gone out. */
static gboolean
reply (const CprofHandoff *self, Client *client)
{
  size_t header_length = strlen (client->header);
  char bytes[32 * 1024];
  ssize_t n;

  if (client->n_sent < header_length)
    n = send (client->fd, client->header + client->n_sent, header_length - client->n_sent,
              MSG_NOSIGNAL);
  else if ((n = pread (self->page, bytes, sizeof bytes, (off_t) (client->n_sent - header_length)))
           > 0)
    n = send (client->fd, bytes, (size_t) n, MSG_NOSIGNAL);

  if (n > 0)
    client->n_sent += (uint64_t) n;
  if (client->n_sent == client->reply_length || n == 0
      || (n < 0 && errno != EAGAIN && errno != EINTR))
    {
      gboolean has_page = client->n_sent == header_length + self->page_length;

      drop_client (client);
      return has_page;
    }
  return FALSE;
}

static gboolean
is_getting_page (const Client *client)
{
  return client->header != NULL && client->reply_length > strlen (client->header);
}

/* A new client takes the place of the oldest that is not getting the page. */
static gboolean
accept_client (CprofHandoff *self, GError **error)
{
  int fd = accept4 (self->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

  if (fd < 0)
    return (errno != EMFILE && errno != ENFILE) || fail ("accept a connection", error);
  for (int i = 0; i < MAX_CLIENTS; i++)
    {
      Client *client = &self->clients[self->n_accepted++ % MAX_CLIENTS];

      if (!is_getting_page (client))
        {
          drop_client (client);
          client->fd = fd;
          return TRUE;
        }
    }
  close (fd);
  return TRUE;
}

static void
stop_listening (CprofHandoff *self)
{
  for (int i = 0; i < MAX_CLIENTS; i++)
    drop_client (&self->clients[i]);
  if (self->listener >= 0)
    close (g_steal_fd (&self->listener));
}

gboolean
cprof_handoff_serve (CprofHandoff *self, const CprofProgress *progress, GError **error)
{
  while (self->listener >= 0)
    {
      struct pollfd fds[MAX_CLIENTS + 1] = { [MAX_CLIENTS] = { self->listener, POLLIN } };

      if (!cprof_progress_update (progress, -1, error))
        return FALSE;
      for (int i = 0; i < MAX_CLIENTS; i++)
        fds[i] = (struct pollfd){ self->clients[i].fd, self->clients[i].header ? POLLOUT : POLLIN };
      if (poll (fds, G_N_ELEMENTS (fds), POLL_MS) < 0 && errno != EINTR)
        return fail ("wait for the browser", error);

      for (int i = 0; i < MAX_CLIENTS && self->listener >= 0; i++)
        if (fds[i].revents != 0 && self->clients[i].header == NULL)
          receive (self, &self->clients[i]);
        else if (fds[i].revents != 0 && reply (self, &self->clients[i]))
          stop_listening (self);
      if (self->listener >= 0 && fds[MAX_CLIENTS].revents != 0 && !accept_client (self, error))
        return FALSE;
    }
  return TRUE;
}

void
cprof_handoff_free (CprofHandoff *self)
{
  stop_listening (self);
  if (self->page >= 0)
    close (self->page);
  g_free (self->url);
  g_free (self);
}
