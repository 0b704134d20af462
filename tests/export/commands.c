/* `cprof export` and `cprof view`, run as a user would. */
#include "analysis/palette-file.h"
#include "fixtures.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

static void
test_refuses_wrong_usage (void)
{
  static const char *const cases[][4] = {
    { "-o", "out.bin", "in", "say which --format" },
    { "-f", "png", "in", "no format \"png\"" },
    { "--format=svg", "in", "other", "name one trace" },
    { "--format=svg", "--compress", "in", "--compress is for perfetto, not svg" },
    { "--format=svg", "--source=both", "in", "--source is one of sections, samples" },
    { "--format=svg", "--color-by=size", "in", "--color-by is one of name, module" },
    { "--format=chrome", "--stretch=soon", "in", "--stretch takes a time" },
    { "--format=csv", "--table=x", "in", "--table is one of sections" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofTestRun) run =
          cprof_test_cprof ("export", cases[i][0], cases[i][1], cases[i][2]);

      g_assert_cmpint (run->status, ==, 2);
      cprof_assert_contains (run->err, cases[i][3]);
    }
}

static GBytes *
gunzip (const char *name)
{
  gzFile file = gzopen (cprof_test_scratch (name), "r");
  GByteArray *bytes = g_byte_array_new ();
  guint8 piece[4096];
  int length;

  g_assert_nonnull (file);
  g_assert_false (gzdirect (file));
  while ((length = gzread (file, piece, sizeof piece)) > 0)
    g_byte_array_append (bytes, piece, length);
  g_assert_cmpint (gzclose (file), ==, Z_OK);
  return g_byte_array_free_to_bytes (bytes);
}

static void
test_gzips_by_name (void)
{
  static const char *const names[][2] = { { "a.json", "a.json.gz" },
                                          { "a.vl.json", "a.vl.json.GZ" } };
  g_autoptr (CprofTestRun) merged = NULL;
  g_autoptr (CprofTestRun) folded = NULL;
  g_autoptr (CprofTestRun) failed = NULL;
  g_autoptr (CprofTestRun) pprof = NULL;
  g_autoptr (GBytes) profile = NULL;

  cprof_test_write ("in", "a;b 1\n", -1);
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (CprofTestRun) plain = cprof_test_cprof ("export", "-o", names[i][0], "in");
      g_autoptr (CprofTestRun) packed = cprof_test_cprof ("export", "-o", names[i][1], "in");
      g_autoptr (GBytes) got = gunzip (names[i][1]);
      g_autofree char *expected = NULL;
      gsize length;

      g_assert_cmpint (plain->status | packed->status, ==, 0);
      g_assert_true (
          g_file_get_contents (cprof_test_scratch (names[i][0]), &expected, &length, NULL));
      g_assert_cmpmem (g_bytes_get_data (got, NULL), g_bytes_get_size (got), expected, length);
    }

  merged = cprof_test_cprof ("merge", "-o", "a.cprof.gz", "in");
  g_assert_cmpint (merged->status, ==, 0);
  g_bytes_unref (gunzip ("a.cprof.gz"));
  folded = cprof_test_cprof ("export", "-f", "folded", "a.cprof.gz");
  g_assert_cmpstr (folded->out, ==, "a;b 1\n");

  /* A profile is gzipped only once. */
  pprof = cprof_test_cprof ("export", "-o", "a.pb.gz", "in");
  g_assert_cmpint (pprof->status, ==, 0);
  profile = gunzip ("a.pb.gz");
  g_assert_cmpint (memcmp (g_bytes_get_data (profile, NULL), "\x1f\x8b", 2), !=, 0);

  failed = cprof_test_cprof ("export", "-o", "b.json.gz", "absent");
  g_assert_cmpint (failed->status, ==, 1);
  g_assert_false (g_file_test (cprof_test_scratch ("b.json.gz"), G_FILE_TEST_EXISTS));
}

