/* Finding, reading and weighing source files, and the editor's arguments. */
#include "app-tests.h"
#include "sample-trace.h"
#include "source/editor.h"
#include "source/source-file.h"

#include <sys/stat.h>

static CprofSourceFile *
load (CprofCatalog *catalog, const char *recorded, const char *from, const char *to)
{
  GVariant *rules = from != NULL ? g_variant_new_parsed ("[(%s, %s)]", from, to)
                                 : g_variant_new_parsed ("@a(ss) []");
  g_autoptr (CprofSourceLocator) locator =
      cprof_source_locator_new (catalog, cprof_test_scratch ("traces/run.cprof"), rules);

  return cprof_source_file_find (locator, recorded);
}

static void
assert_finds (CprofCatalog *catalog, const char *recorded, const char *from, const char *to,
              const char *expected)
{
  g_autoptr (CprofSourceFile) file = load (catalog, recorded, from, to);

  g_assert_cmpstr (file->path, ==, expected);
}

static char *
read_back (const char *bytes, size_t length)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSourceFile) file =
      load (catalog, cprof_test_write ("a.c", bytes, length), NULL, NULL);

  return g_steal_pointer (&file->text);
}

static void
test_reads_any_encoding (void)
{
  static const struct
  {
    const char *bytes;
    size_t length;
    const char *text;
  } cases[] = {
#define CASE(bytes, text) { bytes, sizeof (bytes) - 1, text }
    CASE ("gr\xc3\xbcn\r\n", "grün\r\n"),
    CASE ("\xef\xbb\xbfgr\xc3\xbcn", "grün"),
    CASE ("int gr\xfcn = 1000;", "int grün = 1000;"),
    CASE ("gr\xfcn", "grün"),
    CASE ("\xff\xfeg\0r\0\xfc\0n\0", "grün"),
    CASE ("\xfe\xff\0g\0r\0\xfc\0n", "grün"),
    CASE ("x\u2029y", "x\u2424y"),
    CASE ("", ""),
  };
  g_autofree char *lines = g_strnfill (100000, '\n');
  g_autofree char *late = g_strconcat (lines, "gr\xfcn", NULL);
  g_autofree char *late_text = read_back (late, strlen (late));

  g_assert_cmpstr (late_text + strlen (lines), ==, "grün");
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = read_back (cases[i].bytes, cases[i].length);

      g_assert_cmpstr (text, ==, cases[i].text);
    }
}

static void
test_editor_arguments (void)
{
  static const struct
  {
    const char *command;
    const char *expected[5];
  } cases[] = {
    { "ed +%l %f", { "ed", "+12", "/a b/$(x);%l'.c" } },
    { "'my editor' --goto %f:%l", { "my editor", "--goto", "/a b/$(x);%l'.c:12" } },
    { "ed 100%% %x", { "ed", "100%", "%x", "/a b/$(x);%l'.c" } },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GStrv) argv = cprof_editor_expand (cases[i].command, "/a b/$(x);%l'.c", 12, NULL);

      g_assert_cmpstrv (argv, cases[i].expected);
    }
  g_assert_null (cprof_editor_expand ("ed 'open", "/a.c", 1, NULL));
}

static void
test_editor_presets (void)
{
  for (const CprofEditor *editor = cprof_editors; editor->name != NULL; editor++)
    {
      g_auto (GStrv) argv = cprof_editor_expand (editor->command, "-x.c", 4711, NULL);
      g_autofree char *line = g_strjoinv (" ", argv);

      cprof_assert_contains (line, "4711");
      cprof_assert_contains (line, "/-x.c");
    }
}

