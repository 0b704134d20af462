/* The less common paths of walking JSON: space, escapes and nested values. */
#include "io/import/json-cursor.h"

#define WORD CPROF_JSON_ENDS_WORD
#define RUN CPROF_JSON_ENDS_RUN
#define SPACE CPROF_JSON_STARTS_SPACE

const uint8_t cprof_json_classes[256] = {
  [0] = WORD | RUN,
  [1 ... '\n' - 1] = WORD | SPACE,
  ['\n'] = WORD | RUN | SPACE,
  ['\n' + 1 ... ' '] = WORD | SPACE,
  ['"'] = WORD | RUN,
  ['\\'] = WORD | RUN,
  ['/'] = WORD | SPACE,
  ['#'] = SPACE,
  [0xef] = SPACE,
  [','] = WORD,
  [':'] = WORD,
  ['['] = WORD,
  [']'] = WORD,
  ['{'] = WORD,
  ['}'] = WORD,
};

static void
count_line (CprofJsonCursor *json, const char *newline)
{
  json->line++;
  json->line_offset = json->end_offset - (json->end - newline) + 1;
}

void
cprof_json_skip_space_slowly (CprofJsonCursor *json)
{
  const char *p = json->p;

  while (p < json->end)
    if (*p != '\0' && cprof_is_blank (*p))
      {
        if (*p == '\n' || (*p == '\r' && p[1] != '\n' && p + 1 < json->end))
          count_line (json, p);
        p++;
      }
    else if (*p == '#' || (*p == '/' && p[1] == '/'))
      p += strcspn (p, "\r\n");
    else if (*p == '/' && p[1] == '*')
      {
        for (p += 2; p < json->end && !(p[0] == '*' && p[1] == '/'); p++)
          if (*p == '\n')
            count_line (json, p);
        p += 2;
      }
    else if (memcmp (p, "\xef\xbb\xbf", MIN (json->end - p, 3)) == 0)
      p += 3;
    else if (*p == '/' && p + 1 == json->end)
      p++;
    else
      break;
  json->p = MIN (p, json->end);
}

/* Returns the first quote, NUL or character of @stops from @p on, past escapes. */
static const char *
skip_text (const char *p, const char *stops, CprofJsonValue *value)
{
  for (p += strcspn (p, stops); *p == '\\'; p += strcspn (p, stops))
    {
      value->type = CPROF_JSON_ESCAPED;
      p += p[1] == '\0' || p[1] == '\n' ? 1 : 2;
    }
  return p;
}

/* A line break in a string is text that its writer did not escape, or else the line was cut. In the
 * second case the next quote opens a string, so no comma or bracket follows it. Returns the closing
 * quote, the window's end, or @newline for a cut line. */
static const char *
skip_line_breaks (CprofJsonCursor *json, const char *newline, CprofJsonValue *value)
{
  const char *quote = skip_text (newline, "\"\\", value);
  const char *after = *quote == '"' ? quote + 1 + strspn (quote + 1, " \t\r\n") : quote;

  if (after >= json->end)
    return json->end;
  if (*after != ',' && *after != '}' && *after != ']')
    return newline;
  for (const char *p = newline; p < quote; p++)
    if (*p == '\n')
      count_line (json, p);
  return quote;
}

gboolean
cprof_json_finish_string (CprofJsonCursor *json, CprofJsonValue *value)
{
  const char *p = skip_text (json->p, "\"\\\n", value);

  if (*p == '\n')
    p = skip_line_breaks (json, p, value);
  json->p = p;
  if (*p != '"')
    return cprof_json_fail (json);
  value->text.length = p - value->text.start;
  json->p++;
  return TRUE;
}

static gboolean
skip_container (CprofJsonCursor *json, int depth)
{
  char closer = *json->p == '{' ? '}' : ']';
  CprofJsonValue item;

  if (depth > CPROF_JSON_MAX_DEPTH)
    {
      json->too_deep = TRUE;
      return cprof_json_fail (json);
    }
  for (gboolean is_first = TRUE; cprof_json_next (json, is_first, closer); is_first = FALSE)
    {
      char first;

      if (closer == '}' && !cprof_json_key (json, &item))
        return FALSE;
      first = cprof_json_peek (json);
      if (!(first == '{' || first == '[' ? skip_container (json, depth + 1)
                                         : cprof_json_value (json, &item)))
        return FALSE;
    }
  return !json->failed;
}

