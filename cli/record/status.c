/* What `cprof record` says: to people on standard error, and to programs on --status-fd. */
#include "cli.h"
#include "record/record.h"
#include "util/json.h"

#include <errno.h>
#include <unistd.h>

/* A reader that has gone away must not end the recording. */
static gboolean
send_bytes (const char *bytes, size_t length, gboolean is_last, gpointer data, GError **error)
{
  const CprofRecordJob *job = data;

  for (size_t n_sent = 0; job->status_fd >= 0 && n_sent < length;)
    {
      ssize_t n_written = write (job->status_fd, bytes + n_sent, length - n_sent);

      if (n_written < 0 && errno != EINTR)
        break;
      n_sent += MAX (n_written, 0);
    }
  return TRUE;
}

static CprofJson
start_line (CprofRecordJob *job, const char *type)
{
  CprofJson line = { cprof_output_new (send_bytes, job, NULL), .is_compact = TRUE };

  cprof_json_open_object (&line, NULL);
  cprof_json_text (&line, "type", type);
  return line;
}

static void
end_line (CprofJson *line)
{
  cprof_json_close (line);
  cprof_output_flush (line->output);
  cprof_output_free (line->output);
}

void
cprof_record_warn (const char *message, void *data)
{
  CprofRecordJob *job = data;
  CprofJson line;

  if (!g_hash_table_add (job->warnings, g_strdup (message)))
    return;
  cprof_cli_message ("%s", message);
  line = start_line (job, "warning");
  cprof_json_text (&line, "message", message);
  end_line (&line);
}

void
cprof_record_show_round (CprofRecordJob *job, const char *text, const char *json)
{
  g_autofree char *line = g_strconcat (json, "\n", NULL);

  cprof_cli_message ("%s", text);
  send_bytes (line, strlen (line), FALSE, job, NULL);
}

void
cprof_record_show_saved (CprofRecordJob *job, const char *path, const char *reason,
                         const char *section, int result)
{
  g_autofree char *absolute = result == 0 ? realpath (path, NULL) : NULL;
  CprofJson line = start_line (job, "saved");

  if (result == 0)
    cprof_cli_message ("saved %s: %s", path, reason);
  else
    cprof_cli_message ("cannot save %s: %s (%s)", path, cprof_writer_strerror (result), reason);
  cprof_json_text (&line, "output", absolute);
  cprof_json_text (&line, "section", section);
  cprof_json_text (&line, "reason", reason);
  cprof_json_text (&line, "error", result != 0 ? cprof_writer_strerror (result) : NULL);
  end_line (&line);
}

void
cprof_record_show_end (CprofRecordJob *job, const CprofRecordOutcome *outcome,
                       const CprofCalibrationResult *calibration, const GError *error)
{
  g_autofree char *path = outcome->has_trace ? realpath (job->output, NULL) : NULL;
  gboolean has_stop = calibration != NULL && calibration->stop != 0;
  CprofJson line;
  const char *failure = error != NULL ? error->message : NULL;
  const CprofSampleTotals *tally = &outcome->tally;

  if (failure == NULL && path == NULL)
    failure = "the trace is gone: it was moved or deleted while recording";
  if (has_stop)
    cprof_cli_message ("%s", calibration->message);
  if (failure != NULL)
    cprof_cli_message ("%s", failure);
  else
    {
      g_autofree char *lost = g_strdup_printf (" (%" G_GUINT64_FORMAT " lost)", tally->n_lost);

      cprof_cli_message ("wrote %s after taking %" G_GUINT64_FORMAT " sample%s%s", job->output,
                         tally->n_samples, tally->n_samples == 1 ? "" : "s",
                         tally->n_lost > 0 ? lost : "");
    }

  line = start_line (job, "end");
  cprof_json_integer (&line, "status", outcome->status);
  cprof_json_text (&line, "output", path);
  cprof_json_integer (&line, "samples", tally->n_samples);
  cprof_json_text (&line, "error", failure);
  cprof_json_text (&line, "stop", has_stop ? cprof_rounds_stop_name (calibration->stop) : NULL);
  cprof_json_text (&line, "stop_message", has_stop ? calibration->message : NULL);
  if (calibration != NULL && calibration->kept_round != 0)
    cprof_json_integer (&line, "kept_round", calibration->kept_round);
  else
    cprof_json_null (&line, "kept_round");
  end_line (&line);
}
