/* Messages and option parsing for every command. */
#include "cli.h"

#include "cprof-trace.h"
#include "util/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

G_GNUC_PRINTF (1, 0)
static void
print_message (const char *format, va_list args)
{
  g_autofree char *message = g_strdup_vprintf (format, args);
  g_autofree char *safe = cprof_text_printable (message);

  fprintf (stderr, "cprof: %s\n", safe);
}

void
cprof_cli_message (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_message (format, args);
  va_end (args);
}

int
cprof_cli_fail (const GError *error)
{
  cprof_cli_message ("%s", error->message);
  return CPROF_EXIT_FAILURE;
}

int
cprof_cli_usage (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_message (format, args);
  va_end (args);
  fprintf (stderr, "Try `%s --help`.\n", g_get_prgname ());
  return CPROF_EXIT_USAGE;
}

gboolean
cprof_cli_parse (GOptionContext *context, int *argc, char ***argv)
{
  g_autoptr (GError) error = NULL;

  if (!g_option_context_parse (context, argc, argv, &error))
    {
      cprof_cli_usage ("%s", error->message);
      return FALSE;
    }

  /* GLib leaves "--" in place when an argument after it starts with a dash. */
  for (int i = 1; i < *argc; i++)
    if (g_str_equal ((*argv)[i], "--"))
      {
        memmove (*argv + i, *argv + i + 1, (size_t) (*argc - i) * sizeof (char *));
        --*argc;
        break;
      }
    else if (g_option_context_get_strict_posix (context))
      break;
  return TRUE;
}

gboolean
cprof_cli_open_page (CprofTextPage *page, guint limit, GError **error)
{
  struct winsize size = { 0 };
  gboolean is_terminal = ioctl (STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  guint64 width = size.ws_col;

  g_ascii_string_to_unsigned (g_getenv ("COLUMNS") ?: "", 10, 0, G_MAXUINT16, &width, NULL);
  *page = (CprofTextPage){
    .output = cprof_output_open ("-", error),
    .limit = limit != 0 ? limit : G_MAXUINT,
    .width = (int) width,
    .has_styles =
        is_terminal && g_getenv ("NO_COLOR") == NULL && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0,
  };
  return page->output != NULL;
}

gboolean
cprof_cli_close_page (CprofTextPage *page, GError **error)
{
  g_autoptr (CprofOutput) output = g_steal_pointer (&page->output);

  return cprof_output_commit (output, error);
}
