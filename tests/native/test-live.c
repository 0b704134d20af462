/* Following a running program, directly and through `cprof stream`. */
#include "load/load.h"
#include "load/reader.h"
#include "record/writer.h"
#include "tests.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIVE cprof_test_scratch ("live.cprof")

typedef struct
{
  GPid pid;
  FILE *in;
  FILE *out;
  FILE *err;
} Child;

static Child
start (const char *setting, const char *const *argv)
{
  g_auto (GStrv) environment = g_get_environ ();
  g_auto (GStrv) pair = setting != NULL ? g_strsplit (setting, "=", 2) : NULL;
  g_autoptr (GError) error = NULL;
  int in, out, err;
  GPid pid;

  if (argv[0] == ACTOR)
    environment = g_environ_setenv (environment, "CPROF_OUTPUT", LIVE, TRUE);
  if (pair != NULL)
    environment = g_environ_setenv (environment, pair[0], pair[1], TRUE);
  g_spawn_async_with_pipes (NULL, (char **) argv, environment,
                            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL, &pid,
                            &in, &out, &err, &error);
  g_assert_no_error (error);
  return (Child){ pid, fdopen (in, "w"), fdopen (out, "r"), fdopen (err, "r") };
}

#define START(setting, ...) start (setting, (const char *const[]){ __VA_ARGS__, NULL })
#define START_STREAM() START (NULL, cprof_test_built ("cli/cprof"), "stream", LIVE)

/* Returns once the actor has answered, or died. */
static void
tell (Child *actor, const char *script)
{
  char answer[16];

  fprintf (actor->in, "%s\n", script);
  fflush (actor->in);
  g_assert_true (fgets (answer, sizeof answer, actor->out) != NULL || strstr (script, "kill"));
}

/* Returns its status as a shell would. */
static int
finish (Child *child)
{
  int status;

  g_clear_pointer (&child->in, fclose);
  g_assert_cmpint (waitpid (child->pid, &status, 0), ==, child->pid);
  g_clear_pointer (&child->out, fclose);
  g_clear_pointer (&child->err, fclose);
  return WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
}

static CprofSectionStats
find_stats (const CprofSummary *summary, const char *name)
{
  for (guint i = 0; i < summary->sections->len; i++)
    {
      const CprofSectionStats *stats = &g_array_index (summary->sections, CprofSectionStats, i);

      if (g_str_equal (cprof_catalog_site (summary->catalog, stats->site)->name, name))
        return *stats;
    }
  return (CprofSectionStats){ 0 };
}

/* Gives the actor its next line only once an update has shown the last, so a follower that misses
 * something never ends. */
typedef struct
{
  Child actor;
  const char *last_line;
  uint64_t n_told;
  gboolean has_ended;
  CprofSummary *summary;
} Conductor;

static void
conduct (CprofTrace *trace, CprofSummary *summary, gpointer data)
{
  static const uint64_t bursts[] = { 1, 1, 3000, 200000, 5 };
  Conductor *self = data;
  uint64_t n_before = 0;
  size_t i = 0;

  if (summary == NULL)
    return;
  g_clear_pointer (&self->summary, cprof_summary_unref);
  self->summary = cprof_summary_ref (summary);
  if (self->has_ended || find_stats (summary, "flat").n_calls < self->n_told)
    return;

  g_assert_cmpint (cprof_catalog_info (summary->catalog)->state, ==, CPROF_STATE_LIVE);
  g_assert_cmpuint (find_stats (summary, "flat").n_calls, ==, self->n_told);
  g_assert_cmpuint (find_stats (summary, "open").n_unfinished, ==, 1);
  while (i < G_N_ELEMENTS (bursts) && n_before < self->n_told)
    n_before += bursts[i++];

  if (i < G_N_ELEMENTS (bursts))
    {
      g_autofree char *script = g_strdup_printf ("names=2 flat=%d", (int) bursts[i]);

      tell (&self->actor, script);
      self->n_told += bursts[i];
      return;
    }
  tell (&self->actor, self->last_line);
  g_clear_pointer (&self->actor.in, fclose);
  self->has_ended = TRUE;
}

typedef struct
{
  const char *last_line;
  gboolean is_streamed;
} Scene;

