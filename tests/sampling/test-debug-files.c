/* Debug files that are not at hand: in a container, or on a slow debuginfod server. */
#include "tests.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

static void
test_container (void)
{
  g_autoptr (CprofTestRun) trial = NULL;
  g_autoptr (Profile) profile = NULL;
  g_autofree char *pid = NULL;
  Background program;

  if (!cprof_test_needs_perf ())
    return;
  cprof_test_shell ("mkdir inside; objcopy --only-keep-debug '%s' app.debug; strip -o app '%s';"
                    "objcopy --add-gnu-debuglink=app.debug app",
                    WORKLOAD, WORKLOAD);
  trial = cprof_test_run ("sh", "-c", "unshare -rm mount -t tmpfs none inside");
  if (trial->status != 0)
    {
      g_test_skip ("mount namespaces are not allowed");
      return;
    }

  program = cprof_test_start ("/bin/sh", "-c",
                              "exec unshare -rm sh -ec 'mount -t tmpfs none inside;"
                              "mv app app.debug inside; exec inside/app forever'");
  pid = cprof_test_read_line (&program);
  profile = cprof_test_profile (CPROF, "record", "-p", pid, "--duration", "0.5");
  kill (program.pid, SIGKILL);
  cprof_test_finish (&program);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;run_forever;*"), >, 0);
}

/* Points debuginfod at a new socket on loopback, and returns it. Skips the test and returns -1 if
 * libdebuginfod is absent. */
static int
listen_for_downloads (void)
{
  struct sockaddr_in address = { AF_INET, 0, { htonl (INADDR_LOOPBACK) } };
  socklen_t length = sizeof address;
  g_autofree char *url = NULL;
  int listener;

  if (dlopen ("libdebuginfod.so.1", RTLD_LAZY) == NULL)
    {
      g_test_skip ("libdebuginfod is not installed");
      return -1;
    }
  listener = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  g_assert_no_errno (bind (listener, (struct sockaddr *) &address, length));
  g_assert_no_errno (listen (listener, 4));
  g_assert_no_errno (getsockname (listener, (struct sockaddr *) &address, &length));
  url = g_strdup_printf ("http://127.0.0.1:%d", ntohs (address.sin_port));
  g_setenv ("DEBUGINFOD_URLS", url, TRUE);
  g_setenv ("DEBUGINFOD_CACHE_PATH", cprof_test_scratch ("cache"), TRUE);
  g_setenv ("no_proxy", "127.0.0.1", TRUE);
  return listener;
}

static void
await_line (Background *command, const char *part)
{
  for (gboolean is_found = FALSE; !is_found;)
    {
      g_autofree char *line = cprof_test_read_line (command);

      is_found = strstr (line, part) != NULL;
    }
}

static void
test_download_is_shown_and_skipped (void)
{
  g_autoptr (Profile) profile = NULL;
  int listener = listen_for_downloads ();
  Background record;
  int client;

  if (listener < 0)
    return;
  cprof_test_shell ("strip -g -o app '%s'", WORKLOAD);
  record = cprof_test_start ("/bin/sh", "-c", "exec \"$0\" record ./app spin 200 2>&1", CPROF);
  g_setenv ("DEBUGINFOD_URLS", "", TRUE);

  /* The server stalls after one byte. */
  client = accept (listener, NULL, NULL);
  dprintf (client, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n.", 3 << 20);
  await_line (&record, "0.0 of 3.0 MiB (Ctrl-C skips)");
  kill (-record.pid, SIGINT);
  await_line (&record, "skipping the downloads");
  await_line (&record, "wrote");
  cprof_test_finish (&record);
  close (client);
  close (listener);

  /* The names must be in the trace, from the symbol table. */
  cprof_test_shell ("rm app");
  profile = cprof_test_load (TRACE);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;run_spin*"), >, 0);
}

static void
test_reader_shows_download (void)
{
  Background annotate;
  int listener, client;

  cprof_test_shell ("strip -g -o app '%s'; '%s' record ./app spin 200", WORKLOAD, CPROF);
  if ((listener = listen_for_downloads ()) < 0)
    return;
  annotate = cprof_test_start ("/usr/bin/python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
                               CPROF, "annotate", "--asm", "run_spin", TRACE);
  g_setenv ("DEBUGINFOD_URLS", "", TRUE);

  client = accept (listener, NULL, NULL);
  await_line (&annotate, "downloading debug information");
  close (listener);
  close (client);
  cprof_test_finish (&annotate);
}

static void
test_host_never_downloads (void)
{
  g_autoptr (Profile) profile = NULL;
  GPollFD listener = { -1, G_IO_IN };

  if (!cprof_test_needs_perf () || (listener.fd = listen_for_downloads ()) < 0)
    return;
  cprof_test_shell ("strip -g -o app '%s'; CPROF_OUTPUT=trace.cprof ./app careless", SELF);
  g_setenv ("DEBUGINFOD_URLS", "", TRUE);
  g_assert_cmpint (g_poll (&listener, 1, 0), ==, 0);
  close (listener.fd);
  profile = cprof_test_load (TRACE);
  g_assert_cmpfloat (cprof_test_cpu_ms (profile, "*;in_new_thread*"), >, 0);
}

void
cprof_test_add_debug_files (void)
{
  g_test_add_func ("/sampling/debug-files/found-in-a-container", test_container);
  g_test_add_func ("/sampling/debug-files/download-is-shown-and-skipped",
                   test_download_is_shown_and_skipped);
  g_test_add_func ("/sampling/debug-files/reader-shows-its-download", test_reader_shows_download);
  g_test_add_func ("/sampling/debug-files/host-never-downloads", test_host_never_downloads);
}
