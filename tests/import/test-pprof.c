/* Tests the importers of pprof's and gperftools' profiles. */
#include "events/event-period.h"
#include "import/imported.h"
#include "io/export/proto.h"

/* Adds a message whose fields, from 1 on, are these numbers. */
#define ADD_NUMBERS(out, field, ...)                                                               \
  add_numbers (out, field, (const uint64_t[]){ __VA_ARGS__ },                                      \
               G_N_ELEMENTS (((const uint64_t[]){ __VA_ARGS__ })))

static void
add_numbers (GString *out, unsigned field, const uint64_t *numbers, size_t n_numbers)
{
  size_t start = cprof_proto_open (out, field);

  for (size_t i = 0; i < n_numbers; i++)
    cprof_proto_uint (out, i + 1, numbers[i]);
  cprof_proto_close (out, start);
}

/* The locations are packed and the values are not, since writers do both. */
static void
add_sample (GString *out, const char *locations, int64_t count, int64_t microseconds)
{
  size_t start = cprof_proto_open (out, 2);

  cprof_proto_string (out, 1, locations);
  cprof_proto_uint (out, 2, count);
  cprof_proto_uint (out, 2, microseconds);
  cprof_proto_close (out, start);
}

static void
add_location (GString *out, uint64_t id, uint64_t address, const char *functions)
{
  size_t start = cprof_proto_open (out, 4);

  cprof_proto_uint (out, 1, id);
  cprof_proto_uint (out, 2, 1);
  cprof_proto_uint (out, 3, address);
  for (const char *function = functions; *function != '\0'; function++)
    ADD_NUMBERS (out, 4, *function, 10 * (uint64_t) *function);
  cprof_proto_close (out, start);
}

/* As in Go's profiles, the samples come before the tables and the strings last. */
static GString *
new_profile (void)
{
  static const char *const strings[] = { "",     "samples",  "count", "cpu",  "microseconds",
                                         "main", "_Z4workv", "step",  "a.cc", "/no/such/program" };
  GString *out = g_string_new (NULL);

  ADD_NUMBERS (out, 1, 1, 2);
  ADD_NUMBERS (out, 1, 3, 4);
  ADD_NUMBERS (out, 11, 3, 4);
  cprof_proto_uint (out, 12, 10);
  add_sample (out, "\2\1", 3, 30);
  add_sample (out, "\1", 1, 10);
  add_location (out, 1, 0x1010, "\1");
  add_location (out, 2, 0x1020, "\3\2");
  add_location (out, 3, 0x1030, "");
  ADD_NUMBERS (out, 3, 1, 0x1000, 0x2000, 0x400, 9);
  ADD_NUMBERS (out, 5, 1, 5, 5, 8, 7);
  ADD_NUMBERS (out, 5, 2, 0, 6, 8);
  ADD_NUMBERS (out, 5, 3, 7, 7, 8);
  for (size_t i = 0; i < G_N_ELEMENTS (strings); i++)
    cprof_proto_string (out, 6, strings[i]);
  return out;
}

static CprofImported *
import (const GString *bytes)
{
  return cprof_imported_from_bytes (bytes->str, (gssize) bytes->len);
}

static void
test_types_are_events (void)
{
  g_autoptr (GString) profile = new_profile ();
  g_autoptr (CprofImported) got = import (profile);
  const CprofSite *step = cprof_imported_site (got, "step");

  g_assert_cmpstr (got->warnings, ==, "");
  g_assert_cmpstr (cprof_catalog_event (got->catalog, 0)->name, ==, "cpu");
  g_assert_cmpstr (cprof_catalog_event (got->catalog, 0)->unit, ==, "nanoseconds");
  g_assert_cmpfloat (cprof_event_period (got->catalog, 0), ==, 10000);
  g_assert_cmpfloat (cprof_imported_event (got, "cpu")->weight, ==, 40000);
  g_assert_cmpfloat (cprof_imported_event (got, "samples")->weight, ==, 4);
  cprof_assert_contains (got->text, "main;work();step 30000\n");
  g_assert_cmpstr (step->file, ==, "a.cc");
  g_assert_cmpstr (step->module, ==, "/no/such/program");
  g_assert_cmpuint (step->line, ==, 30);
  g_assert_true (step->flags & CPROF_SITE_INLINED);
  g_assert_false (cprof_imported_site (got, "work()")->flags & CPROF_SITE_INLINED);
  g_assert_cmpuint (cprof_imported_site (got, "main")->function_line, ==, 7);
}

