/* The promise that old traces open, for what format 1 has gained since its first release.
 *
 * format-1-additions.cprof never changes. Its report may gain keys, but keeps all that is in
 * format-1-additions.json. Set CPROF_TEST_KEEP to a path to get a copy of what is made here. */
#include "tests.h"

#define ADDITIONS cprof_test_source ("tests/native/format-1-additions.cprof")
#define EVENT(what, ...) ADD (craft, TYPED, .type = CPROF_EVENT_##what, __VA_ARGS__)
#define BYTES(literal) ((CprofBytes){ literal, sizeof (literal) - 1 })
#define US(n) (1000 * (n))

enum
{
  SITE_RUN = 1,
  SITE_FUTEX,
  SITE_LOCK_CALL,
  SITE_LOCK,
  SITE_POOL,
  SITE_FLOW,
};

/* Each has a frame and a stack of this number, and is called by main. */
enum
{
  MAIN = 1,
  WAIT,
  HOLD,
  LEAK,
};

static void
define_code (Craft *craft)
{
  static const char *const strings[] = { "main", "wait", "hold", "leak", "/nonexistent/app.cpp" };

  ADD (craft, MODULE, .id = 1, .file = TEXT ("/nonexistent/app"), .build_id = BYTES ("\1\2\3"));
  for (uint32_t i = 0; i < G_N_ELEMENTS (strings); i++)
    ADD (craft, STRING, .id = i + 1, .text = TEXT (strings[i]));
  for (uint32_t id = MAIN; id <= LEAK; id++)
    {
      ADD (craft, FRAME, .id = id, .module = 1, .address = 16 * id);
      ADD (craft, SYMBOL, .frame = id, .n_levels = 1, .name_string = id, .file_string = 5,
           .line = id, .function_line = id);
      ADD (craft, STACK, .id = id, .frame = id, .parent = id != MAIN ? MAIN : 0);
    }
  ADD (craft, SOURCE, .file = TEXT (strings[4]),
       .text = TEXT ("main ();\nwait ();\nhold (the_stored_text);\nleak ();\n"));

  ADD (craft, SITE, .id = SITE_RUN, .name = TEXT ("run"), .text = TEXT ("void Parser::run()"));
  ADD (craft, SITE, .id = SITE_FUTEX, .name = TEXT ("futex"));
  ADD (craft, SITE, .id = SITE_LOCK_CALL, .name = TEXT ("pthread_mutex_lock"));
  ADD (craft, SITE, .id = SITE_LOCK, .name = TEXT ("cache_lock"));
  ADD (craft, SITE, .id = SITE_POOL, .name = TEXT ("arena"));
  ADD (craft, SITE, .id = SITE_FLOW, .name = TEXT ("job"));
  ADD (craft, EVENT, .id = 1, .name = TEXT ("cpu-clock"), .unit = TEXT ("nanoseconds"));
}

/* Of 100 µs, the main thread waits from 20 to 60 for a lock that the worker holds. */
static void
define_tasks (Craft *craft)
{
  ADD (craft, PROCESS, .id = 1, .pid = 100, .flags = CPROF_TASK_OBSERVED, .name = TEXT ("app"));
  ADD (craft, THREAD, .id = 1, .process = 1, .tid = 100, .name = TEXT ("main"));
  ADD (craft, THREAD, .id = 2, .process = 1, .tid = 101, .name = TEXT ("worker"));
  ADD (craft, PROCESS_LIFE, .process = 1, .pid = 99, .length_ns = US (100), .value = US (125),
       .weight = 1 << 20, .text = BYTES ("app\0--level\0two words\0"));
  ADD (craft, LIFE, .thread = 1, .length_ns = US (100), .value = US (60), .preempted_ns = US (1));
  ADD (craft, LIFE, .thread = 2, .length_ns = US (65), .value = US (65),
       .preempted_ns = CPROF_FORMAT_UNKNOWN);
  ADD (craft, OVERHEAD, .value = 700);
  ADD (craft, STATE, .flags = CPROF_FILE_HAS_WAITS);
}

static void
add_sections (Craft *craft)
{
  EVENTS (craft, .process = 1, .thread = 1, .pid = 100, .tid = 100);
  cprof_craft_edges (craft, "a+10000");
  EVENT (FLOW_OUT, .time_ns = US (11), .address = 7, .site = SITE_FLOW);
  cprof_craft_edges (craft, "-90000 a+91000");
  EVENTS (craft, .process = 1, .thread = 2, .pid = 100, .tid = 101);
  EVENT (FLOW_IN, .time_ns = US (12), .address = 7, .site = SITE_FLOW);
  ADD (craft, STRAY_END, .time_ns = US (92), .flags = CPROF_STRAY_SCOPE);
  craft->header.n_unmatched_ends = 1;
}

static void
add_waits (Craft *craft)
{
  ADD (craft, WAIT, .time_ns = US (20), .length_ns = US (40), .thread = 1);
  EVENT (BLOCKED_CALL, .time_ns = US (20), .length_ns = US (40), .thread = 1, .stack = WAIT,
         .site = SITE_FUTEX, .object = SITE_LOCK, .address = 0x1000, .other_thread = 2,
         .flags = CPROF_BLOCKED_ON_MUTEX);
  EVENT (CONTENTION, .time_ns = US (20), .length_ns = US (40), .thread = 1, .stack = WAIT,
         .site = SITE_LOCK_CALL, .object = SITE_LOCK, .address = 0x1000, .other_thread = 2,
         .other_stack = HOLD);
  EVENT (WAKE, .time_ns = US (58), .length_ns = US (2), .thread = 1, .other_thread = 2,
         .other_stack = HOLD);
}

