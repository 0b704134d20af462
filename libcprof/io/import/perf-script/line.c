/* Splits the lines of `perf script`. A header is
 *
 *   comm pid/tid [cpu] misc time: period event: rest
 *
 * with any field left out. The name may hold anything, so the time or the event is found first and
 * the other fields are taken from there backwards. */
#include "io/import/perf-script/line.h"

/* perf pads these fields to a width, counted here with the space before. */
#define PERIOD_WIDTH 11
#define ADDRESS_WIDTH 17
/* A physical address has no space before it. */
#define PHYSICAL_ADDRESS_WIDTH 16
/* The digits after the point of a time, at least. */
#define TIME_DECIMALS 6

/* Takes the first word off @text. */
static CprofSlice
take_first (CprofSlice *text)
{
  const char *end = cprof_slice_end (*text);
  const char *start = text->start;
  const char *stop;

  while (start < end && cprof_is_blank (*start))
    start++;
  for (stop = start; stop < end && !cprof_is_blank (*stop);)
    stop++;
  *text = cprof_slice (stop, end);
  return cprof_slice (start, stop);
}

/* Returns the last word of @text, and in @before what precedes it and its padding. */
static CprofSlice
peek_last (CprofSlice text, CprofSlice *before)
{
  const char *stop = cprof_slice_end (text);
  const char *start;
  const char *padding;

  while (stop > text.start && cprof_is_blank (stop[-1]))
    stop--;
  for (start = stop; start > text.start && !cprof_is_blank (start[-1]);)
    start--;
  for (padding = start; padding > text.start && cprof_is_blank (padding[-1]);)
    padding--;
  *before = cprof_slice (text.start, padding);
  return cprof_slice (start, stop);
}

static gboolean
is_made_of (CprofSlice word, const char *characters)
{
  for (size_t i = 0; i < word.length; i++)
    if (word.start[i] == '\0' || strchr (characters, word.start[i]) == NULL)
      return FALSE;
  return word.length > 0;
}

static gboolean
is_address (CprofSlice word)
{
  for (size_t i = 0; i < word.length; i++)
    if (!g_ascii_isxdigit (word.start[i]))
      return FALSE;
  return word.length > 0 && word.length <= 16;
}

static gboolean
parse_count (CprofSlice word, int64_t *count)
{
  int64_t value;

  if (!is_made_of (word, "0123456789") || !cprof_parse_integer (word, &value) || value < 0)
    return FALSE;
  *count = value;
  return TRUE;
}

/* Returns how many decimals @word has if it is a time, or else 0. */
static size_t
count_decimals (CprofSlice word)
{
  const char *point;
  size_t n_digits = 0;

  if (!cprof_slice_ends (word, ":") || !cprof_is_digit (word.start[0])
      || (point = memchr (word.start, '.', word.length)) == NULL)
    return 0;
  for (size_t i = 0; i < word.length; i++)
    n_digits += cprof_is_digit (word.start[i]);
  return n_digits == word.length - 2 ? cprof_slice_end (word) - point - 2 : 0;
}

static gboolean
is_event (CprofSlice word)
{
  return word.length > 1 && cprof_slice_ends (word, ":");
}

static gboolean
is_cpu (CprofSlice word)
{
  return cprof_slice_starts (word, "[") && cprof_slice_ends (word, "]")
         && is_made_of ((CprofSlice){ word.start + 1, word.length - 2 }, "-0123456789");
}

static gboolean
is_ids (CprofSlice word)
{
  return is_made_of (word, "-/0123456789") && cprof_is_digit (word.start[word.length - 1]);
}

static gboolean
parse_ids (CprofSlice word, CprofPerfHeader *header)
{
  const char *slash = cprof_slice_find (word, "/");
  int64_t pid = CPROF_UNKNOWN;
  int64_t tid;

  if (!is_ids (word)
      || (slash != NULL && !cprof_parse_integer (cprof_slice (word.start, slash), &pid))
      || !cprof_parse_integer (slash ? cprof_slice (slash + 1, cprof_slice_end (word)) : word,
                               &tid))
    return FALSE;
  header->pid = pid;
  header->tid = tid;
  return TRUE;
}

