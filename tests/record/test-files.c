/* The output path, the environment, and how readers find a writer. */
#include "run.h"

#include "format/live.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Returns the name of the one scratch file that matches @pattern, or NULL if there is none. */
static const char *
find_file (const char *pattern)
{
  g_autoptr (GDir) folder = g_dir_open (cprof_test_scratch ("."), 0, NULL);
  const char *found = NULL;

  for (const char *name; (name = g_dir_read_name (folder)) != NULL;)
    if (g_pattern_match_simple (pattern, name))
      {
        g_assert_null (found);
        found = g_intern_string (name);
      }
  return found;
}

static void
assert_shape (const char *name, const char *shape)
{
  g_autoptr (Model) model = NULL;

  g_assert_nonnull (name);
  model = load (name);
  g_assert_cmpstr (model->shape->str, ==, shape);
}

static void
test_nothing_unless_asked (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("CPROF_OUTPUT=", "CPROF_WAIT=1", "notes");

  g_assert_cmpstr (run->err, ==, "");
  g_assert_null (find_file ("*"));
}

static void
test_old (void)
{
  cprof_test_run_free (run_scenario (OUTPUT, "tick", "1"));
  cprof_test_run_free (run_scenario (OUTPUT, "tick", "2"));
  assert_shape (TRACE ".old", "tick{}");
  assert_shape (TRACE, "tick{} tick{}");
  g_assert_null (find_file (".*"));
}

static void
test_link (void)
{
  cprof_test_write ("target", "", 0);
  g_assert_no_errno (symlink ("target", cprof_test_scratch (TRACE)));
  cprof_test_run_free (run_scenario (OUTPUT, "tick"));
  assert_shape ("target", "tick{}");
  g_assert_true (g_file_test (cprof_test_scratch (TRACE), G_FILE_TEST_IS_SYMLINK));
  g_assert_null (find_file ("*.old"));
}

static void
test_pipe (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  g_assert_no_errno (mkfifo (cprof_test_scratch (TRACE), 0644));
  run = run_scenario (OUTPUT, "tick");
  g_assert_cmpstr (run->err, ==,
                   "cprof: cannot record to t.cprof: a trace must be a regular file\n");
  g_assert_cmpstr (find_file ("*"), ==, TRACE);
}

static void
assert_every_tick_is_kept (void)
{
  g_autoptr (JsonObject) report = cprof_test_report (TRACE);
  JsonObject *tick = cprof_test_find (report, "sections", "name", "tick");

  g_assert_cmpint (json_object_get_int_member (tick, "calls"), ==, 200000);
}

static void
test_network_file_system (void)
{
  g_autoptr (CprofTestRun) run = run_program (0, "file-systems", OUTPUT, "flushes");

  if (run == NULL)
    return;
  g_assert_cmpstr (run->out, ==, "0\n");
  assert_every_tick_is_kept ();
}

static void
test_refused_statx (void)
{
  g_autoptr (CprofTestRun) run = run_program (0, "file-systems", OUTPUT, "flushes", "no-statx");

  if (run == NULL)
    return;
  g_assert_cmpstr (run->out, !=, "0\n");
  assert_every_tick_is_kept ();
}

static void
test_no_shared_mappings (gconstpointer cause)
{
  g_autoptr (CprofTestRun) command = NULL;
  g_autoptr (CprofTestRun) host = NULL;

  cprof_test_write (TRACE, "earlier", -1);
  host = run_program (0, "file-systems", cause, "env", OUTPUT, scenario_path ("scenario"), "tick");
  if (host == NULL)
    return;
  command = run_program (125, "file-systems", cause, cprof_test_built ("cli/cprof"), "record", "-o",
                         TRACE, "true");
  cprof_assert_contains (host->err, "t.cprof: its file system cannot map files for writing");
  cprof_assert_contains (command->err, "t.cprof: its file system cannot map files for writing");
  g_assert_cmpstr (cprof_test_shell ("ls -A; cat " TRACE), ==, TRACE "\nearlier");
}

static void
test_busy (void)
{
  g_autoptr (Model) model = record ("stranger", "expect_busy");

  g_assert_cmpstr (model->shape->str, ==, "mark(first)");
  g_assert_cmpstr (find_file ("*"), ==, TRACE);
}

static void
test_busy_output (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("stranger", "tick");

  assert_shape (TRACE, "mark(first)");
  assert_shape (find_file ("t.*.cprof"), "tick{}");
  cprof_assert_contains (run->err, find_file ("t.*.cprof"));
}

static void
test_late_child (void)
{
  cprof_test_run_free (run_scenario (OUTPUT, "late_child"));
  assert_shape (TRACE, "mark(parent)");
  assert_shape (find_file ("t.*.cprof"), "tick{}");
}

