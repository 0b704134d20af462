/* The promise that old traces open: format-1.cprof and its dump, format-1.txt, never change.
 *
 * cprof_craft_everything() made that file. Set CPROF_TEST_KEEP to a path to get a copy of what it
 * makes now, as a start for a later format's. */
#include "tests.h"

#include <math.h>

#define ZERO_NS 5000000000
#define AT(ns) (ZERO_NS + (ns))
#define LATER_KIND 99

static void
define_tasks (Craft *craft)
{
  ADD (craft, PROCESS, .id = 1, .pid = 100, .birth = 7, .flags = CPROF_TASK_OBSERVED,
       .name = TEXT ("sh"));
  ADD (craft, THREAD, .id = 1, .process = 1, .tid = 100, .flags = CPROF_TASK_OBSERVED,
       .name = TEXT ("game"));
  ADD (craft, PROCESS, .id = 2, .pid = 100, .birth = 7, .since_ns = ZERO_NS + 1,
       .name = TEXT ("game"), .cwd = TEXT ("/nonexistent"), .real = 20.5);
  ADD (craft, THREAD, .id = 2, .process = 2, .tid = 100, .since_ns = ZERO_NS + 1,
       .name = TEXT ("main"));
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = 101, .name = TEXT ("unnamed yet"));
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = 101, .name = TEXT ("größe \xff"));
  ADD (craft, PROCESS, .id = 3, .pid = CPROF_FORMAT_UNKNOWN);
  ADD (craft, THREAD, .id = 4, .process = 3, .tid = CPROF_FORMAT_UNKNOWN);
}

static void
define_code (Craft *craft)
{
  static const char *const strings[] = { "main", "step", "/src/game.c", "schedule", "game+0x30" };

  ADD (craft, MODULE, .id = 1, .file = TEXT ("/nonexistent/game"), .build_id = { "\1\0\3", 3 });
  ADD (craft, SITE, .id = 1, .name = TEXT ("frame"), .file = TEXT ("/src/game.c"), .line = 10,
       .module = 1);
  ADD (craft, SITE, .id = 2, .name = TEXT ("mark"), .subsystem = TEXT ("gc"), .file = TEXT ("gc.c"),
       .line = 20);
  ADD (craft, SITE, .id = 3, .name = TEXT ("label"));
  ADD (craft, SITE, .id = 4, .name = TEXT ("fallback"), .module = 1, .address = 0x40);
  ADD (craft, SITE, .id = 300, .name = TEXT ("short"));
  ADD (craft, SITE, .id = 3000, .name = TEXT ("wide"));
  ADD (craft, SITE, .id = 70000, .name = TEXT ("long"));

  for (uint32_t i = 0; i < G_N_ELEMENTS (strings); i++)
    ADD (craft, STRING, .id = i + 1, .text = TEXT (strings[i]));
  ADD (craft, FRAME, .id = 1, .module = 1, .address = 0x10);
  ADD (craft, FRAME, .id = 2, .address = 0xffffffff81000000, .flags = CPROF_FRAME_KERNEL);
  ADD (craft, FRAME, .id = 3, .flags = CPROF_FRAME_TRUNCATED);
  ADD (craft, FRAME, .id = 4, .module = 1, .address = 0x20);
  ADD (craft, FRAME, .id = 5, .module = 1, .address = 0x30);
  ADD (craft, STACK, .id = 1, .frame = 1);
  ADD (craft, STACK, .id = 2, .frame = 2, .parent = 1);
  ADD (craft, STACK, .id = 3, .frame = 3);
  ADD (craft, STACK, .id = 4, .frame = 4, .parent = 3);
  ADD (craft, STACK, .id = 5, .frame = 5, .parent = 1);
  ADD (craft, EVENT, .id = 1, .name = TEXT ("cpu-clock"), .unit = TEXT ("nanoseconds"));
  ADD (craft, EVENT, .id = 2, .name = TEXT ("off-cpu"), .unit = TEXT ("nanoseconds"),
       .n_lost = CPROF_FORMAT_UNKNOWN, .unsampled_ns = CPROF_FORMAT_UNKNOWN);
  ADD (craft, EVENT, .id = 3, .name = TEXT ("samples"), .unit = TEXT ("count"),
       .n_lost = CPROF_FORMAT_UNKNOWN, .unsampled_ns = CPROF_FORMAT_UNKNOWN);
}

