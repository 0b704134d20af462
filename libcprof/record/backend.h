/* The hook through which other profilers get the same events.
 *
 * While a back end is on, every call takes the slow path and reaches it from there, whether or not
 * a trace is open. Its functions run on the recording thread, are never re-entered on it, and may
 * change errno. A forked child has no back end. */
#pragma once

#include "cprof.h"
#include "format/records.h"

#pragma GCC visibility push(hidden)

/* The word of CprofCallSite_.state that is the back end's. It starts as 0; threads race for it. */
#define CPROF_SITE_BACKEND_WORD 3

/* What a back end keeps for one open section. */
typedef struct
{
  uint64_t words[2];
} CprofBackendContext;

/* A site lasts until its plugin is unloaded or its handle is freed, and its name may be NULL. The
 * sites of points and async sections last for ever. */
typedef struct
{
  /* Sections that nest, unless their subsystem is off. Every begin gets its end, innermost first.
   * @caller is the return address of the call into the recorder. */
  void (*begin) (CprofCallSite_ *site, const void *caller, CprofBackendContext *context);
  void (*end) (const CprofBackendContext *context);
  /* A CPROF_RECORD_NOTE on the innermost section. */
  void (*note) (const CprofBackendContext *context, const CprofRecord *record);
  /* A CPROF_RECORD_POINT, _SPAN_BEGIN or _SPAN_END, with no time and no ids in it. */
  void (*event) (CprofCallSite_ *site, const CprofRecord *record);
  /* From cprof_set_thread_name(). */
  void (*thread_name) (const char *name);
} CprofBackend;

/* These are defined in backends/, and called once, before main(), if CPROF_BACKEND is set to @list.
 * The first says whether CPROF_OUTPUT and CPROF_JOIN still apply. The second may start threads, and
 * returns one table for all that were chosen, or NULL. */
bool cprof_backends_want_file (const char *list);
const CprofBackend *cprof_backends_start (const char *list);

#pragma GCC visibility pop
