/* Records threads that wait in known places, as an ordinary user, and reads the reports. */
#include "support/support.h"

#define CPROF cprof_test_built ("cli/cprof")
#define TRACE cprof_test_scratch ("trace.cprof")
#define FIRST_HOLD_MS 150
#define LAST_HOLD_MS 20000
/* The workload's threads that are in a deadlock. */
#define N_DINERS 3

typedef struct
{
  const char *workload;
  gboolean refuses_perf;
} Case;

static const char *
workload (const char *name)
{
  g_autofree char *path = g_build_filename ("tests/waits", name, NULL);

  return cprof_test_built (path);
}

/* The start of a shell command that records without root's powers. */
static char *
recorder (gboolean refuses_perf)
{
  g_autofree char *refuser =
      g_strdup_printf ("'%s' refuse 13", cprof_test_built ("tests/perf/workload"));

  return g_strdup_printf ("'%s' ordinary 8192 %s '%s' record",
                          cprof_test_built ("tests/sampling/workload"), refuses_perf ? refuser : "",
                          CPROF);
}

static const char *
text_of (JsonObject *object, const char *key)
{
  return json_object_get_string_member_with_default (object, key, NULL);
}

static gboolean
has_all_waits (JsonObject *report)
{
  static const char *const places[] = { "want_kept", "read_pipe", "lock_file", "serve" };

  for (size_t i = 0; i < G_N_ELEMENTS (places); i++)
    if (cprof_test_find (report, "waits", "function", places[i]) == NULL)
      return FALSE;
  return json_array_get_length (json_object_get_array_member (report, "deadlocks")) >= N_DINERS;
}

static void
assert_wait (JsonObject *report, const char *place, const char *call, const char *object)
{
  JsonArray *waits = json_object_get_array_member (report, "waits");

  for (guint i = 0; i < json_array_get_length (waits); i++)
    {
      JsonObject *wait = json_array_get_object_element (waits, i);

      if (g_strcmp0 (text_of (wait, "function"), place) != 0
          || !g_pattern_match_simple (call, text_of (wait, "call") ?: ""))
        continue;
      if (!g_pattern_match_simple (object, text_of (wait, "object") ?: ""))
        g_error ("%s waits on %s, not on %s", place, text_of (wait, "object"), object);
      g_assert_true (g_str_has_suffix (text_of (wait, "file"), "workload.c"));
      g_assert_cmpint (json_object_get_int_member (wait, "count"), >, 0);
      return;
    }
  g_error ("%s has no wait in %s", place, call);
}

static void
assert_stuck (JsonObject *report)
{
  JsonArray *cycle = json_object_get_array_member (report, "deadlocks");
  const char *text = cprof_test_shell ("'%s' report trace.cprof", CPROF);
  const char *stacks =
      cprof_test_shell ("'%s' export --event off-cpu -o waits.folded trace.cprof >&2; "
                        "grep -e read_pipe -e want_kept waits.folded",
                        CPROF);

  g_test_message ("%s%s", text, stacks);
  assert_wait (report, "want_kept", "pthread_mutex_lock", "kept");
  assert_wait (report, "read_pipe", "read", "pipe");
  assert_wait (report, "lock_file", "flock", "/*/held.lock");
  assert_wait (report, "serve", "accept*", "TCP 127.0.0.1:*");
  cprof_assert_contains (text, "flock on held.lock");
  cprof_assert_contains (stacks, ";start_reading;read_pipe;");
  g_assert_null (strstr (stacks, "leave_records"));
  g_assert_null (strstr (stacks, "[truncated]"));

  cprof_assert_contains (text, "waits for forks+0x");
  cprof_assert_contains (text, "dine (workload.c:");
  g_assert_cmpuint (json_array_get_length (cycle), ==, N_DINERS);
  for (guint i = 0; i < N_DINERS; i++)
    {
      JsonObject *waiter = json_array_get_object_element (cycle, i);
      JsonObject *holder = json_array_get_object_element (cycle, (i + 1) % N_DINERS);

      g_assert_cmpint (json_object_get_int_member (waiter, "cycle"), ==, 1);
      g_assert_cmpint (json_object_get_int_member (waiter, "holder_tid"), ==,
                       json_object_get_int_member (holder, "tid"));
      g_assert_nonnull (cprof_test_find (waiter, "stack", "function", "dine"));
    }
}

/* On a busy machine the collector may need longer to get round, so the threads stay for longer. The
 * shell's exec is one that nothing reports where perf is refused. */
static void
test_command (gconstpointer data)
{
  const Case *c = data;
  g_autofree char *record = recorder (c->refuses_perf);
  g_autoptr (JsonObject) report = NULL;

  for (int ms = FIRST_HOLD_MS; ms < LAST_HOLD_MS && (report == NULL || !has_all_waits (report));
       ms *= 2)
    {
      cprof_test_shell ("%s sh -c 'sleep 0.02; exec \"$0\" stuck %d' '%s'", record, ms,
                        workload (c->workload));
      g_clear_pointer (&report, json_object_unref);
      report = cprof_test_report (TRACE);
    }
  assert_stuck (report);
}