static void
test_infers_rules (void)
{
  static const char *const cases[][4] = {
    { "/ci/job/src/a.c", "/home/me/app/src/a.c", "/ci/job", "/home/me/app" },
    { "/src/a.c", "/home/me/src/a.c", "/src", "/home/me/src" },
    { "../src/a.c", "/home/me/app/src/a.c", "..", "/home/me/app" },
    { "src/a.c", "/home/me/app/src/a.c", "", "/home/me/app" },
    { "/ci/old.c", "/home/me/new.c", "/ci/old.c", "/home/me/new.c" },
    { "/ci/app/a.c", "/app/a.c", "/ci/app", "/app" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      CprofPathRule rule = cprof_path_rule_infer (cases[i][0], cases[i][1]);

      g_assert_cmpstr (rule.from, ==, cases[i][2]);
      g_assert_cmpstr (rule.to, ==, cases[i][3]);
      cprof_path_rule_clear (&rule);
    }
}

static void
test_follows_rules (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  const char *path = cprof_sample_source ("tree/src/a.c");
  const char *tree = cprof_test_scratch ("tree");
  g_autoptr (CprofSourceFile) missing = load (catalog, "/ci/job/src/b.c", "/ci/job", tree);

  assert_finds (catalog, "/ci/job/src/a.c", "/ci/job", tree, path);
  assert_finds (catalog, "/ci/job/src/a.c", "/ci/job/", tree, path);
  assert_finds (catalog, "/ci/jobsrc/a.c", "/ci/job", tree, NULL);
  assert_finds (catalog, "src/a.c", "", tree, path);
  assert_finds (catalog, "/src/a.c", "", tree, NULL);
  assert_finds (catalog, "/ci/old.c", "/ci/old.c", path, path);

  g_assert_cmpuint (missing->tried->len, ==, 2);
  g_assert_cmpstr (missing->tried->pdata[0], ==, cprof_test_scratch ("tree/src/b.c"));
  g_assert_cmpstr (missing->tried->pdata[1], ==, "/ci/job/src/b.c");
}

static void
test_finds_relative_paths (void)
{
  const char *path = cprof_sample_source ("tree/src/a.c");
  const char *beside_trace = cprof_sample_source ("traces/b.c");
  g_autoptr (CprofCatalog) by_frame = cprof_catalog_new ();
  g_autoptr (CprofCatalog) by_program = cprof_catalog_new ();

  assert_finds (by_frame, "../src/a.c", NULL, NULL, NULL);
  assert_finds (by_frame, "b.c", NULL, NULL, beside_trace);
  cprof_catalog_intern_site (by_frame,
                             &(CprofSite){ .name = "f", .file = path, .flags = CPROF_SITE_FRAME });
  assert_finds (by_frame, "../src/a.c", NULL, NULL, path);
  cprof_catalog_intern_site (by_frame, &(CprofSite){ .name = "g", .file = "/lib/src/a.c" });
  assert_finds (by_frame, "../src/a.c", NULL, NULL, NULL);

  cprof_catalog_info (by_program)->title = "build/tools/app --fast";
  cprof_catalog_add_property (by_program, "record.cwd", cprof_test_scratch ("tree"));
  assert_finds (by_program, "../src/a.c", NULL, NULL, path);
}

static void
test_opens_only_regular_files (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();

  g_assert_no_errno (mkfifo (cprof_test_scratch ("fifo.c"), 0600));
  assert_finds (catalog, cprof_test_scratch ("fifo.c"), NULL, NULL, NULL);
  assert_finds (catalog, "/dev/zero", NULL, NULL, NULL);
}

static void
test_shares_of_lines (void)
{
  g_autoptr (CprofTrace) trace = cprof_sample_trace_new (NULL);
  g_autoptr (CprofSummary) summary = cprof_summarize (trace, NULL, 0, NULL, NULL);
  /* Spelt otherwise than in the frames, as a section's __FILE__ is. */
  g_autoptr (CprofSourceFile) file = load (summary->catalog, "../app.c", NULL, NULL);
  g_autoptr (GArray) shares = cprof_source_file_shares (file, summary, 0, 0);

  g_assert_cmpuint (shares->len, ==, 3);
  g_assert_cmpfloat (cprof_line_shares_find (shares, 10)->total, ==, 1);
  g_assert_cmpfloat (cprof_line_shares_find (shares, 10)->self, ==, 0);
  g_assert_cmpfloat (cprof_line_shares_find (shares, 121)->self, ==, 0.75);
  g_assert_cmpfloat (cprof_line_shares_find (shares, 122)->total, ==, 0.25);
  g_assert_null (cprof_line_shares_find (shares, 120));
}

void
cprof_add_source_model_tests (void)
{
  g_test_add_func ("/source/reads-any-encoding", test_reads_any_encoding);
  g_test_add_func ("/editor/passes-names-as-arguments", test_editor_arguments);
  g_test_add_func ("/editor/presets-give-file-and-line", test_editor_presets);
  g_test_add_func ("/source/infers-the-widest-rule", test_infers_rules);
  g_test_add_func ("/source/follows-prefix-rules", test_follows_rules);
  g_test_add_func ("/source/finds-relative-paths", test_finds_relative_paths);
  g_test_add_func ("/source/opens-only-regular-files", test_opens_only_regular_files);
  g_test_add_func ("/source/shares-of-lines", test_shares_of_lines);
}
