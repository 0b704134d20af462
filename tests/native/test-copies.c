/* Copies keep addresses and build ids, so symbols that are installed later name them. */
#include "io/native/writer.h"
#include "load/convert.h"
#include "load/load.h"
#include "tests.h"

#define CPROF cprof_test_built ("cli/cprof")
/* Optimised, with inlined calls. */
#define PROGRAM cprof_test_built ("tests/native/inliner")

static char *
fold (const char *debug_path, const char *trace, const char *source)
{
  return g_strdup (cprof_test_shell (
      "CPROF_DEBUG_PATH=%s '%s' export --format folded --source %s -o - %s 2>/dev/null", debug_path,
      CPROF, source, trace));
}

static void
save (const char *from, const char *to)
{
  g_autoptr (CprofTrace) trace = cprof_load (cprof_test_scratch (from), NULL, NULL);

  g_assert_true (cprof_native_save (trace, NULL, cprof_test_scratch (to), NULL, NULL));
}

static void
test_named_later (void)
{
  static const char *const copies[] = { "merged", "streamed", "saved", "joined", "again" };
  g_autofree char *stacks = NULL;
  g_autofree char *sections = NULL;

  if (!cprof_test_needs ("strip") || !cprof_test_needs ("readelf"))
    return;
  cprof_test_shell ("strip -o program '%s' && '%s' record -o original -- ./program 2>/dev/null",
                    PROGRAM, CPROF);
  cprof_test_shell ("'%s' merge -o merged original && '%s' stream original >streamed", CPROF,
                    CPROF);
  cprof_test_act (NULL, "");
  cprof_test_shell ("'%s' merge -o joined original acted.cprof", CPROF);
  save ("original", "saved");
  save ("joined", "again");

  /* With the program gone, only its build id leads to the symbols. */
  cprof_test_shell ("rm program; id=$(readelf -n '%s' | sed -n 's|.*Build ID: \\(..\\)|\\1/|p');"
                    "install -D '%s' debug/.build-id/$id.debug",
                    PROGRAM, PROGRAM);
  stacks = fold ("debug", "original", "samples");
  sections = fold ("debug", "original", "sections");
  cprof_assert_contains (stacks, "main;outer;inner");
  cprof_assert_contains (sections, "outer");

  for (size_t i = 0; i < G_N_ELEMENTS (copies); i++)
    {
      g_autofree char *unnamed = fold ("", copies[i], "samples");
      g_autofree char *named = fold ("debug", copies[i], "samples");
      g_autofree char *named_sections = fold ("debug", copies[i], "sections");

      g_test_message ("%s", copies[i]);
      cprof_assert_contains (unnamed, "program+0x");
      g_assert_null (strstr (unnamed, "outer"));
      cprof_assert_same_text (named, stacks);
      cprof_assert_same_text (named_sections, sections);
    }
}

/* Three samples on one line of a call that is inlined: at two addresses, and in another build. */
static const char *
craft_frames (void)
{
  g_autoptr (Craft) craft = cprof_craft_new ();

  cprof_craft_basics (craft);
  ADD (craft, MODULE, .id = 1, .file = TEXT ("/no/lib.so"), .build_id = { "\xab\0\1", 3 });
  ADD (craft, MODULE, .id = 2, .file = TEXT ("/no/lib.so"), .build_id = TEXT ("\x7f\xf0"));
  ADD (craft, STRING, .id = 10, .text = TEXT ("outer"));
  ADD (craft, STRING, .id = 11, .text = TEXT ("inner"));
  for (uint32_t id = 10; id < 13; id++)
    {
      ADD (craft, FRAME, .id = id, .module = id < 12 ? 1 : 2, .address = 0x100 + id % 2);
      for (uint32_t level = 0; level < 2; level++)
        ADD (craft, SYMBOL, .frame = id, .level = level, .n_levels = 2, .name_string = 10 + level);
      ADD (craft, STACK, .id = id, .frame = id, .parent = id == 10 ? 0 : 10);
    }
  ADD (craft, STACK, .id = 13, .frame = 10, .parent = 10);
  SAMPLES (craft);
  for (uint32_t id = 11; id < 14; id++)
    ADD (craft, SAMPLE, .time_ns = 100 * id, .stack = id, .thread = 1, .event = 1, .weight = id);
  return cprof_craft_write (craft, "original");
}

static void
assert_frames (const char *name)
{
  g_autoptr (CprofTrace) trace = cprof_load (cprof_test_scratch (name), NULL, NULL);
  g_autoptr (CprofSummary) summary = cprof_summarize (trace, NULL, 0, NULL, NULL);
  const GArray *weights = g_array_index (summary->events, CprofEventStats, 0).stack_weights;
  g_autoptr (GString) text = g_string_new (NULL);
  const CprofFrame *frame;

  for (uint32_t i = 0; i < weights->len; i++)
    if (g_array_index (weights, double, i) > 0)
      {
        g_string_append_printf (text, "%g:", g_array_index (weights, double, i));
        for (uint32_t stack = i; stack != CPROF_NONE; stack = frame->caller)
          {
            frame = cprof_catalog_frame (summary->catalog, stack);
            g_assert_nonnull (frame);
            g_string_append_printf (text, " %s+%x/%u", frame->build_id, (guint) frame->address,
                                    cprof_catalog_stack (summary->catalog, stack)->depth);
          }
        g_string_append_c (text, '\n');
      }
  g_assert_cmpstr (text->str, ==,
                   "11: ab0001+101/3 ab0001+100/1\n"
                   "12: 7ff0+100/3 ab0001+100/1\n"
                   "13: ab0001+100/3 ab0001+100/1\n");
}

static void
test_keeps_frames (void)
{
  craft_frames ();
  cprof_test_act (NULL, "");
  cprof_test_shell ("'%s' merge -o joined original acted.cprof", CPROF);
  save ("joined", "saved");
  assert_frames ("original");
  assert_frames ("joined");
  assert_frames ("saved");
}

/* A file is streamed without its addresses, and loaded with them. */
static void
test_exports_ignore_addresses (void)
{
  const char *path = craft_frames ();
  g_autoptr (CprofTrace) trace = cprof_load (path, NULL, NULL);
  const CprofExportOptions options = { .title = "title" };

  for (const CprofExportFormat *format = cprof_export_formats; format->name != NULL; format++)
    {
      g_test_message ("%s", format->name);
      g_assert_true (
          cprof_export_file (path, format, &options, cprof_test_scratch ("a"), NULL, NULL));
      g_assert_true (cprof_export (&(CprofExportInput){ trace }, format, &options,
                                   cprof_test_scratch ("b"), NULL, NULL));
      cprof_test_shell ("cmp a b");
    }
}

void
cprof_test_add_copies (void)
{
  g_test_add_func ("/native/copies/keep-addresses-and-build-ids", test_keeps_frames);
  g_test_add_func ("/native/copies/are-named-by-later-symbols", test_named_later);
  g_test_add_func ("/native/copies/exports-ignore-addresses", test_exports_ignore_addresses);
}
