/* Makes small traces by hand. */
#include "fixtures.h"

#include "io/native/writer.h"

#include <math.h>

CprofDraft
cprof_draft_new (void)
{
  CprofCatalog *catalog = cprof_catalog_new ();
  CprofStore *store = cprof_store_new (catalog);

  return (CprofDraft){ catalog, store, cprof_store_input (store) };
}

uint32_t
cprof_draft_thread (CprofDraft *draft, int64_t pid, int64_t tid, const char *name)
{
  uint32_t process = cprof_catalog_add_process (draft->catalog, pid);
  uint32_t thread = cprof_catalog_add_thread (draft->catalog, process, tid);

  cprof_catalog_name_process (draft->catalog, process, name);
  cprof_catalog_name_thread (draft->catalog, thread, name);
  return thread;
}

uint32_t
cprof_draft_site (CprofDraft *draft, const char *name)
{
  return cprof_catalog_intern_site (draft->catalog, &(CprofSite){ .name = name });
}

static void
push_edge (CprofDraft *draft, uint32_t thread, int64_t time_ns, uint32_t site, CprofEdgeKind kind)
{
  cprof_sink_push_edges (draft->sink, thread, &(CprofEdge){ time_ns, site, kind }, 1);
}

void
cprof_draft_edge (CprofDraft *draft, uint32_t thread, int64_t time_ns, const char *name)
{
  push_edge (draft, thread, time_ns, name != NULL ? cprof_draft_site (draft, name) : 0,
             name != NULL ? CPROF_EDGE_BEGIN : CPROF_EDGE_END);
}

void
cprof_draft_sample (CprofDraft *draft, uint32_t thread, const char *event, int64_t time_ns,
                    double weight, const char *stack)
{
  const char *unit = g_str_equal (event, "page-faults") ? CPROF_UNIT_COUNT : CPROF_UNIT_NS;
  CprofEvent sample = cprof_sample_event (time_ns, weight, CPROF_NONE, thread,
                                          cprof_catalog_intern_event (draft->catalog, event, unit));
  g_auto (GStrv) frames = g_strsplit (stack, ";", -1);

  for (char **frame = frames; *frame != NULL; frame++)
    {
      gboolean is_inlined = **frame == '+';
      g_auto (GStrv) parts = g_strsplit (*frame + is_inlined, ":", 2);
      CprofSite site = {
        .name = parts[0],
        .module = parts[1] != NULL ? "/bin/app" : "/lib/libc.so.6",
        .file = parts[1] != NULL ? "app.c" : NULL,
        .line = parts[1] != NULL ? (uint32_t) g_ascii_strtoull (parts[1], NULL, 10) : 0,
        .flags = CPROF_SITE_FRAME | (is_inlined ? CPROF_SITE_INLINED : 0)
                 | (g_str_has_prefix (parts[0], "sys_") ? CPROF_SITE_KERNEL : 0),
      };

      if (g_str_equal (site.name, "[truncated]"))
        sample.stack = cprof_catalog_intern_truncated (draft->catalog);
      else
        sample.stack = cprof_catalog_intern_stack (
            draft->catalog, sample.stack, cprof_catalog_intern_site (draft->catalog, &site));
    }
  cprof_sink_push (draft->sink, &sample);
}

CprofTrace *
cprof_draft_finish (CprofDraft *draft)
{
  CprofTrace *trace = cprof_store_snapshot (draft->store);

  cprof_store_unref (draft->store);
  cprof_catalog_unref (draft->catalog);
  return trace;
}

static void
add_sections (CprofDraft *draft, uint32_t first, uint32_t second)
{
  CprofSite mark = { .name = "mark", .subsystem = "gc", .file = "gc.c", .line = 12 };

  cprof_sink_push (draft->sink, &(CprofEvent){ CPROF_EVENT_WAIT, first, 2500, 100 });
  cprof_sink_push (draft->sink, &(CprofEvent){ CPROF_EVENT_WAIT, first, 2700, 50,
                                               .flags = CPROF_WAS_PREEMPTED });
  cprof_draft_edge (draft, first, 1000, "outer");
  cprof_sink_push_note (draft->sink, first, &(CprofNote){ "one\ntwo", 0xff8800 });
  push_edge (draft, first, 1000, cprof_catalog_intern_site (draft->catalog, &mark),
             CPROF_EDGE_BEGIN);
  cprof_draft_edge (draft, first, 2001, NULL);
  cprof_draft_edge (draft, first, 2001, "next");
  cprof_draft_edge (draft, first, 2100, "empty");
  cprof_draft_edge (draft, first, 2100, NULL);
  cprof_draft_edge (draft, first, 3000, NULL);
  cprof_draft_edge (draft, first, 5000, NULL);
  cprof_draft_edge (draft, second, 4000, "stuck");
  push_edge (draft, second, 9000, 0, CPROF_EDGE_END_UNFINISHED);
}

static void
add_spans (CprofDraft *draft, uint32_t thread)
{
  const CprofNote none = { NULL, CPROF_NO_COLOR };
  const CprofEvent spans[] = {
    { CPROF_EVENT_OVERLAP, thread, 10, 20, cprof_draft_site (draft, "A"), .note = none },
    { CPROF_EVENT_OVERLAP, thread, 20, 20, cprof_draft_site (draft, "B"), .note = none },
    { CPROF_EVENT_OVERLAP, thread, 30, 20, cprof_draft_site (draft, "C"), .note = none },
    { CPROF_EVENT_ASYNC, thread, 100, 200, cprof_draft_site (draft, "request"), .id = 7,
      .note = none },
    { CPROF_EVENT_ASYNC, thread, 200, 200, cprof_draft_site (draft, "request"), .id = 8,
      .note = none },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (spans); i++)
    cprof_sink_push (draft->sink, &spans[i]);
}