static void
test_failure_keeps_the_target (void)
{
  static const char *const cases[][3] = {
    { "--title=x", "absent", "absent" },
    { "--source=sections", "in", "no sections" },
    { "--event=cycles", "in", "no samples of \"cycles\"; its events are " },
    { "--title=x", "out", "would replace the trace itself" },
  };

  cprof_test_write ("in", "a;b 1\n", -1);
  cprof_test_write ("out", "old 1\n", -1);
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
      {
        g_autoptr (CprofTestRun) run =
            cprof_test_cprof ("export", "-f", format->name, "-o", "out", cases[i][0], cases[i][1]);
        g_autofree char *kept = cprof_fixture_dup_file (cprof_test_scratch ("out"));

        g_assert_cmpint (run->status, ==, 1);
        cprof_assert_contains (run->err, cases[i][2]);
        g_assert_cmpstr (kept, ==, "old 1\n");
      }
}

static void
test_limits_to_a_range_and_threads (void)
{
  const char *path = cprof_fixture_save (cprof_fixture_everything (), "all.cprof");
  g_autofree char *range = cprof_fixture_dup_output (cprof_test_cprof (
      "export", "-f", "folded", "--source=sections", "--from=2us", "--to=4us", path));
  g_autofree char *thread = cprof_fixture_dup_output (
      cprof_test_cprof ("export", "-f", "folded", "--thread=work*", path));

  g_assert_cmpstr (range, ==, "outer 1000\nouter;mark 1\nouter;next 999\n");
  g_assert_cmpstr (thread, ==, "stuck 5000\n");
}

static void
test_says_what_it_cannot_select (void)
{
  const char *path = cprof_test_write ("in.folded", "a;b 1\n", -1);
  g_autoptr (CprofTestRun) range = cprof_test_cprof ("export", "-f", "folded", "--from=1s", path);
  g_autoptr (CprofTestRun) event =
      cprof_test_cprof ("export", "-f", "csv", "--table=functions", "--event=cycles", path);

  g_assert_cmpstr (range->out, ==, "a;b 1\n");
  cprof_assert_contains (range->err, "do not apply to samples without times");
  g_assert_cmpint (event->status, ==, 1);
  cprof_assert_contains (event->err, "no samples of \"cycles\"");
}

static void
test_uses_the_saved_colors (void)
{
  const CprofColorRule rule = { "hot", 0x123456 };
  g_autoptr (CprofPalette) palette = cprof_palette_new (CPROF_COLOR_BY_RULES, &rule, 1);
  const char *path = cprof_test_write ("in.folded", "main;hot 1\n", -1);
  g_autofree char *saved = NULL;
  g_autofree char *other = NULL;

  g_assert_true (cprof_palette_save (palette, NULL, NULL));
  saved = cprof_fixture_dup_output (cprof_test_cprof ("export", "-f", "svg", path));
  other =
      cprof_fixture_dup_output (cprof_test_cprof ("export", "-f", "svg", "--color-by=name", path));
  cprof_assert_contains (saved, "#123456");
  cprof_assert_contains (saved, "<title>in.folded</title>");
  g_assert_null (strstr (other, "#123456"));
}

static void
test_copes_with_a_very_deep_stack (void)
{
  static const char *const cut[] = { "perfetto", "chrome", "svg", "vega-lite", "html", NULL };
  g_autoptr (GString) stack = g_string_new ("main");
  g_autofree char *again = NULL;
  g_autofree char *listing = NULL;
  CprofTestRun *decoded;

  for (int i = 1; i < 100000; i++)
    g_string_append_printf (stack, ";f%d", i % 100);
  cprof_test_write ("deep", g_string_append (stack, " 7\n")->str, -1);
  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    {
      g_autoptr (CprofTestRun) run =
          cprof_test_cprof ("export", "-f", format->name, "-o", format->name, "deep");

      g_assert_cmpint (run->status, ==, 0);
      g_assert_cmpint (strstr (run->err, "cut at a depth of") != NULL, ==,
                       g_strv_contains (cut, format->name));
    }
  again = cprof_fixture_dup_file (cprof_test_scratch ("folded"));
  g_assert_true (g_str_equal (again, stack->str));

  if ((decoded = cprof_fixture_read_perfetto ("perfetto")) == NULL)
    return;
  listing = cprof_fixture_dup_output (decoded);
  cprof_assert_contains (listing, "slice 0-7000 depth 511 ");
  cprof_assert_contains (listing, ";f98;f99 samples=7\n");
}

