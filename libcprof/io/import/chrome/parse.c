/* Splits one event into its members. Most of an import's time goes here, so members written in
 * the usual way are scanned eight bytes at a time, and the rest go to the general cursor. */
#include "io/import/chrome/chrome.h"

#define EACH_BYTE(byte) (G_GUINT64_CONSTANT (0x0101010101010101) * (byte))
#define HIGH_BITS EACH_BYTE (0x80)

/* The first byte in memory is the lowest. */
static inline uint64_t
load_word (const char *p)
{
  uint64_t word;

  memcpy (&word, p, sizeof word);
  return GUINT64_FROM_LE (word);
}

/* Marks, in its high bit, the first byte of @word that is below @limit. Later marks may be false.
 */
static inline uint64_t
mark_below (uint64_t word, uint8_t limit)
{
  return (word - EACH_BYTE (limit)) & ~word & HIGH_BITS;
}

/* Returns the first quote, backslash or control character from @p on. */
static inline const char *
skip_plain_text (const char *p)
{
  for (;; p += 8)
    {
      uint64_t word = load_word (p);
      uint64_t marks = mark_below (word ^ EACH_BYTE ('"'), 1)
                       | mark_below (word ^ EACH_BYTE ('\\'), 1) | mark_below (word, ' ');

      if (marks != 0)
        return p + __builtin_ctzll (marks) / 8;
    }
}

/* Returns the first byte from @p on that is not a digit or a point. */
static inline const char *
skip_decimal (const char *p)
{
  for (;; p += 8)
    {
      uint64_t word = load_word (p);
      uint64_t marks = mark_below (word, '.') | mark_below (word ^ EACH_BYTE ('/'), 1)
                       | (((word + EACH_BYTE (0x7f - '9')) | word) & HIGH_BITS);

      if (marks != 0)
        return p + __builtin_ctzll (marks) / 8;
    }
}

static inline CprofChromeField
find_field (CprofSlice key)
{
#define FIELD(word, field)                                                                         \
  if (cprof_slice_is (key, word))                                                                  \
  return CPROF_CHROME_##field

  /* With literal words the compiler makes each of these a comparison of integers. */
  FIELD ("ph", PH);
  FIELD ("ts", TS);
  FIELD ("id", ID);
  FIELD ("sf", SF);
  FIELD ("pid", PID);
  FIELD ("tid", TID);
  FIELD ("dur", DUR);
  FIELD ("cat", CAT);
  FIELD ("id2", ID2);
  FIELD ("name", NAME);
  FIELD ("args", ARGS);
  FIELD ("tdur", TDUR);
  FIELD ("scope", SCOPE);
  FIELD ("stack", STACK);
  FIELD ("weight", WEIGHT);
  FIELD ("bind_id", BIND_ID);
  FIELD ("flow_in", FLOW_IN);
  FIELD ("flow_out", FLOW_OUT);
  return CPROF_CHROME_OTHER;
#undef FIELD
}

/* Returns the text after the name and colon at @p, or NULL if they are not plain. */
static inline const char *
take_key (const char *p, CprofChromeField *field)
{
  const char *end;

  /* Trying the common names first saves a scan, and the branches predict well. */
#define GUESS(word, guess)                                                                         \
  if (memcmp (p, "\"" word "\":", sizeof (word) + 2) == 0)                                         \
  return *field = CPROF_CHROME_##guess, p + sizeof (word) + 2
  GUESS ("name", NAME);
  GUESS ("ph", PH);
  GUESS ("ts", TS);
  GUESS ("pid", PID);
  GUESS ("tid", TID);
  GUESS ("dur", DUR);
  GUESS ("cat", CAT);
#undef GUESS

  end = skip_plain_text (p + 1);
  *field = find_field (cprof_slice (p + 1, end));
  return memcmp (end, "\":", 2) == 0 ? end + 2 : NULL;
}

/* Reads members such as "ph":"X" and "ts": 12.5 from @p, while a comma and another follow. Returns
 * the start of the first that is not so plain, or the brace that ends the event. */
static inline const char *
parse_plain_members (const char *p, CprofChromeEvent *event, uint32_t *present)
{
  while (*p == '"')
    {
      CprofChromeField field;
      const char *start = take_key (p, &field);
      CprofJsonType type = CPROF_JSON_WORD;
      const char *stop;
      const char *next;

      if (start == NULL)
        break;
      if (*start == ' ')
        start++;
      if (*start == '"')
        {
          type = CPROF_JSON_STRING;
          stop = skip_plain_text (++start);
          next = stop + 1;
          if (*stop != '"')
            break;
        }
      else if ((next = stop = skip_decimal (start)) == start)
        break;

      if (*next == ',')
        next += next[1] == ' ' ? 2 : 1;
      else if (*next != '}')
        break;

      event->fields[field] = (CprofJsonValue){ cprof_slice (start, stop), type };
      *present |= 1u << field;
      p = next;
    }
  return p;
}

gboolean
cprof_chrome_parse_event (CprofJsonCursor *json, CprofChromeEvent *event)
{
  uint32_t present = 0;

  event->place = cprof_json_place (json, json->p);
  event->start = json->p;
  for (gboolean is_first = TRUE; cprof_json_next (json, is_first, '}'); is_first = FALSE)
    {
      CprofJsonValue key;
      CprofChromeField field;

      json->p = parse_plain_members (json->p, event, &present);
      if (cprof_json_peek (json) == '}')
        continue;
      if (!cprof_json_key (json, &key))
        break;
      field = find_field (key.text);
      if (!cprof_json_value (json, &event->fields[field]))
        break;
      present |= 1u << field;
    }
  event->present = present;
  return !json->failed;
}
