/* The heap's figures against brute force, on seeded runs; their margins; and lost records. */
#include "analysis/heap/heap.h"

#include "analysis/heap/chart.h"
#include "format/heap-run.h"
#include "io/native/writer.h"
#include "load/reader.h"
#include "model.h"
#include "store/store.h"
#include "store/transform.h"
#include "support/support.h"

#define N_THREADS 4 /* two in each process */
#define N_PLACES 10
#define N_BLOCKS 500
#define N_STEPS (2 * N_BLOCKS)
#define N_COLUMNS 20
/* Each thread is in a section, and in the same one again, for the first half of every period. */
#define PERIOD_NS 100

typedef struct
{
  uint32_t thread;
  guint place;
  uint64_t bytes;
  uint64_t number;
  int64_t start_ns;
  int64_t end_ns; /* INT64_MAX if it is never freed */
  gboolean is_temporary;
  gboolean is_pooled;
} Block;

typedef struct
{
  CprofCatalog *catalog;
  uint32_t sites[N_PLACES];
  uint32_t stacks[N_PLACES][2]; /* a place's own, and one inside a library */
  uint32_t section;
  uint32_t pool;
  Block blocks[N_BLOCKS];
  guint n_blocks;
} Run;

static void
run_init (Run *run)
{
  CprofCatalog *catalog = cprof_catalog_new ();
  CprofSite frame = { .name = "std::allocate", .module = "/app", .flags = CPROF_SITE_FRAME };
  uint32_t library = cprof_catalog_intern_site (catalog, &frame);

  *run = (Run){ catalog };
  for (uint32_t i = 0; i < N_THREADS; i++)
    cprof_catalog_add_thread (
        catalog, i % 2 == 0 ? cprof_catalog_add_process (catalog, i + 1) : i / 2, i + 1);
  for (guint i = 0; i < N_PLACES; i++)
    {
      frame.name = i % 2 == 0 ? "even" : "odd";
      frame.file = "/src/app.c";
      frame.line = i + 1;
      run->sites[i] = cprof_catalog_intern_site (catalog, &frame);
      run->stacks[i][0] = cprof_catalog_intern_stack (catalog, CPROF_NONE, run->sites[i]);
      run->stacks[i][1] = cprof_catalog_intern_stack (catalog, run->stacks[i][0], library);
    }
  run->section = cprof_catalog_intern_site (catalog, &(CprofSite){ .name = "frame" });
  run->pool = cprof_catalog_intern_site (catalog, &(CprofSite){ .name = "arena" });
  cprof_heap_events_intern (catalog, NULL);
}

static void
run_clear (Run *run)
{
  cprof_catalog_unref (run->catalog);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static void
push_alloc (CprofSink *sink, const Run *run, const Block *block, double weight)
{
  cprof_sink_push (sink,
                   &(CprofEvent){ CPROF_EVENT_ALLOC, block->thread, block->start_ns,
                                  .site = block->is_pooled ? run->pool : CPROF_NONE,
                                  .stack = run->stacks[block->place][block->bytes % 2],
                                  .value = weight, .bytes = block->bytes, .id = block->number });
}

static void
push_free (CprofSink *sink, const Block *block, uint32_t thread)
{
  cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_FREE, thread, block->end_ns,
                                        .flags = block->is_temporary ? CPROF_FREE_TEMPORARY : 0,
                                        .id = block->number });
}

static uint64_t
find_free_number (const Run *run, uint32_t thread)
{
  for (uint64_t number = 1;; number += 29)
    {
      gboolean is_used = FALSE;

      for (const Block *block = run->blocks; block < run->blocks + run->n_blocks; block++)
        is_used |= block->end_ns == INT64_MAX && block->thread / 2 == thread / 2
                   && block->number == number;
      if (!is_used)
        return number;
    }
}

