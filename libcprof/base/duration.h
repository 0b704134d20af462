/* The one way to write a duration, or any amount with units, for people. The locale changes none
 * of it. It is inline since both libraries that use it may be linked without the other. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct
{
  const char *name;
  double size;
} CprofUnit;

/* Has room for any double. */
typedef struct
{
  char text[336];
} CprofAmount;

/* Three digits, in the largest of @units that leaves one before the point. They end with NULL. */
static inline CprofAmount
cprof_format_amount (double value, const CprofUnit *units)
{
  const CprofUnit *unit = units;
  CprofAmount amount;
  char digits[320];
  int n_decimals;
  double size;

  while (unit[1].name != NULL && fabs (value) >= unit[1].size * 0.9995)
    unit++;
  size = fabs (value) / unit->size;
  if (!(size < 99.95) || (unit == units && size == floor (size)))
    n_decimals = 0;
  else
    n_decimals = size >= 9.995 ? 1 : 2;
  /* The digits are taken from either side of whatever the locale has for a point. */
  snprintf (digits, sizeof digits, "%.*f", n_decimals, value / unit->size);
  snprintf (amount.text, sizeof amount.text, "%.*s%s%.2s %.8s",
            (int) strspn (digits, "-0123456789infa"), digits, n_decimals > 0 ? "." : "",
            digits + strlen (digits) - n_decimals, unit->name);
  return amount;
}

static inline const CprofUnit *
cprof_time_units (void)
{
  static const CprofUnit units[] = {
    { "ns", 1 }, { "µs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { NULL },
  };

  return units;
}

/* "950 ns", "1.25 µs", "16.7 ms", "2.50 s". */
static inline CprofAmount
cprof_format_duration (double ns)
{
  return cprof_format_amount (ns, cprof_time_units ());
}