static void
add_points (CprofDraft *draft, uint32_t thread)
{
  const struct
  {
    const char *name;
    CprofPoint point;
  } points[] = {
    { "loaded", { 1500, .bytes = 4096, .kind = CPROF_EVENT_SNAPSHOT } },
    { "all", { 1600, .bytes = 8192, .kind = CPROF_EVENT_SNAPSHOT_RESIDENT } },
    { "all", { 1600, .bytes = 2048, .kind = CPROF_EVENT_SNAPSHOT_HEAP } },
    { "queue", { 1700, .value = -2.5, .kind = CPROF_EVENT_PLOT } },
    { "queue", { 1800, .value = NAN, .kind = CPROF_EVENT_PLOT } },
    { "rss", { 1900, .value = 512, .kind = CPROF_EVENT_PLOT_BYTES } },
    { "vsync", { 2200, .kind = CPROF_EVENT_MARK } },
    { "frame", { 6000, .kind = CPROF_EVENT_FRAME } },
    { "frame", { 7000, .kind = CPROF_EVENT_FRAME } },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (points); i++)
    {
      CprofPoint point = points[i].point;

      point.site = cprof_draft_site (draft, points[i].name);
      point.thread = thread;
      cprof_sink_push_point (draft->sink, &point);
    }
}

CprofTrace *
cprof_fixture_everything (void)
{
  CprofDraft draft = cprof_draft_new ();
  uint32_t first = cprof_draft_thread (&draft, 10, 10, "app");
  uint32_t second = cprof_catalog_add_thread (draft.catalog, 0, 11);

  cprof_catalog_name_thread (draft.catalog, second, "worker");
  cprof_catalog_info (draft.catalog)->title = "app --fast";
  cprof_catalog_process (draft.catalog, 0)->section_cost_ns = 12.5;
  add_sections (&draft, first, second);
  add_spans (&draft, first);
  add_points (&draft, first);
  cprof_draft_sample (&draft, first, "cpu-clock", 2000, 1000, "main:3;work:20;+step:7");
  cprof_draft_sample (&draft, first, "cpu-clock", 3000, 1000, "main:3;work:21");
  cprof_draft_sample (&draft, first, "cpu-clock", 4000, 1000, "main:4;malloc");
  cprof_draft_sample (&draft, first, "cpu-clock", 8000, 1000, "main:4;malloc");
  cprof_draft_sample (&draft, second, "off-cpu", 4500, 250, "pthread_mutex_lock;sys_futex");
  return cprof_draft_finish (&draft);
}

CprofTrace *
cprof_fixture_hostile (void)
{
  const char *text = CPROF_HOSTILE_NAME;
  CprofDraft draft = cprof_draft_new ();
  uint32_t thread = cprof_draft_thread (&draft, 1, 1, text);
  CprofSite site = { text, text, text, text, 1 };
  uint32_t section = cprof_catalog_intern_site (draft.catalog, &site);
  CprofEvent sample = cprof_sample_event (50, 1, 0, thread, 0);

  cprof_catalog_info (draft.catalog)->title = text;
  push_edge (&draft, thread, 10, section, CPROF_EDGE_BEGIN);
  cprof_sink_push_note (draft.sink, thread, &(CprofNote){ text, CPROF_NO_COLOR });
  cprof_draft_edge (&draft, thread, 20, NULL);
  cprof_sink_push_point (draft.sink, &(CprofPoint){ 30, .site = section, .thread = thread });
  cprof_sink_push_point (draft.sink,
                         &(CprofPoint){ 40, .site = section, .kind = CPROF_EVENT_PLOT });

  site.flags = CPROF_SITE_FRAME;
  sample.event = cprof_catalog_intern_event (draft.catalog, text, CPROF_UNIT_COUNT);
  sample.stack = cprof_catalog_intern_stack (draft.catalog, CPROF_NONE,
                                             cprof_catalog_intern_site (draft.catalog, &site));
  cprof_sink_push (draft.sink, &sample);
  return cprof_draft_finish (&draft);
}

const char *
cprof_fixture_save (CprofTrace *trace, const char *name)
{
  g_autoptr (GError) error = NULL;

  cprof_native_save (trace, NULL, cprof_test_scratch (name), NULL, &error);
  g_assert_no_error (error);
  cprof_trace_unref (trace);
  return cprof_test_scratch (name);
}

const char *
cprof_fixture_export (const CprofTrace *trace, const char *format,
                      const CprofExportOptions *options, char **warnings)
{
  const CprofExportFormat *found = cprof_export_format_find (format);
  g_autofree char *name = g_strconcat ("export", found->extension, NULL);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) lines = NULL;

  cprof_export (&(CprofExportInput){ trace }, found, options, cprof_test_scratch (name), &lines,
                &error);
  g_assert_no_error (error);
  if (warnings != NULL)
    *warnings = g_strjoinv ("\n", lines);
  return cprof_test_scratch (name);
}

char *
cprof_fixture_dup_file (const char *path)
{
  g_autoptr (GError) error = NULL;
  char *text;

  g_file_get_contents (path, &text, NULL, &error);
  g_assert_no_error (error);
  return text;
}

char *
cprof_fixture_dup_output (CprofTestRun *run)
{
  g_autoptr (CprofTestRun) owned = run;

  if (run->status != 0)
    g_error ("status %d: %s", run->status, run->err);
  return g_steal_pointer (&owned->out);
}

CprofTestRun *
cprof_fixture_read_perfetto (const char *path)
{
  if (!cprof_test_needs ("protoc") || !cprof_test_needs ("python3"))
    return NULL;
  return cprof_test_run ("python3", cprof_test_source ("tests/export/read_perfetto.py"), path);
}