static CprofTrace *
play (Run *run, GRand *rand)
{
  g_autoptr (CprofStore) store = cprof_store_new (run->catalog);
  CprofSink *sink = cprof_store_input (store);

  for (int64_t now = 0; now < N_STEPS; now++)
    {
      Block *old = &run->blocks[g_rand_int_range (rand, 0, MAX (run->n_blocks, 1))];
      uint32_t thread = g_rand_int_range (rand, 0, N_THREADS);

      if (old->end_ns == INT64_MAX && g_rand_int_range (rand, 0, N_STEPS) < 2 * now)
        {
          old->end_ns = now;
          old->is_temporary = g_rand_boolean (rand);
          push_free (sink, old, old->thread ^ (thread & 1));
        }
      else if (run->n_blocks < N_BLOCKS && g_rand_int_range (rand, 0, N_STEPS) > now)
        {
          run->blocks[run->n_blocks] = (Block){
            thread,
            g_rand_int_range (rand, 0, N_PLACES),
            g_rand_int_range (rand, 0, 9999),
            find_free_number (run, thread),
            now,
            INT64_MAX,
            .is_pooled = g_rand_int_range (rand, 0, 5) == 0,
          };
          push_alloc (sink, run, &run->blocks[run->n_blocks++], 1);
        }
    }
  for (uint32_t thread = 0; thread < N_THREADS; thread++)
    for (int64_t at = 0; at < N_STEPS; at += PERIOD_NS)
      {
        CprofEdge edges[] = { { at, run->section, CPROF_EDGE_BEGIN },
                              { at + 10, run->section, CPROF_EDGE_BEGIN },
                              { at + 30 },
                              { at + PERIOD_NS / 2 } };

        cprof_sink_push_edges (sink, thread, edges, G_N_ELEMENTS (edges));
      }
  cprof_sink_push (sink, &(CprofEvent){ CPROF_EVENT_HEAP_END, 0, N_STEPS });
  return cprof_store_snapshot (store);
}

typedef struct
{
  CprofFilter filter;
  gboolean is_pooled;
  gboolean is_in_section;
  gboolean is_odd;
} Choice;

static gboolean
is_first_of_process (CprofCatalog *catalog, uint32_t thread, gpointer unused)
{
  return cprof_catalog_thread (catalog, thread)->tid % 2 == 1;
}

static gboolean
is_chosen (const Choice *choice, const Block *block)
{
  return block->start_ns >= choice->filter.from_ns && block->start_ns < choice->filter.to_ns
         && (choice->filter.keeps_thread == NULL || block->thread % 2 == 0)
         && block->is_pooled == choice->is_pooled && (!choice->is_odd || block->place % 2 == 1)
         && (!choice->is_in_section || block->start_ns % PERIOD_NS < PERIOD_NS / 2);
}

/* Of one place, or of all for N_PLACES. */
static double
live_bytes (const Run *run, const Choice *choice, guint place, int64_t now)
{
  double bytes = 0;

  for (const Block *block = run->blocks; block < run->blocks + run->n_blocks; block++)
    if (block->start_ns <= now && now < block->end_ns
        && (place == N_PLACES || block->place == place) && is_chosen (choice, block))
      bytes += (double) block->bytes;
  return bytes;
}

static CprofHeapCosts
find_place (const CprofSummary *summary, const CprofHeapStats *heap, guint place)
{
  for (guint i = 0; i < heap->places->len; i++)
    if (cprof_catalog_site (summary->catalog, g_array_index (heap->places, CprofHeapCosts, i).site)
            ->line
        == place + 1)
      return g_array_index (heap->places, CprofHeapCosts, i);
  return (CprofHeapCosts){ 0 };
}

static void
check_heap (const Run *run, const Choice *choice, const CprofSummary *summary)
{
  const CprofHeapStats *heap =
      cprof_summary_find_heap (summary, choice->is_pooled ? "arena" : NULL);
  int64_t last_ns = MIN (choice->filter.to_ns, N_STEPS) - 1, peak_ns = 0;
  double peak = 0;

  for (const Block *block = run->blocks; block < run->blocks + run->n_blocks; block++)
    if (is_chosen (choice, block) && live_bytes (run, choice, N_PLACES, block->start_ns) > peak)
      peak = live_bytes (run, choice, N_PLACES, peak_ns = block->start_ns);
  g_assert_cmpint (heap->peak_time_ns, ==, peak_ns);
  g_assert_false (summary->heap->has_lost);

  for (guint place = 0; place <= N_PLACES; place++)
    {
      CprofHeapCosts found = place < N_PLACES ? find_place (summary, heap, place) : heap->total;
      double calls = 0, bytes = 0, temporary = 0;

      for (const Block *block = run->blocks; block < run->blocks + run->n_blocks; block++)
        if (is_chosen (choice, block) && (place == N_PLACES || block->place == place))
          {
            calls++;
            bytes += (double) block->bytes;
            temporary += block->is_temporary && block->end_ns <= last_ns;
          }
      g_assert_cmpfloat (found.allocated.calls, ==, calls);
      g_assert_cmpfloat (found.allocated.bytes, ==, bytes);
      g_assert_cmpfloat (found.temporary.calls, ==, temporary);
      g_assert_cmpfloat (found.at_peak.bytes, ==, live_bytes (run, choice, place, peak_ns));
      g_assert_cmpfloat (found.leaked.bytes, ==, live_bytes (run, choice, place, last_ns));
    }

  for (int measure = 0; measure < CPROF_N_HEAP_MEASURES; measure++)
    {
      uint32_t event = cprof_heap_event_find (summary->catalog, measure, heap->pool);

      g_assert_cmpuint (event, <, summary->events->len);
      g_assert_cmpfloat (g_array_index (summary->events, CprofEventStats, event).weight, ==,
                         cprof_heap_costs_value (&heap->total, measure));
      g_assert_cmpfloat (cprof_heap_costs_margin (&heap->total, measure), ==, 0);
    }
}

