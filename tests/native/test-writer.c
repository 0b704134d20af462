/* Saving and merging: what is written reads back the same. */
#include "io/native/writer.h"
#include "load/load.h"
#include "load/merge.h"
#include "tests.h"

#define SECOND_NS INT64_C (1000000000)
#define WALL_NS (1700000000 * SECOND_NS)

/* Returns the merged file, and in @said what the user is told. */
static Dump *
merge (const char *const *paths, const CprofFilter *filter, char **said)
{
  const char *target = cprof_test_scratch ("merged.cprof");
  g_autoptr (GPtrArray) messages = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (CprofOutput) output = cprof_output_open (target, NULL);
  g_autoptr (GError) error = NULL;

  cprof_merge (paths, filter, NULL, output, messages, NULL, &error);
  g_assert_no_error (error);
  g_assert_true (cprof_output_commit (output, NULL));
  g_ptr_array_add (messages, NULL);
  if (said != NULL)
    *said = g_strjoinv ("\n", (char **) messages->pdata);
  return cprof_dump (target);
}

#define MERGE(said, ...) merge ((const char *const[]){ __VA_ARGS__, NULL }, NULL, said)

static void
check_copy (const char *path)
{
  g_autoptr (Dump) original = cprof_dump (path);
  g_autoptr (Dump) copy = MERGE (NULL, path);
  g_auto (GStrv) warnings = g_strsplit (original->warnings, "\n", -1);

  cprof_assert_same_dump (copy, original);
  for (char **warning = warnings; *warning != NULL; warning++)
    cprof_assert_contains (copy->warnings, *warning);
  g_assert_cmpuint (strlen (copy->warnings), ==, strlen (original->warnings));
}

static void
test_every_record (void)
{
  check_copy (FORMAT_1);
}

static void
test_many_chunks (void)
{
  check_copy (cprof_test_act (NULL, "open=5000 tree=20000 names=20000 threads=20 kill"));
}

static void
test_imports (void)
{
  static const char *const folders[] = { "chrome-json", "folded", "perf-script" };

  for (size_t i = 0; i < G_N_ELEMENTS (folders) && cprof_test_public (folders[i]) != NULL; i++)
    {
      g_autoptr (GDir) dir = g_dir_open (cprof_test_public (folders[i]), 0, NULL);

      for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
        {
          g_autofree char *path = g_build_filename (cprof_test_public (folders[i]), name, NULL);
          g_autoptr (CprofTrace) trace = cprof_load (path, NULL, NULL);
          g_autoptr (Dump) original = trace != NULL ? cprof_dump (path) : NULL;
          g_autoptr (Dump) copy = trace != NULL ? MERGE (NULL, path) : NULL;

          g_test_message ("%s", name);
          if (trace != NULL)
            cprof_assert_same_dump (copy, original);
        }
    }
}

static void
test_save (void)
{
  const char *path = cprof_test_scratch ("saved.cprof");
  g_autoptr (CprofTrace) trace = cprof_load (FORMAT_1, NULL, NULL);
  g_autoptr (CprofTestRun) original = cprof_test_cprof ("report", "--json", FORMAT_1);
  g_autoptr (CprofTestRun) saved = NULL;
  g_autoptr (Dump) part = NULL;

  g_assert_true (cprof_native_save (trace, NULL, path, NULL, NULL));
  saved = cprof_test_cprof ("report", "--json", path);
  cprof_assert_same_text (strstr (saved->out, "\"threads\""),
                          strstr (original->out, "\"threads\""));

  g_assert_true (cprof_native_save (trace, &(CprofFilter){ 103, 200 }, path, NULL, NULL));
  part = cprof_dump (path);
  g_assert_cmpstr (part->events, ==,
                   "100/100: frame+103 {level 1} #ff8800 mark+103 ~106 short+107 ~200 ~200\n"
                   "?/?:\n  samples main;step 0.5\n");
}

static void
test_cut_copy (void)
{
  g_autoptr (GByteArray) bytes = NULL;

  cprof_dump_free (MERGE (NULL, FORMAT_1));
  bytes = cprof_test_slurp (cprof_test_scratch ("merged.cprof"));
  for (size_t size = CPROF_CHUNK_ALIGN; size < bytes->len; size += CPROF_CHUNK_ALIGN)
    {
      g_autoptr (Dump) dump = cprof_dump (cprof_test_write ("cut.cprof", bytes->data, size));

      cprof_assert_contains (dump->warnings, "stops before the end");
      g_assert_null (strstr (dump->events, "lost name"));
    }
}

