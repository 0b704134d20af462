/* --with-source: what is stored, what never is, and where the text shows. */
#include "io/native/writer.h"
#include "tests.h"

#define SECRET "s3cr3t"

static const char *
cprof (const char *arguments)
{
  return cprof_test_shell ("'%s' %s 2>&1", cprof_test_built ("cli/cprof"), arguments);
}

static gboolean
holds (const char *name, const char *text)
{
  g_autoptr (CprofTestRun) run = cprof_test_run ("grep", "-qaF", text, name);

  g_assert_cmpint (run->status, <, 2);
  return run->status == 0;
}

/* Writes a trace with one sample of a function "f" on line 1 of each of @files. */
static void
write_trace (const char *name, const char *const *files)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofOutput) output = cprof_output_open (cprof_test_scratch (name), NULL);
  g_autoptr (CprofNativeWriter) writer = cprof_native_writer_new (catalog, output);
  CprofEvent sample = {
    .kind = CPROF_EVENT_SAMPLE,
    .thread = cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 1), 1),
    .event = cprof_catalog_intern_event (catalog, "cpu-clock", CPROF_UNIT_NS),
    .weight = 1000,
  };

  for (; *files != NULL; files++)
    {
      CprofSite site = { "f", .file = cprof_test_scratch (*files), .line = 1,
                         .flags = CPROF_SITE_FRAME };

      sample.stack = cprof_catalog_intern_stack (catalog, CPROF_NONE,
                                                 cprof_catalog_intern_site (catalog, &site));
      cprof_sink_push (cprof_native_writer_input (writer), &sample);
    }
  cprof_native_writer_finish (writer);
  g_assert_true (cprof_output_commit (output, NULL));
}

#define WRITE_TRACE(name, ...) write_trace (name, (const char *const[]){ __VA_ARGS__, NULL })

static void
test_recording (void)
{
  static const char *const copies[] = { "trace", "one", "two", "streamed" };

  cprof_test_build ("cc -O2 -g src/busy.c -o busy && mkdir empty");
  if (!cprof_test_record ("./busy"))
    return;
  g_assert_false (holds ("trace.cprof", "/* again */"));
  cprof ("merge -o plain.cprof trace.cprof");
  g_assert_false (holds ("plain.cprof", "/* again */"));
  /* One's own recording may name any folder, and a copy may not. */
  cprof_assert_contains (cprof ("merge --with-source --source-root empty -o own.cprof trace.cprof"),
                         "stored 2 source files");
  cprof_test_shell ("cp trace.cprof copy.cprof");
  cprof_assert_contains (cprof ("merge --with-source --source-root empty -o not.cprof copy.cprof"),
                         "left out 2 files as outside");

  cprof_test_shell ("touch -d tomorrow src/spin.h");
  cprof_assert_contains (cprof ("merge --with-source -o late.cprof trace.cprof"),
                         "/src/spin.h (newer than");
  cprof_assert_contains (cprof ("annotate spin late.cprof"), "may have moved");

  cprof_assert_contains (cprof ("record --with-source ./busy"), "/src/busy.c\n");
  cprof_test_shell ("rm busy src/spin.h && echo changed >src/busy.c");
  cprof_assert_contains (cprof ("merge -o one.cprof trace.cprof"), "holds 2 source files");
  cprof ("merge -o two.cprof plain.cprof trace.cprof");
  cprof ("stream trace.cprof >streamed.cprof");
  for (size_t i = 0; i < G_N_ELEMENTS (copies); i++)
    {
      g_autofree char *command = g_strdup_printf ("annotate descend %s.cprof", copies[i]);
      const char *listing = cprof (command);

      cprof_assert_contains (listing, "descend (depth - 1); /* again */");
      g_assert_null (strstr (listing, "may have moved"));
    }
}

static void
test_full_trace (void)
{
  cprof_test_build ("yes '/* padding */' | head -n 150000 >>src/busy.c"
                    " && cc -O2 -g src/busy.c -o busy");
  if (!cprof_test_record ("./busy"))
    return;
  cprof_assert_contains (cprof ("record --with-source --max-size 1M ./busy"),
                         "left out 1 file as too much for the room");
  cprof_assert_contains (cprof ("report trace.cprof"), "descend");
}

static void
test_saved_copy (void)
{
  static const char *const traces[] = { "annotate descend last.cprof",
                                        "annotate descend trace.cprof" };

  cprof_test_build (
      "yes '/* padding */' | head -n 20000 >>src/busy.c && cc -O2 -g src/busy.c -o busy");
  if (!cprof_test_record ("./busy"))
    return;
  /* A copy does not wait long for a collector that is behind. */
  cprof_test_write ("run.sh",
                    "./busy; n=0\n"
                    "until \"$1\" annotate descend last.cprof >/dev/null 2>&1; do\n"
                    "  n=$((n + 1)); kill -USR1 $PPID; ln -sf trace-$n.cprof last.cprof\n"
                    "  until [ -e last.cprof ]; do sleep 0.05; done\n"
                    "done\n",
                    -1);
  cprof_test_shell ("'%s' record --with-source --keep-latest 16M sh run.sh '%s' 2>&1",
                    cprof_test_built ("cli/cprof"), cprof_test_built ("cli/cprof"));
  cprof_test_shell ("rm -r busy src");
  cprof_assert_contains (cprof ("report last.cprof"), "Saved because SIGUSR1");
  for (size_t i = 0; i < G_N_ELEMENTS (traces); i++)
    {
      const char *listing = cprof (traces[i]);

      cprof_assert_contains (listing, "descend (depth - 1); /* again */");
      g_assert_null (strstr (listing, "damage"));
    }
}

