/* Reads and checks the options of `cprof record`, from one table. */
#include "record/options.h"

#include "cli.h"
#include "perf/event.h"
#include "preload/heap-distance.h"
#include "record/host.h"
#include "record/slow-watcher.h"
#include "sampling/budget-plan.h"
#include "sampling/thread.h"
#include "util/text.h"

#include <fcntl.h>
#include <math.h>

#define MIN_STACK_BYTES 64
#define DEFAULT_WINDOW_BYTES (64 << 20) /* of --save-slow */
#define DEFAULT_SAVE_INTERVAL_NS (10 * CPROF_NS_PER_S)
#define DEFAULT_SAVE_LIMIT 10

typedef enum
{
  FLAG,
  PATH,
  EVENTS,
  RULES,
  WHOLE, /* above 0 */
  DESCRIPTOR,
  RATE,
  RATIO,
  PERCENT,
  TIME,
  SIZE,
  INTERVAL,
} Kind;

typedef enum
{
  OUTPUT,
  FREQUENCY,
  PERIOD,
  BUDGET,
  EVENT,
  PID,
  DURATION,
  STACK_SIZE,
  NO_WAITS,
  NO_COMMAND_LINES,
  WITH_SOURCE,
  TIMERS,
  HEAP,
  LOCKS,
  MAX_SIZE,
  KEEP_LATEST,
  SAVE_SLOW,
  SAVE_INTERVAL,
  SAVE_LIMIT,
  STDIN,
  STATUS_FD,
  CALIBRATE,
  INITIAL_DELAY,
  MIN_DELAY,
  BUFFER_SLOTS,
  MAX_ROUNDS,
  MAX_INFLATION,
  MAX_STEP,
  N_OPTIONS,
} Option;

static const struct
{
  const char *name;
  char letter;
  Kind kind;
  const char *value;
  const char *help;
} options[] = {
  [OUTPUT] = { "output", 'o', PATH, "FILE", "Write the trace to FILE (trace.cprof)" },
  [FREQUENCY] = { "frequency", 'F', RATE, "HZ", "Samples in each second of CPU time (1000)" },
  [PERIOD] = { "period", 'c', WHOLE, "PERIOD", "Sample every PERIOD counts, or nanoseconds" },
  [BUDGET] = { "budget", 0, PERCENT, "PERCENT", "Adjust the rate to keep to this slowdown" },
  [EVENT] = { "event", 'e', EVENTS, "EVENT", "Sample on EVENT (cpu-clock); may be repeated" },
  [PID] = { "pid", 'p', WHOLE, "PID", "Sample a running process" },
  [DURATION] = { "duration", 0, TIME, "TIME", "With -p, stop after TIME" },
  [STACK_SIZE] = { "stack-size", 0, SIZE, "SIZE", "Read at most this much stack (63K or 32K)" },
  [NO_WAITS] = { "no-waits", 0, FLAG, NULL, "Do not record time off the CPU" },
  [NO_COMMAND_LINES] = { "no-command-lines", 0, FLAG, NULL, "Do not store programs' arguments" },
  [WITH_SOURCE] = { "with-source", 0, FLAG, NULL, "Store the own source files that were seen" },
  [TIMERS] = { "timers", 0, FLAG, NULL, "Use CPU timers even where perf is allowed" },
  [HEAP] = { "heap", 0, INTERVAL, "INTERVAL",
             "Sample allocations (--heap alone: 64K), or \"all\"" },
  [LOCKS] = { "locks", 0, FLAG, NULL, "Record contended locks, their holders, and who woke whom" },
  [MAX_SIZE] = { "max-size", 0, SIZE, "SIZE", "Stop storing events at this size (16G)" },
  [KEEP_LATEST] = { "keep-latest", 0, SIZE, "SIZE", "Keep only the newest SIZE of events" },
  [SAVE_SLOW] = { "save-slow", 0, RULES, "SECTION=TIME",
                  "Save a copy when SECTION takes over TIME" },
  [SAVE_INTERVAL] = { "save-interval", 0, TIME, "TIME",
                      "The least time between such copies (10s)" },
  [SAVE_LIMIT] = { "save-limit", 0, WHOLE, "N", "The most such copies (10)" },
  [STDIN] = { "stdin", 0, PATH, "FILE", "Give FILE to the command as its standard input" },
  [STATUS_FD] = { "status-fd", 0, DESCRIPTOR, "N", "Write progress as JSON lines to descriptor N" },
  [CALIBRATE] = { "calibrate", 0, FLAG, NULL, "Run the command several times to find the rate" },
  [INITIAL_DELAY] = { "initial-delay", 0, TIME, "TIME", "The period of round one (10ms)" },
  [MIN_DELAY] = { "min-delay", 0, TIME, "TIME", "The shortest period to try (0.1us)" },
  [BUFFER_SLOTS] = { "buffer-slots", 0, WHOLE, "N", "The budget of frames for a round (10000000)" },
  [MAX_ROUNDS] = { "max-rounds", 0, WHOLE, "N", "The most runs of the command (6)" },
  [MAX_INFLATION] = { "max-inflation", 0, RATIO, "RATIO", "The largest slowdown allowed (10)" },
  [MAX_STEP] = { "max-step", 0, RATIO, "RATIO", "The most that the period shrinks at once (8)" },
};

