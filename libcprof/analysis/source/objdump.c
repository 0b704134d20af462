/* Runs objdump with a list of arguments, and reads what it prints. */
#include "analysis/source/objdump.h"

#include "cprof-trace.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

/* The vDSO is in no file, so objdump gets a copy. */
static char *
write_copy (const CprofElfFile *file, GError **error)
{
  size_t size = 0;
  const char *bytes = elf_rawfile (file->elf, &size);
  char *path = NULL;
  int fd = g_file_open_tmp ("cprof-XXXXXX", &path, error);

  if (fd < 0)
    return NULL;
  close (fd);
  if (g_file_set_contents_full (path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, error))
    return path;
  g_unlink (path);
  g_free (path);
  return NULL;
}

/* An instruction's line is "  401136:\tmov    %rdi,%rax". */
static gboolean
parse_line (char *line, uint64_t *address, char **text)
{
  *address = g_ascii_strtoull (line, text, 16);
  if (*text == line || **text != ':' || strchr (*text, '\t') == NULL)
    return FALSE;
  *text = g_strdelimit (g_strstrip (*text + 1), "\t", ' ');
  return TRUE;
}

static guint
take_lines (char *output, CprofInstructionFunc take, gpointer data)
{
  guint n_taken = 0;

  for (char *line; (line = strsep (&output, "\n")) != NULL;)
    {
      g_autofree char *valid = NULL;
      uint64_t address;
      char *text;

      if (!parse_line (line, &address, &text))
        continue;
      valid = g_utf8_make_valid (text, -1);
      take (address, valid, data);
      n_taken++;
    }
  return n_taken;
}

static gboolean
run (const char *path, uint64_t start, uint64_t end, CprofInstructionFunc take, gpointer data,
     GError **error)
{
  const char *chosen = g_getenv ("OBJDUMP");
  const char *program = chosen != NULL && chosen[0] != '\0' ? chosen : "objdump";
  g_autofree char *from = g_strdup_printf ("--start-address=0x%" PRIx64, start);
  g_autofree char *to = g_strdup_printf ("--stop-address=0x%" PRIx64, end);
  const char *argv[] = { program, "-d", "-z", "-C", "--no-show-raw-insn", from, to, path, NULL };
  /* Whatever there was to download, cprof has had already. */
  g_auto (GStrv) env = g_environ_unsetenv (g_get_environ (), "DEBUGINFOD_URLS");
  g_autofree char *output = NULL;
  g_autofree char *complaint = NULL;
  g_autoptr (GError) failure = NULL;
  int status;

  if (!g_spawn_sync (NULL, (char **) argv, env, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
                     &complaint, &status, &failure))
    {
      g_set_error (error, failure->domain, failure->code,
                   "%s; install binutils, or set OBJDUMP to a disassembler", failure->message);
      return FALSE;
    }
  if (status == 0 && take_lines (output, take, data) > 0)
    return TRUE;
  g_set_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_INVALID,
               "%s could not disassemble %s%s%s; for another processor's code, set OBJDUMP",
               program, path, g_strstrip (complaint)[0] != '\0' ? ": " : "", complaint);
  return FALSE;
}

gboolean
cprof_objdump (const CprofElfFile *file, uint64_t start, uint64_t end, CprofInstructionFunc take,
               gpointer data, GError **error)
{
  gboolean is_copy = g_str_equal (file->path, "[vdso]");
  g_autofree char *path = NULL;
  gboolean ok;

  /* A path from a trace must not pass for an option or, with "@", for a file of them. */
  if (is_copy)
    path = write_copy (file, error);
  else
    path = g_strconcat (file->path[0] == '/' ? "" : "./", file->path, NULL);
  if (path == NULL)
    return FALSE;
  ok = run (path, start, end, take, data, error);
  if (is_copy)
    g_unlink (path);
  return ok;
}