static void
test_foreign_paths (void)
{
  const char *said;

  cprof_test_shell ("mkdir -p tree/.git tree-2 && echo 'int good;' >tree/good.c"
                    " && echo " SECRET " | tee key private.c tree/notes.txt tree/.git/hook.py"
                    " tree-2/next.c && printf '" SECRET "\\0\\1\\2\\3' >tree/binary.c"
                    " && ln -s ../private.c tree/out.c && ln -s notes.txt tree/renamed.c"
                    " && ln -s .. tree/up && mkfifo tree/pipe.c && truncate -s 17M tree/huge.c");
  WRITE_TRACE ("in.cprof", "tree/good.c", "key", "private.c", "tree/../private.c",
               "tree/up/private.c", "tree/notes.txt", "tree/.git/hook.py", "tree-2/next.c",
               "tree/binary.c", "tree/out.c", "tree/renamed.c", "tree/pipe.c", "tree/huge.c");
  said = cprof_test_shell ("cd tree && '%s' merge --with-source -o ../out.cprof ../in.cprof 2>&1",
                           cprof_test_built ("cli/cprof"));
  cprof_assert_contains (said, "stored 1 source file (10 B)");
  cprof_assert_contains (said, "left out 3 files as outside");
  cprof_assert_contains (said, "left out 3 files as not source");
  cprof_assert_contains (said, "left out 1 file as missing");
  cprof_assert_contains (said, "left out 1 file as over the limit");
  g_assert_true (holds ("out.cprof", "int good;"));
  g_assert_false (holds ("out.cprof", SECRET));

  said = cprof_test_shell ("HOME=$PWD '%s' merge --with-source -o out.cprof in.cprof 2>&1",
                           cprof_test_built ("cli/cprof"));
  cprof_assert_contains (said, "stored no source");
}

static void
test_only_text (void)
{
  const char *listing;

  cprof_test_write ("a.c", "</td><script>alert(1)</script>\033[2J caf\xe9 %s {{title}}\n", -1);
  WRITE_TRACE ("in.cprof", "a.c");
  cprof ("export -o bare.html in.cprof");
  g_assert_false (holds ("bare.html", "alert(1)"));
  cprof ("merge --with-source --source-root . -o out.cprof in.cprof");
  cprof_test_shell ("rm a.c");

  listing = cprof ("annotate f out.cprof");
  cprof_assert_contains (listing, "</script>\\x1b[2J café %s");
  cprof ("export -o page.html out.cprof");
  g_assert_true (holds ("page.html", "<td>100.0%</td><td>1</td><td>&lt;/td&gt;&lt;script&gt;"
                                     "alert(1)&lt;/script&gt;\\x1b[2J café %s {{title}}</td>"));
  cprof_test_shell ("grep -qF \"id=\\\"$(grep -o -m1 'href=\"#source[^\"]*' page.html | cut "
                    "-c8-)\\\"\" page.html");
}

static void
test_two_texts (void)
{
  WRITE_TRACE ("in.cprof", "a.c");
  cprof_test_write ("a.c", "first\n", -1);
  cprof ("merge --with-source --source-root . -o 1.cprof in.cprof");
  cprof_test_write ("a.c", "the later\n", -1);
  cprof ("merge --with-source --source-root . -o 2.cprof in.cprof");
  cprof ("merge --with-source --source-root . -o again.cprof 1.cprof");
  g_assert_false (holds ("again.cprof", "the later"));

  cprof_assert_contains (cprof ("merge -o both.cprof 1.cprof 2.cprof"), "has another text of");
  cprof_assert_contains (cprof ("annotate f both.cprof"), "may have moved");
  cprof_assert_contains (cprof ("annotate f both.cprof"), "1  first");
}

static void
test_relative_paths (void)
{
  g_autoptr (CprofStoredSources) sources = cprof_stored_sources_new ();

  cprof_stored_sources_add (sources, "/p/build/../a/main.c", "a", 1, FALSE);
  cprof_stored_sources_add (sources, "/p/b/main.c", "b", 1, FALSE);
  g_assert_cmpstr (cprof_stored_sources_find (sources, "/p/a/main.c")->text, ==, "a");
  g_assert_cmpstr (cprof_stored_sources_find (sources, "../b/main.c")->text, ==, "b");
  g_assert_null (cprof_stored_sources_find (sources, "main.c"));
  g_assert_null (cprof_stored_sources_find (sources, "/b/main.c"));
}

void
cprof_test_add_stored_source (void)
{
  g_test_add_func ("/symbols/stored-source/outlives-the-files-in-every-copy", test_recording);
  g_test_add_func ("/symbols/stored-source/is-in-a-saved-copy", test_saved_copy);
  g_test_add_func ("/symbols/stored-source/a-full-trace-says-so", test_full_trace);
  g_test_add_func ("/symbols/stored-source/a-foreign-trace-gets-no-secrets", test_foreign_paths);
  g_test_add_func ("/symbols/stored-source/is-only-ever-text", test_only_text);
  g_test_add_func ("/symbols/stored-source/two-texts-of-one-file-are-flagged", test_two_texts);
  g_test_add_func ("/symbols/stored-source/relative-paths-need-one-match", test_relative_paths);
}