gboolean
cprof_json_container (CprofJsonCursor *json, CprofJsonValue *value)
{
  const char *start = json->p;

  if (!skip_container (json, 1))
    return FALSE;
  value->text = cprof_slice (start, json->p);
  value->type = *start == '{' ? CPROF_JSON_OBJECT : CPROF_JSON_ARRAY;
  return TRUE;
}

/* Returns the code unit of the "\uXXXX" at @p, or -1. */
static int
read_unit (const char *p, const char *end)
{
  int unit = 0;

  if (end - p < 6 || p[0] != '\\' || p[1] != 'u')
    return -1;
  for (int i = 2; i < 6; i++)
    {
      if (!g_ascii_isxdigit (p[i]))
        return -1;
      unit = unit * 16 + g_ascii_xdigit_value (p[i]);
    }
  return unit;
}

/* Adds what the escape at @p stands for, and returns the text after it. */
static const char *
append_escape (GString *out, const char *p, const char *end)
{
  static const char letters[] = "\"\\/bfnrt";
  static const char meanings[] = "\"\\/\b\f\n\r\t";
  const char *letter = p + 1 < end ? memchr (letters, p[1], sizeof letters - 1) : NULL;
  int unit = read_unit (p, end);
  int low;

  if (unit < 0)
    {
      g_string_append_c (out, letter != NULL ? meanings[letter - letters] : '\\');
      return p + (letter != NULL ? 2 : 1);
    }

  low = read_unit (p + 6, end);
  if (unit >= 0xd800 && unit < 0xdc00 && low >= 0xdc00 && low < 0xe000)
    {
      g_string_append_unichar (out, 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00));
      return p + 12;
    }
  g_string_append_unichar (out, unit == 0 || (unit >= 0xd800 && unit < 0xe000) ? 0xfffd : unit);
  return p + 6;
}

CprofSlice
cprof_json_unescape (CprofSlice text, GString *scratch)
{
  const char *end = cprof_slice_end (text);
  const char *p = text.start;

  g_string_truncate (scratch, 0);
  for (const char *escape; (escape = memchr (p, '\\', end - p)) != NULL;)
    {
      g_string_append_len (scratch, p, escape - p);
      p = append_escape (scratch, escape, end);
    }
  g_string_append_len (scratch, p, end - p);
  return (CprofSlice){ scratch->str, scratch->len };
}

void
cprof_json_append (GString *out, const CprofJsonValue *value, GString *scratch)
{
  CprofSlice text = cprof_json_value_text (value, scratch);
  CprofJsonCursor json = { .p = text.start, .end = cprof_slice_end (text) };

  if (value->type != CPROF_JSON_OBJECT && value->type != CPROF_JSON_ARRAY)
    {
      g_string_append_len (out, text.start, text.length);
      return;
    }
  while (json.p < json.end)
    {
      char first = cprof_json_peek (&json);
      const char *start = json.p;
      CprofJsonValue item;

      if (strchr ("{}[],:", first) != NULL || !cprof_json_value (&json, &item))
        json.p = start + 1;
      g_string_append_len (out, start, json.p - start);
    }
}

CprofJsonIter
cprof_json_iter (const CprofJsonValue *container)
{
  CprofJsonIter iter = { .is_first = TRUE };

  if (container->type == CPROF_JSON_OBJECT || container->type == CPROF_JSON_ARRAY)
    {
      iter.json.p = container->text.start;
      iter.json.end = cprof_slice_end (container->text);
      iter.closer = container->type == CPROF_JSON_OBJECT ? '}' : ']';
    }
  return iter;
}

gboolean
cprof_json_iter_next (CprofJsonIter *iter, CprofJsonValue *key, CprofJsonValue *value)
{
  gboolean found;

  *key = CPROF_JSON_NOTHING;
  found = iter->closer != '\0' && cprof_json_next (&iter->json, iter->is_first, iter->closer)
          && (iter->closer == ']' || cprof_json_key (&iter->json, key))
          && cprof_json_value (&iter->json, value);
  iter->is_first = FALSE;
  if (!found)
    iter->closer = '\0';
  return found;
}

CprofJsonValue
cprof_json_member (const CprofJsonValue *object, const char *name)
{
  CprofJsonIter iter = cprof_json_iter (object);
  CprofJsonValue key;
  CprofJsonValue value;

  while (cprof_json_iter_next (&iter, &key, &value))
    if (key.type != CPROF_JSON_ABSENT && cprof_slice_is (key.text, name))
      return value;
  return CPROF_JSON_NOTHING;
}
