/* Runs the rounds of a calibration. Each good one replaces the output at once, so that a kill
 * leaves the best so far. */
#include "sampling/rounds.h"

#include "base/duration.h"
#include "format/live.h"
#include "record/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define LINE_SIZE 384

static const struct
{
  const char *name;
  const char *reason;
} stops[] = {
  [CPROF_CALIBRATION_FLOOR] = { "floor", "the period reached min-delay" },
  [CPROF_CALIBRATION_KERNEL_FLOOR] = { "kernel-floor", "the period reached the kernel's floor, "
                                                       "which is above min-delay" },
  [CPROF_CALIBRATION_CONVERGED] = { "converged", "the period would change by under 20%" },
  [CPROF_CALIBRATION_MAX_ROUNDS] = { "max-rounds", "that was the last round allowed" },
  [CPROF_CALIBRATION_TOO_SHORT] = { "too-short", "the workload is too short to be sampled; give it "
                                                 "more CPU time to use" },
  [CPROF_CALIBRATION_FAILED] = { "failed", "the workload failed" },
  [CPROF_CALIBRATION_INTERRUPTED] = { "interrupted", "it was interrupted" },
};

typedef struct
{
  CprofCalibration *calibration;
  const CprofRoundRunner *runner;
  CprofWriter *kept_notes; /* for the trace at the output, if there is one yet */
  CprofCalibrationRound kept;
} Loop;

typedef struct
{
  char text[32];
} Number;

/* printf() would take the decimal point from the host's locale. */
static Number
decimal (double value, int n_digits)
{
  uint64_t scale = llround (pow (10, n_digits));
  uint64_t scaled = llround (fmin (value, 1e9) * scale);
  Number number;

  snprintf (number.text, sizeof number.text, "%" PRIu64 ".%0*" PRIu64, scaled / scale, n_digits,
            scaled % scale);
  return number;
}

static void
format_json (const Loop *loop, const CprofCalibrationRound *round, char *line)
{
  snprintf (line, LINE_SIZE,
            "{\"type\":\"round\",\"round\":%d,\"max_rounds\":%d,\"period_ns\":%" PRIu64
            ",\"samples\":%" PRIu64 ",\"frames\":%" PRIu64 ",\"fill\":%s,\"wall_ns\":%" PRIu64
            ",\"inflation\":%s,\"lost\":%" PRIu64 ",\"throttled\":%" PRIu64
            ",\"status\":%d,\"good\":%s}",
            round->number, (int) loop->calibration->options.max_rounds, round->period_ns,
            round->n_samples, round->n_frames, decimal (round->fill, 9).text, round->wall_ns,
            decimal (round->inflation, 4).text, round->n_lost, round->n_throttled, round->status,
            round->is_good ? "true" : "false");
}

static const char *
fault_of (const CprofCalibrationRound *round)
{
  if (round->is_good)
    return "";
  if (round->status != 0)
    return " (failed)";
  if (round->n_lost > 0)
    return " (samples were lost)";
  if (round->n_throttled > 0)
    return " (throttled)";
  return round->fill > 1 ? " (over the budget)" : " (too slow)";
}

static void
add_property (CprofWriter *notes, const char *key, const char *value)
{
  cprof_writer_add (notes, &(CprofRecord){ .kind = CPROF_RECORD_PROPERTY,
                                           .name = cprof_bytes (key),
                                           .text = cprof_bytes (value) });
}

static void
note_round (const Loop *loop, CprofWriter *notes, const CprofCalibrationRound *round)
{
  char json[LINE_SIZE];

  format_json (loop, round, json);
  add_property (notes, "calibration.round", json);
}

static void
announce (const Loop *loop, const CprofCalibrationRound *round)
{
  char text[LINE_SIZE], json[LINE_SIZE];

  snprintf (text, sizeof text,
            "round %d: period %.20s, %" PRIu64
            " sample%s, fill %s%%, wall time %.20s, inflation %s%s",
            round->number, cprof_format_duration (round->period_ns).text, round->n_samples,
            round->n_samples == 1 ? "" : "s", decimal (round->fill * 100, 2).text,
            cprof_format_duration (round->wall_ns).text, decimal (round->inflation, 2).text,
            fault_of (round));
  format_json (loop, round, json);
  loop->runner->on_round (round, text, json, loop->runner->data);
}