static void
check_section (const Run *run, Choice choice, const CprofSummary *summary)
{
  const CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, 0);
  int64_t calls = 0, bytes = 0;

  choice.is_in_section = TRUE;
  choice.is_pooled = FALSE;
  for (const Block *block = run->blocks; block < run->blocks + run->n_blocks; block++)
    if (is_chosen (&choice, block))
      {
        calls++;
        bytes += (int64_t) block->bytes;
      }
  g_assert_cmpint (stats->heap_calls, ==, calls);
  g_assert_cmpint (stats->heap_bytes, ==, bytes);
}

/* A loaded trace, and its file read as a stream, under every kind of choice. */
static void
test_matches_brute_force (void)
{
  const char *path = cprof_test_scratch ("heap.cprof");

  for (guint32 seed = 0; seed < 32; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (CprofTransforms) chain = cprof_transforms_new (NULL, FALSE);
      g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
      g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
      g_autoptr (CprofTrace) trace = NULL;
      g_autoptr (CprofTrace) shown = NULL;
      g_autoptr (CprofSummary) loaded = NULL;
      g_autoptr (CprofSummary) streamed = NULL;
      Choice choice = { CPROF_FILTER_ALL, seed & 1, seed & 2, seed & 4 };
      g_auto (Run) run;

      run_init (&run);
      trace = play (&run, rand);
      g_assert_true (cprof_native_save (trace, NULL, path, NULL, NULL));
      cprof_heap_events_intern (run.catalog, "arena");
      if (seed & 8)
        choice.filter =
            (CprofFilter){ g_rand_int_range (rand, 1, 200), g_rand_int_range (rand, 600, N_STEPS) };
      choice.filter.keeps_thread = seed & 16 ? is_first_of_process : NULL;
      if (choice.is_in_section)
        cprof_transforms_add (chain, CPROF_TRANSFORM_IN_SECTION, "frame");
      if (choice.is_odd)
        cprof_transforms_add (chain, CPROF_TRANSFORM_FOCUS, "odd");

      shown = cprof_trace_transform (trace, chain, NULL, NULL, NULL);
      loaded = cprof_summarize (shown, &choice.filter, 0, NULL, NULL);
      check_heap (&run, &choice, loaded);
      check_section (&run, choice, loaded);

      choice.filter.transforms = chain;
      g_assert_true (cprof_read_filtered (path, &choice.filter, catalog,
                                          cprof_summarizer_input (summarizer), NULL, NULL));
      streamed = cprof_summarizer_snapshot (summarizer);
      check_heap (&run, &choice, streamed);
      if (chain->steps->len == 0)
        check_section (&run, choice, streamed);
    }
}

