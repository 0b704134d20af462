/* Paths, scratch files and child programs for tests. */
#include "support.h"

#include <string.h>
#include <sys/wait.h>

/* The sanitizers call these two. GLib leaks each test's private folder names on purpose, and has no
 * frame pointers, so only the slower unwinder can tell those leaks from ours. */
const char *__asan_default_options (void);
const char *__lsan_default_suppressions (void);

const char *
__asan_default_options (void)
{
  return "fast_unwind_on_malloc=0:malloc_context_size=8:print_suppressions=0";
}

const char *
__lsan_default_suppressions (void)
{
  /* Fontconfig keeps pointers as offsets, so all that it holds looks lost. */
  return "leak:g_set_user_dirs\nleak:libfontconfig.so\n";
}

void
cprof_test_init (int *argc, char ***argv)
{
  static GPtrArray *seeded;

  /* Property tests repeat exactly, unless a later --seed asks for other inputs. */
  seeded = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  for (int i = 0; i < *argc; i++)
    g_ptr_array_add (seeded, (*argv)[i]);
  g_ptr_array_insert (seeded, 1, "--seed=R02S00000000000000000000000000000001");
  *argc = (int) seeded->len;
  *argv = (char **) seeded->pdata;

  g_setenv ("DEBUGINFOD_URLS", "", TRUE);
  g_test_init (argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

static const char *
join (const char *folder, const char *relative)
{
  g_autofree char *path = g_canonicalize_filename (relative, folder);

  return g_intern_string (path);
}

const char *
cprof_test_built (const char *relative)
{
  return join (BUILD_DIR, relative);
}

const char *
cprof_test_source (const char *relative)
{
  return join (SOURCE_DIR, relative);
}

const char *
cprof_test_scratch (const char *name)
{
  const char *folder = join (g_get_home_dir (), "scratch");

  g_assert_no_errno (g_mkdir_with_parents (folder, 0755));
  return join (folder, name);
}

const char *
cprof_test_write (const char *name, const void *content, gssize length)
{
  const char *path = cprof_test_scratch (name);
  g_autoptr (GError) error = NULL;

  /* GLib 2.74 does not truncate a file that it writes in place. */
  unlink (path);
  g_file_set_contents_full (path, content, length, G_FILE_SET_CONTENTS_NONE, 0644, &error);
  g_assert_no_error (error);
  return path;
}

const char *
cprof_test_public (const char *relative)
{
  const char *path = join (cprof_test_source ("../shared/public"), relative);

  if (g_file_test (path, G_FILE_TEST_EXISTS))
    return path;
  g_test_skip ("the public trace files are absent");
  return NULL;
}

gboolean
cprof_test_needs (const char *program)
{
  g_autofree char *path = g_find_program_in_path (program);

  if (path == NULL)
    g_test_skip_printf ("%s is not installed", program);
  return path != NULL;
}

void
cprof_test_run_free (CprofTestRun *run)
{
  g_free (run->out);
  g_free (run->err);
  g_free (run);
}

CprofTestRun *
cprof_test_runv (const char *const *argv)
{
  CprofTestRun *run = g_new0 (CprofTestRun, 1);
  g_auto (GStrv) environment = g_get_environ ();
  g_autoptr (GError) error = NULL;
  int status;

  environment = g_environ_setenv (environment, "HOME", g_get_home_dir (), TRUE);
  environment = g_environ_setenv (environment, "XDG_CONFIG_HOME", g_get_user_config_dir (), TRUE);
  environment = g_environ_setenv (environment, "XDG_CACHE_HOME", g_get_user_cache_dir (), TRUE);
  environment = g_environ_setenv (environment, "XDG_DATA_HOME", g_get_user_data_dir (), TRUE);
  /* With these, a newer GLib in the program would ignore TMPDIR, and indent its test results. */
  environment = g_environ_unsetenv (environment, "G_TEST_TMPDIR");
  environment = g_environ_unsetenv (environment, "G_TEST_ROOT_PROCESS");
  for (; **argv != '/' && strchr (*argv, '=') != NULL; argv++)
    {
      g_auto (GStrv) pair = g_strsplit (*argv, "=", 2);

      environment = g_environ_setenv (environment, pair[0], pair[1], TRUE);
    }

  g_spawn_sync (cprof_test_scratch ("."), (char **) argv, environment, G_SPAWN_SEARCH_PATH, NULL,
                NULL, &run->out, &run->err, &status, &error);
  g_assert_no_error (error);
  run->status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  return run;
}

const char *
cprof_test_shell (const char *format, ...)
{
  g_autoptr (CprofTestRun) run = NULL;
  g_autofree char *command = NULL;
  va_list args;

  va_start (args, format);
  command = g_strdup_vprintf (format, args);
  va_end (args);
  run = cprof_test_run ("sh", "-ec", command);
  if (run->status != 0)
    g_error ("`%s` gave status %d: %s%s", command, run->status, run->out, run->err);
  return g_intern_string (run->out);
}

JsonObject *
cprof_test_parse_json (const char *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (JsonNode) root = json_from_string (text, &error);

  g_assert_no_error (error);
  g_assert_true (root != NULL && JSON_NODE_HOLDS_OBJECT (root));
  return json_node_dup_object (root);
}

JsonObject *
cprof_test_report (const char *path)
{
  g_autoptr (CprofTestRun) run = cprof_test_cprof ("report", "--json", path);

  if (run->status != 0)
    g_error ("cprof report gave status %d: %s", run->status, run->err);
  return cprof_test_parse_json (run->out);
}

JsonObject *
cprof_test_find (JsonObject *parent, const char *list, const char *key, const char *value)
{
  JsonArray *array = json_object_get_array_member (parent, list);

  for (guint i = 0; i < json_array_get_length (array); i++)
    {
      JsonObject *object = json_array_get_object_element (array, i);

      if (g_strcmp0 (json_object_get_string_member (object, key), value) == 0)
        return object;
    }
  return NULL;
}

void
cprof_test_assert_contains (const char *text, const char *part, const char *file, int line)
{
  if (text == NULL || strstr (text, part) == NULL)
    g_error ("%s:%d: \"%s\" is not in: %s", file, line, part, text != NULL ? text : "(nothing)");
}