static void
add_late_names (Craft *craft)
{
  ADD (craft, SYMBOL, .frame = 1, .n_levels = 2, .name_string = 1, .file_string = 3, .line = 12,
       .function_line = 9);
  ADD (craft, SYMBOL, .frame = 1, .level = 1, .n_levels = 2, .name_string = 2, .file_string = 3,
       .line = 4, .function_line = 2);
  ADD (craft, SYMBOL, .frame = 2, .n_levels = 1, .name_string = 4);
  ADD (craft, SYMBOL, .frame = 5, .n_levels = 1, .name_string = 5, .flags = CPROF_SYMBOL_UNNAMED);
  ADD (craft, EVENT, .id = 1, .name = TEXT ("cpu-clock"), .unit = TEXT ("nanoseconds"), .n_lost = 2,
       .unsampled_ns = 500);
  ADD (craft, PROPERTY, .name = TEXT ("title"), .text = TEXT ("game --level 1"));
  ADD (craft, PROPERTY, .name = TEXT ("twice"), .text = TEXT ("one"));
  ADD (craft, PROPERTY, .name = TEXT ("twice"), .text = TEXT ("two"));
  ADD (craft, WARNING, .name = TEXT ("kept"), .text = TEXT ("A stored warning."));
  ADD (craft, WARNING, .name = TEXT ("gone"), .text = TEXT ("A withdrawn warning."));
  ADD (craft, WARNING, .name = TEXT ("gone"));
  ADD (craft, DROPPED, .type = CPROF_DROP_SIGNAL, .value = 3);
  ADD (craft, STATE, .flags = CPROF_FILE_HAS_WAITS);
}

/* A record of a kind that no release knows yet. */
static void
add_later_record (Craft *craft)
{
  const guint8 bytes[] = { 0x80 | (LATER_KIND << 4 & 0x70) | 0xf, LATER_KIND >> 3, 2, 0xaa, 0xbb };

  g_byte_array_append (craft->payload, bytes, sizeof bytes);
}

/* One begin and one end of each packed form, and of the general one. */
static void
add_every_edge (Craft *craft)
{
  static const uint32_t sites[] = { 2, 300, 3000, 70000 };
  static const int64_t lengths_ns[] = { 5, 5000, 5000000, 5000000000 };
  uint8_t room[2 * CPROF_EDGE_MAX_SIZE], *end;

  for (size_t i = 0; i < G_N_ELEMENTS (sites); i++)
    {
      end = cprof_encode_begin (room, &craft->state, craft->state.time_ns + 1, sites[i]);
      end = cprof_encode_end (end, &craft->state, craft->state.time_ns + lengths_ns[i], 0);
      g_byte_array_append (craft->payload, room, end - room);
    }
}

static void
add_sections (Craft *craft)
{
  EVENTS (craft, .process = 2, .thread = 2, .pid = 100, .tid = 100, .base_ns = ZERO_NS + 10);
  cprof_craft_edges (craft, "a+5000000010");
  ADD (craft, NOTE, .text = TEXT ("level 1"));
  ADD (craft, NOTE, .color = CPROF_COLOR_SET | 0xff8800);
  add_later_record (craft);
  ADD (craft, POINT, .time_ns = AT (11), .site = 3, .type = CPROF_POINT_TYPE_SNAPSHOT,
       .value = 1024);
  ADD (craft, POINT, .time_ns = AT (12), .site = 3, .type = CPROF_POINT_TYPE_RESIDENT,
       .value = 1ull << 40);
  ADD (craft, POINT, .time_ns = AT (12), .site = 3, .type = CPROF_POINT_TYPE_HEAP, .value = 4096);
  ADD (craft, POINT, .time_ns = AT (13), .site = 3, .type = CPROF_POINT_TYPE_PLOT, .real = -0.25);
  ADD (craft, POINT, .time_ns = AT (14), .site = 3, .type = CPROF_POINT_TYPE_PLOT,
       .real = INFINITY);
  ADD (craft, POINT, .time_ns = AT (15), .site = 3, .type = CPROF_POINT_TYPE_MARK);
  ADD (craft, POINT, .time_ns = AT (16), .site = 1, .type = CPROF_POINT_TYPE_FRAME);
  ADD (craft, POINT, .time_ns = AT (17), .site = 3, .type = LATER_KIND);
  ADD (craft, SPAN_BEGIN, .time_ns = AT (20), .site = 3, .flags = CPROF_SPAN_ASYNC,
       .value = UINT64_MAX);
  ADD (craft, SPAN_BEGIN, .time_ns = AT (21), .site = 2);
  ADD (craft, SPAN_END, .time_ns = AT (22), .site = 2);

  EVENTS (craft, .process = 2, .thread = 3, .pid = 100, .tid = 101, .base_ns = ZERO_NS + 25,
          .end_ns = ZERO_NS + 90);
  ADD (craft, SPAN_END, .time_ns = AT (30), .site = 3, .flags = CPROF_SPAN_ASYNC,
       .value = UINT64_MAX);
  cprof_craft_edges (craft, "d+5000000040 ~5000000050 d+5000000060 ?5000000070 d+5000000080");

  EVENTS (craft, .process = 2, .thread = 2, .pid = 100, .tid = 100, .base_ns = ZERO_NS + 100,
          .sequence = 1, .sealed = CPROF_SEAL_ONLY_EDGES);
  cprof_craft_edges (craft, "a@5000000010");
  add_every_edge (craft);
  cprof_craft_edges (craft, "-10005005200");
}