static void
test_default_type_is_first (void)
{
  g_autoptr (GString) profile = new_profile ();
  g_autoptr (CprofImported) got = NULL;

  cprof_proto_uint (profile, 14, 1);
  got = import (profile);
  g_assert_cmpstr (cprof_catalog_event (got->catalog, 0)->name, ==, "samples");
}

static void
test_merge_keeps_the_default (void)
{
  g_autoptr (GString) profile = new_profile ();
  const char *in = cprof_test_write ("in.pprof", profile->str, (gssize) profile->len);
  g_autoptr (CprofTestRun) merge = cprof_test_cprof ("merge", "-o", "both.cprof", in, in);
  g_autoptr (CprofTestRun) folded = cprof_test_cprof ("export", "-f", "folded", "both.cprof");

  g_assert_cmpint (merge->status, ==, 0);
  g_assert_cmpstr (folded->out, ==, "main 20000\nmain;work();step 60000\n");
}

static void
test_delay_is_not_cpu_time (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  uint32_t delay = cprof_catalog_intern_event (catalog, "delay", CPROF_UNIT_NS);
  uint32_t cpu = cprof_catalog_intern_event (catalog, "cpu", CPROF_UNIT_NS);

  g_assert_cmphex (cprof_catalog_event (catalog, delay)->flags, ==, CPROF_SAMPLED_TIME);
  g_assert_true (cprof_catalog_event_is (catalog, cpu, CPROF_SAMPLED_CPU_TIME));
}

static void
test_bad_samples (void)
{
  g_autoptr (GString) profile = new_profile ();
  g_autoptr (CprofImported) got = NULL;

  add_sample (profile, "\3\1", 1, 10);
  add_sample (profile, "\11", 1, 10);
  add_sample (profile, "\1", -1, -10);
  ADD_NUMBERS (profile, 2, 1, 5);
  got = import (profile);
  g_assert_cmpfloat (cprof_imported_event (got, "samples")->weight, ==, 5);
  cprof_assert_contains (got->text, "main;program+0x430 1\n");
  cprof_assert_contains (got->warnings, "/no/such/program: ");
  cprof_assert_contains (got->warnings, "a location that the file does not define; skipped 1");
  cprof_assert_contains (got->warnings, "`cprof diff` instead; skipped 2 values");
  cprof_assert_contains (got->warnings, "lacks one value for each sample type; skipped 1");
}

static void
test_labels (void)
{
  static const uint64_t keys[] = { 11, 10, 12, 11 };
  g_autoptr (GString) profile = new_profile ();
  g_autoptr (CprofImported) got = NULL;
  size_t start = cprof_proto_open (profile, 2);

  cprof_proto_string (profile, 1, "\1");
  cprof_proto_string (profile, 2, "\1\12");
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++)
    ADD_NUMBERS (profile, 3, keys[i], 5);
  cprof_proto_close (profile, start);
  cprof_proto_string (profile, 6, "bytes");
  cprof_proto_string (profile, 6, "tenant");
  cprof_proto_string (profile, 6, "route");
  got = import (profile);
  g_assert_cmpfloat (cprof_imported_event (got, "samples")->weight, ==, 5);
  cprof_assert_contains (got->warnings, "whatever their labels (tenant, route);");
}

static void
test_cut_anywhere (void)
{
  g_autoptr (GString) profile = new_profile ();
  g_autoptr (CprofImported) last = cprof_imported_from_bytes (profile->str, profile->len - 1);

  for (size_t length = 1; length < profile->len; length++)
    {
      g_autoptr (CprofImported) got = cprof_imported_from_bytes (profile->str, length);

      if (got->error != NULL)
        g_assert_true (g_str_has_prefix (got->error->message, "in:"));
      else
        g_assert_cmpfloat (cprof_imported_event (got, "samples")->weight, ==, 4);
    }
  cprof_assert_contains (last->warnings, "the profile is cut off here");
}

static void
test_too_many_types (void)
{
  g_autoptr (GString) profile = new_profile ();
  g_autoptr (CprofImported) got = NULL;

  for (int i = 0; i < 255; i++)
    ADD_NUMBERS (profile, 1, 1, 2);
  got = import (profile);
  g_assert_error (got->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE);
  cprof_assert_contains (got->error->message, "more sample types than the limit of 256");
}

