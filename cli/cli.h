/* What the commands of `cprof` share. */
#pragma once

#include "analysis/tables/render.h"

enum
{
  CPROF_EXIT_FAILURE = 1,
  CPROF_EXIT_USAGE = 2,
};

/* Prints "cprof: ", the message with control characters made visible, and a newline, to standard
 * error. */
void cprof_cli_message (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Prints @error and returns the exit status for it. */
int cprof_cli_fail (const GError *error);

/* Prints a message and a pointer to --help. Returns CPROF_EXIT_USAGE. */
int cprof_cli_usage (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Takes @context's options out of the arguments, leaving the command's name first. Prints what is
 * wrong and returns FALSE on wrong usage. */
gboolean cprof_cli_parse (GOptionContext *context, int *argc, char ***argv);

/* Opens standard output as a page that fits the terminal, if it is one. A @limit of 0 is none. */
gboolean cprof_cli_open_page (CprofTextPage *page, guint limit, GError **error);
/* Writes the rest of the page, and frees its output. */
gboolean cprof_cli_close_page (CprofTextPage *page, GError **error);
