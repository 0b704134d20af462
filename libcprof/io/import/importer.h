/* What the importers share: the input, threads by id, samples to sort, and what was skipped. */
#pragma once

#include "cprof-trace.h"
#include "events/sink.h"
#include "io/import/list.h"
#include "io/import/names.h"
#include "io/import/number.h"

/* The most frames in a stack, and the deepest nesting of sections. */
#define CPROF_IMPORT_MAX_DEPTH 1000000
/* The most kinds of sample in a file. Each costs memory for every stack. */
#define CPROF_IMPORT_MAX_EVENTS 256
/* The event of samples whose file names none. */
#define CPROF_IMPORT_EVENT "samples"

/* A process or thread id, which a file may give as a number or as a name. */
typedef struct
{
  int64_t number;   /* or CPROF_UNKNOWN */
  const char *text; /* the text of a CprofName, or NULL */
} CprofImportId;

#define CPROF_IMPORT_NO_ID ((CprofImportId){ CPROF_UNKNOWN, NULL })

typedef struct
{
  CprofImportId pid;
  CprofImportId tid;
  uint32_t number; /* in the catalog */
} CprofImportThread;

typedef struct
{
  int64_t time_ns;
  double weight;
  uint32_t stack;
  uint32_t thread;
  uint32_t event;
  uint32_t order;
} CprofImportSample;

/* A place in the input, counted from 1. A column of 0 is unknown. In a binary format, every "line"
 * here is the number of a byte. */
typedef struct
{
  uint64_t line;
  uint64_t column;
} CprofInputPosition;

typedef struct
{
  int fd;
  const char *name;
  CprofCatalog *catalog;
  CprofSink *sink;
  const CprofProgress *progress;
  CprofTextInput input;
  CprofNames names;

  gboolean has_content; /* something was kept */
  int64_t first_ns;     /* the least and the greatest time kept, on the file's clock */
  int64_t last_ns;
  CPROF_LIST (CprofImportSample) samples;

  GHashTable *processes;
  GHashTable *threads;
  const CprofImportThread *recent_threads[64];
  GArray *skips;
} CprofImporter;

void cprof_importer_init (CprofImporter *self, int fd, const char *name, CprofCatalog *catalog,
                          CprofSink *sink, const CprofProgress *progress);
/* Turns what was skipped into warnings, or into the error if nothing was kept, and frees the rest.
 * Returns whether the import succeeded. */
gboolean cprof_importer_finish (CprofImporter *self, GError **error);

/* Fails the import, unless it has failed already. A @line of 0 means the whole file. */
void cprof_importer_fail (CprofImporter *self, CprofTraceError code, uint64_t line,
                          const char *format, ...) G_GNUC_PRINTF (4, 5);
/* Fails the import for passing CPROF_IMPORT_MAX_DEPTH. */
void cprof_importer_fail_depth (CprofImporter *self, uint64_t line);

/* Sets the catalog's warning about @key, starting with @place. */
void cprof_importer_warn (CprofImporter *self, const char *key, CprofInputPosition place,
                          const char *format, ...) G_GNUC_PRINTF (4, 5);
/* Counts one @noun, such as "line", as skipped because of @cause. Both strings are static. */
void cprof_importer_skip (CprofImporter *self, CprofInputPosition place, const char *noun,
                          const char *cause);

/* These return a number in the catalog, adding an entry the first time. */
uint32_t cprof_importer_process (CprofImporter *self, CprofImportId pid);
uint32_t cprof_importer_thread (CprofImporter *self, CprofImportId pid, CprofImportId tid);

/* Counts a sample as skipped because its event would pass CPROF_IMPORT_MAX_EVENTS. */
void cprof_importer_skip_event (CprofImporter *self, CprofInputPosition place);
/* Returns the number of a sample's event. Past the limit, it skips the sample: CPROF_NONE. */
uint32_t cprof_importer_event (CprofImporter *self, CprofInputPosition place, const char *name,
                               const char *unit);

/* Sorts self->samples and pushes them, with times counted from self->first_ns. */
void cprof_importer_push_samples (CprofImporter *self);
/* Only sorts them, by time. */
void cprof_importer_sort_samples (CprofImporter *self);

/* Call it for step @done of @total of the work that follows reading. Returns FALSE to stop. */
static inline gboolean
cprof_importer_step (CprofImporter *self, uint64_t done, uint64_t total)
{
  double share = self->input.progress_share;

  if (self->input.error != NULL)
    return FALSE;
  return done % 32768 != 0
         || cprof_progress_update (self->progress, share + (1 - share) * done / MAX (total, 1),
                                   &self->input.error);
}

static inline void
cprof_importer_keep_time (CprofImporter *self, int64_t time_ns)
{
  self->has_content = TRUE;
  self->first_ns = MIN (self->first_ns, time_ns);
  self->last_ns = MAX (self->last_ns, time_ns);
}

/* A row in the table of formats. */
typedef struct
{
  const char *name;
  gboolean (*sniff) (const CprofTextInput *input); /* whether the first window is in this format */
  void (*read) (CprofImporter *importer);          /* reads the file to its end */
  double progress_share;                           /* how much of the import that reading is */
  gboolean is_binary; /* it sees the bytes as they are, and is asked before any text format */
} CprofImportFormat;

/* Reads the input in the first of @table's formats that knows it, or fails and says what it is. The
 * table ends with a NULL name. */
void cprof_importer_read (CprofImporter *self, const CprofImportFormat *table);

gboolean cprof_chrome_sniff (const CprofTextInput *input);
void cprof_chrome_read (CprofImporter *importer);
gboolean cprof_perfetto_sniff (const CprofTextInput *input);
void cprof_perfetto_read (CprofImporter *importer);
gboolean cprof_perf_script_sniff (const CprofTextInput *input);
void cprof_perf_script_read (CprofImporter *importer);
gboolean cprof_perf_data_sniff (const CprofTextInput *input);
void cprof_perf_data_read (CprofImporter *importer);
gboolean cprof_pprof_sniff (const CprofTextInput *input);
void cprof_pprof_read (CprofImporter *importer);
gboolean cprof_gperftools_cpu_sniff (const CprofTextInput *input);
void cprof_gperftools_cpu_read (CprofImporter *importer);
gboolean cprof_gperftools_heap_sniff (const CprofTextInput *input);
void cprof_gperftools_heap_read (CprofImporter *importer);
/* Whether the first line of @text is a stack with a weight. */
gboolean cprof_folded_starts (CprofSlice text);
gboolean cprof_folded_sniff (const CprofTextInput *input);
void cprof_folded_read (CprofImporter *importer);
