/* Tests what all importers share: encodings, gzip, numbers, limits and messages. */
#include "import/imported.h"
#include "io/import/importers.h"
#include "io/import/number.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

static const struct
{
  const char *input;
  const char *text;
} samples[] = {
  { "[\n{\"ph\":\"X\",\"name\":\"café\",\"ts\":0,\"dur\":1}\n]\n", "café@0-1000\n" },
  { "main;café 2\nmain 1\n", "main;café 2\nmain 1\n" },
  { "a 1 5.0: 3 cycles: \n\t1 café (/a)\n\t2 main (/a)\n\n", "main;café 3 @0\n" },
};

static const char *
write_gzip (const void *bytes, size_t length, const char *mode)
{
  const char *path = cprof_test_scratch ("packed");
  gzFile file = gzopen (path, mode);

  g_assert_cmpint (gzwrite (file, bytes, length), ==, length);
  g_assert_cmpint (gzclose (file), ==, Z_OK);
  return path;
}

static void
check_saved_as (const char *text, const char *encoding, const char *expected)
{
  gsize length;
  g_autofree char *bytes = g_convert (text, -1, encoding, "UTF-8", NULL, &length, NULL);
  g_autoptr (CprofImported) plain = cprof_imported_from_bytes (bytes, length);
  g_autoptr (CprofImported) packed = cprof_imported_from_file (write_gzip (bytes, length, "w1"));

  g_assert_no_error (plain->error);
  g_assert_cmpstr (plain->warnings, ==, "");
  g_assert_cmpstr (plain->text, ==, expected);
  g_assert_cmpstr (packed->text, ==, expected);
}

static void
test_saving_changes_nothing (void)
{
  static const char *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE",
                                           "UTF-32BE" };
  static const char *const newlines[] = { "\n", "\r\n", "\r", "\n\n", " \n# note\n// too\n" };

  for (size_t s = 0; s < G_N_ELEMENTS (samples); s++)
    for (size_t n = 0; n < G_N_ELEMENTS (newlines); n++)
      {
        g_autoptr (GString) text = g_string_new ("\uFEFF\n");

        g_string_append (text, samples[s].input);
        g_string_replace (text, "\n", newlines[n], 0);
        for (size_t e = 0; e < G_N_ELEMENTS (encodings); e++)
          {
            check_saved_as (text->str, encodings[e], samples[s].text);
            check_saved_as (g_utf8_next_char (text->str), encodings[e], samples[s].text);
          }
        check_saved_as (g_utf8_next_char (text->str), "WINDOWS-1252", samples[s].text);
      }
}

static void
test_long_files (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  size_t n_comment_bytes;

  while (text->len < 600000)
    g_string_append (text, "# a header that is longer than a window\n");
  n_comment_bytes = text->len;
  for (int i = 0; i < 40000; i++)
    g_string_append_printf (text, "日本;😀😀 %d\n", i);
  check_saved_as (text->str, "UTF-16", text->str + n_comment_bytes);
}

static void
test_gzip_parts_join (void)
{
  g_autoptr (CprofImported) got = NULL;

  write_gzip ("a;b 1\n", 6, "w");
  got = cprof_imported_from_file (write_gzip ("a;c 2\n", 6, "a"));
  g_assert_cmpstr (got->text, ==, "a;b 1\na;c 2\n");
}

static void
test_cut_gzip (void)
{
  const char *path = write_gzip ("a;b 1\na;c 2345\n", 15, "w0");
  g_autoptr (CprofImported) got = NULL;

  /* A header of 10 bytes and one of 5 come before the stored text. */
  g_assert_no_errno (truncate (path, 10 + 5 + 12));
  got = cprof_imported_from_file (path);
  g_assert_cmpstr (got->text, ==, "a;b 1\n");
  cprof_assert_contains (got->warnings, "the gzip data stops short");
  g_assert_cmpint (cprof_catalog_info (got->catalog)->state, ==, CPROF_STATE_CUT);
}

#define BYTES(text) text, sizeof (text) - 1

