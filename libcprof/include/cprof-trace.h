/* Loading, analysing and exporting traces. pkg-config name: cprof-trace.
 *
 * Later versions may add error codes, status bits and units, so allow for ones that you do not
 * know. The words of messages and warnings may change. */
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

typedef enum
{
  CPROF_TRACE_BY_LINE = 1 << 0,   /* a node for each source line, not for each function */
  CPROF_TRACE_BOTTOM_UP = 1 << 1, /* the innermost frames are the root's children */
  CPROF_TRACE_DARK = 1 << 2,      /* a walk's colours suit a dark page */
  /* As the options of `cprof export` with these names. */
  CPROF_TRACE_COMPRESS = 1 << 3,
  CPROF_TRACE_NO_SAMPLE_SPANS = 1 << 4,
  CPROF_TRACE_DROP_COMMON_FRAMES = 1 << 5,
} CprofTraceFlags;

/* The options of every function below; each heeds those that concern it. Zero is the default of
 * each, and NULL stands for all defaults. Later versions only append fields, so zero the whole
 * struct and set fields by name. */
typedef struct
{
  /* The part to use. Times count from the start of the trace; a @to_ns of 0 is its end. Each of
   * @threads, which ends with NULL, is a thread id or a name with * and ?. */
  gint64 from_ns;
  gint64 to_ns;
  const char *const *threads;

  CprofTraceSource source;
  const char *event; /* only the samples of this event */
  guint flags;       /* of CprofTraceFlags */
  /* "name", "module", "folder", "subsystem" or "rules", and the file with the rules. By default
   * both are what the user chose in cprof-viewer. */
  const char *color_by;
  const char *color_file;

  const char *title; /* of an export; by default the command line */
  gint64 stretch_ns; /* as `cprof export --stretch` */
  const char *table; /* as `cprof export --table` */

  /* Called now and then with a @fraction from 0 to 1, or a negative one when that is unknown.
   * Returning FALSE stops the work with CPROF_TRACE_ERROR_CANCELLED. */
  gboolean (*progress) (double fraction, gpointer data);
  gpointer progress_data;
} CprofTraceOptions;

/* Loads a .cprof file or any format that cprof imports; "-" is standard input. */
CprofTrace *cprof_trace_load (const char *path, const CprofTraceOptions *options, GError **error);

/* The recorded command line, or NULL. It lives as long as @trace. */
const char *cprof_trace_title (const CprofTrace *trace);
/* What is missing from the trace, and the names of its sampled events. g_strfreev() them. */
char **cprof_trace_dup_warnings (const CprofTrace *trace);
char **cprof_trace_dup_events (const CprofTrace *trace);

/* Writes @trace to the file @output ("-" is standard output), which is replaced only once it is
 * whole. @format is a name that `cprof export --format` takes, or NULL to go by the end of @output.
 * On success @warnings, unless NULL, gets what was cut or left out; g_strfreev() it. */
gboolean cprof_trace_export (const CprofTrace *trace, const char *format, const char *output,
                             const CprofTraceOptions *options, char ***warnings, GError **error);
/* The same, streaming from the file @input without loading it. The warnings include its own. */
gboolean cprof_trace_convert (const char *input, const char *format, const char *output,
                              const CprofTraceOptions *options, char ***warnings, GError **error);

typedef enum
{
  CPROF_TRACE_NODE_INLINED = 1 << 0,
  CPROF_TRACE_NODE_ALLOCATOR = 1 << 1,
  CPROF_TRACE_NODE_LOCK = 1 << 2,
  CPROF_TRACE_NODE_KERNEL = 1 << 3,
  CPROF_TRACE_NODE_TRUNCATED = 1 << 4, /* it stands for the lost callers of its children */
} CprofTraceNodeStatus;

/* A bar of a flame graph. Its strings are UTF-8 from the trace, so escape them for your medium.
 * They live as long as the trace. The node itself lasts only for the call. What is unknown is NULL
 * or 0. Later versions only append fields.
 */
typedef struct
{
  guint depth;  /* 0 for the root, which is called "all" */
  double start; /* its span, where the root's is from 0 to 1 */
  double end;
  double total; /* its weight with its callees, and without them */
  double self;
  const char *unit; /* such as "nanoseconds" or "count" */
  const char *name; /* never NULL */
  const char *subsystem;
  const char *module;
  const char *file;
  guint line;
  guint32 color; /* 0xRRGGBB */
  guint32 label_color;
  guint status;         /* of CprofTraceNodeStatus */
  const char *function; /* in full, where @name may be only a CPROF_FUNCTION's __func__ */
} CprofTraceNode;

typedef enum
{
  CPROF_TRACE_WALK_CONTINUE,
  CPROF_TRACE_WALK_SKIP_CHILDREN,
  CPROF_TRACE_WALK_STOP, /* the walk still succeeds */
} CprofTraceWalkStep;

typedef CprofTraceWalkStep (*CprofTraceWalkFunc) (const CprofTraceNode *node, gpointer data);

/* Calls @func for each node of the call tree: a parent before its children, and those from left to
 * right. Fails with CPROF_TRACE_ERROR_EMPTY if the options select nothing. */
gboolean cprof_trace_walk (const CprofTrace *trace, const CprofTraceOptions *options,
                           CprofTraceWalkFunc func, gpointer data, GError **error);

G_END_DECLS

#endif
