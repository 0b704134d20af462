/* What the importers' tests share, and their main(). */
#include "import/imported.h"

#include "import/checker.h"
#include "io/import/importers.h"

#include <fcntl.h>
#include <unistd.h>

CprofImported *
cprof_imported_from_file (const char *path)
{
  CprofImported *self = g_new0 (CprofImported, 1);
  CprofCatalog *catalog = self->catalog = cprof_catalog_new ();
  g_autoptr (CprofChecker) checker = cprof_checker_new (catalog, TRUE);
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_auto (GStrv) warnings = NULL;
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  CprofTee tee;

  g_assert_cmpint (fd, >=, 0);
  cprof_tee_init (&tee, cprof_checker_input (checker), cprof_summarizer_input (summarizer));
  if (cprof_import (fd, "in", catalog, &tee.sink, NULL, &self->error))
    {
      self->text = cprof_checker_finish (checker);
      self->summary = cprof_summarizer_snapshot (summarizer);
    }
  g_assert_no_errno (close (fd));
  warnings = cprof_catalog_dup_warnings (catalog);
  self->warnings = g_strjoinv ("\n", warnings);
  return self;
}

CprofImported *
cprof_imported_from_bytes (const void *bytes, gssize length)
{
  const char *path = cprof_test_scratch ("in");

  unlink (path);
  g_assert_true (g_file_set_contents_full (path, bytes, length, 0, 0600, NULL));
  return cprof_imported_from_file (path);
}

CprofImported *
cprof_imported_from_json (const char *json)
{
  g_autofree char *text = g_strdelimit (g_strdup (json), "'", '"');

  return cprof_imported_from_bytes (text, -1);
}

void
cprof_imported_free (CprofImported *self)
{
  g_clear_pointer (&self->summary, cprof_summary_unref);
  cprof_catalog_unref (self->catalog);
  g_clear_error (&self->error);
  g_free (self->text);
  g_free (self->warnings);
  g_free (self);
}

static gboolean
is_called (const CprofImported *self, uint32_t site, const char *name)
{
  return g_str_equal (cprof_catalog_site (self->catalog, site)->name, name);
}

const CprofSite *
cprof_imported_site (const CprofImported *self, const char *name)
{
  g_assert_no_error (self->error);
  for (uint32_t i = 0; i < cprof_catalog_n_sites (self->catalog); i++)
    if (is_called (self, i, name))
      return cprof_catalog_site (self->catalog, i);
  g_error ("no site is called %s in:\n%s", name, self->text);
}

const CprofSectionStats *
cprof_imported_section (const CprofImported *self, const char *name)
{
  g_assert_no_error (self->error);
  for (guint i = 0; i < self->summary->sections->len; i++)
    if (is_called (self, g_array_index (self->summary->sections, CprofSectionStats, i).site, name))
      return &g_array_index (self->summary->sections, CprofSectionStats, i);
  g_error ("no section is called %s", name);
}

const CprofEventStats *
cprof_imported_event (const CprofImported *self, const char *name)
{
  g_assert_no_error (self->error);
  for (uint32_t i = 0; i < self->summary->events->len; i++)
    if (g_str_equal (cprof_catalog_event (self->catalog, i)->name, name))
      return &g_array_index (self->summary->events, CprofEventStats, i);
  g_error ("no event is called %s", name);
}

const CprofFunctionStats *
cprof_imported_function (const CprofImported *self, const char *name)
{
  const GArray *functions;

  g_assert_no_error (self->error);
  g_assert_cmpuint (self->summary->events->len, ==, 1);
  functions = g_array_index (self->summary->events, CprofEventStats, 0).functions;
  for (guint i = 0; i < functions->len; i++)
    if (is_called (self, g_array_index (functions, CprofFunctionStats, i).site, name))
      return &g_array_index (functions, CprofFunctionStats, i);
  g_error ("no function is called %s", name);
}

static void
append_id (GString *text, int64_t id, char after)
{
  if (id == CPROF_UNKNOWN)
    g_string_append_printf (text, "?%c", after);
  else
    g_string_append_printf (text, "%" G_GINT64_FORMAT "%c", id, after);
}

char *
cprof_imported_dup_threads (const CprofImported *self)
{
  GString *text = g_string_new (NULL);

  g_assert_no_error (self->error);
  for (uint32_t i = 0; i < cprof_catalog_n_threads (self->catalog); i++)
    {
      const CprofThread *thread = cprof_catalog_thread (self->catalog, i);

      append_id (text, cprof_catalog_process (self->catalog, thread->process)->pid, '/');
      append_id (text, thread->tid, ' ');
      g_string_append_printf (text, "%s\n", thread->name != NULL ? thread->name : "?");
    }
  return g_string_free (text, FALSE);
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  cprof_add_input_tests ();
  cprof_add_binary_tests ();
  cprof_add_chrome_tests ();
  cprof_add_folded_tests ();
  cprof_add_perf_data_tests ();
  cprof_add_perf_script_tests ();
  cprof_add_pprof_tests ();
  cprof_add_perfetto_tests ();
  cprof_add_round_trip_tests ();
  cprof_add_tool_tests ();
  return g_test_run ();
}