static void
test_says_what_it_is (void)
{
  static const struct
  {
    const char *bytes;
    size_t length;
    CprofTraceError code;
    const char *message;
  } files[] = {
    { BYTES (""), CPROF_TRACE_ERROR_EMPTY, "in: the file is empty; check" },
    { BYTES ("\n# x\n"), CPROF_TRACE_ERROR_EMPTY, "empty but for comments" },
    { BYTES ("[]"), CPROF_TRACE_ERROR_EMPTY, "trace-event JSON with no events" },
    { BYTES ("{\"traceEvents\":[]}"), CPROF_TRACE_ERROR_EMPTY, "trace-event JSON with no events" },
    { BYTES ("{}"), CPROF_TRACE_ERROR_FOREIGN, "JSON with no \"traceEvents\"" },
    { BYTES ("{\"nodes\":[],\"samples\":[1]}"), CPROF_TRACE_ERROR_INVALID, "\"startTime\"" },
    { BYTES ("{\"nodes\":[],\"startTime\":1}"), CPROF_TRACE_ERROR_EMPTY, "V8 CPU profile has no" },
    { BYTES ("[{\"a\":1}]"), CPROF_TRACE_ERROR_INVALID, "in:1:2: an object has no \"ph\"" },
    { BYTES ("[\n{\"ph\":\"X\",\"ts\":\"x\"}]"), CPROF_TRACE_ERROR_INVALID,
      "in:2:17: \"ts\" is not a number" },
    { BYTES ("{\"a\" 1}"), CPROF_TRACE_ERROR_INVALID, "in:1:6: the JSON is not valid" },
    { BYTES ("heap profile: 1: 8 [1: 8] @ heap/1048576\n"), CPROF_TRACE_ERROR_FOREIGN, "debug=1" },
    { BYTES ("\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), CPROF_TRACE_ERROR_FOREIGN, "PNG picture" },
    { BYTES ("<?xml?>\n<svg>\na;b 1\n"), CPROF_TRACE_ERROR_FOREIGN, "SVG picture" },
    { BYTES ("\177ELF\2\1\1\0"), CPROF_TRACE_ERROR_FOREIGN, "`cprof record" },
    { BYTES ("\n\3\2\1\0\1\2"), CPROF_TRACE_ERROR_FOREIGN, "protobuf" },
    { BYTES ("\1\2\3\4\5"), CPROF_TRACE_ERROR_FOREIGN, "binary data" },
    { BYTES ("MemTotal:       16384000 kB\n"), CPROF_TRACE_ERROR_FOREIGN, "this is text" },
    { BYTES ("Note: this is\nchapter 1\nof a book.\n"), CPROF_TRACE_ERROR_FOREIGN, "this is text" },
    { BYTES ("\x1f\x8b\x08"), CPROF_TRACE_ERROR_INVALID, "gzip data stops short" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autoptr (CprofImported) got = cprof_imported_from_bytes (files[i].bytes, files[i].length);

      g_assert_nonnull (got->error);
      cprof_assert_contains (got->error->message, files[i].message);
      g_assert_error (got->error, CPROF_TRACE_ERROR, (int) files[i].code);
    }
}

static void
test_limits (void)
{
  static const struct
  {
    const char *start;
    char filler;
    size_t length;
    const char *message;
  } files[] = {
    { "a;b 1\n", 'x', 65 << 20, "in:2: a line or an event is longer than the limit of 64 MiB" },
    { "[{\"args\":", '[', 2000, "in:1: the JSON nests deeper than the limit of 1000" },
    { "{\"other\":", '[', 2000, "in:1: the JSON nests deeper than the limit of 1000" },
    { "[", '[', 2000, "in:1: the JSON nests deeper than the limit of 1000" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *text = g_strnfill (files[i].length, files[i].filler);
      g_autoptr (CprofImported) got = NULL;

      for (size_t k = 0; files[i].start[k] != '\0'; k++)
        text[k] = files[i].start[k];
      got = cprof_imported_from_bytes (text, files[i].length);
      g_assert_error (got->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE);
      g_assert_cmpstr (got->error->message, ==, files[i].message);
    }
}

static gboolean
stop_past_half (double fraction, gpointer data, GError **error)
{
  g_assert_true (fraction >= 0 && fraction <= 1);
  if (fraction < 0.5)
    return TRUE;
  g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "stopped");
  return FALSE;
}

static void
test_can_be_stopped (void)
{
  for (size_t s = 0; s < G_N_ELEMENTS (samples); s++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
      g_autoptr (GError) error = NULL;
      int fd;

      while (text->len < 1500000)
        g_string_append (text, samples[s].input);
      fd = open (cprof_test_write ("long", text->str, -1), O_RDONLY | O_CLOEXEC);
      g_assert_false (cprof_import (fd, "long", catalog, &(CprofSink){ 0 },
                                    &(CprofProgress){ stop_past_half }, &error));
      g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED);
      g_assert_cmpint (lseek (fd, 0, SEEK_CUR), <, 1200000);
      close (fd);
    }
}

static void
test_decimals (void)
{
  static const char *const refused[] = {
    "", ".", "-", "1e", "1.2.3", "1,5", "0x10", "1e16", "4611686018427387.904", "1e99999999999"
  };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  int64_t got;

  for (size_t i = 0; i < G_N_ELEMENTS (refused); i++)
    g_assert_false (cprof_parse_scaled ((CprofSlice){ refused[i], strlen (refused[i]) }, 3, &got));

  for (int i = 0; i < 5000; i++)
    {
      int64_t ns = (((int64_t) g_rand_int (random) << 29) ^ g_rand_int (random)) >> i % 60;
      g_autofree char *plain =
          g_strdup_printf ("%" G_GINT64_FORMAT ".%03d", ns / 1000, (int) (ns % 1000));
      g_autofree char *below = g_strconcat (plain, "4999", NULL);
      g_autofree char *above = g_strconcat ("-00", plain, "5", NULL);
      g_autofree char *power = g_strdup_printf ("%" G_GINT64_FORMAT "00e-5", ns);
      const char *texts[] = { plain, below, above, power };
      int64_t values[] = { ns, ns, -ns - 1, ns };

      for (size_t k = 0; k < G_N_ELEMENTS (texts); k++)
        {
          g_assert_true (cprof_parse_scaled ((CprofSlice){ texts[k], strlen (texts[k]) }, 3, &got));
          g_assert_cmpint (got, ==, values[k]);
        }
    }
}

/* 100 stacks of 100,000 frames take little room packed, and hundreds of MB once read. */
static void
test_stops_before_memory_ends (void)
{
  const char *path = cprof_test_scratch ("deep.gz");
  g_autoptr (GString) frames = g_string_new (NULL);
  g_autoptr (CprofTestRun) run = NULL;
  gzFile file;

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  g_test_skip ("a sanitizer's shadow memory does not fit under a limit");
  return;
#endif
  for (int i = 0; i < 100000; i++)
    g_string_append (frames, ";f");
  g_string_append (frames, " 1\n");
  file = gzopen (path, "w1");
  for (int i = 0; i < 100; i++)
    {
      gzprintf (file, "root%d", i);
      g_assert_cmpint (gzputs (file, frames->str), ==, frames->len);
    }
  g_assert_cmpint (gzclose (file), ==, Z_OK);

  run = cprof_test_run ("sh", "-c", "ulimit -d 150000 && exec \"$0\" report deep.gz",
                        cprof_test_built ("cli/cprof"));
  g_assert_cmpint (run->status, ==, 1);
  cprof_assert_contains (run->err, "deep.gz: the file is too large to import in the memory");
}

void
cprof_add_input_tests (void)
{
  g_test_add_func ("/import/input/saving-changes-nothing", test_saving_changes_nothing);
  g_test_add_func ("/import/input/long-wide-files", test_long_files);
  g_test_add_func ("/import/input/gzip-parts-join", test_gzip_parts_join);
  g_test_add_func ("/import/input/cut-gzip-keeps-whole-lines", test_cut_gzip);
  g_test_add_func ("/import/input/says-what-it-is", test_says_what_it_is);
  g_test_add_func ("/import/input/refuses-past-limits", test_limits);
  g_test_add_func ("/import/input/stops-before-memory-ends", test_stops_before_memory_ends);
  g_test_add_func ("/import/input/can-be-stopped", test_can_be_stopped);
  g_test_add_func ("/import/input/decimals-are-exact", test_decimals);
}
