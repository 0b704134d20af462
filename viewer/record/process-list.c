/* Lists the user's processes from /proc. */
#include "record/process-list.h"

#include "util/numbers.h"
#include "util/text.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_ARGUMENT_BYTES 40

static void
clear_process (gpointer data)
{
  g_free (((CprofRunningProcess *) data)->label);
}

/* Returns NULL for another user's process, and for one with no command line: the kernel's, or one
 * that has ended. */
static char *
dup_label (int pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/cmdline", pid);
  g_autofree char *words = NULL;
  g_autofree char *name = NULL;
  g_autoptr (GString) label = g_string_new (NULL);
  struct stat status;
  gsize length, start;

  if (stat (path, &status) != 0 || (geteuid () != 0 && status.st_uid != geteuid ())
      || !g_file_get_contents (path, &words, &length, NULL) || length == 0)
    return NULL;
  name = g_path_get_basename (words);
  g_string_printf (label, "%.*s (%d)", MAX_ARGUMENT_BYTES, name, pid);
  start = strlen (words);
  for (gsize i = start; i + 1 < length && i < start + MAX_ARGUMENT_BYTES; i++)
    g_string_append_c (label, words[i] ?: ' ');
  return cprof_text_printable (label->str);
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  return CPROF_COMPARE (((const CprofRunningProcess *) b)->pid,
                        ((const CprofRunningProcess *) a)->pid);
}

GArray *
cprof_running_processes_list (void)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CprofRunningProcess));
  g_autoptr (GDir) folder = g_dir_open ("/proc", 0, NULL);
  const char *name;
  gint64 pid;

  g_array_set_clear_func (list, clear_process);
  while (folder != NULL && (name = g_dir_read_name (folder)) != NULL)
    if (g_ascii_string_to_signed (name, 10, 1, G_MAXINT, &pid, NULL) && pid != getpid ())
      {
        CprofRunningProcess process = { (int) pid, dup_label ((int) pid) };

        if (process.label != NULL)
          g_array_append_val (list, process);
      }
  g_array_sort (list, compare_pids);
  return list;
}
