/* Makes the traces that the tests of the charts share. */
#include "chart-traces.h"

#include "common/job.h"
#include "io/native/writer.h"
#include "store/store.h"
#include "support/support.h"

void
cprof_maker_init (CprofMaker *maker)
{
  maker->catalog = cprof_catalog_new ();
  maker->store = cprof_store_new (maker->catalog);
  maker->sink = cprof_store_input (maker->store);
  cprof_catalog_name_process (maker->catalog, cprof_catalog_add_process (maker->catalog, 7),
                              "game");
  cprof_maker_add_thread (maker, "main");
}

void
cprof_maker_add_thread (CprofMaker *maker, const char *name)
{
  maker->thread =
      cprof_catalog_add_thread (maker->catalog, 0, 7 + cprof_catalog_n_threads (maker->catalog));
  cprof_catalog_name_thread (maker->catalog, maker->thread, name);
}

uint32_t
cprof_maker_site (CprofMaker *maker, const char *name, uint32_t line, uint32_t flags)
{
  return cprof_catalog_intern_site (
      maker->catalog,
      &(CprofSite){ .name = name, .file = "src/game.c", .line = line, .flags = flags });
}

void
cprof_maker_edge (CprofMaker *maker, const char *name, int64_t time_ns)
{
  CprofEdge edge = { time_ns, name != NULL ? cprof_maker_site (maker, name, 10, 0) : CPROF_NONE,
                     name != NULL ? CPROF_EDGE_BEGIN : CPROF_EDGE_END };

  cprof_sink_push_edges (maker->sink, maker->thread, &edge, 1);
}

void
cprof_maker_section (CprofMaker *maker, const char *name, int64_t start_ns, int64_t end_ns)
{
  cprof_maker_edge (maker, name, start_ns);
  cprof_maker_edge (maker, NULL, end_ns);
}

CprofTrace *
cprof_maker_finish (CprofMaker *maker)
{
  CprofTrace *trace = cprof_store_snapshot (maker->store);

  cprof_store_unref (maker->store);
  cprof_catalog_unref (maker->catalog);
  return trace;
}

static void
push_point (CprofMaker *maker, CprofEventKind kind, const char *name, int64_t time_ms, double value)
{
  CprofPoint point = { .time_ns = time_ms * CPROF_MS,
                       .value = value,
                       .site = cprof_maker_site (maker, name, 20, 0),
                       .thread = maker->thread,
                       .kind = kind };

  if (kind == CPROF_EVENT_SNAPSHOT)
    point.bytes = (uint64_t) value << 20;
  cprof_sink_push_point (maker->sink, &point);
}

static void
push_main_thread (CprofMaker *maker)
{
  CprofEvent request = { .kind = CPROF_EVENT_ASYNC,
                         .time_ns = 1000 * CPROF_MS,
                         .length_ns = 2000 * CPROF_MS,
                         .site = cprof_maker_site (maker, "request", 30, 0),

                         .note = { NULL, CPROF_NO_COLOR } };
  int64_t time_ms = 0;

  for (int frame = 1; frame <= 500; frame++)
    {
      int64_t middle_ms = time_ms + (frame == 333 ? 44 : 4);

      push_point (maker, CPROF_EVENT_FRAME, "frame", time_ms, 0);
      cprof_maker_section (maker, "physics", time_ms * CPROF_MS, middle_ms * CPROF_MS);
      cprof_maker_section (maker, "draw", middle_ms * CPROF_MS, (middle_ms + 5) * CPROF_MS);
      time_ms = middle_ms + 6;
    }
  push_point (maker, CPROF_EVENT_FRAME, "frame", time_ms, 0);
  push_point (maker, CPROF_EVENT_SNAPSHOT, "start", 0, 1);
  push_point (maker, CPROF_EVENT_SNAPSHOT, "after menu", 1000, 2);
  push_point (maker, CPROF_EVENT_SNAPSHOT, "after level", 2000, 50);
  push_point (maker, CPROF_EVENT_SNAPSHOT, "end", 3000, 49);
  push_point (maker, CPROF_EVENT_PLOT, "queue", 0, -1.5);
  push_point (maker, CPROF_EVENT_PLOT, "queue", 4000, 8);
  push_point (maker, CPROF_EVENT_MARK, "vsync", 500, 0);
  cprof_sink_push (maker->sink, &request);
}

static void
push_worker (CprofMaker *maker)
{
  uint32_t event = cprof_catalog_intern_event (maker->catalog, "cpu-clock", CPROF_UNIT_NS);
  uint32_t root = cprof_catalog_intern_stack (
      maker->catalog, CPROF_NONE, cprof_maker_site (maker, "run", 40, CPROF_SITE_FRAME));
  uint32_t hot = cprof_maker_site (maker, "hot", 42, CPROF_SITE_FRAME | CPROF_SITE_INLINED);
  uint32_t allocator = cprof_maker_site (maker, "malloc", 50, CPROF_SITE_FRAME);
  CprofEvent wait = cprof_wait_event (200 * CPROF_MS, 1000 * CPROF_MS, maker->thread, FALSE);
  CprofNote note = { "<b>big</b>", 0x123456 };

  cprof_sink_push (maker->sink, &wait);
  cprof_maker_section (maker, "take lock", 100 * CPROF_MS, 1100 * CPROF_MS);
  cprof_maker_edge (maker, "crunch", 2000 * CPROF_MS);
  cprof_sink_push_note (maker->sink, maker->thread, &note);
  cprof_maker_edge (maker, NULL, 3000 * CPROF_MS);
  for (int i = 0; i < 1000; i++)
    {
      CprofEvent sample = cprof_sample_event (
          (2001 + i) * CPROF_MS, CPROF_MS,
          cprof_catalog_intern_stack (maker->catalog, root, i < 750 ? hot : allocator),
          maker->thread, event);

      cprof_sink_push (maker->sink, &sample);
    }
}

CprofTrace *
cprof_story_new (void)
{
  CprofMaker maker;

  cprof_maker_init (&maker);
  cprof_catalog_info (maker.catalog)->has_waits = TRUE;
  push_main_thread (&maker);
  cprof_maker_add_thread (&maker, "worker");
  push_worker (&maker);
  return cprof_maker_finish (&maker);
}

const char *
cprof_story_write (void)
{
  g_autoptr (CprofTrace) trace = cprof_story_new ();
  g_autoptr (GError) error = NULL;

  cprof_native_save (trace, NULL, cprof_test_scratch ("story.cprof"), NULL, &error);
  g_assert_no_error (error);
  return cprof_test_scratch ("story.cprof");
}

void
cprof_finish_jobs (void)
{
  while (cprof_jobs_are_busy ())
    g_main_context_iteration (NULL, TRUE);
}

CprofDocument *
cprof_document_take (CprofTrace *trace)
{
  CprofDocument *document = cprof_document_new_for_trace (trace);

  cprof_trace_unref (trace);
  cprof_finish_jobs ();
  return document;
}

uint32_t
cprof_site_called (CprofDocument *document, const char *name)
{
  CprofCatalog *catalog = cprof_document_get_catalog (document);

  for (uint32_t site = 0; site < cprof_catalog_n_sites (catalog); site++)
    if (g_strcmp0 (cprof_catalog_site (catalog, site)->name, name) == 0)
      return site;
  g_error ("no site is called %s", name);
}