static void
add_samples (Craft *craft)
{
  SAMPLES (craft);
  ADD (craft, SAMPLE, .time_ns = AT (1000), .stack = 1, .thread = 1, .weight = 1000, .event = 1);
  ADD (craft, SAMPLE, .time_ns = AT (2000), .stack = 4, .thread = 1, .weight = 1000, .event = 1);
  ADD (craft, SAMPLE, .time_ns = AT (2900), .stack = 5, .thread = 1, .weight = 900, .event = 1);
  ADD (craft, SAMPLE, .time_ns = AT (3000), .stack = 2, .thread = 1, .weight = 700, .event = 2);
  ADD (craft, WAIT, .time_ns = AT (3000), .length_ns = 700, .thread = 1);
  ADD (craft, WAIT, .time_ns = AT (4000), .length_ns = 50, .thread = 1,
       .flags = CPROF_WAS_PREEMPTED);
  ADD (craft, POINT, .time_ns = AT (5), .site = 3, .type = CPROF_POINT_TYPE_PLOT_BYTES,
       .real = 8192, .thread = 1);
  ADD (craft, SAMPLE, .stack = 1, .thread = 4, .event = 3, .real = 0.5,
       .flags = CPROF_SAMPLE_UNTIMED | CPROF_SAMPLE_REAL);
  ADD (craft, SPAN, .time_ns = AT (7), .length_ns = 3, .site = 3, .thread = 4,
       .text = TEXT ("whole"), .color = CPROF_COLOR_SET,
       .flags = CPROF_SPAN_RECURSIVE | CPROF_ENDING_CUT);
}

Craft *
cprof_craft_everything (void)
{
  Craft *craft = cprof_craft_new ();

  craft->header.zero_ns = craft->header.origin_monotonic_ns = ZERO_NS;
  craft->header.origin_wall_ns = 1700000000000000000;
  craft->header.n_dropped[CPROF_DROP_DISK_FULL] = 4;
  strcpy (craft->header.boot_id, "01234567-89ab-cdef-0123-456789abcdef");

  NAMES (craft);
  define_tasks (craft);
  define_code (craft);
  add_sections (craft);
  cprof_craft_begin (craft, (CprofChunkHeader){ .kind = LATER_KIND });
  add_later_record (craft);
  add_samples (craft);
  NAMES (craft);
  add_late_names (craft);
  craft->leaves_unsealed = TRUE;
  cprof_craft_finish (craft);
  return craft;
}

static void
test_opens (void)
{
  g_autoptr (Dump) dump = cprof_dump (FORMAT_1);
  g_autofree char *text = g_strconcat (dump->facts, "\n", dump->names, "\n", dump->events, NULL);
  g_autofree char *expected = NULL;

  g_assert_true (
      g_file_get_contents (cprof_test_source ("tests/native/format-1.txt"), &expected, NULL, NULL));
  cprof_assert_same_text (text, expected);
  cprof_assert_contains (dump->warnings, "A stored warning.");
  g_assert_null (strstr (dump->warnings, "withdrawn"));
  g_assert_null (strstr (dump->warnings, "damaged"));
}

/* Old releases read what new ones write only as long as the encoder's bytes stay the same. */
void
cprof_craft_assert_is_kept (const Craft *craft, const char *path)
{
  g_autoptr (GByteArray) kept = NULL;
  const char *copy = g_getenv ("CPROF_TEST_KEEP");

  if (copy != NULL)
    g_assert_true (
        g_file_set_contents (copy, (char *) craft->bytes->data, craft->bytes->len, NULL));
  kept = cprof_test_slurp (path);
  g_assert_cmpmem (craft->bytes->data, craft->bytes->len, kept->data, kept->len);
}

static void
test_is_still_written (void)
{
  g_autoptr (Craft) craft = cprof_craft_everything ();

  cprof_craft_assert_is_kept (craft, FORMAT_1);
}

void
cprof_test_add_compatibility (void)
{
  g_test_add_func ("/native/format-1/is-still-written", test_is_still_written);
  g_test_add_func ("/native/format-1/opens", test_opens);
}
