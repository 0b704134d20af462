/* The man pages, the completion and the docs' links keep up with the commands. */
#include "support/support.h"

static char *
read_source (const char *relative)
{
  g_autoptr (GError) error = NULL;
  char *text;

  g_file_get_contents (cprof_test_source (relative), &text, NULL, &error);
  g_assert_no_error (error);
  return text;
}

/* Returns the first group of each match. */
static char **
find_all (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GStrvBuilder) found = g_strv_builder_new ();
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *group = g_match_info_fetch (match, 1);

      g_strv_builder_add (found, group);
    }
  return g_strv_builder_end (found);
}

static GString *
read_man_page (const char *name)
{
  g_autofree char *path = g_strdup_printf ("docs/man/%s.1", name);
  g_autofree char *roff = read_source (path);
  GString *page = g_string_new (roff);

  g_string_replace (page, "\\-", "-", 0);
  return page;
}

static void
test_man_pages_have_every_option (void)
{
  g_autoptr (CprofTestRun) overview = cprof_test_cprof ("--help");
  g_auto (GStrv) commands = find_all ("^  ([a-z]+) ", overview->out);
  g_autoptr (GString) main_page = read_man_page ("cprof");

  g_assert_cmpuint (g_strv_length (commands), >=, 9);
  for (char **command = commands; *command != NULL; command++)
    {
      g_autoptr (CprofTestRun) help = cprof_test_cprof (*command, "--help");
      g_auto (GStrv) options = find_all ("^ +(?:-., )?(--(?!help)[a-z-]+)", help->out);
      g_autofree char *name = g_strconcat ("cprof-", *command, NULL);
      g_autoptr (GString) page = read_man_page (name);

      g_assert_cmpint (help->status, ==, 0);
      cprof_assert_contains (main_page->str, name);
      for (char **option = options; *option != NULL; option++)
        cprof_assert_contains (page->str, *option);
    }
}

/* Each line of the file is a command and its options. A release may only add to it. */
static void
test_released_options_stay (void)
{
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;

  g_assert_true (g_file_get_contents (cprof_test_source ("tests/cli/released-options.txt"), &text,
                                      NULL, NULL));
  lines = g_strsplit (g_strchomp (text), "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) words = g_strsplit (*line, " ", -1);
      g_autoptr (CprofTestRun) help = cprof_test_cprof (words[0], "--help");
      g_auto (GStrv) options = find_all ("(?:^ +|, )(--?[A-Za-z][a-z-]*)", help->out);

      for (char **word = words + 1; *word != NULL; word++)
        if (!g_strv_contains ((const char *const *) options, *word))
          g_error ("cprof %s has lost %s", words[0], *word);
    }
}

/* Bash splits @line into words, and the last is the one being completed. */
static void
assert_completes (const char *line, const char *expected)
{
  g_autofree char *script = g_strdup_printf (
      "source \"$1\"; COMP_WORDS=(\"$2\" %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
      "_cprof \"$2\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo -n \"${COMPREPLY[*]}\"",
      line);
  g_autoptr (CprofTestRun) run =
      cprof_test_run ("bash", "-c", script, "bash", cprof_test_source ("cli/completion/cprof.bash"),
                      cprof_test_built ("cli/cprof"));

  g_assert_cmpstr (run->err, ==, "");
  g_assert_cmpstr (run->out, ==, expected);
}

static void
test_bash_completes (void)
{
  assert_completes ("rep", "report");
  assert_completes ("report --js", "--json");
  assert_completes ("diff --own-", "--own-code");
  assert_completes ("export --format ve", "vega-lite");
  assert_completes ("export --format = pp", "pprof");
  assert_completes ("record -o x -e page", "page-faults");
  assert_completes ("record -o x --calib", "--calibrate");
  assert_completes ("record -F 99 mapfil", "mapfile");
  assert_completes ("record -- mapfil", "mapfile");
  assert_completes ("record ls --calib", "");
}

/* Whether a heading of the page at @path has @anchor, as a forge makes those. */
static gboolean
has_heading (const char *path, const char *anchor)
{
  g_autofree char *text = read_source (path);
  g_autofree char *words = g_strdelimit (g_strdup (anchor), "-", '.');
  g_autofree char *pattern = g_strdup_printf ("(?im)^#+ %s$", words);

  return g_regex_match_simple (pattern, text, 0, 0);
}

static void
assert_links_lead_somewhere (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = read_source (path);
  g_auto (GStrv) links = find_all ("\\]\\(([\\w./#-]+)\\)", text);

  for (char **link = links; *link != NULL; link++)
    {
      g_auto (GStrv) parts = g_strsplit (*link, "#", 2);
      g_autofree char *target = g_build_filename (folder, **link == '#' ? name : parts[0], NULL);

      if (!g_file_test (cprof_test_source (target), G_FILE_TEST_EXISTS)
          || (parts[1] != NULL && !has_heading (target, parts[1])))
        g_test_fail_printf ("%s links to %s, which is not there", path, *link);
    }
}

static void
test_pages_are_listed_and_linked (void)
{
  g_autoptr (GDir) docs = g_dir_open (cprof_test_source ("docs"), 0, NULL);
  g_autofree char *readme = read_source ("README.md");
  const char *name;

  assert_links_lead_somewhere (".", "README.md");
  while ((name = g_dir_read_name (docs)) != NULL)
    if (g_str_has_suffix (name, ".md"))
      {
        cprof_assert_contains (readme, name);
        assert_links_lead_somewhere ("docs", name);
      }
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/cli/options/of-releases-stay", test_released_options_stay);
  g_test_add_func ("/manual/man-pages-have-every-option", test_man_pages_have_every_option);
  g_test_add_func ("/manual/bash-completes", test_bash_completes);
  g_test_add_func ("/manual/pages-are-listed-and-linked", test_pages_are_listed_and_linked);
  return g_test_run ();
}