static const char *const expectations[] = {
  [PATH] = "a file name",
  [WHOLE] = "a whole number above 0",
  [DESCRIPTOR] = "a descriptor that is open for writing",
  [RATE] = "a number of samples a second, from 0.001 to 1e9",
  [RATIO] = "a number above 1",
  [PERCENT] = "a percentage from 0.01% to 100%, such as 2%",
  [TIME] = "a time above 0, such as 10ms, 50us or 1e-5",
  [SIZE] = "a size above 0, such as 64M",
  [INTERVAL] = "a size from 1 to 1024G, such as 64K, or \"all\"",
};

static const Option conflicts[][2] = {
  { CALIBRATE, PID },    { CALIBRATE, FREQUENCY }, { CALIBRATE, PERIOD }, { FREQUENCY, PERIOD },
  { PID, STDIN },        { PID, TIMERS },          { BUDGET, FREQUENCY }, { BUDGET, PERIOD },
  { BUDGET, CALIBRATE }, { CALIBRATE, SAVE_SLOW }, { PID, SAVE_SLOW },
};

static const Option need_clock[] = { CALIBRATE, BUDGET, TIMERS };

typedef struct
{
  gboolean is_given;
  GStrv texts; /* each time that it was given */
  const char *text;
  uint64_t whole;
  double real;
} Value;

static gboolean
parse_real (const char *text, double *real)
{
  char *end;

  *real = g_ascii_strtod (text, &end);
  return end != text && *end == '\0' && isfinite (*real);
}

static gboolean
parse_percent (const char *text, double *percent)
{
  g_autofree char *number = g_strndup (text, strlen (text) - g_str_has_suffix (text, "%"));

  return parse_real (number, percent);
}

static gboolean
convert (Kind kind, Value *value)
{
  int64_t ns = 0;
  int flags;

  switch (kind)
    {
    case PATH:
      return value->text[0] != '\0';
    case WHOLE:
      if (!parse_real (value->text, &value->real) || value->real < 1 || value->real > 1e18)
        return FALSE;
      value->whole = value->real;
      return value->real == floor (value->real);
    case DESCRIPTOR:
      return g_ascii_string_to_unsigned (value->text, 10, 0, G_MAXINT, &value->whole, NULL)
             && (flags = fcntl (value->whole, F_GETFL)) >= 0 && (flags & O_ACCMODE) != O_RDONLY;
    case RATE:
      return parse_real (value->text, &value->real) && value->real >= 1e-3 && value->real <= 1e9;
    case RATIO:
      return parse_real (value->text, &value->real) && value->real > 1;
    case PERCENT:
      return parse_percent (value->text, &value->real) && cprof_budget_is_valid (value->real);
    case TIME:
      value->whole = cprof_text_parse_duration (value->text, &ns) ? ns : 0;
      return value->whole > 0;
    case SIZE:
      return cprof_parse_size (value->text, &value->whole) && value->whole > 0;
    case INTERVAL:
      return g_str_equal (value->text, "all")
             || (cprof_parse_size (value->text, &value->whole) && value->whole > 0
                 && value->whole <= CPROF_HEAP_MAX_INTERVAL);
    default:
      return TRUE;
    }
}

#define REFUSE(...) (cprof_cli_usage (__VA_ARGS__), FALSE)

/* GLib would take the word after a bare --heap for its value. */
static gboolean
parse_with_bare_heap (GOptionContext *context, int *argc, char ***argv)
{
  static char bare[] = "--heap", spelled_out[] = "--heap=64K";

  for (int i = 1; i < *argc; i++)
    if (g_str_equal ((*argv)[i], bare))
      (*argv)[i] = spelled_out;
  if (!cprof_cli_parse (context, argc, argv))
    return FALSE;
  /* What is left is the command's. */
  for (int i = 1; i < *argc; i++)
    if ((*argv)[i] == spelled_out)
      (*argv)[i] = bare;
  return TRUE;
}

