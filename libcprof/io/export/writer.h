/* What a format's writer is given, and what it provides. */
#pragma once

#include "analysis/summary.h"
#include "io/export/export.h"
#include "util/output.h"

typedef struct CprofLongTexts CprofLongTexts;

/* One export under way. */
typedef struct
{
  CprofCatalog *catalog;
  const CprofExportOptions *options; /* never NULL */
  const char *input_name;            /* the file's name without its folder, or NULL */
  CprofOutput *output;
  GPtrArray *warnings;
  CprofLongTexts *long_texts; /* see long-texts.h */
} CprofExportJob;

/* A writer streams events, or writes from a summary, or both. What it does not need is NULL. */
struct CprofWriterClass
{
  CprofSink *(*new_stream) (CprofExportJob *job);
  gboolean (*end_stream) (CprofSink *stream, GError **error);
  void (*free_stream) (CprofSink *stream);
  /* Called last. The summary has paths. */
  gboolean (*write_summary) (CprofExportJob *job, const CprofSummary *summary, GError **error);
};

extern const CprofWriterClass cprof_perfetto_writer, cprof_chrome_writer, cprof_folded_writer,
    cprof_svg_writer, cprof_vega_lite_writer, cprof_html_writer, cprof_pprof_writer,
    cprof_csv_writer;
/* The page of io/export/handoff.h. */
extern const CprofWriterClass cprof_handoff_writer;

/* Writes @input to @output, and commits it. */
gboolean cprof_export_run (const CprofWriterClass *writer, const CprofExportInput *input,
                           const CprofExportOptions *options, CprofOutput *output, char ***warnings,
                           GError **error);

/* The title on one line. A reader may learn it late, so ask once the events have come. */
char *cprof_export_dup_title (const CprofExportJob *job);
void cprof_export_warn (CprofExportJob *job, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Call now and then in a long loop. Returns FALSE if the export has failed or must stop. */
gboolean cprof_export_goes_on (CprofExportJob *job, GError **error);
