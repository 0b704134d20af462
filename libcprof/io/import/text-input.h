/* A file, gzipped or not, as a moving window: of its bytes at first, and of UTF-8 text once
 * cprof_text_input_decode() is called. Binary formats never call that. */
#pragma once

#include "util/progress.h"

#include <stdint.h>

/* The most that the window holds, and so the longest line or JSON event. */
#define CPROF_TEXT_INPUT_MAX_MIB 64
/* This many zero bytes follow the window, so a scanner may load whole words. */
#define CPROF_TEXT_INPUT_PADDING 32

/* Text that need not end in a NUL. */
typedef struct
{
  const char *start;
  size_t length;
} CprofSlice;

typedef struct CprofTextDecoder CprofTextDecoder;

typedef struct
{
  const char *next; /* the first byte still wanted; the reader moves it */
  const char *end;
  uint64_t end_offset; /* how much text came before @end */
  uint64_t line;       /* the number of the last line returned */
  char newline;
  gboolean is_gzip;
  gboolean is_text;
  gboolean at_end;       /* nothing follows the window */
  const char *damage;    /* why the text stops short of the file's end, or NULL */
  GError *error;         /* why the import must fail; setting it stops all reading */
  double progress_share; /* how much of the whole import reading is */
  double progress_start; /* how much came before it, for a reader that reads twice */
  CprofTextDecoder *decoder;
} CprofTextInput;

/* Fills the first window. A failure is left in input->error. Always close @input. */
void cprof_text_input_open (CprofTextInput *input, int fd, const char *name,
                            const CprofProgress *progress);
/* Turns the first window, and all that follows, into text. */
void cprof_text_input_decode (CprofTextInput *input);
/* Writes @size bytes to @to, or fewer at the end, and returns how many. It reports the progress. */
typedef size_t (*CprofTextSource) (gpointer data, char *to, size_t size);
/* Drops the file, and reads UTF-8 text from @source instead. It cannot seek. */
void cprof_text_input_read_from (CprofTextInput *input, CprofTextSource source, gpointer data);
void cprof_text_input_close (CprofTextInput *input);

/* Drops what is before input->next and reads more, moving the text. Returns FALSE, with the text in
 * place, if there is no more. @line is where to report that the window cannot grow. */
gboolean cprof_text_input_fill (CprofTextInput *input, uint64_t line);
/* Reports the progress, as each fill does. Call it where one window can stand for much work or
 * memory. Returns FALSE if the import must stop. */
gboolean cprof_text_input_report (CprofTextInput *input);

/* These three are for binary formats. */

/* Gets the next @size bytes, valid until the next call. Returns FALSE if the file has fewer. */
gboolean cprof_text_input_read_bytes (CprofTextInput *input, size_t size, CprofSlice *bytes);
/* Goes to @offset in the unpacked bytes. Going back in a gzipped file unpacks it again. */
void cprof_text_input_seek (CprofTextInput *input, uint64_t offset);

static inline uint64_t
cprof_text_input_offset (const CprofTextInput *input)
{
  return input->end_offset - (input->end - input->next);
}

/* Gets the next line, without its ending or trailing space. It is valid until the next call. */
gboolean cprof_text_input_read_line (CprofTextInput *input, CprofSlice *line);
/* The same for the lines in the window, without reading. Start with @position at input->next. */
gboolean cprof_text_input_peek_line (const CprofTextInput *input, const char **position,
                                     CprofSlice *line);

static inline CprofSlice
cprof_slice (const char *start, const char *end)
{
  return (CprofSlice){ start, end - start };
}

static inline const char *
cprof_slice_end (CprofSlice text)
{
  return text.start + text.length;
}

static inline gboolean
cprof_slice_starts (CprofSlice text, const char *prefix)
{
  return text.length >= strlen (prefix) && memcmp (text.start, prefix, strlen (prefix)) == 0;
}

static inline gboolean
cprof_slice_ends (CprofSlice text, const char *suffix)
{
  size_t length = strlen (suffix);

  return text.length >= length && memcmp (cprof_slice_end (text) - length, suffix, length) == 0;
}

static inline gboolean
cprof_slice_is (CprofSlice text, const char *word)
{
  return text.length == strlen (word) && memcmp (text.start, word, strlen (word)) == 0;
}

/* Returns the first @part in @text, or NULL. */
static inline const char *
cprof_slice_find (CprofSlice text, const char *part)
{
  return text.length == 0 ? NULL : memmem (text.start, text.length, part, strlen (part));
}

static inline gboolean
cprof_is_blank (char c)
{
  return (unsigned char) c <= ' ';
}

static inline gboolean
cprof_is_digit (char c)
{
  return (unsigned char) (c - '0') < 10;
}

static inline CprofSlice
cprof_slice_trim (CprofSlice text)
{
  while (text.length > 0 && cprof_is_blank (text.start[0]))
    text.start++, text.length--;
  while (text.length > 0 && cprof_is_blank (text.start[text.length - 1]))
    text.length--;
  return text;
}

/* Whether a line is blank or a comment. */
static inline gboolean
cprof_line_is_idle (CprofSlice line)
{
  line = cprof_slice_trim (line);
  return line.length == 0 || line.start[0] == '#' || cprof_slice_starts (line, "//");
}