static void
test_follow (gconstpointer data)
{
  const Scene *scene = data;
  gboolean dies = g_str_equal (scene->last_line, "kill");
  Conductor self = { START (NULL, ACTOR), scene->last_line, .n_told = 1 };
  CprofLoadOptions options = { .follow = TRUE, .update = conduct, .data = &self };
  g_autoptr (CprofTrace) trace = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *path = g_strdup (LIVE);
  g_auto (GStrv) warnings = NULL;
  Child stream = { 0 };

  tell (&self.actor, "open flat");
  if (scene->is_streamed)
    {
      stream = START_STREAM ();
      g_free (path);
      path = g_strdup_printf ("/dev/fd/%d", fileno (stream.out));
    }
  trace = cprof_load (path, &options, &error);
  g_assert_no_error (error);
  g_assert_cmpint (finish (&self.actor), ==, dies ? 128 + SIGKILL : 0);
  if (scene->is_streamed)
    g_assert_cmpint (finish (&stream), ==, 0);

  g_assert_cmpint (cprof_catalog_info (cprof_trace_catalog (trace))->state, ==,
                   dies ? CPROF_STATE_CUT : CPROF_STATE_COMPLETE);
  g_assert_cmpuint (find_stats (self.summary, "flat").n_calls, ==, 203007);
  g_assert_cmpuint (find_stats (self.summary, "name 1").n_calls, ==, 4);
  g_assert_cmpuint (find_stats (self.summary, "open").n_calls, ==, !dies);
  warnings = cprof_catalog_dup_warnings (cprof_trace_catalog (trace));
  g_assert_cmpuint (g_strv_length (warnings), ==, dies);
  if (dies)
    cprof_assert_contains (warnings[0], "killed");
  cprof_summary_unref (self.summary);
}

static void
test_report (void)
{
  Child actor = START (NULL, ACTOR);
  g_autoptr (JsonObject) report = NULL;

  tell (&actor, "open flat=70");
  report = cprof_test_report (LIVE);
  g_assert_false (json_object_get_boolean_member (report, "complete"));
  g_assert_true (json_object_get_boolean_member (report, "live"));
  g_assert_cmpint (
      json_object_get_int_member (cprof_test_find (report, "sections", "name", "flat"), "calls"),
      ==, 70);
  g_assert_cmpint (json_object_get_int_member (cprof_test_find (report, "sections", "name", "open"),
                                               "unfinished"),
                   ==, 1);
  g_assert_cmpint (finish (&actor), ==, 0);
}

/* All that happens at once while it is followed ends up as in the file. */
static void
test_wait_and_stream (void)
{
  Child actor = START ("CPROF_WAIT=1", ACTOR, "workers=1500 threads=50 fork=100 names=3000");
  g_autoptr (CprofTestRun) stream = NULL;
  g_autoptr (CprofTestRun) original = NULL;
  g_autoptr (CprofTestRun) copy = NULL;
  g_autoptr (JsonObject) held = NULL;
  char line[1024];

  cprof_assert_contains (fgets (line, sizeof line, actor.err), LIVE);
  held = cprof_test_report (LIVE);
  g_assert_cmpuint (json_array_get_length (json_object_get_array_member (held, "sections")), ==, 0);

  stream = cprof_test_run ("sh", "-c", "\"$0\" stream live.cprof > copy.cprof",
                           cprof_test_built ("cli/cprof"));
  g_assert_cmpstr (stream->err, ==, "");
  g_assert_cmpint (stream->status, ==, 0);
  g_assert_cmpint (finish (&actor), ==, 0);

  original = cprof_test_cprof ("report", "--json", LIVE);
  copy = cprof_test_cprof ("report", "--json", "copy.cprof");
  cprof_assert_contains (original->out, "\"calls\": 108000,");
  cprof_assert_same_text (copy->out, original->out);
}