static void
test_chart_matches_brute_force (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  const Choice choice = { CPROF_FILTER_ALL };
  const int64_t from_ns = 100, step_ns = 40;
  g_autoptr (CprofTrace) trace = NULL;
  g_autoptr (CprofSummary) summary = NULL;
  g_autofree CprofHeapChart *chart = NULL;
  g_auto (Run) run;

  run_init (&run);
  trace = play (&run, rand);
  summary = cprof_summarize (trace, NULL, 0, NULL, NULL);
  chart = cprof_heap_chart_new (trace, cprof_summary_find_heap (summary, NULL), from_ns,
                                from_ns + N_COLUMNS * step_ns, N_COLUMNS, NULL, NULL);
  g_assert_cmpuint (chart->n_places, ==, CPROF_HEAP_CHART_MAX_PLACES);
  for (int64_t i = 0; i < N_COLUMNS; i++)
    {
      const CprofHeapColumn *column = &chart->columns[i];
      int64_t fullest_ns = from_ns + i * step_ns - 1;
      double rest = column->total;

      for (int64_t now = fullest_ns + 1; now < from_ns + (i + 1) * step_ns; now++)
        if (live_bytes (&run, &choice, N_PLACES, now)
            > live_bytes (&run, &choice, N_PLACES, fullest_ns))
          fullest_ns = now;
      g_assert_cmpfloat (column->total, ==, live_bytes (&run, &choice, N_PLACES, fullest_ns));
      for (guint band = 0; band < chart->n_places; rest -= column->bytes[band++])
        {
          guint place = cprof_catalog_site (run.catalog, chart->places[band])->line - 1;

          g_assert_cmpfloat (column->bytes[band], ==,
                             live_bytes (&run, &choice, place, fullest_ns));
        }
      g_assert_cmpfloat (column->bytes[chart->n_places], ==, rest);
    }
}

static void
test_pprof_has_heap_types (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);
  const Choice choice = { CPROF_FILTER_ALL };
  g_autoptr (CprofTrace) trace = NULL;
  g_autofree char *expected = NULL;
  guint64 calls = 0, bytes = 0, n_kept = 0;
  g_auto (Run) run;

  run_init (&run);
  if (!cprof_test_needs ("go"))
    return;
  trace = play (&run, rand);
  g_assert_true (cprof_native_save (trace, NULL, cprof_test_scratch ("in"), NULL, NULL));
  for (const Block *block = run.blocks; block < run.blocks + run.n_blocks; block++)
    if (is_chosen (&choice, block))
      {
        calls++;
        bytes += block->bytes;
        n_kept += block->end_ns == INT64_MAX;
      }
  expected = g_strdup_printf ("alloc_objects/count alloc_space/bytes inuse_objects/count "
                              "inuse_space/bytes[dflt]\n%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT
                              " %" G_GUINT64_FORMAT " %.0f\n",
                              calls, bytes, n_kept, live_bytes (&run, &choice, N_PLACES, N_STEPS));
  g_assert_cmpstr (cprof_test_shell ("'%s' export --event heap-leaked -o a.pb.gz in && go tool "
                                     "pprof -raw a.pb.gz | awk '/^alloc_/; $4 ~ /^[0-9]+:$/ { a += "
                                     "$1; b += $2; c += $3; d += $4 } END { print a, b, c, d }'",
                                     cprof_test_built ("cli/cprof")),
                   ==, expected);
}

/* The places run from one that gets a sample or two to one whose blocks nearly all get one. Each
 * keeps every other block. */
static void
test_margin_holds_the_truth (void)
{
  enum
  {
    INTERVAL = 4096,
    N_RUNS = 1000,
    N_EACH = 200,
    N_KINDS = 5
  };
  static const CprofHeapMeasure measures[] = { CPROF_HEAP_BYTES, CPROF_HEAP_CALLS,
                                               CPROF_HEAP_LEAKED };
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  guint n_inside[N_KINDS][3] = { 0 }, n_inside_half[3] = { 0 }, n_seen[N_KINDS][3] = { 0 };
  g_auto (Run) run;

  run_init (&run);
  for (int i = 0; i < N_RUNS; i++)
    {
      g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (run.catalog, 0);
      g_autoptr (CprofSummary) summary = NULL;
      double truth[N_KINDS][3] = { 0 };

      for (int k = 0; k < N_KINDS * N_EACH; k++)
        {
          guint place = k % N_KINDS;
          Block block = { 0, place, (24 + k % 23) << 2 * place, k + 1, k, k };
          double weight = cprof_heap_weight (block.bytes, INTERVAL);

          truth[place][0] += (double) block.bytes;
          truth[place][1]++;
          truth[place][2] += k % 2 == 0 ? (double) block.bytes : 0;
          if (g_rand_double (rand) * weight >= 1)
            continue;
          push_alloc (cprof_summarizer_input (summarizer), &run, &block, weight);
          if (k % 2 != 0)
            push_free (cprof_summarizer_input (summarizer), &block, 0);
        }
      summary = cprof_summarizer_snapshot (summarizer);
      for (guint place = 0; place < N_KINDS; place++)
        for (int m = 0; m < 3; m++)
          {
            CprofHeapCosts costs =
                find_place (summary, cprof_summary_find_heap (summary, NULL), place);
            double value = cprof_heap_costs_value (&costs, measures[m]);
            double margin = cprof_heap_costs_margin (&costs, measures[m]);

            n_seen[place][m] += value > 0;
            n_inside[place][m] += value > 0 && fabs (value - truth[place][m]) <= margin;
            n_inside_half[m] += place == 3 && fabs (value - truth[place][m]) <= margin / 2;
          }
    }

  for (int m = 0; m < 3; m++)
    {
      guint all_inside = 0, all_seen = 0;

      for (guint place = 0; place < N_KINDS; place++)
        {
          g_test_message ("measure %d, place %u: %u of %u", m, place, n_inside[place][m],
                          n_seen[place][m]);
          /* A thousand runs tell 95% only to within 2. */
          g_assert_cmpfloat (n_inside[place][m], >=, 0.93 * n_seen[place][m]);
          all_inside += n_inside[place][m];
          all_seen += n_seen[place][m];
        }
      g_assert_cmpfloat (all_inside, >=, 0.95 * all_seen);
      /* Nor is the margin needlessly wide. */
      g_assert_cmpfloat (n_inside_half[m], <, 0.8 * N_RUNS);
    }
}