static gboolean
read_values (int *argc, char ***argv, Value *values)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("[--] COMMAND…");
  GOptionEntry entries[N_OPTIONS + 1] = { 0 };

  for (Option i = 0; i < N_OPTIONS; i++)
    {
      gboolean is_flag = options[i].kind == FLAG;

      entries[i] = (GOptionEntry){ options[i].name,
                                   options[i].letter,
                                   0,
                                   is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
                                   is_flag ? (gpointer) &values[i].is_given : &values[i].texts,
                                   options[i].help,
                                   options[i].value };
    }
  g_option_context_set_summary (context, "Sample a command, or a running process, into a trace.");
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_set_strict_posix (context, TRUE);
  if (!parse_with_bare_heap (context, argc, argv))
    return FALSE;

  for (Option i = 0; i < N_OPTIONS; i++)
    if (values[i].texts != NULL)
      {
        values[i].is_given = TRUE;
        values[i].text = g_intern_string (values[i].texts[g_strv_length (values[i].texts) - 1]);
        if (!convert (options[i].kind, &values[i]))
          return REFUSE ("--%s must be %s, not \"%s\"", options[i].name,
                         expectations[options[i].kind], values[i].text);
      }
  return TRUE;
}

static gboolean
check_values (const Value *values, gboolean has_command)
{
  for (size_t i = 0; i < G_N_ELEMENTS (conflicts); i++)
    if (values[conflicts[i][0]].is_given && values[conflicts[i][1]].is_given)
      {
        char letter[] = { ' ', '(', '-', options[conflicts[i][1]].letter, ')', '\0' };

        return REFUSE ("--%s cannot be combined with --%s%s", options[conflicts[i][0]].name,
                       options[conflicts[i][1]].name, letter[3] != '\0' ? letter : "");
      }
  for (Option i = INITIAL_DELAY; i < N_OPTIONS; i++)
    if (values[i].is_given && !values[CALIBRATE].is_given)
      return REFUSE ("--%s needs --calibrate", options[i].name);

  if (values[BUDGET].is_given && values[HEAP].is_given && values[HEAP].whole == 0)
    return REFUSE ("--budget cannot be combined with --heap=all, whose cost has no limit");
  for (Option i = SAVE_INTERVAL; i <= SAVE_LIMIT; i++)
    if (values[i].is_given && !values[SAVE_SLOW].is_given)
      return REFUSE ("--%s needs --save-slow", options[i].name);

  if (values[PID].is_given == has_command)
    return REFUSE (has_command ? "give a command or -p, not both" : "name a command to run, or -p");
  if (values[DURATION].is_given && has_command)
    return REFUSE ("--duration needs -p");
  if (values[PID].whole > G_MAXINT)
    return REFUSE ("--pid is too large");
  if (g_strcmp0 (values[OUTPUT].text, "-") == 0)
    return REFUSE ("--output must be a file; `cprof stream FILE` sends one down a pipe");
  if (values[STACK_SIZE].is_given
      && (values[STACK_SIZE].whole < MIN_STACK_BYTES
          || values[STACK_SIZE].whole > CPROF_MAX_STACK_BYTES))
    return REFUSE ("--stack-size must be from 64 to 63K");
  if (values[CALIBRATE].is_given && values[STDIN].is_given
      && g_file_test (values[STDIN].text, G_FILE_TEST_EXISTS)
      && !g_file_test (values[STDIN].text, G_FILE_TEST_IS_REGULAR)
      && !g_str_equal (values[STDIN].text, "/dev/null"))
    return REFUSE ("--stdin must be a regular file, so that every round reads the same");
  return TRUE;
}

static gboolean
add_event (CprofSourceOptions *source, const char *given, const Value *values)
{
  struct perf_event_attr attr;
  const CprofPerfEventKind *kind;
  g_autofree char *full = NULL;
  const char *name;

  if (cprof_event_attr (&attr, given) != 0)
    return REFUSE ("there is no event \"%s\"; see `cprof stat --list`", given);
  kind = cprof_event_kind (&attr);
  full = kind != NULL ? g_strconcat (kind->name, strchr (given, ':'), NULL) : g_strdup (given);
  name = g_intern_string (full);

  for (size_t i = 0; i < source->n_events; i++)
    if (source->events[i] == name)
      return TRUE;
  if (source->n_events == CPROF_MAX_EVENTS)
    return REFUSE ("--event takes at most %d events", CPROF_MAX_EVENTS);
  for (size_t i = 0; i < G_N_ELEMENTS (need_clock); i++)
    if (values[need_clock[i]].is_given
        && (source->n_events > 0 || !cprof_session_event_is_clock (name)))
      return REFUSE ("--%s needs one event that is a clock, not --event (-e) %s",
                     options[need_clock[i]].name, name);
  source->events[source->n_events++] = name;
  return TRUE;
}

static gboolean
add_events (CprofSourceOptions *source, const Value *values)
{
  g_autofree char *list = values[EVENT].is_given ? g_strjoinv (",", values[EVENT].texts) : NULL;
  g_auto (GStrv) names = g_strsplit (list != NULL ? list : "cpu-clock", ",", -1);

  for (char **name = names; *name != NULL; name++)
    if (!add_event (source, g_strstrip (*name), values))
      return FALSE;
  return source->n_events > 0 || REFUSE ("--event needs a name; see `cprof stat --list`");
}

