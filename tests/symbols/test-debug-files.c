/* Separate debug files, and files that are not the right ones. */
#include "tests.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>

#define ID_HEX "0123456789abcdef"
#define ID_PATH "debug/.build-id/01/23456789abcdef.debug"
#define WITH_ID "-Wl,--build-id=0x" ID_HEX

static const uint8_t build_id[] = { 0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef };

/* Makes a stripped "program" and its "program.debug". Returns what it prints. */
static const char *
build_split (const char *flags)
{
  return cprof_test_build ("cc -O2 -g %s src/inlined.c -o program;"
                           "objcopy --only-keep-debug program program.debug; strip program;"
                           "objcopy --add-gnu-debuglink=program.debug program; ./program",
                           flags);
}

static CprofModule *
open_by_id (void)
{
  return cprof_module_open (cprof_test_scratch ("program"), build_id, sizeof build_id);
}

static void
assert_named (const char *output)
{
  g_autoptr (CprofModule) module = cprof_test_open_module ("program");

  cprof_test_assert_inlined (module, output);
}

static void
assert_unnamed (const char *output)
{
  g_autoptr (CprofModule) module = cprof_test_open_module ("program");

  cprof_assert_contains (cprof_test_chain (module, cprof_test_probe_address (output, "leaf")),
                         "program+0x");
}

static void
test_debuglink (gconstpointer flags)
{
  const char *output = build_split (flags);

  assert_named (output);
  cprof_test_build ("mkdir .debug; mv program.debug .debug");
  assert_named (output);

  /* Another build's file comes first in the search, and then is the only one. */
  cprof_test_build ("cc -O2 -g -Dmiddle=wrong src/inlined.c -o program.debug");
  assert_named (output);
  cprof_test_build ("rm -r .debug");
  assert_unnamed (output);
}

static void
test_build_id (gconstpointer linker)
{
  g_autofree char *program = g_strconcat ("ld.", linker, NULL);
  g_autofree char *flags = g_strconcat (WITH_ID " -fuse-ld=", linker, NULL);
  g_autofree char *folders = g_strconcat ("/absent::", cprof_test_scratch ("debug"), NULL);
  g_autoptr (CprofModule) module = NULL;
  const char *output;

  if (!cprof_test_needs (program))
    return;
  output = build_split (flags);
  cprof_test_build ("install -D program.debug " ID_PATH "; rm program.debug");
  assert_unnamed (output);
  g_setenv ("CPROF_DEBUG_PATH", folders, TRUE);
  assert_named (output);

  /* The debug file alone is enough once the program has been rebuilt. */
  cprof_test_build ("cc -g -Dmiddle=wrong src/inlined.c -o program");
  module = open_by_id ();
  g_assert_nonnull (module);
  cprof_test_assert_inlined (module, output);
  g_unsetenv ("CPROF_DEBUG_PATH");
}

static void
test_shared_entries (void)
{
  g_autoptr (CprofModule) module = NULL;
  const char *output;

  if (!cprof_test_needs ("dwz"))
    return;
  output = cprof_test_build ("gcc -O2 -g src/inlined.c -o program; cp program twin;"
                             "dwz -m common program twin; ./program");
  assert_named (output);

  cprof_test_build ("gcc -O2 -g -Dleaf=fake src/inlined.c -o a; cp a b; dwz -m common a b");
  module = cprof_test_open_module ("program");
  g_assert_cmpstr (cprof_test_chain (module, cprof_test_probe_address (output, "leaf")), ==,
                   "exported");
}

static void
assert_refused (int error)
{
  CprofModule *module = open_by_id ();

  g_assert_cmpint (errno, ==, error);
  g_assert_null (module);
}

static void
test_wrong_files (void)
{
  assert_refused (ENOENT);
  cprof_test_build ("mkfifo program");
  assert_refused (ENOEXEC);
  cprof_test_build ("rm program; cp src/probe.h program");
  assert_refused (ENOEXEC);
  cprof_test_build ("cc -Wl,--build-id=0x0123456789abcdee src/inlined.c -o program");
  assert_refused (ESTALE);
  cprof_test_build ("cc -Wl,--build-id=none src/inlined.c -o program");
  assert_refused (ESTALE);
}

static void
test_overwritten (void)
{
  const char *output = cprof_test_build ("cc -O2 -g src/inlined.c -o program; cp program large;"
                                         "truncate -s 40M large; ./program");
  g_autoptr (CprofModule) small = cprof_test_open_module ("program");
  g_autoptr (CprofModule) large = cprof_test_open_module ("large");

  cprof_test_assert_inlined (large, output);
  cprof_test_build (": >program; : >large");
  cprof_test_assert_inlined (small, output);
  cprof_assert_contains (cprof_test_chain (large, cprof_test_probe_address (output, "leaf")),
                         "large+0x");
}

