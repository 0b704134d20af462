/* The libFuzzer target for the readers. A file's content picks its reader, so each of the four is
 * fuzzed from a corpus of its own; see .ci/steps.d/fuzz.sh. */
#include "import/fuzz.h"

#include "analysis/call-tree.h"
#include "import/checker.h"
#include "load/reader.h"
#include "store/store.h"

#include <sys/mman.h>
#include <unistd.h>

/* What the viewer does with a trace first. */
static void
use (CprofStore *store, CprofSummarizer *summarizer)
{
  g_autoptr (CprofTrace) trace = cprof_store_snapshot (store);
  g_autoptr (CprofSummary) summary = cprof_summarizer_snapshot (summarizer);
  g_autoptr (CprofChecker) checker = cprof_checker_new (summary->catalog, FALSE);

  g_assert_true (cprof_trace_replay (trace, NULL, cprof_checker_input (checker), NULL, NULL));
  g_free (cprof_checker_finish (checker));
  for (guint i = 0; i <= MIN (summary->events->len, 2); i++)
    {
      CprofCallTreeOptions options = { .source = i == 0 ? CPROF_SOURCE_SECTIONS : i - 1 };

      cprof_call_tree_unref (cprof_call_tree_new (summary, &options, NULL, NULL));
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  int fd = memfd_create ("trace", MFD_CLOEXEC);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofChecker) checker = cprof_checker_new (catalog, FALSE);
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);
  g_autoptr (GError) error = NULL;
  CprofTee keepers;
  CprofTee all;

  /* perf.data would fuzz perf, so it is read from its second byte. */
  if (size >= 8 && (memcmp (data, "PERFILE2", 8) == 0 || memcmp (data, "2ELIFREP", 8) == 0))
    data++, size--;
  g_assert_cmpint (write (fd, data, size), ==, size);
  cprof_tee_init (&keepers, cprof_store_input (store), cprof_summarizer_input (summarizer));
  if (cprof_read (path, catalog,
                  cprof_tee_init (&all, cprof_checker_input (checker), &keepers.sink), NULL,
                  &error))
    {
      g_assert_no_error (error);
      g_free (cprof_checker_finish (checker));
      use (store, summarizer);
    }
  else
    g_assert_nonnull (strstr (error->message, path));
  close (fd);
  return 0;
}
