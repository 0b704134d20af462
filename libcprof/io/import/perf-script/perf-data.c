/* Reads a perf.data file by running `perf script` on it, and reading the text as it comes. */
#include "io/import/perf-script/sources.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define UPDATE_MS 20
#define MAX_COMPLAINT_BYTES 600

typedef struct
{
  CprofImporter *importer;
  GPid pid;
  int text_fd;
  int complaints_fd;
  /* The times of the first and the last sample, if the file's header has them. */
  int64_t first_ns;
  int64_t last_ns;
} Script;

gboolean
cprof_perf_data_sniff (const CprofTextInput *input)
{
  CprofSlice head = cprof_slice (input->next, input->end);

  return cprof_slice_starts (head, "PERFILE2") || cprof_slice_starts (head, "2ELIFREP");
}

static gboolean
start (Script *self)
{
  /* perf reopens the descriptor, so the file needs no name. There is no --force: whether to trust
   * another user's file is not for cprof to decide. */
  static const char *const argv[] = {
    "perf",
    "script",
    "--input=/proc/self/fd/0",
    "--header",
    "--show-lost-events",
    "--ns",
    "--max-stack=1024",
    "-F",
    "+pid",
    "--no-inline",
    "--show-mmap-events",
    NULL,
  };
  g_autoptr (GError) error = NULL;

  self->complaints_fd = memfd_create ("perf-stderr", MFD_CLOEXEC);
  if (g_spawn_async_with_pipes_and_fds (
          NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
          NULL, NULL, self->importer->fd, -1, self->complaints_fd, NULL, NULL, 0, &self->pid, NULL,
          &self->text_fd, NULL, &error))
    return TRUE;

  cprof_importer_fail (self->importer, CPROF_TRACE_ERROR_FOREIGN, 0,
                       "this is a perf.data file, which takes perf to read, and %s. Install perf "
                       "(linux-perf on Debian), or run `perf script -F +pid -i FILE > perf.txt` "
                       "where it was recorded and open that",
                       g_error_matches (error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT)
                           ? "there is no perf in PATH"
                           : error->message);
  return FALSE;
}

/* perf prints samples in time order, so the latest tells how far it is. */
static double
find_fraction (const Script *self)
{
  int64_t now_ns = CLAMP (self->importer->last_ns, self->first_ns, self->last_ns);

  if (self->last_ns <= self->first_ns)
    return -1;
  return (double) (now_ns - self->first_ns) / (double) (self->last_ns - self->first_ns)
         * self->importer->input.progress_share;
}

static size_t
read_text (gpointer data, char *to, size_t size)
{
  Script *self = data;
  CprofImporter *importer = self->importer;
  size_t n_read = 0;

  while (
      n_read < size
      && cprof_progress_update (importer->progress, find_fraction (self), &importer->input.error))
    {
      ssize_t n;

      if (poll (&(struct pollfd){ self->text_fd, POLLIN }, 1, UPDATE_MS) <= 0)
        continue;
      n = TEMP_FAILURE_RETRY (read (self->text_fd, to + n_read, size - n_read));
      if (n <= 0)
        break;
      n_read += n;
    }
  return n_read;
}

static int64_t
find_time (const CprofTextInput *input, const char *label)
{
  const char *position = cprof_slice_find (cprof_slice (input->next, input->end), label);
  CprofSlice line;
  int64_t time_ns;

  if (position == NULL)
    return 0;
  position += strlen (label);
  return cprof_text_input_peek_line (input, &position, &line)
                 && cprof_parse_scaled (line, 9, &time_ns) && time_ns > 0
             ? time_ns
             : 0;
}

