/* Output replaces its target only once it is whole. */
#include "util/output.h"
#include "fixtures.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void
assert_holds (const char *path, const char *expected)
{
  g_autofree char *text = cprof_fixture_dup_file (path);

  g_assert_cmpstr (text, ==, expected);
}

static guint
count_scratch_files (void)
{
  g_autoptr (GDir) folder = g_dir_open (cprof_test_scratch ("."), 0, NULL);
  guint n = 0;

  while (g_dir_read_name (folder) != NULL)
    n++;
  return n;
}

static void
write_whole (const char *path, const char *text)
{
  g_autoptr (CprofOutput) output = cprof_output_open (path, NULL);

  cprof_output_puts (output, text);
  g_assert_true (cprof_output_commit (output, NULL));
}

static void
test_replaces_at_commit (void)
{
  const char *path = cprof_test_write ("out", "old", -1);
  g_autofree char *large = g_strnfill (1000003, 'x');
  g_autoptr (CprofOutput) output = NULL;
  struct stat status;

  g_assert_no_errno (chmod (path, 0640));
  output = cprof_output_open (path, NULL);
  cprof_output_puts (output, large);
  g_assert_cmpuint (cprof_output_offset (output), ==, 1000003);
  assert_holds (path, "old");
  g_assert_true (cprof_output_commit (output, NULL));
  assert_holds (path, large);
  g_assert_no_errno (stat (path, &status));
  g_assert_cmpuint (status.st_mode & 0777, ==, 0640);
  g_assert_cmpuint (count_scratch_files (), ==, 1);
}

static void
test_leaves_nothing_without_commit (void)
{
  const char *path = cprof_test_write ("out", "old", -1);
  CprofOutput *output = cprof_output_open (path, NULL);

  cprof_output_puts (output, "new");
  cprof_output_flush (output);
  cprof_output_free (output);
  assert_holds (path, "old");
  g_assert_cmpuint (count_scratch_files (), ==, 1);
}

static void
test_follows_links (void)
{
  const char *link = cprof_test_scratch ("link");

  g_assert_no_errno (symlink ("target", link));
  write_whole (link, "first");
  write_whole (link, "second");
  assert_holds (cprof_test_scratch ("target"), "second");
  g_assert_true (g_file_test (link, G_FILE_TEST_IS_SYMLINK));
}

static void
test_writes_through_fifos_and_descriptors (void)
{
  const char *fifo = cprof_test_scratch ("fifo");
  const char *log = cprof_test_write ("log", "before ", -1);
  g_autofree char *descriptor = NULL;
  char bytes[8] = { 0 };
  int fd;

  g_assert_no_errno (mkfifo (fifo, 0600));
  fd = open (fifo, O_RDONLY | O_NONBLOCK);
  write_whole (fifo, "piped");
  g_assert_cmpint (read (fd, bytes, sizeof bytes), ==, 5);
  g_assert_cmpstr (bytes, ==, "piped");
  close (fd);

  fd = open (log, O_WRONLY);
  descriptor = g_strdup_printf ("/proc/self/fd/%d", fd);
  write_whole (descriptor, "after");
  assert_holds (log, "before after");
  close (fd);
}

static void
test_errors_name_the_file (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CprofOutput) output = NULL;

  g_assert_null (cprof_output_open (cprof_test_scratch ("absent/out"), &error));
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
  cprof_assert_contains (error->message, "absent/out");
  g_clear_error (&error);
  g_assert_null (cprof_output_open (cprof_test_scratch ("."), &error));
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_ISDIR);
  g_clear_error (&error);

  if (access ("/dev/full", W_OK) != 0)
    {
      g_test_skip ("there is no /dev/full");
      return;
    }
  output = cprof_output_open ("/dev/full", NULL);
  cprof_output_puts (output, "text");
  g_assert_false (cprof_output_commit (output, &error));
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_NOSPC);
  cprof_assert_contains (error->message, "/dev/full");
}

void
cprof_add_output_tests (void)
{
  g_test_add_func ("/export/output/replaces-at-commit", test_replaces_at_commit);
  g_test_add_func ("/export/output/leaves-nothing-without-commit",
                   test_leaves_nothing_without_commit);
  g_test_add_func ("/export/output/follows-links", test_follows_links);
  g_test_add_func ("/export/output/writes-through-fifos-and-descriptors",
                   test_writes_through_fifos_and_descriptors);
  g_test_add_func ("/export/output/errors-name-the-file", test_errors_name_the_file);
}
