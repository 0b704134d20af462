/* Every name in cprof.h. */
#include "public-names.h"

#include <cprof.h>

CPROF_INSTRUMENT_FUNCTIONS ();

static void
record (const char *text, uint64_t number)
{
  CPROF_FUNCTION ();
  CPROF_SECTION ("section");
  CPROF_SECTION_IN ("gc", "mark");
  CPROF_SECTION_NAMED (text);
  CPROF_ASYNC_SECTION ("request");

  cprof_annotate ("%s", text);
  cprof_color (0xff8800);
  CPROF_BEGIN ("begun");
  CPROF_BEGIN_IN ("io", "read");
  CPROF_END ();
  CPROF_END ();
  cprof_snapshot (text, number);
  cprof_snapshot_process (text);
  cprof_plot (text, 1.5);
  cprof_mark (text);
  cprof_frame ();
  cprof_async_begin (text, number);
  cprof_async_end (text, number);
  cprof_heap_alloc (text, text, 1);
  cprof_heap_free (text, text);
  cprof_flow_out (number);
  cprof_flow_in (number);
}

void
use_recorder (void)
{
  CprofRecordingOptions options;

  memset (&options, 0, sizeof options);
  options.max_bytes = 1 << 30;
  options.keep_latest_bytes = 0;
  CHECK (cprof_recording_start ("names.cprof", &options) == 0);
  CHECK (cprof_switch_subsystems ("-all,+gc") == 0);
  cprof_set_thread_name ("main");
  record ("text", 1);
  CHECK (cprof_recording_save ("saved.cprof") == 0);
  CHECK (cprof_recording_stop () == 0);

#ifdef CPROF_DISABLE
  cprof_mark ((abort (), "never evaluated"));
#endif
}

static void
use_reports (CprofProfiler *profiler)
{
  CprofReport *report = cprof_report (profiler);
  CprofFoldedMode modes[] = { CPROF_FOLDED_SELF, CPROF_FOLDED_TOTAL };
  char *table = cprof_format_report (report);
  char *self = cprof_format_flamegraph_lines (report, modes[0]);
  char *total = cprof_format_flamegraph_lines (report, modes[1]);
  CprofMemoryReport *memory = cprof_memory_report (profiler);
  const CprofSnapshot *snapshot = memory->snapshots;

  CHECK (report->n_sections == 2 && strcmp (report->sections[0].name, "a/b") == 0);
  CHECK (strstr (table, "Calls") && strstr (self, "a;b ") && strstr (total, "a/b "));
  CHECK (memory->n_snapshots == 1 && snapshot->label[0] == 'm' && snapshot->bytes == 7);
  free (table);
  free (self);
  free (total);
  cprof_report_free (report);
  cprof_memory_report_free (memory);
}

void
use_handle (void)
{
  CprofProfiler *profiler = cprof_profiler_new ();
  const char *full_name;
  CprofStats stats;
  char **active;

  CHECK (cprof_begin_section (profiler, "c") == 0 && cprof_elapsed_ns (profiler, "c") >= 0);
  CHECK (cprof_push_section (profiler, "a") == 0 && cprof_push_section (profiler, "b") == 0);
  CHECK (cprof_pop_section (profiler, &full_name) >= 0 && cprof_end_section (profiler, "c") >= 0);
  CHECK (cprof_section_stats (profiler, full_name, &stats) == 0 && stats.calls == 1);
  CHECK (stats.total_ns == stats.avg_ns && stats.min_ns == stats.max_ns);
  CHECK (cprof_record_memory (profiler, "m", 7) == 0);

  active = cprof_active_sections (profiler);
  CHECK (strcmp (active[0], "a") == 0 && !active[1]);
  free (active);

  use_reports (profiler);
  cprof_clear_memory (profiler);
  cprof_reset (profiler);
  CHECK (cprof_section_count (profiler) == 0);
  cprof_profiler_free (profiler);
}
