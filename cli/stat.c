/* `cprof stat`: counts events for a command, its threads and its children. */
#include "child.h"
#include "cli.h"
#include "commands.h"
#include "perf/event.h"
#include "signals.h"
#include "util/text.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define DEFAULT_EVENTS                                                                             \
  "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"           \
  "branch-misses"

typedef struct
{
  const char *name;
  struct perf_event_attr attr;
  CprofCounter counter;
  gboolean lacks_kernel; /* both spaces were meant, but only user space is allowed */
} Event;

typedef struct
{
  int status;
  int wait_status;
  int64_t wall_ns;
  struct rusage usage;
} Outcome;

/* Returns the count that the kernel keeps for every process, perf or not, or -1 if it has none. */
static int64_t
count_from_usage (const Event *event, const struct rusage *usage)
{
  const int64_t counts[][2] = {
    { PERF_COUNT_SW_CPU_CLOCK,
      cprof_timeval_ns (usage->ru_utime) + cprof_timeval_ns (usage->ru_stime) },
    { PERF_COUNT_SW_TASK_CLOCK,
      cprof_timeval_ns (usage->ru_utime) + cprof_timeval_ns (usage->ru_stime) },
    { PERF_COUNT_SW_PAGE_FAULTS, usage->ru_minflt + usage->ru_majflt },
    { PERF_COUNT_SW_PAGE_FAULTS_MIN, usage->ru_minflt },
    { PERF_COUNT_SW_PAGE_FAULTS_MAJ, usage->ru_majflt },
    { PERF_COUNT_SW_CONTEXT_SWITCHES, usage->ru_nvcsw + usage->ru_nivcsw },
  };

  if (event->attr.type == PERF_TYPE_SOFTWARE && strchr (event->name, ':') == NULL)
    for (size_t i = 0; i < G_N_ELEMENTS (counts); i++)
      if ((uint64_t) counts[i][0] == event->attr.config)
        return counts[i][1];
  return -1;
}

static gboolean
can_count (const Event *event)
{
  return cprof_counter_is_valid (&event->counter)
         || count_from_usage (event, &(struct rusage){ 0 }) >= 0;
}

/* The event is opened on this process and stays off here. The command inherits a copy that its exec
 * turns on, so none of our own work is counted. */
static void
open_event (Event *event)
{
  const CprofPerfEventKind *kind = cprof_event_kind (&event->attr);

  event->attr.inherit = 1;
  event->attr.enable_on_exec = 1;
  if (event->attr.exclude_kernel && strchr (event->name, ':') == NULL)
    {
      struct perf_event_attr both = event->attr;

      both.exclude_kernel = 0;
      if (cprof_counter_init (&event->counter, &both, 0, -1, -1, 0))
        return;
      /* The clocks count time in the kernel either way. */
      event->lacks_kernel = kind == NULL || !kind->is_clock;
    }
  cprof_counter_init (&event->counter, &event->attr, 0, -1, -1, 0);
}

/* One message for each reason, with all the events that it applies to. */
static void
explain_refusals (const Event *events, guint n_events)
{
  g_autofree CprofRefusal *refusals = g_new0 (CprofRefusal, n_events);

  for (guint i = 0; i < n_events; i++)
    if (!can_count (&events[i]))
      refusals[i] = cprof_event_explain (&events[i].attr, 0, events[i].counter.error);

  for (guint i = 0; i < n_events; i++)
    {
      CprofRefusal refusal = refusals[i];
      g_autoptr (GString) names = g_string_new (NULL);

      if (refusal.reason[0] == '\0')
        continue;
      for (guint j = i; j < n_events; j++)
        if (g_str_equal (refusals[j].reason, refusal.reason))
          {
            g_string_append_printf (names, "%s%s", j > i ? ", " : "", events[j].name);
            refusals[j].reason[0] = '\0';
          }
      cprof_cli_message ("cannot count %s: %s%s%s", names->str, refusal.reason,
                         refusal.remedy[0] != '\0' ? "; " : "", refusal.remedy);
    }
}

static void
wait_for (pid_t child, CprofSignals *signals, Outcome *outcome)
{
  while (wait4 (child, &outcome->wait_status, WNOHANG, &outcome->usage) == 0)
    {
      poll (&(struct pollfd){ signals->fd, POLLIN }, 1, -1);
      cprof_signals_take (signals, child);
    }
  outcome->status = cprof_child_exit_status (outcome->wait_status);
}

static void
restore_signals (gpointer signals)
{
  cprof_signals_restore (signals);
}

/* Returns FALSE, with only the status set, if the command did not start. */
static gboolean
run_command (char **command, Outcome *outcome)
{
  int64_t start_us = g_get_monotonic_time ();
  g_autoptr (GError) error = NULL;
  CprofSignals signals;
  GPid child;

  if (!cprof_signals_watch (&signals))
    {
      cprof_cli_message ("cannot watch signals: %s", g_strerror (errno));
      return FALSE;
    }
  if (!cprof_child_start (command, NULL, -1, restore_signals, &signals, &child, &error))
    {
      cprof_cli_message ("%s", error->message);
      outcome->status = error->code;
      return FALSE;
    }
  wait_for (child, &signals, outcome);
  outcome->wall_ns = (g_get_monotonic_time () - start_us) * 1000;
  return TRUE;
}