static void
test_pages_name_only_web_addresses (void)
{
  const char *cprof = cprof_test_built ("cli/cprof");
  const char *path = cprof_test_write ("in.folded", "a;b 1\n", -1);
  g_autofree char *page = cprof_fixture_dup_output (
      cprof_test_run ("CPROF_PERFETTO_URL=", cprof, "export", "-f", "html", path));
  g_autoptr (CprofTestRun) run =
      cprof_test_run ("CPROF_PERFETTO_URL=javascript:1", cprof, "export", "-f", "html", path);

  cprof_assert_contains (page, "data-perfetto-url=\"https://ui.perfetto.dev\"");
  g_assert_cmpint (run->status, ==, 1);
  cprof_assert_contains (run->err, "CPROF_PERFETTO_URL must start with http");
}

static void
write_program (const char *name, const char *content, gssize length)
{
  g_assert_no_errno (chmod (cprof_test_write (name, content, length), 0755));
}

static void
test_view_finds_the_viewer (void)
{
  static const char *const places[] = { "path/cprof-viewer", "viewer/cprof-viewer",
                                        "cli/cprof-viewer" };
  g_autofree char *search = g_strconcat ("PATH=", cprof_test_scratch ("path"), NULL);
  g_autoptr (CprofTestRun) without = NULL;
  g_autofree char *program = NULL;
  gsize length;

  g_assert_true (g_file_get_contents (cprof_test_built ("cli/cprof"), &program, &length, NULL));
  g_assert_no_errno (mkdir (cprof_test_scratch ("cli"), 0755));
  g_assert_no_errno (mkdir (cprof_test_scratch ("viewer"), 0755));
  g_assert_no_errno (mkdir (cprof_test_scratch ("path"), 0755));
  write_program ("cli/cprof", program, (gssize) length);
  without = cprof_test_run (search, cprof_test_scratch ("cli/cprof"), "view", "a");
  g_assert_cmpint (without->status, ==, 1);
  cprof_assert_contains (without->err, "cprof-viewer is not installed");

  /* Each place wins over those before it. */
  for (size_t i = 0; i < G_N_ELEMENTS (places); i++)
    {
      g_autofree char *expected =
          g_strconcat (places[i], "|--from=1s|--thread=a b|x y|-|./-z|", NULL);
      g_autofree char *out = NULL;

      write_program (places[i], "#!/bin/sh\nprintf '%s|' \"$0\" \"$@\"\n", -1);
      out = cprof_fixture_dup_output (cprof_test_run (search, cprof_test_scratch ("cli/cprof"),
                                                      "view", "--from=1s", "--thread=a b", "--",
                                                      "x y", "-", "-z"));
      g_assert_true (g_str_has_suffix (out, expected));
    }
}

/* Returns a socket to the test's own server. */
static int
connect_to (GUri *url)
{
  struct sockaddr_in address = { AF_INET,
                                 htons (g_uri_get_port (url)),
                                 { htonl (INADDR_LOOPBACK) } };
  int fd = socket (AF_INET, SOCK_STREAM, 0);

  g_assert_no_errno (connect (fd, (struct sockaddr *) &address, sizeof address));
  return fd;
}

static char *
dup_reply (GUri *url, const char *method, const char *path)
{
  int fd = connect_to (url);
  GString *reply = g_string_new (NULL);
  char bytes[4096];

  dprintf (fd, "%s %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", method, path);
  for (ssize_t n; (n = read (fd, bytes, sizeof bytes)) > 0;)
    g_string_append_len (reply, bytes, n);
  close (fd);
  return g_string_free (reply, FALSE);
}

