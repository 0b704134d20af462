/* Writes a trace in the formats that other tools read. */
#pragma once

#include "analysis/palette.h"
#include "store/trace.h"

/* Which options a format heeds, beside the title, the filter and the progress. */
typedef enum
{
  CPROF_EXPORT_HAS_SOURCE = 1 << 0, /* source and event */
  CPROF_EXPORT_HAS_GRAPH = 1 << 1,  /* palette, by_line and bottom_up */
  CPROF_EXPORT_HAS_COMPRESS = 1 << 2,
  CPROF_EXPORT_HAS_SAMPLE_SPANS = 1 << 3, /* no_sample_spans */
  CPROF_EXPORT_HAS_STRETCH = 1 << 4,      /* drop_common_frames and stretch_ns */
  CPROF_EXPORT_HAS_TABLE = 1 << 5,
  CPROF_EXPORT_IS_BINARY = 1 << 6,  /* not for a terminal */
  CPROF_EXPORT_IS_GZIPPED = 1 << 7, /* whatever its file is called */
} CprofExportTraits;

typedef struct CprofWriterClass CprofWriterClass;

typedef struct
{
  const char *name;        /* "perfetto" */
  const char *description; /* "Perfetto trace" */
  const char *extension;   /* ".pftrace" */
  CprofExportTraits traits;
  const CprofWriterClass *writer;
} CprofExportFormat;

/* Ends with a NULL name. */
extern const CprofExportFormat cprof_export_formats[];

/* These return NULL where there is none. The second goes by the end of a file's name. */
const CprofExportFormat *cprof_export_format_find (const char *name);
const CprofExportFormat *cprof_export_format_for_path (const char *path);

/* Zero is the default of each. */
typedef struct
{
  const char *title; /* by default the command line */
  CprofTraceSource source;
  const char *event;             /* only the samples of the event of this name */
  const CprofPalette *palette;   /* by default, colours by name */
  const CprofFilter *filter;     /* or NULL */
  const CprofProgress *progress; /* or NULL */
  gboolean by_line;              /* a bar for each source line, not for each function */
  gboolean bottom_up;
  gboolean compress;
  gboolean no_sample_spans;
  gboolean drop_common_frames; /* the start-up frames that all of a thread's stacks share */
  int64_t stretch_ns;          /* the wall time over which to stretch the samples */
  const char *table;           /* one of cprof_export_table_names(); by default all */
} CprofExportOptions;

/* The colours saved in @path (NULL: the user's own), in the mode called @mode unless that is NULL.
 */
CprofPalette *cprof_export_palette_load (const char *path, const char *mode, GError **error);

/* The tables of the CSV export, then NULL. */
const char *const *cprof_export_table_names (void);

/* What to export: a loaded trace, or else a file that @read streams without loading it. */
typedef struct
{
  const CprofTrace *trace;
  const char *path;
  gboolean (*read) (const char *path, const CprofFilter *filter, CprofCatalog *catalog,
                    CprofSink *sink, const CprofProgress *progress, GError **error);
} CprofExportInput;

/* Writes @path ("-" is standard output), which a failure or a stop leaves as it was. @options may
 * be NULL. @warnings, unless NULL, gets what the export had to leave out or cut, after a streamed
 * file's own warnings, on success only; g_strfreev() it. Any thread may call it. */
gboolean cprof_export (const CprofExportInput *input, const CprofExportFormat *format,
                       const CprofExportOptions *options, const char *path, char ***warnings,
                       GError **error);