/* One section from 10 to 20, and a sample of @event. */
static const char *
write_run (const char *name, const char *boot, int64_t monotonic_ns, int64_t wall_ns, int64_t pid,
           const char *event)
{
  g_autoptr (Craft) craft = cprof_craft_new ();

  g_strlcpy (craft->header.boot_id, boot, sizeof craft->header.boot_id);
  craft->header.origin_monotonic_ns = monotonic_ns;
  craft->header.origin_wall_ns = wall_ns;
  cprof_craft_basics (craft);
  ADD (craft, PROCESS, .id = 2, .pid = pid);
  ADD (craft, THREAD, .id = 3, .process = 2, .tid = pid + 1);
  ADD (craft, EVENT, .id = 2, .name = TEXT (event), .unit = TEXT ("count"), .n_lost = 2);
  EVENTS (craft, .thread = 3);
  cprof_craft_edges (craft, "a+10 -20");
  ADD (craft, SAMPLE, .time_ns = 30, .stack = 2, .event = 2, .weight = 1);
  return cprof_craft_write (craft, name);
}

static void
test_one_boot (void)
{
  g_autofree char *said = NULL;
  /* The wall clock was set back in between. */
  g_autoptr (Dump) dump = MERGE (&said, write_run ("late", "boot", 5000, WALL_NS - 777, 7, "e"),
                                 write_run ("early", "boot", 4000, WALL_NS, 3, "e"));

  g_assert_cmpstr (dump->events, ==,
                   "7/8: a+1010 -1020\n  e@1030 main;work 1\n3/4: a+10 -20\n  e@30 main;work 1\n");
  cprof_assert_contains (dump->facts,
                         "complete, 0 dropped, without waits\nboot boot, monotonic 4000");
  cprof_assert_contains (dump->names, "event e in count, lost 4");
  g_assert_null (strstr (said, "wall clock"));
  g_assert_null (strstr (said, "different events"));
}

static void
test_two_machines (void)
{
  g_autofree char *said = NULL;
  g_autoptr (Dump) dump = MERGE (&said, write_run ("a", "one", 9000000, WALL_NS, 7, "e"),
                                 write_run ("b", "two", 50, WALL_NS + 300, 7, "f"),
                                 write_run ("c", "two", 150, WALL_NS + 999, 7, "e"));

  g_assert_cmpstr (dump->events, ==,
                   "7/8: a+10 -20\n  e@30 main;work 1\n"
                   "10000007/10000008: a+310 -320\n  f@330 main;work 1\n"
                   "20000007/20000008: a+410 -420\n  e@430 main;work 1\n");
  cprof_assert_contains (dump->facts, "boot -, monotonic ?, wall 1700000000000000000");
  cprof_assert_contains (said, "2 machines or boots");
  cprof_assert_contains (said, "2 processes had a pid");
  cprof_assert_contains (said, "different events");
}

static void
test_without_clock (void)
{
  g_autofree char *said = NULL;
  g_autoptr (Dump) dump = MERGE (&said, write_run ("a", "one", 0, WALL_NS, 7, "samples"),
                                 cprof_test_write ("b.folded", "main;work 5\n", -1));

  g_assert_cmpstr (dump->events, ==,
                   "7/8: a+10 -20\n  samples@30 main;work 1\n"
                   "?/?:\n  samples (without times) main;work 5\n");
  cprof_assert_contains (said, "b.folded does not say when it was recorded");
  cprof_assert_contains (dump->names, "of b.folded");
}

static void
test_merged_range (void)
{
  const char *const paths[] = {
    write_run ("a", "boot", 0, WALL_NS, 1, "e"),
    write_run ("b", "boot", 100, WALL_NS, 3, "e"),
    write_run ("c", "boot", 200, WALL_NS, 5, "e"),
    NULL,
  };
  g_autoptr (Dump) dump = merge (paths, &(CprofFilter){ 115, 125 }, NULL);

  g_assert_cmpstr (dump->events, ==, "3/4: a+115 ~120\n");
}

static void
test_merged_warnings (void)
{
  const char *killed = cprof_test_act (NULL, "flat kill");
  g_autoptr (Dump) dump = MERGE (NULL, FORMAT_1, killed, killed);

  cprof_assert_contains (dump->facts, "cut, 7 dropped, without waits");
  cprof_assert_contains (dump->warnings, "acted.cprof: The program did not close the trace");
  cprof_assert_contains (dump->warnings, "Likewise 1 more");
  g_assert_null (strstr (dump->warnings, "stops before"));
}

void
cprof_test_add_writer (void)
{
  g_test_add_func ("/native/write/keeps-every-kind-of-record", test_every_record);
  g_test_add_func ("/native/write/keeps-a-large-killed-recording", test_many_chunks);
  g_test_add_func ("/native/write/keeps-every-public-file", test_imports);
  g_test_add_func ("/native/write/saves-a-loaded-trace-or-a-part", test_save);
  g_test_add_func ("/native/write/any-start-of-a-copy-has-its-names", test_cut_copy);
  g_test_add_func ("/native/merge/one-boot-shares-its-clock", test_one_boot);
  g_test_add_func ("/native/merge/machines-meet-on-the-wall-clock", test_two_machines);
  g_test_add_func ("/native/merge/a-trace-without-a-clock-starts-at-0", test_without_clock);
  g_test_add_func ("/native/merge/a-range-is-on-the-joint-clock", test_merged_range);
  g_test_add_func ("/native/merge/warnings-name-their-trace", test_merged_warnings);
}