/* Reads "comm pid/tid [cpu] misc date time-of-day". */
static void
parse_thread (CprofSlice text, gboolean has_ids, CprofPerfHeader *header)
{
  CprofSlice before;
  CprofSlice earlier;
  CprofSlice word = peek_last (text, &before);
  CprofSlice previous = peek_last (before, &earlier);

  if (previous.length == strlen ("2000-01-01") && previous.start[4] == '-'
      && is_made_of (previous, "-0123456789") && is_made_of (word, ":.0123456789"))
    {
      text = earlier;
      word = peek_last (text, &before);
      previous = peek_last (before, &earlier);
    }
  if (is_made_of (word, "KUHGgMESp") && (is_cpu (previous) || (has_ids && is_ids (previous))))
    {
      text = before;
      word = peek_last (text, &before);
    }
  if (is_cpu (word))
    {
      text = before;
      word = peek_last (text, &before);
    }
  if (has_ids && parse_ids (word, header))
    text = before;
  header->comm = cprof_slice_trim (text);
}

/* With no time between them, only its padding or an earlier field tells a period from a tid. */
static CprofSlice
take_period (CprofSlice text, CprofPerfHeader *header)
{
  CprofSlice before;
  CprofSlice earlier;
  CprofSlice word = peek_last (text, &before);
  CprofSlice previous = peek_last (before, &earlier);
  size_t width = cprof_slice_end (word) - cprof_slice_end (before) + (before.length == 0);

  if ((width >= PERIOD_WIDTH || is_cpu (previous)
       || (is_ids (previous) && cprof_slice_find (previous, "/") != NULL))
      && parse_count (word, &header->period))
    return before;
  return text;
}

static void
parse_after_time (CprofSlice rest, CprofPerfHeader *header)
{
  CprofSlice after = rest;
  CprofSlice word = take_first (&after);

  /* An address can be all digits too, but is padded wider. */
  if ((after.start - rest.start < ADDRESS_WIDTH
       || is_event (take_first (&(CprofSlice){ after.start, after.length })))
      && parse_count (word, &header->period))
    {
      rest = after;
      word = take_first (&after);
    }
  if (is_event (word) && !cprof_slice_starts (word, "PERF_RECORD_"))
    {
      header->event = (CprofSlice){ word.start, word.length - 1 };
      rest = after;
    }
  header->rest = rest;
}

static void
parse_around_time (CprofSlice line, CprofSlice time, gboolean has_ids, CprofPerfHeader *header)
{
  int64_t time_ns;

  parse_thread (cprof_slice (line.start, time.start), has_ids, header);
  parse_after_time (cprof_slice (cprof_slice_end (time), cprof_slice_end (line)), header);

  /* perf writes most off-CPU samples as totals, with a made-up time near the maximum. */
  if (!cprof_slice_starts (header->event, CPROF_PERF_OFF_CPU)
      && cprof_parse_scaled ((CprofSlice){ time.start, time.length - 1 }, 9, &time_ns))
    header->time_ns = time_ns;
}

gboolean
cprof_perf_parse_header (CprofSlice line, gboolean has_ids, CprofPerfHeader *header)
{
  const char *end = cprof_slice_end (line);
  CprofSlice rest = line;
  CprofSlice previous = { line.start, 0 };
  CprofSlice event = { "", 0 };
  CprofSlice time = { "", 0 };
  gboolean event_follows_number = FALSE;
  const char *frame = end;

  *header = (CprofPerfHeader){ .event.start = "",
                               .pid = CPROF_UNKNOWN,
                               .tid = CPROF_UNKNOWN,
                               .time_ns = CPROF_UNKNOWN,
                               .period = CPROF_UNKNOWN };

  for (CprofSlice word; (word = take_first (&rest)).length > 0; previous = word)
    {
      size_t n_decimals = count_decimals (word);

      /* A thread may be called "v 1.5: io", so a time in perf's own form wins. */
      if (n_decimals >= TIME_DECIMALS || (n_decimals > 0 && time.length == 0))
        time = word;
      if (n_decimals >= TIME_DECIMALS)
        break;
      if (is_event (word) && !event_follows_number)
        {
          event = word;
          event_follows_number = is_ids (previous) || is_cpu (previous);
        }
      else if (rest.start - cprof_slice_end (previous) >= ADDRESS_WIDTH && is_address (word)
               && (previous.length > 0 || word.length > 4))
        {
          frame = cprof_slice_end (previous);
          break;
        }
    }

  if (time.length > 0)
    {
      parse_around_time (line, time, has_ids, header);
      return TRUE;
    }
  if (event.length > 0)
    {
      header->event = (CprofSlice){ event.start, event.length - 1 };
      header->rest = cprof_slice (cprof_slice_end (event), end);
    }
  else
    header->rest = cprof_slice (frame, end);
  parse_thread (
      take_period (cprof_slice (line.start, event.length > 0 ? event.start : frame), header),
      has_ids, header);
  return event.length > 0;
}

