/* The options that shape stacks, in each command that shows them and on each way in. */
#include "events/filter-options.h"
#include "io/native/writer.h"
#include "load/load.h"
#include "store/store.h"
#include "support/support.h"

#include <unistd.h>

#define TRACE "run.cprof"

static void
add_sample (CprofStore *store, CprofCatalog *catalog, int64_t time_ns, double weight,
            uint32_t thread, const char *names)
{
  g_auto (GStrv) frames = g_strsplit (names, ";", -1);
  CprofEvent sample = cprof_sample_event (time_ns, weight, CPROF_NONE, thread, 0);

  for (char **frame = frames; *frame != NULL; frame++)
    {
      CprofSite site = { .name = *frame, .module = "/usr/bin/app", .flags = CPROF_SITE_FRAME };

      if (g_str_equal (*frame, "T::T"))
        site.flags |= CPROF_SITE_ARTIFICIAL;
      sample.stack = cprof_catalog_intern_stack (catalog, sample.stack,
                                                 cprof_catalog_intern_site (catalog, &site));
    }
  cprof_sink_push (cprof_store_input (store), &sample);
}

/* The first thread is in "draw" from 100 to 200 ns, and in "fetch", which overlaps, from 160 on. */
static void
write_trace (void)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofStore) store = cprof_store_new (catalog);
  g_autoptr (CprofTrace) trace = NULL;
  uint32_t draw = cprof_catalog_intern_site (catalog, &(CprofSite){ .name = "draw" });
  uint32_t fetch = cprof_catalog_intern_site (catalog, &(CprofSite){ .name = "fetch" });
  CprofEdge edges[] = { { 100, draw, CPROF_EDGE_BEGIN }, { 200, 0, CPROF_EDGE_END } };
  CprofEvent span = { CPROF_EVENT_OVERLAP, 0, 160, 200, fetch, .note.rgb = CPROF_NO_COLOR };

  cprof_catalog_add_thread (catalog, cprof_catalog_add_process (catalog, 7), 7);
  cprof_catalog_add_thread (catalog, 0, 8);
  cprof_catalog_intern_event (catalog, "page-faults", CPROF_UNIT_COUNT);
  cprof_sink_push_edges (cprof_store_input (store), 0, edges, G_N_ELEMENTS (edges));
  cprof_sink_push (cprof_store_input (store), &span);
  add_sample (store, catalog, 50, 1, 0, "main;a::walk(int);a::walk(int)");
  add_sample (store, catalog, 150, 2, 0, "main;a::paint(std::string);std::sort");
  add_sample (store, catalog, 250, 4, 0, "main;a::paint(std::string);T::T");
  add_sample (store, catalog, 150, 8, 1, "work");
  trace = cprof_store_snapshot (store);
  g_assert_true (cprof_native_save (trace, NULL, cprof_test_scratch (TRACE), NULL, NULL));
}

static void
test_shape_exports (void)
{
  static const char *const cases[][2] = {
    { "--in draw", "main;a::paint(std::string);std::sort 2\n" },
    { "--in fetch --own-code", "main;a::paint(std::string) 4\n" },
    { "--focus walk --fold-recursion", "a::walk(int) 1\n" },
    { "--focus paint --hide 'std::*' --hide T::T", "a::paint(std::string) 6\n" },
    { "--own main --own work --own-code", "main 7\nwork 8\n" },
    { "--own-code --from 200ns --full-names", "main;a::paint(std::string) 4\n" },
  };

  write_trace ();
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    for (int is_piped = 0; is_piped <= 1; is_piped++)
      g_assert_cmpstr (
          cprof_test_shell ("cat " TRACE " | '%s' export -f folded --source samples %s %s",
                            cprof_test_built ("cli/cprof"), cases[i][0], is_piped ? "-" : TRACE),
          ==, cases[i][1]);
}

static void
test_reach_every_command (void)
{
  static const char *const commands[][3] = {
    { "report", "--json", TRACE },
    { "diff", TRACE, TRACE },
    { "export", "--format=svg", TRACE },
  };

  write_trace ();
  for (size_t i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      const char *const *words = commands[i];
      g_autoptr (CprofTestRun) section =
          cprof_test_cprof (words[0], words[1], words[2], "--in=drew");
      g_autoptr (CprofTestRun) function =
          cprof_test_cprof (words[0], words[1], words[2], "--focus=pant");
      g_autoptr (CprofTestRun) empty = cprof_test_cprof (words[0], words[1], words[2], "--hide=");

      cprof_assert_contains (section->err,
                             TRACE ": there is no section \"drew\"; the nearest: \"draw\"");
      cprof_assert_contains (function->err, "the nearest: \"a::paint\"");
      g_assert_cmpint (section->status, ==, 1);
      g_assert_cmpint (empty->status, ==, 2);
    }
}

static void
keep_weight (CprofTrace *trace, CprofSummary *summary, gpointer weight)
{
  if (summary != NULL && summary->events->len > 0)
    *(double *) weight = g_array_index (summary->events, CprofEventStats, 0).weight;
}

/* The viewer's way in. A pipe is followed, and a finished file is not. */
static void
test_shape_a_load (void)
{
  g_autoptr (CprofFilterOptions) filter = cprof_filter_options_new (NULL, NULL, NULL, NULL);

  write_trace ();
  g_assert_true (
      cprof_filter_options_set_stacks (filter, &(CprofStackOptions){ (char *) "draw" }, NULL));
  for (int is_piped = 0; is_piped <= 1; is_piped++)
    {
      double weight = 0;
      CprofLoadOptions options = { cprof_filter_options_filter (filter), TRUE, NULL, keep_weight,
                                   &weight };
      const char *argv[] = { "cat", cprof_test_scratch (TRACE), NULL };
      g_autoptr (GError) error = NULL;
      g_autoptr (CprofTrace) trace = NULL;
      g_autofree char *path = NULL;
      int fd = -1;

      if (is_piped)
        g_assert_true (g_spawn_async_with_pipes (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH,
                                                 NULL, NULL, NULL, NULL, &fd, NULL, NULL));
      path = is_piped ? g_strdup_printf ("/dev/fd/%d", fd) : g_strdup (argv[1]);
      trace = cprof_load (path, &options, &error);
      g_assert_no_error (error);
      g_assert_cmpfloat (weight, ==, 2);
      g_assert_null (cprof_trace_thread_track (trace, 1, CPROF_TRACK_SAMPLES));
      if (is_piped)
        close (fd);
    }
}

int
main (int argc, char **argv)
{
  cprof_test_init (&argc, &argv);
  g_test_add_func ("/stacks/options-shape-exports", test_shape_exports);
  g_test_add_func ("/stacks/options-reach-every-command", test_reach_every_command);
  g_test_add_func ("/stacks/options-shape-a-load", test_shape_a_load);
  return g_test_run ();
}
