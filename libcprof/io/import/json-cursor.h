/* Walks JSON in the input window, copying nothing.
 *
 * A failure leaves the cursor at the offending byte. If that is the window's end, the caller reads
 * more and starts the item again from a copy of the cursor. What programs get wrong when they print
 * JSON by hand is accepted: comments, trailing commas, NaN, and stray backslashes, tabs or line
 * breaks in strings. */
#pragma once

#include "io/import/importer.h"

#define CPROF_JSON_MAX_DEPTH 1000

typedef struct
{
  const char *p;
  const char *end; /* followed by zeros */
  uint64_t end_offset;
  uint64_t line;
  uint64_t line_offset;
  gboolean failed;
  gboolean too_deep;
} CprofJsonCursor;

typedef enum
{
  CPROF_JSON_ABSENT,
  CPROF_JSON_WORD, /* a number, true, false or null */
  CPROF_JSON_STRING,
  CPROF_JSON_ESCAPED, /* a string with a backslash in it */
  CPROF_JSON_OBJECT,
  CPROF_JSON_ARRAY,
} CprofJsonType;

typedef struct
{
  CprofSlice text; /* without the quotes of a string, with the brackets of a container */
  CprofJsonType type;
} CprofJsonValue;

#define CPROF_JSON_NOTHING ((CprofJsonValue){ { "", 0 }, CPROF_JSON_ABSENT })

enum
{
  CPROF_JSON_ENDS_WORD = 1,
  CPROF_JSON_ENDS_RUN = 2, /* of plain characters in a string */
  CPROF_JSON_STARTS_SPACE = 4,
};

extern const uint8_t cprof_json_classes[256];

void cprof_json_skip_space_slowly (CprofJsonCursor *json);
gboolean cprof_json_finish_string (CprofJsonCursor *json, CprofJsonValue *value);
gboolean cprof_json_container (CprofJsonCursor *json, CprofJsonValue *value);

/* Returns a string's text with its escapes undone, or another value's as it stands. The result may
 * lie in @scratch. */
CprofSlice cprof_json_unescape (CprofSlice text, GString *scratch);
/* Adds @value to @out: a string as its text, a container without the space in it. */
void cprof_json_append (GString *out, const CprofJsonValue *value, GString *scratch);

static inline CprofSlice
cprof_json_value_text (const CprofJsonValue *value, GString *scratch)
{
  if (value->type == CPROF_JSON_ESCAPED)
    return cprof_json_unescape (value->text, scratch);
  return value->text;
}

static inline gboolean
cprof_json_is_given (const CprofJsonValue *value)
{
  return value->type != CPROF_JSON_ABSENT
         && !(value->type == CPROF_JSON_WORD && cprof_slice_is (value->text, "null"));
}

static inline CprofInputPosition
cprof_json_place (const CprofJsonCursor *json, const char *p)
{
  uint64_t offset = json->end_offset - (json->end - p);

  return (CprofInputPosition){ json->line,
                               offset >= json->line_offset ? offset - json->line_offset + 1 : 0 };
}

static inline gboolean
cprof_json_fail (CprofJsonCursor *json)
{
  json->failed = TRUE;
  return FALSE;
}

/* Steps over space and comments, and returns the byte after them. */
static inline char
cprof_json_peek (CprofJsonCursor *json)
{
  if (G_UNLIKELY (cprof_json_classes[(uint8_t) *json->p] & CPROF_JSON_STARTS_SPACE))
    {
      json->p += *json->p == ' ';
      if (cprof_json_classes[(uint8_t) *json->p] & CPROF_JSON_STARTS_SPACE)
        cprof_json_skip_space_slowly (json);
    }
  return *json->p;
}

/* Reads the string whose opening quote is at the cursor. */
static inline gboolean
cprof_json_string (CprofJsonCursor *json, CprofJsonValue *value)
{
  const char *p = json->p + 1;

  value->text.start = p;
  value->type = CPROF_JSON_STRING;
  while (!(cprof_json_classes[(uint8_t) *p] & CPROF_JSON_ENDS_RUN))
    p++;
  json->p = p;
  if (G_UNLIKELY (*p != '"'))
    return cprof_json_finish_string (json, value);
  value->text.length = p - value->text.start;
  json->p = p + 1;
  return TRUE;
}

/* Reads any value, checking a container to its end. */
static inline gboolean
cprof_json_value (CprofJsonCursor *json, CprofJsonValue *value)
{
  char first = cprof_json_peek (json);
  const char *p = json->p;

  if (first == '"')
    return cprof_json_string (json, value);
  if (first == '{' || first == '[')
    return cprof_json_container (json, value);

  while (!(cprof_json_classes[(uint8_t) *p] & CPROF_JSON_ENDS_WORD))
    p++;
  *value = (CprofJsonValue){ cprof_slice (json->p, p), CPROF_JSON_WORD };
  json->p = p;
  return value->text.length > 0 || cprof_json_fail (json);
}

/* Moves to the next item of a container that ends with @closer, or past its end. @is_first is true
 * with the cursor on the opening bracket. Returns FALSE at the end and on failure. */
static inline gboolean
cprof_json_next (CprofJsonCursor *json, gboolean is_first, char closer)
{
  char c = is_first ? ',' : cprof_json_peek (json);

  if (c == ',')
    {
      json->p++;
      if (cprof_json_peek (json) != closer)
        return TRUE;
    }
  else if (c != closer)
    return cprof_json_fail (json);
  json->p++;
  return FALSE;
}

/* Reads a member's name and the colon after it. */
static inline gboolean
cprof_json_key (CprofJsonCursor *json, CprofJsonValue *key)
{
  if (*json->p != '"' || !cprof_json_string (json, key) || cprof_json_peek (json) != ':')
    return cprof_json_fail (json);
  json->p++;
  return TRUE;
}

/* Walks the inside of a container that has been read whole. */
typedef struct
{
  CprofJsonCursor json;
  gboolean is_first;
  char closer;
} CprofJsonIter;

/* Anything but a container has no items. */
CprofJsonIter cprof_json_iter (const CprofJsonValue *container);
/* @key is absent for the elements of an array. */
gboolean cprof_json_iter_next (CprofJsonIter *iter, CprofJsonValue *key, CprofJsonValue *value);
/* Returns the member of @object called @name, or an absent value. */
CprofJsonValue cprof_json_member (const CprofJsonValue *object, const char *name);