static void
test_too_many_frames (void)
{
  g_autoptr (GString) profile = new_profile ();
  g_autofree char *functions = g_strnfill (1000, '\3');
  g_autofree char *locations = g_strnfill (10, '\4');
  g_autoptr (CprofImported) got = NULL;

  add_location (profile, 4, 0x1040, functions);
  for (int i = 0; i < 300; i++)
    add_sample (profile, locations, 0, 0);
  got = import (profile);
  g_assert_error (got->error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE);
  cprof_assert_contains (got->error->message, "more frames than the limit of 32 for each byte");
}

static void
test_cut_before_samples (void)
{
  g_autoptr (GString) profile = g_string_new (NULL);
  g_autoptr (CprofImported) got = NULL;

  ADD_NUMBERS (profile, 1, 0, 1);
  cprof_proto_string (profile, 6, "");
  cprof_proto_string (profile, 6, "count");
  add_sample (profile, "\1", 1, 10);
  got = import (g_string_truncate (profile, profile->len - 1));
  cprof_assert_contains (got->error->message, "cut off here, and no sample comes before it");
}

static void
append_own_maps (GString *profile)
{
  g_autofree char *maps = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/maps", &maps, NULL, NULL));
  g_string_append (profile, maps);
}

/* The addresses are those of this program, whose names the test therefore knows. */
static void
test_gperftools_cpu (void)
{
  const uintptr_t words[] = {
    0, 3, 0, 2500, 0, 7, 2, (uintptr_t) append_own_maps, (uintptr_t) add_location + 1, 0, 1, 0,
  };
  g_autoptr (GString) profile = g_string_new_len ((const char *) words, sizeof words);
  g_autoptr (CprofImported) cut = import (profile);
  g_autoptr (CprofImported) got = NULL;

  append_own_maps (profile);
  got = import (profile);
  g_assert_cmpfloat (cprof_imported_event (got, "cpu")->weight, ==, 17.5e6);
  g_assert_cmpfloat (cprof_imported_event (got, "samples")->weight, ==, 7);
  g_assert_true (g_str_has_prefix (got->text, "add_location;"));
  cprof_assert_contains (got->text, ";append_own_maps");
  cprof_assert_contains (cut->warnings, "stops before its list of libraries");
}

static void
test_gperftools_heap (void)
{
  static const char *const kinds[] = { "heapprofile", "heap_v2/1000" };
  /* An object of the interval's size is sampled with a chance of 1 - 1/e. */
  static const double in_use[] = { 2000, 3164 };

  for (size_t i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      g_autoptr (GString) profile = g_string_new (NULL);
      g_autoptr (CprofImported) got = NULL;

      g_string_printf (profile,
                       "heap profile:  2: 2000 [  5: 5000000] @ %s\n"
                       "   2:  2000 [   5: 5000000] @ 0x%" G_GINTPTR_MODIFIER "x\nnonsense\n\n"
                       "MAPPED_LIBRARIES:\n",
                       kinds[i], (guintptr) add_location + 1);
      append_own_maps (profile);
      got = import (profile);
      g_assert_cmpfloat (cprof_imported_event (got, "inuse_space")->weight, ==, in_use[i]);
      g_assert_cmpfloat (cprof_imported_event (got, "alloc_space")->weight, ==, 5000000);
      g_assert_cmpfloat (cprof_imported_event (got, "alloc_objects")->weight, ==, 5);
      g_assert_true (g_str_has_prefix (got->text, "add_location"));
      cprof_assert_contains (got->warnings, "line 3: the line is not four numbers and a stack");
    }
}

void
cprof_add_pprof_tests (void)
{
  g_test_add_func ("/import/pprof/types-are-events", test_types_are_events);
  g_test_add_func ("/import/pprof/default-type-is-first", test_default_type_is_first);
  g_test_add_func ("/import/pprof/merge-keeps-the-default", test_merge_keeps_the_default);
  g_test_add_func ("/import/pprof/delay-is-not-cpu-time", test_delay_is_not_cpu_time);
  g_test_add_func ("/import/pprof/bad-samples-are-counted", test_bad_samples);
  g_test_add_func ("/import/pprof/labels-are-named", test_labels);
  g_test_add_func ("/import/pprof/cut-anywhere", test_cut_anywhere);
  g_test_add_func ("/import/pprof/too-many-types", test_too_many_types);
  g_test_add_func ("/import/pprof/too-many-frames", test_too_many_frames);
  g_test_add_func ("/import/pprof/cut-before-samples", test_cut_before_samples);
  g_test_add_func ("/import/gperftools/cpu", test_gperftools_cpu);
  g_test_add_func ("/import/gperftools/heap", test_gperftools_heap);
}
