/* The `cprof` command: picks a subcommand and runs it. */
#include "cli.h"
#include "commands.h"
#include "symbols/debug-file.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#define SECONDS_BETWEEN_REPORTS 3

typedef struct
{
  const char *name;
  int (*run) (int argc, char **argv);
  const char *summary;
} Command;

static const Command commands[] = {
  { "record", cprof_cmd_record, "Sample a command or a running process into a trace" },
  { "report", cprof_cmd_report, "Print a trace's sections, hottest functions and snapshots" },
  { "annotate", cprof_cmd_annotate, "Print a function's lines or instructions with their shares" },
  { "diff", cprof_cmd_diff, "Compare runs before and after a change" },
  { "export", cprof_cmd_export, "Write a trace for Perfetto, pprof, a browser or a spreadsheet" },
  { "view", cprof_cmd_view, "Open traces in the viewer, or in Perfetto" },
  { "merge", cprof_cmd_merge, "Join traces into one, or turn another format into .cprof" },
  { "stream", cprof_cmd_stream, "Write a trace to standard output as it grows" },
  { "stat", cprof_cmd_stat, "Count events for a command" },
  { "doctor", cprof_cmd_doctor, "Say what works on this machine, and how to enable the rest" },
  { NULL },
};

static void
print_help (FILE *out)
{
  fputs ("Usage: cprof COMMAND [OPTION…]\n\nCommands:\n", out);
  for (const Command *command = commands; command->name != NULL; command++)
    fprintf (out, "  %-8s %s\n", command->name, command->summary);
  fputs ("\n`cprof COMMAND --help` lists a command's options.\n", out);
}

static int
dispatch (int argc, char **argv)
{
  if (argc < 2)
    {
      print_help (stderr);
      return CPROF_EXIT_USAGE;
    }
  if (argc > 2 && g_str_equal (argv[1], "help") && !g_str_equal (argv[2], "help"))
    {
      argv[1] = argv[2];
      argv[2] = (char *) "--help";
    }
  if (g_strv_contains ((const char *[]){ "--help", "-h", "help", NULL }, argv[1]))
    {
      print_help (stdout);
      return 0;
    }
  if (g_str_equal (argv[1], "--version"))
    {
      puts ("cprof " CPROF_PACKAGE_VERSION);
      return 0;
    }

  for (const Command *command = commands; command->name != NULL; command++)
    if (g_str_equal (argv[1], command->name))
      {
        g_autofree char *name = g_strconcat ("cprof ", command->name, NULL);

        g_set_prgname (name);
        return command->run (argc - 1, argv + 1);
      }

  g_set_prgname ("cprof");
  return cprof_cli_usage ("there is no command \"%s\"", argv[1]);
}

static void
show_download (uint64_t n_bytes_done, uint64_t n_bytes)
{
  char amount[64] = "waiting for the server";

  if (n_bytes > 0)
    g_snprintf (amount, sizeof amount, "%.1f of %.1f MiB", n_bytes_done / 0x1p20, n_bytes / 0x1p20);
  cprof_cli_message ("downloading debug information: %s (an empty DEBUGINFOD_URLS skips this)",
                     amount);
}

int
main (int argc, char **argv)
{
  int status;

  /* Only the character set: numbers read and print alike in every locale. Arguments are taken as
   * UTF-8 even where the locale is plain C. */
  if (setlocale (LC_CTYPE, "C.UTF-8") == NULL)
    setlocale (LC_CTYPE, "");

  if (isatty (STDERR_FILENO))
    cprof_watch_downloads (show_download, SECONDS_BETWEEN_REPORTS);
  status = dispatch (argc, argv);
  if (status == 0 && (fflush (stdout) != 0 || ferror (stdout)))
    {
      cprof_cli_message ("cannot write to standard output: %s", g_strerror (errno));
      return CPROF_EXIT_FAILURE;
    }
  return status;
}