gboolean
cprof_perf_is_frame (CprofSlice text)
{
  return is_address (take_first (&text));
}

gboolean
cprof_perf_is_listing (CprofSlice line)
{
  CprofSlice rest = line;
  CprofSlice word;

  /* An instruction has a tab after its address, and a function's stand under "name+12:". */
  if (cprof_slice_starts (line, "\t"))
    return (line.length > ADDRESS_WIDTH && line.start[ADDRESS_WIDTH] == '\t'
            && is_address ((CprofSlice){ line.start + 1, ADDRESS_WIDTH - 1 }))
           || (cprof_slice_ends (line, ":") && !cprof_perf_is_frame (line));
  if (!cprof_slice_starts (line, "|"))
    return FALSE;
  word = take_first (&rest);
  return (rest.length == 0 || cprof_slice_starts (rest, "  "))
         && is_made_of ((CprofSlice){ word.start + 1, word.length - 1 }, "0123456789");
}

static gboolean
is_page_size (CprofSlice word)
{
  return cprof_slice_is (word, "N/A")
         || (word.length > 1 && is_made_of ((CprofSlice){ cprof_slice_end (word) - 1, 1 }, "BKMG")
             && is_made_of ((CprofSlice){ word.start, word.length - 1 }, "0123456789"));
}

/* Drops the fields that have no label: a physical address, then the sizes of two pages. */
static CprofSlice
drop_memory_fields (CprofSlice text)
{
  CprofSlice before;
  CprofSlice word = peek_last (text, &before);

  for (int i = 0; i < 2 && is_page_size (word); i++)
    {
      text = before;
      word = peek_last (text, &before);
    }
  if (is_address (word) && word.length < PHYSICAL_ADDRESS_WIDTH
      && cprof_slice_end (word) - cprof_slice_end (before) == PHYSICAL_ADDRESS_WIDTH)
    return before;
  return text;
}

CprofSlice
cprof_perf_drop_machine_state (CprofSlice text)
{
  static const char *const starts[] = { " ABI:", " ilen: ", " insn: ", " BPF output:", " 0x" };
  const char *found = cprof_slice_find (text, " \t IPC: ");

  if (found != NULL)
    text = cprof_slice (text.start, found);
  if (cprof_slice_ends (text, ")"))
    return text;

  for (size_t i = 0; i < G_N_ELEMENTS (starts); i++)
    {
      const char *start = cprof_slice_find (text, starts[i]);

      /* A branch is "0xfrom/0xto/flags". */
      if (start != NULL
          && (start[1] != '0'
              || cprof_slice_find (
                  take_first (&(CprofSlice){ start, cprof_slice_end (text) - start }), "/0x")))
        text = cprof_slice (text.start, start);
    }
  /* With symbols it is "from/to/P/-/-/cycles". */
  if ((found = cprof_slice_find (text, "/-/-/")) != NULL)
    peek_last (cprof_slice (text.start, found + 1), &text);
  return drop_memory_fields (text);
}

/* A frame ends with its module, whatever a later version of perf may print after it. */
static CprofSlice
drop_after_module (CprofSlice frame)
{
  const char *end = cprof_slice_end (frame);
  const char *p = cprof_slice_find (frame, " (/") ?: cprof_slice_find (frame, " ([");
  int depth = 0;

  for (; p != NULL && p + 1 < end; p++)
    {
      depth += (*p == '(') - (*p == ')');
      if (*p == ')' && depth == 0 && cprof_is_blank (p[1]))
        return cprof_slice (frame.start, p + 1);
    }
  return frame;
}

CprofSlice
cprof_perf_find_frame (CprofSlice rest)
{
  CprofSlice frame = { rest.start, 0 };
  CprofSlice after;

  after = rest = cprof_perf_drop_machine_state (rest);
  if (cprof_perf_is_frame (rest))
    frame = rest;
  /* A tracepoint's text or a data address comes first: the frame is at the last padded address. */
  for (CprofSlice word; (word = take_first (&after)).length > 0; rest = after)
    if (after.start - rest.start >= ADDRESS_WIDTH && is_address (word))
      frame = rest;
  return drop_after_module (cprof_slice_trim (frame));
}