static void
test_view_serves_once (void)
{
  const char *argv[] = { cprof_test_built ("cli/cprof"), "view", "--perfetto",
                         cprof_test_write ("in.folded", "a;b 1\n", -1), NULL };
  const char *const wrong[][2] = { { "GET", "/" }, { "GET", "/favicon.ico" }, { "HEAD", NULL } };
  /* The browser passes on the address that it is given. */
  g_auto (GStrv) environment = g_environ_setenv (
      g_get_environ (), "BROWSER", "absent-browser:sh -c 'echo \"$0\" > opened'", TRUE);
  g_autofree char *page = NULL;
  g_autoptr (GUri) url = NULL;
  char printed[128], opened[128];
  int out, idle, status;
  FILE *stream;
  GPid pid;

  g_assert_no_errno (mkfifo (cprof_test_scratch ("opened"), 0600));
  g_assert_true (g_spawn_async_with_pipes (cprof_test_scratch ("."), (char **) argv, environment,
                                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                           NULL, NULL, &pid, NULL, &out, NULL, NULL));
  stream = fdopen (out, "r");
  g_assert_nonnull (fgets (printed, sizeof printed, stream));
  fclose (stream);
  stream = fopen (cprof_test_scratch ("opened"), "r");
  g_assert_nonnull (fgets (opened, sizeof opened, stream));
  fclose (stream);
  g_assert_cmpstr (opened, ==, printed);
  g_assert_true (
      g_regex_match_simple ("^http://127\\.0\\.0\\.1:\\d+/[0-9a-f]{32}$", printed, 0, 0));

  url = g_uri_parse (g_strchomp (printed), G_URI_FLAGS_NONE, NULL);
  idle = connect_to (url);
  for (size_t i = 0; i < G_N_ELEMENTS (wrong); i++)
    {
      g_autofree char *reply =
          dup_reply (url, wrong[i][0], wrong[i][1] != NULL ? wrong[i][1] : g_uri_get_path (url));

      g_assert_true (g_str_has_prefix (reply, "HTTP/1.1 404 "));
      g_assert_true (g_str_has_suffix (reply, "\r\n\r\n"));
    }
  page = dup_reply (url, "GET", g_uri_get_path (url));
  g_assert_true (g_str_has_prefix (page, "HTTP/1.1 200 "));
  g_assert_true (g_str_has_suffix (page, "</html>\n"));
  g_assert_null (strstr (page, "Cross-Origin-Opener-Policy"));
  g_assert_cmpint (waitpid (pid, &status, 0), ==, pid);
  g_assert_cmpint (status, ==, 0);
  close (idle);
}

void
cprof_add_command_tests (void)
{
  g_test_add_func ("/export/command/refuses-wrong-usage", test_refuses_wrong_usage);
  g_test_add_func ("/export/command/gzips-a-name-that-ends-in-gz", test_gzips_by_name);
  g_test_add_func ("/export/command/failure-keeps-the-target", test_failure_keeps_the_target);
  g_test_add_func ("/export/command/limits-to-a-range-and-threads",
                   test_limits_to_a_range_and_threads);
  g_test_add_func ("/export/command/says-what-it-cannot-select", test_says_what_it_cannot_select);
  g_test_add_func ("/export/command/uses-the-saved-colors", test_uses_the_saved_colors);
  g_test_add_func ("/export/command/copes-with-a-very-deep-stack",
                   test_copes_with_a_very_deep_stack);
  g_test_add_func ("/export/command/pages-name-only-web-addresses",
                   test_pages_name_only_web_addresses);
  g_test_add_func ("/export/view/finds-the-viewer", test_view_finds_the_viewer);
  g_test_add_func ("/export/view/serves-once", test_view_serves_once);
}