static void
test_damaged (void)
{
  const char *output = cprof_test_build ("cc -O2 -g src/inlined.c -o program; ./program");
  uint64_t address = cprof_test_probe_address (output, "leaf");
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree char *image = NULL;
  const char *path = cprof_test_scratch ("damaged");
  size_t n_opened = 0;
  gsize size;

  g_assert_true (g_file_get_contents (cprof_test_scratch ("program"), &image, &size, NULL));
  for (int round = 0; round < 1000; round++)
    {
      g_autofree char *copy = g_memdup2 (image, size);
      g_autoptr (CprofModule) module = NULL;

      for (int i = 0; i < 20; i++)
        copy[g_rand_int_range (random, 0, size)] = (char) g_rand_int (random);
      g_assert_true (g_file_set_contents_full (
          path, copy, round % 10 == 0 ? g_rand_int_range (random, 0, size) : (gssize) size,
          G_FILE_SET_CONTENTS_NONE, 0600, NULL));
      module = cprof_module_open (path, NULL, 0);
      if (module == NULL)
        continue;
      n_opened++;
      g_assert_nonnull (cprof_test_chain (module, address));
      free (cprof_module_resolve_file (module, "src/probe.h", 0));
    }
  g_assert_cmpuint (n_opened, >, 500);
}

/* Answers as a debuginfod server that has one debug file, until its socket is shut down. */
static gpointer
serve (gpointer listener)
{
  g_autofree char *body = NULL;
  gsize size;
  int client;

  g_assert_true (g_file_get_contents (cprof_test_scratch ("served"), &body, &size, NULL));
  while ((client = accept (GPOINTER_TO_INT (listener), NULL, NULL)) >= 0)
    {
      char request[4096] = "";
      gboolean is_found = read (client, request, sizeof request - 1) > 0
                          && g_str_has_prefix (request, "GET /buildid/" ID_HEX "/debuginfo ");

      dprintf (client, "HTTP/1.1 %s\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n",
               is_found ? "200 OK" : "404 Not Found", is_found ? size : 0);
      if (is_found)
        g_assert_cmpint (send (client, body, size, MSG_NOSIGNAL), ==, size);
      close (client);
    }
  return NULL;
}

static void
test_debuginfod (void)
{
  struct sockaddr_in address = { AF_INET, 0, { htonl (INADDR_LOOPBACK) } };
  socklen_t length = sizeof address;
  g_autofree char *url = NULL;
  const char *output;
  GThread *server;
  int listener;

  if (dlopen ("libdebuginfod.so.1", RTLD_LAZY) == NULL)
    {
      g_test_skip ("libdebuginfod is not installed");
      return;
    }
  output = build_split (WITH_ID);
  cprof_test_build ("mv program.debug served");
  assert_unnamed (output);

  listener = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  g_assert_no_errno (bind (listener, (struct sockaddr *) &address, length));
  g_assert_no_errno (listen (listener, 4));
  g_assert_no_errno (getsockname (listener, (struct sockaddr *) &address, &length));
  url = g_strdup_printf ("http://127.0.0.1:%d", ntohs (address.sin_port));
  g_setenv ("DEBUGINFOD_URLS", url, TRUE);
  g_setenv ("DEBUGINFOD_CACHE_PATH", cprof_test_scratch ("cache"), TRUE);
  g_setenv ("no_proxy", "127.0.0.1", TRUE);

  server = g_thread_new ("server", serve, GINT_TO_POINTER (listener));
  assert_named (output);
  shutdown (listener, SHUT_RDWR);
  g_thread_join (server);
  close (listener);
  g_setenv ("DEBUGINFOD_URLS", "", TRUE);
}

void
cprof_test_add_debug_files (void)
{
  g_test_add_data_func ("/symbols/debuglink/is-checked-by-build-id", WITH_ID, test_debuglink);
  g_test_add_data_func ("/symbols/debuglink/is-checked-by-crc", "-Wl,--build-id=none",
                        test_debuglink);
  g_test_add_data_func ("/symbols/found-by-build-id/bfd", "bfd", test_build_id);
  g_test_add_data_func ("/symbols/found-by-build-id/lld", "lld", test_build_id);
  g_test_add_func ("/symbols/follows-dwz-to-the-right-file", test_shared_entries);
  g_test_add_func ("/symbols/refuses-wrong-files", test_wrong_files);
  g_test_add_func ("/symbols/overwritten-file-gives-no-wrong-name", test_overwritten);
  g_test_add_func ("/symbols/survives-damaged-files", test_damaged);
  g_test_add_func ("/symbols/fetches-from-debuginfod", test_debuginfod);
}
