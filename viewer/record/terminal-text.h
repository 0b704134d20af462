/* Turns what a program writes for a terminal into plain UTF-8, a piece at a time. */
#pragma once

#include <glib.h>

/* All zero is the start of a stream. */
typedef struct
{
  char held[4]; /* the start of a character whose end has not come */
  unsigned state;
} CprofTerminalText;

/* Appends @bytes to @text without escape sequences and control characters. A carriage return
 * becomes a line break, and what is not UTF-8 becomes U+FFFD. */
void cprof_terminal_text_feed (CprofTerminalText *self, const char *bytes, size_t length,
                               GString *text);
