/* Tests what a binary importer is given, with a small format made for the purpose. */
#include "import/imported.h"
#include "io/import/importer.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

/* The magic number, which text decoding would take for UTF-16's mark, and the offset of a title
 * that ends the file. Between them are weights of 32 bits, which fill several windows. */
#define MAGIC "\xff\xfe\r\1"
#define TITLE "toy"
#define N_WEIGHTS 300000
#define HEADER_BYTES 12

static gboolean
sniff_toy (const CprofTextInput *input)
{
  return cprof_slice_starts (cprof_slice (input->next, input->end), MAGIC);
}

static void
read_toy (CprofImporter *importer)
{
  CprofTextInput *input = &importer->input;
  CprofCatalog *catalog = importer->catalog;
  CprofImportSample sample = {
    .time_ns = CPROF_UNKNOWN,
    .stack = cprof_catalog_intern_truncated (catalog),
    .thread = cprof_importer_thread (importer, CPROF_IMPORT_NO_ID, CPROF_IMPORT_NO_ID),
    .event = cprof_catalog_intern_event (catalog, CPROF_IMPORT_EVENT, CPROF_UNIT_COUNT),
  };
  uint64_t title_offset;
  CprofSlice bytes;
  uint32_t weight;

  g_assert_true (cprof_text_input_read_bytes (input, HEADER_BYTES, &bytes));
  memcpy (&title_offset, bytes.start + strlen (MAGIC), sizeof title_offset);
  cprof_text_input_seek (input, title_offset);
  if (cprof_text_input_read_bytes (input, strlen (TITLE), &bytes))
    cprof_catalog_info (catalog)->title = cprof_catalog_intern (catalog, bytes.start, bytes.length);

  cprof_text_input_seek (input, HEADER_BYTES);
  while (cprof_text_input_offset (input) < title_offset
         && cprof_text_input_read_bytes (input, sizeof weight, &bytes))
    {
      memcpy (&weight, bytes.start, sizeof weight);
      sample.weight = weight;
      if (weight == 0)
        cprof_importer_skip (importer, (CprofInputPosition){ cprof_text_input_offset (input) - 3 },
                             "record", "the weight is 0");
      else
        *CPROF_LIST_ADD (&importer->samples) = sample;
      importer->has_content |= weight != 0;
    }
  cprof_importer_push_samples (importer);
}

/* Weight i is i % 200000. @mode is zlib's: "wT" does not compress. */
static const char *
write_toy (const char *mode, uint32_t n_weights, uint64_t title_offset)
{
  const char *path = cprof_test_scratch ("in.txt");
  gzFile file = gzopen (path, mode);

  gzputs (file, MAGIC);
  gzwrite (file, &title_offset, sizeof title_offset);
  for (uint32_t i = 0; i < n_weights; i++)
    gzwrite (file, &(uint32_t){ i % 200000 }, sizeof (uint32_t));
  gzputs (file, TITLE);
  g_assert_cmpint (gzclose (file), ==, Z_OK);
  return path;
}

static CprofImported *
import (const char *path)
{
  static const CprofImportFormat formats[] = {
    { "folded", cprof_folded_sniff, cprof_folded_read, 1 },
    { "toy", sniff_toy, read_toy, 0.9, .is_binary = TRUE },
    { NULL },
  };
  CprofImported *self = g_new0 (CprofImported, 1);
  CprofCatalog *catalog = self->catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_auto (GStrv) warnings = NULL;
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  CprofImporter importer;

  cprof_importer_init (&importer, fd, "in", catalog, cprof_summarizer_input (summarizer), NULL);
  cprof_importer_read (&importer, formats);
  if (cprof_importer_finish (&importer, &self->error))
    self->summary = cprof_summarizer_snapshot (summarizer);
  g_assert_no_errno (close (fd));
  warnings = cprof_catalog_dup_warnings (catalog);
  self->warnings = g_strjoinv ("\n", warnings);
  return self;
}

static void
test_whole (gconstpointer mode)
{
  g_autoptr (CprofImported) toy =
      import (write_toy (mode, N_WEIGHTS, HEADER_BYTES + 4 * N_WEIGHTS));
  g_autoptr (CprofImported) lost = import (write_toy (mode, 3, UINT64_MAX));
  g_autoptr (CprofImported) empty = import (write_toy (mode, 1, HEADER_BYTES + 4));

  g_assert_no_error (toy->error);
  g_assert_cmpstr (cprof_catalog_info (toy->catalog)->format, ==, "toy");
  g_assert_cmpstr (cprof_catalog_info (toy->catalog)->title, ==, TITLE);
  g_assert_cmpfloat (cprof_imported_event (toy, "samples")->weight, ==,
                     199999.0 * 200000 / 2 + 99999.0 * 100000 / 2);
  g_assert_cmpstr (toy->warnings, ==,
                   "byte 13: the weight is 0; skipped 2 records (bytes 13, 800013)");

  g_assert_null (cprof_catalog_info (lost->catalog)->title);
  g_assert_cmpfloat (cprof_imported_event (lost, "samples")->weight, ==, 3);
  cprof_assert_contains (empty->error->message, "in: byte 13: the weight is 0");
}

static void
test_cut_gzip (void)
{
  const char *path = write_toy ("w1", N_WEIGHTS, HEADER_BYTES + 4 * N_WEIGHTS);
  g_autoptr (CprofImported) toy = NULL;

  g_assert_no_errno (truncate (path, 200000));
  toy = import (path);
  g_assert_no_error (toy->error);
  g_assert_cmpuint (cprof_imported_event (toy, "samples")->n_samples, >, 10000);
  g_assert_cmpint (cprof_catalog_info (toy->catalog)->state, ==, CPROF_STATE_CUT);
  cprof_assert_contains (toy->warnings, "the gzip data stops short");
}

static void
test_text (void)
{
  g_autoptr (CprofImported) text = import (cprof_test_write ("in.toy", "\xff\xfem\0 \0007\0", 8));

  g_assert_no_error (text->error);
  g_assert_cmpfloat (cprof_imported_function (text, "m")->total, ==, 7);
}

void
cprof_add_binary_tests (void)
{
  g_test_add_data_func ("/import/binary/plain", "wT", test_whole);
  g_test_add_data_func ("/import/binary/gzipped", "w1", test_whole);
  g_test_add_func ("/import/binary/cut-gzip-keeps-whole-records", test_cut_gzip);
  g_test_add_func ("/import/binary/leaves-text-to-text-formats", test_text);
}