static CprofSlice
drop_offset (CprofSlice text)
{
  const char *plus = text.length > 0 ? memrchr (text.start, '+', text.length) : NULL;

  if (plus != NULL && cprof_slice_starts (cprof_slice (plus, cprof_slice_end (text)), "+0x")
      && is_address (cprof_slice (plus + 3, cprof_slice_end (text))))
    return cprof_slice (text.start, plus);
  return text;
}

/* The value of the last three digits of a hexadecimal number. */
static int
last_digits (CprofSlice number)
{
  int value = 0;

  for (size_t i = number.length - MIN (number.length, 3); i < number.length; i++)
    value = value * 16 + g_ascii_xdigit_value (number.start[i]);
  return value;
}

/* Returns the space before "(module)", or NULL. Symbols and paths both may hold brackets. */
static const char *
find_module (CprofSlice text)
{
  const char *last = NULL;

  if (!cprof_slice_ends (text, ")"))
    return NULL;
  for (const char *p = text.start; p + 2 < cprof_slice_end (text); p++)
    if (p[0] == ' ' && p[1] == '(')
      {
        if (p[2] == '/' || p[2] == '[')
          return p;
        last = p;
      }
  if (last == NULL)
    return NULL;

  CprofSlice symbol = cprof_slice (text.start, last);
  CprofSlice module = cprof_slice (last + 2, cprof_slice_end (text) - 1);
  gboolean is_module = symbol.length == 0 || drop_offset (symbol).length < symbol.length
                       || cprof_slice_is (module, "inlined") || cprof_slice_is (module, "unknown")
                       || cprof_slice_find (module, ")") == NULL;

  return is_module ? last : NULL;
}

void
cprof_perf_parse_frame (CprofSlice text, CprofPerfFrame *frame)
{
  CprofSlice address = take_first (&text);
  const char *module = find_module (text);

  *frame = (CprofPerfFrame){ .module.start = "" };
  if (module != NULL)
    {
      frame->module = drop_offset (cprof_slice (module + 2, cprof_slice_end (text) - 1));
      text = cprof_slice (text.start, module);
    }
  text = cprof_slice_trim (text);
  frame->symbol = drop_offset (text);
  frame->page_offset = -1;
  if (frame->symbol.length < text.length)
    frame->page_offset =
        (last_digits (address)
         - last_digits (cprof_slice (cprof_slice_end (frame->symbol) + strlen ("+0x"),
                                     cprof_slice_end (text))))
        & 0xfff;
  frame->is_inlined = cprof_slice_is (frame->module, "inlined");
  frame->is_kernel = (address.length == 16 && cprof_slice_starts (address, "ffff")
                      && !cprof_slice_is (address, "ffffffffffffffff"))
                     || cprof_slice_starts (frame->module, "[kernel.")
                     || cprof_slice_find (frame->module, "/vmlinux") != NULL
                     || cprof_slice_ends (frame->module, ".ko");
  if (frame->is_inlined || cprof_slice_is (frame->module, "[unknown]")
      || cprof_slice_is (frame->module, "unknown"))
    frame->module.length = 0;
}

gboolean
cprof_perf_parse_source (CprofSlice line, CprofSlice *file, uint32_t *number, gboolean *is_inlined)
{
  const char *colon;
  int64_t value;

  if (line.length < 3 || !cprof_slice_starts (line, "  ") || line.start[2] == ' ')
    return FALSE;
  line = cprof_slice_trim (line);
  *is_inlined = cprof_slice_ends (line, " (inlined)");
  if (*is_inlined)
    line.length -= strlen (" (inlined)");

  *file = (CprofSlice){ line.start, 0 };
  *number = 0;
  colon = memrchr (line.start, ':', line.length);
  if (colon != NULL && parse_count (cprof_slice (colon + 1, cprof_slice_end (line)), &value))
    {
      if (!cprof_slice_starts (line, "??") && value <= UINT32_MAX)
        {
          *file = cprof_slice (line.start, colon);
          *number = value;
        }
      return TRUE;
    }
  /* With no line table perf prints "libc.so.6[1f2e]" or "main+18". */
  return colon == NULL && (cprof_slice_ends (line, "]") || !cprof_slice_find (line, " "));
}
