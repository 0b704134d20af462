/* Reads decimals with integer arithmetic: a double cannot hold a date to the nanosecond. */
#include "io/import/number.h"

#define MAX_EXPONENT 100000000

static const char *
skip_digits (const char *p, const char *end)
{
  while (p < end && cprof_is_digit (*p))
    p++;
  return p;
}

static gboolean
take_sign (const char **p, const char *end)
{
  return *p < end && (**p == '-' || **p == '+') && *(*p)++ == '-';
}

static gboolean
parse_exponent (const char *p, const char *end, int64_t *exponent)
{
  gboolean negative;

  *exponent = 0;
  if (p == end)
    return TRUE;
  if (*p != 'e' && *p != 'E')
    return FALSE;
  p++;
  negative = take_sign (&p, end);
  if (p == end || skip_digits (p, end) != end)
    return FALSE;
  for (; p < end; p++)
    *exponent = MIN (*exponent * 10 + (*p - '0'), MAX_EXPONENT);
  if (negative)
    *exponent = -*exponent;
  return TRUE;
}

/* Any decimal, one checked digit at a time. */
G_GNUC_NO_INLINE static gboolean
parse_general (CprofSlice text, int shift, int64_t *value)
{
  const char *p = text.start;
  const char *end = cprof_slice_end (text);
  gboolean negative = take_sign (&p, end);
  const char *point = skip_digits (p, end);
  const char *stop = point < end && *point == '.' ? skip_digits (point + 1, end) : point;
  int64_t n_whole; /* digits of the result that are still to come */
  int64_t sum = 0;

  if ((point == p && stop <= point + 1) || !parse_exponent (stop, end, &n_whole))
    return FALSE;

  for (n_whole += point - p + shift; n_whole >= 0 && (p < stop || sum != 0); n_whole--)
    {
      int digit;

      p += p == point && p < stop;
      digit = p < stop ? *p++ - '0' : 0;
      if (n_whole == 0)
        sum += digit >= 5;
      else if (sum > CPROF_IMPORT_MAX_NS / 10)
        return FALSE;
      else
        sum = sum * 10 + digit;
    }
  *value = negative ? -sum : sum;
  return sum < CPROF_IMPORT_MAX_NS;
}

/* Joins digits in pairs, then fours, then all, within one word. */
static inline gboolean
parse_eight_digits (const char *p, uint64_t *value)
{
  uint64_t word;

  memcpy (&word, p, sizeof word);
  word = GUINT64_FROM_LE (word) ^ 0x3030303030303030u;
  if (((word + 0x0606060606060606u) | word) & 0xf0f0f0f0f0f0f0f0u)
    return FALSE;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
  *value = (word * 10000 + (word >> 32)) & 0xffffffffu;
  return TRUE;
}

gboolean
cprof_parse_scaled (CprofSlice text, int shift, int64_t *value)
{
  const char *p = text.start;
  const char *end = cprof_slice_end (text);
  int n_missing = shift;
  uint64_t sum = 0;

  if (text.length == 0)
    return FALSE;

  /* Nearly every number is plain digits that need no rounding and cannot overflow. */
  if (text.length >= 8 && parse_eight_digits (p, &sum))
    p += 8;
  for (; p < end && cprof_is_digit (*p); p++)
    sum = sum * 10 + (*p - '0');
  if (p == text.start || p - text.start + shift > 19)
    return parse_general (text, shift, value);
  if (p < end && *p == '.')
    for (p++; p < end && n_missing > 0 && cprof_is_digit (*p); p++, n_missing--)
      sum = sum * 10 + (*p - '0');
  if (p != end)
    return parse_general (text, shift, value);

  for (; n_missing > 0; n_missing--)
    sum *= 10;
  *value = (int64_t) sum;
  return sum < CPROF_IMPORT_MAX_NS;
}

G_GNUC_NO_INLINE static gboolean
parse_any_integer (CprofSlice text, int64_t *value)
{
  const char *p = text.start;
  const char *end = cprof_slice_end (text);
  gboolean negative = take_sign (&p, end);
  unsigned base = end - p > 2 && p[0] == '0' && (p[1] | 0x20) == 'x' ? 16 : 10;
  uint64_t sum = 0;

  if (p == end)
    return FALSE;
  for (p += base == 16 ? 2 : 0; p < end; p++)
    {
      unsigned digit = cprof_is_digit (*p) ? *p - '0' : g_ascii_xdigit_value (*p);

      if (digit >= base || !g_uint64_checked_mul (&sum, sum, base)
          || !g_uint64_checked_add (&sum, sum, digit))
        return FALSE;
    }
  *value = (int64_t) (negative ? -sum : sum);
  return TRUE;
}

gboolean
cprof_parse_integer (CprofSlice text, int64_t *value)
{
  uint64_t sum = 0;
  size_t i = 0;

  for (; i < text.length && cprof_is_digit (text.start[i]); i++)
    sum = sum * 10 + (text.start[i] - '0');
  if (i == 0 || i < text.length || i > 18)
    return text.length > 0 && parse_any_integer (text, value);
  *value = (int64_t) sum;
  return TRUE;
}

gboolean
cprof_parse_double (CprofSlice text, double *value)
{
  char copy[400];
  char *stop;
  int64_t whole;

  if (text.length == 0 || text.length >= sizeof copy)
    return FALSE;
  if (text.length <= 15 && cprof_parse_integer (text, &whole))
    {
      *value = (double) whole;
      return TRUE;
    }
  memcpy (copy, text.start, text.length);
  copy[text.length] = '\0';
  *value = g_ascii_strtod (copy, &stop);
  return stop == copy + text.length;
}

gboolean
cprof_parse_weight (CprofSlice text, double *weight)
{
  /* A line of a log that ends in an address is not a stack. */
  if (text.length > 1 && (text.start[1] | 0x20) == 'x')
    return FALSE;
  return cprof_parse_double (text, weight) && *weight >= 0 && *weight <= 0x1p64;
}

gboolean
cprof_parse_color (CprofSlice text, uint32_t *rgb)
{
  uint32_t value = 0;

  if (text.length != strlen ("#rrggbb") || text.start[0] != '#')
    return FALSE;
  for (size_t i = 1; i < text.length; i++)
    {
      if (!g_ascii_isxdigit (text.start[i]))
        return FALSE;
      value = value * 16 + g_ascii_xdigit_value (text.start[i]);
    }
  *rgb = value;
  return TRUE;
}
