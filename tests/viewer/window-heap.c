/* The ways from a heap's growth to the line that allocated. */
#include "window-tests.h"

#include "events/heap-events.h"
#include "io/native/writer.h"
#include "store/store.h"

#define MS INT64_C (1000000)
#define MIB (1 << 20)

enum
{
  VILLAGE_LINE = 2,
  FOREST_LINE = 4,
  PARTICLE_LINE = 6,
  ARENA_LINE = 7,
};

static void
push_alloc (CprofSink *sink, CprofCatalog *catalog, CprofEvent alloc, const char *name,
            uint32_t line)
{
  CprofSite site = {
    .name = name,
    .module = "/game",
    .file = cprof_test_scratch ("game.c"),
    .line = line,
    .flags = CPROF_SITE_FRAME,
  };

  alloc.kind = CPROF_EVENT_ALLOC;
  alloc.value = 1;
  alloc.stack =
      cprof_catalog_intern_stack (catalog, CPROF_NONE, cprof_catalog_intern_site (catalog, &site));
  cprof_sink_push (sink, &alloc);
}

static void
push_snapshot (CprofSink *sink, CprofCatalog *catalog, const char *label, int64_t ms, int mib)
{
  uint32_t site = cprof_catalog_intern_site (catalog, &(CprofSite){ .name = label });

  cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_SNAPSHOT_HEAP, 0, ms * MS, .site = site,
                                        .bytes = (uint64_t) mib * MIB });
}

/* The village is loaded at once and stays. The forest comes late, and is freed before the end. */
static void
open_game (uint32_t end_flags)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  g_autoptr (CprofTrace) trace = NULL;
  CprofSink *sink = cprof_store_input (store);
  uint32_t arena = cprof_catalog_intern_site (catalog, &(CprofSite){ .name = "arena" });

  cprof_test_write ("game.c", "1\n2\n3\n4\n5\n6\n7\n8\n", -1);
  cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 1), 1);
  push_alloc (sink, catalog, (CprofEvent){ .site = CPROF_NONE, .bytes = 8 * MIB, .id = 1 },
              "load_village", VILLAGE_LINE);
  push_alloc (sink, catalog, (CprofEvent){ .time_ns = 1, .site = arena, .bytes = MIB, .id = 3 },
              "take_node", ARENA_LINE);
  for (int64_t ms = 1; ms < 10; ms++)
    {
      push_alloc (sink, catalog,
                  (CprofEvent){ .time_ns = ms * MS, .site = CPROF_NONE, .bytes = 16, .id = 2 },
                  "spawn_particle", PARTICLE_LINE);
      cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_FREE, 0, ms * MS + 1, .id = 2 });
    }
  push_snapshot (sink, catalog, "after village", 10, 8);
  push_alloc (sink, catalog,
              (CprofEvent){ .time_ns = 60 * MS, .site = CPROF_NONE, .bytes = 3 * MIB, .id = 2 },
              "load_forest", FOREST_LINE);
  push_snapshot (sink, catalog, "after forest", 90, 11);
  cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_FREE, 0, 99 * MS, .id = 2 });
  cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_HEAP_END, 0, 100 * MS, .flags = end_flags });
  push_snapshot (sink, catalog, "at exit", 100, 8);
  trace = cprof_store_snapshot (store);
  g_assert_true (cprof_native_save (trace, NULL, "game.cprof", NULL, NULL));
  cprof_ui_open ("game.cprof");
}

static const char *
get_event_name (void)
{
  CprofDocument *document = cprof_ui_document ();

  return cprof_catalog_event (cprof_document_get_catalog (document),
                              cprof_document_get_event (document))
      ->name;
}

static void
test_snapshot_leads_to_the_line (void)
{
  open_game (0);
  cprof_ui_wait (cprof_ui_sees ("Largest Leak") && cprof_ui_sees ("load_village"));
  cprof_ui_wait (cprof_ui_sees ("Busiest Allocator") && cprof_ui_sees ("spawn_particle"));
  g_assert_false (cprof_ui_sees ("Records were lost"));
  cprof_ui_click ("text:after forest");
  cprof_ui_wait (cprof_ui_sees ("Who Grew") && !cprof_ui_sees ("load_village"));
  cprof_ui_click ("text:load_forest");
  cprof_ui_wait (cprof_shown_line () == FOREST_LINE);
  g_assert_cmpstr (get_event_name (), ==, "heap-bytes");
}

static void
test_drag_shows_who_grew (void)
{
  open_game (CPROF_HEAP_END_LOST);
  cprof_ui_wait (cprof_ui_sees ("Records were lost"));
  cprof_ui_click ("text:Memory");
  cprof_ui_wait (cprof_ui_sees ("Never freed 8.00 MiB · Peak 11.0 MiB"));
  cprof_ui_settle ();

  /* The legend puts the middle of the widget after the forest, and before the end. */
  cprof_ui_point ("widget:heap-chart");
  cprof_ui_xdotool ("mousedown", "1", "mousemove_relative", "--", "-100", "0", "mousemove_relative",
                    "--", "-100", "0", "mouseup", "1");
  cprof_ui_wait (cprof_ui_sees ("This range kept 3.00 MiB") && !cprof_ui_sees ("load_village"));

  gtk_widget_activate_action (GTK_WIDGET (cprof_ui_page ()), "page.clear-range", NULL);
  cprof_ui_wait (cprof_ui_sees ("Never freed"));
  cprof_ui_click ("widget:heap-chart");
  cprof_ui_wait (cprof_shown_line () == VILLAGE_LINE);
  g_assert_cmpstr (get_event_name (), ==, "heap-leaked");

  gtk_drop_down_set_selected (GTK_DROP_DOWN (cprof_ui_find ("widget:heap-pool")), 1);
  cprof_ui_click ("text:take_node");
  cprof_ui_wait (cprof_shown_line () == ARENA_LINE);
  cprof_ui_click ("text:Flame Graph of the Heap");
  cprof_ui_point ("bar:take_node");
}

void
cprof_add_heap_tests (void)
{
  cprof_ui_add ("/heap/snapshot-leads-to-the-line", test_snapshot_leads_to_the_line);
  cprof_ui_add ("/heap/drag-shows-who-grew", test_drag_shows_who_grew);
}
