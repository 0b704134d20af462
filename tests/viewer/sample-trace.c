/* A small trace whose every number is known, with the source file that it names. */
#include "sample-trace.h"

#include "io/native/writer.h"
#include "store/store.h"
#include "support/support.h"

#include <glib/gstdio.h>
#include <utime.h>

#define MS 1000000

typedef struct
{
  CprofCatalog *catalog;
  CprofSink *sink;
  const char *source;
  uint32_t thread;
} Maker;

const char *
cprof_sample_source (const char *name)
{
  g_autofree char *folder = g_path_get_dirname (cprof_test_scratch (name));
  g_autoptr (GString) text = g_string_new (NULL);
  const char *path;

  for (int line = 1; line <= 200; line++)
    g_string_append_printf (text, "int line_%d = %d;\n", line, line);
  g_assert_no_errno (g_mkdir_with_parents (folder, 0755));
  path = cprof_test_write (name, text->str, -1);
  g_assert_no_errno (g_utime (path, &(struct utimbuf){ 1000000000, 1000000000 }));
  return path;
}

static uint32_t
site (const Maker *maker, const char *name, uint32_t line, uint32_t flags)
{
  return cprof_catalog_intern_site (
      maker->catalog,
      &(CprofSite){ .name = name, .file = maker->source, .line = line, .flags = flags });
}

static void
begin (const Maker *maker, const char *name, uint32_t line, int64_t time_ms)
{
  CprofEdge edge = { time_ms * MS, site (maker, name, line, 0), CPROF_EDGE_BEGIN };

  cprof_sink_push_edges (maker->sink, maker->thread, &edge, 1);
}

static void
end (const Maker *maker, int64_t time_ms)
{
  CprofEdge edge = { time_ms * MS, CPROF_NONE, CPROF_EDGE_END };

  cprof_sink_push_edges (maker->sink, maker->thread, &edge, 1);
}

static void
push_samples (const Maker *maker, int n_samples)
{
  uint32_t event = cprof_catalog_intern_event (maker->catalog, "cpu-clock", CPROF_UNIT_NS);
  uint32_t root = cprof_catalog_intern_stack (maker->catalog, CPROF_NONE,
                                              site (maker, "main", 10, CPROF_SITE_FRAME));

  for (int i = 0; i < n_samples; i++)
    {
      uint32_t leaf = site (maker, "hot", i < 15 ? 121 : 122, CPROF_SITE_FRAME);
      CprofEvent sample = cprof_sample_event (
          (i + 1) * MS, MS, cprof_catalog_intern_stack (maker->catalog, root, leaf), maker->thread,
          event);

      cprof_sink_push (maker->sink, &sample);
    }
}

static void
push_main_thread (const Maker *maker, gboolean is_earlier)
{
  CprofPoint plot = { .time_ns = MS,
                      .value = 1.5,
                      .site = site (maker, "load factor", 30, 0),
                      .thread = maker->thread,
                      .kind = CPROF_EVENT_PLOT };

  begin (maker, "load", 20, 0);
  begin (maker, "parse", 120, 2);
  end (maker, 8);
  end (maker, 10);
  begin (maker, "render", 150, 10);
  end (maker, is_earlier ? 20 : 30);
  if (is_earlier)
    {
      begin (maker, "legacy", 180, 20);
      end (maker, 25);
    }
  push_samples (maker, is_earlier ? 10 : 20);
  cprof_sink_push_point (maker->sink, &plot);
}

CprofTrace *
cprof_sample_trace_new (const CprofSampleTrace *options)
{
  CprofSampleTrace chosen = options != NULL ? *options : (CprofSampleTrace){ 0 };
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  uint32_t process = cprof_catalog_add_process (catalog, 100);
  Maker maker = {
    .catalog = catalog,
    .sink = cprof_store_input (store),
    .source = chosen.source != NULL ? chosen.source : cprof_sample_source ("app.c"),
    .thread = cprof_catalog_add_thread (catalog, process, 100),
  };

  cprof_catalog_info (catalog)->title = "./app --fast";
  cprof_catalog_info (catalog)->origin_wall_ns = INT64_C (1500000000) * 1000 * MS;
  cprof_catalog_add_property (catalog, "record.argv", "./app --fast");
  if (chosen.warning != NULL)
    cprof_catalog_warn (catalog, "sample", "%s", chosen.warning);
  cprof_catalog_name_process (catalog, process, "app");
  cprof_catalog_name_thread (catalog, maker.thread, "main thread");
  push_main_thread (&maker, chosen.is_earlier);

  maker.thread = cprof_catalog_add_thread (catalog, process, 101);
  cprof_catalog_name_thread (catalog, maker.thread, "worker");
  begin (&maker, "compress", 60, 0);
  end (&maker, 30);
  return cprof_store_snapshot (store);
}

const char *
cprof_sample_trace_write (const char *name, const CprofSampleTrace *options)
{
  g_autoptr (CprofTrace) trace = cprof_sample_trace_new (options);
  g_autoptr (GError) error = NULL;

  cprof_native_save (trace, NULL, cprof_test_scratch (name), NULL, &error);
  g_assert_no_error (error);
  return cprof_test_scratch (name);
}

gboolean
cprof_sample_locale (void)
{
  g_autoptr (CprofTestRun) run = NULL;

  if (!cprof_test_needs ("localedef"))
    return FALSE;
  run = cprof_test_run ("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE");
  if (run->status != 0)
    g_test_skip ("the sources of the German locale are not installed");
  return run->status == 0;
}