static void
test_stream_stops (gconstpointer is_interrupted)
{
  Child actor = START (NULL, ACTOR), stream;
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  g_autoptr (Dump) copy = NULL;
  g_autoptr (Dump) original = NULL;
  guint8 page[CPROF_CHUNK_ALIGN];

  tell (&actor, "open flat");
  stream = START_STREAM ();
  /* The header, the names and the events. */
  for (int i = 0; fread (page, sizeof page, 1, stream.out) == 1; i++)
    {
      g_byte_array_append (bytes, page, sizeof page);
      if (i == 2 && !is_interrupted)
        break;
      if (i == 2)
        kill (stream.pid, SIGINT);
    }
  g_clear_pointer (&stream.out, fclose);
  g_assert_cmpint (finish (&stream), ==, is_interrupted ? 128 + SIGINT : 0);

  copy = cprof_dump (cprof_test_write ("copy.cprof", bytes->data, bytes->len));
  g_assert_true (
      g_regex_match_simple (": open\\+\\d+ flat\\+\\d+ -\\d+ \\?\\d+$", copy->events, 0, 0));
  cprof_assert_contains (copy->warnings, is_interrupted ? "still running" : "stops before the end");

  tell (&actor, "close");
  g_assert_cmpint (finish (&actor), ==, 0);
  original = cprof_dump (LIVE);
  g_assert_cmpstr (original->warnings, ==, "");
}

/* Checks that the actor's trees are whole, but where the reader says that something is missing. */
typedef struct
{
  CprofSink sink;
  CprofCatalog *catalog;
  Child *actor;
  size_t depth;
  uint64_t n_edges;
  guint n_updates;
} Forester;

static void
check_trees (CprofSink *sink, uint32_t thread, const CprofEdge *edges, size_t n_edges)
{
  static const char *const names[] = { "trunk", "branch", "leaf" };
  Forester *self = (Forester *) sink;

  for (size_t i = 0; i < n_edges; i++)
    if (edges[i].kind == CPROF_EDGE_BEGIN)
      {
        g_assert_cmpuint (self->depth, <, G_N_ELEMENTS (names));
        g_assert_cmpstr (cprof_catalog_site (self->catalog, edges[i].site)->name, ==,
                         names[self->depth++]);
      }
    else
      g_assert_cmpuint (self->depth--, >, 0);
  self->n_edges += n_edges;
}

static gboolean
kill_at_last (gpointer data, GError **error)
{
  Forester *self = data;

  if (++self->n_updates == 15)
    kill (self->actor->pid, SIGKILL);
  return TRUE;
}

static void
test_ring (gconstpointer setting)
{
  Child actor = START (setting, ACTOR);
  g_autoptr (CprofCatalog) catalog = cprof_catalog_new ();
  g_autoptr (CprofInputFile) source = NULL;
  g_auto (GStrv) warnings = NULL;
  Forester self = { { check_trees }, catalog, &actor };
  CprofReadOptions options = { .caught_up = kill_at_last, .data = &self };

  tell (&actor, "tree=200000 forever");
  for (int i = 0; i < 5; i++)
    {
      g_autoptr (CprofCatalog) own = cprof_catalog_new ();
      Forester glimpse = { { check_trees }, own };

      g_assert_true (cprof_read (LIVE, own, &glimpse.sink, NULL, NULL));
      g_assert_cmpuint (glimpse.n_edges, >, 0);
    }

  source = cprof_input_file_open (LIVE, TRUE, NULL, NULL);
  g_assert_true (cprof_read_input_file (source, &options, catalog, &self.sink, NULL));
  g_assert_cmpint (finish (&actor), ==, 128 + SIGKILL);
  g_assert_cmpuint (self.depth, ==, 0);
  warnings = cprof_catalog_dup_warnings (catalog);
  g_assert_cmpuint (g_strv_length (warnings), ==, 2);
  cprof_assert_contains (warnings[0], "flight recorder");
  cprof_assert_contains (warnings[1], "killed");
}

/* The ring has gone round, but never goes all the way between two looks. */
static void
test_ring_in_step (void)
{
  Conductor self = { START ("CPROF_KEEP_LATEST=2M", ACTOR), "close", .n_told = 1 };
  CprofLoadOptions options = { .follow = TRUE, .update = conduct, .data = &self };
  g_autoptr (CprofTrace) trace = NULL;

  tell (&self.actor, "tree=200000 open flat");
  trace = cprof_load (LIVE, &options, NULL);
  g_assert_nonnull (trace);
  g_assert_cmpint (finish (&self.actor), ==, 0);
  g_assert_cmpuint (find_stats (self.summary, "flat").n_calls, ==, 203007);
  g_assert_cmpuint (find_stats (self.summary, "open").n_calls, ==, 1);
  cprof_summary_unref (self.summary);
}

