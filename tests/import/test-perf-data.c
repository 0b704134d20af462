/* Tests how perf.data is read, with scripts that stand in for perf. test-tools.c runs the real one.
 */
#include "import/imported.h"
#include "io/import/importers.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define DATA "PERFILE2 and the rest"
#define PRINT_SAMPLE(time) "echo 'a 1/1 " time ": 7 cycles:      55e64dd9919a f+0x1 (/bin/a)'\n"

/* Makes @script, or with NULL nothing, the only program in PATH. Returns the old PATH. */
static char *
replace_perf (const char *script)
{
  char *old_path = g_strdup (g_getenv ("PATH"));
  g_autofree char *folder = g_path_get_dirname (cprof_test_scratch ("perf"));
  g_autofree char *text = g_strconcat ("#!/bin/sh\n", script, NULL);

  if (script != NULL)
    g_assert_no_errno (g_chmod (cprof_test_write ("perf", text, -1), 0700));
  g_setenv ("PATH", folder, TRUE);
  return old_path;
}

static CprofImported *
import_with (const char *script)
{
  g_autofree char *old_path = replace_perf (script);
  CprofImported *got = cprof_imported_from_bytes (DATA, -1);

  g_setenv ("PATH", old_path, TRUE);
  return got;
}

static void
test_failures (void)
{
  g_autoptr (CprofImported) absent = import_with (NULL);
  g_autoptr (CprofImported) refused = import_with ("echo 'bad\n  header' >&2; exit 1");
  g_autoptr (CprofImported) empty = import_with ("echo '# ========'");
  g_autoptr (CprofImported) partial = import_with (PRINT_SAMPLE ("5.000000") "echo no >&2; exit 1");

  cprof_assert_contains (absent->error->message, "in: this is a perf.data file");
  cprof_assert_contains (absent->error->message, "there is no perf in PATH");
  g_assert_cmpstr (refused->error->message, ==, "in: `perf script` cannot read it: bad header");
  g_assert_error (empty->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_EMPTY);
  g_assert_cmpstr (partial->text, ==, "f 7 @0\n");
  g_assert_cmpstr (partial->warnings, ==,
                   "`perf script` failed, so later samples may be missing: no");
}

static void
test_cut (void)
{
  uint64_t header[13] = { 0, sizeof header, [5] = sizeof header, [6] = 1 };
  g_autoptr (CprofImported) got =
      cprof_imported_from_bytes (memcpy (header, DATA, sizeof *header), sizeof header);

  cprof_assert_contains (got->error->message, "in: this perf.data file is cut off");
}

static void
test_owner (void)
{
  g_autoptr (CprofImported) own = import_with ("echo \"$*\" >&2");
  g_autoptr (CprofImported) other = NULL;
  const char *path = cprof_test_write ("other.data", DATA, -1);

  cprof_assert_contains (own->error->message, "--input");
  g_assert_null (strstr (own->error->message, "--force"));
  if (chown (path, geteuid () + 1, (gid_t) -1) < 0)
    {
      g_test_skip ("only root can give a file away");
      return;
    }
  other = cprof_imported_from_file (path);
  cprof_assert_contains (other->error->message, "only files that belong to you or to root");
}

static gboolean
stop_half_way (double fraction, gpointer data, GError **error)
{
  return cprof_progress_check_flag (fraction, &(int){ fraction > 0.4 && fraction < 0.6 }, error);
}

/* The script stays at the middle of the recording for ever. */
static void
test_progress (void)
{
  g_autofree char *old_path = replace_perf ("echo '# time of first sample : 4.000000'\n"
                                            "echo '# time of last sample : 6.000000'\n"
                                            "while :; do " PRINT_SAMPLE ("5.000000") "done");
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (GError) error = NULL;
  int fd = open (cprof_test_write ("perf.data", DATA, -1), O_RDONLY | O_CLOEXEC);

  cprof_import (fd, "in", catalog, &(CprofSink){ 0 }, &(CprofProgress){ stop_half_way }, &error);
  g_setenv ("PATH", old_path, TRUE);
  g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED);
  g_assert_true (g_close (fd, NULL));
}

void
cprof_add_perf_data_tests (void)
{
  g_test_add_func ("/import/perf-data/says-why-perf-failed", test_failures);
  g_test_add_func ("/import/perf-data/leaves-a-file-of-another-user", test_owner);
  g_test_add_func ("/import/perf-data/says-that-it-is-cut", test_cut);
  g_test_add_func ("/import/perf-data/shows-progress-and-stops", test_progress);
}