/* A count that suits page faults would be far too short a period for a clock beside them. */
static void
set_period (CprofSourceOptions *source, uint64_t period)
{
  for (size_t i = 0; i < source->n_events; i++)
    if (!cprof_session_event_is_clock (source->events[i]))
      source->period_count = period;
  if (source->period_count == 0)
    source->period_ns = period;
}

static gboolean
add_slow_rules (CprofRecordJob *job, const Value *values)
{
  g_autoptr (GArray) rules = g_array_new (FALSE, FALSE, sizeof (CprofSlowRule));

  for (char **text = values[SAVE_SLOW].texts; *text != NULL; text++)
    {
      /* The name may have one too, as operator= does. */
      const char *equals = strrchr (*text, '=');
      g_autofree char *name = g_strndup (*text, equals != NULL ? equals - *text : 0);
      CprofSlowRule rule = { g_intern_string (name) };

      if (*name == '\0' || !cprof_text_parse_duration (equals + 1, &rule.limit_ns)
          || rule.limit_ns <= 0)
        return REFUSE ("--save-slow must be a section and a time above 0, such as frame=50ms, not "
                       "\"%s\"",
                       *text);
      g_array_append_val (rules, rule);
    }
  job->slow_rules = g_steal_pointer (&rules);
  job->save_interval_ns = values[SAVE_INTERVAL].whole ?: DEFAULT_SAVE_INTERVAL_NS;
  job->save_limit = values[SAVE_LIMIT].whole ?: DEFAULT_SAVE_LIMIT;
  if (job->writer.keep_latest_bytes == 0 && cprof_host_getenv_size ("CPROF_KEEP_LATEST") == 0)
    job->writer.keep_latest_bytes = DEFAULT_WINDOW_BYTES;
  return TRUE;
}

static gboolean
apply (const Value *values, char **command, CprofRecordJob *job, CprofCalibration *calibration)
{
  const char *fault = cprof_calibration_init (
      calibration, &(CprofCalibrationOptions){ values[OUTPUT].text, values[INITIAL_DELAY].whole,
                                               values[MIN_DELAY].whole, values[BUFFER_SLOTS].whole,
                                               values[MAX_ROUNDS].whole, values[MAX_INFLATION].real,
                                               values[MAX_STEP].real });

  *job = (CprofRecordJob){
    .command = command,
    .output = calibration->options.output,
    .stdin_path = values[STDIN].text,
    .duration_ns = values[DURATION].whole,
    .status_fd = values[STATUS_FD].is_given ? (int) values[STATUS_FD].whole : -1,
    .calibrates = values[CALIBRATE].is_given,
    .session.source = { .pid = values[PID].whole,
                        .stack_bytes = values[STACK_SIZE].whole,
                        .budget = values[BUDGET].real,
                        .no_waits = values[NO_WAITS].is_given },
    .session.method = command != NULL ? CPROF_METHOD_PERF_OR_TIMERS : CPROF_METHOD_PERF,
    .with_source = values[WITH_SOURCE].is_given,
    .session.keeps_commands = !values[NO_COMMAND_LINES].is_given,
    .writer = { values[MAX_SIZE].whole, values[KEEP_LATEST].whole, .is_for_samples = true },
  };
  if (values[HEAP].is_given)
    job->session.hooks |= CPROF_FEATURE_HEAP;
  if (values[LOCKS].is_given)
    job->session.hooks |= CPROF_FEATURE_LOCKS;
  job->session.heap_interval = values[HEAP].whole;
  if (values[TIMERS].is_given)
    job->session.method = CPROF_METHOD_TIMERS;
  if (values[FREQUENCY].is_given)
    job->session.source.period_ns = round (CPROF_NS_PER_S / values[FREQUENCY].real);
  if (fault != NULL)
    return REFUSE ("--%s", fault);
  if (!add_events (&job->session.source, values))
    return FALSE;
  if (values[PERIOD].is_given)
    set_period (&job->session.source, values[PERIOD].whole);
  return !values[SAVE_SLOW].is_given || add_slow_rules (job, values);
}

gboolean
cprof_record_parse (int argc, char **argv, CprofRecordJob *job, CprofCalibration *calibration)
{
  Value values[N_OPTIONS] = { 0 };
  gboolean ok = read_values (&argc, &argv, values) && check_values (values, argc > 1)
                && apply (values, argc > 1 ? argv + 1 : NULL, job, calibration);

  for (Option i = 0; i < N_OPTIONS; i++)
    g_strfreev (values[i].texts);
  return ok;
}