static void
test_attach (gconstpointer data)
{
  const Case *c = data;
  g_autofree char *record = recorder (c->refuses_perf);
  g_autoptr (JsonObject) report = NULL;

  cprof_test_shell ("mkfifo input; '%s' ordinary 8192 '%s' stuck 0 <input | "
                    "{ exec 3>input; read pid; %s -p $pid --duration 30ms; }",
                    cprof_test_built ("tests/sampling/workload"), workload (c->workload), record);
  report = cprof_test_report (TRACE);
  assert_stuck (report);
}

/* Starts the stuck workload, runs @script, and then lets both end. The script may use $recorder,
 * and `shows FILE`, which succeeds if that has every wait. */
static void
while_stuck (const Case *c, const char *options, const char *script)
{
  g_autofree char *record = recorder (c->refuses_perf);

  cprof_test_shell (
      "cprof='%s'; shows () { \"$cprof\" report --json $1 >json 2>/dev/null && "
      "[ $(grep -o holder_tid json | wc -l) -ge %d ] && "
      "(for f in want_kept read_pipe lock_file serve dine; do grep -q $f json || exit; done); }; "
      "mkfifo input; %s %s '%s' stuck 0 <input >/dev/null & recorder=$!; exec 3>input; "
      "%s; exec 3>&-; wait",
      CPROF, N_DINERS, record, options, workload (c->workload), script);
}

static void
test_killed (gconstpointer data)
{
  g_autoptr (JsonObject) report = NULL;

  while_stuck (data, "", "until shows trace.cprof; do sleep 0.1; done; kill -KILL $recorder");
  report = cprof_test_report (TRACE);
  assert_stuck (report);
}

static void
test_saved (gconstpointer data)
{
  g_autoptr (JsonObject) report = NULL;

  while_stuck (data, "--keep-latest 8M -o ring.cprof",
               "until shows ring.cprof; do sleep 0.1; done; kill -USR1 $recorder; "
               "until shows ring-1.cprof; do sleep 0.05; done; cp ring-1.cprof trace.cprof");
  report = cprof_test_report (TRACE);
  assert_stuck (report);
}

static void
test_forbidden (gconstpointer data)
{
  const Case *c = data;
  g_autofree char *record = recorder (c->refuses_perf);
  const char *messages = "";

  for (int ms = FIRST_HOLD_MS; ms < LAST_HOLD_MS && strstr (messages, "forbids") == NULL; ms *= 2)
    messages = cprof_test_shell ("%s '%s' hidden %d 2>&1", record, workload (c->workload), ms);
  cprof_assert_contains (messages, "forbids a look at plain");
  g_assert_true (strstr (messages, "as root") != NULL || strstr (messages, "yama") != NULL);
}

/* With switches, the rows and what no look caught make up the thread's blocked time exactly. */
static void
test_all_time_is_accounted_for (void)
{
  g_autofree char *record = recorder (FALSE);
  g_autoptr (JsonObject) report = NULL;
  JsonObject *thread, *event;
  JsonArray *waits;
  double total_ns;

  if (strstr (cprof_test_shell ("%s '%s' mix 300 2>&1", record, workload ("plain")), "CPU timers"))
    return g_test_skip ("perf is refused here");
  report = cprof_test_report (TRACE);
  waits = json_object_get_array_member (report, "waits");
  thread = cprof_test_find (report, "threads", "name", "plain");
  event = cprof_test_find (report, "samples", "event", "off-cpu");
  total_ns = json_object_get_double_member (event, "unsampled_ns");
  for (guint i = 0; i < json_array_get_length (waits); i++)
    total_ns +=
        json_object_get_double_member (json_array_get_object_element (waits, i), "blocked_ns");
  g_assert_cmpfloat (total_ns, >, 1e8);
  g_assert_cmpfloat (total_ns, ==, json_object_get_double_member (thread, "blocked_ns"));
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "plain" },        { "plain", TRUE }, { "debug" },
    { "frames", TRUE }, { "static" },      { "static", TRUE },
  };

  cprof_test_init (&argc, &argv);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const char *method = cases[i].refuses_perf ? "refused" : "perf";
      g_autofree char *command = g_strdup_printf ("/waits/%s/names-%s", method, cases[i].workload);
      g_autofree char *attach = g_strdup_printf ("/waits/%s/attaches", method);
      g_autofree char *forbidden = g_strdup_printf ("/waits/%s/says-how-to-allow", method);
      g_autofree char *killed = g_strdup_printf ("/waits/%s/live-and-killed", method);
      g_autofree char *saved = g_strdup_printf ("/waits/%s/in-a-saved-copy", method);

      g_test_add_data_func (command, &cases[i], test_command);
      if (!g_str_equal (cases[i].workload, "plain"))
        continue;
      g_test_add_data_func (attach, &cases[i], test_attach);
      g_test_add_data_func (killed, &cases[i], test_killed);
      g_test_add_data_func (saved, &cases[i], test_saved);
      g_test_add_data_func (forbidden, &cases[i], test_forbidden);
    }
  g_test_add_func ("/waits/perf/accounts-for-all-time", test_all_time_is_accounted_for);
  return g_test_run ();
}
