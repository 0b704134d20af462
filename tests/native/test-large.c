/* Traces of extreme shapes, and traces too large for memory. */
#include "load/load.h"
#include "load/memory.h"
#include "load/reader.h"
#include "tests.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB (UINT64_C (1) << 20)

static CprofSummary *
load_and_summarize (const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CprofTrace) trace = cprof_load (path, NULL, &error);

  g_assert_no_error (error);
  return cprof_summarize (trace, NULL, 0, NULL, NULL);
}

static void
test_many_threads (void)
{
  g_autoptr (CprofSummary) summary = load_and_summarize (cprof_test_act (NULL, "threads=10000"));

  g_assert_cmpuint (summary->threads->len, ==, 10000);
  g_assert_cmpuint (g_array_index (summary->sections, CprofSectionStats, 0).n_calls, ==, 10000);
}

static void
test_deep (void)
{
  const char *path = cprof_test_act (NULL, "open=10000 flat=100000 close=10000");
  g_autoptr (CprofSummary) summary = load_and_summarize (path);
  const CprofSectionStats *open = &g_array_index (summary->sections, CprofSectionStats, 0);

  g_assert_cmpuint (open->n_calls, ==, 10000);
  g_assert_cmpint (open->total_ns, ==, summary->end_ns - summary->start_ns);
  g_assert_cmpuint (g_array_index (summary->sections, CprofSectionStats, 1).n_calls, ==, 100000);
}

static void
test_many_names (void)
{
  const uint32_t n_names = IS_SANITIZED ? 100000 : 1000000;
  g_autoptr (Craft) craft = cprof_craft_new ();
  g_autoptr (CprofTestRun) run = NULL;

  cprof_craft_basics (craft);
  for (uint32_t id = 1; id <= n_names; id++)
    {
      char name[16];

      g_snprintf (name, sizeof name, "n%u", id);
      ADD (craft, SITE, .id = id, .name = TEXT (name));
    }
  EVENTS (craft, .thread = 1);
  for (uint32_t id = 1; id <= n_names; id++)
    {
      ADD (craft, BEGIN, .time_ns = craft->state.time_ns, .site = id);
      ADD (craft, END, .time_ns = craft->state.time_ns + (id == 76543 ? 900 : 5));
    }

  run = cprof_test_cprof ("report", "--limit=1", cprof_craft_write (craft, "names.cprof"));
  cprof_assert_contains (run->out, "900 ns  n76543\n");
  cprof_assert_contains (run->out, IS_SANITIZED ? "and 99,999 more" : "and 999,999 more");
}

static void
test_past_4_gib (void)
{
  const off_t hole = 5 * 1024 * MIB;
  g_autoptr (Craft) craft = cprof_craft_new ();
  g_autoptr (Dump) dump = NULL;
  const char *path;
  size_t last;
  int fd;

  cprof_craft_basics (craft);
  EVENTS (craft, .thread = 1);
  cprof_craft_edges (craft, "a+1");
  last = EVENTS (craft, .thread = 1, .sequence = 1, .base_ns = 2);
  /* A week later. */
  cprof_craft_edges (craft, "a@1 b+604800000000000 -604800000000001 -604800000000002");
  path = cprof_test_write ("holed.cprof", cprof_craft_finish (craft)->data, last);

  fd = open (path, O_WRONLY | O_CLOEXEC);
  g_assert_cmpint (pwrite (fd, craft->bytes->data + last, CPROF_CHUNK_ALIGN, hole), ==,
                   CPROF_CHUNK_ALIGN);
  close (fd);
  dump = cprof_dump (path);
  g_assert_cmpstr (dump->events, ==,
                   "100/100: a+1 b+604800000000000 -604800000000001 -604800000000002\n");
  g_assert_cmpstr (dump->warnings, ==, "");
}

typedef struct
{
  guint n_partial;
  guint n_whole;
  double fraction;
} Watcher;

/* Makes the load take long enough for a first picture, however fast the machine is. */
static gboolean
dawdle (double fraction, gpointer data, GError **error)
{
  Watcher *self = data;

  g_assert_cmpfloat (fraction, >=, self->fraction);
  self->fraction = fraction;
  if (fraction > 0.1 && self->n_partial == 0)
    g_usleep (G_USEC_PER_SEC / 20);
  return TRUE;
}

static void
count_updates (CprofTrace *trace, CprofSummary *summary, gpointer data)
{
  Watcher *self = data;

  g_assert_cmpuint (self->n_whole, ==, 0);
  self->n_partial += summary == NULL && self->fraction < 1;
  self->n_whole += summary != NULL;
}

static void
test_early_picture (void)
{
  Watcher self = { 0 };
  CprofLoadOptions options = {
    .follow = TRUE,
    .progress = &(CprofProgress){ dawdle, &self },
    .update = count_updates,
    .data = &self,
  };

  cprof_trace_unref (cprof_load (cprof_test_act (NULL, "flat=1000000"), &options, NULL));
  g_assert_cmpuint (self.n_partial, >, 0);
  g_assert_cmpuint (self.n_whole, ==, 1);
  g_assert_cmpfloat (self.fraction, ==, 1);
}

static void
keep_summary (CprofTrace *trace, CprofSummary *summary, gpointer kept)
{
  if (summary != NULL)
    *(CprofSummary **) kept = cprof_summary_ref (summary);
}

