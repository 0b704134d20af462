/* The commands of docs/guide.md run, and find the causes that it shows. */
#include "support/support.h"

#define MOST_PATIENCE 32

typedef struct
{
  const char *heading;
  const char *finding; /* a pattern for both the guide's output and the real one */
  gboolean needs_plain_build;
  gboolean has_timeout;
} Symptom;

/* The patterns leave out whatever depends on the machine's speed or load. */
static const Symptom symptoms[] = {
  { "High CPU use", "logs::count +log-stats.cpp:70 " },
  { "A slow frame", "of find path, of 500(?s:.*) game +1400 by 1400 cells" },
  { "Growing memory", "Never freed +50.\\d MiB .* from load_tile \\(game.c:164\\)",
    .needs_plain_build = TRUE },
  { "Idle but slow", "to score_lock, .* held in update_score \\(game.c:90\\)",
    .needs_plain_build = TRUE },
  { "A hang", "Deadlock(?=(?s:.*) withdraw \\(bank.c:36\\))(?s:.*) save \\(bank.c:24\\)",
    .has_timeout = TRUE },
  { "A slow build", "Command\n.* cc1plus .*log-stats.cpp" },
  { "A regression", "CPU time (?s:.*) logs::count +log-stats.cpp:70" },
  { "A rare hiccup", "Saved because find path .* its limit of 10.0 ms" },
};

/* Returns the lines of the first console block under @heading. */
static char **
read_block (const char *heading)
{
  const char *block =
      cprof_test_shell ("sed -n '/^## %s$/,/^```$/p' '%s' | sed '1,/^```console$/d; $d'", heading,
                        cprof_test_source ("docs/guide.md"));

  return g_strsplit (block, "\n", -1);
}

/* Makes the scratch folder look like a built checkout. A link to a folder would not do: GLib
 * follows it when it deletes the scratch folder. */
static void
copy_examples (void)
{
  cprof_test_shell ("cp -r --no-preserve=mode '%s' examples; mkdir -p build/examples;"
                    "find '%s' -maxdepth 1 -type f -exec cp -t build/examples {} +",
                    cprof_test_source ("examples"), cprof_test_built ("examples"));
}

/* Returns what @commands print. Their `timeout` gives @patience times as long, and its own status
 * is no failure. Only the last try has to succeed. */
static const char *
run_commands (const char *commands, int patience)
{
  g_autofree char *script = g_strdup_printf (
      "set -e; PATH=$1:$PATH\n"
      "unset CC CXX CFLAGS CXXFLAGS LDFLAGS MAKEFLAGS COLUMNS\n"
      "timeout () { command timeout $(($1 * %d)) \"${@:2}\" || [ $? = 124 ]; }\n%s",
      patience, commands);

  return cprof_test_shell ("bash '%s' '%s' %s", cprof_test_write ("guide.sh", script, -1),
                           cprof_test_built ("cli"), patience < MOST_PATIENCE ? "|| :" : "");
}

static void
assert_shows (const char *output, const char *pattern)
{
  if (!g_regex_match_simple (pattern, output, 0, 0))
    g_error ("/%s/ is not in:\n%s", pattern, output);
}

static void
test_symptom (gconstpointer data)
{
  const Symptom *symptom = data;
  g_auto (GStrv) lines = read_block (symptom->heading);
  g_autoptr (GString) commands = g_string_new (NULL);
  g_autoptr (GString) shown = g_string_new (NULL);

  for (char **line = lines; *line != NULL; line++)
    if (g_str_has_prefix (*line, "$ ") || g_str_has_prefix (*line, "> "))
      g_string_append_printf (commands, "%s\n", *line + 2);
    else
      g_string_append_printf (shown, "%s\n", *line);
  assert_shows (shown->str, symptom->finding);

  if (IS_SANITIZED && symptom->needs_plain_build)
    {
      g_test_skip ("the game is built with a sanitizer, which has its own heap and locks");
      return;
    }
  copy_examples ();
  /* On a loaded machine, the time can be up before the program has come to hang. */
  for (int patience = 1; symptom->has_timeout && patience < MOST_PATIENCE; patience *= 2)
    if (g_regex_match_simple (symptom->finding, run_commands (commands->str, patience), 0, 0))
      return;
  assert_shows (run_commands (commands->str, MOST_PATIENCE), symptom->finding);
}

static void
test_every_block_is_run (void)
{
  const char *count =
      cprof_test_shell ("grep -c '^```console$' '%s'", cprof_test_source ("docs/guide.md"));

  g_assert_cmpuint (g_ascii_strtoull (count, NULL, 10), ==, G_N_ELEMENTS (symptoms));
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/guide/every-block-is-run", test_every_block_is_run);
  for (size_t i = 0; i < G_N_ELEMENTS (symptoms); i++)
    {
      g_autofree char *name = g_ascii_strdown (symptoms[i].heading, -1);
      g_autofree char *path = g_strconcat ("/guide/", g_strdelimit (name, " ", '-'), NULL);

      g_test_add_data_func (path, &symptoms[i], test_symptom);
    }
  return g_test_run ();
}