/* Each row loses the free of one block, and leaves some sign of it, or of an end that is no end. */
static void
test_lost_free_is_no_silent_leak (void)
{
  static const struct
  {
    gboolean reuses_number;
    uint64_t n_dropped;
    int end_flags; /* or -1 for no end */
    int64_t leaked_bytes;
    const char *words;
  } cases[] = {
    { FALSE, 0, 0, 100, NULL },
    { FALSE, 0, CPROF_HEAP_END_EXEC, 0, NULL },
    { TRUE, 0, 0, 0, "Records were lost" },
    { FALSE, 0, CPROF_HEAP_END_LOST, 100, "Records were lost" },
    { FALSE, 1, 0, 100, "Records were lost" },
    { FALSE, 0, CPROF_HEAP_END_CUT, 100, "Live at end" },
    { FALSE, 0, -1, 100, "Live at end" },
  };
  const char *path = cprof_test_scratch ("lost.cprof");

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (CprofStore) store = NULL;
      g_autoptr (CprofTrace) trace = NULL;
      g_autoptr (CprofTestRun) text = NULL;
      g_autoptr (JsonObject) report = NULL;
      Block second = { 0, 1, 50, 1, 2, 3 };
      JsonObject *heap;
      g_auto (Run) run;

      run_init (&run);
      store = cprof_store_new (run.catalog);
      cprof_catalog_info (run.catalog)->n_dropped = cases[i].n_dropped;
      push_alloc (cprof_store_input (store), &run, &(Block){ 0, 0, 100, 1, 1 }, 1);
      second.number += !cases[i].reuses_number;
      push_alloc (cprof_store_input (store), &run, &second, 1);
      push_free (cprof_store_input (store), &second, 0);
      if (cases[i].end_flags >= 0)
        cprof_sink_push (cprof_store_input (store),
                         &(CprofEvent){ CPROF_EVENT_HEAP_END, 0, 4, .flags = cases[i].end_flags });
      trace = cprof_store_snapshot (store);
      g_assert_true (cprof_native_save (trace, NULL, path, NULL, NULL));

      text = cprof_test_cprof ("report", path);
      report = cprof_test_report (path);
      heap = json_object_get_object_member (report, "heap");
      cprof_assert_contains (text->out, cases[i].words ?: "Never freed");
      g_assert_cmpint (json_object_get_int_member (heap, "leaked_bytes"), ==,
                       cases[i].leaked_bytes);
      g_assert_cmpint (json_object_get_boolean_member (heap, "records_lost")
                           + json_object_get_boolean_member (heap, "still_running"),
                       ==, cases[i].words != NULL);
    }
}

void
cprof_test_add_heap (void)
{
  g_test_add_func ("/trace/heap/matches-brute-force", test_matches_brute_force);
  g_test_add_func ("/trace/heap/chart-matches-brute-force", test_chart_matches_brute_force);
  g_test_add_func ("/trace/heap/pprof-has-heap-types", test_pprof_has_heap_types);
  g_test_add_func ("/trace/heap/margin-holds-the-truth", test_margin_holds_the_truth);
  g_test_add_func ("/trace/heap/lost-free-is-no-silent-leak", test_lost_free_is_no_silent_leak);
}