static void
test_load_sums_as_a_report (void)
{
  const char *path = cprof_test_act (NULL, "tree=700000");
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, CPROF_SUMMARY_PATHS);
  g_autoptr (CprofSummary) found = NULL;
  g_autoptr (CprofSummary) want = NULL;
  g_autoptr (CprofTrace) trace =
      cprof_load (path, &(CprofLoadOptions){ .update = keep_summary, .data = &found }, NULL);

  g_assert_cmpuint (cprof_digest_cache_n_digests (cprof_trace_digest_cache (trace)), ==, 2);
  g_assert_true (cprof_read (path, catalog, cprof_summarizer_input (summarizer), NULL, NULL));
  want = cprof_summarizer_snapshot (summarizer);
  g_assert_cmpuint (found->sections->len, ==, 3);
  for (guint i = 0; i < found->sections->len; i++)
    {
      const CprofSectionStats *x = &g_array_index (found->sections, CprofSectionStats, i);
      const CprofSectionStats *y = &g_array_index (want->sections, CprofSectionStats, i);

      g_assert_cmpuint (x->n_calls, ==, y->n_calls);
      g_assert_cmpint (x->total_ns, ==, y->total_ns);
      g_assert_cmpint (x->self_ns, ==, y->self_ns);
      g_assert_cmpint (x->p99_ns, ==, y->p99_ns);
    }
  g_assert_cmpmem (found->paths->data, found->paths->len * sizeof (CprofPath), want->paths->data,
                   want->paths->len * sizeof (CprofPath));
}

static void
put (const char *relative, const char *text)
{
  g_autofree char *folder = g_path_get_dirname (cprof_test_scratch (relative));

  g_assert_no_errno (g_mkdir_with_parents (folder, 0755));
  cprof_test_write (relative, text, -1);
}

static void
test_headroom (void)
{
  const char *root = cprof_test_scratch (".");

  put ("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 1 kB\nMemAvailable:    8000 kB\n");
  g_assert_cmpuint (cprof_memory_headroom (root), ==, 8000 * 1024);

  put ("proc/self/cgroup", "0::/user/app\n");
  put ("sys/fs/cgroup/user/app/memory.max", "max\n");
  put ("sys/fs/cgroup/user/memory.max", "5000\n");
  put ("sys/fs/cgroup/user/memory.current", "4000\n");
  put ("sys/fs/cgroup/user/memory.stat", "anon 3700\ninactive_file 100\nactive_file 200\n");
  g_assert_cmpuint (cprof_memory_headroom (root), ==, 1300);
  put ("sys/fs/cgroup/user/memory.stat", "anon 900\nactive_file 100\nslab_reclaimable 3000\n");
  g_assert_cmpuint (cprof_memory_headroom (root), ==, 4100);

  /* A container sees its own group at the top. */
  put ("proc/self/cgroup", "5:cpu:/docker/x\n4:memory:/docker/x\n");
  put ("sys/fs/cgroup/memory/memory.limit_in_bytes", "900\n");
  put ("sys/fs/cgroup/memory/memory.usage_in_bytes", "500\n");
  put ("sys/fs/cgroup/memory/memory.stat", "total_inactive_file 50\n");
  g_assert_cmpuint (cprof_memory_headroom (root), ==, 450);
}

/* Under a limit that the whole trace does not fit in. */
static void
load_with_little_memory (const char *path)
{
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofSummarizer) summarizer = cprof_summarizer_new (catalog, 0);
  g_autoptr (CprofSummary) summary = NULL;
  g_autoptr (CprofTrace) part = NULL;
  CprofFilter filter = { 0 };

  /* Some of these fall just short of an array's next block. */
  for (rlim_t size = 320 * MIB; size >= 128 * MIB; size -= 48 * MIB)
    {
      g_autoptr (GError) error = NULL;

      g_assert_no_errno (setrlimit (RLIMIT_DATA, &(struct rlimit){ size, size }));
      g_assert_null (cprof_load (path, NULL, &error));
      g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_TOO_LARGE);
      cprof_assert_contains (error->message, "--from, --to");
    }

  g_assert_true (cprof_read (path, catalog, cprof_summarizer_input (summarizer), NULL, NULL));
  summary = cprof_summarizer_snapshot (summarizer);
  filter.to_ns = summary->start_ns + 1000000;
  part = cprof_load (path, &(CprofLoadOptions){ .filter = &filter }, NULL);
  g_assert_nonnull (part);
}

static void
test_too_large (void)
{
#if IS_SANITIZED
  g_test_skip ("a sanitizer's shadow memory does not fit under a limit");
  return;
#endif
  if (g_test_subprocess ())
    {
      load_with_little_memory (cprof_test_act (NULL, "flat=30000000"));
      return;
    }
  g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
  g_test_trap_assert_passed ();
}

void
cprof_test_add_large (void)
{
  g_test_add_func ("/native/large/10000-threads", test_many_threads);
  g_test_add_func ("/native/large/10000-deep", test_deep);
  g_test_add_func ("/native/large/a-million-names", test_many_names);
  g_test_add_func ("/native/large/past-4-gib-and-a-week", test_past_4_gib);
  g_test_add_func ("/native/large/a-picture-comes-early", test_early_picture);
  g_test_add_func ("/native/large/load-sums-as-a-report", test_load_sums_as_a_report);
  g_test_add_func ("/native/memory/the-tightest-limit-counts", test_headroom);
  g_test_add_func ("/native/memory/too-large-a-trace-opens-in-part", test_too_large);
}
