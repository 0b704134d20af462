/* The files that the desktop reads, checked by the desktop's own tools. */
#include "app-tests.h"
#include "sample-trace.h"

#include <glib/gstdio.h>

static void
assert_quiet (CprofTestRun *run)
{
  g_assert_cmpstr (run->out, ==, "");
  g_assert_cmpstr (run->err, ==, "");
  g_assert_cmpint (run->status, ==, 0);
  cprof_test_run_free (run);
}

static void
test_desktop_file (void)
{
  if (cprof_test_needs ("desktop-file-validate"))
    assert_quiet (cprof_test_run ("desktop-file-validate",
                                  cprof_test_built ("data/org.cprof.Viewer.desktop")));
}

static void
test_metainfo (void)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_auto (GStrv) lines = NULL;

  if (!cprof_test_needs ("appstreamcli"))
    return;
  run = cprof_test_run ("appstreamcli", "validate", "--no-net", "--no-color",
                        cprof_test_built ("data/org.cprof.Viewer.metainfo.xml"));
  cprof_assert_contains (run->out, "Validation ");

  /* The project has no home page to name. */
  lines = g_strsplit (run->out, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    if ((g_str_has_prefix (*line, "E:") || g_str_has_prefix (*line, "W:"))
        && strstr (*line, "url-homepage-missing") == NULL)
      g_test_fail_printf ("%s", *line);
}

static void
test_schema (void)
{
  assert_quiet (
      cprof_test_run ("glib-compile-schemas", "--strict", "--dry-run", cprof_test_source ("data")));
}

static void
assert_type (const char *path, const char *type)
{
  g_autofree char *folders = g_strconcat ("XDG_DATA_DIRS=", cprof_test_scratch ("share"), NULL);
  g_autoptr (CprofTestRun) run = cprof_test_run (folders, "GIO_USE_VFS=local", "gio", "info", "-a",
                                                 "standard::content-type", path);

  cprof_assert_contains (run->out, type);
}

static void
test_mime_type (void)
{
  g_autoptr (CprofTestRun) update = NULL;

  if (!cprof_test_needs ("update-mime-database") || !cprof_test_needs ("gio"))
    return;
  g_assert_no_errno (g_mkdir_with_parents (cprof_test_scratch ("share/mime/packages"), 0755));
  g_assert_no_errno (symlink (cprof_test_source ("data/org.cprof.Viewer.mime.xml"),
                              cprof_test_scratch ("share/mime/packages/org.cprof.Viewer.xml")));
  update = cprof_test_run ("update-mime-database", "share/mime");
  g_assert_cmpint (update->status, ==, 0);

  assert_type (cprof_sample_trace_write ("no-extension", NULL), "application/x-cprof-trace");
  assert_type (cprof_test_write ("cut.cprof", "x", -1), "application/x-cprof-trace");
  assert_type (cprof_test_write ("notes", "CPROF\n", -1), "text/plain");
}

void
cprof_add_desktop_tests (void)
{
  g_test_add_func ("/desktop/launcher-is-valid", test_desktop_file);
  g_test_add_func ("/desktop/metainfo-is-valid", test_metainfo);
  g_test_add_func ("/desktop/schema-is-valid", test_schema);
  g_test_add_func ("/desktop/traces-are-told-by-magic-and-extension", test_mime_type);
}