/* Returns the start of what perf wrote to its standard error, on one line. */
static char *
dup_complaints (const Script *self)
{
  char bytes[MAX_COMPLAINT_BYTES];
  ssize_t size = pread (self->complaints_fd, bytes, sizeof bytes, 0);
  g_autoptr (GString) text = g_string_new (NULL);

  for (ssize_t i = 0; i < size; i++)
    if (!cprof_is_blank (bytes[i]))
      g_string_append_c (text, bytes[i]);
    else if (i > 0 && !cprof_is_blank (bytes[i - 1]))
      g_string_append_c (text, ' ');
  if (size == sizeof bytes)
    g_string_append (text, "…");
  return g_strchomp (g_utf8_make_valid (text->str, -1));
}

static void
finish (Script *self)
{
  CprofImporter *importer = self->importer;
  g_autofree char *complaints = NULL;
  int status = 0;

  if (importer->input.error != NULL)
    kill (self->pid, SIGKILL);
  close (self->text_fd);
  while (waitpid (self->pid, &status, 0) < 0 && errno == EINTR)
    continue;

  complaints = dup_complaints (self);
  if (status != 0 && !importer->has_content)
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_INVALID, 0, "`perf script` cannot read it: %s",
                         *complaints != '\0' ? complaints : "it failed and did not say why");
  else if (!importer->has_content)
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_EMPTY, 0,
                         "`perf script` finds no samples in it%s%s",
                         *complaints != '\0' ? ": " : "", complaints);
  else if (status != 0)
    {
      cprof_catalog_info (importer->catalog)->state = CPROF_STATE_CUT;
      cprof_catalog_warn (importer->catalog, "import.perf",
                          "`perf script` failed, so later samples may be missing%s%s",
                          *complaints != '\0' ? ": " : "", complaints);
    }
  else if (*complaints != '\0')
    cprof_catalog_warn (importer->catalog, "import.perf", "`perf script` says: %s", complaints);
}

/* perf refuses such a file, with advice that does not apply to cprof. */
static gboolean
belongs_to_another (int fd)
{
  struct stat status;

  return fstat (fd, &status) == 0 && status.st_uid != 0 && status.st_uid != geteuid ();
}

/* Whether the file ends before its samples do. perf then fails without a word. */
static gboolean
is_cut (const CprofImporter *importer)
{
  struct
  {
    char magic[8];
    uint64_t size; /* less in a file that was written to a pipe */
    uint64_t attr_size;
    uint64_t attrs_offset;
    uint64_t attrs_size;
    uint64_t data_offset;
    uint64_t data_size;
  } header;
  struct stat status;

  return pread (importer->fd, &header, sizeof header, 0) == sizeof header
         && memcmp (header.magic, "PERFILE2", sizeof header.magic) == 0
         && header.size >= sizeof header && fstat (importer->fd, &status) == 0
         && header.data_offset + header.data_size > (uint64_t) status.st_size;
}

void
cprof_perf_data_read (CprofImporter *importer)
{
  g_autoptr (CprofPerfSources) sources = cprof_perf_sources_new (importer);
  Script self = { importer, .complaints_fd = -1 };

  if (importer->input.is_gzip)
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_FOREIGN, 0,
                         "this is a gzipped perf.data file; unpack it first with `gunzip`");
  else if (belongs_to_another (importer->fd))
    cprof_importer_fail (importer, CPROF_TRACE_ERROR_FOREIGN, 0,
                         "perf reads only files that belong to you or to root; if you trust this "
                         "one, make a copy and open that");
  else if (is_cut (importer))
    cprof_importer_fail (
        importer, CPROF_TRACE_ERROR_INVALID, 0,
        "this perf.data file is cut off, and perf reads only whole ones; copy it again");
  else if (start (&self))
    {
      cprof_text_input_read_from (&importer->input, read_text, &self);
      self.first_ns = find_time (&importer->input, "# time of first sample : ");
      self.last_ns = find_time (&importer->input, "# time of last sample : ");
      cprof_perf_script_read_with (importer, sources);
      finish (&self);
    }
  if (self.complaints_fd >= 0)
    close (self.complaints_fd);
}
