/* A small trace whose every number is known, with the source file that it names. In milliseconds:
 *
 *   thread    section    from  to   line      frame   line  samples of 1 ms
 *   main      load          0  10     20      main     10   all 20
 *             parse         2   8    120      hot     121   15
 *             render       10  30    150      hot     122    5
 *   worker    compress      0  30     60
 *
 * It also plots "load factor" as 1.5. */
#pragma once

#include "analysis/summary.h"

typedef struct
{
  const char *source; /* the file that it names; by default app.c in the scratch folder */
  /* In an earlier run "render" and "hot" take half as long, and "legacy" (line 180) follows. */
  gboolean is_earlier;
  const char *warning;
} CprofSampleTrace;

/* Writes 200 numbered lines, last changed long ago, as @name in the scratch folder. */
const char *cprof_sample_source (const char *name);
/* @options may be NULL. */
CprofTrace *cprof_sample_trace_new (const CprofSampleTrace *options);
/* Saves it as @name in the scratch folder, and returns its path. */
const char *cprof_sample_trace_write (const char *name, const CprofSampleTrace *options);

/* Builds the locale de_DE, whose decimal mark is a comma, in the scratch folder, for LOCPATH. Skips
 * the test and returns FALSE where that cannot be done. */
gboolean cprof_sample_locale (void);