static void
print_row (uint64_t value, gboolean is_time, const char *name, const char *note)
{
  g_autofree char *duration = is_time ? cprof_text_duration ((double) value) : NULL;
  g_autofree char *row =
      g_strdup_printf ("%16" G_GUINT64_FORMAT " %-2s  %-18s  %s%s%s", value, is_time ? "ns" : "",
                       name, is_time ? duration : "", is_time && note[0] != '\0' ? ", " : "", note);

  fprintf (stderr, "%s\n", g_strchomp (row));
}

static void
print_event (const Event *event, const Outcome *outcome)
{
  const CprofPerfEventKind *kind = cprof_event_kind (&event->attr);
  const CprofCounter *counter = &event->counter;
  gboolean is_time = kind != NULL && kind->is_clock;
  g_autoptr (GString) note = g_string_new (event->lacks_kernel ? "user space only" : "");

  if (counter->is_scaled)
    g_string_append_printf (note, "%sscaled from %.1f%% of the run", note->len > 0 ? ", " : "",
                            100.0 * counter->running_ns / counter->enabled_ns);

  if (!counter->has_error)
    print_row (counter->value, is_time, event->name, note->str);
  else if (cprof_counter_is_valid (counter))
    fprintf (stderr, "%16s     %-18s  it never had a turn on the hardware\n", "not counted",
             event->name);
  else if (can_count (event))
    print_row (count_from_usage (event, &outcome->usage), is_time, event->name,
               "from getrusage, as perf refuses it");
  else
    fprintf (stderr, "%16s     %s\n", "not counted", event->name);
}

static int
count_command (Event *events, guint n_events, char **command)
{
  gboolean has_any = FALSE;
  Outcome outcome = { .status = CPROF_EXIT_OWN_FAILURE };

  for (guint i = 0; i < n_events; i++)
    {
      open_event (&events[i]);
      has_any |= can_count (&events[i]);
    }
  explain_refusals (events, n_events);

  if (has_any && run_command (command, &outcome))
    {
      g_autofree char *line = g_strjoinv (" ", command);
      g_autofree char *title = cprof_text_printable (line);

      for (guint i = 0; i < n_events; i++)
        cprof_counter_stop (&events[i].counter);

      fprintf (stderr, "\nCounts for %s:\n\n", title);
      for (guint i = 0; i < n_events; i++)
        print_event (&events[i], &outcome);
      fputc ('\n', stderr);
      print_row (outcome.wall_ns, TRUE, "elapsed", "");
      print_row (cprof_timeval_ns (outcome.usage.ru_utime), TRUE, "user", "");
      print_row (cprof_timeval_ns (outcome.usage.ru_stime), TRUE, "system", "");
    }

  for (guint i = 0; i < n_events; i++)
    cprof_counter_destroy (&events[i].counter);
  cprof_signals_share_fate (outcome.wait_status);
  return outcome.status;
}

static int
list_events (void)
{
  for (const CprofPerfEventKind *kind = cprof_event_kinds; kind->name != NULL; kind++)
    {
      int error = cprof_event_probe (kind->name);
      struct perf_event_attr attr;

      cprof_event_attr (&attr, kind->name);
      if (error == 0)
        printf ("%-24s yes\n", kind->name);
      else
        printf ("%-24s no: %s\n", kind->name, cprof_event_explain (&attr, 0, error).reason);
    }
  return 0;
}

int
cprof_cmd_stat (int argc, char **argv)
{
  g_auto (GStrv) lists = NULL;
  gboolean wants_list = FALSE;
  const GOptionEntry entries[] = {
    { "event", 'e', 0, G_OPTION_ARG_STRING_ARRAY, &lists,
      "Count these events, separated by commas; may be repeated", "EVENTS" },
    { "list", 0, 0, G_OPTION_ARG_NONE, &wants_list, "List the events and whether each works here" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("[--] COMMAND…");
  g_autofree char *joined = NULL;
  g_autofree Event *events = NULL;
  g_auto (GStrv) names = NULL;
  guint n_events;

  g_option_context_set_summary (context, "Count events for a command, its threads and children.");
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_set_strict_posix (context, TRUE);
  if (!cprof_cli_parse (context, &argc, &argv))
    return CPROF_EXIT_USAGE;
  if (wants_list)
    return argc > 1 ? cprof_cli_usage ("--list takes no command") : list_events ();
  if (argc < 2)
    return cprof_cli_usage ("name a command to run");

  joined = lists != NULL ? g_strjoinv (",", lists) : g_strdup (DEFAULT_EVENTS);
  names = g_strsplit (joined, ",", -1);
  n_events = g_strv_length (names);
  if (n_events == 0)
    return cprof_cli_usage ("--event needs a name; see `cprof stat --list`");

  events = g_new0 (Event, n_events);
  for (guint i = 0; i < n_events; i++)
    {
      events[i].name = g_strstrip (names[i]);
      if (cprof_event_attr (&events[i].attr, events[i].name) != 0)
        return cprof_cli_usage ("there is no event \"%s\"; see `cprof stat --list`", names[i]);
    }
  return count_command (events, n_events, argv + 1);
}
