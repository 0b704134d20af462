/* Turns what a program writes for a terminal into plain UTF-8, a piece at a time. */
#include "record/terminal-text.h"

#include <string.h>

enum
{
  IN_TEXT,
  AFTER_RETURN,
  IN_ESCAPE,
  IN_CONTROL_SEQUENCE, /* ESC [, as for colours */
  IN_COMMAND_STRING,   /* ESC ], as for titles and links */
};

/* Returns the state after @byte, in a state other than IN_TEXT and AFTER_RETURN. */
static unsigned
skip_escape (unsigned state, unsigned char byte)
{
  if (state == IN_ESCAPE && (byte == '[' || byte == ']'))
    return byte == '[' ? IN_CONTROL_SEQUENCE : IN_COMMAND_STRING;
  if (state == IN_ESCAPE)
    return byte >= ' ' && byte <= '/' ? IN_ESCAPE : IN_TEXT;
  if (state == IN_CONTROL_SEQUENCE)
    return byte >= ' ' && byte < '@' ? state : IN_TEXT;
  if (byte == '\033')
    return IN_ESCAPE;
  return byte == '\a' || byte == '\n' ? IN_TEXT : state;
}

void
cprof_terminal_text_feed (CprofTerminalText *self, const char *bytes, size_t length, GString *text)
{
  g_autoptr (GString) plain = g_string_new (self->held);
  g_autofree char *valid = NULL;
  char *last;

  for (size_t i = 0; i < length; i++)
    {
      unsigned char byte = bytes[i];
      unsigned state = self->state;

      if (state >= IN_ESCAPE)
        {
          self->state = skip_escape (state, byte);
          continue;
        }
      self->state = byte == '\033' ? IN_ESCAPE : byte == '\r' ? AFTER_RETURN : IN_TEXT;
      if (byte == '\r' || (byte == '\n' && state != AFTER_RETURN))
        g_string_append_c (plain, '\n');
      else if (byte == '\t' || !g_ascii_iscntrl (byte))
        g_string_append_c (plain, byte);
    }

  self->held[0] = '\0';
  last = g_utf8_find_prev_char (plain->str, plain->str + plain->len);
  if (last != NULL && strlen (last) < sizeof self->held
      && g_utf8_get_char_validated (last, strlen (last)) == (gunichar) -2)
    {
      g_strlcpy (self->held, last, sizeof self->held);
      *last = '\0';
    }
  valid = g_utf8_make_valid (plain->str, -1);
  g_string_append (text, valid);
}