#define WRITE(writer, what, ...)                                                                   \
  cprof_writer_add (writer, &(CprofRecord){ .kind = CPROF_RECORD_##what, __VA_ARGS__ })

static void
name_late (CprofTrace *trace, CprofSummary *summary, gpointer data)
{
  CprofWriter *writer = g_steal_pointer ((CprofWriter **) data);

  if (writer == NULL)
    return;
  WRITE (writer, SYMBOL, .frame = 1, .n_levels = 1,
         .name_string = cprof_writer_string (writer, "schedule"));
  cprof_writer_finish (writer);
}

static void
test_late_symbol (void)
{
  CprofWriter *writer;
  CprofLoadOptions options = { .follow = TRUE, .update = name_late, .data = &writer };
  g_autoptr (CprofTrace) trace = NULL;
  CprofCatalog *catalog;

  g_assert_cmpint (cprof_writer_create (LIVE, NULL, &writer), ==, 0);
  WRITE (writer, THREAD, .process = WRITE (writer, PROCESS, .pid = 1), .tid = 1);
  WRITE (writer, EVENT, .name = TEXT ("cycles"));
  WRITE (writer, STACK, .frame = WRITE (writer, FRAME, .flags = CPROF_FRAME_KERNEL));
  WRITE (writer, SAMPLE, .time_ns = g_get_monotonic_time () * 1000, .stack = 1, .thread = 1,
         .event = 1, .weight = 1);

  trace = cprof_load (LIVE, &options, NULL);
  catalog = cprof_trace_catalog (trace);
  g_assert_cmpuint (cprof_catalog_n_sites (catalog), ==, 1);
  g_assert_cmpstr (cprof_catalog_site (catalog, 0)->name, ==, "schedule");
}

static gboolean
cancel_when_idle (double fraction, gpointer data, GError **error)
{
  if (fraction < 0)
    g_set_error_literal (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED, "stop");
  return fraction >= 0;
}

static void
test_cancel (void)
{
  Child actor = START (NULL, ACTOR);
  CprofLoadOptions options = { .follow = TRUE, .progress = &(CprofProgress){ cancel_when_idle } };
  g_autoptr (GError) error = NULL;

  tell (&actor, "flat");
  g_assert_null (cprof_load (LIVE, &options, &error));
  g_assert_error (error, CPROF_TRACE_ERROR, CPROF_TRACE_ERROR_CANCELLED);
  g_assert_cmpint (finish (&actor), ==, 0);
}

void
cprof_test_add_live (void)
{
  static const Scene scenes[] = { { "close" }, { "kill" }, { "close", TRUE }, { "kill", TRUE } };

  g_test_add_data_func ("/native/live/follows-to-the-end", &scenes[0], test_follow);
  g_test_add_data_func ("/native/live/follows-to-a-kill", &scenes[1], test_follow);
  g_test_add_func ("/native/live/a-sample-waits-for-its-symbols", test_late_symbol);
  g_test_add_func ("/native/live/can-be-cancelled", test_cancel);
  g_test_add_func ("/native/live/report-shows-what-is-there", test_report);
  g_test_add_data_func ("/native/live/a-tiny-ring-is-never-mixed-up", "CPROF_KEEP_LATEST=64K",
                        test_ring);
  g_test_add_data_func ("/native/live/a-ring-is-never-mixed-up", "CPROF_KEEP_LATEST=1M", test_ring);
  g_test_add_func ("/native/live/a-follower-that-keeps-up-misses-nothing", test_ring_in_step);
  g_test_add_data_func ("/native/stream/is-followed-to-the-end", &scenes[2], test_follow);
  g_test_add_data_func ("/native/stream/is-followed-to-a-kill", &scenes[3], test_follow);
  g_test_add_func ("/native/stream/releases-a-held-program-and-copies-all", test_wait_and_stream);
  g_test_add_data_func ("/native/stream/a-broken-pipe-leaves-a-copy", NULL, test_stream_stops);
  g_test_add_data_func ("/native/stream/ctrl-c-leaves-a-copy", "", test_stream_stops);
}
