/* What --budget really costs, and whether shares stay true under it:
 * `bench-budget [shares|PROGRAM [PERCENT [OPTION]]]`.
 *
 * One percent is less than runs differ by. So a recorded and a bare copy of a program take turns
 * of about 10 ms on one CPU, and their times are compared. */
#include "bench.h"

#include <json-glib/json-glib.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#define CPROF cprof_bench_built ("cli/cprof")
#define PACED cprof_bench_built ("tests/bench/sampling/paced")
#define WORKLOAD cprof_bench_built ("tests/sampling/workload")
#define N_RUNS 5
#define N_TURNS 150

typedef struct
{
  const char *name;
  const char *n_steps;
  const char *n_exchanges;
} Program;

/* Between switches they compute for about 100 µs, 10 µs and not at all. */
static const Program programs[] = {
  { "cpu-bound", "8000000", "0" },
  { "switches-100us", "80000", "50" },
  { "switches-10us", "8000", "300" },
  { "switches-only", "0", "1000" },
};

typedef struct
{
  GPid pid;
  int input;
  int output;
  double wall_s;
  double cpu_s;
} Player;

static Player
start (const char *const *argv)
{
  g_autoptr (GError) error = NULL;
  Player player = { 0 };

  if (!g_spawn_async_with_pipes (NULL, (char **) argv, NULL,
                                 G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                                 &player.pid, &player.input, &player.output, NULL, &error))
    g_error ("%s", error->message);
  return player;
}

static void
take_turn (Player *player, gboolean counts)
{
  double times_s[2];

  if (write (player->input, "", 1) != 1
      || read (player->output, times_s, sizeof times_s) != sizeof times_s)
    g_error ("the program has ended");
  player->wall_s += counts ? times_s[0] : 0;
  player->cpu_s += counts ? times_s[1] : 0;
}

static void
finish (const Player *player)
{
  close (player->input);
  close (player->output);
  waitpid (player->pid, NULL, 0);
}

static JsonObject *
read_report (JsonParser *parser)
{
  cprof_bench_run ("sh", "-c", "\"$0\" report --json trace.cprof > report.json", CPROF);
  if (!json_parser_load_from_file (parser, cprof_bench_scratch ("report.json"), NULL))
    g_error ("the report is not JSON");
  return json_node_get_object (json_parser_get_root (parser));
}

static JsonObject *
first_event (JsonObject *report)
{
  return json_array_get_object_element (json_object_get_array_member (report, "samples"), 0);
}

static void
bench_slowdown (const Program *program, const char *percent, const char *option)
{
  g_autofree char *what = g_strdup_printf ("%s under %s%%", program->name, percent);
  double wall[N_RUNS], cpu[N_RUNS], thought[N_RUNS], rate[N_RUNS];
  double budget = g_ascii_strtod (percent, NULL);

  for (size_t run = 0; run < N_RUNS; run++)
    {
      g_autoptr (JsonParser) parser = json_parser_new ();
      Player players[] = {
        start ((const char *[]){ PACED, program->n_steps, program->n_exchanges, NULL }),
        start ((const char *[]){ CPROF, "record", "-o", cprof_bench_scratch ("trace.cprof"),
                                 "--budget", percent, option, PACED, program->n_steps,
                                 program->n_exchanges, NULL }),
      };
      JsonObject *report;

      /* The first turn of each waits for it to start. */
      for (guint64 turn = 0; turn < 2 + 2 * cprof_bench_scaled (N_TURNS); turn++)
        take_turn (&players[turn % 2], turn >= 2);
      finish (&players[0]);
      finish (&players[1]);
      report = read_report (parser);
      wall[run] = 100 * (players[1].wall_s / players[0].wall_s - 1);
      cpu[run] = 100 * (players[1].cpu_s / players[0].cpu_s - 1);
      thought[run] = json_object_get_double_member (report, "overhead_ns") / 1e7 / players[0].cpu_s;
      rate[run] = json_object_get_double_member (first_event (report), "count") / players[1].cpu_s;
    }
  cprof_bench_at_least (what, cprof_bench_median (wall, N_RUNS), budget / 2, "% slower");
  cprof_bench_at_most (what, cprof_bench_median (wall, N_RUNS), budget * 1.25, "% slower");
  cprof_bench_figure ("  by its CPU time", cprof_bench_median (cpu, N_RUNS), "%");
  cprof_bench_figure ("  by cprof's estimate", cprof_bench_median (thought, N_RUNS), "%");
  cprof_bench_figure ("  samples", cprof_bench_median (rate, N_RUNS), "a second");
}

static double
total_of (JsonObject *event, const char *name)
{
  JsonArray *functions = json_object_get_array_member (event, "functions");

  for (guint i = 0; i < json_array_get_length (functions); i++)
    {
      JsonObject *function = json_array_get_object_element (functions, i);

      if (g_str_equal (json_object_get_string_member (function, "name"), name))
        return json_object_get_double_member (function, "total");
    }
  return 0;
}

/* Two rungs take turns all through the run, and each part meets both. */
static void
bench_shares (void)
{
  double errors[N_RUNS];

  for (size_t run = 0; run < N_RUNS; run++)
    {
      g_autoptr (JsonParser) parser = json_parser_new ();
      double sixty, thirty, ten, all;
      JsonObject *event;

      cprof_bench_run (CPROF, "record", "--budget=2", WORKLOAD, "shares", "10");
      event = first_event (read_report (parser));
      sixty = total_of (event, "sixty");
      thirty = total_of (event, "thirty_inlined");
      ten = total_of (event, "ten");
      all = (sixty + thirty + ten) / 100;
      errors[run] =
          fmax (fabs (sixty / all - 60), fmax (fabs (thirty / all - 30), fabs (ten / all - 10)));
    }
  cprof_bench_at_most ("the worst of the 60/30/10 shares", cprof_bench_median (errors, N_RUNS), 2,
                       "points off");
}

int
main (int argc, char **argv)
{
  static const char *const percents[] = { "1", "2", "10" };

  if (argc < 2 || g_str_equal (argv[1], "shares"))
    bench_shares ();
  for (size_t i = 0; i < G_N_ELEMENTS (programs); i++)
    if (argc < 2 || g_str_equal (argv[1], programs[i].name))
      for (size_t j = 0; j < (argc > 2 ? 1 : G_N_ELEMENTS (percents)); j++)
        bench_slowdown (&programs[i], argc > 2 ? argv[2] : percents[j], argc > 3 ? argv[3] : "--");
  return 0;
}
