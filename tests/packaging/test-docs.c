/* The docs' examples run, and no public name is left out of the docs or of public-names/. */
#include "tests.h"

#define COMMENT "(?s)/\\*.*?\\*/"
/* A trailing underscore marks what is private. */
#define PUBLIC_NAME "\\b((?:cprof_|CPROF_|Cprof)\\w*[[:alnum:]])\\b(?<!_H)"
#define STRUCT_BODY "typedef struct\\s*\\{([^}]*)\\} \\w*[[:alnum:]];"
#define FIELD "(?:\\(\\*|\\b(?=\\w+(?:\\[\\w+\\])?;))(?!reserved|private_)(\\w+)"
#define EXAMPLE "(?ms)^```c\\n(.*?)^```"

void
cprof_test_collect (GPtrArray *found, const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    g_ptr_array_add (found, g_match_info_fetch (match, 1));
}

static char *
read_code (const char *pattern)
{
  g_autoptr (GRegex) comment = g_regex_new (COMMENT, 0, 0, NULL);

  return g_regex_replace_literal (comment, cprof_test_shell ("cat \"$SOURCE\"/%s", pattern), -1, 0,
                                  " ", 0, NULL);
}

static void
note_missing (GString *missing, const GPtrArray *names, const char *before, const char *text)
{
  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *pattern = g_strconcat (before, "(\\b|-D)", names->pdata[i], "\\b", NULL);

      if (!g_regex_match_simple (pattern, text, 0, 0))
        g_string_append_printf (missing, " %s", (const char *) names->pdata[i]);
    }
}

/* Checks that @text has every public name, and every field after what @before_field matches. */
static void
assert_complete (const char *text, const char *before_field)
{
  g_autofree char *headers = read_code ("libcprof/include/*.h");
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) bodies = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) fields = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) missing = g_string_new (NULL);

  cprof_test_collect (names, PUBLIC_NAME, headers);
  cprof_test_collect (bodies, STRUCT_BODY, headers);
  for (guint i = 0; i < bodies->len; i++)
    cprof_test_collect (fields, FIELD, bodies->pdata[i]);
  g_assert_true (g_ptr_array_find_with_equal_func (names, "cprof_frame", g_str_equal, NULL));
  g_assert_true (g_ptr_array_find_with_equal_func (fields, "progress", g_str_equal, NULL));

  note_missing (missing, names, "", text);
  note_missing (missing, fields, before_field, text);
  g_assert_cmpstr (missing->str, ==, "");
}

static void
test_program_is_complete (void)
{
  g_autofree char *program = read_code ("tests/packaging/public-names/*.c");

  assert_complete (program, "(\\.|->)");
}

static void
test_docs_are_complete (void)
{
  assert_complete (cprof_test_shell ("cat \"$SOURCE\"/docs/*.md"), "");
}

/* An example links the least that its headers and calls need. It finds a trace in trace.cprof,
 * which is also its argument. */
static void
test_example (gconstpointer code)
{
  gboolean is_sampling = g_regex_match_simple ("cprof_(sampling|calibrate)", code, 0, 0);

  cprof_test_install ();
  cprof_test_write ("example.c", code, -1);
  cprof_test_write ("stacks.folded", "main;parse 30\nmain;draw 70\n", -1);
  cprof_test_shell ("'%s' merge -o trace.cprof stacks.folded;"
                    "$CC $CFLAGS -g -Wall -Werror example.c $(pkg-config --cflags --libs %s %s);"
                    "./a.out trace.cprof",
                    cprof_test_built ("cli/cprof"), is_sampling ? "cprof-sampling" : "cprof",
                    strstr (code, "cprof-trace.h") != NULL ? "cprof-trace" : "");
}

static void
add_examples (const char *page)
{
  g_autoptr (GPtrArray) examples = g_ptr_array_new ();
  g_autofree char *text = NULL;

  if (!g_file_get_contents (cprof_test_source (page), &text, NULL, NULL))
    return;
  cprof_test_collect (examples, EXAMPLE, text);
  for (guint i = 0; i < examples->len; i++)
    {
      g_autofree char *path = g_strdup_printf ("/packaging/example-runs/%s/%u", page, i + 1);

      g_test_add_data_func_full (path, examples->pdata[i], test_example, g_free);
    }
}

void
cprof_test_add_docs (void)
{
  g_autoptr (GDir) docs = g_dir_open (cprof_test_source ("docs"), 0, NULL);

  g_test_add_func ("/packaging/no-name-is-left-out/of-the-program", test_program_is_complete);
  g_test_add_func ("/packaging/no-name-is-left-out/of-the-docs", test_docs_are_complete);
  add_examples ("README.md");
  for (const char *name; (name = g_dir_read_name (docs)) != NULL;)
    if (g_str_has_suffix (name, ".md"))
      {
        g_autofree char *page = g_build_filename ("docs", name, NULL);

        add_examples (page);
      }
}