/* 100 bytes are kept, and 50 and 20 are each freed at once. */
static void
add_heap (Craft *craft)
{
  EVENT (ALLOC, .time_ns = US (70), .thread = 1, .stack = LEAK, .value = 100, .real = 1);
  EVENT (ALLOC, .time_ns = US (71), .thread = 1, .stack = MAIN, .address = 1, .value = 50,
         .real = 1);
  EVENT (FREE, .time_ns = US (72), .thread = 1, .address = 1, .flags = CPROF_FREE_TEMPORARY);
  ADD (craft, HEAP_RUN, .time_ns = US (73), .thread = 1, .text = BYTES ("\4\1\x14\1\6\1"));
  EVENT (ALLOC, .time_ns = US (74), .thread = 1, .stack = LEAK, .address = 1, .value = 8, .real = 1,
         .site = SITE_POOL);
  EVENT (ALLOC, .time_ns = US (75), .thread = 1, .stack = LEAK, .address = 2, .value = 4096,
         .real = 1, .flags = CPROF_ALLOC_MAPPED);
  EVENT (HEAP_COUNT, .time_ns = US (99), .thread = 1, .address = 3, .value = 170);
  EVENT (HEAP_END, .time_ns = US (100), .thread = 1);
}

/* Its stacks are main and main;hold, by numbers of its own. */
static void
add_edition (Craft *craft)
{
  cprof_craft_begin (craft, (CprofChunkHeader){ .kind = CPROF_CHUNK_NAMES, .sequence = 1 });
  ADD (craft, STACK_RUN, .text = BYTES ("\1\3"));
  cprof_craft_begin (craft, (CprofChunkHeader){ .kind = CPROF_CHUNK_SAMPLES,
                                                .edition = craft->chunk.serial,
                                                .thread = 1 });
  ADD (craft, SAMPLE, .time_ns = US (30), .stack = 2, .thread = 2, .weight = US (30), .event = 1);
  ADD (craft, SAMPLE, .time_ns = US (80), .stack = 1, .thread = 1, .weight = US (20), .event = 1);
}

static void
test_are_still_written (void)
{
  g_autoptr (Craft) craft = cprof_craft_new ();

  NAMES (craft);
  define_tasks (craft);
  define_code (craft);
  add_sections (craft);
  SAMPLES (craft);
  add_waits (craft);
  add_heap (craft);
  add_edition (craft);
  cprof_craft_finish (craft);
  cprof_craft_assert_is_kept (craft, ADDITIONS);
}

static void
assert_still_has (JsonNode *now, JsonNode *before, const char *key)
{
  g_assert_nonnull (now);
  g_assert_cmpint (JSON_NODE_TYPE (now), ==, JSON_NODE_TYPE (before));
  if (JSON_NODE_HOLDS_OBJECT (before))
    {
      JsonObjectIter iter;
      JsonNode *member;

      json_object_iter_init (&iter, json_node_get_object (before));
      while (json_object_iter_next (&iter, &key, &member))
        assert_still_has (json_object_get_member (json_node_get_object (now), key), member, key);
    }
  else if (JSON_NODE_HOLDS_ARRAY (before))
    {
      JsonArray *list = json_node_get_array (now), *old_list = json_node_get_array (before);

      g_assert_cmpuint (json_array_get_length (list), ==, json_array_get_length (old_list));
      for (guint i = 0; i < json_array_get_length (list); i++)
        assert_still_has (json_array_get_element (list, i), json_array_get_element (old_list, i),
                          key);
    }
  else if (!json_node_equal (now, before))
    g_error ("\"%s\" was %s, and is %s", key, json_to_string (before, FALSE),
             json_to_string (now, FALSE));
}

static void
test_open (void)
{
  g_autoptr (CprofTestRun) run =
      cprof_test_cprof ("report", "--json", "--critical-path", ADDITIONS);
  g_autoptr (CprofTestRun) source = cprof_test_cprof ("annotate", "hold", ADDITIONS);
  g_autoptr (CprofTestRun) flows =
      cprof_test_cprof ("export", "--format", "chrome", "-o", "-", ADDITIONS);
  g_autoptr (JsonNode) now = json_from_string (run->out, NULL);
  g_autoptr (JsonParser) before = json_parser_new ();

  g_assert_true (json_parser_load_from_file (
      before, cprof_test_source ("tests/native/format-1-additions.json"), NULL));
  assert_still_has (now, json_parser_get_root (before), "");
  cprof_assert_contains (run->out, "end on thread 101 (worker)");
  cprof_assert_contains (source->out, "hold (the_stored_text);");
  cprof_assert_contains (flows->out, "\"ph\":\"s\"");
  cprof_assert_contains (flows->out, "\"ph\":\"f\"");
}

void
cprof_test_add_additions (void)
{
  g_test_add_func ("/native/format-1/additions-are-still-written", test_are_still_written);
  g_test_add_func ("/native/format-1/additions-open", test_open);
}
