/* Runs the tests of the symbols layer. */
#include "tests.h"

void
cprof_test_copy_programs (void)
{
  /* A copy, since GLib follows links when it empties the scratch folder. */
  if (!g_file_test (cprof_test_scratch ("src"), G_FILE_TEST_EXISTS))
    cprof_test_shell ("cp -r '%s' src", cprof_test_source ("tests/symbols/programs"));
}

gboolean
cprof_test_record (const char *command)
{
  const char *output = cprof_test_shell ("'%s' record -o trace.cprof %s 2>&1",
                                         cprof_test_built ("cli/cprof"), command);

  if (strstr (output, " 0 samples") == NULL)
    return TRUE;
  g_test_skip_printf ("nothing can be sampled here: %s", output);
  return FALSE;
}

CprofModule *
cprof_test_open_module (const char *name)
{
  CprofModule *module = cprof_module_open (cprof_test_scratch (name), NULL, 0);

  g_assert_nonnull (module);
  return module;
}

/* Returns what follows @label on its line. */
static const char *
find_probe (const char *output, const char *label)
{
  for (const char *line = output; *line != '\0'; line = strchr (line, '\n') + 1)
    if (g_str_has_prefix (line, label) && line[strlen (label)] == ' ')
      return line + strlen (label);
  g_error ("no probe \"%s\" in: %s", label, output);
}

uint64_t
cprof_test_probe_address (const char *output, const char *label)
{
  return g_ascii_strtoull (find_probe (output, label), NULL, 10);
}

const char *
cprof_test_chain (CprofModule *module, uint64_t address)
{
  g_autoptr (GString) chain = g_string_new (NULL);
  const CprofSymbolFrame *frames;

  for (size_t i = cprof_module_lookup (module, address, &frames); i-- > 0;)
    g_string_append_printf (chain, frames[i].is_inlined ? "%s[%s]" : "%s%s",
                            chain->len > 0 ? " > " : "", frames[i].name);
  return g_intern_string (chain->str);
}

/* Returns the number of the first line of @path that has @text. */
static uint32_t
find_line (const char *path, const char *text)
{
  g_autofree char *contents = NULL;
  uint32_t line = 1;
  const char *found;

  g_assert_true (g_file_get_contents (path, &contents, NULL, NULL));
  found = strstr (contents, text);
  g_assert_nonnull (found);
  for (const char *at = contents; at < found; at++)
    line += *at == '\n';
  return line;
}

static void
assert_place (const CprofSymbolFrame *frame, const char *file, const char *line, const char *head)
{
  g_autofree char *real = realpath (cprof_test_scratch ("."), NULL);
  g_autofree char *path = g_build_filename (real, file, NULL);

  g_assert_cmpstr (frame->file, ==, path);
  g_assert_cmpuint (frame->line, ==, find_line (path, line));
  g_assert_cmpuint (frame->function_line, ==, find_line (path, head));
  g_assert_false (frame->is_unnamed);
}

void
cprof_test_assert_inlined (CprofModule *module, const char *output)
{
  uint64_t address = cprof_test_probe_address (output, "leaf");
  const CprofSymbolFrame *frames;

  g_assert_true (cprof_module_has_lines (module));
  g_assert_cmpstr (cprof_test_chain (module, address), ==, "exported > [middle] > [leaf]");
  cprof_module_lookup (module, address, &frames);
  assert_place (&frames[0], "src/probe.h", "PROBE (\"leaf\")", "leaf (void)");
  assert_place (&frames[1], "src/inlined.c", "in middle", "middle (void)");
  assert_place (&frames[2], "src/inlined.c", "in exported", "exported (void)\n");
}

int
main (int argc, char **argv)
{
  g_unsetenv ("CPROF_DEBUG_PATH");
  cprof_test_init (&argc, &argv);
  cprof_test_add_names ();
  cprof_test_add_debug_files ();
  cprof_test_add_short_names ();
  cprof_test_add_stored_source ();
  cprof_test_add_tables ();
  cprof_test_add_annotate ();
  cprof_test_add_forms ();
  cprof_test_add_recorded ();
  return g_test_run ();
}