/* Makes @draft the output, and takes *@notes. Only the first moves an earlier trace to PATH.old. */
static int
keep (Loop *loop, CprofDraft *draft, CprofWriter **notes, const CprofCalibrationRound *round)
{
  int result;

  for (int i = 0; i < loop->calibration->n_rounds; i++)
    note_round (loop, *notes, &loop->calibration->rounds[i]);
  if (loop->kept_notes == NULL)
    result = cprof_draft_install (draft, 0);
  else
    result = rename (draft->temporary, draft->path) == 0 ? 0 : -errno;
  if (result != 0)
    return result;

  cprof_writer_finish (loop->kept_notes);
  loop->kept_notes = *notes;
  loop->kept = *round;
  *notes = NULL;
  return 0;
}

static int
run_round (Loop *loop, uint64_t period_ns)
{
  CprofCalibration *calibration = loop->calibration;
  CprofCalibrationRound round = { period_ns, .number = calibration->n_rounds + 1 };
  CprofWriter *notes = NULL;
  CprofSampleTotals tally = { 0 };
  CprofDraft draft;
  int result = cprof_draft_open (&draft, calibration->options.output);

  if (result != 0)
    return result;
  close (draft.fd);

  result = loop->runner->run (draft.temporary, &round, &tally, &notes, loop->runner->data);
  round.n_samples = tally.n_samples;
  round.n_frames = tally.n_frames;
  round.n_lost = tally.n_lost;
  round.n_throttled = tally.n_throttled;
  if (result == 0)
    {
      round = *cprof_calibration_add (calibration, &round);
      if (calibration->kept_round == round.number)
        result = keep (loop, &draft, &notes, &round);
      else
        note_round (loop, loop->kept_notes, &round);
      announce (loop, &round);
    }
  else if (result == -EINTR && loop->kept_notes == NULL && notes != NULL)
    keep (loop, &draft, &notes, &round);

  cprof_writer_finish (notes);
  unlink (draft.temporary);
  return result;
}

static void
conclude (const Loop *loop, CprofCalibrationStop stop, CprofCalibrationResult *result)
{
  const CprofCalibration *calibration = loop->calibration;
  int n_rounds = calibration->n_rounds;
  char status[32] = "", kept[128] = "", number[16];

  *result = (CprofCalibrationResult){ loop->kept.period_ns, loop->kept.n_samples, loop->kept.number,
                                      n_rounds, stop };
  result->status = n_rounds > 0 ? calibration->rounds[n_rounds - 1].status : 0;
  if (stop == 0)
    return;

  if (stop == CPROF_CALIBRATION_FAILED)
    snprintf (status, sizeof status, " with status %d", result->status);
  if (loop->kept_notes != NULL)
    snprintf (kept, sizeof kept, " %s round %d, at a period of %.20s.",
              loop->kept.is_good ? "The trace is" : "No round was good; the trace is",
              loop->kept.number, cprof_format_duration (loop->kept.period_ns).text);
  snprintf (result->message, sizeof result->message, "Calibration stopped: %s%s.%s",
            stops[stop].reason, status, kept);

  if (loop->kept_notes == NULL)
    return;
  snprintf (number, sizeof number, "%d", loop->kept.number);
  add_property (loop->kept_notes, "calibration.stop", result->message);
  add_property (loop->kept_notes, "calibration.reason", stops[stop].name);
  add_property (loop->kept_notes, "calibration.kept", number);
}

static bool
is_being_written (const char *path)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  bool is_written = fd >= 0 && cprof_live_is_written (fd);

  if (fd >= 0)
    close (fd);
  return is_written;
}

int
cprof_rounds_run (CprofCalibration *calibration, const CprofRoundRunner *runner,
                  CprofCalibrationResult *result)
{
  Loop loop = { calibration, runner };
  int error = is_being_written (calibration->options.output) ? -EBUSY : 0;
  CprofCalibrationStep step = { 0 };

  /* The kernel may lower its limit at any time, so each round asks again. */
  while (error == 0
         && (step = cprof_calibration_step (calibration, cprof_session_floor_ns (runner->session)))
                    .stop
                == 0)
    error = run_round (&loop, step.period_ns);

  conclude (&loop, error == -EINTR ? CPROF_CALIBRATION_INTERRUPTED : step.stop, result);
  cprof_writer_finish (loop.kept_notes);
  return error == -EINTR ? 0 : error;
}

const char *
cprof_rounds_stop_name (CprofCalibrationStop stop)
{
  return stops[stop].name;
}
