/* Loading, analysing and exporting traces. pkg-config name: cprof-trace. */
#ifndef CPROF_TRACE_H
#define CPROF_TRACE_H

#include <glib.h>

G_BEGIN_DECLS

/* The domain of errors about a trace's content. Failures of the system are G_FILE_ERROR. */
#define CPROF_TRACE_ERROR (cprof_trace_error_quark ())
GQuark cprof_trace_error_quark (void);

typedef enum
{
  CPROF_TRACE_ERROR_EMPTY,     /* there is nothing in it to read or to export */
  CPROF_TRACE_ERROR_FOREIGN,   /* it is not in a format that cprof reads */
  CPROF_TRACE_ERROR_NEWER,     /* a later cprof wrote it */
  CPROF_TRACE_ERROR_INVALID,   /* it breaks the rules of its format */
  CPROF_TRACE_ERROR_TOO_LARGE, /* it passes a stated limit, or the machine's memory */
  CPROF_TRACE_ERROR_ARGUMENT,  /* an option makes no sense for it */
  CPROF_TRACE_ERROR_CANCELLED,
} CprofTraceError;

/* A loaded trace. It never changes, so any thread may read it. */
typedef struct CprofTrace CprofTrace;

CprofTrace *cprof_trace_ref (CprofTrace *trace);
void cprof_trace_unref (CprofTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofTrace, cprof_trace_unref)

/* Which measurements to use. */
typedef enum
{
  CPROF_TRACE_SOURCE_AUTO, /* all that there is room for; else samples, or sections without any */
  CPROF_TRACE_SOURCE_SECTIONS,
  CPROF_TRACE_SOURCE_SAMPLES,
} CprofTraceSource;

G_END_DECLS

#endif