static void
test_later_protocol (void)
{
  g_autofree char *join =
      g_strconcat ("CPROF_JOIN=0000000000000001:", cprof_test_scratch (TRACE), NULL);
  g_autofree char *after = NULL;
  CprofFileHeader header;
  gsize size;

  cprof_file_header_init (&header);
  header.writer_protocol = CPROF_WRITER_PROTOCOL + 1;
  header.file_id = 1;
  cprof_file_header_finish (&header);
  cprof_test_write (TRACE, &header, sizeof header);

  cprof_test_run_free (run_scenario (join, "tick"));
  assert_shape (find_file ("t.*.cprof"), "tick{}");
  g_assert_true (g_file_get_contents (cprof_test_scratch (TRACE), &after, &size, NULL));
  g_assert_cmpmem (after, size, &header, sizeof header);
}

static void
test_pid_in_path (void)
{
  g_autoptr (CprofTestRun) run = run_scenario ("CPROF_OUTPUT=%p-100%%-%d", "tick");
  g_autoptr (Model) model = load (find_file ("*"));
  g_autofree char *expected = g_strdup_printf ("%d-100%%-%%d", (int) model->header.owner_pid);

  g_assert_cmpstr (find_file ("*"), ==, expected);
}

static void
test_bad_variables (void)
{
  g_autoptr (CprofTestRun) run = run_scenario (OUTPUT, "CPROF_MAX_SIZE=lots", "CPROF_SUBSYSTEMS=+",
                                               "CPROF_KEEP_LATEST=-1", "CPROF_JOIN=x", "tick");

  cprof_assert_contains (run->err, "CPROF_MAX_SIZE=lots is not a size");
  cprof_assert_contains (run->err, "CPROF_KEEP_LATEST=-1 is not a size");
  cprof_assert_contains (run->err, "CPROF_SUBSYSTEMS=+ is not a list");
  cprof_assert_contains (run->err, "CPROF_JOIN=x");
  assert_shape (TRACE, "tick{}");
}

static void
test_wait (void)
{
  const char *words[] = { "CPROF_OUTPUT=it's.cprof", "CPROF_WAIT=1", "tick", NULL };
  g_autoptr (Model) held = NULL;
  g_autofree char *line = NULL;
  int status, fd;
  GPid pid = spawn_scenario (words, STDERR_FILENO, &line);

  cprof_assert_contains (line, "cprof stream '/");
  cprof_assert_contains (line, "/it'\\''s.cprof'");
  held = model_load ("it's.cprof");
  g_assert_cmpstr (held->shape->str, ==, "");

  fd = g_open (cprof_test_scratch ("it's.cprof"), O_RDONLY, 0);
  g_assert_true (cprof_live_is_written (fd));
  g_assert_cmpint (waitpid (pid, &status, WNOHANG), ==, 0);
  g_assert_cmpint (cprof_live_take_role (fd, CPROF_ROLE_FOLLOWER), ==, 0);
  g_assert_cmpint (waitpid (pid, &status, 0), ==, pid);
  g_assert_cmpint (status, ==, 0);
  g_assert_false (cprof_live_is_written (fd));
  close (fd);
  assert_shape ("it's.cprof", "tick{}");
}

void
add_file_tests (void)
{
  g_test_add_func ("/record/path/nothing-unless-asked", test_nothing_unless_asked);
  g_test_add_func ("/record/path/keeps-the-earlier-trace", test_old);
  g_test_add_func ("/record/path/follows-a-link", test_link);
  g_test_add_func ("/record/path/leaves-a-pipe-alone", test_pipe);
  g_test_add_func ("/record/path/sections-do-not-flush-nfs", test_network_file_system);
  g_test_add_func ("/record/path/works-without-statx", test_refused_statx);
  g_test_add_data_func ("/record/path/no-shared-mappings-on-fuse", "ENODEV",
                        test_no_shared_mappings);
  g_test_add_data_func ("/record/path/no-shared-mappings-on-9p", "EINVAL", test_no_shared_mappings);
  g_test_add_func ("/record/path/busy-is-refused", test_busy);
  g_test_add_func ("/record/path/busy-output-goes-beside", test_busy_output);
  g_test_add_func ("/record/path/late-child-goes-beside", test_late_child);
  g_test_add_func ("/record/path/later-protocol-goes-beside", test_later_protocol);
  g_test_add_func ("/record/path/takes-the-pid", test_pid_in_path);
  g_test_add_func ("/record/environment/bad-values-are-named", test_bad_variables);
  g_test_add_func ("/record/environment/wait-holds-until-followed", test_wait);
}
