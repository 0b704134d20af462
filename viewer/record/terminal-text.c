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

static void
add_high_byte (CprofTerminalText *self, char byte, GString *text)
{
  gunichar character;

  self->held[self->n_held++] = byte;
  character = g_utf8_get_char_validated (self->held, self->n_held);
  if (character == (gunichar) -2 && self->n_held < sizeof self->held)
    return;
  g_string_append_unichar (text, g_unichar_validate (character) ? character : 0xfffd);
  self->n_held = 0;
}

void
cprof_terminal_text_feed (CprofTerminalText *self, const char *bytes, size_t length, GString *text)
{
  for (size_t i = 0; i < length; i++)
    {
      unsigned char byte = bytes[i];
      unsigned state = self->state;

      if (state >= IN_ESCAPE)
        {
          self->state = skip_escape (state, byte);
          continue;
        }
      if (self->n_held > 0 && (byte & 0xc0) != 0x80)
        {
          g_string_append_unichar (text, 0xfffd);
          self->n_held = 0;
        }

      self->state = byte == '\033' ? IN_ESCAPE : byte == '\r' ? AFTER_RETURN : IN_TEXT;
      if (byte >= 0x80)
        add_high_byte (self, byte, text);
      else if (byte == '\r' || (byte == '\n' && state != AFTER_RETURN))
        g_string_append_c (text, '\n');
      else if (byte == '\t' || !g_ascii_iscntrl (byte))
        g_string_append_c (text, byte);
    }
}
